package jsonedit

import (
	"bytes"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
)

func FuzzParse(f *testing.F) {
	f.Add([]byte(` {"a": 1.0, "\u00e9": {"b": ["x", null]}, "": "\n"}`))
	f.Add([]byte(`{"a":`))
	f.Fuzz(func(t *testing.T, data []byte) {
		if same := MapStrings(data, func(_, text string) string { return text }); !bytes.Equal(same, data) {
			t.Errorf("no change gave %q", same)
		}
		object, err := Parse(data)
		if err != nil {
			return
		}
		text := object.JSON()
		again, err := Parse(text)
		if err != nil || !bytes.Equal(again.JSON(), text) {
			t.Errorf("%q is not read as it was written: %v", text, err)
		}
		if changed := MapStrings(text, func(key, _ string) string { return key + `"` }); !jsontext.Value(changed).IsValid() {
			t.Errorf("%q is not JSON", changed)
		}
	})
}
