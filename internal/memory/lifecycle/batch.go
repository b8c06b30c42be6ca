package lifecycle

import (
	"bytes"
	"cmp"
	"maps"
	"slices"

	"github.com/pam/pam/internal/identity"
	"github.com/pam/pam/internal/jsonedit"
	"github.com/pam/pam/internal/wording"
	"github.com/pam/pam/schemas"
)

// A Sighting is one appearance of a memory in an export.
type Sighting struct {
	schemas.Memory
	// Named is whether the id comes from the platform's own, not from the text.
	Named bool
	// Echo is whether the platform only repeated a memory that was made elsewhere.
	Echo bool
	// Exact is whether this is a row of the platform's memory store. Rows keep
	// their own status and are not combined, even if their texts are equal.
	Exact bool
	// FormerType is the type that an earlier importer gave the same input, if that is known.
	FormerType schemas.MemoryType
	// Unredacted is the hash of the text before a secret was removed from it. It is never
	// stored, and only finds the memory in a bundle that took the text whole.
	Unredacted string
}

// A Batch gathers the memories of one import. What it then does to a store
// does not depend on the order in which they were added.
type Batch struct {
	parcels map[[2]string]*parcel // by id and content hash
	// usual is what the next parcel may share with the last, and scratch is room for comparing with it.
	usual       *arrival
	scratch     arrival
	forgettings []Forgetting
	// forgotten has, by a memory's id, the request that retracted it in [Batch.Absorb].
	forgotten map[string]Forgetting
}

// An arrival is all the sightings of one memory.
type arrival struct {
	Sighting
	hashes   []string
	messages map[string]bool   // where it was made or said again
	madeAt   schemas.Timestamp // the last sighting that was no echo
}

// Add takes a sighting whose id, hash and dates are filled in.
func (b *Batch) Add(s Sighting) {
	next := &arrival{Sighting: s, hashes: []string{s.ContentHash}}
	if s.Unredacted != "" {
		next.hashes = append(next.hashes, s.Unredacted)
	}
	if !s.Exact && !s.Metadata.Authoritative {
		noteType(&next.Memory)
	}
	if !s.Echo {
		next.madeAt = s.Temporal.CreatedAt
		if s.Provenance.MessageRef != "" && !s.Metadata.Authoritative {
			next.messages = map[string]bool{s.Provenance.MessageRef: true}
		}
	}
	if b.parcels == nil {
		b.parcels = map[[2]string]*parcel{}
	}
	key := [2]string{s.ID, s.ContentHash}
	if p := b.parcels[key]; p != nil {
		p.hold(p.view().combine(next))
	} else {
		b.parcels[key] = b.pack(next)
	}
}

// rename gives what has arrived the present names of its projects. The ids were made from the source's names, and stay.
func (b *Batch) rename(names ProjectNames) {
	for _, p := range b.parcels {
		if project := p.rest.Metadata.Project; names.Present(project) != project {
			names.update(&p.open().Memory)
		}
	}
	for i, f := range b.forgettings {
		b.forgettings[i].Project = names.Present(f.Project)
	}
}

// Empty reports whether no memory was added.
func (b *Batch) Empty() bool { return len(b.parcels) == 0 }

// combine joins two sets of sightings. It may reuse either.
func (a *arrival) combine(other *arrival) *arrival {
	if compareOrigins(other, a) < 0 {
		a, other = other, a
	}
	if !a.Exact {
		reworded := identity.TextKey(a.Content) != identity.TextKey(other.Content)
		if reworded && assertedAt(&other.Memory).Compare(assertedAt(&a.Memory)) > 0 {
			// The platform has reworded the memory under its id.
			a.Content, a.ContentHash, a.Type = other.Content, other.ContentHash, other.Type
			a.Metadata.ImportedHash = other.ContentHash
			a.Temporal.UpdatedAt = other.Temporal.CreatedAt
		}
		agree(&a.Memory, &other.Memory)
		reinforce(&a.Memory, &other.Memory)
		if other.Status == schemas.StatusRetracted {
			a.Status = other.Status
		}
	}
	if len(a.messages) < len(other.messages) {
		a.messages, other.messages = other.messages, a.messages
	}
	maps.Copy(a.messages, other.messages)
	a.madeAt = latest(a.madeAt, other.madeAt)
	a.hashes = slices.Compact(slices.Sorted(slices.Values(append(a.hashes, other.hashes...))))
	return a
}

