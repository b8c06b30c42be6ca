package selection_test

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/pam/pam/internal/query/selection"
	bt "github.com/pam/pam/internal/testkit/bundletest"
	"github.com/pam/pam/schemas"
)

func selectFrom(t *testing.T, contents bt.Contents, filter selection.Filter, keepRecords bool) (*selection.Selection, error) {
	t.Helper()
	b := contents.Open(t).Bundle
	store, err := b.Store()
	bt.Must(t, err)
	return selection.Select(b, store, filter, time.Now(), keepRecords)
}

func choose(t *testing.T, contents bt.Contents, filter selection.Filter, keepRecords bool) (*selection.Selection, []string) {
	t.Helper()
	s, err := selectFrom(t, contents, filter, keepRecords)
	bt.Must(t, err)
	var ids []string
	for _, m := range s.Memories {
		ids = append(ids, m.ID)
	}
	return s, ids
}

func TestWhatLeaves(t *testing.T) {
	contents := bt.Contents{Memories: []schemas.Memory{
		bt.Memory("plain", "Keeps bees.", bt.Authoritative),
		bt.Memory("repeat", "The user keeps bees"),
		bt.Memory("faded", "Sings.", bt.Status(schemas.StatusDeprecated), bt.Confidence(0.2)),
		bt.Memory("private", "Has asthma.", bt.Private),
		bt.Memory("twin", "User has asthma"),
		bt.Memory("secret", "The wifi password is otter24."),
		bt.Memory("retracted", "Rows.", bt.Status(schemas.StatusRetracted)),
		bt.Memory("archived", "Fenced.", bt.Status(schemas.StatusArchived)),
		bt.Memory("expired", "Is on leave.", func(m *schemas.Memory) { m.Temporal.ValidUntil = "2025-04-01T00:00:00Z" }),
		bt.Memory("old", "Lives in Leeds.", bt.Attribute("city"), bt.Type(schemas.TypeIdentity)),
		bt.Memory("new", "Lives in York.", bt.Attribute("city"), bt.On("2025-06-01")),
		bt.Memory("standin", "Lives in Hull.", bt.Attribute("city"), bt.On("2025-09-01"), func(m *schemas.Memory) {
			m.Metadata.DateUnknown = true
		}),
		bt.Memory("hives", "Has four hives.", bt.Project("Apiary")),
		bt.Memory("price", "Pays 90 a day.", bt.Project("Client")),
	}}
	for name, c := range map[string]struct {
		filter  selection.Filter
		records bool
		want    string
	}{
		"an assistant":              {want: "faded new plain"},
		"one project":               {filter: selection.Filter{Project: "apiary"}, want: "faded hives new plain"},
		"all projects":              {filter: selection.Filter{AllProjects: true}, want: "faded hives new plain price"},
		"no filter revives a value": {filter: selection.Filter{Types: []string{"identity"}}},
		"since":                     {filter: selection.Filter{Since: time.Date(2025, 5, 1, 0, 0, 0, 0, time.UTC)}, want: "new"},
		"confidence":                {filter: selection.Filter{MinConfidence: 0.5}, want: "new plain"},
		"another platform":          {filter: selection.Filter{Platforms: []string{"grok"}}},
		"records":                   {records: true, want: "archived expired faded hives new old plain price repeat retracted standin"},
		"records never mix in another": {filter: selection.Filter{Project: "Apiary", Types: []string{"fact"}}, records: true,
			want: "archived expired faded hives new plain repeat retracted standin"},
	} {
		s, ids := choose(t, contents, c.filter, c.records)
		slices.Sort(ids)
		if strings.Join(ids, " ") != c.want || len(ids)+len(s.Omitted) != len(contents.Memories) {
			t.Errorf("%s: got %q and %d omitted, want %q", name, ids, len(s.Omitted), c.want)
		}
	}
	if _, err := selectFrom(t, contents, selection.Filter{Project: "Apiry"}, false); err == nil ||
		!strings.Contains(err.Error(), `"Apiary"`) {
		t.Errorf("a misspelt project gave %v", err)
	}
}

func TestTheMostTrustedComeFirst(t *testing.T) {
	_, ids := choose(t, bt.Contents{Memories: []schemas.Memory{
		bt.Memory("6", "Old goal.", bt.Type(schemas.TypeGoal), bt.On("2025-01-01"), bt.Confidence(0.6)),
		bt.Memory("5", "Sure.", bt.Confidence(1)),
		bt.Memory("4", "Fresh goal.", bt.Type(schemas.TypeGoal), bt.Confidence(0.5)),
		bt.Memory("3", "Often said.", bt.Confidence(0.85), func(m *schemas.Memory) { m.Metadata.Mentions = 3 }),
		bt.Memory("2", "Confirmed.", func(m *schemas.Memory) { m.Provenance.ExtractionMethod = schemas.MethodUserInput }),
		bt.Memory("1", "Profile.", bt.Authoritative, bt.Confidence(0.1)),
	}}, selection.Filter{}, false)
	if got := strings.Join(ids, ""); got != "123456" {
		t.Errorf("got the order %s", got)
	}
}

