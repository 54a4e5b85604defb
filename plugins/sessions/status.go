package sessions

import (
	"context"
	"path/filepath"
	"time"

	"github.com/carryover/carryover/plugins/sessions/brief"
	"github.com/carryover/carryover/sdk"
)

type statusResult struct {
	Project string `json:"project"`
	brief.Glance
	Items    []briefItem `json:"items"`
	Warnings []string    `json:"warnings"`
}

func statusTool() sdk.Tool[Settings] {
	return sdk.NewTool(sdk.ToolSpec{
		Name: "project_status", Title: "Show where the work stands",
		Description: "Show the last close, any session that was not closed, and what is open. Bare `carryover` shows this too.",
		ReadOnly:    true, Command: sdk.Command{Name: "status", Only: true, Status: true},
	}, status)
}

func status(ctx context.Context, call *sdk.Call[Settings], _ struct{}) (statusResult, error) {
	request := brief.Request{Tail: 4 << 20, GitWait: 20 * time.Second}
	if _, err := prepareBrief(ctx, call, &request); err != nil {
		return statusResult{}, err
	}
	glance := brief.Look(ctx, request)
	workspace, _ := call.Workspace() // the request has opened it
	return statusResult{Project: filepath.Base(workspace), Glance: glance, Items: briefItems(glance.Open, len(glance.Open)), Warnings: glance.Problems}, ctx.Err()
}
