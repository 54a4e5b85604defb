// Package lazy puts off work until its first use. A hook starts a plugin
// before every prompt, so whatever a package does at start is paid for often.
package lazy

import (
	"regexp"
	"sync"
)

// Pattern is regexp.MustCompile at the first call of the result.
func Pattern(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}
