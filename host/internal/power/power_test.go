package power

import (
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"
	"go.yaml.in/yaml/v3"

	"github.com/carryover/carryover/sdk/safefile"
)

func folder(t *testing.T) *safefile.Root {
	t.Helper()
	root, err := safefile.New(filepath.Join(t.TempDir(), "my power"), t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	return root
}

// installed returns the path of a stand-in host among the named files.
func installed(t *testing.T, names ...string) string {
	t.Helper()
	dir := t.TempDir()
	for _, name := range names {
		if err := os.WriteFile(filepath.Join(dir, name), []byte("program "+name), 0o755); err != nil {
			t.Fatal(err)
		}
	}
	return filepath.Join(dir, names[0])
}

func export(t *testing.T, dir *safefile.Root, program string) *safefile.Root {
	t.Helper()
	if _, err := Export(t.Context(), dir, program); err != nil {
		t.Fatal(err)
	}
	return dir
}

func read(t *testing.T, dir *safefile.Root, name string) []byte {
	t.Helper()
	data, err := dir.ReadFile(name)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func decodeStrictly(t *testing.T, data []byte, target any) {
	t.Helper()
	decoder := json.NewDecoder(strings.NewReader(string(data)))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(target); err != nil {
		t.Fatal(err)
	}
}

func command(t *testing.T, dir *safefile.Root) string {
	t.Helper()
	var config struct {
		Schema  string `json:"$schema"`
		Servers map[string]struct {
			Type, Command string
			Args          []string
		} `json:"mcpServers"`
	}
	decodeStrictly(t, read(t, dir, "mcp.json"), &config)
	server := config.Servers["carryover"]
	if config.Schema != "https://agent-plugins.org/schemas/1.0.0/mcp.schema.json" || server.Type != "stdio" {
		t.Errorf("mcp.json = %+v", config)
	}
	return server.Command
}

func TestManifestHasWhatKiroNeeds(t *testing.T) {
	var manifest struct {
		Schema                              string `json:"$schema"`
		Name, Version, Description, License string
		Author                              struct{ Name string }
		Keywords                            []string
	}
	decodeStrictly(t, read(t, export(t, folder(t), ""), "plugin.json"), &manifest)
	if manifest.Name != "carryover" || manifest.Version == "" || manifest.Description == "" || manifest.Author.Name == "" ||
		manifest.Schema != "https://agent-plugins.org/schemas/1.0.0/plugin.schema.json" {
		t.Errorf("plugin.json = %+v", manifest)
	}
	for _, keyword := range []string{"context", "tokens", "session", "export session", "resume session"} {
		if !slices.Contains(manifest.Keywords, keyword) {
			t.Errorf("the keyword %q is missing", keyword)
		}
	}
}

func TestValidAgainstThePublishedSchemas(t *testing.T) {
	samples := os.Getenv("CARRYOVER_SAMPLES")
	if samples == "" {
		t.Skip("CARRYOVER_SAMPLES is not set")
	}
	for _, program := range []string{"", installed(t, "carryover", "carryover-plugin-notes")} {
		dir := export(t, folder(t), program)
		for _, name := range []string{"plugin", "mcp"} {
			text, err := os.ReadFile(filepath.Join(samples, "schemas", "agent-plugins-1.0.0", name+".schema.json"))
			if err != nil {
				t.Fatal(err)
			}
			// Go has no lookahead. It forbids "--" and ".." in the name, which is held exactly above.
			text = []byte(strings.Replace(string(text), `(?!.*(?:--|\\.\\.))`, "", 1))
			var schema jsonschema.Schema
			var document any
			decodeStrictly(t, text, &schema)
			decodeStrictly(t, read(t, dir, name+".json"), &document)
			resolved, err := schema.Resolve(nil)
			if err != nil {
				t.Fatal(err)
			}
			if err := resolved.Validate(document); err != nil {
				t.Errorf("%s.json: %v", name, err)
			}
		}
	}
}

func TestSkillsFollowTheAgentSkillsRules(t *testing.T) {
	dir := export(t, folder(t), "")
	entries, err := dir.ReadDir("skills")
	if err != nil {
		t.Fatal(err)
	}
	var names []string
	for _, entry := range entries {
		names = append(names, entry.Name())
		parts := strings.SplitN(string(read(t, dir, "skills/"+entry.Name()+"/SKILL.md")), "---\n", 3)
		if len(parts) != 3 || parts[0] != "" {
			t.Fatalf("%s has no front matter", entry.Name())
		}
		var front struct{ Name, Description, License string }
		decoder := yaml.NewDecoder(strings.NewReader(parts[1]))
		decoder.KnownFields(true)
		if err := decoder.Decode(&front); err != nil {
			t.Fatalf("%s: %v", entry.Name(), err)
		}
		if front.Name != entry.Name() || len(front.Name) > 64 || !regexp.MustCompile(`^[a-z0-9]+(-[a-z0-9]+)*$`).MatchString(front.Name) {
			t.Errorf("%s is named %q", entry.Name(), front.Name)
		}
		if !strings.Contains(front.Description, "Use ") || len(front.Description) > 1024 {
			t.Errorf("%s must say when to use it, in 1,024 characters: %q", entry.Name(), front.Description)
		}
		if lines := strings.Count(parts[2], "\n"); lines >= 500 {
			t.Errorf("%s has %d lines", entry.Name(), lines)
		}
	}
	if want := []string{"context-export", "session-close", "session-resume"}; !slices.Equal(names, want) {
		t.Errorf("skills = %v, want %v", names, want)
	}
}

func TestInstructionsNameEachSteeringFile(t *testing.T) {
	dir := export(t, folder(t), "")
	steering, err := dir.ReadDir("dev.kiro/steering")
	if err != nil {
		t.Fatal(err)
	}
	for _, file := range steering {
		if !strings.Contains(string(read(t, dir, "dev.kiro/INSTRUCTIONS.md")), file.Name()) {
			t.Errorf("Kiro reads %s only on demand, and nothing names it", file.Name())
		}
	}
}

func TestProgramsInsideThenOnPath(t *testing.T) {
	dir := export(t, folder(t), installed(t, "carryover", "carryover-plugin-notes", "unrelated"))
	if got := command(t, dir); got != "./bin/carryover" {
		t.Errorf("command = %q", got)
	}
	entries, _ := dir.ReadDir("bin")
	if len(entries) != 2 || string(read(t, dir, "bin/carryover-plugin-notes")) != "program carryover-plugin-notes" {
		t.Errorf("bin holds %v", entries)
	}
	if info, _ := dir.Stat("bin/carryover"); runtime.GOOS != "windows" && info.Mode()&0o111 == 0 {
		t.Errorf("mode = %v", info.Mode())
	}

	export(t, dir, "")
	if _, err := dir.Stat("bin"); err == nil || command(t, dir) != "carryover" {
		t.Errorf("the programs stayed: command = %q", command(t, dir))
	}
	if got := command(t, export(t, dir, installed(t, "carryover.exe", "carryover-plugin-notes.exe"))); got != "./bin/carryover.exe" {
		t.Errorf("command = %q", got)
	}
}

func TestRefusals(t *testing.T) {
	dir := folder(t)
	if _, err := Export(t.Context(), dir, installed(t, "carryover")); err == nil || !strings.Contains(err.Error(), "no plugins") {
		t.Errorf("without plugins: %v", err)
	}
	theirs := `{"name": "another"}`
	if err := dir.Create(t.Context(), "plugin.json", []byte(theirs)); err != nil {
		t.Fatal(err)
	}
	if _, err := Export(t.Context(), dir, ""); err == nil || string(read(t, dir, "plugin.json")) != theirs {
		t.Errorf("over another plugin: %v", err)
	}
}
