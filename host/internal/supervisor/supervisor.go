// Package supervisor finds, describes, starts, restarts and stops plugin processes.
package supervisor

import (
	"context"
	"fmt"
	"path/filepath"
	"sync"
	"time"

	"github.com/hashicorp/go-hclog"

	"github.com/carryover/carryover/proto/process"
	"github.com/carryover/carryover/sdk/safefile"
)

// Options apply to every plugin.
type Options struct {
	// Home is Carryover's folder.
	Home    string
	Environ []string
	Log     hclog.Logger
	// Idle is how long an unused plugin keeps running.
	Idle time.Duration
	// Fresh describes each plugin by running it, whatever is cached.
	Fresh bool
}

func (o Options) lockDir() string { return filepath.Join(o.Home, "locks") }

// Supervisor owns the plugins' processes.
type Supervisor struct {
	// Plugins are in order of precedence.
	Plugins []*Plugin

	options  Options
	stop     context.CancelFunc
	watchers sync.WaitGroup
}

// Open describes those of the discovered plugins that have no Err yet, and
// sets Err on those that fail. With a warm cache it starts nothing.
func Open(ctx context.Context, plugins []*Plugin, options Options) *Supervisor {
	s := &Supervisor{Plugins: plugins, options: options}
	var life context.Context
	life, s.stop = context.WithCancel(context.WithoutCancel(ctx))
	var described sync.WaitGroup
	for _, p := range plugins {
		p.options, p.life, p.watchers = options, life, &s.watchers
		p.turn, p.slots = make(chan struct{}, 1), make(chan struct{}, maxCalls)
		p.env = func() []string { return environment(options.Environ, p, plugins) }
		if p.Err != nil {
			continue
		}
		described.Go(func() {
			if err := p.describe(ctx); err != nil {
				p.Err = fmt.Errorf("plugin %s does not work: %w", p.Name, err)
			}
		})
	}
	described.Wait()
	return s
}

// Close stops every plugin, and returns when they are gone.
func (s *Supervisor) Close() {
	s.stop()
	for _, p := range s.Plugins {
		p.turn <- struct{}{} // a start under way ends first
		<-p.turn
	}
	s.watchers.Wait()
	safefile.Sweep(s.options.lockDir())
	process.Sweep()
}
