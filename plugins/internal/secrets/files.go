package secrets

import (
	"path"
	"slices"
	"strings"

	"github.com/carryover/carryover/plugins/internal/text"
)

// CredentialFileRule is the rule of a file that is known by its name.
const CredentialFileRule = "credential-file"

// These are patterns for the end of a path, in lower case.
var (
	// credentialFiles exist to hold credentials.
	credentialFiles = strings.Fields(`.env .env.* .env-* .env_* .dev.vars .dev.vars.* .secrets
		prod*.env stag*.env dev.env development.env local.env *secret*.env *credentials.env
		id_rsa id_dsa id_ecdsa id_ed25519 id_rsa_* id_rsa-* id_ecdsa_* id_ed25519_* id_ed25519-* ssh_host_*_key
		*.p12 *.pfx *.jks *.keystore *.ppk *.kdbx *.keytab *.keychain *.keychain-db *.tfstate secring.gpg
		.netrc _netrc .authinfo .pgpass pgpass.conf .mylogin.cnf .htpasswd .git-credentials .pypirc .smbcredentials .passwd-s3fs
		.vault-token .vault_pass* .vault-pass* vault_pass*.txt master.key credentials/*.key
		credentials.json .credentials.json credentials.tfrc.json application_default_credentials.json client_secret_*.json oauth_creds.json
		*_accesskeys.csv .aws/credentials .gem/credentials .cargo/credentials .cargo/credentials.toml .kube/config kubeconfig *.kubeconfig
		.codex/auth.json opencode/auth.json .azure/accesstokens.json .streamlit/secrets.toml
		cookies.txt cookies.sqlite .auth/*.json storagestate.json storage_state.json token.pickle msal_token_cache.*`)
	// settingsFiles may hold credentials, or only harmless settings.
	settingsFiles = strings.Fields(`*.env .envrc .envrc.* .flaskenv .npmrc .yarnrc .yarnrc.yml .my.cnf my.cnf .pg_service.conf .s3cfg .boto rclone.conf
		.terraformrc *.tfvars .databrickscfg .dockercfg .docker/config.json gh/hosts.yml .bundle/config auth.json .sentryclirc sentry.properties
		local.properties key.properties keystore.properties .m2/settings.xml wp-config.php local.settings.json sftp.json sftp-config.json .ftpconfig
		.msmtprc .fetchmailrc credentials credentials.ini credentials.toml credentials.y*ml secrets.toml secrets.y*ml secrets.json secrets.ini secrets.properties`)

	templateWords     = text.SetOf("example examples sample template tmpl tpl dist default defaults schema")
	notCredentials    = strings.Fields(".js .ts .mjs .cjs .py .go .md .pub .gpg .age .enc .vault")
	documentSuffixes  = strings.Fields(".md .markdown .mdx .mdc .rst .adoc .org")
	backupDecorations = `^(?:#|\.#|copy of )|(?:~\d*~?|#| ?\(\d+\)| \d+|[ _-]+copy(?: \d+)?|[._-](?:bak|backup|bkp?|old|orig|save|saved|tmp|prev)[\d._-]*|\.\d[\d_-]*)$`
)

// IsCredentialFile reports whether a file of this path (with forward slashes)
// usually exists to hold credentials, whatever is in it, or is a copy of one
// that does. A template such as .env.example does not. Nor does a .pem file,
// which is as often a public certificate: InFile tells those apart.
func IsCredentialFile(file string) bool {
	return isListed(credentialFiles, file)
}

func isListed(patterns []string, file string) bool {
	folder, name := path.Split(strings.ToLower(file))
	if slices.ContainsFunc(words(name), func(word string) bool { return templateWords[word] }) && !strings.HasPrefix(name, "application_default_") {
		return false
	}
	name = originalName(name)
	if name != "secring.gpg" && slices.Contains(notCredentials, path.Ext(name)) {
		return false
	}
	withFolder := path.Base(folder) + "/" + name
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		subject := name
		if strings.Contains(pattern, "/") {
			subject = withFolder
		}
		matched, _ := path.Match(pattern, subject)
		return matched
	})
}

// originalName takes off what editors, file managers and people add to the name of a copy.
func originalName(name string) string {
	if swapped, ok := strings.CutPrefix(name, "."); ok && slices.Contains([]string{".swp", ".swo", ".swn", ".un~"}, path.Ext(name)) {
		// Vim adds a dot, which on some systems it does not double.
		if name = strings.TrimSuffix(swapped, path.Ext(name)); name == "env" {
			return ".env"
		}
	}
	for {
		// A file manager numbers a copy before its extension.
		extension := path.Ext(name)
		plain := compiled(backupDecorations).ReplaceAllString(name, "")
		if plain == name {
			plain = compiled(backupDecorations).ReplaceAllString(strings.TrimSuffix(name, extension), "") + extension
		}
		if plain == name {
			return name
		}
		name = plain
	}
}

func genreOf(file, text string) genre {
	// Like git, take a file for binary if it has a NUL this near its start.
	const sniffed = 8000
	switch {
	case strings.Contains(text[:min(len(text), sniffed)], "\x00"):
		return binary
	case isListed(settingsFiles, file), IsCredentialFile(file):
		return settings
	case slices.Contains(documentSuffixes, strings.ToLower(path.Ext(file))):
		return document
	}
	return code
}
