package agentos

import (
	"regexp"
	"strings"

	"golang.org/x/text/unicode/norm"
)

// word is a word or a punctuation mark, in lower case.
type word struct{ text, stem string }

var token = regexp.MustCompile(`\d+/\d+|[\pL\pM\pN]+(?:['.][\pL\pN]+)*[+#]*|[,;:.!?%&(…❌🚧⏳⚠]|\s[-–+]\s|—|\[ \]`)

// spellings gives one form to marks that mean the same.
var spellings = map[string]string{"&": "and", "+": "and", "-": ":", "–": ":", "—": ":", "(": ":", "!": ".", ";": "."}

var respell = strings.NewReplacer("’", "'", "...", "…", "set up ", "setup ", "wrapped up ", "finished ", "finished up ", "finished ", "built out ", "built ")

// splitWords drops articles, markup and the hyphens inside compounds.
func splitWords(text string) []word {
	text = respell.Replace(strings.ToLower(norm.NFC.String(plain(text))))
	var words []word
	for _, found := range token.FindAllString(text, -1) {
		found = strings.TrimSpace(found)
		if spelling, ok := spellings[found]; ok {
			found = spelling
		}
		if !articles[found] {
			words = append(words, word{text: found, stem: stem(found)})
		}
	}
	return words
}

// stem joins a word with its plural and its past. It leaves "-ing" alone, as
// "fixing" is not "fixed".
func stem(text string) string {
	for _, ending := range [][2]string{{"ies", "y"}, {"ied", "y"}, {"ss", "ss"}, {"ed", ""}, {"es", ""}, {"s", ""}, {"e", ""}} {
		if base, ok := strings.CutSuffix(text, ending[0]); ok && len(base) >= 3 {
			return base + ending[1]
		}
	}
	return text
}

func set(words string) map[string]bool {
	members := map[string]bool{}
	for _, member := range strings.Fields(words) {
		members[member] = true
	}
	return members
}

var (
	articles = set("a an the")
	// finishing verbs say that nothing is left; making verbs only that something now exists.
	finishing = set("completed complete finished finish finalized finalised shipped delivered done landed released launched")
	making    = set("implemented implement added add built build created create wrote write written introduced setup integrated merged enabled developed")
	// fillers may stand beside a name without changing what is said of it.
	fillers = set(`i we i've we've have has is are was were been now also then finally fully full successfully all new
		feat feature functionality support today`)
	// genericEndings may be left out of a title: "Web sockets support".
	genericEndings = set("support feature functionality implementation")
	// joints end a phrase within a sentence.
	joints = set(", and plus")
	// means begin words on how or why a thing was done, which do not narrow it.
	means        = set("with using via including through so because :")
	prepositions = set("for of to in on about around from into under at by with using via including :")
	// aspects are things made about a feature, which are not the feature.
	aspects = set(`test tests testing unit integration e2e coverage doc docs documentation readme guide example examples spec specs design
		plan plans proposal notes benchmark benchmarks ticket tickets issue issues bug bugs fix fixes task tasks ui backend frontend
		schema types interface interfaces flag config logging comments review step steps`)
	// hedges say that the work is partial, undone, planned or doubtful.
	hedges = set(`not no never without nothing cannot unable but except although though however unless until if yet still almost nearly mostly
		partial partially partly part half some most only initial basic minimal preliminary first early rough experimental temporary temporarily
		start started starting began begun begin continued continuing working progress wip ongoing underway pending remaining remains remain left
		unfinished incomplete untested unmerged missing todo tbd later next tomorrow will would should could might maybe probably need needs needed
		planned planning draft drafted stub stubs stubbed mock mocks mocked fake dummy placeholder placeholders skeleton scaffold scaffolding
		prototype poc spike groundwork research tried attempted fail fails failed failing broken broke blocked blocker buggy flaky
		revert reverted rolled undid backed disabled abandoned postponed deferred awaiting waiting phase stage hardcoded
		? % … ❌ 🚧 ⏳ ⚠`)
	beginnings = set("started began")
	removals   = set("removed dropped deleted")
	// checks may follow a verb of completion without weakening it.
	checks   = set("tested documented verified deployed")
	pronouns = set("it its them this that these those over again")
	// otherVerbs do not end in "-ed" or "-ing", and do not complete anything.
	otherVerbs = set("read saw took thought found made ran got kept put cut drew chose split rewrote fix remove update review test debug discuss")
)

func (w word) completes() bool { return finishing[w.text] || making[w.text] }

func (w word) isVerb() bool {
	return w.completes() || otherVerbs[w.text] || beginnings[w.text] || len(w.text) > 4 && strings.HasSuffix(w.text, "ed")
}

func (w word) hedges() bool {
	return hedges[w.text] || w.text == "[ ]" || strings.Contains(w.text, "/") || strings.HasSuffix(w.text, "n't") || strings.HasSuffix(w.text, "'ll")
}

func (w word) isMark() bool { return strings.Contains(",:.", w.text) }
