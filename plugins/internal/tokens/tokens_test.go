package tokens

import (
	"encoding/binary"
	"flag"
	"math/rand/v2"
	"os"
	"strings"
	"testing"

	"github.com/tiktoken-go/tokenizer/codec"
)

var update = flag.Bool("update", false, "write o200k_base.table anew")

// vocabulary returns the module's tokens in order of rank.
func vocabulary() (all []string) {
	for encoding := codec.NewO200kBase(); ; {
		token, err := encoding.Decode([]uint{uint(len(all))})
		if err != nil {
			return all
		}
		all = append(all, token)
	}
}

func TestTheTableHoldsTheVocabulary(t *testing.T) {
	entries, all := make([]uint64, slots), vocabulary()
	for rank, token := range all {
		slot := hashOf(token) % slots
		for entries[slot] != 0 {
			slot = (slot + 1) % slots
		}
		entries[slot] = hashOf(token)&^rankMask | uint64(rank)
	}
	built, err := binary.Append(nil, binary.LittleEndian, entries)
	if err == nil && *update {
		err = os.WriteFile("o200k_base.table", built, 0o644)
	}
	if err != nil || string(built) != table {
		t.Fatalf("the embedded table is out of date; run this test with -update, and then again (%v)", err)
	}
	for rank, token := range all {
		if got, known := rankOf(token); !known || got != uint64(rank) {
			t.Fatalf("%q has rank %d, want %d", token, got, rank)
		}
	}
}

func TestCountsEqualTheModules(t *testing.T) {
	encoding, all, random := codec.NewO200kBase(), vocabulary(), rand.New(rand.NewPCG(1, 2))
	for range 3000 {
		var text strings.Builder
		for range random.IntN(30) {
			token := all[random.IntN(1+random.IntN(len(all)))]
			text.WriteString(strings.Repeat(token[random.IntN(2):], 1+random.IntN(2)*random.IntN(8)))
		}
		if want, _ := encoding.Count(text.String()); Count(text.String()) != want {
			t.Fatalf("Count(%q) = %d, want %d", &text, Count(text.String()), want)
		}
	}
}

func TestCount(t *testing.T) {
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
		whole, err := codec.NewO200kBase().Count(text)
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
