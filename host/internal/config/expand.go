package config

import (
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// homeNames are the ways in which shells and clients write the home folder.
var homeNames = []string{"~", "$home", "${home}", "${env:home}", "${userhome}", "%userprofile%", "$env:userprofile", "${env:userprofile}"}

// unexpanded matches a variable, another user's home, a leading quotation mark and a URL.
var unexpanded = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile("\\$[A-Za-z_{(]|%[A-Za-z_]\\w*%|^[~\"'`“”‘’„«]|^\\w\\w+://")
})

// belowHome returns what follows a leading name for the home folder.
func belowHome(path string) (rest string, ok bool) {
	end := strings.IndexAny(path+"/", "/"+string(filepath.Separator))
	return path[end:], slices.Contains(homeNames, strings.ToLower(path[:end]))
}

// expandPath replaces a leading name for the home folder. It refuses what only
// a shell or another system could resolve: taken for a relative path, that
// would put private files in the repository.
func expandPath(path, userHome string) (string, error) {
	rest, inHome := belowHome(path)
	if !inHome {
		rest = path
	}
	switch {
	case inHome && !filepath.IsAbs(userHome):
		return "", errors.New("starts at the home folder, which is not known; write the path in full")
	case unexpanded().MatchString(rest):
		return "", fmt.Errorf("holds %s, which is not expanded; write the path in full, or start it with ~/ or $HOME/", path)
	case inHome:
		return filepath.Join(userHome, rest), nil
	case filepath.Separator == '/' && (strings.HasPrefix(path, `\\`) || strings.Index(path, `:\`) == 1 || strings.Index(path, ":/") == 1):
		return "", fmt.Errorf("holds %s, which is a Windows path; write it as this system knows it", path)
	}
	return path, nil
}

// ProjectHome starts a path in the project's own folder in Carryover's home.
const ProjectHome = "$PROJECT_HOME"

// homes are the folders at which a setting's path may start.
type homes struct {
	user    string
	project func() (string, error)
}

// homes takes Carryover's own home for the project's, where there is no project.
func (l *Loader) homes(s *Settings) homes {
	return homes{l.inputs.UserHome, func() (string, error) {
		if s == nil || s.Project == "" {
			return l.inputs.Home, nil
		}
		p := s.findProject()
		if p.Folder == nil {
			return "", fmt.Errorf("starts at %s, but %w", ProjectHome, p.Problem)
		}
		return p.Folder.Dir(), nil
	}}
}

func (h homes) expand(path string) (string, error) {
	start, rest, _ := strings.Cut(filepath.ToSlash(path), "/")
	if start != ProjectHome && start != "${PROJECT_HOME}" || unexpanded().MatchString("/"+rest) {
		return expandPath(path, h.user)
	}
	folder, err := h.project()
	return filepath.Join(folder, rest), err
}

// Home returns Carryover's folder, given the values of CARRYOVER_HOME and of the user's home.
func Home(variable, userHome string) (string, error) {
	if _, inHome := belowHome(variable); inHome || variable != "" && !strings.Contains(variable, "${") {
		home, err := expandPath(variable, userHome)
		if err != nil {
			return "", fmt.Errorf("CARRYOVER_HOME %w", err)
		}
		return filepath.Abs(home)
	}
	if !filepath.IsAbs(userHome) {
		return "", errors.New("the home folder is not known; set HOME or CARRYOVER_HOME")
	}
	return filepath.Join(userHome, ".carryover"), nil
}
