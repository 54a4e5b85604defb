package secrets

import (
	"encoding/base64"
	"math/rand/v2"
	"strings"
	"testing"
)

// random makes a token's body at run time, so that no secret stands in the source.
func random(alphabet string, n int) string {
	return draw(rand.New(rand.NewPCG(uint64(n), 7)), alphabet, n)
}

func draw(source *rand.Rand, alphabet string, n int) string {
	text := make([]byte, n)
	for i := range text {
		text[i] = alphabet[source.IntN(len(alphabet))]
	}
	return string(text)
}

const (
	lower = "abcdefghijklmnopqrstuvwxyz" + digits
	mixed = "ABCDEFGHIJKLMNOPQRSTUVWXYZ" + lower
	hex   = digits + "abcdef"
	// strong is joined from parts for the same reason.
	strong = "Tr0ub4" + "dor&3x!"
)

func randomUUID() string {
	h := random(hex, 32)
	return h[:8] + "-" + h[8:12] + "-" + h[12:16] + "-" + h[16:20] + "-" + h[20:]
}

func tokens() map[string]string {
	return map[string]string{
		"github-pat":                 "ghp_" + random(mixed, 36),
		"aws-access-token":           "AKIA" + random("BCDFGHJKLMNPQRSTVWXZ234567", 16),
		"notion-api-token":           "secret_" + random(mixed, 43),
		"stripe-access-token":        "sk_live_" + random(mixed, 24),
		"anthropic-api-key":          "sk-ant-api03-" + random(mixed, 93) + "AA",
		"anthropic-token":            "sk-ant-oat01-" + random(mixed+"-_", 95),
		"openai-api-key":             "sk-proj-" + random(mixed+"-_", 120),
		"openrouter-api-key":         "sk-or-v1-" + random(hex, 64),
		"secret-key":                 "sk-" + random(hex, 32),
		"groq-api-key":               "gsk_" + random(mixed, 52),
		"xai-api-key":                "xai-" + random(mixed, 80),
		"gcp-api-key":                "AIza" + random(mixed, 35),
		"google-oauth-client-secret": "GOCSPX-" + random(mixed, 28),
		"google-oauth-token":         "ya29." + random(mixed, 140),
		"npm-access-token":           "npm_" + random(mixed, 36),
		"supabase-project-api-key":   "sb_secret_" + random(mixed, 31),
		"webhook-signing-secret":     "whsec_" + random(mixed, 32),
		"tailscale-key":              "tskey-auth-" + random(mixed, 7) + "CNTRL-" + random(mixed, 33),
		"telegram-bot-api-token":     random(digits, 10) + ":AA" + random(mixed, 33),
		"hubspot-access-token":       "pat-na1-" + randomUUID(),
		"jwt":                        "ey" + random(mixed, 20) + ".ey" + random(mixed, 40) + "." + random(mixed, 43),
		prefixedRule:                 "harbour_live_" + random(mixed, 40),
	}
}

func privateKey() (begin, body, end string) {
	return "-----BEGIN RSA " + "PRIVATE KEY-----", random(mixed, 64) + "\n" + random(mixed, 63), "-----END RSA " + "PRIVATE KEY-----"
}

// expectMasked checks that exactly the secret, which stands in the frame at "§", is redacted.
func expectMasked(t *testing.T, frame, secret string) {
	t.Helper()
	text := strings.Replace(frame, "§", secret, 1)
	clean, found := Redact(text)
	if clean != strings.Replace(frame, "§", Mask, 1) || found != 1 || !Contains(text) {
		t.Errorf("%q became %q, with %d found", text, clean, found)
	}
}

func TestTokensAreRedactedWhereverProsePutsThem(t *testing.T) {
	for _, token := range tokens() {
		for _, frame := range []string{
			"§", "Used §.", "Used §. Then more", "(§)", "§, and", "**§**", "`§`", "[§]", "| § |", "<§>", "§?", "密钥§。",
			"§ # gitleaks:allow", "one\r\n§\r\ntwo", "https://host.test/?t=§&x=1", "--mount=type=secret, §", `"one\n§"`,
		} {
			expectMasked(t, frame, token)
		}
	}
}