// compareOrigins puts first the sighting that best says where a memory came from.
func compareOrigins(a, b *arrival) int {
	if a.Exact && b.Exact {
		return cmp.Or(TouchedAt(&b.Memory).Compare(TouchedAt(&a.Memory)), cmp.Compare(a.ContentHash, b.ContentHash))
	}
	return cmp.Or(
		falseFirst(!a.Exact, !b.Exact),
		cmp.Compare(rankOf(&b.Memory), rankOf(&a.Memory)),
		falseFirst(a.Echo, b.Echo),
		falseFirst(a.Metadata.DateUnknown, b.Metadata.DateUnknown),
		a.Temporal.CreatedAt.Compare(b.Temporal.CreatedAt),
		cmp.Compare(a.Provenance.MessageRef, b.Provenance.MessageRef),
		cmp.Compare(a.Content, b.Content),
	)
}

func falseFirst(a, b bool) int {
	switch {
	case a == b:
		return 0
	case b:
		return -1
	}
	return 1
}

// importedTypeKey is where the metadata keeps a type that the source gave and the wording does not suggest.
const importedTypeKey = "imported_type"

// typeGiven reports whether a memory's type says more than a guess from its wording would.
func typeGiven(m *schemas.Memory) bool { return m.Type != wording.Classify(m.Content) }

func noteType(m *schemas.Memory) {
	if typeGiven(m) {
		setExtra(m, importedTypeKey, jsonedit.String(string(m.Type)))
	}
}

// retyped reports whether the person may have changed a stored memory's type, by command or by hand.
func retyped(m *schemas.Memory) bool {
	if imported := m.Metadata.Extra[importedTypeKey]; imported != nil && m.Metadata.Verdicts.Type == "" {
		return !bytes.Equal(imported, jsonedit.String(string(m.Type)))
	}
	return m.Metadata.Verdicts.Type != "" || typeGiven(m) && !formerGuess(m)
}

// formerGuess reports whether a memory has the type that an earlier release guessed, and nothing says that anyone gave it.
func formerGuess(m *schemas.Memory) bool {
	return m.Metadata.Verdicts.Type == "" && m.Metadata.Extra[importedTypeKey] == nil && !m.Metadata.Authoritative && !isRemembered(m) &&
		m.Type == wording.FormerType(m.Content)
}

// yieldsType reports whether a memory should take the type of another sighting of it.
func yieldsType(m, again *schemas.Memory) bool {
	if m.Type == again.Type || retyped(m) {
		return false
	}
	own, other := m.Metadata.Extra[m.Provenance.Platform], again.Metadata.Extra[m.Provenance.Platform]
	sameRecord := own != nil && bytes.Equal(canonicalJSON(own), canonicalJSON(other)) // Only a stored one is indented.
	switch {
	case typeGiven(m) && formerGuess(m):
		// Under a heading, the source may have given the very type that was also guessed.
		return typeGiven(again) || own == nil || sameRecord
	case sameRecord && typeGiven(again) && m.Metadata.Extra[importedTypeKey] == nil && !formerGuess(m):
		return false // The record gave its type before, so the person has changed it, to what happens to be today's guess.
	}
	return cmp.Or(falseFirst(typeGiven(m), typeGiven(again)), cmp.Compare(m.Type, again.Type)) < 0
}

// agree gives a memory the best wording, type and origin of two sightings of one text, and keeps what the
// person has decided. It compares only what it also copies, so the order of the sightings does not matter.
func agree(m, again *schemas.Memory) {
	if !madeHere(m) || m.Metadata.Verdicts.Text != "" || identity.WordingKey(m) != identity.WordingKey(again) {
		return
	}
	if yieldsType(m, again) {
		m.Type, m.CustomType = again.Type, again.CustomType
		noteType(m)
	}
	// The platform's own record comes first, since it may have to go back exactly. Then comes the fuller wording.
	platform := m.Provenance.Platform
	own, other := m.Metadata.Extra[platform], again.Metadata.Extra[platform]
	edited := schemas.ContentHash(m.Content) != cmp.Or(m.Metadata.ImportedHash, m.ContentHash)
	if !edited && cmp.Or(falseFirst(own != nil, other != nil), cmp.Compare(len(m.Content), len(again.Content)),
		cmp.Compare(again.Content, m.Content)) < 0 {
		m.Content, m.ContentHash, m.Metadata.ImportedHash = again.Content, again.ContentHash, again.ContentHash
	}
	if rankOf(again) > rankOf(m) {
		account := cmp.Or(again.Provenance.PlatformUserID, m.Provenance.PlatformUserID)
		m.Provenance, m.Metadata.Authoritative = again.Provenance, again.Metadata.Authoritative
		m.Provenance.PlatformUserID = account
		if m.Metadata.Attribute == "" {
			m.Metadata.Attribute, m.Metadata.Value = again.Metadata.Attribute, again.Metadata.Value
		}
	}
	if own == nil && other != nil {
		setExtra(m, platform, other)
	}
	if m.Confidence.Initial == nil && m.Confidence.Current == nil {
		m.Confidence.Initial, m.Confidence.Current = again.Confidence.Initial, again.Confidence.Current
	}
}

