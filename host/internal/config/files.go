package config

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/knadh/koanf/providers/file"
	"github.com/knadh/koanf/v2"

	"github.com/carryover/carryover/host/internal/paths"
	"github.com/carryover/carryover/host/internal/spelling"
	"github.com/carryover/carryover/host/internal/stamp"
	"github.com/carryover/carryover/sdk/safefile"
)

// The names of the user's file, in Carryover's home, and of a workspace's.
// Either may end in .yml instead.
const (
	UserFile      = "config.yaml"
	WorkspaceFile = ".carryover.yaml"
)

const maxFileSize = 1 << 20

// nearEnding matches what people and editors put after the stem of such a file's name.
var nearEnding = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(\.local|\.config)?(\.(ya?ml?|ymal|json|toml)(\.ya?ml|\.txt)?)?$`)
})

// nearNames lists the names in dir that are a slip away from one of the stems,
// with an ending for settings. To pass over such a file would be to commit and
// send what it forbids. A backup or an example is not among them.
func nearNames(dir string, stems ...string) []string {
	return slices.Sorted(slices.Values(slices.DeleteFunc(paths.Names(dir), func(name string) bool {
		name = strings.ToLower(strings.TrimPrefix(strings.TrimSpace(name), "."))
		stem, _, _ := strings.Cut(name, ".")
		return !slices.ContainsFunc(stems, func(right string) bool { return strings.HasPrefix(stem, right[:1]) }) ||
			spelling.Nearest(stem, stems) == "" || !nearEnding().MatchString(name[len(stem):])
	})))
}

// nearWorkspaceFiles leaves out a script or a client's file that is named after Carryover.
func nearWorkspaceFiles(dir string) []string {
	names := slices.DeleteFunc(nearNames(dir, "carryover"), func(name string) bool {
		return name[0] != '.' && !strings.Contains(strings.ToLower(name), ".y")
	})
	return append(names, ".carryover/config.yaml", ".carryover/config.yml", ".config/carryover.yaml", ".config/carryover.yml")
}

// FileIn returns the path of the settings file with that name in dir, which
// need not exist. It fails if the file is there under both endings.
func FileIn(dir, name string) (string, error) {
	path := filepath.Join(dir, name)
	short := strings.TrimSuffix(path, ".yaml") + ".yml"
	if _, err := os.Lstat(short); err != nil {
		return path, nil //nolint:nilerr // There is no such file, which is the usual case.
	}
	if _, err := os.Lstat(path); err != nil || paths.Same(path, short) {
		return short, nil //nolint:nilerr // The short name is the only one.
	}
	return path, fmt.Errorf("%s is beside it; move the settings of both into one file", filepath.Base(short))
}

// readLayer reads the settings file of a folder. A missing file is an empty
// layer. The user may link their own file anywhere, such as to their dotfiles.
func readLayer(watched stamp.Set, dir, name string, untrusted bool) layer {
	watched.Add(dir)
	from := layer{untrusted: untrusted}
	if from.origin, from.err = FileIn(dir, name); from.err != nil {
		return from
	}
	if _, err := os.Lstat(from.origin); errors.Is(err, fs.ErrNotExist) {
		return from
	}
	watched.Add(from.origin)
	if untrusted {
		var root *safefile.Root
		if root, from.err = safefile.New(dir, ""); from.err == nil {
			_, from.err = root.Resolve(filepath.Base(from.origin))
		}
	}
	if from.err == nil {
		from.values, from.err = readFile(from.origin)
	}
	return from
}

func readFile(path string) (map[string]any, error) {
	if err := checkFile(path); err != nil {
		return nil, err
	}
	values := koanf.New(".")
	err := values.Load(file.Provider(path), yamlParser{})
	return values.All(), err
}

func checkFile(path string) error {
	switch info, err := os.Stat(path); {
	case errors.Is(err, fs.ErrNotExist):
		return errors.New("it is a link to a file that is missing; correct or remove the link")
	case err != nil:
		return err
	case !info.Mode().IsRegular():
		return errors.New("it is not a regular file")
	case info.Size() > maxFileSize:
		return errors.New("it is larger than the limit of 1 MiB")
	}
	return nil
}

// misnamed returns a layer in doubt for each file in dir that has one of the
// near names and speaks of settings.
func misnamed(watched stamp.Set, dir string, near []string, right string) []layer {
	var found []layer
	for _, name := range near {
		path := filepath.Join(dir, name)
		if checkFile(path) != nil || paths.Same(path, right) || path == strings.TrimSuffix(right, ".yaml")+".yml" {
			continue
		}
		watched.Add(path)
		data, _ := os.ReadFile(path) // what cannot be read says nothing
		text := strings.ToLower(safefile.Decode(data).Body)
		if slices.ContainsFunc([]string{"plugins", "sessions", "commit:", "enabled"}, func(word string) bool { return strings.Contains(text, word) }) {
			found = append(found, layer{origin: path, doubt: "is not read; move its settings to " + right})
		}
	}
	return found
}
