// Package catalog derives a store's conversations_index from the things it describes, and lists the files that they refer to.
package catalog

import (
	"bytes"
	"maps"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/google/uuid"

	"github.com/pam/pam/internal/identity"
	"github.com/pam/pam/internal/jsonedit"
	"github.com/pam/pam/schemas"
)

// StorageOf says where a conversation is kept. The name is safe on every file system, whatever id another tool has given.
func StorageOf(id string) *schemas.Storage {
	if parsed, err := uuid.Parse(id); err != nil || parsed.String() != id {
		id = identity.Conversation("", id)
	}
	return fileOf(id)
}

func fileOf(id string) *schemas.Storage {
	return &schemas.Storage{Type: "file", Ref: "conversations/" + id + ".json", Format: "json"}
}

// NewEntry returns the index entry of a conversation whose id is one of ours,
// and so is safe as a file name.
func NewEntry(conversation *schemas.Conversation) schemas.IndexEntry {
	entry := schemas.IndexEntry{ID: conversation.ID, Storage: fileOf(conversation.ID)}
	Describe(&entry, conversation)
	return entry
}

// Describe sets the fields of an entry that repeat its conversation.
func Describe(entry *schemas.IndexEntry, conversation *schemas.Conversation) {
	count := schemas.Integer(len(conversation.Messages))
	entry.Platform = conversation.Provider.Name
	entry.Title = conversation.Title
	entry.MessageCount = &count
	entry.Temporal = conversation.Temporal
	if len(conversation.Tags) > 0 {
		entry.Tags = conversation.Tags
	}
}

// Link makes each entry's derived_memories the memories that name it as their
// source. Those already listed keep their order. One that names no source stays
// where it is listed, since another tool may have recorded it only there.
func Link(store *schemas.Store) {
	if len(store.Conversations) == 0 {
		return
	}
	derived := map[string][]string{}
	source := make(map[string]string, len(store.Memories))
	for _, memory := range store.Memories {
		ref := memory.Provenance.ConversationRef
		derived[ref] = append(derived[ref], memory.ID)
		source[memory.ID] = ref
	}
	for i := range store.Conversations {
		entry := &store.Conversations[i]
		listed := map[string]bool{}
		entry.DerivedMemories = slices.DeleteFunc(slices.Concat(entry.DerivedMemories, derived[entry.ID]), func(id string) bool {
			ref, exists := source[id]
			drop := listed[id] || !exists || ref != "" && ref != entry.ID
			listed[id] = true
			return drop
		})
	}
}

// ListOrphans lists the conversations that only memories name. A store
// without an index may name any, but one with an index may not.
func ListOrphans(store *schemas.Store) {
	listed := map[string]bool{"": true}
	for _, entry := range store.Conversations {
		listed[entry.ID] = true
	}
	for _, m := range store.Memories {
		if id := m.Provenance.ConversationRef; !listed[id] && len(store.Conversations) > 0 {
			listed[id] = true
			store.Conversations = append(store.Conversations,
				schemas.IndexEntry{ID: id, Platform: m.Provenance.Platform, Temporal: schemas.Span{CreatedAt: m.Temporal.CreatedAt}})
		}
	}
}

// MemoryAssets lists the files that a memory refers to. A ref is as the memory
// spells it: it may be a URL, or name something that is not in the bundle.
func MemoryAssets(m *schemas.Memory) []string {
	var refs refList
	MoveMemoryAssets(m, refs.add)
	return refs
}

// ConversationAssets lists the files that a conversation refers to, each once.
func ConversationAssets(c *schemas.Conversation) []string {
	var refs refList
	MoveConversationAssets(c, refs.add)
	return refs
}

type refList []string

func (l *refList) add(ref string) string {
	if !slices.Contains(*l, ref) {
		*l = append(*l, ref)
	}
	return ref
}

// MoveMemoryAssets replaces each metadata.PLATFORM.document.ref by what move
// makes of it, and removes it for "". Copies of the memory are not affected.
func MoveMemoryAssets(m *schemas.Memory, move func(ref string) string) {
	var platforms []string
	for platform, fields := range m.Metadata.Extra {
		// Few memories have a document, and parsing them all would slow every recall. A name may be spelt with escapes.
		if bytes.Contains(fields, []byte(`"document"`)) || bytes.Contains(fields, []byte(`\u00`)) {
			platforms = append(platforms, platform)
		}
	}
	slices.Sort(platforms)
	for _, platform := range platforms {
		// Whatever has another shape is another tool's, and has no members here.
		fields, _ := jsonedit.Parse(m.Metadata.Extra[platform])
		document, _ := jsonedit.Parse(fields.Get("document"))
		var ref string
		if json.Unmarshal(document.Get("ref"), &ref) != nil || ref == "" {
			continue
		}
		switch moved := move(ref); moved {
		case ref:
			continue
		case "":
			document.Delete("ref")
		default:
			document.Set("ref", jsonedit.String(moved))
		}
		fields.Set("document", document.JSON())
		m.Metadata.Extra = maps.Clone(m.Metadata.Extra)
		m.Metadata.Extra[platform] = fields.JSON()
	}
}

// MoveConversationAssets replaces the ref of each attachment and part by what move makes of it.
func MoveConversationAssets(c *schemas.Conversation, move func(ref string) string) {
	visit := func(ref *string) {
		if *ref != "" {
			*ref = move(*ref)
		}
	}
	for _, m := range c.Messages {
		for i := range m.Attachments {
			visit(&m.Attachments[i].Ref)
		}
		if m.Content != nil {
			for i := range m.Content.Parts {
				visit(&m.Content.Parts[i].Ref)
			}
		}
	}
}
