// Package power writes the Kiro Power, a folder in the Agent Plugins format.
package power

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/carryover/carryover/configs"
	"github.com/carryover/carryover/host/internal/supervisor"
	"github.com/carryover/carryover/sdk/safefile"
)

const (
	name       = "carryover"
	source     = "kiro-power"
	programDir = "bin"
)

// Export writes the Power into dir, which must be missing, empty or an earlier
// export, and returns the names written. With a program, that executable and
// the plugins beside it are copied in; with "", the Power finds them on PATH.
func Export(ctx context.Context, dir *safefile.Root, program string) ([]string, error) {
	if err := checkTarget(dir); err != nil {
		return nil, err
	}
	programs, err := findPrograms(program)
	if err != nil {
		return nil, err
	}
	command := name
	if program != "" {
		command = "./" + hostName(program)
	}
	written, err := writeTexts(ctx, dir, command)
	if err != nil {
		return nil, err
	}
	for _, copied := range programs {
		if err := copyProgram(ctx, dir, copied); err != nil {
			return nil, err
		}
		written = append(written, copied.name)
	}
	return written, removeStalePrograms(ctx, dir, written)
}

// checkTarget keeps an export from overwriting another plugin's files.
func checkTarget(dir *safefile.Root) error {
	entries, err := dir.ReadDir(".")
	if errors.Is(err, fs.ErrNotExist) || err == nil && len(entries) == 0 {
		return nil
	}
	if err != nil {
		return fmt.Errorf("export to %s: %w", dir.Dir(), err)
	}
	var manifest struct {
		Name string `json:"name"`
	}
	text, err := dir.ReadText("plugin.json")
	if err != nil || json.Unmarshal([]byte(text.Body), &manifest) != nil || manifest.Name != name {
		return fmt.Errorf("%s holds other files: name a new or empty folder", dir.Dir())
	}
	return nil
}

// writeTexts starts with the manifest, so that an interrupted export can be repeated.
func writeTexts(ctx context.Context, dir *safefile.Root, command string) ([]string, error) {
	names := []string{"plugin.json"}
	// The files are built in, so reading them cannot fail.
	_ = fs.WalkDir(configs.KiroPower, source, func(file string, entry fs.DirEntry, err error) error {
		if file = strings.TrimPrefix(file, source+"/"); err == nil && !entry.IsDir() && file != names[0] {
			names = append(names, file)
		}
		return err
	})
	for _, file := range names {
		data, _ := configs.KiroPower.ReadFile(path.Join(source, file))
		if file == "mcp.json" {
			data = bytes.Replace(data, []byte(`"command": "`+name+`"`), []byte(`"command": "`+command+`"`), 1)
		}
		if err := dir.Write(ctx, file, data); err != nil {
			return nil, err
		}
	}
	return names, nil
}

// executable is a program to copy, and its name in the Power.
type executable struct{ from, name string }

func hostName(program string) string {
	if strings.EqualFold(filepath.Ext(program), ".exe") {
		return path.Join(programDir, name+".exe")
	}
	return path.Join(programDir, name)
}

func findPrograms(program string) ([]executable, error) {
	if program == "" {
		return nil, nil
	}
	host, err := filepath.EvalSymlinks(program)
	if err != nil {
		return nil, fmt.Errorf("find the carryover program: %w", err)
	}
	entries, err := os.ReadDir(filepath.Dir(host))
	if err != nil {
		return nil, fmt.Errorf("find the plugins: %w", err)
	}
	programs := []executable{{host, hostName(program)}}
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), supervisor.ProgramPrefix) && !entry.IsDir() {
			programs = append(programs, executable{filepath.Join(filepath.Dir(host), entry.Name()), path.Join(programDir, entry.Name())})
		}
	}
	if len(programs) == 1 {
		return nil, fmt.Errorf("there are no plugins in the same folder as %s, so the Power would have no tools: install them there, or export with --on-path", host)
	}
	return programs, nil
}

func copyProgram(ctx context.Context, dir *safefile.Root, program executable) error {
	data, err := os.ReadFile(program.from)
	if err != nil {
		return fmt.Errorf("copy a program: %w", err)
	}
	if err := dir.Write(ctx, program.name, data); err != nil {
		return err
	}
	return os.Chmod(dir.Path(program.name), 0o755)
}

// removeStalePrograms drops what an earlier export copied and this one did not.
func removeStalePrograms(ctx context.Context, dir *safefile.Root, written []string) error {
	entries, _ := dir.ReadDir(programDir) // usually there is no such folder
	left := len(entries)
	for _, entry := range entries {
		file := path.Join(programDir, entry.Name())
		if slices.Contains(written, file) || file != hostName(file) && !strings.HasPrefix(entry.Name(), supervisor.ProgramPrefix) {
			continue
		}
		if err := dir.Remove(ctx, file); err != nil {
			return fmt.Errorf("remove an earlier export's program: %w", err)
		}
		if left--; left == 0 {
			return dir.Remove(ctx, programDir)
		}
	}
	return nil
}
