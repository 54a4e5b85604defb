package notes

import (
	"fmt"
	"path"
	"slices"
	"strings"
)

// relinker keeps every link leading where it did when one note moves. That
// covers links to the note, the note's own relative links, and links to
// another note that the new name would capture.
type relinker struct {
	from, to      string
	before, after fileIndex
}

func newRelinker(before fileIndex, from, to string) relinker {
	r := relinker{from: from, to: to, before: before}
	moved := make([]string, len(before.names))
	for i, name := range before.names {
		moved[i] = r.moved(name)
	}
	r.after = newFileIndex(before.dir, moved)
	return r
}

func (r relinker) moved(name string) string {
	if name == r.from {
		return r.to
	}
	return name
}

// rewrite returns the text of the note that was called source, with its links
// mended, and how many they were.
func (r relinker) rewrite(source, text string) (mended string, count int, err error) {
	var out strings.Builder
	copied := 0
	for _, l := range findLinks(text) {
		p := r.newPath(l, source)
		if p == l.path {
			continue
		}
		written, ok := l.write(p)
		if !ok {
			return "", 0, fmt.Errorf("note %s has a wiki link that would have to become %s, but such links cannot hold # ^ [ ] | or `; choose another title",
				quote(titleOf(source)), quote(p))
		}
		out.WriteString(text[copied:l.start])
		out.WriteString(written)
		copied = l.end
		count++
	}
	if count == 0 {
		return text, 0, nil
	}
	return out.String() + text[copied:], count, nil
}

// newPath keeps as much of the way that the link was written as still works.
func (r relinker) newPath(l link, source string) string {
	was, newSource := r.before.resolve(l, source), r.moved(source)
	if was.name == "" {
		// Such as a link to source code beside the vault.
		if path.Dir(source) != path.Dir(newSource) && startsWithDots(l.path) {
			return r.relativePath(l, newSource, r.before.absolute(source, l.path))
		}
		return l.path
	}
	want := target{name: r.moved(was.name), relative: was.relative}
	respell := was.name == r.from && (!l.isWiki() || path.Base(r.from) != path.Base(r.to))
	if !respell && r.after.resolve(l, newSource) == want {
		return l.path
	}
	relative := r.relativePath(l, newSource, r.after.at(want.name))
	choices := []string{want.name, relative}
	switch {
	case was.relative:
		choices = []string{relative}
	case path.IsAbs(l.path):
		choices = []string{"/" + want.name, relative}
	case !strings.Contains(l.path, "/") && len(r.after.withBaseOf(want.name)) == 1:
		choices = []string{path.Base(want.name), relative}
	}
	if isNote(want.name) && fold(path.Base(l.path)) != fold(path.Base(was.name)) {
		choices = slices.Insert(choices, 0, titleOf(choices[0]))
	}
	for _, l.path = range choices {
		if r.after.resolve(l, newSource).name == want.name {
			break
		}
	}
	return l.path
}

func (r relinker) relativePath(l link, source, absolute string) string {
	relative := r.after.relative(source, absolute)
	if !startsWithDots(relative+"/") && (l.isWiki() || strings.HasPrefix(l.path, "./")) {
		relative = "./" + relative
	}
	if strings.HasSuffix(l.path, "/") {
		relative += "/"
	}
	return relative
}
