package setup

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"
	"github.com/tailscale/hujson"
)

const codexTable = "mcp_servers"

func codexServers(text string) (map[string]server, error) {
	var config struct {
		Servers map[string]server `toml:"mcp_servers"`
	}
	err := toml.Unmarshal([]byte(text), &config)
	if fault, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, column := fault.Position()
		err = fmt.Errorf("line %d, column %d: %s", line, column, strings.TrimPrefix(fault.Error(), "toml: "))
	}
	return config.Servers, err
}

func (l launch) addCodexServer(d *draft) error {
	servers, err := codexServers(d.text)
	if err != nil {
		return err
	}
	entry, present := servers[serverName]
	if !present {
		return l.appendCodexServer(d)
	}
	if !l.runs(entry.Command) {
		return errNameTaken(codexLine(d.text))
	}
	if l.keeps(entry.Command) || entry.Command == l.program && len(entry.lacks(l.variables)) == 0 {
		return nil
	}
	command, found := codexKey(d.text, "command")
	if !found {
		return errInlineTable(d.text)
	}
	if entry.Command != l.program {
		d.text = d.text[:command.value.Offset] + tomlString(l.program) + d.text[command.value.Offset+command.value.Length:]
	}
	if lacking := entry.lacks(l.variables); len(lacking) > 0 {
		passCodexVariables(d, lacking)
	}
	return nil
}

// codexKey finds a key of Carryover's entry.
func codexKey(text, key string) (statement, bool) {
	found := statementsUnder(text, codexTable, serverName, key)
	if len(found) == 0 || found[0].header {
		return statement{}, false
	}
	return found[0], true
}

// passCodexVariables puts the names first in env_vars, or adds that key above the command.
func passCodexVariables(d *draft, names []string) {
	if list, found := codexKey(d.text, "env_vars"); found {
		at := list.start + strings.IndexByte(d.text[list.start:], '[') + 1
		d.text = d.text[:at] + tomlLines(names, d.lineEnd) + d.text[at:]
		return
	}
	command, _ := codexKey(d.text, "command")
	key, _, _ := strings.Cut(d.text[command.start:], "command") // the indent, and the start of a dotted key
	d.text = d.text[:command.start] + key + "env_vars = [" + tomlLines(names, d.lineEnd) + "]" + d.lineEnd + d.text[command.start:]
}

// tomlLines writes the inside of a list, a few texts to a line.
func tomlLines(texts []string, lineEnd string) string {
	var lines string
	for some := range slices.Chunk(texts, 4) {
		lines += lineEnd + " "
		for _, text := range some {
			lines += " " + tomlString(text) + ","
		}
	}
	return lines + lineEnd
}

// appendCodexServer adds a blank line and a table, which ends as the file did.
func (l launch) appendCodexServer(d *draft) error {
	var args []string
	for _, arg := range l.args {
		args = append(args, tomlString(arg))
	}
	table := strings.Join([]string{
		"[" + codexTable + "." + serverName + "]",
		"command = " + tomlString(l.program),
		"args = [" + strings.Join(args, ", ") + "]",
		"env_vars = [" + tomlLines(l.variables, d.lineEnd) + "]",
	}, d.lineEnd)
	switch {
	case d.text == "":
		table += d.lineEnd
	case strings.HasSuffix(d.text, "\n"):
		table = d.lineEnd + table + d.lineEnd
	default:
		table = d.lineEnd + d.lineEnd + table
	}
	if _, err := codexServers(d.text + table); err != nil {
		return errInlineTable(d.text)
	}
	d.text += table
	return nil
}

func (l launch) removeCodexServer(d *draft) error {
	servers, err := codexServers(d.text)
	if err != nil || !l.runs(servers[serverName].Command) {
		return err
	}
	if len(servers[serverName].Env) > 0 {
		return errOwnVariables(codexLine(d.text))
	}
	text, ended := d.text, strings.HasSuffix(d.text, "\n")
	if !ended {
		text += d.lineEnd
	}
	ours := statementsUnder(text, codexTable, serverName)
	if len(ours) == 0 {
		return errInlineTable(d.text)
	}
	for _, gone := range slices.Backward(ours) {
		before := text[:gone.start]
		if shorter := trimLineEnd(before); gone.header && strings.HasSuffix(shorter, "\n") {
			before = shorter // the blank line above the table
		}
		text = before + text[gone.end:]
	}
	if !ended {
		text = trimLineEnd(text)
	}
	d.text = text
	return nil
}

func trimLineEnd(text string) string {
	if line, ended := strings.CutSuffix(text, "\n"); ended {
		return strings.TrimSuffix(line, "\r")
	}
	return text
}

func errInlineTable(text string) error {
	return fmt.Errorf("line %d: an inline table cannot be edited; write each server as a [%s.NAME] table", codexLine(text), codexTable)
}

// codexLine is the line of Carryover's entry, or else of the first server's.
func codexLine(text string) int {
	found := append(statementsUnder(text, codexTable, serverName), statementsUnder(text, codexTable)...)
	if len(found) == 0 {
		return 1
	}
	return 1 + strings.Count(text[:found[0].start], "\n")
}

// statement is a table's header, or a key and its value, in whole lines.
type statement struct {
	key        []string // from the top of the document
	header     bool
	start, end int
	value      unstable.Range
}

// statementsUnder lists those of a valid document whose key starts with prefix.
func statementsUnder(text string, prefix ...string) []statement {
	var (
		found  []statement
		table  []string
		parser unstable.Parser
	)
	parser.Reset([]byte(text))
	for parser.NextExpression() {
		node := parser.Expression()
		s, extent := statement{header: node.Kind != unstable.KeyValue}, node.Raw
		if !s.header {
			s.key, s.value = slices.Clone(table), node.Value().Raw
		}
		for parts := node.Key(); parts.Next(); {
			s.key = append(s.key, string(parts.Node().Data))
			if s.header {
				table, extent = s.key, parts.Node().Raw
			}
		}
		if len(s.key) < len(prefix) || !slices.Equal(s.key[:len(prefix)], prefix) {
			continue
		}
		s.start, s.end = strings.LastIndexByte(text[:extent.Offset], '\n')+1, len(text)
		last := int(extent.Offset + extent.Length)
		if rest := strings.IndexByte(text[last:], '\n'); rest >= 0 {
			s.end = last + rest + 1
		}
		found = append(found, s)
	}
	return found
}

// tomlString quotes text. JSON's escapes are all valid in TOML.
func tomlString(text string) string { return string(hujson.String(text)) }
