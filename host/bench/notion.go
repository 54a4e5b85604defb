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

func init() { suites["notion"] = benchNotion }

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
	if arrived := len(notion.Lines(page)); arrived != paragraphs {
		check(fmt.Errorf("%d of %d paragraphs arrived", arrived, paragraphs))
	}
	atMost("Write requests for 1,000 paragraphs to a Notion page", notion.Writes(), 10)

	server := b.serve(withSink(), "bench")
	for _, unclosed := range []string{"[a](", "*a_ ", "[a]\n"} {
		sending := func(size int) func() time.Duration {
			text := strings.Repeat(unclosed, size/len(unclosed))
			return timed(func() {
				must(server.Call("create_notion_entry", wire.Args{"markdownContent": text, "pageId": notion.AddPage()}))
			})
		}
		took := medians(3, sending(160_000), sending(16_000))
		ratio(fmt.Sprintf("Send 160 KB of `%q` to Notion", unclosed), took[0], "16 KB", took[1], 12)
	}

	notion.Close()
	closes := func(w *scratch.World, want string) func() time.Duration {
		server, count := b.serve(w, "bench"), 0
		return timed(func() {
			count++
			result := must(server.Call("end_session", wire.Args{"conversationSummary": fmt.Sprint("Finished step ", count)}))
			if !strings.Contains(result, want) {
				check(fmt.Errorf("the close lacks %s: %s", want, result))
			}
		})
	}
	took := medians(21, closes(withSink(), `"status":"queued"`), closes(b.world(), `"success":true`))
	atMost("Added to a warm close by a sink that refuses connections", took[0]-took[1], 50*time.Millisecond)
}
