package gitrepo

import (
	"fmt"
	"path"

	"github.com/carryover/carryover/plugins/internal/secrets"
	"github.com/carryover/carryover/sdk/safefile"
)

// readWaivers reads them from the working tree, so that one counts before it is committed.
func (r *Repo) readWaivers() (*secrets.Waivers, error) {
	root, err := safefile.New(r.top, "") // reading takes no lock
	if err != nil {
		return nil, err
	}
	return secrets.ReadWaivers(func(name string) (string, error) {
		text, err := root.ReadText(name)
		return text.Body, err
	})
}

// judgeName objects to a credential file that is new, or that `git rm --cached`
// has taken out. One that has only moved to another folder is not new.
func (g *guard) judgeName(c change, text string) HeldBack {
	if c.head.mode != modeAbsent && c.stored.mode != modeAbsent || !secrets.IsCredentialFile(c.head.path) ||
		g.deletedNames[path.Base(c.head.path)] && g.addedLines(c, text) == "" {
		return HeldBack{}
	}
	waivers, unread := g.waivers()
	if waivers.CoverName(c.head.path) {
		g.waived[c.head.path] = true
		return HeldBack{}
	}
	return heldFor(c, secrets.Finding{Rule: secrets.CredentialFileRule}, "it is a new credential file; add it to .gitignore", unread)
}

// judgeText objects to a secret in the lines that the change adds.
func (g *guard) judgeText(c change, text string) HeldBack {
	file := secrets.File{Path: c.head.path, Text: text, Committed: func(line string) bool { return g.isCommitted(c, line) }}
	finding, found := secrets.InFile(file, nil)
	if !found { // most closes then read no waivers
		return HeldBack{}
	}
	waivers, unread := g.waivers()
	if !waivers.IsEmpty() {
		finding, found = secrets.InFile(file, waivers)
	}
	if !found {
		g.waived[c.head.path] = true
		return HeldBack{}
	}
	return heldFor(c, finding, fmt.Sprintf("it adds a secret (%s) on line %d; take that out", finding.Rule, finding.Line), unread)
}

func heldFor(c change, finding secrets.Finding, reason string, unread error) HeldBack {
	reason += fmt.Sprintf(", or for a false alarm add `%s` to .gitleaksignore", finding.Fingerprint(c.head.path))
	if unread != nil {
		problem, _ := secrets.Redact(unread.Error())
		reason += "; note that " + problem
	}
	return HeldBack{Reason: reason, Line: finding.Line, Rule: finding.Rule}
}
