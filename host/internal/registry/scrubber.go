package registry

import (
	"errors"
	"io"
	"slices"
	"strings"
	"sync"
)

// shortestSecret keeps a placeholder such as "x" from garbling every message.
const shortestSecret = 6

// scrubber takes the values of secret settings out of what plugins say.
type scrubber struct {
	mu      sync.RWMutex
	secrets []string
}

func (s *scrubber) learn(secrets []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, secret := range secrets {
		if len(secret) >= shortestSecret && !slices.Contains(s.secrets, secret) {
			s.secrets = append(s.secrets, secret)
			// One secret may be the start of another.
			slices.SortFunc(s.secrets, func(a, b string) int { return len(b) - len(a) })
		}
	}
}

func (s *scrubber) text(text string) string {
	s.mu.RLock()
	defer s.mu.RUnlock()
	for _, secret := range s.secrets {
		text = strings.ReplaceAll(text, secret, "[REDACTED]")
	}
	return text
}

func (s *scrubber) error(err error) error {
	if err != nil {
		if clean := s.text(err.Error()); clean != err.Error() {
			return errors.New(clean)
		}
	}
	return err
}

// writer scrubs each write, which for hclog is a whole line.
func (s *scrubber) writer(to io.Writer) io.Writer { return scrubbedWriter{s, to} }

type scrubbedWriter struct {
	*scrubber
	to io.Writer
}

func (w scrubbedWriter) Write(line []byte) (int, error) {
	_, err := io.WriteString(w.to, w.text(string(line)))
	return len(line), err
}
