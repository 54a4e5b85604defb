package cli

import (
	"context"
	"errors"
	"slices"

	"github.com/carryover/carryover/host/internal/profile"
	"github.com/carryover/carryover/host/internal/terminal"
	"github.com/carryover/carryover/sdk/page"
)

// askProfile asks at the terminal until it has one of the profiles.
func (s *initRun) askProfile(ctx context.Context) (*profile.Profile, error) {
	where, profiles := "this repository", profile.All()
	if s.options.Global {
		where = "your repositories"
	} else if s.options.Team {
		profiles = []*profile.Profile{profile.Shared, profile.Full}
	}
	var p page.Page
	p.Linef("With each profile the next session gets its brief, and a close commits your work. You can change your mind with `carryover init --profile NAME`.")
	p.Line()
	s.show(p.Wire())
	var choices []terminal.Choice
	for _, p := range profiles {
		choices = append(choices, terminal.Choice{Name: p.Name, Detail: p.Gist})
	}
	recommended := slices.Index(profiles, profile.Shared)
	choices[recommended].Remark = "recommended"
	chosen, err := terminal.Choose(ctx, "How much should Carryover keep in "+where+"?", choices, recommended)
	if errors.Is(err, terminal.ErrNoAnswer) {
		err = errors.New("no profile was chosen, and nothing is changed; answer the question, or give --profile")
	}
	return profiles[chosen], err
}
