package clients

import (
	"slices"
	"strings"
)

var (
	claudeFolder = Place{"$CLAUDE_CONFIG_DIR", "~/.claude"}
	// The build from Windows' store keeps its own copy of APPDATA.
	desktopFolder  = Place{"$LOCALAPPDATA/Packages/Claude_*/LocalCache/Roaming/Claude", "APPS/Claude"}
	codexFolder    = Place{"$CODEX_HOME", "~/.codex"}
	copilotFolder  = Place{"$COPILOT_HOME", "~/.copilot"}
	geminiFolder   = Place{"$GEMINI_CLI_HOME/.gemini", "~/.gemini"}
	kiroFolder     = Place{"$KIRO_HOME", "~/.kiro"}
	openCodeFolder = Place{"$XDG_CONFIG_HOME/opencode", "~/.config/opencode"}
	qwenFolder     = Place{"$QWEN_HOME", "~/.qwen"}
)

// ClaudeCode is Anthropic's agent.
var ClaudeCode = &Client{
	Name: "claude-code", Title: "Claude Code", Introductions: []string{"claude-code"},
	Program: "claude", Marker: ".claude", ContextFiles: []string{"CLAUDE.md"},
	Folder:       claudeFolder,
	Logs:         []Place{claudeFolder.To("projects"), {"~/.config/claude/projects"}},
	LogVariables: []string{"CLAUDE_CODE_DISABLE_1M_CONTEXT", "CLAUDE_CODE_PROJECT_DIR_NAME"},
	Server:       Server{Project: ".mcp.json", User: Place{"$CLAUDE_CONFIG_DIR/.claude.json", "~/.claude.json"}, Key: "mcpServers", Type: "stdio"},
	Hooks: &Hooks{
		Project: ".claude/settings.json", Personal: ".claude/settings.local.json", User: claudeFolder.To("settings.json"),
		Start: "SessionStart", Prompt: "UserPromptSubmit", Failure: "StopFailure", Windows: NamedShell, MaxBytes: 10000,
	},
	Rejects: Syntax{Comments: true, TrailingCommas: true},
	Allow:   &Allow{List: []string{"permissions", "allow"}, Rule: "mcp__SERVER__TOOL"},
	Start:   &Start{Programs: []string{"claude"}, Prompt: "--", Attaches: true},
	Next:    "Start Claude Code, and approve the server if it asks.",
}

// ClaudeDesktop is Anthropic's chat program, which keeps no log on the machine.
var ClaudeDesktop = &Client{
	Name: "claude-desktop", Title: "Claude Desktop", Introductions: []string{"claude"},
	Folder: desktopFolder,
	Server: Server{User: desktopFolder.To("claude_desktop_config.json"), Key: "mcpServers"},
	Next:   "Restart Claude Desktop. It has no project, so name the folder in the chat.",
}

// Codex is OpenAI's agent.
var Codex = &Client{
	Name: "codex", Title: "Codex", Introductions: []string{"codex"},
	Program: "codex", Marker: ".codex", ContextFiles: []string{"AGENTS.md"},
	Folder: codexFolder,
	Logs:   []Place{codexFolder.To("sessions"), codexFolder.To("archived_sessions")},
	Server: Server{
		Project: ".codex/config.toml", User: codexFolder.To("config.toml"), Key: "mcp_servers", Dialect: Table,
		Withheld: func(string) bool { return true },
	},
	Hooks: &Hooks{
		Project: ".codex/hooks.json", User: codexFolder.To("hooks.json"),
		Start: "SessionStart", Prompt: "UserPromptSubmit", Windows: PowerShell, MaxBytes: 8000,
	},
	Start: &Start{Programs: []string{"codex"}, Prompt: "--"},
	Next:  "In Codex, trust the project, then trust the hooks with /hooks.",
}

