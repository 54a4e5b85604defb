package setup

import (
	"fmt"
	"strings"

	"github.com/carryover/carryover/host/internal/setup/jsonc"
)

// jsonFile is a client's JSON file, whose containers come and go with the
// entries that init puts in them.
type jsonFile struct {
	*jsonc.Document
	page page
}

func parseJSON(text, lineEnd string) (*jsonc.Document, error) {
	if strings.TrimSpace(text) == "" {
		text = "{}" + lineEnd
	}
	doc, err := jsonc.Parse(text, lineEnd)
	if err == nil && doc.Kind(nil) != jsonc.Object {
		err = fmt.Errorf("line %d: the file is not a JSON object", doc.Line(nil))
	}
	return doc, err
}

// editJSON makes an edit of a text from one of its parse.
func editJSON(change func(jsonFile) error) edit {
	return func(d *draft) error {
		doc, err := parseJSON(d.text, d.lineEnd)
		if err != nil {
			return err
		}
		before := doc.String()
		if err := change(jsonFile{doc, d.page}); err != nil || doc.String() == before {
			return err
		}
		if strings.TrimSpace(d.text) == "" {
			d.page.take(place(nil)) // those braces were not the user's
		}
		if _, blank := doc.Blank(nil); blank {
			original, noted := d.page.take(place(nil))
			if noted {
				err = doc.ReplaceText(nil, original)
			} else if strings.Trim(doc.String(), "{} \t\r\n") == "" {
				d.text = ""
				return nil
			}
		}
		d.text = doc.String()
		return err
	}
}

func place(path jsonc.Path) string { return "/" + strings.Join(path, "/") }

// add appends value to the container of that kind at path, creating the
// objects on the way.
func (f jsonFile) add(path jsonc.Path, kind jsonc.Kind, name string, value any) error {
	switch found := f.Kind(path); {
	case found == jsonc.Missing:
		var empty any = struct{}{}
		if kind == jsonc.Array {
			empty = []string{}
		}
		if err := f.add(path.Parent(), jsonc.Object, path[len(path)-1], empty); err != nil {
			return err
		}
		f.page.take(place(path))
	case found != kind:
		want := map[jsonc.Kind]string{jsonc.Object: "an object", jsonc.Array: "a list"}[kind]
		return fmt.Errorf("line %d: %q should be %s", f.Line(path), path, want)
	default:
		if text, blank := f.Blank(path); blank {
			f.page.note(place(path), text)
		}
	}
	return f.Append(path, name, value)
}

// remove takes out the value at path, and the containers that only it needed.
func (f jsonFile) remove(path jsonc.Path) error {
	if err := f.Remove(path); err != nil {
		return err
	}
	parent := path.Parent()
	if _, blank := f.Blank(parent); !blank || len(parent) == 0 {
		return nil
	}
	if original, noted := f.page.take(place(parent)); noted {
		return f.ReplaceText(parent, original)
	}
	return f.remove(parent)
}
