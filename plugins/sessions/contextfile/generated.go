package contextfile

import (
	"slices"
	"strings"
	"unicode"

	"github.com/carryover/carryover/plugins/internal/lazy"
)

var (
	// handWritten matches the names of marked regions that hold a person's text.
	handWritten = lazy.Pattern(`\b(?:carryover|ignore|manual|custom|user|\w*lint|\w*spell\w*|vale|nolint)\b`)
	// toolTag matches the tags in which tools wrap what they generate, and saysGenerated what they write at the top.
	toolTag       = lazy.Pattern(`(?i)(?:^|[-_])(?:mem|\w*generated|managed|boost)(?:[-_]|$)|^skills_system$|\w[-_]memory[-_]context$`)
	saysGenerated = lazy.Pattern(`(?i)^\W*(?:this \w+ (?:is|was) )?(?:auto(?:matically)?[- ]?generated|generated (?:by|auto)|managed by)`)
)

// markGenerated marks the blocks that other tools keep in a file. Such a tool
// rewrites its block and adds it to each file that needs it, so a copy would go stale.
func markGenerated(lines []line, tags []wrapper) {
	mark := func(first, last int) {
		for i := first; i <= last; i++ {
			lines[i].generated = true
		}
	}
	var open []region
	for i, l := range lines {
		name, ends := regionMarker(l.markup)
		if len(name) == 0 && !ends || handWritten().MatchString(strings.Join(name, " ")) {
			continue
		}
		if !ends {
			open = append(open[max(0, len(open)-mostOpen):], region{name, i})
			continue
		}
		for at, r := range slices.Backward(open) {
			if r.endsWith(name) {
				mark(r.first, i)
				open = open[:at]
				break
			}
		}
	}
	for _, w := range tags {
		top := lines[w.first+1 : min(w.last, w.first+5)]
		if toolTag().MatchString(w.name) || slices.ContainsFunc(top, func(l line) bool { return saysGenerated().MatchString(l.Text) }) {
			mark(w.first, w.last)
		}
	}
}

// mostOpen bounds the search for what an end marker or closing tag belongs to.
const mostOpen = 100

// region is a comment that may turn out to begin a block.
type region struct {
	name  []string
	first int
}

// endsWith reports whether an end marker of that name closes the region. Either marker may have more words, such as a version.
func (r region) endsWith(name []string) bool {
	name = slices.DeleteFunc(slices.Clone(name), isBeginning)
	own := slices.DeleteFunc(slices.Clone(r.name), isBeginning)
	shared := min(len(own), len(name), 2)
	return slices.Equal(own[:shared], name[:shared]) && (shared > 0 || len(own) < len(r.name))
}

func isBeginning(word string) bool { return word == "begin" || word == "start" }

// regionMarker reads a line that is one comment, such as <!-- BEGIN:name -->,
// <!-- name:end --> or <!-- /name -->. The name lacks the word "end".
func regionMarker(text string) (name []string, ends bool) {
	inner, isComment := strings.CutPrefix(strings.TrimSpace(text), "<!--")
	if !isComment || !strings.HasSuffix(inner, "-->") {
		return nil, false
	}
	all := strings.FieldsFunc(strings.ToLower(inner), func(r rune) bool { return !unicode.IsLetter(r) })
	name = slices.DeleteFunc(slices.Clone(all), func(word string) bool { return word == "end" || word == "stop" || word == "of" })
	return name, slices.Contains(all, "end") && !slices.ContainsFunc(all, isBeginning) || slices.Contains(all, "stop") || strings.HasPrefix(strings.TrimSpace(inner), "/")
}

// wrapper is a pair of tags around lines, as in <important if="testing"> … </important>.
type wrapper struct {
	name        string
	first, last int
}

var openingTag = lazy.Pattern(`^ {0,3}<([A-Za-z][\w:.-]*)(?:\s[^<>]*)?>`)

// wrappers finds the tags that begin a line and close on a later one, inner ones first.
func wrappers(lines []line) []wrapper {
	var found, open []wrapper
	for i, l := range lines {
		if !strings.Contains(l.markup, "<") {
			continue
		}
		if tag := openingTag().FindStringSubmatch(l.markup); tag != nil && !strings.HasSuffix(tag[0], "/>") {
			open = append(open[max(0, len(open)-mostOpen):], wrapper{name: tag[1], first: i})
		}
		for at := len(open) - 1; at >= 0; at-- {
			w := open[at]
			if !strings.Contains(l.markup, "</"+w.name+">") || len(found) > 0 && found[len(found)-1].last == i && found[len(found)-1].name == w.name {
				continue
			}
			if open, w.last = open[:at], i; w.first < i {
				found = append(found, w)
			} else if strings.Count(l.markup, "</") == 1 {
				break
			}
		}
	}
	return found
}