// Copilot is GitHub's agent for the terminal. It shares a project's servers with
// Claude Code, as it reads no other file of a project that has that one.
var Copilot = &Client{
	Name: "copilot", Title: "GitHub Copilot CLI", Introductions: []string{"copilot"},
	Program: "copilot", Marker: ".github/copilot", ContextFiles: []string{"AGENTS.md"},
	Folder: copilotFolder,
	Logs:   []Place{copilotFolder.To("session-state")},
	Server: Server{Project: ".mcp.json", User: copilotFolder.To("mcp-config.json"), Key: "mcpServers", Type: "stdio"},
	Hooks: &Hooks{
		Project: ".github/hooks/carryover-cli.json", User: copilotFolder.To("hooks/carryover-cli.json"),
		Shape: Flat, Start: "SessionStart", Prompt: "UserPromptSubmit", Failure: "ErrorOccurred", Reply: NestedAndTop, Windows: PowerShell, MaxBytes: 8000,
	},
	Start: &Start{Programs: []string{"copilot"}, Prompt: "--interactive", Attaches: true},
	Next:  "Start GitHub Copilot CLI, and trust the folder if it asks.",
}

// Cursor is the editor and its agent for the terminal.
var Cursor = &Client{
	Name: "cursor", Title: "Cursor", Introductions: []string{"cursor"},
	Program: "cursor", Marker: ".cursor", ContextFiles: []string{"AGENTS.md", ".cursor/context.md"},
	Folder: Place{"~/.cursor"},
	Logs:   []Place{{"~/.cursor/projects"}},
	Server: Server{Project: ".cursor/mcp.json", User: Place{"~/.cursor/mcp.json"}, Key: "mcpServers", Type: "stdio", Pin: PinVariable},
	Hooks: &Hooks{
		Project: ".cursor/hooks.json", User: Place{"~/.cursor/hooks.json"},
		Shape: Versioned, Start: "sessionStart", Reply: Top, Windows: PowerShell, MaxBytes: 8000,
	},
	Start: &Start{Programs: []string{"cursor-agent", "agent"}, Prompt: "--", Attaches: true},
	Next:  "Turn the server on in Cursor's MCP settings.",
}

// Gemini is Google's agent.
var Gemini = &Client{
	Name: "gemini", Title: "Gemini CLI", Introductions: []string{"gemini"},
	Program: "gemini", Marker: ".gemini", ContextFiles: []string{"GEMINI.md"},
	Folder: geminiFolder,
	// The second is used inside macOS's sandbox.
	Logs:   []Place{geminiFolder.To("tmp"), {"$GEMINI_CLI_HOME/.cache/.gemini/tmp", "~/.cache/.gemini/tmp"}},
	Server: Server{Project: ".gemini/settings.json", User: geminiFolder.To("settings.json"), Key: "mcpServers", Withheld: looksSecret},
	Hooks: &Hooks{
		Project: ".gemini/settings.json", User: geminiFolder.To("settings.json"),
		Start: "SessionStart", Prompt: "BeforeAgent", Milliseconds: true, Windows: PowerShell, MaxBytes: 8000,
	},
	Rejects: Syntax{TrailingCommas: true, ByteOrderMark: true},
	// It calls the list deprecated, but reads no policy in a project.
	Allow: &Allow{List: []string{"tools", "allowed"}, Rule: "mcp_SERVER_TOOL", Policy: geminiFolder.To("policies/carryover.toml")},
	Start: &Start{Programs: []string{"gemini"}, Prompt: "--prompt-interactive", Attaches: true},
	Next:  "Start Gemini CLI and trust the folder: it runs no server in any other.",
}

// looksSecret is Gemini's judgement of a variable by its name. It also withholds
// a value that holds a password, as a proxy's address may.
func looksSecret(variable string) bool {
	return slices.ContainsFunc(strings.Fields("TOKEN SECRET PASSWORD PASSWD KEY AUTH CREDENTIAL CREDS PRIVATE CERT HTTPS_PROXY"), func(word string) bool {
		return strings.Contains(strings.ToUpper(variable), word)
	})
}

