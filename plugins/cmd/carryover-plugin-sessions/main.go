// Command carryover-plugin-sessions closes and resumes sessions. The host runs it.
package main

import (
	"os"

	"github.com/carryover/carryover/plugins/sessions"
	"github.com/carryover/carryover/sdk"
)

func main() { os.Exit(sdk.Serve(sessions.Plugin())) }
