package extract

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/pam/pam/bundle"
	"github.com/pam/pam/internal/conversation/catalog"
	"github.com/pam/pam/internal/memory/lifecycle"
	"github.com/pam/pam/internal/platform/model"
	bt "github.com/pam/pam/internal/testkit/bundletest"
	"github.com/pam/pam/internal/testkit/chattest"
	"github.com/pam/pam/schemas"
	"github.com/pam/pam/vault"
)

func quiet(int64, int64) {}

type inVault struct{ *vault.Vault }

func (v inVault) Read() (Reading, error) { return v.Snapshot() }

func (v inVault) Save(ctx context.Context, write func(*bundle.Writer) error) (bool, error) {
	outcome, err := v.Update(ctx, func(tx *vault.Tx) error { return tx.Stage(write) })
	return outcome.SignatureDropped, err
}

func prepare(t testing.TB, path string, server *chattest.Server, modelName string) *Job {
	t.Helper()
	endpoint, err := model.ParseEndpoint(server.URL)
	bt.Must(t, err)
	v, err := vault.Open(path, vault.Options{})
	bt.Must(t, err)
	t.Cleanup(v.Close)
	job, err := Prepare(t.Context(), Options{
		Bundle: inVault{v},
		Client: &model.Client{Endpoint: endpoint, Model: modelName, Backoff: time.Microsecond}, Parallel: 4,
	}, quiet)
	bt.Must(t, err)
	return job
}

type outcome struct {
	Plan
	Result
	err      error
	memories map[string]schemas.Memory // by text
}

// extractFrom runs an extraction, and checks that its result is valid.
func extractFrom(t *testing.T, path string, server *chattest.Server, modelName string) outcome {
	t.Helper()
	job := prepare(t, path, server, modelName)
	o := outcome{Plan: job.Plan, memories: map[string]schemas.Memory{}}
	o.Result, o.err = job.Run(t.Context(), quiet)
	job.Close()
	b, err := bundle.Open(path)
	bt.Must(t, err)
	defer b.Close()
	bt.Valid(t, b)
	store, err := b.Store()
	bt.Must(t, err)
	for _, m := range store.Memories {
		o.memories[m.Content] = m
	}
	return o
}

func edit(t *testing.T, path string, change func(*bundle.Writer, *schemas.Store)) {
	w, err := bundle.Edit(path)
	bt.Must(t, err)
	store, err := w.Store()
	bt.Must(t, err)
	change(w, store)
	_, err = w.WriteStore(store)
	bt.Must(t, errors.Join(err, w.Commit(t.Context())))
}

func bundleOf(t testing.TB, memories []schemas.Memory, conversations ...*schemas.Conversation) string {
	return bt.Contents{Memories: memories, Conversations: conversations}.Write(t)
}

func numbered(n int) (conversations []*schemas.Conversation) {
	for i := range n {
		conversations = append(conversations, bt.Conversation(fmt.Sprint("c", i), fmt.Sprint("user: I keep pet", i)))
	}
	return conversations
}

func TestFactsHaveTheirSourceAndScope(t *testing.T) {
	work := bt.Conversation("work", "user: I keep ledgers")
	work.RawMetadata = []byte(`{"project":"Shop"}`)
	path := bundleOf(t, nil, work,
		bt.Conversation("home", "user: Hello", "assistant: Did you know that I keep robots?", "user: Well, I keep bees"))
	server := chattest.Start(t, chattest.Model)
	o := extractFrom(t, path, server, "m")
	bees := o.memories["Keeps bees"]
	if o.err != nil || o.Added != 2 || o.Dropped.Unquoted != 1 ||
		bees.Provenance.ConversationRef != "home" || bees.Provenance.MessageRef != "home-2" ||
		bees.Temporal.CreatedAt != "2025-03-01T10:00:00Z" || bees.Metadata.Project != "" ||
		o.memories["Keeps ledgers"].Metadata.Project != "Shop" {
		t.Errorf("%+v", o)
	}
	sent := 0
	for _, r := range server.Requests() {
		sent += len(r.Messages[0].Content) + len(r.Messages[1].Content)
	}
	if sent != o.Bytes || len(server.Requests()) != o.Requests {
		t.Errorf("sent %d bytes, but planned %+v", sent, o.Plan)
	}
}

