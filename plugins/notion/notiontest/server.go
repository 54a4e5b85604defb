// Package notiontest is a strict, stateful fake of Notion's API on loopback,
// for tests and benchmarks. It is written from Notion's published rules and
// shares no code with the plugin, so it refuses what Notion says it refuses.
//
//	notion := notiontest.Start()
//	defer notion.Close()
//	page := notion.AddPage()
//	// Set base_url to notion.URL, token to notion.Token and page_id to page.
//	notion.Inject(notiontest.OnWrites(map[int]notiontest.Fault{2: notiontest.DropReply}))
//	// Deliver, then examine notion.Lines(page) and notion.Violations().
package notiontest

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
)

const maxBody = 500_000

// Server is one workspace. It is safe for concurrent use.
type Server struct {
	// URL is the value for base_url, and Token the only token that is accepted.
	URL, Token string

	http    *httptest.Server
	closing context.Context
	stop    context.CancelFunc

	mu         sync.Mutex
	nodes      map[string]*node
	sources    map[string]*source
	databases  map[string][]*source
	inject     func(Request) Fault
	requests   []Request
	writes     int
	violations []string
	insertOnly bool
	quietUntil time.Time
}

// Request is a request that has arrived.
type Request struct {
	Method, Path, UserAgent string
	// Write counts creations and appends from 1, and is 0 for a read.
	Write int
}

// Fault is what goes wrong with a request. The zero value is nothing.
type Fault struct {
	// Status is the error to answer with.
	Status int
	// RetryAfter is that header's seconds. A request that comes sooner is a violation.
	RetryAfter int
	// Edge answers with a firewall's HTML in place of Notion's JSON.
	Edge bool
	// Drop closes the connection unanswered. Hang keeps it open until the client gives up.
	Drop, Hang bool
	// Saved carries the request out all the same. Late does so only after the
	// next request has been answered.
	Saved, Late bool
}

// The faults that leave a client in doubt.
var (
	DropReply   = Fault{Drop: true, Saved: true}
	DropRequest = Fault{Drop: true}
)

// OnWrites injects faults by the number of the write.
func OnWrites(faults map[int]Fault) func(Request) Fault {
	return func(r Request) Fault { return faults[r.Write] }
}

// Start returns an empty workspace.
func Start() *Server {
	s := &Server{
		Token: "fake-" + rand.Text(),
		nodes: map[string]*node{}, sources: map[string]*source{}, databases: map[string][]*source{},
	}
	s.closing, s.stop = context.WithCancel(context.Background())
	s.http = httptest.NewServer(&handler{Server: s, routes: s.routes()})
	s.URL = s.http.URL
	return s
}

// Close stops the server, after which its URL refuses connections. It may be repeated.
func (s *Server) Close() {
	s.stop()
	s.http.Close()
}

// Inject has decide choose each request's fault; nil ends the faults. Calls of
// decide never overlap, and it must not call the server.
func (s *Server) Inject(decide func(Request) Fault) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.inject = decide
}

// SetInsertOnly takes the capability to read from the token, or gives it back.
func (s *Server) SetInsertOnly(insertOnly bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.insertOnly = insertOnly
}

// Requests returns all requests so far, failed ones included.
func (s *Server) Requests() []Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests)
}

// Writes counts the requests to create or append, failed ones included.
func (s *Server) Writes() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.writes
}

// Violations lists the requests that broke a rule of the API.
func (s *Server) Violations() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.violations)
}

type handler struct {
	*Server
	routes *http.ServeMux
	late   *http.Request
}

func (h *handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return
	}
	r.Body, r.ContentLength = io.NopCloser(bytes.NewReader(body)), int64(len(body))
	fault, reply := h.process(r)
	if fault.Hang {
		select {
		case <-r.Context().Done():
		case <-h.closing.Done():
		}
	}
	if fault.RetryAfter > 0 {
		w.Header().Set("Retry-After", strconv.Itoa(fault.RetryAfter))
	}
	switch {
	case fault.Drop || fault.Hang:
		panic(http.ErrAbortHandler)
	case fault.Edge:
		w.Header().Set("Cf-Ray", "0")
		http.Error(w, "<html>The request could not be served.</html>", fault.Status)
	case fault.Status != 0:
		failure := refusal{status: fault.Status, message: "An injected fault."}
		if fault.Saved && fault.Status == http.StatusServiceUnavailable && r.URL.Path == "/v1/pages" {
			var page struct{ ID string }
			_ = json.Unmarshal(reply.Body.Bytes(), &page) // a refusal names no page
			failure.committed = page.ID
		}
		failure.write(w)
	default:
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(reply.Code)
		_, _ = reply.Body.WriteTo(w) // the client may have gone
	}
}

func (h *handler) process(r *http.Request) (fault Fault, reply *httptest.ResponseRecorder) {
	h.mu.Lock()
	defer h.mu.Unlock()
	request := Request{Method: r.Method, Path: r.URL.Path, UserAgent: r.UserAgent()}
	if isWrite(r) {
		h.writes++
		request.Write = h.writes
	}
	h.requests = append(h.requests, request)
	if time.Now().Before(h.quietUntil) {
		h.violations = append(h.violations, fmt.Sprintf("%s %s came before Retry-After had passed", r.Method, r.URL.Path))
	}
	if h.inject != nil {
		fault = h.inject(request)
	}
	if fault.RetryAfter > 0 {
		h.quietUntil = time.Now().Add(time.Duration(fault.RetryAfter) * time.Second)
	}

	reply = httptest.NewRecorder()
	if fault == (Fault{}) || fault.Saved {
		h.routes.ServeHTTP(reply, r)
	}
	if h.late != nil {
		h.routes.ServeHTTP(httptest.NewRecorder(), h.late)
		h.late = nil
	}
	if fault.Late {
		h.late = r.Clone(r.Context())
	}
	return fault, reply
}

func isWrite(r *http.Request) bool {
	return r.Method != http.MethodGet && !strings.HasSuffix(r.URL.Path, "/query")
}

// refusal is an error in Notion's form.
type refusal struct {
	status                   int
	code, message, committed string
}

func (r *refusal) Error() string { return r.message }

func (r refusal) write(w http.ResponseWriter) {
	if r.code == "" {
		r.code = map[int]string{
			400: "validation_error", 401: "unauthorized", 403: "restricted_resource", 404: "object_not_found",
			409: "conflict_error", 413: "validation_error", 429: "rate_limited", 500: "internal_server_error",
			502: "bad_gateway", 503: "service_unavailable", 504: "gateway_timeout", 529: "service_overload",
		}[r.status]
	}
	body := object{"object": "error", "status": r.status, "code": r.code, "message": r.message, "request_id": newID()}
	if r.committed != "" {
		body["additional_data"] = object{"committed_resource_id": r.committed}
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(r.status)
	_ = json.NewEncoder(w).Encode(body) // the client may have gone
}
