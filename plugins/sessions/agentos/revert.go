package agentos

import (
	"path"
	"slices"
	"strings"

	"github.com/carryover/carryover/plugins/internal/decisionlog"
	"github.com/carryover/carryover/plugins/internal/markdown"
	"github.com/carryover/carryover/sdk/safefile"
)

// Targets lists the real names of the files that an update may change.
func Targets(root *safefile.Root, roadmap, decisions bool) (names []string) {
	for base, wanted := range map[string]bool{roadmapName: roadmap, decisionsName: decisions} {
		if name, err := find(root, nil, base); wanted && err == nil {
			names = append(names, name)
		}
	}
	return names
}

// Revert undoes an update in a product file, given its text before the update and its text now.
// Later edits stay. It also returns the decisions whose entries were edited, and so were kept.
func Revert(name string, before, now safefile.Text, update Update) (body string, kept []string) {
	if strings.EqualFold(strings.TrimPrefix(path.Base(name), "."), roadmapName) {
		return untick(before.Body, now.Body, update.Accomplishments), nil
	}
	var added []string
	var reopened []Standing
	for _, decision := range update.Decisions {
		longer, _ := appendDecisions(before, []Decision{decision}) // what could not be added is not there
		if longer != "" && longer != before.Body {
			end := len(strings.TrimRight(before.Body, "\r\n"))
			added = append(added, strings.TrimPrefix(longer, before.Body))
			if !strings.HasPrefix(longer, before.Body) {
				added[len(added)-1] = longer[end:]
			}
			reopened, before.Body = append(reopened, Standing{Decision: decision}), longer
		}
	}
	body = now.Body
	for i, entry := range slices.Backward(added) {
		// A later record may have ended it, which changed its words.
		if rest, found := markdown.CutWritten(restate(body, reopened[i:i+1]), entry); found {
			body = rest
		} else if statements(body, decisionlog.Parse(body))[statementKey(reopened[i].Details)] {
			kept = append(kept, reopened[i].Details)
		}
	}
	return restate(body, update.Standings()), kept
}

func untick(before, now string, accomplishments []string) string {
	type identity struct{ title, description string }
	ticked := map[identity]bool{}
	titles := map[string]int{}
	ticks := tick(before, accomplishments).ticks
	for _, item := range parseItems(before) {
		if titles[item.title]++; slices.ContainsFunc(ticks, func(t Tick) bool { return t.Line == item.line }) {
			ticked[identity{item.title, item.description}], ticked[identity{title: item.title}] = true, true
		}
	}
	body := []byte(now)
	for _, item := range parseItems(now) {
		if item.done && (titles[item.title] == 1 && ticked[identity{title: item.title}] || item.description != "" && ticked[identity{item.title, item.description}]) {
			body[item.box] = ' '
		}
	}
	return string(body)
}
