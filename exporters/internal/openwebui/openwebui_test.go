package openwebui

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/pam/pam/exporters/internal/target"
	"github.com/pam/pam/internal/conversation/thread"
	"github.com/pam/pam/internal/query/selection"
	"github.com/pam/pam/internal/testkit/bundletest"
	"github.com/pam/pam/internal/testkit/testenv"
	"github.com/pam/pam/schemas"
)

func TestRandomTreesStaySoundAndLoseNoText(t *testing.T) {
	random := rand.New(rand.NewPCG(6, 1))
	roles := []schemas.Role{schemas.RoleUser, schemas.RoleAssistant, schemas.RoleAssistant, schemas.RoleSystem, schemas.RoleTool}
	for range 2000 {
		c := bundletest.Conversation("c")
		for i := range 1 + random.IntN(12) {
			m := schemas.Message{ID: strconv.Itoa(i), ParentID: strconv.Itoa(i - 1 - random.IntN(3)), Role: roles[random.IntN(len(roles))]}
			m.IsThought = m.Role == schemas.RoleAssistant && random.IntN(2) == 0
			if random.IntN(5) > 0 {
				m.Content = &schemas.Content{Text: "(" + m.ID + ")"}
			}
			c.Messages = append(c.Messages, m)
		}
		c.RawMetadata = []byte(`{"` + thread.CurrentKey + `":"` + strconv.Itoa(random.IntN(len(c.Messages))) + `"}`)
		h, byID, all := newHistory(c, &losses{}), map[string]*message{}, ""
		links := 0
		for _, m := range h.Messages {
			if m.ParentID != nil {
				if parent := byID[*m.ParentID]; parent == nil || !slices.Contains(parent.ChildrenIDs, m.ID) {
					t.Fatalf("%s is no child of its parent in %+v", m.ID, c.Messages)
				}
				links--
			}
			byID[m.ID], all, links = m, all+m.Content, links+len(m.ChildrenIDs)
		}
		if links != 0 || len(byID) > 0 && byID[h.CurrentID] == nil {
			t.Fatalf("a link leads nowhere in %+v", c.Messages)
		}
		for _, m := range c.Messages {
			if shown := m.Visible() || m.IsThought; m.Content != nil && (strings.Count(all, m.Text()) == 1) != shown {
				t.Fatalf("%+v is wrongly shown or left out: %s", m, all)
			}
		}
		var seen strings.Builder
		for m := byID[h.CurrentID]; m != nil; m = byID[*m.ParentID] {
			seen.WriteString(m.Content)
			if m.ParentID == nil {
				break
			}
		}
		for _, m := range thread.Branch(c) {
			if (m.Visible() || m.IsThought) && !strings.Contains(seen.String(), m.Text()) {
				t.Fatalf("the current branch lacks %s: %s", m.Text(), &seen)
			}
		}
	}
}

func TestALongChainOfMostlyHiddenMessages(t *testing.T) {
	testenv.Slow(t)
	turns := slices.Concat([]string{"user: Count."}, slices.Repeat([]string{"tool: 1"}, 100_000),
		slices.Repeat([]string{"assistant: 1"}, 99_999))
	h := newHistory(bundletest.Conversation("c", turns...), &losses{})
	if len(h.Messages) != 100_000 || h.CurrentID != "c-199999" || *h.Messages[1].ParentID != "c-0" {
		t.Errorf("%d messages, ending at %s", len(h.Messages), h.CurrentID)
	}
}

func TestThinkingIsFoldedAndAStandInDateLeftOut(t *testing.T) {
	c := bundletest.Conversation("c", "user: Why?", "assistant: See\n</details>", "tool: 42", "assistant: Because.")
	c.Messages[1].IsThought, c.Temporal.CreatedAt = true, thread.UnknownTime
	contents := bundletest.Contents{Conversations: []*schemas.Conversation{c, bundletest.Conversation("blank", "system: Be brief.")}}
	b := contents.Open(t).Bundle
	store, err := b.Store()
	bundletest.Must(t, err)
	selected, err := selection.Select(b, store, selection.Filter{}, time.Now(), true)
	bundletest.Must(t, err)
	var out bytes.Buffer
	bundletest.Must(t, write(t.Context(), &target.Job{Selection: selected, Out: &out}))
	var items []struct {
		CreatedAt *int64 `json:"created_at"`
		Chat      struct {
			History struct {
				Messages map[string]message `json:"messages"`
			} `json:"history"`
		} `json:"chat"`
	}
	bundletest.Must(t, json.Unmarshal(out.Bytes(), &items))
	const want = "<details type=\"reasoning\" done=\"true\">\n<summary>Thought</summary>\n> See\n> &lt;/details>\n</details>\n\nBecause."
	if len(items) != 1 || selected.Counts.Sent != 1 || items[0].CreatedAt != nil || items[0].Chat.History.Messages["c-3"].Content != want {
		t.Errorf("got %s", &out)
	}
}
