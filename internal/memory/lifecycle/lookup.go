package lifecycle

import (
	"slices"

	"github.com/pam/pam/schemas"
)

// Pointers returns the address of each memory, in order.
func Pointers(memories []schemas.Memory) []*schemas.Memory {
	pointers := make([]*schemas.Memory, len(memories))
	for i := range memories {
		pointers[i] = &memories[i]
	}
	return pointers
}

// ByID returns the address of each memory by its id. Where an id is repeated, the last memory has it.
func ByID(memories []schemas.Memory) map[string]*schemas.Memory {
	byID := make(map[string]*schemas.Memory, len(memories))
	for i := range memories {
		byID[memories[i].ID] = &memories[i]
	}
	return byID
}

// WithChanged returns a copy of a store in which the picked memories are changed, or the store itself if none is picked.
// Change may set a memory's fields, but must leave alone what they point to.
func WithChanged(store *schemas.Store, pick func(*schemas.Memory) bool, change func(*schemas.Memory)) *schemas.Store {
	changed := store
	for i := range store.Memories {
		if !pick(&store.Memories[i]) {
			continue
		}
		if changed == store {
			changed = new(*store)
			changed.Memories = slices.Clone(store.Memories)
		}
		change(&changed.Memories[i])
	}
	return changed
}
