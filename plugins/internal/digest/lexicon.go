package digest

import (
	"embed"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"sync"
)

//go:embed cues/*.txt
var cueFiles embed.FS

// cue is a set of word classes. cues/en.txt describes them.
type cue uint64

const (
	stop cue = 1 << iota
	determiner
	pronoun
	filler
	subject
	auxiliary
	negation
	and
	but
	subordinate
	hedge
	past
	gerund
	action
	looking
	done
	working
	everything
	changed
	present
	unfinished
	later
	taskLead
	request
	intent
	offer
	blocked
	failing
	fault
	still
	tried
	futile
	decided
	choosing
	proposed
	because
	purpose
	rejected
	reversal
	cancel
	command
	rule
	permission
	pivot
	assent
	nothing
	general
	creating
	addition
	adopting
	deleting
	comparison
	habit
	universal
	yet
	relative
	ambiguous
	ordinal
	untouched
	verdict
	unsolved
	step
	leftOver
	needing
)

var cueNames = map[string]cue{
	"stop": stop, "determiner": determiner, "pronoun": pronoun, "filler": filler, "subject": subject,
	"auxiliary": auxiliary, "negation": negation, "and": and, "but": but, "subordinate": subordinate,
	"hedge": hedge, "past": past, "gerund": gerund, "action": action, "looking": looking, "done": done,
	"working": working, "everything": everything, "changed": changed, "present": present,
	"unfinished": unfinished, "later": later, "task": taskLead, "request": request, "intent": intent,
	"offer": offer, "blocked": blocked, "failing": failing, "fault": fault, "still": still, "tried": tried,
	"futile": futile, "decided": decided, "choosing": choosing, "proposed": proposed, "because": because,
	"purpose": purpose, "rejected": rejected, "reversal": reversal, "cancel": cancel, "command": command,
	"rule": rule, "permission": permission, "pivot": pivot, "assent": assent, "nothing": nothing, "general": general,
	"creating": creating, "addition": addition, "adopting": adopting, "deleting": deleting, "comparison": comparison,
	"habit": habit, "universal": universal, "yet": yet, "relative": relative, "ambiguous": ambiguous, "ordinal": ordinal, "untouched": untouched,
	"verdict": verdict, "unsolved": unsolved, "step": step, "left over": leftOver, "needing": needing,
}

// section is what a heading says of the text below it.
type section uint8

const (
	noSection section = iota
	doneSection
	decisionSection
	blockerSection
	nextSection
	planSection
	objectiveSection
	fileSection
	ruleSection
	warningSection
	resumeSection
	optionSection
)

var sectionNames = map[string]section{
	"done": doneSection, "decisions": decisionSection, "blockers": blockerSection, "next": nextSection,
	"plan": planSection, "objective": objectiveSection, "files": fileSection, "rules": ruleSection,
	"warnings": warningSection, "resume": resumeSection, "options": optionSection,
}

// node is a word in a tree of phrases.
type node struct {
	cues cue
	next map[string]*node
}

type ending struct {
	text string
	cues cue
}

// lexicon is all the cue files, compiled.
type lexicon struct {
	// words has, for a first word, its tree in each language, or nil.
	words    map[string][]*node
	endings  [][]ending
	headings map[string]section
	synonyms map[string]string
	suffixes []string // longest first
	// ordinals gives a phrase of that class its place in a list, from 0.
	ordinals map[string]int
}

var vocabulary = sync.OnceValue(func() *lexicon {
	lex, err := loadLexicon(cueFiles)
	if err != nil {
		panic(err) // The files are embedded, and every test loads them.
	}
	return lex
})

func loadLexicon(files fs.FS) (*lexicon, error) {
	names, err := fs.Glob(files, "cues/*.txt")
	if err != nil {
		return nil, err
	}
	lex := &lexicon{
		words: map[string][]*node{}, endings: make([][]ending, len(names)),
		headings: map[string]section{}, synonyms: map[string]string{}, ordinals: map[string]int{},
	}
	for language, name := range names {
		data, err := fs.ReadFile(files, name)
		if err != nil {
			return nil, err
		}
		class, row := "", 0
		for number, line := range strings.Split(string(data), "\n") {
			switch line = strings.TrimSpace(line); {
			case line == "" || line[0] == '#':
			case line[0] == '[':
				class, row = strings.Trim(line, "[]"), 0
			default:
				if err := lex.addLine(language, class, row, line); err != nil {
					return nil, fmt.Errorf("%s:%d: %w", name, number+1, err)
				}
				row++
			}
		}
	}
	slices.SortStableFunc(lex.suffixes, func(a, b string) int { return len(b) - len(a) })
	return lex, nil
}

func (lex *lexicon) addLine(language int, class string, row int, line string) error {
	entries := strings.Split(line, ",")
	heading := sectionNames[strings.TrimPrefix(class, "heading ")]
	for _, entry := range entries {
		switch entry = strings.TrimSpace(entry); {
		case entry == "":
		case class == "suffixes":
			lex.suffixes = append(lex.suffixes, entry)
		case class == "synonyms":
			lex.synonyms[entry] = strings.TrimSpace(entries[0])
		case strings.HasPrefix(class, "heading ") && heading != noSection:
			for _, text := range expand(entry) {
				lex.headings[strings.Join(keys(text), " ")] = heading
			}
		case cueNames[class] == 0:
			return fmt.Errorf("unknown class [%s]", class)
		case entry[0] == '-':
			lex.endings[language] = append(lex.endings[language], ending{entry[1:], cueNames[class]})
		default:
			for _, text := range expand(entry) {
				lex.addPhrase(language, keys(text), cueNames[class])
				if cueNames[class] == ordinal {
					lex.ordinals[strings.Join(keys(text), " ")] = row
				}
			}
		}
	}
	return nil
}

func (lex *lexicon) addPhrase(language int, words []string, class cue) {
	if len(words) == 0 {
		return
	}
	if lex.words[words[0]] == nil {
		lex.words[words[0]] = make([]*node, len(lex.endings))
	}
	trees := lex.words[words[0]]
	if trees[language] == nil {
		trees[language] = &node{}
	}
	at := trees[language]
	for _, word := range words[1:] {
		if at.next == nil {
			at.next = map[string]*node{}
		}
		if at.next[word] == nil {
			at.next[word] = &node{}
		}
		at = at.next[word]
	}
	at.cues |= class
}

// expand turns "a|b c" into "a c" and "b c".
func expand(entry string) []string {
	texts := []string{""}
	for field := range strings.FieldsSeq(entry) {
		var longer []string
		for choice := range strings.SplitSeq(field, "|") {
			for _, text := range texts {
				longer = append(longer, text+" "+choice)
			}
		}
		texts = longer
	}
	return texts
}

// byEnding gives the classes that a word has for its ending alone.
func (lex *lexicon) byEnding(language int, key string) cue {
	for _, ending := range lex.endings[language] {
		if len(key) >= len(ending.text)+2 && strings.HasSuffix(key, ending.text) {
			return ending.cues
		}
	}
	return 0
}

// heading says what a heading or a label announces. The longest known phrase
// in it decides, and in a long one only a phrase at either end counts.
func (lex *lexicon) heading(text string) (found section, whole bool) {
	words := keys(text)
	for length := min(len(words), 5); length > 0; length-- {
		for i := 0; i+length <= len(words); i++ {
			found := lex.headings[strings.Join(words[i:i+length], " ")]
			if found != noSection && (len(words) <= 4 || i == 0 || i+length == len(words) || found == optionSection) {
				return found, length == len(words)
			}
		}
	}
	return noSection, false
}
