package process

import (
	"runtime/debug"
	"time"
)

// idleAfter is how long a process is quiet before it gives memory back.
const idleAfter = time.Second

// TrimWhenIdle returns free memory to the system whenever idleAfter has passed
// since the last call of used. Go would take minutes, and a server mostly waits.
func TrimWhenIdle() (used func()) {
	timer := time.AfterFunc(idleAfter, debug.FreeOSMemory)
	return func() { timer.Reset(idleAfter) }
}
