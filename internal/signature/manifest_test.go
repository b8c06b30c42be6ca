package signature

import (
	"crypto/ed25519"
	"strings"
	"testing"

	"github.com/pam/pam/bundle"
)

func FuzzOpenManifest(f *testing.F) {
	algorithm, _ := AlgorithmNamed("Ed25519")
	key := ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize))
	w := bundle.Draft(nil)
	defer w.Close()
	signed, _, err := SignManifest(f.Context(), w.Bundle, "e-1", algorithm, key)
	if err != nil {
		f.Fatal(err)
	}
	signed = strings.TrimSpace(signed)
	f.Add(signed)
	f.Fuzz(func(t *testing.T, text string) {
		if _, err := openManifest(text, key.Public(), "e-1"); (err == nil) != (text == signed) {
			t.Errorf("got %v", err)
		}
	})
}
