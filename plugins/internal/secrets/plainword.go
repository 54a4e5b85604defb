package secrets

import (
	"strings"

	"github.com/carryover/carryover/plugins/internal/text"
)

// describing are words that stand where a password could, and say what it is like or what type it has.
var describing = text.SetOf("hashed encrypted hidden masked missing omitted unchanged expired changed removed invalid incorrect correct unknown " +
	"generated random mandatory plaintext bcrypt scrypt varchar boolean number bytearray nullable undefined")

// isPlainPassword reports a word or a number that quotes or a form give as a password.
// A sentence alone cannot: "the password is swordfish" has the shape of "the password is adequate".
func (c candidate) isPlainPassword() bool {
	word, lead := c.value(), c.text[c.match.start:c.secret.start]
	if !isPlainWord(word) || !matches(`(?i)^(?:pass(?:word|wd|wort|phrase|code)|mot de passe)`, lead) ||
		isStandIn(word) || describing[strings.ToLower(word)] {
		return false
	}
	before, after := c.text[max(0, c.match.start-reachBefore):c.match.start], c.text[c.secret.end:min(len(c.text), c.secret.end+reachBefore)]
	if matches("[\"'`]$", lead) {
		if matches(` to \W*$`, lead) { // not "sends the password to `checker`"
			return matches(`(?i)\b(?:set|reset|changed?) (?:[\w-]+ ){0,3}$`, before)
		}
		return !matches(`(?i)\b(?:for|of) (?:the|an?(?: \w+)?) $`, before) // "the column for the password is `digest`"
	}
	if !matches(`^\w+\W{0,3}:[\s*]*$`, lead) || matches(`^\p{Ll}+\p{Lu}`, word) { // code gives a variable
		return false
	}
	followsUser := matches(`(?i)\b(?:user(?:name)?|login|e-?mail)\W{0,3}:[ *]*[^\s*]+[\s,;|/*-]+$`, before)
	fillsLine := matches(`(?:^|\n)[\s>*-]*(?:[A-Z_]+_)?$`, before) && matches(`^\**[ \t]*(?:\r?\n|$|[#(])`, after)
	return fillsLine || followsUser && matches(`^\**(?:[.,;)]|[ \t]*(?:\r?\n|$|[#(|/]))`, after)
}

func isPlainWord(value string) bool { return matches(`^(?:\pL{6,}|\d{6,})$`, value) }

// isStandIn reports a word that manuals and sample settings put where a password belongs.
func isStandIn(word string) bool {
	return matches(`(?i)^(?:postgres|default|required|optional|enabled|disabled|always|string|secret(?:str\w*)?)$|^(?:test|your|pass)|passw|(?:my|db|root|admin|user)(?:pass|secret)|x{4}`, word)
}
