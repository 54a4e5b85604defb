package mcpserver

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"regexp"
	"slices"

	"github.com/tidwall/gjson"
)

const (
	// MaxMessage is the longest message that is read, in bytes.
	MaxMessage = 32 << 20
	// edge is how much of each end of an overlong message is searched for its id.
	edge = 512
	// PowerShell starts what it pipes with a byte order mark.
	byteOrderMark = "\uFEFF"
)

// line is one message. Of one that is too long, only the id is kept.
type line struct {
	text    []byte
	tooLong bool
	id      json.RawMessage
}

// readLines sends the lines that are not blank, and closes lines at the input's end.
func readLines(in io.Reader, lines chan<- line) {
	defer close(lines)
	reader := bufio.NewReaderSize(in, 64<<10)
	for {
		next, err := readLine(reader)
		if len(next.text) > 0 || next.tooLong {
			lines <- next
		}
		if err != nil {
			return
		}
	}
}

func readLine(reader *bufio.Reader) (line, error) {
	const longest = MaxMessage + len(byteOrderMark+"\r\n")
	var parts [][]byte
	size, err := 0, bufio.ErrBufferFull
	for errors.Is(err, bufio.ErrBufferFull) {
		var part []byte
		part, err = reader.ReadSlice('\n')
		if size += len(part); size > longest {
			parts = slices.Delete(parts, 1, len(parts)-1) // only its ends are needed
		}
		parts = append(parts, bytes.Clone(part))
	}
	text := bytes.TrimSpace(bytes.TrimPrefix(bytes.Join(parts, nil), []byte(byteOrderMark)))
	if size <= longest && len(text) <= MaxMessage {
		return line{text: text}, err
	}
	return line{tooLong: true, id: idOf(text[:min(edge, len(text))], text[max(0, len(text)-edge):])}, err
}

// idOf finds a request's id, which clients put before the parameters or after them.
func idOf(head, tail []byte) json.RawMessage {
	if id := []byte(gjson.GetBytes(head, "id").Raw); json.Valid(id) {
		return id
	}
	last := regexp.MustCompile(`[,{]\s*"id"\s*:\s*(-?\d+|"[^"\\]*")\s*(?:,\s*"\w+"\s*:\s*"[^"\\]*"\s*)*\}\s*$`)
	if match := last.FindSubmatch(tail); match != nil && json.Valid(match[1]) {
		return match[1]
	}
	return nil
}
