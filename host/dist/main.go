//go:build dev

// Dist packs the programs that GoReleaser left in dist/ for npm, Claude Desktop
// and Claude Code. Run it in the top folder of the repository.
package main

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"golang.org/x/sync/errgroup"
)

const dist = "dist"

// check ends the program at its first error.
func check(err error) {
	if err != nil {
		fmt.Fprintln(os.Stderr, "dist:", err)
		os.Exit(1)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func main() {
	r := readRelease()
	packages := []archive{npmLauncher(r)}
	for _, b := range r.Builds {
		packages = append(packages, npmPlatform(b), desktopBundle(b), claudeCodePlugin(b))
	}
	var group errgroup.Group
	group.SetLimit(runtime.NumCPU())
	for _, p := range packages {
		group.Go(func() error { return p.write(r.Date) })
	}
	check(group.Wait())
	writeChecksums()
}

// writeChecksums covers GoReleaser's archives too, in the form that sha256sum checks.
func writeChecksums() {
	var lines []byte
	for _, file := range must(os.ReadDir(dist)) {
		if !file.IsDir() && strings.HasPrefix(file.Name(), "carryover") {
			lines = fmt.Appendf(lines, "%x  %s\n", sha256.Sum256(must(os.ReadFile(filepath.Join(dist, file.Name())))), file.Name())
		}
	}
	check(os.WriteFile(filepath.Join(dist, "checksums.txt"), lines, 0o644))
}