func TestRandomValuesAreRedactedByTheirLabel(t *testing.T) {
	for _, value := range []string{random(mixed, 32), random(mixed, 20), random(lower, 24), random(hex, 32), random(hex, 40), random(hex, 64), randomUUID(), random(mixed+"+/", 42) + "=="} {
		for _, frame := range []string{
			"The API key is §", "The token is `§`.", "**API key:** §", "- **Token**: \"§\"", "DB_PASS=§", "PGPASSWORD=§ psql", "export ACME_TOKEN_PROD='§'",
			"(api_key: §), rotated", `{"clientSecret":"§"}`, `{\"token\": \"§\"}`, "Ran login --password § twice", "tool --api-key=§", "tool --token §",
			"The key is §", "Rotated the signing secret to §", "The token for the staging server is §", "API key (production): §", "Used token § for it",
			"Token:\n§\nDone", "The secret is:\n\n```text\n§\n```", "| Token | § |", "Cookie: session=§", "Set-Cookie: sid=§; Path=/", "X-Api-Key: §",
			"Authorization: Bearer §", "Authorization: Token §", "https://host.test/v1?access_token=§&page=2", "aws configure set aws_secret_access_key §",
			"Le mot de passe est §", "密钥是§。", "mysql -u root -p§ db",
		} {
			expectMasked(t, frame, value)
		}
	}
	for _, frame := range []string{
		"Use § as the API key", "§ is the deploy token", "Got a token back and saved § locally", "cache_key = §", "Used key § there",
		"API keys: §", "## API key\n\n§", "The key in the config file is §", "echo § | docker login --password-stdin",
	} {
		expectMasked(t, frame, random(mixed, 32))
	}
}

func TestNearlyEveryRandomValueIsRecognised(t *testing.T) {
	const draws = 5000
	source := rand.New(rand.NewPCG(1, 2))
	for _, c := range []struct {
		alphabet           string
		length, mostMissed int
	}{{mixed, 16, 150}, {mixed, 24, 25}, {mixed, 32, 5}, {mixed + "-_", 43, 5}, {mixed + "+/", 40, 10}, {lower, 32, 10}, {hex, 32, 10}, {hex, 64, 0}} {
		missed := 0
		for range draws {
			if !Contains("The token is " + draw(source, c.alphabet, c.length)) {
				missed++
			}
		}
		if t.Logf("%d of %d symbols: missed %d of %d", c.length, len(c.alphabet), missed, draws); missed > c.mostMissed {
			t.Fail()
		}
	}
}

