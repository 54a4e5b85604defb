// Package agent starts a client's agent at the terminal, with the brief as its first prompt.
package agent

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/carryover/carryover/configs/clients"
	"github.com/carryover/carryover/host/internal/hooks"
)

// These have no character that cmd.exe reads, as they also go through batch files.
const (
	request = clients.ContinueRequest
	method  = "The Carryover brief is a record and may be behind the code. Check it against the files and git, " +
		"say in a few lines where things stand, and go on. If nothing is left open, ask me what is next."
)

// Prompt is the text with which an agent takes the work up.
func Prompt(brief string) string {
	return strings.Join([]string{request, "", clients.BriefOpen, strings.TrimSpace(brief), clients.BriefClose, clients.PromptOpen, method, clients.PromptClose}, "\n")
}

// PromptWithoutBrief is for an agent that gets the brief from its hook, or else from a tool.
const PromptWithoutBrief = request + " Call resume_session, unless a Carryover brief is already here. " + method

// Start is an agent to run.
type Start struct {
	Client *clients.Client
	// Program is an absolute path, and Args are the user's own arguments.
	Program string
	Args    []string
	// Workspace is where it runs, and Home is Carryover's folder.
	Workspace, Home string
	// Session is the id of the one that the brief is about, or empty for the latest work.
	Brief, Session string
}

// Run puts the agent in the place of this process. It returns only if the agent cannot be started.
func (s Start) Run() error {
	command := exec.Command(s.Program, s.arguments()...)
	command.Dir = s.Workspace
	command.Env = command.Environ() // this sets PWD
	if !s.isBatchFile() {
		// Without a mark the hook gives the brief again, which is better than no start.
		mark, _ := hooks.MarkBriefed(s.Home, s.Client, s.Workspace, time.Now())
		command.Env = append(command.Env, hooks.BriefedVariable+"="+mark)
	}
	return fmt.Errorf("start %s: %w", s.Program, replaceProcess(command))
}

func replaceProcess(command *exec.Cmd) error {
	if runtime.GOOS != "windows" {
		if err := os.Chdir(command.Dir); err != nil {
			return err
		}
		return syscall.Exec(command.Path, command.Args, command.Environ())
	}
	command.Stdin, command.Stdout, command.Stderr = os.Stdin, os.Stdout, os.Stderr
	err := command.Run()
	if _, failed := errors.AsType[*exec.ExitError](err); err == nil || failed {
		os.Exit(command.ProcessState.ExitCode())
	}
	return err
}

// isBatchFile is true of what npm installs on Windows. Only cmd.exe can run such
// a file, and it would cut a brief at its first line and take parts for commands.
func (s Start) isBatchFile() bool {
	return slices.Contains([]string{".cmd", ".bat"}, strings.ToLower(filepath.Ext(s.Program)))
}

var notInID = regexp.MustCompile(`[^\w.:-]`)

func (s Start) arguments() []string {
	// No argument can hold a zero byte.
	prompt := Prompt(strings.ReplaceAll(s.Brief, "\x00", "\uFFFD"))
	switch {
	case s.isBatchFile() && s.Session != "":
		prompt = request + " Call resume_session with the session " + notInID.ReplaceAllString(s.Session, "") + ". " + method
	case s.isBatchFile():
		prompt = PromptWithoutBrief
	case s.Client.Start.Attaches:
		// A brief quotes other people's text, which must not make the agent send a file.
		prompt = strings.ReplaceAll(prompt, "@", `\@`)
	}
	return slices.Concat(s.Client.Start.Command, s.Args, []string{s.Client.Start.Prompt, prompt})
}
