// Package manual checks that what README.md and docs/ refer to exists.
package manual

import (
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path"
	"regexp"
	"strings"
	"testing"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/text"
)

var (
	repository = os.DirFS("../..")

	notInAnchor = regexp.MustCompile(`[^\pL\pN_ -]`)
	testName    = regexp.MustCompile(`\b(?:Test|Fuzz|Benchmark)[A-Z]\w*`)
	testFunc    = regexp.MustCompile(`(?m)^func (` + testName.String() + `)\(`)
)

type page struct {
	anchors map[string]bool
	links   []string
	// tests are those named outside blocks of Go, which declare tests of their own.
	tests []string
}

func TestLinksResolve(t *testing.T) {
	pages := readManual(t)
	for name, p := range pages {
		for _, link := range p.links {
			address, err := url.Parse(link)
			if err != nil {
				t.Errorf("%s: %v", name, err)
				continue
			}
			if address.IsAbs() {
				continue
			}
			target := name
			if address.Path != "" {
				target = path.Join(path.Dir(name), address.Path)
			}
			if _, err := fs.Stat(repository, target); err != nil {
				t.Errorf("%s links to %s, which does not exist", name, link)
			} else if address.Fragment != "" && !pages[target].anchors[address.Fragment] {
				t.Errorf("%s links to %s, which is not a heading in the manual", name, link)
			}
		}
	}
}

func TestNamedTestsExist(t *testing.T) {
	declared := map[string]bool{}
	for _, folder := range []string{"configs", "host", "plugins", "proto", "sdk"} {
		err := fs.WalkDir(repository, folder, func(name string, _ fs.DirEntry, err error) error {
			if err != nil || !strings.HasSuffix(name, "_test.go") {
				return err
			}
			for _, match := range testFunc.FindAllSubmatch(read(t, name), -1) {
				declared[string(match[1])] = true
			}
			return nil
		})
		if err != nil {
			t.Fatal(err)
		}
	}
	for name, p := range readManual(t) {
		for _, test := range p.tests {
			if !declared[test] {
				t.Errorf("%s names %s, which does not exist", name, test)
			}
		}
	}
}

// readManual returns the pages by their paths in the repository.
func readManual(t *testing.T) map[string]page {
	t.Helper()
	names, err := fs.Glob(repository, "docs/*.md")
	if err != nil || len(names) == 0 {
		t.Fatalf("found no pages in docs: %v", err)
	}
	pages := map[string]page{}
	for _, name := range append(names, "README.md") {
		pages[name] = parse(read(t, name))
	}
	return pages
}

func parse(source []byte) page {
	p := page{anchors: map[string]bool{}}
	document := goldmark.New(goldmark.WithExtensions(extension.Table)).Parser().Parse(text.NewReader(source))
	walk(document, func(node ast.Node) {
		switch node := node.(type) {
		case *ast.Heading:
			p.addAnchor(plainText(node, source))
		case *ast.Link:
			p.links = append(p.links, string(node.Destination))
		case *ast.Image:
			p.links = append(p.links, string(node.Destination))
		case *ast.CodeSpan:
			p.tests = append(p.tests, testName.FindAllString(plainText(node, source), -1)...)
		case *ast.FencedCodeBlock:
			if string(node.Language(source)) != "go" {
				p.tests = append(p.tests, testName.FindAllString(string(node.Lines().Value(source)), -1)...)
			}
		}
	})
	return p
}

// addAnchor names a heading as GitHub does, which numbers any repeats.
func (p *page) addAnchor(heading string) {
	base := strings.ReplaceAll(notInAnchor.ReplaceAllString(strings.ToLower(heading), ""), " ", "-")
	anchor := base
	for n := 1; p.anchors[anchor]; n++ {
		anchor = fmt.Sprintf("%s-%d", base, n)
	}
	p.anchors[anchor] = true
}

func plainText(node ast.Node, source []byte) string {
	var all strings.Builder
	walk(node, func(node ast.Node) {
		if piece, ok := node.(*ast.Text); ok {
			all.Write(piece.Value(source))
		}
	})
	return all.String()
}

func walk(node ast.Node, visit func(ast.Node)) {
	visit(node)
	for child := node.FirstChild(); child != nil; child = child.NextSibling() {
		walk(child, visit)
	}
}

func read(t *testing.T, name string) []byte {
	t.Helper()
	data, err := fs.ReadFile(repository, name)
	if err != nil {
		t.Fatal(err)
	}
	return data
}
