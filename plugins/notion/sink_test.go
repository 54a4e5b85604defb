package notion

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/carryover/carryover/plugins/notion/blocks"
	"github.com/carryover/carryover/plugins/notion/notiontest"
	"github.com/carryover/carryover/sdk"
	"github.com/carryover/carryover/sdk/sdktest"
)

func TestMain(m *testing.M) {
	playMCPServer()
	// Flags on the command line still win.
	if err := errors.Join(flag.Set("rapid.seed", "1"), flag.Set("rapid.checks", "25")); err != nil {
		panic(err)
	}
	// The fake has no slow writes to wait for.
	plugin := Plugin()
	plugin.Sink.Deliver = (&sink{timeout: time.Minute, settle: time.Millisecond}).deliver
	sdktest.Main(m, plugin)
}

// bench delivers in this process, to a fake, as the host would.
type bench struct {
	*notiontest.Server
	t    failer
	sink *sink
	call *sdk.Call[Settings]
}

// failer is a test, or one case of a property.
type failer interface {
	Helper()
	Fatalf(string, ...any)
	Cleanup(func())
	Context() context.Context
}

// newBench targets a new page, and fails the test if a request breaks one of Notion's rules.
func newBench(t failer, home string) *bench {
	notion := notiontest.Start()
	t.Cleanup(func() {
		notion.Close()
		if violations := notion.Violations(); len(violations) > 0 {
			t.Fatalf("broke Notion's rules: %q", violations)
		}
	})
	return &bench{notion, t, &sink{timeout: time.Minute, settle: time.Millisecond}, &sdk.Call[Settings]{
		Home: home, Settings: Settings{BaseURL: notion.URL, Token: notion.Token, PageID: notion.AddPage(), Project: "Development"},
	}}
}

func (b *bench) useDatabase(schemas ...map[string]string) string {
	b.call.Settings.PageID, b.call.Settings.DatabaseID = "", b.AddDatabase(schemas...)
	return b.call.Settings.DatabaseID
}

func (b *bench) try(attempt *sdk.Attempt) (sdk.Receipt, error) {
	attempt.Number++
	return b.sink.deliver(b.t.Context(), b.call, attempt)
}

// deliver tries until it succeeds, and returns the page.
func (b *bench) deliver(attempt *sdk.Attempt) string {
	b.t.Helper()
	for {
		receipt, err := b.try(attempt)
		if err == nil {
			return receipt.Fields["pageId"]
		}
		if sdk.IsPermanent(err) || attempt.Number > 50 {
			b.t.Fatalf("attempt %d: %v", attempt.Number, err)
		}
		time.Sleep(sdk.RetryDelay(err))
	}
}

func (b *bench) wantFailure(attempt *sdk.Attempt, permanent bool, words string) error {
	b.t.Helper()
	_, err := b.try(attempt)
	if err == nil || sdk.IsPermanent(err) != permanent || !strings.Contains(err.Error(), words) {
		b.t.Fatalf("got %v (permanent: %v), want a failure that says %q", err, sdk.IsPermanent(err), words)
	}
	return err
}

func (b *bench) wantLines(page string, want ...string) {
	b.t.Helper()
	if got := b.Lines(page); !slices.Equal(got, want) {
		b.t.Fatalf("the page has %d blocks, want %d:\n got %.300q\nwant %.300q", len(got), len(want), strings.Join(got, "¦"), strings.Join(want, "¦"))
	}
}

func (b *bench) onWrites(faults map[int]notiontest.Fault) { b.Inject(notiontest.OnWrites(faults)) }

func document(lines ...string) *sdk.Attempt {
	return &sdk.Attempt{Entry: sdk.Entry{
		ID: "entry-1", Kind: documentKind, Time: time.Date(2026, 2, 8, 23, 30, 0, 0, time.FixedZone("", -8*3600)), Markdown: strings.Join(lines, "\n\n"),
	}}
}

func numbered(count int) []string {
	lines := make([]string, count)
	for i := range lines {
		lines[i] = fmt.Sprint("line ", i)
	}
	return lines
}

func TestSinkContract(t *testing.T) {
	t.Parallel()
	for _, key := range []string{"page_id", "database_id"} {
		t.Run(key, func(t *testing.T) {
			sdktest.Sink(t, func(t *testing.T) sdktest.Destination {
				b := newBench(t, "")
				page, database := b.AddPage(), b.AddDatabase(notiontest.CloserColumns())
				target := map[string]string{"page_id": page, "database_id": database}[key]
				return sdktest.Destination{
					Options: sdktest.Options{Settings: map[string]any{"base_url": b.URL, "token": b.Token, key: target}},
					Text: func() string {
						lines := b.Lines(page)
						for _, row := range b.Rows(database) {
							lines = append(lines, b.Lines(row.ID)...)
						}
						return strings.Join(lines, "\n")
					},
					SetDown: func(down bool) {
						b.Inject(func(notiontest.Request) notiontest.Fault { return notiontest.Fault{Drop: down} })
					},
				}
			})
		})
	}
}

