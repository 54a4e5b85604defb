package history

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"

	"github.com/carryover/carryover/plugins/internal/record"
	"github.com/carryover/carryover/plugins/internal/text"
	"github.com/carryover/carryover/plugins/internal/transcript"
	"github.com/carryover/carryover/sdk/project"
	"github.com/carryover/carryover/sdk/safefile"
)

// Names in a project's folder in the home.
const (
	keptDir = "conversations"
	// forgottenDir has an empty file for each conversation that must not be taken in again.
	forgottenDir = "forgotten"
)

// Store is a project's kept conversations.
type Store struct {
	project project.Project
	// exceptions are those of Intake.Exclude, during an intake.
	exceptions transcript.Exceptions
}

// Of returns a project's store. Where the project's folder cannot be used, it is empty and takes nothing.
func Of(p project.Project) Store { return Store{project: p} }

// Dir is the folder of the files, which need not exist. It is empty where the project has no folder.
func (s Store) Dir() string {
	if s.project.Folder == nil {
		return ""
	}
	return s.project.Folder.Path(keptDir)
}

func fileOf(id string) string { return keptDir + "/" + id + ".md" }

// names lists a folder of the store, less the ending of each name.
func (s Store) names(dir, ending string) (names []string, err error) {
	if s.project.Folder == nil {
		return nil, nil
	}
	files, err := s.project.Folder.ReadDir(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	for _, file := range files {
		if name, found := strings.CutSuffix(file.Name(), ending); found && !strings.HasPrefix(name, ".") {
			names = append(names, name)
		}
	}
	return names, err
}

// Load returns a kept conversation.
func (s Store) Load(id string) (Conversation, error) {
	if s.project.Folder == nil {
		return Conversation{}, s.project.Problem
	}
	file, err := s.project.Folder.ReadText(fileOf(id))
	if err != nil {
		return Conversation{}, err
	}
	c, err := Parse(file.Body)
	if err != nil {
		err = fmt.Errorf("read %s: %w", s.project.Folder.Path(fileOf(id)), err)
	}
	return c, err
}

// LoadShown is Load, less the secrets that were typed into the file, or that the release that wrote it did not know.
func (s Store) LoadShown(id string) (Conversation, error) {
	c, err := s.Load(id)
	for _, turn := range c.Turns {
		for i, step := range turn.Steps {
			turn.Steps[i].Text, turn.Steps[i].Output = record.Shown(step.Text), record.Shown(step.Output)
		}
	}
	return c, err
}

// Stat describes a kept conversation's file.
func (s Store) Stat(id string) (fs.FileInfo, error) {
	if s.project.Folder == nil {
		return nil, s.project.Problem
	}
	return s.project.Folder.Stat(fileOf(id))
}

// List returns the facts of all kept conversations. What cannot be read costs only itself.
func (s Store) List(ctx context.Context) (all []*Facts, problems []string) {
	ids, err := s.Kept()
	if err != nil {
		problems = append(problems, err.Error())
	}
	for _, id := range ids {
		if ctx.Err() != nil {
			break
		}
		if facts, err := s.facts(id); err == nil {
			all = append(all, facts)
		} else if !errors.Is(err, fs.ErrNotExist) {
			if errors.Is(err, errDamaged) {
				_ = s.project.Folder.Remove(ctx, seenFile) // so that the next intake repairs it from its log
			}
			problems = append(problems, fmt.Sprintf("read %s: %v", s.project.Folder.Path(fileOf(id)), err))
		}
	}
	s.creditOriginals(all)
	return all, problems
}

// facts reads a file only as far as its first prompt.
func (s Store) facts(id string) (*Facts, error) {
	file, err := s.project.Folder.Open(fileOf(id))
	if err != nil {
		return nil, err
	}
	defer file.Close()
	var lines []string
	// sincePrompt counts the bytes from the first prompt's label on.
	sincePrompt := 0
	for r := bufio.NewReader(safefile.NewReader(file)); err == nil && sincePrompt < 16*longestTitle; {
		var line string
		line, err = r.ReadString('\n')
		if lines = append(lines, strings.TrimRight(line, "\r\n")); sincePrompt > 0 || strings.HasPrefix(line, "**"+string(Prompt)+":") {
			sincePrompt += len(line)
		}
	}
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	facts := &Facts{Title: titleOf(parseTurns(lines))}
	err = facts.parse(lines)
	facts.ID = id
	return facts, err
}

// lock gives one process at a time a conversation.
func (s Store) lock(ctx context.Context, id string) (unlock func(), err error) {
	return s.project.Folder.Lock(ctx, fileOf(id))
}

// Kept lists the ids of the files, whether or not they can be read.
func (s Store) Kept() ([]string, error) { return s.names(keptDir, ".md") }

// Forgotten lists the ids of the conversations that were forgotten.
func (s Store) Forgotten() ([]string, error) { return s.names(forgottenDir, "") }

// forgottenSet passes over a fault, as isForgotten has the last word before anything is kept.
func (s Store) forgottenSet() text.Set {
	ids, _ := s.Forgotten()
	return text.SetOf(strings.Join(ids, " "))
}

func (s Store) isForgotten(id string) (bool, error) {
	_, err := s.project.Folder.Stat(forgottenDir + "/" + id)
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	return true, err
}

// Forget deletes a conversation, if it is kept, and sees that it is not taken in again. It can be repeated.
func (s Store) Forget(ctx context.Context, id string) error {
	if s.project.Folder == nil {
		return s.project.Problem
	}
	unlock, err := s.lock(ctx, id)
	if err != nil {
		return err
	}
	defer unlock()
	mark := func() error { return s.project.Folder.Write(ctx, forgottenDir+"/"+id, nil) }
	unmarked := mark()
	if err := s.project.Folder.Remove(ctx, fileOf(id)); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if unmarked != nil {
		return mark() // a full disk has room now
	}
	return nil
}