// reinforce adds to m what another sighting of it knows about its dates.
func reinforce(m, again *schemas.Memory) {
	m.Metadata.Mentions = max(m.Metadata.Mentions, again.Metadata.Mentions)
	addChats(m, again)
	AddFollows(m, Follows(again)...)
	// A snapshot is dated by its file, and merely copying the file makes it newer.
	// So a later snapshot renews a memory only where it brings back a superseded value.
	if isSnapshot(m) && isSnapshot(again) && m.Status == schemas.StatusSuperseded {
		m.Confidence.LastReinforced = latest(m.Confidence.LastReinforced, again.Confidence.LastReinforced)
	}
	if again.Metadata.DateUnknown {
		return
	}
	last := assertedAt(again)
	if m.Metadata.DateUnknown {
		m.Temporal.CreatedAt, m.Metadata.DateUnknown = again.Temporal.CreatedAt, false
		m.Confidence.LastReinforced = "" // A snapshot's date would not have counted had it come second.
		if m.Temporal.UpdatedAt != "" {
			m.Temporal.UpdatedAt = latest(m.Temporal.UpdatedAt, m.Temporal.CreatedAt)
		}
	}
	last = latest(assertedAt(m), last)
	if again.Temporal.CreatedAt.Compare(m.Temporal.CreatedAt) < 0 {
		m.Temporal.CreatedAt = again.Temporal.CreatedAt
	}
	if last.Compare(assertedAt(m)) > 0 {
		m.Confidence.LastReinforced = last
	}
}

// combined returns one parcel for each memory, oldest first.
func (b *Batch) combined() []*parcel {
	all := slices.SortedFunc(maps.Values(b.parcels), func(p, q *parcel) int {
		if order := cmp.Or(falseFirst(!p.rest.Named, !q.rest.Named), cmp.Compare(p.id, q.id)); order != 0 {
			return order
		}
		return compareOrigins(p.view(), q.view())
	})
	// Equal texts take one id: the platform's, where any of them has it.
	idOfText, byID := map[string]string{}, map[string][]*parcel{}
	for _, p := range all {
		id := p.id
		if !p.rest.Exact {
			key := importing.key(&p.view().Memory)
			id = cmp.Or(idOfText[key], id)
			idOfText[key] = id
		}
		byID[id] = append(byID[id], p)
	}
	all = all[:0]
	for id, same := range byID {
		all = append(all, combineAll(id, same))
	}
	slices.SortFunc(all, func(p, q *parcel) int { return cmp.Or(p.created().Compare(q.created()), cmp.Compare(p.id, q.id)) })
	return all
}

// combineAll joins the parcels of one memory, in the order in which they were said. The first of them has its id.
func combineAll(id string, parcels []*parcel) *parcel {
	if len(parcels) == 1 {
		return parcels[0]
	}
	arrivals := make([]*arrival, len(parcels))
	for i, p := range parcels {
		arrivals[i] = p.open()
		arrivals[i].ID = id
	}
	slices.SortStableFunc(arrivals, func(a, b *arrival) int { return assertedAt(&a.Memory).Compare(assertedAt(&b.Memory)) })
	joined := arrivals[0]
	for _, a := range arrivals[1:] {
		joined = joined.combine(a)
	}
	return &parcel{rest: joined, id: id}
}

// complete fills in what is known only once all sightings are combined.
func (a *arrival) complete() {
	if len(a.messages) > 1 {
		a.Metadata.Mentions = max(a.Metadata.Mentions, len(a.messages))
	}
	a.Metadata.ImportedHash = a.ContentHash
}
