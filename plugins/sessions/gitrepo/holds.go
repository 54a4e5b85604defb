package gitrepo

import (
	"context"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/carryover/carryover/configs/clients"
	"github.com/carryover/carryover/plugins/internal/lazy"
)

// nestedObjection says why a repository inside the working tree must be held back, or is "".
func (r *Repo) nestedObjection(ctx context.Context, c change) string {
	// Without a .gitmodules this fails, and there are no submodules.
	listed, _ := r.run(ctx, command{args: []string{"config", "--file=.gitmodules", "-z", "--get-regexp", `^submodule\..*\.path$`}})
	if !strings.Contains(listed, "\n"+c.head.path+"\x00") {
		return "it is a worktree or repository of its own, and not a submodule; add it to .gitignore"
	}
	nested, commit := &Repo{top: r.onDisk(c.head.path)}, c.stored.object
	if c.unstaged {
		head, err := nested.headFromGit(ctx)
		if commit = head.Commit; err != nil || commit == "" {
			return "it is a submodule without a commit"
		}
	}
	if c.head.mode != modeSubmodule {
		return ""
	}
	if !nested.isAncestor(ctx, c.head.object, commit) {
		return "committing it would move the submodule back to an older or unrelated revision; run `git submodule update`, or commit it yourself"
	}
	return ""
}

// goesToLFS reports whether git would commit only a pointer to the file.
func (r *Repo) goesToLFS(ctx context.Context, name string) bool {
	filter, _ := r.run(ctx, command{args: []string{"check-attr", "-z", "filter", "--", name}})
	_, notSetUp := r.run(ctx, command{args: []string{"config", "--get-regexp", `^filter\.lfs\.(clean|process)$`}})
	return strings.HasSuffix(filter, "\x00lfs\x00") && notSetUp == nil
}

// startsCarryover matches a client's setting that runs the program by an absolute path.
var startsCarryover = lazy.Pattern(`\b(?:command|program)"?\s*[:=]\s*(?:\[\s*)?"(?:& )?(?:'|\\")?((?:/|[A-Za-z]:|\\\\)(?:[^"\\]|\\.)*?carryover(?:\.exe)?)(?:"|(?:'|\\")? hook )`)

func isClientSettings(name string) bool {
	return slices.Contains([]string{".json", ".jsonc", ".toml"}, path.Ext(name)) || strings.HasSuffix(name, clients.OpenCode.Hooks.Project)
}

// StartsCarryoverHere reports whether lines that were added to a file are what `carryover init` writes for one machine.
func StartsCarryoverHere(name, added string) bool {
	return strings.Contains(added, "carryover") && slices.ContainsFunc(startsCarryover().FindAllStringSubmatch(added, -1), func(match []string) bool {
		// Outside a client's hidden files, a path that leads nowhere is only an example.
		program, _ := strconv.Unquote(`"` + match[1] + `"`)
		_, err := os.Stat(program)
		return err == nil || strings.Contains("/"+name, "/.")
	})
}

// holdBareRepositories holds back the new files in each folder that is a git folder
// under another name. Git takes those for ordinary files, and their objects cannot be checked.
func (p *Plan) holdBareRepositories() {
	for _, c := range p.before {
		dir, name := path.Split(c.head.path)
		if name != "HEAD" || dir == "" || c.head.mode != modeAbsent || c.staged {
			continue
		}
		if info, err := os.Stat(p.repo.onDisk(dir + "objects")); err == nil && info.IsDir() {
			all := len(p.taken)
			if p.taken = slices.DeleteFunc(p.taken, func(c change) bool { return strings.HasPrefix(c.head.path, dir) && !c.staged }); len(p.taken) < all {
				p.holdBack(c, "its folder is a bare repository, and all of that stays out; add it to .gitignore, or `git add` it")
			}
		}
	}
}

// holdOldNames holds back the deletion of each file that a held one was renamed from.
func (p *Plan) holdOldNames(g *guard) {
	isDeletion := func(c change) bool { return c.gone && c.head.isFile() }
	if !slices.ContainsFunc(p.taken, isDeletion) {
		return
	}
	for _, held := range p.held {
		if held.head.mode != modeAbsent {
			continue
		}
		now := g.onDisk(held.head.path)
		if !held.staged && !g.deletedSizes[now.size] && 4*now.lines.countIn(g.deletedLines) < len(now.lines) {
			continue // all the deleted files together have too little of it, so there is no need to compare each
		}
		p.taken = slices.DeleteFunc(p.taken, func(c change) bool {
			renamed := isDeletion(c) && (c.head.object == held.stored.object || g.committed[c.head.object].wasRenamedTo(now))
			if renamed {
				p.holdBack(c, "it was renamed to "+p.repo.local(held)+", which is held back")
			}
			return renamed
		})
	}
}

// onDisk is empty for what is no readable, regular file.
func (g *guard) onDisk(name string) blob {
	info, err := os.Lstat(g.repo.onDisk(name))
	if err != nil || !info.Mode().IsRegular() {
		return blob{}
	}
	text, _ := g.repo.readFile(name)
	return g.blobOf(info.Size(), text)
}

// wasRenamedTo reports whether other has half of b's lines, and they are at least a quarter of
// its own. Files without lines are compared by size.
func (b blob) wasRenamedTo(other blob) bool {
	kept := b.lines.countIn(other.lines)
	return kept > 0 && 2*kept >= len(b.lines) && 4*kept >= len(other.lines) || len(b.lines)+len(other.lines) == 0 && b.size > 0 && b.size == other.size
}
