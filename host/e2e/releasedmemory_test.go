package e2e

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/carryover/carryover/host/e2e/rig"
	"github.com/carryover/carryover/plugins/notion/notiontest"
)

// memoryWorld is a clone whose records are in the home alone. Its remote tells
// Carryover that a restored folder there belongs to this project.
func memoryWorld(t *testing.T) (*rig.World, *notiontest.Server) {
	w, notion := notionWorld(t)
	w.Configure("plugins:\n  sessions: {store: home, views: [], commit: none}\n  notion: {page_id: " + notion.AddPageAs(frozenPage) + "}\n")
	w.Git("remote", "add", "origin", "https://example.com/shop.git")
	w.Git("commit", "--allow-empty", "-m", "Start")
	return w, notion
}

func forgottenChat(w *rig.World) {
	newChat(w, "private", longAgo).ask("The door code is zebrafinch").reply("Noted.")
}

// freezeMemory returns a project's folder in the home, and the receipts of what was sent.
func freezeMemory(t *testing.T) *txtar.Archive {
	w, notion := memoryWorld(t)
	newChat(w, "exporter", longAgo.Add(time.Hour)).ask("Why does the exporter stall?").write("export.go").reply("It buffered whole invoices.")
	forgottenChat(w)
	w.OK("log")
	w.OK("forget", "private")
	w.OK("remember", "Keep amounts in whole cents")
	w.OK("remember", "Rotate the signing key", "--kind", "task")
	w.OK("retire", decode[struct{ ID string }](w, []byte(w.OK("remember", "Deploy on Fridays", "--json"))).ID)
	w.OK("end", "Implemented CSV export.", "--decisions", "Stream the invoices")
	w.OK("end", "Rewrote it all in Perl.", "--decisions", "Use Perl")
	w.OK("undo")
	w.OK("outbox", "flush")
	return archive(w, notion, "home/.carryover/projects/", "home/.carryover/outbox/")
}

func TestTheMemoryOfAReleaseStillOpens(t *testing.T) {
	t.Parallel()
	fixtures, _ := filepath.Glob(filepath.Join(releases, "*", "memory.txtar")) // the first release had no memory
	if len(fixtures) == 0 {
		t.Fatal("no release's memory is frozen")
	}
	for _, fixture := range fixtures {
		t.Run(filepath.Base(filepath.Dir(fixture)), func(t *testing.T) {
			w, notion := memoryWorld(t)
			data, err := os.ReadFile(fixture)
			w.Must(err)
			restore(w, notion, data)
			forgottenChat(w)

			brief := w.OK("resume")
			rig.Contains(t, brief, "Keep amounts in whole cents", "Rotate the signing key", "Stream the invoices")
			rig.Lacks(t, brief, "Fridays", "Perl")
			rig.Contains(t, w.OK("search", "exporter stall"), "Why does the exporter stall?")
			rig.Contains(t, w.OK("show", "exporter"), "It buffered whole invoices.", "export.go")
			rig.Lacks(t, w.OK("log"), "zebrafinch")

			w.OK("publish")
			if sent := notion.Lines(frozenPage); len(sent) > 0 {
				t.Errorf("what the release had delivered was sent again: %q", sent)
			}
		})
	}
}
