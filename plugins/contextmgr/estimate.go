package contextmgr

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"strings"

	"github.com/carryover/carryover/plugins/internal/tokens"
	"github.com/carryover/carryover/plugins/internal/transcript"
	"github.com/carryover/carryover/sdk"
)

const estimateName = "estimate_tokens"

type estimateInput struct {
	Text           string `json:"text,omitempty"`
	TranscriptPath string `json:"transcript_path,omitempty"`
	ContextLimit   int    `json:"context_limit,omitempty" min:"1" jsonschema:"Window in tokens"`
}

type estimateResult struct {
	EstimatedTokens int     `json:"estimated_tokens"`
	ContextLimit    int     `json:"context_limit"`
	UsagePercent    float64 `json:"usage_percent"`
	Status          status  `json:"status" enum:"ok,warning,critical,unknown"`
	Recommendation  string  `json:"recommendation"`
	Method          string  `json:"method" enum:"reported,tokenizer"`
	Source          string  `json:"source"`

	// assumed says that ContextLimit is a guess.
	assumed bool
}

func estimateTool() sdk.Tool[Settings] {
	return sdk.NewTool(sdk.ToolSpec{
		Name:        estimateName,
		Title:       "Measure the context",
		Description: "How full the context is. With no arguments it reads this session's transcript; or it counts text.",
		ReadOnly:    true,
		Idempotent:  true,
		Command:     sdk.Command{Name: "tokens", Args: []string{"text"}, Input: "text", InputUnless: []string{"transcript_path"}},
	}, estimate)
}

func estimate(ctx context.Context, call *call, in estimateInput) (estimateResult, error) {
	source, err := openSource(ctx, call, estimateName, in.Text, in.TranscriptPath)
	if err != nil {
		return estimateResult{}, err
	}
	var (
		usage    transcript.Usage
		reported bool
		notes    []string
	)
	if in.Text != "" {
		usage.Tokens = tokens.Count(in.Text)
	} else if usage, reported, err = source.Usage(ctx); err == nil && !reported {
		usage.Tokens, notes, err = countSource(ctx, source)
	}
	if err != nil {
		return estimateResult{}, err
	}

	method, window, known := "tokenizer", cmp.Or(call.Settings.Limit, usualWindow), call.Settings.Limit > 0
	if reported {
		method = "reported"
		window, known = call.Settings.window(usage)
	}
	if in.ContextLimit > 0 {
		window, known = in.ContextLimit, true
	}
	full := measure(usage, window, call.Settings)
	recommendation := advice[full.status]
	// Plain text is no session, and is measured against the usual window.
	assumed := in.Text == "" && source.Client != "" && !known
	if assumed && full.status != statusOK {
		full.status, recommendation = statusUnknown, "If the window is 200,000 tokens: "+recommendation
	}
	if assumed {
		notes = append(notes, assumedWindowNote)
	}
	if warning := notTheCallers(call, source, in.Text != "" || in.TranscriptPath != ""); warning != nil {
		recommendation = warning[0]
	}
	return estimateResult{
		EstimatedTokens: full.tokens, ContextLimit: window, UsagePercent: full.percent, Status: full.status,
		Recommendation: strings.Join(append([]string{recommendation}, notes...), " "),
		Method:         method, Source: source.String(), assumed: assumed,
	}, nil
}

// countSource counts a file for which there is no reported figure. The notes
// say how the count falls short.
func countSource(ctx context.Context, source transcript.Transcript) (total int, notes []string, err error) {
	var m meter
	if source.Client == "" {
		total, err = countFile(ctx, source, &m)
		if cause := source.Check(ctx); errors.Is(cause, transcript.ErrNoConversation) {
			notes = append(notes, fmt.Sprintf("This counts the file's text and measures no session, as %v.", cause))
		}
	} else {
		var compacted bool
		compacted, err = readLive(ctx, source, func(event transcript.Event) { total += m.count(event.Text) })
		reason := "The client has recorded no figure"
		if compacted {
			reason = "The client has recorded no figure since it compacted"
		}
		notes = append(notes, reason+", so this counts the transcript's text. Real use is higher by what it leaves out, such as the system prompt.")
	}
	if m.extrapolated {
		notes = append(notes, extrapolatedNote)
	}
	return total, notes, err
}

// countFile counts in large pieces, as a cut may split a token.
func countFile(ctx context.Context, source transcript.Transcript, m *meter) (total int, err error) {
	const pieceSize = 1 << 20
	var piece strings.Builder
	err = source.Raw(ctx, func(line string) {
		if piece.WriteString(line); piece.Len() >= pieceSize {
			total += m.count(piece.String())
			piece.Reset()
		}
	})
	return total + m.count(piece.String()), err
}

type status string

const (
	statusOK       status = "ok"
	statusWarning  status = "warning"
	statusCritical status = "critical"
	// statusUnknown is for a figure that calls for action in the usual window, when the real one is not known.
	statusUnknown status = "unknown"
)

var advice = map[status]string{
	statusOK: "There is room to carry on.",
	statusWarning: "At the next natural break, call summarize_context and export_summary, and suggest a fresh session; " +
		"the client may compact before the context is full.",
	statusCritical: "Call summarize_context and export_summary now, before other work, then ask the user to start a fresh session.",
}

// The sizes of window that clients offer.
const (
	usualWindow = 200_000
	largeWindow = 1_000_000
)

const assumedWindowNote = "The log does not show how large the model's window is, so the limit and the percentage assume 200,000 tokens; " +
	"many models have 1,000,000. Pass context_limit, or set plugins.context.limit."

// window returns the size of the context that a reported figure is of. If the size
// is not known, there must be no warning.
func (s Settings) window(usage transcript.Usage) (size int, known bool) {
	if usage.Window > 0 {
		return usage.Window, true
	}
	size = cmp.Or(s.Limit, usage.ModelWindow)
	if usage.Tokens > cmp.Or(size, usualWindow) { // the figure proves a larger one
		return (usage.Tokens + largeWindow - 1) / largeWindow * largeWindow, true
	}
	return cmp.Or(size, usualWindow), size > 0 || usage.Percent > 0
}

type fullness struct {
	tokens  int
	percent float64
	status  status
}

// measure keeps a percentage that the client reported, unless the window is
// known to be another than the client's.
func measure(usage transcript.Usage, window int, settings Settings) fullness {
	exact := 100 * float64(usage.Tokens) / float64(window)
	full := fullness{tokens: usage.Tokens, percent: math.Round(100*exact) / 100, status: statusOK}
	if usage.Percent > 0 && (usage.Window == 0 || usage.Window == window) {
		exact = usage.Percent
		full.tokens, full.percent = int(math.Round(exact*float64(window)/100)), exact
	}
	if exact > settings.Critical {
		full.status = statusCritical
	} else if exact >= settings.Warning {
		full.status = statusWarning
	}
	return full
}
