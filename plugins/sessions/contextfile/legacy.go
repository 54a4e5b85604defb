package contextfile

import (
	"regexp"
	"slices"
	"strings"
)

// legacySections are the sections that MCP Session Closer generates under
// "# Project: <name>". It pastes whole files, headings and all, into two of them.
var (
	legacySections = []string{"Overview", "Current Status", "Recent Work", "Technology Stack", "Key Decisions", "Project Structure", "Next Steps", "Related Documents"}
	legacyPastes   = []string{"Overview", "Technology Stack"}
)

// documentEntry matches an item that begins with a path or a link.
var documentEntry = regexp.MustCompile(`^(\S*\.md\b|\[.*\]\()`)

// markLegacy marks the old closer's text as generated, and reports whether there
// is any. Sections and lines that a person added between or after them are own text.
func markLegacy(units []unit) bool {
	start := slices.IndexFunc(units, func(u unit) bool { return u.kind == heading && strings.HasPrefix(u.key, "# Project: ") })
	if start < 0 {
		return false
	}
	units = units[start:]
	starts := map[int]string{}
	at := 0
	for _, name := range legacySections {
		if i := slices.IndexFunc(units[at:], func(u unit) bool { return u.kind == heading && u.key == "# "+name }); i >= 0 {
			at += i
			starts[at] = name
		} else if name == "Current Status" || name == "Recent Work" {
			return false
		}
	}
	if len(starts) < len(legacySections)-1 {
		return false
	}
	section, generated, titles := "", false, keys{}
	for i := range units {
		u := &units[i]
		switch name, ok := starts[i]; {
		case ok:
			section, generated = name, true
		case section == "Related Documents":
			generated = generated && u.kind == item && documentEntry.MatchString(u.key) && (u.tight || starts[i-1] != "")
		case u.kind == heading && !slices.Contains(legacyPastes, section):
			generated = false
		}
		if u.generated = u.generated || generated || i == 0; u.generated && u.kind == heading {
			titles[u.title.sum] = true
		}
		u.under = slices.DeleteFunc(slices.Clone(u.under), func(t title) bool { return titles[t.sum] })
	}
	return true
}
