// Package profile has the three answers to how much of Carryover's goes into a
// repository. A profile is only a set of ordinary settings: nothing stores its name.
package profile

import (
	"fmt"
	"slices"
	"strings"

	"github.com/carryover/carryover/host/internal/config"
)

// Profile is one of All, or Custom. Each exists once, so their pointers compare.
type Profile struct {
	Name string
	// Gist says what a close leaves in the repository.
	Gist string

	// Views are the value of sessions.views.
	Views []string

	store string
}

// The profiles.
var (
	Private = &Profile{
		Name: "private", store: "home", Views: []string{},
		Gist: "Nothing of Carryover's goes into the repository. Records and notes stay on this machine.",
	}
	Shared = &Profile{
		Name: "shared", store: "workspace", Views: []string{"rules", "roadmap"},
		Gist: "Each close adds one small record to the repository, and your agents' files share their rules.",
	}
	Full = &Profile{
		Name: "full", store: "workspace", Views: []string{"summary", "context", "decisions", "roadmap"},
		Gist: "Each close also writes a log, and the state of the work in four agents' files. Branches will conflict there.",
	}
	// Custom stands for settings that are no profile's.
	Custom = &Profile{Name: "custom"}
)

// All lists the profiles, from the one that writes least.
func All() []*Profile { return []*Profile{Private, Shared, Full} }

// Names lists the names of All.
func Names() (names []string) {
	for _, p := range All() {
		names = append(names, p.Name)
	}
	return names
}

// Named returns the profile of that name.
func Named(name string) (*Profile, error) {
	for _, p := range All() {
		if strings.EqualFold(p.Name, strings.TrimSpace(name)) {
			return p, nil
		}
	}
	return nil, fmt.Errorf("unknown profile %q: choose from %s", name, strings.Join(Names(), ", "))
}

// Of returns the profile that settings amount to.
func Of(settings *config.Settings) *Profile {
	views := asSet(settings.Texts("sessions", "views"))
	for _, p := range All() {
		if settings.Of("sessions")["store"] == p.store && slices.Equal(views, asSet(p.Views)) {
			return p
		}
	}
	return Custom
}

// Describe says which profile holds under settings, and why.
func Describe(settings *config.Settings) string {
	p, origin := Of(settings), settings.Origin("sessions", "views")
	switch {
	case p == Custom:
		return fmt.Sprintf("custom: sessions.store is %v, and sessions.views is [%s]",
			settings.Of("sessions")["store"], strings.Join(settings.Texts("sessions", "views"), ", "))
	case !Chosen(settings):
		return p.Name + ", as none was chosen; `carryover init --profile shared` writes less in the repository"
	}
	return p.Name + ", from " + origin
}

// Chosen reports whether anything but the defaults decides the profile.
func Chosen(settings *config.Settings) bool {
	return settings.Source("sessions", "views") != config.Default || settings.Source("sessions", "store") != config.Default
}

func asSet(list []string) []string { return slices.Compact(slices.Sorted(slices.Values(list))) }
