package digest

import (
	"slices"
	"strings"

	"github.com/carryover/carryover/plugins/internal/transcript"
)

// standing is how a task came to be open, which decides what can close it.
type standing uint8

const (
	// announced is the agent's "now I'll ...". It lapses when the agent reports back.
	announced standing = iota
	// asked is a request, or a step of a plan. Signs that it was done close it.
	asked
	// parked was put off, or said to be unfinished. Only a report closes it.
	parked
	// onList is in the agent's task list, which closes it.
	onList
)

type task struct {
	item
	standing standing
	closed   bool
	// cancelled tasks stay closed though the agent's list still has them.
	cancelled bool
	// creates marks "add tests", which passing tests do not finish.
	creates bool
	inHand  bool
	// turn is when it was last asked for, and message when it was last said to be open.
	turn, message int
}

// taskBoard holds the open tasks, and closed ones as long as there is room:
// a report about a closed task must not close another that is like it.
type taskBoard struct {
	tasks []*task
	// message numbers the message being read.
	message int
	lost    int
}

func (b *taskBoard) len() int { return len(b.tasks) }

// add opens a task, or renews the one that it words differently.
func (b *taskBoard) add(wording phrase, text string, how standing, turn int) *task {
	wanted := wording.main().terms()
	if wanted.len() == 0 {
		wanted = wording.terms()
	}
	if wanted.len() == 0 {
		return nil
	}
	if same := b.find(wanted, how, turn); same != nil {
		if how != announced && same.standing != onList {
			if same.standing == announced || wording.imperative() && wanted.len() > same.terms.len() && wanted.shared(same.terms) == same.terms.len() {
				same.item = item{strings.Clone(text), wanted}
			}
			same.standing, same.message = how, b.message
		}
		if how == asked {
			same.turn = turn
		}
		return same
	}
	added := &task{item: item{strings.Clone(text), wanted}, standing: how, creates: wording.starts(creating), turn: turn, message: b.message}
	b.push(added)
	return added
}

func (b *taskBoard) find(wanted terms, how standing, turn int) (best *task) {
	for _, t := range b.tasks {
		// Two items of one message are two tasks, however alike.
		sibling := t.message == b.message && t.turn == turn && t.standing == how && (t.terms.within(wanted) < 1 || wanted.within(t.terms) < 1)
		if !t.closed && t.terms.mask&wanted.mask != 0 && !sibling && sameTask(t.terms, wanted) && (best == nil || t.terms.shared(wanted) > best.terms.shared(wanted)) {
			best = t
		}
	}
	return best
}

func sameTask(a, b terms) bool {
	shared := a.shared(b)
	if !a.resembles(b) && (shared == 0 || shared < min(a.len(), b.len())) {
		return false
	}
	return aspects().shared(a) == aspects().shared(b) && (shared > 1 || a.resembles(b) || aspects().shared(a) == 0)
}

func (b *taskBoard) push(added *task) {
	if len(b.tasks) >= maxItems {
		oldest := slices.IndexFunc(b.tasks, func(t *task) bool { return t.closed })
		if oldest < 0 {
			oldest, b.lost = 0, b.lost+1
		}
		b.tasks = slices.Delete(b.tasks, oldest, oldest+1)
	}
	b.tasks = append(b.tasks, added)
}

// report closes the tasks that a statement of finished work is about.
// onlyWorks marks one that says that something works, not that it was made.
func (b *taskBoard) report(work terms, onlyWorks bool) {
	for _, t := range b.tasks {
		if t.closed || t.terms.mask&work.mask == 0 || onlyWorks && t.creates && aspects().shared(t.terms) > 0 {
			continue
		}
		justParked := t.standing == parked && t.message == b.message
		t.closed = !justParked && (completes(work, t.terms) || t.standing != onList && b.suggests(work, t))
	}
}

// suggests reports whether work is probably t: it has enough of t's terms,
// and no other task explains them better.
func (b *taskBoard) suggests(work terms, t *task) bool {
	shared, share := t.terms.shared(work), t.terms.within(work)
	enough := share >= 0.5 && (shared > 1 || t.standing != parked || aspects().shared(t.terms) == 0) || t.standing != parked && (shared > 1 || share >= 1.0/3)
	if !enough || aspects().shared(t.terms.without(work)) > 0 || aspects().shared(t.terms) == shared && t.terms.len() > shared && work.len() > shared {
		return false
	}
	common := t.terms.without(t.terms.without(work))
	return !slices.ContainsFunc(b.tasks, func(other *task) bool {
		return other != t && other.standing != announced && common.mask&^other.terms.mask == 0 && common.within(other.terms) == 1 &&
			(other.terms.within(work) > share || other.terms.shared(work) > shared)
	})
}

