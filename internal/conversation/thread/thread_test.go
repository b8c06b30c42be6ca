package thread_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/pam/pam/internal/conversation/thread"
	"github.com/pam/pam/internal/jsonedit"
	bt "github.com/pam/pam/internal/testkit/bundletest"
	"github.com/pam/pam/schemas"
)

// linked reads messages that are written as "id" or "id<parent", a minute apart.
func linked(links string) *schemas.Conversation {
	c := &schemas.Conversation{}
	for i, link := range strings.Fields(links) {
		id, parent, _ := strings.Cut(link, "<")
		at := schemas.Timestamp(fmt.Sprintf("2025-03-01T10:%02d:00Z", i))
		c.Messages = append(c.Messages, schemas.Message{ID: id, ParentID: parent, CreatedAt: at})
	}
	return c
}

func links(messages []schemas.Message) string {
	var all []string
	for _, m := range messages {
		all = append(all, strings.TrimSuffix(m.ID+"<"+m.ParentID, "<"))
	}
	return strings.Join(all, " ")
}

func TestTreeAndBranch(t *testing.T) {
	for _, c := range []struct{ name, given, current, tree, branch string }{
		{"a plain list", "a b c", "", "a b<a c<b", "a b<a c<b"},
		{"an edited first prompt", "a b", "a", "a b", "a"},
		{"the newest branch", "a b<a c<a d<b", "", "a b<a d<b c<a", "a b<a d<b"},
		{"the recorded branch", "a b<a c<a d<b", "c", "a b<a d<b c<a", "a c<a"},
		{"a lost parent", "b<a a<gone", "gone", "a b<a", "a b<a"},
		{"a cycle", "c<a a<b b<a", "", "a c<a b<a", "a b<a"},
		{"no messages", "", "", "", ""},
	} {
		conversation := linked(c.given)
		conversation.RawMetadata = fmt.Appendf(nil, `{%q:%q}`, thread.CurrentKey, c.current)
		if tree, branch := links(thread.Tree(conversation)), links(thread.Branch(conversation)); tree != c.tree || branch != c.branch {
			t.Errorf("%s: got %q and %q", c.name, tree, branch)
		}
		bt.Equal(t, links(conversation.Messages), c.given)
	}
}

func TestTreeTakesParentsFromListsOfChildren(t *testing.T) {
	c := linked("b a")
	c.Messages[1].ChildrenIDs = []string{"b", "gone"}
	bt.Equal(t, links(thread.Tree(c)), "a b<a")
}

func TestALoneAnswerIsNotTheBranchThatWasSeen(t *testing.T) {
	for want, turns := range map[string][2][]string{
		"main-1":  {{"user: Why?", "assistant: So."}, {"assistant: Stray."}},
		"later-1": {{"user: Why?", "assistant: So."}, {"assistant: Stray.", "user: Go on."}},
		"later-0": {{"assistant: Hello."}, {"assistant: Stray."}},
	} {
		messages := slices.Concat(bt.Conversation("main", turns[0]...).Messages, bt.Conversation("later", turns[1]...).Messages)
		bt.Equal(t, thread.NewestLeaf(messages), want)
	}
}

func TestProject(t *testing.T) {
	for raw, want := range map[string]string{`{"project":"Kiln"}`: "Kiln", `{"project":7}`: "", `[]`: "", ``: ""} {
		bt.Equal(t, thread.Project(&schemas.Conversation{RawMetadata: []byte(raw)}), want)
	}
}

func TestRepairMakesATreeOfAnyLinks(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 300 {
		var all []string
		for i := range 8 {
			all = append(all, fmt.Sprintf("%d<%d", i, r.IntN(10)))
		}
		given := strings.Join(all, " ")
		messages, children := thread.Repair(linked(given).Messages), map[string][]string{"": nil}
		for _, m := range messages {
			if _, met := children[m.ParentID]; !met {
				t.Fatalf("%s: %s comes before its parent", given, m.ID)
			}
			children[m.ParentID] = append(children[m.ParentID], m.ID)
			children[m.ID] = nil
		}
		bt.Equal(t, len(children), 9)
		for _, m := range messages {
			bt.Equal(t, m.ChildrenIDs, children[m.ID])
		}
		bt.Equal(t, thread.Repair(slices.Clone(messages)), messages)
	}
}

func TestJoin(t *testing.T) {
	type conversation = schemas.Conversation
	const later = "2025-04-01T00:00:00Z"
	text := func(i int, text string) func(*conversation) {
		return func(c *conversation) { c.Messages[i].Content.Text = text }
	}
	raw := func(text string) func(*conversation) { return func(c *conversation) { c.RawMetadata = []byte(text) } }
	title := func(c *conversation) { c.Title = "Renamed" }
	nothing := func(*conversation) {}
	fuller := func(c *conversation) {
		c.Model, c.Tags = "m", []string{"t"}
		m := &c.Messages[1]
		m.Citations, m.ToolCalls = []schemas.Citation{{Title: "Source"}}, []schemas.ToolCall{{Name: "search"}}
		m.Attachments = []schemas.Attachment{{Name: "a.txt", Ref: "assets/a"}}
	}
	nameOnly := func(c *conversation) { c.Messages[1].Attachments = []schemas.Attachment{{Name: "a.txt"}} }
	undated := func(c *conversation) { c.Messages[0].CreatedAt = thread.UnknownTime }
	earlier := func(c *conversation) { c.Temporal.CreatedAt = "2024-01-01T00:00:00Z" }
	for name, c := range map[string]struct {
		stored, incoming, want func(*conversation)
		newer                  bool
	}{
		"a fuller export":      {nameOnly, fuller, fuller, false},
		"a thinner export":     {fuller, nothing, fuller, true},
		"a newer title":        {nothing, title, title, true},
		"an older title":       {nothing, title, nothing, false},
		"an unfinished answer": {nothing, text(1, "Hello there"), text(1, "Hello there"), true},
		"an edited prompt":     {nothing, text(0, "Hi, I am Ida"), nothing, true},
		"a time at last":       {undated, nothing, nothing, false},
		"an earlier start":     {nothing, earlier, earlier, false},
		"older raw fields": {raw(`{"o":{"a":1,"b":[]}}`), raw(`{"o":{"a":2,"b":[3],"c":4}}`),
			raw(`{"o":{"a":1,"b":[3],"c":4}}`), false},
		"newer raw fields": {raw(`{"a":1,"b":1}`), raw(`{"a":2,"b":null}`), raw(`{"a":2,"b":1}`), true},
	} {
		t.Run(name, func(t *testing.T) {
			build := func(change func(*conversation), newer bool) *conversation {
				built := bt.Conversation("c", "user: Hi", "assistant: Hello")
				change(built)
				if newer {
					built.Temporal.UpdatedAt = later
				}
				return built
			}
			stored := build(c.stored, false)
			thread.Join(stored, build(c.incoming, c.newer))
			bt.Equal(t, thread.Join(stored, build(c.incoming, c.newer)), false)
			stored.RawMetadata = jsonedit.Without(stored.RawMetadata, thread.RecordKey)
			bt.Equal(t, stored, build(c.want, c.newer))
		})
	}
}

func TestJoinPutsNewMessagesBetweenNeighbours(t *testing.T) {
	stored := linked("a c<a d<a")
	bt.Equal(t, thread.Join(stored, linked("a b<a c<b")), true)
	bt.Equal(t, links(stored.Messages), "a d<a b<a c<b")
}
