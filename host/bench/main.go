//go:build dev

// Bench measures Carryover over real MCP stdio, beside its peers in the same
// run, and prints a Markdown table. Arguments name the suites to run:
//
//	go run -tags dev ./host/bench [-bin DIR] [SUITE...]
//
// A suite is a function in the list below.
// It stops at its first error, by way of must or check.
package main

import (
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"runtime"
	"slices"

	"github.com/carryover/carryover/host/e2e/scratch"
	"github.com/carryover/carryover/host/e2e/wire"
)

var suites = map[string]func(*bench){
	"context":        benchContext,
	"history":        benchHistory,
	"history-growth": benchHistoryGrowth,
	"hooks":          benchHooks,
	"host":           benchHost,
	"large-file":     benchLargeFile,
	"locomo":         benchLoCoMo,
	"memory":         benchMemory,
	"notes":          benchNotes,
	"notes-growth":   benchNotesGrowth,
	"notes-lookup":   benchNotesLookup,
	"notion":         benchNotion,
	"prompts":        benchPrompts,
	"resume":         benchResume,
	"search":         benchSearch,
	"search-growth":  benchSearchGrowth,
	"search-records": benchSearchRecords,
	"sessions":       benchSessions,
}

// bench is what a suite works with. Its worlds and servers end with the suite.
type bench struct {
	bin      string
	cleanups []func()
}

func main() { os.Exit(run()) }

func run() int {
	bin := flag.String("bin", "", "a folder that already holds the six programs")
	flag.Parse()
	names := flag.Args()
	if len(names) == 0 {
		names = slices.Sorted(maps.Keys(suites))
	}
	if *bin == "" {
		dir, err := os.MkdirTemp("", "carryover-bin-")
		if err == nil {
			defer os.RemoveAll(dir)
			*bin, err = dir, scratch.Build(dir, scratch.Programs...)
		}
		if err != nil {
			fmt.Fprintln(os.Stderr, err)
			return 1
		}
	}
	fmt.Printf("%s on %s/%s, %d cores\n\n", runtime.Version(), runtime.GOOS, runtime.GOARCH, runtime.NumCPU())
	fmt.Println("| Work | Ours | Compared with | Ratio | Target | Met |\n| --- | --- | --- | --- | --- | --- |")
	status := 0
	for _, name := range names {
		if err := (&bench{bin: *bin}).runSuite(name); err != nil {
			fmt.Fprintf(os.Stderr, "suite %s: %v\n", name, err)
			status = 1
		}
	}
	return status
}

// stopped carries a suite's first error up to runSuite.
type stopped struct{ error }

func check(err error) {
	if err != nil {
		panic(stopped{err})
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func (b *bench) runSuite(name string) (err error) {
	if suites[name] == nil {
		return fmt.Errorf("there is none of that name; there are %v", slices.Sorted(maps.Keys(suites)))
	}
	defer func() {
		for _, cleanup := range slices.Backward(b.cleanups) {
			cleanup()
		}
		switch cause := recover().(type) {
		case nil:
		case stopped:
			err = cause.error
		default:
			panic(cause)
		}
	}()
	suites[name](b)
	return nil
}

// world is a scratch home with an empty git repository.
func (b *bench) world() *scratch.World {
	w := must(scratch.New(b.bin))
	b.cleanups = append(b.cleanups, w.Remove)
	return w
}

// serve starts Carryover in a world, for a client of that name.
func (b *bench) serve(w *scratch.World, client string) *wire.Client {
	return b.connect(w.Command("serve", "--workspace", w.Workspace), client)
}

// connect starts a server, which is closed at the end of the suite unless the suite has done that.
func (b *bench) connect(server *exec.Cmd, client string) *wire.Client {
	c := must(wire.Connect(server, client))
	b.cleanups = append(b.cleanups, func() { _ = c.Close() })
	return c
}

// call decodes a tool's result.
func call[Result any](server *wire.Client, tool string, arguments wire.Args) (result Result) {
	check(json.Unmarshal([]byte(must(server.Call(tool, arguments))), &result))
	return result
}
