//go:build dev

package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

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
	path, err := nodePath(peers, leastNode)
	if err != nil {
		return peer{}, fmt.Errorf("%s needs Node %d or later: %w", npmPackage, leastNode, err)
	}
	dir := filepath.Join(peers, strings.ReplaceAll(npmPackage, "/", "-"))
	installed := peer{program: filepath.Join(dir, "node_modules", ".bin", program), path: path}
	done := filepath.Join(dir, "installed")
	if _, err := os.Stat(done); err == nil {
		return installed, nil
	}
	fmt.Fprintln(os.Stderr, "installing", npmPackage)
	npm := exec.Command("env", "PATH="+path, "npm", "install", "--no-audit", "--no-fund", "--prefix", dir, npmPackage)
	if output, err := npm.CombinedOutput(); err != nil {
		fmt.Fprintf(os.Stderr, "%s", output)
		return peer{}, fmt.Errorf("npm cannot install %s: %w", npmPackage, err)
	}
	return installed, os.WriteFile(done, nil, 0o644)
}

// nodePath returns a PATH with a Node that is new enough, from conda-forge if need be.
func nodePath(peers string, least int) (string, error) {
	if exec.Command("node", "-e", fmt.Sprintf("process.exit(parseInt(process.versions.node) < %d ? 1 : 0)", least)).Run() == nil {
		return os.Getenv("PATH"), nil
	}
	prefix := filepath.Join(peers, fmt.Sprint("node-", least))
	if _, err := os.Stat(filepath.Join(prefix, "bin", "node")); err != nil {
		if exec.Command("micromamba", "create", "-y", "-p", prefix, "-c", "conda-forge", fmt.Sprint("nodejs=", least)).Run() != nil {
			return "", errors.New("put one on PATH, or install micromamba")
		}
	}
	return filepath.Join(prefix, "bin") + string(os.PathListSeparator) + os.Getenv("PATH"), nil
}

// command prepares the peer to run in a world, with that world's scratch home.
func (p peer) command(w *scratch.World, args ...string) *exec.Cmd {
	command := w.Program(p.program, args...)
	command.Env = append(slices.Clone(command.Env), "PATH="+p.path)
	return command
}
