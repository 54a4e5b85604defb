//go:build dev

// Dist packs the programs that GoReleaser left in dist/ for npm, Claude Desktop
// and Claude Code. Run it in the top folder of the repository.
package main

import (
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"golang.org/x/sync/errgroup"
)

const dist = "dist"

func main() {
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, "dist:", err)
		os.Exit(1)
	}
}

func run() error {
	r, err := readRelease()
	if err != nil {
		return err
	}
	packages := []archive{npmLauncher(r)}
	for _, b := range r.Builds {
		packages = append(packages, npmPlatform(b), desktopBundle(b), claudeCodePlugin(b))
	}
	var group errgroup.Group
	group.SetLimit(runtime.NumCPU())
	for _, p := range packages {
		group.Go(func() error { return p.write(r.Date) })
	}
	if err := group.Wait(); err != nil {
		return err
	}
	return writeChecksums()
}

// writeChecksums covers GoReleaser's archives too, in the form that sha256sum checks.
func writeChecksums() error {
	files, err := os.ReadDir(dist)
	if err != nil {
		return err
	}
	var lines strings.Builder
	for _, file := range files {
		if file.IsDir() || !strings.HasPrefix(file.Name(), "carryover") {
			continue
		}
		opened, err := os.Open(filepath.Join(dist, file.Name()))
		if err != nil {
			return err
		}
		sum := sha256.New()
		_, err = io.Copy(sum, opened)
		if opened.Close(); err != nil {
			return err
		}
		fmt.Fprintf(&lines, "%x  %s\n", sum.Sum(nil), file.Name())
	}
	return os.WriteFile(filepath.Join(dist, "checksums.txt"), []byte(lines.String()), 0o644)
}
