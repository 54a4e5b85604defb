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

// peer is a program from npm.
type peer struct {
	program string
	// path is the PATH under which it finds its Node.
	path string
}

// installPeer installs name@version outside the checkout, once: in
// CARRYOVER_BENCH_PEERS, or else in the temporary folder. When it fails, say
// so with unmeasured.
func installPeer(npmPackage, program string, leastNode int) (peer, error) {
	peers := cmp.Or(os.Getenv("CARRYOVER_BENCH_PEERS"), filepath.Join(os.TempDir(), "carryover-peers"))
	bin, path, err := scratch.Install(peers, npmPackage, leastNode)
	return peer{program: filepath.Join(bin, program), path: path}, err
}

// command prepares the peer to run in a world, with that world's scratch home.
func (p peer) command(w *scratch.World, args ...string) *exec.Cmd {
	command := w.Program(p.program, args...)
	command.Env = append(slices.Clone(command.Env), "PATH="+p.path)
	return command
}
