package digest_test

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sort"
	"strings"
	"testing"

	"github.com/carryover/carryover/plugins/internal/tokens"
)

var show = flag.Bool("summaries", false, "print each summary of the evaluation, and what it got wrong")

// conversation is a model-written conversation with its model-made labels.
// A label is words that must all stand in one line of the right section.
type conversation struct {
	name   string
	labels map[string][]string
	script *script
}

func loadConversations(t testing.TB, set string) (all []conversation) {
	t.Helper()
	names, err := filepath.Glob(filepath.Join("testdata", "conversations", set, "*.txt"))
	if err != nil || len(names) == 0 {
		t.Fatalf("no conversations in %s: %v", set, err)
	}
	for _, name := range names {
		data, err := os.ReadFile(name)
		if err != nil {
			t.Fatal(err)
		}
		head, body, _ := strings.Cut(strings.ReplaceAll(string(data), "\r\n", "\n"), "\n---\n")
		c := conversation{name: filepath.Base(name), labels: map[string][]string{}, script: play(body)}
		for line := range strings.SplitSeq(head, "\n") {
			kind, label, _ := strings.Cut(line, ": ")
			c.labels[kind] = append(c.labels[kind], label)
		}
		c.labels["file"] = slices.Compact(slices.Sorted(slices.Values(append(c.labels["file"], c.script.edited...))))
		all = append(all, c)
	}
	return all
}

func (c conversation) input() string {
	if c.labels["format"][0] == "text" {
		return c.script.text.String()
	}
	return c.script.log.String()
}

type measure struct {
	label, title, section string
	// unwanted labels count against a summary that shows them.
	unwanted bool
}

var measures = []measure{
	{"file", "Edited files", "Modified Files", false},
	{"task", "Open tasks", "Next Steps", false},
	{"instruction", "Instructions, word for word", "Warnings", false},
	{"decision", "Decisions, with reasons", "Decisions Made", false},
	{"objective", "Objective", "Main Objective", false},
	{"error", "Unresolved errors", "Warnings", false},
	{"deadend", "Dead ends", "Warnings", false},
	{"finished", "Finished tasks shown as open", "Next Steps", true},
	{"reversed", "Reversed decisions shown", "Decisions Made", true},
}

func sectionOf(summary, title string) string {
	_, rest, _ := strings.Cut(summary, "## "+title+"\n")
	body, _, _ := strings.Cut(rest, "\n\n## ")
	return body
}

func hasWords(line, label string) bool {
	return !slices.ContainsFunc(strings.Fields(strings.ToLower(label)), func(word string) bool {
		return word != "=>" && !strings.Contains(strings.ToLower(line), word)
	})
}

// found reports whether text shows a label. A line that also has the words of
// one of the excuses does not count, as in "X instead of Y".
func (m measure) found(text, label string, excuses []string) bool {
	if m.label == "instruction" || m.label == "file" {
		return strings.Contains(text, strings.TrimSuffix(label, "."))
	}
	return slices.ContainsFunc(strings.Split(text, "\n"), func(line string) bool {
		return hasWords(line, label) && !slices.ContainsFunc(excuses, func(excuse string) bool { return hasWords(line, excuse) })
	})
}

// ending is the baseline: as many of the conversation's last lines as the budget holds.
func ending(text string, limit int) string {
	lines := strings.SplitAfter(text, "\n")
	first := sort.Search(len(lines), func(i int) bool { return tokens.Count(strings.Join(lines[i:], "")) <= limit })
	return strings.Join(lines[first:], "")
}

type tally struct{ total, summary, baseline int }

// scores has a tally for each label. Under "listed", total is the next steps
// shown and summary those of them that match no open task.
type scores map[string]tally

func (s scores) add(t *testing.T, c conversation, limit int) {
	t.Helper()
	summary, _ := digestOf(t, c.input()).Markdown(budget(limit))
	if count := tokens.Count(summary); count > limit {
		t.Errorf("%s: %d tokens in a budget of %d", c.name, count, limit)
	}
	baseline := ending(c.script.text.String(), limit)
	var wrong []string
	for _, m := range measures {
		excuses := map[string][]string{"finished": c.labels["task"], "reversed": c.labels["decision"]}[m.label]
		count := s[m.label]
		for _, label := range c.labels[m.label] {
			count.total++
			found := m.found(sectionOf(summary, m.section), label, excuses)
			if found {
				count.summary++
			}
			if found == m.unwanted {
				wrong = append(wrong, m.label+": "+label)
			}
			if m.found(baseline, label, excuses) {
				count.baseline++
			}
		}
		s[m.label] = count
	}
	listed := s["listed"]
	for line := range strings.Lines(sectionOf(summary, "Next Steps")) {
		if strings.HasPrefix(line, "- ") {
			listed.total++
			if !slices.ContainsFunc(c.labels["task"], func(label string) bool { return hasWords(line, label) }) {
				listed.summary++
			}
		}
	}
	s["listed"] = listed
	if *show && limit == 1000 {
		fmt.Printf("======== %s\n%swrong: %q\n", c.name, strings.ReplaceAll(summary, "\n\n", "\n"), wrong)
	}
}

func (s scores) String() string {
	table := "\n| Measure | Summary | Transcript's end |\n"
	for _, m := range measures {
		count := s[m.label]
		baseline := fmt.Sprintf("%d/%d", count.baseline, count.total)
		if m.unwanted {
			baseline = "-" // It does not say what is open.
		}
		table += fmt.Sprintf("| %s | %d/%d | %s |\n", m.title, count.summary, count.total, baseline)
	}
	return table + fmt.Sprintf("| Next steps that match no label | %d/%d | - |\n", s["listed"].summary, s["listed"].total)
}

// TestEvaluation prints the figures of docs/summaries.md. Only the tuning set
// has to meet the aims, so that nobody is led to tune on the other.
func TestEvaluation(t *testing.T) {
	for _, set := range []string{"tuning", "held-out"} {
		t.Run(set, func(t *testing.T) {
			conversations := loadConversations(t, set)
			for _, limit := range []int{1000, 250} {
				result := scores{}
				for _, c := range conversations {
					result.add(t, c, limit)
				}
				t.Logf("%d conversations, %d tokens:%s", len(conversations), limit, result)
				if set == "tuning" && limit == 1000 {
					checkAims(t, result)
				}
			}
		})
	}
}

func checkAims(t *testing.T, result scores) {
	t.Helper()
	for label, percent := range map[string]int{"file": 100, "task": 90, "instruction": 90, "decision": 90} {
		if count := result[label]; count.summary*100 < count.total*percent {
			t.Errorf("%s: recalled %d of %d, and the aim is %d%%", label, count.summary, count.total, percent)
		}
	}
	if shown := result["finished"].summary; shown > 0 {
		t.Errorf("%d finished tasks are shown as open", shown)
	}
}
