package contextmgr

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/carryover/carryover/configs/clients"
	"github.com/carryover/carryover/plugins/internal/transcript"
)

// openSource returns what a tool is to read: the text, the file at path, or
// with neither the calling session's transcript.
func openSource(ctx context.Context, call *call, tool, text, path string) (transcript.Transcript, error) {
	textArgument := "session_text"
	if tool == estimateName {
		textArgument = "text"
	}
	switch {
	case text != "" && path != "":
		return transcript.Transcript{}, fmt.Errorf("pass either %s or transcript_path, not both", textArgument)
	case text != "":
		return transcript.FromText(text), nil
	case path != "":
		source, err := openPath(call, path)
		if err != nil {
			err = fmt.Errorf("transcript_path: %w; correct it, or pass the conversation as %s", err, textArgument)
		}
		return source, err
	case !call.Transcripts:
		return transcript.Transcript{}, fmt.Errorf("%w; pass the conversation as %s", errTranscriptsOff, textArgument)
	}
	workspace, err := call.Workspace()
	if err != nil {
		return transcript.Transcript{}, err
	}
	var unreadable error
	source, err := transcript.Call{Tool: tool, Query: transcript.Query{
		Workspace: workspace, Client: call.Client, Except: exceptions(call, workspace),
		Unreadable: func(err error) { unreadable = cmp.Or(unreadable, err) },
	}}.Session(ctx)
	if errors.Is(err, transcript.ErrTurnedOff) {
		err = fmt.Errorf("%w; pass the conversation as %s", err, textArgument)
	} else if errors.Is(err, transcript.ErrNone) && unreadable != nil {
		err = fmt.Errorf("%w; pass the conversation as %s", unreadable, textArgument)
	} else if errors.Is(err, transcript.ErrNone) {
		if clients.HoldsConversations(call.Client) {
			workspace += ", in the logs of " + call.Client
		}
		err = fmt.Errorf("%w (%s); pass the conversation as %s, or an exported chat as transcript_path", err, workspace, textArgument)
	}
	return source, err
}

// notTheCallers is a warning for a program that named no source, in case it is an agent that is not known here.
func notTheCallers(call *call, source transcript.Transcript, named bool) (warning []string) {
	if named || call.Client == "cli" || call.Client == source.Client {
		return nil
	}
	return []string{"This is the workspace's newest session, in " + source.Client + ", and not the caller's. For your own conversation, pass it as text."}
}

var errTranscriptsOff = errors.New("the setting transcripts is false, so the clients' logs are not read")

func exceptions(call *call, workspace string) transcript.Exceptions {
	return transcript.ParseExceptions(call.TranscriptExceptions, workspace)
}

func openPath(call *call, path string) (transcript.Transcript, error) {
	workspace, noWorkspace := call.Workspace()
	if noWorkspace != nil && !filepath.IsAbs(path) && !strings.HasPrefix(path, "~") {
		return transcript.Transcript{}, noWorkspace
	}
	source, err := transcript.Open(path, transcript.Places{Workspace: workspace, Clients: call.Transcripts, Except: exceptions(call, workspace)})
	if errors.Is(err, transcript.ErrForbidden) && !call.Transcripts {
		err = fmt.Errorf("%s is not in the workspace, and %w", path, errTranscriptsOff)
	}
	return source, err
}

// requireConversation fails if a source that the caller named has no turn, as an empty result would look like a real one.
func requireConversation(ctx context.Context, source transcript.Transcript) error {
	err := source.Check(ctx)
	if errors.Is(err, transcript.ErrNoConversation) {
		return fmt.Errorf("%w; pass the log as the client wrote it, or the conversation as text with labels such as \"User:\"", err)
	}
	return err
}

// readLive streams what is still in the context, which is everything from the
// last compaction on, and reports whether there was one.
func readLive(ctx context.Context, source transcript.Transcript, visit func(transcript.Event)) (compacted bool, err error) {
	var start transcript.Position
	err = source.Read(ctx, transcript.Span{}, func(event transcript.Event) {
		if event.Kind == transcript.Compaction {
			start, compacted = event.Position, true
		}
	})
	if err != nil {
		return false, err
	}
	// A read from start would not know its line numbers.
	return compacted, source.Read(ctx, transcript.Span{}, func(event transcript.Event) {
		if event.Position >= start {
			visit(event)
		}
	})
}
