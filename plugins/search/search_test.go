package search

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/carryover/carryover/sdk"
	"github.com/carryover/carryover/sdk/sdktest"
)

func TestMain(m *testing.M) { sdktest.Main(m, Plugin()) }

var sources = []sdk.Source{
	{Kind: "note", Path: "notes"},
	{Kind: "session", Path: ".agent-os/sessions"},
	{Kind: "session", Path: ".agent-os/session-summary.md"},
	{Kind: "decision", Path: ".agent-os/product/decisions.md"},
	{Kind: "summary", Path: "context-summaries"},
	{Kind: "runbook", Path: "runbooks"},
}

// project is a workspace with the plugin running on it.
type project struct {
	*sdktest.Plugin
	t *testing.T
}

func start(t *testing.T, files map[string]string) project {
	p := project{sdktest.Start(t, sdktest.Options{Sources: sources, Env: []string{"TZ=UTC"}}), t}
	for name, text := range files {
		p.write(name, text)
	}
	return p
}

// another starts a second process on the same workspace and home.
func (p project) another() project {
	return project{sdktest.Start(p.t, sdktest.Options{Sources: sources, Workspace: p.Workspace, UserHome: p.UserHome}), p.t}
}

func (p project) path(name string) string { return filepath.Join(p.Workspace, name) }

func (p project) write(name, text string) {
	p.t.Helper()
	p.must(os.MkdirAll(filepath.Dir(p.path(name)), 0o755))
	p.must(os.WriteFile(p.path(name), []byte(text), 0o644))
}

func (p project) must(err error) {
	p.t.Helper()
	if err != nil {
		p.t.Fatal(err)
	}
}

func (p project) search(in request) result {
	p.t.Helper()
	return sdktest.Call[result](p.t, p.Plugin, "search_memory", in)
}

func titles(r result) []string {
	var titles []string
	for _, h := range r.Hits {
		titles = append(titles, h.Title)
	}
	return titles
}

// finds checks all of a query's hits, in order.
func (p project) finds(query string, want ...string) {
	p.t.Helper()
	if got := titles(p.search(request{Query: query})); !slices.Equal(got, want) {
		p.t.Errorf("%s finds %q, want %q", query, got, want)
	}
}

func TestWords(t *testing.T) {
	p := start(t, map[string]string{
		"notes/retry.md":    "Set retryLimit to five in queue/pg.go.",
		"notes/scatter.md":  "The pg driver can go on the queue. There is a limit, and we retry.",
		"notes/snake.md":    "MAX_IDLE_CONNS guards the HTTPServer.",
		"notes/zh.md":       "我们选择了数据库而不是缓存，因为jobRunner需要事务。",
		"notes/ja.md":       "東京のサーバーでデータベースを再起動しました。",
		"notes/ko.md":       "배포는 금요일에 하지 않습니다",
		"notes/accents.md":  "Le café de la re\u0301union à Łódź, Straße",
		"notes/ru.md":       "Очередь переполнена",
		"notes/phrase.md":   "a blue green deploy",
		"notes/reversed.md": "green and blue paint",
		"notes/langs.md":    "Bindings for C++ exist.",
		"notes/sharp.md":    "C# has none.",
		"notes/verbs.md":    "She bought licences and ran migrations; the health check needs authentication.",
		"notes/Hamlet.md":   "To be or not to be",
		"notes/a/Empty.md":  "",
		"notes/launch.md":   "Shipped 🚀 as 4f2a9c1e77",
	})
	for query, want := range map[string]string{
		"retryLimit": "retry", "retry_limit": "retry", "RETRYLIMIT": "retry", "`queue/pg.go`": "retry", "pg.go": "retry",
		"maxIdleConns": "snake", "idle": "snake", "httpserver": "snake", "server": "snake",
		"缓存": "zh", "数据库": "zh", "为什么选择数据库？": "zh", "jobRunner": "zh", "事": "zh",
		"サーバー": "ja", "ｻｰﾊﾞｰ": "ja", "再起動": "ja", "금요일": "ko",
		"cafe": "accents", "réunion": "accents", "reunion": "accents", "lodz": "accents", "strasse": "accents",
		"очередь": "ru", "очердь": "ru", `"blue green"`: "phrase", "“blue green” paint": "phrase",
		"C++": "langs", "c#": "sharp", "buy": "verbs", "running": "verbs", "auth": "verbs", "healthcheck": "verbs",
		"migartions": "verbs", "migrtions": "verbs", "migrattions": "verbs", "nigrations": "verbs", "retryLimti": "retry",
		`"not to be"`: "Hamlet", "hamlet": "Hamlet", "empty": "a/Empty", "🚀": "launch", "4f2a9c1": "launch",
	} {
		p.finds(query, want)
	}
	p.finds("src/queue/pg.go", "retry", "scatter")
	for _, query := range []string{`"green blue"`, "4f2a9c1e78", "zeppelin", "*", `"`, "(((", "-"} {
		p.finds(query)
	}
}

