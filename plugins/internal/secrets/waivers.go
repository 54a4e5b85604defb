package secrets

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/pelletier/go-toml/v2"
)

// The files of waivers, at the top of a repository.
const (
	IgnoreFile = ".gitleaksignore"
	ConfigFile = ".gitleaks.toml"
)

const (
	allowComment = "gitleaks:allow"
	// mostExtensions is how far gitleaks follows extend.path.
	mostExtensions = 2
)

// Waivers are a repository's ways to let a false alarm be committed, which are
// gitleaks' own. Nil is a repository without files of them.
type Waivers struct {
	// fingerprints holds "path:rule:line".
	fingerprints  map[string]bool
	allowlists    []allowlist
	disabledRules []string
}

// ReadWaivers reads the files at the top of a repository. What it cannot
// understand waives nothing: the error names that, and the rest is in force.
func ReadWaivers(read func(name string) (string, error)) (*Waivers, error) {
	w := &Waivers{fingerprints: map[string]bool{}}
	return w, errors.Join(w.readFingerprints(read), w.readConfig(read, ConfigFile, 0))
}

func (w *Waivers) readFingerprints(read func(string) (string, error)) error {
	text, problem := read(IgnoreFile)
	if errors.Is(problem, fs.ErrNotExist) {
		return nil
	}
	for i, line := range strings.Split(strings.NewReplacer("\r\n", "\n", "\r", "\n", `\`, "/").Replace(text), "\n") {
		if line = strings.TrimSpace(line); line == "" || line[0] == '#' {
			continue
		}
		// A fingerprint with a commit in front is of that commit alone, and so matches nothing here.
		if parts := compiled(`^(.+):\s*([^:\s]+)\s*:\s*(\d+)(?:[\s\x{a0}]+#.*)?$`).FindStringSubmatch(line); parts != nil {
			number, _ := strconv.Atoi(parts[3])
			w.fingerprints[fingerprint(path.Clean(strings.TrimSpace(parts[1])), parts[2], number)] = true
		} else if problem == nil {
			problem = fmt.Errorf("line %d of %s is not of the form path:rule:line", i+1, IgnoreFile)
		}
	}
	return problem
}

func fingerprint(file, rule string, line int) string {
	return fmt.Sprintf("%s:%s:%d", file, rule, line)
}

// gitleaksConfig is the part of gitleaks' configuration that waives findings.
type gitleaksConfig struct {
	Extend struct {
		Path          string
		DisabledRules []string
	}
	allowlists
	Rules []struct {
		ID string
		allowlists
	}
}

// allowlists has both of gitleaks' spellings.
type allowlists struct {
	Allowlist  allowlist
	Allowlists []allowlist
}

func (w *Waivers) readConfig(read func(string) (string, error), name string, depth int) error {
	text, err := read(name)
	if errors.Is(err, fs.ErrNotExist) && depth == 0 {
		return nil
	}
	var config gitleaksConfig
	if err == nil {
		err = toml.Unmarshal([]byte(text), &config)
	}
	if syntax, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, _ := syntax.Position()
		return fmt.Errorf("line %d of %s cannot be read: %w", line, name, err)
	} else if err != nil {
		return fmt.Errorf("%s cannot be read: %w", name, err)
	}
	lists := append(config.Allowlists, config.Allowlist)
	for _, r := range config.Rules {
		for _, list := range append(r.Allowlists, r.Allowlist) {
			list.TargetRules = []string{r.ID}
			lists = append(lists, list)
		}
	}
	for _, list := range lists {
		for _, pattern := range slices.Concat(list.Paths, list.Regexes) {
			if _, err := regexp.Compile(pattern); err != nil {
				return fmt.Errorf("%s has a bad pattern: %w", name, err)
			}
		}
	}
	w.allowlists, w.disabledRules = append(w.allowlists, lists...), append(w.disabledRules, config.Extend.DisabledRules...)
	if config.Extend.Path != "" && depth < mostExtensions {
		return w.readConfig(read, config.Extend.Path, depth+1)
	}
	return nil
}

// IsEmpty reports whether the files waive nothing.
func (w *Waivers) IsEmpty() bool {
	return w == nil || len(w.fingerprints)+len(w.allowlists)+len(w.disabledRules) == 0
}

// CoverName reports whether a file may be committed although IsCredentialFile holds for it.
func (w *Waivers) CoverName(file string) bool {
	return w != nil && (w.fingerprints[fingerprint(file, CredentialFileRule, 0)] || w.excuse(candidate{source: source{path: file}, rule: CredentialFileRule}))
}

// cover reports whether the secret that begins on that line is waived.
func (w *Waivers) cover(s source, g group, line int) bool {
	if w == nil {
		return false
	}
	// gitleaks may know the secret by any of the rules, and counts from the line of its label.
	return w.excuse(g.lead()) || slices.ContainsFunc(g.found, func(c candidate) bool {
		labelLine := line - strings.Count(s.text[min(c.match.start, g.start):g.start], "\n")
		return w.fingerprints[fingerprint(s.path, c.rule, line)] || w.fingerprints[fingerprint(s.path, c.rule, labelLine)]
	})
}

func (w *Waivers) excuse(c candidate) bool {
	return slices.Contains(w.disabledRules, c.rule) || slices.ContainsFunc(w.allowlists, func(list allowlist) bool { return list.excuses(c) })
}
