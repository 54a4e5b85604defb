package markdown_test

import (
	"testing"

	"github.com/carryover/carryover/plugins/internal/markdown"
)

func TestConflictLine(t *testing.T) {
	for text, want := range map[string]int{
		"a\r\n<<<<<<< HEAD\r\nb\r\n": 2, "a\n\n>>>>>>> topic\n": 3,
		"Title\n=======\n": 0, "```\n<<<<<<< HEAD\n```\n": 0, "Look for <<<<<<< in files\n": 0,
	} {
		if got := markdown.ConflictLine(text); got != want {
			t.Errorf("ConflictLine(%q) = %d, want %d", text, got, want)
		}
	}
}

func TestEndsOpen(t *testing.T) {
	for text, want := range map[string]bool{"```\na": true, "<!-- a\n": true, "": false, "```\n```": false, "- a\n  ```\n": false} {
		if got := markdown.EndsOpen(text); got != want {
			t.Errorf("EndsOpen(%q) = %v", text, got)
		}
	}
}

func TestInert(t *testing.T) {
	for text, want := range map[string]string{
		"## a\n\nb": `\## a b`, "```go": "\\```go", "1. a": `1\. a`, "---": `\---`, "> a": `\> a`, "a <!-- b": `a <\!-- b`,
		"`code` and **bold**": "`code` and **bold**", "#12 is fixed": "#12 is fixed", "1.5 is out": "1.5 is out",
	} {
		if got := markdown.Inert(text); got != want || markdown.Inert(got) != got {
			t.Errorf("Inert(%q) = %q, want %q", text, got, want)
		}
	}
}
