package contextfile

import (
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/carryover/carryover/plugins/internal/markdown"
)

// sourcePrefix begins the heading over what a block has from one file.
const sourcePrefix = "From "

var errUnsafeBlock = errors.New("its block cannot be written safely; look for an unclosed code fence, comment or front matter in the context files")

// merge computes each file's new content. A nil latest keeps the work that the blocks show.
func (s *set) merge(latest *Work) {
	s.followImports()
	for _, f := range s.files {
		if f.problem == nil {
			s.moveTyped(f)
		}
	}
	if slices.ContainsFunc(s.files, func(f *file) bool { return f.notes != nil }) {
		s.followImports() // one may have been typed in a block
	}
	var given work
	if latest != nil {
		given = newWork(*latest)
	}
	for _, f := range s.importedFirst() {
		if f.problem != nil {
			continue
		}
		if f.doc.legacy {
			s.warn("%s holds text that MCP Session Closer generated, from \"# Project:\" to \"Related Documents\"; it is out of date and is not shared, so delete it", f.name)
		}
		w := given
		if latest == nil {
			w = s.keptWork(f)
		} else if s.noNewRules {
			w.lists[rulesList] = s.keptWork(f).rulesAmong(w.lists[rulesList])
		}
		block, err := s.block(f, w)
		if err == nil {
			f.merged, err = f.withBlock(block)
		}
		if block == "" && s.rulesOnly {
			f.merged = f.doc.withoutBlock()
		}
		f.problem = err
	}
}

// block returns the new block of f, which is empty when its imports bring it everything.
func (s *set) block(f *file, w work) (string, error) {
	seen, hasState := s.seenWith(f), false
	for _, imported := range f.imports {
		hasState = hasState || imported.shown != nil
		if imported.doc == nil { // what it brings is unknown
			f.shown = rules{}
			return f.doc.block, nil
		}
	}
	f.shown = rules{}
	parts := []string{"## " + stateTitle, notice}
	if hasState || s.rulesOnly {
		parts, w.date = parts[1:], time.Time{}
		if remembered := w.lists[rulesList]; !hasState && len(remembered) > 0 {
			parts = append(parts, "## "+rulesTitle, strings.Join(remembered, "\n"))
		}
	} else {
		parts = append(parts, s.state(f, w)...)
	}
	for _, source := range s.files {
		if source == f || !mayReceive(f, source) || slices.Contains(source.imports, f) {
			continue
		}
		from := s.folderOf(source)
		if source.doc == nil { // its text comes from the block of f
			from = s.folderOf(f)
		}
		if lacking := s.lacking(f, source, seen); len(lacking) > 0 {
			parts = append(parts, "## "+sourceTitle(source), f.underHeadings(lacking, from))
			seen.add(lacking)
			f.shown.add(lacking)
		}
	}
	if len(parts) == 1 {
		return "", nil
	}
	return withMarkers(strings.Join(parts, "\n\n")+"\n", w.date)
}

func sourceTitle(source *file) string {
	return sourcePrefix + "`" + strings.ReplaceAll(markdown.Inert(source.name), "`", "'") + "`"
}

// seenWith returns the rules that an agent reads anyway when it reads f: those of f, its imports and its importers.
func (s *set) seenWith(f *file) rules {
	seen := rules{}
	for _, other := range s.files {
		isImporter := slices.Contains(other.imports, f) && mayReceive(f, other)
		if other.doc == nil || other != f && !isImporter && !slices.Contains(f.imports, other) {
			continue
		}
		if isImporter {
			seen.add(s.shareable(other))
			continue
		}
		seen.add(s.read(other))
		seen.add(s.shareable(other))
		maps.Copy(seen, other.shown)
		maps.Copy(seen, other.imported)
	}
	return seen
}

