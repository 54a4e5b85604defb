//go:build dev

package main

import (
	"bytes"
	"encoding/json"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
	"text/template"
)

const (
	templates = "configs/packages/"
	// The skills' one source is the Power, which Kiro can install straight from the repository.
	power = "configs/kiro-power"
	// A test keeps this sample equal to what `init --team` writes.
	sampleHooks = "configs/clients/claude-code/settings.json"
)

// npmLauncher also lists its optional dependencies as bundled, though it holds
// none. That keeps npm from asking a registry for names that someone else could take.
func npmLauncher(r *release) archive {
	return archive{"carryover-npm_" + r.Version + ".tgz", []entry{
		filled("package.json", "npm/launcher.json", r),
		executable(copied("carryover.js", templates+"npm/carryover.js")),
		copied("README.md", "README.md"),
		copied("LICENSE", "LICENSE"),
	}}
}

func npmPlatform(b *build) archive {
	return archive{b.fileName("npm", ".tgz"), withPrograms(b, filled("package.json", "npm/platform.json", b))}
}

func desktopBundle(b *build) archive {
	return archive{b.fileName("claude-desktop", ".mcpb"), withPrograms(b,
		filled("manifest.json", "mcpb/manifest.json", b),
		copied("start.sh", templates+"mcpb/start.sh"),
	)}
}

// claudeCodePlugin is also a marketplace of one, as Claude Code installs from nothing else.
func claudeCodePlugin(b *build) archive {
	entries := withPrograms(b,
		filled(".claude-plugin/plugin.json", "claude-code/plugin.json", b),
		filled(".claude-plugin/marketplace.json", "claude-code/marketplace.json", b),
		generated("hooks/hooks.json", pluginHooks(b)),
	)
	for _, name := range must(fs.Glob(os.DirFS(power), "skills/*/*")) {
		entries = append(entries, copied(name, path.Join(power, name)))
	}
	return archive{b.fileName("claude-code", ".zip"), entries}
}

// pluginHooks are init's hooks, for the plugin's own program. With "args" no
// shell is used, so the plugin's path needs no quoting on any system.
func pluginHooks(b *build) []byte {
	type settings struct {
		Hooks map[string][]struct {
			Matcher string `json:"matcher,omitempty"`
			Hooks   []struct {
				Type    string   `json:"type"`
				Command string   `json:"command"`
				Args    []string `json:"args"`
				Timeout int      `json:"timeout"`
			} `json:"hooks"`
		} `json:"hooks"`
	}
	file := readJSON[settings](sampleHooks)
	for _, groups := range file.Hooks {
		for _, group := range groups {
			for i := range group.Hooks {
				hook := &group.Hooks[i]
				hook.Command, hook.Args = "${CLAUDE_PLUGIN_ROOT}/"+b.Program(), strings.Fields(hook.Command)[1:]
			}
		}
	}
	return must(json.MarshalIndent(file, "", "  "))
}

func withPrograms(b *build, entries ...entry) []entry {
	for _, program := range b.programs {
		entries = append(entries, executable(copied("bin/"+filepath.Base(program), program)))
	}
	return append(entries, copied("LICENSE", "LICENSE"), copied("LICENSES", "plugins/internal/secrets/LICENSES"))
}

func copied(name, source string) entry {
	return entry{name, 0o644, func() []byte { return must(os.ReadFile(source)) }}
}

func generated(name string, content []byte) entry {
	return entry{name, 0o644, func() []byte { return content }}
}

func filled[Data *release | *build](name, source string, data Data) entry {
	var text bytes.Buffer
	check(must(template.ParseFiles(templates+source)).Execute(&text, data))
	return generated(name, text.Bytes())
}

func executable(e entry) entry {
	e.mode = 0o755
	return e
}
