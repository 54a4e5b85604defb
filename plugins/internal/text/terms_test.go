package text

import (
	"strings"
	"testing"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

func termsOf(text string) string {
	var all []string
	for token := range new(Analyzer).Tokens(text) {
		all = append(all, token.Term)
	}
	return strings.Join(all, " ")
}

func TestTokens(t *testing.T) {
	for text, want := range map[string]string{
		"HTTPServer URLs utf8":  "http server httpserver url utf8",
		"__init__ _emphasis_":   "init emphasi",
		"v1.2.3. go1.26 a.1 2.": "v1 1·2· 1·2·3 2 3 go1 1·26 26 a 1 2",
		"sha256Sum":             "sha256 sum sha256sum",
		"it’s l'été won't":      "it l ete not",
		"ＦＵＬＬ ﬁle hy\u00ADphen": "full file hyphen",
		"ΟΔΌΣ οδός İstanbul":    "οδοσ οδοσ istanbul",
		"がか 한글":                 "が か 한 글",
		"किताब ที่นี่":          "किताब ที่ นี่",
	} {
		for _, form := range []norm.Form{norm.NFC, norm.NFD} {
			if got := termsOf(form.String(text)); got != want {
				t.Errorf("%+q: got %q, want %q", form.String(text), got, want)
			}
		}
	}
}

func FuzzTokens(f *testing.F) {
	f.Add("aB_c d'\u0301s C++ v1.2.3b4.5 東\u3099 \xff ㈱ " + strings.Repeat("é", 200))
	var analyzer Analyzer
	f.Fuzz(func(t *testing.T, text string) {
		end := 0
		for token := range analyzer.Tokens(text) {
			splits := strings.ContainsFunc(token.Term, func(r rune) bool {
				return r < utf8.RuneSelf && !strings.ContainsRune("abcdefghijklmnopqrstuvwxyz0123456789", r)
			})
			if token.Term == "" || splits || !utf8.ValidString(token.Term) || token.Start >= token.End || token.End > len(text) || !token.Joined && token.Start < end {
				t.Fatalf("token %+v after %d", token, end)
			}
			if !token.Joined {
				end = token.End
			}
		}
	})
}
