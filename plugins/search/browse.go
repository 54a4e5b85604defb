package search

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/carryover/carryover/plugins/internal/history"
	"github.com/carryover/carryover/plugins/internal/record"
	"github.com/carryover/carryover/plugins/internal/text"
	"github.com/carryover/carryover/plugins/search/pages"
	"github.com/carryover/carryover/sdk"
	"github.com/carryover/carryover/sdk/safefile"
)

type browseInput struct {
	Out string `json:"out,omitempty" jsonschema:"Write the pages to this folder, and open nothing"`
}

type browseResult struct {
	// Path is that of the first page.
	Path     string   `json:"path"`
	Sessions int      `json:"sessions"`
	Opened   bool     `json:"opened"`
	Warnings []string `json:"warnings,omitempty"`
}

func browseTool() sdk.Tool[Settings] {
	return sdk.NewTool(sdk.ToolSpec{
		Name: "browse_history", Title: "Browse the project's history",
		Description: "Write the project's open items, decisions and sessions as static pages, and open them in a browser.",
		Idempotent:  true, Timeout: longTimeout,
		Command: sdk.Command{Name: "browse", Paths: []string{"out"}, Only: true},
	}, browse)
}

func browse(ctx context.Context, call *sdk.Call[Settings], in browseInput) (result browseResult, err error) {
	var out *safefile.Root
	if in.Out != "" {
		if !filepath.IsAbs(in.Out) {
			return result, fmt.Errorf("out is %.200q; give an absolute path", in.Out)
		} else if out, err = call.Open(in.Out); err != nil {
			return result, err
		}
	}
	records, err := openRecords(ctx, call)
	if err != nil {
		return result, err
	}
	progress := &stages{report: call.Progress}
	notKept := takeIn(ctx, call, history.Of(records.Project), progress.next())
	written, err := pages.Write(ctx, records, out, progress.next())
	if err != nil {
		return result, err
	}
	result = browseResult{Path: written.Page, Sessions: written.Sessions}
	for _, problem := range slices.Concat(notKept, written.Problems[:min(len(written.Problems), maxProblems)]) {
		result.Warnings = append(result.Warnings, text.ShortenBytes(record.Shown(problem), maxWarning))
	}
	if out == nil {
		err := pages.Open(written.Page, os.Getenv("BROWSER"))
		if result.Opened = err == nil; err != nil {
			result.Warnings = append(result.Warnings, fmt.Sprintf("No browser was opened (%v). Open the page yourself, or set BROWSER.", err))
		}
	}
	return result, nil
}
