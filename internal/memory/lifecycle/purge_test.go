package lifecycle_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/pam/pam/internal/identity"
	"github.com/pam/pam/internal/memory/lifecycle"
	bt "github.com/pam/pam/internal/testkit/bundletest"
	"github.com/pam/pam/schemas"
)

func joinAll(stores ...*schemas.Store) *schemas.Store {
	joined, _ := lifecycle.Join(stores, true, time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC))
	return joined
}

func TestTwoPurgesOfOneTextShareNoHash(t *testing.T) {
	m := bt.Memory("a", "Birthday: 1971-02-03", func(m *schemas.Memory) {
		m.Metadata.Attribute, m.Metadata.Value = identity.BirthDate, "1971-02-03"
		m.Metadata.ImportedHash = schemas.ContentHash("Born in 1971")
	})
	first, _ := identity.TombstoneOf(new(purged(m)))
	second := string(purged(m).Metadata.Extra[identity.TombstoneKey])
	for _, hash := range []string{
		string(first.Salt), first.Keys[0], first.Phrases[0].Hash, first.Hashes[0], first.Fields[0], first.Documents[0],
	} {
		if strings.Contains(second, hash) {
			t.Errorf("both have %q", hash)
		}
	}
}

func TestJoinedPurgesRecogniseBothWordings(t *testing.T) {
	a, b := storeOf(purged(bt.Memory("a", "Has gout."))), storeOf(purged(bt.Memory("a", "Has a sore toe.")))
	c := storeOf(bt.Memory("twin", "User has gout"), bt.Memory("wrap", "Limps, and has a sore toe."))
	joined := joinAll(a, b, c)
	for _, again := range []*schemas.Store{joinAll(c, b, a), joinAll(joined, a, c)} {
		for i := range joined.Memories {
			bt.Equal(t, lifecycle.Same(&again.Memories[i], &joined.Memories[i]), true)
		}
	}
	bt.Equal(t, []string{joined.Memories[1].Content, joined.Memories[2].Content}, []string{"[purged]", "Limps, and [withheld]."})
	for _, text := range []string{"Has gout.", "Has a sore toe."} {
		bt.Equal(t, lifecycle.ErasedIn(joinAll(a, b)).HasMemory(new(bt.Memory("new", text))), true)
	}
}

func TestAJoinSparesWhatAPurgeLeft(t *testing.T) {
	left := bt.Memory("b", "Limps, and has gout.")
	joined := joinAll(storeOf(purged(bt.Memory("a", "Has gout.")), left), storeOf(left))
	bt.Equal(t, joined.Memories[1].Content, left.Content)
}

func TestPurgedWordsDoNotArriveInsideAnotherMemory(t *testing.T) {
	left := bt.Memory("left", "Says he has gout.")
	store := storeOf(purged(bt.Memory("a", "Has gout.")), left)
	absorb := func() lifecycle.Outcome {
		var batch lifecycle.Batch
		for _, m := range []schemas.Memory{left, bt.Memory("b", "Limps, and HAS GOUT."), bt.Memory("c", "Has gout!", bt.Project("Novel"))} {
			batch.Add(lifecycle.Sighting{Memory: m})
		}
		return batch.Absorb(store, time.Time{})
	}
	bt.Equal(t, absorb(), lifecycle.Outcome{Added: 1, Unchanged: 1, Refused: 1, Scrubbed: 1})
	bt.Equal(t, absorb(), lifecycle.Outcome{Unchanged: 2, Refused: 1, Scrubbed: 1})
	bt.Equal(t, []string{store.Memories[1].Content, store.Memories[2].Content}, []string{left.Content, "Limps, and [withheld]."})
}

func BenchmarkRecogniseAmong500Purged(b *testing.B) {
	store := storeOf()
	for i := range 500 {
		store.Memories = append(store.Memories, purged(bt.Memory(fmt.Sprint(i), fmt.Sprint("Keeps hive ", i))))
	}
	erased, m := lifecycle.ErasedIn(store), bt.Memory("new", "Rows on the lake every Sunday morning.")
	for b.Loop() {
		if erased.HasMemory(&m) || erased.QuotedIn(&m) {
			b.Fatal("it was never purged")
		}
	}
}
