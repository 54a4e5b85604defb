package gitrepo

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/carryover/carryover/plugins/internal/secrets"
)

// command is one run of git. A user's text goes in input, and paths go there or in literal pathspecs.
type command struct {
	args  []string
	input string
	env   []string
	index indexFile
	// output, when set, takes what git prints.
	output io.Writer
	// mayExitOne is for commands whose status 1 is an answer.
	mayExitOne bool
	// locks is for commands that lock the user's refs or index. They give no output.
	locks bool
}

// redirecting are the variables that would point git at something other than
// the workspace, as when Carryover is started from a git hook.
var redirecting = []string{
	"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY", "GIT_PREFIX", followVariable,
	"GIT_LITERAL_PATHSPECS", "GIT_GLOB_PATHSPECS", "GIT_NOGLOB_PATHSPECS", "GIT_ICASE_PATHSPECS",
}

// run runs git at the top of the working tree and returns what it printed. The
// error holds git's own words, with secrets redacted.
func (r *Repo) run(ctx context.Context, c command) (out string, err error) {
	const tries = 3 // an editor's git may take the index at any moment
	for range tries {
		if out, err = r.runOnce(ctx, c); !errors.Is(err, errIndexLocked) || r.AwaitIndex(ctx) != nil {
			break
		}
	}
	return out, err
}

var errIndexLocked = errors.New("git could not lock its index")

func (r *Repo) runOnce(ctx context.Context, c command) (string, error) {
	const statusFatal = 128 // a hook's refusal gives 1
	cmd := exec.CommandContext(ctx, "git", c.args...)
	if cmd.Err != nil {
		return "", ErrNoGit
	}
	cmd.Dir = r.top
	cmd.Env = slices.DeleteFunc(cmd.Environ(), func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		return slices.Contains(redirecting, name)
	})
	cmd.Env = append(append(cmd.Env, "GIT_OPTIONAL_LOCKS=0", "GIT_TERMINAL_PROMPT=0"), c.env...)
	if c.index != userIndex {
		cmd.Env = append(cmd.Env, "GIT_INDEX_FILE="+string(c.index))
	}
	var stdout bytes.Buffer
	var printed string
	var err error
	if c.locks {
		printed, err = r.runOrphanable(ctx, cmd, c.input)
	} else {
		// This git changes nothing of the user's, so it may be killed at any moment.
		var stderr strings.Builder
		cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(c.input), cmp.Or[io.Writer](c.output, &stdout), &stderr
		cmd.WaitDelay = time.Second // a filter may leave a child that holds the pipes
		err = cmd.Run()
		printed = stderr.String()
	}
	switch {
	case err == nil, errors.Is(err, exec.ErrWaitDelay), c.mayExitOne && cmd.ProcessState.ExitCode() == 1:
		return stdout.String(), nil
	case ctx.Err() != nil && printed != "":
		return "", fmt.Errorf("git %s was stopped: %w; it had printed: %s", c.args[0], context.Cause(ctx), lastWords(printed))
	case ctx.Err() != nil:
		return "", fmt.Errorf("git %s was stopped: %w", c.args[0], context.Cause(ctx))
	case cmd.Process == nil:
		return "", fmt.Errorf("start git %s: %w", c.args[0], err)
	case c.locks && cmd.ProcessState.ExitCode() == statusFatal && strings.Contains(printed, "index.lock"):
		return "", fmt.Errorf("%w: %s", errIndexLocked, lastWords(printed))
	case printed != "":
		return "", fmt.Errorf("git %s failed: %s", c.args[0], lastWords(printed))
	}
	return "", fmt.Errorf("git %s failed and printed nothing (%w); a hook may have refused silently", c.args[0], err)
}

// examined is how much of the end of git's output is read.
const examined = 64 << 10

// lastWords keeps the end of a long output, where the verdict is.
func lastWords(output string) string {
	const kept = 1500
	output, _ = secrets.Redact(strings.TrimSpace(output[max(0, len(output)-examined):]))
	if len(output) > kept {
		output = "…" + output[len(output)-kept:]
	}
	return strings.ToValidUTF8(output, "")
}

// Version returns what `git --version` says.
func Version(ctx context.Context) (string, error) {
	out, err := (&Repo{top: os.TempDir()}).run(ctx, command{args: []string{"--version"}})
	return strings.TrimSpace(out), err
}

// terminated ends each item with NUL, for the option -z.
func terminated(items []string) string { return strings.Join(items, "\x00") + "\x00" }

func splitTerminated(out string) []string {
	return strings.FieldsFunc(out, func(r rune) bool { return r == 0 })
}
