package cli

import (
	"fmt"
	"path/filepath"
	"regexp"
)

// passingCache matches where npx, pnpm dlx and bunx unpack a package in order to run it.
var passingCache = regexp.MustCompile(`/(_npx/[^/]+|dlx/[^/]+/[^/]+|bunx-\d+-.+)/node_modules/`)

// checkLasting refuses a program whose path must not go into a client's settings.
func checkLasting(program string) error {
	if !passingCache.MatchString(filepath.ToSlash(program)) {
		return nil
	}
	return fmt.Errorf("%s is in the cache of npx or a tool like it, which may be cleared at any time: "+
		"install the same files with `npm install --global`, then run `carryover init`", program)
}
