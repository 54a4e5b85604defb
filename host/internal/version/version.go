// Package version tells which Carryover this is.
package version

import "runtime/debug"

// release is set by the linker in a release archive.
var release string

// String is the release, or else what Go recorded of the source.
func String() string {
	if release != "" {
		return release
	}
	if build, ok := debug.ReadBuildInfo(); ok && build.Main.Version != "" && build.Main.Version != "(devel)" {
		return build.Main.Version
	}
	return "v0.2.0-dev"
}
