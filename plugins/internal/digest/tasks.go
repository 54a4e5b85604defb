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
	// requested marks what the person asked for in so many words, and implied what they only agreed to.
	requested, implied bool
	// goal marks the request that sums up the objective. Its steps stand for it once work has begun.
	goal bool
	// file is the one that the task is to create, and command the one that it is to run.
	file, command string
	// number is the task's in the last numbered list, or 0.
	number int
	// whole is the wording of the list that the task is an item of, if any.
	whole *string
	// turn is when it was last asked for, and message when it was last said to be open.
	turn, message int
}

// taskBoard holds the open tasks, and closed ones as long as there is room:
// a report about a closed task must not close another that is like it.
type taskBoard struct {
	tasks []*task
	// message numbers the message being read.
	message int
	// reportedIn is the last turn in which a report closed a task.
	reportedIn int
	// number is that of the list item being read, or 0.
	number int
	lost   int
}

func (b *taskBoard) len() int { return len(b.tasks) }

// add opens a task, or renews the one that it words differently. It gives nil
// for a wording that names nothing, such as "fix it".
func (b *taskBoard) add(wording phrase, text string, how standing, turn int) *task {
	wanted := wording.main().terms()
	if at := wording.index(negation); at >= 0 && wording.after(at).starts(looking) { // "I haven't looked at X" is about X.
		wanted = wanted.without(wording.after(at).upTo(1).terms())
	}
	if wanted.len() == 0 {
		wanted = wording.terms()
	}
	if wanted.len() == 0 {
		return nil
	}
	same := b.find(wanted, wording.imperative(), how)
	if named := b.numbered(wording); len(named) > 0 {
		same = named[0]
	}
	if same == nil {
		added := &task{item: item{strings.Clone(text), wanted}, standing: how, creates: wording.starts(creating), turn: turn, message: b.message}
		added.file, added.command = wording.object()
		b.push(added)
		b.giveNumber(added)
		return added
	}
	if how != announced && same.standing != onList {
		if same.standing == announced || wording.imperative() && wanted.len() > same.terms.len() && same.terms.within(wanted) == 1 {
			same.item = item{strings.Clone(text), wanted}
		}
		same.standing, same.message, same.goal = how, b.message, same.goal && how != parked
	}
	b.giveNumber(same)
	if how == asked {
		same.turn = turn
	}
	return same
}

// addAll adds each of the things that a wording lists.
func (b *taskBoard) addAll(wording phrase, how standing, turn int) (added []*task) {
	parts := wording.listed()
	if each := wording.items(true); len(each) > len(parts) && !slices.ContainsFunc(each, func(part phrase) bool { return b.named(part.terms()) == nil }) {
		parts = each // "do signing and retries", when both are open
	}
	whole := strings.Clone(wording.String())
	for i, part := range parts {
		text := part.String()
		if i > 0 && wording.starts(creating) && parts[0].starts(creating) && !part.imperative() {
			text = wording.upTo(1).String() + " " + text
		}
		if t := b.add(part, text, how, turn); t != nil {
			if len(parts) > 1 && t.text == text && t.whole == nil {
				t.whole, t.creates = &whole, wording.starts(creating)
			}
			added = append(added, t)
		}
	}
	return added
}

func (b *taskBoard) find(wanted terms, imperative bool, how standing) (best *task) {
	for _, t := range b.tasks {
		if t.closed || t.terms.mask&wanted.mask == 0 {
			continue
		}
		shared := t.terms.shared(wanted)
		equal := shared == wanted.len() && shared == t.terms.len()
		// Two items of one message are two tasks, however alike.
		sibling := t.message == b.message && t.standing == how
		sameKind := aspects().shared(t.terms) == aspects().shared(wanted) || shared == wanted.len() && shared > 1 && !imperative
		alike := sameKind && !sibling && !t.goal && (shared == wanted.len() || t.terms.resembles(wanted))
		if (equal || alike) && (best == nil || shared > best.terms.shared(wanted)) {
			best = t
		}
	}
	return best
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
func (b *taskBoard) report(work terms, onlyWorks bool, turn int) {
	for _, t := range b.tasks {
		if t.closed || t.terms.mask&work.mask == 0 || onlyWorks && t.creates && aspects().shared(t.terms) > 0 {
			continue
		}
		justParked := t.standing == parked && t.message == b.message
		t.closed = !justParked && (completes(work, t.terms) || t.standing != onList && b.suggests(work, t))
		if t.closed && t.standing != announced {
			b.reportedIn = turn
		}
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
		return other != t && other.standing != announced && !other.goal && common.mask&^other.terms.mask == 0 && common.within(other.terms) == 1 &&
			(other.terms.within(work) > share || other.terms.shared(work) > shared)
	})
}

