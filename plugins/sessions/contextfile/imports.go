package contextfile

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/carryover/carryover/plugins/internal/markdown"
)

const (
	// maxHops is how far clients follow imports.
	maxHops = 5
	// maxImports is how many of one file's imports are opened. The text of the rest may be shared twice.
	maxImports = 100
)

// importSyntax requires a dot or a slash, which "@team" and "@Override" lack.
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

// disableImports puts the chosen imports in backticks, so that a client does not load them.
func disableImports(text string, chosen func(path string) bool) string {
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
	f.imports, f.imported, f.bridges = nil, rules{}, map[string]bool{}
	// through gives, for each file that was reached, the import in f that led to it.
	through := map[*file]string{}
	visited := map[string]bool{}
	level := []*file{f}
	for range maxHops {
		var next []*file
		for _, importer := range level {
			for _, name := range importer.importedNames() {
				first := cmp.Or(through[importer], name)
				if visited[name] || len(visited) >= maxImports && !s.isContextFile(name) {
					f.bridges[first] = f.bridges[first] || s.isContextFile(name)
					continue
				}
				visited[name] = true
				target := open(s.root, name)
				if known := s.find(target); known == nil && target.doc != nil {
					f.imported.add(s.read(target))
					next, through[target] = append(next, target), first
				} else if known != nil && known != f {
					f.imports, f.bridges[first] = appendOnce(f.imports, known), true
					next, through[known] = append(next, known), first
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
				names = append(names, f.beside(m.path))
			}
		}
	}
	return names
}

// beside resolves an import in f.
func (f *file) beside(imported string) string { return path.Join(path.Dir(f.name), imported) }

// withoutContextImports keeps the copy of a unit from loading a whole context file into another.
func (s *set) withoutContextImports(f *file, u unit) unit {
	return u.withText(disableImports(u.text, func(imported string) bool {
		return f.bridges[f.beside(imported)] || s.isContextFile(f.beside(imported))
	}))
}

// isContextFile ignores letter case.
func (s *set) isContextFile(name string) bool {
	return slices.ContainsFunc(s.files, func(f *file) bool { return f.isNamed(name) })
}

// importedFirst puts each file after those that it imports. Its block depends
// on theirs, and the state is in its new place before it leaves the old one.
func (s *set) importedFirst() []*file {
	return slices.SortedStableFunc(slices.Values(s.files), func(a, b *file) int { return len(a.imports) - len(b.imports) })
}
