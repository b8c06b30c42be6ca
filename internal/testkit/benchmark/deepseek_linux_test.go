package benchmark

import (
	"archive/zip"
	"bufio"
	"os"
	"path/filepath"
	"strconv"
	"testing"

	bt "github.com/pam/pam/internal/testkit/bundletest"
)

// BenchmarkDeepSeek imports a zip whose conversations.json has over 200 MB, and fails if that takes more than 150 MB.
func BenchmarkDeepSeek(b *testing.B) {
	const conversations, messages = 5000, 20
	pam, dir := build(b), b.TempDir()
	generate(b, filepath.Join(dir, "export.zip"), func(g generator) {
		archive := zip.NewWriter(g)
		member, err := archive.Create("conversations.json")
		bt.Must(b, err)
		inner := generator{bufio.NewWriterSize(member, 1<<20), g.random}
		writeDeepSeek(inner, conversations, messages)
		bt.Must(b, inner.Flush())
		bt.Must(b, archive.Close())
	})
	archive, err := zip.OpenReader(filepath.Join(dir, "export.zip"))
	bt.Must(b, err)
	inputMB := float64(archive.File[0].UncompressedSize64) / 1e6
	bt.Must(b, archive.Close())

	for b.Loop() {
		bt.Must(b, os.RemoveAll(filepath.Join(dir, "out")))
		spent := pam.run(b, dir, "import export.zip -o out")
		spent.report(b)
		b.ReportMetric(inputMB, "input-MB")
		if inputMB < 200 || spent.peakMB > 150 {
			b.Errorf("%.0f MB were imported in %.0f MB", inputMB, spent.peakMB)
		}
	}
	wantFiles(b, filepath.Join(dir, "out", "conversations"), conversations)
}

// writeDeepSeek gives each answer a thought and a source. In every fourth conversation the last question is an edit.
func writeDeepSeek(g generator, conversations, messages int) {
	const at = `"inserted_at":"2026-05-01T18:00:00.120000+08:00"`
	g.printf("[")
	for n := range conversations {
		g.printf(`%s{"id":"chat-%d","title":"Crossing %[2]d",%s,"mapping":{"root":{"id":"root","message":null}`, ","[:min(n, 1)], n, at)
		for i := 1; i <= messages; i++ {
			parent := strconv.Itoa(i - 1)
			if i == 1 || i == messages-1 && n%4 == 0 {
				parent = "root"
			}
			g.printf(`,"%d":{"id":"%[1]d","parent":%q,"message":{"files":[],"model":"deepseek-reasoner",%s,"fragments":[`, i, parent, at)
			if i%2 == 1 {
				g.printf(`{"type":"REQUEST","content":"`)
				g.prose(150)
			} else {
				g.printf(`{"type":"SEARCH","results":[{"url":"https://example.org/%d","title":"Tides","cite_index":1,"snippet":"`, n)
				g.prose(200)
				g.printf(`"}]},{"type":"THINK","content":"`)
				g.prose(1300)
				g.printf(`"},{"type":"RESPONSE","content":"[citation:1]`)
				g.prose(1850)
			}
			g.printf(`"}]}}`)
		}
		g.printf("}}")
	}
	g.printf("]")
}
