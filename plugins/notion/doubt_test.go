package notion

import (
	"bytes"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/carryover/carryover/plugins/notion/notiontest"
)

var doubtfulFaults = []notiontest.Fault{
	notiontest.DropReply, notiontest.DropRequest, {Status: 500}, {Status: 503}, {Status: 503, Saved: true},
	{Status: 502, Edge: true}, {Status: 504, Edge: true, Saved: true}, {Status: 504, Late: true},
}

// Every block reads the same, and so does what Notion had before: only ids can tell them apart.
func TestDoubtfulWriteAmongEqualText(t *testing.T) {
	t.Parallel()
	same := slices.Repeat([]string{"same"}, 201) // three writes
	earlier := same[:100]
	for _, fault := range append(doubtfulFaults, notiontest.Fault{Status: 409}) {
		for write := 1; write <= 3; write++ {
			t.Run(fmt.Sprintf("%+v on write %d", fault, write), func(t *testing.T) {
				b := newBench(t, t.TempDir())
				b.onWrites(map[int]notiontest.Fault{1 + write: fault})
				b.deliver(document(earlier...))
				b.wantLines(b.deliver(document(same...)), slices.Concat(earlier, same)...)

				database := b.useDatabase(notiontest.CloserColumns())
				b.onWrites(map[int]notiontest.Fault{b.Writes() + 1 + write: fault})
				first, second := b.deliver(document(earlier...)), b.deliver(document(same...))
				b.wantLines(first, earlier...)
				b.wantLines(second, same...)
				if rows := len(b.Rows(database)); rows != 2 || first == second {
					t.Errorf("%d rows, want 2", rows)
				}
			})
		}
	}
}

func TestTimedOutWriteIsNotRepeated(t *testing.T) {
	t.Parallel()
	b := newBench(t, t.TempDir())
	b.sink.timeout = time.Second
	b.onWrites(map[int]notiontest.Fault{1: {Hang: true, Saved: true}})
	b.wantLines(b.deliver(document("a")), "a")
}

func TestWriteThatLandsAfterTheFirstLookIsNotRepeated(t *testing.T) {
	t.Parallel()
	b := newBench(t, t.TempDir())
	b.sink.settle = 2 * time.Second
	// Retry-After forbids a look within the attempt, so the write lands just after the next one has looked.
	b.Inject(func(r notiontest.Request) notiontest.Fault {
		if r.Write == 1 {
			return notiontest.Fault{Status: 504, Late: true, RetryAfter: 1}
		}
		return notiontest.Fault{}
	})
	b.wantLines(b.deliver(document("a")), "a")
	if b.Writes() != 1 {
		t.Errorf("%d writes", b.Writes())
	}
}

// blind makes a write doubtful, and leaves it so until the next attempt.
func (b *bench) blind(fault notiontest.Fault) {
	wrote := false
	b.Inject(func(r notiontest.Request) notiontest.Fault {
		if wrote = wrote || r.Write > 0; r.Write > 0 {
			return fault
		}
		return notiontest.Fault{Drop: wrote}
	})
}

func TestOthersWriteDuringTheDoubt(t *testing.T) {
	for fault, want := range map[notiontest.Fault][]string{
		notiontest.DropReply:   {"kept", "", "mine", "", "theirs"},
		notiontest.DropRequest: {"kept", "", "theirs", "", "mine"},
	} {
		b := newBench(t, t.TempDir())
		page := b.deliver(document("kept", "deleted"))
		mine := document("|mine|\n|-|")
		b.blind(fault)
		_ = b.wantFailure(mine, false, "no answer")
		b.Inject(nil)
		b.deliver(document("|theirs|\n|-|"))
		b.Delete(page, b.Blocks(page)[1].ID)
		b.wantLines(b.deliver(mine), want...)
	}
}

func TestAnotherRowOfTheSameTitleIsNotTakenOver(t *testing.T) {
	b := newBench(t, t.TempDir())
	b.useDatabase(notiontest.CloserColumns())
	mine := document("mine")
	b.blind(notiontest.DropRequest)
	_ = b.wantFailure(mine, false, "no answer")
	b.Inject(nil)
	theirs := b.deliver(document("theirs"))
	b.wantLines(b.deliver(mine), "mine")
	b.wantLines(theirs, "theirs")
}

func TestTokenThatCannotRead(t *testing.T) {
	b := newBench(t, t.TempDir())
	b.SetInsertOnly(true)
	b.onWrites(map[int]notiontest.Fault{1: {Status: 429}, 3: notiontest.DropReply})
	attempt := document(numbered(250)...)
	_ = b.wantFailure(attempt, false, "rate_limited")
	_ = b.wantFailure(attempt, true, "the outcome is unknown")
	_ = b.wantFailure(attempt, true, "carryover outbox retry entry-1")
	b.wantLines(b.call.Settings.PageID, numbered(200)...)

	b.SetInsertOnly(false)
	b.wantLines(b.deliver(attempt), numbered(250)...)
}

func TestCheckpointOfAnotherVersionIsNotFollowed(t *testing.T) {
	for _, change := range [][2]string{{`"plan":"`, `"plan":"x`}, {`"format":1`, `"format":2`}} {
		b := newBench(t, t.TempDir())
		b.onWrites(map[int]notiontest.Fault{2: {Status: 429}})
		attempt := document(numbered(150)...)
		_ = b.wantFailure(attempt, false, "rate_limited")
		attempt.Checkpoint = bytes.Replace(attempt.Checkpoint, []byte(change[0]), []byte(change[1]), 1)
		_ = b.wantFailure(attempt, true, "another version")
		b.wantLines(b.call.Settings.PageID, numbered(100)...)
	}
}
