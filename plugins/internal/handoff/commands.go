package handoff

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/carryover/carryover/plugins/internal/lazy"
	"github.com/carryover/carryover/plugins/internal/markdown"
	"github.com/carryover/carryover/plugins/internal/passage"
	"github.com/carryover/carryover/plugins/internal/text"
	"github.com/carryover/carryover/plugins/internal/transcript"
	"github.com/carryover/carryover/sdk/page"
)

// commands is what a session's shell commands have shown.
type commands struct {
	// check is the last test or build. otherCheck is the last of the other kind, as a build says nothing of the tests.
	// settled is the last that has a result, for when check has none.
	check, otherCheck, settled *run
	// last is the last command that did more than look.
	last *run
	// commit is the last commit's hash and subject, as far as they are known.
	commit, pullRequest string
	// edits counts the session's edits in the workspace.
	edits int
}

// run is a command and what is known of its end.
type run struct {
	id, command string
	// checks are the parts of the command that test or build, and tests and builds say which they do.
	checks        []string
	tests, builds bool
	// hiddenBy names what keeps a check's status from being the command's, if anything does.
	hiddenBy string
	// followed says that another program comes after the last check.
	followed bool
	result   *transcript.Event
	turn     int
	// edits is how many the session had made in the workspace by then.
	edits int
}

func (c *commands) call(event transcript.Event, turn int) {
	if event.Command == "" {
		return
	}
	r := &run{id: event.CallID, turn: turn, edits: c.edits, command: passage.Held(event.Command, heldHead, heldTail)}
	programs := transcript.Programs(event.Command)
	pipesFail, stopsAtFailure := strings.Contains(event.Command, "pipefail"), strings.Contains(event.Command, "set -e")
	for _, program := range programs {
		const mostChecks, mostWords = 20, 100
		kind := checkKind(program.Words[:min(len(program.Words), mostWords)])
		if r.followed = kind == "" && len(r.checks) > 0; kind == "" {
			continue
		}
		if len(r.checks) < mostChecks && !slices.Contains(r.checks, program.Text) {
			r.checks = append(r.checks, strings.Clone(program.Text))
		}
		r.tests, r.builds = r.tests || kind == "test", r.builds || kind == "build"
		if program.Piped && !pipesFail {
			r.hiddenBy = "a pipe"
		} else if !program.Decides && !stopsAtFailure {
			r.hiddenBy = "the shell"
		}
	}
	if len(programs) == 0 || slices.ContainsFunc(programs, acts) {
		c.last = r
	}
	if len(r.checks) > 0 {
		if c.check != nil && c.check.result == nil && c.check.turn == turn { // the two run side by side
			c.otherCheck = c.check
		} else if r.tests && r.builds {
			c.otherCheck = nil
		} else if c.check != nil && c.check.tests != r.tests {
			c.otherCheck = c.check
		} else if c.otherCheck != nil && c.otherCheck.command == r.command {
			c.otherCheck = nil
		}
		c.check = r
	}
}

// result notes how a command ended, and returns the branch if its output names one.
// here tells the folders of the workspace.
func (c *commands) result(event transcript.Event, here func(dir string) bool) (branch string) {
	if event.Command == "" {
		return ""
	}
	for _, r := range []*run{c.check, c.otherCheck, c.last} {
		if r != nil && r.id == event.CallID && (r.result == nil || r.result.Progress == transcript.Running) {
			kept := event
			if kept.Text = passage.Held(event.Text, heldTail, heldTail); kept.Text == "" && r.result != nil {
				kept.Text = r.result.Text
			}
			r.edits = c.edits
			if r.result = &kept; len(r.checks) > 0 && event.Progress == transcript.Ended {
				c.settled = r
			}
		}
	}
	git := event.Git(here)
	if n := len(git.Commits); n > 0 {
		// After a quiet one, the commit that was known is not the last.
		last := git.Commits[n-1]
		if c.commit = strings.TrimSpace(last.Hash + " " + last.Subject); last.Hash == "" && last.Subject != "" {
			c.commit += " (asked for; the output shows no hash)"
		}
	}
	c.pullRequest = cmp.Or(git.PullRequest, c.pullRequest)
	return git.Branch
}

// edit counts an edit. One that a check's own command made is taken to have come before it.
func (c *commands) edit(event transcript.Event) {
	if c.edits++; c.check != nil && c.check.id == event.CallID && c.check.result != nil && c.check.result.Tool == event.Tool {
		c.check.edits++
	}
}

// earlierCheck returns the check that best adds to the last one, if any does.
func (c *commands) earlierCheck(turn int) *run {
	switch {
	case c.check == nil:
	case c.settled != c.check:
		return c.settled
	case c.otherCheck != nil && c.otherCheck.turn >= turn-1 && (c.otherCheck.failed() || c.otherCheck.tests):
		return c.otherCheck
	}
	return nil
}

func isAny(word, words string) bool {
	return word != "" && strings.Contains(" "+words+" ", " "+word+" ")
}

// acts reports whether a program does more than look at files or history.
func acts(p transcript.Program) bool {
	if p.Name() == "git" && len(p.Words) > 1 {
		return !isAny(p.Words[1], "diff status log show grep blame ls-files rev-parse")
	}
	return !isAny(p.Name(), "sed rg grep cat ls nl find head tail wc cd pwd echo printf sort uniq cut tree true awk jq tr which")
}

