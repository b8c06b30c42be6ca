package lifecycle

import (
	"bytes"
	"cmp"
	"encoding/json"
	"maps"
	"reflect"
	"slices"
	"time"

	"github.com/google/uuid"

	"github.com/pam/pam/internal/identity"
	"github.com/pam/pam/internal/jsonedit"
	"github.com/pam/pam/schemas"
)

// An Outcome counts what a batch did to a store.
type Outcome struct {
	Added, Updated, Unchanged int
	// Refused is how many were left out because the same text is retracted.
	Refused int
	// Scrubbed is how many arrived with a purged text inside them, which was taken out.
	Scrubbed int
	// Retired is how many of the added ones are not active.
	Retired int
}

// An absorption is the state of one call of [Batch.Absorb].
type absorption struct {
	store *schemas.Store
	// byID has the positions of the store's memories, also under their aliases.
	byID map[string]int
	// known and retracted have the memories that the store held at the start.
	known, retracted index
	erased           *Erased
	// before has the memories that may have changed, as they were. One that arrives with no news gets no copy.
	before map[string]*schemas.Memory
	// madeAt has, for each memory of the batch, when it was last written, or "" if it was only echoed.
	madeAt map[string]schemas.Timestamp
	// refused are the memories of the batch whose text the store does not take.
	refused []*schemas.Memory
}

// Absorb adds the batch to a store. It deletes nothing, keeps what the person
// has edited or retracted, and changes nothing when repeated.
func (b *Batch) Absorb(store *schemas.Store, now time.Time) (outcome Outcome) {
	b.rename(ProjectNamesIn(store))
	parcels := b.combined()
	x, existing := newAbsorption(store, parcels), len(store.Memories)
	touchedSlots := map[string]bool{}
	var reasserted []string
	for _, p := range parcels {
		a := p.view()
		a.complete()
		m, scrubbed := x.findWithoutPurged(a)
		if scrubbed {
			p.hold(a)
		}
		if scrubbed && !saysNothing(&a.Memory) {
			outcome.Scrubbed++
		}
		switch {
		case scrubbed && saysNothing(&a.Memory):
			outcome.Refused++
		case m == nil && x.isRetracted(a):
			outcome.Refused++
			x.refused = append(x.refused, &a.Memory)
		case m == nil:
			x.add(a.Memory)
			x.madeAt[a.ID] = a.madeAt
			touchedSlots[identity.Slot(&a.Memory)] = true
		case x.rewordsToRetracted(m, a):
			outcome.Refused++
		default:
			if Purged(m) {
				x.refused = append(x.refused, &a.Memory)
			}
			was := *m
			update(m, a)
			if !reflect.DeepEqual(&was, m) {
				x.keepCopy(&was)
			}
			x.madeAt[m.ID] = a.madeAt
			if assertedAt(m) != assertedAt(&was) {
				reasserted = append(reasserted, m.ID)
				touchedSlots[identity.Slot(m)] = true
			}
		}
	}

	spreadVerdicts(store, func(_, twin *schemas.Memory) bool {
		x.keepCopy(twin)
		return x.byID[twin.ID] >= existing
	})
	b.forgotten = x.forget(b.forgettings, existing)
	h := newHistory(store, x.keepCopy)
	for _, id := range reasserted {
		h.reopen(h.byID[id])
	}
	h.settle(now, func(slot string) bool { return touchedSlots[slot] })

	for i := range store.Memories {
		m := &store.Memories[i]
		_, arrived := x.madeAt[m.ID]
		switch was := x.before[m.ID]; {
		case i >= existing && !m.Active():
			outcome.Retired++
			outcome.Added++
		case i >= existing:
			outcome.Added++
		case was != nil && !reflect.DeepEqual(was, m):
			outcome.Updated++
		case arrived:
			outcome.Unchanged++
		}
	}
	return outcome
}

// newAbsorption also makes room in the store for the parcels that may be new to it.
func newAbsorption(store *schemas.Store, parcels []*parcel) *absorption {
	x := &absorption{
		store: store, retracted: retracting.index(store, isRetracted), erased: ErasedIn(store),
		byID: map[string]int{}, before: map[string]*schemas.Memory{}, madeAt: map[string]schemas.Timestamp{},
	}
	for i := range store.Memories {
		m := &store.Memories[i]
		for _, id := range append(trailOf(m).aliases, m.ID) {
			x.byID[id] = i
		}
	}
	unknown := 0
	for _, p := range parcels {
		if _, found := x.byID[p.id]; !found {
			unknown++
		}
	}
	if unknown > 0 { // Only those are looked for by their texts.
		x.known = importing.index(store, nil)
		store.Memories = slices.Grow(store.Memories, unknown)
	}
	return x
}

// find returns the stored memory that an arrival is, or nil. A row is known by its id alone.
func (x *absorption) find(a *arrival) *schemas.Memory {
	if i, found := x.byID[a.ID]; found {
		return &x.store.Memories[i]
	}
	if found := x.known.lookUp(x.known.keysWith(&a.Memory, a.hashes...)); found != nil && !a.Exact {
		return &x.store.Memories[found[len(found)-1]]
	}
	return nil
}

func (x *absorption) isRetracted(a *arrival) bool {
	return x.retracted.lookUp(x.retracted.keysWith(&a.Memory, a.hashes...)) != nil
}

