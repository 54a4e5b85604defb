package handoff

import (
	"fmt"
	"strings"

	"github.com/carryover/carryover/plugins/internal/lazy"
	"github.com/carryover/carryover/plugins/internal/passage"
	"github.com/carryover/carryover/plugins/internal/text"
)

// wrapperTag matches the brief's own tags, and the closing tags of the
// elements that clients put around a hook's text, such as system-reminder.
var wrapperTag = lazy.Pattern(`(?i)<(\s*(?:carryover-brief|/\s*[a-z]+[-_][a-z]))`)

// ruler matches the runs of punctuation that draw lines and tables.
var ruler = lazy.Pattern(`[-=_─━]{5,}`)

// Clean makes someone's text one line of at most limit bytes, without secrets or
// invisible characters, which cannot end a brief. It keeps the start of a long one.
func Clean(said string, limit int) string { return excerpt(said, limit, 0) }

// firstFew returns the first few items, and then one that counts the rest.
func firstFew(items []string, most int) []string {
	if len(items) <= most {
		return items
	}
	return append(items[:most:most], fmt.Sprintf("and %d more", len(items)-most))
}

// CleanAll applies Clean to each of the texts.
func CleanAll(texts []string, limit int) []string {
	cleaned := make([]string, len(texts))
	for i, said := range texts {
		cleaned[i] = Clean(said, limit)
	}
	return cleaned
}

// excerpt is Clean that keeps head bytes of the start and tail bytes of the end.
func excerpt(said string, head, tail int) string {
	if said == "" {
		return ""
	}
	said = text.OneLine(ruler().ReplaceAllString(passage.Redacted(said, head, tail), "---"))
	if strings.Contains(said, "<") {
		said = wrapperTag().ReplaceAllString(said, "&lt;$1")
	}
	return text.Ends(said, head, tail)
}

// ends returns the start and the end of someone's text, within size bytes in all.
func ends(said string, size int) string { return excerpt(said, size-size*2/5, size*2/5) }

// plainArguments writes a call's arguments without JSON's escapes, which would hide a secret from the scanner.
func plainArguments(arguments string) string { return jsonEscapes.Replace(arguments) }

var jsonEscapes = strings.NewReplacer(`\\`, `\`, `\"`, `"`, `\n`, "\n", `\r`, "", `\t`, " ")
