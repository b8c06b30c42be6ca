package source

import (
	"github.com/go-json-experiment/json/jsontext"

	"github.com/pam/pam/internal/jsonstream"
)

// A WireID is an id that an export may write as a string or as a number.
type WireID string

// UnmarshalJSON implements json.Unmarshaler.
func (id *WireID) UnmarshalJSON(data []byte) error {
	if jsontext.Value(data).Kind() == '0' {
		*id = WireID(data)
		return nil
	}
	return jsonstream.Decode(data, (*string)(id))
}
