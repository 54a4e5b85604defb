// Package configs holds sample configuration files, and embeds the ones that
// the carryover command writes out.
package configs

import "embed"

// KiroPower holds the folder kiro-power.
//
//go:embed kiro-power
var KiroPower embed.FS
