package mcpserver

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"regexp"

	"github.com/carryover/carryover/host/internal/jsonobject"
)

const (
	// MaxMessage is the longest message that is read, in bytes.
	MaxMessage = 32 << 20
	// edge is how much of each end of an overlong message is searched for its id.
	edge = 512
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
	var text, tail []byte
	err := bufio.ErrBufferFull
	for errors.Is(err, bufio.ErrBufferFull) {
		var part []byte
		part, err = reader.ReadSlice('\n')
		if len(text) <= MaxMessage+len("\r\n") {
			text = append(text, part...)
		}
		tail = append(tail[max(0, len(tail)-edge):], part[max(0, len(part)-edge):]...)
	}
	// PowerShell starts what it pipes with a byte order mark.
	if text = bytes.TrimSpace(bytes.TrimPrefix(text, []byte("\uFEFF"))); len(text) <= MaxMessage {
		return line{text: text}, err
	}
	return line{tooLong: true, id: idOf(text[:edge], tail)}, err
}

// idOf finds a request's id, which clients put before the parameters or after them.
func idOf(head, tail []byte) json.RawMessage {
	fields, _ := jsonobject.Parse(head) // it is cut short
	if id := fields.Get("id"); id != nil {
		return id
	}
	last := regexp.MustCompile(`[,{]\s*"id"\s*:\s*(-?\d+|"[^"\\]*")\s*(?:,\s*"\w+"\s*:\s*"[^"\\]*"\s*)*\}\s*$`)
	if match := last.FindSubmatch(tail); match != nil && json.Valid(match[1]) {
		return match[1]
	}
	return nil
}
