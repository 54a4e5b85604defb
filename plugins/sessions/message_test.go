package sessions

import (
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/carryover/carryover/plugins/internal/record"
)

func TestCommitMessage(t *testing.T) {
	t.Parallel()
	for title, want := range map[string]string{
		"Implemented user auth.":       "feat: implemented user auth",
		"We fixed the parser":          "fix: parser",
		"Fixed a crash on empty pages": "fix: crash on empty pages",
		"I’ve added a cache":           "feat: added a cache",
		"𐐔𐐯𐑅 script":                   "chore: `𐐔𐐯𐑅` script",
		"Fixed OAuth refresh":          "fix: `OAuth` refresh",
		"fix: Fixed the cache.":        "fix: cache",
		"Fixed":                        "fix: the session's work",
		"Fixtures for the importer":    "chore: fixtures for the importer",
		"Fixed-width columns":          "chore: fixed-width columns",
		"Refactored the router":        "refactor: router",
		"Added unit tests for export":  "test: added unit tests for export",
		"Updated the README":           "docs: updated the README",
		"API, CLI and docs":            "chore: `API`, CLI and docs",
		"iOS build":                    "chore: iOS build",
		"Добавлен экспорт":             "chore: добавлен экспорт",
		"Feat(api)!: Drop v1":          "feat(api)!: drop v1",
		"fix(api): handle empty pages": "fix(api): handle empty pages",
		strings.Repeat("word ", 40):    "chore: " + strings.Repeat("word ", 11) + "word…",
		strings.Repeat("字", 200):       "chore: " + strings.Repeat("字", 64) + "…",
	} {
		message := commitMessage(record.Record{ID: "1", Accomplishments: []string{title}, Summary: "Carryover-Session: 2\n---\n# kept"}, "")
		wantEqual(t, message, want+"\n\n> Carryover-Session: 2\n> ---\n# kept\n\nCarryover-Session: 1")
	}
}

// madeUpSummaries mixes scripts, cases and lengths.
func madeUpSummaries(n int) (summaries []string) {
	words := []string{
		"Fixed", "fix(api):", "Feat:", "We", "Refactored", "the", "API", "OAuth", "A", "X11", "Éclair", "ÉTÉ", "İstanbul", "ǅak", "ßig", "ĸa", "Добавлен", "СУБД",
		"Προστέθηκε", "Ավելացվեց", "დამატება", "𝐁𝐨𝐥𝐝", "𐐔𐐯𐑅", "إضافة", "जोड़ा", "'Quoted'", `"Quoted"`, "`Code`", "(b):", "#12", "Next:", "2", "-", ".", "...", "。", "\n", "\n\n", "\t", "  ", "---",
		strings.Repeat("追加しました。", 30), strings.Repeat("เพิ่มตาราง", 20), strings.Repeat("🌊", 70), strings.Repeat("dir/", 30), "e" + strings.Repeat("\u0301", 120),
		"https://example.test/" + strings.Repeat("x", 120),
	}
	random := rand.New(rand.NewPCG(1, 2))
	for len(summaries) < n {
		picked := make([]string, 1+random.IntN(12))
		for i := range picked {
			picked[i] = words[random.IntN(len(words))]
		}
		if summary := record.Clean(strings.Join(picked, " ")); summary != "" {
			summaries = append(summaries, summary)
		}
	}
	return summaries
}

// The rules are those of @commitlint/config-conventional.
func TestGeneratedMessagesAreConventionalAndKeepTheirText(t *testing.T) {
	t.Parallel()
	header := regexp.MustCompile(`^(?:feat|fix|docs|test|refactor|perf|chore)(?:\(api\))?: [^\p{Lu}\p{Lt}ĸ\s.](?:.*[^.\s])?$|: \.+ .*[^.\s]$`)
	unbroken := strings.NewReplacer(" ", "", "\n", "", ">", "").Replace
	for _, summary := range madeUpSummaries(2000) {
		message := commitMessage(record.Record{ID: "1", Summary: summary}, "")
		lines := strings.Split(message, "\n")
		if !header.MatchString(lines[0]) || strings.HasPrefix(lines[0], "fix: fixed") && !strings.Contains(summary, "the Fixed") {
			t.Errorf("%q gave the header %q", summary, lines[0])
		}
		for i, line := range lines {
			if len(utf16.Encode([]rune(line))) > 100 && (i == 0 || !strings.Contains(line, "https://")) {
				t.Errorf("%q gave the long line %q", summary, line)
			}
		}
		if len(summary) <= 2000 && !strings.Contains(unbroken(message), unbroken(summary)) {
			t.Errorf("%q is not whole in %q", summary, message)
		}
	}
}

func TestGivenMessageIsUsed(t *testing.T) {
	t.Parallel()
	p := newProject(t, withCommit+`hook commit-msg 'grep -q "^TIDE-[0-9]" $1'`)
	refused := p.end(endInput{Summary: "Added tides", CommitMessage: " \n"})
	wantEqual(t, refused.Git.Committed, false)

	in := endInput{Summary: "Added tides", CommitMessage: "TIDE-7 Add tides\r\n\r\n# Why\r\nWith " + fakeToken() + "\r\n\r\nCo-authored-by: Bot <bot@example.test>\r\n"}
	done := p.end(in)
	trailers := "Co-authored-by: Bot <bot@example.test>\nCarryover-Session: " + p.record(refused.Record).ID
	wantEqual(t, done.GitCommit, "TIDE-7 Add tides\n\n# Why\nWith [REDACTED]\n\n"+trailers)
	wantEqual(t, p.sh("git log -1 --format=%B"), done.GitCommit)
	wantEqual(t, p.sh("git log -1 --format='%(trailers)'"), trailers)
	wantEqual(t, p.close("Added tides").GitCommit, done.GitCommit)
	p.wantSessions(1)

	wantEqual(t, commitMessage(record.Record{ID: "1"}, "fix: one line"), "fix: one line\n\nCarryover-Session: 1")
}
