package transcript

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"unicode/utf8"
)

const (
	lineBuffer = 128 << 10
	// A record past maxRecord, usually an image or a dump, has each long string cut
	// to about maxString at either end, and counts as damaged if it is still twice too long.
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
		if known := s.shortened; !skipping && known.line != "" && known.start == start {
			visit(known.line, known.extent)
			start, next = known.end, known.end
			r.Reset(s.from(next))
			continue
		}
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
			line := long.take()
			if next-start > maxRecord && s.seekable() {
				s.shortened.line, s.shortened.extent = line, extent{start, next}
			}
			visit(line, extent{start, next})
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
	// cutting says that the line has passed maxRecord.
	cutting bool
	// start is where the text of the open string begins in kept, or 0 outside a string.
	// headEnd is where that string was cut, or 0 until it is.
	start, headEnd int
}

func (s *shortener) add(piece []byte) {
	if s.kept == nil {
		s.kept = make([]byte, 0, maxRecord+lineBuffer)
	}
	if !s.cutting {
		if s.kept = append(s.kept, piece...); len(s.kept) <= maxRecord {
			return
		}
		piece, s.kept, s.cutting = s.kept, s.kept[:0], true
	}
	for len(piece) > 0 && len(s.kept) <= 2*maxRecord {
		size := min(len(piece), maxString/2)
		quote := bytes.IndexByte(piece[:size], '"')
		if quote >= 0 {
			size = quote + 1
		}
		s.kept, piece = append(s.kept, piece[:size]...), piece[size:]
		switch delimits := quote >= 0 && !s.escaped(len(s.kept)-1); {
		case delimits && s.start == 0:
			s.start, s.headEnd = len(s.kept), 0
		case delimits:
			s.start = 0
		case s.start > 0 && len(s.kept)-s.start > 5*maxString/2:
			if s.headEnd == 0 {
				s.headEnd = s.boundary(s.start + maxString)
			}
			tail := s.kept[s.boundary(len(s.kept)-maxString):]
			s.kept = append(append(s.kept[:s.headEnd], " […] "...), tail...)
		}
	}
}

// escaped reports whether an odd number of backslashes stands before an offset.
func (s *shortener) escaped(at int) (odd bool) {
	for ; at > 0 && s.kept[at-1] == '\\'; at-- {
		odd = !odd
	}
	return odd
}

// boundary returns an offset shortly before the given one that is inside no escape and no character.
func (s *shortener) boundary(at int) int {
	const longestEscape = len(`\u0000`)
	for least := at - utf8.UTFMax; at > least && !utf8.RuneStart(s.kept[at]); {
		at--
	}
	if slash := bytes.LastIndexByte(s.kept[at-longestEscape:at], '\\'); slash >= 0 {
		if at += slash - longestEscape; s.escaped(at) {
			at--
		}
	}
	return at
}

func (s *shortener) take() string {
	line := "{\n"
	if len(s.kept) <= 2*maxRecord {
		line = string(s.kept)
	}
	*s = shortener{kept: s.kept[:0]}
	return line
}
