package e2e

import (
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/carryover/carryover/host/e2e/rig"
)

func TestExitStatusTellsFailureFromWrongUsage(t *testing.T) {
	t.Parallel()
	w := rig.New(t)
	for _, test := range []struct {
		line   string
		code   int
		stderr string
	}{
		{"version", 0, ""},
		{"completion bash", 0, ""},
		{"help end", 0, ""},
		{"note read Missing", 1, "Missing"},
		{"sync --check", 1, "out of date"},
		{"serach x", 2, "search"},
		{"note reed", 2, "reed"},
		{"outbox lust", 2, "lust"},
		{"note read", 2, "TITLE is required"},
		{"note read a b", 2, "too many arguments for `carryover note read TITLE`"},
		{"resume now", 2, "takes only flags"},
		{"power export", 2, "missing from `carryover power export DIR`"},
		{"completion tcsh", 2, "tcsh"},
		{"help serach", 2, "search"},
		{"resume --token-budget 1e30", 2, "too large"},
		{"doctor --set plugin_dirs=" + w.Path("gone"), 1, ""},
		{"note read a --title b", 2, "both"},
		{"note list --limit many", 2, "limit must be a whole number"},
		{"end x --commit some", 2, "commit must be one of"},
		{"end x --dry", 2, "unknown flag"},
		{"call list_notes {", 2, "not JSON"},
		{"call list_note", 2, "did you mean list_notes?"},
		{"forget", 2, "say what to forget"},
		{"serve extra", 2, "extra"},
	} {
		got := w.Run(strings.Fields(test.line)...)
		if got.Code != test.code || !strings.Contains(got.Stderr, test.stderr) || got.Code == 2 && got.Stdout != "" {
			t.Errorf("carryover %s: %+v", test.line, got)
		}
	}
}

func TestLostOutputIsAFailure(t *testing.T) {
	t.Parallel()
	w := rig.New(t)
	w.OK("note", "create", "Plan", "text")
	unwritable, err := os.Open(w.Path("notes/Plan.md"))
	w.Must(err)
	defer unwritable.Close()
	for _, line := range []string{"note read Plan", "note list --json", "tools", "version"} {
		var stderr strings.Builder
		command := w.Command(strings.Fields(line)...)
		command.Stdout, command.Stderr = unwritable, &stderr
		if command.Run() == nil || !strings.Contains(stderr.String(), "output is lost") {
			t.Errorf("carryover %s: %s", line, &stderr)
		}
	}
}

func TestTextGoesThroughCommandsUnchanged(t *testing.T) {
	t.Parallel()
	w := rig.New(t)
	for title, text := range map[string]string{"list": "- one\n- two", "front": "---\ntags: [a]\n---\r\nÉté `$(date)` <b>\r\n"} {
		w.OK("note", "create", title, text)
		if got := w.Pipe(text, "note", "create", title+" piped", "-"); got.Code != 0 {
			t.Fatal(got.Stderr)
		}
		if got, piped := w.OK("note", "read", title), w.OK("note", "read", title+" piped"); got != text || piped != text {
			t.Errorf("got %q and %q, want %q", got, piped, text)
		}
	}
	w.Pipe("\xff\xfeh\x00\xe9\x00", "note", "create", "wide", "-")
	rig.Contains(t, w.Read("notes/wide.md"), "hé")
	rig.Contains(t, w.Pipe("caf\xe9", "note", "create", "latin", "-").Stderr, "save it as UTF-8")
}

func TestListsAndFlagsReachTheTool(t *testing.T) {
	t.Parallel()
	w := withProbe(t, "probe")
	for want, args := range map[string][]string{
		`["a, b","c"]`: {"--items", "a, b", "--items", "c"},
		`["a, b"]`:     {"--items", "a, b"},
		`["x","y"]`:    {"--items", `["x","y"]`},
		`["- item"]`:   {"--items", "- item"},
	} {
		var got struct{ Items json.RawMessage }
		w.Must(json.Unmarshal([]byte(w.OK(append([]string{"probe", "--json", "--act=show"}, args...)...)), &got))
		if compact, _ := json.Marshal(got.Items); string(compact) != want {
			t.Errorf("%q gave %s", args, compact)
		}
	}
	rig.Contains(t, w.OK("--workspace", w.Temp, "probe", "--act", "show", "--set", "probe.greeting=hi"), "Done.\n", "workspace: "+w.Temp, "greeting: hi")
	rig.Contains(t, w.Run("call", "probe", `{"act":"show","text":"a","text":"b"}`).Stderr, "text is given more than once")
	failed := w.Run("call", "probe", `{"act":"fail"}`)
	if rig.Contains(t, failed.Stdout, `"success": false`); failed.Code != 1 {
		t.Errorf("exit %d", failed.Code)
	}
}

