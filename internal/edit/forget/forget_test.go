package forget_test

import (
	"encoding/json"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/pam/pam/bundle"
	"github.com/pam/pam/importers"
	"github.com/pam/pam/internal/edit/forget"
	"github.com/pam/pam/internal/memory/lifecycle"
	"github.com/pam/pam/internal/testkit/bundletest"
	"github.com/pam/pam/internal/testkit/importtest"
	"github.com/pam/pam/schemas"
)

var now = time.Date(2026, 5, 1, 12, 0, 0, 0, time.UTC)

const private = "Owes money to a cousin"

func fields(object string) func(*schemas.Memory) {
	return func(m *schemas.Memory) { m.Metadata.Extra = map[string]json.RawMessage{"claude": []byte(object)} }
}

func document(ref string) func(*schemas.Memory) { return fields(`{"document":{"ref":"` + ref + `"}}`) }

func purge(t *testing.T, w *bundle.Writer, prefixes ...string) *forget.Result {
	t.Helper()
	store, err := w.Store()
	bundletest.Must(t, err)
	w.SetClock(func() time.Time { return now })
	result, err := forget.Purge(t.Context(), w, store, prefixes)
	bundletest.Must(t, err)
	if result.Changed {
		_, err = w.WriteStore(store)
	}
	bundletest.Must(t, err)
	return result
}

func TestRetractTakesDuplicatesInTheSameScope(t *testing.T) {
	store := schemas.Store{Memories: []schemas.Memory{
		bundletest.Memory("a", private),
		bundletest.Memory("ab", "owes money to a cousin."),
		bundletest.Memory("folded", "Is in debt to a cousin", bundletest.On("2025-06-01")),
		bundletest.Memory("novel", private, bundletest.Project("Novel")),
	}}
	lifecycle.Fold(&store, [][]*schemas.Memory{{&store.Memories[1], &store.Memories[2]}})
	_, err := forget.Retract(&store, []string{"a", "a"}, now)
	bundletest.Must(t, err)
	bundletest.Valid(t, bundletest.Contents{Memories: store.Memories, Relations: store.Relations}.Open(t).Bundle)
	for _, m := range store.Memories {
		if (m.Status == schemas.StatusRetracted) == (m.ID == "novel") {
			t.Errorf("%s is %s", m.ID, m.Status)
		}
	}
}

func TestOneUnclearPrefixStopsAll(t *testing.T) {
	w := bundletest.Contents{Memories: []schemas.Memory{bundletest.Memory("a1", "Rows"), bundletest.Memory("a2", "Sings")}}.Open(t)
	store, err := w.Store()
	bundletest.Must(t, err)
	for prefix, want := range map[string]int{"a": 2, "b": 0, "": 0} {
		_, err := forget.Purge(t.Context(), w, store, []string{"a1", prefix})
		if unclear, ok := errors.AsType[*lifecycle.PrefixError](err); !ok || len(unclear.Matches) != want {
			t.Errorf("%q: %v, want %d candidates", prefix, err, want)
		}
	}
	if !store.Memories[0].Active() {
		t.Error("the memory that was named clearly is gone")
	}
}

func TestPurgeLeavesNoTrace(t *testing.T) {
	chat := bundletest.Conversation("c", "system: Known: owes money to a COUSIN. Rows.", "user: Hello", "tool: Has a family debt")
	chat.Messages[1].RawMetadata = []byte(`{"context": "` + private + `"}`)
	vector := func(id string) schemas.Embedding {
		return schemas.Embedding{ID: "of-" + id, MemoryID: id, Model: "m", Dimensions: 1,
			CreatedAt: schemas.NewTimestamp(now), Vector: []float64{1}}
	}
	w := bundletest.Contents{
		Memories: []schemas.Memory{
			bundletest.Memory("a", private, document("assets/loan.txt"), func(m *schemas.Memory) {
				m.Summary, m.Tags, m.EmbeddingRef = "Has a family debt", []string{"debt"}, "of-a"
			}),
			bundletest.Memory("b", "Rows", fields(`{"previous":"`+private+`"}`), func(m *schemas.Memory) { m.EmbeddingRef = "of-b" }),
		},
		Conversations: []*schemas.Conversation{chat},
		Embeddings:    []schemas.Embedding{vector("a"), vector("b")},
		Assets:        map[string]string{"assets/loan.txt": "The loan's terms"},
	}.Open(t)
	bundletest.Must(t, w.WriteConversation("conversations/unlisted.json", bundletest.Conversation("u", "system: "+private)))

	want := &forget.Traces{Erased: forget.Erased{Embeddings: 1, Documents: 1, HiddenCopies: 5}}
	if diff := cmp.Diff(want, purge(t, w, "a").Traces); diff != "" {
		t.Error(diff)
	}
	text := bundletest.Text(t, w.Bundle)
	for word, kept := range map[string]bool{"cousin": false, "debt": false, "loan": false,
		"of-a": false, "of-b": true, "rows.": true, "hello": true} {
		if strings.Contains(strings.ToLower(text), word) != kept {
			t.Errorf("%q: kept should be %v", word, kept)
		}
	}
	if purge(t, w, "a").Changed || bundletest.Text(t, w.Bundle) != text {
		t.Error("a second purge changed the bundle")
	}
	bundletest.Must(t, w.Remove("conversations/unlisted.json"))
	bundletest.Valid(t, w.Bundle)
}

