package transcript

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"strings"

	"github.com/klauspost/compress/zstd"

	"github.com/carryover/carryover/sdk/safefile"
)

const (
	compressedExt = ".zst"
	headSize      = 64 << 10
	maxZstdWindow = 64 << 20
)

// source is an open transcript as UTF-8 lines. Positions count its bytes.
type source struct {
	// format is nil for text.
	format *format
	head   string
	// table, when set, has the records and their positions, and the rest is only how it was made.
	table *table
	// withRewound is Span.Rewound.
	withRewound bool

	raw io.ReaderAt
	// size is raw's when it was opened; what is appended later is not read.
	size int64
	// decoders lead from raw to the lines. Without any, a position is found by seeking.
	decoders []func(io.Reader) io.Reader
	closers  []func()
	// shortened is the last huge record that was read, which later passes need not read again.
	shortened struct {
		extent
		line string
	}
}

func (t Transcript) open() (*source, error) {
	src := &source{raw: strings.NewReader(t.text), size: int64(len(t.text))}
	var err error
	if t.Path != "" && !t.shared {
		err = src.openFile(t.Path)
	}
	if err == nil {
		err = src.examine(t.listed)
	}
	if err == nil && src.format != nil && src.format.table != nil {
		src.table, err = src.format.table(t, src)
	}
	if err != nil {
		src.close()
		return nil, fmt.Errorf("read %s: %w", t, err)
	}
	return src, nil
}

func (s *source) openFile(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	s.closers = append(s.closers, func() { _ = file.Close() })
	info, err := file.Stat()
	if err != nil {
		return err
	}
	s.raw, s.size = file, info.Size()
	if filepath.Ext(path) != compressedExt {
		return nil
	}
	decoder, err := zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxZstdWindow))
	if err != nil {
		return err
	}
	s.closers = append(s.closers, decoder.Close)
	s.decoders = append(s.decoders, func(r io.Reader) io.Reader {
		_ = decoder.Reset(r) // fails only when closed; a bad frame shows at Read
		return decoder
	})
	return nil
}

// examine tells the format by the first records. Where those are unknown or
// damaged, a file of records is taken to be in the format that was expected.
func (s *source) examine(expected *format) error {
	head := make([]byte, headSize)
	n, err := io.ReadFull(s.from(0), head)
	if err != nil && !errors.Is(err, io.EOF) && !errors.Is(err, io.ErrUnexpectedEOF) {
		return err
	}
	s.head = safefile.Decode(head[:n]).Body
	if n > 0 && (s.head == "" || s.head[0] != head[0]) {
		s.decoders = append(s.decoders, safefile.NewReader)
	}
	s.format = cmp.Or(recognise(s.head), expected)
	if s.format != nil && s.format.asLines != nil {
		if convert := s.format.asLines(s.head); convert != nil {
			s.decoders = append(s.decoders, convert)
		}
	}
	return nil
}

func (s *source) close() {
	for _, closer := range s.closers {
		closer()
	}
}

func (s *source) seekable() bool { return len(s.decoders) == 0 }

// from returns the lines from a position on. Only the newest reader is valid.
func (s *source) from(start Position) io.Reader {
	if s.seekable() {
		return io.NewSectionReader(s.raw, int64(start), max(s.size-int64(start), 0))
	}
	var r io.Reader = io.NewSectionReader(s.raw, 0, s.size)
	for _, decode := range s.decoders {
		r = decode(r)
	}
	_, _ = io.CopyN(io.Discard, r, int64(start)) // the next Read fails in the same way
	return r
}

const toEnd Position = math.MaxInt64

func (s *source) length() (Position, error) {
	if s.table != nil {
		return s.table.end, nil
	}
	if s.seekable() {
		return Position(s.size), nil
	}
	n, err := io.Copy(io.Discard, s.from(0))
	return Position(n), err
}

// last returns about that many bytes at the end, or all where the end cannot be sought.
func (s *source) last(bytes int64) extent {
	switch {
	case s.table != nil:
		parts := s.table.within(Span{Tail: bytes}, extent{0, toEnd})
		return parts[len(parts)-1]
	case s.seekable():
		return extent{Position(max(s.size-bytes, 0)), toEnd}
	}
	return extent{0, toEnd}
}

// lineStart moves a position back to the start of its line, in a plain file.
func (s *source) lineStart(at Position) (Position, error) {
	buffer := make([]byte, headSize)
	for at > 0 && s.seekable() && s.table == nil {
		block := buffer[:min(at, headSize)]
		at -= Position(len(block))
		// IndexByte is many times faster than LastIndexByte.
		if _, err := s.raw.ReadAt(block, int64(at)); err != nil || bytes.IndexByte(block, '\n') >= 0 {
			return at + Position(bytes.LastIndexByte(block, '\n')) + 1, err
		}
	}
	return at, nil
}
