//go:build shipping

package e2e

import (
	"archive/zip"
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/carryover/carryover/host/e2e/rig"
	"github.com/carryover/carryover/host/e2e/scratch"
)

var shippedPrograms = []string{
	"carryover", "carryover-plugin-context", "carryover-plugin-notes", "carryover-plugin-notion", "carryover-plugin-search", "carryover-plugin-sessions",
}

// output runs a program in the top folder of the repository.
func output(w *rig.World, env []string, program string, args ...string) string {
	command := exec.Command(program, args...)
	command.Dir, command.Env = filepath.Join("..", ".."), append(os.Environ(), env...)
	text, err := command.CombinedOutput()
	if err != nil {
		w.Must(fmt.Errorf("%s %v: %w\n%s", program, args, err, text))
	}
	return strings.TrimSpace(string(text))
}

// wantWorking closes a session with the programs in bin, in a home that has never seen them.
func wantWorking(t *testing.T, bin, version string) {
	t.Helper()
	w := rig.New(t)
	w.Bin = bin
	rig.Contains(t, w.OK("version"), "carryover "+version+"\n")
	w.Write("main.go", "package main\n")
	w.Serve().OK("end_session", rig.Args{"conversationSummary": "Added the entry point"})
	rig.Contains(t, w.Git("show", "--stat"), "Carryover-Session:", "main.go")
	w.OK("doctor")
}

func namesInArchive(w *rig.World, path string) (names []string) {
	if !strings.HasSuffix(path, ".zip") {
		return strings.Split(output(w, nil, "tar", "-tzf", path), "\n")
	}
	archive, err := zip.OpenReader(path)
	w.Must(err)
	defer archive.Close()
	for _, file := range archive.File {
		names = append(names, file.Name)
	}
	return names
}

func TestShippedArchives(t *testing.T) {
	w := rig.New(t)
	dist, err := filepath.Abs(filepath.Join("..", "..", "dist"))
	w.Must(err)
	version := decode[struct{ Version string }](w, []byte(w.Read(filepath.Join(dist, "metadata.json")))).Version
	want := func(archive string, names ...string) {
		path := filepath.Join(dist, archive)
		rig.Contains(t, w.Read(filepath.Join(dist, "checksums.txt")), fmt.Sprintf("%x  %s\n", sha256.Sum256([]byte(w.Read(path))), archive))
		if held := namesInArchive(w, path); !subset(names, held) {
			t.Errorf("%s holds %v, and should hold %v", archive, held, names)
		}
	}
	for system, endings := range map[string][2]string{"linux": {".tar.gz", ""}, "darwin": {".tar.gz", ""}, "windows": {".zip", ".exe"}} {
		for _, processor := range []string{"amd64", "arm64"} {
			folder := "carryover_" + version + "_" + system + "_" + processor
			names := []string{folder + "/LICENSE", folder + "/configs/kiro-power/plugin.json"}
			for _, program := range shippedPrograms {
				names = append(names, folder+"/"+program+endings[1])
			}
			want(folder+endings[0], names...)
		}
	}
	want("carryover-kiro-power_"+version+".zip", "plugin.json", "mcp.json", "dev.kiro/INSTRUCTIONS.md", "skills/session-close/SKILL.md")

	ours := "carryover_" + version + "_" + runtime.GOOS + "_" + runtime.GOARCH
	output(w, nil, "tar", "-xzf", filepath.Join(dist, ours+".tar.gz"), "-C", w.Dir)
	wantWorking(t, filepath.Join(w.Dir, ours), "v"+version)
}

// It installs the last commit. Git is told that a local repository stands for
// the module's address, and the libraries come from this machine's module cache.
func TestShippedByGoInstall(t *testing.T) {
	w := rig.New(t)
	const tag = "v0.99.0"
	tree := filepath.Join(w.Dir, "tree.tar")
	output(w, nil, "git", "archive", "-o", tree, "HEAD")
	output(w, nil, "tar", "-xf", tree, "-C", w.Workspace)
	w.Git("add", "-A")
	w.Git("commit", "-qm", "Release")
	w.Git("tag", tag)
	w.Git("config", "--global", "url.file://"+w.Workspace+".insteadOf", "https://"+scratch.Module)

	output(w, nil, "go", "mod", "download")
	bin := filepath.Join(w.Dir, "bin")
	output(w, []string{
		"HOME=" + w.UserHome, "GOCACHE=" + output(w, nil, "go", "env", "GOCACHE"), "GOENV=off", "GOBIN=" + bin, "CGO_ENABLED=0",
		"GOPROXY=file://" + output(w, nil, "go", "env", "GOMODCACHE") + "/cache/download", "GOMODCACHE=" + filepath.Join(w.Dir, "modules"),
		"GOPRIVATE=" + scratch.Module, "GONOPROXY=" + scratch.Module, "GOSUMDB=off", "GOFLAGS=-modcacherw -trimpath", "GIT_ALLOW_PROTOCOL=file",
	}, "go", "install", scratch.Module+"/...@"+tag)

	files, err := os.ReadDir(bin)
	w.Must(err)
	if !slices.EqualFunc(files, shippedPrograms, func(file os.DirEntry, name string) bool { return file.Name() == name }) {
		t.Errorf("it installed %v", files)
	}
	wantWorking(t, bin, tag)
}
