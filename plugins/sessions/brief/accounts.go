package brief

import (
	"cmp"
	"errors"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/carryover/carryover/plugins/internal/handoff"
	"github.com/carryover/carryover/plugins/internal/prose"
	"github.com/carryover/carryover/plugins/internal/record"
)

const (
	// recentCloses is how many records of the leading thread are told of.
	recentCloses = 5
	// mostSummary is how many bytes of a summary are looked at.
	mostSummary = 32 << 10
	closedKind  = "closed"
)

// account is what was written of one session: a record, an exported summary or an entry of the log.
type account struct {
	at time.Time
	// when stands for a time that could not be read.
	when   string
	client string
	// kind says how the session ended, such as "closed". elsewhere names another author, branch or folder.
	kind      string
	elsewhere []string
	source    string

	// summary is how it begins, and resume an exported summary's first prompt.
	summary, resume string
	// orders are the sentences of its summary that are worded as rules.
	orders, done, files []string
	// These are set only where there is no record, and so no item.
	steps, blockers, decisions, warnings []string
}

func (a account) empty() bool {
	return a.summary+a.resume == "" && len(slices.Concat(a.orders, a.done, a.files, a.steps, a.blockers, a.decisions, a.warnings)) == 0
}

func (a account) origin(now time.Time) string {
	facts := append([]string{cmp.Or(a.client, "client unknown"), cmp.Or(a.when, stamp(a.at, now)), a.kind}, a.elsewhere...)
	return handoff.Clean(strings.Join(facts, ", "), longestItem)
}

// readCloses tells what the leading thread's latest sessions did. What they left open is among the items.
func (s *state) readCloses() (found []account, problems []string) {
	for _, e := range s.memory.Entries {
		if e.Kind == record.KindItems || !s.leads(e.Record) {
			continue
		}
		r, err := s.memory.Whole(e)
		if err != nil {
			problems = append(problems, err.Error())
			continue
		}
		r.Summary = r.Summary[:min(len(r.Summary), mostSummary)]
		r = s.memory.Ledger().StillTrue(r)
		a := account{at: r.Time, client: r.Client, kind: closedKind, elsewhere: s.elsewhere(e.Record, true), source: r.Path, done: r.Accomplishments}
		if r.Kind == record.KindCheckpoint {
			a.kind = "checkpoint"
		}
		if a.summary = opening(r.Summary); len(found) > 0 && len(a.done) > 0 || !saysMore(a.summary, r) {
			a.summary = ""
		}
		// A close that lists its rules has said which sentences they are.
		if len(r.Rules) == 0 {
			a.orders = slices.DeleteFunc(prose.Pick(r.Summary).Rules, func(order string) bool { return strings.Contains(a.summary, order) })
		}
		if found = append(found, a); len(found) == recentCloses {
			break
		}
	}
	return found, problems
}

// saysMore reports whether a summary says more than the record's lists do.
func saysMore(summary string, r record.Record) bool {
	const connectives, mostItems = 30, 100
	rest := summary
	for _, list := range r.Texts() {
		for _, item := range (*list)[:min(len(*list), mostItems)] {
			rest = strings.Replace(rest, item, "", 1)
		}
	}
	return rest == summary || len(rest) > connectives
}

// opening is a summary's first paragraph that is not a heading.
func opening(summary string) string {
	var lines []string
	for line := range strings.Lines(summary) {
		if line = strings.TrimSpace(line); line != "" && line[0] != '#' {
			lines = append(lines, line)
		} else if len(lines) > 0 {
			break
		}
	}
	return strings.Join(lines, " ")
}

func fromSummary(text string) account {
	lists := prose.Pick(text[:min(len(text), mostSummary)])
	return account{steps: lists.Steps, blockers: lists.Blockers, decisions: lists.Decisions, done: lists.Done, orders: lists.Rules}
}

// readLog takes the log's last entries that have no record, which the old
// session closer or a person wrote.
func (r Request) readLog() (found []account, problems []string) {
	log, err := record.ReadLog(r.Store.Workspace)
	if top, noTop := r.Open(r.Store.Project.Top); err == nil && log.Body == "" && noTop == nil {
		log, err = record.ReadLog(top)
	}
	if err != nil {
		return nil, []string{"read " + record.LogPath + ": " + err.Error()}
	}
	for _, entry := range slices.Backward(record.LogEntries(log.Body)) {
		if entry.ID != "" {
			continue
		}
		body := strings.TrimSuffix(strings.ReplaceAll(log.Body[entry.BodyStart:entry.End], "\r\n", "\n"), "\n")
		a := fromSummary(body)
		start, _, _ := strings.Cut("\n"+body, "\n#")
		a.summary = strings.TrimSuffix(opening(start), "---")
		// The old closer filed "Fixed error in parser" as a blocker.
		a.blockers = slices.DeleteFunc(a.blockers[:min(len(a.blockers), mostShown)], func(blocker string) bool {
			lists := prose.Pick(blocker)
			return len(lists.Done) > 0 && len(lists.Blockers) == 0
		})
		// Its times are in an unknown locale, so they are shown as written and count as old.
		a.when = cmp.Or(entry.When, "undated")
		if at, err := time.Parse(time.RFC3339, a.when); err == nil && at.Before(record.Horizon(r.Now)) {
			a.at, a.when = at, ""
		}
		a.kind, a.source = "summary log", record.LogPath
		if !a.empty() {
			found = append(found, a)
		}
		if len(found) == recentCloses {
			break
		}
	}
	return found, nil
}

// readExport reads the newest exported summary.
func (r Request) readExport() (found []account, problems []string) {
	var newest handoff.Export
	var source string
	for _, dir := range r.SummaryDirs {
		exports, err := r.exportsIn(dir)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			problems = append(problems, "list "+dir+": "+err.Error())
		}
		i := slices.IndexFunc(exports, func(e handoff.Export) bool {
			return strings.HasPrefix(e.Name, "session-") && exportTime(e).Before(record.Horizon(r.Now))
		})
		if i >= 0 && exports[i].Compare(newest) < 0 {
			newest, source = exports[i], path.Join(filepath.ToSlash(dir), exports[i].Name)
		}
	}
	if source == "" {
		return nil, problems
	}
	text, err := newest.Head(2 * mostSummary)
	if err != nil {
		return nil, append(problems, "read "+source+": "+err.Error())
	}
	var a account
	if summary, _, found := handoff.ParseSummary(text); found {
		a = account{
			summary: strings.Join(summary.Objective[:min(len(summary.Objective), 2)], " "), resume: strings.Join(summary.Resume, " "),
			steps: summary.Steps, decisions: summary.Decisions, warnings: summary.Warnings, files: summary.Files,
		}
	} else {
		a = fromSummary(text)
		a.summary = opening(text)
	}
	if a.at, a.kind, a.source = exportTime(newest), "exported summary", source; !a.at.Equal(newest.Modified) {
		a.when = newest.Date
	}
	return []account{a}, problems
}

func (r Request) exportsIn(dir string) ([]handoff.Export, error) {
	open := r.Store.Workspace.Sub
	if filepath.IsAbs(dir) {
		open = r.Open
	}
	folder, err := open(dir)
	if err != nil {
		return nil, err
	}
	return handoff.Exports(folder)
}

// exportTime is the file's time, or the day in its name when a copy or a checkout has changed that.
func exportTime(e handoff.Export) time.Time {
	if day, err := time.ParseInLocation(time.DateOnly, e.Date, time.Local); err == nil && e.Date != e.Modified.Format(time.DateOnly) {
		return day
	}
	return e.Modified
}
