//go:build dev && linux

package realclients

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/tidwall/gjson"
)

// object is JSON in a vendor's shape.
type object = map[string]any

func encode(value any) string {
	text, _ := json.Marshal(value) // only maps, lists, strings and numbers are given
	return string(text)
}

// step is one of the model's answers: text, a tool's call, or a refusal for want of quota.
type step struct {
	text string
	tool string
	// input is an object of arguments, or a script.
	input any
	// refusal is an HTTP status.
	refusal int
}

const (
	// contextTokens is what the model reports of every request.
	contextTokens = 12345
	noQuota       = "Your quota is exhausted, and will reset at noon."
	noCredit      = "Your credit is used up."
)

// model stands in for the APIs of Anthropic, OpenAI and Google.
type model struct {
	url string

	mutex  sync.Mutex
	script []step
	// ids has the id of the answer at each step, and requests what was first asked there.
	ids, requests []string
}

func newModel(t *testing.T) *model {
	m := &model{}
	server := httptest.NewServer(m)
	t.Cleanup(server.Close)
	m.url = server.URL
	return m
}

// play sets the script of the next conversation.
func (m *model) play(script ...step) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	m.script, m.ids, m.requests = script, nil, nil
	for range script {
		m.ids = append(m.ids, rand.Text())
	}
}

// heard returns the body of the request at each step that was reached.
func (m *model) heard() []string {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	return slices.Clone(m.requests)
}

// next answers with the first step that a request does not hold yet, so that a client's own
// requests take nothing from the script. One for a title, which only in Codex has tools, gets none of it.
func (m *model) next(body string) (answer step, id string) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	i := slices.IndexFunc(m.ids, func(id string) bool { return !strings.Contains(body, id) })
	hasTools := gjson.Get(body, "tools.0").Exists() || gjson.Get(body, "input.#(tools).tools.0").Exists()
	if i < 0 || !hasTools || strings.Contains(body, "single-line task title") {
		return step{text: "{}"}, rand.Text()
	}
	if i == len(m.requests) {
		m.requests = append(m.requests, body)
	}
	return m.script[i], m.ids[i]
}

func (m *model) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	var api dialect
	switch path := r.URL.Path; {
	case err == nil && strings.HasSuffix(path, "/messages"):
		api = anthropic
	case err == nil && strings.HasSuffix(path, "/responses"):
		api = openAI
	case err == nil && strings.HasSuffix(path, ":streamGenerateContent"):
		api = google
	default:
		http.NotFound(w, r)
		return
	}
	answer, id := m.next(string(body))
	if answer.refusal != 0 {
		w.Header().Set("Content-Type", "application/json")
		w.Header().Set("X-Should-Retry", "false")
		if w.WriteHeader(answer.refusal); answer.refusal == http.StatusPaymentRequired {
			api.refusal = object{"type": "billing_error", "message": noCredit}
		}
		fmt.Fprint(w, encode(object{"type": "error", "error": api.refusal}))
		return
	}
	w.Header().Set("Content-Type", "text/event-stream")
	for _, event := range api.stream(answer, id, gjson.GetBytes(body, "model").Str) {
		if name, named := event["type"]; named {
			fmt.Fprintf(w, "event: %s\n", name)
		}
		fmt.Fprintf(w, "data: %s\n\n", encode(event))
	}
}

// dialect is one vendor's API.
type dialect struct {
	stream  func(answer step, id, model string) []object
	refusal object
}

var anthropic = dialect{
	refusal: object{"type": "rate_limit_error", "message": noQuota},
	stream: func(answer step, id, model string) []object {
		block, delta, stop := object{"type": "text", "text": ""}, object{"type": "text_delta", "text": answer.text}, "end_turn"
		if answer.tool != "" {
			block, stop = object{"type": "tool_use", "id": "toolu_" + id, "name": answer.tool, "input": object{}}, "tool_use"
			delta = object{"type": "input_json_delta", "partial_json": encode(answer.input)}
		}
		usage := object{"input_tokens": contextTokens, "output_tokens": 0}
		return []object{
			{"type": "message_start", "message": object{"id": "msg_" + id, "type": "message", "role": "assistant", "model": model, "content": []object{}, "usage": usage}},
			{"type": "content_block_start", "index": 0, "content_block": block},
			{"type": "content_block_delta", "index": 0, "delta": delta},
			{"type": "content_block_stop", "index": 0},
			{"type": "message_delta", "delta": object{"stop_reason": stop}, "usage": usage},
			{"type": "message_stop"},
		}
	},
}

var openAI = dialect{
	refusal: object{"type": "usage_limit_reached", "message": noQuota, "plan_type": "plus"},
	stream: func(answer step, id, _ string) []object {
		item := object{"type": "message", "id": "msg_" + id, "role": "assistant", "content": []object{{"type": "output_text", "text": answer.text}}}
		if answer.tool != "" {
			item = object{"type": "custom_tool_call", "call_id": "call_" + id, "name": answer.tool, "input": answer.input}
		}
		usage := object{"input_tokens": contextTokens, "output_tokens": 0, "total_tokens": contextTokens}
		return []object{
			{"type": "response.created", "response": object{"id": id}},
			{"type": "response.output_item.done", "item": item},
			{"type": "response.completed", "response": object{"id": id, "usage": usage}},
		}
	},
}

var google = dialect{
	refusal: object{"code": http.StatusTooManyRequests, "status": "RESOURCE_EXHAUSTED", "message": noQuota, "details": []object{
		{"@type": "type.googleapis.com/google.rpc.QuotaFailure", "violations": []object{{"quotaId": "RequestsPerDay"}}},
	}},
	stream: func(answer step, id, _ string) []object {
		part := object{"text": answer.text}
		if answer.tool != "" {
			part = object{"functionCall": object{"id": id, "name": answer.tool, "args": answer.input}}
		}
		return []object{{
			"candidates":    []object{{"content": object{"role": "model", "parts": []object{part}}, "finishReason": "STOP"}},
			"usageMetadata": object{"promptTokenCount": contextTokens, "totalTokenCount": contextTokens},
		}}
	},
}
