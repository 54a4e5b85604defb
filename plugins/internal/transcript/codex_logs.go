package transcript

import (
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/carryover/carryover/configs/clients"
)

func init() {
	formats = append(formats, &format{
		client: clients.Codex,
		recognises: func(record gjson.Result) bool {
			switch record.Get("type").Str {
			case "session_meta", "response_item", "event_msg", "turn_context":
				return record.Get("payload").Exists()
			case "message":
				return record.Get("role").Exists()
			case "function_call":
				return record.Get("call_id").Exists()
			}
			return record.Get("record_type").Str == "state"
		},
		describe: func(t *Transcript, head string) bool {
			meta := gjson.Get(head, "payload")
			t.ID, t.Dir = firstString(meta, "id"), firstString(meta, "cwd")
			return meta.Get("source.subagent").Exists() || meta.Get("thread_source").Str == "subagent"
		},
		read: readCodex,
		tools: map[string]action{
			"exec_command": runs, "shell": runs, "shell_command": runs, "local_shell": runs,
			"apply_patch": patches, codexScript: patches, "read_file": reads,
		},
		list:        func(q Query, folder string) []Transcript { return q.listCodex(folder, codexDepth) },
		subagents:   codexSubagents,
		base:        codexBase,
		retractions: codexRollbacks,
		programmatic: func(_ Transcript, head string) bool {
			return strings.HasPrefix(gjson.Get(head, "payload.originator").Str, "codex_sdk")
		},
		reportsUsage: true,
	})
}

// listCodex lists every project's logs, as the folders are dates.
func (q Query) listCodex(folder string, depth int) []Transcript {
	var logs []Transcript
	for _, name := range q.namesIn(folder) {
		path := folder + string(filepath.Separator) + name
		switch {
		case strings.HasSuffix(name, ".jsonl"), strings.HasSuffix(name, ".jsonl"+compressedExt):
			logs = append(logs, Transcript{Path: path})
		case depth > 0 && !strings.Contains(name, "."):
			logs = append(logs, q.listCodex(path, depth-1)...)
		}
	}
	return logs
}

// codexDepth counts the folders of a date: year, month and day.
const codexDepth = 3

// codexNeighbours lists all of the client's logs, oldest first, if t is one of them.
func codexNeighbours(t Transcript) (logs []Transcript) {
	if !inClientFolder(RealPath(t.Path)) {
		return nil
	}
	for _, folder := range logFolders(clients.Codex) {
		logs = append(logs, Query{}.listCodex(folder, codexDepth)...)
	}
	slices.SortFunc(logs, func(a, b Transcript) int { return strings.Compare(filepath.Base(a.Path), filepath.Base(b.Path)) })
	return logs
}

// codexSubagents looks at the logs that began while the session ran. Their names start with the local time.
func codexSubagents(t Transcript) (logs []Transcript) {
	const prefix = "rollout-2006-01-02T15-04-05"
	name := filepath.Base(t.Path)
	first, last := name[:min(len(name), len(prefix))], t.Modified.Add(24*time.Hour).Format(prefix)
	family := []string{t.ID}
	for _, log := range codexNeighbours(t) {
		if name := filepath.Base(log.Path); name < first || name > last {
			continue
		}
		meta := gjson.Get(readHead(log.Path, shortHead), "payload")
		if parent := firstString(meta, "source.subagent.thread_spawn.parent_thread_id", "parent_thread_id"); parent != "" && slices.Contains(family, parent) {
			logs, family = append(logs, log), append(family, firstString(meta, "id"))
		}
	}
	return logs
}

// codexBase follows the reference that a fork or a rewind holds in place of its history.
func codexBase(t Transcript, head string) (base Transcript, end Position, forked bool) {
	first, _, _ := strings.Cut(head, "\n")
	reference := gjson.Get(first, "payload.history_base")
	id := reference.Get("thread_id").Str
	if id == "" {
		return Transcript{}, 0, false
	}
	for _, log := range codexNeighbours(t) {
		if strings.HasSuffix(stem(log.Path), id) && log.Path != t.Path {
			base = Transcript{Path: log.Path, Dir: t.Dir}
		}
	}
	return base, Position(reference.Get("end_byte_offset").Int()), true
}
