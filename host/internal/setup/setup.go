// Package setup adds Carryover to the clients' files, takes it out again, and
// reports on what is there.
package setup

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"github.com/carryover/carryover/configs/clients"
	"github.com/carryover/carryover/host/internal/paths"
	"github.com/carryover/carryover/sdk/safefile"
)

// Options say what Setup is to do.
type Options struct {
	// Global changes the user's files in place of the project's.
	Global bool
	// Team writes nothing that is particular to this machine.
	Team bool
	// DryRun writes nothing at all.
	DryRun bool
	// Remove takes Carryover out. With Team, the team's views go too.
	Remove bool
	// KeepViews leaves the project's settings file to SetViews.
	KeepViews bool
}

// Action is what happened to a file.
type Action string

// The actions. In a dry run they say what would happen.
const (
	Created   Action = "created"
	Updated   Action = "updated"
	Deleted   Action = "deleted"
	Unchanged Action = "unchanged"
	Failed    Action = "failed"
)

// Change is the outcome for one file.
type Change struct {
	// Client is empty for the workspace's own settings.
	Client string `json:"client,omitempty"`
	// Path is relative to the workspace, or absolute for a user's file.
	Path   string `json:"path"`
	Action Action `json:"action"`
	// Diff is set in a dry run.
	Diff string `json:"diff,omitempty"`
	// Error says why a file was left as it was.
	Error string `json:"error,omitempty"`
}

// Changed reports whether the file was written or deleted.
func (c Change) Changed() bool { return c.Action != Unchanged && c.Action != Failed }

// draft is a file's text while it is being edited.
type draft struct {
	// before is the text as it was read.
	text, before string
	lineEnd      string
	page         page
}

// edit changes a draft, and leaves alone one that is already as it should be.
type edit func(*draft) error

// task is all the edits of one file.
type task struct {
	client, path string
	edits        []edit
}

// Setup adds Carryover to the clients' files, or removes it. A file that
// cannot be edited is left whole and reported, and the others still change.
func (m Machine) Setup(ctx context.Context, chosen []*clients.Client, options Options) ([]Change, error) {
	var tasks []task
	for i, client := range chosen {
		own := m.tasks(client, options)
		if m.leavesServerFile(client, chosen[:i], chosen, options) {
			own = own[1:]
		}
		tasks = append(tasks, own...)
	}
	if options.Team && !options.KeepViews {
		change := addViews
		if options.Remove {
			change = removeViews
		}
		tasks = append(tasks, task{path: m.teamFile(), edits: []edit{change}})
	}
	return m.runAll(ctx, tasks, options)
}

func (m Machine) runAll(ctx context.Context, tasks []task, options Options) ([]Change, error) {
	if !options.DryRun {
		home, err := safefile.New(m.Home, m.locks())
		if err != nil {
			return nil, err
		}
		unlock, err := home.Lock(ctx, "init")
		if err != nil {
			return nil, err
		}
		defer unlock()
	}
	book, err := m.loadLedger()
	if err != nil {
		return nil, err
	}
	var changes []Change
	for _, task := range tasks {
		change, err := m.run(ctx, task, book, options)
		if err != nil {
			change = Change{Action: Failed, Error: err.Error()}
		}
		change.Client, change.Path = task.client, task.path
		changes = append(changes, change)
	}
	return changes, nil
}

// leavesServerFile reports whether a file of servers that two clients share is
// edited for an earlier one, or must stay for one that is not being removed.
func (m Machine) leavesServerFile(client *clients.Client, earlier, chosen []*clients.Client, options Options) bool {
	return slices.ContainsFunc(m.sharers(client, options.Global), func(other *clients.Client) bool {
		return slices.Contains(earlier, other) || options.Remove && !slices.Contains(chosen, other) && m.hasHooks(other, options.Global)
	})
}

// sharers lists the other clients that read a client's file of servers.
func (m Machine) sharers(client *clients.Client, global bool) []*clients.Client {
	return slices.DeleteFunc(clients.All(), func(other *clients.Client) bool {
		return other == client || global || !client.PerProject() || other.Server.Project != client.Server.Project
	})
}

// tasks starts with that of the file of servers.
func (m Machine) tasks(client *clients.Client, options Options) []task {
	l, global := m.launch(client, options), options.Global || !client.PerProject()
	serverFile, hookFiles := m.files(client, global)
	tasks := []task{{client: client.Name, path: serverFile}}
	plan := func(path string, change edit) {
		i := slices.IndexFunc(tasks, func(t task) bool { return t.path == path })
		if i < 0 {
			i, tasks = len(tasks), append(tasks, task{client: client.Name, path: path})
		}
		tasks[i].edits = append(tasks[i].edits, change)
	}
	planHooks := func(path string, remove bool) {
		plan(path, l.hooksEdit(remove))
		switch {
		case client.Allow == nil || client.Allow.InEntry:
		case global && client.Allow.Policy != nil:
			plan(m.Path(client.Allow.Policy), l.policyEdit(remove))
		default:
			plan(path, l.allowEdit(remove))
		}
	}

	own, hasOwn := m.ownEntry(client, options)
	if hasOwn {
		l.name = own.name
	}
	if !hasOwn || options.Remove {
		plan(serverFile, l.serverEdit(options.Remove))
	}
	if !hasOwn && !options.Remove && client.Allow != nil && client.Allow.InEntry {
		plan(serverFile, l.allowEdit(false))
	}
	if len(hookFiles) > 1 && !options.Remove {
		shared, personal := hookFiles[0], hookFiles[1]
		if options.Team || len(m.hooksIn(client, shared)) > 0 {
			hookFiles = []string{shared}
		} else {
			hookFiles = []string{personal}
		}
		if options.Team && len(m.hooksIn(client, personal)) > 0 {
			planHooks(personal, true)
		}
	}
	for _, path := range hookFiles {
		planHooks(path, options.Remove)
	}
	return tasks
}

