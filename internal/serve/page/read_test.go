package page

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/pam/pam/internal/query/search"
	"github.com/pam/pam/internal/query/viewer"
	bt "github.com/pam/pam/internal/testkit/bundletest"
	"github.com/pam/pam/schemas"
	"github.com/pam/pam/sign"
	"github.com/pam/pam/vault"
)

// find returns the id and the excerpt of each hit on the first page.
func (s *running) find(text string) (hits []string) {
	s.t.Helper()
	page, _ := post[listPage](s, "conversations", listQuestion{Text: text})
	for _, item := range page.Items {
		hits = append(hits, item.ID+": "+item.Excerpt)
	}
	return hits
}

func searchable() bt.Contents {
	pasted := bt.Conversation("pasted", "user: ")
	pasted.Messages[0].Attachments = []schemas.Attachment{{Type: "document", Name: "paste.txt", Ref: "assets/paste.txt"}}
	return bt.Contents{
		Assets: map[string]string{"assets/paste.txt": "Minutes of the allotment society"},
		Conversations: []*schemas.Conversation{
			bt.Conversation("spread", "user: Is a ratio enough?", "assistant: Count each gear."),
			bt.Conversation("apart", "user: The ratio of each gear"),
			bt.Conversation("phrase", "user: A gear, and its ratio", "assistant: The **gear** ratio is 3."),
			bt.Conversation("hamlet", "user: To be, or not to be", "assistant: Or to not be"),
			bt.Conversation("tokyo", "user: 彼は「東京タワー」と言った"),
			bt.Conversation("german", "user: Ich habe die Katze und der Hund ist nicht da"),
			pasted,
		},
	}
}

func TestSearchPutsThePhraseFirstAndFindsWhatTheIndexCannot(t *testing.T) {
	contents := searchable()
	for i := range search.FewConversations + 1 {
		contents.Conversations = append(contents.Conversations, bt.Conversation(fmt.Sprint("filler", i), "user: Weather again"))
	}
	s := start(t, Options{Path: contents.Write(t)})
	for text, want := range map[string][]string{
		"gear ratio":          {"phrase: The gear ratio is 3.", "apart: The ratio of each gear", "spread: Is a ratio enough?"},
		`"GEAR ratio"`:        {"phrase: The gear ratio is 3."},
		`"or not to be"`:      {"hamlet: To be, or not to be"},
		"to be, or not to be": {"hamlet: To be, or not to be"},
		"東京タワー":               {"tokyo: 彼は「東京タワー」と言った"},
		"「タワー」":               {"tokyo: 彼は「東京タワー」と言った"},
		"die Katze":           {"german: Ich habe die Katze und der Hund ist nicht da"},
		"allotm":              {"pasted: Minutes of the allotment society"},
		"tokyo":               {"tokyo: "},
		"gears":               nil,
	} {
		if diff := cmp.Diff(want, s.find(text)); diff != "" {
			t.Errorf("%s:\n%s", text, diff)
		}
	}

	common, _ := post[listPage](s, "conversations", listRequest{listQuestion{Text: "weather"}, 450})
	if common.Total != 500 || !common.Partial || len(common.Items) != 50 {
		t.Errorf("a common word gave %d of %d, partial: %t", len(common.Items), common.Total, common.Partial)
	}
	// Only a search that passes over a conversation can fail to notice that it is damaged.
	bt.Must(t, os.WriteFile(filepath.Join(s.options.Path, "conversations", "filler7.json"), []byte("{"), 0o600))
	for text, want := range map[string]int{"ratio": 0, "not to be": 1} {
		if page, _ := post[listPage](s, "conversations", listQuestion{Text: text}); page.Damaged != want || page.Total == 0 {
			t.Errorf("%s: %d found, and %d damaged", text, page.Total, page.Damaged)
		}
	}
}

func TestSearchFollowsTheBundle(t *testing.T) {
	s := start(t, Options{Path: searchable().Write(t)})
	if hits := s.find("Katze"); len(hits) != 1 {
		t.Fatalf("found %q", hits)
	}
	_, err := s.vault.Update(t.Context(), func(tx *vault.Tx) error {
		if _, err := tx.Purge("german"); err != nil {
			return err
		}
		return tx.AddConversation(bt.Conversation("new", "user: Katze means cat"))
	})
	bt.Must(t, err)
	if diff := cmp.Diff([]string{"new: Katze means cat"}, s.find("Katze")); diff != "" {
		t.Error(diff)
	}
}

func TestTheFirstScreenNeedsNoConversationAndShowsEveryMemory(t *testing.T) {
	contents := searchable()
	contents.Conversations[3].Temporal.CreatedAt = "2025-07-01T10:00:00Z"
	contents.Memories = []schemas.Memory{
		bt.Memory("private", "Has asthma", bt.Private), bt.Memory("retracted", "Smokes", bt.Status(schemas.StatusRetracted)),
	}
	s := start(t, Options{Path: contents.Write(t)})
	bt.Must(t, os.RemoveAll(filepath.Join(s.options.Path, "conversations")))

	overview, _ := post[viewer.Overview](s, "overview", none{})
	memories, _ := post[[]viewer.Memory](s, "memories", none{})
	if overview.Conversations != 7 || len(memories) != 2 || memories[0].Text != "Has asthma" || memories[1].Text != "Smokes" {
		t.Errorf("%d conversations, and the memories %v", overview.Conversations, memories)
	}
	for question, want := range map[listQuestion]int{{}: 7, {Month: "2025-07"}: 1, {Platform: "chatgpt"}: 7} {
		if page, _ := post[listPage](s, "conversations", question); page.Total != want || page.Items[0].ID != "hamlet" {
			t.Errorf("%+v gave %d, beginning with %s", question, page.Total, page.Items[0].ID)
		}
	}
	if _, status := post[failure](s, "conversation", conversationRequest{"hamlet"}); status != http.StatusNotFound {
		t.Errorf("a missing conversation gave %d", status)
	}
}

func TestABrokenSignatureIsToldOfOnceTheFirstScreenShows(t *testing.T) {
	s := start(t, Options{Path: searchable().Write(t)})
	key, err := sign.GenerateKey("Ed25519")
	bt.Must(t, err)
	_, err = s.vault.Update(t.Context(), func(tx *vault.Tx) error {
		_, err := tx.Sign(key)
		return err
	})
	bt.Must(t, err)
	bt.Must(t, os.WriteFile(filepath.Join(s.options.Path, "assets", "paste.txt"), []byte("Altered"), 0o600))
	s.browse("").Await(`document.querySelector("main .notice")?.textContent.includes("signature fails")`, "true")
}

func TestTheReviewWarnsOfASyncToolsCopy(t *testing.T) {
	path := bt.Contents{Memories: []schemas.Memory{bt.Memory("m", "Keeps otters")}}.Write(t)
	bt.Must(t, os.WriteFile(filepath.Join(path, "memory-store 2.json"), []byte("{}"), 0o600))
	warnings, _ := post[[]string](start(t, Options{Path: path}), "warnings", none{})
	if len(warnings) != 1 || !strings.Contains(warnings[0], "memory-store 2.json seems to be a sync tool's conflicted copy") {
		t.Errorf("the warnings are %q", warnings)
	}
}
