package supervisor

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/hashicorp/go-hclog"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	pb "github.com/carryover/carryover/proto/carryover/v1"
	"github.com/carryover/carryover/proto/process"
	"github.com/carryover/carryover/sdk/safefile"
)

const (
	// maxCalls is how many requests one plugin gets at once; more wait their turn.
	maxCalls = 64

	firstBackoff = 100 * time.Millisecond
	maxBackoff   = 5 * time.Second
)

// ErrNotFound is wrapped by a plugin's answer that a resource does not exist.
var ErrNotFound = errors.New("not found")

// UsageError is a plugin's answer that it has refused a tool's arguments.
type UsageError string

func (e UsageError) Error() string { return string(e) }

// Plugin is one plugin, and its process while it has one.
type Plugin struct {
	Name    string
	Program string
	// Shadowed are programs of the same name in later folders.
	Shadowed []string
	// Manifest is nil exactly when Err says why the plugin is off or broken.
	Manifest *pb.Manifest
	Err      error
	// Log takes what the plugin prints, and what the host has to say of it.
	Log hclog.Logger

	// last is the manifest from before the plugin broke, if it is remembered.
	last     *pb.Manifest
	identity string
	options  Options
	env      func() []string
	life     context.Context
	watchers *sync.WaitGroup
	// turn is held to start the process, so that concurrent calls share one start.
	turn  chan struct{}
	slots chan struct{}

	mu       sync.Mutex
	current  *instance
	failures int
	failedAt time.Time
}

// instance is one process. Its fields are guarded by Plugin.mu.
type instance struct {
	*process.Process
	users int
	idle  *time.Timer
	stop  context.CancelFunc
}

// Use runs one request, for at most timeout, starting the plugin if need be.
// The request is never repeated. The error is the plugin's own message, or
// names the plugin and the fix.
func (p *Plugin) Use(ctx context.Context, timeout time.Duration, request func(context.Context, *process.Process) error) error {
	if p.Err != nil {
		return p.Err
	}
	select {
	case p.slots <- struct{}{}:
		defer func() { <-p.slots }()
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	running, err := p.acquire(ctx)
	if err != nil {
		return err
	}
	// The plugin gets the deadline too, so that it can stop slow work in time to reply.
	deadline := time.Now().Add(timeout)
	timed, cancel := context.WithDeadline(ctx, deadline)
	defer cancel()
	err = request(timed, running.Process)
	// The clock decides, as the plugin's timer may fire before this one.
	timedOut := !time.Now().Before(deadline)

	healthy := true
	switch code := status.Code(err); {
	case err == nil:
	case ctx.Err() != nil:
		err = context.Cause(ctx)
	case timedOut:
		healthy = false
		p.Log.Info("did not answer", "within", timeout)
		err = fmt.Errorf("plugin %s did not answer within %s, and the work may be partly done; try again, or raise plugins.%s.timeout", p.Name, timeout, p.Name)
	case code == codes.Unknown:
		err = errors.New(status.Convert(err).Message())
	case code == codes.InvalidArgument:
		err = UsageError(status.Convert(err).Message())
	case code == codes.NotFound:
		err = fmt.Errorf("%w: %s", ErrNotFound, status.Convert(err).Message())
	case code == codes.Unavailable, code == codes.Canceled:
		healthy = false
		err = p.crashed(running)
	default:
		err = fmt.Errorf("plugin %s failed the request (%s); update the plugin, or tell its author", p.Name, status.Convert(err).Message())
	}
	p.release(running, healthy)
	return err
}

func (p *Plugin) crashed(running *instance) error {
	reason := "it closed the connection"
	select {
	case <-running.Exited():
		reason = running.ExitReason()
	case <-time.After(time.Second):
	}
	return fmt.Errorf("plugin %s crashed during the call (%s), and the work may be partly done; call again, which restarts it, and run `carryover plugins logs %[1]s` if this recurs", p.Name, reason)
}

func (p *Plugin) acquire(ctx context.Context) (*instance, error) {
	select {
	case p.turn <- struct{}{}:
		defer func() { <-p.turn }()
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
	if p.life.Err() != nil {
		return nil, errors.New("Carryover is shutting down; call again when it has restarted")
	}
	p.mu.Lock()
	if running := p.current; running != nil {
		select {
		case <-running.Exited():
			p.retire(running, true)
		default:
			running.users++
			running.idle.Stop()
			p.mu.Unlock()
			return running, nil
		}
	}
	wait := time.Until(p.failedAt.Add(backoff(p.failures)))
	p.mu.Unlock()

	select {
	case <-time.After(wait):
		return p.start(ctx)
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}

// backoff lets the first crash cost nothing.
func backoff(failures int) time.Duration {
	if failures < 2 {
		return 0
	}
	return min(maxBackoff, firstBackoff<<min(failures-2, 10))
}

func (p *Plugin) start(ctx context.Context) (*instance, error) {
	started, err := process.Start(ctx, process.Options{Program: p.Program, Env: p.env(), Timeout: startTimeout, Log: p.Log})
	p.mu.Lock()
	defer p.mu.Unlock()
	if err != nil {
		p.failures, p.failedAt = p.failures+1, time.Now()
		p.Log.Info("did not start", "error", err)
		return nil, fmt.Errorf("plugin %s did not start: %w", p.Name, err)
	}
	p.options.Log.Debug("plugin started", "plugin", p.Name, "pid", started.PID())
	life, stop := context.WithCancel(p.life)
	running := &instance{Process: started, users: 1, stop: stop}
	running.idle = time.AfterFunc(p.options.Idle, func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		if running.users == 0 {
			p.retire(running, false)
		}
	})
	p.watchers.Go(func() {
		select {
		case <-life.Done():
		case <-started.Exited():
			p.Log.Warn("plugin exited", "reason", started.ExitReason())
		}
		started.Stop()
		safefile.Sweep(p.options.lockDir())
	})
	p.current = running
	return running, nil
}

// release retires a process that hung or broke, but lets its other calls finish.
func (p *Plugin) release(running *instance, healthy bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	running.users--
	switch {
	case !healthy, p.current != running:
		p.retire(running, !healthy)
	case running.users == 0:
		running.idle.Reset(p.options.Idle)
		fallthrough
	default:
		p.failures = 0
	}
}

// retire takes a process out of service, and stops it once it is unused.
func (p *Plugin) retire(running *instance, failed bool) {
	if p.current == running {
		p.current = nil
		if failed {
			p.failures, p.failedAt = p.failures+1, time.Now()
		}
	}
	if running.users == 0 {
		running.idle.Stop()
		running.stop()
	}
}

// dismiss stops the process of a plugin that has been replaced, once its calls are done.
func (p *Plugin) dismiss() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.current != nil {
		p.retire(p.current, false)
	}
}
