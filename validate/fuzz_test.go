package validate_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pam/pam/bundle"
	bt "github.com/pam/pam/internal/testkit/bundletest"
	"github.com/pam/pam/validate"
)

// A bad document gives findings, and never an error.
func FuzzBundle(f *testing.F) {
	names := []string{bundle.StoreFile, bundle.EmbeddingsFile, "conversations/move.json"}
	var seeds []string
	for _, name := range names {
		seed, err := os.ReadFile(filepath.Join("../testdata/every-field", name))
		bt.Must(f, err)
		seeds = append(seeds, string(seed))
	}
	f.Add(seeds[0], seeds[1], seeds[2])
	f.Fuzz(func(t *testing.T, store, embeddings, conversation string) {
		w := bt.Draft(t)
		for i, text := range []string{store, embeddings, conversation} {
			bt.Must(t, w.Write(names[i], strings.NewReader(text)))
		}
		_, err := validate.Bundle(t.Context(), w.Bundle, validate.Options{})
		bt.Must(t, err)
	})
}
