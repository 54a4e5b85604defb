package secrets

import (
	"io/fs"
	"strings"
	"testing"
)

func TestEveryTokenIsFoundInAnyFile(t *testing.T) {
	for rule, token := range tokens() {
		for _, path := range []string{"a.py", "vendor/github.com/a/b_test.go", "node_modules/a/index.js", "package-lock.json", "logo.svg"} {
			if got, _ := InFile(File{Path: path, Text: "import a\r\n\r\nc = Client(\"" + token + "\")\r\n"}, nil); got != (Finding{rule, 3}) {
				t.Errorf("%s in %s: got %v", rule, path, got)
			}
		}
	}
}

func TestASecretIsFoundAmongItsKeywordsOnOneLine(t *testing.T) {
	crowd := strings.Repeat(`{"password":"","passed":true,"twitter":"@a","url":"https://a.example/task"},`, 40)
	for rule, secret := range map[string]string{
		"password":        `"password":"Zq8!xK2p#Lm4"`,
		"url-password":    `"db":"postgres://app:` + random(mixed, 20) + `@db.internal.net/app"`,
		"twitter-api-key": `"twitter":"` + strings.ToLower(random(mixed, 25)) + `"`,
	} {
		if got, _ := InFile(File{Path: "a.json", Text: crowd + "{" + secret + "}," + crowd}, nil); got.Rule != rule {
			t.Errorf("%s: got %v", rule, got)
		}
	}
}

func TestInFile(t *testing.T) {
	value := random(mixed, 30)
	for _, c := range []struct{ path, text, rule string }{
		{"a.py", "client_secret =\n  '" + value + "'", genericRule},
		{"a.go", `os.Setenv("ACME_TOKEN", "` + value + `")`, genericRule},
		{"a.go", "// The API key is " + value, genericRule},
		{"a.yml", "token: " + value, genericRule},
		{"notes.md", "The token for staging is " + value, genericRule},
		{"run.sh", "mysql -u root -p" + value, "command-password"},
		{"compose.yml", "POSTGRES_PASSWORD: " + strong, "password"},
		{"main.tf", `password = "` + random(lower, 9) + `"`, "hashicorp-tf-password"},
		{"yarn.lock", `resolved "https://ci:` + value + `@packages.example.com/a.tgz"`, "url-password"},
		{"a.py", `DSN = "postgres://app:` + `sunshine@db.acme.test/main"`, "url-password"},
		{".a.py.swp", "b0VIM\x00\x00" + tokens()["github-pat"] + "\x00", "github-pat"},
		{".envrc", "export DB_PASSWORD=sunshine", "password"},
		{".envrc", "export STRIPE=" + value, genericRule},
		{"api.env", "MAIL_TOKEN=sunshine", "password"},
		{".my.cnf.bak", "[client]\npassword=sunshine", "password"},
		{".npmrc", "//host.test/:_authToken=" + randomUUID(), "password"},

		{".envrc", "use flake\nexport DB_PASSWORD=$(pass show db)\nexport TOKEN=$OTHER", ""},
		{".npmrc", "save-exact=true\n//host.test/:_authToken=${NPM_TOKEN}", ""},
		{".env.example", "DB_PASSWORD=sunshine", ""},
		{"a.go", "Config{Token: cfg." + value[:11] + ", Password: hunter22}", ""},
		{"a_test.go", `login("ann", password: "Passw0rd123!")`, ""},
		{"compose.yml", "url: postgres://app:sunshine@db:5432/main", ""},
		{"keybindings.json", `{"key": "ctrl+` + `shift+down"}, {"key": "ctrl+alt+f12"}`, ""},
		{"go.sum", "example.test/token v1.0.0 h1:" + random(mixed+"+/", 43) + "=", ""},
		{"logo.svg", `<image href="data:;base64,` + random(mixed, 60) + "/AIza" + random(mixed, 35) + "+" + value + `"/>`, ""},
	} {
		if got, _ := InFile(File{Path: c.path, Text: c.text}, nil); got.Rule != c.rule {
			t.Errorf("%s with %q: got %q, want %q", c.path, c.text, got.Rule, c.rule)
		}
	}
}

func TestOnlyWhatAFileAddsCounts(t *testing.T) {
	begin, body, end := privateKey()
	old := "a = '" + tokens()["github-pat"] + "'\napi_key =\n" + begin + "\n" + body + "\n" + end + "\n"
	for text, want := range map[string]Finding{
		"more\n" + old: {},
		strings.Replace(old, "=\n", "=\n  "+random(mixed, 30)+"\n", 1): {genericRule, 3},
		strings.Replace(old, body, random(mixed, 70), 1):               {"private-key", 3},
	} {
		committed := func(line string) bool { return strings.Contains(old, strings.TrimSpace(line)) }
		if got, _ := InFile(File{Path: "a.txt", Text: text, Committed: committed}, nil); got != want {
			t.Errorf("%q: got %v, want %v", text, got, want)
		}
	}
}

