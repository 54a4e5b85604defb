package registry

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"errors"
	"io"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/carryover/carryover/host/internal/jsonobject"
)

const mask = "[REDACTED]"

// shortestSecret keeps a placeholder such as "x" from garbling every message.
const shortestSecret = 6

// scrubber takes the values of secret settings out of what goes to and from plugins.
type scrubber struct {
	mu      sync.RWMutex
	secrets []string
}

func (s *scrubber) learn(secrets []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, secret := range secrets {
		if len(secret) >= shortestSecret && !slices.Contains(s.secrets, secret) {
			s.secrets = append(s.secrets, formsOf(secret)...)
			// One secret may be the start of another.
			slices.SortFunc(s.secrets, func(a, b string) int { return cmp.Or(len(b)-len(a), strings.Compare(a, b)) })
			s.secrets = slices.Compact(s.secrets)
		}
	}
}

// formsOf lists the ways in which a log may show a secret: line by line, without its "Bearer",
// as part of an address, quoted by the plugin and then again by hclog, or in base64.
func formsOf(secret string) []string {
	forms := slices.DeleteFunc(strings.Fields(secret), func(word string) bool { return len(word) < 16 })
	forms = append(forms, url.QueryEscape(secret), url.PathEscape(secret))
	inJSON, _ := json.Marshal(secret) // a string always can be
	for _, quoted := range []string{`"` + secret + `"`, strconv.Quote(secret), string(inJSON)} {
		form := quoted[1 : len(quoted)-1]
		forms = append(forms, form, strings.ReplaceAll(form, `"`, `\"`))
	}
	// In Basic authentication a secret follows a name, so it starts at any of three offsets.
	// The characters at its two ends also depend on its neighbours, and are left out.
	for _, encoding := range []*base64.Encoding{base64.StdEncoding, base64.URLEncoding} {
		for offset := range 3 {
			padded := append(make([]byte, offset), secret...)
			forms = append(forms, encoding.EncodeToString(padded)[(offset*8+5)/6:len(padded)*8/6])
		}
	}
	return forms
}

func (s *scrubber) text(text string) string {
	s.mu.RLock()
	defer s.mu.RUnlock()
	for _, secret := range s.secrets {
		text = strings.ReplaceAll(text, secret, mask)
	}
	return text
}

// arguments scrubs the texts and lists of texts in checked arguments, and
// reports whether any held a secret. They are decoded first, as JSON has
// several spellings of one text.
func (s *scrubber) arguments(arguments json.RawMessage) (scrubbed json.RawMessage, found bool) {
	clean := func(text string) string {
		without := s.text(text)
		found = found || without != text
		return without
	}
	fields, _ := jsonobject.Parse(arguments)
	for i, field := range fields {
		var text string
		var list []string
		if json.Unmarshal(field.Value, &text) == nil {
			fields[i].Value = jsonobject.Encode(clean(text))
		} else if json.Unmarshal(field.Value, &list) == nil {
			fields[i].Value = jsonobject.Encode(each(list, clean))
		}
	}
	return fields.Bytes(), found
}

// jsonString matches a string in JSON, with the colon that follows a key.
var jsonString = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`"(?:[^"\\]|\\.)*"\s*:?`) })

// result scrubs the texts of a result at any depth. Its keys and numbers stay.
func (s *scrubber) result(result json.RawMessage) json.RawMessage {
	if s.text(string(result)) == string(result) {
		return result
	}
	return jsonString().ReplaceAllFunc(result, func(literal []byte) []byte {
		var text string
		if json.Unmarshal(literal, &text) != nil {
			return literal
		}
		return jsonobject.Encode(s.text(text))
	})
}

// message scrubs, in place, the texts of a page or of a part of one.
func (s *scrubber) message(m protoreflect.Message) {
	m.Range(func(field protoreflect.FieldDescriptor, value protoreflect.Value) bool {
		switch {
		case field.IsList() && field.Message() != nil:
			for i := range value.List().Len() {
				s.message(value.List().Get(i).Message())
			}
		case field.Message() != nil:
			s.message(value.Message())
		case field.Kind() == protoreflect.StringKind && !field.IsList():
			m.Set(field, protoreflect.ValueOfString(s.text(value.String())))
		}
		return true
	})
}

// each replaces the texts by what clean makes of them.
func each(texts []string, clean func(string) string) []string {
	for i, text := range texts {
		texts[i] = clean(text)
	}
	return texts
}

func (s *scrubber) error(err error) error {
	if err != nil {
		if clean := s.text(err.Error()); clean != err.Error() {
			return errors.New(clean)
		}
	}
	return err
}

// writer scrubs each write, which for hclog is a whole line.
func (s *scrubber) writer(to io.Writer) io.Writer { return scrubbedWriter{s, to} }

type scrubbedWriter struct {
	*scrubber
	to io.Writer
}

func (w scrubbedWriter) Write(line []byte) (int, error) {
	_, err := io.WriteString(w.to, w.text(string(line)))
	return len(line), err
}
