package contextfile

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/carryover/carryover/plugins/sessions/agentos"
	"github.com/carryover/carryover/plugins/sessions/viewfile"
	"github.com/carryover/carryover/sdk/safefile"
)

const (
	// maxSize is the size past which Claude Code, too, skips a file.
	maxSize = 4 << 20
	// maxFiles is more than all clients need. A workspace's own settings may name the files, and missing ones are created.
	maxFiles = 20
)

// set is the context files of one workspace, as one attempt at a sync finds them.
type set struct {
	root                  *safefile.Root
	editor                viewfile.Editor
	files                 []*file
	product               agentos.Product
	rulesOnly, noNewRules bool
	ignored               map[string]bool
	warnings              []string
}

// file is one real file, under however many names.
type file struct {
	// name has its links resolved; aliases are the names by which it was found.
	name    string
	aliases []string
	info    fs.FileInfo
	isNew   bool
	ignored bool
	hidden  bool
	text    safefile.Text
	// doc is nil for a file whose own text cannot be told from the rest.
	doc *document
	// problem is why the file is left alone.
	problem error

	// imports holds the context files that it imports, directly or not, and
	// imported the text in the other files that it imports.
	imports  []*file
	imported rules
	// bridges holds the names of its imports that lead on to a context file.
	bridges map[string]bool

	// shown is the shared text in the new block.
	shown rules
	// merged is the new content, and notes say what is special about the change.
	merged string
	notes  []string
}

func load(root *safefile.Root, options Options) (*set, error) {
	s := &set{root: root, product: options.Product, rulesOnly: options.RulesOnly, noNewRules: options.NoNewRules}
	s.editor = viewfile.Editor{Root: root, Hidden: options.Hidden, DryRun: options.DryRun}
	for _, wanted := range options.Files {
		for _, name := range spellings(root, path.Clean(filepath.ToSlash(wanted))) {
			s.add(name)
		}
	}
	for _, f := range s.files {
		if body, hidden := options.Hidden[f.name]; hidden {
			f.hidden, f.isNew, f.text = true, false, safefile.Decode([]byte(body))
			f.doc, f.problem = parse(f.text.Body)
		}
	}
	if s.rulesOnly {
		s.files = slices.DeleteFunc(s.files, func(f *file) bool { return f.isNew && !slices.ContainsFunc(options.Create, f.isNamed) })
	}
	if options.Ignored == nil || len(s.files) == 0 {
		return s, nil
	}
	var paths []string
	for _, name := range []string{s.product.Mission, s.product.TechStack, s.product.Roadmap} {
		if name != "" {
			paths = append(paths, name)
		}
	}
	for _, f := range s.files {
		if _, err := root.Resolve(f.name); err == nil {
			paths = append(append(paths, f.name), f.links(root)...)
		}
	}
	var err error
	if s.ignored, err = options.Ignored(paths); err != nil {
		return nil, fmt.Errorf("find out which context files are private: %w", err)
	}
	for _, f := range s.files {
		f.ignored = s.ignored[f.name]
		// The link may have come with a clone, and must not expose an ignored file of the user's.
		if f.ignored && !slices.Contains(f.aliases, f.name) && !slices.ContainsFunc(f.links(root), func(link string) bool { return s.ignored[link] }) {
			f.doc, f.problem = nil, fmt.Errorf("git ignores it, but not the link by which %s leads to it; remove the link, or ignore it too", f.aliases[0])
		}
	}
	return s, nil
}

// links lists the first link on the way of each of the file's other names.
func (f *file) links(root *safefile.Root) []string {
	var links []string
	for _, alias := range f.aliases {
		link := ""
		for name := alias; filepath.IsLocal(name) && name != "." && alias != f.name; name = path.Dir(name) {
			if resolved, _ := root.Resolve(name); resolved != name {
				link = name
			}
		}
		if link != "" {
			links = append(links, link)
		}
	}
	return links
}

