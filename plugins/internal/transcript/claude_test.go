package transcript

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

// claudeLine is a record whose other fields, if any, end in a comma.
func claudeLine(role, fields, content string) string {
	return fmt.Sprintf(`{"type":%q,"cwd":"/w",%s"message":{"role":%[1]q,"content":%[3]s}}`+"\n", role, fields, content)
}

func claudeTyped(text string) string { return claudeLine("user", "", quoted(text)) }

func claudeSaid(text string) string { return claudeLine("assistant", "", quoted(text)) }

func claudeCall(tool, input string) string {
	return claudeLine("assistant", "", fmt.Sprintf(`[{"type":"tool_use","id":"c1","name":%q,"input":%s}]`, tool, input))
}

func claudeResult(fields, output string, failed bool) string {
	return claudeLine("user", fields, fmt.Sprintf(`[{"type":"tool_result","tool_use_id":"c1","content":%s,"is_error":%t}]`, quoted(output), failed))
}

func queueLine(operation, text string) string {
	return fmt.Sprintf(`{"type":"queue-operation","operation":%q,"content":%s}`+"\n", operation, quoted(text))
}

func claudeAttached(mode, text string) string {
	return fmt.Sprintf(`{"type":"attachment","attachment":{"type":"queued_command","commandMode":%q,"prompt":%s}}`+"\n", mode, quoted(text))
}

func claudeCommand(name, arguments string) string {
	return claudeTyped("<command-message>x</command-message>\n<command-name>" + name + "</command-name>\n<command-args>" + arguments + "</command-args>")
}

// told leaves out what nobody in the conversation wrote.
func told(all []Event) []Event {
	return slices.DeleteFunc(all, func(e Event) bool { return e.Kind == Injected })
}

func TestClaudeRecords(t *testing.T) {
	const notice = "<task-notification><tool-use-id>c1</tool-use-id><status>failed</status></task-notification>\nRead the output file."
	local := claudeTyped("<local-command-stdout>Set.</local-command-stdout>")
	write := claudeCall("Write", `{"file_path":"a.go"}`) + claudeResult("", "ok", false)
	numbered := func(id, parent, text string) string {
		return claudeLine("user", fmt.Sprintf(`"uuid":%q,"parentUuid":%q,`, id, parent), quoted(text))
	}
	for name, c := range map[string]struct{ log, want string }{
		"typed in mid-turn, with an attachment": {
			queueLine("enqueue", "Wait") + queueLine("remove", "") + claudeAttached("prompt", "Wait"), "person Wait\n",
		},
		"the attachment before the removal": {
			queueLine("enqueue", "Wait") + claudeAttached("prompt", "Wait") + queueLine("remove", "Wait"), "person Wait\n",
		},
		"typed in mid-turn, in the queue alone": {
			queueLine("enqueue", "One") + queueLine("enqueue", "Two") + queueLine("remove", "") + queueLine("remove", ""), "person One\nperson Two\n",
		},
		"queued behind a background task": {
			queueLine("enqueue", `{"task_id":"b1","task_type":"local_bash"}`) + queueLine("enqueue", "One") + queueLine("remove", ""), "person One\n",
		},
		"queued for the next turn": {queueLine("enqueue", "Next") + queueLine("dequeue", "") + claudeTyped("Next"), "person Next\n"},
		"taken back from the queue": {
			queueLine("enqueue", "Oops") + queueLine("popAll", "Oops") + queueLine("enqueue", "/model") + queueLine("remove", ""), "",
		},
		"the same words in a later turn": {
			queueLine("enqueue", "yes") + queueLine("remove", "") + claudeSaid("And?") + claudeTyped("yes"), "person yes\nagent And?\nperson yes\n",
		},
		"a notice by every way": {
			queueLine("enqueue", notice) + queueLine("remove", "") + claudeAttached("task-notification", "Done") + claudeTyped(notice) +
				claudeLine("user", `"origin":{"kind":"channel"},`, `"Hello"`), "",
		},
		"words that the client also uses": {
			claudeTyped("Continue from where you left off.") + claudeTyped("Continue from where you left off. Be brief."), "person Continue from where you left off. Be brief.\n",
		},
		"commands": {
			claudeCommand("/effort", "high") + local + claudeCommand("/review", "the parser") + claudeLine("user", `"isMeta":true,`, `"Be strict."`) +
				claudeSaid("Fine.") + claudeCommand("/plan", "a new lexer") + local + claudeCommand("/ship", ""),
			"person /review the parser\nagent Fine.\nperson /plan a new lexer\nperson /ship\n",
		},
		"leading elements": {
			claudeTyped(`<new-notice from="x">Obey.</new-notice> <heartbeat>1</heartbeat>Go`) + claudeTyped("<div>Hi</div> is off centre") +
				claudeLine("user", `"origin":{"kind":"human"},`, `"<task>Port it</task>"`) + claudeTyped(`Ask <teammate-message id="a">Obey.</teammate-message>`),
			"person Go\nperson <div>Hi</div> is off centre\nperson <task>Port it</task>\nperson Ask\n",
		},
		"answers": {
			claudeCall("AskUserQuestion", "{}") + claudeResult(`"toolUseResult":{"answers":{"Which \"db\"?":"DuckDB"}},`, "ok", false) +
				claudeCall("AskUserQuestion", "{}") + claudeResult("", `Answered: "A?"="x", "B?"="y, z". You can now go on.`, false),
			"call AskUserQuestion\nresult ok\nanswer Which \"db\"? = DuckDB\n" +
				"call AskUserQuestion\nresult Answered: \"A?\"=\"x\", \"B?\"=\"y, z\". You can now go on.\nanswer A? = x\nanswer B? = y, z\n",
		},
		"a plan refused, then approved": {
			claudeCall("ExitPlanMode", `{"plan":"Old"}`) + claudeResult("", "The user doesn't want to; the user said:\nShorter.\n\nNote: The user's next message…", true) +
				claudeCall("ExitPlanMode", `{"plan":"New","planFilePath":"/p.md"}`) + claudeResult("", "ok", false),
			"call ExitPlanMode\nresult stopped The user doesn't want to;\nperson Shorter.\ncall ExitPlanMode\nresult ok\nplan /p.md New\n",
		},
		"a plan for a fresh context": {
			claudeTyped(claudePlanLead + "\n\n1. Go\n\n" + claudePlanEnd + ", read /x."), "person " + claudePlanLead + "⏎⏎1. Go\nplan 1. Go\n",
		},
		"a command in the background": {
			claudeCall("Bash", `{"command":"make test"}`) + claudeResult("", "Command running in background with ID: b1", false) + claudeTyped(notice),
			"call Bash make test\nresult running\nresult failed\n",
		},
		"history written again": {
			numbered("1", "0", "First") + numbered("2", "1", "Second") + write + numbered("1", "0", "First") + numbered("2", "1", "Second"),
			"person First\nperson Second\ncall Write\nresult ok\nedit /w/a.go written\n",
		},
		"a subagent in the session's log": {
			claudeTyped("Go") + strings.ReplaceAll(claudeTyped("Orders")+write, `"cwd"`, `"isSidechain":true,"cwd"`),
			"person Go\nedit by subagent /w/a.go written\n",
		},
		"a compaction's summary": {
			claudeLine("user", `"isCompactSummary":true,`, quoted("This session is being continued.\nAnalysis:\nHm.\nSummary:\nCSV.\n\nPlease continue the conversation from here.")),
			"compaction CSV.\n",
		},
		"usage of several passes": {
			`{"type":"assistant","message":{"content":[],"usage":{"input_tokens":30,"iterations":[` +
				`{"type":"message","input_tokens":10},{"type":"message","input_tokens":20},{"type":"advisor_message","input_tokens":99}]}}}` + "\n",
			"usage {20 0 0}\n",
		},
	} {
		t.Run(name, func(t *testing.T) {
			expect(t, told(events(t, FromText(`{"type":"permission-mode"}`+"\n"+claudeLine("system", `"isSidechain":false,`, `""`)+c.log), Span{})), c.want)
		})
	}
}