func TestSaysWhenItSearchedForSomethingElse(t *testing.T) {
	p := start(t, map[string]string{"notes/a.md": "green and blue paint"})
	for query, want := range map[string]string{
		"paint": "", "piant": "piant", `"blue green" paint`: "quoted phrase", "?!": "no words", "zeppelin": "Nothing matches",
	} {
		if got := p.search(request{Query: query}).Message; !strings.Contains(got, want) || want == "" && got != "" {
			t.Errorf("%s: message %q, want %q", query, got, want)
		}
	}
}

func TestNoQueryIsASyntaxError(t *testing.T) {
	p := start(t, map[string]string{"notes/a.md": "paint"})
	for _, noise := range []string{`"`, `""`, "AND", "NOT", "NEAR(", "title:", "^", "*", "'; --", "{a b}:", "\x00", `\`, "-", "%s"} {
		p.finds(noise+" paint", "a")
	}
}

func TestLongNoteIsOneHitAndHidesNoOther(t *testing.T) {
	p := start(t, map[string]string{
		"notes/long.md":  strings.Repeat("walrus walrus walrus\n", 30_000) + "narwhal\n",
		"notes/short.md": "One walrus among a good many other words.",
		"notes/line.md":  strings.Repeat("語", 9000) + " beluga " + strings.Repeat("語", 9000),
	})
	p.finds("walrus", "long", "short")
	if h := p.search(request{Query: "narwhal"}).Hits[0]; h.Line != 30_001 {
		t.Errorf("line %d", h.Line)
	}
	if h := p.search(request{Query: "beluga"}).Hits[0]; !strings.Contains(h.Excerpt, "beluga") || len(h.Excerpt) > 2*maxExcerpt {
		t.Errorf("excerpt %q", h.Excerpt)
	}
}

const (
	choice = "Chose Postgres over Redis because jobs must survive a restart, and we already run it."
	lists  = "\n### Accomplishments\n\n- Wrote the worker pool\n\n### Decisions Made\n\n- " + choice + "\n\n### Blockers\n\nNone\n"
)

func views() map[string]string {
	return map[string]string{
		".agent-os/sessions/2026-03-04T091500.000Z-queue-0123456789ab.md": "---\nformat: 1\nid: 0123456789ab\ntime: 2026-03-04T09:15:00Z\nkind: session\n---\n\n" +
			"Built the job queue. " + choice + "\n\n<!-- carryover:lists -->\n" + lists,
		".agent-os/session-summary.md": "# Session Summary\n\n## Session: 12/25/2025, 5:01:43 PM\n\nFixed the login cookie\n\n### Blockers\n- None\n\n---\n" +
			"\n## Session: 2026-03-04T09:15:00Z\n<!-- carryover:session 0123456789ab -->\n\nBuilt the job queue. " + choice + "\n" + lists + "\n---\n",
		".agent-os/product/decisions.md": "# Product Decisions Log\n\n## 2026-03-04: Chose Postgres over Redis\n\n**ID:** DEC-002\n**Status:** Superseded\n\n" +
			"### Decision\n\nChose Postgres over Redis\n\n### Rationale\n\njobs must survive a restart, and we already run it.\n",
		"context-summaries/session-2026-03-05-queue.md": "## Main Objective\n\nTune the scheduler\n\n## Decisions Made\n\n- " + choice + "\n",
		"runbooks/page.md": "# When paged\n\nCheck the scheduler first.\n",
	}
}

func TestDecisionComesOnceWithItsReason(t *testing.T) {
	p := start(t, views())
	question := request{Query: "Why did we choose Postgres over Redis?"}
	// As each view goes, the next best stands in.
	for _, want := range []struct{ file, date, status string }{
		{".agent-os/product/decisions.md", "2026-03-04T00:00:00Z", "superseded"},
		{".agent-os/sessions/2026-03-04T091500.000Z-queue-0123456789ab.md", "2026-03-04T09:15:00Z", "open"},
		{".agent-os/session-summary.md", "2026-03-04T09:15:00Z", ""},
		{"context-summaries/session-2026-03-05-queue.md", "2026-03-05T00:00:00Z", ""},
	} {
		hits := p.search(question).Hits
		if len(hits) != 1 {
			t.Fatalf("with %s: %+v", want.file, hits)
		}
		h := hits[0]
		if h.Kind != "decision" || h.Path != p.path(want.file) || h.Date != want.date || h.Status != want.status ||
			!strings.Contains(h.Excerpt, "jobs must survive a restart, and we already run it.") {
			t.Errorf("with %s: %+v", want.file, h)
		}
		if line := strings.Split(views()[want.file], "\n")[h.Line-1]; !strings.Contains(line, " Chose Postgres") || strings.HasPrefix(line, "Built") {
			t.Errorf("line %d of %s is %q", h.Line, want.file, line)
		}
		p.must(os.Remove(h.Path))
	}
}

func TestDifferentDecisionsStayApart(t *testing.T) {
	p := start(t, map[string]string{".agent-os/session-summary.md": "## Session: 2026-01-01\n### Decisions Made\n" +
		"- Use Redis because it is fast\n- Use Redis because the team knows it\n- Never use Redis because it is fast\n- use redis, because it is fast.\n"})
	if hits := p.search(request{Query: "redis"}).Hits; len(hits) != 3 {
		t.Errorf("got %+v", hits)
	}
}

func TestKindsAndDates(t *testing.T) {
	p := start(t, views())
	for _, c := range []struct {
		in   request
		want []string
	}{
		{request{Query: "worker pool"}, []string{"session 2026-03-04T091500.000Z-queue-0123456789ab.md"}},
		{request{Query: "cookie"}, []string{"session session-summary.md"}},
		{request{Query: "cookie", Since: "2025-12-25T17:01:43Z"}, []string{"session session-summary.md"}},
		{request{Query: "cookie", Since: "2025-12-26"}, nil},
		{request{Query: "cookie", Until: "2025-12-25"}, []string{"session session-summary.md"}},
		{request{Query: "cookie", Until: "2025-12-25T17:01:42Z"}, nil},
		{request{Query: "redis", Kind: "session"}, []string{"session 2026-03-04T091500.000Z-queue-0123456789ab.md"}},
		{request{Query: "redis", Kind: "decision"}, []string{"decision decisions.md"}},
		{request{Query: "redis", Kind: "note"}, nil},
		{request{Query: "scheduler", Kind: "summary"}, []string{"summary session-2026-03-05-queue.md"}},
		{request{Query: "scheduler", Kind: "runbook"}, []string{"runbook page.md"}},
		{request{Query: "blockers"}, nil},
	} {
		var got []string
		for _, h := range p.search(c.in).Hits {
			got = append(got, h.Kind+" "+filepath.Base(h.Path))
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("%+v: got %q, want %q", c.in, got, c.want)
		}
	}
}

func TestBadArguments(t *testing.T) {
	p := start(t, nil)
	for want, in := range map[string]request{
		"query is empty": {Query: " "},
		"limit of 4096":  {Query: strings.Repeat("a ", maxQuery)},
		"runbook":        {Query: "a", Kind: "notes"},
		"2026-03-04":     {Query: "a", Since: "03/04/2026"},
	} {
		if err := p.Call(t.Context(), "search_memory", in, nil); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestResultIsBounded(t *testing.T) {
	var log strings.Builder
	for i := range 60 {
		fmt.Fprintf(&log, "## 2026-01-01: Rule %d\n\nwalrus %s\n\n", i, strings.Repeat(`"quoted" reason `, 200))
	}
	p := start(t, map[string]string{".agent-os/product/decisions.md": log.String()})
	r := p.search(request{Query: "walrus", Limit: 1000})
	if encoded, _ := json.Marshal(r); len(encoded) > 20_000 || len(r.Hits) < 2 || !strings.Contains(r.Message, "narrow") {
		t.Errorf("%d bytes, %d hits, message %q", len(encoded), len(r.Hits), r.Message)
	}
	if r := p.search(request{Query: "walrus", Limit: 2}); len(r.Hits) != 2 || !strings.Contains(r.Message, "raise limit") {
		t.Errorf("%d hits, message %q", len(r.Hits), r.Message)
	}
}

func TestWithoutAWorkspace(t *testing.T) {
	p := sdktest.Start(t, sdktest.Options{Sources: sources, NoWorkspace: true})
	if err := p.Call(t.Context(), "search_memory", request{Query: "walrus"}, nil); err == nil || !strings.Contains(err.Error(), "pass workspace") {
		t.Errorf("got %v", err)
	}
	vault := start(t, map[string]string{"a.md": "walrus"})
	vault.Plugin = sdktest.Start(t, sdktest.Options{Sources: []sdk.Source{{Kind: "note", Path: vault.Workspace}, sources[1]}, NoWorkspace: true})
	if r := vault.search(request{Query: "walrus"}); len(r.Hits) != 1 || len(r.Warnings) != 1 {
		t.Errorf("got %+v", r)
	}
}

func TestNoteIsDatedByItsLastChange(t *testing.T) {
	p := start(t, map[string]string{"notes/old.md": "walrus", "notes/new.md": "walrus"})
	then := time.Date(2020, 1, 2, 3, 4, 5, 0, time.UTC)
	p.must(os.Chtimes(p.path("notes/old.md"), then, then))
	if hits := p.search(request{Query: "walrus"}).Hits; len(hits) != 2 || hits[1].Date != "2020-01-02T03:04:05Z" {
		t.Errorf("got %+v", hits)
	}
	if got := titles(p.search(request{Query: "walrus", Since: "2021-01-01"})); !slices.Equal(got, []string{"new"}) {
		t.Errorf("got %q", got)
	}
}

func TestSecretsAreNeitherShownNorFound(t *testing.T) {
	body := "Zq8Xw3Lk9Rt2" + "Vb7Nm4Hc6Jd1" + "Fs5Gy0Pa3UeK"
	key := "-----BEGIN " + "PRIVATE KEY-----\n" + strings.Repeat(body+"\n", 300) + "-----END " + "PRIVATE KEY-----\n"
	p := start(t, map[string]string{"notes/ci.md": key + "Deploy with ghp_" + body + "\n", "runbooks/a.md": "# The token is " + body + "\n\nDeploy\n"})
	found := p.search(request{Query: "deploy"})
	if shown := fmt.Sprint(found); len(found.Hits) != 2 || strings.Contains(shown, body[:8]) || !strings.Contains(shown, " 303 ") {
		t.Errorf("got %s", shown)
	}
	p.finds(body)
}
