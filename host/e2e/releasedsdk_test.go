package e2e

import (
	"fmt"
	"go/importer"
	"go/token"
	"go/types"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/carryover/carryover/host/e2e/rig"
	"github.com/carryover/carryover/host/e2e/scratch"
)

// parameterName matches what a signature may change without breaking a caller.
var parameterName = regexp.MustCompile(`(\(|, )\w+ ([^\s,)])`)

// sdkFacts has a line for each exported name, field and method of the SDK in a checkout.
func sdkFacts(w *rig.World, checkout string) (facts []string) {
	list := exec.Command("go", "list", "-export", "-f", "{{.ImportPath}}\t{{.Export}}", "./sdk/...")
	list.Dir, list.Env = checkout, slices.Concat(w.Env, goEnvironment(w))
	listed, err := list.Output()
	w.Must(err)
	for line := range strings.Lines(string(listed)) {
		path, compiled, _ := strings.Cut(strings.TrimSpace(line), "\t")
		open := func(string) (io.ReadCloser, error) { return os.Open(compiled) }
		imported, err := importer.ForCompiler(token.NewFileSet(), "gc", open).Import(path)
		w.Must(err)
		for _, name := range imported.Scope().Names() {
			if object := imported.Scope().Lookup(name); object.Exported() {
				for _, fact := range factsOf(object) {
					facts = append(facts, strings.TrimPrefix(path, scratch.Module+"/")+"."+name+fact)
				}
			}
		}
	}
	return facts
}

func factsOf(object types.Object) (facts []string) {
	spell := func(of types.Type) string {
		return " " + parameterName.ReplaceAllString(types.TypeString(of, (*types.Package).Name), "$1$2")
	}
	if constant, is := object.(*types.Const); is {
		return []string{spell(object.Type()) + " = " + constant.Val().ExactString()}
	}
	if _, is := object.(*types.TypeName); !is {
		return []string{spell(object.Type())}
	}
	if fields, is := object.Type().Underlying().(*types.Struct); is {
		facts = append(facts, " struct")
		for i := range fields.NumFields() {
			if field := fields.Field(i); field.Exported() {
				facts = append(facts, "."+field.Name()+spell(field.Type()))
			}
		}
	} else {
		// An interface stands whole, as one more method would break those who implement it.
		facts = append(facts, spell(object.Type().Underlying()))
	}
	for method := range types.NewMethodSet(types.NewPointer(object.Type())).Methods() {
		if method.Obj().Exported() {
			facts = append(facts, "."+method.Obj().Name()+spell(method.Type()))
		}
	}
	return facts
}

// guidePlugin is the whole plugin that a checkout's manual shows, with its test.
func guidePlugin(w *rig.World, checkout string) *txtar.Archive {
	blocks := strings.Split(w.Read(filepath.Join(checkout, "docs/plugins.md")), "```go\npackage main\n")[1:]
	plugin := &txtar.Archive{}
	for i, block := range blocks {
		code, _, _ := strings.Cut(block, "```")
		name := []string{"main.go", "main_test.go", "text.go"}[i]
		plugin.Files = append(plugin.Files, txtar.File{Name: name, Data: fmt.Appendf(nil, "package main\n%s", code)})
	}
	return plugin
}

func TestTheSDKOfAReleaseHasOnlyGrown(t *testing.T) {
	t.Parallel()
	current := sdkFacts(rig.New(t), "../..")
	eachRelease(t, "sdk.txt", func(t *testing.T, data []byte) {
		for fact := range strings.Lines(string(data)) {
			if !slices.Contains(current, strings.TrimSpace(fact)) {
				t.Errorf("the SDK no longer has this: %s", fact)
			}
		}
	})
}

func TestThePluginInAReleasesManualStillWorks(t *testing.T) {
	t.Parallel()
	eachRelease(t, "plugin.txtar", func(t *testing.T, data []byte) {
		wantJournalWorks(t, rig.New(t), txtar.Parse(data))
	})
}
