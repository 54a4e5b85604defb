package sdk_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/carryover/carryover/sdk"
	"github.com/carryover/carryover/sdk/sdktest"
)

type settings struct {
	Greeting string `json:"greeting"`
	Dir      string `json:"dir" setting:"path,workspace"`
}

type call = sdk.Call[settings]

type input struct {
	Text string `json:"text"`
}

type output struct {
	Text  string   `json:"text"`
	Items []string `json:"items"`
	Rare  []string `json:"rare,omitzero"`
}

var entry = sdk.Entry{
	ID: "e1", Kind: "session", Title: "Títle", Time: time.Date(2026, 3, 4, 5, 6, 7, 0, time.UTC), Markdown: "# Body",
	Accomplishments: []string{"a"}, Decisions: []string{"d"}, Blockers: []string{"b"}, NextSteps: []string{"n"},
	FilesChanged: []string{"f"}, Branch: "main", Commit: "abc",
}

func tool(name string, run func(context.Context, *call, input) (string, error)) sdk.Tool[settings] {
	return sdk.NewTool(sdk.ToolSpec{Name: name}, func(ctx context.Context, c *call, in input) (output, error) {
		text, err := run(ctx, c, in)
		return output{Text: text}, err
	})
}

func TestMain(m *testing.M) {
	sdktest.Main(m, sdk.Plugin[settings]{
		Name:     "sample",
		Defaults: settings{Greeting: "Hello ", Dir: "kept"},
		Tools: []sdk.Tool[settings]{
			tool("greet", func(_ context.Context, c *call, in input) (string, error) { return c.Settings.Greeting + in.Text, nil }),
			tool("explode", func(context.Context, *call, input) (string, error) { panic("boom") }),
			tool("publish", func(_ context.Context, c *call, _ input) (string, error) {
				c.Progress(1, 2, "half \xff")
				return "", c.Publish(entry)
			}),
			tool("keep", func(ctx context.Context, c *call, in input) (string, error) {
				root, err := c.Open(c.Settings.Dir)
				if err != nil {
					return "", err
				}
				return "", root.Create(ctx, "a.md", []byte(in.Text))
			}),
		},
		Resources: []sdk.Resource[settings]{{
			URI: "sample://{name}", Name: "thing",
			Read: func(_ context.Context, _ *call, variables map[string]string) (string, error) {
				return "", fmt.Errorf("no %s: %w", variables["name"], fs.ErrNotExist)
			},
		}},
		Sink: &sdk.Sink[settings]{Deliver: func(_ context.Context, _ *call, a *sdk.Attempt) (sdk.Receipt, error) {
			switch a.Number {
			case 1:
				return sdk.Receipt{}, errors.Join(a.Save([]byte("half")), sdk.RetryAfter(errors.New("busy"), time.Minute))
			case 2:
				return sdk.Receipt{}, fmt.Errorf("deliver: %w", sdk.Permanent(errors.New("refused")))
			}
			received, err := json.Marshal(a.Entry)
			return sdk.Receipt{Location: string(a.Checkpoint), Fields: map[string]string{"entry": string(received)}}, err
		}},
	})
}

func TestToolGetsSettingsAndNeverSendsANullList(t *testing.T) {
	p := sdktest.Start(t, sdktest.Options{Settings: map[string]any{"greeting": "Salut "}})
	got := sdktest.Call[json.RawMessage](t, p, "greet", input{Text: "<Go>"})
	if want := `{"text":"Salut <Go>","items":[]}`; string(got) != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestPanicFailsOneCall(t *testing.T) {
	p := sdktest.Start(t, sdktest.Options{})
	if err := p.Call(t.Context(), "explode", input{}, nil); err == nil || !strings.Contains(err.Error(), "plugin sample has a bug (panic: boom)") {
		t.Errorf("error = %v", err)
	}
	if got := sdktest.Call[output](t, p, "greet", input{Text: "again"}); got.Text != "Hello again" {
		t.Errorf("next call gave %q", got.Text)
	}
}

func TestTextPastGRPCsDefaultLimit(t *testing.T) {
	text := strings.Repeat("x", 8<<20)
	if got := sdktest.Call[output](t, sdktest.Start(t, sdktest.Options{}), "greet", input{Text: text}); got.Text != "Hello "+text {
		t.Errorf("got %d bytes back", len(got.Text))
	}
}

func TestProgressAndEntriesArrive(t *testing.T) {
	p := sdktest.Start(t, sdktest.Options{})
	sdktest.Call[output](t, p, "publish", input{})
	if got := p.Progress(); !slices.Equal(got, []string{"half \uFFFD"}) {
		t.Errorf("progress = %q", got)
	}
	if got := p.Published(); len(got) != 1 || !reflect.DeepEqual(got[0].Entry, entry) {
		t.Errorf("published = %+v", got)
	}
}

func TestOnlyARelativeFolderNeedsAWorkspace(t *testing.T) {
	err := sdktest.Start(t, sdktest.Options{NoWorkspace: true}).Call(t.Context(), "keep", input{}, nil)
	if err == nil || !strings.Contains(err.Error(), "pass workspace") {
		t.Errorf("error = %v", err)
	}
	dir := t.TempDir()
	p := sdktest.Start(t, sdktest.Options{NoWorkspace: true, Settings: map[string]any{"dir": dir}})
	sdktest.Call[output](t, p, "keep", input{Text: "kept"})
	if got, err := os.ReadFile(filepath.Join(dir, "a.md")); string(got) != "kept" {
		t.Errorf("file = %q, %v", got, err)
	}
}

func TestMissingResource(t *testing.T) {
	_, err := sdktest.Start(t, sdktest.Options{}).Read(t.Context(), "thing", map[string]string{"name": "ghost"})
	if !errors.Is(err, fs.ErrNotExist) || !strings.Contains(err.Error(), "no ghost") {
		t.Errorf("error = %v", err)
	}
}

func TestDeliveryKeepsCheckpointAndKindOfFailure(t *testing.T) {
	p := sdktest.Start(t, sdktest.Options{})
	attempt := &sdk.Attempt{Entry: entry}
	if _, err := p.Deliver(t.Context(), attempt); sdk.IsPermanent(err) || sdk.RetryDelay(err) != time.Minute {
		t.Errorf("first attempt: %v", err)
	}
	if _, err := p.Deliver(t.Context(), attempt); !sdk.IsPermanent(err) {
		t.Errorf("second attempt: %v", err)
	}
	receipt, err := p.Deliver(t.Context(), attempt)
	if want, _ := json.Marshal(entry); err != nil || receipt.Location != "half" || receipt.Fields["entry"] != string(want) {
		t.Errorf("third attempt: %+v, %v", receipt, err)
	}
}
