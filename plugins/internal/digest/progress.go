package digest

import (
	"slices"
	"sync"
)

// Progress is work known to be finished, against which older steps and
// blockers are checked. The zero value is none.
type Progress struct{ finished []terms }

// NewProgress returns the progress that the accomplishments amount to.
func NewProgress(accomplishments ...string) *Progress {
	progress := &Progress{}
	progress.Add(accomplishments...)
	return progress
}

// Add takes in more accomplishments.
func (p *Progress) Add(accomplishments ...string) {
	for _, text := range accomplishments {
		for _, clause := range parse(clip(text, maxSentence)).clauses() {
			if found := clause.state(); found != open && found != troubled && found != abandoned && !clause.opens(looking) {
				p.finished = append(p.finished, clause.terms())
			}
		}
	}
}

// Finishes reports whether every part of step is done.
func (p *Progress) Finishes(step string) bool {
	for _, clause := range parse(clip(step, maxSentence)).clauses() {
		wording := clause.task().main()
		wanted := wording.withoutCues(blocked | failing | fault)
		if wording.has(and) && !p.covers(wanted) {
			return false
		}
		if !slices.ContainsFunc(p.finished, func(done terms) bool { return completes(done, wanted) }) {
			return false
		}
	}
	return true
}

// covers reports whether every one of the terms is in some finished work.
func (p *Progress) covers(wanted terms) bool {
	for _, done := range p.finished {
		wanted = wanted.without(done)
	}
	return wanted.len() == 0
}

// aspects are the kinds of work that are about a thing without being it.
var aspects = sync.OnceValue(func() terms { return termsOf("test docs deploy remove review benchmark") })

// completes reports whether work described by done is the work described by wanted.
func completes(done, wanted terms) bool {
	shared := done.shared(wanted)
	if shared == 0 || aspects().shared(wanted.without(done)) > 0 {
		return false
	}
	if aspects().shared(done.without(wanted)) > 0 && aspects().contains(done.stems[0]) {
		return false // "tests for X" is not X
	}
	return shared == wanted.len() || shared >= 2 && (shared == done.len() || shared*4 >= wanted.len()*3)
}

// Distinct is a set of texts that passes over a rewording of one that it has.
// The zero value is empty.
type Distinct struct{ seen []item }

// Add reports whether text is new.
func (d *Distinct) Add(text string) bool {
	added := newItem(text)
	if slices.ContainsFunc(d.seen, func(old item) bool {
		shared := old.terms.shared(added.terms)
		return old.text == added.text || shared > 0 && shared == added.terms.len() && shared == old.terms.len()
	}) {
		return false
	}
	d.seen = append(d.seen, added)
	return true
}
