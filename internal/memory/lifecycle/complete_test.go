package lifecycle_test

import (
	"testing"

	"github.com/pam/pam/internal/memory/lifecycle"
	bt "github.com/pam/pam/internal/testkit/bundletest"
	"github.com/pam/pam/schemas"
)

// listOf returns all the facts that ChatGPT remembers in June 2025.
func listOf(exact bool, memories ...schemas.Memory) lifecycle.List {
	list := lifecycle.List{Platform: "chatgpt", AsOf: "2025-06-01T00:00:00Z"}
	list.Covers = func(m *schemas.Memory) bool { return m.Type == schemas.TypeFact }
	for _, m := range memories {
		list.Entries = append(list.Entries, lifecycle.Sighting{Memory: m, Exact: exact})
	}
	return list
}

func TestWhatACompleteListRetires(t *testing.T) {
	const text = "Rows on Sundays."
	rows := func(changes ...func(*schemas.Memory)) schemas.Memory { return bt.Memory("a", text, changes...) }
	undated := func(m *schemas.Memory) { m.Metadata.DateUnknown = true }
	for name, c := range map[string]struct {
		stored      schemas.Memory
		list        lifecycle.List
		gone, newer int
	}{
		"lacking":                {rows(), listOf(false, bt.Memory("b", "Keeps bees.")), 1, 0},
		"in another wording":     {rows(), listOf(false, bt.Memory("b", "The user rows on Sundays")), 0, 0},
		"in another project":     {rows(bt.Project("Boat")), listOf(false, bt.Memory("b", text)), 1, 0},
		"its row":                {rows(), listOf(true, bt.Memory("a", "Keeps bees.")), 0, 0},
		"another row":            {rows(), listOf(true, bt.Memory("b", text)), 1, 0},
		"newer than the list":    {rows(bt.On("2025-07-01")), listOf(false), 0, 1},
		"with a stand-in date":   {rows(bt.On("2025-07-01"), undated), listOf(false), 1, 0},
		"another platform's":     {rows(from("claude")), listOf(false), 0, 0},
		"not covered":            {rows(bt.Type(schemas.TypeSkill)), listOf(false), 0, 0},
		"written by the person":  {rows(bt.Authoritative), listOf(false), 0, 0},
		"kept by the person":     {rows(kept), listOf(false), 0, 0},
		"edited by the person":   {edited(rows(), spokenAt, reword("Sculls.")), listOf(false), 0, 0},
		"archived by the person": {edited(rows(), spokenAt, bt.Status(schemas.StatusArchived)), listOf(true, rows()), 0, 0},
	} {
		if s := c.list.Against(storeOf(c.stored)); len(s.Gone) != c.gone || len(s.Newer) != c.newer || s.Back != nil {
			t.Errorf("%s: %d gone, %d newer, %d back", name, len(s.Gone), len(s.Newer), len(s.Back))
		}
	}
}

func TestOnlyAListBringsBackWhatAListRetired(t *testing.T) {
	rows := bt.Memory("a", "Rows.")
	store := storeOf(rows)
	listOf(true).Against(store).Apply(spokenAt)
	bt.Equal(t, lifecycle.NoticeEdit(&store.Memories[0], true, spokenAt), nil)
	absorb(store, lifecycle.Sighting{Named: true, Exact: true}, rows)
	store = joinAll(storeOf(rows), store)
	bt.Equal(t, summary(store), "a archived Rows.")
	bt.Equal(t, listOf(true).Against(store), lifecycle.Shortfall{})
	listOf(true, rows).Against(store).Apply(spokenAt)
	bt.Equal(t, summary(store), "a active Rows.")
	bt.Equal(t, lifecycle.Upheld(&store.Memories[0]), false)
}
