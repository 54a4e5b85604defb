package contextmgr

import (
	"math"

	"github.com/carryover/carryover/plugins/internal/tokens"
)

// maxCounted is the most text that one call puts through the tokenizer. It is
// several times any context window, and keeps a call to seconds.
const maxCounted = 16 << 20

const extrapolatedNote = "Past the first 16 MiB of text, tokens are extrapolated from its length."

// meter counts tokens exactly up to maxCounted bytes, and from then on at the
// rate that it has measured.
type meter struct {
	bytes, tokens int
	extrapolated  bool
}

func (m *meter) count(text string) int {
	if m.bytes >= maxCounted {
		m.extrapolated = m.extrapolated || text != ""
		return int(math.Round(float64(len(text)) * float64(m.tokens) / float64(m.bytes)))
	}
	count := tokens.Count(text)
	m.bytes += len(text)
	m.tokens += count
	return count
}
