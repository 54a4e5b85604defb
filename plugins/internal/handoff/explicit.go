package handoff

import (
	"fmt"
	"slices"
	"strings"

	"github.com/carryover/carryover/plugins/internal/lazy"
	"github.com/carryover/carryover/plugins/internal/prose"
)

// said is someone's sentence. Its speaker is empty where the text has no labels.
type said struct {
	text, speaker string
	turn          int
}

func (s said) String() string {
	if s.speaker == "" {
		return Clean(s.text, longestItem)
	}
	return fmt.Sprintf("%s (%s, turn %d)", Clean(s.text, longestItem), s.speaker, max(s.turn, 1))
}

type message struct {
	said
	// afterTools says that the session had called a tool by then.
	afterTools bool
}

// mostPicked is how many bytes of messages are held from a conversation's start, and as many from its end.
const mostPicked = 512 << 10

// messages are those that are searched for what is explicit, which is slow.
type messages struct {
	first, last         []message
	firstSize, lastSize int
	// skipped says that there were more in between.
	skipped bool
}

func (m *messages) add(next message) {
	if m.firstSize < mostPicked {
		m.first, m.firstSize = append(m.first, next), m.firstSize+len(next.text)+1
		return
	}
	for m.last, m.lastSize = append(m.last, next), m.lastSize+len(next.text)+1; m.lastSize > mostPicked; m.last = m.last[1:] {
		m.lastSize, m.skipped = m.lastSize-len(m.last[0].text)-1, true
	}
}

func (m *messages) dropAfter(turn int) {
	later := func(held message) bool { return held.turn > turn }
	m.first, m.last = slices.DeleteFunc(m.first, later), slices.DeleteFunc(m.last, later)
}

// explicit is what a conversation's messages say in so many words.
type explicit struct {
	decisions []said
	// steps and blockers are those of the last message that named any.
	steps, blockers []said
	// changed are the files that messages report as changed.
	changed fileList
}

func (c *Conversation) explicit() *explicit {
	if c.picked == nil {
		c.picked = &explicit{}
		for _, m := range slices.Concat(c.messages.first, c.messages.last) {
			c.picked.pick(m)
		}
	}
	return c.picked
}

// fileName matches a path, or a name with a usual ending: "example.com" and "user.name" are no files.
var fileName = lazy.Pattern("(?:^|[\\s`(\\[])((?:[\\w.@-]+/)+[\\w.@-]+\\.[a-z][a-z0-9]{0,5}|[\\w@-]+(?:\\.[\\w-]+)*\\.(?:" +
	"go|mod|py|[cm]?[jt]sx?|rs|rb|java|kts?|swift|[ch]|cc|[ch]pp|cs|php|exs?|dart|lua|sh|sql|proto|tf|vue|svelte|html|s?css|mdx?|txt|csv|json|ya?ml|toml|xml|ini|lock))\\b")

const namedLikeFiles = "Node.js Next.js Nuxt.js Vue.js React.js Express.js"

func (e *explicit) pick(m message) {
	lists := prose.Pick(m.text)
	from := func(texts []string) (all []said) {
		for _, text := range texts {
			all = append(all, said{text, m.speaker, m.turn})
		}
		return all
	}
	e.decisions = append(e.decisions[max(0, len(e.decisions)-mostSaid):], from(lists.Decisions)...)
	// In a session with tools, whatever was said before the last message has had its chance to be done.
	if len(lists.Steps) > 0 || m.afterTools {
		e.steps = from(lists.Steps)
	}
	if len(lists.Blockers) > 0 || m.afterTools {
		e.blockers = from(lists.Blockers)
	}
	for _, done := range lists.Done {
		for _, match := range fileName().FindAllStringSubmatch(done, -1) {
			if !isAny(match[1], namedLikeFiles) {
				e.changed.touch(strings.Clone(match[1]), false)
			}
		}
	}
}
