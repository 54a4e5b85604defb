package supervisor

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
)

// UserDir is the folder of the plugins that the user has installed.
func UserDir(home string) string { return filepath.Join(home, "plugins") }

// programName is the name that a plugin's file must have.
func programName(plugin string) string {
	if runtime.GOOS == "windows" {
		return ProgramPrefix + plugin + ".exe"
	}
	return ProgramPrefix + plugin
}

// Install puts a program, or what a Go module's folder builds, in the user's
// folder under the name that the plugin calls itself. Only a plugin that starts,
// and that accept agrees to, replaces an earlier version.
func (s *Supervisor) Install(ctx context.Context, source string, accept func(*Plugin) error) (*Plugin, error) {
	source, err := filepath.Abs(source)
	if err != nil {
		return nil, err
	}
	info, err := os.Stat(source)
	if err != nil {
		return nil, fmt.Errorf("%w; give the path of a plugin's program, or of its Go module's folder", err)
	}
	dir := UserDir(s.options.Home)
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	stage, err := os.MkdirTemp(dir, ".install-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(stage)

	p := &Plugin{Program: filepath.Join(stage, filepath.Base(source)), options: s.options, Log: s.options.Log}
	if info.IsDir() {
		p.Program = filepath.Join(stage, programName(strings.TrimPrefix(filepath.Base(source), ProgramPrefix)))
		err = build(ctx, source, p.Program)
	} else {
		err = copyProgram(source, p.Program)
	}
	if err != nil {
		return nil, err
	}
	if p.Manifest, err = p.ask(ctx, startTimeout); err != nil {
		return nil, fmt.Errorf("%s is not installed, as %s", source, strings.ReplaceAll(err.Error(), p.Program, source))
	}
	staged := p.Program
	p.Name = p.Manifest.GetName()
	p.Program = filepath.Join(dir, programName(p.Name))
	if err := accept(p); err != nil {
		return nil, err
	}
	if runtime.GOOS == "windows" { // a running program can be moved there, but not replaced
		_ = os.Rename(p.Program, filepath.Join(stage, "former"))
	}
	return p, os.Rename(staged, p.Program)
}

func build(ctx context.Context, dir, program string) error {
	command := exec.CommandContext(ctx, "go", "build", "-o", program, ".")
	if command.Err != nil {
		return fmt.Errorf("%s is a folder, and Go is not on the PATH to build it; install Go, or give the built program", dir)
	}
	command.Dir = dir
	if output, err := command.CombinedOutput(); err != nil {
		return fmt.Errorf("go build failed in %s (%w), so nothing is installed:\n%s\nIf the SDK is not found, follow the folder's README or docs/plugins.md", dir, err, strings.TrimSpace(string(output)))
	}
	return nil
}

func copyProgram(from, to string) error {
	if !isFile(from) {
		return fmt.Errorf("%s is neither a program nor a folder", from)
	}
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer source.Close()
	copied, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o700)
	if err != nil {
		return err
	}
	_, err = io.Copy(copied, source)
	return errors.Join(err, copied.Sync(), copied.Close())
}

// Remove deletes a plugin that the user installed, with its log and what is cached of it.
func (p *Plugin) Remove() error {
	program := filepath.Join(UserDir(p.options.Home), programName(p.Name))
	if _, err := os.Lstat(program); err != nil {
		return fmt.Errorf("plugin %s is not in %s, so it is not Carryover's to delete; switch it off with `carryover config set %[1]s.enabled false`",
			p.Name, filepath.Dir(program))
	}
	if err := os.Remove(program); err != nil || program != p.Program {
		return err
	}
	logs := LogFiles(p.options.Home, p.Name)
	for _, file := range append(logs[:], filepath.Join(CacheDir(p.options.Home), p.lastName())) {
		_ = os.Remove(file) // it may never have been written
	}
	return nil
}
