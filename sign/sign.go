// Package sign signs PAM bundles and verifies them, without the network.
//
// The format's own signature covers the memories, the export id and date, and
// the owner id. So that conversations, relations and assets cannot be changed
// unnoticed either, [Sign] also writes manifest.jws, which covers every file.
// Other tools ignore it.
package sign

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	jsonv2 "github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/uuid"

	"github.com/pam/pam/bundle"
	"github.com/pam/pam/internal/jsonedit"
	"github.com/pam/pam/internal/signature"
	"github.com/pam/pam/internal/text/textenc"
	"github.com/pam/pam/schemas"
)

// ErrStale is returned for a store whose integrity block does not match its memories.
var ErrStale = errors.New("the integrity block does not match the memories")

// A Receipt says what [Sign] did.
type Receipt struct {
	Signer    string `json:"signer"`
	KeyID     string `json:"key_id"`
	Algorithm string `json:"algorithm"`
	Memories  int    `json:"memories"`
	// Files is how many the manifest covers. A lone store gets no manifest.
	Files int `json:"files"`
	// FilledIn names the fields that the store lacked.
	FilledIn []string `json:"filled_in"`
	Warnings []string `json:"warnings"`
	// ForeignKeyID is whether KeyID names no key of the owner's DID. One of the warnings says so too.
	ForeignKeyID bool `json:"-"`
}

// Sign stages a signature and a manifest, replacing any earlier ones; the
// caller commits. It fills in a missing export id, export date, integrity block
// or owner.did, and leaves every other value as it is.
//
// Of the bundle's validity it checks only the checksum: see package validate.
func Sign(ctx context.Context, w *bundle.Writer, key *Key) (*Receipt, error) {
	s, err := readStore(w.Bundle)
	if err != nil {
		return nil, err
	}
	receipt := &Receipt{Signer: key.DID(), Algorithm: key.algorithm.Name, Memories: len(s.Memories)}
	now := schemas.NewTimestamp(w.Now().Truncate(time.Second))
	root, err := s.complete(receipt, now)
	if err != nil {
		return nil, err
	}
	multibase := strings.TrimPrefix(key.DID(), signature.DIDKey)
	receipt.KeyID = cmp.Or(key.id, key.DID()+"#"+multibase)
	if strings.HasPrefix(receipt.KeyID, "#") {
		receipt.KeyID = s.Owner.DID + receipt.KeyID
	}
	block := schemas.Signature{Algorithm: key.algorithm.Name, PublicKey: multibase, KeyID: receipt.KeyID, SignedAt: now}
	if block.SignedAt.Compare(s.ExportDate) < 0 { // The exporter's clock was ahead.
		block.SignedAt = s.ExportDate
	}
	if block.Value, err = signature.Sign(key.algorithm, key.private, s.payload()); err != nil {
		return nil, err
	}
	root.Set("signature", encode(block))
	text, err := indented(root, len(s.text))
	if err != nil {
		return nil, err
	}
	if err := w.Write(s.name, text); err != nil {
		return nil, err
	}
	receipt.Warnings = signature.Doubts(key.private.Public(), s.Owner.DID, "")
	// An owner's did:key has been compared with the key itself.
	if owner := s.Owner.DID; !strings.HasPrefix(owner, signature.DIDKey) && !strings.HasPrefix(receipt.KeyID, owner+"#") {
		receipt.ForeignKeyID = true
		receipt.Warnings = append(receipt.Warnings,
			fmt.Sprintf("key_id is %.120q, which does not name a key of the owner, %.80q", receipt.KeyID, owner))
	}

	if w.Lone() {
		if s.name != bundle.StoreFile || !w.Has(bundle.ManifestFile) {
			return receipt, nil
		}
		receipt.Warnings = append(receipt.Warnings,
			"the manifest beside the store was stale and is removed; sign the folder to get a new one")
		return receipt, w.Remove(bundle.ManifestFile)
	}
	manifest, files, err := signature.SignManifest(ctx, w.Bundle, s.ExportID, key.algorithm, key.private)
	if err != nil {
		return nil, err
	}
	receipt.Files = files
	return receipt, w.Write(bundle.ManifestFile, strings.NewReader(manifest))
}

