package gitrepo

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"
)

// WithoutTrailer returns a closing commit's message as it is committed where nothing may name Carryover.
func WithoutTrailer(message string) string {
	if at := strings.LastIndex(message, "\n"+Trailer); at >= 0 {
		return strings.TrimSpace(message[:at])
	}
	return message
}

// noteName knows a commit by its author's time and its subject. Unlike its hash, those
// are known before it is made, and last through a rebase.
func noteName(authored time.Time, message string) string {
	return fmt.Sprintf("%d-%s", authored.Unix(), subjectSum(message))
}

func subjectSum(message string) string {
	subject, _, _ := strings.Cut(strings.TrimSpace(message), "\n")
	sum := sha256.Sum256([]byte(strings.TrimSpace(subject)))
	return fmt.Sprintf("%x", sum[:10])
}

// freeTime is now, or a little earlier if another close with that subject has this second.
func (r *Repo) freeTime(message, session string) time.Time {
	for at := time.Now(); ; at = at.Add(-time.Second) {
		if noted := r.notedSession(at, message); noted == "" || noted == session {
			return at
		}
	}
}

// noteSession keeps in Unmarked what a trailer would have said.
func (r *Repo) noteSession(ctx context.Context, authored time.Time, message, session string) error {
	if r.Unmarked == nil {
		return errors.New("Carryover's home cannot be used; `carryover doctor` says why")
	}
	if err := r.Unmarked.Write(ctx, noteName(authored, message), []byte(session)); err != nil {
		return fmt.Errorf("note which commit is the close's: %w", err)
	}
	return nil
}

// notedSession is empty for a commit that no close made without a trailer.
func (r *Repo) notedSession(authored time.Time, message string) string {
	if r.Unmarked == nil {
		return ""
	}
	session, _ := os.ReadFile(r.Unmarked.Path(noteName(authored, message))) // most commits have none
	return string(session)
}

func (r *Repo) hasNotes() bool {
	if r.Unmarked == nil {
		return false
	}
	_, err := r.Unmarked.Stat(".")
	return err == nil
}
