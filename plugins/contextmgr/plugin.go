// Package contextmgr is the context plugin. It measures how full a session's
// context is, says what could go, and saves and loads summaries of it.
package contextmgr

import (
	"github.com/carryover/carryover/configs/clients"
	"github.com/carryover/carryover/sdk"
)

// Settings are the keys under plugins.context.
type Settings struct {
	Dir      string  `json:"dir" setting:"path,workspace" jsonschema:"Folder of exported summaries"`
	Limit    int     `json:"limit,omitempty" setting:"workspace" min:"1" jsonschema:"Context window in tokens, where the transcript names none"`
	Warning  float64 `json:"warning" setting:"workspace" min:"1" max:"100" jsonschema:"Percent of the window from which the status is warning"`
	Critical float64 `json:"critical" setting:"workspace" min:"1" max:"100" jsonschema:"Percent of the window above which the status is critical"`
}

type call = sdk.Call[Settings]

// Plugin returns the context plugin.
func Plugin() sdk.Plugin[Settings] {
	return sdk.Plugin[Settings]{
		Name: "context",
		Instructions: "estimate_tokens, summarize_context and suggest_cleanup read this session themselves: never paste it. " +
			"When context runs low, summarize, then export_summary.",
		Defaults: Settings{Dir: "context-summaries", Warning: 60, Critical: 90},
		Tools: []sdk.Tool[Settings]{
			estimateTool(),
			summarizeTool(),
			cleanupTool(),
			exportTool(),
			loadTool(),
		},
		Help:     help(),
		Prompts:  []sdk.Prompt{{Name: "export", Description: "Save a summary of this session, to go on in a fresh context", Text: exportPrompt}},
		Sources:  []sdk.Source{{Kind: "summary", Setting: "dir"}},
		Reads:    []string{"summary"},
		OnPrompt: warnOnce,
		Check:    check,
	}
}

const exportPrompt = clients.PromptOpen + `
Save this session so that a fresh one can carry on. Do not paste the conversation into any argument: the tools read it themselves.

1. Call estimate_tokens and tell me how full the context is.
2. Call summarize_context. If it finds no transcript, write the six sections yourself (Main Objective, Decisions Made, Modified Files, Next Steps, Warnings, Resume Here) and check them with its draft_summary.
3. Read the summary against what you know. Correct it, give each decision its reason, and remove finished work from Next Steps. Resume Here is the next session's first prompt: make it specific.
4. Call export_summary with the summary and a subject of a few words.
5. Tell me the file's path and any warnings, show Resume Here, and suggest that I clear the context.
` + clients.PromptClose
