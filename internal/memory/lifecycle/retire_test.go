package lifecycle_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/pam/pam/internal/memory/lifecycle"
	bt "github.com/pam/pam/internal/testkit/bundletest"
	"github.com/pam/pam/schemas"
)

func TestAReplacedMemoryEndsAndCanBeReopened(t *testing.T) {
	for day, end := range map[string]schemas.Timestamp{"2025-06-01": "2025-06-01T10:00:00Z", "2024-01-01": "2026-05-01T12:00:00Z"} {
		store := storeOf(bt.Memory("a", "Rows."), bt.Memory("b", "Sculls.", bt.On(day)))
		judge, old := lifecycle.NewJudge(store, spokenAt), &store.Memories[0]
		judge.Replace(old, &store.Memories[1])
		bt.Equal(t, summary(store), "a superseded Rows.; b active Sculls.")
		bt.Equal(t, old.Temporal.SupersededBy, "b")
		bt.Equal(t, old.Temporal.ValidUntil, end)
		before := &schemas.Store{Memories: slices.Clone(store.Memories), Relations: slices.Clone(store.Relations)}

		judge.Reopen(old)
		bt.Equal(t, judge.InUse(old), true)
		bt.Equal(t, old.Temporal.ValidUntil, "")
		bt.Equal(t, len(store.Relations), 0)
		bt.Equal(t, summary(joinAll(before, store)), "a active Rows.; b active Sculls.")
	}
}

func TestWhatCannotReplaceAMemory(t *testing.T) {
	store := storeOf(bt.Memory("a", "Rows."), bt.Memory("b", "The user rows"), bt.Memory("c", "Sails."), bt.Memory("d", "Swims."))
	judge := lifecycle.NewJudge(store, spokenAt)
	keeper, duplicate, archived, other := &store.Memories[0], &store.Memories[1], &store.Memories[2], &store.Memories[3]
	judge.Fold(duplicate, keeper)
	judge.Archive(archived)
	bt.Equal(t, summary(store), "a active Rows.; b superseded The user rows; c archived Sails.; d active Swims.")
	bt.Equal(t, duplicate.Temporal.ValidUntil, "")
	for successor, want := range map[*schemas.Memory]string{keeper: "itself", duplicate: "cycle", archived: "retired", other: "<nil>"} {
		if got := fmt.Sprint(judge.CanReplace(keeper, successor)); !strings.Contains(got, want) {
			t.Errorf("%s: got %q, want %q in it", successor.ID, got, want)
		}
	}
}

func TestARestoredMemoryIsNewAndOutlastsTheRetraction(t *testing.T) {
	old := lifecycle.Retraction(bt.Memory("a", "Rows.", saidIn("c"), bt.Project("Boat"), bt.Private), "2025-04-01T00:00:00Z")
	store := storeOf(old)
	m := *lifecycle.Restore(store, old, spokenAt).Memory
	bt.Equal(t, store.Memories[0].Status, schemas.StatusRetracted)
	bt.Equal(t, []string{m.Content, m.Metadata.Project, m.Provenance.ConversationRef}, []string{"Rows.", "Boat", "c"})
	bt.Equal(t, m.Exportable(), false)
	bt.Equal(t, lifecycle.Restore(store, old, spokenAt).Added, false)
	bt.Equal(t, len(store.Relations), 1)
	r := store.Relations[0]
	bt.Equal(t, []string{r.From, string(r.Type), r.To}, []string{m.ID, "derived_from", "a"})
	wantCurrent(t, joinAll(storeOf(old), storeOf(m)), "Rows.")
}

func idsOf(memories []*schemas.Memory) (ids []string) {
	for _, m := range memories {
		ids = append(ids, m.ID)
	}
	return ids
}

func TestTwinsHaveTheSameWordsInTheSameScope(t *testing.T) {
	store := storeOf(bt.Memory("a", "Rows."), bt.Memory("b", "The user rows", from("claude")),
		bt.Memory("c", "Rows.", retracted), bt.Memory("d", "Rows.", bt.Project("Boat")), bt.Memory("e", "Sails."))
	bt.Equal(t, idsOf(lifecycle.Twins(store)(&store.Memories[0])), []string{"b"})
}
