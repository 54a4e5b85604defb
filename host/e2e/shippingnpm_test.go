//go:build shipping

package e2e

import (
	"bufio"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"

	"github.com/carryover/carryover/host/e2e/rig"
)

type npmManifest struct {
	Name                                        string
	OS, CPU                                     []string
	Scripts, Dependencies, OptionalDependencies map[string]string
}

// npmUser has the two tarballs for this machine. The test fails if npm asks its registry for anything.
type npmUser struct {
	shipped
	launcherFile, programsFile string
	// launcher is the command that npm installs.
	launcher string
}

func newNPMUser(t *testing.T) npmUser {
	s := newShipped(t)
	registry := httptest.NewServer(http.HandlerFunc(func(reply http.ResponseWriter, request *http.Request) {
		t.Errorf("npm asked its registry for %s", request.URL)
		http.NotFound(reply, request)
	}))
	t.Cleanup(registry.Close)
	prefix := filepath.Join(s.UserHome, "npm global")
	s.Env = append(s.Env, "npm_config_registry="+registry.URL, "npm_config_prefix="+prefix,
		"npm_config_cache="+filepath.Join(s.UserHome, ".npm"), "npm_config_update_notifier=false")

	download := func(name string) string {
		path := filepath.Join(s.UserHome, "My Downloads", filepath.Base(s.file(name, ".tgz")))
		s.Write(path, s.Read(s.file(name, ".tgz")))
		return path
	}
	u := npmUser{s, download("npm"), download("npm-" + thisPlatform), filepath.Join(prefix, "bin", "carryover")}
	if runtime.GOOS == "windows" {
		u.launcher = filepath.Join(prefix, "carryover.cmd")
	}
	return u
}

// install installs both tarballs, and returns the program that init then names.
func (u npmUser) install(t *testing.T) string {
	t.Helper()
	rig.Lacks(t, u.run("npm", "install", "--global", u.launcherFile, u.programsFile), "warn tarball")
	// The launcher is on PATH, as it is for its users.
	path := u.run("node", "--print", "process.env.PATH")
	u.Env = append(u.Env, "PATH="+filepath.Dir(u.launcher)+string(os.PathListSeparator)+strings.TrimSpace(path))
	u.run(u.launcher, "init", "claude-code")
	return initReadServer(u.World, ".mcp.json").Command
}

func TestShippedByNPM(t *testing.T) {
	t.Parallel()
	u := newNPMUser(t)
	native := u.install(t)
	if again := u.install(t); again != native {
		t.Errorf("installing again moved %s to %s", native, again)
	}
	u.Must(os.RemoveAll(filepath.Dir(u.launcherFile)))

	rig.Contains(t, u.run(u.launcher, "version"), "carryover v"+u.version+"\n")
	u.wantClose(t, u.Program(u.launcher, "serve"))
	u.run(u.launcher, "doctor")
	if text, status := u.try(u.launcher, "--no-such-flag"); status != 2 {
		t.Errorf("exit %d: %s", status, text)
	}

	rig.Contains(t, filepath.ToSlash(native), "carryover-"+thisPlatform+"/bin/carryover")
	rig.Contains(t, u.Read(".claude/settings.local.json"), filepath.ToSlash(native))
	withoutNode := u.Program(native, "resume")
	withoutNode.Env = initWithoutPath(u.World)
	brief, err := withoutNode.Output()
	u.Must(err)
	rig.Contains(t, string(brief), "Added ")
}

func TestShippedByNPXSetsNoClientUp(t *testing.T) {
	t.Parallel()
	u := newNPMUser(t)
	text, status := u.try("npm", "exec", "--yes", "--no-audit", "--package", u.launcherFile, "--package", u.programsFile, "--", "carryover", "init", "cursor")
	rig.Contains(t, text, "cache of npx", "npm install --global")
	if written := u.Git("status", "--porcelain"); status != 1 || written != "" {
		t.Errorf("exit %d, and it wrote %q", status, written)
	}
}

func TestShippedLauncherNamesWhatIsMissing(t *testing.T) {
	t.Parallel()
	u := newNPMUser(t)
	u.run("npm", "install", "--global", u.launcherFile)
	wantFailure := func(parts ...string) {
		t.Helper()
		text, status := u.try(u.launcher, "version")
		if rig.Contains(t, text, parts...); status != 1 || strings.Count(text, "\n") != 1 {
			t.Errorf("exit %d: %s", status, text)
		}
	}
	wantFailure("is not installed", "npm install --global ./"+filepath.Base(u.programsFile))
	u.run("npm", "install", "--global", u.programsFile)
	u.run(u.launcher, "version")

	native := u.install(t)
	u.Must(os.Remove(native))
	wantFailure("cannot run "+native, "install Carryover again")

	u.Write(filepath.Join(native, "..", "..", "package.json"), `{"version": "0.0.1"}`)
	wantFailure("the programs are version 0.0.1", u.version)

	u.Env = append(u.Env, "NODE_OPTIONS=--import=data:text/javascript,Object.defineProperty(process,'arch',{value:'riscv64'})")
	wantFailure("no package for "+nodeSystems[runtime.GOOS]+"-riscv64", thisPlatform, "make install")
}

// A script stands in for the program, to show what reaches it.
func TestShippedLauncherPassesEverythingOn(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("it needs a POSIX shell and signals")
	}
	t.Parallel()
	u := newNPMUser(t)
	u.Write(u.install(t), "#!/bin/sh\nscript=$1; shift; eval \"$script\"\n")

	var stderr strings.Builder
	echo := u.Program(u.launcher, `cat; printf '[%s]' "$@" >&2; exit 42`, "two words", "", `$HOME "*"`, "--help")
	input := strings.Repeat("\x00\xff\r\n", 1<<18)
	echo.Stdin, echo.Stderr = strings.NewReader(input), &stderr
	if got, _ := echo.Output(); string(got) != input || stderr.String() != `[two words][][$HOME "*"][--help]` || echo.ProcessState.ExitCode() != 42 {
		t.Errorf("%d bytes, %q, %v", len(got), &stderr, echo.ProcessState)
	}

	for name, signal := range map[string]syscall.Signal{"HUP": syscall.SIGHUP, "INT": syscall.SIGINT, "QUIT": syscall.SIGQUIT, "TERM": syscall.SIGTERM} {
		command := u.Program(u.launcher, "trap 'kill $!; echo tidied; exit 7' "+name+"; sleep 60 >&- & echo ready; wait")
		pipe, err := command.StdoutPipe()
		u.Must(err)
		u.Must(command.Start())
		lines := bufio.NewReader(pipe)
		_, err = lines.ReadString('\n')
		u.Must(err)
		u.Must(command.Process.Signal(signal))
		rest, _ := io.ReadAll(lines)
		if _ = command.Wait(); string(rest) != "tidied\n" || command.ProcessState.ExitCode() != 7 {
			t.Errorf("after %s: %q, %v", name, rest, command.ProcessState)
		}
	}

	for name, want := range map[string]string{"INT": "signal: interrupt", "TERM": "signal: terminated", "KILL": "signal: killed", "PIPE": "exit status 141"} {
		if err := u.Program(u.launcher, "kill -s "+name+" $$").Run(); err == nil || err.Error() != want {
			t.Errorf("the program died of %s, and the launcher's end was %v", name, err)
		}
	}
}
