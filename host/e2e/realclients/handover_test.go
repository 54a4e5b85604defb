//go:build dev && linux

package realclients

import (
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/carryover/carryover/host/e2e/rig"
)

const (
	task    = "Add the tide table to the marina page"
	check   = "sh ./test.sh"
	failure = "high water is missing"
	// briefMark stands once in the brief of a session that was cut off.
	briefMark = "## Where the work stopped"
	patience  = 90 * time.Second
)

// desk is a project in which agents take turns.
type desk struct {
	*rig.World
	t     *testing.T
	model *model
}

// newDesk sets the agents up with `carryover init`.
func newDesk(t *testing.T, initFlags []string, agents ...agent) desk {
	d := desk{rig.New(t), t, newModel(t)}
	t.Cleanup(d.endProcesses)
	d.Env = append(d.Env, "LANG=C.UTF-8", "TERM=xterm-256color")
	// Qwen Code loses the output of a command that ends at once.
	d.Write("test.sh", "echo 'FAIL: "+failure+"'; sleep 1; exit 1\n")
	d.Git("add", ".")
	d.Git("commit", "-m", "Start")
	for _, a := range agents {
		for name, text := range a.files {
			d.Write(filepath.Join(d.UserHome, name), d.fill(text))
		}
		d.OK(append([]string{"init", a.Name}, initFlags...)...)
	}
	return d
}

// endProcesses ends all that was started with this desk's home, as agents leave helpers behind.
func (d desk) endProcesses() {
	for _, process := range d.Processes() {
		process.Kill()
	}
}

func (d desk) fill(text string) string {
	return strings.NewReplacer("{URL}", d.model.url, "{DIR}", d.Workspace).Replace(text)
}

func (d desk) env(a agent) []string {
	env := slices.Clone(d.Env)
	for _, variable := range a.env {
		env = append(env, d.fill(variable))
	}
	return env
}

// ask runs an agent without a terminal, and returns what the model heard at each step of the script.
func (d desk) ask(a agent, prompt string, script ...step) []string {
	d.t.Helper()
	d.model.play(script...)
	command := d.Program(a.Program, append(slices.Clone(a.headless), prompt)...)
	command.Env, command.WaitDelay = d.env(a), time.Second
	defer time.AfterFunc(patience, d.endProcesses).Stop()
	output, err := command.CombinedOutput()
	heard := d.model.heard()
	if len(heard) < len(script) || err != nil && script[len(script)-1].refusal == 0 {
		d.t.Fatalf("%s took %d of %d steps: %v\n%s", a.Title, len(heard), len(script), err, output)
	}
	return heard
}

// cutOff has an agent edit a file and fail a test before its quota runs out.
func (d desk) cutOff(a agent) {
	d.t.Helper()
	d.ask(a, task, a.write(d.Path("tide.go"), "package marina\n"), a.run(check), step{refusal: a.limit})
}

// expectBrief checks that a request holds, once, the brief of the session that was cut off.
func (d desk) expectBrief(request string, from agent) {
	d.t.Helper()
	if count := strings.Count(request, briefMark); count != 1 {
		d.t.Fatalf("the model got the brief %d times. It should have got:\n%s", count, d.OK("resume"))
	}
	rig.Contains(d.t, around(request, briefMark), "("+from.Name+", ", "never closed", task, "tide.go", check, failure, from.stoppedBy)
}

// around returns what stands near a mark in a request, or nothing without the mark.
func around(request, mark string) string {
	const reach = 1500
	if at := strings.Index(request, mark); at >= 0 {
		return request[max(at-reach, 0):min(at+reach, len(request))]
	}
	return ""
}

// eachPair runs a scene for each agent, with the one before it as the agent that is cut off.
func eachPair(t *testing.T, scene func(t *testing.T, first, second agent)) {
	for i, second := range agents {
		first := agents[(i+len(agents)-1)%len(agents)]
		t.Run(first.Name+"_to_"+second.Name, func(t *testing.T) { scene(t, first, second) })
	}
}

func TestAnotherAgentTakesOverAndCloses(t *testing.T) {
	for scope, flags := range map[string][]string{"project": nil, "global": {"--global"}} {
		t.Run(scope, func(t *testing.T) {
			eachPair(t, func(t *testing.T, first, second agent) {
				d := newDesk(t, flags, first, second)
				d.cutOff(first)

				// The check takes a second, in which a client that writes its log in batches catches up.
				measure := append([]step{second.run(check)}, second.use("estimate_tokens", object{})...)
				closing := second.use("end_session", object{"conversationSummary": "Added the tide table", "nextSteps": []string{"Publish the almanac"}})
				heard := d.ask(second, "Go on with it", slices.Concat([]step{second.write(d.Path("moon.go"), "package marina\n")}, measure, closing, []step{{text: "Closed."}})...)
				d.expectBrief(heard[0], first)
				d.expectBrief(heard[len(heard)-1], first)

				rig.Contains(t, around(heard[1+len(measure)], second.Name+" transcript "), strconv.Itoa(contextTokens), "reported")
				rig.Contains(t, d.Read(d.Git("ls-files", ".agent-os/sessions")), "transcript:", "client: "+second.Name)
				rig.Contains(t, d.Git("show", "--stat", "HEAD"), "tide table", "tide.go", "moon.go")
				brief := d.OK("resume")
				rig.Contains(t, brief, "Publish the almanac", second.Name)
				rig.Lacks(t, brief, briefMark)
				rig.Lacks(t, d.Git("grep", "--no-color", "-h", "", "HEAD"), d.Bin)
			})
		})
	}
}

func TestAgentIsWarnedAtItsNextPrompt(t *testing.T) {
	for _, a := range agents {
		t.Run(a.Name, func(t *testing.T) {
			d := newDesk(t, nil, a)
			d.Configure("plugins:\n  context:\n    limit: 1000000\n    warning: 1\n")
			d.ask(a, task, step{text: "Which marina?"})
			a.headless = a.again
			heard := d.ask(a, "The northern one", step{text: "Noted."})[0]
			if count := strings.Count(heard, "Carryover: the context is"); count != 1 {
				t.Fatalf("the model was warned %d times", count)
			}
			rig.Contains(t, heard, "Which marina?", "("+strconv.Itoa(contextTokens)+" of ")
			rig.Lacks(t, d.OK("resume"), "the context is")
		})
	}
}
