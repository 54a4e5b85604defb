package setup

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"path/filepath"
	"strings"

	"github.com/carryover/carryover/sdk/safefile"
)

const (
	ledgerFile   = "state/init.json"
	ledgerFormat = 1
)

// ledger holds what removal cannot tell from a file: that a folder, a file or
// an object was there, empty, before init filled it, and so must stay. Without
// an entry, whatever removal empties goes too. It also says who wrote each rule
// that allows a tool. It never holds a user's text.
type ledger struct {
	Format int `json:"format"`
	// Places maps a path, with "#" and a place for the inside of a file, to
	// the text that belongs there.
	Places map[string]string `json:"places"`

	root  *safefile.Root
	saved map[string]string
}

func (m Machine) loadLedger() (*ledger, error) {
	root, err := safefile.New(m.Home, m.locks())
	if err != nil {
		return nil, err
	}
	l := &ledger{Format: ledgerFormat, root: root}
	text, err := m.read(root.Path(ledgerFile))
	if err == nil && strings.TrimSpace(text.Body) != "" {
		err = json.Unmarshal([]byte(text.Body), l)
	}
	if err != nil {
		return nil, fmt.Errorf("read %s: %w; delete that file and try again", root.Path(ledgerFile), err)
	}
	if l.Format != ledgerFormat {
		return nil, fmt.Errorf("%s is from a newer Carryover: upgrade, or delete that file", root.Path(ledgerFile))
	}
	if l.Places == nil {
		l.Places = map[string]string{}
	}
	l.saved = maps.Clone(l.Places)
	return l, nil
}

func (l *ledger) save(ctx context.Context) error {
	if maps.Equal(l.Places, l.saved) {
		return nil
	}
	data, _ := json.MarshalIndent(l, "", "  ") // strings always encode
	l.saved = maps.Clone(l.Places)
	return l.root.Write(ctx, ledgerFile, append(data, '\n'))
}

// page is the ledger's entries for one file or folder.
type page struct {
	places map[string]string
	path   string
}

func (l *ledger) page(path string) page { return page{l.Places, filepath.ToSlash(path)} }

// whole is the place that stands for the file or folder itself.
const whole = ""

func (p page) key(place string) string { return strings.TrimSuffix(p.path+"#"+place, "#") }

func (p page) note(place, text string) { p.places[p.key(place)] = text }

// take returns an entry and forgets it.
func (p page) take(place string) (text string, noted bool) {
	text, noted = p.places[p.key(place)]
	delete(p.places, p.key(place))
	return text, noted
}
