package selection

import (
	"bytes"
	"cmp"
	"slices"
	"unicode/utf8"

	"github.com/pam/pam/internal/identity"
	"github.com/pam/pam/internal/jsonedit"
	"github.com/pam/pam/internal/memory/lifecycle"
	"github.com/pam/pam/internal/memory/stale"
	"github.com/pam/pam/internal/wording"
	"github.com/pam/pam/internal/wording/topic"
	"github.com/pam/pam/schemas"
)

// dangling is the reason for leaving out a sentence that would mislead without the one before it.
const dangling = "referring to a sentence that stays behind"

// longPassage is the size in bytes beyond which a run of sentences about the owner is broken, so that its parts fit a limit.
const longPassage = 200

// A passage is a sentence and those that refer back to it.
type passage struct {
	// text also has the sentences that stay behind. It is only for guessing.
	text  string
	parts []*schemas.Memory
}

// JoinSentences makes one memory of a sentence and those that refer back to it, such as "He is an architect".
// It comes last, so that each sentence has been judged by itself. The bundle keeps them apart.
func (s *Selection) JoinSentences() {
	follows := func(m *schemas.Memory) bool { return m.Metadata.Extra[lifecycle.FollowsKey] != nil }
	if !slices.ContainsFunc(s.Memories, follows) {
		return
	}
	j := joiner{stored: lifecycle.ByID(s.Store.Memories), leaving: map[string]*schemas.Memory{}, passages: map[string]*passage{},
		dangling: map[string]string{}, findings: s.Stale}
	for _, m := range s.Memories {
		j.leaving[m.ID] = m
	}
	j.selected = s.Memories
	for _, m := range s.Memories {
		if follows(m) {
			j.place(m.ID)
		}
	}
	s.Drop(func(m *schemas.Memory) string { return j.dangling[m.ID] })

	s.later = map[string][]*schemas.Memory{}
	var joined []*schemas.Memory
	for _, m := range s.Memories {
		switch p := j.passages[m.ID]; {
		case p == nil || len(p.parts) == 1:
			joined = append(joined, m)
		case p.parts[0] == m:
			joined = append(joined, p.memory())
			s.later[m.ID] = p.parts[1:]
		}
	}
	s.Memories = joined
}

// ByID returns the selected memories by id. That of a joined sentence gives the memory that it leaves in.
func (s *Selection) ByID() map[string]*schemas.Memory {
	byID := make(map[string]*schemas.Memory, len(s.Memories))
	for _, m := range s.Memories {
		byID[m.ID] = m
		for _, sentence := range s.later[m.ID] {
			byID[sentence.ID] = m
		}
	}
	return byID
}

// Topics returns those of a selected memory and of the sentences joined to it, each of which may have its own tags.
func (s *Selection) Topics(m *schemas.Memory) topic.Set {
	topics := topic.Of(m)
	for _, sentence := range s.later[m.ID] {
		topics |= topic.Of(sentence)
	}
	return topics
}

func (p *passage) memory() *schemas.Memory {
	whole := *p.parts[0]
	for _, part := range p.parts[1:] {
		if last, _ := utf8.DecodeLastRuneInString(whole.Content); wording.InWord(last) {
			whole.Content += "." // An item of a list may have no full stop.
		}
		whole.Content += " " + part.Content
	}
	whole.Summary = ""
	return &whole
}

// A joiner sorts memories into passages. Its maps are by id.
type joiner struct {
	selected        []*schemas.Memory
	stored, leaving map[string]*schemas.Memory
	// byWording is made when it is first needed.
	byWording map[string]*schemas.Memory
	passages  map[string]*passage
	dangling  map[string]string
	findings  map[string]stale.Finding
}

// place returns the passage of a memory, after placing the sentences before it.
func (j *joiner) place(id string) *passage {
	if p := j.passages[id]; p != nil {
		return p
	}
	m, leaves := j.stored[id], j.leaving[id]
	own := &passage{text: m.Content}
	if leaves != nil {
		own.parts = []*schemas.Memory{leaves}
	}
	j.passages[id] = own
	before := j.antecedent(m)
	if before == nil {
		return own
	}
	reference := wording.RefersBack(m.Content)
	if reference == wording.NoReference {
		return own
	}
	p := j.place(before.ID)
	if p == own {
		return own
	}
	needsIt := reference == wording.ToStatement || lifecycle.Purged(before) || wording.NamesAnother(p.text)
	// A pronoun can reach past a sentence that stays behind, unless that one brought in the person.
	reachesPast := reference == wording.ToPerson && !lifecycle.Purged(before) && !wording.NamesAnother(before.Content)
	intact := len(p.parts) > 0 && (j.leaving[before.ID] != nil || reachesPast)
	switch {
	case intact && (needsIt || len(p.text)+len(m.Content) <= longPassage):
		p.text += " " + m.Content
		p.parts = append(p.parts, own.parts...)
		j.passages[id] = p
	case !intact && needsIt && !lifecycle.Kept(m):
		j.dangling[id] = dangling
		own.text, own.parts = p.text+" "+m.Content, nil
	}
	return j.passages[id]
}

// antecedent returns the sentence before m under the same heading, or nil. It prefers one that leaves, be it in other words.
func (j *joiner) antecedent(m *schemas.Memory) (found *schemas.Memory) {
	for _, id := range lifecycle.Follows(m) {
		before := j.stored[id]
		if before == nil || !lifecycle.Purged(before) && (identity.Scope(before) != identity.Scope(m) || !sameHeading(before, m)) {
			continue
		}
		if j.leaving[id] != nil {
			return before
		}
		if same := cmp.Or(j.twinOf(before), j.rewordingOf(before)); same != nil {
			return same
		}
		found = cmp.Or(found, before)
	}
	return found
}

func (j *joiner) twinOf(m *schemas.Memory) *schemas.Memory {
	if j.byWording == nil {
		j.byWording = map[string]*schemas.Memory{}
		for _, other := range slices.Backward(j.selected) {
			j.byWording[identity.WordingKey(other)] = other
		}
	}
	return j.byWording[identity.WordingKey(m)]
}

// rewordingOf returns the memory that leaves in place of a duplicate, whether that is held back or has been retired.
func (j *joiner) rewordingOf(m *schemas.Memory) *schemas.Memory {
	for range len(j.stored) { // Another tool's store may have a cycle.
		finding, successor := j.findings[m.ID], j.stored[m.Temporal.SupersededBy]
		switch {
		case finding.Kind == stale.Duplicate:
			m = finding.By
		case m.Status == schemas.StatusSuperseded && successor != nil && stale.Repeats(m, successor):
			m = successor
		default:
			return nil
		}
		if j.leaving[m.ID] != nil {
			return m
		}
	}
	return nil
}

func sameHeading(a, b *schemas.Memory) bool {
	heading := func(m *schemas.Memory) []byte {
		fields, _ := jsonedit.Parse(m.Metadata.Extra[m.Provenance.Platform])
		return fields.Get("heading")
	}
	return bytes.Equal(heading(a), heading(b))
}
