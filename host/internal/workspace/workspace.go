// Package workspace decides which folder a call is about.
package workspace

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/carryover/carryover/host/internal/paths"
	"github.com/carryover/carryover/sdk/project"
)

const claudeVariable = "CLAUDE_PROJECT_DIR"

const askForIt = "pass the project's absolute path as `workspace` (--workspace on the command line)"

// Process is what the resolver knows of its surroundings.
type Process struct {
	// Flag is the value of --workspace.
	Flag   string
	Getenv func(string) string
	// Dir is the working folder, UserHome the user's, and Home Carryover's.
	Dir, UserHome, Home string
}

// Resolver finds workspaces for one server.
type Resolver struct {
	process Process
	// pin is the folder that pinSource named; it may be unusable.
	pin, pinSource string
	// projects holds the folders that refusal has passed, which takes some twenty system calls.
	projects sync.Map
}

// New returns a resolver, pinned if the flag or a variable names a folder.
func New(process Process) *Resolver {
	r := &Resolver{process: process}
	for _, source := range []string{"--workspace", "CARRYOVER_WORKSPACE", "CURSOR_WORKSPACE", "WORKSPACE_FOLDER", claudeVariable} {
		value := process.Flag
		if source != "--workspace" {
			value = process.Getenv(source)
		}
		// A client that does not expand a placeholder passes it on as it is.
		if value != "" && !strings.Contains(value, "${") {
			r.pin, r.pinSource = ExpandHome(value, process.UserHome), source
			if !filepath.IsAbs(r.pin) {
				r.pin = filepath.Join(process.Dir, r.pin)
			}
			break
		}
	}
	return r
}

// Pinned reports whether every call is about one usable folder, or one inside it.
func (r *Resolver) Pinned() bool {
	_, err := r.accept(r.pin)
	return err == nil
}

// Named checks the folder that a call names.
func (r *Resolver) Named(argument string) (string, error) {
	dir, err := r.accept(ExpandHome(argument, r.process.UserHome))
	if err != nil {
		return "", fmt.Errorf("%w; %s", err, askForIt)
	}
	if r.pin != "" && !paths.Within(dir, paths.Resolved(r.pin)) && r.twinOfPin(dir) == "" {
		if !r.Pinned() {
			return "", fmt.Errorf("%s pins this server to %s, which is no project and does not hold %s; correct %[1]s", r.pinSource, r.pin, dir)
		}
		return "", fmt.Errorf("%s pins this server to %s, and %s is outside it; leave `workspace` out, or start a server in that project", r.pinSource, r.pin, dir)
	}
	return dir, nil
}

// Hints are what a client has told of its folders.
type Hints struct {
	// Roots asks for the open folders. It is called only when they are needed.
	Roots func() []string
	// Dir is the client's working folder, if that is not this process's.
	Dir string
}

// Guess finds the workspace of a call that names none.
func (r *Resolver) Guess(hints Hints) (string, error) {
	working := cmp.Or(hints.Dir, r.process.Dir)
	// Claude Code leaves its variable as it is when the agent enters a worktree.
	if r.pinSource == claudeVariable {
		if twin, err := r.accept(r.twinOfPin(paths.Resolved(working))); err == nil {
			return twin, nil
		}
	}
	if r.pin != "" {
		dir, err := r.accept(r.pin)
		if err != nil && !paths.Exists(r.pin) {
			return "", fmt.Errorf("%w; correct %s", err, r.pinSource) // no argument can name a folder inside it
		} else if err != nil {
			return "", fmt.Errorf("%w; correct %s, or %s", err, r.pinSource, askForIt)
		}
		return dir, nil
	}
	var open []string
	if hints.Roots != nil {
		open = r.acceptable(hints.Roots())
	}
	if listed := r.process.Getenv("WORKSPACE_FOLDER_PATHS"); len(open) == 0 {
		// A comma may also be part of one folder's name.
		if open = r.acceptable([]string{listed}); len(open) == 0 {
			open = r.acceptable(strings.Split(listed, ","))
		}
	}
	if len(open) > 0 {
		return choose(open, paths.Resolved(working))
	}
	dir, err := r.accept(working)
	if err != nil {
		return "", fmt.Errorf("no workspace is known, as %w; %s", err, askForIt)
	}
	if place := project.Locate(dir); place.Top != dir && place.SeenFrom(dir, r.process.Getenv) {
		if top, err := r.accept(place.Top); err == nil {
			return top, nil
		}
	}
	return dir, nil
}

// twinOfPin returns the pinned folder's counterpart in the linked worktree that
// holds dir, or "" if dir is in no other worktree of the same repository.
func (r *Resolver) twinOfPin(dir string) string {
	pin := paths.Resolved(r.pin)
	if here, pinned := project.Locate(dir), project.Locate(pin); here.IsWorktreeOf(pinned) {
		return filepath.Join(here.Top, pinned.Below(pin))
	}
	return ""
}

// choose does not pick among several projects by chance: a close commits.
func choose(open []string, working string) (string, error) {
	if len(open) == 1 {
		return open[0], nil
	}
	if i := slices.IndexFunc(open, func(dir string) bool { return paths.Within(working, dir) }); i >= 0 {
		return open[i], nil
	}
	return "", errors.New("several folders are open (" + strings.Join(open, ", ") + "); " + askForIt)
}

func (r *Resolver) acceptable(named []string) []string {
	var dirs []string
	for _, path := range named {
		if dir, err := r.accept(path); err == nil && !slices.Contains(dirs, dir) {
			dirs = append(dirs, dir)
		}
	}
	return dirs
}

// ExpandHome replaces a leading ~, which no shell has expanded in a settings file.
func ExpandHome(path, userHome string) string {
	if userHome != "" && (path == "~" || strings.HasPrefix(path, "~/") || strings.HasPrefix(path, "~"+string(os.PathSeparator))) {
		return filepath.Join(userHome, path[1:])
	}
	return path
}
