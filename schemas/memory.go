package schemas

import (
	"bytes"

	jsonv2 "github.com/go-json-experiment/json"

	"github.com/pam/pam/internal/jsonedit"
)

// A Memory is one thing that is known about the owner.
//
// A Memory read from JSON remembers that JSON. When written again, every member
// that was not changed is as it was, nulls and unknown keys included.
type Memory struct {
	ID           string     `json:"id"`
	Type         MemoryType `json:"type"`
	CustomType   string     `json:"custom_type,omitzero"`
	Status       Status     `json:"status,omitzero"`
	Content      string     `json:"content"`
	ContentHash  string     `json:"content_hash"`
	Summary      string     `json:"summary,omitzero"`
	Tags         []string   `json:"tags"`
	Confidence   Confidence `json:"confidence,omitzero"`
	Temporal     Temporal   `json:"temporal"`
	Provenance   Provenance `json:"provenance"`
	Access       *Access    `json:"access,omitzero"`
	EmbeddingRef string     `json:"embedding_ref,omitzero"`
	Metadata     Metadata   `json:"metadata,omitzero"`

	// original is the JSON that it was read from, and asRead the fingerprint of its fields at that time.
	original []byte
	asRead   uint64
}

// memoryFields is Memory without its JSON methods.
type memoryFields Memory

// UnmarshalJSON implements json.Unmarshaler.
func (m *Memory) UnmarshalJSON(data []byte) error {
	read, err := readMemory(data)
	*m = *read
	m.unshare()
	return err
}

// UnmarshalShared is UnmarshalJSON, but the memory keeps data itself and not a copy. Nothing may change data afterwards.
func (m *Memory) UnmarshalShared(data []byte) error {
	*m = Memory{original: data}
	if err := jsonv2.Unmarshal(data, (*memoryFields)(m)); err != nil {
		return err
	}
	m.asRead = m.fingerprint()
	return nil
}

// MarshalJSON implements json.Marshaler.
func (m Memory) MarshalJSON() ([]byte, error) {
	switch {
	case m.original == nil:
		return jsonv2.Marshal(new(memoryFields(m)))
	case m.fingerprint() == m.asRead:
		return bytes.Clone(m.original), nil
	}
	var asRead memoryFields
	if err := jsonv2.Unmarshal(m.original, &asRead); err != nil {
		return nil, err
	}
	now, err := jsonv2.Marshal(new(memoryFields(m)))
	if err != nil {
		return nil, err
	}
	before, err := jsonv2.Marshal(&asRead)
	if err != nil {
		return nil, err
	}
	return jsonedit.Replay(m.original, before, now)
}

// Active reports whether the status is active, which an absent one means too.
func (m *Memory) Active() bool { return m.Status == "" || m.Status == StatusActive }

// Exportable reports whether the memory may leave its bundle.
func (m *Memory) Exportable() bool { return m.Access == nil || m.Access.Exportable }

// MemoryType is a memory's place in the format's closed taxonomy.
type MemoryType string

// The memory types. TypeCustom needs a CustomType.
const (
	TypeFact         MemoryType = "fact"
	TypePreference   MemoryType = "preference"
	TypeSkill        MemoryType = "skill"
	TypeContext      MemoryType = "context"
	TypeRelationship MemoryType = "relationship"
	TypeGoal         MemoryType = "goal"
	TypeInstruction  MemoryType = "instruction"
	TypeIdentity     MemoryType = "identity"
	TypeEnvironment  MemoryType = "environment"
	TypeProject      MemoryType = "project"
	TypeCustom       MemoryType = "custom"
)

// Status is a memory's stage of life.
type Status string

// The statuses.
const (
	StatusActive     Status = "active"
	StatusSuperseded Status = "superseded"
	StatusDeprecated Status = "deprecated"
	StatusRetracted  Status = "retracted"
	StatusArchived   Status = "archived"
)

// Confidence holds scores from 0 to 1. DecayModel is time_linear,
// time_exponential or none.
type Confidence struct {
	Initial        *float64  `json:"initial,omitzero"`
	Current        *float64  `json:"current,omitzero"`
	DecayModel     string    `json:"decay_model,omitzero"`
	LastReinforced Timestamp `json:"last_reinforced,omitzero"`
}

// Temporal says when a memory was learned and when it held.
type Temporal struct {
	CreatedAt    Timestamp `json:"created_at"`
	UpdatedAt    Timestamp `json:"updated_at,omitzero"`
	ValidFrom    Timestamp `json:"valid_from,omitzero"`
	ValidUntil   Timestamp `json:"valid_until,omitzero"`
	SupersededBy string    `json:"superseded_by,omitzero"`
}

// Provenance says where a memory came from.
type Provenance struct {
	Platform         string           `json:"platform"`
	PlatformUserID   string           `json:"platform_user_id,omitzero"`
	ConversationRef  string           `json:"conversation_ref,omitzero"`
	MessageRef       string           `json:"message_ref,omitzero"`
	ExtractionMethod ExtractionMethod `json:"extraction_method,omitzero"`
	ExtractedAt      Timestamp        `json:"extracted_at,omitzero"`
	Extractor        string           `json:"extractor,omitzero"`
}

// ExtractionMethod says how a memory was learned.
type ExtractionMethod string

// The extraction methods.
const (
	MethodInference ExtractionMethod = "llm_inference"
	MethodUserInput ExtractionMethod = "explicit_user_input"
	MethodAPIExport ExtractionMethod = "api_export"
	MethodBrowser   ExtractionMethod = "browser_extraction"
	MethodManual    ExtractionMethod = "manual"
)

// Access says who may see a memory. Visibility is private, shared or public.
// Reading fills in the format's defaults: private, and exportable.
//
// Make one with [NewAccess]. A literal that leaves Exportable out keeps the
// memory from ever being exported, whatever its visibility.
type Access struct {
	Visibility string  `json:"visibility,omitzero"`
	Exportable bool    `json:"exportable"`
	SharedWith []Grant `json:"shared_with"`
}

// NewAccess returns the format's default access, which is exportable, with a visibility.
func NewAccess(visibility string) *Access { return &Access{Visibility: visibility, Exportable: true} }

// UnmarshalJSON implements json.Unmarshaler.
func (a *Access) UnmarshalJSON(data []byte) error {
	type fields Access
	*a = *NewAccess("private")
	return jsonv2.Unmarshal(data, (*fields)(a))
}

// A Grant gives an entity permissions: read, write or delete.
type Grant struct {
	Entity      string   `json:"entity"`
	Permissions []string `json:"permissions"`
}
