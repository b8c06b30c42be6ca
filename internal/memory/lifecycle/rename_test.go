package lifecycle_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/pam/pam/internal/memory/lifecycle"
	bt "github.com/pam/pam/internal/testkit/bundletest"
	"github.com/pam/pam/schemas"

	"math/rand/v2"
)

// projects lists the project of each memory that is no record.
func projects(store *schemas.Store) (names []string) {
	for _, m := range store.Memories {
		if !lifecycle.IsRecord(&m) {
			names = append(names, m.Metadata.Project)
		}
	}
	return names
}

func TestTheLastRenameReachesOldCopiesAndImports(t *testing.T) {
	r := rand.New(rand.NewPCG(5, 6))
	for range 50 {
		original, name := sealed(bt.Memory("a", "Rows.", bt.Project("Boat"))), "Boat"
		store := storeOf(original)
		for range 4 {
			others := slices.DeleteFunc([]string{"Boat", "Skiff", "Yawl"}, func(other string) bool { return other == name })
			next := others[r.IntN(2)]
			bt.Must(t, lifecycle.RenameProject(store, name, next, spokenAt.Add(time.Duration(r.IntN(3))*time.Hour)))
			name = next
		}
		bt.Equal(t, lifecycle.NoticeEdit(&store.Memories[0], true, spokenAt), nil)
		absorb(store, lifecycle.Sighting{}, original, bt.Memory("b", "Sails.", bt.Project("Boat")), bt.Memory("c", "Bakes."))
		bt.Equal(t, projects(joinAll(storeOf(original), store)), []string{name, name, ""})
	}
}

func TestAProjectCannotTakeAnothersFormerName(t *testing.T) {
	store := storeOf(bt.Memory("a", "Rows.", bt.Project("Boat")), bt.Memory("b", "Fires pots.", bt.Project("Kiln")))
	bt.Must(t, lifecycle.RenameProject(store, "Boat", "Skiff", spokenAt))
	if err := lifecycle.RenameProject(store, "Kiln", "Boat", spokenAt); err == nil || !strings.Contains(err.Error(), "former name") {
		t.Errorf("got %v", err)
	}
	bt.Equal(t, projects(store), []string{"Skiff", "Kiln"})
	bt.Must(t, lifecycle.RenameProject(store, "Kiln", "Skiff", spokenAt))
	bt.Equal(t, projects(store), []string{"Skiff", "Skiff"})
}

func TestARenameRevivesNothingPurged(t *testing.T) {
	rows := bt.Memory("a", "Rows.", bt.Project("Boat"))
	store := storeOf(purged(rows))
	bt.Must(t, lifecycle.RenameProject(store, "Boat", "Skiff", spokenAt))
	rows.ID = "b"
	absorb(store, lifecycle.Sighting{}, rows)
	wantCurrent(t, store)
}
