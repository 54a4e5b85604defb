package secrets

import (
	"strings"

	"github.com/carryover/carryover/plugins/internal/text"
)

// describing are the words, with none of the usual endings, that say what a password is like, where it is or what holds it.
var describing = text.SetOf("incorrect correct invalid unknown hidden broken forgotten stolen written chosen unsafe secure insecure strong stronger weaker " +
	"simple complex random unique static private public common longer shorter enough absent present different current recent " +
	"mandatory necessary unnecessary temporary irrelevant redundant obsolete complete incomplete " +
	"plaintext cleartext lowercase uppercase numeric alphanumeric unicode binary number integer boolean object varchar bcrypt scrypt " +
	"elsewhere inside likely prompt keychain keyring environment config update change rotate remove " +
	"incorrecte invalide obligatoire requis correcte falsch ungültig erforderlich")

// isPlainPassword reports a word or a number that is given as a password: it is quoted, or nothing else is said.
func (c candidate) isPlainPassword() bool {
	word, lead, after := c.value(), c.text[c.match.start:c.secret.start], c.text[c.secret.end:min(len(c.text), c.secret.end+4)]
	if !matches(`^(?:\pL\p{Ll}{5,}|\d{6,})$`, word) || !matches(`(?i)^(?:pass(?:word|wd|wort|phrase|code)|mot de passe)`, lead) || isStandIn(word) {
		return false
	}
	if describing[strings.ToLower(word)] || matches(`(?:[^e]ed|ing|[ai]ble|[nu]al|ive|ous|tion|ful)$`, word) {
		return false
	}
	if matches(` to \W*$`, lead) { // "sends the password to `checker`"
		return matches(`(?i)\b(?:set|reset|changed?) (?:[\w-]+ ){0,3}$`, c.text[max(0, c.match.start-reachBefore):c.match.start])
	}
	// Without quotes, "=" gives a variable, and so does a colon in code.
	return matches("[\"'`]$", lead) || !strings.Contains(lead, "=") && matches(`^\**(?:[.,;)]?(?:\r?\n|$)|[.,;)] )`, after)
}

// isStandIn reports a word that manuals and sample settings put where a password belongs.
func isStandIn(word string) bool {
	return matches(`(?i)^(?:postgres|default|required|optional|enabled|disabled|string)$|pass|secret|test|your|x{4}`, word)
}
