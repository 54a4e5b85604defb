package setup

import (
	"crypto/sha256"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/carryover/carryover/configs/clients"
	"github.com/carryover/carryover/host/internal/jsonobject"
	"github.com/carryover/carryover/host/internal/paths"
	"github.com/carryover/carryover/host/internal/setup/jsonc"
	"github.com/carryover/carryover/sdk/project"
)

// gates finds what the user has refused in a client, or has yet to approve.
// Carryover only reads these decisions, and never makes one for the user.
func (c check) gates() []fault {
	switch c.client {
	case clients.ClaudeCode:
		return c.claudeGates()
	case clients.Codex:
		return c.codexGates()
	case clients.Gemini:
		return append(c.switchedOff(c.settingsFiles()...), c.geminiGates()...)
	case clients.Qwen:
		return append(c.switchedOff(c.settingsFiles()...), c.qwenGates()...)
	case clients.Copilot:
		return c.copilotGates()
	case clients.OpenCode, clients.ClaudeDesktop:
		return nil
	}
	return []fault{{detail: "whether " + c.client.Title + " has turned them on cannot be seen from here"}}
}

// settingsFiles lists the files of a client that keeps its hooks among its settings, the one that wins first.
func (c check) settingsFiles() []string {
	var files []string
	for _, global := range c.scopes(c.client) {
		_, own := c.files(c.client, global)
		slices.Reverse(own)
		files = append(files, own...)
	}
	return files
}

// switches are the settings by which the agents turn hooks or a server off. None has them all.
type switches struct {
	DisableAllHooks *bool
	HooksConfig     struct {
		Enabled *bool
		// Disabled names single hooks, by their commands.
		Disabled []string
	}
	Permissions        struct{ Deny []string }
	DisabledMcpServers []string
	MCP                struct{ Allowed, Excluded []string }
}

func (c check) switchedOff(files ...string) []fault {
	var faults []fault
	hooksDecided := false
	for _, path := range files {
		var s switches
		c.readJSON(path).Decode(nil, &s)
		if slices.Contains(append(s.DisabledMcpServers, s.MCP.Excluded...), c.entry.name) {
			faults = append(faults, c.turnedOff("the server is", path))
		}
		if len(s.MCP.Allowed) > 0 && !slices.ContainsFunc(s.MCP.Allowed, func(pattern string) bool {
			matches, _ := filepath.Match(pattern, c.entry.name) // a faulty pattern matches nothing
			return matches
		}) {
			faults = append(faults, fault{path, "the server is not in mcp.allowed", fmt.Sprintf("add %q there", c.entry.name)})
		}
		for _, rule := range s.Permissions.Deny {
			if name := "mcp__" + c.entry.name; rule == name || rule == name+"__*" || rule == "mcp__*" {
				faults = append(faults, fault{path, "all of the server's tools are denied", fmt.Sprintf("take %q out of permissions.deny there", rule)})
			}
		}
		for _, h := range c.hooks() {
			if slices.Contains(s.HooksConfig.Disabled, h.line) {
				faults = append(faults, c.turnedOff("the hook is", path))
			}
		}
		if !hooksDecided && (s.DisableAllHooks != nil && *s.DisableAllHooks || s.HooksConfig.Enabled != nil && !*s.HooksConfig.Enabled) {
			faults = append(faults, c.turnedOff("all hooks are", path))
		}
		hooksDecided = hooksDecided || s.DisableAllHooks != nil || s.HooksConfig.Enabled != nil
	}
	return faults
}

// willAsk is no problem, as the client puts the question by itself.
func (c check) willAsk(what string) []fault {
	return []fault{{detail: c.client.Title + " will first ask you to " + what}}
}

func (c check) claudeGates() []fault {
	faults := c.switchedOff(c.settingsFiles()...)
	type decisions struct {
		DisabledMcpServers, DisabledMcpjsonServers, EnabledMcpjsonServers []string
		EnableAllProjectMcpServers                                        bool
	}
	own, approved := c.Path(c.client.Server.User), false
	for _, path := range append(c.settingsFiles(), own) {
		var d decisions
		var at jsonc.Path
		if path == own {
			at = c.claudeProject()
		}
		c.readJSON(path).Decode(at, &d)
		if slices.Contains(d.DisabledMcpServers, c.entry.name) {
			faults = append(faults, fault{path, "the server is turned off for this project", "turn it on with /mcp in Claude Code"})
		}
		if c.entry.path != own && slices.Contains(d.DisabledMcpjsonServers, c.entry.name) {
			faults = append(faults, fault{path, "the server was refused in Claude Code's dialog",
				fmt.Sprintf("take %q out of disabledMcpjsonServers there, start Claude Code, and approve it", c.entry.name)})
		}
		approved = approved || d.EnableAllProjectMcpServers || slices.Contains(d.EnabledMcpjsonServers, c.entry.name)
	}
	if !approved && c.entry.path != own {
		return append(faults, c.willAsk("approve the server")...)
	}
	return faults
}

