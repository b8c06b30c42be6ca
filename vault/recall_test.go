package vault_test

import (
	"context"
	"database/sql"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/pam/pam/internal/query/index"
	bt "github.com/pam/pam/internal/testkit/bundletest"
	"github.com/pam/pam/internal/testkit/testenv"
	"github.com/pam/pam/internal/text/plain"
	"github.com/pam/pam/schemas"
	"github.com/pam/pam/vault"
)

func openToRecall(t testing.TB, path string, options vault.Options) *vault.Vault {
	v := must(vault.Open(path, options))
	t.Cleanup(v.Close)
	return v
}

func recallFrom(t testing.TB, v *vault.Vault, question string, options vault.RecallOptions) *vault.Recollection {
	t.Helper()
	s := must(v.Snapshot())
	defer s.Close()
	answer, err := s.Recall(t.Context(), question, options)
	bt.Must(t, err)
	return answer
}

func chatIn(project, id string, turns ...string) *schemas.Conversation {
	c := bt.Conversation(id, turns...)
	c.RawMetadata = fmt.Appendf(nil, `{"project":%q}`, project)
	return c
}

func documentAt(ref string) func(*schemas.Memory) {
	return func(m *schemas.Memory) {
		fields := fmt.Appendf(nil, `{"document":{"type":"document","ref":%q}}`, ref)
		m.Metadata.Extra = map[string]json.RawMessage{"chatgpt": fields}
	}
}

// A fate is what becomes of a fact, before the index is built or after it.
type fate struct {
	before func(*schemas.Memory)
	after  func(tx *vault.Tx, id string) error
	leaves func(vault.RecallOptions) bool
}

func fates() []fate {
	never := func(vault.RecallOptions) bool { return false }
	none := func(*schemas.Memory) {}
	return []fate{
		{none, nil, func(vault.RecallOptions) bool { return true }},
		{bt.Private, nil, never},
		{bt.Status(schemas.StatusRetracted), nil, never},
		{none, func(tx *vault.Tx, id string) error { return tx.Edit(id, bt.Private) }, never},
		{none, func(tx *vault.Tx, id string) error { return failed(tx.Forget(id)) }, never},
		{none, func(tx *vault.Tx, id string) error { return failed(tx.Purge(id)) }, never},
		{none, func(tx *vault.Tx, id string) error { return failed(tx.Correct(vault.Correction{Text: "Sold it."}, id)) }, never},
		{bt.Project("Rival"), nil, func(o vault.RecallOptions) bool { return o.AllProjects || o.OtherProjects }},
		{func(m *schemas.Memory) { m.Tags = []string{"health"} }, nil, func(o vault.RecallOptions) bool { return o.Without == nil }},
	}
}

// randomFacts tells each fact in a memory, in the message that it came from, in the answer to that, and elsewhere.
// Each has a word of its own, by which it is known wherever it turns up.
func randomFacts(random *rand.Rand) (contents bt.Contents, fateOf map[string]fate) {
	fateOf = map[string]fate{}
	all, notes := fates(), "Kayak notes.\n"
	for i, n := range random.Perm(2 * len(all)) {
		id, word, f := fmt.Sprintf("m%dz", i), fmt.Sprintf("mark%dz", i), all[n%len(all)]
		m := bt.Memory(id, "User stores a kayak at "+word+".", f.before)
		m.Provenance.ConversationRef, m.Provenance.MessageRef = "from"+id, fmt.Sprintf("from%s-%d", id, random.IntN(2))
		project := []string{"", "Client"}[random.IntN(2)]
		again := m.Content
		if f.after == nil && random.IntN(2) == 0 { // Of an erased or replaced text, only the very words are known.
			again = "At " + word + " I'm storing my kayaks!"
		}
		contents.Memories = append(contents.Memories, m)
		contents.Conversations = append(contents.Conversations,
			chatIn(project, "from"+id, "user: My boat is at "+word, "assistant: So the kayak is safe in "+word, "user: Kayaks are fun."),
			chatIn(project, "again"+id, "user: "+again, "assistant: Good old "+word, "system: kayak neverShown"))
		notes += "\n" + again + "\n"
		fateOf[id] = f
	}
	contents.Memories = append(contents.Memories, bt.Memory("notes", "notes.txt", bt.Project("Client"), documentAt("assets/notes.txt")),
		bt.Memory("closed", "closed.txt", bt.Project("Client"), documentAt("assets/closed.txt"), bt.Private))
	contents.Assets = map[string]string{"assets/notes.txt": notes + "The password is otter24.", "assets/closed.txt": "kayak neverShown"}
	contents.Conversations = append(contents.Conversations, chatIn("Rival", "rival", "user: The kayak is rivalOnly."),
		bt.Conversation("keys", "user: The kayak shed's password is otter24.", "assistant: Open the kayak shed with otter24 then."))
	for _, m := range contents.Memories {
		contents.Embeddings = append(contents.Embeddings, schemas.Embedding{
			ID: "of" + m.ID, MemoryID: m.ID, Model: alike.Model, Dimensions: 2, CreatedAt: m.Temporal.CreatedAt, Vector: oneMeaning,
		})
	}
	return contents, fateOf
}

