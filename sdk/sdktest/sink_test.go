package sdktest_test

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/carryover/carryover/sdk"
	"github.com/carryover/carryover/sdk/sdktest"
)

type journalSettings struct {
	Dir  string `json:"dir"`
	Key  string `json:"key" setting:"secret"`
	Flaw string `json:"flaw"`
}

func TestMain(m *testing.M) {
	sdktest.Main(m, sdk.Plugin[journalSettings]{
		Name: "journal", Sink: &sdk.Sink[journalSettings]{Needs: [][]string{{"dir"}}, Deliver: writeJournal},
	})
}

// writeJournal keeps the contract, but for the flaw that its settings name.
func writeJournal(_ context.Context, call *sdk.Call[journalSettings], attempt *sdk.Attempt) (sdk.Receipt, error) {
	name, text, state := attempt.Entry.ID, attempt.Entry.Markdown, "written"
	switch call.Settings.Flaw {
	case "writes again":
		name += fmt.Sprint("-", attempt.Number)
	case "trusts its checkpoint alone":
		if attempt.Checkpoint != nil {
			return sdk.Receipt{}, nil
		}
		name += fmt.Sprint("-", attempt.Number)
	case "gives up after a crash":
		if attempt.Number > 1 {
			return sdk.Receipt{}, nil
		}
	case "goes by content":
		name = strings.Fields(text)[2]
	case "cuts text":
		text = text[:len(text)/2]
	case "stores its key":
		state = call.Settings.Key
	}
	if call.Settings.Flaw != "trusts its checkpoint alone" {
		if err := attempt.Save([]byte(state)); err != nil {
			return sdk.Receipt{}, err
		}
	}
	err := os.WriteFile(filepath.Join(call.Settings.Dir, name), []byte(text), 0o600)
	switch {
	case err != nil && call.Settings.Flaw == "hides an outage":
		return sdk.Receipt{}, nil // this is the flaw
	case err != nil && call.Settings.Flaw == "despairs in an outage":
		return sdk.Receipt{}, sdk.Permanent(err)
	}
	return sdk.Receipt{Location: name}, errors.Join(err, attempt.Save([]byte(state)))
}

func TestJournal(t *testing.T) {
	sdktest.Sink(t, func(t *testing.T) sdktest.Destination {
		dir := filepath.Join(t.TempDir(), "journal")
		must := func(err error) {
			if err != nil {
				t.Fatal(err)
			}
		}
		must(os.Mkdir(dir, 0o700))
		return sdktest.Destination{
			Options: sdktest.Options{Settings: map[string]any{"dir": dir, "key": "open sesame", "flaw": os.Getenv("JOURNAL_FLAW")}},
			Text: func() (all string) {
				names, err := fs.Glob(os.DirFS(dir), "*")
				must(err)
				for _, name := range names {
					text, err := os.ReadFile(filepath.Join(dir, name))
					must(err)
					all += string(text)
				}
				return all
			},
			SetDown: func(down bool) {
				if down {
					must(os.Remove(dir))
				} else {
					must(os.Mkdir(dir, 0o700))
				}
			},
		}
	})
}

func TestWrongSinksFail(t *testing.T) {
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	for flaw, complaint := range map[string]string{
		"writes again":                "arrived 2 times, want once",
		"trusts its checkpoint alone": "arrived 2 times, want once",
		"gives up after a crash":      "arrived 0 times, want once",
		"goes by content":             "the same text arrived 1 times",
		"cuts text":                   "arrived 0 times, want once",
		"stores its key":              "holds the secret setting key",
		"hides an outage":             "an outage must be an error",
		"despairs in an outage":       "an outage must be an error",
	} {
		t.Run(flaw, func(t *testing.T) {
			suite := exec.CommandContext(t.Context(), self, "-test.run=^TestJournal$")
			suite.Env = append(os.Environ(), "JOURNAL_FLAW="+flaw)
			if output, err := suite.CombinedOutput(); err == nil || !strings.Contains(string(output), complaint) {
				t.Errorf("the suite ended with %v, want a failure that says %q:\n%s", err, complaint, output)
			}
		})
	}
}
