// Package secrets finds and redacts credentials. It knows a secret in three
// ways: by a vendor's shape, by its place in a URL, header or command, and as a
// random value that the text calls a key, token or password.
//
// All functions are safe for concurrent use. The rules are plain data, and each
// is compiled only when a text holds one of its keywords.
package secrets

//go:generate go run -tags dev ./generate

import (
	"strings"

	"github.com/carryover/carryover/plugins/internal/lazy"
)

// Mask stands in place of a secret.
const Mask = "[REDACTED]"

// Redact replaces each secret in text with Mask, and counts them. Redacting
// the result changes nothing. No waiver applies.
func Redact(text string) (clean string, found int) {
	return replace(text, func(string) string { return Mask })
}

// RedactKeepingLines is Redact for text whose lines must keep their numbers.
func RedactKeepingLines(text string) string {
	clean, _ := replace(text, func(secret string) string { return Mask + strings.Repeat("\n", strings.Count(secret, "\n")) })
	return clean
}

func replace(text string, mask func(secret string) string) (clean string, found int) {
	// Masking one secret can reveal another that it overlapped.
	for {
		groups := overlapping(source{text: text, genre: prose}.scan())
		if len(groups) == 0 {
			return text, found
		}
		var masked strings.Builder
		done := 0
		for _, g := range groups {
			masked.WriteString(text[done:g.start])
			masked.WriteString(mask(text[g.start:g.end]))
			done = g.end
		}
		masked.WriteString(text[done:])
		text, found = masked.String(), found+len(groups)
	}
}

// Contains reports whether Redact would change text.
func Contains(text string) bool { return len(source{text: text, genre: prose}.scan()) > 0 }

// Finding is a secret in a file.
type Finding struct {
	Rule string
	// Line counts from 1, and is 0 where the file's name is the finding.
	Line int
}

// Fingerprint is the line of IgnoreFile that waives the finding in that file.
func (f Finding) Fingerprint(path string) string { return fingerprint(path, f.Rule, f.Line) }

// File is a file that is about to be committed.
type File struct {
	// Path is relative to the repository, with forward slashes.
	Path, Text string
	// Committed reports whether the repository has a line already. Nil means that it has none.
	Committed func(line string) bool
}

// InFile returns the first secret that the file adds and no waiver covers.
func InFile(file File, waivers *Waivers) (Finding, bool) {
	s := source{text: file.Text, path: file.Path, genre: genreOf(file.Path, file.Text)}
	line, counted, judged := 1, 0, 0
	// Minified code may have thousands of findings on one line, which is judged once.
	var lines span
	var counts bool
	for _, g := range overlapping(s.scan()) {
		line, counted = line+strings.Count(s.text[counted:g.start], "\n"), g.start
		if g.end > lines.end || line != judged {
			lines, judged = s.lines(g.span), line
			counts = file.adds(s.of(lines)) && !strings.Contains(s.of(lines), allowComment)
		}
		if counts && !waivers.cover(s, g, line) {
			return Finding{Rule: g.lead().rule, Line: line}, true
		}
	}
	return Finding{}, false
}

func (f File) adds(lines string) bool {
	for line := range strings.Lines(lines) {
		if f.Committed == nil || !f.Committed(line) {
			return true
		}
	}
	return false
}

// Preload starts indexing the rules, and returns at once.
func Preload() { go ruleIndex() }

// IsAnswer reports whether a reply is a password, which is known only by the message that asked for it:
// by that message's last words, or by any words of a question or a request near its end.
func IsAnswer(message, reply string) bool {
	const near = 1000
	// A plain word is more often an answer such as "continue".
	if len(reply) > near || strings.Contains(reply, " ") || matches(`^\pL?\p{Ll}*\.?$`, reply) && !isRandom(reply) {
		return false
	}
	names := func(words string) bool {
		return !Contains(words) && Contains(strings.TrimRight(words, "?:.,*` ")+": "+reply)
	}
	message = message[max(len(message)-near, 0):]
	for _, request := range requests().FindAllString(message, -1) {
		for end, c := range request + " " {
			if c == ' ' && names(request[:end]) {
				return true
			}
		}
	}
	return names(message[strings.LastIndexByte(message, '\n')+1:])
}

var requests = lazy.Pattern(`(?i)\b(?:what|which|paste|provide|enter|send me|give me|tell me|share|i need)\b[^.?!\n]*`)
