package html

import (
	"bytes"
	"errors"
	"fmt"
	"image"
	"image/png"
	"strings"
	"testing"
	"time"

	"github.com/pam/pam/bundle"
	"github.com/pam/pam/exporters/internal/target"
	"github.com/pam/pam/internal/conversation/thread"
	"github.com/pam/pam/internal/query/selection"
	"github.com/pam/pam/internal/testkit/browser"
	bt "github.com/pam/pam/internal/testkit/bundletest"
	"github.com/pam/pam/schemas"
)

func TestMain(m *testing.M) { browser.Main(m) }

// browse opens a page at its overview.
func browse(t testing.TB, page string) *browser.Tab {
	t.Helper()
	tab := browser.OpenFile(t, page)
	tab.Expect("h1", "What your assistants know about you")
	return tab
}

func export(t testing.TB, b *bundle.Bundle, maxBytes int) (string, error) {
	t.Helper()
	store, err := b.Store()
	bt.Must(t, err)
	selected, err := selection.Select(b, store, selection.Filter{}, time.Now(), true)
	bt.Must(t, err)
	var page strings.Builder
	err = write(t.Context(), &target.Job{Selection: selected, Out: &page}, maxBytes)
	return page.String(), err
}

func pageOf(t testing.TB, contents bt.Contents) string {
	t.Helper()
	page, err := export(t, contents.Open(t).Bundle, maxPageBytes)
	bt.Must(t, err)
	return page
}

// sample has a conversation whose second prompt was edited, and a memory from the branch that was left.
func sample(t testing.TB) bt.Contents {
	trip := bt.Conversation("trip", "user: Plan a trip", "assistant: | Day | Km |\n|--|--:|\n| One | 40 |\n\n```go\nride()\n```",
		"user: I cycle to the Café du Port", "assistant: Noted.", "user: 東京に行きたい", "assistant: Weighing trains.",
		"assistant: Take the train.")
	trip.Messages[4].ParentID, trip.Messages[5].IsThought = "trip-1", true
	trip.Messages[6].Citations = []schemas.Citation{{Title: "Timetable", URL: "https://rail.example/times"}}
	trip.Messages[6].ToolCalls = []schemas.ToolCall{{Name: "search", Input: []byte(`{"q":"trains"}`), Output: "Hourly."}}
	trip.Messages[0].Attachments = []schemas.Attachment{
		{Type: "image", Name: "map.png", Ref: "assets/map.png"}, {Type: "file", Name: "lost.pdf", Ref: "../lost.pdf"},
	}
	trip.Messages, trip.RawMetadata = thread.Repair(trip.Messages), fmt.Appendf(nil, `{%q: "trip-6"}`, thread.CurrentKey)
	soup := bt.Conversation("soup", "user: A soup, please", "assistant: Leek.")
	soup.Provider.Name, soup.Temporal.CreatedAt = "claude", "2025-05-01T10:00:00Z"

	var picture bytes.Buffer
	bt.Must(t, png.Encode(&picture, image.NewGray(image.Rect(0, 0, 12, 8))))
	return bt.Contents{
		Conversations: []*schemas.Conversation{trip, soup},
		Assets:        map[string]string{"assets/map.png": picture.String()},
		Memories: []schemas.Memory{
			bt.Memory("cafe", "Cycles to the Café du Port.", bt.Confidence(0.9), func(m *schemas.Memory) {
				m.Provenance.ConversationRef, m.Provenance.MessageRef = "trip", "trip-2"
			}),
			bt.Memory("it's", "Never cycles.", bt.Type(schemas.TypePreference)),
			bt.Memory("old", "Walks.", bt.Status(schemas.StatusSuperseded), func(m *schemas.Memory) { m.Temporal.SupersededBy = "cafe" }),
			bt.Memory("private", "Owes the baker money.", bt.Private),
		},
		Relations: []schemas.Relation{
			{ID: "r1", From: "it's", To: "cafe", Type: schemas.Contradicts, CreatedAt: "2025-03-01T10:00:00Z"},
			{ID: "r2", From: "private", To: "cafe", Type: schemas.Supports, CreatedAt: "2025-03-01T10:00:00Z"},
		},
	}
}

func TestAPageThatIsTooLargeIsNotBegun(t *testing.T) {
	if page, err := export(t, sample(t).Open(t).Bundle, 1500); !errors.Is(err, target.ErrTooLarge) || page != "" {
		t.Errorf("wrote %d bytes, with the error %v", len(page), err)
	}
}
