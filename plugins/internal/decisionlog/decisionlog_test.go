package decisionlog

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

func TestParse(t *testing.T) {
	for log, want := range map[string][]string{
		"# Log\n## 2026-01-02: Plan\n**Status:** Open\n### Decision\nUse\nGo\n### Alternatives\n- Use C\n": {"2 2026-01-02: Plan|Use Go|Open"},
		"# Log\n## 2026-01-02\n### Use Go\nIt is quick.\n### Use C\n":                                      {"3 Use Go||", "5 Use C||"},
		"# Log\n## Made\nSo far:\n- Use\n  Go\n  - Why: speed\n## Options\n- Use C\n":                      {"2 Made||", "4 Use Go||"},
		"Use\nGo\n---\n- Status: Open\n":                                                                   {"1 Use Go||Open"},
		"| Status | Decision |\n|-|-|\n| Open | a \\| b |\n\n| Name |\n|-|\n| x |\n":                       {"1 ||", "2 ||", `3 a \| b|a \| b|Open`},
	} {
		for _, end := range []string{"\n", "\r\n", "  \n"} {
			saved := strings.ReplaceAll(log, "\n", end)
			var got []string
			for _, e := range Parse(saved) {
				parts := fmt.Sprintf("%d %s|%s|%s", e.Line, e.Title.In(saved), e.Value("decision").In(saved), e.Value("status").In(saved))
				got = append(got, strings.Join(strings.Fields(parts), " "))
			}
			if !slices.Equal(got, want) {
				t.Errorf("%q: got %q, want %q", saved, got, want)
			}
		}
	}
}
