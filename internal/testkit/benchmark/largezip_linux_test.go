package benchmark

import (
	"path/filepath"
	"strings"
	"testing"
)

// BenchmarkLargeZip takes an export through import, validation and signing. It needs 15 GB of disk.
func BenchmarkLargeZip(b *testing.B) {
	pam := build(b)
	for _, export := range []struct {
		name string
		chats
	}{
		{"2GB", chats{conversations: 40_000, messages: 40, answerBytes: 1800, images: 1, imageBytes: 42_000}},
		{"5GB-70000-members", chats{conversations: 7000, messages: 4, answerBytes: 1800, images: 10, imageBytes: 70_000}},
	} {
		b.Run(export.name, func(b *testing.B) {
			dir := b.TempDir()
			generate(b, filepath.Join(dir, "export.zip"), func(g generator) { export.writeZip(b, g) })
			pam.run(b, dir, "keygen -o key.pem")
			for _, line := range []string{"import export.zip -o out", "validate out",
				"sign out --key key.pem", "verify out --require-manifest"} {
				b.Run(strings.Fields(line)[0], func(b *testing.B) {
					for b.Loop() {
						pam.run(b, dir, line).report(b)
					}
				})
			}
			wantFiles(b, filepath.Join(dir, "out", "assets"), export.conversations*export.images)
		})
	}
}
