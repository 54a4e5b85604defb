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
	"sync"
	"testing"

	"github.com/carryover/carryover/host/e2e/rig"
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
	claude := filepath.Join(s.installFromMakers("@anthropic-ai/claude-code@2.1.358"), ".bin", "claude")
	var mu sync.Mutex
	var asked string
	model := httptest.NewServer(http.HandlerFunc(func(reply http.ResponseWriter, request *http.Request) {
		body, _ := io.ReadAll(request.Body)
		mu.Lock()
		defer mu.Unlock()
		if strings.Contains(string(body), "Go on please") {
			asked = string(body)
		}
		http.Error(reply, "no", http.StatusTooManyRequests)
	}))
	defer model.Close()
	s.Env = append(s.Env, "ANTHROPIC_BASE_URL="+model.URL, "HTTPS_PROXY="+model.URL, "NO_PROXY=127.0.0.1", "ANTHROPIC_API_KEY=made-up",
		"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1", "DISABLE_TELEMETRY=1", "DISABLE_AUTOUPDATER=1", "CLAUDE_CODE_MAX_RETRIES=0")
	wantOneBrief := func(flags ...string) {
		t.Helper()
		asked = ""
		text, _ := s.try(claude, append([]string{"-p", "Go on please"}, flags...)...)
		mu.Lock()
		defer mu.Unlock()
		rig.Contains(t, asked, "carryover:session-close", "carryover:session-resume", "carryover:context-export", "mcp__plugin_carryover_carryover__end_session")
		if briefs := strings.Count(asked, "Paginate the export"); briefs != 1 {
			t.Errorf("%v: %d briefs; %s", flags, briefs, text)
		}
	}

	archive := s.file("claude-code-"+thisPlatform, ".zip")
	dir := s.unzip(archive)
	s.Bin = filepath.Join(s.Dir, "another copy")
	s.Must(os.CopyFS(s.Bin, os.DirFS(filepath.Join(dir, "bin"))))
	s.OK("config", "set", "sessions.views", "")
	s.OK("remember", "Paginate the export")
	wantOneBrief("--plugin-dir", archive)

	s.run(claude, "plugin", "validate", "--strict", dir)
	s.run(claude, "plugin", "marketplace", "add", dir)
	s.run(claude, "plugin", "install", "carryover@carryover")
	wantOneBrief()
	rig.Contains(t, s.OK("doctor"), "package is installed in Claude Code")

	s.OK("init", "claude-code")
	wantOneBrief()
}
