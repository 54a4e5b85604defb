package gitrepo

import (
	"context"
	"fmt"
	"slices"
)

// unplanned picks from a commit's changes the files that the guard has not
// passed as they are, which a hook has staged or rewritten.
func (p *Plan) unplanned(committed []change) []change {
	return slices.DeleteFunc(slices.Clone(committed), func(c change) bool { return !c.stored.isFile() || p.unchanged(c.head.path) })
}

// Review warns of what a hook has put in a closing commit against the guard.
func (r *Repo) Review(ctx context.Context, commit string) (warnings []string) {
	changes, err := r.difference(ctx, "", commit)
	if err != nil {
		return []string{"The commit could not be checked for secrets: " + err.Error()}
	}
	files := slices.DeleteFunc(slices.Clone(changes), func(c change) bool { return !c.stored.isFile() })
	if objection := r.review(ctx, changes, files); objection != nil {
		return []string{mendCommit(objection)}
	}
	return nil
}

// review returns an error if the guard would have held back one of the unplanned files.
func (r *Repo) review(ctx context.Context, committed, unplanned []change) error {
	var reasons map[string]string
	g, err := r.newGuard(ctx, committed)
	if err == nil {
		reasons, err = g.storedObjections(ctx, unplanned)
	}
	if err != nil {
		return fmt.Errorf("what a git hook added could not be checked for secrets: %w", err)
	}
	for _, c := range unplanned {
		if reason := reasons[c.head.path]; reason != "" {
			return fmt.Errorf("a git hook added %s, though %s", r.local(c), reason)
		}
	}
	return nil
}

func mendCommit(objection error) string {
	return "Mend the commit before you push: " + objection.Error() + "."
}

// takeBack moves HEAD from made to its parent, unless it has moved on.
func (p *Plan) takeBack(call context.Context, made Head) error {
	ctx, cancel := tidying(call)
	defer cancel()
	move := []string{"HEAD", made.Commit + "^", made.Commit}
	if p.head.Commit == "" {
		move = []string{"-d", "HEAD", made.Commit}
	}
	_, err := p.repo.run(ctx, command{args: append([]string{"update-ref", "-m", "carryover: take back the closing commit"}, move...), locks: true})
	return err
}
