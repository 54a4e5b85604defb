//go:build dev

package main

import (
	"archive/tar"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zip"
)

// archive is a file in dist/: an npm tarball if its name ends in .tgz, or else a zip.
type archive struct {
	name    string
	entries []entry
}

// entry is a file in an archive. It is read only when it is packed, as the programs are large.
type entry struct {
	name       string
	executable bool
	content    func() ([]byte, error)
}

// starter begins an entry, and returns where its content goes.
type starter func(name string, mode fs.FileMode, size int) (io.Writer, error)

func (a archive) write(date time.Time) error {
	file, err := os.Create(filepath.Join(dist, a.name))
	if err != nil {
		return err
	}
	pack := a.zip
	if filepath.Ext(a.name) == ".tgz" {
		pack = a.tarball
	}
	if err := errors.Join(pack(file, date), file.Close()); err != nil {
		return fmt.Errorf("pack %s: %w", a.name, err)
	}
	return nil
}

func (a archive) tarball(file io.Writer, date time.Time) error {
	compressed := gzip.NewWriter(file)
	w := tar.NewWriter(compressed)
	err := a.each(func(name string, mode fs.FileMode, size int) (io.Writer, error) {
		return w, w.WriteHeader(&tar.Header{Name: "package/" + name, Mode: int64(mode), Size: int64(size), ModTime: date})
	})
	return errors.Join(err, w.Close(), compressed.Close())
}

func (a archive) zip(file io.Writer, date time.Time) error {
	w := zip.NewWriter(file)
	err := a.each(func(name string, mode fs.FileMode, _ int) (io.Writer, error) {
		header := &zip.FileHeader{Name: name, Method: zip.Deflate, Modified: date}
		header.SetMode(mode)
		return w.CreateHeader(header)
	})
	return errors.Join(err, w.Close())
}

func (a archive) each(start starter) error {
	for _, e := range a.entries {
		content, err := e.content()
		if err != nil {
			return err
		}
		mode := fs.FileMode(0o644)
		if e.executable {
			mode = 0o755
		}
		w, err := start(e.name, mode, len(content))
		if err != nil {
			return err
		}
		if _, err := w.Write(content); err != nil {
			return err
		}
	}
	return nil
}
