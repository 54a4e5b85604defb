package registry

import (
	"context"

	"github.com/carryover/carryover/host/internal/supervisor"
	pb "github.com/carryover/carryover/proto/carryover/v1"
	"github.com/carryover/carryover/proto/process"
	"github.com/carryover/carryover/sdk"
)

// Check asks a plugin to examine its own set-up. It returns nothing for a
// plugin that offers no check, or that cannot run in this place.
func (r *Registry) Check(ctx context.Context, plugin *supervisor.Plugin, place Place) ([]sdk.Finding, error) {
	if !plugin.Manifest.GetChecks() || place.Usable(plugin) != nil {
		return nil, nil //nolint:nilerr // The reason is reported with the plugin or its settings.
	}
	reply, err := ask(ctx, r, plugin, place, func(ctx context.Context, running *process.Process) (*pb.CheckReply, error) {
		return running.Check(ctx, &pb.CheckRequest{Scope: r.scope(plugin, place, "cli")})
	})
	var findings []sdk.Finding
	for _, f := range reply.GetFindings() {
		findings = append(findings, sdk.Finding{Subject: f.GetSubject(), Detail: r.secrets.text(f.GetDetail()), Cure: r.secrets.text(f.GetCure())})
	}
	return findings, err
}
