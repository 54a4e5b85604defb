package scratch

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// Process is a living process of a world.
type Process struct {
	PID, Parent int
	// Name is the base name of its program.
	Name string
}

// Processes lists those that have this world's HOME. It needs Linux's /proc,
// and elsewhere finds none.
func (w *World) Processes() []Process {
	var processes []Process
	folders, _ := filepath.Glob("/proc/[0-9]*")
	for _, folder := range folders {
		// A process may end at any moment, and then has no environment.
		environ, _ := os.ReadFile(folder + "/environ")
		if !slices.Contains(strings.Split(string(environ), "\x00"), "HOME="+w.UserHome) {
			continue
		}
		program, _ := os.Readlink(folder + "/exe")
		process := Process{Name: filepath.Base(program)}
		process.PID, _ = strconv.Atoi(filepath.Base(folder))
		process.Parent = process.Figure("status", "PPid")
		processes = append(processes, process)
	}
	return processes
}

// Figure reads a number from a file under /proc/<pid>, such as Pss from
// smaps_rollup or VmHWM from status, both in KiB. It is 0 when there is none.
func (p Process) Figure(file, name string) int {
	text, _ := os.ReadFile(filepath.Join("/proc", strconv.Itoa(p.PID), file))
	_, rest, _ := bytes.Cut(text, []byte("\n"+name+":"))
	number, _ := strconv.Atoi(string(append(bytes.Fields(rest), nil)[0]))
	return number
}

// Kill ends the process as a crash would.
func (p Process) Kill() {
	if process, err := os.FindProcess(p.PID); err == nil {
		_ = process.Kill() // it may have ended by itself
	}
}
