package setup

import (
	"cmp"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/carryover/carryover/configs/clients"
	"github.com/carryover/carryover/host/internal/paths"
	"github.com/carryover/carryover/sdk"
)

// Status reports, for `carryover doctor`, on each client that has Carryover
// set up, on files that do not parse, and on the servers that it replaces.
// It writes nothing.
func (m Machine) Status() []sdk.Finding {
	var findings []sdk.Finding
	for _, client := range clients.All() {
		for _, global := range m.scopes(client) {
			findings = append(findings, m.status(client, global)...)
		}
	}
	for _, client := range m.Packaged() {
		findings = append(findings, sdk.Finding{Subject: client.Name, Detail: "Carryover's package is installed in " + client.Title})
	}
	if len(findings) == 0 {
		findings = append(findings, m.noneSetUp())
	}
	return append(findings, m.replaced(clients.All())...)
}

// SetUp lists the clients that start Carryover from the user's own files, or else from the project's.
func (m Machine) SetUp(global bool) []*clients.Client {
	return slices.DeleteFunc(clients.All(), func(client *clients.Client) bool {
		if !slices.Contains(m.scopes(client), global) {
			return true
		}
		_, present := m.entryIn(client, global)
		return !present && !m.hasHooks(client, global) || !m.ownsServerFile(client, global)
	})
}

// noneSetUp is a problem only where there is a client to set up.
func (m Machine) noneSetUp() sdk.Finding {
	var titles []string
	for _, client := range m.Detect() {
		titles = append(titles, client.Title)
	}
	if len(titles) == 0 {
		return sdk.Finding{Subject: "clients", Detail: "none found on this machine"}
	}
	return sdk.Finding{
		Subject: "clients",
		Detail:  "Carryover is not set up in " + strings.Join(titles, ", "),
		Cure:    "run `carryover init` in the project, or `carryover init --global`",
	}
}

// status gives one finding on a client's own or project's files, or none where they do not name Carryover.
func (m Machine) status(client *clients.Client, global bool) []sdk.Finding {
	path, _ := m.files(client, global)
	if !m.ownsServerFile(client, global) {
		return nil
	}
	finding := func(f fault) []sdk.Finding {
		return []sdk.Finding{{Subject: client.Name, Detail: cmp.Or(f.path, path) + ": " + f.detail, Cure: f.fix}}
	}
	c := check{Machine: m, client: client, global: global}
	if _, err := m.readServers(client, path); err != nil {
		return finding(fault{detail: err.Error(), fix: "repair the file, then " + c.initAgain()})
	}
	var present bool
	if c.entry, present = m.entryIn(client, global); !present {
		if !m.hasHooks(client, global) {
			return nil
		}
		// The hooks of a project may go with a server for all projects, and the reverse.
		if c.entry, present = m.entryIn(client, !global); !present {
			return finding(fault{detail: "the hooks are set up, but not the server", fix: c.initAgain()})
		}
		path = c.entry.path
	}
	faults := slices.Concat(c.syntaxFaults(), c.serverFaults(), c.hookFaults(), c.gates())
	if i := slices.IndexFunc(faults, func(f fault) bool { return f.fix != "" }); i >= 0 {
		return finding(faults[i])
	}
	details := []string{"server set up"}
	if client.Hooks != nil {
		details[0] = "server and hooks set up"
	}
	for _, remark := range faults {
		if !slices.Contains(details, remark.detail) {
			details = append(details, remark.detail)
		}
	}
	return finding(fault{detail: strings.Join(details, "; ")})
}

// check is a look at the files of one client, the user's own or the project's.
type check struct {
	Machine
	client *clients.Client
	global bool
	entry  entry
}

// fault keeps a set-up from working. One without a fix is only a remark.
type fault struct{ path, detail, fix string }

func (c check) initAgain() string {
	flag := ""
	if c.global {
		flag = "--global "
	} else if c.Portable(c.client) {
		flag = "--team "
	}
	return "run `carryover init " + flag + c.client.Name + "`"
}

// syntaxFaults finds the files that the client cannot read. Carryover itself reads more than some clients do.
func (c check) syntaxFaults() (faults []fault) {
	serverFile, files := c.files(c.client, c.global)
	if c.client.Hooks == nil || c.client.Hooks.Shape == clients.Module {
		return nil
	} else if c.client.Server.Dialect != clients.Table && !slices.Contains(files, serverFile) {
		files = append(files, serverFile)
	}
	for _, path := range files {
		text, _ := c.read(path) // init names that fault
		doc, err := parseJSON(text.Body, "\n")
		switch rejects := c.client.Rejects; {
		case err != nil:
			faults = append(faults, fault{path, err.Error(), "repair the file, then " + c.initAgain()})
		case rejects.TrailingCommas && doc.TrailingComma() > 0:
			faults = append(faults, fault{path, fmt.Sprintf("line %d: %s reads no file with a trailing comma", doc.TrailingComma(), c.client.Title), "take the comma out"})
		case rejects.Comments && doc.Nonstandard() > 0:
			faults = append(faults, fault{path, fmt.Sprintf("line %d: %s reads no file with a comment", doc.Nonstandard(), c.client.Title), "take the comment out"})
		case rejects.ByteOrderMark && len(text.Encode("")) > 0:
			faults = append(faults, fault{path, c.client.Title + " reads no file with a byte order mark", "save it as UTF-8 without one"})
		}
	}
	return faults
}

