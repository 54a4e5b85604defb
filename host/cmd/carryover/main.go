// Carryover carries a developer's work from one AI coding session to the next.
package main

import (
	"os"

	"github.com/carryover/carryover/host/internal/cli"
)

func main() { os.Exit(cli.Main()) }
