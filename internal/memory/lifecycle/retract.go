package lifecycle

import (
	"fmt"
	"strings"

	"github.com/pam/pam/internal/identity"
	"github.com/pam/pam/internal/text/plain"
	"github.com/pam/pam/schemas"
)

// Retract withdraws a memory at the person's wish, and reports whether it was not already.
// What an assistant forgot becomes the person's own retraction.
func Retract(m *schemas.Memory, at schemas.Timestamp) bool {
	if forgottenByAssistant(m) {
		now, _ := at.Time() // Without a time, the record is dated just after the last change.
		Assisted{Written: AssistedOf(m).Written}.Store(m, now)
		return true
	}
	if m.Status == schemas.StatusRetracted {
		return false
	}
	retract(m, latest(at, TouchedAt(m)))
	return true
}

func isRetracted(m *schemas.Memory) bool { return m.Status == schemas.StatusRetracted }

func retract(m *schemas.Memory, at schemas.Timestamp) {
	m.Status = schemas.StatusRetracted
	m.Temporal.SupersededBy = ""
	m.Temporal.UpdatedAt = latest(m.Temporal.CreatedAt, m.Temporal.UpdatedAt, at)
}

// WithDuplicates returns the memories, followed by all that say the same: those
// with the same text or value in the same scope, and those they were folded with.
func WithDuplicates(store *schemas.Store, memories []*schemas.Memory) []*schemas.Memory {
	// Two memories are duplicates if they share a link, which is an id or a key.
	purged := retracting.index(store, Purged)
	linksOf := func(m *schemas.Memory) []string {
		links := []string{m.ID}
		for _, key := range purged.keys(m) {
			links = append(links, key)
			for _, position := range purged.under(key) {
				links = append(links, store.Memories[position].ID)
			}
		}
		for _, origin := range Origins(m) {
			links = append(links, origin.ID)
		}
		return links
	}
	var linked identity.KeySet[*schemas.Memory]
	for _, m := range Pointers(store.Memories) {
		for _, link := range linksOf(m) {
			linked.Add("", link, m)
		}
	}
	var all []*schemas.Memory
	seen := map[*schemas.Memory]bool{}
	add := func(more []*schemas.Memory) {
		for _, m := range more {
			if !seen[m] {
				seen[m] = true
				all = append(all, m)
			}
		}
	}
	add(memories)
	followed := map[string]bool{}
	for i := 0; i < len(all); i++ {
		for _, link := range linksOf(all[i]) {
			if !followed[link] {
				followed[link] = true
				add(linked.Find(link))
			}
		}
	}
	return all
}

// A PrefixError says that a prefix does not pick out one memory.
type PrefixError struct {
	Prefix string
	// Matches is empty if no id begins with it.
	Matches []*schemas.Memory
}

func (e *PrefixError) Error() string {
	if len(e.Matches) == 0 {
		return "no memory has an id that begins with " + plain.Quote(e.Prefix)
	}
	return fmt.Sprintf("the ids of %s begin with %s", plain.Count(len(e.Matches), "memory"), plain.Quote(e.Prefix))
}

// FindByPrefix returns the memory with that id, or else the only one whose id
// begins with it. The error is a [*PrefixError].
func FindByPrefix(store *schemas.Store, prefix string) (*schemas.Memory, error) {
	var matches []*schemas.Memory
	for i := range store.Memories {
		if m := &store.Memories[i]; m.ID == prefix {
			return m, nil
		} else if prefix != "" && strings.HasPrefix(m.ID, prefix) {
			matches = append(matches, m)
		}
	}
	if len(matches) != 1 {
		return nil, &PrefixError{prefix, matches}
	}
	return matches[0], nil
}
