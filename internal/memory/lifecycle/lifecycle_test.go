package lifecycle_test

import (
	"cmp"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/pam/pam/internal/memory/lifecycle"
	bt "github.com/pam/pam/internal/testkit/bundletest"
	"github.com/pam/pam/internal/wording"
	"github.com/pam/pam/schemas"
)

var retracted = bt.Status(schemas.StatusRetracted)

func from(platform string) func(*schemas.Memory) {
	return func(m *schemas.Memory) { m.Provenance.Platform = platform }
}

func saidIn(conversation string) func(*schemas.Memory) {
	return func(m *schemas.Memory) { m.Provenance.ConversationRef, m.Provenance.MessageRef = conversation, "m" }
}

func editedFrom(text string) func(*schemas.Memory) {
	return func(m *schemas.Memory) { m.Metadata.ImportedHash = schemas.ContentHash(text) }
}

func purged(m schemas.Memory) schemas.Memory {
	lifecycle.Erase(&m, []string{"doc"}, "2025-04-01T00:00:00Z")
	return m
}

func absorb(store *schemas.Store, kind lifecycle.Sighting, memories ...schemas.Memory) lifecycle.Outcome {
	var batch lifecycle.Batch
	for _, m := range memories {
		kind.Memory = m
		batch.Add(kind)
	}
	return batch.Absorb(store, spokenAt)
}

// summary has the id, status and text of each memory.
func summary(store *schemas.Store) string {
	var lines []string
	for _, m := range store.Memories {
		lines = append(lines, fmt.Sprintf("%s %s %s", m.ID, cmp.Or(m.Status, schemas.StatusActive), m.Content))
	}
	return strings.Join(lines, "; ")
}