// The programs that test or build, by what they are given.
const (
	// launchers run the program that they are given.
	launchers = "env time timeout rtk sudo nice command exec npx bunx pnpx uvx xvfb-run python python3 py php bash sh zsh"
	// runners do so after "run" or "exec".
	runners = "uv poetry pipenv pdm hatch bundle pnpm yarn npm mise"
	// testers and builders do so with any arguments.
	testers  = "pytest unittest tox nox vitest jest mocha rspec phpunit ctest bats gotestsum"
	builders = "tsc vue-tsc eslint ruff mypy pyright flake8 pylint golangci-lint staticcheck rubocop shellcheck ninja msbuild xcodebuild " +
		"gcc g++ clang clang++ javac rustc"
	// taskRunners do so for a task with such a name.
	taskRunners = "go cargo npm pnpm yarn bun deno node mise make gmake cmake just task rake rails dotnet swift mix zig flutter dart bazel sbt " +
		"mvn mvnw gradle gradlew turbo nx ng next vite composer artisan manage.py playwright cypress biome stack cabal lein meson"
)

var (
	testName  = lazy.Pattern(`(?i)(?:^|[-_:.])(?:tests?|nextest|e2e|spec)(?:$|[-_:.])`)
	buildName = lazy.Pattern(`(?i)(?:^|[-_:.])(?:build|vet|lint|check|clippy|typecheck|tsc|compile|verify|analyze|assemble\w*)(?:$|[-_:.])`)
)

// checkKind returns "test" or "build" for a command that is one, and otherwise nothing.
func checkKind(words []string) string {
	const mostArguments = 5
	if len(words) > 1 && words[0] == "command" && strings.EqualFold(words[1], "-v") {
		return ""
	}
	for len(words) > 0 && (isAny(path.Base(words[0]), launchers) || strings.HasPrefix(words[0], "-") && words[0] != "-c" ||
		strings.Contains(words[0], "=") || words[0] != "" && words[0][0] >= '0' && words[0][0] <= '9') {
		words = words[1:]
	}
	if len(words) == 0 || slices.Contains(words, "--version") || slices.Contains(words, "--help") {
		return ""
	}
	name, arguments := strings.TrimSuffix(path.Base(words[0]), ".exe"), words[1:min(len(words), 1+mostArguments)]
	if at := slices.IndexFunc(arguments, func(word string) bool { return isAny(word, "run exec x") }); at >= 0 && isAny(name, runners) {
		if kind := checkKind(words[at+2:]); kind != "" {
			return kind
		}
	}
	switch {
	case isAny(name, testers):
		return "test"
	case isAny(name, builders), name == "make" && len(arguments) == 0, name == "docker" && slices.Contains(arguments[:min(len(arguments), 2)], "build"):
		return "build"
	case isAny(name, taskRunners):
		for _, task := range arguments {
			if isAny(task, "install i add remove rm uninstall update upgrade get list ls view info why doc help exec generate init") || strings.Contains(task, ".go") {
				break
			}
			if kind := kindNamed(task); kind != "" {
				return kind
			}
		}
	case strings.ContainsAny(words[0], "/."): // a script
		return kindNamed(name)
	}
	return ""
}

func kindNamed(name string) string {
	switch {
	case strings.Contains(name, "/"):
	case testName().MatchString(name), isAny(name, testers):
		return "test"
	case buildName().MatchString(name), isAny(name, builders):
		return "build"
	}
	return ""
}

// outcome says what the log shows of the command's end.
func (r *run) outcome() string {
	switch {
	case r.result == nil || r.result.Progress == transcript.Unreported:
		return "has no outcome in the log"
	case r.result.Progress == transcript.Running:
		return "was still running"
	case r.result.Progress == transcript.Stopped:
		return "was refused or broken off"
	case r.result.Failed && r.followed:
		return "FAILED, or a later part of its command did"
	case r.result.Failed:
		return "FAILED"
	case r.hiddenBy != "":
		return "ended, and " + r.hiddenBy + " hid its status"
	}
	return "exited with 0"
}

func (r *run) failed() bool {
	return r != nil && r.result != nil && r.result.Failed && r.result.Progress == transcript.Ended
}

// describe writes a command, its outcome and the end of its output. Of a long command it shows the checks.
func (s *Session) describe(r *run, budget Budget) string {
	size := max(budget.share(25), 60)
	command := s.local(r.command)
	if len(command) > size && len(r.checks) > 0 {
		command = s.local(strings.Join(r.checks, text.CutMark))
	}
	line := markdown.CodeSpan(ends(command, size)) + " " + r.outcome()
	if since := s.commands.edits - r.edits; since > 0 && len(r.checks) > 0 {
		line += ", and " + page.Count(since, "edit") + " came after it"
	}
	if r.result == nil || r.result.Progress == transcript.Stopped || strings.TrimSpace(r.result.Text) == "" {
		return line + "."
	}
	output := budget.share(18)
	if r.failed() {
		output = budget.share(60)
	}
	return line + ". Output: " + excerpt(s.local(r.result.Text), 0, output)
}

// local leaves out the workspace's path where it starts a longer one.
func (s *Session) local(said string) string {
	if len(s.workspace) < len("/a/b") {
		return said
	}
	return strings.ReplaceAll(said, s.workspace+"/", "")
}
