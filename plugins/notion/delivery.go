package notion

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/carryover/carryover/plugins/internal/text"
	"github.com/carryover/carryover/plugins/notion/api"
	"github.com/carryover/carryover/plugins/notion/blocks"
	"github.com/carryover/carryover/sdk"
)

const checkpointFormat = 1

// checkpoint is how far an entry has come. It is saved before every write, so
// whatever it does not mention has not been sent.
type checkpoint struct {
	Format int `json:"format"`
	// Plan is a digest of the steps, to which the numbers below refer.
	Plan string `json:"plan"`
	// Done counts the steps that Notion has.
	Done int `json:"done"`
	// Parents are the ids of the page and of the blocks that steps append to.
	Parents map[int]string `json:"parents"`
	URL     string         `json:"url,omitempty"`

	// Doubt is when the next step was last under way, if Notion may have it.
	Doubt time.Time `json:"doubt,omitzero"`
	// Before names the page's last blocks, or the database's rows of the same
	// title, from before that step: what it wrote is not among them.
	Before []string `json:"before,omitempty"`
	// Cursor is where to start listing the page to meet those blocks.
	Cursor string `json:"cursor,omitempty"`
	// Committed is a row that Notion said it had made, in an error.
	Committed string `json:"committed,omitempty"`
}

// delivery writes one entry, each step of it once.
type delivery struct {
	checkpoint
	call    *sdk.Call[Settings]
	attempt *sdk.Attempt
	target  target
	steps   []blocks.Step
	settle  time.Duration
	// resumed means that an earlier attempt wrote, and others may have done so since.
	resumed bool

	notion api.Client
	// table is the database's, read while the row is yet to be made.
	table table
}

// written is what a step made. The page is set when it made a row.
type written struct {
	page   api.Page
	blocks []api.Block
}

func newDelivery(call *sdk.Call[Settings], attempt *sdk.Attempt, settle time.Duration) (*delivery, error) {
	d := &delivery{call: call, attempt: attempt, settle: settle}
	var err error
	if d.target, err = call.Settings.target(); err != nil {
		return nil, err
	}
	dialect := blocks.Document
	if attempt.Entry.Kind == sessionKind {
		dialect = blocks.Typed
	}
	d.steps = d.plan(dialect)
	d.checkpoint = checkpoint{Format: checkpointFormat, Plan: digestOf(d.steps), Parents: map[int]string{blocks.Page: d.target.page}}
	if len(attempt.Checkpoint) == 0 {
		return d, nil
	}
	var saved checkpoint
	err = json.Unmarshal(attempt.Checkpoint, &saved)
	known := err == nil && saved.Format == checkpointFormat
	if known && saved.Done == 0 && saved.Doubt.IsZero() { // nothing is written yet
		return d, nil
	}
	if saved.Plan != d.Plan {
		d.steps = d.plan(blocks.Plain)
	}
	if !known || saved.Plan != digestOf(d.steps) {
		return nil, errors.New("another version of Carryover began this entry, and part of it may be in Notion. " + lookYourself(attempt))
	}
	d.checkpoint, d.resumed = saved, true
	return d, nil
}

func digestOf(steps []blocks.Step) string {
	digest := sha256.New()
	_ = json.NewEncoder(digest).Encode(steps) // blocks always encode
	return fmt.Sprintf("%x", digest.Sum(nil)[:12])
}

func (d *delivery) plan(dialect blocks.Dialect) []blocks.Step {
	entry := d.attempt.Entry
	source := d.call.Settings.withoutToken(entry.Markdown)
	document, err := dialect.Convert(source)
	if err != nil {
		document = blocks.Verbatim(source) // it is too late to ask for less
	}
	// On a page of many sessions, only a heading shows where each begins.
	if len(document) == 0 || d.target.page != "" && entry.Kind != documentKind {
		heading := strings.TrimSpace(entry.Time.Format("2006-01-02 15:04 ") + text.OneLine(d.call.Settings.withoutToken(entry.Title)))
		document = slices.Concat(blocks.Title(heading), document)
	}
	if d.target.page != "" {
		return blocks.Plan(document, 0)
	}
	return blocks.Plan(document, rowBytes)
}

func (d *delivery) title() string {
	entry := d.attempt.Entry
	return cmp.Or(text.OneLine(d.call.Settings.withoutToken(entry.Title)), "Session "+entry.Time.Format(time.DateOnly))
}

func (d *delivery) page() string { return d.Parents[blocks.Page] }

func (d *delivery) receipt() sdk.Receipt {
	url := cmp.Or(d.URL, api.PageURL(d.page()))
	return sdk.Receipt{Location: url, Warning: d.table.unfilled(d.call.Settings), Fields: map[string]string{"pageId": d.page(), "url": url}}
}

