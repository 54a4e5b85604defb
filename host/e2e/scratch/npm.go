package scratch

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// ClaudeCode is the release that both the clients' tests and the plugin's run.
const ClaudeCode = "@anthropic-ai/claude-code@2.1.358"

// Install installs name@version from npm below folder, once. It returns the
// folder of the package's programs, and a PATH under which they find their Node.
func Install(folder, npmPackage string, leastNode int) (bin, path string, err error) {
	if path, err = nodePath(folder, leastNode); err != nil {
		return "", "", fmt.Errorf("%s needs Node %d or later: %w", npmPackage, leastNode, err)
	}
	dir := filepath.Join(folder, strings.ReplaceAll(npmPackage, "/", "-"))
	bin, done := filepath.Join(dir, "node_modules", ".bin"), filepath.Join(dir, "installed")
	if _, err := os.Stat(done); err == nil {
		return bin, path, nil
	}
	fmt.Fprintln(os.Stderr, "installing", npmPackage)
	npm := exec.Command("env", "PATH="+path, "npm", "install", "--no-audit", "--no-fund", "--prefix", dir, npmPackage)
	if output, err := npm.CombinedOutput(); err != nil {
		fmt.Fprintf(os.Stderr, "%s", output)
		return "", "", fmt.Errorf("npm cannot install %s: %w", npmPackage, err)
	}
	return bin, path, os.WriteFile(done, nil, 0o644)
}

// nodePath returns a PATH with a Node that is new enough, from conda-forge if need be.
func nodePath(folder string, least int) (string, error) {
	if exec.Command("node", "-e", fmt.Sprintf("process.exit(parseInt(process.versions.node) < %d ? 1 : 0)", least)).Run() == nil {
		return os.Getenv("PATH"), nil
	}
	prefix := filepath.Join(folder, fmt.Sprint("node-", least))
	if _, err := os.Stat(filepath.Join(prefix, "bin", "node")); err != nil {
		if exec.Command("micromamba", "create", "-y", "-p", prefix, "-c", "conda-forge", fmt.Sprint("nodejs=", least)).Run() != nil {
			return "", errors.New("put one on PATH, or install micromamba")
		}
	}
	return filepath.Join(prefix, "bin") + string(os.PathListSeparator) + os.Getenv("PATH"), nil
}
