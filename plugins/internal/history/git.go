package history

import (
	"context"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"time"
)

// git returns what git prints in the project, which is nothing where there is no repository. It stops git after two seconds.
func (s Store) git(ctx context.Context, arguments ...string) string {
	ctx, cancel := context.WithTimeout(ctx, 2*time.Second)
	defer cancel()
	cmd := exec.CommandContext(ctx, "git", arguments...)
	cmd.Dir = s.project.Top
	// A git hook's variables would lead to another repository, and a partial clone would fetch.
	cmd.Env = append(slices.DeleteFunc(cmd.Environ(), func(variable string) bool {
		return strings.HasPrefix(variable, "GIT_") && !strings.HasPrefix(variable, "GIT_CONFIG")
	}), "GIT_NO_LAZY_FETCH=1", "GIT_TERMINAL_PROMPT=0")
	out, _ := cmd.Output()
	return string(out)
}

// FormerNames returns the paths from the top that a file had before, each with the time of the commit that renamed it.
func (s Store) FormerNames(ctx context.Context, file string) map[string]time.Time {
	names := map[string]time.Time{}
	log := s.git(ctx, "log", "--follow", "--diff-filter=R", "--name-status", "-z", "--no-show-signature", "--format=%at", "--", ":(literal)"+file)
	// Each commit gives its time, the status, the old path and the new one.
	for fields := strings.Split(log, "\x00"); len(fields) >= 4; fields = fields[4:] {
		if seconds, err := strconv.ParseInt(fields[0], 10, 64); err == nil && names[fields[2]].IsZero() {
			names[fields[2]] = time.Unix(seconds, 0)
		}
	}
	return names
}
