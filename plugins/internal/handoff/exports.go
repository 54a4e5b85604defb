package handoff

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/carryover/carryover/plugins/internal/lazy"
	"github.com/carryover/carryover/sdk/safefile"
)

// Export is a Markdown file in a folder of exported summaries.
type Export struct {
	Folder *safefile.Root
	Name   string
	// Date is the day in its name, or else that of Modified. Subject is the rest of the name.
	Date, Subject string
	Modified      time.Time
}

var exportName = lazy.Pattern(`^session-(\d{4}-\d\d-\d\d)(?:-(.*))?$`)

// Exports lists a folder's summaries, newest first. A folder that is missing has none.
func Exports(folder *safefile.Root) (exports []Export, err error) {
	entries, err := folder.ReadDir(".")
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	for _, entry := range entries {
		name := entry.Name()
		info, err := entry.Info()
		if err != nil || entry.IsDir() || !IsMarkdown(name) || strings.HasPrefix(name, ".") {
			continue
		}
		e := Export{folder, name, info.ModTime().Format(time.DateOnly), strings.TrimSuffix(name, filepath.Ext(name)), info.ModTime()}
		if match := exportName().FindStringSubmatch(e.Subject); match != nil {
			e.Date, e.Subject = match[1], match[2]
		}
		exports = append(exports, e)
	}
	slices.SortFunc(exports, Export.Compare)
	return exports, nil
}

// Compare puts the newer first. The date in a name counts before the file's own time, which a copy
// or a clone changes. Of two from one instant, the longer or later name has the higher number.
func (e Export) Compare(other Export) int {
	return cmp.Or(strings.Compare(other.Date, e.Date), other.Modified.Compare(e.Modified), len(other.Name)-len(e.Name), strings.Compare(other.Name, e.Name))
}

// IsMarkdown reports whether a file's name ends in .md.
func IsMarkdown(name string) bool { return strings.EqualFold(filepath.Ext(name), ".md") }

// Resolve follows links, and refuses one to a file that is not Markdown, such as .env.
func (e Export) Resolve() (string, error) {
	resolved, err := e.Folder.Resolve(e.Name)
	if err == nil && !IsMarkdown(resolved) {
		err = fmt.Errorf("%s is not a Markdown file", e.Name)
	}
	return resolved, err
}

// Head returns at most so many bytes from the start of the text.
func (e Export) Head(limit int64) (string, error) {
	resolved, err := e.Resolve()
	if err != nil {
		return "", err
	}
	file, err := e.Folder.Open(resolved)
	if err != nil {
		return "", err
	}
	defer file.Close()
	head, err := io.ReadAll(io.LimitReader(safefile.NewReader(file), limit))
	return string(head), err
}
