// Package markdown finds the structure of a Markdown text without changing
// it: front matter, lines, code and sections, all by byte offset. It takes
// linear time on any input, and guards a full parser against deep nesting.
package markdown

import "strings"

// SplitFrontMatter cuts text after its front matter, so that front+body is
// text. front holds both delimiter lines, whether or not valid YAML stands
// between them, and is empty when the block is absent or never closed.
func SplitFrontMatter(text string) (front, body string) {
	first, offset := lineAt(text, 0)
	if trimSpace(strings.TrimPrefix(first, byteOrderMark)) != "---" || strings.IndexAny(first, " \t") == 0 {
		return "", text
	}
	for offset < len(text) {
		var line string
		line, offset = lineAt(text, offset)
		if line = strings.TrimRight(line, " \t"); line == "---" || line == "..." {
			return text[:offset], text[offset:]
		}
	}
	return "", text
}

// YAML returns what stands between the delimiters of the front matter at the
// start of text, or "" when there is none.
func YAML(text string) string {
	front, _ := SplitFrontMatter(text)
	if front == "" {
		return ""
	}
	_, start := lineAt(front, 0)
	return front[start : len(strings.TrimRight(front, " \t\r\n"))-len("---")]
}
