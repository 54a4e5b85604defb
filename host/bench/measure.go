//go:build dev

package main

import (
	"fmt"
	"slices"
	"time"

	"github.com/carryover/carryover/host/e2e/scratch"
)

// sampler does some work once, and returns the time of the part that counts.
type sampler func() time.Duration

// medians runs the samplers in turn, so that the machine's moods touch all
// alike, and returns the median of each. A first round warms them up.
func medians(rounds int, samplers ...sampler) []time.Duration {
	samples := make([][]time.Duration, len(samplers))
	for round := range rounds + 1 {
		for i, sample := range samplers {
			if took := sample(); round > 0 {
				samples[i] = append(samples[i], took)
			}
		}
	}
	middle := make([]time.Duration, len(samplers))
	for i := range samples {
		slices.Sort(samples[i])
		middle[i] = samples[i][rounds/2]
	}
	return middle
}

// compare prints the row of two samplers that take turns.
func compare(work string, rounds int, ours sampler, otherName string, other sampler, limit float64) {
	took := medians(rounds, ours, other)
	ratio(work, took[0], otherName, took[1], limit)
}

// timed makes a sampler of the whole of work.
func timed(work func()) sampler {
	return func() time.Duration {
		start := time.Now()
		work()
		return time.Since(start)
	}
}

// mebibytes is an amount of memory.
type mebibytes float64

// memory is the proportional set size of all of a world's processes, once
// they have been idle for three seconds. It needs Linux.
func memory(w *scratch.World) mebibytes {
	time.Sleep(3 * time.Second)
	return sum(w, "smaps_rollup", "Pss")
}

// peakMemory is the sum of the largest resident sizes that they have had.
func peakMemory(w *scratch.World) mebibytes { return sum(w, "status", "VmHWM") }

func sum(w *scratch.World, file, figure string) mebibytes {
	total := 0
	for _, process := range w.Processes() {
		total += process.Figure(file, figure)
	}
	return mebibytes(total) / 1024
}

// quantity is what a row can show.
type quantity interface {
	time.Duration | mebibytes | float64 | int
}

func show[Q quantity](value Q) string {
	switch value := any(value).(type) {
	case time.Duration:
		switch {
		case value.Abs() >= time.Second:
			return fmt.Sprintf("%.2f s", value.Seconds())
		case value.Abs() >= 10*time.Millisecond:
			return fmt.Sprintf("%.1f ms", value.Seconds()*1000)
		}
		return fmt.Sprintf("%.2f ms", value.Seconds()*1000)
	case mebibytes:
		return fmt.Sprintf("%.1f MiB", float64(value))
	case float64:
		return fmt.Sprintf("%.3f", value)
	}
	return fmt.Sprint(value)
}

// ratio prints a row whose target is that ours be at most limit times the other.
func ratio[Q quantity](work string, ours Q, otherName string, other Q, limit float64) {
	if other == 0 {
		unmeasured(work, fmt.Errorf("%s gave no figure on this system", otherName))
		return
	}
	share := float64(ours) / float64(other)
	row(work, show(ours), otherName+": "+show(other), fmt.Sprintf("%.3g", share), fmt.Sprintf("ratio ≤ %g", limit), share <= limit)
}

// atMost prints a row with an absolute target.
func atMost[Q quantity](work string, ours, limit Q) {
	row(work, show(ours), "", "", "≤ "+show(limit), ours <= limit)
}

// atLeast prints a row with an absolute target.
func atLeast[Q quantity](work string, ours, limit Q) {
	row(work, show(ours), "", "", "≥ "+show(limit), ours >= limit)
}

// unmeasured prints a row that says why it has no figure.
func unmeasured(work string, why error) {
	fmt.Printf("| %s | | not measured: %v | | | |\n", work, why)
}

func row(work, ours, other, share, target string, met bool) {
	verdict := "yes"
	if !met {
		verdict = "**no**"
	}
	fmt.Printf("| %s | %s | %s | %s | %s | %s |\n", work, ours, other, share, target, verdict)
}
