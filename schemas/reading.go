package schemas

import (
	"bytes"
	"hash/maphash"
	"maps"
	"slices"

	"github.com/pam/pam/internal/memo"
)

var readMemories memo.Table[memo.Fingerprint, *Memory]

// readMemory returns a memory that is shared, and must not be changed.
func readMemory(text []byte) (*Memory, error) {
	key := memo.FingerprintOf(text)
	if m, ok := readMemories.Get(key); ok {
		return m, nil
	}
	m := new(Memory)
	err := m.UnmarshalShared(bytes.Clone(text))
	if err == nil && len(text) <= memo.LongestText {
		readMemories.Put(key, m)
	}
	return m, err
}

// unshare gives a copy of a memory its own slices, maps and pointers. Nothing changes the original text, so that stays shared.
func (m *Memory) unshare() {
	m.Tags = slices.Clone(m.Tags)
	m.Confidence.Initial = copyOf(m.Confidence.Initial)
	m.Confidence.Current = copyOf(m.Confidence.Current)
	m.Access = copyOf(m.Access)
	if m.Access != nil {
		m.Access.SharedWith = slices.Clone(m.Access.SharedWith)
		for i, grant := range m.Access.SharedWith {
			m.Access.SharedWith[i].Permissions = slices.Clone(grant.Permissions)
		}
	}
	m.Metadata.Verdicts.Former = slices.Clone(m.Metadata.Verdicts.Former)
	m.Metadata.Extra = maps.Clone(m.Metadata.Extra)
	for key, value := range m.Metadata.Extra {
		m.Metadata.Extra[key] = slices.Clone(value)
	}
}

func copyOf[T any](value *T) *T {
	if value == nil {
		return nil
	}
	return new(*value)
}

// The seed never leaves the process, so no file can be made to collide.
var fingerprintSeed = maphash.MakeSeed()

// fingerprint covers the exported fields, so that a change is noticed without decoding the original again. A test holds it to every field.
func (m *Memory) fingerprint() uint64 {
	var h maphash.Hash
	h.SetSeed(fingerprintSeed)
	maphash.WriteComparable(&h, [...]string{
		m.ID, string(m.Type), m.CustomType, string(m.Status), m.Content, m.ContentHash, m.Summary, m.EmbeddingRef,
		m.Confidence.DecayModel, string(m.Confidence.LastReinforced),
	})
	maphash.WriteComparable(&h, m.Temporal)
	maphash.WriteComparable(&h, m.Provenance)
	hashList(&h, m.Tags)
	for _, score := range []*float64{m.Confidence.Initial, m.Confidence.Current} {
		maphash.WriteComparable(&h, score == nil)
		if score != nil {
			maphash.WriteComparable(&h, *score)
		}
	}
	m.Metadata.hash(&h)
	if m.Access != nil {
		m.Access.hash(&h)
	}
	return h.Sum64()
}

func (m *Metadata) hash(h *maphash.Hash) {
	v := &m.Verdicts
	maphash.WriteComparable(h, [...]string{m.Language, m.Domain, m.Attribute, m.Value, m.Project, m.Subject, m.ImportedHash, m.Seal})
	maphash.WriteComparable(h, [...]Timestamp{v.Text, v.Type, v.Tags, v.Project, v.Access, v.Status, v.Listed, v.Keep})
	maphash.WriteComparable(h, [...]bool{m.Authoritative, m.DateUnknown})
	maphash.WriteComparable(h, m.Mentions)
	hashList(h, v.Former)
	var extra uint64 // A sum does not depend on the map's order.
	for key, value := range m.Extra {
		member := [...]uint64{maphash.String(fingerprintSeed, key), maphash.Bytes(fingerprintSeed, value)}
		extra += maphash.Comparable(fingerprintSeed, member)
	}
	maphash.WriteComparable(h, extra)
}

func (a *Access) hash(h *maphash.Hash) {
	maphash.WriteComparable(h, a.Visibility)
	maphash.WriteComparable(h, [...]bool{a.Exportable, a.SharedWith == nil})
	for _, grant := range a.SharedWith {
		maphash.WriteComparable(h, grant.Entity)
		hashList(h, grant.Permissions)
	}
}

// hashList tells an empty list from none, as the JSON does.
func hashList(h *maphash.Hash, list []string) {
	maphash.WriteComparable(h, list == nil)
	maphash.WriteComparable(h, len(list))
	for _, text := range list {
		maphash.WriteComparable(h, text)
	}
}
