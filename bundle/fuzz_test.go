package bundle

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pam/pam/schemas"
)

// A journal may come with someone else's bundle.
func FuzzJournal(f *testing.F) {
	f.Add(`[{"name":"sub/a","staged":"1"},{"name":"b"}]`)
	f.Add(`[{"name":"../outside"},{"name":".git/HEAD","staged":"1"}]`)
	f.Fuzz(func(t *testing.T, journal string) {
		dir, kept := filepath.Join(t.TempDir(), "b"), []string{"../outside", ".git/HEAD"}
		for name, content := range map[string]string{kept[0]: "kept", kept[1]: "kept", pendingDir + "/1": "new", journalFile: journal} {
			must(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o700))
			must(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600))
		}
		if b, err := Open(dir); err == nil {
			must(t, b.Close())
		}
		for _, name := range kept {
			if content, err := os.ReadFile(filepath.Join(dir, name)); string(content) != "kept" {
				t.Errorf("%s has %q, %v", name, content, err)
			}
		}
	})
}

// Whatever is read as a document can be written, and then read again.
func FuzzDocuments(f *testing.F) {
	for _, name := range []string{StoreFile, EmbeddingsFile, "conversations/move.json"} {
		seed, err := os.ReadFile(filepath.Join("../testdata/every-field", name))
		if err != nil {
			f.Fatal(err)
		}
		f.Add(string(seed))
	}
	f.Fuzz(func(t *testing.T, text string) {
		w := Draft(nil)
		defer w.Close()
		const chat = "conversations/a.json"
		for _, name := range []string{StoreFile, EmbeddingsFile, chat} {
			must(t, w.Write(name, strings.NewReader(text)))
		}
		if embeddings, err := w.Embeddings(); err == nil && w.WriteEmbeddings(embeddings) == nil {
			must(t, w.EachEmbedding(func(schemas.Embedding) error { return nil }))
		}
		if c, err := decode[schemas.Conversation](w.Bundle, chat); err == nil && w.WriteConversation(chat, c) == nil {
			_, err := decode[schemas.Conversation](w.Bundle, chat)
			must(t, err)
		}
		store, err := w.Store()
		if err == nil {
			_, err = w.WriteStore(store)
		}
		if err == nil {
			_, err := w.Store()
			must(t, err)
		}
	})
}
