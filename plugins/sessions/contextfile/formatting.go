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

// nesting describes how deep each paragraph of a list item stands, which the item's key leaves out.
// It is empty for the usual item, which has at most one level of items under it.
func (u unit) nesting() string {
	if u.kind != item || !strings.Contains(u.text, "\n") {
		return ""
	}
	var depths []byte
	for l := range markdown.Lines(u.text) {
		if l.Kind == markdown.Prose && !l.Continues && l.Number > 1 {
			depths = append(depths, '0'+byte(l.Depth))
		}
	}
	return strings.TrimRight(string(depths), "2")
}

func looselyEqual(a, b []unit) bool {
	return slices.EqualFunc(a, b, func(a, b unit) bool { return a.key == b.key || looseKey(a.kind, a.key) == looseKey(b.kind, b.key) })
}

// isReformatted reports whether the document's block is the new one, as a
// formatter left it. To write it again would only make the formatter change it again.
func (d *document) isReformatted(fresh *document) bool {
	marker, _, _ := strings.Cut(fresh.block, "\n")
	return strings.HasPrefix(d.block, marker) && looselyEqual(d.inside, fresh.inside)
}

// withEdits returns the new block with the changes of form that were made in the document's
// block. Such a change may be a person's, so it lasts until the unit changes where it comes from.
func (d *document) withEdits(fresh *document) string {
	onDisk := map[string][]unit{}
	for _, u := range d.inside {
		id := place(u.under) + looseKey(u.kind, u.key)
		onDisk[id] = append(onDisk[id], u)
	}
	lines := strings.SplitAfter(fresh.block, "\n")
	for _, u := range fresh.inside {
		id := place(u.under) + looseKey(u.kind, u.key)
		if len(onDisk[id]) == 0 {
			continue
		}
		old := onDisk[id][0]
		onDisk[id] = onDisk[id][1:]
		if old.text != u.text && !old.local && d.stamp.wroteExactly(u) && (!d.stamp.wroteExactly(old) || old.key == u.key && u.nesting() != "") {
			clear(lines[u.line-1:][:u.length])
			lines[u.line-1] = old.text + "\n"
		}
	}
	block := strings.Join(lines, "")
	if block == fresh.block {
		return block
	}
	if edited, err := parse(block); err != nil || edited.block != block || !looselyEqual(edited.inside, fresh.inside) {
		return fresh.block
	}
	return block
}
