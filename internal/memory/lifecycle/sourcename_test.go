package lifecycle_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/pam/pam/internal/memory/lifecycle"
	bt "github.com/pam/pam/internal/testkit/bundletest"
	"github.com/pam/pam/schemas"
)

// described returns the description of Claude's project p1, as it was on a day.
func described(name, day string) schemas.Memory {
	return bt.Memory("p", name+": A wooden boat.", from("claude"), bt.Type(schemas.TypeProject), bt.Project(name), bt.On(day),
		bt.Authoritative, extra("claude", `{"project_uuid":"p1"}`))
}

func TestAProjectFollowsItsLatestNameAtTheSource(t *testing.T) {
	gem := func(name string) schemas.Memory {
		return bt.Memory(name, "Be brief.", from("gemini"), bt.Attribute("gem_instructions"), bt.Project(name))
	}
	bobo := func(name, day string) schemas.Memory {
		return bt.Memory("p", "A boat.", from("bobo"), bt.Project(name), bt.On(day), extra("bobo", `{"project":{"id":"p1"}}`))
	}
	type list = []schemas.Memory
	boat, skiff := described("Boat", "2025-01-01"), described("Skiff", "2025-02-01")
	note := bt.Memory("n", "Rows.", from("manual"), bt.Project("Boat"))
	namesake := bt.Memory("o", "A toy.", from("claude"), bt.Project("Boat"), extra("claude", `{"project_uuid":"p2"}`))
	for name, c := range map[string]struct {
		older, newer list
		want         string
	}{
		"with the person's note":  {list{boat, note}, list{skiff}, "[Skiff Skiff] [Skiff]"},
		"a reused name":           {list{boat}, list{skiff, namesake}, "[Skiff] [Skiff Boat]"},
		"a shared name":           {list{boat, namesake, note}, list{skiff}, "[Skiff Boat Boat] [Skiff]"},
		"known only by its id":    {list{boat}, list{described("p1", "2025-02-01")}, "[Boat] [Boat]"},
		"moved by the person":     {list{edited(boat, spokenAt, bt.Project("Mine"))}, list{skiff}, "[Mine] [Skiff]"},
		"a project of Bobo's":     {list{bobo("Yawl", "2025-01-01")}, list{bobo("Boat", "2025-02-01")}, "[Boat] [Boat]"},
		"a renamed Gem":           {list{gem("Tutor")}, list{gem("Coach")}, "[Coach] [Coach]"},
		"a Gem that was repeated": {list{gem("Tutor")}, list{gem("Tutor"), gem("Coach")}, "[Tutor] [Tutor Coach]"},
	} {
		for _, first := range []int{0, 1} {
			stores := []*schemas.Store{storeOf(slices.Clone(c.older)...), storeOf(slices.Clone(c.newer)...)}
			for i, at := range []schemas.Timestamp{"2025-01-01T00:00:00Z", "2025-02-01T00:00:00Z"} {
				stores[i].Conversations = []schemas.IndexEntry{{Platform: "gemini", Temporal: schemas.Span{CreatedAt: at}}}
			}
			lifecycle.FollowSources(nil, lifecycle.SideOf(stores[first]), lifecycle.SideOf(stores[1-first]))
			if got := fmt.Sprint(projects(stores[0]), projects(stores[1])); got != c.want {
				t.Errorf("%s, side %d first: got %s, want %s", name, first, got, c.want)
			}
		}
	}
}

func TestThePersonsNameOutranksTheSources(t *testing.T) {
	store := storeOf(described("Boat", "2025-01-01"))
	bt.Must(t, lifecycle.RenameProject(store, "Boat", "Mine", spokenAt))
	var batch lifecycle.Batch
	batch.Add(lifecycle.Sighting{Memory: described("Skiff", "2025-02-01"), Named: true})
	moves := lifecycle.FollowSources(lifecycle.ProjectNamesIn(store), lifecycle.SideOf(store), lifecycle.Side{Memories: batch.Arrivals()})
	bt.Equal(t, []bool{moves[0].Any(), moves[1].Any()}, []bool{false, true})
	bt.Equal(t, []bool{moves[1].Knows("claude", "Skiff"), moves[1].Knows("grok", "Skiff")}, []bool{true, false})
	bt.Equal(t, moves[1].Present("claude", "Skiff"), "Mine")
	bt.Equal(t, batch.Arrivals()[0].Metadata.Project, "Mine")
}

func TestReuniteTouchesOnlyWhatWasImportedUnderTwoNames(t *testing.T) {
	for _, c := range []struct {
		before string
		first  schemas.Status
		want   []string
	}{
		{"Boat", schemas.StatusActive, []string{"Rows."}},
		{"Boat", schemas.StatusRetracted, nil},
		{"Skiff", schemas.StatusActive, []string{"Rows.", "Rows."}},
		{"Skiff", schemas.StatusRetracted, []string{"Rows."}},
	} {
		store := storeOf(bt.Memory("a", "Rows.", bt.Project("Skiff"), bt.Status(c.first)), bt.Memory("b", "Rows.", bt.Project("Skiff")))
		lifecycle.Reunite(store, []string{c.before, "Skiff"}, spokenAt)
		wantCurrent(t, store, c.want...)
	}
}
