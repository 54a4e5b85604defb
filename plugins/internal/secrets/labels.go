package secrets

import (
	"slices"
	"strings"
	"unicode"

	"github.com/carryover/carryover/plugins/internal/text"
)

// naming is how plainly the text before a value calls it a secret.
type naming uint8

const (
	unnamed naming = iota
	// denied is a value that is called something else, as in "key id" or "public key".
	denied
	// near is a label a few words before the value: "Rotated the token, now using X".
	near
	// weak is a value given to a word with other meanings too: "key: X", "auth = X".
	weak
	// named is "API_KEY=X", "--token X" or "the password for staging is X".
	named
)

var (
	// A word that ends in one of these is a label, as in "PGPASSWORD".
	labelEndings = strings.Fields("token secret password passwd passphrase apikey accesskey secretkey privatekey authkey credential credentials " +
		"passwort kennwort contraseña senha jeton пароль токен ключ")
	labels     = text.SetOf("pwd pw passcode creds bearer authorization pat cookie sessionid jsessionid phpsessid clé clave chave schlüssel")
	weakLabels = text.SetOf("key pass auth api access session sid")
	// unspacedLabels are of scripts that put no spaces between words.
	unspacedLabels = strings.Fields("密码 密钥 秘钥 令牌 密碼 金鑰 パスワード トークン キー 비밀번호 토큰")
	// secretKinds make "key" a plain label.
	secretKinds = text.SetOf("api access secret private auth master signing encryption license licence app admin service account client subscription deploy shared the my our your new")
	// publicKinds stand before a label that names no secret.
	publicKinds = text.SetOf("public pub publishable idempotency primary foreign partition sort row bucket schema sequence natural hot idx host gpg site " +
		"page next starting request change continuation pagination sync cancellation csrf xsrf")
	// notSecrets stand between a label and a value that is something else.
	notSecrets = text.SetOf("id ids identifier name names file files path dir url uri endpoint arn version length size alias code type prefix format algorithm " +
		"hash sha digest checksum sum md fingerprint thumbprint signature integrity commit commits revision rev branch tag uuid guid address selector ref etag nonce")
	// links join a label to its value.
	links = text.SetOf("is was are now to be been set has as value reads becomes changed rotated with of est ist es é")
	// asides begin a remark on which secret is meant.
	asides = text.SetOf("for of on in from at i we you that")
)

// isLabelled reports whether the text calls a random value a secret plainly
// enough for its genre. Commit hashes and UUIDs need the plainest label.
func (c candidate) isLabelled() bool {
	value, how := c.value(), c.naming()
	if how == unnamed && c.genre >= document && c.labelFollows() {
		how = weak
	}
	switch {
	case how <= denied || isPath(value) || c.isVariable():
		return false
	case c.isSample():
		return false
	case how == named:
		return true
	case isIdentifier(value) || !isClearlyRandom(value) && (len(value) < 28 || how == near):
		return false
	case how == weak:
		// Code about cryptography is full of sample keys in hexadecimal.
		return len(value) >= 16 && (c.genre >= document || !isHex(value))
	}
	return c.genre >= document && len(value) >= 20 && !strings.ContainsAny(value, "/.")
}

// isSample reports a value that is marked or cut short as manuals do it.
func (c candidate) isSample() bool {
	cutShort := len(c.value()) < 30 && strings.HasPrefix(c.text[c.secret.end:], "...")
	return cutShort && c.genre != prose || matches(`(?i)example|1234567|x{6}`, c.value())
}

func isHex(value string) bool {
	return strings.Trim(strings.TrimPrefix(value, "0x"), digits+"abcdefABCDEF") == ""
}

// isIdentifier reports the form of a commit hash, a checksum or a UUID.
func isIdentifier(value string) bool {
	return isHex(value) && (len(value) <= 12 || len(value) == 40 || len(value) == 64) || len(value) == 36 && matches(uuid, value)
}

// isPath reports a file's name or an address with a random part.
func isPath(value string) bool {
	return strings.HasPrefix(value, "//") || strings.ContainsAny(value, "/.") && matches(`^[.~]*/?[a-z_.-]{3,}/[a-z_.-]{2,}|\.[a-z]{2,4}(?:/|$)`, value)
}

// clause is the text that leads up to the value: its sentence, or the line
// above where the value stands alone under "Token:".
func (c candidate) clause() span {
	const decoration = " \t\r\n\"'`*>|-"
	start := max(0, c.secret.start-reachBefore)
	before := c.text[start:c.secret.start]
	lead := strings.TrimRight(before, decoration)
	if strings.Contains(lead, "```") {
		if fence := strings.LastIndex(lead, "```"); isWord(lead[fence+3:]) && !strings.ContainsAny(lead[fence+3:], " :=") {
			lead = strings.TrimRight(lead[:fence], decoration)
		}
	}
	if strings.Contains(before[len(lead):], "\n") && !c.runsOn(lead) {
		return span{c.secret.start, c.secret.start}
	}
	from := strings.LastIndexByte(lead, '\n') + 1
	for _, end := range []string{". ", "? ", "! ", "。", `\n`} {
		if strings.Contains(lead[from:], end) { // this is much quicker than LastIndex, and mostly false
			from = strings.LastIndex(lead, end) + len(end)
		}
	}
	return span{start + from, c.secret.start}
}

