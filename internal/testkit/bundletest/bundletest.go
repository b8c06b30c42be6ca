// Package bundletest builds small bundles for tests.
package bundletest

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/pam/pam/bundle"
	"github.com/pam/pam/internal/conversation/catalog"
	"github.com/pam/pam/internal/conversation/thread"
	"github.com/pam/pam/internal/testkit/testenv"
	"github.com/pam/pam/schemas"
	"github.com/pam/pam/validate"
)

// Memory returns an active fact from ChatGPT, learned on 1 March 2025, with the changes made to it.
func Memory(id, content string, changes ...func(*schemas.Memory)) schemas.Memory {
	m := schemas.Memory{
		ID: id, Type: schemas.TypeFact, Status: schemas.StatusActive, Content: content,
		Temporal:   schemas.Temporal{CreatedAt: "2025-03-01T10:00:00Z"},
		Provenance: schemas.Provenance{Platform: "chatgpt"},
	}
	for _, change := range changes {
		change(&m)
	}
	m.ContentHash = schemas.ContentHash(m.Content)
	return m
}

// Private marks a memory as not exportable.
func Private(m *schemas.Memory) { m.Access = &schemas.Access{Visibility: "private"} }

// Authoritative marks a memory as written by the person.
func Authoritative(m *schemas.Memory) { m.Metadata.Authoritative = true }

// Type sets the type.
func Type(kind schemas.MemoryType) func(*schemas.Memory) {
	return func(m *schemas.Memory) { m.Type = kind }
}

// Status sets the status.
func Status(status schemas.Status) func(*schemas.Memory) {
	return func(m *schemas.Memory) { m.Status = status }
}

// Project confines a memory to a project.
func Project(name string) func(*schemas.Memory) {
	return func(m *schemas.Memory) { m.Metadata.Project = name }
}

// Attribute makes a memory a value of an attribute.
func Attribute(name string) func(*schemas.Memory) {
	return func(m *schemas.Memory) { m.Metadata.Attribute = name }
}

// On sets the day on which a memory was learned.
func On(day string) func(*schemas.Memory) {
	return func(m *schemas.Memory) { m.Temporal.CreatedAt = schemas.Timestamp(day + "T10:00:00Z") }
}

// Confidence sets both scores.
func Confidence(score float64) func(*schemas.Memory) {
	return func(m *schemas.Memory) { m.Confidence.Initial, m.Confidence.Current = &score, &score }
}

// Conversation returns a chain of messages, each given as "role: text". They are numbered ID-0, ID-1 and so on.
func Conversation(id string, turns ...string) *schemas.Conversation {
	c := &schemas.Conversation{
		Schema: schemas.ConversationSchema, SchemaVersion: schemas.Version, ID: id, Title: "About " + id,
		Provider: schemas.Provider{Name: "chatgpt"}, Temporal: schemas.Span{CreatedAt: "2025-03-01T10:00:00Z"},
	}
	parent := ""
	for i, turn := range turns {
		role, text, _ := strings.Cut(turn, ": ")
		c.Messages = append(c.Messages, schemas.Message{
			ID: fmt.Sprintf("%s-%d", id, i), ParentID: parent, Role: schemas.Role(role), CreatedAt: c.Temporal.CreatedAt,
			Content: &schemas.Content{Type: "text", Text: text},
		})
		parent = c.Messages[i].ID
	}
	c.Messages = thread.Repair(c.Messages)
	return c
}

// Contents are what a bundle holds.
type Contents struct {
	Owner         string
	Memories      []schemas.Memory
	Relations     []schemas.Relation
	Conversations []*schemas.Conversation
	Embeddings    []schemas.Embedding
	// Assets is content by name.
	Assets map[string]string
}

// Write makes the bundle in a new folder, and returns its path.
func (c Contents) Write(t testing.TB) string {
	t.Helper()
	path := filepath.Join(testenv.TempDir(t), "bundle")
	w, err := bundle.Edit(path)
	Must(t, err)
	defer w.Close()
	c.stage(t, w)
	Must(t, w.Commit(t.Context()))
	return path
}

// Open returns the bundle as a draft that lasts as long as the test.
func (c Contents) Open(t testing.TB) *bundle.Writer {
	t.Helper()
	w := Draft(t)
	c.stage(t, w)
	return w
}

// Draft returns an empty draft that lasts as long as the test.
func Draft(t testing.TB) *bundle.Writer {
	w := bundle.Draft(nil)
	t.Cleanup(func() { Must(t, w.Close()) })
	return w
}

func (c Contents) stage(t testing.TB, w *bundle.Writer) {
	t.Helper()
	store := schemas.NewStore("owner" + c.Owner)
	store.Memories, store.Relations = append(store.Memories, c.Memories...), c.Relations
	for _, conversation := range c.Conversations {
		entry := catalog.NewEntry(conversation)
		store.Conversations = append(store.Conversations, entry)
		Must(t, w.WriteConversation(entry.File(), conversation))
	}
	if c.Embeddings != nil {
		Must(t, w.WriteEmbeddings(&schemas.Embeddings{Schema: schemas.EmbeddingsSchema,
			SchemaVersion: schemas.Version, Embeddings: c.Embeddings}))
	}
	for name, content := range c.Assets {
		Must(t, w.Write(name, strings.NewReader(content)))
	}
	catalog.Link(store)
	_, err := w.WriteStore(store)
	Must(t, err)
}

// Valid fails the test if the bundle has any finding but a memory that is not exportable.
func Valid(t testing.TB, b *bundle.Bundle) {
	t.Helper()
	verdict, err := validate.Bundle(t.Context(), b, validate.Options{Strict: true, Ignore: []string{"exportable"}})
	Must(t, err)
	if !verdict.Valid() {
		t.Fatalf("the bundle is not valid: %+v", verdict.Findings)
	}
}

// Text returns the content of all of a bundle's files, each after its name.
func Text(t testing.TB, b *bundle.Bundle) string {
	t.Helper()
	var text strings.Builder
	for _, name := range b.Names() {
		content, err := b.ReadFile(name)
		Must(t, err)
		fmt.Fprintf(&text, "== %s\n%s", name, content)
	}
	return text.String()
}

// Must ends the test at an error.
func Must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Equal fails the test, without stopping it, if got differs from want.
func Equal[T any](t testing.TB, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}
