package notes

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/carryover/carryover/plugins/internal/lazy"
	"github.com/carryover/carryover/plugins/internal/markdown"
)

var (
	wikiLink   = lazy.Pattern(`^!?\[\[([^\[\]]+?)(?:\\?\|.*)?\]\]$`)
	inlineLink = lazy.Pattern(`^!?\[.*\]\(\s*(?:<(.+)>|(.+?))(?:\s+"[^"]*")?\s*\)$`)
)

// unwrapLink returns the name, with any #heading, in a wiki link, a Markdown
// link or an obsidian:// address. Other text is returned as it is.
func unwrapLink(text string) (name string, isLink bool) {
	if match := wikiLink().FindStringSubmatch(text); match != nil {
		return strings.TrimSpace(match[1]), true
	}
	name = text
	if match := inlineLink().FindStringSubmatch(text); match != nil {
		name, isLink = match[1]+match[2], true
	}
	if query, ok := strings.CutPrefix(name, "obsidian://open?"); ok {
		values, _ := url.ParseQuery(strings.ReplaceAll(query, "+", "%2B")) // what is sound is kept
		return values.Get("file") + values.Get("path"), true
	}
	if decoded, err := url.PathUnescape(name); isLink && err == nil {
		name = decoded
	}
	return name, isLink
}

// lookUp is find for a reader, who may also give a note's bare name, an alias, a
// link, or an old version in the trash. part is the heading or block after a #.
func (v *vault) lookUp(ctx context.Context, title string) (n note, part string, err error) {
	title = v.local(title)
	if inTrash, ok := strings.CutPrefix(title, trashFolder+"/"); ok && checkTitle(inTrash) == nil {
		n, err = v.findVersion(inTrash)
		return n, "", err
	}
	if n, err = v.findExact(title); !isMissing(err) {
		return n, "", err
	}
	name, isLink := unwrapLink(strings.TrimSpace(title))
	if isLink {
		// The note that the link stood in is unknown, so its end must do.
		name = strings.TrimPrefix(path.Clean("/"+v.local(name)), "/")
	}
	// A title may hold # and |, so the longest reading that names a note wins.
	readings := []string{name}
	for end := len(name); len(readings) < maxCandidates; {
		if end = strings.LastIndexAny(name[:end], "#|"); end <= 0 {
			break
		}
		readings = append(readings, name[:end])
	}
	for _, search := range []func(context.Context, string) (note, error){v.findByName, v.findByAlias} {
		for _, reading := range readings {
			if n, err = search(ctx, strings.TrimSpace(reading)); !isMissing(err) {
				part, _, _ = strings.Cut(name[len(reading):], "|")
				return n, strings.TrimPrefix(part, "#"), err
			}
		}
	}
	if n, err = v.find(ctx, title); err != nil && title != readings[len(readings)-1] && readings[len(readings)-1] != "" {
		// Suggestions are better without the marks of a link.
		_, err = v.find(ctx, readings[len(readings)-1])
		if err == nil {
			err = &missingError{title: title}
		}
	}
	return n, "", err
}

// findByName returns the note at that path, or else the only one whose path ends so.
func (v *vault) findByName(_ context.Context, name string) (note, error) {
	if n, err := v.findExact(name); !isMissing(err) {
		return n, err
	}
	var whole, ending []note
	wanted := fold(titleOf(name))
	for _, n := range v.notesNamed(name) {
		if have := fold(titleOf(n.name)); have == wanted {
			whole = append(whole, n)
		} else if strings.HasSuffix(have, "/"+wanted) {
			ending = append(ending, n)
		}
	}
	switch len(whole) {
	case 0:
		return v.onlyOne("name", name, ending)
	case 1:
		return v.noteAt(whole[0].name)
	}
	return v.findNamesake(name)
}

func (v *vault) findByAlias(ctx context.Context, alias string) (note, error) {
	if alias == "" || len(alias) > maxTitleBytes {
		return note{}, fs.ErrNotExist
	}
	c := v.lockCatalog()
	defer c.Unlock()
	if err := c.readLabels(ctx, v); err != nil {
		return note{}, err
	}
	var found []note
	for _, card := range c.byAlias[valueKey(alias)] {
		if card.name == card.file {
			found = append(found, card.note)
		}
	}
	return v.onlyOne("alias", alias, found)
}

func (v *vault) onlyOne(what, given string, found []note) (note, error) {
	switch len(found) {
	case 0:
		return note{}, fs.ErrNotExist
	case 1:
		return v.noteAt(found[0].name)
	}
	return note{}, fmt.Errorf("the %s %s fits several notes: %s; give one of these titles", what, quote(given), quoteAll(titlesOf(found)))
}

func titlesOf(notes []note) []string {
	titles := make([]string, len(notes))
	for i, n := range notes {
		titles[i] = n.title()
	}
	slices.Sort(titles)
	return titles
}

// findPart returns what a link names after its #: a heading, headings one inside
// the other, or a ^block. Links drop a heading's punctuation, so it is ignored.
func findPart(text, part string) (markdown.Section, error) {
	if id, isBlock := strings.CutPrefix(part, "^"); isBlock {
		return findBlock(text, id)
	}
	section, err := findSection(text, part)
	if err == nil {
		return section, nil
	}
	sections, within := markdown.NoteSections(text), markdown.Section{End: len(text)}
	for heading := range strings.SplitSeq(part, "#") {
		heading = linkedHeading(heading)
		found := slices.DeleteFunc(slices.Clone(sections), func(s markdown.Section) bool {
			return s.Start < within.BodyStart || s.Start >= within.End || linkedHeading(s.Title) != heading
		})
		if len(found) != 1 {
			return markdown.Section{}, err
		}
		within = found[0]
	}
	return within, nil
}

var linkMarks = strings.NewReplacer("|", "", "^", "", "`", "")

func linkedHeading(title string) string { return linkMarks.Replace(skeleton(title)) }

// findBlock returns the paragraph or list item that ends with ^id, or the block above an id that stands alone.
func findBlock(text, id string) (markdown.Section, error) {
	var start, above, gapless int
	afterGap, ending := true, fold("^"+id)
	for line := range markdown.NoteLines(text) {
		if strings.TrimSpace(line.Text) == "" && line.Open == "" || line.Kind == markdown.FrontMatter || line.Kind == markdown.Heading {
			afterGap = true
			continue
		}
		if above = gapless; afterGap {
			gapless, afterGap = line.Start, false
		}
		if !line.Continues {
			start = line.Start
		}
		content := strings.TrimSpace(line.Content)
		if line.Kind == markdown.Prose && strings.HasSuffix(fold(content), ending) && id != "" {
			if len(content) == len(id)+1 {
				start = above
			}
			return markdown.Section{Title: "^" + id, Start: start, End: line.End}, nil
		}
	}
	return markdown.Section{}, errors.New("the note has no block " + quote("^"+id) + "; read it whole")
}
