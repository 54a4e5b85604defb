// Package e2e tests Carryover through its real programs.
package e2e

import (
	"os"
	"testing"

	"github.com/carryover/carryover/host/e2e/rig"
)

func TestMain(m *testing.M) { os.Exit(rig.Main(m)) }
