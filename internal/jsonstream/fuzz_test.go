package jsonstream

import (
	"bytes"
	"encoding/json"
	"slices"
	"testing"
	"testing/iotest"

	"github.com/go-json-experiment/json/jsontext"
)

func FuzzSplit(f *testing.F) {
	for _, seed := range []string{
		`[{"id":1,"text":"a \"b\" \\"},` + "\n" + `{"id":2,"secret":[1,{}],"n":1e999}]`,
		`{"owner":"ines","chats":[{"id":1},{"id":2 "x"},{"id":3}],"more":null}`,
		`{"id":"\ud83d","n":NaN,"text":"a` + "\t" + `b"}` + "\n" + `{"id":2}` + "\x1a",
		`{"a\"" : "b:", "c": ["", ":", {"d"` + "\n" + `:"\\"}], "e": "f"}`,
		`[{"id":1}, "x":2}, {"id":3},{"id":[[[`,
	} {
		f.Add([]byte(seed))
	}
	layout := Layout{Lists: []string{"chats"}, Marker: "id"}
	f.Fuzz(func(t *testing.T, data []byte) {
		var found []json.RawMessage
		for record := range Split(iotest.HalfReader(bytes.NewReader(data)), layout) {
			if record.Line < 1 {
				t.Fatalf("a record is on line %d", record.Line)
			}
			var decoded jsontext.Value
			if record.Err != nil {
				continue
			}
			found = append(found, bytes.Clone(record.Data))
			if Decode(record.Data, &decoded) != nil {
				continue
			}
			if kept := Scrub(decoded, func(key []byte) bool { return string(key) == "secret" }); !json.Valid(kept) {
				t.Fatalf("%s was kept as %s", decoded, kept)
			}
		}

		if json.Valid(data) {
			if got, want := slices.Collect(Strings(data)), stringValues(data); !slices.EqualFunc(got, want, bytes.Equal) {
				t.Fatalf("the strings are %q, want %q", got, want)
			}
		}

		// A sound array splits as the standard library splits it.
		var want []json.RawMessage
		if json.Unmarshal(data, &want) != nil || bytes.Count(data, []byte("["))+bytes.Count(data, []byte("{")) > 50 {
			return
		}
		if !slices.EqualFunc(found, want, func(a, b json.RawMessage) bool { return bytes.Equal(a, b) }) {
			t.Fatalf("got %q, want %q", found, want)
		}
	})
}

// stringValues is Strings by way of a decoder.
func stringValues(data []byte) (values [][]byte) {
	decoder := jsontext.NewDecoder(bytes.NewReader(data), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	for {
		container, position := decoder.StackIndex(decoder.StackDepth())
		if isName := container == '{' && position%2 == 0; !isName && decoder.PeekKind() == '"' {
			value, _ := decoder.ReadValue()
			values = append(values, value.Clone())
		} else if _, err := decoder.ReadToken(); err != nil {
			return values
		}
	}
}

func TestScrub(t *testing.T) {
	const given = `{"a": "secret", "secret" : {"b":[1]}, "c":["secret", {"secret":7}], "n":1e999, "id":9007199254740993, "x":1.5}`
	const want = `{"a": "secret", "secret" :null, "c":["secret", {"secret":null}], "n":"1e999", "id":"9007199254740993", "x":1.5}`
	if got := QuoteRounded(Scrub([]byte(given), func(key []byte) bool { return string(key) == "secret" })); string(got) != want {
		t.Errorf("got %s", got)
	}
}

func TestALargeRecordIsGatheredWhole(t *testing.T) {
	piece := bytes.Repeat([]byte("0123456"), 10_000)
	var text []byte
	for range 50 {
		text = Extend(text, piece)
	}
	if !bytes.Equal(text, bytes.Repeat(piece, 50)) {
		t.Fatal("Extend changed the text")
	}
	large := slices.Concat([]byte(`{"id":"`), text, []byte(`"}`))
	var found [][]byte
	for record := range Split(bytes.NewReader(slices.Concat([]byte("["), large, []byte(`,{"id":2}]`))), Layout{Marker: "id"}) {
		found = append(found, bytes.Clone(record.Data))
	}
	if !slices.EqualFunc(found, [][]byte{large, []byte(`{"id":2}`)}, bytes.Equal) {
		t.Errorf("the %d records are not the two that were written", len(found))
	}
}
