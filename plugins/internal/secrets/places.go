package secrets

import "strings"

// placeRules know a secret by where it stands. It need not look random.
func placeRules() []rule {
	const (
		keyGap = `(?:[\s>"',]|\\[nr])*`
		// argument is a word of a command line.
		argument = `(?:"([^"\n]{4,})"|'([^'\n]{4,})'|([^\s"'\x60-][^\s"'\x60]{2,}[^\s"'\x60.,;:)]))`
		// value may also have spaces, inside quotes.
		value = `(?:\\?"([^"\\\n]{4,128})\\?"|'([^'\n]{4,128})'|\x60([^\x60\n]{4,128})\x60|["'\x60]?([^\s"'\x60]{3,}[^\s"'\x60.,;:)]))`
	)
	return []rule{
		{
			// Also a key whose end was cut off.
			id: "private-key", keywords: []string{"-----begin"}, reach: wholeText,
			pattern: `-----BEGIN[ A-Z0-9]{0,30}PRIVATE KEY(?: BLOCK)?-----` +
				`(?:` + keyGap + `(?:Proc-Type|DEK-Info|Version|Comment):[^\n\\]*)*` +
				`(?:` + keyGap + `[A-Za-z0-9+/=]{20,})+`,
		},
		{
			id: "private-key", keywords: []string{"private-lines:"}, reach: wholeText,
			pattern: `Private-Lines: \d+\s+([A-Za-z0-9+/=]{20,}(?:\s+[A-Za-z0-9+/=]{20,})*)`,
		},
		{
			id: "url-password", keywords: []string{"://"}, reach: oneWord, shortest: 10, needs: []string{"@"},
			pattern: `://[^\s:/?#@'"<>]*:([^\s/?#'"<>\x60]+)@[\w\[]`, accept: isURLPassword,
		},
		{
			id: "url-password", keywords: []string{"://"}, reach: oneWord, shortest: 30, needs: []string{"@"},
			pattern: `https?://([\w-]{20,})(?::(?:x-oauth-basic)?)?@\w*(?:git|azure|bitbucket)`, accept: isRandomToken,
		},
		{
			id: "authorization-header", keywords: []string{"bearer ", "authorization"}, reach: onward,
			pattern: `(?:\b[Bb]earer|(?i:authorization["']?[:,=] *["']?basic)) +([\w~+/-][\w.~+/-]{14,}[\w~+/-]=*)`,
			accept:  func(c candidate) bool { return isRandomToken(c) && !isEncodedSample(c.value()) },
		},
		{
			id: "password", keywords: []string{"pass", "pwd", "_pw", "secret", "mot de passe"}, reach: onward,
			pattern: `(?i)(?:pass(?:word|wd|wort|phrase|code)|mot de passe|(?:\b|_)(?:pass|pwd)|_pw|secret(?:_?key)?)(?:_\w{1,12})?` +
				`(?:\\?["'*\]]{0,2}[ \t]*(?::=|=>|[:=])\*{0,2}[ \t]*|(?: (?:for|of|on) [\w .@-]{1,30}?)?(?: (?:is|was|est|ist)(?: now)?:?|:| to) \*{0,2})` + value,
			accept: isPassword,
		},
		{
			id: "password", keywords: []string{"token", "key"}, reach: onward, only: settings,
			pattern: `(?i)(?:token|key)"?[ \t]*[:=][ \t]*` + value, accept: isPassword,
		},
		{id: "password", keywords: []string{"password>"}, reach: twoLines, pattern: `(?i)<\w*password>([^<\s]{4,})</`, accept: isPassword},
		{
			id: "password", keywords: []string{"identified ", "password '"}, reach: onward,
			pattern: `(?i)(?:identified (?:with \w+ )?by|password) '([^'\n]{4,})'`, accept: isPassword,
		},
		{
			id: "command-password", keywords: []string{"-pass", "-pwd", "-storepass", "-keypass"}, reach: twoLines, needs: []string{" -", "\t-", "\n-"},
			pattern: `\s--?(?:\w+-)*(?:pass(?:word|wd|phrase)?|pwd|storepass|keypass)[ =]` + argument, accept: isPassword,
		},
		{
			id: "command-password", keywords: []string{"-stdin", "--with-token"}, reach: twoLines,
			pattern: `\becho (?:-n )?` + argument + ` *\|[^\n|]*(?:--password-stdin|--with-token)`, accept: isPassword,
		},
		{
			id: "command-password", keywords: []string{"gh secret set"}, reach: twoLines,
			pattern: `\bgh secret set (?:[^\n|;&]* )?(?:--body|-b)[ =]?` + argument, accept: isPassword,
		},
		{
			id: "command-password", keywords: []string{"mysql", "mariadb"}, reach: twoLines, needs: []string{" -p"},
			pattern: `\b(?:mysql|mariadb)[a-z-]* (?:[^\n|;&]* )?-p` + argument, accept: isPassword,
		},
		{
			id: "command-password", keywords: []string{"sshpass", " login ", "mongo", "redis-cli", "sqlcmd", "ldap"}, reach: twoLines, needs: []string{" -"},
			pattern: `\b(?:(?:sshpass|login|mongo(?:sh|dump|restore|export|import)?) (?:[^\n|;&]*? )??-p|redis-cli (?:[^\n|;&]* )?-a|sqlcmd (?:[^\n|;&]* )?-P|ldap[a-z]+ (?:[^\n|;&]* )?-w) ?` + argument,
			accept:  isPassword,
		},
	}
}

