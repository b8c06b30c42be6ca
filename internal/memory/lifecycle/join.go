package lifecycle

import (
	"bytes"
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/pam/pam/internal/identity"
	"github.com/pam/pam/schemas"
)

// Join returns a store with the memories and relations of all the given ones.
// Of several versions of a memory the latest stays, with the latest verdict on each aspect; a retraction always does.
// With fold, it also folds duplicates, which it counts, and settles attributes.
// The order of the stores does not matter. They are not changed.
func Join(stores []*schemas.Store, fold bool, now time.Time) (joined *schemas.Store, folded int) {
	byID, erased, names := map[string][]*schemas.Memory{}, ErasedIn(stores...), ProjectNamesIn(stores...)
	for _, store := range stores {
		for _, m := range Pointers(store.Memories) {
			byID[m.ID] = append(byID[m.ID], m)
		}
	}
	joined = schemas.NewStore("")
	joined.Memories = slices.Grow(joined.Memories, len(byID))
	var versions []schemas.Memory
	for _, id := range slices.Sorted(maps.Keys(byID)) {
		versions = versions[:0]
		for i, m := range byID[id] {
			versions = append(versions, *m)
			erased.ScrubFields(&versions[i]) // This comes first, so that no version wins by the copy that it holds.
			names.update(&versions[i])
		}
		joinRequests(versions)
		joined.Memories = append(joined.Memories, *latestVersion(Pointers(versions)))
	}
	joinTombstones(joined, stores)
	Spread(joined, stores)
	breakCycles(joined)
	if fold {
		folded = foldEqualTexts(joined)
		Settle(joined, now)
	}
	joined.Relations = joinRelations(joined, append(slices.Clip(stores), joined))
	for i := range joined.Memories {
		if m := &joined.Memories[i]; m.Metadata.Seal != "" {
			m.Metadata.Seal = identity.MemorySeal(m) // The caller compares the result with what is stored.
		}
	}
	return joined, folded
}

// Spread carries the edits, retractions and purges in a store to the memories that have the same words under
// other ids. It spares a memory that one of the stores has beside the decided one, since the person has seen both.
func Spread(joined *schemas.Store, stores []*schemas.Store) {
	ProjectNamesIn(joined).updateAll(joined)
	statuses := make([]map[string]schemas.Status, len(stores))
	for i, store := range stores {
		statuses[i] = statusesOf(store)
	}
	spreadVerdicts(joined, func(decided, twin *schemas.Memory) bool {
		return !slices.ContainsFunc(statuses, func(status map[string]schemas.Status) bool {
			return status[decided.ID] != "" && status[twin.ID] != ""
		})
	})
	spreadRetractions(joined, statuses)
	scrubArrivals(joined, stores)
}

func foldEqualTexts(store *schemas.Store) (folded int) {
	twins := map[string][]*schemas.Memory{}
	for i := range store.Memories {
		if m := &store.Memories[i]; m.Active() {
			key := FoldKey(m)
			twins[key] = append(twins[key], m)
		}
	}
	return Fold(store, slices.Collect(maps.Values(twins)))
}

// Apply updates a store from an incremental export, whose versions replace the
// store's whatever their dates, but for its later verdicts. It returns how many would have undone a retraction, and did not.
func Apply(store, delta *schemas.Store) (refused int) {
	before := *store
	store.Memories = slices.Clone(store.Memories)
	position := make(map[string]int, len(store.Memories))
	for i, m := range store.Memories {
		position[m.ID] = i
	}
	for _, m := range delta.Memories {
		switch i, found := position[m.ID]; {
		case !found:
			store.Memories = append(store.Memories, m)
		case store.Memories[i].Status == schemas.StatusRetracted && m.Status != schemas.StatusRetracted:
			refused++
			store.Memories[i] = WithVerdictsOf(store.Memories[i], &m)
		case !Purged(&store.Memories[i]) || Purged(&m):
			follow(&m, &store.Memories[i], aspects...)
			store.Memories[i] = m
		}
	}
	joinTombstones(store, []*schemas.Store{&before, delta})
	updated := map[edge]bool{}
	for _, r := range delta.Relations {
		updated[edgeOf(r)] = true
	}
	before.Relations = slices.DeleteFunc(slices.Clone(before.Relations), func(r schemas.Relation) bool { return updated[edgeOf(r)] })
	store.Relations = joinRelations(store, []*schemas.Store{&before, delta})
	return refused
}

