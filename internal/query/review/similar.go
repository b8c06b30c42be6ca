package review

import (
	"github.com/pam/pam/internal/memory/lifecycle"
	"github.com/pam/pam/internal/query/vectors"
	"github.com/pam/pam/internal/wording/similar"
	"github.com/pam/pam/schemas"
)

const (
	// closeOver is the closeness from which a pair is worth the person's time. See docs/reference/editing.md.
	closeOver = 0.75
	// A memory that is close to so many others is taken for a line of a log ("Ran 5 km", "Ran 7 km").
	logNeighbours = 4
)

// A closePair is a memory, and the one that would stay in its place.
type closePair struct{ memory, by *schemas.Memory }

// closePairs pairs open memories whose embeddings are close, the closest first. No memory is in
// two pairs, so that each can be settled whatever becomes of the others.
func closePairs(store *schemas.Store, embeddings []schemas.Embedding, open func(*schemas.Memory) bool) (pairs []closePair) {
	embedded := vectors.Statements(store, embeddings)
	var memories []*schemas.Memory
	var statements []*similar.Statement
	for _, m := range lifecycle.Pointers(store.Memories) {
		if s := embedded[m.ID]; s != nil && open(m) {
			memories = append(memories, m)
			statements = append(statements, s)
		}
	}
	found, neighbours := similar.ClosePairs(statements, closeOver), make([]int, len(memories))
	for _, p := range found {
		neighbours[p.A]++
		neighbours[p.B]++
	}
	paired := make([]bool, len(memories))
	for _, p := range found {
		if paired[p.A] || paired[p.B] || max(neighbours[p.A], neighbours[p.B]) >= logNeighbours {
			continue
		}
		m, by := memories[p.A], memories[p.B]
		if outranks(m, by) {
			m, by = by, m
		}
		// Retiring a memory for a private one would take the fact from every assistant.
		if lifecycle.Upheld(m) || m.Exportable() && !by.Exportable() {
			continue
		}
		paired[p.A], paired[p.B] = true, true
		pairs = append(pairs, closePair{m, by})
	}
	return pairs
}

// outranks prefers the person's own words, and then the newer.
func outranks(a, b *schemas.Memory) bool {
	if a.Metadata.Authoritative != b.Metadata.Authoritative {
		return a.Metadata.Authoritative
	}
	return lifecycle.SaidAt(a).After(lifecycle.SaidAt(b))
}
