package secrets

import (
	"path"
	"slices"
	"strings"
)

// IsCredentialFile reports whether a file of this path (with forward slashes)
// usually exists to hold credentials, whatever is in it. A template such as
// .env.example does not. Nor does a .pem file, which is as often a public
// certificate: InFile tells those apart.
func IsCredentialFile(file string) bool {
	file = strings.ToLower(file)
	name := path.Base(file)
	for part := range strings.FieldsFuncSeq(name, func(r rune) bool { return r == '.' || r == '-' || r == '_' }) {
		if slices.Contains([]string{"example", "sample", "template", "tmpl", "dist", "defaults", "schema"}, part) {
			return false
		}
	}
	switch path.Ext(name) {
	case ".env", ".p12", ".pfx", ".jks", ".keystore", ".ppk", ".kdbx", ".tfstate":
		return true
	case ".js", ".ts", ".md":
		return false
	}
	switch name {
	case "id_rsa", "id_dsa", "id_ecdsa", "id_ed25519", "id_ecdsa_sk", "id_ed25519_sk",
		".netrc", "_netrc", ".pgpass", ".pypirc", ".htpasswd", ".git-credentials", ".dev.vars",
		"credentials.json", "master.key", "terraform.tfstate.backup":
		return true
	}
	return strings.HasPrefix(name, ".env.") || strings.HasPrefix(name, ".env-") ||
		strings.HasSuffix("/"+file, "/.aws/credentials") || strings.HasSuffix("/"+file, "/.kube/config")
}
