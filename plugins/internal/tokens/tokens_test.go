package tokens

import (
	"strings"
	"testing"
)

func TestCount(t *testing.T) {
	Preload()
	for text, want := range map[string]int{
		"":                             0,
		"hello world":                  2,
		"tiktoken is great!":           6,
		"antidisestablishmentarianism": 6,
		"2 + 2 = 4":                    7,
		"お誕生日おめでとう":                    8,
	} {
		if got := Count(text); got != want {
			t.Errorf("Count(%q) = %d, want %d", text, got, want)
		}
	}
}

func TestPiecesDoNotChangeTheCount(t *testing.T) {
	for _, unit := range []string{"if err != nil {\n\treturn fmt.Errorf(\"it's %d\", 12345)\n}\n\n", "Привет мир "} {
		text := strings.Repeat(unit, maxPiece/len(unit)+100)
		whole, err := encoding().Count(text)
		if err != nil {
			t.Fatal(err)
		}
		slack := 0
		if !strings.Contains(unit, "err") {
			slack = 2 // there is no safe place to cut
		}
		if got := Count(text); got < whole || got > whole+slack {
			t.Errorf("%q: %d tokens in pieces, %d whole", unit, got, whole)
		}
	}
}
