//go:build dev

package main

import (
	"fmt"

	"github.com/carryover/carryover/host/e2e/wire"
)

// benchMemory shows what a long history costs in the profiles that keep no summary log.
func benchMemory(b *bench) {
	for _, profile := range []string{"shared", "private"} {
		few, many := newCodebase(b, profile, 10), newCodebase(b, profile, 5000)
		took := medians(21, few.closer(b), many.closer(b), few.starter(), many.starter())
		ratio("A `"+profile+"` close with 5,000 records", took[1], "with ten", took[0], 1.5)
		ratio("The session-start hook with those 5,000", took[3], "with ten", took[2], 1.5)
		if profile == "shared" {
			took = medians(21, few.committer(), many.committer())
			ratio("`git add -A && git commit` alone, beside those 5,000", took[1], "beside ten", took[0], 1.5)
		}
	}
}

func (c codebase) starter() sampler {
	sessions := 0
	return timed(func() {
		sessions++
		event := wire.Args{"hook_event_name": "SessionStart", "source": "startup", "session_id": fmt.Sprint(sessions), "cwd": c.Workspace}
		mustHold(runHook(c.World, event), "## Next")
	})
}
