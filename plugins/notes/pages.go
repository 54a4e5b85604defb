package notes

import (
	"cmp"
	"errors"
	"slices"
	"strings"
	"sync"
)

// maxReadings bounds how many texts a process remembers having shown.
const maxReadings = 4096

// span is a stretch of a text, in bytes.
type span struct{ start, end int }

// readings remembers, by revision, which parts of a note this server's client has seen.
type readings struct {
	mu   sync.Mutex
	seen map[string][]span
}

// add records a part. Spans are kept in order and apart.
func (r *readings) add(revision string, part span) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.seen == nil || len(r.seen) >= maxReadings && r.seen[revision] == nil {
		r.seen = map[string][]span{}
	}
	parts := append(slices.Clone(r.seen[revision]), part)
	slices.SortFunc(parts, func(a, b span) int { return cmp.Compare(a.start, b.start) })
	merged := parts[:1]
	for _, next := range parts[1:] {
		if last := &merged[len(merged)-1]; next.start <= last.end {
			last.end = max(last.end, next.end)
		} else {
			merged = append(merged, next)
		}
	}
	r.seen[revision] = merged
}

// everything stands for the whole of any note.
var everything = span{0, 4 * maxNoteSize}

// split returns the parts of a revision's text that were seen, and the rest.
func (r *readings) split(revision, text string) (seen, unseen string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	var in, out strings.Builder
	at := 0
	for _, part := range r.seen[revision] {
		end := min(part.end, len(text))
		out.WriteString(text[at:part.start])
		in.WriteString(text[part.start:end])
		at = end
	}
	return in.String(), out.String() + text[at:]
}

var errPartWrittenBack = errors.New("the content is only a part of it, so the rest would be lost; change a part with edit_note, or read the whole note first, following next_offset")

// checkWhole refuses content that is a page or a section written back in place
// of the whole. A caller who gives a revision says that it knows the text, and so may
// not drop what it has not seen, whatever the content.
func (r *readings) checkWhole(revision, text, content string, hasRevision bool) error {
	seen, unseen := r.split(revision, text)
	if strings.TrimSpace(unseen) == "" || content == "" {
		return nil
	}
	content = withLF(content)
	if seen != "" {
		// A section that is rewritten keeps only its heading.
		first := firstLine().FindString(seen)
		sameSection := strings.HasPrefix(first, "##") && first == firstLine().FindString(content)
		if drops(withLF(seen), withLF(unseen), content) && (hasRevision || sameSection || carries(content, probes(withLF(seen), ""))) {
			return errPartWrittenBack
		}
		return nil
	}
	// Another process served the read, so only the content can tell.
	const largestPage = 2 * 4 * pageSize // doubled by an edit, in bytes
	for rest := text; rest != "" && len(content) < largestPage; {
		page := firstPage(rest, pageSize)
		before, after := text[:len(text)-len(rest)], rest[len(page):]
		if rest = after; len(page) < len(text) && carries(content, probes(withLF(page), "")) {
			if drops(withLF(page), withLF(before+after), content) {
				return errPartWrittenBack
			}
			return nil
		}
	}
	return nil
}

// drops reports whether content lacks most of what only unseen has.
func drops(seen, unseen, content string) bool {
	if own := probes(unseen, seen); len(own) > 0 {
		return !carries(content, own)
	}
	return len(content) < len(seen)+len(unseen)/2 // the text repeats itself
}

// probes are short pieces from all over text that other does not have.
func probes(text, other string) []string {
	const count, size = 32, 24
	var pieces []string
	for at := 0; at < len(text); at += max(size, len(text)/count) {
		if piece := strings.TrimSpace(text[at:min(at+size, len(text))]); !strings.Contains(other, piece) {
			pieces = append(pieces, piece)
		}
	}
	return pieces
}

// carries reports whether content has half of the probes at least.
func carries(content string, probes []string) bool {
	found := 0
	for _, probe := range probes {
		if strings.Contains(content, probe) {
			found++
		}
	}
	return found > 0 && 2*found >= len(probes)
}
