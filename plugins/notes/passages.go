package notes

import (
	"bytes"
	"encoding/json"
	"path"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/carryover/carryover/plugins/internal/lazy"
	"github.com/carryover/carryover/plugins/internal/markdown"
)

// Obsidian's other files that refer to notes.
const (
	canvasExtension = ".canvas"
	baseExtension   = ".base"
)

func holdsLinks(name string) bool {
	extension := strings.ToLower(path.Ext(name))
	return isNote(name) || extension == canvasExtension || extension == baseExtension
}

// passage is a stretch of a file that holds links.
type passage struct {
	span
	// text is what the links' offsets count in. In a canvas it is a JSON string's value.
	text   string
	inJSON bool
	links  []link
	// mentions may refer to a note, in a form that cannot be rewritten safely.
	mentions []link
}

// passagesOf finds the links in a note, a canvas or a base.
func passagesOf(name, text string) []passage {
	whole := passage{span: span{0, len(text)}, text: text}
	switch strings.ToLower(path.Ext(name)) {
	case canvasExtension:
		if gjson.Valid(text) {
			return canvasPassages(text)
		}
		whole.mentions = mentionsIn(text)
	case baseExtension:
		whole.links, whole.mentions = baseLinks(text, 0, len(text))
	default:
		whole.links, whole.mentions = noteLinks(text)
	}
	return []passage{whole}
}

func canvasPassages(text string) []passage {
	var passages []passage
	gjson.Get(text, "nodes").ForEach(func(_, node gjson.Result) bool {
		node.ForEach(func(key, value gjson.Result) bool {
			p := passage{span: span{value.Index, value.Index + len(value.Raw)}, text: value.Str, inJSON: true}
			switch {
			case value.Str == "":
				return true
			case key.Str == "file":
				p.links = []link{{end: len(p.text), path: p.text, syntax: rooted}}
			case key.Str == "text", key.Str == "url":
				p.links, p.mentions = noteLinks(p.text)
			default:
				return true
			}
			passages = append(passages, p)
			return true
		})
		return true
	})
	return passages
}

// encode spells the passage's text as the file holds it.
func (p passage) encode(text string) string {
	if !p.inJSON {
		return text
	}
	var encoded bytes.Buffer
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(text) // a string always can be
	return strings.TrimSuffix(encoded.String(), "\n")
}

var (
	// baseLink fits link("name") and its like, and a path with its extension.
	baseLink        = lazy.Pattern(`\b(?:link|file|hasLink|linksTo)\((?:file\.file,\s*)?\\?"([^"\\#\[\n]+)[#\\"]|"([^"\\\n]+\.md)\\?"`)
	quoted          = lazy.Pattern(`"([^"\\\n]+)\\?"`)
	apostrophes     = lazy.Pattern(`[(=]\s*'+([^'\n]+)'`)
	htmlLink        = lazy.Pattern(`(?i)<[a-z][^<>]*\s(?:href|src)=["']([^"'<>]+)`)
	frontPath       = lazy.Pattern(`(?m)(?::|^[ \t]*-)[ \t]+["']?([^"'\[\]\r\n:]+\.md)["']?[ \t\r]*$`)
	obsidianAddress = lazy.Pattern(`obsidian://open\?[^\s<>")]+`)
	inlineQuery     = lazy.Pattern("`\\$?=[^`\n]+`")
	codeSpan        = lazy.Pattern("`+[^`]+`+")
	wrapped         = lazy.Pattern(`\[\[([^\[\]#|\\]*[\n\\][^\[\]#|]*)[\]#|]`)
)

