// Command carryover-plugin-context serves the context plugin to Carryover.
package main

import (
	"os"

	"github.com/carryover/carryover/plugins/contextmgr"
	"github.com/carryover/carryover/sdk"
)

func main() { os.Exit(sdk.Serve(contextmgr.Plugin())) }
