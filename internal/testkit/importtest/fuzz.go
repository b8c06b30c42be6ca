package importtest

import (
	"archive/zip"
	"bytes"
	"errors"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/pam/pam/bundle"
	"github.com/pam/pam/importers"
	"github.com/pam/pam/internal/testkit/mutate"
	"github.com/pam/pam/internal/testkit/testenv"
)

const (
	// changesPerSeed is how many changed copies of a seed an exhaustive test run imports.
	changesPerSeed = 8
	// maxSteps bounds the growth of a document that is copied into itself.
	maxSteps = 8
)

// Fuzz holds the named source to one rule: whatever it is given, it does not panic,
// and what it writes is valid. The seeds are the sound exports, each a txtar
// archive, that match the pattern in testdata/seeds.
func Fuzz(f *testing.F, name, pattern string) {
	options := importers.Options{Source: name, Zone: time.UTC, DateOrder: "dmy"}
	dice := rand.NewChaCha8([32]byte{})
	for _, path := range seeds(f, pattern) {
		seed, err := os.ReadFile(path)
		must(f, err)
		for range testenv.Rounds(changesPerSeed) {
			choices := make([]byte, 3*(1+mutate.StepSize))
			_, _ = dice.Read(choices) // It never fails.
			f.Add(seed, choices)
		}
	}
	f.Fuzz(func(t *testing.T, export, choices []byte) {
		files := steer(export, choices)
		defer func() {
			if t.Failed() {
				t.Logf("the export was %q", files)
			}
		}()
		w := bundle.Draft(nil)
		defer w.Close()
		if _, err := draft(t, w, options, files); err != nil && !isRefusal(err) {
			t.Fatalf("damage cost the whole import: %v", err)
		}
	})
}

func seeds(t testing.TB, pattern string) []string {
	t.Helper()
	paths, err := filepath.Glob(filepath.Join("testdata", "seeds", pattern))
	if len(paths) == 0 {
		t.Fatalf("no seed matches %s: %v", pattern, err)
	}
	return paths
}

func isRefusal(err error) bool {
	return errors.As(err, new(*importers.NothingFoundError)) || errors.As(err, new(*importers.AccountError)) ||
		errors.As(err, new(*importers.AmbiguityError))
}

// steer unpacks an export. Each change takes a byte for the file, and a step of [mutate.Steer].
func steer(export, choices []byte) Files {
	files := Files{}
	// txtar panics on a marker that has no name.
	members := txtar.Parse(bytes.ReplaceAll(export, []byte("-- --"), []byte("--_--"))).Files
	for i, member := range members {
		var steps []byte
		for rest := choices; len(rest) > mutate.StepSize && len(steps) < maxSteps*mutate.StepSize; rest = rest[1+mutate.StepSize:] {
			// The first file is the main one, and gets half of all changes.
			if target := int(rest[0]) % (2 * len(members)); target == i || i == 0 && target >= len(members) {
				steps = append(steps, rest[1:1+mutate.StepSize]...)
			}
		}
		// txtar ends each file with a line break, which one that is cut off lacks.
		name := strings.TrimRight(member.Name[:min(len(member.Name), 255)], "/")
		files[name] = string(mutate.Steer(bytes.TrimSuffix(member.Data, []byte("\n")), steps))
	}
	return files
}

// draft imports files into w, and fails the test if the result is not valid.
func draft(t testing.TB, w *bundle.Writer, options importers.Options, files Files) (*importers.Report, error) {
	t.Helper()
	options.Stdin = strings.NewReader(files.zip(t, zip.Store))
	report, err := importers.Import(t.Context(), w, []string{"-"}, options)
	if err == nil {
		wantValid(t, w.Bundle)
	}
	return report, err
}
