package contextfile

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/carryover/carryover/plugins/internal/markdown"
	"github.com/carryover/carryover/plugins/internal/record"
	"github.com/carryover/carryover/plugins/internal/secrets"
	"github.com/carryover/carryover/plugins/internal/text"
	"github.com/carryover/carryover/plugins/sessions/agentos"
)

const (
	stateTitle  = "Project state"
	lastSession = "- Last session: "
	bySeparator = ", by "
	rulesTitle  = "Remembered rules"
	notice      = "Carryover rewrites this block. Add rules outside it, and change a shared rule in the file that it comes from."

	// Every agent reads the state at every start, so it is bounded. Lengths are in characters.
	listItems      = 5
	ruleItems      = 50
	ruleLength     = 1000
	itemLength     = 200
	overviewLength = 400
	stackNames     = 12
)

var workTitles = [...]string{"Recent work", "Decisions", "Blockers", "Next steps", "Tasks", rulesTitle}

// rulesList is the place of the remembered rules in workTitles.
const rulesList = len(workTitles) - 1

// work is the latest session as a block shows it: list items, by workTitles.
type work struct {
	date  time.Time
	by    string
	lists [len(workTitles)][]string
}

func newWork(from Work) work {
	w := work{date: from.Date.Truncate(time.Second), by: phrase(markdown.Inert(from.By), itemLength)}
	for i, texts := range [...][]string{from.Recent, from.Decisions, from.Blockers, from.NextSteps, from.Tasks, from.Rules} {
		most, length := listItems, itemLength
		if i == rulesList {
			most, length = ruleItems, ruleLength
		}
		seen := keys{"": true}
		for _, said := range texts {
			key := text.OneLine(said)
			if !seen[key] && len(w.lists[i]) < most {
				w.lists[i] = append(w.lists[i], "- "+phrase(markdown.Inert(record.Shown(said)), length))
			}
			seen[key] = true
		}
		if more := len(seen) - 1 - most; more > 0 {
			w.lists[i] = append(w.lists[i], fmt.Sprintf("- … and %d more, in `.agent-os/sessions/`", more))
		}
	}
	return w
}

// phrase makes one bounded line of text, which can neither forge a marker nor make a client load a file.
func phrase(line string, length int) string {
	return disableImports(markdown.Inert(text.Shorten(line, length)), func(string) bool { return true })
}

// work reads back the lines of the state that Carryover wrote, and none that was typed.
func (d *document) work() work {
	w := work{date: d.stamp.session}
	list := -1
	for _, u := range d.inside {
		written, _ := d.splitTyped(u)
		switch {
		case written.text == "":
		case u.kind == heading && len(u.under) > 0 && strings.HasPrefix(u.under[len(u.under)-1].text, sourcePrefix):
			return w
		case u.kind == heading:
			list = slices.IndexFunc(workTitles[:], func(name string) bool { return u.key == "# "+name })
		case u.kind == item && list < 0 && strings.HasPrefix("- "+written.key, lastSession):
			_, w.by, _ = strings.Cut(written.key, bySeparator)
		case u.kind == item && list >= 0:
			w.lists[list] = append(w.lists[list], "- "+written.key)
		}
	}
	return w
}

// rulesAmong returns those of the list items that w has as rules.
func (w work) rulesAmong(items []string) []string {
	return slices.DeleteFunc(slices.Clone(items), func(text string) bool {
		return !slices.Contains(w.lists[rulesList], "- "+keyOf(item, text))
	})
}

func (w work) size() int { return len(slices.Concat(w.lists[:]...)) }

// keptWork returns the newest work that is shown in a block whose text may go into f. Of equally new ones it takes the longest.
func (s *set) keptWork(f *file) work {
	var best work
	for _, other := range s.files {
		if other.doc == nil || !mayReceive(f, other) {
			continue
		}
		if w := other.doc.work(); w.date.After(best.date) || w.date.Equal(best.date) && w.size() > best.size() {
			best = w
		}
	}
	return best
}

// state writes the first part of a block, under its title.
func (s *set) state(f *file, w work) []string {
	var parts []string
	facts := productFacts(s.product, func(source string) bool { return f.ignored || !s.ignored[source] })
	if !w.date.IsZero() {
		facts = append(facts, strings.TrimSuffix(lastSession+w.date.Format(time.DateOnly)+bySeparator+w.by, bySeparator))
	}
	if len(facts) > 0 {
		parts = append(parts, strings.Join(facts, "\n"))
	}
	for i, list := range w.lists {
		if len(list) > 0 {
			parts = append(parts, "### "+workTitles[i], strings.Join(list, "\n"))
		}
	}
	if parts == nil {
		return []string{"No session has been closed yet."}
	}
	return parts
}

func productFacts(product agentos.Product, mayShow func(source string) bool) []string {
	var facts []string
	add := func(source, label, text string, length int) {
		if text != "" && mayShow(source) {
			text, _ = secrets.Redact(text)
			facts = append(facts, "- "+label+": "+phrase(text, length))
		}
	}
	add(product.Mission, "Overview", product.Overview, overviewLength)
	add(product.TechStack, "Stack", strings.Join(product.Stack[:min(len(product.Stack), stackNames)], ", "), overviewLength)
	add(product.Roadmap, "Roadmap", product.Phase, itemLength)
	if product.Total > 0 {
		add(product.Roadmap, "Progress", fmt.Sprintf("%d of %d roadmap items done (%d%%)", product.Done, product.Total, 100*product.Done/product.Total), itemLength)
	}
	add(product.Roadmap, "Next on the roadmap", strings.Join(product.Next, "; "), itemLength)
	return facts
}
