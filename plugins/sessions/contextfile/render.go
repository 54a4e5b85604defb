package contextfile

import (
	"path"
	"regexp"
	"slices"
	"strings"
)

// writer joins units so that each reads back as the unit that it was.
type writer struct {
	strings.Builder
	last kind
}

func (w *writer) write(u unit) {
	switch {
	case w.Len() == 0:
	case u.kind == item && w.last == item && u.tight:
		w.WriteString("\n")
	case w.last == item && !isFlush(u.text), w.last == indented && u.kind == indented:
		w.WriteString("\n\n<!-- -->\n\n") // or it would join the unit above
	default:
		w.WriteString("\n\n")
	}
	w.WriteString(u.text)
	w.last = u.kind
}

// writeHeading writes a heading so many levels below the first under "From".
func (w *writer) writeHeading(depth int, text string) {
	w.write(unit{kind: heading, text: strings.Repeat("#", min(depth+3, 6)) + " " + disableImports(text, func(string) bool { return true })})
}

// fileTitle matches a top heading that names its file or its reader, and says nothing of the text below.
var fileTitle = regexp.MustCompile(`(?i)^\W*((claude|gemini|agents?|codex|cursor|copilot|context|code|cli|ai|project|repository|instructions|guidelines|md)\W*)+$`)

// underHeadings writes units of another file below the heading that names that file. Their links start from the given folder.
func (f *file) underHeadings(units []unit, from folder) string {
	var ownTitle title
	if i := slices.IndexFunc(f.doc.own, func(u unit) bool { return u.kind == heading }); i >= 0 {
		ownTitle = f.doc.own[i].title
	}
	var loose, placed []unit
	top, isTitle := title{}, false
	for _, u := range units {
		if len(u.under) > 0 && u.under[0] != top {
			top = u.under[0]
			isTitle = top.level == 1 && (top == ownTitle || fileTitle.MatchString(top.text))
		}
		if len(u.under) > 0 && isTitle {
			u.under = u.under[1:]
		}
		if len(u.under) == 0 {
			loose = append(loose, u)
		} else {
			placed = append(placed, u)
		}
	}
	var out writer
	var open []title
	to := path.Dir(f.name)
	for _, u := range slices.Concat(loose, placed) {
		if !slices.Equal(open, u.under) {
			shared := 0
			for shared < min(len(open), len(u.under)-1) && open[shared] == u.under[shared] {
				shared++
			}
			for depth := shared; depth < len(u.under); depth++ {
				out.writeHeading(depth, from.moveText(u.under[depth].text, to))
			}
			open = u.under
		}
		if u.kind != heading {
			out.write(from.move(u, to))
		} else if u.wrapped {
			out.writeHeading(len(u.under)+max(u.title.level-2, 0), from.moveText(u.title.text, to))
		}
	}
	return out.String()
}
