package contextfile

import (
	"path"
	"path/filepath"
	"slices"
	"strings"
)

const (
	claudeName = "CLAUDE.md"
	geminiName = "GEMINI.md"
	agentsName = "AGENTS.md"
	// codexOverride is read in place of AGENTS.md.
	codexOverride = "AGENTS.override.md"
	codexLimit    = 32 << 10
)

// warnOfClients warns of what a client would not read, or would read twice.
func (s *set) warnOfClients() {
	for _, f := range s.files {
		for _, proper := range []string{claudeName, geminiName, agentsName} {
			alias := f.aliasLike(proper)
			if alias != "" && !slices.ContainsFunc(s.files, func(other *file) bool { return slices.Contains(other.aliases, proper) }) {
				s.warn("clients look for %s, and miss %s on a case-sensitive disk; rename it: git mv %[2]s %[1]s", proper, alias)
			}
		}
		if f.problem != nil {
			continue
		}
		if holders := slices.DeleteFunc(slices.Clone(f.imports), func(other *file) bool { return len(other.imports) > 0 }); len(holders) > 1 {
			s.warn("%s imports both %s and %s, which Carryover gives the same rules, so its client reads their text twice; remove one import", f.name, holders[0].name, holders[1].name)
		}
		alias := f.aliasLike(agentsName)
		if alias == "" {
			continue
		}
		if size := len(f.text.Encode(f.merged)); size > codexLimit {
			s.warn("%s has %d bytes, and Codex reads only the first %d (32 KiB); shorten the context files, mark text as local, or raise Codex's project_doc_max_bytes", alias, size, codexLimit)
		}
		if len(f.imports) > 0 {
			s.warn("%s imports %s, but Codex does not follow imports; keep the text in %[1]s and import that from %[2]s", alias, f.imports[0].name)
		}
		if _, err := s.root.Stat(codexOverride); err == nil && !slices.ContainsFunc(s.files, func(other *file) bool { return other.name == codexOverride }) {
			s.warn("Codex reads %s in place of %s; add it to sessions.context_files", codexOverride, alias)
		}
	}
}

func (f *file) aliasLike(name string) string {
	if i := slices.IndexFunc(f.aliases, func(alias string) bool { return strings.EqualFold(alias, name) }); i >= 0 {
		return f.aliases[i]
	}
	return ""
}

// isNamed reports whether the file has that name, in any letter case.
func (f *file) isNamed(name string) bool {
	name = path.Clean(filepath.ToSlash(name))
	return f.aliasLike(name) != "" || strings.EqualFold(f.name, name)
}
