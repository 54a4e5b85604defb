package transcript

import (
	"fmt"
	"testing"

	"github.com/carryover/carryover/configs/clients"
)

func codexLine(kind, payload string) string {
	return fmt.Sprintf(`{"type":%q,"payload":%s}`+"\n", kind, payload)
}

func codexMessage(role, text string) string {
	return codexLine("response_item", fmt.Sprintf(`{"type":"message","role":%q,"content":[{"text":%s}]}`, role, quoted(text)))
}

func codexCall(id, tool, arguments, output string) string {
	return codexLine("response_item", fmt.Sprintf(`{"type":"function_call","call_id":%q,"name":%q,"arguments":%s}`, id, tool, quoted(arguments))) +
		codexLine("response_item", fmt.Sprintf(`{"type":"function_call_output","call_id":%q,"output":%s}`, id, quoted(output)))
}

// codexRun is a script, the client's events while it runs, and its result.
func codexRun(script, during, printed string) string {
	return codexLine("response_item", `{"type":"custom_tool_call","call_id":"s","name":"exec","input":`+quoted(script)+`}`) + during +
		codexLine("response_item", `{"type":"custom_tool_call_output","call_id":"s","output":`+quoted("Script completed\nOutput:\n"+printed)+`}`)
}

func codexCompleted(item string) string {
	return codexLine("event_msg", `{"type":"item_completed","item":`+item+`}`)
}

func TestCodexRecords(t *testing.T) {
	const ran = "result Script completed⏎Output:⏎"
	for name, c := range map[string]struct{ log, want string }{
		"wrappers": {
			codexMessage("user", "<recommended_plugins>\nUse ours.\n</recommended_plugins>") +
				codexMessage("user", "\n# Files mentioned by the user:\n\n## a.png: /a.png\n\n## My request:\nFix it.") +
				codexMessage("user", "# Context from my IDE setup:\n\n## My request for Codex:\nAnd this."),
			"person Fix it.\nperson And this.\n",
		},
		"the client's marks": {
			codexLine("response_item", `{"type":"message","role":"user","content":[{"text":"Keep going."},{"text":"<task>Port it</task>"}],`+
				`"internal_chat_message_metadata_passthrough":{"content_item_metadata":[{"provenance":{"type":"harness"}},{"provenance":{"type":"user"}}]}}`),
			"person <task>Port it</task>\n",
		},
		"how a turn ends": {
			codexLine("event_msg", `{"type":"task_complete"}`) + codexLine("event_msg", `{"type":"turn_aborted"}`) +
				codexLine("event_msg", `{"type":"task_complete","error":{"message":"Out of credit."}}`),
			"interrupt\nerror Out of credit.\n",
		},
		"calls from a script": {
			codexRun(`tools.exec_command({cmd:"go test"})`,
				codexCompleted(`{"type":"CommandExecution","id":"exec-1","command":["bash","-lc","go test"],"exit_code":1,"aggregated_output":"FAIL"}`)+
					codexCompleted(`{"type":"CommandExecution","id":"exec-2","command":["bash","-lc","cat > a.go"],"cwd":"file:///w/my%20app","exit_code":0}`)+
					codexCompleted(`{"type":"McpToolCall","id":"exec-3","server":"carryover","tool":"end_session","status":"completed"}`), ""),
			"call exec\ncall exec_command go test\nresult failed FAIL\ncall exec_command cat > a.go\nresult\nedit /w/my app/a.go written\n" +
				"call mcp__carryover__end_session\nresult\n" + ran + "\n",
		},
		"a script whose calls are not logged": {
			codexRun(`text(await tools.exec_command({cmd:"go test"}))`, "", `{"exit_code":2,"output":"FAIL"}`) +
				codexRun(`tools.exec_command({cmd:'cat a.go'}); tools.exec_command({cmd:"rm b.go"}); tools.update_plan({plan:[{step:"Ship",status:"pending"}]})`, "", ""),
			"call exec\ncall exec_command go test\nresult failed FAIL\n" + ran + `{"exit_code":2,"output":"FAIL"}` + "\n" +
				"call exec\ncall exec_command cat a.go\nresult unreported\nread /w/a.go\ncall exec_command rm b.go\nresult unreported\n" + ran + "\ntasks [{Ship pending}]\n",
		},
		"a command that outlasts its call": {
			codexCall("a", "exec_command", `{"cmd":"go test"}`, "Chunk ID: 1\nProcess running with session ID 7\nOutput:\n") +
				codexCall("b", "write_stdin", `{"session_id":7}`, "Chunk ID: 2\nProcess exited with code 1\nOutput:\nFAIL"),
			"call exec_command go test\nresult running\ncall write_stdin\nresult\nresult failed FAIL\n",
		},
		"answers": {
			codexCall("a", "request_user_input", `{"questions":[{"id":"db","question":"Which?"}]}`, `{"answers":{"db":{"answers":["DuckDB"]}}}`),
			"call request_user_input\n" + `result {"answers":{"db":{"answers":["DuckDB"]}}}` + "\nanswer Which? = DuckDB\n",
		},
		"an approved plan": {
			codexMessage("assistant", "<proposed_plan>1. Go</proposed_plan>") + codexMessage("user", "Implement the plan."),
			"agent <proposed_plan>1. Go</proposed_plan>\nperson Implement the plan.\nplan 1. Go\n",
		},
	} {
		t.Run(name, func(t *testing.T) {
			expect(t, told(events(t, FromText(codexLine("session_meta", `{"cwd":"/w"}`)+c.log), Span{})), c.want)
		})
	}
}

func TestRollbackCountsCarryoversPromptAsATurn(t *testing.T) {
	log := codexMessage("user", "Fix it.") + codexMessage("user", clients.PromptOpen+"Resume."+clients.PromptClose) + codexLine("event_msg", `{"type":"thread_rolled_back","num_turns":1}`)
	expect(t, events(t, FromText(log), Span{}), "person Fix it.\n")
}
