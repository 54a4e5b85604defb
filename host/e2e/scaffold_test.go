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

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/carryover/carryover/host/e2e/rig"
	"github.com/carryover/carryover/host/e2e/scratch"
	"github.com/carryover/carryover/sdk"
)

// goEnvironment lets Go build offline in a world's clean environment. It builds
// as the rig does, so that no package is compiled a second time.
func goEnvironment(w *rig.World) []string {
	printed, err := exec.Command("go", "env", "GOCACHE", "GOMODCACHE", "GOFLAGS").Output()
	w.Must(err)
	values := strings.Split(string(printed), "\n")
	return []string{"GOCACHE=" + values[0], "GOMODCACHE=" + values[1], "GOFLAGS=-trimpath -tags=grpcnotrace -vet=off " + values[2], "CGO_ENABLED=0", "GOPROXY=off", "GOWORK=off"}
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
		step.Dir, step.Env = dir, slices.Concat(w.Env, goEnvironment(w))
		if output, err := step.CombinedOutput(); err != nil || strings.Contains(string(output), "no test") {
			t.Fatalf("%s: %v\n%s\nIf go.mod is out of date, see the comment on scaffold's template.", line, err, output)
		}
	}
}

func TestScaffoldedSinkReceivesTheNextClose(t *testing.T) {
	t.Parallel()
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

func TestScaffoldGuidePluginWorks(t *testing.T) {
	t.Parallel()
	w := rig.New(t)
	checkout, err := filepath.Abs("../..")
	w.Must(err)
	plugin := guidePlugin(w, checkout)
	for _, file := range plugin.Files {
		if lines := strings.Count(string(file.Data), "\n"); lines > 40 {
			t.Errorf("the guide's %s has %d lines, and promises 40", file.Name, lines)
		}
	}
	wantJournalWorks(t, w, plugin)
	if got := w.OK("count-words", "--text", "one two"); got != "2 words\n" {
		t.Errorf("its own text is %q", got)
	}
}

// wantJournalWorks builds, tests, installs and uses the plugin that the manual shows.
func wantJournalWorks(t *testing.T, w *rig.World, plugin *txtar.Archive) {
	t.Helper()
	scaffoldProject(t, w, "journal", func(dir string) {
		for _, file := range plugin.Files {
			w.Write(filepath.Join(dir, file.Name), string(file.Data))
		}
	})

	journal := filepath.Join(w.Dir, "journal")
	w.Configure("plugins:\n  journal:\n    dir: " + journal + "\n")
	w.OK("end", "Added the cart")
	w.OK("outbox", "flush")
	rig.Contains(t, w.Serve().OK("count_words", rig.Args{"text": "one two three"}), `"words":3`)
	rig.Contains(t, w.OK("count-words", "--text", "one two", "--json"), `"words": 2`)
	entries, err := os.ReadDir(journal)
	if err != nil || len(entries) != 1 {
		t.Fatalf("the journal holds %v (%v)", entries, err)
	}
	rig.Contains(t, w.Read(filepath.Join(journal, entries[0].Name())), "Added the cart")
}

func TestScaffoldRefusesNamesThatCannotWork(t *testing.T) {
	t.Parallel()
	w := rig.New(t)
	if outcome := w.Run("plugins", "new", "My Sink"); outcome.Code != 2 || !strings.Contains(outcome.Stderr, "lower-case") {
		t.Errorf("got %+v", outcome)
	}
	rig.Contains(t, w.Run("plugins", "new", "notion").Stderr, "would hide yours")
	if status := w.Git("status", "--porcelain"); status != "" {
		t.Errorf("wrote %s", status)
	}
}
