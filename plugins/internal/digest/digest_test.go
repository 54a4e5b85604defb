package digest_test

import (
	"os"
	"strings"
	"testing"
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
			summary, _ := digestOf(t, play(conversation).log.String()).Markdown(budget(1000))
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
