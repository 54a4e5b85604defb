package safefile

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
)

// MaxSize is the largest file that is read whole. Open has no limit.
const MaxSize = 64 << 20

// ErrTooLarge means that a file is past MaxSize.
var ErrTooLarge = errors.New("larger than the limit of 64 MiB")

// Stat describes the file that name leads to.
func (r *Root) Stat(name string) (fs.FileInfo, error) {
	return within(r, name, (*os.Root).Stat)
}

// ReadDir lists a folder, sorted by name. Links in it are not followed.
func (r *Root) ReadDir(name string) ([]fs.DirEntry, error) {
	return within(r, name, func(root *os.Root, resolved string) ([]fs.DirEntry, error) {
		return fs.ReadDir(root.FS(), resolved)
	})
}

// Open opens a regular file for reading. A pipe or a device, which could block
// for ever, is refused.
func (r *Root) Open(name string) (*os.File, error) {
	return within(r, name, func(root *os.Root, resolved string) (*os.File, error) {
		info, err := root.Stat(resolved)
		if err != nil {
			return nil, err
		}
		if !info.Mode().IsRegular() {
			return nil, fmt.Errorf("%s is not a regular file", name)
		}
		return root.Open(resolved)
	})
}

// ReadFile returns a file's bytes.
func (r *Root) ReadFile(name string) ([]byte, error) {
	file, err := r.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	if info.Size() > MaxSize {
		return nil, fmt.Errorf("%s is %w", name, ErrTooLarge)
	}
	content := bytes.NewBuffer(make([]byte, 0, info.Size()+bytes.MinRead))
	_, err = content.ReadFrom(file)
	return content.Bytes(), err
}

// ReadText returns a file's text.
func (r *Root) ReadText(name string) (Text, error) {
	data, err := r.ReadFile(name)
	return Decode(data), err
}