func TestThousandParagraphsTakeTenWrites(t *testing.T) {
	b := newBench(t, t.TempDir())
	b.wantLines(b.deliver(document(numbered(1000)...)), numbered(1000)...)
	if b.Writes() != 10 || len(b.Requests()) != 11 {
		t.Errorf("%d writes in %d requests", b.Writes(), len(b.Requests()))
	}
}

func TestEveryLimit(t *testing.T) {
	t.Parallel()
	deepList := ""
	for depth := range 60 {
		deepList += strings.Repeat("  ", depth) + "- 語\n"
	}
	for name, text := range map[string]string{
		"children":           strings.Repeat("語\n\n", 250),
		"nested children":    "- 語\n" + strings.Repeat("  - 語\n", 250),
		"grandchildren":      "- 語\n  - 語\n" + strings.Repeat("    - 語\n", 101),
		"blocks":             strings.Repeat("- 語\n"+strings.Repeat("  - 語\n", 30), 50),
		"blocks in one item": "- 語\n" + strings.Repeat("  - 語\n"+strings.Repeat("    - 語\n", 30), 50),
		"nesting":            deepList,
		"units":              strings.Repeat("語", 1999) + "😀語\n\n```\n" + strings.Repeat("語", 5000) + "\n```",
		"items":              "# " + strings.Repeat("**語** 語 ", 150) + "\n\n" + strings.Repeat("**語** 語 ", 150),
		"bytes":              strings.Repeat(strings.Repeat("語", 2000)+"\n\n", 90),
		"bytes in one block": "```\n" + strings.Repeat("<&語", 40_000) + "\n```",
		"long link":          "[語](https://example.com/" + strings.Repeat("a", 2000) + ")",
		"long table":         "|語|語|\n|-|-|\n" + strings.Repeat("|語|語|\n", 1200),
		"heavy table":        "|語|\n|-|\n" + strings.Repeat("|語"+strings.Repeat("x", 150_000)+"語|\n", 4),
		"heavy cell":         "|語|\n|-|\n|" + strings.Repeat("*語* 語 ", 60) + "|",
		"deep table":         "- 語\n  - 語\n\n    |語|\n    |-|\n    |語|",
	} {
		t.Run(name, func(t *testing.T) {
			b := newBench(t, t.TempDir())
			attempt := func() *sdk.Attempt {
				attempt, long := document(text), []string{strings.Repeat("<", valueBytes/4)} // each takes six bytes
				entry := &attempt.Entry
				entry.Title, entry.Accomplishments, entry.Decisions, entry.Blockers, entry.NextSteps, entry.FilesChanged = long[0], long, long, long, long, long
				return attempt
			}
			pages := []string{b.deliver(attempt())}
			b.useDatabase(notiontest.CloserColumns())
			for _, page := range append(pages, b.deliver(attempt())) {
				if got, want := strings.Count(strings.Join(b.Lines(page), ""), "語"), strings.Count(text, "語"); got != want {
					t.Errorf("%d of %d characters arrived", got, want)
				}
			}
		})
	}
}

func TestSessionOnAPageGetsAHeading(t *testing.T) {
	b := newBench(t, t.TempDir())
	attempt := document("Did things.")
	attempt.Entry.Kind, attempt.Entry.Title = "session", "Add *login*"
	b.wantLines(b.deliver(attempt), "2026-02-08 23:30 Add *login*", "Did things.")
}

func TestEntryNestedTooDeeplyArrivesAsItIs(t *testing.T) {
	b, text := newBench(t, t.TempDir()), strings.Repeat("> ", 100)+"a"
	b.wantLines(b.deliver(document(text)), text)
}

func TestRefusalHalfWaySaysWhatIsThere(t *testing.T) {
	b := newBench(t, t.TempDir())
	b.onWrites(map[int]notiontest.Fault{2: {Status: 403}})
	attempt := document(numbered(150)...)
	_ = b.wantFailure(attempt, true, "Its first part is at https://")
	b.wantLines(b.deliver(attempt), numbered(150)...)
}