func (c check) geminiGates() []fault {
	var state struct{ Enabled *bool }
	path := c.Path(c.client.Folder.To("mcp-server-enablement.json"))
	if c.readJSON(path).Decode(jsonc.Path{c.entry.name}, &state); state.Enabled != nil && !*state.Enabled {
		return []fault{c.turnedOff("the server is", path)}
	}
	asks := true
	c.readJSON(c.Path(c.client.Server.User)).Decode(jsonc.Path{"security", "folderTrust", "enabled"}, &asks)
	if c.Workspace == "" || !asks || c.Getenv("GEMINI_CLI_TRUST_WORKSPACE") == "true" {
		return nil
	}
	var rules map[string]string
	path = c.Path(c.client.Folder.To("trustedFolders.json"))
	c.readJSON(path).Decode(nil, &rules)
	nearest := ""
	for named, rule := range rules {
		folder := named
		if rule == "TRUST_PARENT" {
			folder = filepath.Dir(named)
		}
		if c.isWithin(folder) && len(named) > len(nearest) {
			nearest = named
		}
	}
	switch rules[nearest] {
	case "":
		return c.willAsk("trust the folder")
	case "DO_NOT_TRUST":
		return []fault{{path, "this folder is not trusted, so Gemini CLI runs no server in it", "trust it with /permissions in Gemini CLI"}}
	}
	return nil
}

// isWithin reports whether the workspace is that folder, or below it.
func (c check) isWithin(folder string) bool {
	return slices.ContainsFunc(paths.Upward(c.Workspace), func(dir string) bool { return paths.Same(dir, folder) })
}

func (c check) qwenGates() []fault {
	if c.entry.global {
		return nil
	}
	var approvals map[string]map[string]struct{ Status string }
	path := c.Path(c.client.Folder.To("mcpApprovals.json"))
	c.readJSON(path).Decode(nil, &approvals)
	for folder, servers := range approvals {
		switch status := servers[c.entry.name].Status; {
		case !paths.Same(folder, c.Workspace):
		case status == "rejected":
			return []fault{{path, "the server was refused in Qwen Code's dialog", "run `qwen mcp approve " + c.entry.name + "`"}}
		case status == "approved":
			return nil
		}
	}
	return c.willAsk("approve the server")
}

func (c check) copilotGates() []fault {
	own := c.Path(c.client.Folder.To("config.json"))
	faults := c.switchedOff(c.Path(c.client.Folder.To("settings.json")), own)
	var state struct{ TrustedFolders []string }
	if c.readJSON(own).Decode(nil, &state); !c.global && !slices.ContainsFunc(state.TrustedFolders, c.isWithin) {
		return append(faults, c.willAsk("trust the folder")...)
	}
	return faults
}

// codexGates are problems, and not remarks, as Codex skips what is not trusted without a word.
func (c check) codexGates() []fault {
	var config struct {
		Projects map[string]struct {
			Trust string `toml:"trust_level"`
		}
		Features struct{ Hooks *bool }
		Hooks    struct {
			State map[string]struct {
				Hash    string `toml:"trusted_hash"`
				Enabled *bool
			}
		}
	}
	own := c.Path(c.client.Server.User)
	text, _ := c.read(own) // the check of the user's own files names a fault
	_ = toml.Unmarshal([]byte(text.Body), &config)
	// A worktree shares the trust of its main checkout.
	trusted, main := c.global, project.Locate(c.Workspace).Main
	for folder, settings := range config.Projects {
		trusted = trusted || settings.Trust == "trusted" && (paths.Same(folder, c.Workspace) || paths.Same(folder, main))
	}
	if !trusted {
		return []fault{{detail: "the project is not trusted, so Codex skips the server and the hooks", fix: "start Codex here, trust the project, then trust the hooks with /hooks"}}
	}
	if on := config.Features.Hooks; on != nil && !*on {
		return []fault{{own, "all hooks are turned off", "take out features.hooks there"}}
	}
	for _, h := range c.hooks() {
		key, hash := codexIdentity(c.readJSON(h.path), h)
		approved := false
		for stored, state := range config.Hooks.State {
			if file, found := strings.CutSuffix(stored, key); found && (paths.Same(file, c.absolute(h.path)) || paths.Same(file, filepath.Join(main, h.path))) {
				approved = approved || state.Hash == hash && (state.Enabled == nil || *state.Enabled)
			}
		}
		if !approved {
			return []fault{{h.path, "the " + h.event + " hook is not trusted, has changed since you trusted it, or is turned off, so Codex skips it", "start Codex, and trust the hooks with /hooks"}}
		}
	}
	return nil
}

var capital = regexp.MustCompile(`\B[A-Z]`)

// codexIdentity returns the end of the key under which Codex stores its trust
// in a hook, and the hash of the hook that the trust is for.
func codexIdentity(doc *jsonc.Document, h hook) (key, hash string) {
	const group, index = 2, 4 // in hooks.<event>.<group>.hooks.<index>.command
	event := strings.ToLower(capital.ReplaceAllString(h.event, "_$0"))
	// Codex hashes whatever members the user has added too, in sorted order.
	handler := map[string]any{"async": false, "timeout": 600}
	doc.Decode(h.command.Parent(), &handler)
	identity := map[string]any{"event_name": event, "hooks": []any{handler}}
	var matcher string
	if doc.Decode(h.command[:group+1:group+1].To("matcher"), &matcher) && h.event == clients.Codex.Hooks.Start {
		identity["matcher"] = matcher
	}
	return ":" + event + ":" + h.command[group] + ":" + h.command[index], fmt.Sprintf("sha256:%x", sha256.Sum256(jsonobject.Encode(identity)))
}