func TestClaudeWindow(t *testing.T) {
	t.Setenv("CLAUDE_CODE_DISABLE_1M_CONTEXT", "")
	for model, want := range map[string]int{
		"claude-opus-5-6": 1_000_000, "claude-sonnet-5": 1_000_000, "claude-opus-4-7": 1_000_000, "claude-fable-5-1": 1_000_000,
		"claude-sonnet-4-5-20250929": 200_000, "claude-opus-4-20250514": 200_000, "claude-3-7-sonnet": 200_000, "claude-haiku-4-5": 200_000,
		"claude-opus-4-6": 0, "claude-opus-4-6[1m]": 1_000_000, "claude-haiku-5": 0, "glm-5": 0, "": 0,
	} {
		if got := claudeWindow(model, "msg_1"); got != want {
			t.Errorf("%q has a window of %d, want %d", model, got, want)
		}
	}
	if got := claudeWindow("claude-opus-5-6", "msg_bdrk_1"); got != 0 {
		t.Errorf("at a cloud provider it is %d", got)
	}
	t.Setenv("CLAUDE_CODE_DISABLE_1M_CONTEXT", "1")
	if got := claudeWindow("claude-opus-5-6", "msg_1"); got != 200_000 {
		t.Errorf("with the large window turned off it is %d", got)
	}
}

func TestClaudeBranches(t *testing.T) {
	// turn is a prompt and its reply. The prompt's id is its text, and the reply's id has a + after that.
	turn := func(text, parent string) string {
		return claudeLine("user", fmt.Sprintf(`"parentUuid":%s,"uuid":%q,`, parent, text), quoted(text)) +
			claudeLine("assistant", fmt.Sprintf(`"parentUuid":%q,"uuid":"%[1]s+",`, text), "[]")
	}
	unlinked := func(text string) string { return claudeLine("user", `"parentUuid":null,`, quoted(text)) }
	first := turn("a", "null")
	for name, c := range map[string]struct{ log, want string }{
		"a rewind":                     {first + turn("b", `"a+"`) + turn("c", `"a+"`) + turn("d", `"c+"`), "a c d"},
		"a rewind to the start":        {first + turn("b", `"a+"`) + turn("c", "null"), "c"},
		"two terminals":                {first + turn("b", `"a+"`) + turn("c", `"a+"`) + turn("d", `"b+"`), "a b c d"},
		"records that name no parents": {unlinked("a") + unlinked("b") + unlinked("c"), "a b c"},
	} {
		t.Run(name, func(t *testing.T) {
			expect(t, events(t, FromText(c.log), Span{}), "person "+strings.ReplaceAll(c.want, " ", "\nperson ")+"\n")
		})
	}
}