func TestWhatIsNeverSent(t *testing.T) {
	c := bt.Conversation("c", "system: injected", "user: My password is otter24, and I row boats", "assistant: pondering?", "tool: toolish",
		"assistant: "+strings.Repeat("Well. ", 500)+"Is otter24 wise, for one who sees a therapist?", "user: Is otter24 bad? I sail",
		"user: I have gout", "assistant: Does the gout hurt?", "user: Thanks")
	c.Messages[2].IsThought, c.SystemInstruction = true, "injected"
	c.Messages[4].ToolCalls = []schemas.ToolCall{{Name: "bio", Output: "toolish"}}
	fromMessage := func(m *schemas.Memory) { m.Provenance.ConversationRef, m.Provenance.MessageRef = "c", "c-6" }
	server := chattest.Start(t, chattest.Model)
	o := extractFrom(t, bundleOf(t, []schemas.Memory{
		bt.Memory("a", "Sees a therapist", bt.Private), bt.Memory("b", "Suffers in one toe", bt.Private, fromMessage),
		bt.Memory("c", "Rows boats badly", bt.Private),
		bt.Memory("d", "Sails secretly", bt.Project("Other")), bt.Memory("e", "Sails dinghies"),
	}, c), server, "m")
	sent := strings.ToLower(server.Received(0))
	for _, word := range []string{"injected", "pondering", "toolish", "otter24", "therapist", "gout", "badly", "secretly"} {
		if strings.Contains(sent, word) {
			t.Errorf("sent %q", word)
		}
	}
	if !strings.Contains(sent, "sails dinghies") || !strings.Contains(sent, "i row boats") || o.HeldBack != 1 {
		t.Errorf("%+v: %s", o.Plan, sent)
	}
}

func TestBankAndIdentityNumbersAreNotSent(t *testing.T) {
	c := bt.Conversation("c", "user: My passport number is K42P07T19, and I row boats", "assistant: Is it K42P07T19?",
		"user: Is K42P07T19 valid? My SSN is on a card")
	server := chattest.Start(t, chattest.Model)
	extractFrom(t, bundleOf(t, []schemas.Memory{bt.Memory("a", "SSN card: 219-09-9999")}, c), server, "m")
	sent := server.Received(0)
	if strings.Contains(sent, "K42P") || strings.Contains(sent, "9999") || !strings.Contains(sent, "row boats") {
		t.Errorf("sent %s", sent)
	}
}

func TestKnownFactsAreReinforcedOncePerMessage(t *testing.T) {
	later := bt.Conversation("b", "user: I keep bees, yes, I keep bees")
	later.Provider.Name, later.Messages[0].CreatedAt = "gemini", "2025-06-01T10:00:00Z"
	path := bundleOf(t, []schemas.Memory{bt.Memory("bees", "The user keeps bees.", bt.Confidence(0.6))},
		bt.Conversation("a", "user: I keep bees"), later)
	server := chattest.Start(t, chattest.Model)
	for i, want := range []int{2, 0} {
		o := extractFrom(t, path, server, fmt.Sprint("model", i))
		bees := o.memories["The user keeps bees."]
		if len(o.memories) != 1 || o.Answered != 2 || o.Reinforced != want || bees.Metadata.Mentions != 3 ||
			bees.Confidence.LastReinforced != "2025-06-01T10:00:00Z" || *bees.Confidence.Current != 1 {
			t.Errorf("%+v", o)
		}
	}
}

func TestWhatWasRetiredStaysSo(t *testing.T) {
	purged := bt.Memory("p", "Keeps snakes")
	lifecycle.Erase(&purged, nil, "2025-04-01T00:00:00Z")
	inProject := bt.Conversation("b", "user: I keep rats and I keep snakes")
	inProject.RawMetadata = []byte(`{"project":"Shop"}`)
	o := extractFrom(t, bundleOf(t, []schemas.Memory{
		purged, bt.Memory("r", "They are keeping rats", bt.Status(schemas.StatusRetracted)),
		bt.Memory("old", "Keeps hens", bt.Status(schemas.StatusArchived), bt.On("2025-05-01")),
		bt.Memory("back", "Keeps goats", bt.Status(schemas.StatusArchived), bt.On("2020-05-01")),
	}, bt.Conversation("a", "user: I keep rats, I keep snakes, I keep hens, I keep goats"), inProject),
		chattest.Start(t, chattest.Model), "m")
	if o.Dropped.Retracted != 4 || o.Known != 1 || o.Added != 1 || o.memories["Keeps goats"].Status != schemas.StatusActive {
		t.Errorf("%+v", o)
	}
}

