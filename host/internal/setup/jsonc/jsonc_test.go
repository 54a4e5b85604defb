package jsonc

import (
	"strings"
	"testing"
)

func TestAppendFollowsTheLayout(t *testing.T) {
	for name, c := range map[string]struct{ before, after string }{
		"empty":          {"{}", "{\n  \"k\": [\n    1\n  ]\n}"},
		"one line":       {`{"a":1}`, `{"a":1,"k":[1]}`},
		"tabs":           {"{\n\t\"a\": 1\n}", "{\n\t\"a\": 1,\n\t\"k\": [\n\t\t1\n\t]\n}"},
		"trailing comma": {"{\n \"a\": 1,\n}", "{\n \"a\": 1,\n \"k\": [\n  1\n ],\n}"},
		"line comment":   {"{\n \"a\": 1 // why /*\n}", "{\n \"a\": 1, // why /*\n \"k\": [\n  1\n ]\n}"},
		"block comment":  {"{\n \"a\": 1 /* x\ny */\n}", "{\n \"a\": 1, /* x\ny */\n \"k\": [\n  1\n ]\n}"},
		"final comment":  {`{"a":1} // end`, `{"a":1,"k":[1]} // end`},
	} {
		doc, err := Parse(c.before, "\n")
		if err == nil {
			err = doc.Append(nil, "k", []int{1})
		}
		if err != nil || doc.String() != c.after {
			t.Errorf("%s: got %q, %v; want %q", name, doc, err, c.after)
		}
	}
}

func TestRemoveKeepsCommentsAndNeighbours(t *testing.T) {
	for before, after := range map[string]string{
		"{\n  \"k\": 1,\n  \"b\": 2\n}":            "{\n  \"b\": 2\n}",
		"{\n  // why\n  \"k\": 1, \"b\": 2\n}":     "{\n  // why\n   \"b\": 2\n}",
		"{\n  \"a\": 1, // why\n  \"k\": 1}":       "{\n  \"a\": 1 // why\n  }",
		`{"a": 1, "k": 1 /* why */, "b": 2}`:       `{"a": 1, /* why */ "b": 2}`,
		"{\n  \"a\": 1,\n  \"k\": 1 // why\n}":     "{\n  \"a\": 1 // why\n}",
		"{\r\n  \"a\": 1,\r\n  \"k\": 1\r\n}\r\n":  "{\r\n  \"a\": 1\r\n}\r\n",
		`{"k": "shadowed", "b": 2, "k": "in use"}`: `{"k": "shadowed", "b": 2}`,
	} {
		doc, err := Parse(before, "\n")
		if err == nil {
			err = doc.Remove(Path{"k"})
		}
		if err != nil || doc.String() != after {
			t.Errorf("from %q: got %q, %v; want %q", before, doc, err, after)
		}
	}
}

func TestFaultsNameTheLine(t *testing.T) {
	for _, text := range []string{"{\n\"a\" 1}", "{\n\"a\": 1", "\n" + strings.Repeat("[", 1<<20)} {
		if _, err := Parse(text, "\n"); err == nil || !strings.HasPrefix(err.Error(), "line 2") {
			t.Errorf("%.12q: %v", text, err)
		}
	}
}

func FuzzRemoveUndoesAppend(f *testing.F) {
	for _, seed := range []string{`{"a":1}`, "{\n\t\"a\": [], // x\n}", "[1 /* a */ , ]", "{ // a\n}", "[\r\n1\r\n]", "[// a\n1]"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		doc, err := Parse(text, "\n")
		if err != nil || doc.Kind(nil) != Object && doc.Kind(nil) != Array {
			return
		}
		if _, blank := doc.Blank(nil); blank {
			return
		}
		added := Path{"k"}
		if doc.Kind(nil) == Array {
			added = Path{}.At(doc.Len(nil))
		}
		var value []int
		if err := doc.Append(nil, "k", []int{7}); err != nil || !doc.Decode(added, &value) || len(value) != 1 {
			t.Fatalf("appended: %q, %v", doc, err)
		}
		if err := doc.Remove(added); err != nil || doc.String() != text {
			t.Fatalf("got %q, %v; want %q", doc, err, text)
		}
	})
}