// lacking returns the units of source that are not among the seen ones.
func (s *set) lacking(f, source *file, seen rules) []unit {
	var units []unit
	if source.doc != nil {
		units = s.shareable(source)
	} else {
		units = f.doc.earlierCopy(sourceTitle(source))
		identify(units, s.folderOf(f))
	}
	wanted := make([]bool, len(units))
	for i, u := range units {
		wanted[i] = !seen.has(u) && (u.kind != heading || u.wrapped || u.bare && u.title.level > 1)
	}
	if !slices.Contains(wanted, true) {
		return nil
	}
	secret := s.secretsOf(source)
	isSecret := func(u unit) bool { return secret.lines[u.line] }
	broken := brokenWrappers(units, isSecret)
	complete(units, wanted, func(u unit) bool { return isSecret(u) || broken[u.group] })
	var lacking []unit
	for i, u := range units {
		if wanted[i] {
			u.under = slices.DeleteFunc(slices.Clone(u.under), func(t title) bool { return secret.titles[t.sum] })
			lacking = append(lacking, u)
		}
	}
	return lacking
}

// complete also marks as wanted the units that the wanted ones need to keep their meaning, such as lead-ins.
func complete(units []unit, wanted []bool, isWithheld func(unit) bool) {
	lead := leadIns(units)
	groups := map[int]bool{}
	lastItem := -1
	for i, u := range units {
		if j := lead[i]; j >= 0 && wanted[j] && (u.kind == fence || u.kind == indented) {
			wanted[i] = true // "Before a commit, run:" says nothing without its command
		}
		if !wanted[i] || isWithheld(u) {
			continue
		}
		groups[u.group] = u.group > 0
		// Two lists need what stands between them, or the second falls under the first one's lead-in.
		if u.kind == item && lastItem >= 0 && lead[lastItem] >= 0 && lead[i] < 0 && slices.Equal(u.under, units[lastItem].under) {
			for j := i - 1; j > lastItem; j-- {
				if units[j].kind != item {
					wanted[j] = true
					break
				}
			}
		}
		if lastItem = -1; u.kind == item {
			lastItem = i
		}
	}
	for i, j := range slices.Backward(lead) {
		if wanted[i] = (wanted[i] || groups[units[i].group]) && !isWithheld(units[i]); wanted[i] && j >= 0 {
			wanted[j] = true
		}
	}
}

// leadIns gives, for each unit, the index of the paragraph that introduces it or its list, or -1.
func leadIns(units []unit) []int {
	lead := make([]int, len(units))
	for i, u := range units {
		switch {
		case i > 0 && units[i-1].introduces(u):
			lead[i] = i - 1
		case i > 0 && u.kind == item && units[i-1].kind == item && slices.Equal(u.under, units[i-1].under):
			lead[i] = lead[i-1]
		default:
			lead[i] = -1
		}
	}
	return lead
}

// earlierCopy returns what the block has from a file that cannot be read now,
// so that one file's damage does not take its rules from every agent.
func (d *document) earlierCopy(sourceTitle string) []unit {
	var units []unit
	for _, u := range d.inside {
		written, _ := d.splitTyped(u)
		if written.text != "" && len(u.under) > 0 && u.under[0].text == sourceTitle && (u.kind != heading || len(u.under) > 1) && u.kind != decoration {
			written.under = u.under[1:]
			units = append(units, written)
		}
	}
	return units
}

// withBlock returns the file's text with a new block.
func (f *file) withBlock(block string) (string, error) {
	before := f.doc.before
	if block == "" || block == f.doc.block {
		return before + block + f.doc.after, nil
	}
	if f.doc.block == "" {
		before += f.text.Fit(gap(before))
	} else if fresh, err := parse(block); err != nil {
		return "", errUnsafeBlock
	} else if f.doc.isReformatted(fresh) {
		return before + f.doc.block + f.doc.after, nil
	} else {
		block = f.doc.withEdits(fresh)
	}
	block = f.text.Fit(block)
	merged := before + block + f.doc.after
	if front, _ := markdown.SplitFrontMatter(merged); len(front) > len(before) { // a "---" in the block has closed one above it
		return "", errUnsafeBlock
	}
	return merged, nil
}
