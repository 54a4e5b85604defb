package clients

import (
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
)

// Place is a file or folder of the user's, as alternatives of which the first
// that applies is taken. Each is a path with forward slashes that starts with
//
//   - "~", the user's home;
//   - "APPS", where desktop programs keep their settings; or
//   - "$NAME", which applies only when that variable holds an absolute path.
//
// One with a folder whose name ends in "*" applies only when such a folder exists.
type Place []string

// To returns the place of a path inside this one.
func (p Place) To(path string) Place {
	var inside Place
	for _, alternative := range p {
		inside = append(inside, alternative+"/"+path)
	}
	return inside
}

func (p Place) variables() []string {
	var names []string
	for _, alternative := range p {
		switch start, _, _ := strings.Cut(alternative, "/"); {
		case start == "APPS":
			names = append(names, "XDG_CONFIG_HOME")
		case strings.HasPrefix(start, "$"):
			names = append(names, start[1:])
		}
	}
	return names
}

// System is what a place depends on.
type System struct {
	// UserHome is the user's home folder.
	UserHome string
	// OS is a value of runtime.GOOS.
	OS     string
	Getenv func(string) string
}

// ThisSystem describes the running process. UserHome is empty if it has none.
func ThisSystem() System {
	home, _ := os.UserHomeDir()
	return System{UserHome: home, OS: runtime.GOOS, Getenv: os.Getenv}
}

// Path returns a place's absolute path, or "" when no alternative applies.
func (s System) Path(place Place) string {
	for _, alternative := range place {
		start, rest, _ := strings.Cut(alternative, "/")
		base := s.base(start)
		if !filepath.IsAbs(base) {
			continue
		}
		if pattern, below, isPattern := strings.Cut(rest, "*"); isPattern {
			found, _ := fs.Glob(os.DirFS(base), pattern+"*") // the pattern is well formed
			if len(found) == 0 {
				continue
			}
			rest = found[0] + below
		}
		return filepath.Join(base, filepath.FromSlash(rest))
	}
	return ""
}

// Paths returns the paths of those places that have one.
func (s System) Paths(places []Place) []string {
	var paths []string
	for _, place := range places {
		if path := s.Path(place); path != "" {
			paths = append(paths, path)
		}
	}
	return paths
}

func (s System) base(start string) string {
	switch {
	case start == "~":
		return s.UserHome
	case start != "APPS":
		return s.Getenv(strings.TrimPrefix(start, "$"))
	case s.OS == "windows":
		return s.Path(Place{"$APPDATA", "~/AppData/Roaming"})
	case s.OS == "darwin":
		return s.Path(Place{"~/Library/Application Support"})
	}
	return s.Path(Place{"$XDG_CONFIG_HOME", "~/.config"})
}
