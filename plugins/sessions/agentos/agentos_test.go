package agentos

import (
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/carryover/carryover/sdk/safefile"
)

const (
	oldRoadmap   = ".agent-os/product/roadmap.md"
	newRoadmap   = "agent-os/product/roadmap.md"
	oldDecisions = ".agent-os/product/decisions.md"
)

var today = time.Date(2026, 3, 9, 10, 0, 0, 0, time.UTC)

func workspace(t *testing.T, files map[string]string) *safefile.Root {
	t.Helper()
	root, err := safefile.New(t.TempDir(), t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	for name, content := range files {
		if err := root.Write(t.Context(), name, []byte(content)); err != nil {
			t.Fatal(err)
		}
	}
	return root
}

func content(t *testing.T, root *safefile.Root, name string) string {
	t.Helper()
	data, err := os.ReadFile(root.Path(name))
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func apply(t *testing.T, root *safefile.Root, update Update) Result {
	t.Helper()
	for i := range update.Decisions {
		update.Decisions[i].Date = today
	}
	result, err := Apply(t.Context(), root, update)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

var exported = Update{Accomplishments: []string{"Implemented CSV export"}}

func TestEveryLayoutIsTickedByOneCharacter(t *testing.T) {
	for name, c := range map[string]struct{ path, before, after string }{
		"version 1":      {oldRoadmap, "## Phase 1: Core (2 weeks)\n\n### Must-Have Features\n\n- [", "] CSV export - Any report `S`  \n"},
		"version 2":      {newRoadmap, "# Product Roadmap\n\n3. [", "] CSV export — Users can download. `S`\n\n> Notes\n> - [ ] CSV export\n"},
		"lettered":       {newRoadmap, "2. [x] Themes — Dark\n\n2a. [", "] **CSV export** — Any report `[M]`\n"},
		"lettered tight": {newRoadmap, "2. [x] Themes\n2a. [", "] CSV export\n3. [ ] Other\n"},
		"windows":        {oldRoadmap, "\uFEFF* [", "] CSV export (M)\r\n* [ ] Other\r\n"},
		"tabs":           {oldRoadmap, "- Reports\n\t+\t[", "]\t[CSV export](specs/csv.md)"},
		"wide spaces":    {oldRoadmap, "- [", "]\u00a0CSV\u00a0export\u00a0- Any report\n"},
		"colon":          {oldRoadmap, "- [", "] CSV export: download any report as a file\n"},
		"after examples": {oldRoadmap, "```\n- [ ] CSV export\n```\n<!--\n- [ ] CSV export\n-->\n- [ ] ~~CSV export~~\n- [", "] CSV export\n"},
	} {
		t.Run(name, func(t *testing.T) {
			root := workspace(t, map[string]string{c.path: c.before + " " + c.after})
			result := apply(t, root, exported)
			if got := content(t, root, c.path); got != c.before+"x"+c.after {
				t.Errorf("the roadmap is %q", got)
			}
			if len(result.Ticks) != 1 || result.Ticks[0].Path != c.path || result.Ticks[0].Line != strings.Count(c.before, "\n")+1 || len(result.Updated) != 1 {
				t.Errorf("result = %+v", result)
			}
			if again := apply(t, root, exported); again.Updated != nil || again.Ticks != nil {
				t.Errorf("a repeat gave %+v", again)
			}
		})
	}
}

func TestNewerLayoutWins(t *testing.T) {
	root := workspace(t, map[string]string{oldRoadmap: "- [ ] CSV export\n", newRoadmap: "1. [ ] CSV export\n"})
	if result := apply(t, root, exported); !reflect.DeepEqual(result.Updated, []string{newRoadmap}) {
		t.Errorf("updated %q", result.Updated)
	}
}

func TestNothingIsCreated(t *testing.T) {
	root := workspace(t, nil)
	result := apply(t, root, Update{Accomplishments: exported.Accomplishments, Decisions: []Decision{{Details: "Use SQLite"}}})
	if entries, _ := os.ReadDir(root.Dir()); len(entries) > 0 || !reflect.DeepEqual(result, Result{}) {
		t.Errorf("result = %+v, files = %v", result, entries)
	}
}

func TestDryRunShowsAllAndWritesNothing(t *testing.T) {
	root := workspace(t, map[string]string{oldRoadmap: "- [ ] CSV export\n", oldDecisions: ""})
	update := Update{Accomplishments: exported.Accomplishments, Decisions: []Decision{{Details: "Use SQLite"}}, DryRun: true}
	dry := apply(t, root, update)
	if !strings.Contains(dry.Diff, "+- [x] CSV export") || !strings.Contains(dry.Diff, "+**ID:** DEC-001") || dry.Product.Done != 1 {
		t.Errorf("dry run = %+v", dry)
	}
	update.DryRun, dry.Diff = false, ""
	if wet := apply(t, root, update); !reflect.DeepEqual(dry, wet) {
		t.Errorf("dry run = %+v\nreal run = %+v", dry, wet)
	}
}

func TestUnsafeFilesAreLeftAlone(t *testing.T) {
	for reason, text := range map[string]string{
		"save it as UTF-8": "- [ ] CSV export - caf\xe9\n",
		"read-only":        "- [ ] CSV export\n",
		"merge conflict":   "<<<<<<< HEAD\n- [ ] CSV export\n=======\n>>>>>>> topic\n",
	} {
		for _, dryRun := range []bool{true, false} {
			root := workspace(t, map[string]string{oldRoadmap: text})
			if reason == "read-only" {
				if err := os.Chmod(root.Path(oldRoadmap), 0o444); err != nil {
					t.Fatal(err)
				}
			}
			result := apply(t, root, Update{Accomplishments: exported.Accomplishments, DryRun: dryRun})
			if content(t, root, oldRoadmap) != text || result.Ticks != nil || len(result.Warnings) != 1 || !strings.Contains(result.Warnings[0], reason) {
				t.Errorf("%s: result = %+v", reason, result)
			}
		}
	}
}

func TestLinksStayInsideAndOnMarkdown(t *testing.T) {
	outside := workspace(t, map[string]string{"plan.md": "- [ ] CSV export\n"})
	for target, ticks := range map[string]int{outside.Path("plan.md"): 0, "../../plan.sh": 0, "../../plan.md": 0, "../../ROADMAP.md": 1} {
		root := workspace(t, map[string]string{"plan.sh": "- [ ] CSV export\n", "plan.md": "- [ ] CSV export\n", "ROADMAP.md": "- [ ] CSV export\n", oldDecisions: ""})
		if err := os.Symlink(target, root.Path(oldRoadmap)); err != nil {
			t.Skip(err)
		}
		if result := apply(t, root, exported); len(result.Ticks) != ticks || len(result.Warnings) != 1-ticks || result.Product.Total != ticks {
			t.Errorf("link to %s: result = %+v", target, result)
		}
	}
}

func TestRead(t *testing.T) {
	for name, c := range map[string]struct {
		folder, mission, stack, roadmap string
		want                            Product
	}{
		"version 1": {
			".agent-os/product",
			"# Product Mission\n\n> Version: 1.0.0\n\nWritten in spring.\n\n## Pitch\n\nTally counts\nstock.\n\n## Users\n\nShops.\n",
			"# Technical Stack\n\n> Last Updated: 2026-01-01\n\nWhat we build on.\n\n- **Framework:** Rails 8 (latest)\n- icons: n/a\n- Database: [PostgreSQL](https://example.com) - for all data\n",
			"## Phase 0: Already Completed\n- [x] Setup\n- [x] [ ] Login\n## Phase 1: Stock\n### Features\n- [ ] Counting - By hand `S`\n- [~] Scanning\n### Dependencies\n- A scanner\n",
			Product{Overview: "Tally counts stock.", Stack: []string{"Rails 8", "PostgreSQL"}, Phase: "Phase 1: Stock", Done: 2, Total: 4, Next: []string{"Counting", "Scanning"}},
		},
		"version 2": {
			"agent-os/product",
			"Mission\n=======\n\nTally counts stock.\n",
			"| Layer | Choice |\n| --- | --- |\n| Web | Svelte |\n| Data | SQLite |\n",
			"# Product Roadmap\n\n1. [x] Setup — All of it `S`\n",
			Product{Overview: "Tally counts stock.", Stack: []string{"Svelte", "SQLite"}, Done: 1, Total: 1},
		},
		"version 3": {
			"agent-os/product",
			"# Product Mission\n\n## Problem\n\nStock gets lost.\n\n## Solution\n\nTally counts stock.\n",
			"# Tech Stack\n\n## Frontend\n\nN/A\n\n## Backend\n\nGo\n",
			"# Product Roadmap\n\n## Phase 1: MVP (Complete)\n\nCounting.\n\n## Phase 2: Post-Launch\n\n- Scanning\n",
			Product{Overview: "Tally counts stock.", Stack: []string{"Go"}, Phase: "Phase 2: Post-Launch"},
		},
	} {
		want := c.want
		want.Mission, want.TechStack, want.Roadmap = c.folder+"/mission.md", c.folder+"/tech-stack.md", c.folder+"/roadmap.md"
		root := workspace(t, map[string]string{want.Mission: c.mission, want.TechStack: c.stack, want.Roadmap: c.roadmap})
		if got := Read(root, nil); !reflect.DeepEqual(got, want) {
			t.Errorf("%s:\n got %+v\nwant %+v", name, got, want)
		}
	}
}

func samples(t *testing.T, pattern string) []string {
	t.Helper()
	folder := os.Getenv("CARRYOVER_SAMPLES")
	if folder == "" {
		t.Skip("CARRYOVER_SAMPLES is not set")
	}
	paths, _ := filepath.Glob(filepath.Join(folder, "workspaces", pattern))
	if len(paths) == 0 {
		t.Fatalf("no sample matches %s", pattern)
	}
	var texts []string
	for _, path := range paths {
		data, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		texts = append(texts, string(data))
	}
	return texts
}

func TestSampleRoadmaps(t *testing.T) {
	for _, body := range samples(t, "*--roadmap.md") {
		items := parseItems(body)
		if boxes := strings.Count(body, " [ ] ") + strings.Count(body, " [x] "); len(items) != boxes {
			t.Errorf("found %d of %d items", len(items), boxes)
		}
		for _, item := range items {
			ticks := tick(body, []string{"Completed " + item.title}).ticks
			if item.done && ticks != nil || !item.done && (len(ticks) != 1 || ticks[0].Line != item.line) {
				t.Errorf("completing %q ticked %+v", item.title, ticks)
			}
			if got := tickedTitles(body, "Started "+item.title, "Added tests for "+item.title, item.title+" is not finished"); got != nil {
				t.Errorf("work around %q ticked %q", item.title, got)
			}
		}
	}
}

func TestPastedTextIsReadAsItLooks(t *testing.T) {
	pasted := strings.NewReplacer(" ", "\u00a0").Replace
	root := workspace(t, map[string]string{
		oldRoadmap:   pasted("- [ ] User login - Sign in\n- [ ] Dark mode\n") + "- [  ] Search\n",
		oldDecisions: "# Decisions\n\n## Use Postgres for the cafe\u0301\n",
	})
	result := apply(t, root, Update{Accomplishments: []string{"User login", "Dark mode", "Search"}, Decisions: []Decision{{Details: "Use Postgres for the café"}}})
	if got := content(t, root, oldRoadmap); got != pasted("- [x] User login - Sign in\n- [x] Dark mode\n")+"- [  ] Search\n" || len(result.Updated) != 1 {
		t.Errorf("updated %v, and the roadmap is %q", result.Updated, got)
	}
}
