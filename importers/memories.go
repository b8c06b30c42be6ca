package importers

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"github.com/pam/pam/importers/internal/rawjson"
	"github.com/pam/pam/importers/internal/source"
	"github.com/pam/pam/internal/canon"
	"github.com/pam/pam/internal/identity"
	"github.com/pam/pam/internal/jsonstream"
	"github.com/pam/pam/internal/memory/lifecycle"
	"github.com/pam/pam/internal/release"
	"github.com/pam/pam/internal/times"
	"github.com/pam/pam/internal/wording"
	"github.com/pam/pam/internal/wording/secrets"
	"github.com/pam/pam/schemas"
)

func (s *sink) addForgettings(forgettings []source.Forgetting) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, f := range forgettings {
		request := lifecycle.Forgetting{
			Topic: f.Topic, Platform: s.source.Name, Project: f.Project, At: schemas.NewTimestamp(f.Time), ByTool: f.ByTool,
		}
		if f.SourceID != "" {
			request.ID = identity.Memory(s.source.Name, f.SourceID)
		}
		s.memories.Forget(request)
	}
}

// reportMatches words the memories that requests to forget have met. It quotes none that is private.
func reportMatches(matches []lifecycle.Match) (reported []ForgetMatch) {
	for _, match := range matches {
		entry := ForgetMatch{ID: match.Memory.ID, At: match.At}
		if match.Memory.Exportable() && !secrets.In(match.Memory.Content) && !secrets.In(match.Request) {
			entry.Content, entry.Request = match.Memory.Content, match.Request
		}
		reported = append(reported, entry)
	}
	return reported
}

