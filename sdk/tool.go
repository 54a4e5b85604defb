package sdk

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"reflect"
	"time"

	pb "github.com/carryover/carryover/proto/carryover/v1"
	"github.com/carryover/carryover/sdk/page"
)

// ToolSpec is what a model and a person see of a tool.
type ToolSpec struct {
	// Name has letters, digits and underscores.
	Name  string
	Title string
	// Description says what it does and when to use it. Every session pays
	// for its length.
	Description string

	// ReadOnly tools change nothing of the user's. Destructive ones may remove
	// or replace something, repeating an Idempotent one has no further effect,
	// and OpenWorld ones use the network.
	ReadOnly, Destructive, Idempotent, OpenWorld bool

	// Publishes makes a tool that calls Publish OpenWorld for users who have set up a sink.
	Publishes bool

	// Redact has the host replace the value of any plugin's secret setting in
	// the arguments. Set it on a tool whose text is committed or shared.
	Redact bool

	// Sessions is how many of the workspace's newest closed sessions the tool
	// gets in Call.Sessions.
	Sessions int

	// Timeout defaults to 50 seconds, as most clients give up after a minute.
	Timeout time.Duration
	Command Command
}

// Command says how a person runs a tool. Every argument is a flag too.
type Command struct {
	// Name is one or two words, such as "note read". It defaults to the
	// tool's, with dashes for underscores.
	Name string
	// Args are the arguments that may be given by position; "-" reads stdin.
	Args []string
	// Text is the result's field that is the main text, printed as it is.
	Text string
	// Check names a list in the result, and adds the flag --check, which sets
	// the argument dryRun and exits 1 unless the list is empty.
	Check string
	// Input is the argument that, when it is not given, is read from a pipe or
	// from --file. With InputRequired the command, unlike the tool, fails
	// without it or on an empty pipe.
	Input         string
	InputRequired bool
	// InputUnless are the arguments that stand in for the input, so that no
	// pipe is read with them.
	InputUnless []string
	// Paths are the arguments that name a file or a folder. The command makes
	// them absolute, as a plugin does not run in the folder where it was typed.
	Paths []string
	// Words has the last of Args take all the remaining words, joined by spaces.
	Words bool
	// Status has bare `carryover` run this ReadOnly tool with no arguments, and
	// show its result.
	Status bool
	// Only keeps the tool from models: it is in no MCP client's list, costs no
	// session any context, and is run only as this command.
	Only bool
}

// Tool is a function that a model can call. Make one with NewTool.
type Tool[S any] struct {
	spec          ToolSpec
	input, output reflect.Type
	run           func(ctx context.Context, call *Call[S], arguments []byte) ([]byte, error)
}

// Shower is a tool's result that has a text of its own for people. Show is
// called only for a command without --json. Leave out the result's
// "deliveries" and "warnings", which the host adds.
type Shower interface {
	Show(*page.Page)
}

// NewTool makes a tool of a function. In and Out are structs, and In is flat.
// run sees only arguments that are valid against In's schema; an absent list
// is nil. A nil list in Out is sent as an empty one. Out may be a Shower.
func NewTool[S, In, Out any](spec ToolSpec, run func(context.Context, *Call[S], In) (Out, error)) Tool[S] {
	return Tool[S]{
		spec: spec, input: reflect.TypeFor[In](), output: reflect.TypeFor[Out](),
		run: func(ctx context.Context, call *Call[S], arguments []byte) ([]byte, error) {
			var in In
			if err := json.Unmarshal(arguments, &in); err != nil {
				return nil, fmt.Errorf("read the arguments of %s: %w", spec.Name, err)
			}
			out, err := run(ctx, call, in)
			if err != nil {
				return nil, err
			}
			if shower, shows := any(&out).(Shower); shows && call.ForPerson {
				var p page.Page
				shower.Show(&p)
				if err := call.emit(&pb.ToolEvent{Event: &pb.ToolEvent_Page{Page: p.Wire()}}); err != nil {
					return nil, fmt.Errorf("send the text of %s: %w", spec.Name, err)
				}
			}
			fillLists(reflect.ValueOf(&out))
			var result bytes.Buffer
			encoder := json.NewEncoder(&result)
			encoder.SetEscapeHTML(false)
			if err := encoder.Encode(out); err != nil {
				return nil, fmt.Errorf("encode the result of %s: %w", spec.Name, err)
			}
			return bytes.TrimSpace(result.Bytes()), nil
		},
	}
}

// fillLists makes nil slices empty, so that a list is never null. A field
// tagged omitzero stays nil, and so stays out.
func fillLists(value reflect.Value) {
	switch value.Kind() {
	case reflect.Pointer:
		fillLists(value.Elem())
	case reflect.Struct:
		for i := range value.NumField() {
			field := value.Type().Field(i)
			if !field.IsExported() && !field.Anonymous {
				continue // it is not in the JSON, and may lead to what other goroutines use
			}
			if !value.Field(i).IsZero() || !hasOption(field.Tag.Get("json"), "omitzero") {
				fillLists(value.Field(i))
			}
		}
	case reflect.Slice:
		if value.IsNil() && value.CanSet() {
			value.Set(reflect.MakeSlice(value.Type(), 0, 0))
		}
		for i := range value.Len() {
			fillLists(value.Index(i))
		}
	}
}

// WrongUsage marks an error as a refusal of the arguments, before anything was done.
// A command then exits with 2, as it does for an argument that fails the schema.
func WrongUsage(err error) error { return usageError{err} }

type usageError struct{ error }

func (e usageError) Unwrap() error { return e.error }
