package identity_test

import (
	"encoding/json"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"unicode"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/unicode/norm"

	"github.com/pam/pam/internal/identity"
	"github.com/pam/pam/schemas"
)

func TestJoinedTombstonesDependOnNeitherOrderNorRepetition(t *testing.T) {
	const want = `{"keys":["a"],"others":[{"salt":"x","keys":["b"]},{"salt":"y","keys":["c"],"hashes":["d"]}]}`
	parts := []identity.Tombstone{
		{Keys: []string{"a"}}, {Salt: "x", Keys: []string{"b"}}, {Salt: "y", Keys: []string{"c"}, Hashes: []string{"d"}},
	}
	r := rand.New(rand.NewPCG(5, 6))
	for range 100 {
		mixed := slices.Repeat(parts, 1+r.IntN(3))
		r.Shuffle(len(mixed), func(i, j int) { mixed[i], mixed[j] = mixed[j], mixed[i] })
		cut := 1 + r.IntN(len(mixed))
		joined := identity.JoinTombstones(append(mixed[cut:], identity.JoinTombstones(mixed[:cut])))
		if got, _ := json.Marshal(joined); string(got) != want {
			t.Fatalf("%v: got %s", mixed, got)
		}
		if diff := cmp.Diff(parts, joined.All()); diff != "" {
			t.Fatal(diff)
		}
	}
}

func TestAnEditedAttributeIsKnownByBothValues(t *testing.T) {
	for content, want := range map[string][]string{
		"City: Oslo": {"city\x00oslo"}, "City: New York": {"city\x00oslo", "city\x00newyork"}, "Has moved": {"city\x00oslo"},
	} {
		m := &schemas.Memory{Content: content}
		m.Metadata = schemas.Metadata{Attribute: "city", Value: "Oslo", ImportedHash: schemas.ContentHash("City: Oslo")}
		if got := identity.FieldKeys(m); !slices.Equal(got, want) {
			t.Errorf("%q: got %q", content, got)
		}
	}
}

// wordsByDefinition is how the first release split a text, on which every stored phrase rests.
func wordsByDefinition(text string) (found []identity.Word) {
	start, single := -1, false
	finish := func(end int) {
		if start >= 0 {
			key := strings.ToLower(strings.ToUpper(norm.NFC.String(text[start:end])))
			found = append(found, identity.Word{Key: key, Start: start, End: end})
			start = -1
		}
	}
	for i, r := range text {
		unspaced := unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana,
			unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar)
		switch {
		case unicode.IsMark(r):
		case !unicode.IsLetter(r) && !unicode.IsNumber(r):
			finish(i)
		case start < 0 || single || unspaced:
			finish(i)
			start, single = i, unspaced
		}
	}
	finish(len(text))
	return found
}

func TestWordsAreSplitAsTheyAlwaysWere(t *testing.T) {
	pieces := strings.Split("a|z|Q|7| |-|_|\n|é|É|\u0301|\u0345|ß|ſ|İ|ı|ς|ǅ|\u212a|½|港|カ|\u3099|ก|\u0e31|ᄒ|ᅡ|🚲|\u00a0|\xff|\xc3", "|")
	random := rand.New(rand.NewPCG(2, 1))
	for range 20_000 {
		var text strings.Builder
		for range random.IntN(9) {
			text.WriteString(pieces[random.IntN(len(pieces))])
		}
		if got, want := identity.Words(text.String()), wordsByDefinition(text.String()); !slices.Equal(got, want) {
			t.Fatalf("%q: got %v, want %v", text.String(), got, want)
		}
	}
}
