package sign_test

import (
	"bytes"
	"encoding/asn1"
	"encoding/base64"
	"fmt"
	"math/big"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/pam/pam/bundle"
	"github.com/pam/pam/internal/testkit/testenv"
	"github.com/pam/pam/sign"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// signed returns a copy of a bundle with every kind of file, signed with a new key.
func signed(t *testing.T, algorithm string) (dir string, key *sign.Key) {
	t.Helper()
	dir, key = t.TempDir(), must(sign.GenerateKey(algorithm))
	if err := os.CopyFS(dir, os.DirFS("../testdata/every-field")); err != nil {
		t.Fatal(err)
	}
	w := must(bundle.Edit(dir))
	defer w.Close()
	if err := w.Write("assets/note.txt", strings.NewReader("an attached file")); err != nil {
		t.Fatal(err)
	}
	must(sign.Sign(t.Context(), w, must(sign.ParseKey(must(key.PEM()), nil))))
	if err := w.Commit(t.Context()); err != nil {
		t.Fatal(err)
	}
	return dir, key
}

func TestEachAlgorithmVerifiesHereAndInOpenSSL(t *testing.T) {
	for _, algorithm := range sign.Algorithms() {
		t.Run(algorithm, func(t *testing.T) {
			t.Parallel()
			dir, key := signed(t, algorithm)
			b := must(bundle.Open(dir))
			defer b.Close()
			verdict := must(sign.Verify(t.Context(), b, sign.Policy{Signers: []string{key.DID()}, RequireManifest: true}))
			if !verdict.Valid || !verdict.Pinned || verdict.Algorithm != algorithm {
				t.Fatalf("%+v", verdict)
			}

			store, scratch := must(b.Store()), t.TempDir()
			value := must(base64.RawURLEncoding.DecodeString(store.Signature.Value))
			args := []string{"pkeyutl", "-verify", "-inkey", "key", "-rawin", "-in", "payload", "-sigfile", "signature"}
			if algorithm != "Ed25519" {
				args = append(args, "-digest", "sha"+algorithm[2:])
			}
			if algorithm[:2] == "ES" {
				value = asASN1(value)
			}
			payload := fmt.Appendf(nil, `{"checksum":%q,"export_date":%q,"export_id":%q,"owner_id":%q}`,
				store.Integrity.Checksum, store.ExportDate, store.ExportID, store.Owner.ID)
			for name, content := range map[string][]byte{"key": must(key.PEM()), "payload": payload, "signature": value} {
				if err := os.WriteFile(filepath.Join(scratch, name), content, 0o600); err != nil {
					t.Fatal(err)
				}
			}
			openssl := exec.Command(testenv.Program(t, "openssl"), args...)
			openssl.Dir = scratch
			if output, err := openssl.CombinedOutput(); err != nil {
				t.Errorf("openssl: %v: %s", err, output)
			}
		})
	}
}

func asASN1(joined []byte) []byte {
	half := len(joined) / 2
	return must(asn1.Marshal([]*big.Int{new(big.Int).SetBytes(joined[:half]), new(big.Int).SetBytes(joined[half:])}))
}

func TestSigningChangesNoMemory(t *testing.T) {
	dir, _ := signed(t, "Ed25519")
	checksum := func(path string) string {
		b := must(bundle.Open(path))
		defer b.Close()
		return must(b.Store()).Integrity.Checksum
	}
	if checksum(dir) != checksum("../testdata/every-field") {
		t.Error("the checksum changed")
	}
}

func TestAnyChangeToAnyFileFails(t *testing.T) {
	dir, _ := signed(t, "Ed25519")
	original := must(bundle.Open(dir))
	defer original.Close()
	fails := func(change func(*bundle.Writer) error) bool {
		w := bundle.Draft(must(bundle.Open(dir)))
		defer w.Close()
		if err := change(w); err != nil {
			t.Fatal(err)
		}
		return !must(sign.Verify(t.Context(), w.Bundle, sign.Policy{RequireManifest: true})).Valid
	}
	if fails(func(*bundle.Writer) error { return nil }) {
		t.Fatal("the unchanged bundle fails")
	}
	random := rand.New(rand.NewPCG(4, 4))
	for _, name := range original.Names() {
		content := must(original.ReadFile(name))
		last := len(bytes.TrimSpace(content)) - 1
		for round := range testenv.Rounds(200) {
			changed, at := slices.Clone(content), random.IntN(last+1)
			if round < 20 {
				at = last // Base64 has spare bits there.
			}
			for changed[at] == content[at] {
				changed[at] = "abcxyzABQg0123456789"[random.IntN(20)]
			}
			if !fails(func(w *bundle.Writer) error { return w.Write(name, bytes.NewReader(changed)) }) {
				t.Fatalf("%s verifies with %q at byte %d", name, changed[at], at)
			}
		}
		if !fails(func(w *bundle.Writer) error { return w.Remove(name) }) {
			t.Errorf("the bundle verifies without %s", name)
		}
	}
}

// testdata/signed-0.1.0.zip was written by release 0.1.0, and must always verify.
func TestAReleasedBundleStillVerifies(t *testing.T) {
	b := must(bundle.Open("../testdata/signed-0.1.0.zip"))
	defer b.Close()
	if verdict := must(sign.Verify(t.Context(), b, sign.Policy{RequireManifest: true})); !verdict.Valid {
		t.Errorf("%+v", verdict)
	}
	for _, entry := range must(b.Store()).Conversations {
		must(b.Conversation(entry))
	}
}
