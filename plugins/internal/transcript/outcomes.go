package transcript

import (
	"cmp"
	"slices"
	"strings"
	"sync"

	"github.com/carryover/carryover/plugins/internal/lazy"
)

var (
	commitLine      = lazy.Pattern(`(?m)^\[(\S+|detached HEAD)(?: \(root-commit\))? ([0-9a-f]{7,})\] (.*)`)
	commitSubject   = lazy.Pattern(`\bcommit\b[^\n]*? -[a-z]*m ?(?:"\$\(cat <<\S+\s+|["'])([^\n"]{1,72}?)(?:["'](?:\s|$)|\n)`)
	pullRequestLink = lazy.Pattern(`(https://\S+/(?:pull|merge_requests)/\d+)`)
	switchedBranch  = lazy.Pattern(`(?m)^Switched to (?:a new )?branch '(.+)'`)
)

// Commit is one that a command made. What the command and its output do not show is empty.
type Commit struct{ Hash, Subject string }

// GitOutcome is what a command did in the workspace's repository.
type GitOutcome struct {
	Commits             []Commit
	Branch, PullRequest string
}

// Git reads a command's result. here tells the folders of the workspace.
func (e Event) Git(here func(dir string) bool) (git GitOutcome) {
	if !strings.Contains(e.Command, "git") && !strings.Contains(e.Command, " create") {
		return git
	}
	// The output is searched once, however many commands wrote it.
	commits := sync.OnceValue(func() [][]string { return commitLine().FindAllStringSubmatch(e.Text, -1) })
	asked := sync.OnceValue(func() string { return captured(commitSubject, e.Command) })
	switched := sync.OnceValue(func() string { return captured(switchedBranch, e.Text) })
	link := sync.OnceValue(func() string { return captured(pullRequestLink, e.Text) })
	for _, program := range Programs(e.Command) {
		switch name, words := program.Name(), program.Words; {
		case name == "cd" && (len(words) < 2 || !here(words[1])), name == "git" && len(words) > 2 && words[1] == "-C" && !here(words[2]):
			return git // the rest concerns another repository
		case (name == "git" || slices.Contains(words, "git")) && slices.Contains(words, "commit"):
			for _, made := range commits()[min(len(git.Commits), len(commits())):] {
				git.Commits = append(git.Commits, Commit{strings.Clone(made[2]), strings.Clone(made[3])})
			}
			if n := len(commits()); n > 0 {
				git.Branch = strings.Clone(strings.TrimPrefix(commits()[n-1][1], "detached HEAD"))
			} else if !e.Failed {
				git.Commits = []Commit{{Subject: asked()}}
			}
		case name == "git" && (slices.Contains(words, "checkout") || slices.Contains(words, "switch")):
			git.Branch = cmp.Or(switched(), git.Branch)
		case (name == "gh" || name == "glab") && slices.Contains(words, "create") && !e.Failed:
			git.PullRequest = link()
		}
	}
	return git
}

var dryRun = lazy.Pattern(`"dryRun":\s*true|--dry-run`)

// IsClose holds for a call of Carryover's end_session that is no dry run. Other servers have tools of that name too.
func (e Event) IsClose() bool {
	return e.Kind == ToolCall && e.Calls("end_session", "end") && !dryRun().MatchString(e.Text) &&
		(strings.Contains(e.Tool+e.Command, "carryover") || strings.Contains(e.Text, "conversationSummary"))
}
