//go:build dev

package main

import (
	"fmt"
	"strings"
	"time"

	"github.com/carryover/carryover/host/e2e/scratch"
	"github.com/carryover/carryover/host/e2e/wire"
	"github.com/carryover/carryover/plugins/notion/notiontest"
)

func benchNotion(b *bench) {
	notion := notiontest.Start()
	b.cleanups = append(b.cleanups, notion.Close)
	page := notion.AddPage()
	withSink := func() *scratch.World {
		w := b.world()
		w.Env = append(w.Env, "CARRYOVER_NOTION_BASE_URL="+notion.URL, "NOTION_API_TOKEN="+notion.Token, "NOTION_PAGE_ID="+page)
		return w
	}

	const paragraphs = 1000
	document := strings.Repeat("A paragraph with **bold** words and a [link](https://example.com).\n\n", paragraphs)
	must(b.serve(withSink(), "bench").Call("create_notion_entry", wire.Args{"markdownContent": document}))
	expectCount("paragraphs that arrived", len(notion.Lines(page)), paragraphs)
	atMost("Write requests for 1,000 paragraphs to a Notion page", notion.Writes(), 10)

	server := b.serve(withSink(), "bench")
	for _, unclosed := range []string{"[a](", "*a_ ", "[a]\n"} {
		sending := func(size int) sampler {
			text := strings.Repeat(unclosed, size/len(unclosed))
			return timed(func() {
				must(server.Call("create_notion_entry", wire.Args{"markdownContent": text, "pageId": notion.AddPage()}))
			})
		}
		compare(fmt.Sprintf("Send 160 KB of `%q` to Notion", unclosed), 3, sending(160_000), "16 KB", sending(16_000), 12)
	}

	notion.Close()
	closes := func(w *scratch.World, want string) sampler {
		server, count := b.serve(w, "bench"), 0
		return timed(func() {
			count++
			mustHold(must(server.Call("end_session", wire.Args{"conversationSummary": fmt.Sprint("Finished step ", count)})), want)
		})
	}
	took := medians(21, closes(withSink(), `"status":"queued"`), closes(b.world(), `"success":true`))
	atMost("Added to a warm close by a sink that refuses connections", took[0]-took[1], 50*time.Millisecond)
}