func TestWhichOperationsTakeTwoMemoriesForTheSame(t *testing.T) {
	own := func(text string, changes ...func(*schemas.Memory)) schemas.Memory {
		return bt.Memory("a", text, append(changes, from("manual"), bt.Authoritative)...)
	}
	other := func(text string, changes ...func(*schemas.Memory)) schemas.Memory {
		return bt.Memory("b", text, append([]func(*schemas.Memory){from("manual")}, changes...)...)
	}
	riga := func(m *schemas.Memory) { m.Metadata.Attribute, m.Metadata.Value = "city", "Riga" }
	for name, c := range map[string]struct {
		stored, again schemas.Memory
		want          string
	}{
		"equal texts":        {own("Rows."), other("rows."), "import learn remember retract fold"},
		"another wording":    {own("Rows."), other("The user rows"), "import learn remember retract"},
		"another platform":   {own("Rows."), other("Rows.", from("claude")), "learn remember retract fold"},
		"the former text":    {own("Sculls.", editedFrom("Rows.")), other("Rows."), "import learn retract fold"},
		"the same value":     {own("City: Riga", riga), other("Lives in Riga", riga), "remember retract"},
		"within a project":   {own("Rows."), other("Rows.", bt.Project("Boat")), "learn"},
		"outside a project":  {own("Rows.", bt.Project("Boat")), other("Rows."), ""},
		"about someone else": {own("Rows."), other("Rows.", func(m *schemas.Memory) { m.Metadata.Subject = "Ida" }), ""},
	} {
		both := storeOf(c.stored, c.again)
		_, folded := lifecycle.Join([]*schemas.Store{both}, true, spokenAt)
		var got []string
		for i, same := range []bool{
			absorb(storeOf(c.stored), lifecycle.Sighting{}, c.again).Added == 0,
			lifecycle.Learn(storeOf(c.stored), []schemas.Memory{c.again}).Added == 0,
			!lifecycle.Remember(storeOf(c.stored), c.again, spokenAt).Added,
			len(lifecycle.WithDuplicates(both, []*schemas.Memory{&both.Memories[0]})) == 2,
			folded == 1,
		} {
			if same {
				got = append(got, []string{"import", "learn", "remember", "retract", "fold"}[i])
			}
		}
		if strings.Join(got, " ") != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestAbsorb(t *testing.T) {
	type list = []schemas.Memory
	type outcome = lifecycle.Outcome
	named, row, later := lifecycle.Sighting{Named: true}, lifecycle.Sighting{Named: true, Exact: true}, bt.On("2025-06-01")
	rows, sculls, twin := bt.Memory("a", "Rows."), bt.Memory("a", "Sculls.", later), bt.Memory("b", "Rows.")
	for name, c := range map[string]struct {
		stored, arriving list
		kind             lifecycle.Sighting
		want             string
		outcome          outcome
	}{
		"equal texts":       {nil, list{twin, rows}, named, "a active Rows.", outcome{Added: 1}},
		"equal rows":        {nil, list{twin, rows}, row, "a active Rows.; b active Rows.", outcome{Added: 2}},
		"reworded in batch": {nil, list{sculls, rows}, named, "a active Sculls.", outcome{Added: 1}},
		"reworded later":    {list{rows}, list{sculls}, named, "a active Sculls.", outcome{Updated: 1}},
		"a newer row":       {list{rows}, list{sculls}, row, "a active Sculls.", outcome{Updated: 1}},
		"an older row":      {list{sculls}, list{rows}, row, "a active Sculls.", outcome{Unchanged: 1}},
		"a new id":          {list{rows}, list{twin}, named, "a active Rows.", outcome{Updated: 1}},
		"deleted at source": {list{rows}, list{bt.Memory("a", "Rows.", retracted)}, named, "a retracted Rows.", outcome{Updated: 1}},
		"edited":            {list{bt.Memory("a", "Mine.", editedFrom("Rows."))}, list{sculls}, row, "a active Mine.", outcome{Updated: 1}},
		"purged":            {list{purged(rows)}, list{twin}, named, "a retracted [purged]", outcome{Unchanged: 1}},
		"purged row":        {list{purged(rows)}, list{twin}, row, "a retracted [purged]", outcome{Refused: 1}},
		"reworded to a retracted text": {
			list{rows, bt.Memory("b", "Sculls.", retracted)}, list{sculls}, named,
			"a active Rows.; b retracted Sculls.", outcome{Refused: 1},
		},
	} {
		t.Run(name, func(t *testing.T) {
			store := storeOf(c.stored...)
			bt.Equal(t, absorb(store, c.kind, c.arriving...), c.outcome)
			bt.Equal(t, summary(store), c.want)
			again := absorb(store, c.kind, c.arriving...)
			bt.Equal(t, again.Added+again.Updated, 0)
		})
	}
}

func TestAValueThatReturnsIsCurrentAgain(t *testing.T) {
	store := storeOf()
	for _, m := range []schemas.Memory{city("Riga", "2020-01-01"), city("Oslo", "2021-01-01"), city("Riga", "2022-01-01")} {
		absorb(store, lifecycle.Sighting{}, m)
	}
	bt.Equal(t, summary(store), "Riga2020-01-01 active City: Riga; Oslo2021-01-01 superseded City: Oslo")
	bt.Equal(t, len(store.Relations), 1)
}

func TestARequestToForgetWaitsForItsMemory(t *testing.T) {
	topic, _ := wording.ForgetCommand("Forget that the user keeps bees")
	var batch lifecycle.Batch
	batch.Forget(lifecycle.Forgetting{Topic: topic, Platform: "chatgpt", At: "2025-05-01T00:00:00Z"})
	batch.Forget(lifecycle.Forgetting{ID: "deleted", At: "2025-05-01T00:00:00Z"})
	store := storeOf(bt.Memory("deleted", "Rows."))
	bt.Equal(t, batch.Absorb(store, spokenAt), lifecycle.Outcome{Added: 1, Retired: 1, Updated: 1})
	absorb(store, lifecycle.Sighting{}, bt.Memory("old", "User keeps bees."), bt.Memory("new", "Keeps more bees.", bt.On("2025-06-01")))
	absorb(store, lifecycle.Sighting{Echo: true}, bt.Memory("echo", "Keeps the bees."), bt.Memory("wild", "Keeps wild bees."))
	wantCurrent(t, store, "Keeps more bees.", "Keeps wild bees.")
	doubts := lifecycle.Doubts(store)
	bt.Equal(t, len(doubts), 1)
	bt.Equal(t, doubts[0].Memory.ID, "wild")
	lifecycle.Keep(doubts[0].Memory, spokenAt)
	bt.Equal(t, len(lifecycle.Doubts(store)), 0)
}

func TestLearnReinforcesOnceForEachMessageAndRevivesNothing(t *testing.T) {
	fact := func(text, conversation string) schemas.Memory {
		return bt.Memory("", text, saidIn(conversation), bt.Confidence(0.6))
	}
	store := storeOf(bt.Memory("a", "Keeps bees.", retracted), purged(bt.Memory("b", "Has gout.")),
		bt.Memory("c", "Sings.", bt.Status(schemas.StatusArchived)))
	facts := []schemas.Memory{
		fact("Rows.", "1"), fact("User rows", "2"), fact("Is keeping bees", "1"), fact("Sadly has gout.", "1"), fact("Sings.", "1"),
	}
	bt.Equal(t, lifecycle.Learn(store, facts), lifecycle.Learned{Added: 1, Reinforced: 1, Known: 1, Refused: 2})
	bt.Equal(t, lifecycle.Learn(store, facts), lifecycle.Learned{Known: 3, Refused: 2})
	rows := store.Memories[3]
	bt.Equal(t, fmt.Sprint(rows.Metadata.Mentions, *rows.Confidence.Current), "2 0.65")
	rows = purged(rows)
	bt.Equal(t, len(slices.Compact(slices.Sorted(slices.Values(lifecycle.SourceMessages(&rows))))), 2)
}

func TestErasedKnowsWhatWasPurged(t *testing.T) {
	erased := lifecycle.ErasedIn(storeOf(purged(bt.Memory("a", "Has gout.")), bt.Memory("kept", "Has gout.")))
	for id, want := range map[string]bool{"a": true, "kept": false, "new": true} {
		bt.Equal(t, erased.HasMemory(new(bt.Memory(id, "User has gout"))), want)
	}
	bt.Equal(t, erased.HasDocument("doc"), true)
	m := bt.Memory("b", "Rows.", extra("bobo", `{"note":"has gout"}`))
	bt.Equal(t, erased.ScrubFields(&m), true)
	bt.Equal(t, string(m.Metadata.Extra["bobo"]), `{"note":"[withheld]"}`)
}

func TestFindByPrefixAndRetract(t *testing.T) {
	store := storeOf(bt.Memory("ab", "1"), bt.Memory("abc", "2"), bt.Memory("xy", "3"))
	for prefix, want := range map[string]string{"ab": "ab", "x": "xy"} {
		m, err := lifecycle.FindByPrefix(store, prefix)
		bt.Must(t, err)
		bt.Equal(t, m.ID, want)
		bt.Equal(t, []bool{lifecycle.Retract(m, ""), lifecycle.Retract(m, "")}, []bool{true, false})
	}
	for prefix, want := range map[string]int{"a": 2, "q": 0, "": 0} {
		_, err := lifecycle.FindByPrefix(store, prefix)
		if unclear, ok := errors.AsType[*lifecycle.PrefixError](err); !ok || len(unclear.Matches) != want {
			t.Errorf("%q: got %v", prefix, err)
		}
	}
}

func TestByTrust(t *testing.T) {
	var got []string
	for _, m := range lifecycle.ByTrust([]schemas.Memory{
		bt.Memory("doubtful", "", bt.Confidence(0.5)), bt.Memory("old goal", "", bt.Type(schemas.TypeGoal), bt.On("2024-01-01")),
		bt.Memory("newer", ""), bt.Memory("goal", "", bt.Type(schemas.TypeGoal), bt.Confidence(0.1)),
		bt.Memory("own", "", bt.Authoritative),
	}) {
		got = append(got, m.ID)
	}
	bt.Equal(t, got, []string{"own", "goal", "newer", "old goal", "doubtful"})
}

func TestOutdated(t *testing.T) {
	store := storeOf(city("Oslo", "2021-01-01"), city("Riga", "2020-01-01"), bt.Memory("gone", "", retracted), bt.Memory("replaced", ""),
		bt.Memory("over", "", func(m *schemas.Memory) { m.Temporal.ValidUntil = "2026-01-01T00:00:00Z" }),
		bt.Memory("coming", "", func(m *schemas.Memory) { m.Temporal.ValidFrom = "2027-01-01T00:00:00Z" }))
	store.Relations = []schemas.Relation{{From: "over", To: "replaced", Type: schemas.Supersedes}}
	got := map[string]string{}
	for m, reason := range lifecycle.Outdated(store, spokenAt) {
		got[m.ID] = reason
	}
	bt.Equal(t, got, map[string]string{
		"Riga2020-01-01": "outranked by another value of the same attribute",
		"gone":           "retracted", "replaced": "superseded", "over": "expired", "coming": "not valid yet",
	})
}

func TestApplyUndoesNoRetraction(t *testing.T) {
	store := storeOf(bt.Memory("a", "Rows.", retracted), bt.Memory("b", "Sings.", bt.On("2025-06-01")))
	refused := lifecycle.Apply(store, storeOf(bt.Memory("a", "Rows."), bt.Memory("b", "Hums."), bt.Memory("c", "Knits.")))
	bt.Equal(t, refused, 1)
	bt.Equal(t, summary(store), "a retracted Rows.; b active Hums.; c active Knits.")
}

func TestJoinBreaksACycleOfSuccessors(t *testing.T) {
	replaced := func(name, day, by string) schemas.Memory {
		return city(name, day, bt.Status(schemas.StatusSuperseded), func(m *schemas.Memory) { m.Temporal.SupersededBy = by })
	}
	a, b := replaced("Riga", "2020-01-01", "Oslo2021-01-01"), replaced("Oslo", "2021-01-01", "Riga2020-01-01")
	joined, _ := lifecycle.Join([]*schemas.Store{storeOf(a), storeOf(b)}, false, spokenAt)
	wantCurrent(t, joined, "City: Oslo")
}

func randomMemories(r *rand.Rand) (memories []schemas.Memory) {
	for range 6 {
		day := fmt.Sprintf("2025-01-%02d", 1+r.IntN(28))
		m := city([]string{"Riga", "Oslo", "Bern"}[r.IntN(3)], day)
		if n := r.IntN(8); n < 4 {
			m = bt.Memory(fmt.Sprint(n, day), fmt.Sprintf("Owns %d boats.", n), bt.On(day))
		}
		memories = append(memories, m)
	}
	return memories
}

func TestOrderDecidesNothingAndPurgedTextNeverReturns(t *testing.T) {
	for seed := range uint64(100) {
		r := rand.New(rand.NewPCG(seed, 0))
		memories, a, reversed, b := randomMemories(r), storeOf(), storeOf(), storeOf()
		absorb(a, lifecycle.Sighting{}, memories...)
		slices.Reverse(memories)
		absorb(reversed, lifecycle.Sighting{}, memories...)
		bt.Equal(t, summary(reversed), summary(a))

		secret := a.Memories[0].Content
		a.Memories[0] = purged(a.Memories[0])
		absorb(b, lifecycle.Sighting{}, randomMemories(r)...)
		ab, _ := lifecycle.Join([]*schemas.Store{a, b}, true, spokenAt)
		ba, _ := lifecycle.Join([]*schemas.Store{b, a}, true, spokenAt)
		if !slices.EqualFunc(ab.Memories, ba.Memories, func(x, y schemas.Memory) bool { return lifecycle.Same(&x, &y) }) {
			t.Fatalf("seed %d: %s\nbut %s", seed, summary(ab), summary(ba))
		}
		bt.Equal(t, ab.Relations, ba.Relations)
		absorb(ab, lifecycle.Sighting{}, append(memories, randomMemories(r)...)...)
		lifecycle.Learn(ab, randomMemories(r))
		if strings.Contains(summary(ab), secret) {
			t.Fatalf("seed %d: %q is back in %s", seed, secret, summary(ab))
		}
	}
}
