package identity

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/pam/pam/internal/canon"
	"github.com/pam/pam/schemas"
)

// Checksum is [schemas.Checksum] of the memories as they would be written.
// It keeps no memory's JSON, since together they would take as much room as the store.
func Checksum(memories []schemas.Memory) (string, error) {
	sorted := make([]*schemas.Memory, len(memories))
	for i := range memories {
		sorted[i] = &memories[i]
	}
	slices.SortStableFunc(sorted, func(a, b *schemas.Memory) int { return cmp.Compare(a.ID, b.ID) })
	faults := make([]error, len(sorted))
	checksum, err := canon.Checksum(len(sorted), func(i int) []byte {
		text, err := sorted[i].MarshalJSON()
		if err != nil {
			faults[i] = fmt.Errorf("memory %q: %w", sorted[i].ID, err)
		}
		return text
	})
	return checksum, cmp.Or(cmp.Or(faults...), err)
}
