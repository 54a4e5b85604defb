package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/carryover/carryover/configs/clients"
	"github.com/carryover/carryover/host/internal/agent"
	"github.com/carryover/carryover/host/internal/jsonobject"
	"github.com/carryover/carryover/host/internal/setup"
	"github.com/carryover/carryover/host/internal/terminal"
	"github.com/carryover/carryover/sdk/page"
)

// offeredSessions is how many recent sessions the question lists.
const offeredSessions = 5

// handover is one run of continue.
type handover struct {
	*app
	machine setup.Machine
	// client is nil until it is chosen, and with --print may stay so.
	client  *clients.Client
	session string
	prints  bool
}

func (a *app) continueCommand() *cobra.Command {
	h := &handover{app: a}
	command := &cobra.Command{
		Use:   "continue [CLIENT] [-- ARGS...]",
		Short: "Start an agent on the work where it stopped",
		Long: "Start an agent in the project, with the brief as its first prompt. ARGS go to the agent.\n\n" +
			"The agents are " + agentNames(clients.All()) + ". With none named, you choose among those that are installed, and among the recent sessions.",
		ValidArgs: clients.Names(),
		Args:      cobra.ArbitraryArgs,
	}
	command.Flags().StringVar(&h.session, "session", "", "Continue the session with this `id`, as carryover log lists it")
	command.Flags().BoolVar(&h.prints, "print", false, "Start nothing, and print the prompt to paste in an editor")
	command.RunE = func(command *cobra.Command, names []string) error {
		var args []string
		if dash := command.ArgsLenAtDash(); dash >= 0 {
			names, args = names[:dash], names[dash:]
		}
		if err := h.check(names, args); err != nil {
			return usageError{err}
		}
		return h.run(command.Context(), args)
	}
	return command
}

func agentNames(among []*clients.Client) string {
	var names []string
	for _, client := range among {
		if client.Start != nil {
			names = append(names, client.Name)
		}
	}
	return strings.Join(names, ", ")
}

func (h *handover) check(names, args []string) (err error) {
	switch {
	case len(names) > 1:
		return errors.New("name one client, and put the agent's own arguments after --")
	case h.prints && len(args) > 0:
		return errors.New("--print starts no agent, so it takes no arguments for one")
	case len(names) == 0:
		return nil
	}
	if h.client, err = clients.Named(names[0]); err == nil && h.client.Start == nil && !h.prints {
		return fmt.Errorf("%s cannot be started with a prompt; run `carryover continue --print %s`, and paste that in its chat", h.client.Title, h.client.Name)
	}
	return err
}

func (h *handover) run(ctx context.Context, args []string) error {
	offered, err := h.registry(ctx)
	if err != nil {
		return err
	}
	place := offered.Locate(person)
	if place.Problem != nil {
		return place.Problem
	}
	if h.machine, err = setup.ThisMachine(place.Workspace, offered.Home); err != nil {
		return err
	}
	if h.client == nil && !h.prints {
		if err := h.ask(ctx); err != nil {
			return err
		}
	}
	if !h.prints && h.machine.Agent(h.client) == "" {
		return fmt.Errorf("%s is not on PATH; install %s for the terminal, or run `carryover continue --print %s` and paste that in its chat", h.client.Start.Programs[0], h.client.Title, h.client.Name)
	}
	if h.prints && h.session == "" && h.isSetUp(h.client) && h.client.Hooks != nil {
		h.write(agent.PromptWithoutBrief + "\n")
		return nil
	}
	var resumed struct {
		Brief    string
		Warnings []string
	}
	if err := h.callSessions(ctx, "resume_session", sessionsQuery{Session: h.session}, &resumed); err != nil {
		return err
	}
	for _, warning := range resumed.Warnings {
		remark(page.Plain(warningLabel), warning)
	}
	if h.prints {
		h.write(terminal.Of(os.Stdout).Text(agent.Prompt(resumed.Brief)) + "\n")
		return nil
	}
	if !h.isSetUp(h.client) {
		remark(page.Plain(h.client.Title), " gets the brief, but has none of Carryover's tools until you run `carryover init "+h.client.Name+"`.")
	}
	// The agent takes this process's place, so no plugin may be left to it.
	offered.Answered()
	offered.Close()
	h.opened = nil
	return agent.Start{
		Client: h.client, Program: h.machine.Agent(h.client), Args: args,
		Workspace: place.Workspace, Home: offered.Home, Brief: resumed.Brief, Session: h.session,
	}.Run()
}

