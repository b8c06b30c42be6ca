// Package hashes shows the working of the values that PAM derives: a content
// hash, a checksum, a signed payload and a did:key. It is for people whose own
// code gets another answer.
package hashes

import (
	"cmp"
	"crypto"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	jsonv2 "github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/multiformats/go-multibase"

	"github.com/pam/pam/bundle"
	"github.com/pam/pam/internal/canon"
	"github.com/pam/pam/internal/jsonedit"
	"github.com/pam/pam/internal/signature"
	"github.com/pam/pam/internal/text/textenc"
	"github.com/pam/pam/schemas"
)

// A Working is a derived value and how it came about.
type Working struct {
	Value string
	Steps []Step
	// Bytes are what is hashed, signed or encoded.
	Bytes    []byte
	Warnings []string
}

// A Step is a text on the way to the value.
type Step struct {
	Name string `json:"name"`
	Text string `json:"text"`
}

// Content works out the content_hash of a text.
func Content(text string) (*Working, error) {
	if !utf8.ValidString(text) {
		return nil, errors.New("it is not UTF-8 text")
	}
	trimmed := canon.Trim(text)
	lowered := canon.Lower(trimmed)
	normalised := canon.Normalize(text)
	w := &Working{
		Value: schemas.ContentHash(text),
		Steps: []Step{
			{"text", text}, {"trimmed", trimmed}, {"lower case", lowered}, {"NFC", canon.NFC(lowered)}, {"normalised", normalised},
		},
		Bytes: []byte(normalised),
	}
	switch {
	case normalised == "":
		w.Warnings = []string{"the text is empty, or only white space"}
	case strings.HasPrefix(text, "\ufeff"):
		w.Warnings = []string{"the text begins with a byte-order mark (U+FEFF), which is hashed with the rest"}
	}
	return w, nil
}

// A store is what the checksum and the payload are made from. The rest of it need not be valid.
type store struct {
	ExportID   string `json:"export_id"`
	ExportDate string `json:"export_date"`
	Owner      struct {
		ID string `json:"id"`
	} `json:"owner"`
	Memories  []json.RawMessage `json:"memories"`
	Integrity struct {
		Checksum string `json:"checksum"`
	} `json:"integrity"`
}

// IsStore reports whether data is a JSON object with an array of memories.
func IsStore(data []byte) bool {
	var s store
	return jsonv2.Unmarshal(textenc.Unmarked(data), &s) == nil && s.Memories != nil
}

// parseStore also takes the array of memories alone, which is what a program has in hand when it computes a checksum.
func parseStore(data []byte) (*store, error) {
	var s store
	var err error
	data = textenc.Unmarked(data)
	if jsontext.Value(data).Kind() == '[' {
		err = jsonv2.Unmarshal(data, &s.Memories, jsonedit.RawInPlace(data))
	} else {
		err = jsonv2.Unmarshal(data, &s, jsonedit.RawInPlace(data))
	}
	if wrong, ok := errors.AsType[*jsonv2.SemanticError](err); ok {
		return nil, fmt.Errorf("%w: %s has the wrong type", bundle.ErrMalformed, cmp.Or(string(wrong.JSONPointer), "the top value"))
	}
	if err != nil {
		return nil, fmt.Errorf("%w: %w", bundle.ErrMalformed, err)
	}
	if s.Memories == nil {
		return nil, errors.New("it is no memory store, since it has no array of memories")
	}
	return &s, nil
}

// Checksum works out integrity.checksum for the JSON of a store.
func Checksum(data []byte) (*Working, error) {
	s, err := parseStore(data)
	if err != nil {
		return nil, err
	}
	return s.checksum()
}

func (s *store) checksum() (*Working, error) {
	sorted, err := canon.SortByID(s.Memories)
	if err != nil || len(sorted) > 0 && sorted[0].ID == "" {
		return nil, fmt.Errorf("%w: a memory has no string for its id, so they cannot be sorted", bundle.ErrMalformed)
	}
	canonical, err := canon.Array(sorted)
	if err != nil {
		return nil, err
	}
	w := &Working{Value: canon.Digest(canonical), Bytes: canonical}
	for i, memory := range sorted {
		w.Steps = append(w.Steps, Step{fmt.Sprintf("id %d", i+1), memory.ID})
	}
	if stated := s.Integrity.Checksum; stated != "" && stated != w.Value {
		w.Warnings = []string{fmt.Sprintf("the store states the checksum %.80s, but its memories give %s", stated, w.Value)}
	}
	return w, nil
}

// Payload works out what a signature of the store covers. As a verifier does,
// it takes the checksum that the store states, where there is one.
func Payload(data []byte) (*Working, error) {
	s, err := parseStore(data)
	if err != nil {
		return nil, err
	}
	checksum, err := s.checksum()
	if err != nil {
		return nil, err
	}
	payload := signature.Payload{
		Checksum: cmp.Or(s.Integrity.Checksum, checksum.Value),
		ExportID: s.ExportID, ExportDate: s.ExportDate, OwnerID: s.Owner.ID,
	}
	steps := []Step{{"checksum", payload.Checksum}, {"export_date", s.ExportDate}, {"export_id", s.ExportID}, {"owner_id", s.Owner.ID}}
	var lacking []string
	for _, step := range steps {
		if step.Text == "" {
			lacking = append(lacking, step.Name)
		}
	}
	if lacking != nil {
		return nil, fmt.Errorf("the store gives no %s, which the payload needs", strings.Join(lacking, " and no "))
	}
	canonical, err := payload.Canonical()
	if err != nil {
		return nil, err
	}
	return &Working{Value: string(canonical), Steps: steps, Bytes: canonical, Warnings: checksum.Warnings}, nil
}

// DIDKey works out the did:key of a public key. Its bytes are the multicodec prefix and the key.
func DIDKey(key crypto.PublicKey) (*Working, error) {
	algorithm, err := signature.AlgorithmFor(key)
	if err != nil {
		return nil, err
	}
	did := signature.DID(key)
	_, encoded, err := multibase.Decode(strings.TrimPrefix(did, signature.DIDKey))
	if err != nil {
		return nil, err
	}
	return &Working{Value: did, Steps: []Step{{"algorithm", algorithm.Name}}, Bytes: encoded}, nil
}
