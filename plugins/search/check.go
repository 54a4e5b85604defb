package search

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/carryover/carryover/plugins/search/index"
	"github.com/carryover/carryover/sdk"
)

// check verifies an index, and so repairs it, but builds none that does not exist.
func (open *indexes) check(ctx context.Context, call *sdk.Call[Settings]) []sdk.Finding {
	summary := sdk.Finding{Subject: "search index"}
	where, err := locate(ctx, call)
	if err != nil {
		summary.Detail = "not checked, as each workspace has its own and none is known here"
		return []sdk.Finding{summary}
	}
	var problems []string
	var unsaved error
	err = open.use(ctx, call, where, func(x *index.Index, _ *cachedState) error {
		if _, err := os.Stat(x.Path()); errors.Is(err, fs.ErrNotExist) {
			summary.Detail = "not built yet; the first search builds it"
			return nil
		}
		return x.View(ctx, call.Progress, func(snapshot *index.Snapshot) {
			snapshot.Verify()
			if unsaved = x.Unsaved(); unsaved == nil {
				summary.Detail = fmt.Sprintf("sound and up to date at %s (files: %d)", x.Path(), snapshot.Files())
				problems = snapshot.Problems(maxProblems)
			}
		})
	})
	if err = errors.Join(err, unsaved); err != nil {
		summary.Detail, summary.Cure = err.Error(), "Make sure that Carryover's folder is writable and its disk has room, then search once."
	}
	findings := []sdk.Finding{summary}
	for _, problem := range problems {
		findings = append(findings, sdk.Finding{Subject: "not searched", Detail: problem, Cure: "Make it readable, or split it if it is too large."})
	}
	if _, err := call.Workspace(); err == nil {
		for _, source := range where.skipped {
			findings = append(findings, sdk.Finding{Subject: "not searched", Detail: source, Cure: "Move it into the workspace, or give its absolute path in your own settings."})
		}
	}
	return findings
}
