//go:build dev

package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"
)

// release is what GoReleaser built. The templates in configs/packages are filled from it.
type release struct {
	Version string
	Date    time.Time
	Builds  []*build `json:"-"`
}

func (*release) NPMName() string { return "@carryover/carryover" }

func (*release) Description() string {
	return "Carry work from one AI coding session to the next, in any agent, offline."
}

// build is the programs for one platform, which has the names that Node gives it.
type build struct {
	*release
	OS, CPU  string
	programs []string
}

func (b *build) Platform() string { return b.OS + "-" + b.CPU }

func (b *build) fileName(kind, ending string) string {
	return "carryover-" + kind + "-" + b.Platform() + "_" + b.Version + ending
}

// Program is the host's name within a package.
func (b *build) Program() string {
	if b.OS == "win32" {
		return "bin/carryover.exe"
	}
	return "bin/carryover"
}

var nodeNames = map[string]string{"windows": "win32", "amd64": "x64"}

func readRelease() *release {
	r := readJSON[*release](filepath.Join(dist, "metadata.json"))
	artifacts := readJSON[[]struct{ Type, Path, GOOS, GOARCH string }](filepath.Join(dist, "artifacts.json"))
	builds := map[string]*build{}
	for _, a := range artifacts {
		if a.Type != "Binary" {
			continue
		}
		b := &build{release: r, OS: cmp.Or(nodeNames[a.GOOS], a.GOOS), CPU: cmp.Or(nodeNames[a.GOARCH], a.GOARCH)}
		b = cmp.Or(builds[b.Platform()], b)
		b.programs, builds[b.Platform()] = append(b.programs, a.Path), b
	}
	for _, platform := range slices.Sorted(maps.Keys(builds)) {
		r.Builds = append(r.Builds, builds[platform])
	}
	return r
}

func readJSON[T any](path string) (value T) {
	if err := json.Unmarshal(must(os.ReadFile(path)), &value); err != nil {
		check(fmt.Errorf("read %s: %w", path, err))
	}
	return value
}