func (h *handover) isSetUp(client *clients.Client) bool {
	return slices.Contains(slices.Concat(h.machine.SetUp(false), h.machine.SetUp(true), h.machine.Packaged()), client)
}

// sessionsQuery holds the arguments of both tools that continue calls.
type sessionsQuery struct {
	Session string `json:"session,omitempty"`
	Limit   int    `json:"limit,omitempty"`
}

func (h *handover) callSessions(ctx context.Context, name string, query sessionsQuery, result any) error {
	tool, err := h.opened.Command("sessions", name)
	if err != nil {
		return err
	}
	reply, err := h.call(ctx, tool, jsonobject.Encode(query), nil)
	if err != nil {
		return errors.New(strings.ReplaceAll(strings.TrimPrefix(err.Error(), "session: "), "list_history", "`carryover log`"))
	}
	return json.Unmarshal(reply, result)
}

// ask has the person choose the session, unless one was named, and the agent.
func (h *handover) ask(ctx context.Context) (err error) {
	installed := slices.DeleteFunc(clients.All(), func(client *clients.Client) bool { return h.machine.Agent(client) == "" })
	switch {
	case len(installed) == 0:
		return fmt.Errorf("no agent is on PATH; install one of %s, or run `carryover continue --print` and paste that in your editor's chat", agentNames(clients.All()))
	case !terminal.CanAsk():
		return usageError{fmt.Errorf("name one of the installed agents (%s), or give --print", agentNames(installed))}
	}
	var last string
	if h.session == "" {
		last, err = h.askSession(ctx)
	}
	if err == nil {
		err = h.askAgent(ctx, installed, last)
	}
	if errors.Is(err, terminal.ErrNoAnswer) {
		return errors.New("nothing was chosen, and no agent is started")
	}
	return err
}

// askSession returns the client in which the chosen work was done.
func (h *handover) askSession(ctx context.Context) (client string, err error) {
	var history struct {
		Sessions []struct{ ID, Time, Client, Branch, Title, State string }
	}
	if err := h.callSessions(ctx, "list_history", sessionsQuery{Limit: offeredSessions}, &history); err != nil || len(history.Sessions) == 0 {
		return "", err
	}
	choices := []terminal.Choice{{Name: "latest", Detail: "Where the project stands now, from all recent sessions."}}
	for _, s := range history.Sessions {
		if when, err := time.Parse(time.RFC3339, s.Time); err == nil {
			s.Time = when.Local().Format("2006-01-02 15:04")
		}
		facts := slices.DeleteFunc([]string{s.Time, s.Client, s.Branch, s.State}, func(fact string) bool { return fact == "" })
		choices = append(choices, terminal.Choice{Name: s.ID, Remark: strings.Join(facts, ", "), Detail: terminal.OneLine(s.Title)})
	}
	chosen, err := terminal.Choose(ctx, "Which work should go on?", choices, 0)
	if chosen > 0 {
		h.session = choices[chosen].Name
	}
	return history.Sessions[max(chosen-1, 0)].Client, err
}

// askAgent proposes one that is set up and that is not the last, which may be at its limit.
func (h *handover) askAgent(ctx context.Context, installed []*clients.Client, last string) error {
	var choices []terminal.Choice
	var drawbacks []int
	for _, client := range installed {
		choice, drawback := terminal.Choice{Name: client.Name, Detail: client.Title}, 0
		if client.Name == last {
			choice.Remark, drawback = "where the work stopped", 2
		} else if !h.isSetUp(client) {
			choice.Remark, drawback = "Carryover is not set up in it", 1
		}
		choices, drawbacks = append(choices, choice), append(drawbacks, drawback)
	}
	chosen, err := terminal.Choose(ctx, "In which agent?", choices, slices.Index(drawbacks, slices.Min(drawbacks)))
	h.client = installed[chosen]
	return err
}
