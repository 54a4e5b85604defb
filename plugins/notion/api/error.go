package api

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/tidwall/gjson"
)

const statusOverloaded = 529

// Error is a request that did not succeed, or is not known to have.
type Error struct {
	// Status is 0 when no answer came.
	Status int
	// Code is Notion's own, and empty when something in between answered.
	Code    string
	Message string
	// RetryAfter is the wait that Notion asked for.
	RetryAfter time.Duration
	// Committed is the page that Notion says it saved despite the error.
	Committed string

	unsent bool
}

func (e *Error) Error() string {
	switch {
	case e.Code != "":
		return fmt.Sprintf("Notion answered %d %s: %s", e.Status, e.Code, e.Message)
	case e.Status != 0:
		return fmt.Sprintf("a proxy or firewall in front of Notion answered %d %s", e.Status, http.StatusText(e.Status))
	default:
		return "no answer from Notion: " + e.Message
	}
}

// Doubtful reports whether a write may have happened all the same.
func (e *Error) Doubtful() bool {
	return !e.unsent && (e.Status == 0 || e.Status >= 500 && e.Status != statusOverloaded)
}

// Throttled reports whether Notion wants no requests for a while.
func (e *Error) Throttled() bool {
	return e.Status == http.StatusTooManyRequests || e.Status == statusOverloaded
}

// Lasting reports whether the same request would be refused again.
func (e *Error) Lasting() bool {
	passing := e.Throttled() || e.Status == http.StatusRequestTimeout || e.Status == http.StatusConflict && e.Code != "row_limit_exceeded"
	return e.Status >= 300 && e.Status < 500 && !passing
}

// Refused reports whether Notion itself answered with one of these statuses.
func Refused(err error, statuses ...int) bool {
	e, ok := errors.AsType[*Error](err)
	return ok && e.Code != "" && slices.Contains(statuses, e.Status)
}

// errorFrom reads an error's body, which need not be Notion's, nor JSON. A status of 0 is taken from it.
func errorFrom(status int, body []byte) *Error {
	reply := gjson.ParseBytes(body)
	if reply.Get("object").Str != "error" {
		return &Error{Status: status, Message: "the reply is not from Notion's API"}
	}
	return &Error{
		Status: cmp.Or(status, int(reply.Get("status").Int())), Code: reply.Get("code").Str, Message: reply.Get("message").Str,
		Committed: reply.Get("additional_data.committed_resource_id").Str,
	}
}
