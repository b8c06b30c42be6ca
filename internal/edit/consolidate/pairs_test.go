package consolidate

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/pam/pam/internal/testkit/bundletest"
	"github.com/pam/pam/internal/testkit/llamatest"
	"github.com/pam/pam/internal/testkit/testenv"
	"github.com/pam/pam/schemas"
)

type labelledPair struct{ label, a, b string }

func labelledPairs(t *testing.T) (pairs []labelledPair) {
	t.Helper()
	data, err := os.ReadFile("testdata/pairs.tsv")
	bundletest.Must(t, err)
	for line := range strings.Lines(string(data)) {
		if !strings.HasPrefix(line, "#") {
			fields := strings.Split(strings.TrimSpace(line), "\t")
			pairs = append(pairs, labelledPair{fields[0], fields[1], fields[2]})
		}
	}
	return pairs
}

type outcomes struct{ Folded, Related, Flagged, Apart int }

func (p labelledPair) run(t *testing.T, embeddings ...schemas.Embedding) *Result {
	t.Helper()
	return run(t, storeOf(memory("a", p.a), memory("b", p.b)), time.Time{}, embeddings...)
}

func confusion(t *testing.T, consolidate func(labelledPair) *Result) map[string]outcomes {
	t.Helper()
	got := map[string]outcomes{}
	for _, pair := range labelledPairs(t) {
		row, result := got[pair.label], consolidate(pair)
		switch {
		case result.Folded > 0:
			row.Folded++
		case result.Flagged > 0:
			row.Flagged++
		case result.Related > 0:
			row.Related++
		default:
			row.Apart++
		}
		got[pair.label] = row
		t.Logf("%s: folded %d, related %d, flagged %d: %.50s | %.50s", pair.label, result.Folded, result.Related, result.Flagged,
			pair.a, pair.b)
	}
	t.Logf("in all: %+v", got)
	return got
}

// The tables are those in docs/reference/consolidating.md.
func TestConfusionTable(t *testing.T) {
	got := confusion(t, func(pair labelledPair) *Result { return pair.run(t) })
	want := map[string]outcomes{
		"duplicate":     {Folded: 23, Related: 2, Apart: 5},
		"related":       {Related: 23, Apart: 5},
		"contradictory": {Related: 5, Flagged: 39, Apart: 4},
		"unrelated":     {Apart: 22},
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestConfusionTableWithARealModel(t *testing.T) {
	testenv.Slow(t)
	embed := llamatest.Embedder(t)
	embedded := func(id, text string) schemas.Embedding { return embedding(id, embed(text)[0]...) }
	// Archived memories take no part, but show the model's baseline, as the rest of a bundle would.
	var others []schemas.Memory
	var embeddings []schemas.Embedding
	for i, pair := range labelledPairs(t) {
		if pair.label == "unrelated" {
			id := fmt.Sprint("other", i)
			others = append(others, memory(id, pair.a, bundletest.Status(schemas.StatusArchived)))
			embeddings = append(embeddings, embedded(id, pair.a))
		}
	}
	got := confusion(t, func(pair labelledPair) *Result {
		store := storeOf(append(slices.Clone(others), memory("a", pair.a), memory("b", pair.b))...)
		return run(t, store, time.Time{}, append(slices.Clone(embeddings), embedded("a", pair.a), embedded("b", pair.b))...)
	})
	want := map[string]outcomes{
		"duplicate":     {Folded: 24, Related: 4, Apart: 2},
		"related":       {Related: 24, Apart: 4},
		"contradictory": {Related: 8, Flagged: 39, Apart: 1},
		"unrelated":     {Apart: 22},
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestOnlyDuplicatesFoldEvenWithIdenticalEmbeddings(t *testing.T) {
	folded := 0
	for _, pair := range labelledPairs(t) {
		with := pair.run(t, embedding("a", 1, 2, 3), embedding("b", 1, 2, 3)).Folded
		folded += with
		if pair.label != "duplicate" && with+pair.run(t).Folded > 0 {
			t.Errorf("folded the %s pair %q and %q", pair.label, pair.a, pair.b)
		}
	}
	if folded != 25 {
		t.Errorf("folded %d duplicates, want 25", folded)
	}
}
