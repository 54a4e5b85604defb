package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/carryover/carryover/configs/clients"
	"github.com/carryover/carryover/host/internal/config"
	"github.com/carryover/carryover/host/internal/jsonobject"
	"github.com/carryover/carryover/host/internal/paths"
	"github.com/carryover/carryover/host/internal/profile"
	"github.com/carryover/carryover/host/internal/setup"
)

// initRun is one run of init.
type initRun struct {
	*app
	options setup.Options
	// machine has no workspace when only the user's own files are to change.
	machine setup.Machine
	// named are the clients on the command line.
	named  []*clients.Client
	loader *config.Loader
	// before are the settings in the machine's workspace, as init found them.
	before *config.Settings
	report initReport
}

func (s *initRun) note(format string, values ...any) {
	s.report.Notes = append(s.report.Notes, fmt.Sprintf(format, values...))
}

func (s *initRun) record(changes []setup.Change, err error) error {
	s.report.Changes = append(s.report.Changes, changes...)
	return err
}

// isFirst reports whether init has not been here, and no setting has chosen a profile.
func (s *initRun) isFirst() bool {
	return (s.options.Global || s.machine.Workspace != "") && len(s.machine.SetUp(s.options.Global)) == 0 &&
		!profile.Chosen(s.before) && profile.Of(s.before) == profile.Full
}

// keepProfile sets clients up under the profile that holds.
func (s *initRun) keepProfile(ctx context.Context) error {
	p := profile.Of(s.before)
	if err := s.before.OwnFileFault(); err != nil && s.machine.Workspace != "" {
		return fmt.Errorf("nothing is changed, as your settings may make this project private: %w", err)
	}
	if s.report.Profile = p.Name; p == profile.Private && s.options.Team {
		return errors.New("this project is private, and --team writes in the repository; add --profile shared to change that")
	}
	if s.options.KeepViews = p == profile.Shared; s.options.KeepViews && s.options.Team {
		if err := s.setViews(ctx, p.Views); err != nil {
			return err
		}
	}
	chosen, err := s.addClients(ctx, p, nil)
	switch {
	case err != nil:
		return err
	case len(chosen) == 0:
		return errNoClient
	case p == profile.Shared && (s.options.Global || s.machine.Workspace != ""):
		return s.assign(ctx, []config.Assignment{s.move(chosen).CreateFiles()})
	case !s.options.Team || !slices.ContainsFunc(s.report.Changes, func(c setup.Change) bool { return c.Client == "" && c.Changed() }):
		return nil
	case s.viewsAreMine():
		s.note("The team's views are in %s, but your own settings override them here: %s.", config.WorkspaceFile, profile.Describe(s.before))
		return nil
	}
	s.report.Profile = profile.Custom.Name
	return s.tidy(ctx, []config.Assignment{{Key: profile.ViewsKey, Value: []string{"roadmap"}}})
}

// changeProfile writes the settings first, so that a private project is so before any client can close in it.
func (s *initRun) changeProfile(ctx context.Context, p *profile.Profile) error {
	if err := s.opened.Usable("sessions", s.machine.Workspace); err != nil {
		return fmt.Errorf("the profile cannot be set: %w", err)
	}
	s.report.Profile, s.options.KeepViews = p.Name, true
	inProject := s.machine.SetUp(false)
	isTeams := p == profile.Private && s.belongsToTeam()
	assignments, notes := s.move(slices.Concat(s.wanted(p), inProject)).To(p)
	if err := s.assign(ctx, assignments); err != nil {
		return err
	}
	if !s.options.Global && !isTeams {
		views := p.Views
		if p != profile.Shared && !s.options.Team {
			views = nil
		}
		if err := s.setViews(ctx, views); err != nil {
			return err
		}
	}
	var moving []*clients.Client
	if p == profile.Private {
		moving = slices.DeleteFunc(inProject, s.machine.Portable)
	}
	chosen, err := s.addClients(ctx, p, moving)
	if err != nil {
		return err
	}
	if len(chosen) == 0 {
		s.note("No client was found. Set one up with `carryover init CLIENT`.")
	}
	s.report.Notes = append(s.report.Notes, notes...)
	if isTeams {
		s.note("The team's set-up and blocks stay in the repository, and your closes leave them alone. `carryover init --remove` would take them out for everyone.")
	} else if err := s.tidy(ctx, assignments); err != nil {
		return err
	}
	s.adviseOn(p)
	return nil
}

