// Package lifecycle holds the rules by which memories meet: which is trusted
// more, which replaces which, and how new ones join a store.
package lifecycle

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/pam/pam/internal/identity"
	"github.com/pam/pam/schemas"
)

// standing ranks how a memory came to be known. A higher one is trusted more.
type standing int

const (
	requested standing = iota
	learned
	established
	confirmed
	authoritative
)

func standingOf(m *schemas.Memory) standing {
	switch method := m.Provenance.ExtractionMethod; {
	case m.Metadata.Authoritative:
		return authoritative
	case method == schemas.MethodUserInput || method == schemas.MethodManual:
		return confirmed
	case m.Metadata.Mentions >= 3 && m.Confidence.Initial != nil && *m.Confidence.Initial > 0.8:
		return established
	}
	return learned
}

// rankOf is a memory's standing, except that a mere request in a chat comes after all that an assistant saved.
func rankOf(m *schemas.Memory) standing {
	if isRequest(m) && !Kept(m) {
		return requested
	}
	return standingOf(m)
}

// Live reports whether a memory's status says that it still holds.
func Live(m *schemas.Memory) bool { return m.Active() || m.Status == schemas.StatusDeprecated }

// assertedAt is the last time at which the memory was said to be true.
func assertedAt(m *schemas.Memory) schemas.Timestamp {
	return latest(m.Temporal.CreatedAt, m.Temporal.ValidFrom, m.Confidence.LastReinforced)
}

// SaidAt is that time, or zero where the memory's date is only a stand-in.
func SaidAt(m *schemas.Memory) time.Time {
	said, err := assertedAt(m).Time()
	if err != nil || m.Metadata.DateUnknown {
		return time.Time{}
	}
	return said
}

// TouchedAt is the last time at which anything happened to the memory.
func TouchedAt(m *schemas.Memory) schemas.Timestamp {
	return latest(assertedAt(m), m.Temporal.UpdatedAt)
}

// endedBy reports whether a memory has stopped being true by a time.
func endedBy(m *schemas.Memory, at schemas.Timestamp) bool {
	return m.Temporal.ValidUntil != "" && m.Temporal.ValidUntil.Compare(at) <= 0
}

func latest(first schemas.Timestamp, others ...schemas.Timestamp) schemas.Timestamp {
	for _, other := range others {
		if other != "" && other.Compare(first) > 0 {
			first = other
		}
	}
	return first
}

// unscored is the confidence by which a memory that has none is ranked.
const unscored = 0.8

// ByTrust returns the memories with the most trusted first: by standing, then
// goals of the last week, then by confidence, and then the newer. The week
// counts back from the newest of them, so the order does not change with the day.
func ByTrust(memories []schemas.Memory) []*schemas.Memory {
	type ranked struct {
		*schemas.Memory
		said   time.Time
		score  float64
		rank   standing
		isGoal bool
		// text orders equals that were imported, whose places depend on the order of the imports.
		text, own string
		// offset orders the sentences of one text, which all have the text of its first.
		offset int
		place  int
	}
	ranks, newest := make([]*ranked, len(memories)), time.Time{}
	inText := positions(memories)
	for i := range memories {
		m := &memories[i]
		ranks[i] = &ranked{Memory: m, score: unscored, rank: rankOf(m), isGoal: m.Type == schemas.TypeGoal, place: i}
		if madeHere(m) {
			ranks[i].own = m.Content
			ranks[i].text, ranks[i].offset = cmp.Or(inText[m].first, m).Content, inText[m].offset
		}
		if score := cmp.Or(m.Confidence.Current, m.Confidence.Initial); score != nil {
			ranks[i].score = *score
		}
		if said, err := assertedAt(m).Time(); err == nil && !m.Metadata.DateUnknown {
			ranks[i].said = said
			if said.After(newest) {
				newest = said
			}
		}
	}
	weekAgo := newest.AddDate(0, 0, -7)
	pressing := func(r *ranked) bool { return r.isGoal && !r.said.IsZero() && !r.said.Before(weekAgo) }
	slices.SortFunc(ranks, func(a, b *ranked) int {
		order := cmp.Or(cmp.Compare(b.rank, a.rank), falseFirst(pressing(b), pressing(a)),
			cmp.Compare(b.score, a.score), b.said.Compare(a.said))
		if order != 0 { // The texts lie all over the heap, and so are read only for a tie.
			return order
		}
		return cmp.Or(strings.Compare(a.text, b.text), a.offset-b.offset, strings.Compare(a.own, b.own), a.place-b.place)
	})
	sorted := make([]*schemas.Memory, len(ranks))
	for i, r := range ranks {
		sorted[i] = r.Memory
	}
	return sorted
}

// Replaced returns a test of whether a store names a successor of a memory, whatever the memory's status says.
func Replaced(store *schemas.Store) func(*schemas.Memory) bool {
	return (&history{replacers: replacersIn(store)}).namedAsReplaced
}

// Outdated returns the memories of a store that are not true at a time, each with the reason.
func Outdated(store *schemas.Store, now time.Time) map[*schemas.Memory]string {
	replaced, at := Replaced(store), schemas.NewTimestamp(now)
	outdated, values := map[*schemas.Memory]string{}, map[string]*schemas.Memory{}
	for i := range store.Memories {
		switch m := &store.Memories[i]; {
		case !Live(m):
			outdated[m] = string(m.Status)
		case replaced(m):
			outdated[m] = string(schemas.StatusSuperseded)
		case endedBy(m, at):
			outdated[m] = "expired"
		case m.Temporal.ValidFrom.Compare(at) > 0:
			outdated[m] = "not valid yet"
		case identity.Slot(m) != "":
			if rival := values[identity.Slot(m)]; rival != nil {
				if compareValues(m, rival) < 0 {
					m, rival = rival, m
				}
				outdated[rival] = "outranked by another value of the same attribute"
			}
			values[identity.Slot(m)] = m
		}
	}
	return outdated
}

// compareValues puts last the value that an attribute has now.
func compareValues(a, b *schemas.Memory) int {
	return cmp.Or(falseFirst(a.Active(), b.Active()), cmp.Compare(standingOf(a), standingOf(b)),
		falseFirst(b.Metadata.DateUnknown, a.Metadata.DateUnknown), vouchedAt(a).Compare(vouchedAt(b)), cmp.Compare(a.Content, b.Content))
}
