package text

import (
	"strings"
	"testing"
)

func TestShorten(t *testing.T) {
	for _, c := range []struct {
		text  string
		limit int
		want  string
	}{
		{" one\n\ttwo\x00three ", 13, "one two three"},
		{"one, two, three", 14, "one, two…"},
		{"ééééé", 5, "ééééé"},
		{"a éééééé", 5, "a éé…"},
		{"", 5, ""},
	} {
		if got := Shorten(c.text, c.limit); got != c.want {
			t.Errorf("Shorten(%q, %d) = %q, want %q", c.text, c.limit, got, c.want)
		}
	}
	if got := ShortenBytes(strings.Repeat("数", 100), 30); got != strings.Repeat("数", 9)+"…" {
		t.Errorf("30 bytes are %q", got)
	}
}

func TestKeyIgnoresFormButNotMeaning(t *testing.T) {
	for _, pair := range [][2]string{
		{"Use SQLite.", "use  `sqlite`"}, {"**Café**: keep it", "Cafe\u0301 - keep it"}, {`1\. read-only a\_b`, "1. Read only a_b"},
	} {
		if Key(pair[0]) != Key(pair[1]) {
			t.Errorf("%q differ", pair)
		}
	}
	for _, pair := range [][2]string{
		{"Keep n > 3", "Keep n < 3"}, {"Use C", "Use C#"}, {"Use C", "Use C++"}, {"a != b", "a = b"}, {"Return -1", "Return 1"},
		{"Never --force", "Never force"}, {"Ignore .env", "Ignore env"}, {"Allow 5%", "Allow 5"}, {"✅ Tabs", "❌ Tabs"}, {"Move A to B", "Move B to A"},
	} {
		if Key(pair[0]) == Key(pair[1]) {
			t.Errorf("%q are the same", pair)
		}
	}
}

// The roadmap's tests in package agentos have many more wordings.
func TestChecklistMindsOrderAndTense(t *testing.T) {
	var list Checklist
	list.Add(0, "Add the tests", "", false)
	list.Add(1, "Migrate MySQL to Postgres", "", false)
	for said, want := range map[string]int{
		"Tests added": 1, "Added tests": 1, "Adding tests": 0, "Migrated MySQL to Postgres": 1, "Migrated Postgres to MySQL": 0,
	} {
		if got := list.CompletedBy(said); len(got) != want {
			t.Errorf("%q completes %v", said, got)
		}
	}
}
