package lifecycle_test

import (
	"testing"

	"github.com/pam/pam/internal/identity"
	"github.com/pam/pam/internal/memory/lifecycle"
	bt "github.com/pam/pam/internal/testkit/bundletest"
	"github.com/pam/pam/schemas"

	"maps"
	"math/rand/v2"
	"slices"
	"time"
)

func sealed(m schemas.Memory) schemas.Memory {
	m.Metadata.Seal = identity.MemorySeal(&m)
	return m
}

func kept(m *schemas.Memory) { lifecycle.Keep(m, spokenAt) }

func reword(text string) func(*schemas.Memory) { return func(m *schemas.Memory) { m.Content = text } }

func edited(old schemas.Memory, at time.Time, change func(*schemas.Memory)) schemas.Memory {
	m := old
	change(&m)
	lifecycle.RecordEdit(&old, &m, at)
	return m
}

// decided names the aspects of a memory that have a verdict.
func decided(m *schemas.Memory) []string {
	return slices.Sorted(maps.Keys(maps.Collect(lifecycle.Verdicts(m))))
}

func TestAnEditIsAVerdictOnItsAspectAloneAndOutlastsANewerCopy(t *testing.T) {
	for aspect, change := range map[string]func(*schemas.Memory){
		"text": reword("Sculls."), "type": bt.Type(schemas.TypeSkill), "project": bt.Project("Boat"), "access": bt.Private,
		"status": bt.Status(schemas.StatusArchived), "tags": func(m *schemas.Memory) { m.Tags = []string{"sport"} },
	} {
		t.Run(aspect, func(t *testing.T) {
			original := sealed(bt.Memory("a", "Rows."))
			byCommand, byHand, newer := edited(original, spokenAt, change), original, original
			change(&byHand)
			bt.Equal(t, lifecycle.NoticeEdit(&byHand, true, spokenAt), []string{aspect})
			newer.Temporal.UpdatedAt = "2027-01-01T00:00:00Z"
			for _, m := range []schemas.Memory{byCommand, byHand} {
				bt.Equal(t, decided(&m), []string{aspect})
				bt.Equal(t, m.ContentHash, schemas.ContentHash(m.Content))
				bt.Equal(t, lifecycle.NoticeEdit(&m, true, spokenAt), nil)
				joined := joinAll(storeOf(newer), storeOf(m)).Memories[0]
				bt.Equal(t, identity.MemorySeal(&joined), identity.MemorySeal(&m))
			}
		})
	}
}

func TestAMemoryCountsAsUpdatedWhenAnImportPassesAVerdictOnToIt(t *testing.T) {
	store, row := storeOf(), lifecycle.Sighting{Named: true, Exact: true}
	rows := []schemas.Memory{bt.Memory("a", "Rows."), bt.Memory("b", "Rows.")}
	absorb(store, row, rows...)
	store.Memories[0] = edited(store.Memories[0], spokenAt, reword("Sculls."))
	bt.Equal(t, absorb(store, row, rows[1]), lifecycle.Outcome{Updated: 1})
	bt.Equal(t, store.Memories[1].Content, "Sculls.")
	bt.Equal(t, absorb(store, row, rows[1]), lifecycle.Outcome{Unchanged: 1})
}

func TestNoticeEditTellsAnEditFromDamage(t *testing.T) {
	rows := bt.Memory("a", "Rows.")
	for name, c := range map[string]struct {
		stored  schemas.Memory
		change  func(*schemas.Memory)
		touched bool
		want    []string
	}{
		"a damaged hash":             {sealed(rows), func(m *schemas.Memory) { m.ContentHash = schemas.ContentHash("x") }, true, nil},
		"a new summary":              {sealed(rows), func(m *schemas.Memory) { m.Summary = "Sport" }, true, []string{"text"}},
		"added by hand":              {rows, func(m *schemas.Memory) { m.ContentHash = "" }, true, nil},
		"a new text without a seal":  {rows, reword("Sculls."), true, []string{"text"}},
		"the checksum vouches":       {rows, reword("Sculls."), false, nil},
		"made private with no seal":  {bt.Memory("a", "Rows.", editedFrom("Rows.")), bt.Private, true, []string{"access"}},
		"a change to what is purged": {purged(sealed(rows)), bt.Type(schemas.TypeSkill), true, nil},
	} {
		t.Run(name, func(t *testing.T) {
			m := c.stored
			c.change(&m)
			bt.Equal(t, lifecycle.NoticeEdit(&m, c.touched, spokenAt), c.want)
			bt.Equal(t, m.ContentHash, schemas.ContentHash(m.Content))
		})
	}
}

func TestTheLastEditWinsWhateverTheClockSays(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 4))
	for range 100 {
		m := bt.Memory("a", "Rows.")
		copies := []*schemas.Store{storeOf(m)}
		for _, text := range []string{"Sculls.", "Sails.", "Swims."} {
			m = edited(m, spokenAt.Add(time.Duration(r.IntN(3))*time.Hour), reword(text))
			copies = append(copies, storeOf(m))
		}
		r.Shuffle(len(copies), func(i, j int) { copies[i], copies[j] = copies[j], copies[i] })
		bt.Equal(t, summary(joinAll(copies...)), "a active Swims.")
	}
}

func TestAnEditSpreadsToWhatStillSaysTheOldText(t *testing.T) {
	for name, c := range map[string]struct {
		twin schemas.Memory
		want string
	}{
		"another platform's": {bt.Memory("b", "Rows.", from("claude")), "Sculls."},
		"another wording":    {bt.Memory("b", "The user rows"), "Sculls."},
		"in a project":       {bt.Memory("b", "Rows.", bt.Project("Boat")), "Rows."},
		"retracted":          {bt.Memory("b", "Rows.", retracted), "Rows."},
		"another fact's":     {edited(bt.Memory("b", "Bakes."), spokenAt.Add(-time.Hour), reword("Rows.")), "Rows."},
	} {
		t.Run(name, func(t *testing.T) {
			store := storeOf(edited(bt.Memory("a", "Rows."), spokenAt, reword("Sculls.")), c.twin)
			lifecycle.SpreadEdits(store)
			bt.Equal(t, store.Memories[1].Content, c.want)
		})
	}
}

func TestCompletingEditsRemovesWhatAnEarlierReleaseLeft(t *testing.T) {
	m := city("Riga", "2020-01-01", reword("Lives by the sea."), editedFrom("City: Riga"))
	m.Summary = "In Riga"
	store := storeOf(m, bt.Memory("twin", "City: Riga"))
	store = lifecycle.WithEditsCompleted(store)
	for _, m := range store.Memories {
		bt.Equal(t, []string{m.Content, m.Summary, m.Metadata.Value}, []string{"Lives by the sea.", "", ""})
		bt.Equal(t, m.Metadata.Verdicts.Text, "2020-01-01T10:00:00Z")
	}
}

func TestKeepingAndAffirmingCountOnce(t *testing.T) {
	for aspect, give := range map[string]func(*schemas.Memory, time.Time) bool{"keep": lifecycle.Keep, "type": lifecycle.AffirmType} {
		m := bt.Memory("a", "Rows.")
		bt.Equal(t, give(&m, spokenAt), true)
		bt.Equal(t, give(&m, spokenAt.Add(time.Hour)), false)
		bt.Equal(t, maps.Collect(lifecycle.Verdicts(&m)), map[string]schemas.Timestamp{aspect: schemas.NewTimestamp(spokenAt)})
		bt.Equal(t, lifecycle.Upheld(&m), aspect == "keep")
	}
}
