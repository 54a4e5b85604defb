// Package terminal shows pages to a person, and asks questions. Only a terminal
// gets decoration, and no text that it is given can steer one.
package terminal

import (
	"cmp"
	"fmt"
	"os"
	"strings"
	"unicode"

	"github.com/jedib0t/go-pretty/v6/text"
	"golang.org/x/term"

	pb "github.com/carryover/carryover/proto/carryover/v1"
)

// Screen is what an output can show. Its zero value is a pipe.
type Screen struct {
	// Width and Height are 0 for anything but a terminal.
	Width, Height int
	// Decorated allows colours, progress bars and the pager.
	Decorated bool
}

// Of describes a file.
func Of(file *os.File) Screen {
	if !Is(file) {
		return Screen{}
	}
	width, height, _ := term.GetSize(int(file.Fd())) // some terminals do not know
	return Screen{Width: cmp.Or(max(width, 0), 80), Height: cmp.Or(max(height, 0), 24), Decorated: os.Getenv("NO_COLOR") == "" && text.ANSICodesSupported}
}

// Is reports whether a file is a terminal.
func Is(file *os.File) bool { return term.IsTerminal(int(file.Fd())) }

func (s Screen) isPipe() bool { return s.Width == 0 }

var palette = map[pb.Style]text.Colors{
	pb.Style_STYLE_STRONG:  {text.Bold},
	pb.Style_STYLE_FAINT:   {text.Faint},
	pb.Style_STYLE_NAME:    {text.FgCyan},
	pb.Style_STYLE_GOOD:    {text.FgGreen},
	pb.Style_STYLE_CAUTION: {text.FgYellow},
	pb.Style_STYLE_BAD:     {text.FgRed},
	pb.Style_STYLE_MATCH:   {text.Bold, text.FgYellow},
}

// Paint gives clean text a style.
func (s Screen) Paint(style pb.Style, clean string) string {
	colours := palette[style]
	if !s.Decorated || colours == nil || strings.TrimSpace(clean) == "" {
		return clean
	}
	return colours.EscapeSeq() + clean + text.EscapeReset
}

// steers is true of what moves the cursor, begins an escape sequence or reorders a line.
func steers(r rune) bool {
	return unicode.IsControl(r) && r != '\n' && r != '\t' || '\u202a' <= r && r <= '\u202e' || '\u2066' <= r && r <= '\u2069'
}

// Clean shows each character that would steer a terminal as U+FFFD.
func Clean(raw string) string {
	return strings.Map(func(r rune) rune {
		if steers(r) {
			return unicode.ReplacementChar
		}
		return r
	}, strings.ReplaceAll(raw, "\r\n", "\n"))
}

// OneLine is Clean, with one space for each run of white space.
func OneLine(raw string) string { return Clean(strings.Join(strings.Fields(raw), " ")) }

// Text is a user's text as it may be written. A pipe gets every byte.
func (s Screen) Text(raw string) string {
	if s.isPipe() || raw == "" {
		return raw
	}
	return strings.TrimSuffix(Clean(raw), "\n") + "\n"
}

// JSON escapes, for a terminal, the control characters that JSON allows in a string.
func (s Screen) JSON(encoded string) string {
	if s.isPipe() {
		return encoded
	}
	var escaped strings.Builder
	for _, r := range encoded {
		if steers(r) {
			fmt.Fprintf(&escaped, `\u%04x`, r)
		} else {
			escaped.WriteRune(r)
		}
	}
	return escaped.String()
}
