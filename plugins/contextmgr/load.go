package contextmgr

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/carryover/carryover/plugins/internal/handoff"
	"github.com/carryover/carryover/plugins/internal/lazy"
	"github.com/carryover/carryover/plugins/internal/markdown"
	"github.com/carryover/carryover/plugins/internal/secrets"
	"github.com/carryover/carryover/plugins/internal/text"
	"github.com/carryover/carryover/sdk"
	"github.com/carryover/carryover/sdk/safefile"
)

const (
	sessionsPerPage = 30
	charsPerPage    = 16_000
	maxObjective    = 200
	// objectiveWithin is how far into a file the list looks for the objective.
	objectiveWithin = 16 << 10
)

type loadInput struct {
	FileName    string `json:"file_name,omitempty"`
	SessionsDir string `json:"sessions_dir,omitempty"`
	Cursor      string `json:"cursor,omitempty"`
	Offset      int    `json:"offset,omitempty" min:"0"`
}

type loadResult struct {
	Sessions   []listedSession `json:"sessions,omitzero"`
	NextCursor string          `json:"next_cursor,omitempty"`

	FileName   string `json:"file_name,omitempty"`
	Content    string `json:"content,omitempty"`
	NextOffset int    `json:"next_offset,omitempty"`

	Message  string   `json:"message,omitempty"`
	Warnings []string `json:"warnings,omitzero"`
}

type listedSession struct {
	FileName  string `json:"file_name"`
	Date      string `json:"date"`
	Subject   string `json:"subject"`
	Objective string `json:"objective"`
}

func loadTool() sdk.Tool[Settings] {
	return sdk.NewTool(sdk.ToolSpec{
		Name:        "load_session",
		Title:       "Load an exported summary",
		Description: "List exported summaries, newest first, or read the one named by file_name.",
		ReadOnly:    true,
		Idempotent:  true,
		Command:     sdk.Command{Name: "load", Args: []string{"file_name"}},
	}, load)
}

func load(_ context.Context, call *call, in loadInput) (loadResult, error) {
	folder, err := openFolder(call, "sessions_dir", in.SessionsDir)
	if err != nil {
		return loadResult{}, err
	}
	folders := []*safefile.Root{folder}
	for _, source := range call.Sources { // a project that became private has its earlier summaries in the workspace
		if other, err := call.Open(source.Path); err == nil && in.SessionsDir == "" && other.Dir() != folder.Dir() {
			folders = append(folders, other)
		}
	}
	if in.FileName == "" {
		return listSummaries(folders, in.Cursor, call.ForPerson)
	}
	return readSummary(folders, in.FileName, in.Offset, call.ForPerson)
}

// readSummary reads from the first folder that has the name.
func readSummary(folders []*safefile.Root, name string, offset int, whole bool) (loadResult, error) {
	if !handoff.IsMarkdown(name) {
		name += ".md"
	}
	folder := folders[max(0, slices.IndexFunc(folders, func(folder *safefile.Root) bool { _, err := folder.Stat(name); return err == nil }))]
	resolved, err := handoff.Export{Folder: folder, Name: name}.Resolve()
	var file safefile.Text
	if err == nil {
		file, err = folder.ReadText(resolved)
	}
	if errors.Is(err, fs.ErrNotExist) {
		err = fmt.Errorf("there is no summary %s in %s", name, folder.Dir())
	}
	if err != nil {
		return loadResult{}, fmt.Errorf("%w; call load_session without file_name for the list", err)
	}

	result := loadResult{FileName: resolved}
	content, found := secrets.Redact(file.Body)
	if found > 0 {
		result.Warnings = append(result.Warnings, redactionNote(found)+" The file itself is unchanged.")
	}
	if !file.UTF8 && strings.ContainsAny(content, "\uFFFD\x00") {
		result.Warnings = append(result.Warnings, "Some characters could not be read. Save the file as UTF-8.")
	}
	total := utf8.RuneCountInString(content)
	if offset > total {
		return loadResult{}, fmt.Errorf("offset %d is past the end of %s, which has %d characters", offset, name, total)
	}
	rest := content[len(text.Head(content, offset)):]
	if result.Content = rest; !whole {
		result.Content = text.JSONHead(rest, charsPerPage)
	}
	if len(result.Content) < len(rest) {
		result.NextOffset = offset + utf8.RuneCountInString(result.Content)
		result.Message = fmt.Sprintf("The summary has %d characters. Pass offset %d for more.", total, result.NextOffset)
	} else if rest == "" {
		result.Message = "There is no text here."
	}
	return result, nil
}

// excerpt makes one short line of a text, with no secret in it.
func excerpt(s string, maxChars int) string {
	// Redact well past the cut, so that no secret is cut and then missed.
	line, _ := secrets.Redact(text.Head(strings.TrimSpace(s), maxChars+2000))
	return text.Shorten(line, maxChars)
}

// listSummaries lists a name once, for the first folder that has it.
func listSummaries(folders []*safefile.Root, cursor string, whole bool) (loadResult, error) {
	var sessions []handoff.Export
	listed := map[string]bool{}
	for _, folder := range folders {
		exports, err := handoff.Exports(folder)
		if err != nil {
			return loadResult{}, fmt.Errorf("list %s: %w", folder.Dir(), err)
		}
		for _, export := range exports {
			if !listed[export.Name] {
				sessions, listed[export.Name] = append(sessions, export), true
			}
		}
	}
	slices.SortFunc(sessions, handoff.Export.Compare)
	result := loadResult{Sessions: []listedSession{}}
	if len(sessions) == 0 {
		result.Message = fmt.Sprintf("There are no summaries in %s. export_summary saves one.", folders[0].Dir())
	}
	if cursor != "" {
		last := slices.IndexFunc(sessions, func(e handoff.Export) bool { return e.Name == cursor })
		if last < 0 {
			return loadResult{}, fmt.Errorf("cursor %q is not in the list; call load_session without it", cursor)
		}
		sessions = sessions[last+1:]
	}
	if len(sessions) > sessionsPerPage && !whole {
		result.NextCursor = sessions[sessionsPerPage-1].Name
		result.Message = fmt.Sprintf("%d older summaries follow. Pass next_cursor as cursor.", len(sessions)-sessionsPerPage)
		sessions = sessions[:sessionsPerPage]
	}
	for _, session := range sessions {
		head, err := session.Head(objectiveWithin)
		if err != nil {
			result.Warnings = append(result.Warnings, fmt.Sprintf("%s was left out: %v", session.Name, err))
			continue
		}
		result.Sessions = append(result.Sessions, listedSession{session.Name, session.Date, session.Subject, excerpt(objectiveOf(head), maxObjective)})
	}
	return result, nil
}

var objectiveHeading = lazy.Pattern(`(?i)\b(objective|objectif|goal)\b`)

// objectiveOf returns the first paragraph under a summary's objective heading,
// or else its first paragraph.
func objectiveOf(summary string) string {
	for _, section := range markdown.Sections(summary) {
		if objectiveHeading().MatchString(section.Title) {
			summary = summary[section.BodyStart:section.End]
			break
		}
	}
	var lines []string
	for line := range markdown.Lines(summary) {
		if len(lines) > 0 && !line.Continues {
			break
		}
		if line.Kind == markdown.Prose {
			lines = append(lines, strings.TrimSpace(line.Content))
		}
	}
	return strings.Join(lines, " ")
}
