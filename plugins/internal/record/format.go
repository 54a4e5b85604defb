package record

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/carryover/carryover/plugins/internal/markdown"
	"github.com/carryover/carryover/plugins/internal/text"
	"github.com/carryover/carryover/sdk/safefile"
)

const (
	format      = 1
	listsMarker = "<!-- carryover:lists -->"
	// At this depth a further line of an item cannot be a heading, a rule or a fence.
	itemIndent = "      "
)

var (
	validID  = regexp.MustCompile(`^[\w-]+$`)
	lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")
)

type frontMatter struct {
	Format int `yaml:"format"`
	Record `yaml:",inline"`
}

type section struct {
	title string
	items *[]string
	// optional ones are written only when they have items.
	optional bool
}

func (r *Record) sections() []section {
	return []section{
		{"Accomplishments", &r.Accomplishments, false},
		{"Decisions Made", &r.Decisions, false},
		{"Blockers", &r.Blockers, false},
		{"Next Steps", &r.NextSteps, false},
		{"Rules", &r.Rules, true},
		{"Tasks", &r.Tasks, true},
		{"Files Changed", &r.FilesChanged, false},
	}
}

// Marshal returns the record's file.
func (r Record) Marshal() ([]byte, error) {
	head, err := yaml.Marshal(frontMatter{Format: format, Record: r})
	if err != nil {
		return nil, fmt.Errorf("encode the record: %w", err)
	}
	return []byte("---\n" + string(head) + "---\n\n" + r.Summary + "\n\n" + listsMarker + "\n" + r.lists()), nil
}

// lists gives the usual sections for a session, and for other kinds those with items.
func (r Record) lists() string {
	var text strings.Builder
	for _, s := range r.sections() {
		if len(*s.items) == 0 && (s.optional || r.Kind == KindCheckpoint || r.Kind == KindItems) {
			continue
		}
		text.WriteString("\n### " + s.title + "\n\n")
		if len(*s.items) == 0 {
			text.WriteString("None\n")
		}
		for _, item := range *s.items {
			text.WriteString("- " + strings.ReplaceAll(item, "\n", "\n"+itemIndent) + "\n")
		}
	}
	return text.String()
}

// Layout says on which lines of its file, counted from 0, a record's parts stand.
type Layout struct {
	// Summary is the first line after the front matter, and Marker the one before the lists.
	Summary, Marker int
	Lists           []List
}

// List is one list of a record's file.
type List struct {
	// Name is its heading in lower case, such as "next steps".
	Name string
	// Start is the line of the heading, and End the line after the list.
	Start, End int
	Items      []ListItem
}

// ListItem is an item's text, and the line on which it begins.
type ListItem struct {
	Text string
	Line int
}

// Parse reads a record's file, also after a checkout or an editor has changed
// its line ends or encoding. It leaves Path empty.
func Parse(data []byte) (Record, error) { return ParseInto(new(Layout), data) }

// ParseInto is Parse that also notes where the record's parts stand.
func ParseInto(layout *Layout, data []byte) (Record, error) {
	head, body := markdown.SplitFrontMatter(lineEnds.Replace(safefile.Decode(data).Body))
	if head == "" {
		return Record{}, errors.New("it has no front matter")
	}
	var file frontMatter
	err := yaml.Unmarshal([]byte(markdown.YAML(head)), &file)
	marker := strings.LastIndex(body, "\n"+listsMarker)
	switch {
	case file.Format > format:
		return Record{}, fmt.Errorf("it has format %d; upgrade Carryover to read it", file.Format)
	case err != nil:
		return Record{}, fmt.Errorf("its front matter is damaged: %w", err)
	case file.Format != format || file.ID == "" || file.Time.IsZero():
		return Record{}, errors.New("its front matter lacks format, id or time")
	case !validID.MatchString(file.ID):
		return Record{}, errors.New("its id is not made of letters and digits")
	case marker < 0:
		return Record{}, errors.New("it is cut short: the line " + listsMarker + " is missing")
	}
	r := file.Record
	r.Summary = Clean(body[:marker])
	layout.Summary = strings.Count(head, "\n")
	layout.Marker = layout.Summary + strings.Count(body[:marker+1], "\n")
	layout.Lists = parseLists(body[marker+1:], layout.Marker)
	for _, s := range r.sections() {
		for _, list := range layout.Lists {
			if !strings.EqualFold(list.Name, s.title) {
				continue
			}
			for _, item := range list.Items {
				*s.items = append(*s.items, item.Text)
			}
		}
	}
	return r, nil
}

// parseLists reads the part of a file that begins on the given line. Only a line that is not
// indented begins a list or an item, so that an item's own text may hold any Markdown.
func parseLists(part string, firstLine int) (lists []List) {
	lines := strings.Split(part, "\n")
	for i, line := range lines {
		if strings.HasPrefix(line, "#") {
			lists = append(lists, List{Name: text.Key(strings.ReplaceAll(line, "#", "")), Start: firstLine + i})
		}
		if len(lists) == 0 {
			continue
		}
		list, marker := &lists[len(lists)-1], markdown.ItemMarker(line)
		switch list.End = firstLine + i + 1; {
		case list.Start == firstLine+i:
		case marker != "" && marker[0] != ' ':
			lines[i], list.Items = line[len(marker):], append(list.Items, ListItem{Line: firstLine + i})
		case len(list.Items) > 0:
			lines[i] = strings.TrimPrefix(line, itemIndent)
		case strings.TrimSpace(line) != "" && strings.TrimSpace(line) != "None": // typed by hand without a bullet
			list.Items = append(list.Items, ListItem{Line: firstLine + i})
		}
	}
	for _, list := range lists {
		end := list.End
		for i, item := range slices.Backward(list.Items) {
			list.Items[i].Text, end = Clean(strings.Join(lines[item.Line-firstLine:end-firstLine], "\n")), item.Line
		}
	}
	return lists
}