// complete fills in what a signature needs, in s and in the returned members of the store.
func (s *store) complete(receipt *Receipt, now schemas.Timestamp) (jsonedit.Object, error) {
	root, err := jsonedit.Parse(s.text)
	if err != nil {
		return nil, err
	}
	fill := func(name string, value []byte) {
		root.Set(strings.TrimSuffix(name, ".did"), value)
		receipt.FilledIn = append(receipt.FilledIn, name)
	}
	if s.ExportID == "" {
		s.ExportID = uuid.NewString()
		fill("export_id", encode(s.ExportID))
	}
	if s.ExportDate == "" {
		s.ExportDate = now
		fill("export_date", encode(s.ExportDate))
	}
	if s.Integrity == nil {
		s.Integrity = &s.actual
		fill("integrity", encode(s.Integrity))
	} else if !s.intact() {
		return nil, ErrStale
	}
	if s.Owner.DID == "" {
		owner, err := jsonedit.Parse(root.Get("owner"))
		if err != nil {
			return nil, fmt.Errorf("%w: its owner is %w", bundle.ErrMalformed, err)
		}
		s.Owner.DID = receipt.Signer
		owner.Set("did", encode(s.Owner.DID))
		fill("owner.did", owner.JSON())
	}
	return root, nil
}

// indented lays out an object of about the given size, and leaves its strings and numbers as they are spelt.
func indented(root jsonedit.Object, size int) (*bytes.Buffer, error) {
	// The encoder writes straight into a bytes.Buffer, and doubles one that has less than a quarter to spare.
	text := bytes.NewBuffer(make([]byte, 0, size+size/3))
	encoder := jsontext.NewEncoder(text, jsontext.WithIndent("  "), jsontext.PreserveRawStrings(true))
	err := encoder.WriteToken(jsontext.BeginObject)
	for _, member := range root {
		err = cmp.Or(err, encoder.WriteToken(jsontext.String(member.Name)), encoder.WriteValue(member.Value))
	}
	return text, cmp.Or(err, encoder.WriteToken(jsontext.EndObject))
}

// encode is for our own strings and structs, which always encode.
func encode[T string | schemas.Timestamp | schemas.Signature | *schemas.Integrity](value T) []byte {
	text, _ := jsonv2.Marshal(value)
	return text
}

// A store is what signatures concern. Memories stay as they stand in the file.
type store struct {
	ExportID   string             `json:"export_id"`
	ExportDate schemas.Timestamp  `json:"export_date"`
	Owner      schemas.Owner      `json:"owner"`
	Memories   []json.RawMessage  `json:"memories"`
	Integrity  *schemas.Integrity `json:"integrity"`
	Signature  *schemas.Signature `json:"signature"`

	name   string
	text   []byte
	actual schemas.Integrity
}

func readStore(b *bundle.Bundle) (*store, error) {
	name, err := b.StoreName()
	if err != nil {
		return nil, err
	}
	text, err := b.ReadFile(name)
	if err != nil {
		return nil, err
	}
	s := &store{name: name, text: textenc.Unmarked(text)}
	// Strictly: with a repeated key, two readers could each see another store.
	if err = jsonv2.Unmarshal(s.text, s, jsonedit.RawInPlace(s.text)); err == nil {
		s.actual = schemas.Integrity{Canonicalization: "RFC8785", TotalMemories: schemas.Integer(len(s.Memories))}
		s.actual.Checksum, err = schemas.Checksum(s.Memories)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w: %w", b.Path(name), bundle.ErrMalformed, err)
	}
	return s, nil
}

func (s *store) intact() bool {
	stated := *s.Integrity
	stated.Canonicalization = cmp.Or(stated.Canonicalization, s.actual.Canonicalization)
	return stated == s.actual
}

func (s *store) payload() signature.Payload {
	return signature.Payload{Checksum: s.Integrity.Checksum, ExportID: s.ExportID, ExportDate: string(s.ExportDate), OwnerID: s.Owner.ID}
}