// files returns where a client keeps its servers and its hooks.
func (m Machine) files(client *clients.Client, global bool) (serverFile string, hookFiles []string) {
	if serverFile = client.Server.Project; global {
		serverFile = m.Path(client.Server.User)
	}
	// OpenCode reads both files, so an entry stays in the one that has it.
	if client.Server.Dialect == clients.ArgList && paths.Exists(m.absolute(serverFile+"c")) {
		servers, _ := m.readServers(client, serverFile) // a broken file has none
		if !slices.ContainsFunc(slices.Collect(maps.Values(servers)), m.launch(client, Options{}).starts) {
			serverFile += "c"
		}
	}
	switch {
	case client.Hooks == nil:
		return serverFile, nil
	case global:
		return serverFile, []string{m.Path(client.Hooks.User)}
	case client.Hooks.Personal != "":
		return serverFile, []string{client.Hooks.Project, client.Hooks.Personal}
	}
	return serverFile, []string{client.Hooks.Project}
}

func (m Machine) run(ctx context.Context, t task, book *ledger, options Options) (Change, error) {
	target, err := m.open(t.path)
	if err != nil {
		return Change{}, err
	}
	var change Change
	notes := maps.Clone(book.Places)
	rewrite := func(old []byte) ([]byte, error) {
		book.Places = maps.Clone(notes) // this runs again if the client saves the file meanwhile
		data, err := t.apply(old, book.page(target.path()))
		if err != nil {
			return nil, err
		}
		change = describe(t.path, old, data, options.DryRun)
		if change.Action == Created {
			m.noteFolders(target, book)
		}
		if options.DryRun || change.Action == Deleted {
			return old, nil
		}
		if options.Remove {
			return data, nil
		}
		return data, book.save(ctx) // first, so that a crash cannot leave an addition unexplained
	}

	if options.DryRun {
		old, err := target.root.ReadFile(target.name)
		if err == nil || errors.Is(err, os.ErrNotExist) {
			_, err = rewrite(old)
		}
		return change, err
	}
	_, err = target.root.Update(ctx, target.name, rewrite)
	if err == nil && change.Action == Deleted {
		if err = target.root.Remove(ctx, target.name); err == nil {
			m.removeFolders(target, book)
		}
	}
	if err != nil {
		book.Places = notes
	}
	return change, errors.Join(err, book.save(ctx))
}

// apply returns a file's new content. Nil stands for no file, here and in old.
func (t task) apply(old []byte, page page) ([]byte, error) {
	text := safefile.Decode(old)
	d := &draft{text: text.Body, before: text.Body, lineEnd: text.LineEnd(), page: page}
	for _, edit := range t.edits {
		if err := edit(d); err != nil {
			return nil, err
		}
	}
	switch {
	case d.text == text.Body:
		return old, nil
	case !text.UTF8:
		return nil, fmt.Errorf("it is %w", safefile.ErrNotUTF8)
	case old == nil:
		page.take(whole)
	case strings.TrimSpace(text.Body) == "":
		page.note(whole, text.Body)
	case strings.TrimSpace(d.text) == "":
		original, noted := page.take(whole)
		if !noted {
			return nil, nil
		}
		d.text = original
	}
	return append([]byte{}, text.Encode(d.text)...), nil
}

func describe(path string, old, data []byte, withDiff bool) Change {
	change := Change{Action: Updated}
	from, to := path, path
	switch {
	case slices.Equal(old, data) && (old == nil) == (data == nil):
		return Change{Action: Unchanged}
	case old == nil:
		change.Action, from = Created, "/dev/null"
	case data == nil:
		change.Action, to = Deleted, "/dev/null"
	}
	if withDiff {
		// No lines of context: other servers' tokens stand close by.
		change.Diff, _ = udiff.ToUnified(from, to, string(old), udiff.Lines(string(old), string(data)), 0) // its own edits always fit
	}
	return change
}

// folders lists those between a file and its workspace or home, innermost first.
func (m Machine) folders(target file) []string {
	for _, top := range []string{paths.Resolved(m.Workspace), paths.Resolved(m.UserHome)} {
		if paths.Within(target.path(), top) {
			return slices.DeleteFunc(paths.Upward(filepath.Dir(target.path())), func(dir string) bool { return len(dir) <= len(top) })
		}
	}
	return nil
}

// noteFolders records the folders above a new file that were there, empty.
func (m Machine) noteFolders(target file, book *ledger) {
	for _, dir := range m.folders(target) {
		if entries, err := os.ReadDir(dir); err != nil {
			book.page(dir).take(whole)
		} else if len(entries) == 0 {
			book.page(dir).note(whole, "")
		}
	}
}

// removeFolders deletes the folders that only a deleted file needed.
func (m Machine) removeFolders(target file, book *ledger) {
	for _, dir := range m.folders(target) {
		if entries, err := os.ReadDir(dir); err != nil || len(entries) > 0 {
			return
		}
		if _, theirs := book.page(dir).take(whole); theirs || os.Remove(dir) != nil {
			return
		}
	}
}
