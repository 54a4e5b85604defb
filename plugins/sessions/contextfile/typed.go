package contextfile

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// longestSplit bounds the search for lines that were typed against a unit.
const longestSplit = 50

// splitTyped parts a unit of the block into what Carryover wrote and what a
// person typed. Lines typed just above or below a paragraph or item join it in
// Markdown's eyes; any other change makes the whole unit typed.
func (d *document) splitTyped(u unit) (written unit, typed string) {
	if u.local {
		return unit{}, u.text
	}
	if d.stamp.wrote(u) {
		return u, ""
	}
	lines := strings.Split(u.text, "\n")
	if u.kind != paragraph && u.kind != item || len(lines) > longestSplit || strings.HasPrefix(u.key, "|") && strings.HasSuffix(u.key, "|") {
		return unit{}, u.text
	}
	for start := range lines {
		for end := len(lines); end > start; end-- {
			part := u
			part.text = strings.Join(lines[start:end], "\n")
			part.key = keyOf(u.kind, part.text)
			if d.stamp.wrote(part) && (end == len(lines) || isFlush(lines[end])) {
				return part, strings.Join(slices.Concat(lines[:start], lines[end:]), "\n")
			}
		}
		if u.kind == item {
			break
		}
	}
	return unit{}, u.text
}

// isFlush reports whether a line begins in the first column, and so is not nested in the item above.
func isFlush(line string) bool { return line != "" && line[0] != ' ' && line[0] != '\t' }

// moveTyped moves what was typed in the block to the file's own text, just above the block.
func (s *set) moveTyped(f *file) {
	doc := f.doc
	if len(doc.stamp.sums) == 0 && doc.block != "" { // the marker was retyped, so the other blocks must tell what Carryover wrote
		for _, other := range s.files {
			if other.doc != nil && mayReceive(f, other) {
				maps.Copy(doc.stamp.sums, other.doc.stamp.sums)
				maps.Copy(doc.stamp.loose, other.doc.stamp.loose)
			}
		}
	}
	var typed []unit
	var explained keys
	present := keys{}
	lead, lastLead := leadIns(doc.inside), -1
	for i, u := range doc.inside {
		written, text := doc.splitTyped(u)
		present[written.key] = true
		if text == "" {
			continue
		}
		if explained == nil {
			explained = s.explained(f)
		}
		present[u.key] = true
		if explained[looseKey(u.kind, u.key)] && !u.local || u.kind == heading && isBlockHeading(u.title) && !u.local {
			continue
		}
		if j := lead[i]; j >= 0 && !u.local && j != lastLead {
			if lastLead = j; doc.stamp.wrote(doc.inside[j]) && doc.inside[j].key != notice {
				typed = append(typed, doc.inside[j])
			}
		}
		if text != u.text {
			u.kind, u.text = paragraph, text
		}
		typed = append(typed, u)
	}
	if typed == nil {
		// Only counts tell that text was deleted, as a formatter may have changed the keys.
		delete(present, "")
		if len(present) < len(doc.stamp.sums) && strings.Contains(doc.block, sumsField) {
			f.notes = append(f.notes, f.name+": text was deleted inside the Carryover block, and has been restored; delete a shared rule in the file that it comes from")
		}
		return
	}
	moved, err := parse(doc.before + f.text.Fit(gap(doc.before)+doc.asOwnText(typed)+"\n\n") + doc.block + doc.after)
	if err != nil || moved.block != doc.block {
		f.doc, f.problem = nil, fmt.Errorf("the text typed in its block at line %d cannot be moved safely; move it above the block by hand", typed[0].line)
		return
	}
	f.doc, moved.stamp = moved, doc.stamp
	f.notes = append(f.notes, fmt.Sprintf("%s: text typed inside the Carryover block (from line %d) was moved above the block, and is now part of the file's own text. "+
		"If it rewords a shared rule, delete the old wording in the file that it comes from", f.name, typed[0].line))
}

// explained returns the loose keys of the text that f has or will be given. Such text in its block need not be moved.
func (s *set) explained(f *file) keys {
	known := keys{notice: true}
	for _, u := range f.doc.own {
		known[looseKey(u.kind, u.key)] = true
	}
	for _, source := range s.files {
		if source == f || source.doc == nil || !mayReceive(f, source) || slices.Contains(source.imports, f) {
			continue
		}
		for _, u := range s.shareable(source) {
			if !source.doc.secrets().lines[u.line] {
				known[looseKey(u.kind, s.folderOf(source).move(u, s.folderOf(f).name).key)] = true
			}
		}
	}
	return known
}

// isBlockHeading reports whether a heading is one that Carryover makes: that of the state, or a "From" heading.
func isBlockHeading(t title) bool {
	return t.level == 2 && (t.text == stateTitle || strings.HasPrefix(t.text, sourcePrefix+"`"))
}

// fallbackTitle keeps a typed line from reading as part of the last section of the own text.
const fallbackTitle = "Notes"

// asOwnText writes typed units under the heading that they stood under in the block.
func (d *document) asOwnText(typed []unit) string {
	var out writer
	current := ""
	for _, u := range d.own {
		if len(u.under) > 0 && u.line < typed[0].line {
			current = u.under[len(u.under)-1].text
		}
	}
	inLocal := false
	for _, u := range typed {
		name := fallbackTitle
		if n := len(u.under); n > 0 && !isBlockHeading(u.under[n-1]) {
			name = u.under[n-1].text
		} else if current == "" {
			name = ""
		}
		if name != current && u.kind != heading && (!inLocal || !u.local) {
			out.write(unit{kind: heading, text: "## " + name})
		}
		if !u.local || !inLocal || u.kind == heading {
			current = name
		}
		inLocal = u.local
		out.write(u)
	}
	return out.String()
}
