package merge_test

import (
	"math/rand/v2"
	"regexp"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/pam/pam/bundle"
	"github.com/pam/pam/internal/edit/merge"
	"github.com/pam/pam/internal/identity"
	bt "github.com/pam/pam/internal/testkit/bundletest"
	"github.com/pam/pam/internal/testkit/testenv"
	"github.com/pam/pam/schemas"
)

// forSeeds runs a law as a subtest for each seed, so that a failure names its seed.
func forSeeds(t *testing.T, law func(t *testing.T, random *rand.Rand)) {
	for seed := range testenv.Rounds[uint64](200) {
		if !t.Run("", func(t *testing.T) { law(t, rand.New(rand.NewPCG(seed, 7))) }) {
			return
		}
	}
}

func merged(t *testing.T, bundles ...*bundle.Bundle) *bundle.Writer {
	t.Helper()
	w := bt.Draft(t)
	_, err := merge.Merge(t.Context(), w, bundles, "")
	bt.Must(t, err)
	bt.Valid(t, w.Bundle)
	return w
}

func storeOf(t *testing.T, b *bundle.Bundle) *schemas.Store {
	t.Helper()
	store, err := b.Store()
	bt.Must(t, err)
	return store
}

func memoriesOf(t *testing.T, b *bundle.Bundle) map[string]*schemas.Memory {
	t.Helper()
	byID := map[string]*schemas.Memory{}
	for _, m := range storeOf(t, b).Memories {
		byID[m.ID] = &m
	}
	return byID
}

var renewed = regexp.MustCompile(`"export_(id|date)": "[^"]*"`)

func sameFiles(t *testing.T, a, b *bundle.Bundle) {
	t.Helper()
	if diff := cmp.Diff(renewed.ReplaceAllString(bt.Text(t, a), ""), renewed.ReplaceAllString(bt.Text(t, b), "")); diff != "" {
		t.Fatal(diff)
	}
}

func randomBundles(t *testing.T, random *rand.Rand) (bundles []*bundle.Bundle) {
	for range 2 + random.IntN(2) {
		bundles = append(bundles, randomContents(random).Open(t).Bundle)
	}
	return bundles
}

func TestOrderDoesNotMatter(t *testing.T) {
	forSeeds(t, func(t *testing.T, random *rand.Rand) {
		bundles := randomBundles(t, random)
		first := merged(t, bundles...)
		slices.Reverse(bundles)
		sameFiles(t, first.Bundle, merged(t, bundles...).Bundle)
	})
}

func TestMergingTwiceChangesNothing(t *testing.T) {
	forSeeds(t, func(t *testing.T, random *rand.Rand) {
		bundles := randomBundles(t, random)
		once := merged(t, bundles...)
		sameFiles(t, once.Bundle, merged(t, once.Bundle, pick(random, bundles...)).Bundle)

		before := bt.Text(t, once.Bundle)
		_, err := merge.Merge(t.Context(), once, bundles, "")
		bt.Must(t, err)
		if bt.Text(t, once.Bundle) != before {
			t.Fatal(cmp.Diff(before, bt.Text(t, once.Bundle)))
		}
	})
}

func TestNothingIsDeletedAndOneTextIsActiveOnce(t *testing.T) {
	forSeeds(t, func(t *testing.T, random *rand.Rand) {
		bundles := randomBundles(t, random)
		result := memoriesOf(t, merged(t, bundles...).Bundle)
		for _, b := range bundles {
			for id, was := range memoriesOf(t, b) {
				switch is := result[id]; {
				case is == nil:
					t.Fatalf("%s is gone", id)
				case was.Status == schemas.StatusRetracted && is.Status != was.Status:
					t.Fatalf("%s was retracted, and is %s", id, is.Status)
				case !was.Exportable() && is.Exportable():
					t.Fatalf("%s has become exportable", id)
				}
			}
		}
		active := map[string]string{}
		for id, m := range result {
			if key := identity.Scope(m) + m.ContentHash; m.Active() && active[key] != "" {
				t.Fatalf("%s and %s are both active", id, active[key])
			} else if m.Active() {
				active[key] = id
			}
		}
	})
}

func TestADiffMergedIntoOldGivesNew(t *testing.T) {
	forSeeds(t, func(t *testing.T, random *rand.Rand) {
		old, now := randomContents(random).Open(t).Bundle, randomContents(random).Open(t).Bundle
		delta := incrementAt(t, old, now, time.Now(), true)
		was, want, got := memoriesOf(t, old), memoriesOf(t, now), memoriesOf(t, merged(t, old, delta).Bundle)
		for id := range want {
			if got[id] == nil {
				t.Fatalf("%s is missing", id)
			}
		}
		for id, m := range got {
			if want[id] == nil || was[id] != nil && was[id].Status == schemas.StatusRetracted {
				if m.Status != schemas.StatusRetracted {
					t.Fatalf("%s should be retracted, and is %s", id, m.Status)
				}
			} else if fields := (merge.Change{Old: want[id], New: m}).Fields(); fields != nil {
				t.Fatalf("%s differs in %s", id, fields)
			}
		}
	})
}
