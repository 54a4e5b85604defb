package contextmgr

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/carryover/carryover/plugins/internal/tokens"
	"github.com/carryover/carryover/plugins/internal/transcript"
	"github.com/carryover/carryover/sdk/sdktest"
)

func numberedLines(format string, count int) string {
	lines := make([]string, count)
	for i := range lines {
		lines[i] = fmt.Sprintf(format, i)
	}
	return strings.Join(lines, "\n")
}

func fenced(language, body string) string { return "```" + language + "\n" + body + "\n```" }

// saving is what a suggestion should say of texts that could go.
func saving(kind wasteKind, location string, texts ...string) suggestion {
	s := suggestion{Type: kind, Location: location}
	for _, text := range texts {
		s.EstimatedSavings += tokens.Count(text)
	}
	return s
}

func expectCleanup(t *testing.T, got cleanupResult, want ...suggestion) {
	t.Helper()
	slices.SortStableFunc(want, func(a, b suggestion) int { return b.EstimatedSavings - a.EstimatedSavings })
	total := 0
	for _, s := range want {
		total += s.EstimatedSavings
	}
	same := slices.EqualFunc(got.Suggestions, want, func(a, b suggestion) bool { b.Description = a.Description; return a == b })
	if !same || got.TotalEstimatedSavings != total {
		t.Errorf("got %+v\nwant %+v", got, want)
	}
}

func TestCleanupOfText(t *testing.T) {
	p := sdktest.Start(t, sdktest.Options{})
	code := fenced("go", numberedLines("x%d := load()", 51))
	log := numberedLines("INFO step %d", 30)
	const rule = "Remember that the export must stream its rows and never buffer them."
	const failure = "TypeError: rows is undefined\n    at export (csv.js:12)"
	for name, c := range map[string]struct {
		text string
		want []suggestion
	}{
		"long code":     {"User: See\n" + code, []suggestion{saving(codeBlock, "lines 2-54", code)}},
		"short code":    {fenced("go", numberedLines("x%d := load()", 50)), nil},
		"output":        {"It printed:\n\n" + log, []suggestion{saving(verboseOutput, "lines 3-32", log)}},
		"fenced output": {fenced("", log), []suggestion{saving(verboseOutput, "lines 1-32", fenced("", log))}},
		"short output":  {numberedLines("INFO step %d", 29), nil},
		"a long list":   {numberedLines("- step %d", 40), nil},
		"repeated code is counted once": {code + "\n\n" + code + "\n" + code, []suggestion{
			saving(codeBlock, "lines 1-53", code), saving(repeatedContent, "lines 55-107, lines 108-160", code, code),
		}},
		"a repeated line":    {"User: " + rule + "\nAssistant: Yes.\nUser: Again.\n" + rule, []suggestion{saving(repeatedContent, "line 4", rule)}},
		"resolved":           {"User: " + failure + "\nAssistant: Try this.\nUser: That fixed it.", []suggestion{saving(resolvedErrors, "lines 1-2", failure)}},
		"resolved in French": {failure + "\n\nC'est corrigé.", []suggestion{saving(resolvedErrors, "lines 1-2", failure)}},
		"denied later":       {failure + "\n\nI fixed it.\n\nStill failing.", nil},
		"back again":         {failure + "\n\nI fixed it.\n\nTypeError: rows is undefined", nil},
	} {
		t.Run(name, func(t *testing.T) {
			expectCleanup(t, sdktest.Call[cleanupResult](t, p, cleanupName, args{"session_text": c.text}), c.want...)
		})
	}
}

func TestVerdicts(t *testing.T) {
	for want, texts := range map[verdict][]string{
		resolved:   {"Fixed.", "It works now, thanks!", "It was not working. Now the tests pass.", "Ça fonctionne."},
		unresolved: {"It's not working.", "This is unresolved.", "That hasn't fixed it.", "Ça ne marche plus.", "Ce n'est pas résolu.", "It no longer works."},
		silent:     {"Is it fixed?", "It should be fixed soon.", "The prefixed name is odd.", "Pass the flag.", "I am working on it."},
	} {
		for _, text := range texts {
			if got := verdictOf(text); got != want {
				t.Errorf("%q: verdict %d, want %d", text, got, want)
			}
		}
	}
}

func TestCleanupOfATranscript(t *testing.T) {
	p := sdktest.Start(t, sdktest.Options{})
	file, failure, listing := numberedLines("line %d", 20), numberedLines("FAIL case %d", 40), numberedLines("file%d.go", 30)
	written := args{"file_path": "new.go", "content": numberedLines("x%d := 1", 60)}
	read := args{"file_path": "a.go"}
	putSession(t, p, "a",
		toolRecords("Bash", args{"command": "old"}, numberedLines("gone %d", 99), false), compactionRecord, // lines 2-4
		toolRecords("Read", read, file, false),
		toolRecords("Read", args{"file_path": "a.go", "offset": 20}, "the rest", false),
		toolRecords("Read", read, file+" changed", false), // 9-10
		toolRecords("Bash", args{"command": "go test"}, failure, true),
		toolRecords("Bash", args{"command": "go vet"}, numberedLines("still wrong %d", 40), true),
		toolRecords("Bash", args{"command": "go test"}, "ok", false),
		toolRecords("Bash", args{"command": "ls --token " + madeUpToken()}, listing, false), // 17-18
		toolRecords("Bash", args{"command": "ls ."}, listing, false),
		toolRecords("Write", written, "Created", false),
	)
	got := sdktest.Call[cleanupResult](t, p, cleanupName, nil)
	expectCleanup(t, got,
		saving(repeatedRead, "line 10", file+" changed"), saving(resolvedErrors, "line 12", failure),
		saving(verboseOutput, "line 18", listing), saving(repeatedContent, "line 20", listing), saving(codeBlock, "line 21", jsonText(written)))
	if strings.Contains(jsonText(got), madeUpToken()[:12]) {
		t.Error("a description shows a secret")
	}
}

func TestCleanupSaysWhatItLeftOut(t *testing.T) {
	p := sdktest.Start(t, sdktest.Options{})
	var text strings.Builder
	for i := range maxSuggestions + 5 {
		text.WriteString(numberedLines(strings.Repeat("é", 200)+fmt.Sprint(i)+" %d", 30) + "\n\n")
	}
	got := sdktest.Call[cleanupResult](t, p, cleanupName, args{"session_text": text.String()})
	if len(got.Suggestions) != maxSuggestions || !strings.Contains(got.Message, "Another 5") || len(jsonText(got)) > 20_000 {
		t.Errorf("%d suggestions in %d bytes: %s", len(got.Suggestions), len(jsonText(got)), got.Message)
	}
}

func FuzzNoLineIsCountedTwice(f *testing.F) {
	const line = "A line that is long enough to count when it is said again.\n"
	f.Add(line + line + "\n" + line + "\n- ```\n  " + line + "Error: x\n\nFixed.\n\n" + fenced("text", numberedLines("%d", 30)))
	f.Fuzz(func(t *testing.T, text string) {
		finder := newWasteFinder(true)
		finder.add(transcript.Event{Kind: transcript.Prose, Line: 1, Text: text})
		counted := map[int]bool{}
		for _, w := range finder.finish() {
			for _, p := range w.places {
				for line := p.first; line <= p.last; line++ {
					if counted[line] || line > lineCount(text) {
						t.Fatalf("line %d is counted twice, or is past the end", line)
					}
					counted[line] = true
				}
			}
		}
	})
}
