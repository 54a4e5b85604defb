package api

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"strconv"
	"strings"
	"sync/atomic"
	"time"
)

const (
	// Version is the release of the API that requests are written for.
	Version = "2026-03-11"
	// Timeout outlasts the minute that Notion gives a request, so that one
	// which has timed out is no longer under way.
	Timeout = 65 * time.Second

	maxReply = 64 << 20
)

// REST is the route straight to Notion's API.
type REST struct {
	// BaseURL has no "/v1".
	BaseURL, Token string
	// Timeout bounds each request.
	Timeout time.Duration
}

func (r REST) send(ctx context.Context, call request) ([]byte, error) {
	// Without a connection, Notion has certainly seen nothing.
	var connected atomic.Bool
	ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{GotConn: func(httptrace.GotConnInfo) { connected.Store(true) }})
	body, err := r.exchange(ctx, call)
	if _, answered := errors.AsType[*Error](err); answered || err == nil {
		return body, err
	}
	if wrapped, ok := errors.AsType[*url.Error](err); ok {
		err = wrapped.Err
	}
	return nil, &Error{Message: err.Error(), unsent: !connected.Load()}
}

// exchange fails with an *Error only if an answer came.
func (r REST) exchange(ctx context.Context, call request) ([]byte, error) {
	address := r.BaseURL + strings.Replace(call.path, "%s", url.PathEscape(call.id), 1)
	var body io.Reader
	if call.method != http.MethodGet {
		encoded, err := json.Marshal(call.arguments)
		if err != nil {
			return nil, err
		}
		body = bytes.NewReader(encoded)
	} else if len(call.arguments) > 0 {
		query := url.Values{}
		for key, value := range call.arguments {
			query.Set(key, fmt.Sprint(value))
		}
		address += "?" + query.Encode()
	}
	request, err := http.NewRequestWithContext(ctx, call.method, address, body)
	if err != nil {
		return nil, err
	}
	request.Header.Set("Authorization", "Bearer "+r.Token)
	request.Header.Set("Notion-Version", Version)
	request.Header.Set("Content-Type", "application/json")

	// A redirect would send the content, and perhaps the token, where the user did not say.
	client := http.Client{Timeout: r.Timeout, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	response, err := client.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	reply, err := io.ReadAll(io.LimitReader(response.Body, maxReply))
	if err != nil || response.StatusCode/100 == 2 {
		return reply, err
	}
	failure := errorFrom(response.StatusCode, reply)
	failure.RetryAfter = retryAfter(response.Header)
	return nil, failure
}

// retryAfter reads seconds or a date. A date is measured by the server's clock.
func retryAfter(header http.Header) time.Duration {
	value := header.Get("Retry-After")
	if seconds, err := strconv.ParseUint(value, 10, 31); err == nil {
		return time.Duration(seconds) * time.Second
	}
	until, err := http.ParseTime(value)
	if err != nil {
		return 0
	}
	now, err := http.ParseTime(header.Get("Date"))
	if err != nil {
		now = time.Now()
	}
	return max(0, until.Sub(now))
}
