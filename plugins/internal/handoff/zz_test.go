package handoff

import (
	"github.com/carryover/carryover/plugins/internal/transcript"
	"path/filepath"
	"testing"
)

func BenchmarkReal(b *testing.B) {
	files, _ := filepath.Glob("/tmp/brief-s/real/*")
	var n int64
	var all []transcript.Transcript
	for _, f := range files {
		t, err := transcript.Open(f, transcript.Places{Workspace: "/tmp/brief-s/real"})
		if err != nil {
			b.Fatal(err)
		}
		n += t.Size
		all = append(all, t)
	}
	b.SetBytes(n)
	b.ReportAllocs()
	for b.Loop() {
		for _, t := range all {
			Read(b.Context(), t, Options{Workspace: t.Dir})
		}
	}
}