// findWithoutPurged is find, and takes purged texts out of an arrival that would bring them back.
// A memory that a purge has left with its words, and reported, stays as it is.
func (x *absorption) findWithoutPurged(a *arrival) (m *schemas.Memory, scrubbed bool) {
	m = x.find(a)
	if !x.erased.QuotedIn(&a.Memory) || m != nil && (isRetracted(m) || x.erased.QuotedIn(m)) || m == nil && x.isRetracted(a) {
		return m, false
	}
	x.refused = append(x.refused, new(a.Memory))
	x.erased.scrubText(&a.Memory)
	a.hashes = []string{a.ContentHash}
	if m == nil && !a.Named {
		// An id made from the whole text would confirm a guess at the missing words.
		a.ID = identity.MemoryByContent(a.Provenance.Platform, identity.Scope(&a.Memory), a.ContentHash)
	}
	return cmp.Or(m, x.find(a)), true
}

func (x *absorption) add(m schemas.Memory) {
	m.Metadata.Seal = identity.MemorySeal(&m)
	x.byID[m.ID] = len(x.store.Memories)
	x.store.Memories = append(x.store.Memories, m)
}

// keepCopy keeps a memory as it is, unless it has been kept as it was earlier.
func (x *absorption) keepCopy(m *schemas.Memory) {
	if x.before[m.ID] == nil {
		x.before[m.ID] = new(*m)
	}
}

// rewordsToRetracted reports whether an arrival would give a memory in use a text that is retracted.
func (x *absorption) rewordsToRetracted(m *schemas.Memory, a *arrival) bool {
	texts := x.retracted.sameness
	texts.value = false
	return !x.retracted.empty() && !isRetracted(m) && !isRetracted(&a.Memory) &&
		x.retracted.lookUp(texts.keys(&a.Memory)) != nil && x.retracted.lookUp(texts.keys(m)) == nil
}

// update brings a stored memory up to date with its arrival. It replaces
// slices and maps rather than changing them, since Absorb compares with a copy.
func update(m *schemas.Memory, a *arrival) {
	if m.Status == schemas.StatusRetracted {
		return
	}
	if m.Type == a.FormerType && m.Type != a.Type && m.Metadata.Verdicts.Type == "" {
		m.Type, m.CustomType = a.Type, a.CustomType
		noteType(m)
	}
	platform := a.Provenance.Platform
	imported := cmp.Or(m.Metadata.ImportedHash, m.ContentHash)
	edited := schemas.ContentHash(m.Content) != imported || m.Metadata.Verdicts.Text != ""
	reworded := a.ContentHash != imported && (a.Exact || identity.WordingKey(m) != identity.WordingKey(&a.Memory))
	age := TouchedAt(&a.Memory).Compare(TouchedAt(m))

	switch {
	case a.Exact && age > 0 && !a.Metadata.DateUnknown,
		a.Exact && age >= 0 && (reworded || addsFields(a.Metadata.Extra[platform], m.Metadata.Extra[platform])):
		*m = replacement(m, a)
	case a.Exact:
		// A thinner export knew the row's project only by its id, so this one may bring its name.
		if uuid.Validate(m.Metadata.Project) == nil && a.Metadata.Project != "" && m.Metadata.Verdicts.Project == "" {
			m.Metadata.Project = a.Metadata.Project
		}
	case reworded && age > 0 && !edited:
		m.Content, m.ContentHash, m.Metadata.ImportedHash = a.Content, a.ContentHash, a.ContentHash
		m.Summary = a.Summary
		m.Temporal.UpdatedAt = latest(m.Temporal.CreatedAt, TouchedAt(&a.Memory))
		fallthrough
	default:
		agree(m, &a.Memory)
		reinforce(m, &a.Memory)
	}
	if t := trailOf(m); a.Named && a.ID != m.ID && !slices.Contains(t.aliases, a.ID) {
		t.aliases = append(t.aliases, a.ID)
		t.writeTo(m)
	}
	if m.Provenance.ConversationRef == "" && a.Provenance.ConversationRef != "" && !isRequest(&a.Memory) {
		m.Provenance.ConversationRef, m.Provenance.MessageRef = a.Provenance.ConversationRef, a.Provenance.MessageRef
	}
	if isRetracted(&a.Memory) {
		retract(m, TouchedAt(&a.Memory))
	}
}

// replacement is a row's newer version, with what the person has added to the old one or decided about it.
func replacement(old *schemas.Memory, a *arrival) schemas.Memory {
	m := a.Memory
	m.Access = cmp.Or(old.Access, m.Access)
	m.Summary = cmp.Or(m.Summary, old.Summary)
	m.Tags = slices.Compact(slices.Sorted(slices.Values(slices.Concat(old.Tags, m.Tags))))
	m.EmbeddingRef = cmp.Or(m.EmbeddingRef, old.EmbeddingRef)
	if old.Status == schemas.StatusSuperseded && m.Active() {
		m.Status, m.Temporal.SupersededBy = old.Status, old.Temporal.SupersededBy
		m.Temporal.ValidUntil = latest(old.Temporal.ValidUntil, m.Temporal.ValidFrom)
	}
	if old.Metadata.Extra != nil {
		m.Metadata.Extra = maps.Clone(old.Metadata.Extra)
		maps.Copy(m.Metadata.Extra, a.Metadata.Extra)
	}
	edited := *old
	edited.ContentHash = schemas.ContentHash(old.Content) // A hand edit may not have been repaired yet.
	follow(&m, &edited, aspects...)
	m.Metadata.Seal = identity.MemorySeal(&m)
	return m
}

// addsFields reports whether one object has a member that the other lacks, as
// when a full dump follows a thinner export of the same row.
func addsFields(object, to json.RawMessage) bool {
	fields, _ := jsonedit.Parse(object)
	had, _ := jsonedit.Parse(to)
	return slices.ContainsFunc(fields, func(field jsonedit.Member) bool {
		return had.Get(field.Name) == nil && !bytes.Equal(field.Value, []byte("null"))
	})
}
