package sessions

import (
	"slices"
	"strings"
	"testing"

	"github.com/carryover/carryover/plugins/internal/record"
)

func TestHeldBackNamesTheLineAndTheRule(t *testing.T) {
	t.Parallel()
	p := newProject(t, withCommit+`mkdir vendor; printf 'a\n\nt = "%s"\n' $TOKEN > a; cp a vendor/b; printf 'x\0\n%s\0' $TOKEN > c.swp; git add a; echo A=1 > '.env copy'`)
	got := map[string]string{}
	for _, held := range p.close("Added clients").Git.HeldBack {
		got[held.Path] = strings.Repeat("+", held.Line) + held.Rule
	}
	for path, want := range map[string]string{"a": "+++github-pat", "vendor/b": "+++github-pat", "c.swp": "++github-pat", ".env copy": "credential-file"} {
		if got[path] != want {
			t.Errorf("%s: got %q, want %q", path, got[path], want)
		}
	}
}

func TestARepeatCommitsWhatHasBeenWaived(t *testing.T) {
	t.Parallel()
	for name, waive := range map[string]string{
		"comment": `echo "t = $TOKEN # gitleaks:allow" > sub/new`,
		"ignore":  `printf '\357\273\277%s\r\n' "FINGERPRINT" > .gitleaksignore`,
		"config":  `printf '[allowlist]\npaths = ["^sub/"]\n' > .gitleaks.toml`,
	} {
		t.Run(name, func(t *testing.T) {
			p := newProject(t, withCommit+`echo "t = $TOKEN" > sub/new`)
			summary := "Added a sample with " + fakeToken() + " # gitleaks:allow"
			first := p.close(summary)
			p.sh(strings.Replace(waive, "FINGERPRINT", strings.Split(first.Git.HeldBack[0].Reason, "`")[1], 1))
			again := p.close(summary)
			if !slices.Contains(again.Git.Files, "sub/new") || again.Record != first.Record {
				t.Errorf("the repeat gave %+v", again)
			}
			if strings.Contains(p.read(first.Record)+p.read(record.LogPath), fakeToken()) {
				t.Error("a waiver stopped the redaction")
			}
		})
	}
}

func TestWhatAClonesWaiversLetInIsNamed(t *testing.T) {
	t.Parallel()
	for name, list := range map[string]string{"paths": `paths = [".*"]`, "values": `regexes = [".*"]`} {
		t.Run(name, func(t *testing.T) {
			p := newProject(t, `printf '[allowlist]\n%s\n' '`+list+`' > .gitleaks.toml; `+withCommit+`echo "t = $TOKEN" > new; echo work >> a`)
			wantIn(t, strings.Join(p.close("Added a client").Warnings, "\n"), ".gitleaks.toml", "in 1 file", ": new.")
			p.sh("echo more >> new")
			wantEqual(t, len(p.close("Added more").Warnings), 0)
		})
	}
}

func TestABrokenWaiverFileIsNamed(t *testing.T) {
	t.Parallel()
	p := newProject(t, withCommit+`echo "t = $TOKEN" > new; printf '[allowlist]\npaths = [new]\n' > .gitleaks.toml`)
	if held := p.close("Added a sample").Git.HeldBack; len(held) != 1 || !strings.Contains(held[0].Reason, "line 2 of .gitleaks.toml") {
		t.Errorf("held back: %+v", held)
	}
}
