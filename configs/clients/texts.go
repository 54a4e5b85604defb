package clients

import _ "embed" // for OpenCode's plugin

// OpenCodePlugin is the module that stands in for hooks in OpenCode. It finds carryover on PATH.
//
//go:embed opencode/carryover.js
var OpenCodePlugin string

// ContinueRequest opens the prompt of carryover continue. It stands outside the
// tags, as it is what the person asked for, and clients name a session after it.
const ContinueRequest = "Continue where the last session stopped."

// The tags around what Carryover puts in a conversation, by which a reader of
// the client's log tells that from the person's words.
const (
	BriefOpen   = "<carryover-brief>"
	BriefClose  = "</carryover-brief>"
	PromptOpen  = "<carryover-prompt>"
	PromptClose = "</carryover-prompt>"
)