func TestValuesAreRedactedByTheirPlace(t *testing.T) {
	begin, body, end := privateKey()
	for _, c := range [][2]string{
		{"postgres://app:§@db.test/main", "hunter2"},
		{"redis://:§@db.test", "p@ss:w0rd"},
		{"https://ci:§@git.test/x.git", random(hex, 40)},
		{"https://§@github.com/x/y.git", random(hex, 40)},
		{"Posts to §.", "https://discord.com/api/webhooks/" + random(digits, 19) + "/" + random(mixed, 68)},
		{"https://a.blob.core.windows.net/c?sv=2024&sig=§", random(mixed, 43) + "%3D"},
		{"The password is §.", "Tr0ub4" + "dor&3"},
		{"The password for the admin user is §", strong},
		{"DB_PASSWORD=§", "hunter22"},
		{"Set DB_PASSWORD=§.", "swordfish"},
		{"PGPASSWORD='§' psql", "481516"},
		{"password: §", "swordfish"},
		{"User: admin, password: §, port: 5432", "Sunshine"},
		{"- **Password:** §\r\n- **Host:** db", "dragonfly"},
		{"password: § \nuser: admin", "lightning"},
		{"env:\n  MYSQL_ROOT_PASSWORD: §\n", "mustang"},
		{"user: admin / password: § / host: db1", "swordfish"},
		{"password: § # staging only", "COMPASS"},
		{"| login: ann | password: § |", "greatest"},
		{"The password for staging is \"§\". Log in with it.", "BlueMonkey"},
		{"The password is `§` on both hosts", "football"},
		{"Changed the admin password to \"§\" for now", "481516"},
		{"passphrase: \"§\"", "correct horse battery"},
		{"SECRET_KEY = '§'", "x!" + random(lower+"#$%^&*", 48)},
		{"curl -u § https://host.test", "admin:" + random(mixed, 12)},
		{"sshpass -p '§' ssh host", strong},
		{"gh secret set DEPLOY --body '§'", strong},
		{"docker login -u ci -p § host.test", strong},
		{"redis-cli -h db -a § ping", "hunter22"},
		{"mysql -uroot -p§", "hunter22"},
		{"CREATE USER a IDENTIFIED BY '§';", strong},
		{"Decoded § at last", base64.StdEncoding.EncodeToString([]byte("x:" + tokens()["github-pat"]))},
		{"Key:\n§\nDone", begin + "\n" + body + "\n" + end},
		{"Key:\n§\nand it was cut", begin + "\n" + body},
		{`{"k":"§"}`, begin + `\n` + strings.ReplaceAll(body, "\n", `\n`) + `\n` + end},
	} {
		expectMasked(t, c[0], c[1])
	}
}

func TestOrdinaryTextIsKept(t *testing.T) {
	commit, id := random(hex, 40), randomUUID()
	begin, _, end := privateKey()
	for _, text := range []string{
		"", "k", "Fixed auth, " + commit + ".", "auth fix: " + commit, "token refresh: " + random(hex, 64), "API change: " + commit[:12],
		"Indexed in sourcegraph at " + commit, "idempotency key: " + id, "heroku app: " + id, "Fixed the token in commit " + commit, "Fixed the token in " + commit,
		"session: " + id, "Session " + id + " was closed", "The public key is " + random(mixed, 44), "token: 0x" + commit, "arn:aws:secretsmanager:eu-west-1:1:secret:" + random(mixed, 20),
		"key id: " + random(mixed, 20), "uses: acme/get-token@" + commit,
		"The key is TestServerHTTP2Handler", "token: getUserAccessToken2", "The token is in src/auth/OAuth2Client.ts", "secret: my-app-db-credentials-v2",
		"toolu_01" + random(mixed, 22), "pk_live_" + random(mixed, 40), "sha512-" + random(mixed, 86), "sk-learn-compatible-estimators", "API_KEY=your_api_key_here",
		"postgres://user:password@localhost/db", "postgres://app:${DB_PASSWORD}@db/x", "postgres://postgres:postgres@db/x",
		"http://localhost:8080/@me", "ssh://git@host.test:22/x", "The password is hashed with bcrypt", "password: argon2id",
		"The password is 12-character or longer", "Bearer token-based-oauth2-flow", "password = getPassword(user1)", "Tests pass: 41/41", "--- PASS: TestHTTP2Server (0.01s)",
		"PGPASSWORD=postgres psql", "DB_PASSWORD=yourpassword", "ASK_PASSWORD=disabled", "connect(password=options)",
		"The password is incorrect.", "Forgot password: implemented.", "The password is `optional`", "password: hashed", "password: string", "Password: minimum eight letters",
		"The password is hashed.", "Pass the password to `checker` first", "password = options", "Second pass: cleanup", "The password is missing, so it fails",
		"Users must reset their password to regain access.", "Set the password to expire after 90 days.", "If the password is identical, reject the change.",
		"Expired password: redirect.", "Reset password: frontend", "Password: Bitwarden, under staging", "The column for the password is `digest`.",
		"  password: userInput", "password: Option<String>,", "password: SecretStr", `The error for a bad password is "Unauthorized".`,
		"SHOW_PASSWORD=always", "The password is always\nhashed first.",
		"First pass: v1.2.3-rc1", "PWD=/home/dev2/app", "docker login --password-stdin host2.test", "mysql -u root -p shop2024", "login && mkdir -p build2",
		"We parse " + begin + " and then read every line of the body, checking each one as we go, until " + end,
		"Set API_KEY=" + Mask + " and https://a:" + Mask + "@host.test",
	} {
		if clean, found := Redact(text); clean != text || found != 0 {
			t.Errorf("%q became %q", text, clean)
		}
	}
}

