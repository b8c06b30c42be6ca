package vectors

import (
	"cmp"
	"slices"

	"github.com/pam/pam/internal/identity"
	"github.com/pam/pam/internal/memory/lifecycle"
	"github.com/pam/pam/internal/wording/similar"
	"github.com/pam/pam/schemas"
)

// Statements returns the memories that have a usable vector as statements that are ready to be compared, by id.
// Retired memories count towards the baseline too, so that retiring one changes no score.
func Statements(store *schemas.Store, embeddings []schemas.Embedding) map[string]*similar.Statement {
	if len(embeddings) == 0 {
		return nil
	}
	memories := lifecycle.Pointers(store.Memories)
	slices.SortFunc(memories, func(a, b *schemas.Memory) int { return cmp.Compare(a.ID, b.ID) })
	usable := Usable(memories, embeddings)
	byID, inOrder := make(map[string]*similar.Statement, len(usable)), make([]*similar.Statement, 0, len(usable))
	for _, m := range memories {
		if v, ok := usable[m.ID]; ok {
			s := similar.New(identity.Scope(m), m.Content)
			s.Embed(v.Model, v.Values)
			byID[m.ID] = s
			inOrder = append(inOrder, s)
		}
	}
	similar.Calibrate(inOrder)
	return byID
}
