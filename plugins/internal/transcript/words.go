package transcript

import (
	"slices"
	"strings"

	"golang.org/x/net/html/atom"

	"github.com/carryover/carryover/plugins/internal/lazy"
)

// injectedTags name the elements that are a client's wherever they stand in a message.
var injectedTags = []string{
	"carryover-brief", "carryover-prompt", "system-reminder", "system_reminder", "system-instruction", "system_instruction",
	"task-notification", "user-prompt-submit-hook", "hook_prompt", "teammate-message", "cross-session-message", "agent-message",
	"command-name", "command-message", "command-args", "local-command-stdout", "local-command-stderr",
	"local-command-caveat", "bash-input", "bash-stdout", "bash-stderr", "ide_opened_file", "ide_selection", "ide_diagnostics",
	"environment_context", "user_instructions", "turn_aborted", "user_shell_command", "subagent_notification",
	"codex_internal_context", "in-app-browser-context", "oai-mem-citation",
	"session_context", "hook_context", "attached_files", "EnvironmentContext",
}

var openingTag = lazy.Pattern(`^<([A-Za-z][\w-]*)(?:[ \t][^<>]*)?>`)

// tagAt returns the name of the element that text starts with, if any.
func tagAt(text string) string {
	const longestTag = 500
	if len(text) < 3 || text[0] != '<' || !isASCIIAlphanumeric(rune(text[1])) {
		return ""
	}
	return captured(openingTag, text[:min(len(text), longestTag)])
}

// typed emits a message in the person's role, which is wholly the client's if
// it starts with one of the prefixes. Elements that lead it are the client's
// too, as each release of a client brings new ones.
func (s *stream) typed(text string, injectedPrefixes ...string) {
	for {
		start := strings.TrimSpace(text)
		if hasAnyPrefix(start, injectedPrefixes...) {
			s.say(Injected, text)
			return
		}
		tag := tagAt(start)
		if !s.isClients(tag) {
			break
		}
		element, rest, closed := strings.Cut(text, "</"+tag+">")
		if !closed {
			break
		}
		s.say(Injected, text[:len(element)+len("</>")+len(tag)])
		text = rest
	}
	s.sayMixed(Person, text)
}

// isClients tells a client's leading element from a paste, from HTML, and from
// the plain tags, such as <task>, in which people wrap their own prompts.
func (s *stream) isClients(tag string) bool {
	switch {
	case tag == "", strings.HasPrefix(tag, "pasted"):
		return false
	case strings.ContainsAny(tag, "-_"):
		return true
	}
	return !s.marked && !s.plain && atom.Lookup([]byte(strings.ToLower(tag))) == 0
}

// sayMixed is say for text that may hold injected elements. An element that
// is never closed was cut short if it starts the text, and is otherwise only
// being talked about.
func (s *stream) sayMixed(kind Kind, text string) {
	var unclosed []string
	for from := 0; ; {
		found := strings.IndexByte(text[from:], '<')
		if found < 0 {
			break
		}
		start := from + found
		from = start + 1
		if !hasAnyPrefix(text[from:], injectedTags...) || start > 0 && text[start-1] == '`' {
			continue
		}
		tag := tagAt(text[start:])
		if !slices.Contains(injectedTags, tag) || slices.Contains(unclosed, tag) {
			continue
		}
		_, rest, closed := strings.Cut(text[from:], "</"+tag+">")
		if !closed && strings.TrimSpace(text[:start]) != "" {
			unclosed = append(unclosed, tag)
			continue
		}
		s.say(kind, text[:start])
		s.say(Injected, text[start:len(text)-len(rest)])
		text, from = rest, 0
	}
	s.say(kind, text)
}

// inside returns the content of text's first element of that name.
func inside(text, tag string) string {
	_, rest, _ := strings.Cut(text, "<"+tag+">")
	content, _, _ := strings.Cut(rest, "</"+tag+">")
	return strings.TrimSpace(content)
}
