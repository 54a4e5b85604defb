package digest_test

import (
	"os"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/carryover/carryover/plugins/internal/digest"
	"github.com/carryover/carryover/plugins/internal/tokens"
)

func TestRules(t *testing.T) {
	data, err := os.ReadFile("testdata/rules.txt")
	if err != nil {
		t.Fatal(err)
	}
	for _, text := range strings.Split(strings.ReplaceAll(string(data), "\r\n", "\n"), "\n=== ")[1:] {
		name, text, _ := strings.Cut(text, "\n")
		t.Run(name, func(t *testing.T) {
			var conversation string
			var checks []string
			for line := range strings.Lines(text) {
				if section, _, _ := strings.Cut(line, ": "); len(section) > 2 && strings.Contains(sixSections, "## "+section[2:]+"\n") {
					checks = append(checks, strings.TrimSpace(line))
				} else {
					conversation += line
				}
			}
			input, unlabelled := strings.CutPrefix(conversation, "N: ")
			if !unlabelled {
				input = play(conversation).log.String()
			}
			summary, _ := digestOf(t, input).Markdown(budget(1000))
			for _, check := range checks {
				section, want, _ := strings.Cut(check[2:], ": ")
				if body := sectionOf(summary, section); strings.Contains(body, want) != (check[0] == '+') {
					t.Errorf("%s\n%s", check, body)
				}
			}
			if len(checks) == 0 {
				t.Error("the case checks nothing")
			}
		})
	}
}

const sixSections = "## Main Objective\n## Decisions Made\n## Modified Files\n## Next Steps\n## Warnings\n## Resume Here\n"

func FuzzOf(f *testing.F) {
	for _, c := range loadConversations(f, "tuning") {
		f.Add(c.script.text.String(), uint8(0))
	}
	f.Add(sixSections, uint8(200))
	f.Add("User: Scratch that, run `x`; create a.py, always.\nAssistant: I need to. 1. Next:\n  - (", uint8(50))
	f.Fuzz(func(t *testing.T, text string, extra uint8) {
		limit := digest.MinBudget + 4*int(extra)
		d := digestOf(t, text)
		summary, _ := d.Markdown(budget(limit))
		var headings string
		for line := range strings.Lines(summary) {
			if strings.HasPrefix(line, "#") {
				headings += line
			}
		}
		if count := tokens.Count(summary); headings != sixSections || count > limit || !utf8.ValidString(summary) {
			t.Errorf("%d tokens of %d:\n%s", count, limit, summary)
		}
		digest.CheckDraft(text, d)
	})
}

func TestSummaryOfASummaryIsTheSame(t *testing.T) {
	for _, c := range loadConversations(t, "tuning") {
		first, _ := digestOf(t, c.input()).Markdown(budget(1000))
		if second, _ := digestOf(t, first).Markdown(budget(1000)); second != first {
			t.Errorf("%s:\n%s\nbecame\n%s", c.name, first, second)
		}
	}
}
