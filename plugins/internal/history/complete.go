package history

import (
	"context"
	"time"

	"github.com/carryover/carryover/plugins/internal/memory"
	"github.com/carryover/carryover/sdk"
)

// Complete offers a shell the ids of the newest sessions that are wanted. It takes no log in.
func Complete[S any](wanted func(*Session) bool) func(context.Context, *sdk.Call[S]) ([]sdk.Choice, error) {
	const newest = 200
	return func(ctx context.Context, call *sdk.Call[S]) (choices []sdk.Choice, _ error) {
		root, err := call.Open(".")
		if err != nil {
			return nil, err
		}
		store := memory.Peek(ctx, call.Open, call.Home, root)
		m := store.Read(ctx)
		sessions, _ := Of(store.Project).Sessions(ctx, m)
		for _, s := range sessions {
			if wanted(s) && len(choices) < newest {
				title, _ := s.Title(m) // the id works without one
				choices = append(choices, sdk.Choice{Value: s.ID, Description: s.Time().Local().Format(time.DateOnly) + " " + title})
			}
		}
		return choices, nil
	}
}
