//go:build dev && linux

package realclients

import (
	"net/http"

	"github.com/carryover/carryover/configs/clients"
	"github.com/carryover/carryover/host/e2e/scratch"
)

// agent is how to run one client with no account, no telemetry and no update, as for a
// person who has trusted the project. In its texts, {URL} is the model's and {DIR} the project.
type agent struct {
	*clients.Client
	// release is the pinned package on npm.
	release string
	env     []string
	// files are its settings, from the home.
	files map[string]string
	// flags let it edit unasked at a terminal. headless are all that go before the prompt without one.
	flags, headless []string
	// again is headless for the next prompt of the last session.
	again []string

	write func(path, text string) step
	run   func(command string) step
	// use calls one of Carryover's tools.
	use func(tool string, arguments object) []step
	// limit is the status of a refusal that it does not retry, and stoppedBy what its log then says.
	limit     int
	stoppedBy string
}

func writeWith(tool, pathKey, textKey string) func(path, text string) step {
	return func(path, text string) step { return step{tool: tool, input: object{pathKey: path, textKey: text}} }
}

func runWith(tool string) func(command string) step {
	return func(command string) step {
		return step{tool: tool, input: object{"command": command, "description": "Run the check"}}
	}
}

func useWith(prefix string) func(tool string, arguments object) []step {
	return func(tool string, arguments object) []step { return []step{{tool: prefix + tool, input: arguments}} }
}

// script is how Codex's default model calls every tool.
func script(tool string, input any) step {
	return step{tool: "exec", input: "text(await tools." + tool + "(" + encode(input) + "))"}
}

