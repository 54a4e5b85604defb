package contextmgr

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/carryover/carryover/plugins/internal/transcript"
	"github.com/carryover/carryover/sdk"
)

func check(ctx context.Context, call *call) []sdk.Finding {
	findings := checkTranscripts(ctx, call)
	if settings := call.Settings; settings.Warning > settings.Critical {
		findings = append(findings, sdk.Finding{
			Subject: "context",
			Detail:  fmt.Sprintf("the warning threshold (%g) is above the critical one (%g), so no warning comes first", settings.Warning, settings.Critical),
			Cure:    "Set plugins.context.warning below plugins.context.critical.",
		})
	}
	return findings
}

// checkTranscripts describes each client's newest transcript. It is no problem to have none.
func checkTranscripts(ctx context.Context, call *call) []sdk.Finding {
	const subject = "transcripts"
	if !call.Transcripts {
		return []sdk.Finding{{Subject: subject, Detail: errTranscriptsOff.Error()}}
	}
	workspace, err := call.Workspace()
	if err != nil {
		return []sdk.Finding{{Subject: subject, Detail: "not looked for, as no workspace is known"}}
	}
	var newest []transcript.Transcript
	var findings []sdk.Finding
	counts := map[string]int{}
	unreadable := func(err error) {
		fault, advice, _ := strings.Cut(err.Error(), "; ")
		findings = append(findings, sdk.Finding{Subject: subject, Detail: fault, Cure: cmp.Or(advice, "Make that readable, or move it away if it is damaged.")})
	}
	for t := range transcript.Find(ctx, transcript.Query{Workspace: workspace, Except: exceptions(call, workspace), Unreadable: unreadable}) {
		if counts[t.Client]++; counts[t.Client] == 1 {
			newest = append(newest, t)
		}
	}
	if len(newest)+len(findings) == 0 {
		return []sdk.Finding{{Subject: subject, Detail: "none yet for this workspace; until a client writes one, the context tools need text"}}
	}
	for _, t := range newest {
		finding := sdk.Finding{Subject: subject, Detail: fmt.Sprintf("%s: %d, the newest from %s", t.Client, counts[t.Client], t.Modified.Format(time.RFC3339))}
		if usage, reported, err := t.Usage(ctx); err != nil {
			finding.Detail += ": " + err.Error()
			finding.Cure = "Make that file readable, or move it away if it is damaged."
		} else if reported {
			if window, known := call.Settings.window(usage); known {
				finding.Detail += fmt.Sprintf(", %.0f%% full", measure(usage, window, call.Settings).percent)
			} else {
				finding.Detail += fmt.Sprintf(", %d tokens of a window that the log does not name", usage.Tokens)
			}
		}
		findings = append(findings, finding)
	}
	return findings
}
