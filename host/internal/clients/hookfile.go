package clients

import (
	"slices"

	"github.com/carryover/carryover/host/internal/clients/jsonc"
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

func (s *hookStyle) events() []string {
	if s.prompt == "" {
		return []string{s.start}
	}
	return []string{s.start, s.prompt}
}

// list is where an event's hooks are.
func (s *hookStyle) list(event string) jsonc.Path {
	if s.shape == shapeKiro {
		return jsonc.Path{"hooks"}
	}
	return jsonc.Path{"hooks", event}
}

// entry is what init appends to an event's list.
func (s *hookStyle) entry(event, command string) any {
	run := handler{Type: "command", Command: command, Timeout: hookTimeout}
	if s.milliseconds {
		run.Timeout *= 1000
	}
	switch s.shape {
	case shapeGrouped:
		return handlerGroup{Hooks: []handler{run}}
	case shapeCursor:
		run.Type = ""
	case shapeKiro:
		return kiroHook{Name: serverName, Trigger: event, Action: handler{Type: "command", Command: command}, Timeout: hookTimeout}
	}
	return run
}

// version is the value of "version" in a new file, or nil for none.
func (s *hookStyle) version() any {
	switch s.shape {
	case shapeCursor:
		return 1
	case shapeKiro:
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
	list := l.client.hooks.list(event)
	for i := range doc.Len(list) {
		switch entry := list.At(i); l.client.hooks.shape {
		case shapeGrouped:
			group := entry.To("hooks")
			for j := range doc.Len(group) {
				if doc.Len(group) > 1 {
					entry = group.At(j)
				}
				try(entry, group.At(j).To("command"))
			}
		case shapeKiro:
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
	style, version := l.client.hooks, jsonc.Path{"version"}
	if style.version() != nil && f.Kind(jsonc.Path{"hooks"}) == jsonc.Missing {
		f.page.take(place(version))
		if f.Kind(version) != jsonc.Missing {
			f.page.note(place(version), "")
		} else if err := f.add(nil, jsonc.Object, "version", style.version()); err != nil {
			return err
		}
	}
	for _, event := range style.events() {
		installed := l.findHooks(f.Document, event)
		if len(installed) == 0 {
			if err := f.add(style.list(event), jsonc.Array, "", style.entry(event, l.hookCommand())); err != nil {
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
	style, version, before := l.client.hooks, jsonc.Path{"version"}, f.String()
	for _, event := range slices.Backward(style.events()) {
		for installed := l.findHooks(f.Document, event); len(installed) > 0; installed = l.findHooks(f.Document, event) {
			if err := f.remove(installed[0].entry); err != nil {
				return err
			}
		}
	}
	// The version stays for as long as any hook does.
	if f.String() == before || style.version() == nil || f.Kind(jsonc.Path{"hooks"}) != jsonc.Missing {
		return nil
	}
	if _, theirs := f.page.take(place(version)); theirs || f.Kind(version) == jsonc.Missing {
		return nil
	}
	return f.remove(version)
}
