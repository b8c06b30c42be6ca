package catalog_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"testing"

	"github.com/pam/pam/internal/conversation/catalog"
	bt "github.com/pam/pam/internal/testkit/bundletest"
	"github.com/pam/pam/schemas"
)

func TestAnyIDGivesASafeFileNameOfItsOwn(t *testing.T) {
	const ours = "3f2a9c10-5b1e-5c7a-9d40-1c2b3a4d5e6f"
	bt.Equal(t, catalog.StorageOf(ours).Ref, "conversations/"+ours+".json")
	safe, seen := regexp.MustCompile(`^conversations/[0-9a-f-]{36}\.json$`), map[string]bool{}
	for _, id := range []string{ours, "3F2A9C10-5B1E-5C7A-9D40-1C2B3A4D5E6F", "urn:uuid:" + ours, "../up", "CON", ""} {
		ref := catalog.StorageOf(id).Ref
		if !safe.MatchString(ref) || seen[ref] {
			t.Errorf("%q: got %s", id, ref)
		}
		seen[ref] = true
	}
}

func TestAnEntryRepeatsItsConversation(t *testing.T) {
	c := bt.Conversation("c", "user: Hi", "assistant: Hello")
	c.Tags = []string{"greeting"}
	entry := catalog.NewEntry(c)
	got := fmt.Sprintln(entry.File(), entry.Platform, entry.Title, *entry.MessageCount)
	bt.Equal(t, got, "conversations/c.json chatgpt About c 2\n")
	c.Tags = nil
	catalog.Describe(&entry, c)
	bt.Equal(t, entry.Tags, []string{"greeting"})
}

func TestLinkListsEachMemoryOnceAndKeepsTheOrder(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 100 {
		store := &schemas.Store{Conversations: []schemas.IndexEntry{{ID: "c", DerivedMemories: []string{"3", "gone", "1", "3"}}}}
		for i := range 5 {
			from := schemas.Provenance{ConversationRef: []string{"", "c", "other"}[r.IntN(3)]}
			store.Memories = append(store.Memories, schemas.Memory{ID: fmt.Sprint(i), Provenance: from})
		}
		var want []string
		for _, i := range []int{3, 1, 0, 2, 4} {
			wasListed := i == 3 || i == 1
			if ref := store.Memories[i].Provenance.ConversationRef; ref == "c" || ref == "" && wasListed {
				want = append(want, fmt.Sprint(i))
			}
		}
		catalog.Link(store)
		if got := store.Conversations[0].DerivedMemories; !slices.Equal(got, want) {
			t.Fatalf("got %q, want %q", got, want)
		}
	}
}

func TestMovingAMemorysAssetsLeavesItsCopiesAlone(t *testing.T) {
	for to, want := range map[string]string{"new": `{"n":1.0,"document":{"ref":"new"}}`, "": `{"n":1.0,"document":{}}`} {
		original := schemas.Memory{Metadata: schemas.Metadata{Extra: map[string]json.RawMessage{
			"claude": []byte(`{"n":1.0,"document":{"ref":"old"}}`), "other": []byte(`{"document":"old"}`),
		}}}
		m := original
		catalog.MoveMemoryAssets(&m, func(string) string { return to })
		bt.Equal(t, string(m.Metadata.Extra["claude"]), want)
		bt.Equal(t, catalog.MemoryAssets(&original), []string{"old"})
	}
}

func TestConversationAssets(t *testing.T) {
	c := bt.Conversation("c", "user: Look")
	c.Messages[0].Attachments = []schemas.Attachment{{Ref: "a"}, {}, {Ref: "a"}}
	c.Messages[0].Content.Parts = []schemas.Part{{Ref: "b"}}
	catalog.MoveConversationAssets(c, func(ref string) string { return "assets/" + ref })
	bt.Equal(t, catalog.ConversationAssets(c), []string{"assets/a", "assets/b"})
}

func TestOrphansAreListedOnceAndOnlyInAStoreWithAnIndex(t *testing.T) {
	store := &schemas.Store{}
	for i, ref := range []string{"", "listed", "orphan", "orphan"} {
		store.Memories = append(store.Memories, bt.Memory(fmt.Sprint(i), "Rows."))
		store.Memories[i].Provenance.ConversationRef = ref
	}
	catalog.ListOrphans(store)
	bt.Equal(t, store.Conversations, nil)
	store.Conversations = []schemas.IndexEntry{{ID: "listed"}}
	catalog.ListOrphans(store)
	bt.Equal(t, store.Conversations, []schemas.IndexEntry{
		{ID: "listed"}, {ID: "orphan", Platform: "chatgpt", Temporal: schemas.Span{CreatedAt: "2025-03-01T10:00:00Z"}},
	})
}