func TestHiddenCopiesStayBehind(t *testing.T) {
	chat := bt.Conversation("c",
		"system: 1. [2025-01-01]. User HAS  asthma.\n2. [2025-01-02]. Keeps bees.\n3. [2025-01-03]. User takes lithium.",
		"user: Sam has asthma too", "assistant: Noted.", "tool: 記録：彼は糖尿病ですよ")
	chat.Messages[2].ToolCalls = []schemas.ToolCall{{Name: "bio", Input: json.RawMessage(`"{\"note\":\"Has\\nasthma\"}"`)}}
	chat.Messages[2].RawMetadata = json.RawMessage(`{"cited":[{"snippet":"has asthma"}],"n":1.0}`)
	s, _ := choose(t, bt.Contents{Conversations: []*schemas.Conversation{chat}, Memories: []schemas.Memory{
		bt.Memory("a", "Has asthma.", bt.Private),
		bt.Memory("b", "Keeps bees."),
		bt.Memory("c", "糖尿病です", bt.Private),
		bt.Memory("d", "Reworded.", bt.Private, func(m *schemas.Memory) {
			m.Metadata.ImportedHash = schemas.ContentHash("User takes lithium.")
		}),
	}}, selection.Filter{}, true)
	for conversation, err := range s.Conversations(t.Context()) {
		bt.Must(t, err)
		data, err := json.Marshal(conversation)
		bt.Must(t, err)
		for text, want := range map[string]int{
			"asthma": 1, "Sam has asthma too": 1, "Keeps bees.": 1, "lithium": 0, "糖尿病": 0, `"n":1.0`: 1,
		} {
			if got := strings.Count(string(data), text); got != want {
				t.Errorf("%q appears %d times in %s", text, got, data)
			}
		}
	}
	if want := (selection.Counts{Sent: 1, Withheld: 3, CopiesRemoved: 5}); s.Counts != want {
		t.Errorf("got %+v", s.Counts)
	}
}

func TestLabelsGiveNothingAway(t *testing.T) {
	const key = "sk-abcdefghijklmnop12345"
	contents := bt.Contents{Memories: []schemas.Memory{
		bt.Memory("project", "Rows.", bt.Project(key)),
		bt.Memory("tag", "Sails.", func(m *schemas.Memory) { m.Tags = []string{key} }),
		bt.Memory("subject", "Swims.", func(m *schemas.Memory) { m.Metadata.Subject = key }),
		bt.Memory("private", "Sees a lawyer.", bt.Project("Divorce"), bt.Private),
	}}
	if _, ids := choose(t, contents, selection.Filter{}, true); len(ids) > 0 {
		t.Errorf("%q left", ids)
	}
	_, err := selectFrom(t, contents, selection.Filter{Project: "Typo"}, false)
	if err == nil || strings.Contains(err.Error(), "Divorce") || strings.Contains(err.Error(), key) {
		t.Errorf("a wrong project gave: %v", err)
	}
}

func TestWhatIsLeftOutTakesItsTwinsAndHiddenCopies(t *testing.T) {
	contents := bt.Contents{Memories: []schemas.Memory{
		bt.Memory("bees-1", "Keeps bees on the roof."),
		bt.Memory("bees-2", "The user keeps bees on the roof"),
		bt.Memory("ill", "Has had asthma for years."),
		bt.Memory("job", "Works as a welder.", func(m *schemas.Memory) { m.Access = schemas.NewAccess("public") }),
	}}
	for _, filter := range []selection.Filter{
		{Not: []string{"bees-1"}, Without: []string{"sensitive"}}, {Audience: "work"}, {Visibility: []string{"public"}},
	} {
		s, ids := choose(t, contents, filter, true)
		if withheld := s.Withheld(); !slices.Equal(ids, []string{"job"}) || !withheld.In("Has had asthma for years.") {
			t.Errorf("%+v sent %v, or a hidden copy", filter, ids)
		}
	}
	for _, filter := range []selection.Filter{{Not: []string{"bees"}}, {Not: []string{"wasp"}}, {Without: []string{"helth"}}} {
		if _, err := selectFrom(t, contents, filter, false); err == nil {
			t.Errorf("%+v was accepted", filter)
		}
	}
}

func TestSelectingLeavesTheStoreAsItIs(t *testing.T) {
	edited, file := bt.Memory("edited", "Lives in Porto."), bt.Memory("file", "notes.txt")
	edited.Metadata.ImportedHash, edited.Summary = schemas.ContentHash("Lives in Graz."), "Graz"
	b := bt.Contents{Memories: []schemas.Memory{edited, file}}.Open(t).Bundle
	store, err := b.Store()
	bt.Must(t, err)
	before, err := json.Marshal(store)
	bt.Must(t, err)

	filter := selection.Filter{Unguessed: func(m *schemas.Memory) bool { return m.ID == "file" }}
	s, err := selection.For(b, store, filter, time.Now(), selection.Receiver{})
	bt.Must(t, err)
	if selected := s.ByID(); selected["edited"].Summary != "" || selected["file"].Metadata.Verdicts.Keep == "" {
		t.Errorf("the selection has %+v and %+v", selected["edited"], selected["file"])
	}
	after, err := json.Marshal(store)
	bt.Must(t, err)
	if string(after) != string(before) {
		t.Errorf("the store has become %s", after)
	}
}