// made closes the tasks to create a file that a report of changes names.
func (b *taskBoard) made(report string) {
	for _, t := range b.tasks {
		t.closed = t.closed || t.file != "" && t.message != b.message && mentions(report, t.file)
	}
}

// handOver closes this turn's request for a text, which follows a line such as "Here is the PR description:".
func (b *taskBoard) handOver(lead terms, turn int) {
	for _, t := range b.tasks {
		t.closed = t.closed || t.requested && t.creates && t.turn == turn && lead.within(t.terms) == 1 && t.terms.within(lead) >= 0.5
	}
}

// performed closes the task that a deed names by its verb: "I ran the backfill" for "backfill the invoices".
func (b *taskBoard) performed(deed terms) {
	for _, t := range b.tasks {
		if !t.closed && t.message != b.message && deed.within(t.terms) == 1 {
			wording := parse(t.text)
			t.closed = wording.imperative() && wording.firstTerms().shared(deed) > 0
		}
	}
}

// ran closes the tasks to run a command, which has succeeded.
func (b *taskBoard) ran(command string) {
	for _, t := range b.tasks {
		t.closed = t.closed || t.command != "" && t.standing != parked && t.command == command
	}
}

// finishAll is "all done": whatever was asked for in this turn is closed.
func (b *taskBoard) finishAll(turn int) {
	for _, t := range b.tasks {
		t.closed = t.closed || t.standing == announced || t.standing == asked && t.turn >= turn-1
	}
}

// settle closes what a turn in which the agent reported back has dealt with.
func (b *taskBoard) settle(ended turn, number int) {
	requests, saidToRemain := 0, 0
	for _, t := range b.tasks {
		if t.turn == number && t.requested && !t.goal {
			requests++
			if !t.closed && t.standing == parked {
				saidToRemain++
			}
		}
		t.closed = t.closed || t.standing == announced && t != ended.next
	}
	if !ended.delivered {
		return
	}
	for _, t := range b.tasks {
		if t.closed || t.standing != asked || t == ended.next {
			continue
		}
		// The work of a turn is taken to be its one request, unless it was shown to be another task.
		alone := t.turn == number && t.requested && requests == 1 && (!t.implied || b.reportedIn != number)
		// So it is when the agent lists every other request as remaining.
		unlisted := t.turn == number && t.requested && saidToRemain > 0 && saidToRemain == requests-1 && b.reportedIn != number
		t.closed = t.goal || !ended.setback && (alone || unlisted || t.turn >= number-1 && b.suggests(ended.evidence, t))
	}
}

// carryOver keeps the last turn's requests in hand for this one, as when the agent only asked a question.
func (b *taskBoard) carryOver(turn int) {
	for _, t := range b.tasks {
		if !t.closed && t.requested && t.standing == asked && t.turn == turn-1 {
			t.turn = turn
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

// replaceList takes in the agent's task list, and returns what is newly ticked in it.
func (b *taskBoard) replaceList(list []transcript.Task, turn int) (ticked []item) {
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
			ticked = append(ticked, t.item)
		}
	}
	return ticked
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

// wantedSince is openSince without what was only mentioned for later.
func (b *taskBoard) wantedSince(turn int) bool {
	return slices.ContainsFunc(b.tasks, func(t *task) bool {
		return !t.closed && t.turn >= turn && t.standing != announced && (t.standing != parked || t.requested)
	})
}

// open lists the open tasks: those in hand, then the rest, then those that were put off.
func (b *taskBoard) open(turn int) []string {
	var all []*task
	var lastAnnounced *task
	for _, t := range b.tasks {
		onTheList := t.standing != onList && slices.ContainsFunc(b.tasks, func(other *task) bool {
			return other.standing == onList && (t.goal || !other.closed && t.terms.within(other.terms) >= 0.75)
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
		if t.whole != nil && !slices.ContainsFunc(b.tasks, func(other *task) bool { return other.whole == t.whole && other.closed }) {
			wordings[i] = *t.whole
		}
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

// named finds the open task that a few words refer to.
func (b *taskBoard) named(words terms) (best *task) {
	for _, t := range b.tasks {
		if !t.closed && words.within(t.terms) > 0.5 && (best == nil || words.shared(t.terms) > words.shared(best.terms)) {
			best = t
		}
	}
	return best
}

// takeUp makes a task the one that the person has agreed to have done in this turn.
func (t *task) takeUp(turn int) {
	if t.standing != onList {
		t.closed, t.standing, t.turn, t.requested, t.implied = false, asked, turn, true, true
	}
}
