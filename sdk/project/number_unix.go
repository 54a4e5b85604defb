//go:build unix

package project

import "syscall"

// fileNumber tells apart two folders that were made within one tick of the clock.
func fileNumber(path string) uint64 { return stat(path).Ino }

func device(path string) uint64 { return uint64(stat(path).Dev) } //nolint:unconvert // It is narrower on macOS.

// stat is zero for a path that cannot be examined.
func stat(path string) (found syscall.Stat_t) {
	_ = syscall.Stat(path, &found)
	return found
}