// addMemories takes the stored ids of those messages that the importer now calls otherwise.
func (s *sink) addMemories(record source.Record, aliases map[string]string) error {
	var sightings []*lifecycle.Sighting
	previous := -1 // the index in the record of the last sighting
	for i, memory := range record.Memories {
		created := memory.Temporal.CreatedAt
		if record.Conversation == nil && created != "" && !memory.Metadata.DateUnknown && !s.inRange(created, created) {
			s.Skip(1, "memory", outOfRange)
			continue
		}
		if !memory.Exact {
			memory.Content = strings.TrimSpace(memory.Content)
		}
		if canon.Normalize(memory.Content) == "" {
			s.Skip(1, "memory", "no text")
			continue
		}
		memory.Content = strings.ToValidUTF8(memory.Content, "\ufffd")
		memory.ContentHash = schemas.ContentHash(memory.Content)
		unredacted := memory.ContentHash
		redacted := s.redact(record, &memory)
		memory.Type = s.classify(record, memory)
		sighting := s.sighting(record, memory)
		sighting.Provenance.MessageRef = cmp.Or(aliases[sighting.Provenance.MessageRef], sighting.Provenance.MessageRef)
		if memory.Follows && i > 0 && previous == i-1 {
			lifecycle.AddFollows(&sighting.Memory, sightings[len(sightings)-1].ID)
		}
		previous = i
		if redacted {
			sighting.Unredacted = unredacted
			s.noteRemoval(record, &sighting.Memory)
		}
		if err := s.vectors.add(&sighting.Memory, memory.Vector, memory.VectorModel); err != nil {
			return err
		}
		sightings = append(sightings, &sighting)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.linkSuccessors(sightings)
	s.noteListed(sightings)
	for i, sighting := range sightings {
		s.memories.Add(*sighting)
		sightings[i] = nil // One record may have all the memories, which need not be held twice.
	}
	return nil
}

// classify reads each text once: exports repeat some in every conversation.
func (s *sink) classify(record source.Record, memory source.Memory) schemas.MemoryType {
	if memory.Type != "" {
		return memory.Type
	}
	if known, ok := s.types.Load(memory.ContentHash); ok {
		return known.(schemas.MemoryType)
	}
	kind := wording.Classify(memory.Content)
	if record.Conversation != nil {
		s.types.Store(memory.ContentHash, kind)
	}
	return kind
}

// sighting fills in what a source leaves to the import.
func (s *sink) sighting(record source.Record, memory source.Memory) lifecycle.Sighting {
	m := memory.Memory
	m.Status = cmp.Or(m.Status, schemas.StatusActive)
	m.Tags = legalTags(m.Tags)
	m.Provenance.Platform = cmp.Or(m.Provenance.Platform, s.source.Name)
	m.Provenance.PlatformUserID = record.Account
	m.Provenance.Extractor = release.Agent
	if m.Temporal.CreatedAt == "" {
		// The stand-in may not be later than anything that is known to have followed it.
		m.Temporal.CreatedAt = cmp.Or(m.Confidence.LastReinforced, schemas.NewTimestamp(s.started.Truncate(time.Second)))
		m.Metadata.DateUnknown = true
	}
	if memory.SourceID != "" {
		m.ID = identity.Memory(m.Provenance.Platform, memory.SourceID)
	} else {
		m.ID = identity.MemoryByContent(m.Provenance.Platform, identity.Scope(&m), m.ContentHash)
	}
	if memory.Successor != "" {
		m.Temporal.SupersededBy = identity.Memory(m.Provenance.Platform, memory.Successor)
	}
	if record.Conversation != nil {
		memory.Conversation = cmp.Or(memory.Conversation, record.Conversation.ID)
	}
	if memory.Conversation != "" {
		m.Provenance.ConversationRef = identity.Conversation(s.source.Name, memory.Conversation)
		if c := record.Conversation; c != nil && c.ID == memory.Conversation {
			m.Provenance.ConversationRef = s.conversationID(c)
		}
		if memory.Message != "" {
			m.Provenance.MessageRef = identity.Message(m.Provenance.ConversationRef, memory.Message)
		}
	}
	if fields := legalRaw(memory.Fields); fields != nil {
		m.Metadata.Extra = map[string]json.RawMessage{s.source.Name: jsonstream.QuoteRounded(fields)}
		s.erased.ScrubFields(&m)
	}
	return lifecycle.Sighting{
		Memory: m, Named: memory.SourceID != "", Echo: memory.Echo, Exact: memory.Exact, FormerType: memory.FormerType,
	}
}

// requestedMemories returns what the person explicitly asked to have remembered.
func requestedMemories(record source.Record) (memories []source.Memory) {
	c := record.Conversation
	var answered map[string]bool
	for _, message := range c.Messages {
		if message.Role != schemas.RoleUser || len(message.Parts) == 0 || message.Parts[0].Type != "text" {
			continue
		}
		for _, request := range wording.Requests(message.Parts[0].Text) {
			if answered == nil {
				answered = answeredBySaving(record)
			}
			if answered[message.ID] {
				continue
			}
			memory := source.NewMemory(request.Text, request.Type, schemas.MethodUserInput, times.First(message.Time, c.Created))
			memory.Message, memory.Metadata.Project = message.ID, c.Project
			if request.Name != "" {
				memory.Metadata.Attribute, memory.Metadata.Value = "preferred_name", request.Name
			}
			memories = append(memories, memory)
		}
	}
	return memories
}

// answeredBySaving returns the person's messages in reply to which the
// assistant saved a memory itself. A second wording would only be a duplicate.
func answeredBySaving(record source.Record) map[string]bool {
	byID := make(map[string]*source.Message, len(record.Conversation.Messages))
	for i := range record.Conversation.Messages {
		byID[record.Conversation.Messages[i].ID] = &record.Conversation.Messages[i]
	}
	climbed := map[string]bool{}
	for _, memory := range record.Memories {
		if memory.Echo || memory.Metadata.Authoritative {
			continue
		}
		for message := byID[memory.Message]; message != nil && !climbed[message.ID]; message = byID[message.Parent] {
			climbed[message.ID] = true
			if message.Role == schemas.RoleUser {
				break
			}
		}
	}
	return climbed
}

// keepDocuments copies into the bundle the files that memories stand for.
func (s *sink) keepDocuments(record source.Record) error {
	for i, memory := range record.Memories {
		created := memory.Temporal.CreatedAt
		if memory.Document == nil || created != "" && !s.inRange(created, created) {
			continue
		}
		if s.isPurged(record, memory) {
			s.Skip(1, "document", "purged from this bundle")
			continue
		}
		stored, err := s.assets.keep(s.source.Name, *memory.Document)
		if err != nil {
			return err
		}
		described, err := json.Marshal(stored)
		if err != nil {
			return err
		}
		record.Memories[i].Fields = rawjson.With(memory.Fields, "document", described)
	}
	return nil
}

// isPurged knows a document by its memory and, if that was renamed, by its content.
func (s *sink) isPurged(record source.Record, memory source.Memory) bool {
	memory.ContentHash = schemas.ContentHash(memory.Content)
	s.redact(record, &memory)
	sighting := s.sighting(record, memory)
	key, _ := identity.DocumentKey(strings.NewReader(memory.Document.Text)) // A string can always be read.
	return s.erased.HasMemory(&sighting.Memory) || s.erased.HasDocument(assetID(s.source.Name, *memory.Document)) ||
		memory.Document.Text != "" && s.erased.HasDocument(key)
}

// linkSuccessors makes superseded the sightings whose successor reaches the
// store, and relates the two. One that is outside the dates asked
// for or retracted here must not be pointed at. The caller holds s.mu.
func (s *sink) linkSuccessors(sightings []*lifecycle.Sighting) {
	if !slices.ContainsFunc(sightings, func(m *lifecycle.Sighting) bool { return m.Temporal.SupersededBy != "" }) {
		return
	}
	arrived := s.preview(sightings)
	for i := range sightings {
		if m := sightings[i]; arrived[m.Temporal.SupersededBy] != nil {
			m.Status = schemas.StatusSuperseded
		} else {
			m.Temporal.SupersededBy = ""
		}
	}

	related := map[string]bool{}
	for _, relation := range s.store.Relations {
		related[relation.ID] = true
	}
	arrived = s.preview(sightings)
	for _, m := range sightings {
		successor := m.Temporal.SupersededBy
		id := identity.Relation(successor, string(schemas.Supersedes), m.ID)
		if old := arrived[m.ID]; successor != "" && old != nil && old.Temporal.SupersededBy == successor && !related[id] {
			s.store.Relations = append(s.store.Relations, schemas.Relation{
				ID: id, From: successor, To: m.ID, Type: schemas.Supersedes, CreatedAt: cmp.Or(m.Temporal.UpdatedAt, m.Temporal.CreatedAt),
			})
		}
	}
}

// preview returns, by id, the memories that the store would hold with these added.
func (s *sink) preview(sightings []*lifecycle.Sighting) map[string]*schemas.Memory {
	var batch lifecycle.Batch
	for _, sighting := range sightings {
		batch.Add(*sighting)
	}
	store := &schemas.Store{Memories: slices.Clone(s.store.Memories)}
	batch.Absorb(store, s.started)
	return lifecycle.ByID(store.Memories)
}

func (s *sink) Stored() []schemas.Memory { return s.store.Memories }

func (s *sink) noteMisread(record source.Record) {
	if len(record.Misread) == 0 {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, id := range record.Misread {
		s.misread[id] = true
	}
}
