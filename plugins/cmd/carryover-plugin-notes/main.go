// Command carryover-plugin-notes keeps a folder of Markdown notes for Carryover.
package main

import (
	"os"

	"github.com/carryover/carryover/plugins/notes"
	"github.com/carryover/carryover/sdk"
)

func main() { os.Exit(sdk.Serve(notes.Plugin())) }
