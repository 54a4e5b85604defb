package sessions

import (
	"context"
	"path/filepath"
	"slices"

	"github.com/carryover/carryover/plugins/sessions/agentos"
	"github.com/carryover/carryover/plugins/sessions/contextfile"
	"github.com/carryover/carryover/sdk/safefile"
)

// showsBlocks reports whether the context files are kept up.
func (s Settings) showsBlocks() bool { return s.shows(viewContext) || s.shows(viewRules) }

func (s Settings) showsOnlyRules() bool { return s.shows(viewRules) && !s.shows(viewContext) }

// blockOptions has no files where the views have no block.
func (s *site) blockOptions(ctx context.Context, dryRun bool) contextfile.Options {
	settings := s.call.Settings
	options := contextfile.Options{Ignored: s.ignored(ctx), Hidden: s.hidden, DryRun: dryRun}
	if settings.showsBlocks() {
		options.Files, options.RulesOnly, options.Create = settings.ContextFiles, settings.showsOnlyRules(), settings.CreateFiles
	}
	return options
}

// syncBlocks syncs with the state of the records. It passes over the files that were just cleared, which a dry run has left as they were.
func (s *site) syncBlocks(ctx context.Context, cleared []string, dryRun bool) (contextfile.Result, error) {
	options := s.blockOptions(ctx, dryRun)
	if len(options.Files) == 0 {
		return contextfile.Result{}, nil
	}
	options.Product, options.Work = agentos.Read(s.root, s.hidden), s.workOf(s.recall(ctx))
	if dryRun {
		options.Files = slices.DeleteFunc(slices.Clone(options.Files), func(name string) bool { return slices.Contains(cleared, name) })
	}
	return s.writeBlocks(ctx, options)
}

// writeBlocks notes a CLAUDE.md that it creates as an import, as nothing in that file says who wrote it.
func (s *site) writeBlocks(ctx context.Context, options contextfile.Options) (contextfile.Result, error) {
	// Two branches that each added a rule to the block would conflict there. The brief has the rule meanwhile.
	options.NoNewRules = options.RulesOnly && options.Work != nil && len(options.Work.Rules) > 0 && s.repo != nil && s.repo.OffTrunk(ctx)
	synced, err := contextfile.Sync(ctx, s.root, options)
	if synced.MadeImport && !options.DryRun {
		if folder, name, err := s.importNote(); err == nil {
			_ = folder.Write(ctx, name, []byte(s.root.Dir()+"\n")) // without the note, the file counts as its owner's
		}
	}
	return synced, err
}

func (s *site) importNote() (folder *safefile.Root, name string, err error) {
	folder, err = s.call.Open(filepath.Join(s.call.Home, "state", "sessions"))
	return folder, hashOf([]string{s.root.Dir()}) + ".import", err
}

// clearBlocks takes out those that the settings no longer keep up.
func (s *site) clearBlocks(ctx context.Context, dryRun bool) (contextfile.Result, error) {
	clearing := contextfile.Clearing{
		Options: s.blockOptions(ctx, dryRun), Others: slices.Concat(contextfile.DefaultFiles(), s.call.Settings.ContextFiles),
	}
	notes, note, err := s.importNote()
	if err == nil {
		_, err = notes.Stat(note)
		clearing.MadeImport = err == nil
	}
	cleared, err := contextfile.Clear(ctx, s.root, clearing)
	if dryRun {
		return cleared, err
	}
	for _, name := range cleared.Deleted {
		if s.removeEmptyFolders(ctx, name); clearing.MadeImport && name == contextfile.ClaudeFile {
			_ = notes.Remove(ctx, note) // it would only speak for a later file of the same one line
		}
	}
	return cleared, err
}
