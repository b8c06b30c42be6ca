// Package roundtrip recognises a bundle's own memories when they come back from a store that has no place for their ids.
//
// An export labels a text, dates it, masks its numbers, and joins or drops sentences. So texts are compared
// sentence by sentence, without what was added.
package roundtrip

import (
	"slices"
	"strings"

	"github.com/pam/pam/internal/identity"
	"github.com/pam/pam/internal/memory/lifecycle"
	"github.com/pam/pam/internal/privacy/outgoing"
	"github.com/pam/pam/internal/text/plain"
	"github.com/pam/pam/internal/wording"
	"github.com/pam/pam/schemas"
)

// Reason completes "2 memories …" for those that are skipped.
const Reason = "in the bundle already"

// Read returns the memory that an exported text stands for, without its labels.
func Read(text string) (m schemas.Memory) {
	labels, text := wording.CutLabels(strings.TrimSpace(text))
	m.Content, m.Metadata.Subject = text, labels.Subject
	if labels.Question {
		m.Type, m.CustomType = schemas.TypeCustom, wording.QuestionType
	}
	return m
}

// Known holds what some memories say, or said before the person edited or purged them.
type Known struct {
	ids, keys map[string]bool
	erased    *lifecycle.Erased
}

// In gathers what the memories say, whatever their status.
func In(memories []schemas.Memory) *Known {
	k := &Known{ids: map[string]bool{}, keys: map[string]bool{}, erased: lifecycle.ErasedIn(&schemas.Store{Memories: memories})}
	for i := range memories {
		m := &memories[i]
		k.ids[m.ID] = true
		k.add(m)
		if outgoing.HasNumber(m) {
			k.add(outgoing.WithoutNumbers(m))
		}
		for _, hash := range identity.FormerHashes(m) {
			k.keys[identity.HashKey(inScopeOf(m, ""), hash)] = true
		}
	}
	return k
}

func (k *Known) add(m *schemas.Memory) {
	if m == nil {
		return
	}
	for _, sentence := range sentences(m) {
		k.keys[identity.WordingKey(sentence)] = true
	}
	k.keys[Mark(m)] = true
}

// HasID reports whether one of the memories has this id.
func (k *Known) HasID(id string) bool { return k.ids[id] }

// HasMark reports whether one of the memories had this [Mark].
func (k *Known) HasMark(mark string) bool { return k.keys[mark] }

// Says reports whether the memories hold every sentence of another.
func (k *Known) Says(m *schemas.Memory) bool {
	isNew := func(part *schemas.Memory) bool {
		return !k.keys[identity.WordingKey(part)] && !k.keys[identity.HashKey(part, part.ContentHash)] && !k.erased.HasMemory(part)
	}
	parts := sentences(m)
	return !isNew(inScopeOf(m, bare(m))) || len(parts) > 0 && !slices.ContainsFunc(parts, isNew)
}

// Mark is a hash by which an exported memory is known after a model has reworded it. Unlike
// an id, which may come from a text with its numbers, it tells nothing but the words that leave.
func Mark(m *schemas.Memory) string {
	first := inScopeOf(m, bare(m))
	if parts := sentences(m); len(parts) > 0 {
		first = parts[0]
	}
	return identity.HashKey(first, first.ContentHash)
}

// bare returns a memory's text without labels and notes.
func bare(m *schemas.Memory) string {
	_, text := wording.CutLabels(strings.TrimSpace(m.Content))
	text, _ = wording.CutDateNote(strings.TrimSuffix(text, wording.PastNote))
	return text
}

func sentences(m *schemas.Memory) (parts []*schemas.Memory) {
	for _, sentence := range identity.Sentences(plain.OneLine(bare(m))) {
		parts = append(parts, inScopeOf(m, sentence))
	}
	return parts
}

// inScopeOf returns a memory of a text, with as much of another's scope as survives an export.
// A graph files a memory under its project or its subject, and never under both.
func inScopeOf(m *schemas.Memory, text string) *schemas.Memory {
	part := &schemas.Memory{Content: text, ContentHash: schemas.ContentHash(text)}
	part.Metadata.Project = plain.OneLine(m.Metadata.Project)
	if m.Metadata.Project == "" {
		part.Metadata.Subject = plain.OneLine(strings.ReplaceAll(m.Metadata.Subject, "_", " "))
	}
	return part
}
