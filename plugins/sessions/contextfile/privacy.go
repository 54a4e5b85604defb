package contextfile

import (
	"cmp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/carryover/carryover/plugins/internal/markdown"
	"github.com/carryover/carryover/plugins/internal/secrets"
)

// mayReceive reports whether source's text may go into f. Text that git ignores goes only into files that it ignores too.
func mayReceive(f, source *file) bool { return f.ignored || !source.ignored }

// shareable returns the units of a file's own text that other files may have. They may still hold secrets.
func (s *set) shareable(f *file) []unit {
	if f.doc.shareable != nil {
		return f.doc.shareable
	}
	isContextFile := func(imported string) bool { return s.isContextFile(f.beside(imported)) }
	units := make([]unit, 0, len(f.doc.own))
	broken := brokenWrappers(f.doc.own, func(u unit) bool { return u.local || u.generated })
	for _, u := range f.doc.own {
		switch {
		case broken[u.group], u.local, u.generated, u.kind == decoration, u.key == "", u.isOnlyImports(isContextFile):
		case !f.text.UTF8 && strings.ContainsAny(u.text, "\x00"+string(utf8.RuneError)):
		case strings.Contains(u.text, "\n<<<<<<<") && slices.ContainsFunc(strings.Split(u.text, "\n"), markdown.IsConflictMarker):
			s.warn("%s: code that holds merge conflict markers is not shared", f.name)
		default:
			units = append(units, s.withoutContextImports(f, u))
		}
	}
	identify(units, s.folderOf(f))
	f.doc.shareable = units
	return units
}

// brokenWrappers returns the groups that would lose one of their tags with the units that are kept back.
func brokenWrappers(units []unit, isKept func(unit) bool) map[int]bool {
	broken := map[int]bool{}
	for i, u := range units {
		isEdge := i == 0 || units[i-1].group != u.group || i == len(units)-1 || units[i+1].group != u.group
		if u.wrapped && isEdge && isKept(u) {
			broken[u.group] = true
		}
	}
	return broken
}

// read returns all that a file's own text tells its agent.
func (s *set) read(f *file) []unit {
	units := slices.DeleteFunc(slices.Clone(f.doc.own), func(u unit) bool { return u.generated || u.kind == decoration })
	identify(units, s.folderOf(f))
	return units
}

// withheld is where a document's own text has secrets.
type withheld struct {
	// lines holds the numbers of the lines on which such units begin, and titles the sums of such headings.
	lines  map[int]bool
	titles keys
	first  int
}

// secrets scans the own text as a whole, as a secret may span units or be known by the line above it.
func (d *document) secrets() *withheld {
	if d.withheld != nil {
		return d.withheld
	}
	d.withheld = &withheld{lines: map[int]bool{}, titles: keys{}}
	var own strings.Builder
	for _, u := range d.own {
		own.WriteString(u.text + "\n\n")
	}
	clean, found := secrets.Redact(own.String())
	if found == 0 {
		return d.withheld
	}
	intact := map[string]int{}
	for line := range strings.SplitSeq(clean, "\n") {
		intact[line]++
	}
	for line := range strings.SplitSeq(own.String(), "\n") {
		intact[line]--
	}
	isMasked := func(line string) bool { return intact[line] < 0 && strings.TrimSpace(line) != "" }
	for _, u := range d.own {
		if !slices.ContainsFunc(strings.Split(u.text, "\n"), isMasked) {
			continue
		}
		d.withheld.lines[u.line] = true
		if u.kind == heading {
			d.withheld.titles[u.title.sum] = true
		}
		if !u.local {
			d.withheld.first = cmp.Or(d.withheld.first, u.line)
		}
	}
	return d.withheld
}

// secretsOf says where a file has secrets, and warns that those units are not shared.
func (s *set) secretsOf(source *file) *withheld {
	if source.doc == nil { // its earlier copy was checked when it was made
		return &withheld{}
	}
	found := source.doc.secrets()
	if found.first > 0 {
		s.warn("%s: text that looks like a secret, first at line %d, is not shared; move the secret out of the file", source.name, found.first)
	}
	return found
}
