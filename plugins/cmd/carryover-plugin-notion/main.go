// Command carryover-plugin-notion sends sessions and documents to Notion.
package main

import (
	"os"

	"github.com/carryover/carryover/plugins/notion"
	"github.com/carryover/carryover/sdk"
)

func main() { os.Exit(sdk.Serve(notion.Plugin())) }
