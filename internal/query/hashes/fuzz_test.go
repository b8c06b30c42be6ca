package hashes

import (
	"testing"

	"github.com/go-json-experiment/json/jsontext"
)

func FuzzStore(f *testing.F) {
	f.Add([]byte(`{"export_id":"e","export_date":"2026-01-02T03:04:05Z","owner":{"id":"o"},"memories":[{"id":"b","n":1e2},{"id":"a"}]}`))
	f.Add([]byte("\ufeff" + `[{"id":"\u00e9"},null]`))
	f.Fuzz(func(t *testing.T, data []byte) {
		if payload, err := Payload(data); err == nil && !jsontext.Value(payload.Bytes).IsValid() {
			t.Errorf("the payload %q is not JSON", payload.Bytes)
		}
		first, err := Checksum(data)
		if err != nil {
			return
		}
		if again, err := Checksum(first.Bytes); err != nil || again.Value != first.Value {
			t.Errorf("the canonical form %q has another checksum: %v", first.Bytes, err)
		}
	})
}
