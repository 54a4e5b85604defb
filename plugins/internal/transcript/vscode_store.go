package transcript

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tailscale/hujson"
	"github.com/tidwall/gjson"

	"github.com/carryover/carryover/configs/clients"
)

const (
	vscodeChats = "chatSessions"
	// vscodeMaxSize bounds a chat, which has to be replayed in memory.
	vscodeMaxSize = 256 << 20
)

func init() {
	formats = append(formats, &format{
		client: clients.VSCode,
		recognises: func(record gjson.Result) bool {
			return record.Get("kind").Raw == "0" && record.Get("v.creationDate").Exists() ||
				record.Get("responderUsername").Exists() && record.Get("requests").IsArray()
		},
		describe: func(t *Transcript, _ string) bool {
			if folders := vscodeFolders(filepath.Dir(filepath.Dir(t.Path))); t.Dir == "" && len(folders) > 0 {
				t.Dir = folders[0]
			}
			// The editor saves a chat that was only opened, too.
			return t.Size <= headSize && !strings.Contains(readHead(t.Path, headSize), `"requestId"`)
		},
		read:         readVSCode,
		tools:        vscodeTools,
		list:         listVSCode,
		holds:        func(path string) bool { return filepath.Base(filepath.Dir(path)) == vscodeChats },
		table:        vscodeTable,
		reportsUsage: true,
		savesLate:    true,
	})
}

func listVSCode(q Query, folder string) (logs []Transcript) {
	for _, name := range q.namesIn(folder) {
		storage := filepath.Join(folder, name)
		folders := vscodeFolders(storage)
		if i := slices.IndexFunc(folders, func(dir string) bool { return inProject(q.Workspace, dir) }); i >= 0 {
			chats := q.logsIn(filepath.Join(storage, vscodeChats), "", ".jsonl", ".json")
			// A chat that was converted keeps its older file.
			logs = append(logs, startedIn(folders[i], slices.DeleteFunc(slices.Clone(chats), func(chat Transcript) bool {
				return slices.Contains(chats, Transcript{Path: chat.Path + "l"})
			}))...)
		}
	}
	return logs
}

// vscodeFolders returns the local folders that were open in a window.
func vscodeFolders(storage string) (folders []string) {
	window := gjson.Parse(readHead(filepath.Join(storage, "workspace.json"), shortHead))
	if folder := pathOfURI(window.Get("folder").Str); folder != "" {
		return []string{folder}
	}
	file := pathOfURI(window.Get("workspace").Str)
	settings, _ := hujson.Standardize([]byte(strings.TrimPrefix(readHead(file, maxRecord), "\uFEFF"))) // a broken file names no folder
	each(gjson.GetBytes(settings, "folders.#.path"), func(path gjson.Result) { folders = append(folders, resolve(filepath.Dir(file), path.Str)) })
	return folders
}

// vscodeChat is a chat's state, of which only the requests matter.
type vscodeChat []*vscodeRequest

// vscodeRequest is a prompt and all that answered it.
type vscodeRequest struct {
	fields   map[string]gjson.Result
	response []gjson.Result
}

// The kinds of change in a chat's log.
const (
	vscodeStart = iota
	vscodeSet
	vscodePush
	vscodeDelete
)

// replayVSCode reads a log of changes, or the older format, which is the state as one document.
func replayVSCode(src *source) (chat vscodeChat, err error) {
	if src.size > vscodeMaxSize {
		return nil, fmt.Errorf("the chat is larger than %d MiB", vscodeMaxSize>>20)
	}
	r := bufio.NewReaderSize(io.LimitReader(src.from(0), vscodeMaxSize), lineBuffer)
	if gjson.Get(src.head, "requests").IsArray() {
		state, err := io.ReadAll(r)
		return requestsOf(gjson.GetBytes(state, "requests")), err
	}
	for err == nil {
		var line string
		if line, err = r.ReadString('\n'); isJSON(line) {
			chat = chat.after(gjson.Parse(line))
		}
	}
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return chat, err
}

func requestsOf(list gjson.Result) (chat vscodeChat) {
	each(list, func(request gjson.Result) {
		if request.IsObject() {
			fields := request.Map()
			chat = append(chat, &vscodeRequest{fields, fields["response"].Array()})
		}
	})
	return chat
}

// after applies a change. One that is not to the requests, or does not fit them, is passed over.
func (chat vscodeChat) after(change gjson.Result) vscodeChat {
	kind, path, value := change.Get("kind").Int(), change.Get("k").Array(), change.Get("v")
	if kind == vscodeStart {
		return requestsOf(value.Get("requests"))
	}
	if len(path) == 0 || path[0].Str != "requests" {
		return chat
	}
	if len(path) <= 2 {
		return changed(chat, change, path[1:], requestsOf(value))
	}
	i := path[1].Uint()
	if i >= uint64(len(chat)) {
		return chat
	}
	switch request, field := chat[i], path[2].Str; {
	case field == "response" && len(path) <= 4:
		request.response = changed(request.response, change, path[3:], value.Array())
	case len(path) == 3 && kind != vscodePush:
		request.fields[field] = value
	}
	return chat
}

// changed returns a list after a change to the whole of it or, with an index, to one item.
func changed[List ~[]Item, Item any](list List, change gjson.Result, index []gjson.Result, items List) List {
	switch {
	case len(index) > 0:
		if i := index[0].Uint(); i < uint64(len(list)) && len(items) == 1 {
			list[i] = items[0]
		}
		return list
	case change.Get("kind").Int() != vscodePush:
		return items
	}
	if kept := change.Get("i"); kept.Exists() {
		list = list[:min(kept.Uint(), uint64(len(list)))]
	}
	return append(list, items...)
}

// vscodeTable has a row for each prompt, each item of its response, and its end.
// Only the prompt has a time, so the others count on from it.
func vscodeTable(_ Transcript, src *source) (*table, error) {
	chat, err := replayVSCode(src)
	var session table
	add := func(at Position, pieces ...string) {
		record := strings.Join(pieces, "")
		session.add(row{max(at, session.end), int64(len(record)), func() (string, error) { return record, nil }})
	}
	for _, request := range chat {
		// What the person has undone stays in the file until the next prompt.
		if undone := request.fields["shouldBeRemovedOnSend"]; undone.IsObject() && !undone.Get("afterUndoStop").Exists() || request.fields["isHidden"].Bool() {
			continue
		}
		field := func(name string) string { return `"` + name + `":` + cmp.Or(request.fields[name].Raw, "null") }
		add(Position(request.fields["timestamp"].Int()), "{", field("timestamp"), ",", field("isSystemInitiated"), ",", field("confirmation"), ",", field("message"), "}")
		for _, item := range request.response {
			add(0, `{"item":`, item.Raw, "}")
		}
		result := request.fields["result"].Get(`{errorDetails,usage,"promptTokens":metadata.promptTokens,"summary":metadata.summary.text}`)
		add(0, `{"result":`, cmp.Or(result.Raw, "{}"), ",", field("modelState"), ",", field("isCanceled"), ",", field("promptTokens"), "}")
	}
	return &session, err
}
