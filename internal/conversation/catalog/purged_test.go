package catalog_test

import (
	"encoding/json"
	"testing"

	"github.com/pam/pam/internal/conversation/catalog"
	"github.com/pam/pam/internal/conversation/thread"
	bt "github.com/pam/pam/internal/testkit/bundletest"
	"github.com/pam/pam/schemas"
)

func TestATombstoneSaysNothingOfItsConversation(t *testing.T) {
	entry := catalog.NewEntry(bt.Conversation("c", "user: Hi"))
	entry.Tags, entry.DerivedMemories = []string{"health"}, []string{"m"}
	tombstone := catalog.Tombstone(entry)
	bt.Equal(t, tombstone, schemas.IndexEntry{
		ID: "c", Platform: "chatgpt", Temporal: schemas.Span{CreatedAt: thread.UnknownTime},
		Tags: []string{"pam-purged"}, DerivedMemories: []string{"m"},
	})
	bt.Equal(t, catalog.Purged(tombstone), true)
}

func TestWithoutPurgedHidesOnlyTombstones(t *testing.T) {
	tagged := catalog.NewEntry(bt.Conversation("tagged", "user: Hi"))
	tagged.Tags = []string{"pam-purged"}
	fileless, tombstone := schemas.IndexEntry{ID: "fileless"}, catalog.Tombstone(schemas.IndexEntry{ID: "gone"})
	store := &schemas.Store{Conversations: []schemas.IndexEntry{tombstone, tagged, fileless}}
	shown := catalog.WithoutPurged(store)
	bt.Equal(t, shown.Conversations, []schemas.IndexEntry{tagged, fileless})
	bt.Equal(t, store.Conversations, []schemas.IndexEntry{tombstone, tagged, fileless})
	bt.Equal(t, catalog.WithoutPurged(shown), shown)
}

func TestDropTitleEmptiesOnlyFieldsThatHoldTheTitle(t *testing.T) {
	for _, c := range []struct{ key, fields, want string }{
		{"claude", `{"n":1.0,"chat_title":"Kiln"}`, `{"n":1.0,"chat_title":""}`},
		{"other", `{"source":{"conversationName":"Kiln"}}`, `{"source":{"conversationName":""}}`},
		{"thread_name", `"Kiln"`, `""`},
		{"claude", `{"title":"Kiln repairs"}`, `{"title":"Kiln repairs"}`},
		{"claude", `{"project_name":"Kiln"}`, `{"project_name":"Kiln"}`},
	} {
		original := schemas.Memory{Metadata: schemas.Metadata{Extra: map[string]json.RawMessage{c.key: []byte(c.fields)}}}
		m := original
		catalog.DropTitle(&m, "Kiln")
		bt.Equal(t, string(m.Metadata.Extra[c.key]), c.want)
		bt.Equal(t, string(original.Metadata.Extra[c.key]), c.fields)
	}
}
