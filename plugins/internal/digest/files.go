package digest

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/carryover/carryover/plugins/internal/secrets"
	"github.com/carryover/carryover/plugins/internal/transcript"
)

// fileSet holds the changed files, with the order of their last changes.
type fileSet struct {
	workspace, sessionDir string
	// toolsSeen means that the transcript records tools, so that an edit which
	// is only spoken of did not happen.
	toolsSeen bool
	files     map[string]changedFile
	changes   int
	dropped   int
}

type changedFile struct {
	File
	order    int
	spokenOf bool
}

func (s *fileSet) locate(name string) File {
	for _, base := range []string{s.workspace, s.sessionDir} {
		if base == "" {
			continue
		}
		if relative, inside := transcript.Relative(base, name); inside {
			return File{Path: relative}
		}
	}
	name = strings.ReplaceAll(name, `\`, "/")
	return File{Path: path.Clean(name), Outside: path.IsAbs(name) || strings.Contains(name, ":/") || strings.HasPrefix(name, "../") || strings.HasPrefix(name, "~")}
}

func (s *fileSet) edit(name string, deleted bool) File {
	file := s.locate(strings.Clone(clip(name, maxSentence)))
	file.Deleted = deleted
	s.put(changedFile{File: file})
	return file
}

func (s *fileSet) put(file changedFile) {
	if s.files == nil {
		s.files = map[string]changedFile{}
	}
	if _, known := s.files[file.Path]; !known && len(s.files) == maxFiles {
		for _, oldest := range s.ordered()[:maxFiles/4] {
			delete(s.files, oldest.Path)
			s.dropped++
		}
	}
	s.changes++
	file.order = s.changes
	s.files[file.Path] = file
}

// mention takes the files named in a report of changes, as pasted text has no tool calls.
func (s *fileSet) mention(text string, deleted bool) {
	if s.toolsSeen {
		return
	}
	for field := range strings.FieldsSeq(text) {
		if name := fileName(field); name != "" {
			file := s.locate(strings.Clone(name))
			file.Deleted = deleted
			s.put(changedFile{File: file, spokenOf: true})
		}
	}
}

var (
	extensions = strings.Fields(`go mod py pyi ipynb js jsx mjs cjs ts tsx vue svelte astro rs rb erb rake java kt kts scala swift m c h cc cpp hpp cs csproj php ex exs
		erl hs lua dart r jl zig sh bash ps1 sql prisma graphql proto html css scss less md mdx rst txt json jsonc yaml yml toml ini cfg conf xml csv lock tf tfvars hcl
		gradle properties plist po svg tmpl j2 example`)
	bareFileNames = strings.Fields("Makefile Dockerfile Gemfile Rakefile Procfile Jenkinsfile Justfile .gitignore .dockerignore .env .editorconfig .npmrc")
	productNames  = strings.Fields("node.js next.js vue.js nuxt.js react.js express.js chart.js three.js d3.js nest.js day.js moment.js")
)

// fileName returns the path that a word is, or "".
func fileName(field string) string {
	name := strings.TrimLeft(field, "`'\"(*[«“")
	name, _, _ = strings.Cut(strings.TrimRight(name, "`'\")*],.;:!?»”"), ":")
	name, _, _ = strings.Cut(name, "`")
	base := path.Base(strings.ReplaceAll(name, `\`, "/"))
	extension := strings.TrimPrefix(path.Ext(base), ".")
	known := slices.Contains(bareFileNames, base) || extension != "" && len(base) > len(extension)+1 &&
		(slices.Contains(extensions, extension) || base != name && name[0] != '/' && len(extension) <= 12 && strings.Trim(extension, "abcdefghijklmnopqrstuvwxyz") == "")
	if !known || len(name) > 300 || strings.ContainsAny(name, "(*=<{") || slices.Contains(productNames, strings.ToLower(name)) {
		return ""
	}
	return name
}

func (s *fileSet) ordered() []changedFile {
	return slices.SortedFunc(maps.Values(s.files), func(a, b changedFile) int { return cmp.Compare(a.order, b.order) })
}

func (s *fileSet) list() (files []File) {
	inFolders := map[string]bool{}
	for name := range s.files {
		if base := path.Base(name); base != name {
			inFolders[base] = true
		}
	}
	for _, file := range s.ordered() {
		if !file.spokenOf || !s.toolsSeen && !inFolders[file.Path] {
			file.Path = redactPath(file.Path)
			files = append(files, file.File)
		}
	}
	return files
}

// redactPath keeps a path's spaces, but no line end in it may start a heading.
func redactPath(name string) string {
	name, _ = secrets.Redact(name)
	return strings.ReplaceAll(strings.ReplaceAll(name, "\n", " "), "\r", " ")
}
