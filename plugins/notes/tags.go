package notes

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"

	"github.com/carryover/carryover/plugins/internal/lazy"
	"github.com/carryover/carryover/plugins/internal/markdown"
)

// tagsEntry is the key tags or tag of front matter, with the lines that belong
// to it.
var tagsEntry = lazy.Pattern(`(?mi)^["']?tags?["']?[ \t]*:(.*(?:\n(?:[-#\] \t].*|$))*)`)

// tagKey is the form in which tags are compared.
func tagKey(tag string) string { return fold(bareTag(tag)) }

func bareTag(tag string) string {
	return strings.Trim(strings.TrimPrefix(strings.TrimSpace(tag), "#"), "/")
}

// findTags takes the note's properties too, to spare parsing them again.
func findTags(text string, properties []property) []string {
	var tags []string
	for _, p := range properties {
		if key := valueKey(p.key.Value); key == "tags" || key == "tag" {
			tags = append(tags, tagsIn(p.value)...)
		}
	}
	if front := markdown.YAML(text); len(tags) == 0 && strings.Contains(strings.ToLower(front), "tag") {
		for _, entry := range tagsEntry().FindAllStringSubmatch(strings.ReplaceAll(markdown.PlainSpaces(front), "\r", "\n"), -1) {
			tags = append(tags, mistypedTags(entry[1])...)
		}
	}
	if mayHoldTag(text) {
		for paragraph := range markdown.Paragraphs(text) {
			tags = append(tags, hashTags(paragraph.Text)...)
		}
	}
	return tags
}

// tagsIn reads a list of tags, or one string of them.
func tagsIn(value *yaml.Node) []string {
	items := slices.DeleteFunc(itemsOf(value), func(item string) bool { return item == "" })
	if value.Kind == yaml.ScalarNode && len(items) == 1 {
		return strings.FieldsFunc(items[0], func(r rune) bool { return r == ',' || unicode.IsSpace(r) })
	}
	return items
}

// mistypedTags reads what follows the colon in "tags:a", or in "tags: [#a, #b]", which YAML takes for a comment.
func mistypedTags(value string) []string {
	if found, _ := parseMapping("tags: " + strings.ReplaceAll(value, "\t", "  ")); len(found) > 0 {
		if tags := tagsIn(found[0].value); len(tags) > 0 {
			return tags
		}
	}
	return hashTags(strings.NewReplacer("[", " ", ",", " ").Replace(value))
}

func mayHoldTag(text string) bool {
	for {
		_, rest, found := strings.Cut(text, "#")
		if next, _ := utf8.DecodeRuneInString(rest); !found || isTagRune(next) {
			return found
		}
		text = rest
	}
}

// hashTags follows Obsidian: a tag starts a word, and is more than digits.
func hashTags(text string) []string {
	var tags []string
	for at := range len(text) {
		if text[at] != '#' {
			continue
		}
		if before, _ := utf8.DecodeLastRuneInString(text[:at]); at > 0 && !unicode.IsSpace(before) && before != '*' && before != '|' {
			continue
		}
		rest := text[at+1:]
		tag := rest[:len(rest)-len(strings.TrimLeftFunc(rest, isTagRune))]
		if strings.TrimFunc(tag, unicode.IsDigit) != "" {
			tags = append(tags, tag)
		}
	}
	return tags
}

func isTagRune(r rune) bool {
	const emojiJoiner = '\u200D'
	return r == '_' || r == '-' || r == '/' || r == emojiJoiner ||
		unicode.In(r, unicode.Letter, unicode.Number, unicode.Mark) || r >= utf8.RuneSelf && unicode.In(r, unicode.So, unicode.Sk)
}
