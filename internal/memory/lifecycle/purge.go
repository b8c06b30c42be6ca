package lifecycle

import (
	"crypto/rand"
	"encoding/json"
	"slices"
	"strings"

	"github.com/google/uuid"

	"github.com/pam/pam/internal/identity"
	"github.com/pam/pam/internal/privacy/hiddencopy"
	"github.com/pam/pam/schemas"
)

// Purged reports whether a memory's text was erased.
func Purged(m *schemas.Memory) bool {
	_, purged := identity.TombstoneOf(m)
	return purged
}

// Erase retracts a memory and leaves of it only its ids, type, dates, origin
// and salted hashes. Documents are the keys of the files that the caller removes.
func Erase(m *schemas.Memory, documents []string, at schemas.Timestamp) {
	erase(m, documents, identity.Salt(rand.Text()), at)
}

// eraseLike carries a purge over to another memory in a merge.
func eraseLike(m, purged *schemas.Memory) {
	record, _ := identity.TombstoneOf(purged)
	erase(m, nil, record.Salt.For(m.ID), TouchedAt(purged))
}

func erase(m *schemas.Memory, documents []string, salt identity.Salt, at schemas.Timestamp) {
	if Purged(m) {
		return
	}
	record := identity.NewTombstone(m, documents, salt)
	erased := schemas.Memory{
		ID: m.ID, Type: m.Type, Content: identity.PurgedContent, ContentHash: schemas.ContentHash(identity.PurgedContent),
		Temporal:   schemas.Temporal{CreatedAt: m.Temporal.CreatedAt, UpdatedAt: TouchedAt(m)},
		Provenance: m.Provenance, Access: m.Access,
		Metadata: schemas.Metadata{DateUnknown: m.Metadata.DateUnknown},
	}
	if m.Type == schemas.TypeCustom {
		erased.Type = schemas.TypeFact // A custom type is free text.
	}
	// Another tool's aliases may be names, so only ids are kept.
	t := trailOf(m)
	kept := trail{aliases: slices.DeleteFunc(t.aliases, func(id string) bool { return uuid.Validate(id) != nil })}
	if messages := slices.Compact(slices.Sorted(slices.Values(t.sourceMessages(m)))); len(messages) > len(SourceMessages(&erased)) {
		kept.mentionedIn = messages
	}
	kept.writeTo(&erased)
	AddFollows(&erased, slices.DeleteFunc(Follows(m), func(id string) bool { return uuid.Validate(id) != nil })...)
	setTombstone(&erased, record)
	retract(&erased, at)
	*m = erased
}

// IDTellsText reports whether a memory's id was derived from its text or its former one, and so can confirm a guess.
func IDTellsText(m *schemas.Memory) bool {
	return isRemembered(m) || slices.ContainsFunc([]string{m.ContentHash, m.Metadata.ImportedHash}, func(hash string) bool {
		return m.ID == identity.MemoryByContent(m.Provenance.Platform, identity.Scope(m), hash)
	})
}

func setTombstone(m *schemas.Memory, record identity.Tombstone) {
	hashes, _ := json.Marshal(record) // Strings and numbers always encode.
	setExtra(m, identity.TombstoneKey, hashes)
}

// joinTombstones gives each purged memory the hashes of all its versions, which may have known different wordings.
func joinTombstones(joined *schemas.Store, stores []*schemas.Store) {
	records := map[string][]identity.Tombstone{}
	for _, store := range stores {
		for i := range store.Memories {
			if record, purged := identity.TombstoneOf(&store.Memories[i]); purged {
				records[store.Memories[i].ID] = append(records[store.Memories[i].ID], record)
			}
		}
	}
	for i := range joined.Memories {
		m := &joined.Memories[i]
		if own, purged := identity.TombstoneOf(m); purged {
			if all := identity.JoinTombstones(append(records[m.ID], own)); len(all.Others) > len(own.Others) {
				setTombstone(m, all)
			}
		}
	}
}

// scrubArrivals takes each purged text out of the memories that repeat it among other words. It spares
// those that stand beside its tombstone in one of the stores: the person was told of them, or said them since.
func scrubArrivals(joined *schemas.Store, stores []*schemas.Store) {
	all := ErasedIn(joined)
	if all.Copies.Len() == 0 {
		return
	}
	versions := make([]map[string]*schemas.Memory, len(stores))
	for i, store := range stores {
		versions[i] = ByID(store.Memories)
	}
	var tombstones []schemas.Memory
	var texts []*Erased
	for _, m := range joined.Memories {
		if Purged(&m) {
			tombstones = append(tombstones, m)
			texts = append(texts, ErasedIn(&schemas.Store{Memories: []schemas.Memory{m}}))
		}
	}
	for i := range joined.Memories {
		m := &joined.Memories[i]
		if Purged(m) || !all.QuotedIn(m) {
			continue
		}
		for j, text := range texts {
			holdsBoth := func(byID map[string]*schemas.Memory) bool {
				tombstone, version := byID[tombstones[j].ID], byID[m.ID]
				return tombstone != nil && version != nil && Purged(tombstone) && text.QuotedIn(version)
			}
			if !text.QuotedIn(m) || slices.ContainsFunc(versions, holdsBoth) {
				continue
			}
			whole := *m
			text.scrubText(m)
			if saysNothing(m) {
				*m = whole
				eraseLike(m, &tombstones[j])
				break
			}
		}
	}
}