func TestRetryAfterHoldsBackEveryEntry(t *testing.T) {
	t.Parallel()
	b := newBench(t, t.TempDir())
	b.onWrites(map[int]notiontest.Fault{2: {Status: 429, RetryAfter: 1}, 4: notiontest.DropReply})
	attempt := document(numbered(350)...)
	if wait := sdk.RetryDelay(b.wantFailure(attempt, false, "rate_limited")); wait != time.Second {
		t.Errorf("asked to wait %v", wait)
	}
	b.wantLines(b.deliver(attempt), numbered(350)...)

	b.Inject(func(notiontest.Request) notiontest.Fault { return notiontest.Fault{Status: 529, RetryAfter: 600} })
	_ = b.wantFailure(document("a"), false, "service_overload")
	if wait := sdk.RetryDelay(b.wantFailure(document("b"), false, "pause")); wait < 5*time.Minute {
		t.Errorf("the next entry waits %v", wait)
	}
}

func TestRefusalsSayWhatToDo(t *testing.T) {
	for words, spoil := range map[string]func(*bench){
		"NOTION_API_TOKEN": func(b *bench) { b.call.Settings.Token = "another-token" },
		"stray character":  func(b *bench) { b.call.Settings.Token = "two\nlines" },
		"Connections":      func(b *bench) { b.call.Settings.PageID = strings.Repeat("0", 32) },
		"Copy link":        func(b *bench) { b.call.Settings.PageID = "https://team.notion.site/handbook" },
		"notion.base_url":  func(b *bench) { b.call.Settings.BaseURL = "localhost" },
		"firewall":         func(b *bench) { b.onWrites(map[int]notiontest.Fault{1: {Status: 403, Edge: true}}) },
		"Insert content":   func(b *bench) { b.onWrites(map[int]notiontest.Fault{1: {Status: 403}}) },
		"is a page, not":   func(b *bench) { b.call.Settings.PageID, b.call.Settings.DatabaseID = "", b.AddPage() },
		"Read content":     func(b *bench) { b.useDatabase(notiontest.CloserColumns()); b.SetInsertOnly(true) },
	} {
		t.Run(words, func(t *testing.T) {
			b := newBench(t, t.TempDir())
			spoil(b)
			_ = b.wantFailure(document("a"), true, words)
		})
	}
}

func TestTokenIsInNoContentOrError(t *testing.T) {
	b := newBench(t, t.TempDir())
	b.call.Settings.Token = " " + b.Token + "\n"
	b.wantLines(b.deliver(document("it is "+b.Token)), "it is [REDACTED]")

	// Notion's 404 repeats the id, which here is the token too.
	b.Token = "00000000-0000-0000-0000-000000000000"
	b.call.Settings.Token, b.call.Settings.PageID = b.Token, b.Token
	_ = b.wantFailure(document("a"), true, "Could not find [REDACTED]")
}

func TestLongPageIsListedInFullOnlyOnce(t *testing.T) {
	b := newBench(t, t.TempDir())
	page := b.deliver(document(numbered(1000)...))
	b.deliver(document("a"))
	before := len(b.Requests())
	b.deliver(document("b"))
	if requests := len(b.Requests()) - before; requests != 2 {
		t.Errorf("took %d requests, want a read and a write", requests)
	}

	for _, block := range b.Blocks(page)[1:] {
		b.Delete(page, block.ID) // the cached cursor among them
	}
	b.wantLines(b.deliver(document("c")), "line 0", "c")
}

func TestEntriesOnOnePageStayInOnePiece(t *testing.T) {
	b := newBench(t, t.TempDir())
	long := func(word string) []string { return slices.Repeat([]string{word}, 350) }
	var sent sync.WaitGroup
	for _, word := range []string{"a", "b"} {
		sent.Go(func() {
			if _, err := b.try(document(long(word)...)); err != nil {
				t.Error(err)
			}
		})
	}
	sent.Wait()
	if runs := slices.Compact(b.Lines(b.call.Settings.PageID)); len(runs) != 2 {
		t.Errorf("the page has %q", runs)
	}

	// Another entry comes between two attempts, and then a reply is lost.
	b = newBench(t, t.TempDir())
	b.onWrites(map[int]notiontest.Fault{2: {Status: 409}, 5: notiontest.DropReply})
	first := document(numbered(350)...)
	_ = b.wantFailure(first, false, "409")
	b.deliver(document("between"))
	b.wantLines(b.deliver(first), append(numbered(350), "between")...)
}

func TestEntryThatTheFirstReleaseBeganIsFinishedByItsPlan(t *testing.T) {
	b := newBench(t, t.TempDir())
	attempt := document(append(numbered(150), "a ~b~")...)
	b.onWrites(map[int]notiontest.Fault{2: {Status: 409}})
	_ = b.wantFailure(attempt, false, "409")
	d, _ := newDelivery(b.call, attempt, 0)
	attempt.Checkpoint = []byte(strings.Replace(string(attempt.Checkpoint), d.Plan, digestOf(d.plan(blocks.Plain)), 1))
	b.wantLines(b.deliver(attempt), append(numbered(150), "a b")...)
}
