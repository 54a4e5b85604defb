package transcript

import (
	"bufio"
	"context"
	"errors"
	"io"
	"unicode/utf8"
)

const (
	lineBuffer = 128 << 10
	// A record past maxRecord, usually an image or a dump, has each long string cut
	// to about maxString at either end, and is passed over if it is still twice too long.
	maxRecord = 4 << 20
	maxString = 64 << 10
)

// extent is the part of a source from start up to end.
type extent struct{ start, end Position }

// lines visits the lines that start in part, with their line ends. A long
// record is shortened, and a long line of text comes in pieces.
func (s *source) lines(ctx context.Context, part extent, visit func(line string, at extent)) error {
	if s.table != nil {
		return s.table.lines(ctx, part, visit)
	}
	// The byte before the start tells whether the start is that of a line.
	next := max(part.start-1, 0)
	skipping := part.start > 0
	r := bufio.NewReaderSize(s.from(next), lineBuffer)
	start := next
	var long shortener
	for start < part.end && ctx.Err() == nil {
		piece, err := r.ReadSlice('\n')
		more := errors.Is(err, bufio.ErrBufferFull)
		if err != nil && !more && !errors.Is(err, io.EOF) {
			return err
		}
		next += Position(len(piece))
		switch {
		case skipping:
			skipping = more
		case more && s.format != nil:
			long.add(piece)
			continue
		case more:
			whole := len(piece) - unfinishedRune(piece)
			line := string(long.kept) + string(piece[:whole])
			long.kept = append(long.kept[:0], piece[whole:]...)
			visit(line, extent{start, next})
		case len(long.kept) > 0:
			long.add(piece)
			visit(long.take(), extent{start, next})
		case len(piece) > 0:
			visit(string(piece), extent{start, next})
		}
		if errors.Is(err, io.EOF) {
			break
		}
		start = next
	}
	return ctx.Err()
}

// unfinishedRune is the number of bytes at the end that start a character.
func unfinishedRune(text []byte) int {
	for n := 1; n < utf8.UTFMax; n++ {
		if tail := text[len(text)-n:]; utf8.RuneStart(tail[0]) && !utf8.FullRune(tail) {
			return n
		}
	}
	return 0
}

// shortener gathers a JSON line of any length in bounded memory. It keeps the
// structure, so that the fields after a huge string are still read.
type shortener struct {
	kept []byte
	// scanned is how much of kept the state below accounts for.
	scanned int

	inString, escaped bool
	// hexLeft counts the bytes that a \u escape still needs.
	hexLeft int
	// piece is where the string's latest maxString bytes start in kept, and head where its first end, once they do.
	piece, head int
}

func (s *shortener) add(piece []byte) {
	if len(s.kept) > 2*maxRecord {
		return
	}
	s.kept = append(s.kept, piece...)
	if len(s.kept) <= maxRecord && s.scanned == 0 {
		return
	}
	out := s.kept[:s.scanned]
	for _, c := range s.kept[s.scanned:] {
		switch {
		case !s.inString:
			s.inString, s.piece, s.head = c == '"', len(out), 0
		case s.escaped:
			s.escaped = false
			if c == 'u' {
				s.hexLeft = 4
			}
		case c == '"':
			s.inString, s.hexLeft = false, 0
		case s.hexLeft > 0:
			s.hexLeft--
		default:
			if len(out)-s.piece >= maxString && utf8.RuneStart(c) {
				out = s.nextPiece(out)
			}
			s.escaped = c == '\\'
		}
		out = append(out, c)
	}
	s.kept, s.scanned = out, len(out)
}

// nextPiece drops all of the string between its first piece and its latest.
func (s *shortener) nextPiece(out []byte) []byte {
	if s.head == 0 {
		s.head = len(out)
	} else if s.piece > s.head {
		out = append(append(out[:s.head], " […] "...), out[s.piece:]...)
	}
	s.piece = len(out)
	return out
}

func (s *shortener) take() string {
	line := "\n"
	if len(s.kept) <= 2*maxRecord {
		line = string(s.kept)
	}
	*s = shortener{kept: s.kept[:0]}
	return line
}
