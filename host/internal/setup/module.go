package setup

import (
	"encoding/json"
	"errors"
	"strings"

	"github.com/tailscale/hujson"

	"github.com/carryover/carryover/configs/clients"
)

const programLine = "const program = "

// moduleProgram returns the program that OpenCode's plugin runs, if init wrote the plugin.
func moduleProgram(text string) (program string, ours bool) {
	heading, _, _ := strings.Cut(clients.OpenCodePlugin, "\n")
	_, rest, _ := strings.Cut(text, programLine)
	// A formatter may have changed the quotes.
	value, _, _ := strings.Cut(strings.TrimSpace(rest), "\n")
	if value = strings.TrimRight(value, "; \r"); json.Unmarshal([]byte(value), &program) != nil {
		program = strings.Trim(value, "'")
	}
	return program, strings.HasPrefix(text, heading)
}

func (l launch) addModule(d *draft) error {
	switch program, ours := moduleProgram(d.text); {
	case !ours && strings.TrimSpace(d.text) != "":
		return errors.New("init did not write this plugin; give it another name")
	case ours && l.keeps(program):
		return nil
	}
	text := strings.Replace(clients.OpenCodePlugin, programLine+`"`+serverName+`"`, programLine+string(hujson.String(l.program)), 1)
	d.text = strings.ReplaceAll(text, "\n", d.lineEnd)
	return nil
}

func removeModule(d *draft) error {
	if _, ours := moduleProgram(d.text); ours {
		d.text = ""
	}
	return nil
}
