package sessions

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/carryover/carryover/plugins/internal/history"
	"github.com/carryover/carryover/plugins/internal/memory"
	"github.com/carryover/carryover/sdk"
)

// past is all of a project's sessions, closed or not.
type past struct {
	*site
	memory   *memory.Memory
	store    history.Store
	sessions []*history.Session
	problems []string
}

// keepsConversations follows the search plugin's setting, which reaches this one as a source.
func keepsConversations(call *sdk.Call[Settings]) bool {
	return call.Transcripts && slices.ContainsFunc(call.Sources, func(source sdk.Source) bool { return source.Kind == history.Kind })
}

// takeIn keeps what the clients have logged, and returns what it could not.
func (s *site) takeIn(ctx context.Context, intake history.Intake) (problems []string) {
	if !keepsConversations(s.call) {
		return nil
	}
	intake.Exclude = history.Exclusions(s.call.Sources)
	return history.Of(s.records(ctx).Project).TakeIn(ctx, intake)
}

// takeInBriefly is for a hook, which may take half a second more, and half of what it has left.
func (s *site) takeInBriefly(ctx context.Context) {
	spare := 500 * time.Millisecond
	if deadline, has := ctx.Deadline(); has {
		spare = min(spare, time.Until(deadline)/2)
	}
	ctx, stop := context.WithTimeout(ctx, spare)
	defer stop()
	s.takeIn(ctx, history.Intake{Largest: 64 << 20})
}

// takeInBeside takes logs in while a close does its work, for a few seconds at most. The next call goes on from there.
func (s *site) takeInBeside(ctx context.Context) (wait func() (problems []string)) {
	const patience = 5 * time.Second
	ctx, stop := context.WithTimeout(ctx, patience)
	s.records(ctx)
	done := make(chan []string, 1)
	go func() {
		defer stop()
		done <- s.takeIn(ctx, history.Intake{})
	}()
	return sync.OnceValue(func() []string { return <-done })
}

func openPast(ctx context.Context, call *sdk.Call[Settings]) (*past, error) {
	s, err := openSite(ctx, call)
	if err != nil {
		return nil, err
	}
	p := &past{site: s, store: history.Of(s.records(ctx).Project), problems: s.takeIn(ctx, history.Intake{Progress: call.Progress})}
	p.memory = s.recall(ctx)
	var unread []string
	p.sessions, unread = p.store.Sessions(ctx, p.memory)
	p.problems = slices.Concat(p.problems, p.memory.Problems, unread)
	return p, ctx.Err()
}

func (p *past) warnings() []string {
	const most = 6
	return new(trimmer).warnings(new(redactor).list(p.problems[:min(len(p.problems), most)]))
}

func (p *past) title(s *history.Session) string {
	title, err := s.Title(p.memory)
	if err != nil {
		p.problems = append(p.problems, err.Error())
	}
	return title
}
