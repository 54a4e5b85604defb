//go:build shipping

package e2e

import (
	"archive/tar"
	"archive/zip"
	"compress/gzip"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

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

// shipped is a user who has Node and git but no Go, and the files of a release.
type shipped struct {
	*rig.World
	dist, version string
}

func newShipped(t *testing.T) shipped {
	t.Helper()
	w := rig.New(t)
	dist, err := filepath.Abs(filepath.Join("..", "..", "dist"))
	w.Must(err)
	w.Bin = "" // only what the test installs may run

	// A folder that holds Go is left out, but for the other programs that are needed from it.
	kept := filepath.Join(w.Dir, "kept")
	w.Must(os.Mkdir(kept, 0o755))
	folders := slices.DeleteFunc(filepath.SplitList(os.Getenv("PATH")), func(folder string) bool {
		_, err := os.Stat(scratch.Executable(folder, "go"))
		return err == nil
	})
	for _, name := range []string{"node", "npm", "git", "sh", "chmod"} {
		if program, err := exec.LookPath(name); err == nil && !slices.Contains(folders, filepath.Dir(program)) {
			w.Must(os.Symlink(program, filepath.Join(kept, filepath.Base(program))))
		}
	}
	w.Env = append(w.Env, "PATH="+strings.Join(append(folders, kept), string(os.PathListSeparator)))
	return shipped{w, dist, decode[struct{ Version string }](w, []byte(w.Read(filepath.Join(dist, "metadata.json")))).Version}
}

// Node's names for the systems and processors, by Go's.
var (
	nodeSystems    = map[string]string{"linux": "linux", "darwin": "darwin", "windows": "win32"}
	nodeProcessors = map[string]string{"amd64": "x64", "arm64": "arm64"}
	thisPlatform   = nodeSystems[runtime.GOOS] + "-" + nodeProcessors[runtime.GOARCH]
)

// file is the path of a package, such as "npm-linux-x64".
func (s shipped) file(name, ending string) string {
	return filepath.Join(s.dist, "carryover-"+name+"_"+s.version+ending)
}

// unzip unpacks an archive into a new folder, whose name has a space.
func (s shipped) unzip(path string) string {
	archive, err := zip.OpenReader(path)
	s.Must(err)
	defer archive.Close()
	dir := filepath.Join(s.Dir, "unpacked "+filepath.Base(path)+".d")
	s.Must(os.CopyFS(dir, archive))
	return dir
}

// try runs any program in the workspace, and returns all that it prints.
func (s shipped) try(program string, args ...string) (string, int) {
	command := s.Program(program, args...)
	text, err := command.CombinedOutput()
	if command.ProcessState == nil {
		s.Must(err)
	}
	return string(text), command.ProcessState.ExitCode()
}

// run is try for a program that must succeed.
func (s shipped) run(program string, args ...string) string {
	text, status := s.try(program, args...)
	if status != 0 {
		s.Must(fmt.Errorf("%s %v: exit %d\n%s", program, args, status, text))
	}
	return text
}

// wantClose closes a session through the server that the command starts.
func (s shipped) wantClose(t *testing.T, server *exec.Cmd) {
	t.Helper()
	name := rand.Text() + ".txt"
	s.Write(name, "work\n")
	c := s.Connect(server, mcp.NewClient(&mcp.Implementation{Name: "test", Version: "1"}, nil), nil)
	c.OK("end_session", rig.Args{"conversationSummary": "Added " + name})
	rig.Contains(t, s.Git("show", "--stat"), "Carryover-Session:", name)
	s.Must(c.Close())
}

// wantWorking tries the programs in bin, in a home that has never seen them.
func (s shipped) wantWorking(t *testing.T, bin, version string) {
	t.Helper()
	s.Bin = bin
	rig.Contains(t, s.OK("version"), "carryover "+version+"\n")
	s.wantClose(t, s.Command("serve"))
	s.OK("doctor")
}

// readArchive returns the start of each file in a zip or a tarball, by name.
func readArchive(w *rig.World, path string) map[string]string {
	files := map[string]string{}
	add := func(name string, content io.Reader, err error) {
		w.Must(err)
		start, err := io.ReadAll(io.LimitReader(content, 1<<16))
		w.Must(err)
		files[name] = string(start)
	}
	if !strings.HasSuffix(path, "gz") {
		archive, err := zip.OpenReader(path)
		w.Must(err)
		defer archive.Close()
		for _, file := range archive.File {
			content, err := file.Open()
			add(file.Name, content, err)
		}
		return files
	}
	packed, err := gzip.NewReader(strings.NewReader(w.Read(path)))
	w.Must(err)
	for archive := tar.NewReader(packed); ; {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return files
		}
		w.Must(err)
		add(header.Name, archive, nil)
	}
}

