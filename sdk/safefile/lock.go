package safefile

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"
)

const (
	lockSuffix = ".lock"
	// A file with this suffix, beside a lock, names its holder's temporary file.
	pendingSuffix = ".pending"
	lockPoll      = 3 * time.Millisecond
)

// Lock waits for the lock of that name on this root, for work that spans
// several files. The name is a label, not a file; writes inside the locked
// work are fine. The lock is not re-entrant, and ends with its process.
func (r *Root) Lock(ctx context.Context, name string) (unlock func(), err error) {
	return r.lock(ctx, "work "+name, r.dir)
}

// TryLock is Lock without the wait: unlock is nil when another holds the lock.
func (r *Root) TryLock(name string) (unlock func(), err error) {
	return tryLock(r.lockPath("work "+name, r.dir))
}

func (r *Root) lock(ctx context.Context, purpose, path string) (func(), error) {
	for {
		unlock, err := tryLock(r.lockPath(purpose, path))
		if unlock != nil || err != nil {
			return unlock, err
		}
		select {
		case <-ctx.Done():
			return nil, fmt.Errorf("wait for another process to finish with %s: %w", path, context.Cause(ctx))
		case <-time.After(lockPoll):
		}
	}
}

// lockPath ignores letter case, as many disks do.
func (r *Root) lockPath(purpose, path string) string {
	sum := sha256.Sum256([]byte(purpose + "\x00" + strings.ToLower(path)))
	return filepath.Join(r.locks, hex.EncodeToString(sum[:16])+lockSuffix)
}

// tryLock removes its file on release, so that lock files do not pile up.
// Whoever has locked a file that was just removed must therefore start again.
func tryLock(path string) (func(), error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, fmt.Errorf("create the lock folder: %w", withAdvice(err))
	}
	for {
		lock := flock.New(path)
		locked, err := lock.TryLock()
		if err != nil {
			return nil, fmt.Errorf("take a lock: %w", withAdvice(err))
		}
		if !locked {
			return nil, nil
		}
		held, err := lock.Stat()
		if err != nil {
			_ = lock.Unlock()
			return nil, fmt.Errorf("lock %s: %w", path, err)
		}
		if named, err := os.Stat(path); err == nil && os.SameFile(held, named) {
			return func() {
				_ = os.Remove(path) // Windows refuses while it is open, which is harmless
				_ = lock.Unlock()   // the descriptor's end releases it anyway
			}, nil
		}
		_ = lock.Unlock()
	}
}

// Sweep removes the lock files and temporary files that killed processes left.
// It never waits, leaves live work alone, and skips what it cannot remove.
func Sweep(lockDir string) {
	entries, _ := os.ReadDir(lockDir)
	for _, entry := range entries {
		// A pending file outlives its lock's file when a later holder writes nothing.
		path := filepath.Join(lockDir, strings.TrimSuffix(entry.Name(), pendingSuffix))
		if !strings.HasSuffix(path, lockSuffix) {
			continue
		}
		unlock, _ := tryLock(path)
		if unlock == nil {
			continue
		}
		if temp, err := os.ReadFile(path + pendingSuffix); err == nil && filepath.Base(string(temp)) == TempName {
			_ = os.Remove(string(temp))
		}
		_ = os.Remove(path + pendingSuffix)
		unlock()
	}
}
