package notes

import (
	"cmp"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/carryover/carryover/plugins/internal/lazy"
	"github.com/carryover/carryover/plugins/internal/markdown"
)

// syntax is how a link's path is written.
type syntax int

const (
	wiki   syntax = iota // [[path#heading|label]]
	rooted               // a file's whole path, as a canvas has it
	bare                 // [label](path#heading) or [label]: path
	angled               // [label](<path>)
)

// link is a reference to a file.
type link struct {
	// start and end are the offsets of the path alone, without heading or label.
	start, end int
	path       string
	syntax     syntax
	// inApostrophes is set inside YAML's single quotes, where an apostrophe is doubled.
	inApostrophes bool
}

func (l link) isWiki() bool { return l.syntax == wiki }

// maxParentheses is CommonMark's bound on their nesting in a destination.
const maxParentheses = 32

var (
	definition  = lazy.Pattern(`(?m)^[ \t>]*\[[^\]^\n][^\]\n]*\]:[ \t]*(<[^<>\n]*>|[^\s\[<]\S*)(?:[ \t]+["'(].*)?[ \t\r]*$`)
	remote      = lazy.Pattern(`^(?:[A-Za-z][A-Za-z0-9+.-]*:|//)`)
	backslashed = lazy.Pattern(`\\([[:punct:]])`)
)

// findLinks lists a note's links to files, in order and without overlap. Code
// holds none.
func findLinks(text string) []link {
	if !strings.Contains(text, "]]") && !strings.Contains(text, "](") && !strings.Contains(text, "]:") {
		return nil
	}
	front, _ := markdown.SplitFrontMatter(text)
	links := inOrder(paragraphLinks(text, markdown.Paragraph{Text: front}))
	markQuoted(text, links)
	for paragraph := range markdown.Paragraphs(text) {
		links = append(links, paragraphLinks(text, paragraph)...)
	}
	return inOrder(links)
}

func paragraphLinks(text string, paragraph markdown.Paragraph) []link {
	links := wikiLinks(text, paragraph)
	for _, span := range destinations(paragraph.Text) {
		if l, ok := markdownLink(text, paragraph.Start+span[0], paragraph.Start+span[1]); ok {
			links = append(links, l)
		}
	}
	return links
}

// inOrder sorts links, and drops those that overlap an earlier one.
func inOrder(links []link) []link {
	slices.SortStableFunc(links, func(a, b link) int { return cmp.Compare(a.start, b.start) })
	apart := links[:0]
	for _, l := range links {
		if len(apart) == 0 || apart[len(apart)-1].end <= l.start {
			apart = append(apart, l)
		}
	}
	return apart
}

// yamlQuotes fits a quoted value of YAML that stands on one line.
var yamlQuotes = lazy.Pattern(`(?:[:\-][ \t]|[\[,])[ \t]*(?:"(?:[^"\\\n]|\\.)*"|'(?:[^'\n]|'')*')`)

// markQuoted notes which of the links in some YAML, given in order, stand in single quotes.
func markQuoted(text string, links []link) {
	if len(links) == 0 {
		return
	}
	start, last := strings.LastIndexByte(text[:links[0].start], '\n')+1, links[len(links)-1].end
	rest, _, _ := strings.Cut(text[last:], "\n")
	values := yamlQuotes().FindAllStringIndex(text[start:last+len(rest)], -1)
	for i, l := range links {
		for len(values) > 0 && start+values[0][1] <= l.start {
			values = values[1:]
		}
		if len(values) > 0 && start+values[0][0] < l.start && text[start+values[0][1]-1] == '\'' {
			links[i].inApostrophes, links[i].path = true, strings.ReplaceAll(l.path, "''", "'")
		}
	}
}

func wikiLinks(text string, paragraph markdown.Paragraph) []link {
	var links []link
	for from := 0; ; {
		length := strings.Index(paragraph.Text[from:], "]]")
		if length < 0 {
			return links
		}
		open, end := strings.LastIndex(paragraph.Text[from:from+length], "[["), paragraph.Start+from+length
		start := paragraph.Start + from + open + len("[[")
		from += length + len("]]")
		if open < 0 || strings.ContainsAny(text[start:end], "\r\n") {
			continue
		}
		written := text[start:end]
		if cut := strings.IndexAny(written, "#|"); cut >= 0 {
			written = strings.TrimSuffix(written[:cut], `\`) // a table escapes the bar
		}
		if path := strings.TrimSpace(written); path != "" {
			start += strings.Index(written, path)
			links = append(links, link{start: start, end: start + len(path), path: path, syntax: wiki})
		}
	}
}

// destinations returns the spans of a paragraph's Markdown destinations, angle brackets included.
func destinations(paragraph string) [][2]int {
	var spans [][2]int
	open := 0
	for i := range len(paragraph) {
		switch {
		case paragraph[i] == '[':
			open++
		case paragraph[i] == ']' && open > 0:
			open--
			if rest, ok := strings.CutPrefix(paragraph[i+1:], "("); ok {
				rest = strings.TrimLeft(rest, " \t\r\n")
				length := destinationLength(rest)
				if after := strings.TrimLeft(rest[length:], " \t\r\n"); length > 0 && after != "" && strings.ContainsAny(after[:1], `)"'(`) {
					start := len(paragraph) - len(rest)
					spans = append(spans, [2]int{start, start + length})
				}
			}
		}
	}
	if strings.Contains(paragraph, "]:") {
		for _, match := range definition().FindAllStringSubmatchIndex(paragraph, -1) {
			spans = append(spans, [2]int{match[2], match[3]})
		}
	}
	return spans
}

// destinationLength is 0 when text does not start with a destination.
func destinationLength(text string) int {
	if inside, ok := strings.CutPrefix(text, "<"); ok {
		if end := strings.IndexAny(inside, "<>\r\n"); end >= 0 && inside[end] == '>' {
			return end + len("<>")
		}
		return 0
	}
	depth := 0
	for i := 0; i < len(text) && depth <= maxParentheses; i++ {
		switch text[i] {
		case '(':
			depth++
		case ')':
			if depth--; depth < 0 {
				return i
			}
		case ' ', '\t', '\r', '\n':
			return i
		}
	}
	return 0
}

func markdownLink(text string, start, end int) (link, bool) {
	l := link{start: start, end: end, syntax: bare}
	if text[start] == '<' {
		l = link{start: start + 1, end: end - 1, syntax: angled}
	}
	written, _, _ := strings.Cut(text[l.start:l.end], "#")
	if written == "" || remote().MatchString(written) {
		return link{}, false
	}
	l.end, l.path = l.start+len(written), backslashed().ReplaceAllString(written, "$1")
	if decoded, err := url.PathUnescape(l.path); err == nil { // otherwise the % is the name's own
		l.path = decoded
	}
	return l, true
}

// write spells a path in the link's syntax, unless a wiki link cannot hold it.
func (l link) write(path string) (written string, ok bool) {
	if l.inApostrophes {
		path = strings.ReplaceAll(path, "'", "''")
	}
	if l.syntax == rooted {
		return path, true
	}
	if l.isWiki() {
		return path, !strings.ContainsAny(path, "#^[]|`")
	}
	var encoded strings.Builder
	for _, c := range []byte(path) {
		if c < ' ' || c == ' ' && l.syntax == bare || strings.IndexByte("%#?:()<>[]|\\\"`", c) >= 0 {
			fmt.Fprintf(&encoded, "%%%02X", c)
		} else {
			encoded.WriteByte(c)
		}
	}
	return encoded.String(), true
}
