package views

import (
	"context"
	"fmt"

	"github.com/carryover/carryover/plugins/internal/record"
	"github.com/carryover/carryover/plugins/sessions/viewfile"
	"github.com/carryover/carryover/sdk/safefile"
)

// Log adds to the summary log, if that is kept up, those of the records that it lacks.
// In a dry run it returns the diff.
func (s *Set) Log(ctx context.Context, records ...record.Record) (diff string) {
	if !s.shows(Summary) {
		return ""
	}
	action, changed := updated, false
	if _, err := s.Root.Stat(record.LogPath); err != nil {
		action = created
	}
	_, err := s.Root.ResolveNamesake(record.LogPath)
	if err == nil {
		editor := viewfile.Editor{Root: s.Root, Hidden: s.hidden, DryRun: s.DryRun}
		changed, diff, err = editor.Edit(ctx, record.LogPath, func(log safefile.Text) (string, error) { return record.Appended(log, records...), nil })
	}
	if err != nil {
		s.skipLog(err)
	} else if changed {
		s.note(record.LogPath, action)
	}
	return diff
}

func (s *Set) logIsHidden() bool {
	_, hidden := s.hidden[RealName(s.Root, record.LogPath)]
	return hidden
}

func (s *Set) skipLog(err error) {
	s.Skipped = append(s.Skipped, record.LogPath)
	s.warn("The summary log was not updated: " + err.Error() + ". Afterwards, sync_context_files adds what it lacks.")
}

// completeLog adds the workspace's records that the log lacks.
func (s *Set) completeLog(ctx context.Context) {
	if !s.shows(Summary) || s.logIsHidden() {
		return
	}
	log, err := record.ReadLog(s.Root)
	if err != nil {
		s.skipLog(err)
		return
	}
	missing, problems := record.Unlogged(s.Root, log)
	for _, problem := range problems {
		s.warn(problem.Error())
	}
	for i := range missing {
		missing[i] = s.Redact(missing[i])
	}
	if len(missing) > 0 {
		s.Diff += s.Log(ctx, missing...)
	}
}

// clearLog takes out of a log that is no longer kept up the entries that their records can give again.
func (s *Set) clearLog(ctx context.Context) {
	if s.shows(Summary) {
		return
	}
	_, err := s.Root.ResolveNamesake(record.LogPath)
	if err == nil {
		err = s.rewriteLog(ctx, func(log safefile.Text) string {
			rest := record.Unlog(s.Root, log, s.Redact)
			if rest != "" && rest != log.Body {
				s.warn(record.LogPath + " keeps the entries that were edited or have no record, and is no longer added to")
			}
			return rest
		})
	}
	if err != nil {
		s.warn(fmt.Sprintf("%s is no longer updated, but could not be removed: %v", record.LogPath, err))
	}
}

// revertLog takes a record's entry out.
func (s *Set) revertLog(ctx context.Context, r record.Record) error {
	if _, err := s.Root.ResolveNamesake(record.LogPath); err != nil {
		return nil //nolint:nilerr // No close writes through such a link.
	}
	return s.rewriteLog(ctx, func(log safefile.Text) string {
		rest, ok := record.WithoutEntry(log, r)
		if !ok {
			s.warn(record.LogPath + " keeps the close's entry, which was edited; delete it by hand.")
		}
		return rest
	})
}

// rewriteLog deletes a log that ends up empty, unless a link leads to it.
func (s *Set) rewriteLog(ctx context.Context, change func(safefile.Text) string) error {
	name := RealName(s.Root, record.LogPath)
	return s.rewrite(ctx, name, name == record.LogPath, func(data []byte) string { return change(safefile.Decode(data)) })
}