// To the model alike all texts have oneMeaning, so each that has a vector is a candidate for any question.
var (
	oneMeaning = []float64{1, 0}
	alike      = &vault.Embedder{Model: "alike", Embed: func(context.Context, string) ([]float64, error) { return oneMeaning, nil }}
)

// embedPassages gives every passage a vector, even those that embed would hold back.
func embedPassages(t *testing.T, v *vault.Vault, contents bt.Contents) {
	s := must(v.Snapshot())
	defer s.Close()
	var texts []index.Text
	for _, c := range contents.Conversations {
		texts = append(texts, index.OfConversation(s.Bundle(), c)...)
	}
	for _, m := range contents.Memories {
		texts = append(texts, index.OfDocument(s.Bundle(), &m)...)
	}
	made := map[index.Digest][]float64{}
	for _, text := range texts {
		made[index.DigestOf(text.Text)] = oneMeaning
	}
	bt.Must(t, index.PutVectors(t.Context(), s.Bundle(), must(s.Bundle().Store()), alike.Model, made))
}

// tamper has the cache hide each project, and name other messages and files than those that it has indexed.
func tamper(t *testing.T, path string) {
	db := must(sql.Open("sqlite", filepath.Join(path, index.Folder, "index.sqlite")))
	defer func() { bt.Must(t, db.Close()) }()
	must(db.ExecContext(t.Context(), `UPDATE sources SET project = CASE WHEN id % 2 THEN '' ELSE 'Client' END;
		UPDATE passages SET message = substr(message, 1, length(message) - 1) || '2' WHERE id % 3 = 0 AND message != '';
		UPDATE passages SET file = 'assets/closed.txt' WHERE id % 5 = 0;
		UPDATE passages SET piece = -1 WHERE id % 7 = 0`))
}

