package e2e

import (
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/carryover/carryover/host/e2e/rig"
)

// seen lists the texts of the elements that a reader can see.
func seen(selector string) string {
	return "[...document.querySelectorAll(" + strconv.Quote(selector) + ")].filter(e => e.checkVisibility()).map(e => e.textContent).join('|')"
}

// plantRecord writes a record as a clone would bring it.
func plantRecord(w *rig.World, head rig.Args, summary, lists string) {
	head["format"], head["kind"], head["time"] = 1, "session", longAgo.Add(-time.Hour)
	w.Write(".agent-os/sessions/2026-03-02T110000.000Z-cloned-0123456789ab.md", "---\n"+hookJSON(head)+"\n---\n\n"+summary+"\n\n<!-- carryover:lists -->\n"+lists)
}

func TestPagesInABrowser(t *testing.T) {
	t.Parallel()
	w := rig.New(t)
	w.Env = append(w.Env, "TZ=UTC")
	b := newTab(t, w)
	var connections atomic.Int32
	elsewhere := httptest.NewUnstartedServer(http.NotFoundHandler())
	elsewhere.Config.ConnState = func(net.Conn, http.ConnState) { connections.Add(1) }
	elsewhere.Start()
	defer elsewhere.Close()

	const tag = `"'></title></a><img src=x onerror=ran=1>`
	hostile := tag + `<script>ran=1</script><link rel=prefetch href=` + elsewhere.URL + `><meta http-equiv=refresh content="0;` + elsewhere.URL + `">`
	links, long := "![a]("+elsewhere.URL+"/a.png) [b](javascript:ran=1) <"+elsewhere.URL+"> "+elsewhere.URL, strings.Repeat("w", 300)
	c := newChat(w, "export", longAgo).ask("Stream the café export").reply("I will look first.").write("export/csv.go").
		use("Bash", rig.Args{"command": "go test ./export"}, "ok").reply("It **streams**:\n\n- rows\n- totals\n\n| Rows | Time |\n|---|---|\n| 9 | 2 s |\n\n```\n" + long + "\n```")
	c.at = longAgo.Add(48 * time.Hour)
	c.ask("Quote the commas\n" + strings.Repeat("a line of a log\n", 60) + "the last line").write("export/quote.go").reply("They are quoted.")
	newChat(w, "hostile", longAgo.Add(time.Hour)).ask(tag+long).use("Write", rig.Args{"file_path": w.Path(long + "/" + `"><b>` + long)}, "ok").
		use("Bash", rig.Args{"command": "echo " + tag + long}, "ok").reply(hostile + "\n\n" + links + "\n\n| " + long + " | b |\n|-|-|\n\n" + strings.Repeat("> ", 60) + "deep")
	plantRecord(w, rig.Args{"id": long, "client": tag, "author": tag + long, "branch": tag + long}, "Cloned "+tag+"\n\n"+hostile+links,
		"### Decisions Made\n- "+hostile+"\n### Next Steps\n- "+links+long+"\n### Files Changed\n- "+tag+"\n- export/csv.go\n")
	out := filepath.Join(w.Dir, "my pages #1")
	w.OK("browse", "--out", out)

	b.open(filepath.Join(out, "timeline.html"))
	b.expect(seen("h2"), "Wednesday 4 March 2026|Monday 2 March 2026")
	b.expect(seen("output"), "3 sessions")
	b.filter("CAFE stream")
	b.expect(seen("[data-row] a, output"), "1 of 3 sessions|Stream the café export|Stream the café export")
	b.filter("2026-03-04")
	b.expect(seen("h2, output"), "1 of 3 sessions|Wednesday 4 March 2026")
	resumed := b.eval("document.querySelector('[data-row] a').href")
	b.filter("march")
	b.eval("document.querySelector('select').focus()")
	b.call("Input.dispatchKeyEvent", rig.Args{"type": "keyDown", "text": "C"})
	b.expect(seen(".client, output"), "2 of 3 sessions|Claude Code|Claude Code|Claude Code")
	b.filter("nowhere")
	b.expect(seen("h2, [data-row], output"), "0 of 3 sessions")
	b.visit(resumed)
	b.expect(seen(":target a"), "Turn 2")

	b.open(filepath.Join(out, "files.html"))
	b.filter("export/csv")
	b.expect(seen("[data-row] code, [data-row] a"), "csv.go")
	b.click("[data-row]:not([hidden]) summary")
	b.expect(seen("[data-row] a"), "Stream the café export|Cloned "+tag)
	b.visit(b.eval("document.querySelector('[data-row]:not([hidden]) a').href"))
	b.expect(seen(":target .run summary"), "1 edit, 1 command csv.go")
	b.expect(seen(":target .reply :is(strong, li, td)"), "streams|rows|totals|9|2 s")
	b.expect(seen(".run code"), "")
	b.click(".run summary")
	b.expect(seen(".run code"), "export/csv.go|go test ./export")
	rig.Lacks(t, b.eval(seen(".prompt p")), "the last line")
	b.click(".prompt summary")
	b.expect("document.querySelector('#turn-2 .prompt').innerText.match(/a line of a log|the last line/g).length", "61")

	pages, err := filepath.Glob(filepath.Join(out, "*", "*.html"))
	if w.Must(err); len(pages) != 3 {
		t.Fatalf("the sessions' pages are %q", pages)
	}
	const brightness = "['color', 'backgroundColor'].map(part => getComputedStyle(document.body)[part].match(/\\d+/)[0] > 128 ? 'light' : 'dark').join(' on ')"
	b.call("Emulation.setDeviceMetricsOverride", rig.Args{"width": 360, "height": 4000, "deviceScaleFactor": 1, "mobile": false})
	var texts []string
	for _, page := range append(pages, filepath.Join(out, "index.html"), filepath.Join(out, "timeline.html"), filepath.Join(out, "files.html")) {
		b.open(page)
		b.eval("document.querySelectorAll('details').forEach(fold => fold.open = true)")
		// A section would cut off what is too wide for it, and not scroll.
		b.expect("[...document.querySelectorAll('html, section')].filter(e => e.scrollWidth > e.clientWidth).length", "0")
		b.expect("document.querySelectorAll('img, link, main script, main meta, [onerror]').length + ' ' + window.ran", "0 undefined")
		b.expect(fmt.Sprintf("[...document.links].filter(a => !a.href.startsWith(%q))", fileURL(out)), "")
		for scheme, want := range map[string]string{"light": "dark on light", "dark": "light on dark"} {
			b.call("Emulation.setEmulatedMedia", rig.Args{"features": []rig.Args{{"name": "prefers-color-scheme", "value": scheme}}})
			b.expect(brightness, want)
		}
		texts = append(texts, b.eval("document.body.textContent"))
	}
	for text, pages := range map[string]int{tag: 5, hostile: 3, "javascript:ran=1": 3} {
		if n := len(slices.DeleteFunc(slices.Clone(texts), func(page string) bool { return !strings.Contains(page, text) })); n != pages {
			t.Errorf("%s stands on %d pages, want %d", text, n, pages)
		}
	}
	if len(b.requests) < 6 || len(b.complaints) > 0 || slices.ContainsFunc(b.requests, func(address string) bool { return !strings.HasPrefix(address, fileURL(out)) }) {
		t.Errorf("the browser asked for %q, and said %q", b.requests, b.complaints)
	}

	// Were markup ever to get in, the policy would stop it.
	b.expect(fmt.Sprintf(`new Promise(done => {
		const refused = new Set();
		addEventListener('securitypolicyviolation', e => refused.add(e.effectiveDirective).size == 2 && done([...refused].sort()));
		setTimeout(done, 30000);
		document.body.insertAdjacentHTML('beforeend', '<img src=%s onerror=ran=1>');
	})`, elsewhere.URL), "img-src,script-src-attr")
	if connections.Load() > 0 {
		t.Error("a page called another address")
	}
}
