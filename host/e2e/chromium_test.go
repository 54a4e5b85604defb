package e2e

import (
	"bufio"
	"bytes"
	"encoding/json"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"testing"
	"time"

	"github.com/carryover/carryover/host/e2e/rig"
)

// tab is a page in a headless Chromium, driven over the DevTools protocol's pipes.
type tab struct {
	t       *testing.T
	w       *rig.World
	in, out *os.File
	replies *bufio.Reader
	session string
	calls   int
	// requests are all the addresses that pages asked for, and complaints what the browser refused or a script threw.
	requests, complaints []string
}

func newTab(t *testing.T, w *rig.World) *tab {
	program, err := exec.LookPath("chromium")
	if err != nil || runtime.GOOS == "windows" {
		t.Skip("it needs chromium on the PATH, and pipes")
	}
	command := w.Program(program, "--headless", "--remote-debugging-pipe", "--user-data-dir="+filepath.Join(w.Dir, "chromium"), "--disable-gpu", "--disable-quic",
		"--no-first-run", "--disable-background-networking", "--disable-component-update", "--disable-sync")
	if os.Geteuid() == 0 {
		command.Args = append(command.Args, "--no-sandbox") // it starts no other way as root
	}
	theirIn, in, err := os.Pipe()
	w.Must(err)
	out, theirOut, err := os.Pipe()
	w.Must(err)
	command.ExtraFiles = []*os.File{theirIn, theirOut}
	w.Must(command.Start())
	theirIn.Close()
	theirOut.Close()
	t.Cleanup(func() {
		in.Close() // the browser ends with its input
		out.Close()
		defer time.AfterFunc(time.Minute, func() { _ = command.Process.Kill() }).Stop()
		_ = command.Wait()
	})
	b := &tab{t: t, w: w, in: in, out: out, replies: bufio.NewReader(out)}
	target := b.call("Target.createTarget", rig.Args{"url": "about:blank"})
	b.session = b.call("Target.attachToTarget", rig.Args{"targetId": target.TargetID, "flatten": true}).SessionID
	for _, domain := range []string{"Network", "Log", "Runtime"} {
		b.call(domain+".enable", rig.Args{})
	}
	return b
}

type devToolsResult struct {
	TargetID, SessionID string
	Result              struct{ Value json.RawMessage }
	ExceptionDetails    json.RawMessage
}

func (b *tab) call(method string, params rig.Args) devToolsResult {
	b.t.Helper()
	b.calls++
	request := rig.Args{"id": b.calls, "method": method, "params": params}
	if b.session != "" {
		request["sessionId"] = b.session
	}
	_, err := b.in.WriteString(hookJSON(request) + "\x00")
	b.w.Must(err)
	b.w.Must(b.out.SetReadDeadline(time.Now().Add(2 * time.Minute)))
	for {
		var message struct {
			ID     int
			Method string
			Error  json.RawMessage
			Result devToolsResult
			Params struct{ Request struct{ URL string } }
		}
		line, err := b.replies.ReadBytes(0)
		b.w.Must(err)
		b.w.Must(json.Unmarshal(bytes.TrimSuffix(line, []byte{0}), &message))
		switch {
		case message.Method == "Network.requestWillBeSent":
			b.requests = append(b.requests, message.Params.Request.URL)
		case message.Method == "Log.entryAdded", message.Method == "Runtime.exceptionThrown":
			b.complaints = append(b.complaints, string(line))
		case message.Error != nil, message.Result.ExceptionDetails != nil:
			b.t.Fatalf("%s %v: %s", method, params, line)
		case message.ID == b.calls:
			return message.Result
		}
	}
}

// eval returns an expression's value as a string.
func (b *tab) eval(expression string) (value string) {
	b.t.Helper()
	result := b.call("Runtime.evaluate", rig.Args{"expression": "Promise.resolve(" + expression + ").then(String)", "awaitPromise": true})
	b.w.Must(json.Unmarshal(result.Result.Value, &value))
	return value
}

func (b *tab) expect(expression, want string) {
	b.t.Helper()
	if got := b.eval(expression); got != want {
		b.t.Errorf("on %s, %s is %q, want %q", b.eval("location.href"), expression, got, want)
	}
}

func fileURL(path string) string { return (&url.URL{Scheme: "file", Path: path}).String() }

func (b *tab) open(path string) { b.visit(fileURL(path)) }

func (b *tab) visit(address string) {
	b.t.Helper()
	b.call("Page.navigate", rig.Args{"url": address})
	rig.Eventually(b.t, "the page loads", func() bool { return b.eval("location.href + ' ' + document.readyState") == address+" complete" })
}

// click presses the mouse on the first element that a selector matches.
func (b *tab) click(selector string) {
	b.t.Helper()
	var box struct{ X, Y, Height float64 }
	element := "document.querySelector(" + strconv.Quote(selector) + ")"
	b.w.Must(json.Unmarshal([]byte(b.eval("("+element+".scrollIntoView({block: 'center'}), JSON.stringify("+element+".getBoundingClientRect()))")), &box))
	for _, kind := range []string{"mousePressed", "mouseReleased"} {
		b.call("Input.dispatchMouseEvent", rig.Args{"type": kind, "x": box.X + 5, "y": box.Y + box.Height/2, "button": "left", "clickCount": 1})
	}
}

// filter types over what the page's search field holds.
func (b *tab) filter(text string) {
	b.t.Helper()
	b.click("input[type=search]")
	b.eval("document.activeElement.select()")
	b.call("Input.insertText", rig.Args{"text": text})
}
