package secrets

import (
	"math"
	"slices"
	"strings"
)

// A match of a rule with namedPrefix lies within this many bytes of its keyword.
const reachBefore, reachAfter = 64, 1024

// scan finds the secrets in prose, or with a path in the text of that file.
func (s *ruleSet) scan(text, path string) []span {
	var found []span
	generated := path != "" && matchesAny(s.global.Paths, path)
	for i, windows := range s.keywords.windows(text) {
		r := &s.rules[i]
		if windows == nil || r.proseOnly && path != "" || generated && !r.distinctive() || r.Path != "" && !compiled(r.Path).MatchString(path) {
			continue
		}
		// Rules for a named value are slow, so they see only the text near their keywords.
		if !r.named() {
			windows = []span{{end: len(text)}}
		}
		for _, window := range windows {
			for _, groups := range r.pattern(path == "").FindAllStringSubmatchIndex(text[window.start:window.end], -1) {
				start, end := r.secretIn(groups)
				c := candidate{
					text: text, path: path,
					match:  span{start: window.start + groups[0], end: window.start + groups[1]},
					secret: span{start: window.start + start, end: window.start + end, rule: r.ID},
				}
				c.secret.end = c.secret.start + len(strings.TrimRight(c.of(c.secret), ".\r\n"))
				if r.named() {
					c.match.start = nameStart(text, c.match.start)
				}
				if s.confirms(r, c) {
					found = append(found, c.secret)
				}
			}
		}
	}
	return found
}

// nameStart goes back over what namedPrefix would have matched, which allowlists examine.
func nameStart(text string, at int) int {
	const nameBytes = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.-"
	from := max(0, at-reachBefore)
	return from + len(strings.TrimRight(text[from:at], nameBytes))
}

// secretIn picks the group that the rule names, else the first that is not empty.
func (r *rule) secretIn(groups []int) (start, end int) {
	// These rules' groups only mark a part of the secret.
	if r.ID == "jwt-base64" || r.ID == "microsoft-teams-webhook" {
		return groups[0], groups[1]
	}
	for i := 2 * max(r.SecretGroup, 1); i < len(groups); i += 2 {
		if groups[i] < groups[i+1] {
			return groups[i], groups[i+1]
		}
	}
	return groups[0], groups[1]
}

// candidate is a match that may yet be excused.
type candidate struct {
	text, path    string
	match, secret span
}

func (c candidate) of(s span) string { return c.text[s.start:s.end] }

func (s *ruleSet) confirms(r *rule, c candidate) bool {
	secret := c.of(c.secret)
	switch {
	case strings.Contains(Mask, secret),
		strings.HasSuffix(strings.TrimRight(secret, `"'`), Mask),
		r.Entropy > 0 && entropy(secret) <= r.Entropy,
		r.accept != nil && !r.accept(c.of(c.match), secret),
		c.isIdentifier():
		return false
	}
	everywhere := allowlist{Regexes: s.global.Regexes, StopWords: s.global.StopWords}
	return !c.excusedBy(everywhere) && !slices.ContainsFunc(r.Allowlists, c.excusedBy)
}

// isIdentifier reports a commit hash or a UUID. Some services issue keys of
// those shapes, so a value assigned to a name like API_KEY is not one.
func (c candidate) isIdentifier() bool {
	const (
		hashOrUUID = `^(?:[0-9a-f]{7,12}|[0-9a-f]{40}|[0-9a-f]{64}|(?i:[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}))$`
		assignment = `(?i)(?:(?:secret|passw(?:or)?d|(?:api|access|secret|private)[_.-]?key|\w[_.-]?token)["']? ?[:=] ?["']?|bearer |://[^\s/]*:)$`
	)
	return compiled(hashOrUUID).MatchString(c.of(c.secret)) &&
		!compiled(assignment).MatchString(c.text[max(0, c.secret.start-reachBefore):c.secret.start])
}

func (c candidate) excusedBy(list allowlist) bool {
	target := c.of(c.secret)
	switch list.RegexTarget {
	case "match":
		target = c.of(c.match)
	case "line":
		if c.path == "" {
			return false // or other words on its line could shield a secret
		}
		target = c.of(lineAround(c.text, c.match.start, 0, reachAfter))
	}
	byPath := c.path != "" && matchesAny(list.Paths, c.path)
	if list.Condition == "AND" {
		return byPath && matchesAny(list.Regexes, target)
	}
	lower := strings.ToLower(c.of(c.secret))
	return byPath || matchesAny(list.Regexes, target) ||
		slices.ContainsFunc(list.StopWords, func(word string) bool { return strings.Contains(lower, word) })
}

// entropy is Shannon's, in bits a byte.
func entropy(text string) float64 {
	var counts [256]int
	for i := range len(text) {
		counts[text[i]]++
	}
	bits := 0.0
	for _, count := range counts {
		if count > 0 {
			share := float64(count) / float64(len(text))
			bits -= share * math.Log2(share)
		}
	}
	return bits
}

// lineAround returns the line that holds at and so many more lines after it,
// going back no further than before bytes and forward no further than reachAfter.
func lineAround(text string, at, more, before int) span {
	start := max(0, at-before)
	start += strings.LastIndexByte(text[start:at], '\n') + 1
	end, limit := at, min(len(text), at+reachAfter)
	for range more + 1 {
		next := strings.IndexByte(text[end:limit], '\n')
		if next < 0 {
			return span{start: start, end: limit}
		}
		end += next + 1
	}
	return span{start: start, end: end}
}
