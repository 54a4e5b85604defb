package contextmgr

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"time"

	"github.com/carryover/carryover/configs/clients"
	"github.com/carryover/carryover/plugins/internal/transcript"
	"github.com/carryover/carryover/sdk"
	"github.com/carryover/carryover/sdk/safefile"
)

const (
	alertFormat = 1
	// alertLife is how long clients keep the transcripts that alerts are about.
	alertLife = 30 * 24 * time.Hour
)

// alert is what is remembered of a session between prompts.
type alert struct {
	Format int    `json:"format"`
	Status status `json:"status"`
	// Window is set once a figure has shown it to be larger than the setting or the model's name says.
	Window int `json:"window,omitempty"`
}

// warnOnce tells the agent when the context has passed a threshold since the
// last prompt. It runs before every prompt, so it counts no tokens,
// and writes only when the status changes.
func warnOnce(ctx context.Context, call *call, hook sdk.Hook) (string, error) {
	if !call.Transcripts {
		return "", nil
	}
	source, found, err := hookSource(ctx, call, hook)
	if !found {
		return "", err
	}
	// With no figure since a compaction, the context counts as empty.
	usage, _, err := source.RecentUsage(ctx)
	if errors.Is(err, transcript.ErrNoRecentUsage) {
		return "", nil // nothing new is known, so the last status stands
	} else if err != nil {
		return "", err
	}
	alerts, err := call.Open(filepath.Join(call.Home, "state", "context"))
	if err != nil {
		return "", err
	}
	var message string
	name := fmt.Sprintf("%x.json", sha256.Sum256([]byte(source.Client+"\x00"+source.ID)))
	changed, err := alerts.Update(ctx, name, func(old []byte) ([]byte, error) {
		last := alert{Format: alertFormat, Status: statusOK}
		_ = json.Unmarshal(old, &last) // a missing or damaged file costs at most one more warning
		var next alert
		if next, message = last.after(usage, call.Settings); next == last {
			return old, nil
		}
		return json.Marshal(next)
	})
	if err != nil {
		return "", fmt.Errorf("remember the context warning: %w", err)
	}
	if changed {
		pruneAlerts(ctx, alerts)
	}
	return message, nil
}

// after returns the state that follows a figure, and what to say if it is worse.
func (last alert) after(usage transcript.Usage, settings Settings) (next alert, message string) {
	next = alert{Format: alertFormat, Window: last.Window}
	settings.Limit = max(settings.Limit, last.Window)
	window, known := settings.window(usage)
	if usage.Window == 0 && window > cmp.Or(settings.Limit, usage.ModelWindow, usualWindow) {
		next.Window = window
	}
	full := measure(usage, window, settings)
	if !known {
		full.status = statusOK
	}
	if next.Status = full.status; next.Status == statusOK || next.Status == last.Status || last.Status == statusCritical {
		return next, ""
	}
	message = fmt.Sprintf("Carryover: the context is %.0f%% full", full.percent)
	if usage.Tokens > 0 {
		message += fmt.Sprintf(" (%d of %d tokens)", usage.Tokens, window)
	}
	message += ". " + advice[full.status]
	return next, clients.BriefOpen + "\n" + message + "\n" + clients.BriefClose
}

// hookSource finds the hook's own session and no other. At the first prompt
// there may be none yet.
func hookSource(ctx context.Context, call *call, hook sdk.Hook) (source transcript.Transcript, found bool, err error) {
	if hook.TranscriptPath != "" {
		source, err = openPath(call, hook.TranscriptPath)
		if errors.Is(err, fs.ErrNotExist) || errors.Is(err, transcript.ErrTurnedOff) {
			return source, false, nil
		}
		return source, err == nil, err
	}
	workspace, err := call.Workspace()
	if err != nil {
		return source, false, err
	}
	query := transcript.Query{Workspace: workspace, Client: call.Client, OwnOnly: true, Except: exceptions(call, workspace)}
	if hook.SessionID == "" {
		caller, _, err := transcript.Call{Query: query}.Caller(ctx)
		return caller.Transcript, err == nil, ctx.Err()
	}
	source, err = transcript.ByID(ctx, query, hook.SessionID)
	return source, err == nil, ctx.Err()
}

// pruneAlerts leaves what it cannot remove for the next time.
func pruneAlerts(ctx context.Context, alerts *safefile.Root) {
	entries, _ := alerts.ReadDir(".")
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > alertLife {
			_ = alerts.Remove(ctx, entry.Name())
		}
	}
}
