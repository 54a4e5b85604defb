package safefile

import (
	"bytes"
	"errors"
	"io"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// ErrNotUTF8 means that an edit was refused because it would damage the file.
var ErrNotUTF8 = errors.New("not UTF-8 text; save it as UTF-8 and try again")

const byteOrderMark = "\uFEFF"

// Text is a decoded file.
type Text struct {
	// Body is the text without its byte order mark. Line ends are as in the
	// file, and bytes that cannot be decoded are U+FFFD.
	Body string
	// UTF8 reports whether Encode(Body) gives the file back.
	UTF8 bool

	marked bool
}

// Decode reads data as UTF-8, or as what its byte order mark says.
func Decode(data []byte) Text {
	body, marked := bytes.CutPrefix(data, []byte(byteOrderMark))
	if utf8.Valid(body) {
		return Text{Body: string(body), UTF8: bytes.IndexByte(body, 0) < 0, marked: marked}
	}
	body, _, _ = transform.Bytes(unicode.BOMOverride(transform.Nop), data) // it replaces bad bytes and never fails
	return Text{Body: strings.ToValidUTF8(string(body), "\uFFFD"), marked: marked}
}

// NewReader is Decode for a stream.
func NewReader(r io.Reader) io.Reader {
	return transform.NewReader(r, unicode.BOMOverride(unicode.UTF8.NewDecoder()))
}

// LineEnd is "\r\n" when most of the file's lines end so, and otherwise "\n".
func (t Text) LineEnd() string {
	if 2*strings.Count(t.Body, "\r\n") > strings.Count(t.Body, "\n") {
		return "\r\n"
	}
	return "\n"
}

// Fit gives text that is to be inserted the file's line ends.
func (t Text) Fit(inserted string) string {
	return strings.ReplaceAll(strings.ReplaceAll(inserted, "\r\n", "\n"), "\n", t.LineEnd())
}

// Encode returns body as UTF-8, with a byte order mark if the file had one.
func (t Text) Encode(body string) []byte {
	if t.marked {
		body = byteOrderMark + body
	}
	return []byte(body)
}
