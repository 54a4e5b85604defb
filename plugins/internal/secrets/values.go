package secrets

import (
	"encoding/base64"
	"iter"
	"slices"
	"strings"

	"github.com/carryover/carryover/plugins/internal/text"
)

const (
	// genericRule has the name of gitleaks' rule for labelled values, so that waivers carry over.
	genericRule  = "generic-api-key"
	prefixedRule = "prefixed-token"
	// Shorter values cannot be told from names.
	shortestValue = 12
)

// randomValues finds the secrets that no rule has a pattern for: random values
// with a label or a vendor-like prefix, and known shapes in base64.
func (s source) randomValues(rank int) []candidate {
	var found []candidate
	for value := range values(s.text) {
		c := candidate{source: s, rule: genericRule, rank: rank, match: value, secret: value}
		if !isRandom(c.value()) {
			continue
		}
		switch {
		case c.isLabelled() && !isEncodedSample(c.value()):
			c.match.start = c.clause().start
		case c.isPrefixedToken():
			c.rule = prefixedRule
		case c.isSetting():
		default:
			c.rule = c.encodedRule()
		}
		if c.rule != "" && !c.isPublic() {
			found = append(found, c)
		}
	}
	return found
}

var inValue = func() (table [256]bool) {
	for c := range table {
		table[c] = isAlphanumeric(byte(c)) || strings.IndexByte("_-+/.~", byte(c)) >= 0
	}
	return table
}()

// values yields the runs of the characters that tokens are made of.
func values(text string) iter.Seq[span] {
	return func(yield func(span) bool) {
		for end := 0; end < len(text); end++ {
			start := end
			for end < len(text) && inValue[text[end]] {
				end++
			}
			if end-start < shortestValue {
				continue
			}
			if start > 0 && text[start-1] == '\\' {
				start++ // the letter of an escape
			}
			value := span{start, start + len(strings.TrimRight(text[start:end], "."))}
			for value.end < min(len(text), end+2) && text[value.end] == '=' {
				value.end++
			}
			if value.end-value.start >= shortestValue && !yield(value) {
				return
			}
		}
	}
}

// isPrefixedToken reports the form that most vendors now give their tokens: a
// short word or two, and then more random characters than an object's id has.
func (c candidate) isPrefixedToken() bool {
	const shortestBody = 32
	value := c.value()
	body := withoutPrefix(value)
	prefix := value[:len(value)-len(body)]
	if len(body) < shortestBody || len(prefix) < 3 || len(prefix) > 24 || !isLower(prefix[0]) || strings.ContainsAny(value, "+/.=~") {
		return false
	}
	// Base64 with no prefix may happen to begin with one, and then has more such marks.
	marks := strings.Count(body, "-") + strings.Count(body, "_")
	if marks > 0 && len(prefix) < 5 || marks > 1 || body == strings.ToLower(body) || body == strings.ToUpper(body) {
		return false
	}
	for _, word := range words(prefix) {
		if publicPrefixes[word] || notSecrets[word] {
			return false
		}
	}
	return c.naming() != denied && !c.isSample()
}

// publicPrefixes begin checksums, publishable keys and the long ids of well-known APIs.
var publicPrefixes = text.SetOf("pk pub public publishable phc cs msg resp run call req toolu chatcmpl thread asst evt did user org price cus sub")

// isSetting reports a value that is given to any name, in a file that is known to hold credentials.
func (c candidate) isSetting() bool {
	return c.genre == settings && len(c.value()) >= 20 && !isPath(c.value()) && c.naming() != denied && matches(`\w="?$`, c.of(c.clause()))
}

// decodedText is what a value says in base64, or "" if that is not text.
func decodedText(value string) string {
	if len(value) > longestWord {
		return ""
	}
	decoded, err := base64.RawStdEncoding.DecodeString(strings.TrimRight(value, "="))
	if err != nil || slices.ContainsFunc(decoded, func(b byte) bool { return b > '~' || b < '\t' }) {
		return ""
	}
	return string(decoded)
}

// isEncodedSample reports the likes of "user:password" in base64.
func isEncodedSample(value string) bool {
	text := decodedText(value)
	return text != "" && matches(`(?i)^[a-z_ :-]*(?:pass|secret|sample|example)[a-z_ ]*\s*$`, text)
}

// encodedRule names the rule that knows a shape in the value's decoded text.
func (c candidate) encodedRule() string {
	text := decodedText(c.value())
	if text == "" {
		return ""
	}
	if groups := overlapping(source{text: text, genre: binary}.scan()); len(groups) > 0 {
		return groups[0].lead().rule
	}
	return ""
}
