package e2e

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/carryover/carryover/host/e2e/rig"
	"github.com/carryover/carryover/host/e2e/scratch"
	"github.com/carryover/carryover/sdk"
)

// goCaches lets Go build offline in a world's clean environment.
func goCaches(w *rig.World) (variables []string) {
	for _, name := range []string{"GOCACHE", "GOMODCACHE", "GOFLAGS"} {
		value, err := exec.Command("go", "env", name).Output()
		w.Must(err)
		variables = append(variables, name+"="+strings.TrimSpace(string(value)))
	}
	return variables
}

// scaffoldProject follows the documented steps outside the checkout, offline.
// prepare may change the project's files first.
func scaffoldProject(t *testing.T, w *rig.World, name string, prepare func(dir string)) {
	t.Helper()
	checkout, err := filepath.Abs("../..")
	w.Must(err)
	create := w.Command("plugins", "new", name)
	create.Dir = w.Dir
	steps, err := create.CombinedOutput()
	w.Must(err)

	dir := filepath.Join(w.Dir, "carryover-plugin-"+name)
	prepare(dir)
	guide, readme := w.Read(filepath.Join(checkout, "docs/plugins.md")), w.Read(filepath.Join(dir, "README.md"))
	here := strings.NewReplacer("/path/to/carryover", checkout, "~", w.UserHome)
	for _, line := range []string{
		"go mod edit -replace " + scratch.Module + "=/path/to/carryover", "go test .", "carryover plugins install .",
	} {
		for _, text := range []string{string(steps), guide, readme} {
			rig.Contains(t, text, line+"\n")
		}
		args := strings.Fields(line)
		for i := range args {
			args[i] = here.Replace(args[i])
		}
		step := exec.CommandContext(t.Context(), args[0], args[1:]...)
		if args[0] == "carryover" {
			step = w.Command(args[1:]...)
		}
		step.Dir, step.Env = dir, slices.Concat(w.Env, goCaches(w), []string{"GOPROXY=off", "GOWORK=off"})
		if output, err := step.CombinedOutput(); err != nil || strings.Contains(string(output), "no test") {
			t.Fatalf("%s: %v\n%s\nIf go.mod is out of date, see the comment on scaffold's template.", line, err, output)
		}
	}
}

func TestScaffoldedSinkReceivesTheNextClose(t *testing.T) {
	received := make(chan sdk.Entry, 10)
	webhook := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		var entry sdk.Entry
		if err := json.NewDecoder(r.Body).Decode(&entry); err != nil || r.Header.Get("Idempotency-Key") != entry.ID {
			t.Errorf("got %+v (%v) with the headers %v", entry, err, r.Header)
		}
		received <- entry
	}))
	defer webhook.Close()

	w := rig.New(t)
	scaffoldProject(t, w, "team-log", func(string) {})
	rig.Contains(t, w.OK("plugins", "list"), "team-log", "CARRYOVER_TEAM_LOG_URL")
	w.OK("config", "set", "team-log.url", webhook.URL+"/hook")
	w.Serve().OK("end_session", rig.Args{"conversationSummary": "Added the cart", "nextSteps": []string{"Add checkout"}})
	rig.Eventually(t, "the webhook has the session", func() bool { return len(received) == 1 })
	entry := <-received
	rig.Contains(t, entry.Markdown, "Added the cart", "Add checkout")
	rig.Contains(t, strings.Join(entry.NextSteps, "\n"), "Add checkout")
}

// The first three Go blocks of docs/plugins.md are a whole plugin, its test and its text.
func TestScaffoldGuidePluginWorks(t *testing.T) {
	w := rig.New(t)
	guide, err := os.ReadFile("../../docs/plugins.md")
	w.Must(err)
	scaffoldProject(t, w, "journal", func(dir string) {
		for i, file := range []string{"main.go", "main_test.go", "text.go"} {
			code, _, _ := strings.Cut(strings.Split(string(guide), "```go\n")[i+1], "```")
			if lines := strings.Count(code, "\n"); lines > 40 {
				t.Errorf("the guide's %s has %d lines, and promises 40", file, lines)
			}
			w.Write(filepath.Join(dir, file), code)
		}
	})

	journal := filepath.Join(w.Dir, "journal")
	w.Configure("plugins:\n  journal:\n    dir: " + journal + "\n")
	w.OK("end", "Added the cart")
	w.OK("outbox", "flush")
	rig.Contains(t, w.Serve().OK("count_words", rig.Args{"text": "one two three"}), `"words":3`)
	rig.Contains(t, w.OK("count-words", "--text", "one two", "--json"), `"words": 2`)
	if got := w.OK("count-words", "--text", "one two"); got != "2 words\n" {
		t.Errorf("its own text is %q", got)
	}
	entries, err := os.ReadDir(journal)
	if err != nil || len(entries) != 1 {
		t.Fatalf("the journal holds %v (%v)", entries, err)
	}
	rig.Contains(t, w.Read(filepath.Join(journal, entries[0].Name())), "Added the cart")
}

func TestScaffoldRefusesNamesThatCannotWork(t *testing.T) {
	w := rig.New(t)
	if outcome := w.Run("plugins", "new", "My Sink"); outcome.Code != 2 || !strings.Contains(outcome.Stderr, "lower-case") {
		t.Errorf("got %+v", outcome)
	}
	rig.Contains(t, w.Run("plugins", "new", "notion").Stderr, "would hide yours")
	if status := w.Git("status", "--porcelain"); status != "" {
		t.Errorf("wrote %s", status)
	}
}