// hasKeyBody keeps a rule from swallowing the prose between two mentions of a key's header.
func hasKeyBody(c candidate) bool { return matches(`[A-Za-z0-9+/]{32}`, c.of(c.match)) }

func isURLPassword(c candidate) bool {
	user, _, _ := strings.Cut(strings.TrimPrefix(c.of(c.match), "://"), ":")
	password, host := c.value(), c.text[c.secret.end+1:]
	if password == user || isPlaceholder(password) {
		return false
	}
	if c.genre >= document || isStrong(password) {
		return true
	}
	// Source code is full of made-up addresses.
	madeUp := matches(`^(?:\[|(?:localhost|127\.[\d.]+|[\w-]+|(?:[\w-]+\.)*example\.\w+)(?:[^\w.-]|$))`, host[:min(len(host), reachBefore)])
	return !madeUp
}

// isPassword judges a value that is called a password. The less a text is like
// source code, whose tests are full of made-up passwords, the less it takes.
func isPassword(c candidate) bool {
	password := c.value()
	if isPlaceholder(password) || !isRandom(password) && matches(`^[\pL_][\w.]*[(\[{]|^\pL+<\w+>+$|^[./~&*]*[\w.-]*/|://|^\d+-\pL+$|^v?\d+\.\d+|(?i)^(?:argon2|sha-?\d|base64|pbkdf2|utf-?8|aes-?\d)|\$[{(]|%[sdvq]`, password) {
		return false
	}
	switch {
	case c.genre == settings:
		return true
	case strings.ContainsAny(password, " \t"):
		return c.genre == prose && matches(`(?i)^pass(?:phrase|word)\W{1,4}$`, c.text[c.match.start:c.secret.start])
	case c.genre == prose && matches(`^PASS(?:WORD|WD|PHRASE)=["']?$`, c.text[c.match.start:c.secret.start]) && isPlainWord(password):
		// An environment variable gives the password itself, even if that is a plain word.
		return !isStandIn(password)
	case c.genre == prose && c.isPlainPassword():
		return true
	case c.genre == prose && !strings.HasPrefix(strings.ToLower(c.of(c.match)), "secret"):
		return len(password) >= 6 && !matches(`^[\pL_.*-]+[?!]?$|^[^\pL]+$|^\w+(?:\.\w+)+\W*$|^\pL+[}\]]+$|^Test[A-Z_]|\[\[|\]\(`, password) || isStrong(password)
	}
	return isStrong(password) && !c.isVariable()
}

// isStrong reports whether a password was made to be hard to guess.
func isStrong(password string) bool {
	if len(password) < 8 || matches(`^[\pL_]\w*(?:\.[\pL_]\w*)+\W*$|[(\[].*[\])]\W?$|\\[xu0]|(?i)pa[s$5]{2}w[o0]?r?d|secret|test|^`+uuid, password) {
		return false
	}
	mixed := matches(`[a-z]`, password) && matches(`[A-Z]`, password) && matches(`\d`, password)
	return mixed && strings.ContainsAny(password, "!@#$%^&*?+~") || len(password) >= 10 && isRandom(password)
}

func isPlaceholder(password string) bool {
	return strings.Contains(password, Mask) || matches(`(?i)^(?:\$[{(]|\$\w+$|(?-i:\$[A-Z_]{3,}/)|%[\w(]+[%)]|%\w$|[{<\[]|!(?:vault|secret|ref|env)\b|ENC[\[(]|op://|\$(?:2[aby]|argon2\w*|[156y]|apr1)\$|`+
		`(?:my|your)?[_-]?(?:pass(?:w(?:or)?d)?|pwd?|secret|token|example|change[_-]?me|test|bar|true|false|null|none|redacted)(?:[_-]here)?$|[*x.…•]+$|[^\pL\pN]{1,3}$)`, password)
}
