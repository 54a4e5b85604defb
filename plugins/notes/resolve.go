package notes

import (
	"cmp"
	"context"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// fileIndex knows the vault's files by name, and so where a link leads. It
// never touches the disk, so no link can reach anything.
type fileIndex struct {
	// dir is the vault's absolute path, with forward slashes.
	dir string
	// names are sorted, which settles ties between files.
	names []string
	// byPath has them under their folded path, and byEnd under each shorter end of it.
	byPath, byEnd map[string][]string
	// shortest has the shortest of each list in byEnd.
	shortest map[string]string
}

// indexFiles returns the vault's files that may hold links, and an index of all.
func (v *vault) indexFiles(ctx context.Context) ([]note, fileIndex, error) {
	var notes []note
	var names []string
	err := v.walk(ctx, ".", func(n note) {
		if names = append(names, n.name); holdsLinks(n.name) {
			notes = append(notes, n)
		}
	})
	return notes, newFileIndex(v.root.Dir(), names), err
}

func newFileIndex(dir string, names []string) fileIndex {
	x := fileIndex{
		dir: filepath.ToSlash(dir), names: slices.Sorted(slices.Values(names)),
		byPath: make(map[string][]string, len(names)), byEnd: map[string][]string{}, shortest: map[string]string{},
	}
	for _, name := range x.names {
		folded := fold(name)
		x.byPath[folded] = append(x.byPath[folded], name)
		for _, end, more := strings.Cut(folded, "/"); more; _, end, more = strings.Cut(end, "/") {
			x.byEnd[end], x.shortest[end] = append(x.byEnd[end], name), shorter(x.shortest[end], name)
		}
	}
	return x
}

func shorter(best, name string) string {
	if best == "" || len(name) < len(best) {
		return name
	}
	return best
}

// isUnique reports whether no other file, in any folder, has this one's name.
func (x fileIndex) isUnique(name string) bool {
	base := fold(path.Base(name))
	return len(x.byPath[base])+len(x.byEnd[base]) == 1
}

// spelling returns the file of that name, in another letter case if need be, or "".
func (x fileIndex) spelling(name string) string {
	found := x.byPath[fold(name)]
	if slices.Contains(found, name) {
		return name
	}
	return cmp.Or(found...)
}

// target is the file that a link leads to; name is empty when there is none.
type target struct {
	name string
	// relative is set when the path starts from the linking note's folder.
	relative bool
}

// resolve follows Obsidian: a path counts from the top of the vault, or else is
// the end of a file's path. One that starts with a dot counts from the source's
// folder, and a Markdown link tries that first, as every other viewer does.
func (x fileIndex) resolve(l link, source string) target {
	if l.syntax == rooted {
		return target{name: x.spelling(l.path)}
	}
	paths := []string{l.path + extension, l.path}
	if path.Ext(l.path) != "" {
		slices.Reverse(paths)
	}
	for _, p := range paths {
		if startsWithDots(p) || !l.isWiki() && !path.IsAbs(p) {
			inside, _ := strings.CutPrefix(x.absolute(source, p), x.dir+"/")
			if name := x.spelling(inside); name != "" {
				return target{name: name, relative: true}
			}
		}
		if name := x.spelling(strings.TrimPrefix(p, "/")); name != "" {
			return target{name: name}
		}
		if name := x.endingWith(p, source); name != "" {
			return target{name: name}
		}
	}
	return target{}
}

// endingWith prefers a file under the source's folder, then the shortest path.
func (x fileIndex) endingWith(end, source string) string {
	names, folder, near := x.byEnd[fold(end)], path.Dir(source)+"/", ""
	for i, _ := slices.BinarySearch(names, folder); i < len(names) && strings.HasPrefix(names[i], folder); i++ {
		near = shorter(near, names[i])
	}
	return cmp.Or(near, x.shortest[fold(end)])
}

// absolute is where a relative path in the note source leads.
func (x fileIndex) absolute(source, relative string) string {
	return x.at(path.Join(path.Dir(source), relative))
}

func (x fileIndex) at(name string) string {
	return filepath.ToSlash(filepath.Join(x.dir, name))
}

// relative is the inverse of absolute.
func (x fileIndex) relative(source, absolute string) string {
	relative, _ := filepath.Rel(x.at(path.Dir(source)), absolute) // both are absolute, on one volume
	return filepath.ToSlash(relative)
}

func startsWithDots(p string) bool { return strings.HasPrefix(p, "./") || strings.HasPrefix(p, "../") }
