package e2e

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/carryover/carryover/host/e2e/rig"
	"github.com/carryover/carryover/host/e2e/wire"
)

func connectWire(t *testing.T, w *rig.World) *wire.Client {
	t.Helper()
	c, err := wire.Connect(w.Command("serve"), "test")
	w.Must(err)
	t.Cleanup(func() { _ = c.Close() })
	return c
}

func nextMessage(t *testing.T, c *wire.Client) wire.Message {
	t.Helper()
	message, err := c.Next()
	if err != nil {
		t.Fatal(err)
	}
	return message
}

func toolCall(id, arguments string) string {
	return `{"jsonrpc":"2.0","id":` + id + `,"method":"tools/call","params":{"name":"probe","arguments":` + arguments + `,"_meta":{"progressToken":"p"}}}`
}

func TestBadMessageGetsItsErrorAndTheNextCallWorks(t *testing.T) {
	t.Parallel()
	w := withProbe(t, "probe")
	c := connectWire(t, w)
	huge := strings.Repeat("x", 32<<20)
	for _, test := range []struct {
		line, id, message string
		code              int
	}{
		{`{"jsonrpc":"2.0","id":1,`, "", "not JSON", -32700},
		{"\xff\xfe", "", "not JSON", -32700},
		{`42`, "", "must be an object", -32600},
		{`{"jsonrpc":"2.0","id":null,"method":"ping"}`, "", "a string or a number", -32600},
		{`{"jsonrpc":"2.0","id":{},"method":"ping"}`, "", "a string or a number", -32600},
		{toolCall("5", "{\"act\":\"show\",\"text\":\"caf\xe9\"}"), "5", "not UTF-8", -32700},
		{`[]`, "", "must be an object", -32600},
		{`{"jsonrpc":"1.0","id":"a","method":"ping"}`, `"a"`, "version", -32600},
		{`{"jsonrpc":"2.0","id":"b","method":"no/such"}`, `"b"`, "no/such", -32601},
		{`{"jsonrpc":"2.0","id":"c","method":"tools/call","params":{"name":"read_notes"}}`, `"c"`, "did you mean read_note?", -32602},
		{`{"jsonrpc":"2.0","id":"d","method":"resources/read","params":{"uri":"notes://note/Nothing here"}}`, `"d"`, "Nothing here", -32002},
		{`{"jsonrpc":"2.0","id":"e","method":"ping","params":{"x":"` + huge + `"}}`, `"e"`, "32 MiB", -32600},
		{`{"method":"ping","params":{"id":1,"x":"` + huge + `"},"jsonrpc":"2.0","id":77}`, `77`, "32 MiB", -32600},
	} {
		w.Must(c.Send(test.line))
		reply := nextMessage(t, c)
		if reply.Error == nil || reply.Error.Code != test.code || string(reply.ID) != test.id || !strings.Contains(reply.Error.Message, test.message) {
			t.Errorf("%.80s\ngot %.300s", test.line, reply.Raw)
		}
		_, err := c.Call("probe", wire.Args{"act": "print"})
		w.Must(err)
	}
}

func TestArgumentsAreChecked(t *testing.T) {
	t.Parallel()
	c := withProbe(t, "probe").Serve()
	for want, arguments := range map[string]rig.Args{
		"act is required":                                  {"act": nil},
		"act must be one of show, fail":                    {"act": "dance"},
		"text must be a string":                            {"act": "show", "text": 5},
		"count must be a whole number from 0 to 100000":    {"act": "show", "count": 1.5},
		`items must be a list of strings, such as ["first`: {"act": "show", "items": "one, two"},
		"Txet is not an argument (use one of: act, text":   {"act": "show", "Txet": "a"},
		"item is not an argument (did you mean items?)":    {"act": "show", "item": "a"},
		"workspace must be a string":                       {"act": "show", "workspace": true},
	} {
		rig.Contains(t, c.Fail("probe", arguments), "probe was not run", want)
	}
	got := rig.Call[probed](c, "probe", rig.Args{"act": "show", "items": `["a, b", "c"]`, "count": "3.0", "text": nil})
	if fmt.Sprintf("%q", got.Items) != `["a, b" "c"]` || got.Client != "cursor" {
		t.Errorf("got %q from %s", got.Items, got.Client)
	}
}

func TestProgressComesInOrderBeforeTheResult(t *testing.T) {
	t.Parallel()
	w := withProbe(t, "probe")
	c := connectWire(t, w)
	w.Must(c.Send(toolCall(`"x"`, `{"act":"progress","count":50}`)))
	for step := 1; step <= 50; step++ {
		rig.Contains(t, string(nextMessage(t, c).Params), fmt.Sprintf(`"progressToken":"p","progress":%d,"total":50`, step))
	}
	rig.Contains(t, string(nextMessage(t, c).Raw), `"id":"x"`, "Done.")
}

