// Package scratch runs the real programs with a throw-away home, a throw-away
// repository and a clean environment. Tests, the benchmark, the soak and the
// demo all stand on it.
package scratch

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
)

// Module is the import path that every package here starts with.
const Module = "github.com/carryover/carryover"

// Programs are the patterns of the six programs, for Build.
var Programs = []string{Module + "/host/cmd/...", Module + "/plugins/cmd/..."}

// Build compiles programs into bin, as a release does. Those that are not
// shipped have the build tag dev, which keeps them out of `go install ./...`.
func Build(bin string, programs ...string) error {
	return build(bin+string(os.PathSeparator), "CGO_ENABLED=0", append([]string{"-trimpath", "-ldflags", "-s -w", "-tags", "dev,grpcnotrace"}, programs...))
}

// BuildWithRaceDetector compiles one program to a file.
func BuildWithRaceDetector(file, program string) error {
	return build(file, "CGO_ENABLED=1", []string{"-race", "-trimpath", "-tags", "grpcnotrace", program})
}

func build(target, variable string, arguments []string) error {
	command := exec.Command("go", append([]string{"build", "-o", target}, arguments...)...)
	command.Env = append(os.Environ(), variable)
	if output, err := command.CombinedOutput(); err != nil {
		return fmt.Errorf("go build: %w\n%s", err, output)
	}
	return nil
}

// Executable is the path of a program in a folder.
func Executable(dir, name string) string {
	if runtime.GOOS == "windows" {
		name += ".exe"
	}
	return filepath.Join(dir, name)
}

// World is one user with one project. All paths are absolute, with links resolved.
type World struct {
	// Dir holds everything else, and may be used for further folders.
	Dir string
	// UserHome is $HOME, Home is Carryover's folder in it, and Temp is $TMPDIR.
	UserHome, Home, Temp string
	// Workspace is the working folder of every command: at first a git
	// repository on the branch main, with no commit.
	Workspace string
	// Bin holds the programs.
	Bin string
	// Env is the whole environment of every command.
	Env []string
}

// New makes a world for the programs in bin. Git has an identity there.
func New(bin string) (*World, error) {
	dir, err := os.MkdirTemp("", "carryover-")
	if err == nil {
		dir, err = filepath.EvalSymlinks(dir)
	}
	if err != nil {
		return nil, err
	}
	w := &World{Dir: dir, Bin: bin, UserHome: filepath.Join(dir, "home"), Temp: filepath.Join(dir, "tmp"), Workspace: filepath.Join(dir, "project")}
	w.Home = filepath.Join(w.UserHome, ".carryover")
	w.Env = []string{
		"HOME=" + w.UserHome, "USERPROFILE=" + w.UserHome, "TMPDIR=" + w.Temp, "TEMP=" + w.Temp,
		"PATH=" + os.Getenv("PATH"), "SYSTEMROOT=" + os.Getenv("SYSTEMROOT"),
		"GIT_CONFIG_NOSYSTEM=1", "GORACE=atexit_sleep_ms=0 halt_on_error=1",
	}
	err = errors.Join(os.Mkdir(w.Temp, 0o700), os.Mkdir(w.Workspace, 0o755), w.Write(filepath.Join(w.UserHome, ".gitconfig"),
		"[user]\n\tname = Developer\n\temail = developer@example.com\n[init]\n\tdefaultBranch = main\n[gc]\n\tauto = 0\n[maintenance]\n\tauto = false\n"))
	if err == nil {
		_, err = w.Git("init", "-q")
	}
	return w, err
}

// Remove deletes the world.
func (w *World) Remove() { _ = os.RemoveAll(w.Dir) }

// Program prepares any program to run in the workspace.
func (w *World) Program(program string, args ...string) *exec.Cmd {
	command := exec.Command(program, args...)
	command.Dir, command.Env = w.Workspace, w.Env
	return command
}

// Command prepares carryover to run in the workspace.
func (w *World) Command(args ...string) *exec.Cmd {
	return w.Program(Executable(w.Bin, "carryover"), args...)
}

// Git runs git in the workspace, and returns its output without the last line end.
func (w *World) Git(args ...string) (string, error) {
	var stderr strings.Builder
	command := w.Program("git", args...)
	command.Stderr = &stderr
	output, err := command.Output()
	if err != nil {
		err = fmt.Errorf("git %s: %w\n%s%s", strings.Join(args, " "), err, output, &stderr)
	}
	return strings.TrimRight(string(output), "\n"), err
}

// Path places a relative name in the workspace.
func (w *World) Path(name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(w.Workspace, filepath.FromSlash(name))
}

// Write writes a file, and the folders above it.
func (w *World) Write(name, text string) error {
	if err := os.MkdirAll(filepath.Dir(w.Path(name)), 0o755); err != nil {
		return err
	}
	return os.WriteFile(w.Path(name), []byte(text), 0o644)
}

// Configure writes the user's config.yaml.
func (w *World) Configure(yaml string) error {
	return w.Write(filepath.Join(w.Home, "config.yaml"), yaml)
}