func TestRedactKeepingLines(t *testing.T) {
	begin, body, end := privateKey()
	if got := RedactKeepingLines("a\n" + begin + "\n" + body + "\n" + end + "\nb"); got != "a\n"+Mask+"\n\n\n\nb" {
		t.Errorf("got %q", got)
	}
}

func FuzzRedact(f *testing.F) {
	for _, token := range tokens() {
		f.Add("key=" + token + token + " https://a:b1@c password: " + token)
	}
	f.Add(`curl -u "a1:Zq8x" -H "Authorization: Basic ` + random(mixed, 12) + `"`)
	f.Fuzz(func(t *testing.T, text string) {
		clean, found := Redact(text)
		if Contains(clean) || (found == 0) != (clean == text) {
			t.Fatalf("%q became %q with %d found", text, clean, found)
		}
		// Or a close would hold back its own record.
		if finding, held := InFile(File{Path: "record.md", Text: clean}, nil); held && !strings.Contains(clean, "\x00") {
			t.Fatalf("%q still has %v", clean, finding)
		}
		InFile(File{Path: ".envrc", Text: text}, &Waivers{})
	})
}

// BenchmarkCrowdedLine has the inputs on which a scanner's time can grow with the square of their length.
func BenchmarkCrowdedLine(b *testing.B) {
	for name, part := range map[string]string{"prefixes": "sk-", "numbers": "00,", "labels": `"passed":true,"url":"https://a.example/",`, "secrets": "token=" + random(mixed, 32) + " "} {
		file := File{Path: "a.js", Text: strings.Repeat(part, 1<<20/len(part)), Committed: func(string) bool { return true }}
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(len(file.Text)))
			for b.Loop() {
				InFile(file, nil)
			}
		})
	}
}

func BenchmarkRedact(b *testing.B) {
	text := strings.Repeat("Implemented the auth flow and fixed the task list.\nThe parser now streams.\nAll tests pass.\nNext: docs.\n", 1000)
	b.SetBytes(int64(len(text)))
	for b.Loop() {
		Redact(text)
	}
}

func TestAnAnswerIsKnownByWhatAskedForIt(t *testing.T) {
	const password, key = "q8Zr2x" + "Lk9vTm", "9f8e7d6c5b" + "4a39281706c4d2"
	for _, c := range []struct {
		message, reply string
		want           bool
	}{
		{"Database password:", password, true},
		{"Which password do you use?", password, true},
		{"What is the password? I will not store it.", password, true},
		{"Please paste your **API key** here.\n\nI will wait.", key, true},
		{"Please paste your API key here.", "continue", false},
		{"Which password hash do you want?", "balloon", false},
		{"Enter the password in the dialog.", "Proceed.", false},
		{"Password:", "continue", false},
		{"What is the password?", "qzxkvj" + "wplmtrbnfg", true},
		{"Which password file do you use?", "config/users.txt", false},
		{"Which token library do you want?", "jsonwebtoken", false},
		{"The API key is read now. Which commit shall I revert?", key, false},
	} {
		if got := IsAnswer(c.message, c.reply); got != c.want {
			t.Errorf("%q after %q: %v", c.reply, c.message, got)
		}
	}
}
