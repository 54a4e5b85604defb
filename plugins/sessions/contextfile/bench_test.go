package contextfile

import (
	"fmt"
	"strings"
	"testing"
)

// BenchmarkSync measures a sync that finds two files of the given size in step.
func BenchmarkSync(b *testing.B) {
	for _, size := range []int{2 << 10, 25 << 10, 1 << 20} {
		b.Run(fmt.Sprint(size>>10, "KiB"), func(b *testing.B) {
			files := map[string]string{}
			for _, name := range all[:2] {
				var text strings.Builder
				for i := 0; text.Len() < size; i++ {
					fmt.Fprintf(&text, "## Topic %d\n\nRules of %s for the API key store:\n\n- Run `make check-%[1]d` before a commit\n- Keep part %[1]d of %[2]s small\n\n", i, name)
				}
				files[name] = text.String()
			}
			p := projectIn(b, b.TempDir(), files)
			p.sync(session)
			for b.Loop() {
				_, err := Sync(b.Context(), p.root, p.Options)
				p.must(err)
			}
		})
	}
}
