//go:build shipping

package e2e

import (
	"io"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/carryover/carryover/host/e2e/rig"
	"github.com/carryover/carryover/host/e2e/scratch"
)

// installFromMakers installs one npm package with the developer's own npm settings, and returns its node_modules.
func (s shipped) installFromMakers(spec string) string {
	prefix := filepath.Join(s.Dir, "makers")
	output(s.World, nil, "npm", "install", "--no-audit", "--no-fund", "--prefix", prefix, spec)
	return filepath.Join(prefix, "node_modules")
}

// desktopStart prints what the makers' library tells Claude Desktop to run, given a bundle and the person's answers.
const desktopStart = `
import {readFileSync} from 'node:fs';
import {sep} from 'node:path';
import {getMcpConfigForManifest} from '@anthropic-ai/mcpb';
const [extensionPath, workspace] = process.argv.slice(2);
const manifest = JSON.parse(readFileSync(extensionPath + '/manifest.json'));
console.log(JSON.stringify(await getMcpConfigForManifest({manifest, extensionPath, systemDirs: {}, userConfig: {workspace}, pathSeparator: sep}) ?? {}));
`

func TestShippedDesktopBundle(t *testing.T) {
	t.Parallel()
	s := newShipped(t)
	modules := s.installFromMakers("@anthropic-ai/mcpb@2.1.2")
	mcpb, script := filepath.Join(modules, ".bin", "mcpb"), filepath.Join(modules, "..", "start.mjs")
	s.Write(script, desktopStart)
	dir := filepath.Join(s.UserHome, "Claude Extensions", "carryover")
	s.run(mcpb, "unpack", s.file("claude-desktop-"+thisPlatform, ".mcpb"), dir)
	rig.Contains(t, s.run(mcpb, "validate", filepath.Join(dir, "manifest.json")), "validation passes")
	if unasked := decode[initServer](s.World, []byte(s.run("node", script, dir))); unasked.Command != "" {
		t.Errorf("with no folder chosen, it starts %+v", unasked)
	}

	// Claude Desktop is reported to unpack files with this mode, and to start servers in the root.
	s.Must(filepath.WalkDir(dir, func(path string, file fs.DirEntry, err error) error {
		if err == nil && !file.IsDir() {
			err = os.Chmod(path, 0o600)
		}
		return err
	}))
	project := filepath.Join(s.Dir, `it's my project & co`)
	s.Must(os.Rename(s.Workspace, project))
	s.Workspace = project
	server := decode[initServer](s.World, []byte(s.run("node", script, dir, project)))
	command := s.Program(server.Command, server.Args...)
	command.Dir = string(filepath.Separator)
	s.wantClose(t, command)
}

func TestShippedClaudeCodePlugin(t *testing.T) {
	t.Parallel()
	s := newShipped(t)
	claude := filepath.Join(s.installFromMakers(scratch.ClaudeCode), ".bin", "claude")
	// The stand-in for the model only notes what it is asked.
	var request atomic.Value
	model := httptest.NewServer(http.HandlerFunc(func(reply http.ResponseWriter, r *http.Request) {
		if body, _ := io.ReadAll(r.Body); strings.Contains(string(body), "Go on please") {
			request.Store(string(body))
		}
		http.Error(reply, "made up", http.StatusTooManyRequests)
	}))
	defer model.Close()
	s.Env = append(s.Env, "ANTHROPIC_BASE_URL="+model.URL, "HTTPS_PROXY="+model.URL, "NO_PROXY=127.0.0.1", "ANTHROPIC_API_KEY=made-up",
		"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1", "DISABLE_TELEMETRY=1", "DISABLE_AUTOUPDATER=1", "CLAUDE_CODE_MAX_RETRIES=0")
	wantBriefs := func(want int, flags ...string) {
		t.Helper()
		request.Store("")
		text, _ := s.try(claude, append([]string{"-p", "Go on please"}, flags...)...)
		asked := request.Load().(string)
		rig.Contains(t, asked, "carryover:session-close", "carryover:session-resume", "carryover:context-export", "mcp__plugin_carryover_carryover__end_session")
		if briefs := strings.Count(asked, "Paginate the export"); briefs != want {
			t.Errorf("%v: %d briefs, not %d; %s", flags, briefs, want, text)
		}
	}

	archive := s.file("claude-code-"+thisPlatform, ".zip")
	dir := s.unzip(archive)
	s.Bin = filepath.Join(s.Dir, "another copy")
	s.Must(os.CopyFS(s.Bin, os.DirFS(filepath.Join(dir, "bin"))))
	s.OK("config", "set", "sessions.views", "") // or CLAUDE.md would bring the rule too
	s.OK("remember", "Paginate the export")
	wantBriefs(1, "--plugin-dir", archive)

	s.run(claude, "plugin", "validate", "--strict", dir)
	s.run(claude, "plugin", "marketplace", "add", dir)
	s.run(claude, "plugin", "install", "carryover@carryover")
	wantBriefs(1)
	rig.Contains(t, s.OK("doctor"), "package is installed in Claude Code")

	s.OK("init", "claude-code")
	wantBriefs(1)
	// Both hooks do fire: without the marks that they share, each answers.
	marks := filepath.Join(s.Home, "cache", "hooks")
	s.Must(os.RemoveAll(marks))
	s.Write(marks, "not a folder")
	wantBriefs(2)
}