// noteLinks adds to a note's links those in its bases. It finds mentions in its
// queries, its HTML, its obsidian:// addresses, and its properties.
func noteLinks(text string) (links, mentions []link) {
	links = findLinks(text)
	front, _ := markdown.SplitFrontMatter(text)
	for _, match := range slices.Concat(frontPath().FindAllStringSubmatch(front, -1), wrapped().FindAllStringSubmatch(front, -1)) {
		name := strings.Join(strings.Fields(match[1]), " ")
		if unescaped := gjson.Parse(`"` + name + `"`).Str; unescaped != "" {
			name = unescaped
		}
		mentions = append(mentions, link{path: name})
	}
	if strings.Count(text, "[[") > len(slices.DeleteFunc(slices.Clone(links), func(l link) bool { return !l.isWiki() })) {
		mentions = append(mentions, doubtfulLinks(text, links)...)
	}
	for _, query := range inlineQuery().FindAllString(text, -1) {
		mentions = append(mentions, mentionsIn(query)...)
	}
	for _, address := range obsidianAddress().FindAllString(text, -1) {
		if name, _ := unwrapLink(address); name != "" {
			name, _, _ = strings.Cut(name, "#")
			mentions = append(mentions, link{path: name})
		}
	}
	if strings.Contains(text, "href=") || strings.Contains(text, "src=") {
		for paragraph := range markdown.Paragraphs(text) {
			for _, match := range htmlLink().FindAllStringSubmatchIndex(paragraph.Text, -1) {
				if l, ok := markdownLink(text, paragraph.Start+match[2], paragraph.Start+match[3]); ok {
					mentions = append(mentions, l)
				}
			}
		}
	}
	var opening markdown.Line
	for line := range markdown.Lines(text) {
		if line.Kind != markdown.Fence {
			continue
		}
		if line.Open != "" {
			opening = line
			continue
		}
		switch language := strings.TrimSpace(opening.Content[len(opening.Open):]); {
		case language == "base":
			more, unsure := baseLinks(text, opening.End, line.Start)
			links, mentions = append(links, more...), append(mentions, unsure...)
		case slices.Contains([]string{"dataview", "dataviewjs", "query", "tasks"}, language), strings.HasPrefix(language, "ad-"):
			mentions = append(mentions, mentionsIn(text[opening.End:line.Start])...)
		}
	}
	return inOrder(links), mentions
}

// doubtfulLinks finds the wiki links, other than known, that may count as code only by
// mistake: in a comment, on an indented line, or after a fence or backtick that is not closed.
func doubtfulLinks(text string, known []link) (doubtful []link) {
	unclosed, _ := markdown.Unclosed(text)
	for line := range markdown.NoteLines(text) {
		fenced := line.IsCode() && line.Open != "" && (unclosed.Mark == "" || line.Number < unclosed.Line)
		if fenced || line.Kind == markdown.FrontMatter || !strings.Contains(line.Text, "[[") {
			continue
		}
		visible := codeSpan().ReplaceAllStringFunc(line.Text, func(code string) string { return strings.Repeat(" ", len(code)) })
		for _, l := range wikiLinks(text, markdown.Paragraph{Text: visible, Start: line.Start}) {
			if _, found := slices.BinarySearchFunc(known, l.start, func(k link, start int) int { return k.start - start }); !found {
				doubtful = append(doubtful, l)
			}
		}
	}
	return doubtful
}

// baseLinks finds the links in the base at text[start:end]. Its other quoted words are mentions.
func baseLinks(text string, start, end int) (links, mentions []link) {
	source := text[start:end]
	links = wikiLinks(text, markdown.Paragraph{Text: source, Start: start})
	for _, match := range baseLink().FindAllStringSubmatchIndex(source, -1) {
		l := link{start: start + match[2], end: start + match[3], syntax: wiki}
		if match[2] < 0 {
			l = link{start: start + match[4], end: start + match[5], syntax: rooted}
		}
		l.path = text[l.start:l.end]
		links = append(links, l)
	}
	links = inOrder(links)
	markQuoted(text, links)
	rest := make([]replacement, len(links))
	for i, l := range links {
		rest[i] = replacement{span{l.start - start, l.end - start}, " "} // not empty, so that quotes stay in pairs
	}
	return links, mentionsIn(splice(source, rest))
}

func mentionsIn(code string) []link {
	mentions := wikiLinks(code, markdown.Paragraph{Text: code})
	for _, match := range slices.Concat(quoted().FindAllStringSubmatch(code, -1), apostrophes().FindAllStringSubmatch(code, -1)) {
		mentions = append(mentions, link{path: match[1]})
	}
	return mentions
}
