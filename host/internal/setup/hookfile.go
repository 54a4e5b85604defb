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

func hookEvents(s *clients.Hooks) []string {
	if s.Prompt == "" {
		return []string{s.Start}
	}
	return []string{s.Start, s.Prompt}
}

// hookList is where an event's hooks are.
func hookList(s *clients.Hooks, event string) jsonc.Path {
	if s.Shape == clients.Triggered {
		return jsonc.Path{"hooks"}
	}
	return jsonc.Path{"hooks", event}
}

// hookEntry is what init appends to an event's list.
func hookEntry(s *clients.Hooks, event, command string) any {
	run := handler{Type: "command", Command: command, Timeout: hookTimeout}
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

// installedHook is a hook that runs Carryover.
type installedHook struct {
	entry   jsonc.Path // what to take out to be rid of it
	command jsonc.Path
	program string
}

func (l launch) findHooks(doc *jsonc.Document, event string) []installedHook {
	var found []installedHook
	try := func(entry, command jsonc.Path) {
		var line string
		doc.Decode(command, &line)
		if program, ours := l.hookProgram(line); ours {
			found = append(found, installedHook{entry, command, program})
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
	if remove {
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
	for _, event := range hookEvents(style) {
		installed := l.findHooks(f.Document, event)
		if len(installed) == 0 {
			if err := f.add(hookList(style, event), jsonc.Array, "", hookEntry(style, event, l.hookCommand())); err != nil {
				return err
			}
		}
		for _, hook := range installed {
			if l.keeps(hook.program) || hook.program == l.program {
				continue
			}
			if err := f.Replace(hook.command, l.hookCommand()); err != nil {
				return err
			}
		}
	}
	return nil
}

func (l launch) removeHooks(f jsonFile) error {
	style, version, before := l.client.Hooks, jsonc.Path{"version"}, f.String()
	for _, event := range slices.Backward(hookEvents(style)) {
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
