package contextfile

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/carryover/carryover/plugins/internal/markdown"
)

// maxHops is how far clients follow imports.
const maxHops = 5

// importSyntax wants a dot or a slash, which "@team" and "@Override" lack.
var importSyntax = regexp.MustCompile(`(?:^|[\s(*_])(@[\pL\pN_~./-]*[./][\pL\pN_~./-]*[\pL\pN])`)

// mention is an "@path" outside code, at text[start:end].
type mention struct {
	path       string
	start, end int
}

func mentions(text string) []mention {
	if !strings.Contains(text, "@") {
		return nil
	}
	var found []mention
	for paragraph := range markdown.Paragraphs(text) {
		for _, at := range importSyntax.FindAllStringSubmatchIndex(paragraph.Text, -1) {
			found = append(found, mention{path: paragraph.Text[at[2]+1 : at[3]], start: paragraph.Start + at[2], end: paragraph.Start + at[3]})
		}
	}
	return found
}

// defuse makes code of the chosen imports, so that a client does not load them.
func defuse(text string, chosen func(path string) bool) string {
	var out strings.Builder
	done := 0
	for _, m := range mentions(text) {
		if chosen(m.path) {
			out.WriteString(text[done:m.start] + "`" + text[m.start:m.end] + "`")
			done = m.end
		}
	}
	return out.String() + text[done:]
}

// followImports finds out what a client loads along with each file.
func (s *set) followImports() {
	for _, f := range s.files {
		s.followImportsOf(f)
	}
}

func (s *set) followImportsOf(f *file) {
	f.imports, f.imported = nil, keys{}
	visited := map[string]bool{}
	level := []*file{f}
	for range maxHops {
		var next []*file
		for _, importer := range level {
			for _, name := range importer.importedNames() {
				if visited[name] {
					continue
				}
				visited[name] = true
				target := open(s.root, name)
				if known := s.find(target); known == nil && target.doc != nil {
					f.imported.add(target.doc.own)
					next = append(next, target)
				} else if known != nil && known != f {
					f.imports, next = appendOnce(f.imports, known), append(next, known)
				}
			}
		}
		level = next
	}
}

func (f *file) importedNames() []string {
	if f.doc == nil {
		return nil
	}
	var names []string
	for _, u := range f.doc.own {
		for _, m := range mentions(u.text) {
			if isMarkdown(m.path) && !path.IsAbs(m.path) {
				names = append(names, path.Join(path.Dir(f.name), m.path))
			}
		}
	}
	return names
}

// isContextFile reports whether an import in f names a context file, in any letter case.
func (s *set) isContextFile(f *file, imported string) bool {
	name := path.Join(path.Dir(f.name), imported)
	return slices.ContainsFunc(s.files, func(other *file) bool {
		return strings.EqualFold(other.name, name) || slices.ContainsFunc(other.aliases, func(alias string) bool { return strings.EqualFold(alias, name) })
	})
}

// importedFirst puts each file after those that it imports. Its block depends
// on theirs, and the state is in its new place before it leaves the old one.
func (s *set) importedFirst() []*file {
	return slices.SortedStableFunc(slices.Values(s.files), func(a, b *file) int { return len(a.imports) - len(b.imports) })
}
