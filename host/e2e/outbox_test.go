package e2e

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/carryover/carryover/host/e2e/rig"
	"github.com/carryover/carryover/sdk"
)

// receiver is the probe sink's server.
type receiver struct {
	*httptest.Server
	mu     sync.Mutex
	ids    []string
	answer func(id string) int
	// posts are those that were accepted, and expired is a token that is refused.
	posts   []post
	expired string
}

type post struct {
	entry         sdk.Entry
	client, token string
}

func (r *receiver) accepted() []post {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.posts)
}

func newReceiver(t *testing.T) *receiver {
	r := &receiver{answer: func(string) int { return http.StatusOK }}
	r.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		r.mu.Lock()
		defer r.mu.Unlock()
		id := path.Base(request.URL.Path)
		status, got := r.answer(id), post{client: request.URL.Query().Get("client"), token: request.URL.Query().Get("token")}
		if json.NewDecoder(request.Body).Decode(&got.entry) != nil || got.token == r.expired {
			status = http.StatusBadRequest
		}
		if status == http.StatusOK {
			r.ids, r.posts = append(r.ids, id), append(r.posts, got)
		}
		w.WriteHeader(status)
		fmt.Fprint(w, "thanks")
	}))
	t.Cleanup(r.Close)
	return r
}

// refuse answers with status for these ids, or for all when none is given.
func (r *receiver) refuse(status int, ids ...string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.answer = func(id string) int {
		if len(ids) == 0 || slices.Contains(ids, id) {
			return status
		}
		return http.StatusOK
	}
}

func (r *receiver) received() []string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.ids)
}

func (r *receiver) await(t *testing.T, count int) {
	t.Helper()
	rig.Eventually(t, "the sink receives its entries", func() bool { return len(r.received()) >= count })
}

func (r *receiver) expect(t *testing.T, ids ...string) {
	t.Helper()
	if r.await(t, len(ids)); !slices.Equal(r.received(), ids) {
		t.Errorf("the sink received %v, want %v", r.received(), ids)
	}
}

func withSink(t *testing.T) (*rig.World, *receiver) {
	w, sink := withProbe(t, "probe"), newReceiver(t)
	w.Env = append(w.Env, "PROBE_TOKEN="+probeToken)
	w.Configure("plugins:\n  probe:\n    url: " + sink.URL + "\n")
	return w, sink
}

func publishOne(w *rig.World, id string) string {
	return w.OK("probe", "--act", "publish", "--text", id, "--items", "holds "+probeToken, "--json")
}

func TestEntryIsDeliveredOnceHoweverOftenItIsPublished(t *testing.T) {
	t.Parallel()
	w, sink := withSink(t)
	for range 2 {
		rig.Contains(t, publishOne(w, "a"), `"status": "delivered"`, sink.URL+"/a")
	}
	sink.expect(t, "a")
	rig.Contains(t, w.OK("outbox", "list"), "empty")
	rig.Contains(t, w.Run("probe", "--act", "publish", "--text", "../up").Stderr, "whose id is not")
}

func TestBacklogGoesOutInOrder(t *testing.T) {
	t.Parallel()
	for name, resume := range map[string]func(*rig.World){
		"by flush":          func(w *rig.World) { w.OK("outbox", "flush") },
		"at the next start": func(w *rig.World) { w.Serve(); w.Serve(); w.Serve() },
	} {
		t.Run(name, func(t *testing.T) {
			w, sink := withSink(t)
			sink.refuse(http.StatusBadGateway)
			for _, id := range []string{"c", "a", "b"} {
				rig.Contains(t, publishOne(w, id), `"status": "queued"`, "502", "Do not send it again")
			}
			if w.Run("outbox", "flush").Code != 1 {
				t.Error("a flush that left entries succeeded")
			}
			// Entries keep the target that they were queued for.
			w.Configure("plugins:\n  probe:\n    url: " + newReceiver(t).URL + "\n")
			sink.refuse(http.StatusOK)
			resume(w)
			sink.expect(t, "c", "a", "b")
		})
	}
}

func TestRunningServerRetries(t *testing.T) {
	t.Parallel()
	w, sink := withSink(t)
	sink.refuse(http.StatusServiceUnavailable)
	w.Serve().OK("probe", rig.Args{"act": "publish", "text": "a"})
	sink.refuse(http.StatusOK)
	sink.expect(t, "a")
}