// runsOn reports whether text leaves its value for a later line, as "Token:" and the heading "API key" do.
func (c candidate) runsOn(text string) bool {
	if strings.HasSuffix(text, ":") || strings.HasSuffix(text, "=") || strings.HasSuffix(text, " is") {
		return true
	}
	if c.genre < document || !matches(`(?:^|\n)#*[\pL *]{3,30}$`, text) {
		return false
	}
	said := words(text[strings.LastIndexByte(text, '\n')+1:])
	return len(said) > 0 && len(said) <= 3 && strength(said) == named
}

func (c candidate) naming() naming {
	const farthest = 6
	clause, _, _ := strings.Cut(c.of(c.clause()), "```") // a fence's language is not one of its words
	said := words(clause)
	// called is what the value is if no label is found.
	called := unnamed
	for back := 0; back < min(len(said), farthest+1); back++ {
		at := len(said) - 1 - back
		if notSecrets[said[at]] && !slices.Contains(said, "cookie") { // as in "Cookie: session_id=X"
			called = denied
		}
		how := strength(said[:at+1])
		switch {
		case how == unnamed:
			continue
		case called == denied && how == named && asides[said[min(at+1, len(said)-1)]]: // "the token in that file is X"
			return near
		case called == denied:
			return denied
		case how == weak && slices.Contains(said[:at], "cookie"):
			return named
		case how == denied, c.isGiven(clause, said[at], said[at+1:]):
			return how
		case how == named:
			return near
		}
	}
	return called
}

// strength judges the last of the words as a label.
func strength(said []string) naming {
	word, previous := said[len(said)-1], ""
	if word == "keys" || word == "tokens" || word == "secrets" || word == "passwords" {
		word = strings.TrimSuffix(word, "s")
	}
	if len(said) > 1 {
		previous = said[len(said)-2]
	}
	plain := labels[word] || slices.ContainsFunc(labelEndings, func(ending string) bool { return strings.HasSuffix(word, ending) }) ||
		word[0] > 'z' && slices.ContainsFunc(unspacedLabels, func(label string) bool { return strings.Contains(word, label) })
	switch {
	case !plain && !weakLabels[word]:
		return unnamed
	case publicKinds[previous], previous == "key" && len(said) > 2 && publicKinds[said[len(said)-3]]:
		return denied
	case plain, word == "key" && secretKinds[previous], word == "pass" && previous != "":
		return named
	}
	return weak
}

// isGiven reports whether what stands between a label and the value gives the one to the other.
func (c candidate) isGiven(clause, label string, between []string) bool {
	lower := strings.ToLower(clause)
	gap := lower[strings.LastIndex(lower, label)+len(label):]
	marks := strings.Trim(gap, " \t\r\n\"'`*\\_"+digits)
	assigns := strings.HasSuffix(marks, "=") || strings.HasSuffix(marks, ":") || strings.HasSuffix(marks, "=>")
	switch {
	case label == "session" || label == "sid": // as a cookie has it
		return gap == "="
	case label == "api" || label == "access":
		return len(between) == 0 && marks != ""
	case strings.HasSuffix(gap, "@"): // a version, as in a workflow's "uses: get-token@X"
		return false
	case len(between) == 0:
		return c.genre >= document || len(marks) <= 4 && !strings.ContainsAny(marks, "{[;")
	case !slices.ContainsFunc(between, func(word string) bool { return !links[word] }):
		return true
	case len(between) <= 2 && assigns && !strings.ContainsAny(strings.TrimRight(gap, " \t\r\n\"'`*\\:=>"), " :=,(\""): // TOKEN_PROD=
		return true
	}
	remark := asides[between[0]] || strings.HasPrefix(marks, "(")
	return c.genre >= document && remark && (assigns || links[between[len(between)-1]])
}

// labelFollows reports "X is the API key" and "use X as the token".
func (c candidate) labelFollows() bool {
	after := c.text[c.secret.end:min(len(c.text), c.secret.end+reachBefore)]
	return matches("^[\"'`*]* (?i:(?:is|was|as) (?:the|my|our|your|an?)|\\()(?: ?[\\w-]+){0,3}? ?(?i:key|token|secret|password)\\b", after)
}

// words splits text, and the names in it, into lower-case words.
func words(text string) []string {
	found := make([]string, 0, len(text)/4)
	for field := range strings.FieldsFuncSeq(text, func(r rune) bool { return !unicode.IsLetter(r) }) {
		start := 0
		for i := 1; i < len(field); i++ {
			capital := isLetter(field[i]) && !isLower(field[i])
			if capital && (isLower(field[i-1]) || field[i-1] <= 'Z' && i+1 < len(field) && isLower(field[i+1])) {
				found, start = append(found, strings.ToLower(field[start:i])), i
			}
		}
		found = append(found, strings.ToLower(field[start:]))
	}
	return found
}
