// Package stamp tells whether files and folders have changed since they were read.
package stamp

import (
	"fmt"
	"os"
	"time"

	"github.com/djherbis/times"
)

// Set remembers how some paths stood. Add each path before reading it. A folder
// changes when a file in it is made, renamed or removed.
type Set map[string]stamp

// stamp is zero for a missing file.
type stamp struct {
	size, modified, changed int64
	// unsettled marks a file so new that a further write could get the same coarse time.
	unsettled bool
}

func of(path string) stamp {
	info, err := os.Stat(path)
	if err != nil {
		return stamp{}
	}
	s := stamp{size: info.Size(), modified: info.ModTime().UnixNano(), unsettled: time.Since(info.ModTime()).Abs() < 50*time.Millisecond}
	if stamps := times.Get(info); stamps.HasChangeTime() {
		s.changed = stamps.ChangeTime().UnixNano()
	}
	return s
}

// Text is how a path stands now, in a form that can be stored.
func Text(path string) string {
	s := of(path)
	return fmt.Sprint(s.size, s.modified, s.changed)
}

// Add notes how a path stands now, unless it has been added before.
func (s Set) Add(path string) {
	if _, added := s[path]; !added {
		s[path] = of(path)
	}
}

// Changed reports whether any path may have changed since it was added.
func (s Set) Changed() bool {
	for path, then := range s {
		if then.unsettled || of(path) != then {
			return true
		}
	}
	return false
}
