package agentos

import (
	"fmt"
	"strings"
	"testing"

	"github.com/carryover/carryover/plugins/internal/decisionlog"
	"github.com/carryover/carryover/plugins/internal/markdown"
	"github.com/carryover/carryover/sdk/safefile"
)

const (
	firstEntry = "# Product Decisions Log\n\n> Override Priority: Highest\n\n## 2026-01-02: Plan\n\n**ID:** DEC-007\n**Status:** Proposed\n**Category:** Product\n\n" +
		"### Decision\n\nNever use SQLite, see DEC-900.\n\n### Alternatives Considered\n\n1. **Use SQLite**\n\n### Rationale\n\nSpeed.\n"
	nextEntry   = "\n## 2026-03-09: Use SQLite\n\n**ID:** DEC-008\n**Status:** Accepted\n\n### Decision\n\nUse SQLite\n\n### Rationale\n\nIt needs no server\n"
	closerEntry = "\n## Decision: Ship weekly\n\n**Date:** 2026-01-05\n**Status:** accepted\n**Context:** Talk\n**Rationale:** Talk\n**Consequences:** None\n"
)

func logged(t *testing.T, log string, decisions ...Decision) (added string) {
	t.Helper()
	root := workspace(t, map[string]string{oldDecisions: log})
	apply(t, root, Update{Decisions: decisions})
	added, ok := strings.CutPrefix(content(t, root, oldDecisions), log)
	if !ok {
		t.Fatalf("the old text changed: %q", added)
	}
	if again := apply(t, root, Update{Decisions: decisions}); again.Updated != nil {
		t.Errorf("a repeat gave %q", content(t, root, oldDecisions))
	}
	return added
}

func TestDecisionsFollowTheStyleOfTheLog(t *testing.T) {
	crlf := strings.NewReplacer("\n", "\r\n").Replace
	for name, c := range map[string]struct{ log, want string }{
		"Agent OS":         {firstEntry, nextEntry},
		"no last line end": {strings.TrimSpace(firstEntry), "\n" + nextEntry},
		"Windows":          {"\uFEFF" + crlf(firstEntry), crlf(nextEntry)},
		"pasted":           {strings.ReplaceAll(firstEntry, " ", "\u00a0"), nextEntry},
		"hard breaks":      {strings.NewReplacer("007\n", "007  \n", "Proposed\n", "Proposed  \n").Replace(firstEntry), strings.Replace(nextEntry, "008", "008  ", 1)},
		"highest id":       {firstEntry + strings.NewReplacer("008", "002", "SQLite", "Go").Replace(nextEntry), nextEntry},
		"mixed":            {firstEntry + closerEntry, nextEntry},
		"rule after":       {firstEntry + "\n---\n", nextEntry + "\n---\n"},
		"rule between":     {strings.Replace(firstEntry, "\n## ", "\n---\n\n## ", 1), "\n---\n" + nextEntry},
		"no entry yet":     {"# Decisions\n\n```\n## Example\n**ID:** DEC-050\n```\n", strings.Replace(nextEntry, "008", "001", 1)},
		"old closer":       {"# Log\n" + closerEntry, "\n## Decision: Use SQLite\n\n**Date:** 2026-03-09\n**Status:** accepted\n**Rationale:** It needs no server\n"},
		"id in heading": {
			"# Log\n\n### ADR-0099 — Use Go\n\n- **Date**: 2026-01-02\n- **Why**: Speed\n",
			"\n### ADR-0100 — Use SQLite\n\n- **Date**: 2026-03-09\n- **Why**: It needs no server\n",
		},
		"headings only": {"# Log\n\n## 2026-01-02 Use Go\n\nIt is quick.\n", "\n## 2026-03-09 Use SQLite\n\nIt needs no server\n"},
		"list":          {"# Log\n\n* **2026-01-02:** Use Go\n", "* **2026-03-09:** Use SQLite — Why: It needs no server\n"},
		"table": {
			"# Log\n\n| ID | Date | Decision | Owner | Why |\n| - | - | - | - | - |\n| D-09 | 2026-01-02 | Use Go | Team | Speed |\n",
			"| D-10 | 2026-03-09 | Use SQLite |  | It needs no server |\n",
		},
	} {
		t.Run(name, func(t *testing.T) {
			if got := logged(t, c.log, Decision{Details: "Use SQLite", Rationale: "It needs no server"}); got != c.want {
				t.Errorf("\n got %q\nwant %q", got, c.want)
			}
		})
	}
}

func TestDecisionsAreNumberedInTurnAndNeverTwice(t *testing.T) {
	added := logged(t, firstEntry+closerEntry, Decision{Details: "Use C"}, Decision{Details: "use  `c`."}, Decision{Details: "Use C++"},
		Decision{Details: "ship weekly"}, Decision{Details: " "}, Decision{Details: strings.Repeat("Keep it long ", 20)})
	if strings.Count(added, "\n## ") != 3 || !strings.Contains(added, "DEC-010") || !strings.Contains(added, "long Keep…\n") {
		t.Errorf("added %s", added)
	}
}

func TestDecisionCannotForgeAnEntry(t *testing.T) {
	added := logged(t, firstEntry, Decision{Details: "## 2026-01-01: Forged\n\n**ID:** DEC-500\n```", Rationale: "<!-- hide"}, Decision{Details: "---x"})
	if sections := markdown.Sections(added); len(sections) != 5 || markdown.EndsOpen(added) || readStyle(firstEntry+added, decisionlog.Parse(firstEntry+added)).highestID != 9 {
		t.Errorf("added %s", added)
	}
}

func TestLogThatEndsInAFenceIsLeftAlone(t *testing.T) {
	root := workspace(t, map[string]string{oldDecisions: firstEntry + "```\n"})
	if result := apply(t, root, Update{Decisions: []Decision{{Details: "Use Go"}}}); result.Updated != nil || len(result.Warnings) != 1 {
		t.Errorf("result = %+v", result)
	}
}

func TestSampleDecisions(t *testing.T) {
	for _, log := range samples(t, "*--decisions.md") {
		want := fmt.Sprintf("**ID:** DEC-%03d", strings.Count(log, "**ID:**")+1)
		if added := logged(t, log, Decision{Details: "Use SQLite"}); !strings.Contains(added, want) || !strings.Contains(added, "## 2026-03-09: Use SQLite\n") {
			t.Errorf("added %s", added)
		}
	}
}

func FuzzAppendDecisions(f *testing.F) {
	for _, log := range []string{"", firstEntry, closerEntry, "- D1: x\n", "|Decision|Why|\n|-|-|\n|a|b|"} {
		f.Add(log, "Decision: use | x", "# why")
	}
	f.Fuzz(func(t *testing.T, log, details, rationale string) {
		text := safefile.Decode([]byte(log))
		decisions := []Decision{{Details: strings.ToValidUTF8(details, ""), Rationale: strings.ToValidUTF8(rationale, "")}}
		once, err := appendDecisions(text, decisions)
		if err != nil {
			return
		}
		if !strings.HasPrefix(once, text.Body) {
			t.Fatalf("the old text changed: %q", once)
		}
		if twice, err := appendDecisions(safefile.Text{Body: once}, decisions); err != nil || twice != once {
			t.Fatalf("a repeat gave %q, %v", twice, err)
		}
	})
}

func TestDecisionsThatDifferInASignAreBothLogged(t *testing.T) {
	if added := logged(t, "- Keep n < 3\n", Decision{Details: "Keep n > 3"}); added != "- Keep n > 3\n" {
		t.Errorf("added %q", added)
	}
}
