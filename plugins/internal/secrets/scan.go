package secrets

import (
	"cmp"
	"slices"
	"strings"
	"sync"
)

// genre is the kind of a text. The later ones need less evidence for a secret.
type genre uint8

const (
	// binary content is searched for vendors' shapes alone.
	binary genre = iota + 1
	code
	// document is a file of prose.
	document
	// prose is what Carryover itself stores or shows, where a false alarm costs one word.
	prose
	// settings is a file in which a tool keeps credentials among other things.
	settings
)

// source is a text, with the path of its file if it has one.
type source struct {
	text, path string
	genre      genre
}

// span is a range of bytes.
type span struct{ start, end int }

func (s source) of(part span) string { return s.text[part.start:part.end] }

// lines widens part to whole lines.
func (s source) lines(part span) span {
	rest, _, _ := strings.Cut(s.text[part.end:], "\n")
	return span{strings.LastIndexByte(s.text[:part.start], '\n') + 1, part.end + len(rest)}
}

// candidate is what a rule has found. The match takes in the secret's label.
type candidate struct {
	source
	rule string
	// rank is lower for a rule that tells more.
	rank          int
	match, secret span
}

func (c candidate) value() string { return c.of(c.secret) }

func (s source) scan() []candidate {
	// A long text is worth the second processor.
	const long = 64 << 10
	index := ruleIndex()
	var random []candidate
	var beside sync.WaitGroup
	switch findRandom := func() { random = s.randomValues(len(index.rules)) }; {
	case s.genre == binary:
	case len(s.text) > long:
		beside.Go(findRandom)
	default:
		findRandom()
	}
	var found []candidate
	for rank, windows := range index.windows(s.text) {
		if r := &index.rules[rank]; r.appliesTo(s) {
			found = append(found, s.matchesOf(r, rank, windows)...)
		}
	}
	beside.Wait()
	return append(found, random...)
}

func (s source) matchesOf(r *rule, rank int, windows []span) (found []candidate) {
	matchedTo := 0
	for _, window := range windows {
		if r.reach == onward && window.start+1 < matchedTo {
			continue
		}
		window.end = min(window.end, len(s.text))
		for _, groups := range r.find(s.of(window)) {
			start, end := r.secretIn(groups)
			c := candidate{
				source: s, rule: r.id, rank: rank,
				match:  span{window.start + groups[0], window.start + groups[1]},
				secret: span{window.start + start, window.start + end},
			}
			c.secret.end, matchedTo = c.secret.start+len(strings.TrimRight(c.value(), ".\r\n")), c.match.end
			if r.confirms(c) {
				found = append(found, c)
			}
		}
	}
	return found
}

func (r *rule) appliesTo(s source) bool {
	needsWords := r.reach > oneWord && r.reach < wholeText
	return (s.genre != binary || !needsWords) && (r.only == 0 || r.only == s.genre) && (r.path == "" || matches(r.path, s.path))
}

func (r *rule) secretIn(groups []int) (start, end int) {
	for i := 2 * max(r.group, 1); i < len(groups) && r.group != wholeMatch; i += 2 {
		if groups[i] < groups[i+1] {
			return groups[i], groups[i+1]
		}
	}
	return groups[0], groups[1]
}

func (r *rule) confirms(c candidate) bool {
	secret := c.value()
	switch {
	case strings.Contains(Mask, secret),
		strings.HasSuffix(strings.TrimRight(secret, `"'`), Mask),
		r.entropy > 0 && entropy(secret) <= r.entropy,
		r.accept != nil && !r.accept(c),
		// In prose, a vendor's name near a commit hash or a UUID does not make it a key.
		r.accept == nil && (r.reach != onward && r.reach != twoLines || c.genre >= document) && isIdentifier(secret) && c.naming() < named,
		r.reach <= oneWord && c.inEncodedData():
		return false
	}
	return !c.isPublic() && !slices.ContainsFunc(r.allowlists, func(list allowlist) bool { return list.excuses(c) })
}

// isPublic reports a placeholder, the name of a secret in AWS, or an Ethereum address.
func (c candidate) isPublic() bool {
	before := c.text[max(0, c.secret.start-reachBefore):c.secret.start]
	return placeholders.excuses(c) || matches(`^0x[[:xdigit:]]{40}$`, c.value()) ||
		strings.Contains(before, "arn:") && matches(`\barn:[^\s"',;]*:$`, before)
}

// inEncodedData reports a match amid base64, which spells any short prefix sooner or later.
func (c candidate) inEncodedData() bool {
	const evidence = 24
	isBase64 := func(text string) bool {
		return !strings.ContainsFunc(text, func(r rune) bool { return r > 'z' || r != '+' && r != '/' && !isAlphanumeric(byte(r)) })
	}
	before := c.text[max(0, c.secret.start-evidence):c.secret.start]
	return len(before) == evidence && isBase64(before) && isBase64(c.value()) && isRandom(before)
}

// isVariable reports a value that code passes on without quotes.
func (c candidate) isVariable() bool {
	quoted := c.secret.start > 0 && strings.ContainsAny(c.text[c.secret.start-1:c.secret.start], "\"'`")
	next := c.text[c.secret.end:min(len(c.text), c.secret.end+1)]
	isName := strings.ContainsAny(next, "(,)[{}") || strings.ContainsAny(c.value(), ".(")
	return c.genre == code && !quoted && isName && (len(c.value()) < 32 || next == "(" || !isClearlyRandom(c.value()))
}

// group is one secret, and every rule's finding of it.
type group struct {
	span
	found []candidate
}

func (g group) lead() candidate {
	return slices.MinFunc(g.found, func(a, b candidate) int { return a.rank - b.rank })
}

// overlapping joins the candidates that overlap, in the order of the text.
func overlapping(found []candidate) []group {
	slices.SortFunc(found, func(a, b candidate) int { return cmp.Compare(a.secret.start, b.secret.start) })
	var groups []group
	for _, c := range found {
		if len(groups) == 0 || c.secret.start > groups[len(groups)-1].end {
			groups = append(groups, group{span: c.secret})
		}
		g := &groups[len(groups)-1]
		g.end, g.found = max(g.end, c.secret.end), append(g.found, c)
	}
	return groups
}
