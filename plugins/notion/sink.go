package notion

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/carryover/carryover/plugins/notion/api"
	"github.com/carryover/carryover/sdk"
)

// sink chooses an attempt's route, and tells the host what a failure means.
type sink struct {
	timeout time.Duration
	// settle is how long a doubtful write is given to show up before it is sent again.
	settle time.Duration
	// pauses holds, by api.REST, the time.Time before which Notion wants no
	// request. The host delays only the entry that was told so.
	pauses sync.Map
}

func (s *sink) deliver(ctx context.Context, call *sdk.Call[Settings], attempt *sdk.Attempt) (sdk.Receipt, error) {
	rest, err := call.Settings.rest(s.timeout)
	if err != nil {
		return sdk.Receipt{}, sdk.Permanent(err)
	}
	if until, ok := s.pauses.Load(rest); ok {
		// The host counts whole milliseconds, and so may come back a moment early.
		wait := time.Until(until.(time.Time))
		if wait > time.Second {
			return sdk.Receipt{}, sdk.RetryAfter(errors.New("Notion has asked for a pause in requests"), wait)
		}
		if err := sleep(ctx, wait); err != nil {
			return sdk.Receipt{}, err
		}
	}
	d, err := newDelivery(call, attempt, s.settle)
	if err != nil {
		return sdk.Receipt{}, sdk.Permanent(err)
	}
	unlock, err := d.lockPage(ctx)
	if err != nil {
		return sdk.Receipt{}, err
	}
	defer unlock()
	if err := send(ctx, call, d, rest); err != nil {
		if failure, ok := errors.AsType[*api.Error](err); ok && failure.RetryAfter > 0 {
			s.pauses.Store(rest, time.Now().Add(failure.RetryAfter))
		}
		return sdk.Receipt{}, forHost(err, d)
	}
	return d.receipt(), nil
}

// send may change route at any point, as a run goes on from the checkpoint.
func send(ctx context.Context, call *sdk.Call[Settings], d *delivery, rest api.REST) error {
	if call.Settings.Via == "mcp" {
		server, err := startMCP(ctx, call, rest)
		if err == nil {
			err = d.run(ctx, api.Client{Route: server})
			server.Close()
		}
		failure, fromNotion := errors.AsType[*api.Error](err)
		if err == nil || ctx.Err() != nil || fromNotion && (failure.Throttled() || failure.RetryAfter > 0) {
			return err
		}
		sdk.Log.Warn("The route through Notion's MCP server failed, so the API is used. `carryover doctor` tests that server.", "error", err)
	}
	return d.run(ctx, api.Client{Route: rest})
}

// startMCP runs the server in Carryover's home, where no project can supply a program for it.
func startMCP(ctx context.Context, call *sdk.Call[Settings], rest api.REST) (*api.MCP, error) {
	if err := os.MkdirAll(call.Home, 0o700); err != nil {
		return nil, err
	}
	return api.StartMCP(ctx, call.Settings.MCPCommand, call.Home, rest)
}

// forHost adds advice to a failure, and says whether and when to try again.
func forHost(err error, d *delivery) error {
	message := err.Error()
	failure, fromNotion := errors.AsType[*api.Error](err)
	lasting := fromNotion && failure.Lasting()
	if lasting {
		message = strings.TrimSuffix(message, ".") + ". To fix it, " + advice(failure)
	}
	if lasting && d.Done > 0 {
		message += fmt.Sprintf(". Its first part is at %s, so do not send it again", d.receipt().Location)
	}
	shown := errors.New(d.call.Settings.withoutToken(message))
	switch {
	case lasting || sdk.IsPermanent(err):
		return sdk.Permanent(shown)
	case fromNotion:
		return sdk.RetryAfter(shown, failure.RetryAfter)
	}
	return shown
}

func advice(failure *api.Error) string {
	switch {
	case failure.Code == "":
		return "check notion.base_url and your proxy; Notion's firewall may also refuse text that looks like shell or SQL"
	case failure.Status == http.StatusUnauthorized:
		return tokenAdvice
	case failure.Status == http.StatusForbidden:
		return `give the connection the capabilities "Read content" and "Insert content", unless Notion names another cause`
	case failure.Status == http.StatusNotFound:
		return "share the page or original database with the connection (its ••• menu, then Connections), or correct the id and add --retarget to any retry"
	}
	return "check that the target is not in the trash, and that a page is given as the page and a database as the database"
}

func sleep(ctx context.Context, wait time.Duration) error {
	select {
	case <-time.After(wait):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