func TestConfigAndDoctorShowOriginsAndAdvice(t *testing.T) {
	t.Parallel()
	w := withProbe(t, "probe")
	w.Env = append(w.Env, "PROBE_TOKEN="+probeToken)
	w.Write(".carryover.yaml", "plugins:\n  probe:\n    greeting: howdy\n")
	shown := strings.Join(strings.Fields(w.OK("config")), " ")
	rig.Contains(t, shown, "plugins.probe.token PROBE_TOKEN ********", ".carryover.yaml howdy", "plugins.notes.dir default notes")
	rig.Lacks(t, shown+w.OK("config", "--json"), probeToken)

	w.Configure("plugins:\n  sessions:\n    comit: none\n")
	problem := filepath.Join(w.Home, "config.yaml") + ": plugins.sessions.comit is not a setting"
	rig.Contains(t, w.Run("end", "Did a thing").Stderr, problem, "did you mean commit?")
	w.OK("note", "list")
	doctor := w.Run("doctor")
	rig.Contains(t, doctor.Stdout, "PROBLEM  settings: "+problem, "fix: under plugins.sessions, did you mean commit?",
		"ok       workspace: "+w.Workspace, "ok       plugin notes", "ok       outbox: empty")
	var report struct {
		OK     bool
		Checks []struct{ Subject string }
	}
	w.Must(json.Unmarshal([]byte(w.Run("doctor", "--json").Stdout), &report))
	if doctor.Code != 1 || report.OK || len(report.Checks) < 10 {
		t.Errorf("exit %d, %+v", doctor.Code, report)
	}
}

func TestSampleSettingsAreTheDefaults(t *testing.T) {
	t.Parallel()
	w := rig.New(t)
	type setting struct {
		Key, Origin string
		Value       json.RawMessage
	}
	settings := func() []setting {
		return decode[struct{ Settings []setting }](w, []byte(w.OK("config", "--json"))).Settings
	}
	defaults := settings()
	sample, err := os.ReadFile("../../configs/config.yaml")
	w.Must(err)
	w.Configure(string(sample))
	for i, now := range settings() {
		key := now.Key[strings.LastIndex(now.Key, ".")+1:]
		if string(now.Value) != string(defaults[i].Value) || !strings.Contains(string(sample), key) {
			t.Errorf("%s is not in the sample with its default, %s", now.Key, defaults[i].Value)
		}
	}

	w.Configure(regexp.MustCompile(`(?m)^( *)# (token|page_id|database_id|workspaces|  )`).ReplaceAllString(string(sample), "$1$2"))
	rig.Contains(t, w.OK("config"), "THE_PAGE_ID_OR_LINK")
}

func TestAToolThatIsOnlyACommandIsKeptFromModels(t *testing.T) {
	t.Parallel()
	w := withProbe(t, "manual")
	rig.Contains(t, w.OK("rewind", "--act", "show", "--json"), `"client"`, `"cli"`)
	rig.Contains(t, w.OK("--help"), "rewind")
	rig.Contains(t, w.OK("plugins", "list", "--json"), `"commands"`, "rewind")
	rig.Lacks(t, w.OK("tools"), "rewind")

	c := w.Serve()
	for tool, err := range c.Tools(t.Context(), nil) {
		w.Must(err)
		rig.Lacks(t, tool.Name, "rewind")
	}
	if text, err := c.Try("rewind", rig.Args{"act": "show"}); err == nil || !strings.Contains(err.Error(), "there is no tool rewind") {
		t.Errorf("a client called it: %s, %v", text, err)
	}
}

func TestWordsThatAreEchoedCannotSteerTheTerminal(t *testing.T) {
	t.Parallel()
	w := rig.New(t)
	for _, command := range [][]string{{"hook", "codex"}, {"__complete", "doctor"}} {
		got := w.Run(append(command, "--no\x1b[2Jsuch", "")...)
		rig.Contains(t, got.Stderr, "[2Jsuch")
		rig.Lacks(t, got.Stderr, "\x1b")
	}
}
