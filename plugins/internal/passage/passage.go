// Package passage quotes someone's text: it cuts out the middle of a long one, and redacts before it cuts.
package passage

import (
	"strings"

	"github.com/carryover/carryover/plugins/internal/secrets"
	"github.com/carryover/carryover/plugins/internal/text"
)

// Of returns someone's text with its lines, without secrets or invisible characters. Of a long one it has the ends.
func Of(said string, head, tail int) string {
	return strings.Clone(text.Ends(Redacted(said, head, tail), head, tail))
}

// Redacted is Of before its last cut. It leaves a margin to be cut off afterwards, as half a secret would not be recognised.
func Redacted(said string, head, tail int) string {
	const margin = 4 << 10
	said, _ = secrets.Redact(text.Visible(Held(said, head+margin, tail+margin)))
	return said
}

// Held returns the ends of a long text, in memory of its own.
func Held(said string, head, tail int) string {
	// A cut falls between words, so only a private key, which has many lines, could be cut in two.
	if len(said) > head+tail && strings.Contains(said, "PRIVATE KEY") {
		said, _ = secrets.Redact(said)
	}
	return strings.Clone(text.Ends(said, head, tail))
}