// Retraction returns a memory as retracted at a time.
func Retraction(m schemas.Memory, at schemas.Timestamp) schemas.Memory {
	retract(&m, at)
	return m
}

// latestVersion changes the versions, which must be copies.
func latestVersion(versions []*schemas.Memory) *schemas.Memory {
	// A private mark may have no date, or that of another verdict. It holds unless a later verdict lifts it.
	last := slices.MaxFunc(versions, accessAspect.compare)
	private := slices.ContainsFunc(versions, func(m *schemas.Memory) bool { return !m.Exportable() && accessAspect.compare(m, last) == 0 })
	for i := 0; private && i < len(versions); i++ {
		withhold(versions[i])
	}
	slices.SortFunc(versions, func(a, b *schemas.Memory) int { return compareVersions(b, a) })
	joined := versions[0]
	for _, other := range versions[1:] {
		follow(joined, other, aspects...)
		if !Purged(joined) {
			addFormer(joined, other.Metadata.Verdicts.Former...)
		}
	}
	return joined
}

// stages orders statuses so that every transition leads to a later one.
var stages = []schemas.Status{schemas.StatusDeprecated, schemas.StatusSuperseded, schemas.StatusArchived, schemas.StatusRetracted}

// compareVersions is a total order, which is what makes joining commutative.
// What a merge does to a memory moves it up, so a second merge keeps it.
func compareVersions(a, b *schemas.Memory) int {
	score := func(m *schemas.Memory) float64 { return *cmp.Or(m.Confidence.Current, m.Confidence.Initial, new(1.0)) }
	if order := cmp.Or(
		falseFirst(Purged(a), Purged(b)),
		falseFirst(isRetracted(a), isRetracted(b)),
		changedAt(a).Compare(changedAt(b)),
		cmp.Compare(slices.Index(stages, a.Status), slices.Index(stages, b.Status)),
		cmp.Compare(len(Origins(a)), len(Origins(b))),
		textAspect.compare(a, b),
		cmp.Compare(score(b), score(a)), // Decay lowers it, and changes no date.
	); order != 0 {
		return order
	}
	if sameText(a, b) {
		return 0
	}
	unlinkedA, unlinkedB := *a, *b
	unlinkedA.EmbeddingRef, unlinkedB.EmbeddingRef = "", ""
	unlinkedA.Metadata.Seal, unlinkedB.Metadata.Seal = "", ""
	return cmp.Or(bytes.Compare(canonical(&unlinkedA), canonical(&unlinkedB)), cmp.Compare(a.EmbeddingRef, b.EmbeddingRef),
		cmp.Compare(a.Metadata.Seal, b.Metadata.Seal))
}

// changedAt is the last change that has a real date.
func changedAt(m *schemas.Memory) schemas.Timestamp {
	at := latest(m.Temporal.UpdatedAt, m.Confidence.LastReinforced)
	if !m.Metadata.DateUnknown {
		at = latest(at, m.Temporal.CreatedAt)
	}
	if m.Status == schemas.StatusSuperseded {
		at = latest(at, m.Temporal.ValidUntil)
	}
	return at
}

// Same reports whether two memories are the same JSON value.
func Same(a, b *schemas.Memory) bool {
	return sameText(a, b) || bytes.Equal(canonical(a), canonical(b))
}

// sameText is quick, and settles the usual case of a memory that two stores have from one source.
func sameText(a, b *schemas.Memory) bool {
	textA, errA := a.MarshalJSON()
	textB, errB := b.MarshalJSON()
	return errA == nil && errB == nil && bytes.Equal(textA, textB)
}

func canonical(m *schemas.Memory) []byte {
	data, _ := m.MarshalJSON() // What was read can be written.
	return canonicalJSON(data)
}

// canonicalJSON returns a copy that is the same for every layout and spelling of a value.
func canonicalJSON(data []byte) []byte {
	value := jsontext.Value(data).Clone()
	_ = value.Canonicalize() // What is not JSON stays as it is.
	return value
}

