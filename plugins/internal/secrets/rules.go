package secrets

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

// rule knows a secret by a pattern.
type rule struct {
	id string
	// The pattern is tried only within reach of one of the keywords, which are in lower case.
	keywords []string
	reach    reach
	pattern  string
	// needs, when set, lists texts of which every match holds one.
	needs []string
	// shortest is the least length of a match, where it is known.
	shortest int
	// path, when set, is a pattern for the files that the rule applies to.
	path string
	// only, when set, is the one genre that the rule applies to.
	only genre
	// group is the pattern's group that holds the secret. By default it is the first that is not empty.
	group int
	// entropy is what a secret must exceed, in bits a byte.
	entropy    float64
	allowlists []allowlist
	// accept, when set, has the last word on a match.
	accept func(candidate) bool
}

const wholeMatch = -1

// reach is how much of the text around a keyword a match may take up.
type reach uint8

const (
	// fromKeyword is the rest of a word that the keyword begins. The pattern is anchored.
	fromKeyword reach = iota
	// oneWord is the text between the spaces or double quotes around the keyword.
	oneWord
	// onward is two lines, for a match that begins at the keyword or one byte before it.
	// The pattern is tried only there, which keeps a very long line quick.
	onward
	twoLines
	sixLines
	wholeText
)

// allRules has the most telling rules first: where several find one secret, the first names it.
func allRules() []rule {
	rules := slices.Concat(gitleaksRules, betterleaksRules, vendorRules(), placeRules())
	for i, r := range rules {
		if r.reach == onward {
			rules[i].pattern = `^(?s:.)??(` + r.pattern + `)`
		}
	}
	return rules
}

// find returns the groups of each match in a window.
func (r *rule) find(window string) [][]int {
	if r.reach != onward {
		return compiled(r.pattern).FindAllStringSubmatchIndex(window, -1)
	}
	if groups := compiled(r.pattern).FindStringSubmatchIndex(window); groups != nil {
		return [][]int{groups[2:]}
	}
	return nil
}

var patterns sync.Map // source to *regexp.Regexp

// compiled compiles a pattern that is known to be valid, once, when it is first needed.
func compiled(source string) *regexp.Regexp {
	pattern, ok := patterns.Load(source)
	if !ok {
		pattern, _ = patterns.LoadOrStore(source, regexp.MustCompile(source))
	}
	return pattern.(*regexp.Regexp)
}

func matches(source, text string) bool { return compiled(source).MatchString(text) }

// allowlist excuses a match. It has the fields and the meaning of gitleaks' own.
type allowlist struct {
	Condition, RegexTarget             string
	Commits, Paths, Regexes, StopWords []string
	TargetRules                        []string
}

func (list allowlist) excuses(c candidate) bool {
	if len(list.TargetRules) > 0 && !slices.Contains(list.TargetRules, c.rule) {
		return false
	}
	target := c.secret
	switch list.RegexTarget {
	case "match":
		target = c.match
	case "line":
		target = c.lines(c.secret)
	}
	var verdicts []bool
	judge := func(entries []string, test func(entry string) bool) {
		if len(entries) > 0 {
			verdicts = append(verdicts, slices.ContainsFunc(entries, test))
		}
	}
	judge(list.Commits, func(string) bool { return false }) // the commit is yet to be made
	judge(list.Paths, func(pattern string) bool { return c.path != "" && matches(pattern, c.path) })
	judge(list.Regexes, func(pattern string) bool {
		return target != span{} && matches(pattern, strings.TrimRight(c.of(target), "\r\n"))
	})
	judge(list.StopWords, func(word string) bool { return strings.Contains(strings.ToLower(c.value()), strings.ToLower(word)) })
	if strings.EqualFold(list.Condition, "AND") || list.Condition == "&&" {
		return len(verdicts) > 0 && !slices.Contains(verdicts, false)
	}
	return slices.Contains(verdicts, true)
}