// spellings lists the names on disk that differ from name only in letter case,
// or name itself when there is none.
func spellings(root *safefile.Root, name string) []string {
	folder := path.Dir(name)
	if folder == name || !filepath.IsLocal(name) {
		return []string{name}
	}
	folder = spellings(root, folder)[0]
	entries, _ := root.ReadDir(folder) // a fault shows when the file is read
	var found []string
	for _, entry := range entries {
		if entry.Name() == path.Base(name) {
			found = slices.Insert(found, 0, path.Join(folder, entry.Name()))
		} else if strings.EqualFold(entry.Name(), path.Base(name)) {
			found = append(found, path.Join(folder, entry.Name()))
		}
	}
	if found == nil {
		return []string{path.Join(folder, path.Base(name))}
	}
	return found
}

func (s *set) add(alias string) {
	f := open(s.root, alias)
	if known := s.find(f); known != nil {
		known.aliases = appendOnce(known.aliases, alias)
		return
	}
	if target := flattenedLink(s.root, f); target != "" {
		s.warn("%s holds only the name %s: it is a link that git checked out as text, so its client gets no instructions; "+
			"turn on git's core.symlinks and check it out again, or replace the line with @%[2]s", alias, target)
		return
	}
	if f.isNew && f.name == claudeName {
		// Claude Code reads AGENTS.md only while there is no CLAUDE.md.
		name := spellings(s.root, agentsName)[0]
		if agents := open(s.root, name); agents.info != nil && flattenedLink(s.root, agents) == "" {
			f.doc, f.problem = parse("@" + name + "\n")
		}
	}
	s.files = append(s.files, f)
}

// find returns the context file that is the same real file as other.
func (s *set) find(other *file) *file {
	for _, f := range s.files {
		if f.name == other.name || f.info != nil && other.info != nil && os.SameFile(f.info, other.info) {
			return f
		}
	}
	return nil
}

func open(root *safefile.Root, alias string) *file {
	f := &file{name: alias, aliases: []string{alias}}
	if f.problem = f.read(root); f.problem != nil {
		return f
	}
	if f.doc, f.problem = parse(f.text.Body); f.problem == nil && !f.text.UTF8 {
		f.problem = fmt.Errorf("it is %w", safefile.ErrNotUTF8)
	}
	return f
}

func (f *file) read(root *safefile.Root) error {
	resolved, err := root.Resolve(f.name)
	switch {
	case err != nil:
		return err
	case !isMarkdown(f.name):
		return errors.New("a context file must be Markdown; correct sessions.context_files")
	case !isMarkdown(resolved):
		return fmt.Errorf("it links to %s, and a context file must be Markdown", resolved)
	}
	f.name = resolved
	f.info, err = root.Stat(resolved)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		f.isNew, f.text = true, safefile.Decode(nil)
		return nil
	case err != nil:
		return err
	case f.info.Size() > maxSize:
		return errors.New("it is larger than the limit of 4 MiB; shorten it")
	}
	f.text, err = root.ReadText(resolved)
	return err
}

func isMarkdown(name string) bool {
	return slices.Contains([]string{".md", ".markdown", ".mdc"}, strings.ToLower(path.Ext(name)))
}

// flattenedLink returns the target of a link that git wrote as a plain file,
// as it does on Windows. Text added to it would be committed as the link's target.
func flattenedLink(root *safefile.Root, f *file) string {
	target := f.text.Body
	if !isMarkdown(target) || strings.ContainsAny(target, "\r\n") || strings.HasPrefix(target, "@") {
		return ""
	}
	if _, err := root.Stat(path.Join(path.Dir(f.name), target)); err != nil && strings.Contains(target, " ") {
		return ""
	}
	return target
}

func (s *set) warn(format string, values ...any) {
	s.warnings = appendOnce(s.warnings, fmt.Sprintf(format, values...))
}

func appendOnce[T comparable](list []T, value T) []T {
	if slices.Contains(list, value) {
		return list
	}
	return append(list, value)
}

// RealNames lists the files that a sync of these names may write, whether or not they exist.
func RealNames(root *safefile.Root, files []string) (names []string) {
	s, _ := load(root, Options{Files: files[:min(len(files), maxFiles)]}) // only Ignored can fail
	for _, f := range s.files {
		if f.problem == nil {
			names = append(names, f.name)
		}
	}
	return names
}

// HasBlock reports whether a context file's text has Carryover's block.
func HasBlock(text string) bool {
	doc, err := parse(text)
	return err == nil && doc.block != ""
}
