package brief

import (
	"slices"
	"strings"
	"unicode"

	"github.com/carryover/carryover/plugins/internal/digest"
)

// Done is finished work, against which open steps are checked. A step that
// stays open costs a glance, and one that is wrongly dropped is lost. The zero
// value is none.
type Done struct {
	progress digest.Progress
	texts    []string
}

// Add takes in accomplishments.
func (d *Done) Add(accomplishments ...string) {
	d.progress.Add(accomplishments...)
	d.texts = append(d.texts, accomplishments...)
}

// makingVerbs ask for no more than that a thing exists or works.
var makingVerbs = strings.Fields("add build complete create do finish fix implement make set write")

// Finishes reports whether the work completes a step. Work on the same thing is
// not enough where the step has a verb of its own: "Added the emails" leaves
// "Translate the emails" open.
func (d *Done) Finishes(step string) bool {
	const stemLength = 4
	words := strings.FieldsFunc(strings.ToLower(step), func(r rune) bool { return !unicode.IsLetter(r) })
	if finished := d.progress.Finishes(step); !finished || len(words) == 0 || slices.Contains(makingVerbs, words[0]) {
		return finished
	}
	verb := []rune(words[0])
	stem := string(verb[:min(len(verb), stemLength)])
	return digest.NewProgress(keep(d.texts, func(text string) bool { return strings.Contains(strings.ToLower(text), stem) })...).Finishes(step)
}
