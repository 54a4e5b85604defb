package pages

import (
	"errors"
	"fmt"
	"net/url"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"
)

// Open shows a page, with the first of the commands in browsers that works or, if it has none, with the system's opener.
// browsers is as in $BROWSER: a list like PATH, in which %s stands for the address. No shell reads it.
func Open(page, browsers string) (err error) {
	address := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(page), "/")}
	for _, command := range openers(browsers, address.String()) {
		fault := start(command)
		if fault == nil {
			return nil
		}
		err = errors.Join(err, fmt.Errorf("%s: %w", command[0], fault))
	}
	return err
}

func openers(browsers, address string) (commands [][]string) {
	for _, browser := range filepath.SplitList(browsers) {
		words := strings.Fields(browser)
		if _, err := exec.LookPath(browser); err == nil {
			words = []string{browser} // its path may have spaces
		} else if len(words) == 0 {
			continue
		}
		if !slices.ContainsFunc(words[1:], func(word string) bool { return strings.Contains(word, "%s") }) {
			words = append(words, "%s")
		}
		for i := 1; i < len(words); i++ {
			words[i] = strings.ReplaceAll(strings.Trim(words[i], `"'`), "%s", address)
		}
		commands = append(commands, words)
	}
	switch {
	case len(commands) > 0:
		return commands
	case runtime.GOOS == "darwin":
		return [][]string{{"open", address}}
	case runtime.GOOS == "windows":
		return [][]string{{"rundll32", "url.dll,FileProtocolHandler", address}}
	}
	return [][]string{{"xdg-open", address}}
}

// start takes a program that goes on running for the browser itself, and leaves it to the user.
func start(words []string) error {
	command := exec.Command(words[0], words[1:]...)
	if err := command.Start(); err != nil {
		return err
	}
	ended := make(chan error, 1)
	go func() { ended <- command.Wait() }()
	select {
	case err := <-ended:
		return err
	case <-time.After(time.Second):
		return nil
	}
}