func TestOnlyWhatIsNewIsSent(t *testing.T) {
	turns := []string{"user: I keep bees", "user: " + strings.Repeat("Filler words here. ", 1000) + "I keep moths", "assistant: Go on"}
	path, server := bundleOf(t, nil, bt.Conversation("c", turns...)), chattest.Start(t, chattest.Model)
	first := extractFrom(t, path, server, "m")
	if again := extractFrom(t, path, server, "m"); first.Added != 2 || first.Requests < 4 ||
		again.Requests != 0 || again.Saved || again.AlreadyRead != 2 {
		t.Fatalf("%+v, then %+v", first, again)
	}
	edit(t, path, func(w *bundle.Writer, store *schemas.Store) {
		grown := bt.Conversation("c", append(turns, "user: I keep ants")...)
		catalog.Describe(&store.Conversations[0], grown)
		bt.Must(t, w.WriteConversation(store.Conversations[0].File(), grown))
	})
	o := extractFrom(t, path, server, "m")
	if sent := server.Received(first.Requests); o.Added != 1 || o.Requests != 1 ||
		strings.Contains(sent, "Filler") || strings.Contains(sent, "I keep bees") {
		t.Errorf("%+v: %s", o, sent)
	}
}

func TestTooMuchIsSentInHalves(t *testing.T) {
	filler := strings.Repeat("Filler words here. ", 150)
	for name, refuse := range map[string]chattest.Handler{
		"cut off":  func(w http.ResponseWriter, r chattest.Request) { chattest.Reply(w, chattest.Facts(r)[:10], "length") },
		"too long": func(w http.ResponseWriter, _ chattest.Request) { chattest.Fail(w, 400, "over the context length") },
	} {
		server := chattest.Start(t, func(w http.ResponseWriter, r chattest.Request) {
			if len(r.Messages[1].Content) > 1000 {
				refuse(w, r)
			} else {
				chattest.Model(w, r)
			}
		})
		path := bundleOf(t, nil, bt.Conversation("c", "user: I keep bees", "user: I keep ants. "+filler+"I keep moths"))
		if o := extractFrom(t, path, server, "m"); o.Added != 3 || o.Answered != 1 || extractFrom(t, path, server, "m").Requests != 0 {
			t.Errorf("%s: %+v", name, o)
		}
	}
}

func TestAReplyThatLoopsIsKeptAsFarAsItGot(t *testing.T) {
	const bees, hens = `{"quote":"I keep bees","content":"Keeps bees"},`, `{"quote":"my hens","content":"Keeps hens"},`
	server := chattest.Start(t, func(w http.ResponseWriter, r chattest.Request) {
		if r.Number == 1 {
			chattest.Reply(w, `{"facts":[`+bees+bees+hens+bees+bees, "length")
		} else {
			chattest.Model(w, r)
		}
	})
	path := bundleOf(t, nil, bt.Conversation("c", "user: I feed my hens", "user: I keep bees, and I keep ants", "user: I keep moths"))
	o := extractFrom(t, path, server, "m")
	if o.err != nil || o.Added != 4 || len(server.Requests()) != 2 || strings.Contains(server.Received(1), "I feed") {
		t.Errorf("%+v, after sending %s", o, server.Received(1))
	}
	if again := extractFrom(t, path, server, "m"); again.Requests != 0 {
		t.Errorf("some messages do not count as read: %+v", again.Plan)
	}
}

func TestAWholeReplyThatEndsInARepeatIsNotAskedForAgain(t *testing.T) {
	const bees = `{"quote":"I keep bees","content":"Keeps bees"}`
	server := chattest.Start(t, func(w http.ResponseWriter, _ chattest.Request) {
		chattest.Reply(w, `{"facts":[`+bees+","+bees+"]}", "stop")
	})
	path := bundleOf(t, nil, bt.Conversation("c", "user: I feed my hens", "user: I keep bees", "user: I keep moths"))
	if o := extractFrom(t, path, server, "m"); o.err != nil || o.Added != 1 || len(server.Requests()) != 1 {
		t.Errorf("%+v, after %d requests", o, len(server.Requests()))
	}
}

// ollama keeps only the end of a prompt that is over its context, and says nothing of it. Each digit is a token.
func ollama(contextSize int) chattest.Handler {
	return func(w http.ResponseWriter, r chattest.Request) {
		prompt := r.Messages[0].Content + r.Messages[1].Content
		start, quarters := len(prompt), 0
		for ; start > 0 && quarters < 4*contextSize; start-- {
			quarters++
			if strings.IndexByte("0123456789", prompt[start-1]) >= 0 {
				quarters += 3
			}
		}
		r.Messages = []struct{ Role, Content string }{{Content: prompt[start:]}}
		_, _ = fmt.Fprintf(w, `{"choices":[{"message":{"content":%q}}],"usage":{"prompt_tokens":%d}}`, chattest.Facts(r), quarters/4)
	}
}

