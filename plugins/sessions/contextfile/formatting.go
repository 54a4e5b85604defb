package contextfile

import (
	"slices"
	"strings"
	"unicode"

	"github.com/carryover/carryover/plugins/internal/lazy"
	"github.com/carryover/carryover/plugins/internal/markdown"
	"github.com/carryover/carryover/plugins/internal/text"
)

var (
	markup = strings.NewReplacer("_", "*", `\`, "", "'", `"`, "“", `"`, "”", `"`, "‘", `"`, "’", `"`, "[X]", "[x]", "&amp;", "&", "&lt;", "<", "&gt;", ">")
	// bracketed is an address that a formatter may put in angle brackets, or take out of them.
	bracketed = lazy.Pattern(`<((?:\w+://|[\w.+-]+@|[\w./-]*\.\w{2,4}[>#])[^\s<>]*)>?`)
	// wideGap is a space beside Chinese or Japanese, which wrapping adds and removes.
	wideGap   = lazy.Pattern(` ?([\p{Han}\p{Hiragana}\p{Katakana}\x{3000}-\x{303f}\x{ff00}-\x{ffef}]) ?`)
	tableLine = lazy.Pattern(`\|? ?:?-+:? ?\|(?: ?:?-+:? ?\|?)*`)
	// formattedCode is the start of a fence in a language whose code formatters rewrite. In a shell, every quote counts.
	formattedCode = lazy.Pattern("(?i)(?:```|~~~) ?(?:[cm]?[jt]sx?|(?:java|type)script|json\\w*|ya?ml|toml|s?css|less|html|vue|graphql|md|markdown|py|python)\\b")
	innerMarks    = lazy.Pattern(`(?:^| )(?:[-+*>]|\d{1,9}[.)])(?: (?:[-+*>]|\d{1,9}[.)]))* `)
)

// looseKey is the same for a unit before and after a formatter such as Prettier
// has been over it. For plain text it is the key itself.
func looseKey(kind kind, key string) string {
	switch {
	case kind == fence, kind == indented, strings.Contains(key, "```"), strings.Contains(key, "~~~"):
		return looseCode(kind, key)
	case kind == decoration && !strings.HasPrefix(key, "<"):
		return "---"
	case kind == heading:
		key = strings.TrimRight(key, ".,;:!。")
	case kind == quote:
		key = innerMarks().ReplaceAllLiteralString(key, " ")
	}
	if strings.Contains(key, "|") && tableLine().MatchString(key) {
		key = text.OneLine(strings.ReplaceAll(tableLine().ReplaceAllLiteralString(key, " "), "|", " "))
	}
	if strings.Contains(key, "<") {
		key = bracketed().ReplaceAllStringFunc(key, func(address string) string { return strings.Trim(address, "<>") })
	}
	if strings.ContainsFunc(key, func(r rune) bool { return r >= 0x3000 }) {
		key = wideGap().ReplaceAllString(key, "$1")
	}
	return markup.Replace(key)
}

// looseCode leaves out the fences, and what formatters change in the code between them.
func looseCode(kind kind, key string) string {
	if kind != fence && kind != indented {
		key = innerMarks().ReplaceAllLiteralString(key, " ")
	}
	key, noise := markup.Replace(key), "`~"
	if formattedCode().MatchString(key) {
		key, noise = strings.ToLower(key), noise+`";,()`
	}
	return strings.Map(func(r rune) rune {
		if unicode.IsSpace(r) || strings.ContainsRune(noise, r) {
			return -1
		}
		return r
	}, key)
}

// isReformatted reports whether the document's block is the new one, as a
// formatter left it. To write it again would start a tug of war with that formatter.
func (d *document) isReformatted(block string) bool {
	marker, _, _ := strings.Cut(block, "\n")
	if !strings.HasPrefix(d.block, marker) {
		return false
	}
	fresh, err := parse(block)
	return err == nil && slices.Equal(nesting(d.block), nesting(block)) &&
		slices.EqualFunc(d.inside, fresh.inside, func(a, b unit) bool { return looseKey(a.kind, a.key) == looseKey(b.kind, b.key) })
}

// nesting lists how deep in lists and quotes each paragraph stands.
func nesting(text string) []int {
	var depths []int
	for l := range markdown.Lines(text) {
		if l.Kind == markdown.Prose && !l.Continues {
			depths = append(depths, l.Depth)
		}
	}
	return depths
}
