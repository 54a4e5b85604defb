package brief

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/carryover/carryover/plugins/internal/digest"
	"github.com/carryover/carryover/plugins/internal/transcript"
)

const (
	recentTranscripts = 14 * 24 * time.Hour
	// mostOpened is how many transcripts are looked at, newest first, to find
	// mostUnclosed that changed files. As many that did not are kept too.
	mostOpened   = 40
	mostUnclosed = 3
	// mostInstructing is how many closed transcripts are read for their standing instructions.
	mostInstructing = 2
	// headBytes holds the start of a session, where its goal and ground rules are.
	headBytes = 256 << 10
	// allTails is how many times Request.Tail may be read in all, before only short ends are.
	allTails = 2
)

// readTranscripts digests the work that no record covers, in any client.
func (r Request) readTranscripts(ctx context.Context, closed records) (found []session, problems []string) {
	query := transcript.Query{Workspace: r.Workspace.Dir(), Since: r.Now.Add(-recentTranscripts)}
	if closed.horizon.After(query.Since) {
		query.Since = closed.horizon
	}
	reader := transcriptReader{workspace: query.Workspace, tail: r.Tail, allowance: allTails * r.Tail}
	opened, edited, talked, instructing := 0, 0, 0, 0
	for t := range transcript.Find(ctx, query) {
		if opened++; opened > mostOpened || edited == mostUnclosed {
			break
		}
		if t.ID == r.InContext {
			continue
		}
		position := transcript.Position(closed.reached[transcriptKey{t.Client, t.ID}])
		work, err := reader.digest(ctx, t, position)
		if err != nil {
			problems = append(problems, err.Error())
			continue
		}
		s := session{kind: "closed"}
		unclosed := work.Worked && !work.JustBegun && (len(work.Files) > 0 || talked < mostUnclosed)
		switch {
		case unclosed:
			s = fromDigest(work)
			s.kind = "never closed"
			if len(work.Files) > 0 {
				edited++
			} else {
				talked++
			}
		case work.JustBegun && position == 0 || instructing == mostInstructing:
			continue
		default:
			instructing++
			s.instructions = work.Instructions
		}
		if position > 0 { // A record holds no instructions, so they come from before the close too.
			if whole, err := reader.digest(ctx, t, 0); err == nil {
				s.instructions = slices.Clone(whole.Instructions)
				if unclosed {
					s.goal = cmp.Or(s.goal, whole.Objective)
				}
			}
		}
		if len(s.files)+len(s.steps)+len(s.blockers) == 0 && s.interruption == "" {
			s.topic, s.goal, s.latest = s.goal, "", ""
		}
		s.at, s.client, s.source = cmp.Or(work.Last, t.Modified), t.Client, t.String()
		found = append(found, s)
	}
	return found, problems
}

// transcriptReader bounds the bytes read, however large and many the transcripts are.
type transcriptReader struct {
	workspace       string
	tail, allowance int64
}

func (r *transcriptReader) digest(ctx context.Context, t transcript.Transcript, from transcript.Position) (digest.Digest, error) {
	span := transcript.Span{From: from, Head: headBytes, Tail: r.tail}
	if r.allowance <= 0 {
		span.Head, span.Tail = headBytes/2, headBytes/2
	}
	r.allowance -= min(max(t.Size-int64(from), 0), span.Head+span.Tail)
	return digest.Of(ctx, t, span, r.workspace)
}