// finishAll is "all done": whatever was asked for in this turn is closed.
func (b *taskBoard) finishAll(turn int) {
	for _, t := range b.tasks {
		t.closed = t.closed || t.standing == announced || t.standing == asked && t.turn >= turn-1
	}
}

// settle closes what a turn in which the agent reported back has dealt with.
func (b *taskBoard) settle(ended turn, number int) {
	var current []*task
	for _, t := range b.tasks {
		if t.turn == number && t.standing != announced && t.standing != onList && (t.standing == asked || t.message < b.message) {
			current = append(current, t)
		}
		if t.standing == announced && t != ended.next {
			t.closed = true
		}
	}
	if !ended.delivered || ended.setback {
		return
	}
	for _, t := range current {
		if t.standing == asked && !t.closed && t != ended.next {
			t.closed = len(current) == 1 || b.suggests(ended.evidence, t)
		}
	}
}

// cancel closes the tasks that subject names, or with no subject those of the turn before.
func (b *taskBoard) cancel(subject terms, turn int) {
	best := 0
	for _, t := range b.tasks {
		if !t.closed {
			best = max(best, t.terms.shared(subject))
		}
	}
	for _, t := range b.tasks {
		named := best > 0 && t.terms.shared(subject) == best && (best*2 >= subject.len() || best*2 >= t.terms.len())
		if !t.closed && t.message != b.message && (named || subject.len() == 0 && t.turn == turn-1 && t.standing != parked) {
			t.closed, t.cancelled = true, true
		}
	}
}

// replaceList takes in the agent's task list.
func (b *taskBoard) replaceList(list []transcript.Task, turn int) {
	earlier := map[string]*task{}
	b.tasks = slices.DeleteFunc(b.tasks, func(t *task) bool {
		if t.standing == onList {
			earlier[t.text] = t
		}
		return t.standing == onList
	})
	for _, entry := range list {
		t := earlier[entry.Text]
		if t == nil {
			t = &task{item: newItem(entry.Text), standing: onList, turn: turn}
		}
		newlyDone := entry.Status == transcript.Completed && (!t.closed || earlier[entry.Text] == nil)
		t.closed, t.inHand = !entry.Open() || t.cancelled, entry.Status == transcript.InProgress
		b.push(t)
		if newlyDone {
			b.reportListed(t)
		}
	}
}

// reportListed closes what a ticked item of the list stands for, outside the list.
func (b *taskBoard) reportListed(ticked *task) {
	for _, t := range b.tasks {
		if !t.closed && t.standing != onList && t.terms.mask&ticked.terms.mask != 0 {
			t.closed = completes(ticked.terms, t.terms) || t.standing != parked && b.suggests(ticked.terms, t)
		}
	}
}

func (b *taskBoard) openSince(turn int) bool {
	return slices.ContainsFunc(b.tasks, func(t *task) bool { return !t.closed && t.turn >= turn && t.standing != announced })
}

// open lists the open tasks: those in hand, then the rest, then those that were put off.
func (b *taskBoard) open(turn int) []string {
	var all []*task
	var lastAnnounced *task
	for _, t := range b.tasks {
		onTheList := t.standing != onList && slices.ContainsFunc(b.tasks, func(other *task) bool {
			return other.standing == onList && !other.closed && t.terms.within(other.terms) >= 0.75
		})
		switch {
		case t.closed || onTheList:
		case t.standing == announced:
			lastAnnounced = t
		default:
			all = append(all, t)
		}
	}
	if lastAnnounced != nil {
		all = append(all, lastAnnounced)
	}
	order := func(t *task) int {
		switch {
		case t.inHand:
			return 0
		case t.standing == announced:
			return 1
		case t.standing == onList || t.standing == asked && t.turn == turn:
			return 2
		}
		return 3
	}
	slices.SortStableFunc(all, func(a, b *task) int { return order(a) - order(b) })
	wordings := make([]string, len(all))
	for i, t := range all {
		wordings[i] = t.text
	}
	return wordings
}

func (b *taskBoard) lastAdded() *task {
	if len(b.tasks) == 0 {
		return nil
	}
	return b.tasks[len(b.tasks)-1]
}

// hasOpen reports whether an earlier message left the same task open.
func (b *taskBoard) hasOpen(wanted item) bool {
	return slices.ContainsFunc(b.tasks, func(t *task) bool {
		return !t.closed && t.message < b.message && (t.text == wanted.text || t.terms.within(wanted.terms) == 1 && wanted.terms.within(t.terms) == 1)
	})
}
