package sessions

import (
	"cmp"
	"context"
	"errors"

	"github.com/carryover/carryover/plugins/internal/memory"
	"github.com/carryover/carryover/plugins/internal/record"
	"github.com/carryover/carryover/plugins/sessions/gitrepo"
	"github.com/carryover/carryover/sdk"
	"github.com/carryover/carryover/sdk/page"
)

// checkSetUp tells `carryover doctor` whether a close could commit.
func checkSetUp(ctx context.Context, call *sdk.Call[Settings]) []sdk.Finding {
	// With commit: none, what prevents a commit is no problem and gets no advice.
	problem := func(subject string, err error, advice string) sdk.Finding {
		if call.Settings.Commit == commitNone {
			advice = ""
		}
		return sdk.Finding{Subject: subject, Detail: err.Error(), Cure: advice}
	}
	version, err := gitrepo.Version(ctx)
	if err != nil {
		return []sdk.Finding{problem("git", err, "Install git, or set plugins.sessions.commit to none.")}
	}
	findings := []sdk.Finding{{Subject: "git", Detail: version}}
	s, err := openSite(ctx, call)
	if err != nil {
		return findings // the host reports on the workspace
	}
	findings = append(findings, checkMemory(ctx, s.recall(ctx))...)
	if errors.Is(s.noRepo, gitrepo.ErrNoRepository) {
		return append(findings, sdk.Finding{Subject: "repository", Detail: "none, so sessions are saved without a commit"})
	}
	var status *gitrepo.Status
	if err = s.noRepo; err == nil {
		if status, err = s.repo.Status(ctx); err == nil {
			err = cmp.Or(s.repo.Busy(), s.repo.AwaitIndex(ctx))
		}
	}
	if err != nil {
		return append(findings, problem("repository", err, "Run `git status` in the workspace and settle what it reports."))
	}
	findings = append(findings, sdk.Finding{Subject: "repository", Detail: s.repo.Top() + ", on " + cmp.Or(status.Head.Branch, "a detached HEAD")})
	identity, err := s.repo.Identity(ctx)
	if err != nil {
		return append(findings, problem("git identity", errors.New("git does not know whom to commit as"), "Set user.name and user.email with `git config --global`."))
	}
	return append(findings, sdk.Finding{Subject: "git identity", Detail: identity})
}

// checkMemory names the project and its folder, and tries whether a record could be saved there.
func checkMemory(ctx context.Context, m *memory.Memory) []sdk.Finding {
	findings := []sdk.Finding{{Subject: "project", Detail: m.Project.Main}}
	const advice = "Make that folder readable and writable, or move it away if it is damaged."
	problems := m.Problems
	if m.Project.Problem != nil {
		findings, problems = append(findings, sdk.Finding{Subject: "project folder", Detail: problems[0], Cure: advice}), problems[1:]
	} else if err := m.TryHome(ctx); err != nil {
		findings = append(findings, sdk.Finding{Subject: "project folder", Detail: err.Error(), Cure: advice})
	} else {
		findings = append(findings, sdk.Finding{Subject: "project folder", Detail: m.Project.Folder.Dir() + "; the project has " + page.Count(len(m.Entries), "record")})
	}
	for _, damaged := range problems {
		findings = append(findings, sdk.Finding{Subject: "records", Detail: damaged, Cure: "Restore the file, from git if it is in " + record.Dir + ", or remove it."})
	}
	return findings
}
