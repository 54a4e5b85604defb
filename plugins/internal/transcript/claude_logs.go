package transcript

import (
	"cmp"
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/carryover/carryover/configs/clients"
	"github.com/carryover/carryover/plugins/internal/lazy"
)

func init() {
	formats = append(formats, &format{
		client: clients.ClaudeCode,
		recognises: func(record gjson.Result) bool {
			if isQwen(record) {
				return false
			}
			switch record.Get("type").Str {
			case "user", "assistant":
				return record.Get("message").IsObject() || record.Get("parentUuid").Exists()
			case "file-history-snapshot", "queue-operation", "permission-mode":
				return true
			}
			return record.Get("parentUuid").Exists() || record.Get("leafUuid").Exists()
		},
		describe: describeClaude,
		read:     readClaude,
		tools: map[string]action{
			"Read": reads, "Write": writes, "Edit": modifies, "MultiEdit": modifies, "NotebookEdit": modifies,
			"Bash": runs, "PowerShell": runs, "TodoWrite": listsTasks,
		},
		list:        listClaude,
		retractions: claudeRewinds,
		subagents:   claudeSubagents,
		programmatic: func(t Transcript, head string) bool {
			return strings.HasPrefix(claudeOpening(t, head).Get("entrypoint").Str, "sdk")
		},
		folderOf: func(record string) string {
			if fields := gjson.GetMany(record, "relocatedCwd", "cwd", "isSidechain"); !fields[2].Bool() {
				return cmp.Or(fields[0].Str, fields[1].Str)
			}
			return ""
		},
		reportsUsage: true,
	})
}

// listClaude also looks in the folder that the user has named in place of the usual one.
func listClaude(q Query, folder string) (logs []Transcript) {
	projects := q.hyphenatedFolders(folder)
	if name := os.Getenv("CLAUDE_CODE_PROJECT_DIR_NAME"); filepath.IsLocal(name) && !slices.Contains(projects, filepath.Join(folder, name)) {
		projects = append(projects, filepath.Join(folder, name))
	}
	for _, project := range projects {
		logs = append(logs, q.logsIn(project, "", ".jsonl")...)
	}
	return logs
}

func isASCIIAlphanumeric(r rune) bool {
	return 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9'
}

func describeClaude(t *Transcript, head string) bool {
	t.Dir = firstString(claudeOpening(*t, head), "cwd")
	return claudeFirst(head, "isSidechain").Bool() || strings.HasPrefix(filepath.Base(t.Path), "agent-")
}

// claudeFirst returns a field of the first whole record that has it.
func claudeFirst(head, field string) gjson.Result {
	for line := range strings.Lines(head) {
		if value := gjson.Get(line, field); value.Exists() && (value.Type != gjson.String || strings.HasSuffix(value.Raw, `"`)) {
			return value
		}
	}
	return gjson.Result{}
}

// claudeOpening returns the first record that names a folder. It reads on past
// a long head, as the first message may be a long paste.
func claudeOpening(t Transcript, head string) (opening gjson.Result) {
	for line := range strings.Lines(head) {
		if record := gjson.Parse(line); firstString(record, "cwd") != "" {
			return record
		}
	}
	if len(head) <= shortHead || t.Size <= headSize {
		return opening
	}
	src, err := t.open()
	if err != nil {
		return opening
	}
	defer src.close()
	const mostRecords = 100
	reading, stop := context.WithCancel(context.Background())
	defer stop()
	records := 0
	_ = src.lines(reading, extent{0, toEnd}, func(line string, _ extent) { // a log without a folder is reported
		opening = gjson.Parse(line)
		if records++; firstString(opening, "cwd") != "" || records == mostRecords {
			stop()
		}
	})
	return opening
}

// claudeSubagents also finds the agents of a workflow, which have folders of their own.
func claudeSubagents(t Transcript) (logs []Transcript) {
	folder := filepath.Join(filepath.Dir(t.Path), stem(t.Path), "subagents")
	_ = filepath.WalkDir(folder, func(path string, entry fs.DirEntry, err error) error { // most sessions have no such folder
		if err == nil && strings.HasPrefix(entry.Name(), "agent-") && filepath.Ext(path) == ".jsonl" {
			logs = append(logs, Transcript{Path: path})
		}
		return nil
	})
	return logs
}

var claudeModel = lazy.Pattern(`claude-(?:(opus|sonnet|haiku|fable)-)?(\d)(?:-(\d\d?)\b)?`)

// claudeWindow returns a model's window, or 0 where its name leaves a doubt.
// Opus 4.6 and Sonnet 4.6 come in two sizes under one name, and so do later
// models at a cloud provider, which shows in a reply's id.
func claudeWindow(model, replyID string) int {
	const usual, large = 200_000, 1_000_000
	match := claudeModel().FindStringSubmatch(model)
	if match == nil {
		return 0
	}
	major, _ := strconv.Atoi(match[2])
	minor, _ := strconv.Atoi(match[3]) // none is 0
	disabled, _ := strconv.ParseBool(os.Getenv("CLAUDE_CODE_DISABLE_1M_CONTEXT"))
	switch {
	case disabled:
		return usual
	case strings.HasSuffix(model, "[1m]"):
		return large
	case major < 4, major == 4 && minor <= 5:
		return usual
	case major == 4 && minor == 6, match[1] == "haiku", hasAnyPrefix(replyID, "msg_bdrk_", "msg_vrtx_"):
		return 0
	}
	return large
}