func (c check) serverFaults() []fault {
	l, fix := c.launch(c.client, Options{Global: c.entry.global}), c.initAgain()
	var faults []fault
	if c.entry.name != serverName || !l.runs(c.entry.Command) {
		fix = fmt.Sprintf("correct the entry %q by hand", c.entry.name)
		faults = append(faults, fault{detail: fmt.Sprintf("the entry %q is your own, and init leaves it as it is", c.entry.name)})
	} else if l.replacesArgs(c.entry.Args) && len(c.entry.Args) > 1 {
		return []fault{{detail: "the server is pinned to another folder, " + c.entry.Args[2], fix: fix}}
	}
	if c.entry.off() {
		return []fault{c.turnedOff("the server is", "")}
	}
	faults = append(faults, c.programFaults("", c.entry.Command, fix)...)
	if l.runs(c.entry.Command) && !slices.Contains(c.entry.Args, "serve") {
		faults = append(faults, fault{detail: fmt.Sprintf("the entry %q starts no server", c.entry.name), fix: `make "serve" its first argument`})
	}
	if lost := slices.DeleteFunc(c.entry.lacks(l.variables), func(name string) bool { return c.Getenv(name) == "" }); len(lost) > 0 {
		faults = append(faults, fault{detail: c.client.Title + " keeps " + strings.Join(lost, ", ") + " from the server", fix: fix})
	}
	return faults
}

func (c check) turnedOff(what, path string) fault {
	return fault{path, what + " turned off", "change that in " + c.client.Title}
}

func (c check) programFaults(path, program, fix string) []fault {
	found := program
	switch {
	case filepath.IsAbs(program):
		if _, err := exec.LookPath(program); err != nil {
			return []fault{{path, program + " has moved, or cannot be run", fix}}
		}
	case program == "" || strings.ContainsAny(program, `/\$`):
		return nil // only the client knows where that is
	default:
		if found = c.lookPath(program); found == "" && program == serverName {
			fix = fmt.Sprintf("add %s to the PATH that %s starts with", filepath.Dir(c.Program), c.client.Title)
		}
		if found == "" {
			return []fault{{path, program + " is not on PATH", fix}}
		}
	}
	if filepath.IsAbs(program) && commandName(program) == serverName && !paths.Same(found, c.Program) {
		return []fault{{detail: "it runs another copy of Carryover, " + program}}
	}
	return nil
}

// hooks lists those that run with the entry: the ones beside it, and for other events the remaining files'.
func (c check) hooks() []hook {
	var found []hook
	for _, global := range []bool{c.global, !c.global} {
		if !slices.Contains(c.scopes(c.client), global) {
			continue
		}
		nearer := slices.Clone(found)
		_, files := c.files(c.client, global)
		for _, path := range files {
			found = append(found, slices.DeleteFunc(c.hooksIn(c.client, path), func(h hook) bool { return hasEvent(nearer, h.event) })...)
		}
	}
	return found
}

func hasEvent(hooks []hook, event string) bool {
	return slices.ContainsFunc(hooks, func(h hook) bool { return h.event == event })
}

func (c check) hookFaults() []fault {
	if c.client.Hooks == nil {
		return nil
	}
	var faults []fault
	hooks := c.hooks()
	for _, event := range c.client.Hooks.Events() {
		switch {
		case hasEvent(hooks, event):
		case event == c.client.Hooks.Failure:
			faults = append(faults, fault{detail: "for a notice at a usage limit, " + c.initAgain()})
		default:
			faults = append(faults, fault{detail: "the server is set up, but not its " + event + " hook", fix: c.initAgain()})
		}
	}
	for _, h := range hooks {
		faults = append(faults, c.programFaults(h.path, h.program, c.initAgain())...)
		if c.OS == "windows" && c.client.Hooks.Windows == clients.PowerShell && strings.HasPrefix(h.line, `"`) {
			faults = append(faults, fault{h.path, "PowerShell cannot run the hook as it is quoted", c.initAgain()})
		}
	}
	return faults
}