// Kiro is the editor and its agent for the terminal. KIRO_HOME moves only the agent's folder.
var Kiro = &Client{
	Name: "kiro", Title: "Kiro", Introductions: []string{"kiro", "q-dev-cli"},
	Program: "kiro", Marker: ".kiro", ContextFiles: []string{"AGENTS.md"},
	Folder: kiroFolder,
	Logs:   []Place{kiroFolder.To("sessions")},
	Server: Server{Project: ".kiro/settings/mcp.json", User: kiroFolder.To("settings/mcp.json"), Key: "mcpServers", Pin: PinPath},
	Hooks: &Hooks{
		Project: ".kiro/hooks/carryover.json", User: kiroFolder.To("hooks/carryover.json"),
		Shape: Triggered, Start: "SessionStart", Reply: Plain, MaxBytes: 10000,
	},
	Allow: &Allow{List: []string{"autoApprove"}, InEntry: true, Rule: "TOOL"},
	Start: &Start{Programs: []string{"kiro-cli"}, Command: []string{"chat"}, Prompt: "--", Attaches: true},
	Next:  "Start a new Kiro session. In a terminal, only `kiro-cli --v3` runs the hook.",
}

// OpenCode is the open-source agent. Its folder of logs holds one SQLite database.
var OpenCode = &Client{
	Name: "opencode", Title: "OpenCode", Introductions: []string{"opencode"},
	Program: "opencode", Marker: ".opencode", ContextFiles: []string{"AGENTS.md"},
	Folder:       openCodeFolder,
	Logs:         []Place{{"$XDG_DATA_HOME/opencode", "~/.local/share/opencode"}},
	LogVariables: []string{"OPENCODE_DB"},
	Server:       Server{Project: "opencode.json", User: openCodeFolder.To("opencode.json"), Key: "mcp", Dialect: ArgList, Type: "local"},
	Hooks: &Hooks{
		Project: ".opencode/plugins/carryover.js", User: openCodeFolder.To("plugins/carryover.js"),
		Shape: Module, Start: "SessionStart", Prompt: "UserPromptSubmit", Failure: "StopFailure", Reply: Plain, MaxBytes: 10000,
	},
	Start: &Start{Programs: []string{"opencode"}, Prompt: "--prompt"},
	Next:  "Restart OpenCode.",
}

// Qwen is Alibaba's agent.
var Qwen = &Client{
	Name: "qwen", Title: "Qwen Code", Introductions: []string{"qwen"},
	Program: "qwen", Marker: ".qwen", ContextFiles: []string{"AGENTS.md"},
	Folder: qwenFolder,
	Logs:   []Place{append(Place{"$QWEN_RUNTIME_DIR"}, qwenFolder...).To("projects")},
	Server: Server{Project: ".qwen/settings.json", User: qwenFolder.To("settings.json"), Key: "mcpServers"},
	Hooks: &Hooks{
		Project: ".qwen/settings.json", User: qwenFolder.To("settings.json"),
		// It reads a timeout of 1000 or more as milliseconds, and older versions read every one so.
		Start: "SessionStart", Prompt: "UserPromptSubmit", Milliseconds: true, Windows: NamedShell, MaxBytes: 8000,
	},
	Rejects: Syntax{TrailingCommas: true},
	Allow:   &Allow{List: []string{"permissions", "allow"}, Rule: "mcp__SERVER__TOOL"},
	Start:   &Start{Programs: []string{"qwen"}, Prompt: "--prompt-interactive", Attaches: true},
	Next:    "Start Qwen Code, and approve the server if it asks.",
}

// VSCode is the editor's chat. It and Copilot run each other's hooks.
var VSCode = &Client{
	Name: "vscode", Title: "VS Code", Introductions: []string{"visual-studio-code", "vscode"},
	Program: "code", Marker: ".vscode", ContextFiles: []string{"AGENTS.md"},
	Folder: Place{"APPS/Code/User"},
	Logs:   []Place{{"APPS/Code/User/workspaceStorage"}, {"APPS/Code - Insiders/User/workspaceStorage"}},
	Server: Server{Project: ".vscode/mcp.json", User: Place{"APPS/Code/User/mcp.json"}, Key: "servers", Type: "stdio", Pin: PinVariableOwn},
	Hooks: &Hooks{
		Project: ".github/hooks/carryover.json", User: copilotFolder.To("hooks/carryover.json"),
		Shape: Flat, Start: "SessionStart", Reply: NestedAndTop, Windows: PowerShell, MaxBytes: 8000,
	},
	Next: `In VS Code, start the server from "MCP: List Servers".`,
}
