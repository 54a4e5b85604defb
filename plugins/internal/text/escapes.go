package text

import (
	"strings"

	"github.com/carryover/carryover/plugins/internal/lazy"
)

var terminalEscape = lazy.Pattern(`\x1b(\[[0-?]*[ -/]*[@-~]|\][^\a\x1b]*(\a|\x1b\\))?`)

// WithoutEscapes removes the colour codes and the like that a program wrote for a terminal.
func WithoutEscapes(s string) string {
	if !strings.Contains(s, "\x1b") {
		return s
	}
	return terminalEscape().ReplaceAllString(s, "")
}
