package transcript

import (
	"encoding/json"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/carryover/carryover/plugins/internal/lazy"
)

// codexScript is the tool that runs JavaScript, from which some models call all others.
const codexScript = "exec"

// scriptString matches a string of JavaScript that has no expression in it.
const scriptString = `("(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|` + "`[^`$\\\\]*`)"

var (
	scriptCommand = lazy.Pattern(`\b(?:cmd|command)"?\s*:\s*` + scriptString)
	scriptFolder  = lazy.Pattern(`\bworkdir"?\s*:\s*` + scriptString)
	scriptTask    = lazy.Pattern(`\bstep"?\s*:\s*` + scriptString + `\s*,\s*"?status"?\s*:\s*` + scriptString)
)

func unquoteScript(literal string) string {
	if literal[0] == '"' {
		return gjson.Parse(literal).Str
	}
	return strings.NewReplacer(`\'`, `'`, `\n`, "\n", `\\`, `\`).Replace(literal[1 : len(literal)-1])
}

// scriptCommands tells of the commands that a script spells out, where the
// client has logged none of them. Only a lone command's ending can be known, and
// only if the script printed its whole result.
func (r *codexReader) scriptCommands(id, output string) {
	script := r.script
	if r.script = ""; !strings.Contains(script, "tools.exec_command(") && !strings.Contains(script, "tools.shell_command(") {
		return
	}
	arguments := map[string]string{}
	if folder := captured(scriptFolder, script); folder != "" {
		arguments["workdir"] = unquoteScript(folder)
	}
	_, printed, _ := strings.Cut(output, "\nOutput:\n")
	commands := scriptCommand().FindAllStringSubmatch(script, -1)
	for i, command := range commands {
		arguments["cmd"] = unquoteScript(command[1])
		inner := id + "/" + strconv.Itoa(i)
		r.call(inner, "exec_command", asArguments(arguments), nil)
		switch result := gjson.Parse(printed); {
		case len(commands) > 1:
			r.emitResult(inner, Event{Progress: Unreported})
		case result.Get("exit_code").Type == gjson.Number:
			r.result(inner, result.Get("output").Str, result.Get("exit_code").Int() != 0)
		case result.Get("session_id").Exists():
			r.running(inner, result.Get("output").Str)
		default:
			r.emitResult(inner, Event{Text: printed, Progress: Unreported})
		}
	}
}

// scriptTasks returns the list of the script's last update_plan call, if it has one.
func scriptTasks(script string) gjson.Result {
	at := strings.LastIndex(script, "tools.update_plan(")
	if at < 0 {
		return gjson.Result{}
	}
	var tasks []map[string]string
	for _, match := range scriptTask().FindAllStringSubmatch(script[at:], -1) {
		tasks = append(tasks, map[string]string{"step": unquoteScript(match[1]), "status": unquoteScript(match[2])})
	}
	list, _ := json.Marshal(tasks) // strings always encode, and no tasks are no list
	return gjson.ParseBytes(list)
}
