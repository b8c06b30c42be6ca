package merge_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/pam/pam/bundle"
	"github.com/pam/pam/internal/edit/merge"
	"github.com/pam/pam/internal/memory/lifecycle"
	bt "github.com/pam/pam/internal/testkit/bundletest"
	"github.com/pam/pam/schemas"
)

func holding(t *testing.T, memories ...schemas.Memory) *bundle.Bundle {
	return bt.Contents{Memories: memories}.Open(t).Bundle
}

func from(platform, account string) func(*schemas.Memory) {
	return func(m *schemas.Memory) { m.Provenance.Platform, m.Provenance.PlatformUserID = platform, account }
}

func TestTheLaterVersionWins(t *testing.T) {
	edited := func(m *schemas.Memory) { m.Temporal.UpdatedAt = "2025-03-01T12:00:00+01:00" }
	got := memoriesOf(t, merged(t, holding(t, bt.Memory("m", "Has a dog.", edited)), holding(t, bt.Memory("m", "Has no pet."))).Bundle)
	bt.Equal(t, got["m"].Content, "Has a dog.")
}

func TestTwinsKeepTheEarliestDateAndBothOrigins(t *testing.T) {
	got := memoriesOf(t, merged(t,
		holding(t, bt.Memory("old", "Keeps bees.", bt.On("2024-01-01"))),
		holding(t, bt.Memory("mine", "keeps bees.", from("claude", ""), bt.Authoritative),
			bt.Memory("scoped", "Keeps bees.", bt.Project("Novel"))),
	).Bundle)
	bt.Equal(t, []bool{got["old"].Active(), got["mine"].Active(), got["scoped"].Active()}, []bool{false, true, true})
	bt.Equal(t, got["mine"].Temporal.CreatedAt, "2024-01-01T10:00:00Z")
	bt.Equal(t, lifecycle.Origins(got["mine"]), []lifecycle.Origin{
		{ID: "mine", Platform: "claude", CreatedAt: "2025-03-01T10:00:00Z"},
		{ID: "old", Platform: "chatgpt", CreatedAt: "2024-01-01T10:00:00Z"},
	})
}

func TestARetractionHoldsUnderAnotherID(t *testing.T) {
	got := memoriesOf(t, merged(t,
		holding(t, bt.Memory("gone", "Smokes.", bt.Status(schemas.StatusRetracted))),
		holding(t, bt.Memory("again", "Smokes.", bt.On("2026-01-01"))),
	).Bundle)
	bt.Equal(t, got["again"].Status, schemas.StatusRetracted)
}

func TestAPurgedTextDoesNotReturn(t *testing.T) {
	const text = "Sees a lawyer about the orchard."
	purged := bt.Memory("m", text)
	lifecycle.Erase(&purged, nil, "2025-04-01T00:00:00Z")
	backup := bt.Contents{
		Memories:      []schemas.Memory{bt.Memory("m", text), bt.Memory("twin", text, bt.Status(schemas.StatusArchived))},
		Conversations: []*schemas.Conversation{bt.Conversation("c", "system: Known: "+text, "user: Hello")},
		Embeddings: []schemas.Embedding{{ID: "e", MemoryID: "m", Model: "tiny",
			Dimensions: 1, Vector: []float64{1}, CreatedAt: "2025-03-01T10:00:00Z"}},
	}
	if all := bt.Text(t, merged(t, backup.Open(t).Bundle, holding(t, purged)).Bundle); strings.Contains(all, "lawyer") ||
		strings.Contains(all, "tiny") {
		t.Error(all)
	}
}

func TestFilesOfOneNameBothSurvive(t *testing.T) {
	attaching := func(id, content string) *bundle.Bundle {
		conversation := bt.Conversation(id, "user: Look")
		conversation.Messages[0].Attachments = []schemas.Attachment{{Type: "file", Ref: "assets/note.txt"}}
		return bt.Contents{Conversations: []*schemas.Conversation{conversation},
			Assets: map[string]string{"assets/note.txt": content}}.Open(t).Bundle
	}
	result, got := merged(t, attaching("a", "first"), attaching("b", "second")), map[string]string{}
	for _, entry := range storeOf(t, result.Bundle).Conversations {
		conversation, err := result.Conversation(entry)
		bt.Must(t, err)
		content, err := result.ReadFile(conversation.Messages[0].Attachments[0].Ref)
		bt.Must(t, err)
		got[entry.ID] = string(content)
	}
	bt.Equal(t, got, map[string]string{"a": "first", "b": "second"})
}

