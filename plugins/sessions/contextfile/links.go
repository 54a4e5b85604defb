package contextfile

import (
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/carryover/carryover/plugins/internal/lazy"
	"github.com/carryover/carryover/plugins/internal/markdown"
	"github.com/carryover/carryover/sdk/safefile"
)

// folder is where a file's relative links and imports start from.
type folder struct {
	root *safefile.Root
	name string
}

func (s *set) folderOf(f *file) folder { return folder{s.root, path.Dir(f.name)} }

var (
	// destination finds that of a link, an image, a link definition or an HTML element.
	destination = lazy.Pattern(`(?m)(?:\]\(\s*|^ {0,3}\[[^\]^][^\]]*\]:[ \t]*)(?:<([^<>\n]+)>|([^\s<>()]+))|\s(?:href|src)=["']([^"'\n]+)`)
	notRelative = lazy.Pattern(`^(?:[A-Za-z][\w+.-]*:|[/#?~$%{\\])`)
)

// move returns the unit as it must be written in another folder to lead to the same files. Headings are left to the caller.
func (from folder) move(u unit, to string) unit { return u.withText(from.moveText(u.text, to)) }

func (from folder) moveText(text, to string) string {
	if from.name == to {
		return text
	}
	var targets []mention
	if strings.Contains(text, "](") || strings.Contains(text, "]:") || strings.Contains(text, "<") {
		for paragraph := range markdown.Paragraphs(text) {
			for _, groups := range destination().FindAllStringSubmatchIndex(paragraph.Text, -1) {
				at := 2 + slices.IndexFunc(groups[2:], func(offset int) bool { return offset >= 0 })
				targets = append(targets, mention{start: paragraph.Start + groups[at], end: paragraph.Start + groups[at+1]})
			}
		}
	}
	for _, m := range mentions(text) {
		// "@types/node" is no import.
		if _, err := from.root.Stat(path.Join(from.name, m.path)); err == nil {
			targets = append(targets, mention{start: m.start + len("@"), end: m.end})
		}
	}
	slices.SortFunc(targets, func(a, b mention) int { return a.start - b.start })
	var out strings.Builder
	done := 0
	for _, t := range targets {
		if target := text[t.start:t.end]; t.start >= done && !notRelative().MatchString(target) {
			out.WriteString(text[done:t.start] + from.rebase(target, to))
			done = t.end
		}
	}
	return out.String() + text[done:]
}

func (from folder) rebase(target, to string) string {
	name, rest := target, ""
	if at := strings.IndexAny(target, "#?"); at >= 0 {
		name, rest = target[:at], target[at:]
	}
	if strings.HasSuffix(name, "/") {
		rest = "/" + rest
	}
	way, err := filepath.Rel(to, from.name)
	if err != nil {
		return target
	}
	return path.Join(strings.ReplaceAll(filepath.ToSlash(way), " ", "%20"), name) + rest
}
