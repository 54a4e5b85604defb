package secrets

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/pelletier/go-toml/v2"
	"github.com/zricethezav/gitleaks/v8/config"
)

// rule has the fields of a rule in gitleaks.toml. gitleaks' own detector
// compiles every pattern up front, which costs more than a whole close may.
type rule struct {
	ID          string
	Regex       string
	Path        string
	SecretGroup int
	Entropy     float64
	Keywords    []string
	Allowlists  []allowlist

	// proseOnly marks a rule that is too eager for source code.
	proseOnly bool
	// accept, when set, has the last word on a match.
	accept func(match, secret string) bool
}

// allowlist excuses what a rule has matched.
type allowlist struct {
	Condition   string
	RegexTarget string
	Paths       []string
	Regexes     []string
	StopWords   []string
}

type ruleSet struct {
	rules    []rule
	global   allowlist
	keywords *keywordIndex
}

const (
	genericRule = "generic-api-key"
	// namedPrefix starts the rules that match a name and the value given to it.
	namedPrefix = `[\w.-]{0,50}?`
	// gitleaks ends a secret where code would. A sentence may also end one with punctuation.
	codeEnd  = `(?:[\x60'"\s;]|\\[nr]|$)`
	proseEnd = `(?:[^\w(/+=.-]|\.\B|$)`
)

var rules = sync.OnceValue(func() *ruleSet {
	var file struct {
		Allowlist allowlist
		Rules     []rule
	}
	if err := toml.Unmarshal([]byte(config.DefaultConfig), &file); err != nil {
		panic("gitleaks' built-in rules do not parse: " + err.Error())
	}
	all := slices.DeleteFunc(file.Rules, func(r rule) bool { return r.Regex == "" })
	for i := range all {
		if all[i].ID == "private-key" {
			// It would swallow the prose between two mentions of a key's header.
			all[i].accept = func(match, _ string) bool { return compiled(`[A-Za-z0-9+/]{32}`).MatchString(match) }
		}
	}
	all = append(all, ownRules()...)
	return &ruleSet{rules: all, global: file.Allowlist, keywords: indexKeywords(all)}
})

// ownRules cover what people paste into a conversation and gitleaks leaves.
func ownRules() []rule {
	const keyGap = `(?:[\s>"',]|\\[nr])*`
	return []rule{
		{
			ID: "url-password", Keywords: []string{"://"},
			Regex: `://[^\s:/?#@'"<>]*:([^\s/?#'"<>\x60]+)@[\w\[]`,
			accept: func(match, password string) bool {
				user, _, _ := strings.Cut(strings.TrimPrefix(match, "://"), ":")
				return password != user && !isPlaceholder(password)
			},
		},
		{
			// Also a key whose end was cut off.
			ID: "private-key", Keywords: []string{"-----begin"},
			Regex: `-----BEGIN[ A-Z0-9]{0,30}PRIVATE KEY(?: BLOCK)?-----` +
				`(?:` + keyGap + `(?:Proc-Type|DEK-Info|Version|Comment):[^\n\\]*)*` +
				`(?:` + keyGap + `[A-Za-z0-9+/=]{20,})+`,
		},
		{
			ID: "authorization-header", Keywords: []string{"bearer ", "basic "}, Entropy: 3.5,
			Regex: `(?:\b[Bb]earer|(?i:authorization["']?: *["']?basic)) +([\w~+/-][\w.~+/-]{14,}[\w~+/-]=*)`,
			accept: func(_, token string) bool {
				return strings.ContainsAny(token, "0123456789=") && !compiled(`^[A-Za-z][a-z]*\d*(?:[-_/.][a-z]+\d*)+$`).MatchString(token)
			},
		},
		{ID: "notion-api-token", Keywords: []string{"ntn_", "secret_"}, Entropy: 4, Regex: `\b(?:ntn|secret)_[A-Za-z0-9]{40,}`},
		{
			ID: "password", Keywords: []string{"password", "passwd", "passphrase"}, proseOnly: true,
			Regex: `(?i)pass(?:word|wd|phrase)["'*]{0,2}(?: ?[:=]\*{0,2} ?| is )["'\x60]?([^\s"'\x60]{5,}[^\s"'\x60.,;:)])`,
			accept: func(_, password string) bool {
				const wordOrCode = `^[\pL_.-]+$|^[^\pL]+$|[(\[/]|^\d+-\pL+$|(?i)^(?:argon2|sha-?\d|base64|pbkdf2|utf-?8|aes-?\d)`
				return !isPlaceholder(password) && !compiled(wordOrCode).MatchString(password)
			},
		},
	}
}

func isPlaceholder(password string) bool {
	return compiled(`(?i)^(?:[$%{<\[]|(?:my|your)?[_-]?(?:pass(?:w(?:or)?d)?|pwd?|secret|token|example|changeme|test|bar)$|[*x.…]+$)`).MatchString(password)
}

// pattern is the rule's expression for prose, or for the text of a file.
func (r *rule) pattern(prose bool) *regexp.Regexp {
	source := r.Regex
	if r.named() {
		source = strings.ReplaceAll(source, namedPrefix, "") // it costs most of the time; see nameStart
	}
	if r.ID == genericRule && !prose {
		return compiled(source) // in code, a value before a comma or a bracket is a variable
	}
	return compiled(strings.ReplaceAll(source, codeEnd, proseEnd))
}

func (r *rule) named() bool {
	return strings.HasPrefix(strings.TrimPrefix(r.Regex, "(?i)"), namedPrefix)
}

// distinctive reports whether the rule looks for a form that neither a
// package's name nor a checksum or other base64 has by chance.
func (r *rule) distinctive() bool {
	return !r.named() && !slices.ContainsFunc(r.Keywords, func(keyword string) bool { return !strings.ContainsAny(keyword, "_-:") })
}

var patterns sync.Map // source to *regexp.Regexp

// compiled compiles a built-in pattern once, when it is first needed.
func compiled(source string) *regexp.Regexp {
	pattern, ok := patterns.Load(source)
	if !ok {
		pattern, _ = patterns.LoadOrStore(source, regexp.MustCompile(source))
	}
	return pattern.(*regexp.Regexp)
}

func matchesAny(sources []string, text string) bool {
	return slices.ContainsFunc(sources, func(source string) bool { return compiled(source).MatchString(text) })
}