func TestTwoPeopleNeedAnOwner(t *testing.T) {
	owned := func(did string) *bundle.Bundle {
		w, store := bt.Draft(t), schemas.NewStore("someone")
		store.Owner.DID = did
		_, err := w.WriteStore(store)
		bt.Must(t, err)
		return w.Bundle
	}
	for _, bundles := range [][]*bundle.Bundle{
		{owned("did:web:a.example"), owned("did:web:b.example")},
		{holding(t, bt.Memory("a", "Rows.", from("grok", "1"))), holding(t, bt.Memory("b", "Sails.", from("grok", "2")))},
	} {
		w := bt.Draft(t)
		if _, err := merge.Merge(t.Context(), w, bundles, ""); !errors.Is(err, merge.ErrTwoPeople) {
			t.Errorf("got %v", err)
		}
		_, err := merge.Merge(t.Context(), w, bundles, "me")
		bt.Must(t, err)
		bt.Equal(t, storeOf(t, w.Bundle).Owner, schemas.Owner{ID: "me"})
	}
}

func TestAnUpdateThatNamesNoBaseNeedsExactlyOne(t *testing.T) {
	update, store := bt.Draft(t), schemas.NewStore("owner")
	store.ExportType, store.Memories = schemas.ExportIncremental, []schemas.Memory{bt.Memory("m", "Sails.")}
	_, err := update.WriteStore(store)
	bt.Must(t, err)
	base := holding(t, bt.Memory("m", "Rows."))
	bt.Equal(t, memoriesOf(t, merged(t, update.Bundle, base).Bundle)["m"].Content, "Sails.")
	if _, err := merge.Merge(t.Context(), bt.Draft(t), []*bundle.Bundle{base, holding(t), update.Bundle},
		""); !errors.Is(err, merge.ErrNoBase) {
		t.Errorf("got %v", err)
	}
}

func TestMergingNothingIsAnError(t *testing.T) {
	if _, err := merge.Merge(t.Context(), bt.Draft(t), nil, ""); err == nil {
		t.Error("a bundle was made of nothing")
	}
}

func TestAnUnchangedConversationKeepsItsBytesAndItsFiles(t *testing.T) {
	chat := bt.Conversation("c", "user: Look", "assistant: A boat")
	chat.Tags = []string{"boats"}
	chat.Messages[0].Attachments = []schemas.Attachment{{Type: "file", Ref: "assets/plan.txt"}}
	chat.Messages[1].Content = &schemas.Content{Type: "multipart", Parts: []schemas.Part{{Type: "image", Ref: "assets/boat.png"}}}
	contents := bt.Contents{
		Conversations: []*schemas.Conversation{chat},
		Assets:        map[string]string{"assets/plan.txt": "Oak", "assets/boat.png": "Picture"},
	}
	a, b := contents.Open(t), contents.Open(t)
	text, err := a.ReadFile("conversations/c.json")
	bt.Must(t, err)
	respelled := strings.NewReplacer(`"ref"`, `"r\u0065f"`, "\n", "\r\n").Replace(string(text))
	for _, w := range []*bundle.Writer{a, b} {
		bt.Must(t, w.Write("conversations/c.json", strings.NewReader(respelled)))
	}
	out := merged(t, a.Bundle, b.Bundle)
	entry := storeOf(t, out.Bundle).Conversations[0]
	copied, err := out.ReadFile(entry.File())
	bt.Must(t, err)
	if string(copied) != respelled || !out.Has("assets/plan.txt") || !out.Has("assets/boat.png") {
		t.Errorf("got %v, with the conversation %s", out.Names(), copied)
	}
	if entry.Title != chat.Title || *entry.MessageCount != 2 || len(entry.Tags) != 1 || entry.Temporal != chat.Temporal {
		t.Errorf("got the entry %+v", entry)
	}
}