func (s *initRun) adviseOn(p *profile.Profile) {
	switch {
	case s.options.Global:
		s.note("Projects without a profile of their own follow this one. If one already has Carryover's blocks or log, run `carryover tidy` there to remove them.")
	case p == profile.Private:
		s.noteRecords()
	case p == profile.Shared && !s.options.Team:
		s.note("Commit %s so that every clone gets this profile. The next close commits it for you. Teammates on v0.1.0 must upgrade first.", config.WorkspaceFile)
	}
	if after := s.loader.For(s.machine.Workspace); !s.options.DryRun && profile.Of(after) != p {
		s.note("A later setting overrides the profile, which here is %s.", profile.Describe(after))
	}
}

func (s *initRun) noteRecords() {
	const records = ".agent-os/sessions"
	if len(paths.Names(filepath.Join(s.machine.Workspace, records))) > 0 {
		s.note("The earlier records stay in %s, as they are the project's history.", records)
	}
}

// wanted returns the clients that were named, or else those that are found.
// Only --global, or a name, reaches a client that has no project files.
func (s *initRun) wanted(p *profile.Profile) []*clients.Client {
	if len(s.named) > 0 {
		return s.named
	}
	return slices.DeleteFunc(s.machine.Detect(), func(c *clients.Client) bool {
		return !c.PerProject() && !s.options.Global && p != profile.Private
	})
}

// addClients sets the wanted clients up, and moves others from the project's files to the user's.
func (s *initRun) addClients(ctx context.Context, p *profile.Profile, moving []*clients.Client) ([]*clients.Client, error) {
	chosen, options := slices.Clone(s.wanted(p)), s.options
	for _, client := range moving {
		if !slices.Contains(chosen, client) {
			chosen = append(chosen, client)
		}
	}
	options.Global = options.Global || p == profile.Private
	changes, err := s.machine.Setup(ctx, chosen, options)
	if s.record(changes, err) != nil {
		return nil, err
	}
	s.report.Notes = append(s.report.Notes, s.machine.Advice(chosen, changes, options)...)
	for _, client := range s.machine.Detect() {
		if len(s.named) == 0 && !slices.Contains(chosen, client) {
			s.note("%s has one file for all projects: set it up with `carryover init %s`.", client.Title, client.Name)
		}
	}
	if options.Global && !s.options.Global && len(chosen) > 0 && !profile.Chosen(s.loader.For("")) {
		s.note("These clients now have Carryover in every project, and a project with no profile uses the full profile. `carryover init --global --profile private` changes that.")
	}
	moving = slices.DeleteFunc(moving, func(client *clients.Client) bool {
		return slices.ContainsFunc(changes, func(c setup.Change) bool { return c.Client == client.Name && c.Action == setup.Failed })
	})
	removed, err := s.machine.Setup(ctx, moving, setup.Options{Remove: true, DryRun: options.DryRun})
	return chosen, s.record(slices.DeleteFunc(removed, func(c setup.Change) bool { return c.Action == setup.Unchanged }), err)
}

// remove takes clients out, and with the project's last, the views and the profile.
func (s *initRun) remove(ctx context.Context) error {
	chosen := s.named
	if len(chosen) == 0 {
		chosen = slices.DeleteFunc(clients.All(), func(c *clients.Client) bool { return !c.PerProject() && !s.options.Global })
	}
	isChosen := func(client *clients.Client) bool { return slices.Contains(chosen, client) }
	inProject, global := s.machine.SetUp(false), s.machine.SetUp(true)
	isLast := s.machine.Workspace != "" && (len(s.named) == 0 ||
		slices.ContainsFunc(inProject, isChosen) && len(slices.DeleteFunc(slices.Clone(inProject), isChosen)) == 0 && len(global) == 0)
	_, added := s.machine.NamesViews()
	s.options.KeepViews = isLast
	if err := s.record(s.machine.Setup(ctx, chosen, s.options)); err != nil {
		return err
	}
	if s.machine.Workspace != "" && slices.ContainsFunc(global, isChosen) {
		s.note("Carryover is still set up for all projects, so this one keeps its profile. `carryover init --remove --global` takes it out of your own files.")
	}
	if !isLast {
		return nil
	}
	if added && s.viewsAreInits() || s.choseShared() {
		if err := s.setViews(ctx, nil); err != nil {
			return err
		}
	}
	// Without its settings, a private project would be written in at the next close.
	if p := profile.Of(s.before); len(global) == 0 && s.viewsAreMine() && (p == profile.Shared || p == profile.Full) {
		if err := s.assign(ctx, profile.None()); err != nil {
			return err
		}
	}
	if cause := s.opened.Usable("sessions", s.machine.Workspace); cause != nil {
		s.note("The blocks and the log stay, as %v.", cause)
	} else if err := s.tidy(ctx, []config.Assignment{{Key: profile.ViewsKey, Value: []string{}}}); err != nil {
		return err
	}
	if slices.ContainsFunc(s.report.Changes, setup.Change.Changed) {
		s.noteRecords()
	}
	return nil
}

