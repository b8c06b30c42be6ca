package benchmark

import (
	"path/filepath"
	"strings"
	"testing"
)

// BenchmarkOversized imports an export whose second conversation has 1 GB, and fails if refusing that takes as much memory.
func BenchmarkOversized(b *testing.B) {
	const megabytes = 1000
	pam, dir := build(b), b.TempDir()
	generate(b, filepath.Join(dir, "conversations.json"), func(g generator) {
		g.printf(`[{"id":"small","mapping":{`)
		chats{}.writeNode(g, 0, 0, 1_690_000_000)
		g.printf(`}},{"id":"large","mapping":{`)
		chats{}.writeNode(g, 1, 0, 1_690_001_000)
		g.printf(`},"title":"`)
		for range megabytes {
			g.printf("%s", strings.Repeat("x", 1e6))
		}
		g.printf(`"}]`)
	})
	for b.Loop() {
		spent := pam.runExpecting(b, dir, "import chatgpt conversations.json -o out", 1)
		spent.report(b)
		if spent.peakMB >= megabytes {
			b.Errorf("refusing it took %.0f MB", spent.peakMB)
		}
	}
	wantFiles(b, filepath.Join(dir, "out", "conversations"), 1)
}
