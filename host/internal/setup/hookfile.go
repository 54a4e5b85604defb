package setup

import (
	"slices"

	"github.com/carryover/carryover/configs/clients"
	"github.com/carryover/carryover/host/internal/setup/jsonc"
)

// hookTimeout, in seconds, is well past Deadline, so that a client never has to kill a hook.
const hookTimeout = 10

type handler struct {
	Type    string `json:"type,omitempty"`
	Command string `json:"command"`
	Shell   string `json:"shell,omitempty"`
	Timeout int    `json:"timeout,omitempty"`
}

type handlerGroup struct {
	Hooks []handler `json:"hooks"`
}

type kiroHook struct {
	Name    string  `json:"name"`
	Trigger string  `json:"trigger"`
	Action  handler `json:"action"`
	Timeout int     `json:"timeout"`
}

// hookList is where an event's hooks are.
func hookList(s *clients.Hooks, event string) jsonc.Path {
	if s.Shape == clients.Triggered {
		return jsonc.Path{"hooks"}
	}
	return jsonc.Path{"hooks", event}
}

// hookEntry is what init appends to an event's list.
func (l launch) hookEntry(event string) any {
	s, command := l.client.Hooks, l.hookCommand()
	run := handler{Type: "command", Command: command, Shell: l.hookShell(), Timeout: hookTimeout}
	if s.Milliseconds {
		run.Timeout *= 1000
	}
	switch s.Shape {
	case clients.Grouped:
		return handlerGroup{Hooks: []handler{run}}
	case clients.Versioned:
		run.Type = ""
	case clients.Triggered:
		return kiroHook{Name: serverName, Trigger: event, Action: handler{Type: "command", Command: command}, Timeout: hookTimeout}
	}
	return run
}

// hookVersion is the value of "version" in a new file, or nil for none.
func hookVersion(s *clients.Hooks) any {
	switch s.Shape {
	case clients.Versioned:
		return 1
	case clients.Triggered:
		return "v1"
	}
	return nil
}

// hook is one that runs Carryover.
type hook struct {
	entry                jsonc.Path // what to take out to be rid of it
	command              jsonc.Path
	line, program, event string
	// path is its file, which only hooksIn knows.
	path string
}

func (l launch) findHooks(doc *jsonc.Document, event string) []hook {
	var found []hook
	try := func(entry, command jsonc.Path) {
		var line string
		doc.Decode(command, &line)
		if program, ours := l.hookProgram(line); ours {
			found = append(found, hook{entry: entry, command: command, line: line, program: program, event: event})
		}
	}
	list := hookList(l.client.Hooks, event)
	for i := range doc.Len(list) {
		switch entry := list.At(i); l.client.Hooks.Shape {
		case clients.Grouped:
			group := entry.To("hooks")
			for j := range doc.Len(group) {
				if doc.Len(group) > 1 {
					entry = group.At(j)
				}
				try(entry, group.At(j).To("command"))
			}
		case clients.Triggered:
			try(entry, entry.To("action", "command"))
		default:
			try(entry, entry.To("command"))
		}
	}
	return found
}

func (l launch) hooksEdit(remove bool) edit {
	switch module := l.client.Hooks.Shape == clients.Module; {
	case module && remove:
		return removeModule
	case module:
		return l.addModule
	case remove:
		return editJSON(l.removeHooks)
	}
	return editJSON(l.addHooks)
}

func (l launch) addHooks(f jsonFile) error {
	style, version := l.client.Hooks, jsonc.Path{"version"}
	if hookVersion(style) != nil && f.Kind(jsonc.Path{"hooks"}) == jsonc.Missing {
		f.page.take(place(version))
		if f.Kind(version) != jsonc.Missing {
			f.page.note(place(version), "")
		} else if err := f.add(nil, jsonc.Object, "version", hookVersion(style)); err != nil {
			return err
		}
	}
	if first := l.findHooks(f.Document, style.Start); len(first) > 0 && l.keeps(first[0].program) {
		return nil
	}
	for _, event := range style.Events() {
		installed := l.findHooks(f.Document, event)
		if len(installed) == 0 {
			if err := f.add(hookList(style, event), jsonc.Array, "", l.hookEntry(event)); err != nil {
				return err
			}
		}
		for _, hook := range installed {
			if l.keeps(hook.program) || hook.line == l.hookCommand() {
				continue
			}
			if err := l.rewriteHook(f, hook); err != nil {
				return err
			}
		}
	}
	return nil
}

func (l launch) rewriteHook(f jsonFile, h hook) error {
	err := f.Replace(h.command, l.hookCommand())
	shell := h.command.Parent().To("shell")
	switch {
	case err != nil || l.hookShell() == "":
		return err
	case f.Kind(shell) == jsonc.Missing:
		return f.Append(shell.Parent(), "shell", l.hookShell())
	}
	return f.Replace(shell, l.hookShell())
}

func (l launch) removeHooks(f jsonFile) error {
	style, version, before := l.client.Hooks, jsonc.Path{"version"}, f.String()
	for _, event := range slices.Backward(style.Events()) {
		for installed := l.findHooks(f.Document, event); len(installed) > 0; installed = l.findHooks(f.Document, event) {
			if err := f.remove(installed[0].entry); err != nil {
				return err
			}
		}
	}
	// The version stays for as long as any hook does.
	if f.String() == before || hookVersion(style) == nil || f.Kind(jsonc.Path{"hooks"}) != jsonc.Missing {
		return nil
	}
	if _, theirs := f.page.take(place(version)); theirs || f.Kind(version) == jsonc.Missing {
		return nil
	}
	return f.remove(version)
}
