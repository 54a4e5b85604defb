package setup

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/carryover/carryover/configs/clients"
	"github.com/carryover/carryover/host/internal/paths"
	"github.com/carryover/carryover/host/internal/setup/jsonc"
	"github.com/carryover/carryover/sdk/safefile"
)

// serverName is the server's name in every client.
const serverName = "carryover"

// Machine is where the clients' files and Carryover itself are.
type Machine struct {
	// Workspace is the project's folder, or empty when there is none.
	Workspace string
	// Home is Carryover's folder.
	Home string
	// Program is the absolute path of the carryover executable.
	Program string
	clients.System
	Needs
}

// ThisMachine describes the running process's surroundings.
func ThisMachine(workspace, home string) (Machine, error) {
	if _, err := os.UserHomeDir(); err != nil {
		return Machine{}, fmt.Errorf("find the clients' settings: %w", err)
	}
	program, err := os.Executable()
	if err != nil {
		return Machine{}, fmt.Errorf("find the carryover program: %w", err)
	}
	m := Machine{Workspace: workspace, Home: home, Program: program, System: clients.ThisSystem()}
	// A link on PATH outlives an upgrade that moves the file behind it.
	if link := m.lookPath(serverName); paths.Same(link, program) {
		m.Program = link
	}
	return m, nil
}

// lookPath finds a program in the absolute folders of PATH, or returns "".
func (m Machine) lookPath(name string) string {
	for _, dir := range filepath.SplitList(m.Getenv("PATH")) {
		if name == "" || !filepath.IsAbs(dir) {
			continue
		}
		if path, err := exec.LookPath(filepath.Join(dir, name)); err == nil {
			return path
		}
	}
	return ""
}

// file is a configuration file, with the links to it resolved.
type file struct {
	root *safefile.Root
	name string
}

func (f file) path() string { return f.root.Path(f.name) }

// open confines a relative path to the workspace, which is not trusted. An
// absolute one is the user's own, and may be a link into their dotfiles.
func (m Machine) open(path string) (file, error) {
	dir := m.Workspace
	if filepath.IsAbs(path) {
		target, err := safefile.New(path, m.locks())
		if err != nil {
			return file{}, err
		}
		dir, path = filepath.Split(target.Dir())
	}
	root, err := safefile.New(dir, m.locks())
	if err != nil {
		return file{}, err
	}
	name, err := root.ResolveNamesake(path)
	return file{root, name}, err
}

// read returns a file's text, which is empty for a missing file.
func (m Machine) read(path string) (safefile.Text, error) {
	opened, err := m.open(path)
	if err != nil {
		return safefile.Text{}, err
	}
	text, err := opened.root.ReadText(opened.name)
	if errors.Is(err, fs.ErrNotExist) {
		err = nil
	}
	return text, err
}

func (m Machine) locks() string { return filepath.Join(m.Home, "locks") }

// absolute completes a path that is relative to the workspace.
func (m Machine) absolute(path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(m.Workspace, path)
}

// readJSON returns an empty document for a file that is missing or broken.
func (m Machine) readJSON(path string) *jsonc.Document {
	text, _ := m.read(path)
	doc, err := parseJSON(text.Body, "\n")
	if err != nil {
		doc, _ = parseJSON("", "\n")
	}
	return doc
}