func TestNothingWithheldIsEverRecalled(t *testing.T) {
	random := rand.New(rand.NewPCG(17, 1))
	inClient := vault.Filter{Project: "Client"}
	for range testenv.Rounds(3) {
		contents, fateOf := randomFacts(random)
		path := contents.Write(t)
		check := func(state string, sound bool) {
			v := must(vault.Open(path, vault.Options{}))
			defer v.Close()
			for _, options := range []vault.RecallOptions{
				{Limit: 500}, {Limit: 500, AllProjects: true}, {Filter: inClient}, {Filter: inClient, OtherProjects: true, Limit: 500},
				{Filter: vault.Filter{Without: []string{"health"}}, Limit: 500, KeepOutdated: true}, {Budget: 50 + random.IntN(400)},
				{Limit: 500, Embedder: alike}, {Limit: 500, Embedder: alike, AllProjects: true},
				{Filter: inClient, OtherProjects: true, Embedder: alike},
				{Filter: vault.Filter{Without: []string{"health"}}, Limit: 500, Embedder: alike},
			} {
				question := "kayak"
				if options.Embedder != nil {
					question = "paddling" // No text has this word.
				}
				answer := recallFrom(t, v, question, options)
				told := answer.Text() + string(must(json.Marshal(answer)))
				barred := map[string]bool{"neverShown": true, "otter24": true, "rivalOnly": !options.AllProjects && !options.OtherProjects}
				for id, f := range fateOf {
					barred["mark"+id[1:]] = !f.leaves(options)
				}
				for word, isBarred := range barred {
					switch has := strings.Contains(told, word); {
					case has && isBarred:
						t.Fatalf("%s index, %+v: %s was recalled:\n%s", state, options, word, answer.Text())
					case !has && !isBarred && sound && options.Limit > 0:
						t.Fatalf("%s index, %+v: %s is missing:\n%s", state, options, word, answer.Text())
					}
				}
				if size := plain.TokenShare(answer.Text()); options.Budget > 0 && size > options.Budget*plain.PerToken {
					t.Fatalf("the text passes a budget of %d:\n%s", options.Budget, answer.Text())
				}
			}
		}
		v := openToRecall(t, path, vault.Options{})
		embedPassages(t, v, contents)
		cache := filepath.Join(path, index.Folder, "index.sqlite")
		earlier := must(os.ReadFile(cache))
		must(v.Update(t.Context(), func(tx *vault.Tx) error {
			for _, m := range contents.Memories {
				if after := fateOf[m.ID].after; after != nil {
					bt.Must(t, after(tx, m.ID))
				}
			}
			return nil
		}))
		v.Close()
		check("a sound", true)
		bt.Must(t, os.WriteFile(cache, earlier, 0o600))
		check("a stale", true)
		tamper(t, path)
		check("a tampered", false)
	}
}

func TestWithheldWordsFindNothing(t *testing.T) {
	const private = "Plans a divorce in spring."
	titled := bt.Conversation("titled", "user: Hello.", "assistant: Hi.")
	titled.Title = private
	filler := strings.Repeat("Keep the tone warm. ", 55) + "\n\n"
	v := openToRecall(t, bt.Contents{
		Memories: []schemas.Memory{
			bt.Memory("private", private, bt.Private),
			bt.Memory("masked", "Sends the rent for the flat by the harbour on the first of each month, and never late. "+
				"The landlord takes care of the stairs and the yard.\nThe IBAN is DE89370400440532013000."),
			bt.Memory("trimmed", "Answer briefly in British English. I have diabetes and take insulin.", bt.Authoritative,
				bt.Type(schemas.TypeInstruction)),
			bt.Memory("brief", "brief.txt", documentAt("assets/brief.txt")),
		},
		Conversations: []*schemas.Conversation{titled},
		Assets:        map[string]string{"assets/brief.txt": filler + filler + private + "\n\n" + filler},
	}.Write(t), vault.Options{})
	atWork := vault.RecallOptions{Filter: vault.Filter{Audience: "work"}}
	for _, c := range []struct {
		withheld, leaving string
		options           vault.RecallOptions
	}{
		{"divorce", "hello", vault.RecallOptions{}},
		{"divorce", "tone", vault.RecallOptions{}},
		{"DE89370400440532013000", "rent", vault.RecallOptions{}},
		{"insulin", "British", atWork},
	} {
		if a := recallFrom(t, v, c.withheld, c.options); len(a.Memories)+len(a.Messages)+len(a.Documents) > 0 {
			t.Errorf("%s found:\n%s", c.withheld, a.Text())
		}
		text := recallFrom(t, v, c.withheld+" "+c.leaving, c.options).Text()
		if !strings.Contains(strings.ToLower(text), strings.ToLower(c.leaving)) || strings.Contains(text, c.withheld) {
			t.Errorf("%s with %s found:\n%s", c.withheld, c.leaving, text)
		}
	}
}

func TestAnOpenVaultRecallsWhatIsTrueNow(t *testing.T) {
	now := time.Date(2026, 5, 1, 11, 59, 0, 0, time.UTC)
	path := bt.Contents{Memories: []schemas.Memory{
		bt.Memory("loan", "Borrows a kayak.", func(m *schemas.Memory) { m.Temporal.ValidUntil = "2026-05-01T12:00:00Z" }),
		bt.Memory("club", "Teaches kayak rolls at the club."),
	}}.Write(t)
	v := openToRecall(t, path, vault.Options{Now: func() time.Time { return now }})
	count := func() int { return len(recallFrom(t, v, "kayak", vault.RecallOptions{MemoriesOnly: true}).Memories) }
	counts := []int{count()}
	now = now.Add(2 * time.Minute)
	counts = append(counts, count())
	must(v.Update(t.Context(), func(tx *vault.Tx) error { return failed(tx.Forget("club")) }))
	counts = append(counts, count())
	if !slices.Equal(counts, []int{2, 1, 0}) {
		t.Errorf("got %v memories", counts)
	}
	if _, err := os.Stat(filepath.Join(path, index.Folder)); err == nil {
		t.Error("memories alone were asked for, and a cache was made")
	}
}

