package lifecycle_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/pam/pam/internal/memory/lifecycle"
	bt "github.com/pam/pam/internal/testkit/bundletest"
	"github.com/pam/pam/schemas"
)

func city(name, day string, changes ...func(*schemas.Memory)) schemas.Memory {
	value := func(m *schemas.Memory) { m.Metadata.Value = name }
	return bt.Memory(name+day, "City: "+name, append(changes, bt.Attribute("city"), value, bt.On(day))...)
}

func storeOf(memories ...schemas.Memory) *schemas.Store { return &schemas.Store{Memories: memories} }

func TestSettleKeepsAnEarlierEnd(t *testing.T) {
	until := func(at schemas.Timestamp) func(*schemas.Memory) {
		return func(m *schemas.Memory) { m.Temporal.ValidUntil = at }
	}
	store := storeOf(city("Riga", "2020-01-01", until("2020-06-01T00:00:00Z")),
		city("Tartu", "2021-01-01", until("2030-01-01T00:00:00Z")), city("Turku", "2022-01-01"))
	bt.Equal(t, lifecycle.Settle(store, spokenAt), 2)
	bt.Equal(t, store.Memories[0].Temporal.ValidUntil, "2020-06-01T00:00:00Z")
	bt.Equal(t, store.Memories[1].Temporal.ValidUntil, store.Memories[2].Temporal.CreatedAt)
	wantCurrent(t, store, "City: Turku")
}

func TestARetractedValueClosesNoOther(t *testing.T) {
	store := storeOf(city("Riga", "2020-01-01"), city("Tartu", "2021-01-01", bt.Status(schemas.StatusRetracted)))
	lifecycle.Settle(store, spokenAt)
	wantCurrent(t, store, "City: Riga")
}

func TestSettlePassesOverEqualAndLessTrustedValues(t *testing.T) {
	store := storeOf(city("Riga", "2020-01-01", bt.Authoritative), city("Riga", "2020-02-01", bt.Authoritative),
		city("Tartu", "2021-01-01"), city("Turku", "2022-01-01", bt.Authoritative))
	lifecycle.Settle(store, spokenAt)
	for _, m := range store.Memories[:3] {
		bt.Equal(t, m.Temporal.SupersededBy, store.Memories[3].ID)
	}
}

func TestSettleHeedsAnotherToolsRelation(t *testing.T) {
	store := storeOf(city("Riga", "2020-01-01"), city("Tartu", "2021-01-01"))
	store.Relations = []schemas.Relation{{ID: "r1", From: store.Memories[0].ID, To: store.Memories[1].ID, Type: schemas.Supersedes}}
	bt.Equal(t, lifecycle.Settle(store, spokenAt), 0)
}

func TestJoinKeepsARetractedValueOutInAnotherWording(t *testing.T) {
	reworded := city("Riga", "2021-01-01")
	reworded.Content = "Home town: Riga"
	reworded.ContentHash = schemas.ContentHash(reworded.Content)
	joined, _ := lifecycle.Join([]*schemas.Store{storeOf(city("Riga", "2020-01-01", bt.Status(schemas.StatusRetracted))),
		storeOf(reworded)}, true, spokenAt)
	wantCurrent(t, joined)
}

func BenchmarkSettle(b *testing.B) {
	for _, shape := range []string{"distinct", "equal", "undated"} {
		for _, size := range []int{10_000, 100_000} {
			values := make([]schemas.Memory, size)
			for i := range values {
				m := &values[i]
				*m = city(fmt.Sprint("Town ", i), "2020-01-01")
				m.Temporal.CreatedAt = schemas.NewTimestamp(time.Unix(int64(i), 0))
				m.Metadata.DateUnknown = shape == "undated"
				if shape == "equal" {
					m.Metadata.Value = "Riga"
				}
			}
			b.Run(fmt.Sprint(shape, "/", size), func(b *testing.B) {
				for b.Loop() {
					lifecycle.Settle(storeOf(slices.Clone(values)...), spokenAt)
				}
			})
		}
	}
}