func TestSlowCallsHoldUpNothingAndCanBeCancelled(t *testing.T) {
	t.Parallel()
	w := withProbe(t, "probe")
	c := connectWire(t, w)
	cancelled := filepath.Join(w.Dir, "cancelled")
	for i := range 10 {
		w.Must(c.Send(toolCall(fmt.Sprint(100+i), fmt.Sprintf(`{"act":"sleep","count":100000,"text":%q}`, cancelled))))
		nextMessage(t, c)
	}
	_, err := c.Call("list_notes", nil)
	w.Must(err)
	for i := range 10 {
		w.Must(c.Send(fmt.Sprintf(`{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":%d}}`, 100+i)))
	}
	rig.Eventually(t, "the plugin sees the cancellation", func() bool { _, err := os.Stat(cancelled); return err == nil })
	w.Must(c.Stdin.Close())
	if message, err := c.Next(); !errors.Is(err, wire.ErrGone) {
		t.Errorf("a cancelled call was answered: %s", message.Raw)
	}
}

func TestCallInFlightAtTheEndOfInputIsAnswered(t *testing.T) {
	t.Parallel()
	w := withProbe(t, "probe")
	outcome := w.Pipe("\uFEFF"+toolCall("1", `{"act":"sleep","count":300}`)+"\r\n\r\n"+`[{"jsonrpc":"2.0","id":2,"method":"ping"}]`, "serve")
	rig.Contains(t, outcome.Stdout, "Done.", `[{"jsonrpc":"2.0","id":2,"result":{}}]`)
	if outcome.Code != 0 {
		t.Errorf("exit %d: %s", outcome.Code, outcome.Stderr)
	}
}

func TestEveryRevisionIsSpoken(t *testing.T) {
	t.Parallel()
	for _, revision := range []string{"2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25", "2026-07-28"} {
		t.Run(revision, func(t *testing.T) {
			w := withProbe(t, "probe")
			w.OK("note", "create", "plans/Next week", "Ship it")
			c, err := wire.Start(w.Command("serve"))
			w.Must(err)
			defer c.Close()
			validate, meta := mcpSchema(t, revision), `"_meta":{}`
			ask := func(method, params, definition string, want ...string) {
				t.Helper()
				result, err := c.Request(method, json.RawMessage("{"+params+meta+"}"))
				w.Must(err)
				validate(definition, result)
				rig.Contains(t, string(result), want...)
			}
			if revision == "2026-07-28" {
				meta = `"_meta":{"io.modelcontextprotocol/protocolVersion":"2026-07-28","io.modelcontextprotocol/clientCapabilities":{},` +
					`"io.modelcontextprotocol/clientInfo":{"name":"claude-code","version":"1"}}`
				ask("server/discover", "", "DiscoverResult", revision, "resume_session")
				w.Must(c.Send(`{"jsonrpc":"2.0","id":"l","method":"subscriptions/listen","params":{"notifications":{"toolsListChanged":true},` + meta + `}}`))
			} else {
				ask("initialize", `"protocolVersion":"`+revision+`","capabilities":{},"clientInfo":{"name":"claude-code","version":"1"},`,
					"InitializeResult", revision, "resume_session")
				ask("ping", "", "EmptyResult")
			}
			ask("tools/list", "", "ListToolsResult", "end_session", `"destructiveHint":false`)
			ask("tools/call", `"name":"probe","arguments":{"act":"show"},`, "CallToolResult", `"client":"claude-code"`)
			ask("tools/call", `"name":"probe","arguments":{"act":"fail"},`, "CallToolResult", `"isError":true`)
			ask("resources/list", "", "ListResourcesResult", "notes://vault", "sessions://latest")
			ask("resources/templates/list", "", "ListResourceTemplatesResult", "notes://note/{title}")
			for _, uri := range []string{"notes://note/plans%2FNext%20week", "notes://note/plans/Next week"} {
				ask("resources/read", `"uri":"`+uri+`",`, "ReadResourceResult", "Ship it", uri)
			}
			ask("prompts/list", "", "ListPromptsResult", `"close"`, `"resume"`, `"export"`)
			ask("prompts/get", `"name":"close",`, "GetPromptResult", "end_session")
			ask("prompts/get", `"name":"resume",`, "GetPromptResult", "resume_session")
		})
	}
}

// mcpSchema checks results against a revision's published schema, where the samples have it.
func mcpSchema(t *testing.T, revision string) func(definition string, result []byte) {
	if os.Getenv("CARRYOVER_SAMPLES") == "" || revision < "2025-06-18" {
		return func(string, []byte) {}
	}
	text, err := os.ReadFile(filepath.Join(os.Getenv("CARRYOVER_SAMPLES"), "schemas", "mcp", revision+".schema.json"))
	if err != nil {
		t.Fatal(err)
	}
	return func(definition string, result []byte) {
		t.Helper()
		var schema jsonschema.Schema
		var value any
		if err := errors.Join(json.Unmarshal(text, &schema), json.Unmarshal(result, &value)); err != nil {
			t.Fatal(err)
		}
		if schema.Ref = "#/$defs/" + definition; schema.Defs == nil {
			schema.Ref = "#/definitions/" + definition
		}
		resolved, err := schema.Resolve(nil)
		if err == nil {
			err = resolved.Validate(value)
		}
		if err != nil {
			t.Errorf("%s: %v\n%.500s", definition, err, result)
		}
	}
}
