package lifecycle

import "github.com/pam/pam/schemas"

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
