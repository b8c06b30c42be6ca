package importers

import (
	"bytes"
	"cmp"
	"fmt"
	"strings"

	"github.com/pam/pam/importers/internal/source"
	"github.com/pam/pam/internal/identity"
	"github.com/pam/pam/internal/text/plain"
	"github.com/pam/pam/internal/wording/secrets"
	"github.com/pam/pam/schemas"
)

// redact removes the secrets from a memory before any id is made of it, and reports whether there were any.
func (s *sink) redact(record source.Record, memory *source.Memory) bool {
	var values []string
	about := memory.Metadata
	// Exports repeat some texts in every conversation, and those without a secret are searched once.
	key := [...]string{memory.ContentHash, memory.Summary, about.Attribute, about.Value, about.Subject, about.Project}
	if _, clean := s.secretless.Load(key); !clean {
		values = secrets.RedactMemory(&memory.Memory)
		if values != nil {
			memory.ContentHash = schemas.ContentHash(memory.Content)
		} else if !memory.Exact && record.Conversation != nil {
			s.secretless.Store(key, true)
		}
	}
	if memory.ContentHash != key[0] {
		memory.Vector = nil // It was made from the secret.
	}
	fields := memory.Fields
	if fields != nil {
		memory.Fields = secrets.RedactJSON(fields, values...)
	}
	return values != nil || !bytes.Equal(fields, memory.Fields)
}

// noteRemoval records where a memory that lost a secret was found. Of several places it keeps the same one in every run.
func (s *sink) noteRemoval(record source.Record, m *schemas.Memory) {
	var places []string
	if record.From != nil {
		places = append(places, record.From.Path)
	}
	if m.Provenance.ConversationRef != "" {
		places = append(places, "conversation "+plain.ShortID(m.Provenance.ConversationRef))
	}
	place := cmp.Or(strings.Join(places, ", "), "the "+s.source.Name+" export")
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.removals == nil {
		s.removals = map[string]string{}
	}
	key := identity.WordingKey(m)
	s.removals[key] = min(place, cmp.Or(s.removals[key], place))
}

// reportRemovals names the memories that lost a secret. Their ids are settled only once the store has taken them.
func (r *run) reportRemovals() {
	if len(r.removals) == 0 {
		return
	}
	for i := range r.store.Memories {
		m := &r.store.Memories[i]
		if place, ok := r.removals[identity.WordingKey(m)]; ok {
			r.Note(fmt.Sprintf("removed what seems a password, key or card number from memory %s (%s)", plain.ShortID(m.ID), place))
		}
	}
}