func TestAProjectGoesInWholeIfItFits(t *testing.T) {
	v := openToRecall(t, bt.Contents{
		Memories: []schemas.Memory{
			bt.Memory("own", "Invoices go out monthly.", bt.Project("Client")),
			bt.Memory("brief", "brief.txt", bt.Project("Client"), documentAt("assets/brief.txt")),
			bt.Memory("close", "The launch venue was a barge.", bt.Project("Rival")),
			bt.Memory("far", "The launch slipped twice.", bt.Project("Rival")),
		},
		Conversations: []*schemas.Conversation{
			chatIn("Client", "c", "user: Hello.", "assistant: Hi.", "user: Well.", "user: Book a venue."),
		},
		Assets: map[string]string{"assets/brief.txt": strings.Repeat("Keep the tone warm. ", 100)},
	}.Write(t), vault.Options{})
	for _, c := range []struct {
		limit, budget int
		want          string
	}{{0, 0, "2 4 2 [close] false"}, {1, 0, "0 1 0 [close] false"}, {0, 400, "2 3 0 [close] true"}} {
		options := vault.RecallOptions{Filter: vault.Filter{Project: "client"}, OtherProjects: true, Limit: c.limit, Budget: c.budget}
		a := recallFrom(t, v, "Which venue for the launch?", options)
		var ideas []string
		for _, item := range a.Inspiration {
			ideas = append(ideas, item.ID)
		}
		got := fmt.Sprint(len(a.Memories), len(a.Messages), len(a.Documents), ideas, a.PartOfProject)
		if got != c.want || a.Messages[0].ID != "c-3" || a.Messages[0].Standing != "authoritative" {
			t.Errorf("%+v: got %s:\n%s", c, got, a.Text())
		}
	}
}

// BenchmarkRecallAmongMemories asks of 10,000 memories, with their selection kept and right after a change.
func BenchmarkRecallAmongMemories(b *testing.B) {
	random := rand.New(rand.NewPCG(17, 2))
	word := func() string { return fmt.Sprintf("w%x", random.IntN(1+random.IntN(5000))) }
	sentence := func() string {
		return fmt.Sprintf("keeps the %s and a %s near %s %s for %s.", word(), word(), word(), word(), word())
	}
	var contents bt.Contents
	for i := range 10_000 {
		m := bt.Memory(fmt.Sprint("m", i), "User "+sentence())
		if i%50 == 0 {
			bt.Private(&m)
		}
		contents.Memories = append(contents.Memories, m)
	}
	for i := range 4000 {
		var turns []string
		for range 5 {
			turns = append(turns, "user: She "+sentence(), "assistant: "+strings.Repeat("He "+sentence()+" ", 8))
		}
		contents.Conversations = append(contents.Conversations, bt.Conversation(fmt.Sprint("c", i), turns...))
	}
	v := openToRecall(b, contents.Write(b), vault.Options{})
	ask := func(b *testing.B) { recallFrom(b, v, word()+" "+word()+" "+word(), vault.RecallOptions{}) }
	ask(b)
	b.Run("again", func(b *testing.B) {
		for b.Loop() {
			ask(b)
		}
	})
	remember := func() {
		must(v.Update(b.Context(), func(tx *vault.Tx) error { return failed(tx.Remember(vault.Statement{Text: sentence()})) }))
	}
	b.Run("remember", func(b *testing.B) {
		for b.Loop() {
			remember()
		}
	})
	b.Run("changed", func(b *testing.B) {
		for b.Loop() {
			b.StopTimer()
			remember()
			b.StartTimer()
			ask(b)
		}
	})
}