func TestIsCredentialFile(t *testing.T) {
	for want, paths := range map[bool][]string{
		true: {
			".env", "app/.env.local", ".ENV", "prod.env", "keys/id_ed25519", "id_rsa_work", "a.p12", ".aws/credentials", ".netrc", "config/credentials/production.key",
			".env~", "#.env#", ".env copy", ".env (1)", "Copy of .env", ".env_prod", "..env.swp", ".env.swp", "id_rsa.bak", ".netrc.2026-01-02", "credentials (2).json",
			"credentials copy.json", "credentials.json.orig", "terraform.tfstate.backup", ".streamlit/secrets.toml", ".claude/.credentials.json", "application_default_credentials.json",
			"cookies.txt", "playwright/.auth/user.json", "storageState.json", "token.pickle",
		},
		false: {".env.example", ".env.local.sample", "example.env", "id_rsa.pub", "env.go", ".env.d.ts", "cert.pem", "docs/credentials", ".envrc", ".env.gpg", "a.go.bak", "~", "."},
	} {
		for _, path := range paths {
			if IsCredentialFile(path) != want {
				t.Errorf("%s: want %v", path, want)
			}
		}
	}
}

func readWaivers(files map[string]string) (*Waivers, error) {
	return ReadWaivers(func(name string) (string, error) {
		if text, ok := files[name]; ok {
			return text, nil
		}
		return "", fs.ErrNotExist
	})
}

func TestWaivers(t *testing.T) {
	value := random(mixed, 20)
	file := File{Path: "src/cache.py", Text: "import os\ncache_key = \"" + value + "\"\n"}
	for _, c := range []struct {
		name, text string
		waives     bool
		problem    string
	}{
		{IgnoreFile, "# harmless\r\n\r\n src\\cache.py:generic-api-key:2 \r\n", true, ""},
		{IgnoreFile, "./src/cache.py:generic-api-key:2 # harmless", true, ""},
		{IgnoreFile, "src/cache.py:generic-api-key:1\nsrc/cache.py:jwt:2\ncache.py:generic-api-key:2", false, ""},
		{IgnoreFile, random(hex, 40) + ":src/cache.py:generic-api-key:2", false, ""},
		{IgnoreFile, "\nsrc/cache.py", false, "line 2 of .gitleaksignore"},
		{IgnoreFile, "junk\nsrc/cache.py:generic-api-key:2", true, "line 1 of .gitleaksignore"},
		{ConfigFile, "[allowlist]\npaths = ['^src/']", true, ""},
		{ConfigFile, "[allowlist]\npaths = ['^docs/']", false, ""},
		{ConfigFile, "[[allowlists]]\nstopwords = ['" + value[3:9] + "']", true, ""},
		{ConfigFile, "[[allowlists]]\nregexTarget = 'line'\nregexes = ['^cache_key']", true, ""},
		{ConfigFile, "[[allowlists]]\nregexTarget = 'match'\nregexes = ['cache_key']", true, ""},
		{ConfigFile, "[[allowlists]]\nregexes = ['cache_key']", false, ""},
		{ConfigFile, "[[allowlists]]\ncondition = 'AND'\npaths = ['^src/']\nregexes = ['^other$']", false, ""},
		{ConfigFile, "[[allowlists]]\ncondition = 'AND'", false, ""},
		{ConfigFile, "[[allowlists]]\ntargetRules = ['jwt']\npaths = ['.']", false, ""},
		{ConfigFile, "[[rules]]\nid = 'generic-api-key'\n[[rules.allowlists]]\npaths = ['.']", true, ""},
		{ConfigFile, "[[rules]]\nid = 'jwt'\n[rules.allowlist]\npaths = ['.']", false, ""},
		{ConfigFile, "[extend]\ndisabledRules = ['generic-api-key']", true, ""},
		{ConfigFile, "[extend]\npath = 'base.toml'", true, ""},
		{ConfigFile, "[extend]\npath = '.gitleaks.toml'", false, ""},
		{ConfigFile, "[extend]\npath = 'gone.toml'", false, "gone.toml cannot be read"},
		{ConfigFile, "title = 'no waivers, and no default rules'", false, ""},
		{ConfigFile, "[allowlist]\npaths = [src]", false, "line 2 of .gitleaks.toml"},
		{ConfigFile, "[allowlist]\npaths = ['*.py']", false, "bad pattern"},
	} {
		waivers, err := readWaivers(map[string]string{c.name: c.text, "base.toml": "[allowlist]\npaths = ['cache']"})
		if _, found := InFile(file, waivers); found == c.waives || (err == nil) != (c.problem == "") || err != nil && !strings.Contains(err.Error(), c.problem) {
			t.Errorf("%q: found is %v, and the error %v", c.text, found, err)
		}
	}
}

func TestAWaiverCoversOnlyItsOwnFinding(t *testing.T) {
	waivers, _ := readWaivers(map[string]string{ConfigFile: "[extend]\ndisabledRules = ['generic-api-key']", IgnoreFile: ".env:credential-file:0"})
	line := "token = '" + tokens()["github-pat"] + "'"
	if got, _ := InFile(File{Path: "a.py", Text: line + " # gitleaks:allow\n" + line}, waivers); got != (Finding{"github-pat", 2}) {
		t.Errorf("got %v", got)
	}
	if !waivers.CoverName(".env") || waivers.CoverName("app/.env") {
		t.Error("the waiver is for .env alone")
	}
}
