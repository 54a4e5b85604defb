package notes

import (
	"errors"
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
	// deadOnly leaves alone the links that lead to a file after the move.
	deadOnly bool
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

var errSpoilsYAML = errors.New("the new name would make its YAML invalid")

// rewrite returns the text of the file that was called source, with its links
// updated, and how many they were.
func (r relinker) rewrite(source, text string) (rewritten string, count int, err error) {
	return r.rewritePassages(source, text, passagesOf(source, text))
}

func (r relinker) rewritePassages(source, text string, passages []passage) (rewritten string, count int, err error) {
	var changes []replacement
	for _, p := range passages {
		var inside []replacement
		for _, l := range p.links {
			moved := r.newPath(l, source)
			if moved == l.path {
				continue
			}
			written, ok := l.write(moved)
			if !ok {
				return "", 0, fmt.Errorf("note %s has a wiki link that would have to become %s, but such links cannot hold # ^ [ ] | or `; choose another title",
					quote(shownTitle(source)), quote(moved))
			}
			inside = append(inside, replacement{span{l.start, l.end}, written})
		}
		if count += len(inside); len(inside) > 0 {
			changes = append(changes, replacement{p.span, p.encode(splice(p.text, inside))})
		}
	}
	if rewritten = splice(text, changes); count > 0 && spoilsYAML(source, text, rewritten) {
		return "", 0, errSpoilsYAML
	}
	return rewritten, count, nil
}

func spoilsYAML(name, old, changed string) bool {
	if isNote(name) {
		return frontMatterDamage(old, changed) != nil
	}
	if !strings.EqualFold(path.Ext(name), baseExtension) {
		return false
	}
	_, before := parseMapping(old)
	_, after := parseMapping(changed)
	return before == nil && after != nil
}

type replacement struct {
	span
	text string
}

// splice makes replacements that are in order and apart.
func splice(text string, replacements []replacement) string {
	if len(replacements) == 0 {
		return text
	}
	var out strings.Builder
	copied := 0
	for _, r := range replacements {
		out.WriteString(text[copied:r.start])
		out.WriteString(r.text)
		copied = r.end
	}
	return out.String() + text[copied:]
}

// misleads reports whether a mention that leads to the moved note would stop doing so.
func (r relinker) misleads(source string, passages []passage) bool {
	return slices.ContainsFunc(passages, func(p passage) bool {
		return slices.ContainsFunc(p.mentions, func(l link) bool {
			return r.before.resolve(l, source).name == r.from && r.after.resolve(l, r.moved(source)).name != r.to
		})
	})
}

// newPath keeps as much of the way that the link was written as still works.
func (r relinker) newPath(l link, source string) string {
	was, newSource := r.before.resolve(l, source), r.moved(source)
	switch {
	case r.deadOnly && (was.name == "" || r.after.resolve(l, newSource).name != ""):
		return l.path
	case l.syntax == rooted && was.name == r.from:
		return r.to
	case l.syntax != rooted && was.name == "" && path.Dir(source) != path.Dir(newSource) && startsWithDots(l.path):
		return r.relativePath(l, newSource, r.before.absolute(source, l.path)) // such as a link to source code beside the vault
	case l.syntax == rooted, was.name == "":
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
	case !strings.Contains(l.path, "/") && r.after.isUnique(want.name):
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