// Every platform's packages hold the very programs of that platform's archive.
func TestShippedFilesAreWhole(t *testing.T) {
	t.Parallel()
	s := newShipped(t)
	checksums := s.Read(filepath.Join(s.dist, "checksums.txt"))
	want := func(path string, names ...string) map[string]string {
		rig.Contains(t, checksums, fmt.Sprintf("%x  %s\n", sha256.Sum256([]byte(s.Read(path))), filepath.Base(path)))
		files := readArchive(s.World, path)
		for _, name := range names {
			if files[name] == "" {
				t.Errorf("%s lacks %s", filepath.Base(path), name)
			}
		}
		return files
	}
	power := want(s.file("kiro-power", ".zip"), "plugin.json", "mcp.json", "dev.kiro/INSTRUCTIONS.md", "skills/session-close/SKILL.md")
	launcher := decode[npmManifest](s.World, []byte(want(s.file("npm", ".tgz"), "package/LICENSE")["package/package.json"]))
	if launcher.Scripts != nil || launcher.Dependencies != nil || len(launcher.OptionalDependencies) != 6 {
		t.Errorf("the launcher is %+v", launcher)
	}

	for goos, system := range nodeSystems {
		for goarch, processor := range nodeProcessors {
			platform, exe := system+"-"+processor, map[string]string{"windows": ".exe"}[goos]
			folder, path := s.archive(goos, goarch)
			archive := want(path, folder+"/LICENSE", folder+"/configs/kiro-power/plugin.json")
			npm := want(s.file("npm-"+platform, ".tgz"), "package/LICENSE", "package/LICENSES")
			bundle := want(s.file("claude-desktop-"+platform, ".mcpb"), "LICENSE", "LICENSES")
			plugin := want(s.file("claude-code-"+platform, ".zip"), "LICENSE", "LICENSES")
			for _, program := range shippedPrograms {
				name := "bin/" + program + exe
				if built := archive[folder+"/"+program+exe]; built == "" || npm["package/"+name] != built || bundle[name] != built || plugin[name] != built {
					t.Errorf("%s: %s is missing from a package, or is another program", platform, name)
				}
			}

			native := decode[npmManifest](s.World, []byte(npm["package/package.json"]))
			if native.Scripts != nil || !slices.Equal(native.OS, []string{system}) || !slices.Equal(native.CPU, []string{processor}) ||
				launcher.OptionalDependencies[native.Name] != s.version {
				t.Errorf("%s: %+v does not suit %+v", platform, native, launcher)
			}
			rig.Contains(t, bundle["manifest.json"], `"platforms": ["`+system+`"]`, `"entry_point": "bin/carryover`+exe+`"`)
			for _, name := range []string{".claude-plugin/plugin.json", "hooks/hooks.json"} {
				rig.Contains(t, plugin[name], `"${CLAUDE_PLUGIN_ROOT}/bin/carryover`+exe+`"`)
			}
			for name, text := range power {
				if strings.HasPrefix(name, "skills/") && plugin[name] != text {
					t.Errorf("%s: the plugin's %s is not the Power's", platform, name)
				}
			}
		}
	}
}

// archive returns a platform's plain archive, and the folder in it.
func (s shipped) archive(goos, goarch string) (folder, path string) {
	folder = "carryover_" + s.version + "_" + goos + "_" + goarch
	if goos == "windows" {
		return folder, filepath.Join(s.dist, folder+".zip")
	}
	return folder, filepath.Join(s.dist, folder+".tar.gz")
}

func TestShippedArchive(t *testing.T) {
	t.Parallel()
	s := newShipped(t)
	dir := s.Dir
	folder, path := s.archive(runtime.GOOS, runtime.GOARCH)
	if runtime.GOOS == "windows" {
		dir = s.unzip(path)
	} else {
		output(s.World, nil, "tar", "-xzf", path, "-C", dir)
	}
	s.wantWorking(t, filepath.Join(dir, folder), "v"+s.version)
}

// It installs the last commit. Git is told that a local repository stands for
// the module's address, and the libraries come from this machine's module cache.
func TestShippedByGoInstall(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("its file addresses and its tar are those of Unix")
	}
	t.Parallel()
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
	newShipped(t).wantWorking(t, bin, tag)
}