// spreadRetractions retracts or purges a text or value as it was under another id. Where
// one store has both, the person has asked for the text again, or kept one of two.
func spreadRetractions(joined *schemas.Store, statuses []map[string]schemas.Status) {
	retracted := retracting.index(joined, isRetracted)
	if retracted.empty() {
		return
	}
	for i := range joined.Memories {
		m := &joined.Memories[i]
		for _, key := range retracted.keys(m) {
			for _, position := range retracted.under(key) {
				twin := &joined.Memories[position]
				holdsBoth := func(status map[string]schemas.Status) bool {
					return status[twin.ID] == schemas.StatusRetracted && status[m.ID] != ""
				}
				switch {
				case twin == m || slices.ContainsFunc(statuses, holdsBoth):
				case Purged(twin):
					eraseLike(m, twin)
				case forgottenByAssistant(twin) && PersonsOwn(m):
				case Live(m) && !restoredSince(m, twin):
					retract(m, TouchedAt(twin))
				}
			}
		}
	}
}

func statusesOf(store *schemas.Store) map[string]schemas.Status {
	statuses := make(map[string]schemas.Status, len(store.Memories))
	for _, m := range store.Memories {
		statuses[m.ID] = cmp.Or(m.Status, schemas.StatusActive)
	}
	return statuses
}

// breakCycles reopens the latest of memories that two stores had replace each other.
func breakCycles(store *schemas.Store) {
	byID, walkOf := newHistory(store, nil).byID, map[*schemas.Memory]int{}
	for i := range store.Memories {
		m, walk := &store.Memories[i], []*schemas.Memory{}
		for ; m != nil && walkOf[m] == 0; m = byID[m.Temporal.SupersededBy] {
			walkOf[m] = i + 1
			walk = append(walk, m)
		}
		if m == nil || walkOf[m] != i+1 {
			continue
		}
		newest := slices.MaxFunc(walk[slices.Index(walk, m):], func(a, b *schemas.Memory) int {
			// The memory that the person replaced last stays replaced.
			return cmp.Or(statusAspect.compare(b, a), assertedAt(a).Compare(assertedAt(b)), cmp.Compare(a.ID, b.ID))
		})
		// It must outrank the version that it was, or the next merge would undo this.
		if last, err := latest(changedAt(newest), newest.Temporal.CreatedAt).Time(); err == nil {
			newest.Temporal.UpdatedAt = schemas.NewTimestamp(last.Add(time.Second))
		}
		newest.Temporal.SupersededBy = ""
		if newest.Status == schemas.StatusSuperseded {
			newest.Status, newest.Temporal.ValidUntil = schemas.StatusActive, ""
		}
	}
}

// An edge is what a relation says, whatever its id.
type edge struct {
	from, to string
	kind     schemas.RelationType
}

func edgeOf(r schemas.Relation) edge { return edge{r.From, r.To, r.Type} }

func (e edge) id() string { return identity.Relation(e.from, string(e.kind), e.to) }

// joinRelations returns each edge of the stores once, with an id of its own.
func joinRelations(joined *schemas.Store, stores []*schemas.Store) []schemas.Relation {
	now, best := statusesOf(joined), map[edge]schemas.Relation{}
	for _, store := range stores {
		then := statusesOf(store)
		for _, r := range store.Relations {
			// A value that has come back is no longer replaced.
			if r.Type == schemas.Supersedes && then[r.To] == schemas.StatusSuperseded && now[r.To] == schemas.StatusActive {
				continue
			}
			if rival, found := best[edgeOf(r)]; !found || CompareRelations(r, rival) < 0 {
				best[edgeOf(r)] = r
			}
		}
	}
	relations, taken := slices.SortedFunc(maps.Values(best), CompareRelations), map[string]bool{}
	for i, r := range relations {
		if taken[r.ID] { // Other tools number theirs from 1 in every store.
			relations[i].ID = edgeOf(r).id()
		}
		taken[r.ID] = true
	}
	return relations
}

// CompareRelations is a total order. Of two that are one edge, it puts first the one to keep.
func CompareRelations(a, b schemas.Relation) int {
	score := func(r schemas.Relation) float64 { return *cmp.Or(r.Confidence, new(-1.0)) }
	if order := cmp.Or(cmp.Compare(a.From, b.From), cmp.Compare(a.Type, b.Type), cmp.Compare(a.To, b.To)); order != 0 {
		return order
	}
	derived := edgeOf(a).id()
	return cmp.Or(falseFirst(a.ID != derived, b.ID != derived), cmp.Compare(a.CreatedAt, b.CreatedAt),
		cmp.Compare(score(b), score(a)), cmp.Compare(a.ID, b.ID))
}
