package setup

import (
	"errors"
	"slices"
	"strings"

	"github.com/carryover/carryover/configs/clients"
	"github.com/carryover/carryover/host/internal/setup/jsonc"
)

// Needs is what the installed plugins ask of a client.
type Needs struct {
	// ReadOnlyTools may run without a question.
	ReadOnlyTools []string
	// Variables hold the plugins' settings.
	Variables []string
}

const (
	gitVariables = "GIT_AUTHOR_NAME GIT_AUTHOR_EMAIL GIT_COMMITTER_NAME GIT_COMMITTER_EMAIL GIT_CONFIG_GLOBAL XDG_CONFIG_HOME"
	// A signature may need an agent, and a window that asks for the passphrase.
	signingVariables = "SSH_AUTH_SOCK GNUPGHOME DISPLAY WAYLAND_DISPLAY XAUTHORITY DBUS_SESSION_BUS_ADDRESS XDG_RUNTIME_DIR"
	sinkVariables    = "HTTPS_PROXY https_proxy NO_PROXY no_proxy SSL_CERT_FILE"
)

// withheld lists the variables that the server needs and that a client passes on only by name.
func (m Machine) withheld(client *clients.Client) []string {
	if client.Server.Withheld == nil {
		return nil
	}
	names := slices.Concat(m.Variables, clients.Variables(), strings.Fields("CARRYOVER_HOME "+gitVariables+" "+signingVariables+" "+sinkVariables))
	slices.Sort(names)
	return slices.DeleteFunc(slices.Compact(names), func(name string) bool { return !client.Server.Withheld(name) })
}

// rules names the read-only tools as the client does.
func (l launch) rules() []string {
	var rules []string
	for _, tool := range l.tools {
		rules = append(rules, strings.NewReplacer("SERVER", l.name, "TOOL", tool).Replace(l.client.Allow.Rule))
	}
	return rules
}

// allowEdit adds the read-only tools to the client's list of those that run unasked, or takes them out.
func (l launch) allowEdit(remove bool) edit {
	list, entry := jsonc.Path(l.client.Allow.List), jsonc.Path{l.client.Server.Key, serverName}
	if l.client.Allow.InEntry {
		list = entry.To(list...)
	}
	if remove {
		return editJSON(func(f jsonFile) error { return l.removeRules(f, list) })
	}
	return func(d *draft) error {
		before, err := parseJSON(d.before, d.lineEnd)
		if err != nil {
			return err
		}
		return editJSON(func(f jsonFile) error {
			hooks := l.findHooks(f.Document, l.client.Hooks.Start)
			if l.keeps(serverAt(l.client, f.Document, entry).Command) || len(hooks) > 0 && l.keeps(hooks[0].program) {
				return nil
			}
			return l.addRules(f, list, len(l.findHooks(before, l.client.Hooks.Start)) == 0)
		})(d)
	}
}

// The ledger says whose a rule is, as a tool's plugin may be gone when it is removed.
const addedRule, usersRule = "added", "theirs"

// addRules takes the rules that are there at the first init for the user's own.
func (l launch) addRules(f jsonFile, list jsonc.Path, first bool) error {
	var present []string
	f.Decode(list, &present)
	for _, rule := range l.rules() {
		owner := usersRule
		if !slices.Contains(present, rule) {
			if err := f.add(list, jsonc.Array, "", rule); err != nil {
				return err
			}
			owner = addedRule
		}
		if !l.client.Allow.InEntry && (first || owner == addedRule) { // a list in the entry goes with the entry
			f.page.note(place(list.To(rule)), owner)
		}
	}
	return nil
}

func (l launch) removeRules(f jsonFile, list jsonc.Path) error {
	var present []string
	f.Decode(list, &present)
	for at, rule := range slices.Backward(present) {
		// A teammate's init has left no note here.
		if owner, noted := f.page.take(place(list.To(rule))); owner == addedRule || !noted && slices.Contains(l.rules(), rule) {
			if err := f.remove(list.At(at)); err != nil {
				return err
			}
		}
	}
	return nil
}

// policyEdit is allowEdit for Gemini's policies. The lowest priority lets any rule of the user's win.
func (l launch) policyEdit(remove bool) edit {
	const heading = "# Written by `carryover init`, which replaces any change to this file."
	return func(d *draft) error {
		switch ours := strings.HasPrefix(d.text, heading); {
		case !ours && remove:
		case !ours && strings.TrimSpace(d.text) != "":
			return errors.New("init did not write this policy; give it another name")
		case remove || len(l.tools) == 0:
			d.text = ""
		default:
			d.text = strings.Join([]string{
				heading, "[[rule]]", "toolName = [" + tomlLines(l.rules(), d.lineEnd) + "]",
				`decision = "allow"`, "priority = 0", "",
			}, d.lineEnd)
		}
		return nil
	}
}