// run goes on from the checkpoint until all is written or a request fails.
func (d *delivery) run(ctx context.Context, notion api.Client) (err error) {
	d.notion = notion
	if d.page() == "" {
		if d.table, err = readTable(ctx, notion, d.target.database); err != nil {
			return err
		}
	}
	for d.Done < len(d.steps) {
		step := d.steps[d.Done]
		var result *written
		if !d.Doubt.IsZero() {
			result, err = d.awaitDoubtful(ctx, step)
		}
		if err == nil && result == nil {
			result, err = d.write(ctx, step)
		}
		if err == nil {
			err = d.advance(ctx, step, *result)
		}
		if err != nil {
			return err
		}
	}
	return d.save()
}

// write sends a step once. If the answer leaves it in doubt, it looks.
func (d *delivery) write(ctx context.Context, step blocks.Step) (*written, error) {
	// After a doubt, the first landmarks stay: the earlier write may yet show up.
	if d.Done == 0 && d.Doubt.IsZero() {
		if err := d.noteWhatIsThere(ctx); err != nil {
			return nil, err
		}
	}
	after, err := d.anchor(ctx, step)
	if err == nil {
		err = d.setDoubt(time.Now())
	}
	if err != nil {
		return nil, err
	}
	var result written
	if d.page() == "" {
		result.page, err = d.notion.Create(ctx, d.table.id, d.table.row(d.attempt.Entry, d.title(), d.call.Settings), step.Blocks)
	} else {
		result.blocks, err = d.notion.Append(ctx, d.Parents[step.Parent], after, step.Blocks)
	}
	failure, failed := errors.AsType[*api.Error](err)
	switch {
	case !failed:
		return &result, nil
	case !failure.Doubtful():
		return nil, cmp.Or(d.setDoubt(time.Time{}), err)
	}
	d.Committed = failure.Committed
	if err := d.setDoubt(time.Now()); err != nil {
		return nil, err
	}
	if failure.RetryAfter > 0 {
		return nil, failure
	}
	found, err := d.look(ctx, step)
	if found == nil && err == nil {
		return nil, failure
	}
	return found, err
}

// awaitDoubtful returns nil only if the step is absent after it has had time to show up.
func (d *delivery) awaitDoubtful(ctx context.Context, step blocks.Step) (*written, error) {
	// The clock may have been set back since.
	wait := min(d.settle, time.Until(d.Doubt.Add(d.settle)))
	found, err := d.look(ctx, step)
	if found != nil || err != nil || wait <= 0 {
		return found, err
	}
	if err := sleep(ctx, wait); err != nil {
		return nil, err
	}
	return d.look(ctx, step)
}

// advance records in memory that Notion has a step. Until the next save the
// stored checkpoint still holds it in doubt, which is safe.
func (d *delivery) advance(ctx context.Context, step blocks.Step, result written) error {
	parent := cmp.Or(result.page.ID, d.Parents[step.Parent])
	if parent == "" {
		return errors.New("Notion's reply does not name the new page")
	}
	// A new row's reply names none of its blocks.
	if len(step.Opens) > 0 && len(result.blocks) < len(step.Blocks) {
		var err error
		if result.blocks, err = d.find(ctx, parent, step); err != nil {
			return err
		}
		if result.blocks == nil {
			return errors.New("Notion does not yet list the blocks that it has taken")
		}
	}
	for index, number := range step.Opens {
		d.Parents[number] = result.blocks[index].ID
	}
	if result.page.ID != "" {
		d.Parents[blocks.Page], d.URL, d.Before = result.page.ID, result.page.URL, nil
	}
	if step.Parent == blocks.Page && len(result.blocks) > 0 {
		d.Before = lastIDs(result.blocks)
	}
	d.Done, d.Doubt, d.Committed = d.Done+1, time.Time{}, ""
	return nil
}

func (d *delivery) setDoubt(since time.Time) error {
	d.Doubt = since
	return d.save()
}

func (d *delivery) save() error {
	encoded, err := json.Marshal(d.checkpoint)
	if err != nil {
		return err
	}
	return d.attempt.Save(encoded)
}

// look returns what a doubtful step wrote, or nil if it is not there.
func (d *delivery) look(ctx context.Context, step blocks.Step) (*written, error) {
	var found written
	var err error
	if d.page() == "" {
		found, err = d.findRow(ctx, step)
	} else {
		found.blocks, err = d.find(ctx, d.Parents[step.Parent], step)
	}
	switch {
	case api.Refused(err, http.StatusForbidden):
		return nil, sdk.Permanent(fmt.Errorf("the outcome is unknown: Notion did not confirm a write, and the token may not read the page to check. "+
			`Give the connection the capability "Read content" and run: carryover outbox retry %s. Or: %s`, d.attempt.Entry.ID, lookYourself(d.attempt)))
	case err != nil || found.page.ID == "" && found.blocks == nil:
		return nil, err
	}
	return &found, nil
}

func lookYourself(attempt *sdk.Attempt) string {
	return "Look in Notion, add what is missing, and run: carryover outbox drop " + attempt.Entry.ID
}
