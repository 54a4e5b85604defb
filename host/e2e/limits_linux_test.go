package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"testing"

	"github.com/carryover/carryover/host/e2e/rig"
	"github.com/carryover/carryover/host/e2e/scratch"
	"github.com/carryover/carryover/host/e2e/wire"
)

// memoryCap is the most that the host, and each plugin, may map for its data. Past it, a Go program dies.
const memoryCap = 256 << 20

func serveUnderCap(t *testing.T, w *rig.World) *wire.Client {
	host := scratch.Executable(w.Bin, "carryover")
	// The race detector alone maps more than the cap.
	if build, _ := debug.ReadBuildInfo(); slices.Contains(build.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		w.Must(scratch.Build(w.Dir, scratch.Programs[0]))
		host = scratch.Executable(w.Dir, "carryover")
	}
	script := fmt.Sprintf(`ulimit -d %d && exec "$0" serve --set plugin_dirs="$1"`, memoryCap>>10)
	c, err := wire.Connect(w.Program("/bin/sh", "-c", script, host, w.Bin), "claude-code")
	w.Must(err)
	t.Cleanup(func() { _ = c.Close() })
	return c
}

func TestStatedLimitsHoldUnderAMemoryCap(t *testing.T) {
	t.Parallel()
	w, notion := notionWorld(t)
	w.Write("notes/Small.md", "Still here")
	c := serveUnderCap(t, w)
	// answers checks a call's result or refusal, and that the next call works.
	answers := func(tool string, arguments wire.Args, want ...string) {
		t.Helper()
		result, err := c.Call(tool, arguments)
		rig.Contains(t, fmt.Sprint(result, err), want...)
		result, err = c.Call("read_note", wire.Args{"title": "Small"})
		w.Must(err)
		rig.Contains(t, result, "Still here")
	}

	const ping = `{"jsonrpc":"2.0","id":"big","method":"ping"}`
	for size, want := range map[int]string{32 << 20: `"result"`, 32<<20 + 1: "32 MiB", memoryCap: "32 MiB"} {
		w.Must(c.Send(ping[:len(ping)-1] + strings.Repeat(" ", size-len(ping)) + "}"))
		rig.Contains(t, string(nextMessage(t, c).Raw), `"id":"big"`, want)
	}

	text := "# Large\n\n" + strings.Repeat("A line of \"thirty-two\" letters.\n", 16<<20/32)[:16<<20-len("# Large\n\n\n")] + "\n"
	answers("create_note", wire.Args{"title": "Large", "content": text}, "Large.md")
	if w.Read("notes/Large.md") != text {
		t.Error("the note is not the text that was sent")
	}
	answers("read_note", wire.Args{"title": "Large"}, "thirty-two", "next_offset")
	answers("create_note", wire.Args{"title": "Larger", "content": text + "x"}, "content is larger than the limit of 16 MiB")
	answers("edit_note", wire.Args{"title": "Large", "operation": "append", "content": "x"}, "limit of 16 MiB")
	w.Write("notes/Larger.md", text+"x")
	answers("read_note", wire.Args{"title": "Larger"}, "limit of 16 MiB")

	for depth, want := range map[int]string{64: `"delivered"`, 65: "64 levels"} {
		answers("create_notion_entry", wire.Args{"markdownContent": strings.Repeat(">", depth) + " deep", "pageId": notion.AddPage()}, want)
	}

	writeLongTranscript(w, memoryCap+8<<20)
	answers("summarize_context", nil, "first.go", "last.go")
}

// writeLongTranscript writes a session of Claude Code with an edit at each end, and long outputs between.
func writeLongTranscript(w *rig.World, size int) {
	logTurn(w, "long", "Add the export", "first.go")
	logs, err := filepath.Glob(filepath.Join(w.UserHome, ".claude", "projects", "*", "long.jsonl"))
	w.Must(err)
	turn := w.Read(logs[0])
	output := strings.Replace(turn[strings.LastIndex(turn[:len(turn)-1], "\n")+1:], `"ok"`, `"`+strings.Repeat("output ", 1<<17)+`"`, 1)
	log, err := os.OpenFile(logs[0], os.O_WRONLY|os.O_APPEND, 0)
	w.Must(err)
	defer log.Close()
	for _, line := range append(slices.Repeat([]string{output}, size/len(output)), strings.NewReplacer("first.go", "last.go", `"t"`, `"u"`).Replace(turn)) {
		_, err = log.WriteString(line)
		w.Must(err)
	}
}
