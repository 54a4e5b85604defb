package sessions

import (
	"context"

	"github.com/carryover/carryover/plugins/sessions/views"
	"github.com/carryover/carryover/sdk"
	"github.com/carryover/carryover/sdk/page"
)

// tidyTool is what `carryover init` runs after a change of profile.
func tidyTool() sdk.Tool[Settings] {
	return sdk.NewTool(sdk.ToolSpec{
		Name: "tidy", Title: "Remove the blocks and the log that are no longer updated",
		Description: "Remove the blocks, log entries and generated files that sessions.views no longer asks for. " +
			"Your own text and the records stay. Nothing is committed.",
		Destructive: true, Command: sdk.Command{Only: true},
	}, tidy)
}

type tidyResult struct {
	Success  bool           `json:"success"`
	Message  string         `json:"message"`
	Changes  []views.Change `json:"changes"`
	Warnings []string       `json:"warnings"`
	Diff     string         `json:"diff,omitempty"`
}

func tidy(ctx context.Context, call *sdk.Call[Settings], in syncInput) (tidyResult, error) {
	s, err := takeTurn(ctx, call, nil, in.DryRun)
	if err != nil {
		return tidyResult{}, err
	}
	defer s.unlock()
	set := s.openViews(ctx)
	if err := set.Tidy(ctx, s.recall(ctx)); err != nil {
		return tidyResult{}, err
	}
	result := tidyResult{Success: true, Changes: set.Changes, Warnings: set.Warnings, Diff: set.Diff}
	switch result.Message = "Changed " + page.Count(len(result.Changes), "file") + "."; {
	case len(result.Changes) == 0:
		result.Message = "Nothing was changed."
	case in.DryRun:
		result.Message = "Dry run: would change " + page.Count(len(result.Changes), "file") + "."
	}
	return result, nil
}
