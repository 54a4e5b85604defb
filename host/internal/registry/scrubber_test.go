package registry

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/hashicorp/go-hclog"
)

func TestLogMasksASecretHoweverItIsQuoted(t *testing.T) {
	const password, token = `hush"a\b<c>&d`, "hush-0123456789abcdef"
	var secrets scrubber
	secrets.learn([]string{password, "Bearer " + token})
	var out strings.Builder
	log := hclog.New(&hclog.LoggerOptions{Output: secrets.writer(&out)})
	inJSON, _ := json.Marshal(password)
	for _, shown := range []string{password, fmt.Sprintf("%q", password), string(inJSON), token} {
		log.Info(shown, "value", shown)
	}
	if strings.Contains(out.String(), "hush") || strings.Count(out.String(), mask) != 8 {
		t.Error(out.String())
	}
}

func TestLogMasksASecretInBasicAuthentication(t *testing.T) {
	const password = "hush~0123456789?abc"
	var secrets scrubber
	secrets.learn([]string{password})
	for _, name := range []string{"a:", "ab:", "abc:"} {
		for _, encoding := range []*base64.Encoding{base64.StdEncoding, base64.RawURLEncoding} {
			before, after, masked := strings.Cut(secrets.text(encoding.EncodeToString([]byte(name+password))), mask)
			if !masked || len(before) > len(name)*4/3+1 || len(strings.TrimRight(after, "=")) > 1 {
				t.Errorf("after %s the log shows %s and %s", name, before, after)
			}
		}
	}
}