// viewsAreInits reports whether the views that hold are still ones that init writes.
func (s *initRun) viewsAreInits() bool {
	return profile.Of(s.before) != profile.Custom || slices.Equal(s.before.Texts("sessions", "views"), []string{"roadmap"})
}

// viewsAreMine reports whether the views come from the user's item for this project.
func (s *initRun) viewsAreMine() bool { return s.before.IsForProject("sessions", "views") }

func (s *initRun) choseShared() bool {
	return s.viewsAreMine() && profile.Of(s.before) == profile.Shared
}

// belongsToTeam reports whether others rely on what Carryover has in the repository.
func (s *initRun) belongsToTeam() bool {
	names, added := s.machine.NamesViews()
	return names && !added && !s.choseShared() || slices.ContainsFunc(s.machine.SetUp(false), s.machine.Portable)
}

func (s *initRun) move(chosen []*clients.Client) profile.Move {
	move := profile.Move{From: s.before, Workspace: s.machine.Workspace, Home: s.machine.Home}
	for _, client := range chosen {
		move.ContextFiles = append(move.ContextFiles, client.ContextFiles...)
	}
	return move
}

// assign changes the user's settings for the project, or with --global the general ones.
func (s *initRun) assign(ctx context.Context, assignments []config.Assignment) error {
	done, err := s.loader.Assign(ctx, s.before.Project, assignments, s.options.DryRun)
	if err != nil || !done.Changed {
		return err
	}
	change := setup.Change{Path: done.File, Action: setup.Updated, Diff: done.Diff}
	if !done.Existed {
		change.Action = setup.Created
	}
	return s.record([]setup.Change{change}, nil)
}

func (s *initRun) setViews(ctx context.Context, views []string) error {
	changes, err := s.machine.SetViews(ctx, views, s.options.DryRun)
	return s.record(slices.DeleteFunc(changes, func(c setup.Change) bool { return c.Action == setup.Unchanged }), err)
}

// tidy has the sessions plugin fit the workspace's files to these settings, which a dry run has not written.
func (s *initRun) tidy(ctx context.Context, assignments []config.Assignment) error {
	if s.machine.Workspace == "" {
		return nil
	}
	s.opened.Close()
	s.opened, s.app.options.Workspace = nil, s.machine.Workspace
	for _, a := range assignments {
		if list, isList := a.Value.([]string); isList {
			s.app.options.Set = append(s.app.options.Set, a.Key+"="+string(jsonobject.Encode(list)))
		}
	}
	offered, err := s.registry(ctx)
	if err != nil {
		return err
	}
	tool, err := offered.Command("sessions", "tidy")
	if err != nil {
		return err
	}
	var result struct {
		Changes  []setup.Change
		Warnings []string
		Diff     string
	}
	reply, err := s.call(ctx, tool, jsonobject.Encode(map[string]bool{"dryRun": s.options.DryRun}), nil)
	if err == nil {
		err = json.Unmarshal(reply, &result)
	}
	if err != nil {
		result.Changes = []setup.Change{{Path: "the old blocks and log", Action: setup.Failed, Error: err.Error() + "; afterwards, run init again"}}
	}
	s.report.Notes, s.report.Diff = append(s.report.Notes, result.Warnings...), result.Diff
	return s.record(result.Changes, nil)
}
