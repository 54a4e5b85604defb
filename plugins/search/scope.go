package search

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/carryover/carryover/plugins/internal/history"
	"github.com/carryover/carryover/plugins/internal/memory"
	"github.com/carryover/carryover/plugins/internal/notename"
	"github.com/carryover/carryover/plugins/internal/record"
	"github.com/carryover/carryover/plugins/search/entry"
	"github.com/carryover/carryover/plugins/search/index"
	"github.com/carryover/carryover/sdk"
)

// scope is what a call searches.
type scope struct {
	// project is the name of the project's folder in the home, if it has one.
	project, workspace string
	// excluded has all the sources' exclusions, as the user typed them.
	excluded string
	// conversations is empty without a project.
	conversations history.Store
	sources       []index.Source
	// store is nil, and there are no recordFolders, unless a plugin declares the records as a source.
	store         *memory.Store
	recordFolders []index.RecordFolder
	// skipped says which of the declared sources are left out, and unreached which other folders of records.
	skipped, unreached []string
}

// locate resolves the sources. It fails only when all of them lack a workspace.
func locate(ctx context.Context, call *sdk.Call[Settings]) (where scope, noWorkspace error) {
	where.workspace, noWorkspace = call.Workspace()
	var store memory.Store
	if noWorkspace == nil {
		workspace, err := call.Open(where.workspace)
		if err != nil {
			return where, err
		}
		store = memory.Open(ctx, call.Open, call.Home, workspace)
		where.addConversations(store)
	}
	for _, source := range call.Sources {
		if source.Path == "" {
			continue // the conversations, which are added above
		}
		if where.excluded += source.Exclude; noWorkspace != nil && !filepath.IsAbs(source.Path) {
			where.skipped = []string{"the project's own files: " + noWorkspace.Error()}
		} else if source.Kind == entry.Session && source.Path == record.Dir {
			where.addRecords(store)
		} else if root, err := call.Open(source.Path); err != nil {
			where.skipped = append(where.skipped, err.Error())
		} else {
			excluded := notename.Exclude(root, strings.Split(source.Exclude, "\n"))
			away := source.Kind == entry.Note && filepath.IsAbs(source.Path) && where.isAway(root.Dir(), call.Home)
			where.sources = append(where.sources, index.Source{Kind: source.Kind, Path: root.Dir(), Excluded: excluded, Away: away})
		}
	}
	if len(where.sources) == 0 {
		return where, noWorkspace
	}
	return where, nil
}

// isAway holds for a vault outside the workspace and the home that cannot be listed, or is as empty as a mount point.
func (s *scope) isAway(vault, home string) bool {
	if index.Holds(home, vault) || s.workspace != "" && index.Holds(s.workspace, vault) {
		return false
	}
	folder, err := os.Open(vault)
	if err == nil {
		defer folder.Close()
		_, err = folder.Readdirnames(1)
	}
	if errors.Is(err, fs.ErrNotExist) { // the index names any other fault
		s.unreached = append(s.unreached, vault+" does not exist, or its disk is not mounted")
	}
	return err != nil
}

// openRecords is for a command that needs the project's folder in the home.
func openRecords(ctx context.Context, call *sdk.Call[Settings]) (memory.Store, error) {
	workspace, err := call.Open(".")
	if err != nil {
		return memory.Store{}, err
	}
	records := memory.Open(ctx, call.Open, call.Home, workspace)
	if records.Project.Folder == nil {
		return records, records.Project.Problem
	}
	return records, nil
}

// addConversations takes in those that are kept, even if no more are to be.
func (s *scope) addConversations(store memory.Store) {
	if s.conversations = history.Of(store.Project); store.Project.Folder != nil {
		s.project = filepath.Base(store.Project.Folder.Dir())
		s.sources = append(s.sources, index.Source{Kind: entry.Conversation, Path: s.conversations.Dir()})
	}
}

// takeIn keeps what the clients have logged, unless the user has turned that off. It warns of what it could not.
func takeIn(ctx context.Context, call *sdk.Call[Settings], store history.Store, progress index.Progress) []string {
	if !call.Transcripts || !call.Settings.KeepConversations {
		return nil
	}
	return store.TakeIn(ctx, history.Intake{Progress: progress, Exclude: history.Exclusions(call.Sources)})
}

// addRecords takes in all the records of the workspace's project, wherever they are.
func (s *scope) addRecords(store memory.Store) {
	workspace := store.Workspace
	if s.store = &store; store.Project.Folder == nil {
		s.unreached = append(s.unreached, "the conversations, and the records that are only in the home, as "+store.Project.Problem.Error())
	}
	for _, shelf := range store.Folders() {
		name, err := shelf.Root.Resolve(shelf.Dir)
		if err == nil && shelf.Root == store.Project.Folder {
			if info, _ := os.Lstat(shelf.Root.Path(name)); info != nil && !info.IsDir() { // it may not exist yet
				err = errors.New(name + " is not a folder")
			}
		}
		switch {
		case err == nil:
			s.recordFolders = append(s.recordFolders, index.RecordFolder{Path: shelf.Root.Path(name), Distant: shelf.Root != workspace && shelf.Root != store.Project.Folder})
		case shelf.Root == workspace:
			s.skipped = append(s.skipped, err.Error())
		default:
			s.unreached = append(s.unreached, "the records in "+shelf.Root.Dir()+": "+err.Error())
		}
	}
}