func TestHangingSinkDoesNotFailAClose(t *testing.T) {
	t.Parallel()
	w, sink := withSink(t)
	c := w.Serve()
	sink.mu.Lock()
	closed := c.OK("end_session", rig.Args{"conversationSummary": "Added a parser"})
	sink.mu.Unlock()
	rig.Contains(t, closed, `"success":true`, `"committed":true`, `"status":"queued"`)
	sink.await(t, 1)
}

func TestSecretIsNotStoredAndAHostWithoutItLeavesEntriesAlone(t *testing.T) {
	t.Parallel()
	w, sink := withSink(t)
	sink.Close()
	queued := rig.Call[probed](w.Serve(), "probe", rig.Args{"act": "publish", "text": "a", "items": []string{probeToken}})
	rig.Contains(t, queued.Deliveries[0].Error, "token=[REDACTED]")
	w.Must(filepath.WalkDir(filepath.Join(w.Home, "outbox"), func(name string, file fs.DirEntry, err error) error {
		if err == nil && strings.HasSuffix(file.Name(), ".json") {
			rig.Lacks(t, w.Read(name), probeToken)
		}
		return err
	}))

	w, sink = withSink(t)
	sink.refuse(http.StatusBadGateway)
	publishOne(w, "a")
	sink.refuse(http.StatusOK)
	withToken := w.Env
	w.Env = w.Env[:len(w.Env)-1]
	rig.Contains(t, w.Run("outbox", "flush").Stdout, "queued", "set plugins.probe.token (or PROBE_TOKEN)")
	rig.Contains(t, w.OK("outbox", "list", "--json"), `"attempts": 1`)
	w.Env = withToken
	w.OK("outbox", "flush")
	sink.expect(t, "a")
}

func TestPermanentFailureIsKeptAndHoldsNothingUp(t *testing.T) {
	t.Parallel()
	w, sink := withSink(t)
	sink.refuse(http.StatusBadRequest, "first", "second", "third")
	rig.Contains(t, publishOne(w, "first"), `"status": "failed"`, "did not reach probe", "share the page", "carryover outbox retry first")
	for _, id := range []string{"second", "third", "later"} {
		publishOne(w, id)
	}
	rig.Contains(t, w.OK("outbox", "list"), "first", "failed", "share the page")
	rig.Contains(t, w.Run("doctor").Stdout, "PROBLEM  outbox: first failed for probe")

	sink.refuse(http.StatusOK)
	w.Run("outbox", "flush")
	w.OK("outbox", "retry", "fir")
	w.OK("outbox", "drop", "second")
	moved := newReceiver(t)
	w.OK("outbox", "retry", "third", "--retarget", "--set", "probe.url="+moved.URL)
	sink.expect(t, "later", "first")
	moved.expect(t, "third")
	rig.Contains(t, w.Run("outbox", "drop", "second").Stderr, "no entry second is waiting")
}

func TestNamedSinkSkipsTheBacklogAndJoinsTheResult(t *testing.T) {
	t.Parallel()
	w, sink := withSink(t)
	c := w.Serve()
	sink.refuse(http.StatusBadGateway, "backlog")
	c.OK("probe", rig.Args{"act": "publish", "text": "backlog"})
	send := func(id string) rig.Args { return rig.Args{"act": "send", "text": id, "count": 30000} }
	if got := rig.Call[probed](c, "probe", send("direct")); got.Answer != "thanks" {
		t.Errorf("got %+v", got.Deliveries)
	}

	sink.refuse(http.StatusBadRequest, "refused", "backlog")
	rig.Contains(t, c.Fail("probe", send("refused")), "share the page")

	refusals := 2
	sink.mu.Lock()
	sink.answer = func(id string) int {
		if refusals--; refusals >= 0 || id == "backlog" {
			return http.StatusTooManyRequests
		}
		return http.StatusOK
	}
	sink.mu.Unlock()
	rig.Contains(t, c.OK("probe", send("refused")), `"status":"delivered"`)
	sink.expect(t, "direct", "refused")

	w.Configure("")
	rig.Contains(t, c.Fail("probe", send("nowhere")), "set plugins.probe.url (or CARRYOVER_PROBE_URL)")
}
