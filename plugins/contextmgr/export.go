package contextmgr

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"time"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"github.com/carryover/carryover/plugins/internal/secrets"
	"github.com/carryover/carryover/sdk"
	"github.com/carryover/carryover/sdk/safefile"
)

type exportInput struct {
	Summary   string `json:"summary" jsonschema:"Markdown"`
	Subject   string `json:"subject,omitempty" jsonschema:"A few words for the file name"`
	OutputDir string `json:"output_dir,omitempty"`
}

type exportResult struct {
	FilePath string   `json:"file_path"`
	Created  bool     `json:"created"`
	Warnings []string `json:"warnings"`
}

func exportTool() sdk.Tool[Settings] {
	return sdk.NewTool(sdk.ToolSpec{
		Name:        "export_summary",
		Title:       "Export a summary",
		Description: "Save a session summary as a new dated file, with secrets redacted, for a later session to load.",
		Redact:      true,
		Command:     sdk.Command{Name: "export", Args: []string{"summary"}, Input: "summary"},
	}, export)
}

func export(ctx context.Context, call *call, in exportInput) (exportResult, error) {
	if strings.TrimSpace(in.Summary) == "" {
		return exportResult{}, errors.New("summary is empty; get one from summarize_context, or write it")
	}
	folder, err := openFolder(call, "output_dir", in.OutputDir)
	if err != nil {
		return exportResult{}, err
	}
	result := exportResult{Created: true}
	summary, inSummary := secrets.Redact(in.Summary)
	subject, inSubject := secrets.Redact(in.Subject)
	if found := inSummary + inSubject; found > 0 {
		result.Warnings = append(result.Warnings, redactionNote(found))
	}
	if !strings.HasSuffix(summary, "\n") {
		summary += "\n"
	}

	ignored, err := ignoreIfNew(ctx, folder)
	if err != nil {
		return exportResult{}, fmt.Errorf("create %s: %w", folder.Dir(), err)
	}
	if !ignored {
		result.Warnings = append(result.Warnings, fmt.Sprintf(
			"%s already existed and has no .gitignore of its own, so the summary may be committed. To prevent that, put a .gitignore that holds * in it.", folder.Dir()))
	}
	base := "session-" + time.Now().Format(time.DateOnly) + "-" + cmp.Or(slug(subject), slug(objectiveOf(summary)), "summary")
	name, err := createNumbered(ctx, folder, base, summary)
	if err != nil {
		return exportResult{}, fmt.Errorf("save the summary in %s: %w", folder.Dir(), err)
	}
	result.FilePath = folder.Path(name)
	return result, nil
}

func redactionNote(found int) string {
	if found == 1 {
		return "1 secret was redacted."
	}
	return fmt.Sprintf("%d secrets were redacted.", found)
}

// openFolder returns the configured folder, or the one that an argument names
// within it or the workspace.
func openFolder(call *call, argument, dir string) (*safefile.Root, error) {
	configured, err := call.Open(call.Settings.Dir)
	if dir == "" {
		return configured, err
	}
	if strings.HasPrefix(filepath.ToSlash(dir), "~/") {
		return nil, fmt.Errorf("%s: %s starts with ~; name a folder in the workspace, or set plugins.context.dir", argument, dir)
	}
	if err == nil && filepath.IsAbs(dir) {
		if folder, err := configured.Sub(dir); err == nil {
			return folder, nil
		}
	}
	workspace, err := call.Open(".")
	if err != nil {
		return nil, err
	}
	folder, err := workspace.Sub(dir)
	if err != nil {
		return nil, fmt.Errorf("%s: %w; name a folder in the workspace, or set plugins.context.dir", argument, err)
	}
	return folder, nil
}

// ignoreIfNew creates a missing folder with a rule that keeps it out of git,
// and reports whether the folder has such a rule. A folder that exists may
// hold tracked files, so it never gets one.
func ignoreIfNew(ctx context.Context, folder *safefile.Root) (ignored bool, err error) {
	unlock, err := folder.Lock(ctx, "export")
	if err != nil {
		return false, err
	}
	defer unlock()
	if _, err := folder.Stat("."); errors.Is(err, fs.ErrNotExist) {
		return true, folder.Create(ctx, ".gitignore", []byte("# Session summaries stay on this machine. Delete this file to share them.\n*\n"))
	}
	rules, _ := folder.ReadText(".gitignore") // one that cannot be read is as good as none
	return slices.Contains(strings.Split(strings.ReplaceAll(rules.Body, "\r", ""), "\n"), "*"), nil
}

// createNumbered writes base.md, or else the first of base-2.md and so on that is free.
func createNumbered(ctx context.Context, folder *safefile.Root, base, content string) (string, error) {
	entries, err := folder.ReadDir(".")
	if err != nil {
		return "", err
	}
	// A link counts as taken even if it leads nowhere, as Create would follow it.
	taken := map[string]bool{}
	for _, entry := range entries {
		taken[entry.Name()] = true
	}
	for number, name := 2, base+".md"; ; number, name = number+1, fmt.Sprintf("%s-%d.md", base, number) {
		if taken[name] {
			continue
		}
		if err := folder.Create(ctx, name, []byte(content)); !errors.Is(err, fs.ErrExist) {
			return name, err
		}
	}
}

// slug makes the first five words of a subject, in any script, part of a file name.
func slug(subject string) string {
	const maxWords, maxBytes = 5, 100
	var words []string
	for word := range strings.FieldsSeq(subject) {
		parts := strings.FieldsFunc(norm.NFC.String(strings.ToLower(word)), func(r rune) bool {
			return !unicode.In(r, unicode.Letter, unicode.Number, unicode.Mark) || unicode.Is(unicode.Variation_Selector, r)
		})
		if len(parts) > 0 {
			words = append(words, strings.Join(parts, "-"))
		}
		if len(words) == maxWords {
			break
		}
	}
	name := strings.Join(words, "-")
	return strings.TrimRight(strings.ToValidUTF8(name[:min(len(name), maxBytes)], ""), "-")
}
