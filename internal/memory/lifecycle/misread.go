package lifecycle

import (
	"time"

	"github.com/pam/pam/schemas"
)

// Finder returns a function that finds the memory which an import would take another for, or
// for whose retraction it would refuse it. The other needs its text, hash, platform and scope.
func Finder(store *schemas.Store) func(*schemas.Memory) *schemas.Memory {
	indexes := []index{importing.index(store, nil), retracting.index(store, isRetracted)}
	return func(m *schemas.Memory) *schemas.Memory {
		for _, x := range indexes {
			if found := x.lookUp(x.keysWith(m, m.ContentHash)); found != nil {
				return &store.Memories[found[len(found)-1]]
			}
		}
		return nil
	}
}

// Untouched reports whether a memory is in use as it was imported, with nothing decided about it.
func Untouched(m *schemas.Memory) bool {
	for range Verdicts(m) {
		return false
	}
	return m.Active() && !m.Metadata.Authoritative && m.Access == nil && len(m.Tags) == 0
}

// RetireMisread archives the memories with these ids, which an earlier importer made by mistake, and returns
// them. It spares those that the batch has. Each is a verdict, so a merge with an older copy does not undo it.
func (b *Batch) RetireMisread(store *schemas.Store, ids map[string]bool, now time.Time) (retired []*schemas.Memory) {
	if len(ids) == 0 {
		return nil
	}
	arrived := map[string]bool{}
	for _, p := range b.parcels {
		arrived[importing.key(&p.view().Memory)] = true
	}
	judge := NewJudge(store, now)
	for i := range store.Memories {
		if m := &store.Memories[i]; ids[m.ID] && m.Active() && !arrived[importing.key(m)] {
			judge.Archive(m)
			retired = append(retired, m)
		}
	}
	return retired
}