func TestNothingIsLostToOllamasContext(t *testing.T) {
	table := strings.Repeat("31415;27182|", 320)
	for _, contextSize := range []int{4096, 2048} {
		server := chattest.Start(t, ollama(contextSize))
		path := bundleOf(t, nil, bt.Conversation("c", "user: I keep bees. "+table, "user: I keep ants. "+table[:1900]))
		o := extractFrom(t, path, server, "m")
		if o.err != nil || o.Added != 2 || o.Tokens < 5740 || extractFrom(t, path, server, "m").Requests != 0 {
			t.Errorf("a context of %d: %+v", contextSize, o)
		}
		sent := 0
		for _, r := range server.Requests() {
			sent += len(r.Messages[0].Content) + len(r.Messages[1].Content)
		}
		if repeated := sent > o.Bytes; repeated != (contextSize < 4096) {
			t.Errorf("a context of %d: sent %d bytes, and planned %d", contextSize, sent, o.Bytes)
		}
	}
}

func TestARunStopsWhenCreditEnds(t *testing.T) {
	server := chattest.Start(t, func(w http.ResponseWriter, r chattest.Request) {
		if r.Number == 1 {
			chattest.Model(w, r)
		} else {
			chattest.Fail(w, 400, "Your credit balance is too low to access the Anthropic API.")
		}
	})
	o := extractFrom(t, bundleOf(t, nil, numbered(30)...), server, "m")
	if n := len(server.Requests()); !errors.Is(o.err, model.ErrQuota) || o.Added != 1 || n > 5 {
		t.Errorf("%+v after %d requests", o, n)
	}
}

func TestOnlyFailuresAreSentAgain(t *testing.T) {
	path := bundleOf(t, nil, numbered(8)...)
	o := extractFrom(t, path, chattest.Start(t, func(w http.ResponseWriter, r chattest.Request) {
		switch {
		case r.Number == 1 || strings.Contains(r.Body, "I keep pet2"):
			chattest.Reply(w, "Gladly!", "stop")
		case strings.Contains(r.Body, "I keep pet3"):
			chattest.Reply(w, "", "content_filter")
		case strings.Contains(r.Body, "I keep pet4"):
			chattest.Reply(w, strings.TrimSuffix(chattest.Facts(r), "]}")+`,{"con`, "length")
		default:
			chattest.Model(w, r)
		}
	}), "m")
	if o.err != nil || o.Answered != 5 || o.Added != 6 || len(o.Failures) != 3 {
		t.Fatalf("%+v", o)
	}
	o = extractFrom(t, path, chattest.Start(t, chattest.Model), "m")
	if o.Requests != 3 || o.Added != 2 || o.Reinforced != 0 {
		t.Errorf("%+v", o)
	}
}

func TestAHopelessRunStops(t *testing.T) {
	for status, want := range map[int]error{401: model.ErrKey, 500: model.ErrFailing, 400: model.ErrRejected} {
		server := chattest.Start(t, func(w http.ResponseWriter, _ chattest.Request) { chattest.Fail(w, status, "no") })
		o := extractFrom(t, bundleOf(t, nil, numbered(30)...), server, "m")
		if n := len(server.Requests()); !errors.Is(o.err, want) || o.Saved || n > 20 || model.Fatal(want) && n != 1 {
			t.Errorf("%d: %v after %d requests", status, o.err, n)
		}
	}
}

func TestRequestsRunInParallel(t *testing.T) {
	var together sync.WaitGroup
	together.Add(4)
	server := chattest.Start(t, func(w http.ResponseWriter, r chattest.Request) {
		if r.Number > 1 {
			together.Done()
			together.Wait()
		}
		chattest.Model(w, r)
	})
	if o := extractFrom(t, bundleOf(t, nil, numbered(5)...), server, "m"); o.Added != 5 {
		t.Errorf("%+v", o)
	}
}

func BenchmarkPrepare(b *testing.B) {
	exchange := []string{"user: " + strings.Repeat("How do I pass this code a value? ", 10),
		"assistant: " + strings.Repeat("The code keeps its key in a map. ", 60)}
	var conversations []*schemas.Conversation
	for i := range 200 {
		conversations = append(conversations, bt.Conversation(fmt.Sprint("c", i), slices.Repeat(exchange, 10)...))
	}
	path, server := bundleOf(b, nil, conversations...), chattest.Start(b, chattest.Model)
	b.SetBytes(int64(200 * 10 * len(exchange[0]+exchange[1])))
	for b.Loop() {
		prepare(b, path, server, "m").Close()
	}
}