func TestPurgeSaysWhatItLeaves(t *testing.T) {
	chat := bundletest.Conversation("c", "user: Who owes money to a cousin?", "assistant: You do.")
	chat.Title, chat.Messages[0].Attachments = private, []schemas.Attachment{{Type: "file", Ref: "assets/shared.txt"}}
	w := bundletest.Contents{
		Memories: []schemas.Memory{
			bundletest.Memory("a", private, document("assets/shared.txt")),
			bundletest.Memory("b", private+" in Turku"),
			bundletest.Memory("c", "Rows", document("assets/../notes.json")),
		},
		Conversations: []*schemas.Conversation{chat},
		Assets:        map[string]string{"assets/shared.txt": "Terms", "notes.json": `{"mine": true}`},
	}.Open(t)
	want := &forget.Traces{Left: forget.Left{
		VisibleMessages: 1, Titles: 1, Conversations: []string{"conversations/c.json"}, Memories: []string{"b"},
		Documents: []string{"assets/shared.txt", "assets/../notes.json"}, Unsearched: []string{"notes.json"},
	}}
	if diff := cmp.Diff(want, purge(t, w, "a", "c").Traces); diff != "" {
		t.Error(diff)
	}
	if !w.Has("assets/shared.txt") || !w.Has("notes.json") {
		t.Error("a file that is not the memory's own was removed")
	}
}

func TestAPurgedDocumentIsNotImportedAgain(t *testing.T) {
	export := func(id, name string) string {
		return importtest.File(t, "projects.json", `[{"uuid": "p", "name": "House", "description": "Repairs", "prompt_template": "",
			"created_at": "2025-01-01T00:00:00Z", "docs": [{"uuid": "`+id+`", "filename": "`+name+`", "content": "Damp in the cellar"}]}]`)
	}
	b := importtest.Import(t, export("d1", "survey.txt"))
	w, err := bundle.Edit(b.Path)
	bundletest.Must(t, err)
	defer w.Close()
	if erased := purge(t, w, b.Memory("Project document: survey.txt").ID).Traces.Erased; erased.Documents != 1 {
		t.Fatalf("erased %+v", erased)
	}
	bundletest.Must(t, w.Commit(t.Context()))

	b.Import(importers.Options{}, export("d1", "survey.txt"))
	if b.Report.Changed || b.Holds("survey") {
		t.Error("the same export changed the bundle")
	}
	b.Import(importers.Options{}, export("d2", "renamed.txt"))
	if b.Holds("cellar") {
		t.Error("the document came back under another name")
	}
}

func TestPurgeReportsAConversationOutsideTheBundle(t *testing.T) {
	w := bundletest.Contents{Memories: []schemas.Memory{bundletest.Memory("a", private)}}.Open(t)
	store, err := w.Store()
	bundletest.Must(t, err)
	store.Conversations = []schemas.IndexEntry{{ID: "c", Platform: "claude", Storage: &schemas.Storage{Type: "file", Ref: "../c.json"}}}
	_, err = w.WriteStore(store)
	bundletest.Must(t, err)
	importtest.Equal(t, purge(t, w, "a").Traces.Left.Unsearched, []string{"../c.json"})
}

func TestPurgeRemovesEveryCopyOfADocument(t *testing.T) {
	for _, ref := range []string{"assets/loan.txt", "assets/loan-0123456789ab.txt"} {
		w := bundletest.Contents{
			Memories: []schemas.Memory{
				bundletest.Memory("a", private, document(ref)), bundletest.Memory("b", "Rows", document("assets/boat.txt")),
			},
			Assets: map[string]string{"assets/loan.txt": "Terms\nof it\n", "assets/loan-0123456789ab.txt": "Terms\nof it, signed\n",
				"assets/boat.txt": "Oars"},
		}.Open(t)
		own, err := w.ReadFile(ref)
		bundletest.Must(t, err)
		bundletest.Must(t, w.Write("assets/copy.txt", strings.NewReader(strings.ReplaceAll(string(own), "\n", "\r\n"))))
		importtest.Equal(t, purge(t, w, "a").Traces.Erased.Documents, 3)
		if strings.Contains(bundletest.Text(t, w.Bundle), "Terms") || !w.Has("assets/boat.txt") {
			t.Errorf("%s: left %v", ref, w.Names())
		}
	}
}

