package sdk

import (
	"context"

	pb "github.com/carryover/carryover/proto/carryover/v1"
)

// Help is what a person reads about a tool's command. No model sees it.
type Help[S any] struct {
	// Group is the heading that `carryover --help` lists the command under.
	Group string
	// Summary is one line, and About the whole account. They default to the
	// tool's title and description.
	Summary, About string
	// Examples are whole command lines.
	Examples []string
	// Arguments is by their names in JSON.
	Arguments map[string]ArgumentHelp[S]
}

// ArgumentHelp is what a person reads about one argument.
type ArgumentHelp[S any] struct {
	// Placeholder stands for its value in the help and in errors, such as "DATE".
	Placeholder string
	// Usage defaults to its description for models.
	Usage string
	// Hidden leaves it out of the help, as suits a cursor.
	Hidden bool
	// Complete gives a shell all of its values. It must be quick, and must write
	// nothing in the workspace.
	Complete func(context.Context, *Call[S]) ([]Choice, error)
}

// Choice is a value that a shell offers.
type Choice struct {
	Value, Description string
}

func (h Help[S]) toWire() *pb.Help {
	wire := &pb.Help{Group: h.Group, Summary: h.Summary, About: h.About, Examples: h.Examples, Arguments: map[string]*pb.ArgumentHelp{}}
	for name, a := range h.Arguments {
		wire.Arguments[name] = &pb.ArgumentHelp{Placeholder: a.Placeholder, Usage: a.Usage, Hidden: a.Hidden, Completes: a.Complete != nil}
	}
	return wire
}
