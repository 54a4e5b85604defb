package transcript

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
)

// ErrNoConversation means that a source can be read but has no turn in it.
var ErrNoConversation = errors.New("holds no conversation")

// Check returns ErrNoConversation, with the cause, unless the transcript has a
// turn. JSON that no client's reader recognises is data, though it reads as prose.
func (t Transcript) Check(ctx context.Context) error {
	src, err := t.open()
	if err != nil {
		return err
	}
	defer src.close()
	isData := src.format == nil && startsAsJSON(src.head)
	found, err := t.readUntil(ctx, Span{}, func(event Event) bool {
		return !slices.Contains([]Kind{Injected, UsageReport, Damaged}, event.Kind) && (event.Kind != Prose || !isData)
	})
	head := strings.TrimSpace(src.head)
	var cause string
	switch {
	case found || err != nil:
		return err
	case head == "":
		cause = "it is empty"
	case isData && head[0] == '[':
		cause = "it is a JSON array, and a client's log has one record on each line"
	case isData:
		cause = "it is JSON in no known client's format"
	default:
		cause = "it has no message of the person's or the agent's, and no tool call"
	}
	return fmt.Errorf("%s %w: %s", t, ErrNoConversation, cause)
}

// startsAsJSON reports whether head is JSON objects or arrays, of which the last may be cut short.
func startsAsJSON(head string) bool {
	decoder := json.NewDecoder(strings.NewReader(head))
	for {
		rest := strings.TrimSpace(head[decoder.InputOffset():])
		if !hasAnyPrefix(rest, "{", "[") {
			return rest == "" && decoder.InputOffset() > 0
		}
		if err := decoder.Decode(new(json.RawMessage)); err != nil {
			return errors.Is(err, io.ErrUnexpectedEOF)
		}
	}
}
