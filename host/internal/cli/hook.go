package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/carryover/carryover/configs/clients"
	"github.com/carryover/carryover/host/internal/hooks"
	"github.com/carryover/carryover/host/internal/registry"
	pb "github.com/carryover/carryover/proto/carryover/v1"
)

// replyTime is kept back from the deadline, to pass on what the quicker plugins said.
const replyTime = time.Second

// hookCommand never fails, as a hook's exit status can block the user's prompt.
func (a *app) hookCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "hook CLIENT",
		Short: "Answer a client's event, read from stdin",
		Long: "Answer a client's event, read from stdin. `carryover init` sets this up.\n\n" +
			"A session's start gets the brief, and a prompt gets a warning when the context is filling up.\n" +
			"At a usage limit, the user is told to run `carryover continue`.\n" +
			"The exit status is always 0. Add --log-level info to see why there was no answer.",
		ValidArgs: clients.Names(),
		Args:      cobra.ArbitraryArgs,
		Run: func(command *cobra.Command, args []string) {
			client, err := clients.Named(strings.Join(args, " "))
			if err != nil {
				complain(err.Error())
				return
			}
			a.hook(command.Context(), client)
		},
	}
	command.SetFlagErrorFunc(func(_ *cobra.Command, err error) error {
		complain(err.Error())
		return nil
	})
	return command
}

// hook returns at the deadline whatever is stuck, be it stdin, a disk or a
// plugin. The process then ends, and its plugins with it.
func (a *app) hook(ctx context.Context, client *clients.Client) {
	signal.Ignore(syscall.SIGPIPE) // a client that does not wait closes stdout
	// Main must not wait for this registry, so it is opened on a copy.
	own := *a
	if a.logLevel == "" {
		own.options.Log = io.Discard
	}
	ctx, cancel := context.WithTimeout(ctx, hooks.Deadline)
	defer cancel()
	done := make(chan error, 1)
	// owed is what to print at the deadline. Whoever takes it out may write to stdout.
	var owed atomic.Pointer[[]byte]
	go func() {
		defer func() {
			if fault := recover(); fault != nil {
				done <- fmt.Errorf("internal error: %v", fault)
			}
		}()
		done <- own.answer(ctx, client, &owed)
	}()
	var err error
	select {
	case err = <-done:
	case <-ctx.Done():
		err = ctx.Err()
		if reply := owed.Swap(nil); reply != nil {
			_, _ = os.Stdout.Write(*reply) // the client may have stopped listening
		}
	}
	if err != nil {
		fmt.Fprintln(own.options.Log, "carryover: no answer:", err)
	}
}

func (a *app) answer(ctx context.Context, configured *clients.Client, owed *atomic.Pointer[[]byte]) error {
	asking, cancel := context.WithTimeout(ctx, hooks.Deadline-replyTime)
	defer cancel()
	event, err := hooks.ReadEvent(configured, os.Stdin, os.Getenv)
	if err != nil {
		return err
	}
	if event.Limit {
		return notify(ctx, event)
	}
	var fallback []byte
	if !event.Prompt {
		fallback = event.Reply(hooks.NoBrief)
	}
	owed.Store(&fallback)
	offered, err := a.registry(asking)
	if err != nil {
		return err
	}
	defer offered.Close()

	caller := registry.Caller{Client: event.Client.Name}
	caller.Dir = event.Folder
	if event.Opened {
		caller.Roots = func() []string { return []string{event.Folder} }
	}
	name := pb.HookSessionStart
	if event.Prompt {
		name = pb.HookPrompt
	}
	place := offered.Locate(caller)
	var without string
	if event.Briefed(asking, offered.Home, place.Workspace, os.Getenv(hooks.BriefedVariable), time.Now()) {
		without = "sessions"
	}
	text, late := offered.Hook(asking, caller, &pb.HookRequest{
		Event: name, Cause: event.Cause, SessionId: event.SessionID, TranscriptPath: event.TranscriptPath, MaxChars: int32(event.MaxChars()),
	}, without)
	if owed.Swap(nil) == nil {
		return ctx.Err()
	}
	if !event.Prompt && slices.Contains(late, "sessions") {
		// This leaves no mark, as another hook for the event may yet have the brief.
		text = strings.TrimSpace(hooks.NoBrief + "\n\n" + text)
	} else if text == "" {
		return cmp.Or(place.Problem, errors.New("no plugin has anything to add"))
	} else if !event.ShouldAnswer(ctx, offered.Home, place.Workspace, text, time.Now()) {
		return errors.New("another hook has just answered this event")
	}
	_, err = os.Stdout.Write(event.Reply(text))
	return err
}

// notify needs no plugin.
func notify(ctx context.Context, event hooks.Event) error {
	machine, err := thisMachine()
	if err == nil && event.ShouldAnswer(ctx, machine.Home, event.Folder, "", time.Now()) {
		_, err = os.Stdout.Write(event.Notice())
	}
	return err
}
