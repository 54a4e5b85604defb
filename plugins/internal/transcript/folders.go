package transcript

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"unicode/utf16"

	"github.com/carryover/carryover/configs/clients"
)

// logFolders are where a client keeps its sessions on this machine.
func logFolders(client *clients.Client) []string { return clients.ThisSystem().Paths(client.Logs) }

// namesIn lists a folder in no order. One that cannot be read is empty, and is reported.
func (q Query) namesIn(dir string) []string {
	var names []string
	folder, err := os.Open(dir)
	if err == nil {
		defer folder.Close()
		names, err = folder.Readdirnames(-1)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, syscall.ENOTDIR) {
		q.report(fmt.Errorf("list a client's transcripts: %w", err))
	}
	return names
}

// logsIn lists the files of a folder whose names have the prefix and one of the endings.
func (q Query) logsIn(dir, prefix string, endings ...string) []Transcript {
	var logs []Transcript
	for _, name := range q.namesIn(dir) {
		if strings.HasPrefix(name, prefix) && slices.ContainsFunc(endings, func(end string) bool { return strings.HasSuffix(name, end) }) {
			logs = append(logs, Transcript{Path: dir + string(filepath.Separator) + name})
		}
	}
	return logs
}

// hyphenatedFolders lists the folders that could be named after the workspace or a subfolder,
// with a hyphen for all but letters and digits. Such a name cannot be reversed, so the logs decide.
func (q Query) hyphenatedFolders(parent string) (folders []string) {
	const maxName = 200
	var name []byte
	for _, unit := range utf16.Encode([]rune(q.Workspace)) {
		if !isASCIIAlphanumeric(rune(unit)) {
			unit = '-'
		}
		name = append(name, byte(unit))
	}
	prefix := strings.ToLower(string(name[:min(len(name), maxName)]))
	for _, project := range q.namesIn(parent) {
		if rest, ok := strings.CutPrefix(strings.ToLower(project), prefix); ok && (rest == "" || rest[0] == '-' || len(name) >= maxName) {
			folders = append(folders, filepath.Join(parent, project))
		}
	}
	return folders
}

// startedIn gives each of the logs that folder.
func startedIn(dir string, logs []Transcript) []Transcript {
	for i := range logs {
		logs[i].Dir = dir
	}
	return logs
}

// readHead returns at most limit bytes of a file, or nothing if it cannot be read.
func readHead(path string, limit int) string {
	// Without O_NONBLOCK a pipe would block, and Go would make four more system calls.
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return ""
	}
	defer file.Close()
	head := bytes.NewBuffer(make([]byte, 0, min(limit, headSize)+bytes.MinRead))
	_, _ = head.ReadFrom(io.LimitReader(file, int64(limit)))
	return head.String()
}
