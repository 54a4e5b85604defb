package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/spf13/cobra"

	"github.com/carryover/carryover/host/internal/mcpserver"
	"github.com/carryover/carryover/host/internal/registry"
	pb "github.com/carryover/carryover/proto/carryover/v1"
	"github.com/carryover/carryover/sdk/page"
	"github.com/carryover/carryover/sdk/safefile"
)

func (a *app) callCommand() *cobra.Command {
	command := a.command("call TOOL [JSON]", "Call any tool with JSON arguments", takes(1, 2), a.callTool)
	command.Long = "Call a tool as a model would, and print its result. A JSON of - is read from stdin."
	return command
}

func (a *app) callTool(ctx context.Context, args []string) error {
	tool, err := a.opened.Tool(args[0])
	if err != nil {
		return usageError{err}
	}
	arguments, err := textArgument(append(args, "{}")[1])
	if err != nil {
		return err
	}
	if err := json.Unmarshal([]byte(arguments), &json.RawMessage{}); err != nil {
		return usageError{fmt.Errorf("the arguments are not JSON: %w", err)}
	}
	return a.printResultJSON(a.call(ctx, tool, json.RawMessage(arguments), nil))
}

// call runs a tool, showing its progress. takePage is nil when only the JSON is wanted.
func (a *app) call(ctx context.Context, tool *registry.Tool, arguments json.RawMessage, takePage func(*pb.Page)) (json.RawMessage, error) {
	bar := &progressBar{}
	defer bar.clear()
	return a.opened.Call(ctx, person, tool, arguments, registry.Listener{Progress: bar.show, Page: takePage})
}

// textOf runs a tool, and returns its result and its text for a person.
func (a *app) textOf(ctx context.Context, tool *registry.Tool, arguments json.RawMessage) (json.RawMessage, *pb.Page, error) {
	var own *pb.Page
	result, err := a.call(ctx, tool, arguments, func(sent *pb.Page) { own = sent })
	if err != nil {
		return nil, nil, err
	}
	return result, resultPage(result, own, tool.Declared.GetCommand().GetText()), nil
}

// printResultJSON prints what an MCP client would get, and passes a failure on.
func (a *app) printResultJSON(result json.RawMessage, failure error) error {
	if failure != nil {
		result = registry.Failure(failure)
	}
	a.printJSON(result)
	return failure
}

// textArgument is the argument itself, or stdin for "-".
func textArgument(argument string) (string, error) {
	if argument == "-" {
		return readText(os.Stdin, "stdin")
	}
	return decodeText([]byte(argument))
}

func readText(from io.Reader, name string) (string, error) {
	data, err := io.ReadAll(io.LimitReader(from, mcpserver.MaxMessage+1))
	if err != nil {
		return "", err // it names the file
	}
	if len(data) > mcpserver.MaxMessage {
		return "", errors.New(name + " is larger than the limit of 32 MiB for a message, and 16 MiB for a text")
	}
	return decodeText(data)
}

func decodeText(data []byte) (string, error) {
	text := safefile.Decode(data)
	if !text.UTF8 && strings.ContainsAny(text.Body, "\uFFFD\x00") {
		return "", fmt.Errorf("the input is %w", safefile.ErrNotUTF8)
	}
	return text.Body, nil
}

func (a *app) listTools(_ context.Context, _ []string) error {
	definitions := []mcp.Tool{}
	var p page.Page
	table := p.Table(page.Whole("TOOL"), page.Whole("PLUGIN"), page.Cut("DESCRIPTION"))
	for _, tool := range a.opened.Tools() {
		definitions = append(definitions, mcpserver.Definition(a.opened, tool))
		table.Row(page.Name(tool.Name), page.Faint(tool.Plugin), page.Plain(firstSentence(tool.Declared.GetDescription())))
	}
	a.printEither(definitions, &p)
	return nil
}

func firstSentence(text string) string {
	sentence, _, _ := strings.Cut(text, ". ")
	return strings.TrimSuffix(sentence, ".")
}
