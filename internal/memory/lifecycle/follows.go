package lifecycle

import (
	"slices"
	"sync"

	"github.com/pam/pam/schemas"
)

// FollowsKey is where the metadata lists the memories that came just before this one in a text. Versions of a summary may differ in that.
const FollowsKey = "follows"

// Follows returns the ids of those memories.
func Follows(m *schemas.Memory) []string { return readList[string](m, FollowsKey) }

// AddFollows records that a memory came just after others.
func AddFollows(m *schemas.Memory, ids ...string) {
	if len(ids) == 0 {
		return
	}
	stored := Follows(m)
	all := slices.DeleteFunc(distinct(slices.Concat(stored, ids)), func(id string) bool { return id == m.ID })
	writeList(m, FollowsKey, stored, all)
}

// KeepFollows removes from a memory's list the ids that are not among those kept. An id may tell a text.
func KeepFollows(m *schemas.Memory, kept map[string]bool) {
	stored := Follows(m)
	rest := slices.DeleteFunc(slices.Clone(stored), func(id string) bool { return !kept[id] })
	writeList(m, FollowsKey, stored, rest)
	if len(rest) == 0 && len(stored) > 0 {
		delete(m.Metadata.Extra, FollowsKey) // The map is the new one that writeList made.
	}
}

// A position is where a memory stands in a text: the text's first memory, and how many came before.
type position struct {
	first  *schemas.Memory
	offset int
}

// positions returns the position of each memory that follows another.
func positions(memories []schemas.Memory) map[*schemas.Memory]position {
	byID := sync.OnceValue(func() map[string]*schemas.Memory { return ByID(memories) })
	found := map[*schemas.Memory]position{}
	var find func(m *schemas.Memory) position
	find = func(m *schemas.Memory) position {
		own := position{first: m}
		if known, ok := found[m]; ok {
			return known
		}
		for _, id := range Follows(m) {
			found[m] = own // Two versions of a text may have the same sentences in opposite orders.
			if byID()[id] == nil {
				continue
			}
			if before := find(byID()[id]); before.offset >= own.offset {
				own = position{before.first, before.offset + 1}
			}
			found[m] = own
		}
		return own
	}
	for i := range memories {
		find(&memories[i])
	}
	return found
}
