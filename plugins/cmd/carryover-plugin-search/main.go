// Command carryover-plugin-search is Carryover's search plugin. The host starts it.
package main

import (
	"os"

	"github.com/carryover/carryover/plugins/search"
	"github.com/carryover/carryover/sdk"
)

func main() { os.Exit(sdk.Serve(search.Plugin())) }
