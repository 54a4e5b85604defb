// Package scaffold writes a new plugin's project: a Go module of its own with a
// working webhook sink, its test and a README.
package scaffold

import (
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	pb "github.com/carryover/carryover/proto/carryover/v1"
)

// The files end in .txt, as Go embeds no folder that holds a go.mod.
//
// go.mod and go.sum are complete, so that the project builds offline wherever
// Carryover has been built. When the SDK's dependencies change, run
// `go mod tidy` in a new project and copy both back, without the replace line.
//
//go:embed all:template
var template embed.FS

// CheckName says why a plugin cannot have this name.
func CheckName(name string) error {
	if !pb.ValidName(name) {
		return fmt.Errorf("the name %q must be up to 32 lower-case letters, digits and hyphens, starting with a letter", name)
	}
	return nil
}

// Write makes the folder carryover-plugin-<name> in parent, and returns its
// path. It never writes into a folder that exists.
func Write(parent, name string) (string, error) {
	if err := CheckName(name); err != nil {
		return "", err
	}
	dir := filepath.Join(parent, "carryover-plugin-"+name)
	if err := os.Mkdir(dir, 0o777); errors.Is(err, fs.ErrExist) {
		return "", fmt.Errorf("%s exists already; choose another name, or move it away", dir)
	} else if err != nil {
		return "", fmt.Errorf("create the project: %w", err)
	}
	if err := fill(dir, name); err != nil {
		return "", errors.Join(fmt.Errorf("write the project: %w", err), os.RemoveAll(dir))
	}
	return dir, nil
}

func fill(dir, name string) error {
	names := strings.NewReplacer("{{name}}", name, "{{NAME}}", strings.ToUpper(strings.ReplaceAll(name, "-", "_")))
	files, _ := template.ReadDir("template") // the files are built in, so reading them cannot fail
	for _, file := range files {
		text, _ := template.ReadFile("template/" + file.Name())
		if err := os.WriteFile(filepath.Join(dir, strings.TrimSuffix(file.Name(), ".txt")), []byte(names.Replace(string(text))), 0o666); err != nil {
			return err
		}
	}
	return nil
}
