//go:build dev && linux

// Package realclients runs the makers' own agents against a scripted model,
// in a network that has only loopback. `make test-clients` starts it.
package realclients

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/carryover/carryover/host/e2e/rig"
	"github.com/carryover/carryover/host/e2e/scratch"
)

// offline is set in the process that has no network.
const offline = "CARRYOVER_TEST_OFFLINE"

func TestMain(m *testing.M) {
	if os.Getenv(offline) == "" {
		os.Exit(report(runOffline()))
	}
	if err := raiseLoopback(); err != nil {
		os.Exit(report(err))
	}
	os.Exit(rig.Main(m))
}

func report(err error) (status int) {
	if err == nil {
		return 0
	}
	fmt.Fprintln(os.Stderr, err)
	return 1
}

// runOffline does all that needs the network, and runs the tests in a namespace that has none.
func runOffline() error {
	folder := os.Getenv("CARRYOVER_TEST_CLIENTS")
	if folder == "" {
		cache, err := os.UserCacheDir()
		if err != nil {
			return err
		}
		folder = filepath.Join(cache, "carryover-test-clients")
	}
	// The pinned programs come before any that the machine has.
	var pinned, path string
	for _, a := range agents {
		bin, withNode, err := scratch.Install(folder, a.release, 22)
		if err != nil {
			return err
		}
		pinned, path = pinned+bin+":", withNode
	}
	bin, err := os.MkdirTemp("", "carryover-bin-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(bin)
	if err := scratch.Build(bin, scratch.Programs...); err != nil {
		return err
	}

	tests := exec.Command(os.Args[0], os.Args[1:]...)
	tests.Env = append(os.Environ(), offline+"=1", "CARRYOVER_TEST_BIN="+bin, "PATH="+pinned+path)
	tests.Stdout, tests.Stderr = os.Stdout, os.Stderr
	tests.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags:  syscall.CLONE_NEWUSER | syscall.CLONE_NEWNET,
		UidMappings: []syscall.SysProcIDMap{{HostID: os.Getuid(), Size: 1}},
		GidMappings: []syscall.SysProcIDMap{{HostID: os.Getgid(), Size: 1}},
	}
	if err := tests.Start(); err != nil {
		return fmt.Errorf("make a network namespace, for which user namespaces must be allowed: %w", err)
	}
	return tests.Wait()
}

func raiseLoopback() error {
	request, err := unix.NewIfreq("lo")
	if err != nil {
		return err
	}
	socket, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM, 0)
	if err != nil {
		return err
	}
	request.SetUint16(unix.IFF_UP)
	return errors.Join(unix.IoctlIfreq(socket, unix.SIOCSIFFLAGS, request), unix.Close(socket))
}
