package text

import (
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"github.com/carryover/carryover/plugins/internal/lazy"
)

// Checklist decides which of its items an accomplishment completes. The whole
// accomplishment must have one of these forms:
//
//	TITLE
//	TITLE is done
//	Implemented TITLE, TITLE and TITLE
//	Implemented TITLE with a few plain words
//
// To miss a finished item is better than to tick an open one, so any other
// wording completes nothing. The zero value is an empty list.
type Checklist struct {
	names []itemName
}

// itemName is one way to say an item.
type itemName struct {
	words []string
	item  int
}

const (
	// Both limits are in words. A longer accomplishment is never a plain case.
	longestAccomplishment = 100
	longestMeans          = 4
)

// Add puts an item on the list under a number. The description may be empty.
func (c *Checklist) Add(item int, title, description string, isSubItem bool) {
	words := phraseWords(title)
	// A sub-item of one word, such as "Google", means nothing without its parent.
	if len(words) == 0 || len(words) == 1 && isSubItem {
		return
	}
	c.names = append(c.names, itemName{words, item}, itemName{slices.Concat(words, phraseWords(description)), item})
	if len(words) > 1 && making[words[0]] { // "Add dark mode" is also "Dark mode", and "Dark mode added"
		c.names = append(c.names, itemName{words[1:], item}, itemName{slices.Concat(words[1:], words[:1]), item})
	}
}

// CompletedBy returns, for each thing that the accomplishment completes, the items of that name.
func (c *Checklist) CompletedBy(accomplishment string) [][]int {
	said := phraseWords(accomplishment)
	if len(said) > longestAccomplishment {
		return nil
	}
	verb := ""
	for ; len(said) > 0; said = said[1:] {
		if completed := c.listed(said, verb); completed != nil {
			return completed
		}
		if making[said[0]] || finishing[said[0]] {
			verb = said[0]
		} else if !fillers[said[0]] {
			break
		}
	}
	return nil
}

// listed reads what follows the verb, which may be empty: titles, and then an ending.
func (c *Checklist) listed(said []string, verb string) (completed [][]int) {
	for {
		length, items := c.longest(said)
		if length == 0 || making[verb] && !slices.ContainsFunc(said[:length], func(word string) bool { return !endless[word] }) {
			return nil
		}
		completed, said = append(completed, items), said[length:]
		if verb == "" || len(said) == 0 || !isJoint(said[0]) {
			break
		}
		for len(said) > 0 && isJoint(said[0]) {
			said = said[1:]
		}
	}
	for ; len(said) > 0 && (fillers[said[0]] || finishing[said[0]] || said[0] == "implemented"); said = said[1:] {
		if !fillers[said[0]] {
			verb = said[0]
		} else if len(said) == 1 && verb == "" {
			return nil
		}
	}
	if len(said) > 0 && (verb == "" || !isMeans(said)) {
		return nil
	}
	return completed
}

func isJoint(word string) bool { return word == "," || word == "and" }

// isMeans recognises an ending such as "with range requests". A common word, such as "but", "no" or "only", rules it out.
func isMeans(said []string) bool {
	return means[said[0]] && len(said) <= 1+longestMeans && !slices.ContainsFunc(said[1:], func(word string) bool {
		return Common(word) || standIns[word] || !unicode.IsLetter([]rune(word + " ")[0])
	})
}

// longest returns the length of the longest name with which said begins, and the items of that name.
func (c *Checklist) longest(said []string) (length int, items []int) {
	for _, name := range c.names {
		size := len(name.words)
		if size < length || size > len(said) || !slices.EqualFunc(name.words, said[:size], isInflection) {
			continue
		}
		if size > length {
			length, items = size, nil
		}
		if len(items) == 0 || items[len(items)-1] != name.item {
			items = append(items, name.item)
		}
	}
	return length, items
}

// phraseToken is a word, a comma or colon, or a mark that casts doubt.
var phraseToken = lazy.Pattern(`[\pL\pM\pN]+(?:['’./][\pL\pN]+)*[+#]*|[,:;?%&…❌🚧⏳⚠]|~~|\[ \]`)

// phraseWords drops articles, markup and dashes, and puts the rest in lower case.
func phraseWords(s string) (all []string) {
	for _, found := range phraseToken().FindAllString(strings.ReplaceAll(strings.ToLower(norm.NFC.String(s)), "...", "…"), -1) {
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

// isInflection reports whether two words differ at most as a plural or a past does. The stem alone would also
// take "fixing" for "fixed", and "authors" for "authorization".
func isInflection(one, other string) bool {
	shared := 0
	for shared < min(len(one), len(other)) && one[shared] == other[shared] {
		shared++
	}
	inflects := func(word string) bool { return len(word) == shared || inflections[word[shared:]] }
	return one == other || inflects(one) && inflects(other) && Stem(one) == Stem(other)
}

var (
	inflections = SetOf("s es d ed y ies ied")
	// finishing verbs say that nothing is left; making verbs only that something now exists.
	finishing = SetOf("completed complete finished shipped delivered done landed released launched")
	making    = SetOf("implemented implement added add built build created create wrote write setup")
	// fillers may stand beside a title without changing what is said of it.
	fillers = SetOf("i we i've we've have has is are was been now also fully successfully new feat feature support")
	// means begin a few words on how a thing was done.
	means = SetOf("with using via")
	// standIns are means that leave the real work undone, and words that say so.
	standIns = SetOf(`mock mocks mocked stub stubs stubbed fake dummy placeholder placeholders hardcoded temporary partial basic minimal limited
		bug bugs issues errors failures failing broken flaky missing pending remaining left disabled reverted todo todos wip without except`)
	// endless titles are never finished by adding to them.
	endless = SetOf("test tests testing unit integration e2e docs documentation examples logging fixes bug")
)
