package contextmgr

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/carryover/carryover/sdk/sdktest"
)

const csvSummary = "# Session\n\n## Main Objective\n\nAdd CSV export\nto reports.\n\n## Resume Here\n\nTest it.\n"

func contentOf(path string) string {
	content, _ := os.ReadFile(path) // a missing file compares as empty
	return string(content)
}

func TestSlug(t *testing.T) {
	for subject, want := range map[string]string{
		"Fix the Login bug in checkout now": "fix-the-login-bug-in",
		"issue-123":                         "issue-123",
		"Re\u0301sume\u0301 de l'API":       "résumé-de-l-api",
		"修复登录":                              "修复登录",
		"हिन्दी विषय":                       "हिन्दी-विषय",
		"../../etc/passwd":                  "etc-passwd",
		`a:b*c?"<>|\`:                       "a-b-c",
		"❤️ 🎉 --":                           "",
		strings.Repeat("語", 300):            strings.Repeat("語", 33),
	} {
		if got := slug(subject); got != want {
			t.Errorf("slug(%q) = %q, want %q", subject, got, want)
		}
	}
}

func TestExportThenLoad(t *testing.T) {
	p := sdktest.Start(t, sdktest.Options{})
	if got := sdktest.Call[map[string]any](t, p, "load_session", nil); jsonText(got["sessions"]) != "[]" {
		t.Errorf("an empty list is %v", got)
	}
	first := sdktest.Call[exportResult](t, p, "export_summary", args{"summary": csvSummary})
	name := filepath.Base(first.FilePath)
	if !regexp.MustCompile(`^session-\d{4}-\d\d-\d\d-add-csv-export-to-reports\.md$`).MatchString(name) || !first.Created || len(first.Warnings) > 0 {
		t.Errorf("%+v", first)
	}
	if rules := contentOf(filepath.Join(p.Workspace, "context-summaries", ".gitignore")); !strings.HasSuffix(rules, "\n*\n") {
		t.Errorf("the new folder's rules are %q", rules)
	}
	for _, given := range []string{name, strings.TrimSuffix(name, ".md"), first.FilePath} {
		if got := sdktest.Call[loadResult](t, p, "load_session", args{"file_name": given}); got.Content != csvSummary || got.FileName != name {
			t.Errorf("%s: %+v", given, got)
		}
	}
	expectFailure(t, p, "export_summary", args{"summary": " \n"}, "summary is empty")
	expectFailure(t, p, "load_session", args{"file_name": "absent.md"}, "without file_name")
}

func TestExportNeverOverwrites(t *testing.T) {
	p := sdktest.Start(t, sdktest.Options{})
	results := make([]exportResult, 12)
	var group sync.WaitGroup
	for i := range results {
		group.Go(func() {
			if err := p.Call(t.Context(), "export_summary", args{"summary": fmt.Sprint(i), "subject": "same"}, &results[i]); err != nil {
				t.Error(err)
			}
		})
	}
	group.Wait()
	for i, result := range results {
		if got := contentOf(result.FilePath); got != fmt.Sprintln(i) || len(result.Warnings) > 0 {
			t.Errorf("export %d: %+v holds %q", i, result, got)
		}
	}
	if !slices.ContainsFunc(results, func(r exportResult) bool { return strings.HasSuffix(r.FilePath, "-same-2.md") }) {
		t.Error("no name has -2")
	}
}

func TestSecretsAreRedacted(t *testing.T) {
	p := sdktest.Start(t, sdktest.Options{})
	token := madeUpToken()
	got := sdktest.Call[exportResult](t, p, "export_summary", args{"summary": "Use " + token, "subject": token})
	if contentOf(got.FilePath) != "Use [REDACTED]\n" || !strings.HasSuffix(got.FilePath, "-redacted.md") || !slices.Equal(got.Warnings, []string{"2 secrets were redacted."}) {
		t.Errorf("%+v holds %q", got, contentOf(got.FilePath))
	}
	put(t, filepath.Join(p.Workspace, "context-summaries", "old.md"), strings.Repeat("a ", 90)+token)
	for _, arguments := range []args{nil, {"file_name": "old.md"}} {
		if got := jsonText(sdktest.Call[loadResult](t, p, "load_session", arguments)); strings.Contains(got, token[:10]) {
			t.Errorf("a secret was loaded: %s", got)
		}
	}
}

func TestAnExistingFolderGetsNoIgnoreRule(t *testing.T) {
	p := sdktest.Start(t, sdktest.Options{})
	put(t, filepath.Join(p.Workspace, "docs", "guide.md"), "x")
	for _, dir := range []string{"docs", "."} {
		got := sdktest.Call[exportResult](t, p, "export_summary", args{"summary": csvSummary, "output_dir": dir})
		if len(got.Warnings) != 1 || !strings.Contains(got.Warnings[0], "may be committed") {
			t.Errorf("%s: %+v", dir, got)
		}
	}
	sdktest.Call[exportResult](t, p, "export_summary", args{"summary": csvSummary, "output_dir": "docs/new/deep"})
	for dir, want := range map[string]bool{".": false, "docs": false, "docs/new": false, "docs/new/deep": true} {
		if has := contentOf(filepath.Join(p.Workspace, dir, ".gitignore")) != ""; has != want {
			t.Errorf("%s has an ignore rule: %t", dir, has)
		}
	}
}

func TestPathsAreConfined(t *testing.T) {
	configured, outside := t.TempDir(), t.TempDir()
	p := sdktest.Start(t, sdktest.Options{Settings: args{"dir": configured}})
	private := put(t, filepath.Join(outside, "private.md"), "x")
	dirs, names := []string{outside, "../elsewhere", ".git/hooks"}, []string{"../" + filepath.Base(outside) + "/private.md", private}
	env := put(t, filepath.Join(configured, ".env"), "x")
	if os.Symlink(outside, filepath.Join(p.Workspace, "link")) == nil && os.Symlink(private, filepath.Join(configured, "link.md")) == nil &&
		os.Symlink(env, filepath.Join(configured, "env.md")) == nil {
		dirs, names = append(dirs, "link"), append(names, "link.md")
		expectFailure(t, p, "load_session", args{"file_name": "env.md"}, "not a Markdown file")
		if got := sdktest.Call[loadResult](t, p, "load_session", nil); len(got.Sessions) != 0 || len(got.Warnings) != 2 {
			t.Errorf("the links were listed as %+v", got)
		}
	}
	for _, dir := range dirs {
		expectFailure(t, p, "export_summary", args{"summary": "x", "output_dir": dir}, "outside the allowed folder")
		expectFailure(t, p, "load_session", args{"sessions_dir": dir}, "outside the allowed folder")
	}
	for _, name := range names {
		expectFailure(t, p, "load_session", args{"file_name": name}, "outside the allowed folder")
	}
	if got := sdktest.Call[exportResult](t, p, "export_summary", args{"summary": "x", "output_dir": filepath.Join(configured, "sub")}); contentOf(got.FilePath) != "x\n" {
		t.Errorf("inside the configured folder: %+v", got)
	}
}

func TestListReadsOlderFilesNewestFirst(t *testing.T) {
	p := sdktest.Start(t, sdktest.Options{})
	want := []listedSession{
		{FileName: "session-2026-03-05-issue-123.md", Date: "2026-03-05", Subject: "issue-123", Objective: "Corriger la connexion"},
		{FileName: "session-2026-03-04-csv-10.md", Date: "2026-03-04", Subject: "csv-10", Objective: "Add CSV export to reports."},
		{FileName: "session-2026-03-04-csv-2.md", Date: "2026-03-04", Subject: "csv-2", Objective: "Cut off mid"},
		{FileName: "session-2026-03-04-.md", Date: "2026-03-04"},
		{FileName: "By hand.MD", Date: "2026-01-02", Subject: "By hand", Objective: "Just a note."},
	}
	contents := []string{"\uFEFF# Résumé\r\n\r\nDate: hier\r\n\r\n## 🎯 Objectif principal\r\n- Corriger la connexion\r\n", csvSummary, "## Main Objective\nCut off mid", "", "# Title\nJust a note."}
	copied := time.Date(2026, 1, 2, 12, 0, 0, 0, time.UTC)
	for i, session := range want {
		if err := os.Chtimes(put(t, filepath.Join(p.Workspace, "context-summaries", session.FileName), contents[i]), copied, copied); err != nil {
			t.Fatal(err)
		}
	}
	if got := sdktest.Call[loadResult](t, p, "load_session", nil); !slices.Equal(got.Sessions, want) {
		t.Errorf("got %+v", got.Sessions)
	}
}

func TestLoadPages(t *testing.T) {
	p := sdktest.Start(t, sdktest.Options{})
	long := strings.Repeat("語 é ", charsPerPage/2+7)
	for i := range 2*sessionsPerPage + 1 {
		put(t, filepath.Join(p.Workspace, "context-summaries", fmt.Sprintf("%d.md", i)), long)
	}
	listed := map[string]bool{}
	for cursor, more := "", true; more; more = cursor != "" {
		page := sdktest.Call[loadResult](t, p, "load_session", args{"cursor": cursor})
		for _, session := range page.Sessions {
			listed[session.FileName] = true
		}
		cursor = page.NextCursor
	}
	var content strings.Builder
	pages := 0
	for offset, more := 0, true; more; more = offset != 0 {
		page := sdktest.Call[loadResult](t, p, "load_session", args{"file_name": "0.md", "offset": offset})
		content.WriteString(page.Content)
		offset = page.NextOffset
		pages++
	}
	if len(listed) != 2*sessionsPerPage+1 || content.String() != long || pages != 3 {
		t.Errorf("%d files listed; %d of %d bytes read in %d pages", len(listed), content.Len(), len(long), pages)
	}
	expectFailure(t, p, "load_session", args{"cursor": "gone.md"}, "without it")
	expectFailure(t, p, "load_session", args{"file_name": "0.md", "offset": len(long)}, "past the end")
}

func TestLoadedPageFitsAResultOnceEscaped(t *testing.T) {
	p := sdktest.Start(t, sdktest.Options{})
	long := strings.Repeat("\"\\\x01\n", charsPerPage/4)
	if err := os.WriteFile(filepath.Join(p.Workspace, "escapes.md"), []byte(long), 0o600); err != nil {
		t.Fatal(err)
	}
	var content strings.Builder
	for offset, more := 0, true; more; more = offset != 0 {
		page := sdktest.Call[loadResult](t, p, "load_session", args{"sessions_dir": ".", "file_name": "escapes.md", "offset": offset})
		if size := len(jsonText(page)); size > 20_000 {
			t.Errorf("the page at %d takes %d characters", offset, size)
		}
		content.WriteString(page.Content)
		offset = page.NextOffset
	}
	if content.String() != long {
		t.Errorf("read %d of %d bytes", content.Len(), len(long))
	}
}
