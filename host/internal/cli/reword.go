package cli

import (
	"regexp"
	"slices"
	"strings"
)

// rewordFaults says what is wrong with the arguments, by the names that the help gives them.
func (c *toolCommand) rewordFaults(faults []string) string {
	said := make([]string, len(faults))
	for i, fault := range faults {
		name, rest, _ := strings.Cut(fault, " ")
		if said[i] = fault; c.argument(name) == nil {
			continue
		}
		if said[i] = c.argument(name).word() + " " + rest; rest == "is required" && name == c.tool.Declared.GetCommand().GetInput() {
			said[i] += ": give it as an argument, with --file or in a pipe"
		}
	}
	return strings.Join(said, "; ")
}

// reword puts a message for a model in the command's own words. It leaves alone
// what is quoted, what is part of a path, and what the person typed. A name that
// is an ordinary word, such as "title", counts only as a message's subject or after "as".
func (c *toolCommand) reword(message string) string {
	if message == "" {
		return ""
	}
	name, rest, _ := strings.Cut(message, " ")
	subject := c.argument(strings.TrimSuffix(name, ":"))
	if verb, _, _ := strings.Cut(rest, " "); subject != nil && (name != subject.Name || slices.Contains([]string{"is", "has", "must", "was"}, verb)) {
		message = subject.word() + message[len(subject.Name):]
	}
	pieces := regexp.MustCompile(`"(?:[^"\\]|\\.)*"|` + "`[^`]*`" + `|repeat (?:the|this) call\b|(?:\b(?:[Cc]all|as) )?[\w/\\.-]*[\w/\\-]`)
	return pieces.ReplaceAllStringFunc(message, func(piece string) string {
		if strings.HasPrefix(piece, "repeat ") {
			return "repeat the command"
		}
		split := strings.IndexByte(piece, ' ') + 1
		lead, name := piece[:split], piece[split:]
		typed := slices.ContainsFunc(c.arguments, func(f *argumentFlag) bool { return strings.Contains(strings.Join(f.texts, " "), name) })
		if ordinary := flagName(name) == name; typed || piece[0] == '"' || piece[0] == '`' || ordinary && (lead != "as " || c.argument(name) == nil) {
			return piece
		}
		if command, isTool := c.commandOf[name]; isTool {
			return strings.NewReplacer("call", "run", "Call", "Run").Replace(lead) + "`" + command + "`"
		} else if f := c.argument(name); f != nil {
			return lead + f.word()
		}
		return piece
	})
}
