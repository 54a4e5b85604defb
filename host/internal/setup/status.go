package setup

import (
	"fmt"
	"maps"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/carryover/carryover/configs/clients"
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
		path, _ := m.files(client, global)
		servers, _ := m.readServers(client, path) // a broken file starts nothing
		_, present := servers[serverName]
		return !present && m.otherName(client, servers) == ""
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

// scopes lists the values of "global" for which a client has files here.
func (m Machine) scopes(client *clients.Client) []bool {
	if m.Workspace == "" || !client.PerProject() {
		return []bool{true}
	}
	return []bool{false, true}
}

func (m Machine) readServers(client *clients.Client, path string) (map[string]server, error) {
	text, err := m.read(path)
	if err != nil {
		return nil, err
	}
	return serversIn(client, text.Body)
}

// hookPrograms returns what Carryover's hooks in a file run, by event. A file
// that cannot be read has none; init names its fault.
func (m Machine) hookPrograms(client *clients.Client, path string) map[string]string {
	programs := map[string]string{}
	text, _ := m.read(path)
	if doc, err := parseJSON(text.Body, text.LineEnd()); err == nil {
		for _, event := range hookEvents(client.Hooks) {
			for _, hook := range m.launch(client, Options{}).findHooks(doc, event) {
				programs[event] = hook.program
			}
		}
	}
	return programs
}

// otherName is the entry that starts Carryover in a file that has none of its
// own name, as when an old server's entry was given the new command.
func (m Machine) otherName(client *clients.Client, servers map[string]server) string {
	if _, present := servers[serverName]; present {
		return ""
	}
	for _, name := range slices.Sorted(maps.Keys(servers)) {
		if entry := servers[name]; !entry.off() && entry.Command != "" && m.launch(client, Options{}).runs(entry.Command) {
			return name
		}
	}
	return ""
}

func (m Machine) status(client *clients.Client, global bool) []sdk.Finding {
	path, _ := m.files(client, global)
	initAgain := "run `carryover init " + client.Name + "`"
	if global {
		initAgain = "run `carryover init --global " + client.Name + "`"
	}
	finding := func(detail, cure string) []sdk.Finding {
		return []sdk.Finding{{Subject: client.Name, Detail: path + ": " + detail, Cure: cure}}
	}
	servers, err := m.readServers(client, path)
	if err != nil {
		return finding(err.Error(), "mend the file, then "+initAgain)
	}
	entry, present := servers[serverName]
	switch other := m.otherName(client, servers); {
	case other != "":
		return finding(fmt.Sprintf("the server is set up by hand as %q, which is not checked", other), "")
	case !present:
		return nil
	case entry.off():
		return finding("the server is turned off", "turn it on in "+client.Title)
	case !m.launch(client, Options{}).runs(entry.Command):
		return finding("the server is started by a command of your own, which is not checked", "")
	case m.launch(client, Options{Global: global}).replacesArgs(entry.Args) && len(entry.Args) > 1:
		return finding("the server is pinned to another folder, "+entry.Args[2], initAgain)
	}

	programs, detail := []string{entry.Command}, "server"
	if client.Hooks != nil {
		hooks := map[string]string{}
		for _, scope := range m.scopes(client) {
			_, paths := m.files(client, scope)
			for _, path := range paths {
				for event, program := range m.hookPrograms(client, path) {
					if _, seen := hooks[event]; !seen || scope == global {
						hooks[event] = program
					}
				}
			}
		}
		for _, event := range hookEvents(client.Hooks) {
			if hooks[event] == "" {
				return finding("the server is set up, but not its "+event+" hook", initAgain)
			}
		}
		programs, detail = append(programs, slices.Sorted(maps.Values(hooks))...), "server and hooks"
	}
	for _, program := range programs {
		if program == serverName && m.lookPath(program) == "" {
			return finding("carryover is not on PATH", fmt.Sprintf("add %s to the PATH that %s starts with", filepath.Dir(m.Program), client.Title))
		}
		if !filepath.IsAbs(program) {
			continue
		}
		if _, err := exec.LookPath(program); err != nil {
			return finding(program+" cannot be run", initAgain)
		}
	}
	return finding(detail+" set up", "")
}
