package contextmgr

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/carryover/carryover/sdk"
)

const (
	cleanupName    = "suggest_cleanup"
	maxSuggestions = 40
	maxPlaces      = 5
	maxExcerpt     = 80
)

type cleanupInput struct {
	SessionText    string `json:"session_text,omitempty"`
	TranscriptPath string `json:"transcript_path,omitempty"`
}

type cleanupResult struct {
	Suggestions           []suggestion `json:"suggestions"`
	TotalEstimatedSavings int          `json:"total_estimated_savings"`
	Source                string       `json:"source"`
	Message               string       `json:"message,omitempty"`
}

type suggestion struct {
	Type             wasteKind `json:"type" enum:"code_block,repeated_content,repeated_read,resolved_errors,verbose_output"`
	Description      string    `json:"description"`
	Location         string    `json:"location"`
	EstimatedSavings int       `json:"estimated_savings"`
}

func cleanupTool() sdk.Tool[Settings] {
	return sdk.NewTool(sdk.ToolSpec{
		Name:        cleanupName,
		Title:       "Find what wastes context",
		Description: "List what wastes context, largest first: long code, repeats, resolved errors, verbose output. With no arguments it reads this session.",
		ReadOnly:    true,
		Idempotent:  true,
		Command:     sdk.Command{Name: "cleanup", Args: []string{"session_text"}, Input: "session_text", InputUnless: []string{"transcript_path"}},
	}, suggestCleanup)
}

func suggestCleanup(ctx context.Context, call *call, in cleanupInput) (cleanupResult, error) {
	source, err := openSource(ctx, call, cleanupName, in.SessionText, in.TranscriptPath)
	if err != nil {
		return cleanupResult{}, err
	}
	finder := newWasteFinder(source.Client == "")
	if _, err := readLive(ctx, source, finder.add); err != nil {
		return cleanupResult{}, err
	}
	found := finder.finish()
	if in.TranscriptPath != "" && (source.Client == "" || len(found) == 0) {
		if err := requireConversation(ctx, source); err != nil {
			return cleanupResult{}, err
		}
	}
	slices.SortStableFunc(found, func(a, b *waste) int { return cmp.Compare(b.tokens, a.tokens) })

	result := cleanupResult{Source: source.String()}
	unlisted := 0
	for i, w := range found {
		if i >= maxSuggestions && !call.ForPerson {
			unlisted += w.tokens
			continue
		}
		result.TotalEstimatedSavings += w.tokens
		result.Suggestions = append(result.Suggestions, suggestion{
			Type: w.kind, Description: w.describe(), Location: w.location(), EstimatedSavings: w.tokens,
		})
	}
	if len(found) == 0 {
		result.Message = "Nothing worth removing was found."
	} else if len(found) > len(result.Suggestions) {
		result.Message = fmt.Sprintf("These are the largest %d. Another %d would save %d tokens more.", maxSuggestions, len(found)-maxSuggestions, unlisted)
	}
	if finder.meter.extrapolated {
		result.Message = strings.TrimSpace(result.Message + " " + extrapolatedNote)
	}
	return result, nil
}

func (w *waste) describe() string {
	subject := excerpt(w.subject, maxExcerpt)
	times := fmt.Sprintf("%d more times", w.count)
	if w.count == 1 {
		times = "once more"
	}
	switch w.kind {
	case codeBlock:
		return fmt.Sprintf("%d lines of code (%s). Refer to the file instead.", w.lines, subject)
	case repeatedContent:
		return fmt.Sprintf("The text at %s (%s) appears %s. Keep one copy.", w.original, subject, times)
	case repeatedRead:
		return fmt.Sprintf("%s was read at %s and %s. Keep one copy.", subject, w.original, times)
	case resolvedErrors:
		return fmt.Sprintf("An error that was resolved later (%s). Keep only its cause and fix.", subject)
	default:
		return fmt.Sprintf("%d lines of output (%s). Keep only the lines that matter.", w.lines, subject)
	}
}

func (w *waste) location() string {
	places := make([]string, len(w.places))
	for i, p := range w.places {
		places[i] = p.String()
	}
	if more := w.count - len(w.places); more > 0 {
		return fmt.Sprintf("%s and %d more", strings.Join(places, ", "), more)
	}
	return strings.Join(places, ", ")
}
