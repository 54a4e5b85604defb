package e2e

import (
	"bytes"
	"encoding/binary"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/carryover/carryover/host/e2e/rig"
)

// A kill may come between any two steps, so each name that a start uses,
// however briefly, must be one that the next host sweeps.
func TestEveryTemporaryFolderOfAStartIsSweptAfterAKill(t *testing.T) {
	w := withProbe(t, "probe")
	names := namesAppearing(w, w.Temp, func() { w.OK("probe", "--act", "show") })
	if len(names) == 0 {
		t.Fatal("no socket folder was seen")
	}
	for _, name := range names {
		w.Must(os.Mkdir(filepath.Join(w.Temp, name), 0o700))
	}
	w.OK("tools")
	if left, _ := os.ReadDir(w.Temp); len(left) > 0 {
		t.Errorf("%v is left in the temporary folder", left)
	}
}

// namesAppearing lists what is created in dir, or renamed into it, during work.
func namesAppearing(w *rig.World, dir string, work func()) (names []string) {
	watch, err := syscall.InotifyInit1(syscall.IN_CLOEXEC | syscall.IN_NONBLOCK)
	w.Must(err)
	defer syscall.Close(watch)
	_, err = syscall.InotifyAddWatch(watch, dir, syscall.IN_CREATE|syscall.IN_MOVED_TO)
	w.Must(err)
	work()
	buffer := make([]byte, 1<<16)
	n, err := syscall.Read(watch, buffer)
	w.Must(err)
	for events := bytes.NewBuffer(buffer[:n]); events.Len() > 0; {
		var event struct{ Watch, Mask, Cookie, NameLength uint32 }
		w.Must(binary.Read(events, binary.NativeEndian, &event))
		names = append(names, strings.TrimRight(string(events.Next(int(event.NameLength))), "\x00"))
	}
	return names
}
