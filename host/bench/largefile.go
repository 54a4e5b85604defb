//go:build dev

package main

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"time"
)

// benchLargeFile shows what the search for secrets costs in a close that adds a dump of data.
func benchLargeFile(b *bench) {
	for _, layout := range []string{"pretty-printed", "on one line"} {
		plain, closed := newCodebase(b, "full", 0), newCodebase(b, "full", 10)
		took := medians(5, plain.withDump(layout, plain.committer()), closed.withDump(layout, closed.closer(b)))
		ratio("A close with a new 8 MB JSON file, "+layout, took[1], "`git add -A && git commit`", took[0], 3)
	}
}

// withDump writes a new file of JSON before each sample, and checks that it was committed.
func (c codebase) withDump(layout string, sample sampler) sampler {
	return func() time.Duration {
		name, text := fmt.Sprintf("data/dump%x.json", c.random.Uint32()), []byte("[")
		for len(text) < 8e6 {
			row := must(json.Marshal(c.dumpRow()))
			if layout == "pretty-printed" {
				row = append([]byte("\n  "), must(json.MarshalIndent(json.RawMessage(row), "  ", "  "))...)
			}
			text = append(append(text, row...), ',')
		}
		check(c.Write(name, string(text)+"{}]"))
		took := sample()
		must(c.Git("cat-file", "-e", "HEAD:"+name))
		return took
	}
}

// dumpRow has the words and the random values that make a scanner look twice, and no secret.
func (c codebase) dumpRow() map[string]any {
	random := func(n int) []byte {
		bytes := make([]byte, n)
		for i := range bytes {
			bytes[i] = byte(c.random.Uint32())
		}
		return bytes
	}
	return map[string]any{
		"id":          fmt.Sprintf("%x-%x-%x-%x-%x", random(4), random(2), random(2), random(2), random(6)),
		"key":         fmt.Sprintf("%s-%d", c.words(1), c.random.IntN(1e5)),
		"token":       c.words(1),
		"commit":      fmt.Sprintf("%x", random(20)),
		"sha256":      fmt.Sprintf("%x", random(32)),
		"integrity":   "sha512-" + base64.StdEncoding.EncodeToString(random(64)),
		"url":         fmt.Sprintf("https://api.example.com/v1/%s/%x?page=%d", c.words(1), random(8), c.random.IntN(100)),
		"description": c.words(9),
		"passed":      c.random.IntN(2) == 0,
		"created_at":  time.Unix(1.7e9+c.random.Int64N(1e7), 0).UTC(),
	}
}
