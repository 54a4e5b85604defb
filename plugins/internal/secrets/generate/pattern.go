//go:build dev

package main

import (
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
)

// pattern is a rule's expression, and what lets the scanner try it on little text.
type pattern struct {
	source   string
	keywords []string
	needs    []string
	reach    string
	shortest int
}

const (
	// namePrefix begins the rules for a vendor's name and the value given to it. It costs most of their time, and decides nothing.
	namePrefix = `[\w.-]{0,50}?`
	// The rules end a secret where code would. A sentence may also end one with punctuation.
	sentenceEnd = `(?:[^\w(/+=.-]|\.\B|$)`
)

var codeEnds = []string{`(?:[\x60'"\s;]|\\[nr]|$)`, `(?:\\?['"\x60]|[\s;]|\\[nr]|$)`}

// multiline lists the rules whose match has spaces in it, or does not hold the rule's keyword.
var multiline = []string{"facebook-access-token", "freemius-secret-key", "kubernetes-secret-yaml", "nuget-config-password", "private-key"}

func adapt(r rule) pattern {
	p := pattern{source: strings.ReplaceAll(r.Regex, namePrefix, ""), keywords: r.Keywords, reach: "wholeText"}
	for _, end := range codeEnds {
		p.source = strings.ReplaceAll(p.source, end, sentenceEnd)
	}
	tree := must(syntax.Parse(p.source, syntax.Perl))
	prefix := strings.ToLower(literalPrefix(tree))
	vendor, _, _ := strings.Cut(r.ID, "-")
	switch {
	case strings.Contains(r.Regex, namePrefix) && vendor == "new": // New Relic's keywords stand in the value
		p.reach = "twoLines"
	case strings.Contains(r.Regex, namePrefix):
		if p.reach = "onward"; slices.Contains([]string{"gocardless", "lob", "typeform"}, vendor) { // so do theirs
			p.keywords = []string{vendor}
		}
	case r.ID == "curl-auth-header":
		p.reach, p.needs = "sixLines", []string{"-H", "--header"}
	case r.ID == "curl-auth-user":
		p.reach, p.needs = "sixLines", []string{"-u"}
	case slices.Contains(multiline, r.ID):
	case r.ID == "aws-access-token": // its keywords are its prefixes
		p.source, p.reach = "^(?:"+p.source+")", "fromKeyword"
	case len(prefix) >= 2 && strings.HasPrefix(strings.TrimPrefix(p.source, "(?i)"), `\b`):
		p.source, p.keywords, p.reach = "^(?:"+p.source+")", []string{prefix}, "fromKeyword"
	default:
		p.reach = "oneWord"
	}
	// A pattern that is all literal would itself pass for a secret in this project.
	if last := len(p.source) - 1; regexp.QuoteMeta(p.source) == p.source {
		p.source = p.source[:last-1] + "[" + p.source[last-1:last] + "]" + p.source[last:]
	}
	if p.reach == "oneWord" || p.reach == "fromKeyword" {
		p.shortest = shortest(tree)
	}
	return p
}

func literalPrefix(re *syntax.Regexp) string {
	switch re.Op {
	case syntax.OpLiteral:
		return string(re.Rune)
	case syntax.OpConcat, syntax.OpCapture:
		return literalPrefix(re.Sub[slices.IndexFunc(re.Sub, func(sub *syntax.Regexp) bool { return sub.Op != syntax.OpWordBoundary })])
	}
	return ""
}

// shortest is the least length of a match.
func shortest(re *syntax.Regexp) int {
	lengths, sum := make([]int, len(re.Sub)), 0
	for i, sub := range re.Sub {
		lengths[i] = shortest(sub)
		sum += lengths[i]
	}
	switch re.Op {
	case syntax.OpLiteral:
		return len(re.Rune)
	case syntax.OpCharClass, syntax.OpAnyChar, syntax.OpAnyCharNotNL:
		return 1
	case syntax.OpAlternate:
		return slices.Min(lengths)
	case syntax.OpRepeat:
		return re.Min * sum
	case syntax.OpStar, syntax.OpQuest:
		return 0
	}
	return sum
}
