package agentos

import (
	"regexp"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/carryover/carryover/plugins/internal/text"
)

// token is a word, a comma or colon, or a mark that casts doubt.
var token = regexp.MustCompile(`[\pL\pM\pN]+(?:['’./][\pL\pN]+)*[+#]*|[,:;?%&…❌🚧⏳⚠]|~~|\[ \]`)

// words drops articles, markup and dashes, and puts the rest in lower case.
func words(text string) (all []string) {
	for _, found := range token.FindAllString(strings.ReplaceAll(strings.ToLower(norm.NFC.String(plain(text))), "...", "…"), -1) {
		switch {
		case found == "a", found == "an", found == "the", found == ":":
		case found == "&":
			all = append(all, "and")
		case found == "up" && len(all) > 0 && all[len(all)-1] == "set":
			all[len(all)-1] = "setup"
		default:
			all = append(all, found)
		}
	}
	return all
}

// sameWord joins a word with its plural and its past. A stem alone would also
// take "fixing" for "fixed", and "authors" for "authorization".
func sameWord(one, other string) bool {
	shared := 0
	for shared < min(len(one), len(other)) && one[shared] == other[shared] {
		shared++
	}
	inflects := func(word string) bool { return len(word) == shared || inflections[word[shared:]] }
	return one == other || inflects(one) && inflects(other) && text.Stem(one) == text.Stem(other)
}

var (
	inflections = text.SetOf("s es d ed y ies ied")
	// finishing verbs say that nothing is left; making verbs only that something now exists.
	finishing = text.SetOf("completed complete finished shipped delivered done landed released launched")
	making    = text.SetOf("implemented implement added add built build created create wrote write setup")
	// fillers may stand beside a title without changing what is said of it.
	fillers = text.SetOf("i we i've we've have has is are was been now also fully successfully new feat feature support")
	// means begin a few words on how a thing was done.
	means = text.SetOf("with using via")
	// standIns are means that leave the real work undone, and words that say so.
	standIns = text.SetOf(`mock mocks mocked stub stubs stubbed fake dummy placeholder placeholders hardcoded temporary partial basic minimal limited
		bug bugs issues errors failures failing broken flaky missing pending remaining left disabled reverted todo todos wip without except`)
	// endless titles are never finished by adding to them.
	endless = text.SetOf("test tests testing unit integration e2e docs documentation examples logging fixes bug")
)
