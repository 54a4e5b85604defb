package setup

import (
	"bytes"
	"flag"
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/carryover/carryover/configs/clients"
	"github.com/carryover/carryover/sdk/safefile"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1") // the command line may still choose another
	_ = flag.Set("rapid.checks", "500")
	m.Run()
}

func oneOf(t *rapid.T, choices ...string) string { return rapid.SampledFrom(choices).Draw(t, "choice") }

// container writes items with any spacing, comments and trailing comma.
func container(t *rapid.T, brackets string, items []string) string {
	gap := func() string {
		return oneOf(t, "", "", " ", "\n", "\n  ", "\n\t", "  \n\n    ", " // a, }\n", "/* b\n// */", "\n  // c /*\n  ")
	}
	text := brackets[:1]
	for i, item := range items {
		text += gap() + item + oneOf(t, "", "", "", gap())
		if i < len(items)-1 || rapid.Bool().Draw(t, "comma") {
			text += ","
		}
	}
	return text + gap() + brackets[1:]
}

func some(t *rapid.T, items ...string) []string {
	return rapid.Permutation(items).Draw(t, "order")[:rapid.IntRange(0, len(items)).Draw(t, "count")]
}

func jsonSettings(t *rapid.T, client *clients.Client) string {
	list := func() string {
		return container(t, "[]", some(t, `{"command": "date"}`, `{"hooks": []}`, `{"hooks": [{"command": "a // b"}]}`))
	}
	members := []string{`"theme": "é\u00e9"`, `"version": 1`, `"n": 1.50`, `"$schema": "s"`,
		`"permissions": ` + container(t, "{}", some(t, `"deny": []`, `"allow": `+container(t, "[]", some(t, `"Bash"`, `"mcp__db"`)))),
		fmt.Sprintf("%q: %s", client.Server.Key, container(t, "{}", some(t, `"db": {"command": "db"}`, `"web": {}`)))}
	if client.Hooks != nil && client.Hooks.Shape == clients.Triggered {
		members = append(members, `"hooks": `+list())
	} else if client.Hooks != nil {
		events := []string{`"Stop": ` + list()}
		for _, event := range client.Hooks.Events() {
			events = append(events, fmt.Sprintf("%q: %s", event, list()))
		}
		members = append(members, `"hooks": `+container(t, "{}", some(t, events...)))
	}
	return oneOf(t, "", "// top\n") + container(t, "{}", some(t, members...)) + oneOf(t, "", "\n", "\n// end")
}

func tomlSettings(t *rapid.T) string {
	parts := append(some(t, "model = 'x'", "# why", "", "text = '''\n[mcp_servers.carryover]\n'''"),
		some(t, "[mcp_servers.db]\ncommand = \"db\" # why", "[tui]", "\n# end", "[[hooks.Stop]]\na = [\n 1,\n]", "  ")...)
	return strings.Join(parts, "\n") + oneOf(t, "", "\n", "\n\n")
}

func TestRemoveGivesBackTheOriginalBytes(t *testing.T) {
	m := Machine{Workspace: "/work", Program: "/my tools/carryover", Needs: Needs{ReadOnlyTools: []string{"read", "list"}}}
	m.Getenv = func(string) string { return "" }
	rapid.Check(t, func(t *rapid.T) {
		client := rapid.SampledFrom(clients.All()).Draw(t, "client")
		l := m.launch(client, Options{Team: rapid.Bool().Draw(t, "team")})
		add, remove := task{edits: []edit{l.serverEdit(false)}}, task{edits: []edit{l.serverEdit(true)}}
		var text string
		if client == clients.Codex {
			text = tomlSettings(t)
		} else if text = jsonSettings(t, client); client.Hooks != nil && client.Hooks.Shape != clients.Module {
			add.edits, remove.edits = append(add.edits, l.hooksEdit(false)), append(remove.edits, l.hooksEdit(true))
		}
		if client.Allow != nil {
			add.edits, remove.edits = append(add.edits, l.allowEdit(false)), append(remove.edits, l.allowEdit(true))
		}
		original := []byte(oneOf(t, "", "\uFEFF") + strings.ReplaceAll(text, "\n", oneOf(t, "\n", "\r\n")))

		notes := page{places: map[string]string{}}
		added, err := add.apply(original, notes)
		if err != nil {
			t.Fatalf("%q: %v", original, err)
		}
		if servers, err := serversIn(client, safefile.Decode(added).Body); err != nil || servers[serverName].Command != l.program {
			t.Fatalf("%q has no server: %v", added, err)
		}
		if again, err := add.apply(added, notes); err != nil || !bytes.Equal(again, added) {
			t.Fatalf("a second run made %q of %q: %v", again, added, err)
		}
		if removed, err := remove.apply(added, notes); err != nil || removed == nil || !bytes.Equal(removed, original) {
			t.Fatalf("%q became %q and then %q: %v", original, added, removed, err)
		}
	})
}

// FuzzEdits holds that whatever a file is, an addition is refused or can be undone.
func FuzzEdits(f *testing.F) {
	for _, seed := range []string{`{"hooks": {"SessionStart": []}}`, "[mcp_servers.db]\ncommand = 'db'", "plugins:\n  notes: {}\n"} {
		f.Add([]byte(seed))
	}
	m := Machine{Program: "/bin/carryover"}
	gemini, _ := clients.Named("gemini")
	codex, _ := clients.Named("codex")
	g, c := m.launch(gemini, Options{}), m.launch(codex, Options{})
	f.Fuzz(func(t *testing.T, original []byte) {
		for _, pair := range [][2]edit{
			{g.serverEdit(false), g.serverEdit(true)}, {g.hooksEdit(false), g.hooksEdit(true)},
			{c.serverEdit(false), c.serverEdit(true)}, {addViews, removeViews},
		} {
			notes := page{places: map[string]string{}}
			added, err := task{edits: pair[:1]}.apply(original, notes)
			if err != nil || bytes.Contains(original, []byte(serverName)) {
				continue
			}
			if removed, err := (task{edits: pair[1:]}).apply(added, notes); err != nil || !bytes.Equal(removed, original) {
				t.Fatalf("%q became %q and then %q: %v", original, added, removed, err)
			}
		}
	})
}