var agents = []agent{
	{
		Client: clients.ClaudeCode, release: scratch.ClaudeCode,
		env: []string{
			"ANTHROPIC_BASE_URL={URL}", "ANTHROPIC_API_KEY=made-up", "CLAUDE_CODE_MAX_RETRIES=0",
			"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1", "DISABLE_TELEMETRY=1", "DISABLE_AUTOUPDATER=1",
		},
		files: map[string]string{
			".claude.json": `{"hasCompletedOnboarding": true, "customApiKeyResponses": {"approved": ["made-up"]},
				"projects": {"{DIR}": {"hasTrustDialogAccepted": true, "enabledMcpjsonServers": ["carryover"]}}}`,
		},
		flags:    []string{"--allowedTools", "Write"},
		headless: []string{"--allowedTools", "Write,Bash,mcp__carryover__end_session", "-p"},
		again:    []string{"--continue", "-p"},
		write:    writeWith("Write", "file_path", "content"), run: runWith("Bash"),
		use: func(tool string, arguments object) []step {
			tool = "mcp__carryover__" + tool
			return []step{{tool: "ToolSearch", input: object{"query": "select:" + tool, "max_results": 1}}, {tool: tool, input: arguments}}
		},
		limit: http.StatusTooManyRequests, stoppedBy: noQuota,
	},
	{
		Client: clients.Codex, release: "@openai/codex@0.177.3",
		env: []string{"MADE_UP_KEY=made-up"},
		files: map[string]string{".codex/config.toml": `
			model_provider = "scripted"
			check_for_update_on_startup = false
			analytics.enabled = false
			feedback.enabled = false
			model_providers.scripted = {name = "scripted", base_url = "{URL}/v1", env_key = "MADE_UP_KEY", wire_api = "responses", request_max_retries = 0}
			projects."{DIR}".trust_level = "trusted"`,
		},
		flags: []string{"--dangerously-bypass-hook-trust", "--sandbox", "workspace-write"},
		headless: []string{
			"exec", "--dangerously-bypass-hook-trust", "--sandbox", "workspace-write",
			"-c", `mcp_servers.carryover.tools.end_session.approval_mode="approve"`,
		},
		again: []string{"exec", "--dangerously-bypass-hook-trust", "resume", "--last"},
		write: func(path, text string) step {
			return script("apply_patch", "*** Begin Patch\n*** Add File: "+path+"\n+"+text+"*** End Patch")
		},
		run:   func(command string) step { return script("exec_command", object{"cmd": command}) },
		use:   func(tool string, arguments object) []step { return []step{script("mcp__carryover__"+tool, arguments)} },
		limit: http.StatusTooManyRequests, stoppedBy: "usage limit",
	},
	{
		Client: clients.Gemini, release: "@google/gemini-cli@0.72.0",
		env: []string{"GOOGLE_GEMINI_BASE_URL={URL}", "GEMINI_API_KEY=made-up", "GEMINI_MODEL=gemini-2.5-pro", "GEMINI_TELEMETRY_ENABLED=false"},
		files: map[string]string{
			".gemini/settings.json": `{"security": {"auth": {"selectedType": "gemini-api-key"}},
				"general": {"enableAutoUpdate": false, "maxAttempts": 1}, "privacy": {"usageStatisticsEnabled": false}}`,
			".gemini/trustedFolders.json": `{"{DIR}": "TRUST_FOLDER"}`,
		},
		flags:    []string{"--approval-mode", "auto_edit"},
		headless: []string{"--allowed-mcp-server-names", "carryover", "--approval-mode", "yolo", "-p"},
		again:    []string{"--resume", "latest", "-p"},
		write:    writeWith("write_file", "file_path", "content"), run: runWith("run_shell_command"), use: useWith("mcp_carryover_"),
		// Without a terminal it logs no error.
		limit: http.StatusTooManyRequests,
	},
	{
		Client: clients.OpenCode, release: "opencode-ai@1.19.5",
		env: []string{
			"OPENCODE_DISABLE_AUTOUPDATE=1", "OPENCODE_DISABLE_MODELS_FETCH=1", "OPENCODE_DISABLE_DEFAULT_PLUGINS=1",
			"OPENCODE_DISABLE_LSP_DOWNLOAD=1", "npm_config_offline=true",
		},
		files: map[string]string{".config/opencode/opencode.json": `{"share": "disabled", "model": "anthropic/claude-sonnet-4-5",
			"provider": {"anthropic": {"options": {"baseURL": "{URL}/v1", "apiKey": "made-up"}}}}`,
		},
		headless: []string{"run"},
		again:    []string{"run", "--continue"},
		write:    writeWith("write", "filePath", "content"), run: runWith("bash"), use: useWith("carryover_"),
		limit: http.StatusPaymentRequired, stoppedBy: noCredit,
	},
	{
		Client: clients.Copilot, release: "@github/copilot@1.0.102",
		env: []string{
			"COPILOT_PROVIDER_BASE_URL={URL}", "COPILOT_PROVIDER_TYPE=anthropic", "COPILOT_PROVIDER_API_KEY=made-up",
			"COPILOT_MODEL=claude-sonnet-4.5", "COPILOT_OFFLINE=true", "COPILOT_AUTO_UPDATE=false",
		},
		files:    map[string]string{".copilot/config.json": `{"trustedFolders": ["{DIR}"]}`},
		flags:    []string{"--allow-tool", "write"},
		headless: []string{"--allow-all-tools", "-p"},
		again:    []string{"--continue", "-p"},
		write:    writeWith("create", "path", "file_text"), run: runWith("bash"), use: useWith("carryover-"),
		limit: http.StatusTooManyRequests, stoppedBy: noQuota,
	},
	{
		Client: clients.Qwen, release: "@qwen-code/qwen-code@0.24.4",
		env: []string{"ANTHROPIC_BASE_URL={URL}", "ANTHROPIC_API_KEY=made-up", "ANTHROPIC_MODEL=qwen3-coder-plus", "QWEN_TELEMETRY_ENABLED=false"},
		files: map[string]string{".qwen/settings.json": `{"security": {"auth": {"selectedType": "anthropic"}},
			"general": {"enableAutoUpdate": false}, "privacy": {"usageStatisticsEnabled": false}, "memory": {"enableManagedAutoMemory": false}}`,
		},
		flags:    []string{"--approval-mode", "auto-edit"},
		headless: []string{"--yolo", "-p"},
		again:    []string{"--continue", "-p"},
		write:    writeWith("write_file", "file_path", "content"), run: runWith("run_shell_command"),
		use: func(tool string, arguments object) []step {
			tool = "mcp__carryover__" + tool
			return []step{{tool: "tool_search", input: object{"query": "select:" + tool}}, {tool: "tool_call", input: object{"name": tool, "arguments": arguments}}}
		},
		limit: http.StatusTooManyRequests, stoppedBy: noQuota,
	},
}
