package gitrepo

import (
	"cmp"
	"context"
	"os"
)

// followVariable holds followScript, for the git that commits from a copy of the index and for its watchdog.
const followVariable = "GIT_CARRYOVER_FOLLOW"

// followScript stages in the user's index what hooks have staged in the copy since it last ran.
// A file beside the copy holds the tree that it saw then. An editor may lock the index, so it tries several times.
const followScript = `follow() {
	to=$(GIT_INDEX_FILE=$GIT_CARRYOVER_COPY git write-tree) && read -r from <"$GIT_CARRYOVER_COPY.tree" || return
	[ "$from" != "$to" ] || return 0
	unset GIT_INDEX_FILE
	for _ in 1 2 3 4 5; do
		git diff-tree -r -z --name-only --no-renames --ignore-submodules=none $from $to |
			git --literal-pathspecs reset -q $to --pathspec-from-file=- --pathspec-file-nul &&
			echo $to >"$GIT_CARRYOVER_COPY.tree" && return
		sleep 0.2
	done
	return 1
}
follow`

// runFollow is a shell command that ignores the arguments which git adds to it.
const runFollow = `eval "$` + followVariable + `" #`

// leaveOutSetAside makes commit use a copy of the index in which that work is not staged.
//
// Hooks then change the copy alone. Git runs the editor after they have, and before it moves
// HEAD, so followScript takes the editor's place, and the user's index is never behind HEAD.
func (p *Plan) leaveOutSetAside(ctx context.Context, commit *command) (err error) {
	entries := make([]entry, len(p.setAside))
	for i, c := range p.setAside {
		entries[i] = c.head
	}
	if commit.index, err = p.repo.copyIndex(); err == nil {
		err = p.repo.setEntries(ctx, commit.index, entries)
	}
	if err != nil {
		return err
	}
	commit.args = append(commit.args, "--edit", "--no-status")
	commit.env = append(commit.env, "GIT_EDITOR="+runFollow, followVariable+"="+followScript, "GIT_CARRYOVER_COPY="+string(commit.index))
	tree, err := p.repo.run(ctx, command{args: []string{"write-tree"}, index: commit.index})
	return cmp.Or(err, os.WriteFile(string(commit.index)+".tree", []byte(tree), 0o600), p.stillCurrent(ctx))
}

// followLaterHooks stages what the hooks that ran after the editor have changed in the copy, as by amending the commit.
func (r *Repo) followLaterHooks(ctx context.Context, commit command) error {
	_, err := r.run(ctx, command{args: []string{"-c", "alias.carryover-follow=!" + runFollow, "carryover-follow"}, env: commit.env, locks: true})
	return err
}

// remove deletes a copy. Its tree goes first, as followScript would take a missing index for an empty one.
func (index indexFile) remove() {
	if index != userIndex {
		_, _ = os.Remove(string(index)+".tree"), os.Remove(string(index))
	}
}
