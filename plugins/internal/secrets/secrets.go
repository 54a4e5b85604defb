// Package secrets finds and redacts credentials, with gitleaks' default rules
// and a few more for prose. Nothing in the text or in a repository, such as a
// gitleaks:allow comment or a .gitleaks.toml, switches a rule off.
//
// All functions are safe for concurrent use. The rules load at first use, and
// each is compiled only when a text holds one of its keywords.
package secrets

import (
	"cmp"
	"slices"
	"strings"
)

// Mask stands in place of a secret.
const Mask = "[REDACTED]"

// Redact replaces each secret in text with Mask, and counts them. Redacting
// the result changes nothing.
func Redact(text string) (clean string, found int) {
	// Masking one secret can lay bare another that it overlapped.
	for {
		spans := merge(rules().scan(text, ""))
		if len(spans) == 0 {
			return text, found
		}
		var masked strings.Builder
		done := 0
		for _, s := range spans {
			masked.WriteString(text[done:s.start])
			masked.WriteString(Mask)
			done = s.end
		}
		masked.WriteString(text[done:])
		text, found = masked.String(), found+len(spans)
	}
}

// Contains reports whether Redact would change text.
func Contains(text string) bool { return len(rules().scan(text, "")) > 0 }

// InFile names the rule that finds a secret in text, which is all or part of
// the file at path (with forward slashes), or returns "". It reads text as
// code, where Contains reads it as prose. It passes over vendored libraries,
// whose tests hold keys, and in the other files that gitleaks passes over, such
// as lock files and images, it applies only the distinctive rules.
func InFile(path, text string) (rule string) {
	if compiled(`(?:^|/)(?:vendor|node_modules|bower_components|site-packages)/`).MatchString(path) {
		return ""
	}
	if spans := rules().scan(text, path); len(spans) > 0 {
		return spans[0].rule
	}
	return ""
}

// Preload starts loading the rules that nearly every text needs, and returns at once.
func Preload() {
	go Contains("key: 0a1B2c3D4e5F6g7H tasks. ")
}

// span is a range of bytes, and the rule that found it.
type span struct {
	start, end int
	rule       string
}

// merge sorts spans and joins those that overlap.
func merge(spans []span) []span {
	slices.SortFunc(spans, func(a, b span) int { return cmp.Compare(a.start, b.start) })
	var merged []span
	for _, s := range spans {
		merged = extend(merged, s)
	}
	return merged
}

// extend adds s, which starts no earlier than any of spans.
func extend(spans []span, s span) []span {
	if last := len(spans) - 1; last >= 0 && s.start <= spans[last].end {
		spans[last].end = max(spans[last].end, s.end)
		return spans
	}
	return append(spans, s)
}
