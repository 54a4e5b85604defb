package secrets

import (
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"
)

// random makes a token's body at run time, so that no secret stands in the source.
func random(alphabet string, n int) string {
	source := rand.New(rand.NewPCG(uint64(n), 7))
	text := make([]byte, n)
	for i := range text {
		text[i] = alphabet[source.IntN(len(alphabet))]
	}
	return string(text)
}

const (
	mixed = "BCDFGHJKLMNPQRSTVWXZbcdfghjkmnpqrstvwxz0123456789"
	hex   = "0123456789abcdef"
)

func tokens() map[string]string {
	return map[string]string{
		"github":    "ghp" + "_" + random(mixed, 36),
		"aws":       "AKIA" + random("BCDFGHJKLMNPQRSTVWXZ234567", 16),
		"notion":    "ntn" + "_" + random("0123456789", 11) + random(mixed, 35),
		"oldNotion": "secret" + "_" + random(mixed, 43),
		"stripe":    "sk" + "_live_" + random(mixed, 24),
		"anthropic": "sk-ant" + "-api03-" + random(mixed, 93) + "AA",
		"google":    "AIza" + random(mixed, 35),
		"npm":       "npm" + "_" + random(mixed, 36),
		"jwt":       "ey" + random(mixed, 20) + ".ey" + random(mixed, 40) + "." + random(mixed, 43),
	}
}

func privateKey() (begin, body, end string) {
	return "-----BEGIN RSA " + "PRIVATE KEY-----", random(mixed, 64) + "\n" + random(mixed, 63), "-----END RSA " + "PRIVATE KEY-----"
}

func TestTokensAreRedactedWhereverProsePutsThem(t *testing.T) {
	frames := []string{
		"§", "Used §.", "Used §. Then more", "(§)", "§, and", "**§**", "`§`", "[§]", "| § |", "<§>", "§?", "密钥§。",
		"§ # gitleaks:allow", "one\r\n§\r\ntwo", "https://host.test/?t=§&x=1", "--mount=type=secret, §",
	}
	for name, token := range tokens() {
		for _, frame := range frames {
			text := strings.Replace(frame, "§", token, 1)
			clean, found := Redact(text)
			if want := strings.Replace(frame, "§", Mask, 1); clean != want || found != 1 || !Contains(text) {
				t.Errorf("%s in %q: got %q, %d", name, frame, clean, found)
			}
		}
	}
}

func TestValuesAreRedactedByTheirSetting(t *testing.T) {
	begin, body, end := privateKey()
	for _, c := range [][2]string{
		{"postgres://app:§@db.test/main", "hunter2"},
		{"redis://:§@db.test", "p@ss:w0rd"},
		{"https://ci:§@git.test/x.git", random(hex, 40)},
		{"API_KEY=§", random(mixed, 32)},
		{"(api_key: §), rotated", random(mixed, 32)},
		{"GITHUB_TOKEN=§", random(hex, 40)},
		{"import { a } from 'b'; auth_token = §", random(mixed, 30)},
		{"aws_secret_access_key = §", random(mixed, 40)},
		{"Authorization: Bearer §", random(mixed, 30)},
		{"The password is §.", "Tr0ub4dor&3"},
		{"DB_PASSWORD=§", "hunter22"},
		{"curl -u admin:§ https://host.test", random(mixed, 12)},
		{"Key:\n§\nDone", begin + "\n" + body + "\n" + end},
		{"Key:\n§\nand it was cut", begin + "\n" + body},
		{`{"k":"§"}`, begin + `\n` + strings.ReplaceAll(body, "\n", `\n`) + `\n` + end},
	} {
		clean, _ := Redact(strings.Replace(c[0], "§", c[1], 1))
		if strings.Contains(clean, c[1]) || !strings.Contains(clean, Mask) || Contains(clean) {
			t.Errorf("%q: got %q", c[0], clean)
		}
		if want := strings.Replace(c[0], "§", Mask, 1); clean != want && !strings.HasPrefix(c[0], "curl") {
			t.Errorf("got %q, want %q", clean, want)
		}
	}
}

