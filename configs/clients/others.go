package clients

import (
	"slices"
	"strings"
	"unicode"
)

// others are words in the names of the editors and agents that have no descriptor.
var others = []string{
	"amp", "antigravity", "auggie", "augment", "chatgpt", "cline", "continue", "crush", "devin", "droid", "factory", "goose",
	"intellij", "jetbrains", "junie", "kilo", "kimi", "openhands", "pi", "roo", "trae", "warp", "windsurf", "xcode", "zed",
}

// HoldsConversations reports whether a caller is known to be an editor or agent, with
// sessions of its own. Any other may be a script, an inspector or a gateway.
func HoldsConversations(name string) bool {
	words := strings.FieldsFunc(strings.ToLower(name), func(r rune) bool { return !unicode.IsLetter(r) })
	return slices.Contains(Names(), name) || slices.ContainsFunc(words, func(word string) bool { return slices.Contains(others, word) })
}
