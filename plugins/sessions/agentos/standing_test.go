package agentos

import (
	"strings"
	"testing"
)

func TestAnEndedDecisionSaysSoInTheStyleOfTheLog(t *testing.T) {
	// Each log has {before|after} where it must change.
	for name, log := range map[string]string{
		"Agent OS":       firstEntry + strings.Replace(nextEntry, "Accepted", "{Accepted|Superseded}", 1),
		"other title":    "# Log\n\n## 2026-01-02: Storage\n\n**Status:** {Accepted|Superseded}  \n\n### Decision\n\nUse\nSQLite.\n",
		"Windows":        "# Log\r\n\r\n## Decision: Use SQLite\r\n\r\n- Status: {accepted|superseded}\r\n",
		"status section": "# Log\n## Storage\n### ADR-1: Use SQLite\n#### Status\n{Accepted|Superseded}\n### ADR-2: Use Go\n#### Status\nAccepted\n",
		"no status":      "# Log\n\n## 2026-01-02: Use SQLite{| (superseded)}\n\nNo server.\n\n## 2026-01-03: Never use SQLite\n",
		"list":           "# Log\n\n## 2026-01-02\n\n- Use SQLite — Why: no\n  server{| (superseded)}\n- Use Go\n\n```\n- Use SQLite\n```\n",
		"table":          "| # | Decision | Status |\n|---|---|---|\n| 1 | Use SQLite | {Accepted|Superseded} |\n| 2 | Use Go | Accepted |\n",
		"bare table":     "| Decision | Why |\n|---|---|\n| Use SQLite{| (superseded)} | a \\| b |\n| Use Go | Use SQLite |\n",
	} {
		t.Run(name, func(t *testing.T) {
			head, rest, _ := strings.Cut(log, "{")
			forms, tail, _ := strings.Cut(rest, "}")
			open, ended, _ := strings.Cut(forms, "|")
			root := workspace(t, map[string]string{oldDecisions: head + open + tail})
			for range 2 {
				apply(t, root, Update{Standings: func() []Standing { return []Standing{{Decision{Details: "use SQLite"}, Superseded}} }})
				if got := content(t, root, oldDecisions); got != head+ended+tail {
					t.Fatalf("superseded: %q", got)
				}
			}
			apply(t, root, Update{Decisions: []Decision{{Details: "Use SQLite"}}})
			if got := content(t, root, oldDecisions); got != head+open+tail {
				t.Errorf("decided again: %q", got)
			}
		})
	}
}

func TestThePersonsOwnWordsForAnEndingStay(t *testing.T) {
	log := strings.Replace(nextEntry, "Accepted", "Rejected after the load test", 1)
	if got := restate(log, []Standing{{Decision{Details: "Use SQLite"}, Dropped}}); got != log {
		t.Errorf("got %q", got)
	}
}
