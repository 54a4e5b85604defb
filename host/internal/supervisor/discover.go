package supervisor

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/carryover/carryover/host/internal/paths"
	pb "github.com/carryover/carryover/proto/carryover/v1"
)

// ProgramPrefix and a plugin's name make the name of its program.
const ProgramPrefix = "carryover-plugin-"

// bundled come first, so that no other plugin can take their tools' names.
var bundled = []string{"sessions", "notes", "context", "search", bundledSink}

const bundledSink = "notion"

// Discover lists the plugins in dirs, and runs none. Of two programs with one
// name, that in the earlier folder is used. A bundled plugin that is missing
// is listed as broken.
func Discover(dirs []string) []*Plugin {
	var plugins []*Plugin
	named := func(name string) int {
		return slices.IndexFunc(plugins, func(p *Plugin) bool { return p.Name == name })
	}
	for _, name := range bundled {
		plugins = append(plugins, &Plugin{Name: name})
	}
	for _, dir := range dirs {
		for _, file := range paths.Names(dir) {
			name, ok := pluginName(file)
			if !ok {
				continue
			}
			program := filepath.Join(dir, file)
			// `plugins new` makes a folder of this very name.
			if info, err := os.Stat(program); err == nil && info.IsDir() {
				continue
			}
			switch i := named(name); {
			case i < 0:
				plugins = append(plugins, &Plugin{Name: name, Program: program})
			case plugins[i].Program == "":
				plugins[i].Program = program
			case plugins[i].Program != program:
				plugins[i].Shadowed = append(plugins[i].Shadowed, program)
			}
		}
	}
	slices.SortFunc(plugins[len(bundled):], func(a, b *Plugin) int { return cmp.Compare(a.Name, b.Name) })
	for _, plugin := range plugins {
		if plugin.Program == "" {
			plugin.Err = fmt.Errorf("plugin %s is missing: put %s%s beside the carryover program, or install Carryover again", plugin.Name, ProgramPrefix, plugin.Name)
		}
	}
	return plugins
}

// Stray is a file that seems meant as a plugin, and is not run for its name.
type Stray struct {
	Path   string
	Reason string
}

// Strays lists the misnamed programs in dirs. The user's own folder holds
// nothing but plugins, while the others may hold any program.
func Strays(dirs []string, home string) []Stray {
	var strays []Stray
	for _, dir := range dirs {
		for _, file := range slices.Sorted(slices.Values(paths.Names(dir))) {
			if _, named := pluginName(file); named || strings.HasPrefix(file, ".") {
				continue
			}
			lower := strings.ToLower(file)
			path, nearlyNamed := filepath.Join(dir, file), strings.Contains(lower, "carryover") && strings.Contains(lower, "plugin")
			if !nearlyNamed && dir != UserDir(home) {
				continue
			}
			if _, err := exec.LookPath(path); err == nil || nearlyNamed && isFile(path) {
				strays = append(strays, Stray{Path: path, Reason: fmt.Sprintf(
					"%s is not run, as a plugin's file must be named %s, with NAME in lower-case letters, digits and hyphens; rename it, or run `carryover plugins install` on it and delete it",
					path, programName("NAME"))})
			}
		}
	}
	return strays
}

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}

func pluginName(file string) (string, bool) {
	name, ok := strings.CutPrefix(file, ProgramPrefix)
	if ok && runtime.GOOS == "windows" {
		name, ok = strings.CutSuffix(strings.ToLower(name), ".exe")
	}
	return name, ok && pb.ValidName(name)
}
