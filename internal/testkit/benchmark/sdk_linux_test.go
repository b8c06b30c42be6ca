package benchmark

import (
	"os"
	"path/filepath"
	"testing"

	bt "github.com/pam/pam/internal/testkit/bundletest"
	"github.com/pam/pam/internal/testkit/testenv"
)

// BenchmarkSDK has the official Python SDK and pam each convert one ChatGPT export, and each validate the
// SDK's bundle. The ratios are the SDK's cost over pam's. Run it with -benchtime 1x.
func BenchmarkSDK(b *testing.B) {
	python := program(testenv.Python(b))
	pam, dir := build(b), b.TempDir()
	export := chats{conversations: 1000, messages: 40, answerBytes: 1800}
	generate(b, filepath.Join(dir, "conversations.json"), export.writeJSON)
	// This is all that the SDK's own command does.
	bt.Must(b, os.WriteFile(filepath.Join(dir, "sdk.py"), []byte("from portable_ai_memory.cli.main import app\napp()\n"), 0o600))

	for b.Loop() {
		for _, name := range []string{"ours", "theirs"} {
			bt.Must(b, os.RemoveAll(filepath.Join(dir, name)))
		}
		reportBeside(b, "convert", pam.run(b, dir, "import conversations.json -o ours"),
			python.run(b, dir, "sdk.py convert conversations.json -o theirs"))
		for _, name := range []string{"ours", "theirs"} {
			wantFiles(b, filepath.Join(dir, name, "conversations"), export.conversations)
		}
		reportBeside(b, "validate", pam.run(b, dir, "validate theirs"), python.run(b, dir, "sdk.py validate theirs"))
	}
}

// BenchmarkBareParse imports a ChatGPT export, and has Python only parse the same file. The ratios are Python's cost over pam's.
func BenchmarkBareParse(b *testing.B) {
	python := program(testenv.Python(b))
	pam, dir := build(b), b.TempDir()
	generate(b, filepath.Join(dir, "conversations.json"), chats{conversations: 4000, messages: 40, answerBytes: 1800}.writeJSON)
	bt.Must(b, os.WriteFile(filepath.Join(dir, "parse.py"), []byte("import json\njson.load(open('conversations.json', 'rb'))\n"), 0o600))
	for b.Loop() {
		bt.Must(b, os.RemoveAll(filepath.Join(dir, "out")))
		reportBeside(b, "import", pam.run(b, dir, "import conversations.json -o out"), python.run(b, dir, "parse.py"))
	}
}

func reportBeside(b *testing.B, job string, ours, theirs cost) {
	b.Logf("%s: pam takes %.2f s, %.2f s of CPU and %.0f MB; Python takes %.2f s, %.2f s of CPU and %.0f MB", job,
		ours.wall.Seconds(), ours.cpu.Seconds(), ours.peakMB, theirs.wall.Seconds(), theirs.cpu.Seconds(), theirs.peakMB)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(float64(theirs.wall)/float64(ours.wall), job+"-time-ratio")
	b.ReportMetric(float64(theirs.cpu)/float64(ours.cpu), job+"-cpu-ratio")
	b.ReportMetric(theirs.peakMB/ours.peakMB, job+"-memory-ratio")
}
