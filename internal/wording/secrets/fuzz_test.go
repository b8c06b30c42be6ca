package secrets

import (
	"testing"

	"github.com/go-json-experiment/json/jsontext"
)

func FuzzRedact(f *testing.F) {
	f.Add("My password is **tr0ub4dor&3**, and the card 4111 1111 1111 1111.")
	f.Add(`{"url":"postgres://me:s3cret-99@db.example/a","pin":"Die PIN lautet ４８２１"}`)
	f.Fuzz(func(t *testing.T, text string) {
		MaskNumbers(text, "#")
		if redacted := Redact(text); In(text) == (redacted == text) {
			t.Errorf("In says %v, and Redact gives %q", In(text), redacted)
		}
		if jsontext.Value(text).IsValid() && !jsontext.Value(RedactJSON([]byte(text))).IsValid() {
			t.Error("it is JSON no more")
		}
	})
}