func TestPurgeFindsACopyHoweverItIsEscaped(t *testing.T) {
	const escaped = `\u004fwes\nmo\u006eey to a \u0063ousin`
	w := bundletest.Contents{
		Memories:      []schemas.Memory{bundletest.Memory("a", private)},
		Conversations: []*schemas.Conversation{bundletest.Conversation("c", "system: COPY", "user: COPY", `tool: {"note": "NESTED"}`)},
	}.Open(t)
	text, err := w.ReadFile("conversations/c.json")
	bundletest.Must(t, err)
	respell := strings.NewReplacer("COPY", escaped, "NESTED", strings.ReplaceAll(escaped, `\`, `\\`))
	bundletest.Must(t, w.Write("conversations/c.json", strings.NewReader(respell.Replace(string(text)))))
	if got := purge(t, w, "a").Traces; got.Erased.HiddenCopies != 2 || got.Left.VisibleMessages != 1 {
		t.Errorf("got %+v", got)
	}
}

func TestPurgeFindsACopyThatStillHasItsSecret(t *testing.T) {
	const said = "The router password is otter24x9"
	w := bundletest.Contents{
		Memories:      []schemas.Memory{bundletest.Memory("a", "The router password is [removed]")},
		Conversations: []*schemas.Conversation{bundletest.Conversation("c", "system: "+said, "user: "+said)},
	}.Open(t)
	if got := purge(t, w, "a").Traces; got.Erased.HiddenCopies != 1 || got.Left.VisibleMessages != 1 {
		t.Errorf("got %+v", got)
	}
}

func TestPurgeFindsTheFormerTextOfAnEditedMemoryWithOrWithoutItsSource(t *testing.T) {
	const withSecret = "The router password is otter24x9"
	for _, c := range []struct{ name, former, said, source string }{
		{"with its source", private, private, "c-0"},
		{"without", private, private, ""},
		{"having lost a secret", "The router password is [removed]", withSecret, "c-0"},
	} {
		t.Run(c.name, func(t *testing.T) {
			edited := bundletest.Memory("a", "Sails on Sundays", func(m *schemas.Memory) {
				m.Metadata.ImportedHash = schemas.ContentHash(c.former)
				m.Provenance.ConversationRef, m.Provenance.MessageRef = "c", c.source
			})
			chat := bundletest.Conversation("c", "tool: "+c.said, "user: Hello.\n"+c.said, "assistant: Who sails on Sundays?", "user: Hm.")
			w := bundletest.Contents{Memories: []schemas.Memory{edited}, Conversations: []*schemas.Conversation{chat}}.Open(t)
			if got := purge(t, w, "a").Traces; got.Erased.HiddenCopies != 1 || got.Left.VisibleMessages != 2 {
				t.Errorf("got %+v", got)
			}
		})
	}
}

func TestPurgeFindsATextWithADottedCapitalI(t *testing.T) {
	const text = "Rents a flat in İzmir"
	edited := bundletest.Memory("a", "Sails on Sundays", func(m *schemas.Memory) {
		m.Metadata.ImportedHash = schemas.ContentHash(text)
		m.Provenance.ConversationRef, m.Provenance.MessageRef = "c", "c-0"
	})
	for _, m := range []schemas.Memory{bundletest.Memory("a", text), edited} {
		chat := bundletest.Conversation("c", "tool: "+text, "user: "+text)
		w := bundletest.Contents{Memories: []schemas.Memory{m}, Conversations: []*schemas.Conversation{chat}}.Open(t)
		if got := purge(t, w, "a").Traces; got.Erased.HiddenCopies != 1 || got.Left.VisibleMessages != 1 {
			t.Errorf("%s: got %+v", m.Content, got)
		}
	}
}

func TestPurgeTellsOfBothValuesOfAnEditedAttribute(t *testing.T) {
	const former = "Line of work: Nurse"
	edited := bundletest.Memory("a", "Line of work: Potter", func(m *schemas.Memory) {
		m.Metadata.Attribute, m.Metadata.Value, m.Metadata.ImportedHash = "occupation", "Nurse", schemas.ContentHash(former)
		m.Provenance.ConversationRef, m.Provenance.MessageRef = "c", "c-0"
	})
	chat := bundletest.Conversation("c", "tool: "+former, "user: Occupation: Nurse", "user: Occupation: Potter")
	w := bundletest.Contents{Memories: []schemas.Memory{edited}, Conversations: []*schemas.Conversation{chat}}.Open(t)
	bundletest.Equal(t, purge(t, w, "a").Traces.Left.VisibleMessages, 2)
}
