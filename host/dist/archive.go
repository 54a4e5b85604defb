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
	name    string
	mode    fs.FileMode
	content func() []byte
}

func (a archive) write(date time.Time) error {
	file := must(os.Create(filepath.Join(dist, a.name)))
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
	for _, e := range a.entries {
		content := e.content()
		check(w.WriteHeader(&tar.Header{Name: "package/" + e.name, Mode: int64(e.mode), Size: int64(len(content)), ModTime: date}))
		must(w.Write(content))
	}
	return errors.Join(w.Close(), compressed.Close())
}

func (a archive) zip(file io.Writer, date time.Time) error {
	w := zip.NewWriter(file)
	for _, e := range a.entries {
		header := &zip.FileHeader{Name: e.name, Method: zip.Deflate, Modified: date}
		header.SetMode(e.mode)
		must(must(w.CreateHeader(header)).Write(e.content()))
	}
	return w.Close()
}
