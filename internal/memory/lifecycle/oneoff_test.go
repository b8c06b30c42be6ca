package lifecycle_test

import (
	"maps"
	"slices"
	"testing"

	"github.com/pam/pam/internal/memory/lifecycle"
	bt "github.com/pam/pam/internal/testkit/bundletest"
	"github.com/pam/pam/schemas"
)

// request returns what an import took from the person's sentence in a chat.
func request(text, chat string, changes ...func(*schemas.Memory)) schemas.Memory {
	m := bt.Memory(chat, text, append(changes, saidIn(chat))...)
	m.Provenance.ExtractionMethod, m.Provenance.Extractor = schemas.MethodUserInput, "pam/1.0.0"
	return m
}

func TestARequestIsOneOffUntilItIsRepeatedOrKept(t *testing.T) {
	const order, passing = "Always answer in French.", "I am tired today."
	again := request(order, "d")
	again.ID = "c"
	imported := storeOf()
	absorb(imported, lifecycle.Sighting{}, request(order, "c"), again)
	reinforced := storeOf(request(order, "c", func(m *schemas.Memory) { m.Confidence.LastReinforced = "2025-05-01T00:00:00Z" }))
	reinforced.Conversations = []schemas.IndexEntry{{ID: "c", Temporal: schemas.Span{UpdatedAt: "2025-03-02T00:00:00Z"}}}
	for name, c := range map[string]struct {
		store *schemas.Store
		want  []string
	}{
		"an order":             {storeOf(request(order, "c")), []string{lifecycle.OneOffOrder}},
		"for the moment":       {storeOf(request(passing, "c")), []string{lifecycle.ForTheMoment}},
		"a lasting fact":       {storeOf(request("I keep bees.", "c")), nil},
		"saved by the source":  {storeOf(bt.Memory("a", order, saidIn("c"))), nil},
		"kept":                 {storeOf(request(order, "c", kept)), nil},
		"retracted":            {storeOf(request(order, "c", retracted)), nil},
		"on two platforms":     {storeOf(request(order, "c"), request(order, "d", from("claude"))), nil},
		"twice in an import":   {imported, nil},
		"once in each bundle":  {joinAll(storeOf(request(order, "c")), storeOf(again)), nil},
		"after its chat ended": {reinforced, nil},
	} {
		if got := slices.Collect(maps.Values(lifecycle.OneOffs(c.store))); !slices.Equal(got, c.want) {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestALaterRequestOutranksAnEarlierOne(t *testing.T) {
	called := func(name, day string) schemas.Memory {
		value := func(m *schemas.Memory) { m.Metadata.Value = name }
		return request("Call me "+name+".", name, bt.On(day), bt.Attribute("preferred_name"), value)
	}
	store := storeOf(called("Kit", "2025-01-01"), called("Kitty", "2025-02-01"), city("Riga", "2020-01-01"), city("Turku", "2021-01-01"))
	bt.Equal(t, idsOf(slices.Collect(maps.Keys(lifecycle.OutrankedRequests(store, spokenAt)))), []string{"Kit"})
	bt.Equal(t, len(lifecycle.OneOffs(store)), 0)
}
