package digest

import (
	"iter"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// maxSentence bounds the work on text that has no full stops. The rest of
// such a run is read as further sentences.
const maxSentence = 2000

type checkbox uint8

const (
	noBox checkbox = iota
	openBox
	tickedBox
)

// block is a paragraph or a list item, on one line.
type block struct {
	text string
	// section comes from the heading above, the line that leads into the list,
	// or the block's own label, which is then cut from text.
	section section
	// lead is the line that leads into the list, when there is one.
	lead   string
	item   bool
	nested bool
	// number is that of a numbered item, or 0.
	number int
	box    checkbox
	// code stands for a fenced block, and has no text.
	code bool
	// quote stands for a quotation after a line that leads into it, and has no text.
	quote bool
}

// proseReader gathers lines into blocks.
type proseReader struct {
	yield   func(block) bool
	stopped bool

	heading      section
	headingLevel int
	list         section // set by a line that ends in a colon
	lead         string
	part         section // set by a numbered title, for the items nested in it
	fence        string
	pending      block
	lines        []string
}

// blocks yields the prose of a Markdown or plain text. Code, logs and
// quotations are left out. It reads line by line, as a message may be huge,
// and people put lists and logs where a Markdown parser sees one paragraph.
func blocks(text string) iter.Seq[block] {
	return func(yield func(block) bool) {
		reader := proseReader{yield: yield}
		for line := range strings.Lines(strings.TrimPrefix(text, "\uFEFF")) {
			for part := range strings.SplitSeq(strings.TrimRight(line, "\r\n"), "\r") {
				reader.read(part)
			}
			if reader.stopped {
				return
			}
		}
		reader.flush()
	}
}

func (r *proseReader) read(raw string) {
	line := strings.TrimSpace(raw)
	if r.fence != "" {
		if strings.HasPrefix(line, r.fence) && strings.Trim(line, r.fence[:1]) == "" {
			r.fence = ""
		}
		return
	}
	indented := strings.HasPrefix(raw, "  ") || strings.HasPrefix(raw, "\t")
	text, box, item := cutMarker(line)
	if strings.HasPrefix(line, "|") {
		text, box = statusRow(line)
		item = box != noBox
	}
	switch level, title := cutHeading(line); {
	case fenceOf(line) != "":
		r.flush()
		r.fence = fenceOf(line)
		r.stopped = r.stopped || !r.yield(block{code: true})
	case level > 0:
		r.flush()
		found, _ := vocabulary().heading(title)
		if found != noSection || level <= r.headingLevel {
			r.heading, r.headingLevel = found, level
		}
		r.list, r.lead = noSection, ""
	case item:
		r.flush()
		number, _ := strconv.Atoi(line[:len(line)-len(strings.TrimLeft(line, "0123456789"))])
		r.pending, r.lines = block{item: true, nested: indented, number: number, box: box}, append(r.lines, text)
	case strings.HasPrefix(line, ">"):
		if r.flush(); r.lead != "" {
			r.stopped = r.stopped || !r.yield(block{quote: true})
		}
	case line == "" || isMachineText(line):
		r.flush()
	case len(r.lines) > 0 && continues(r.lines[len(r.lines)-1], line, indented && r.pending.item):
		r.lines = append(r.lines, line)
	case strings.HasPrefix(raw, "    ") && !endsSentence(line) || strings.HasPrefix(raw, "\t") && !endsSentence(line):
		r.flush()
	default:
		r.flush()
		r.lines = append(r.lines, line)
	}
}

func (r *proseReader) flush() {
	if len(r.lines) == 0 {
		return
	}
	b := r.pending
	b.text = stripEmphasis(strings.Join(r.lines, " "))
	r.pending, r.lines = block{}, r.lines[:0]
	if !b.item {
		r.list, r.lead = noSection, ""
	}
	b.section, b.lead = r.heading, r.lead
	if r.list != noSection {
		b.section = r.list
	}
	if !b.nested {
		if r.part = b.titles(); r.part != noSection {
			return
		}
	} else if r.part != noSection {
		b.section = r.part
	}
	if label, rest, found := strings.Cut(b.text, ":"); found && len(label) < 40 && !strings.HasPrefix(rest, "//") {
		if named, whole := vocabulary().heading(label); whole {
			b.section, b.text = named, strings.TrimSpace(rest)
			if b.text == "" {
				r.list = named
				return
			}
			b.lead, b.item = label, b.item && named != objectiveSection
		}
	}
	if strings.HasSuffix(b.text, ":") && !b.item {
		for r.lead = range sentences(b.text) { // The last sentence leads in.
		}
		r.list, _ = vocabulary().heading(r.lead)
	} else if len(b.text) < 24 && !b.item && b.lead == "" && !endsSentence(b.text) {
		if named, whole := vocabulary().heading(b.text); whole && named != doneSection {
			r.list = named
			return
		}
	}
	r.stopped = r.stopped || b.text != "" && !r.yield(b)
}

// titles gives the section that an item such as "2. Pending Tasks:" opens, as in a client's own summary.
func (b block) titles() section {
	if b.number == 0 || len(b.text) > 40 || !strings.HasSuffix(b.text, ":") || parse(b.text).imperative() {
		return noSection
	}
	// "Files and Code Sections" has files that were only read.
	if named, whole := vocabulary().heading(b.text); whole || named == nextSection {
		return named
	}
	return noSection
}

// stripEmphasis removes the marks of bold text, but not the stars of a glob.
func stripEmphasis(text string) string {
	if marks := strings.Count(text, "**"); marks == 0 || marks%2 == 1 || strings.Contains(text, "/**") || strings.Contains(text, "**/") || strings.Contains(text, "`**") {
		return text
	}
	return strings.ReplaceAll(text, "**", "")
}

// continues reports whether line is the rest of a wrapped one.
func continues(previous, line string, hanging bool) bool {
	first, _ := utf8.DecodeRuneInString(line)
	wrapped := len(previous) >= 60 && len(previous) <= 130 && !endsSentence(previous) && !strings.HasSuffix(previous, ":")
	return hanging || wrapped && !unicode.IsUpper(first) || strings.HasSuffix(previous, ",")
}

func endsSentence(text string) bool {
	last, _ := utf8.DecodeLastRuneInString(text)
	return strings.ContainsRune(".!?。", last)
}

func fenceOf(line string) string {
	if !strings.HasPrefix(line, "```") && !strings.HasPrefix(line, "~~~") {
		return ""
	}
	info := strings.TrimLeft(line, line[:1])
	if strings.Contains(info, "`") {
		return ""
	}
	return line[:len(line)-len(info)]
}

// cutHeading reads "## Title", and a line that is all bold as a lesser heading.
func cutHeading(line string) (level int, title string) {
	if title = strings.TrimLeft(line, "#"); len(title) < len(line) && strings.HasPrefix(title, " ") {
		return len(line) - len(title), title
	}
	if len(line) < 50 && strings.HasPrefix(line, "**") && strings.HasSuffix(line, "**") && strings.Count(line, "**") == 2 &&
		!strings.HasSuffix(line, ":**") && !strings.HasSuffix(line, ".**") && strings.Count(line, " ") < 3 {
		return 7, line
	}
	return 0, ""
}

var (
	bullets = []string{"- ", "* ", "+ ", "• ", "– ", "-\t", "*\t", "•\t"}
	boxes   = []struct {
		mark string
		box  checkbox
	}{
		{"[x] [ ]", tickedBox}, {"[x]", tickedBox}, {"[X]", tickedBox}, {"✅", tickedBox}, {"✓", tickedBox}, {"✔", tickedBox}, {"☑", tickedBox}, {"☒", tickedBox},
		{"[ ]", openBox}, {"☐", openBox}, {"⬜", openBox}, {"⏳", openBox}, {"🔲", openBox}, {"🚧", openBox}, {"❌", openBox},
	}
)

// cutMarker removes a list item's bullet or number, and its checkbox.
func cutMarker(line string) (text string, box checkbox, item bool) {
	text = line
	for _, bullet := range bullets {
		if rest, found := strings.CutPrefix(line, bullet); found {
			text, item = rest, true
		}
	}
	if rest := strings.TrimLeft(line, "0123456789"); len(rest) < len(line) && len(line)-len(rest) < 4 &&
		(strings.HasPrefix(rest, ". ") || strings.HasPrefix(rest, ") ")) {
		text, item = rest[2:], true
	}
	text = strings.TrimSpace(text)
	for _, known := range boxes {
		rest, found := strings.CutPrefix(text, known.mark)
		if !found && item && known.mark[0] != '[' {
			rest, found = strings.CutSuffix(text, known.mark)
		}
		if found {
			return strings.Trim(rest, " \uFE0F"), known.box, true
		}
	}
	if item && strings.HasPrefix(text, "~~") && strings.Count(text, "~~") == 2 {
		return strings.ReplaceAll(text, "~~", ""), tickedBox, true
	}
	return text, noBox, item
}

// statusRow reads a table's row as a checkbox, if one of its cells is a status.
func statusRow(line string) (text string, box checkbox) {
	for cell := range strings.SplitSeq(clip(line, maxSentence), "|") {
		cell, marked, _ := cutMarker(strings.TrimSpace(cell))
		status := parse(cell)
		switch {
		case text == "" && len(status.words) > 0 && status.numbers() < len(status.words):
			text, box = cell, max(box, marked)
		case marked != noBox:
			box = marked
		case len(status.words) > 3:
		case status.has(unfinished|blocked) || status.has(done) && status.has(negation):
			box = openBox
		case status.has(done):
			box = tickedBox
		}
	}
	return text, box
}

var machinePrefixes = []string{
	">", "$ ", "//", "/*", "#", "<", "{", "}", "|", "@@", "+++", "---", "===", "***", "diff --git", "Traceback (", "File \"", "npm ERR!", "npm WARN", "goroutine ",
	"INFO", "DEBUG", "WARN ", "WARNING ", "ERROR ", "TRACE", "FATAL", "FAIL", "PASS", "E  ", "[INFO", "[DEBUG", "[WARN", "[ERROR", "panic:", "Caused by:",
}

// isMachineText reports whether a line outside a fence is code, a log, a table or a quotation.
func isMachineText(line string) bool {
	for _, prefix := range machinePrefixes {
		if line[0] == prefix[0] && strings.HasPrefix(line, prefix) {
			return true
		}
	}
	if last := line[len(line)-1]; last == '{' || last == '}' || last == ';' && strings.ContainsAny(line, "(=") ||
		last == ')' && strings.HasPrefix(line, "at ") {
		return true
	}
	digits, signs, inCode := 0, 0, false
	for i := range len(line) {
		switch c := line[i]; c {
		case '`':
			inCode = !inCode
		case '=', '{', '}', '[', ']', '<', '>', '|', '\\', '\t':
			if !inCode {
				signs++
			}
		default:
			if i < 20 && '0' <= c && c <= '9' {
				digits++
			}
		}
	}
	stamped := digits >= 6 && (line[0] == '[' || '0' <= line[0] && line[0] <= '9') && strings.Contains(line[:min(len(line), 24)], ":")
	return stamped || signs*12 > len(line)
}

var abbreviations = []string{"e.g", "i.e", " vs", " cf", "p. ex", "approx", "incl"}

// sentences yields the sentences of a block, each with its end.
func sentences(text string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for text != "" {
			end := sentenceEnd(text)
			if sentence := strings.TrimSpace(text[:end]); sentence != "" && !yield(sentence) {
				return
			}
			text = text[end:]
		}
	}
}

func sentenceEnd(text string) int {
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case i >= maxSentence-200 && c == ' ', i >= maxSentence && utf8.RuneStart(c):
			return i
		case c == '`' || c == '"':
			// What is quoted ends no sentence, unless the sentence ends with it.
			if length := strings.IndexByte(text[i+1:min(len(text), i+200)], c); length > 0 {
				i += length + 1
				if c == '"' && text[i-1] == '.' && strings.HasPrefix(text[i+1:], " ") {
					return i + 1
				}
			}
		case c == '.' || c == '!' || c == '?':
			if strings.HasPrefix(text[i+1:], " ") && !abbreviated(text[:i]) {
				return i + 1
			}
		case c == "。"[0] && strings.HasPrefix(text[i:], "。"):
			return i + len("。")
		}
	}
	return len(text)
}

func abbreviated(text string) bool {
	for _, short := range abbreviations {
		if strings.HasSuffix(text, short) {
			return true
		}
	}
	return strings.HasSuffix(text, "/..")
}
