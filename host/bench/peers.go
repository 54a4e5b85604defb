//go:build dev

package main

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"slices"

	"github.com/carryover/carryover/host/e2e/scratch"
)

// peer prepares a program from npm to run in a world, with that world's scratch home.
type peer func(w *scratch.World, args ...string) *exec.Cmd

// installPeer installs name@version outside the checkout, once: in
// CARRYOVER_BENCH_PEERS, or else in the temporary folder. When it fails, say
// so with unmeasured.
func installPeer(npmPackage, program string, leastNode int) (peer, error) {
	peers := cmp.Or(os.Getenv("CARRYOVER_BENCH_PEERS"), filepath.Join(os.TempDir(), "carryover-peers"))
	bin, path, err := scratch.Install(peers, npmPackage, leastNode)
	return func(w *scratch.World, args ...string) *exec.Cmd {
		command := w.Program(filepath.Join(bin, program), args...)
		command.Env = append(slices.Clone(command.Env), "PATH="+path) // under which it finds its Node
		return command
	}, err
}