// Erased recognises what was purged from a store. It is safe for concurrent use.
type Erased struct {
	// Copies finds the texts in conversations.
	Copies hiddencopy.Set

	byID            map[string]bool // whether each of the store's memories is purged
	keys, documents identity.KeySet[bool]
	names           ProjectNames
}

// ErasedIn gathers the purged memories of some stores.
func ErasedIn(stores ...*schemas.Store) *Erased {
	e := &Erased{byID: map[string]bool{}, names: ProjectNamesIn(stores...)}
	if !slices.ContainsFunc(stores, func(store *schemas.Store) bool { return slices.ContainsFunc(Pointers(store.Memories), Purged) }) {
		return e
	}
	for _, store := range stores {
		for i := range store.Memories {
			m := &store.Memories[i]
			record, purged := identity.TombstoneOf(m)
			e.byID[m.ID] = e.byID[m.ID] || purged
			if !purged {
				continue
			}
			e.Copies.Add(m)
			for _, t := range record.All() {
				for _, key := range t.Keys {
					e.keys.Add(t.Salt, key, true)
				}
				for _, key := range t.Documents {
					if t.Salt == "" {
						key = identity.DocumentName(key)
					}
					e.documents.Add(t.Salt, key, true)
				}
			}
		}
	}
	return e
}

// HasMemory reports whether an arriving memory is a purged one.
func (e *Erased) HasMemory(m *schemas.Memory) bool {
	if purged, held := e.byID[m.ID]; held {
		return purged
	}
	return slices.ContainsFunc(e.names.keysUnderAll(m, retracting.keys), e.keys.Has)
}

// HasDocument reports whether a file was removed with a memory, by its [identity.DocumentName] or [identity.DocumentKey].
func (e *Erased) HasDocument(key string) bool { return e.documents.Has(key) }

// QuotedIn reports whether a memory's own words hold one of the texts.
func (e *Erased) QuotedIn(m *schemas.Memory) bool {
	return slices.ContainsFunc([]string{m.Content, m.Summary, m.Metadata.Value}, e.Copies.In)
}

// scrubText removes the texts from a memory's own words. That is no edit of the person's.
func (e *Erased) scrubText(m *schemas.Memory) {
	label, isLabelled := strings.CutSuffix(m.Content, m.Metadata.Value)
	unedited := m.Metadata.ImportedHash == m.ContentHash
	m.Content, m.Summary = e.Copies.ScrubText(m.Content), e.Copies.ScrubText(m.Summary)
	switch value, keptLabel := strings.CutPrefix(m.Content, label); {
	case m.Metadata.Value == "":
	case isLabelled && keptLabel:
		m.Metadata.Value = value
	case isLabelled: // The text began in the label, so the value has lost its first words.
		m.Metadata.Value = ""
	default:
		m.Metadata.Value = e.Copies.ScrubText(m.Metadata.Value)
	}
	m.ContentHash = schemas.ContentHash(m.Content)
	if unedited {
		m.Metadata.ImportedHash = m.ContentHash
	}
}

// saysNothing reports whether scrubbing has left no word of a memory's statement, or of its value.
func saysNothing(m *schemas.Memory) bool {
	rest := strings.ReplaceAll(identity.TextKey(identity.Statement(m)), hiddencopy.Mark, "")
	return m.Metadata.Value == hiddencopy.Mark || len(identity.Words(rest)) == 0
}

// ScrubFields removes the texts from what a platform saved with another
// memory, and reports whether there were any.
func (e *Erased) ScrubFields(m *schemas.Memory) (changed bool) {
	if e.Copies.Len() == 0 {
		return false
	}
	for key, fields := range m.Metadata.Extra {
		if key == identity.TombstoneKey || key == aliasesKey || key == originsKey || key == mentionedInKey || key == renameKey {
			continue
		}
		if scrubbed := e.Copies.ScrubJSON(fields); !slices.Equal(scrubbed, fields) {
			setExtra(m, key, scrubbed)
			changed = true
		}
	}
	return changed
}