func TestOrdinaryTextIsKept(t *testing.T) {
	commit, uuid := random(hex, 40), "550e8400-e29b-41d4-a716-446655440000"
	begin, _, end := privateKey()
	for _, text := range []string{
		"", "k", "Fixed auth, " + commit + ".", "auth fix: " + commit, "token refresh: " + random(hex, 64), "API change: " + commit[:12],
		"Indexed in sourcegraph at " + commit, "idempotency key: " + uuid, "heroku app: " + uuid,
		"postgres://user:password@localhost/db", "postgres://app:${DB_PASSWORD}@db/x", "postgres://postgres:postgres@db/x",
		"http://localhost:8080/@me", "ssh://git@host.test:22/x", "The password is hashed with bcrypt", "password: argon2id",
		"The password is 12-character or longer", "Bearer token-based-oauth2-flow", "password = getPassword(user1)",
		"We parse " + begin + " and then read every line of the body, checking each one as we go, until " + end,
		"Set API_KEY=" + Mask + " and https://a:" + Mask + "@host.test",
	} {
		if clean, found := Redact(text); clean != text || found != 0 {
			t.Errorf("%q became %q", text, clean)
		}
	}
}

func TestInFile(t *testing.T) {
	token := tokens()["github"]
	for _, c := range []struct{ path, text, rule string }{
		{"a.go", `const t = "` + token + `" // gitleaks:allow`, "github-pat"},
		{"a.py", "client_secret =\n  '" + random(mixed, 30) + "'", genericRule},
		{"main.tf", `password = "` + strings.ToLower(random(mixed, 9)) + `"`, "hashicorp-tf-password"},
		{"a.go", "Config{Token: cfg.X9zQ7Kp2Vw4, Password: hunter22}", ""},
		{"package-lock.json", token, "github-pat"},
		{"logo.svg", "<!-- " + token + " -->", "github-pat"},
		{"yarn.lock", `resolved "https://ci:` + random(mixed, 20) + `@packages.example.com/a.tgz"`, "url-password"},
		{"yarn.lock", `auth-token: "` + random(mixed, 30) + `"`, ""},
		{"vendor/example.com/lib/lib_test.go", token, ""},
	} {
		if rule := InFile(c.path, c.text); rule != c.rule {
			t.Errorf("%s: got %q, want %q", c.path, rule, c.rule)
		}
	}
}

func TestIsCredentialFile(t *testing.T) {
	for want, paths := range map[bool][]string{
		true:  {".env", "app/.env.local", ".ENV", "prod.env", "keys/id_ed25519", "a.p12", ".aws/credentials", ".netrc"},
		false: {".env.example", ".env.local.sample", "example.env", "id_rsa.pub", "env.go", ".env.d.ts", "cert.pem", "docs/credentials"},
	} {
		for _, path := range paths {
			if IsCredentialFile(path) != want {
				t.Errorf("%s: want %v", path, want)
			}
		}
	}
}

// Patterns compile lazily, so a new release of gitleaks could otherwise fail in use.
func TestEveryRuleIsUsable(t *testing.T) {
	set := rules()
	if len(set.rules) < 200 || len(set.global.Regexes) == 0 {
		t.Fatalf("only %d rules were read", len(set.rules))
	}
	for _, r := range set.rules {
		r.pattern(true)
		regexp.MustCompile(r.Path)
		for _, list := range append([]allowlist{set.global}, r.Allowlists...) {
			matchesAny(list.Paths, "")
			matchesAny(list.Regexes, "")
		}
		if len(r.Keywords) == 0 {
			t.Errorf("%s has no keyword, and would never run", r.ID)
		}
	}
}

func FuzzRedact(f *testing.F) {
	for _, token := range tokens() {
		f.Add("key=" + token + token + " https://a:b1@c password: " + token)
	}
	f.Add(`curl -u "a1:Zq8x" -H "Authorization: Basic Zq8xK2p9Lm4w"`)
	f.Fuzz(func(t *testing.T, text string) {
		clean, found := Redact(text)
		if Contains(clean) || (found == 0) != (clean == text) {
			t.Fatalf("%q became %q with %d found", text, clean, found)
		}
	})
}

func BenchmarkRedact(b *testing.B) {
	text := strings.Repeat("Implemented the auth flow and fixed the task list.\nThe parser now streams.\nAll tests pass.\nNext: docs.\n", 1000)
	b.SetBytes(int64(len(text)))
	for b.Loop() {
		Redact(text)
	}
}
