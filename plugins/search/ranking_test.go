package search

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

// leads checks a query's first hit.
func (p project) leads(query, want string) {
	p.t.Helper()
	for _, limit := range []int{1, defaultLimit} {
		if got := titles(p.search(request{Query: query, Limit: limit})); len(got) == 0 || got[0] != want {
			p.t.Errorf("%s finds %q, want %q first", query, got, want)
		}
	}
}

func TestBestPassageWins(t *testing.T) {
	filler := strings.Repeat("Nothing of note happened here.\n", 20)
	p := start(t, map[string]string{
		"notes/apart.md":    "The cache is warm.\n" + filler + "Eviction of tenants.\n" + filler + "A policy on leave.\n",
		"notes/together.md": strings.ReplaceAll(filler+filler+"Our cache eviction policy is LRU.\n", "\n", "\r\n"),
	})
	hits := p.search(request{Query: "What is the eviction policy of the cache?"}).Hits
	if len(hits) != 2 || hits[0].Path != p.path("notes/together.md") || hits[0].Line != 41 || hits[0].Excerpt != "Our cache eviction policy is LRU." {
		t.Errorf("got %+v", hits)
	}
}

func TestNoteIsFirstForItsOwnTitle(t *testing.T) {
	files := map[string]string{"notes/Sea/Tide tables.md": strings.Repeat("Low water at noon.\n", 50), "notes/Old/Tide tables.md": "Gone."}
	for i := range 60 {
		files[fmt.Sprintf("notes/On tide tables %d.md", i)] = "[[Sea/Tide tables]] and more [[Sea/Tide tables]]"
	}
	p := start(t, files)
	if got := titles(p.search(request{Query: "sea/tide tables"})); got[0] != "Sea/Tide tables" || got[1] == "Old/Tide tables" {
		t.Errorf("got %q", got)
	}
	for _, query := range []string{"[[Sea/Tide tables]]", "Sea/Tide tables.md", `"Sea/Tide tables"`} {
		p.leads(query, "Sea/Tide tables")
	}
	if got := titles(p.search(request{Query: "Tide tables", Limit: 2})); !slices.Contains(got, "Sea/Tide tables") || !slices.Contains(got, "Old/Tide tables") {
		t.Errorf("got %q", got)
	}
}

func TestEveryKindIsFirstForItsOwnTitle(t *testing.T) {
	long := "\n\n" + strings.Repeat("Nothing of note happened here.\n", 40)
	files := map[string]string{
		".agent-os/sessions/2026-03-04T091500.000Z-a-0123456789ab.md": "---\nformat: 1\nid: 0123456789ab\ntime: 2026-03-04T09:15:00Z\nkind: session\n---\n\n" +
			"Moved the café's till" + long + "\n<!-- carryover:lists -->\n\n### Decisions Made\n\n- Keep the ledger flat because " + strings.Repeat("it is simple and ", 40) + "small\n",
		".agent-os/session-summary.md":   "## Session: 2026-01-01\n\nWhat it is for" + long,
		".agent-os/product/decisions.md": "## 2026-03-04: Use one queue" + long,
		"context-summaries/tide-log.md":  "Begun." + long,
		"runbooks/page.md":               "# When paged" + long,
	}
	named := map[string]string{
		"moved the cafe's till.": "Moved the café's till", "Keep the ledger flat": "Keep the ledger flat", "what it is for": "What it is for",
		`"Use one queue"`: "Use one queue", "tide-log": "tide-log", "When paged?": "When paged",
	}
	for _, title := range named {
		for i := range minCandidates + 5 {
			files[fmt.Sprintf("notes/%s, %s %d.md", title, title, i)] = strings.Repeat(title+"\n", 3)
		}
	}
	p := start(t, files)
	for query, title := range named {
		p.leads(query, title)
	}
	if hits := p.search(request{Query: "Use one queue", Kind: "note"}).Hits; hits[0].Title == "Use one queue" {
		t.Errorf("a decision among notes: %+v", hits[0])
	}
}

func TestVersions(t *testing.T) {
	p := start(t, map[string]string{
		"notes/marked.md": "We shipped v1.2.3 on a rainy day, after a good deal of talk.",
		"notes/bare.md":   "Pinned to 4.5.6.",
		"notes/glued.md":  "Needs go1.26.0 and dist/app_V7.8.9.tar.gz",
		"notes/near.md":   strings.Repeat("1.2.30 3.2.1 11.2.3 0.1.2.3 1-2-3 1, 2, 3 v4.5.60 6.5.4\n", 3),
		"notes/within.md": strings.Repeat("4.5.6.1\n", 3),
		"notes/names.md":  "UTF-8 and sha256",
	})
	for want, queries := range map[string][]string{
		"marked": {"1.2.3", "v1.2.3", "V1.2.3", "(1.2.3)", "lib@1.2.3", "what is in 1.2.3?"},
		"glued":  {"1.26.0", "v1.26", "go1.26.0", "7.8.9", "dist/app_v7.8.9.tar.gz"},
		"names":  {"utf8", "utf-8", "SHA-256", "sha256"},
	} {
		for _, query := range queries {
			p.finds(query, want)
		}
	}
	p.finds("v4.5.6", "bare", "within")
	p.finds(`"1.2.3"`, "marked")
	p.finds("1.2", "near", "marked")
	p.finds("2.3")
	p.finds("1.2.4")
}

func TestWordingTellsTextsApart(t *testing.T) {
	for query, texts := range map[string][2]string{
		"log in":                             {"We log in here.", "In here we log."},
		"owl ant cow":                        {"Cow, ant, owl. Red, green, blue.", "Cow red, ant green, blue owl."},
		"our queue":                          {"Your queue, the disk.", "The queue, your disk."},
		"universe":                           {"The universe.", "The university."},
		"What kind of cache did we discuss?": {"A warm cache helps.", "Discuss kind words."},
		"error 42":                           {"It ends in an error.", "It ends in 42 ways."},
	} {
		for _, names := range [][2]string{{"x", "y"}, {"y", "x"}} {
			start(t, map[string]string{"notes/" + names[0] + ".md": texts[0], "notes/" + names[1] + ".md": texts[1]}).leads(query, names[0])
		}
	}
}
