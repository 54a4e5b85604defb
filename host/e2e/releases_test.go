package e2e

import (
	"flag"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/rogpeppe/go-internal/txtar"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/reflect/protodesc"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/descriptorpb"

	"github.com/carryover/carryover/host/e2e/rig"
	"github.com/carryover/carryover/plugins/notion/notiontest"
	pb "github.com/carryover/carryover/proto/carryover/v1"
)

// Each folder under releases has what one release stored and offered. It is never edited.
var releases = filepath.Join("testdata", "releases")

const frozenPage = "11111111-2222-3333-4444-555555555555"

var (
	freezeAs   = flag.String("freeze", "", "write the fixtures that the release with this `version` lacks")
	freezeFrom = flag.String("freeze.from", "../..", "that release's `checkout`, whose programs CARRYOVER_TEST_BIN must then name")
)

func eachRelease(t *testing.T, fixture string, test func(t *testing.T, data []byte)) {
	folders, err := os.ReadDir(releases)
	if len(folders) == 0 {
		t.Fatalf("no release's fixtures: %v", err)
	}
	for _, folder := range folders {
		t.Run(folder.Name(), func(t *testing.T) {
			data, err := os.ReadFile(filepath.Join(releases, folder.Name(), fixture))
			if err != nil {
				t.Fatal(err)
			}
			test(t, data)
		})
	}
}

// placeholders pairs what differs from run to run with its name in a fixture.
func placeholders(w *rig.World, notion *notiontest.Server) []string {
	return []string{filepath.ToSlash(w.Dir), "$WORLD", notion.URL, "$NOTION", notion.Token, "$TOKEN"}
}

// archive holds the files of a world, but git's, whose names begin with one of the prefixes.
func archive(w *rig.World, notion *notiontest.Server, prefixes ...string) *txtar.Archive {
	files, stored, general := w.Files(w.Dir), &txtar.Archive{}, strings.NewReplacer(placeholders(w, notion)...)
	for _, path := range slices.Sorted(maps.Keys(files)) {
		name := filepath.ToSlash(strings.TrimPrefix(path, w.Dir))[1:]
		if !strings.Contains(name, ".git/") && slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(name, prefix) }) {
			stored.Files = append(stored.Files, txtar.File{Name: name, Data: []byte(general.Replace(files[path]))})
		}
	}
	return stored
}

// restore writes an archive's files into another world.
func restore(w *rig.World, notion *notiontest.Server, archived []byte) {
	pairs := placeholders(w, notion)
	slices.Reverse(pairs)
	for _, file := range txtar.Parse(archived).Files {
		w.Write(filepath.Join(w.Dir, file.Name), strings.NewReplacer(pairs...).Replace(string(file.Data)))
	}
}

func TestFreezeRelease(t *testing.T) {
	if *freezeAs == "" {
		t.Skip("it runs with -freeze")
	}
	w := rig.New(t)
	dir, err := filepath.Abs(filepath.Join(releases, *freezeAs))
	w.Must(err)
	checkout, err := filepath.Abs(*freezeFrom)
	w.Must(err)
	for name, fixture := range map[string]func() string{
		"stored.txtar":  func() string { return string(txtar.Format(freezeStored(t))) },
		"memory.txtar":  func() string { return string(txtar.Format(freezeMemory(t))) },
		"tools.json":    func() string { return indented(w, listTools(w)) },
		"commands.json": func() string { return indented(w, freezeCommands(rig.New(t))) },
		"sdk.txt":       func() string { return strings.Join(sdkFacts(w, checkout), "\n") + "\n" },
		"plugin.txtar":  func() string { return string(txtar.Format(guidePlugin(w, checkout))) },
		"protocol.json": func() string {
			schema, err := protojson.MarshalOptions{Multiline: true}.Marshal(protodesc.ToFileDescriptorProto(pb.File_carryover_v1_plugin_proto))
			w.Must(err)
			return string(schema) + "\n"
		},
	} {
		t.Run(name, func(*testing.T) {
			if _, err := os.Stat(filepath.Join(dir, name)); os.IsNotExist(err) {
				w.Write(filepath.Join(dir, name), fixture())
			}
		})
	}
}

// freezeStored does some of every kind of work, and returns the files that hold it.
func freezeStored(t *testing.T) *txtar.Archive {
	w, notion := notionWorld(t)
	page := notion.AddPageAs(frozenPage)
	w.Configure("log_level: error\nplugins:\n  context: {limit: 400000}\n  notion: {token: " + notion.Token + ", base_url: '" + notion.URL + "'}\n" +
		"workspaces:\n  - path: " + w.Workspace + "\n    plugins:\n      notion: {page_id: " + page + "}\n")
	w.Write(".carryover.yaml", "plugins:\n  notes: {dir: docs/notes}\n")
	w.Write("CLAUDE.md", "- Keep amounts in whole cents.\n")
	w.Write(".agent-os/product/roadmap.md", "# Roadmap\n\n- [ ] CSV export\n- [ ] Refunds\n")
	w.Write(".agent-os/product/decisions.md", "# Decisions\n")
	w.OK("note", "create", "Queue", "Jobs wait in Redis.\n")
	w.OK("note", "update", "Queue", "Jobs wait in Postgres.\n")
	w.OK("export", "## Main Objective\n\nShip the billing service.\n", "--subject", "billing")
	w.OK("checkpoint", "Drafted the exporter.")
	notion.Inject(notiontest.OnWrites(map[int]notiontest.Fault{2: {Status: 403}}))
	_, document := notionParagraphs(150)
	w.Run("notion", document)
	notion.Inject(func(notiontest.Request) notiontest.Fault { return notiontest.Fault{Status: 409} })
	w.OK("end", "Implemented CSV export. Chose streaming because invoices are large. Next: add refunds.")
	return archive(w, notion, "project/", "home/.carryover/outbox/", "home/.carryover/config.yaml")
}

