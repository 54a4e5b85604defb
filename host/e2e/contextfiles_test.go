package e2e

import (
	"slices"
	"strings"
	"testing"

	"github.com/carryover/carryover/host/e2e/rig"
)

const (
	contextRoadmapPath   = ".agent-os/product/roadmap.md"
	contextDecisionsPath = ".agent-os/product/decisions.md"
	contextRoadmap       = "# Product Roadmap\n\n## Phase 1: Transfers\n\n- [ ] Resumable upload - Pause and go on `L`\n" +
		"- [ ] Resumable download - Pause and go on `L`\n- [ ] Checksums - Verify each file `S`\n- [ ] Rate limiting - Per host `M`\n"
	contextDecisions = "# Product Decisions Log\n\n## 2026-01-02: Plan\n\n**ID:** DEC-001\n**Status:** Accepted\n\n### Decision\n\nBuild it.\n\n### Rationale\n\nIt is needed.\n"
)

type contextResult struct {
	FilesUpdated, Warnings []string
	Diff                   string
	Ticked                 []struct {
		Item string
		Line int
	}
}

func contextCommit(w *rig.World) {
	w.Git("add", "-A")
	w.Git("commit", "-m", "Start")
}

func TestContextFilesSyncAndCheck(t *testing.T) {
	t.Parallel()
	w := rig.New(t)
	w.Write("CLAUDE.md", "## Testing\n\n- Never sleep in a test\n")
	w.Write("GEMINI.md", "- Answer in English\n")
	w.Write(".cursor/context.md", "- My own host is blue\n")
	w.Write(".gitignore", ".cursor/\n")
	check := func(want int, parts ...string) {
		t.Helper()
		outcome := w.Run("sync", "--check")
		if outcome.Code != want {
			t.Fatalf("sync --check gave %+v, want exit %d", outcome, want)
		}
		rig.Contains(t, outcome.Stdout+outcome.Stderr, parts...)
	}
	check(1, "AGENTS.md")
	w.OK("sync")
	check(0)
	rig.Contains(t, w.Read("AGENTS.md"), "### Testing\n\n- Never sleep in a test", "Answer in English")
	rig.Contains(t, w.Read(".cursor/context.md"), "Never sleep in a test")
	rig.Lacks(t, w.Read("AGENTS.md")+w.Read("CLAUDE.md")+w.Read("GEMINI.md"), "blue")

	const end = "<!-- carryover:end -->"
	w.Write("CLAUDE.md", strings.Replace(w.Read("CLAUDE.md"), "Never sleep", "Do not wait", 1))
	w.Write("AGENTS.md", strings.Replace(w.Read("AGENTS.md"), end, "Typed in the block.\n"+end, 1))
	check(1)
	rig.Contains(t, w.Run("sync").Stderr, "moved above the block")
	rig.Contains(t, w.Read("GEMINI.md"), "Do not wait in a test", "Typed in the block.")
	rig.Lacks(t, w.Read("AGENTS.md"), "Never sleep")

	damaged := strings.Replace(w.Read("GEMINI.md"), end, "", 1)
	w.Write("GEMINI.md", damaged)
	w.OK("sync")
	check(1, "GEMINI.md was left alone", "has no end")
	if got := w.Read("GEMINI.md"); got != damaged {
		t.Errorf("the damaged file became %q", got)
	}
}

func TestContextFilesDryRunWritesNothing(t *testing.T) {
	t.Parallel()
	w := rig.New(t)
	w.Write("AGENTS.md", "- Use tabs\n")
	w.Write(contextRoadmapPath, contextRoadmap)
	contextCommit(w)
	c := w.Serve()
	synced := rig.Call[contextResult](c, "sync_context_files", rig.Args{"dryRun": true})
	rig.Contains(t, synced.Diff, "+++ b/CLAUDE.md", "+@AGENTS.md", "+- Use tabs")
	closed := rig.Call[contextResult](c, "end_session", rig.Args{"conversationSummary": "Implemented checksums", "dryRun": true})
	rig.Contains(t, closed.Diff, "+- [x] Checksums", "+- Progress: 1 of 4")
	if status := w.Git("status", "--porcelain", "--ignored"); status != "" {
		t.Errorf("dry runs left %s", status)
	}
	if done := rig.Call[contextResult](c, "sync_context_files", nil); !slices.Equal(done.FilesUpdated, synced.FilesUpdated) {
		t.Errorf("the dry run named %q, and the real one %q", synced.FilesUpdated, done.FilesUpdated)
	}
}

func TestCloseTicksTheRoadmapAndLogsDecisions(t *testing.T) {
	t.Parallel()
	w := rig.New(t)
	w.Write(contextRoadmapPath, contextRoadmap)
	w.Write(contextDecisionsPath, contextDecisions)
	c := w.Serve()
	const decision = "Chose range requests because every server has them."
	closed := rig.Call[contextResult](c, "end_session", rig.Args{
		"conversationSummary": "Implemented resumable upload. Added tests for checksums. Started rate limiting. " + decision,
	})
	if len(closed.Ticked) != 1 || closed.Ticked[0].Item != "Resumable upload" || closed.Ticked[0].Line != 5 {
		t.Errorf("ticked %+v", closed.Ticked)
	}
	if got := w.Read(contextRoadmapPath); got != strings.Replace(contextRoadmap, "[ ]", "[x]", 1) {
		t.Errorf("the roadmap is %s", got)
	}
	logged := w.Read(contextDecisionsPath)
	rig.Contains(t, logged, contextDecisions, ": Chose range requests\n\n**ID:** DEC-002\n", "every server has them")
	rig.Contains(t, w.Read("AGENTS.md"), "Phase 1: Transfers", "1 of 4", "Implemented resumable upload", "Chose range requests")
	w.OK("sync", "--check")

	c.OK("end_session", rig.Args{"conversationSummary": "Tidied the logs. " + decision})
	if got := w.Read(contextDecisionsPath); got != logged {
		t.Errorf("the decision was logged twice:\n%s", got)
	}
}

func TestBranchesMergeWithOnlyTheRoadmapView(t *testing.T) {
	t.Parallel()
	w := rig.New(t)
	w.Write(".carryover.yaml", "plugins:\n  sessions:\n    views: [roadmap]\n")
	w.Write(contextRoadmapPath, contextRoadmap)
	w.Write(contextDecisionsPath, contextDecisions)
	w.Write("AGENTS.md", "- Use tabs\n")
	contextCommit(w)
	base := w.Git("rev-parse", "HEAD")
	for _, branch := range [][2]string{{"upload", "resumable upload"}, {"limits", "rate limiting"}} {
		w.Git("switch", "-c", branch[0], base)
		w.OK("end", "Implemented "+branch[1]+". Chose the "+branch[0]+" queue because it is simple.")
	}
	w.Git("merge", "--no-edit", "upload")
	rig.Contains(t, w.Read(contextRoadmapPath), "[x] Resumable upload", "[ ] Resumable download", "[x] Rate limiting")
	if changed := strings.Fields(w.Git("diff", "--name-only", base)); len(changed) != 3 {
		t.Errorf("want the roadmap and two records, got %q", changed)
	}
}
