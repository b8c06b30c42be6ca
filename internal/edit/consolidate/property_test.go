package consolidate

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/pam/pam/internal/identity"
	"github.com/pam/pam/internal/memory/lifecycle"
	"github.com/pam/pam/internal/testkit/bundletest"
	"github.com/pam/pam/internal/testkit/testenv"
	"github.com/pam/pam/schemas"
)

func pick[T any](r *rand.Rand, options ...T) T { return options[r.IntN(len(options))] }

// randomStore draws on few words, so that memories often meet.
func randomStore(r *rand.Rand) (store *schemas.Store, embeddings []schemas.Embedding) {
	store = storeOf()
	for i := range 2 + r.IntN(60) {
		date := func(from int) string { return learned.AddDate(0, 0, from+r.IntN(12)*50).Format(time.DateOnly) }
		text := pick(r, "", "User ") + pick(r, "likes", "really likes", "does not like", "has 2", "has 3") + pick(r, " cats",
			" old cats", " 猫") + pick(r, "", ".")
		m := memory(fmt.Sprint("m", i), text, on(date(-900)), from(pick(r, "bobo", "claude")),
			bundletest.Type(pick(r, schemas.TypeFact, schemas.TypeGoal, schemas.TypeSkill, schemas.TypeIdentity)),
			bundletest.Status(pick(r, "", schemas.StatusActive, schemas.StatusActive, schemas.StatusActive, schemas.StatusDeprecated,
				schemas.StatusArchived, schemas.StatusRetracted)),
			bundletest.Project(pick(r, "", "", "p")), bundletest.Attribute(pick(r, "", "", "", "pet", "liking")))
		m.Confidence = schemas.Confidence{
			Initial: pick(r, nil, new(0.9), new(0.4)), Current: pick(r, nil, new(0.9), new(0.2)),
			DecayModel: pick(r, "", "none", linear, exponential, exponential), LastReinforced: pick(r, "", "",
				schemas.Timestamp(date(-300)+"T00:00:00Z")),
		}
		m.Metadata.Authoritative, m.Metadata.DateUnknown, m.Metadata.Mentions = r.IntN(8) == 0, r.IntN(8) == 0, r.IntN(5)
		if r.IntN(8) == 0 {
			until(date(-300))(&m)
		}
		if r.IntN(2) == 0 {
			embeddings = append(embeddings, embedding(m.ID, 1, r.Float64(), r.Float64()))
		}
		store.Memories = append(store.Memories, m)
	}
	return store, embeddings
}

func encode(t *testing.T, value any) []byte {
	t.Helper()
	data, err := json.Marshal(value)
	bundletest.Must(t, err)
	return data
}

func reread(t *testing.T, store *schemas.Store) (read *schemas.Store) {
	t.Helper()
	bundletest.Must(t, json.Unmarshal(encode(t, store), &read))
	return read
}

func TestLaws(t *testing.T) {
	for seed := range testenv.Rounds[uint64](300) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			r := rand.New(rand.NewPCG(seed, 7))
			before, embeddings := randomStore(r)
			asOf, after := pick(r, time.Time{}, learned), reread(t, before)
			result := run(t, after, asOf, embeddings...)
			if len(after.Memories) != len(before.Memories) {
				t.Fatal("the number of memories changed")
			}
			for i := range before.Memories {
				checkChange(t, &before.Memories[i], &after.Memories[i])
			}
			checkRelations(t, after)
			if same := bytes.Equal(encode(t, reread(t, before)), encode(t, after)); same == result.Changed() {
				t.Errorf("Changed is %v, wrongly", same)
			}
			bundletest.Valid(t, bundletest.Contents{Memories: after.Memories, Relations: after.Relations}.Open(t).Bundle)

			again := reread(t, after)
			if run(t, again, asOf, embeddings...).Changed() || !bytes.Equal(encode(t, again), encode(t, after)) {
				t.Error("a second run changed the store")
			}
			reversed := reread(t, before)
			slices.Reverse(reversed.Memories)
			run(t, reversed, asOf, embeddings...)
			slices.Reverse(reversed.Memories)
			if !bytes.Equal(encode(t, reversed), encode(t, after)) {
				t.Error("the order of the memories changed the result")
			}
		})
	}
}

func checkChange(t *testing.T, was, is *schemas.Memory) {
	t.Helper()
	archived := is.Status == schemas.StatusArchived
	switch {
	case was.ID != is.ID || was.Content != is.Content:
		t.Errorf("%s lost its text", was.ID)
	case !lifecycle.Live(was) && !lifecycle.Same(was, is):
		t.Errorf("%s was %s, and has changed", was.ID, was.Status)
	case was.Status == is.Status:
	case archived && (enduring(was) || was.Metadata.Authoritative), !archived && (!was.Active() || is.Status != schemas.StatusSuperseded):
		t.Errorf("%s %s went from %q to %q", was.Type, was.ID, was.Status, is.Status)
	}
}

func checkRelations(t *testing.T, store *schemas.Store) {
	t.Helper()
	scopes := map[string]string{}
	for _, m := range store.Memories {
		scopes[m.ID] = identity.Scope(&m)
	}
	for _, r := range store.Relations {
		if r.From == r.To || scopes[r.From] != scopes[r.To] {
			t.Errorf("%s %s %s", r.From, r.Type, r.To)
		}
	}
}