func TestWhatAReleaseStoredStillOpens(t *testing.T) {
	t.Parallel()
	eachRelease(t, "stored.txtar", func(t *testing.T, data []byte) {
		w := rig.New(t)
		notion := notiontest.Start()
		defer notion.Close()
		page := notion.AddPageAs(frozenPage)
		restore(w, notion, data)
		log := w.Read(".agent-os/session-summary.md")

		rig.Contains(t, w.OK("tokens", "a text", "--json"), "400000")
		w.OK("sync", "--check")
		rig.Contains(t, w.OK("resume"), "add refunds", "Chose streaming because invoices are large", "Drafted the exporter", "Ship the billing service")
		rig.Contains(t, w.OK("search", "why streaming"), "invoices are large")
		rig.Contains(t, w.OK("note", "read", "Queue"), "Jobs wait in Postgres.")
		rig.Contains(t, w.OK("load"), "Ship the billing service")

		// The document failed after its first hundred paragraphs, and the close is queued.
		for _, entry := range decode[[]struct{ ID, Status string }](w, []byte(w.OK("outbox", "list", "--json"))) {
			if entry.Status == "failed" {
				w.OK("outbox", "retry", entry.ID)
			}
		}
		w.OK("outbox", "flush")
		arrived := strings.Join(notion.Lines(page), "\n") + "\n"
		rig.Contains(t, arrived, "Paragraph 100\n", "Paragraph 149\n", "Implemented CSV export")
		rig.Lacks(t, arrived, "Paragraph 99\n")

		w.Write("CLAUDE.md", strings.Replace(w.Read("CLAUDE.md"), "whole cents", "whole pence", 1))
		w.OK("end", "Implemented refunds.")
		rig.Contains(t, w.Read(".agent-os/session-summary.md"), log, "Implemented refunds.")
		rig.Contains(t, w.Read("AGENTS.md"), "whole pence")
		rig.Lacks(t, w.Read("AGENTS.md"), "whole cents")
	})
}

func TestWhatAReleaseOfferedIsStillServed(t *testing.T) {
	t.Parallel()
	w := rig.New(t)
	current := map[string]definition{}
	for _, raw := range listTools(w) {
		tool := decode[definition](w, raw)
		current[tool.Name] = tool
	}
	eachRelease(t, "tools.json", func(t *testing.T, data []byte) {
		for _, old := range decode[[]definition](w, data) {
			now := current[old.Name]
			wantKept(t, old.Name+" input", old.InputSchema, now.InputSchema, true)
			wantKept(t, old.Name+" result", old.OutputSchema, now.OutputSchema, false)
		}
	})
}

// wantKept checks that an old caller's input is still valid, or that a result still has what it reads.
func wantKept(t *testing.T, place string, old, now *jsonschema.Schema, input bool) {
	t.Helper()
	if now == nil || old.Type != now.Type || !slices.Equal(old.Types, now.Types) {
		t.Errorf("%s is gone, or has another type", place)
		return
	}
	if input && now.Enum != nil && (old.Enum == nil || !subset(old.Enum, now.Enum)) {
		t.Errorf("%s took %v, and takes only %v", place, old.Enum, now.Enum)
	}
	if input && !subset(now.Required, old.Required) || !input && !subset(old.Required, now.Required) {
		t.Errorf("%s required %v, and requires %v", place, old.Required, now.Required)
	}
	for name, property := range old.Properties {
		wantKept(t, place+"."+name, property, now.Properties[name], input)
	}
	if old.Items != nil {
		wantKept(t, place+"[]", old.Items, now.Items, input)
	}
}

func subset[T comparable](part, whole []T) bool {
	return !slices.ContainsFunc(part, func(item T) bool { return !slices.Contains(whole, item) })
}

func TestTheProtocolOfAReleaseHasOnlyGrown(t *testing.T) {
	t.Parallel()
	current := wireFacts(pb.File_carryover_v1_plugin_proto)
	eachRelease(t, "protocol.json", func(t *testing.T, data []byte) {
		var described descriptorpb.FileDescriptorProto
		if err := protojson.Unmarshal(data, &described); err != nil {
			t.Fatal(err)
		}
		old, err := protodesc.NewFile(&described, nil)
		if err != nil {
			t.Fatal(err)
		}
		for _, fact := range wireFacts(old) {
			if !slices.Contains(current, fact) {
				t.Errorf("the protocol no longer has this: %s", fact)
			}
		}
	})
}

// wireFacts has a line for each field, enum value and method.
func wireFacts(file protoreflect.FileDescriptor) (facts []string) {
	enums := func(owner string, all []*descriptorpb.EnumDescriptorProto) {
		for _, enum := range all {
			for _, value := range enum.GetValue() {
				facts = append(facts, owner+"."+enum.GetName()+" "+value.String())
			}
		}
	}
	var messages func(owner string, all []*descriptorpb.DescriptorProto)
	messages = func(owner string, all []*descriptorpb.DescriptorProto) {
		for _, message := range all {
			name := owner + "." + message.GetName()
			for _, field := range message.GetField() {
				facts = append(facts, name+" "+field.String())
			}
			enums(name, message.GetEnumType())
			messages(name, message.GetNestedType())
		}
	}
	described := protodesc.ToFileDescriptorProto(file)
	enums(described.GetPackage(), described.GetEnumType())
	messages(described.GetPackage(), described.GetMessageType())
	for _, service := range described.GetService() {
		for _, method := range service.GetMethod() {
			facts = append(facts, service.GetName()+" "+method.String())
		}
	}
	return facts
}
