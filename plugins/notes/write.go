package notes

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/carryover/carryover/sdk/safefile"
)

const byteOrderMark = "\uFEFF"

type createArguments struct {
	Title   string `json:"title"`
	Content string `json:"content,omitempty"`
}

// written is what every result of a write holds.
type written struct {
	Title    string `json:"title"`
	Filename string `json:"filename"`
	Path     string `json:"path"`
	Revision string `json:"revision"`
}

func (v *vault) written(name string, data []byte) written {
	return written{Title: shownTitle(name), Filename: name, Path: v.root.Path(name), Revision: revisionOf(data)}
}

type createResult struct {
	written
	CreatedAt string   `json:"created_at"`
	Message   string   `json:"message,omitempty"`
	Warnings  []string `json:"warnings,omitempty"`
}

func (v *vault) create(ctx context.Context, in createArguments) (createResult, error) {
	data := []byte(in.Content)
	if err := checkContent(data); err != nil {
		return createResult{}, err
	}
	name, err := v.freeName(in.Title, "")
	if err != nil {
		return createResult{}, err
	}
	if err := v.root.Create(ctx, name, data); err != nil {
		return createResult{}, err
	}
	n, err := v.noteAt(name)
	if err != nil {
		return createResult{}, err
	}
	v.forgetCreation(n.file)
	found, err := v.datesOf(n.file)
	if err != nil {
		return createResult{}, err
	}
	if err := v.storeCreation(ctx, n.file, found.created); err != nil {
		v.warnings.add("the note is saved, but its creation time is not: %v", err)
	}
	v.readings.add(revisionOf(data), everything)
	v.warnOfTakenLinks(ctx, n)
	return createResult{written: v.written(name, data), CreatedAt: timestamp(found.created), Message: howToLink(name), Warnings: v.warnings.list()}, nil
}

// howToLink is empty unless a file is named otherwise than its note.
func howToLink(name string) string {
	if shownTitle(name) == titleOf(name) {
		return ""
	}
	return fmt.Sprintf("The file's name has look-alikes for the characters that some systems forbid. In Obsidian, a link to it is [[%s]].", titleOf(name))
}

func checkContent(data []byte) error {
	switch {
	case len(data) > maxNoteSize:
		return fmt.Errorf("the text would be %w", errTooLarge)
	case bytes.IndexByte(data, 0) >= 0:
		return errors.New("the content holds a NUL character, which would make the note a binary file; remove it")
	}
	return nil
}

type updateArguments struct {
	Title    string `json:"title"`
	Content  string `json:"content,omitempty"`
	Revision string `json:"revision,omitempty" jsonschema:"From read_note; fail if changed since"`
}

type updateResult struct {
	written
	UpdatedAt string   `json:"updated_at"`
	Previous  string   `json:"previous,omitempty"`
	Message   string   `json:"message,omitempty"`
	Warnings  []string `json:"warnings,omitempty"`
}

func (v *vault) update(ctx context.Context, in updateArguments) (updateResult, error) {
	n, err := v.find(ctx, in.Title)
	if err != nil {
		return updateResult{}, err
	}
	result, err := v.change(ctx, n, func(old []byte) ([]byte, error) {
		if in.Revision != "" && in.Revision != revisionOf(old) {
			return nil, fmt.Errorf("note %s has changed since revision %s was read; read it again and redo the change", quote(n.title()), quote(in.Revision))
		}
		text := safefile.Decode(old)
		switch {
		case in.Content == text.Body:
			return old, nil
		case !text.UTF8 && strings.ContainsRune(in.Content, utf8.RuneError):
			// The content comes from a read that lost characters.
			return nil, fmt.Errorf("%s is %w", n.name, safefile.ErrNotUTF8)
		}
		if !v.command {
			if err := v.readings.checkWhole(revisionOf(old), text.Body, in.Content, in.Revision != ""); err != nil {
				return nil, fmt.Errorf("note %s is unchanged: %w", quote(n.title()), err)
			}
		}
		if err := frontMatterDamage(text.Body, strings.TrimPrefix(in.Content, byteOrderMark)); err != nil {
			return nil, fmt.Errorf("note %s is unchanged: %w", quote(n.title()), err)
		}
		if strings.HasPrefix(in.Content, byteOrderMark) {
			return []byte(in.Content), nil
		}
		return text.Encode(in.Content), nil
	})
	if err != nil {
		return updateResult{}, err
	}
	v.readings.add(result.Revision, everything)
	if strings.TrimSpace(in.Content) == "" && result.Previous != "" {
		result.Message = "The note is now empty. Its old text is in " + result.Previous + ", which read_note takes as a title."
	}
	return result, nil
}

const unchangedMessage = "The note already had this text, and is unchanged."

// change replaces a note's bytes with what revise makes of them. If that loses
// any text, the old bytes are in the trash before the note is touched.
func (v *vault) change(ctx context.Context, n note, revise func(old []byte) ([]byte, error)) (updateResult, error) {
	var data []byte
	var kept string
	changed, err := v.root.Update(ctx, n.file, func(old []byte) (_ []byte, err error) {
		v.discard(ctx, kept) // from a try that an editor's save overtook
		kept = ""
		switch {
		case old == nil:
			return nil, &missingError{title: n.title()}
		case len(old) > maxNoteSize:
			return nil, fmt.Errorf("%s is %w", n.name, errTooLarge)
		}
		if data, err = revise(old); err != nil || bytes.Equal(data, old) {
			return old, err
		}
		if err := checkContent(data); err != nil {
			return nil, err
		}
		if err := v.keepCreation(ctx, n.file); err != nil {
			return nil, err
		}
		if !onlyInserts(old, data) {
			kept, err = v.keep(ctx, n, old)
		}
		return data, err
	})
	if err != nil {
		v.discardIfSpare(ctx, n, kept)
		return updateResult{}, err
	}
	found, err := v.datesOf(n.file)
	result := updateResult{written: v.written(n.name, data), UpdatedAt: timestamp(found.modified)}
	if kept != "" {
		result.Previous = v.root.Path(kept)
		v.prune(ctx, n, kept)
	}
	result.Warnings = v.warnings.list()
	if !changed {
		result.Message = unchangedMessage
	}
	return result, err
}

// discardIfSpare removes the copy made for a failed write, unless the write
// failed so late that the note no longer holds that text.
func (v *vault) discardIfSpare(ctx context.Context, n note, kept string) {
	if kept == "" {
		return
	}
	copied, copyErr := v.load(kept)
	if current, err := v.load(n.file); err == nil && copyErr == nil && bytes.Equal(current, copied) {
		v.discard(ctx, kept)
	}
}

// onlyInserts reports whether data is old with something added in one place.
func onlyInserts(old, data []byte) bool {
	shared := 0
	for shared < len(old) && shared < len(data) && old[shared] == data[shared] {
		shared++
	}
	return bytes.HasSuffix(data[shared:], old[shared:])
}
