package identity

import (
	"fmt"
	"hash/crc32"
	"sync"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/pam/pam/internal/canon"
	"github.com/pam/pam/internal/jsonstream"
	"github.com/pam/pam/schemas"
)

// A Fingerprint is a short sum over some texts, by which a hand edit of them is noticed. It ignores
// their order and their spelling in JSON, which an editor may change. It is no defence against forgery.
type Fingerprint uint32

// scratches keep fingerprints from allocating, since an import takes one of every message.
var scratches = sync.Pool{New: func() any { return new(scratch) }}

type scratch struct{ text []byte }

// Add includes texts.
func (f *Fingerprint) Add(texts ...string) {
	s := scratches.Get().(*scratch)
	defer scratches.Put(s)
	for _, text := range texts {
		if !utf8.ValidString(text) {
			text = string([]rune(text)) // This is how it will be written.
		}
		s.text = append(s.text[:0], text...)
		*f += Fingerprint(crc32.ChecksumIEEE(s.text))
	}
}

// AddJSON includes the strings among the values of valid JSON.
func (f *Fingerprint) AddJSON(value []byte) {
	s := scratches.Get().(*scratch)
	defer scratches.Put(s)
	for quoted := range jsonstream.Strings(value) {
		s.text, _ = jsontext.AppendUnquote(s.text[:0], quoted) // Invalid UTF-8 becomes U+FFFD, as in Add.
		*f += Fingerprint(crc32.ChecksumIEEE(s.text))
	}
}

// MessageFingerprint covers all the words of a message. It leaves out links and the paths of files, which a merge may change.
func MessageFingerprint(m *schemas.Message) (f Fingerprint) {
	if m.Content != nil {
		f.Add(m.Content.Text)
		for _, part := range m.Content.Parts {
			f.Add(part.Type, part.Text)
		}
	}
	for _, attachment := range m.Attachments {
		f.Add(attachment.Type, attachment.Name)
	}
	for _, citation := range m.Citations {
		f.Add(citation.Title, citation.URL, citation.Snippet)
	}
	for _, call := range m.ToolCalls {
		f.Add(call.Name, call.Output)
		f.AddJSON(call.Input)
	}
	f.AddJSON(m.RawMetadata)
	return f
}

// SealDigits is how much of a [MemorySeal] stands for each aspect.
const SealDigits = 4

// MemorySeal has a few digits for each of a memory's text, summary, type, tags, project, access and status, in that order.
func MemorySeal(m *schemas.Memory) (seal string) {
	var access []string
	if m.Access != nil {
		access = []string{m.Access.Visibility, fmt.Sprint(m.Access.Exportable)}
		for _, grant := range m.Access.SharedWith {
			access = append(append(access, grant.Entity), grant.Permissions...)
		}
	}
	for _, texts := range [][]string{
		{m.Content}, {m.Summary}, {string(m.Type), m.CustomType}, m.Tags, {m.Metadata.Project}, access,
		{string(m.Status), m.Temporal.SupersededBy, string(m.Temporal.ValidUntil)},
	} {
		var f Fingerprint
		f.Add(texts...)
		seal += fmt.Sprintf("%0*x", SealDigits, uint16(f))
	}
	return seal
}

// VariantHashes returns the content hashes of the usual wordings that have the [TextKey] of a text.
// They find a text that is known only by its hash.
func VariantHashes(text string) []string {
	hashes := make([]string, 0, 10)
	var room [256]byte
	// This is [schemas.ContentHash] without its table, from which the variants would crowd out the stored texts.
	hash := func(variant string) string { return canon.Digest(canon.AppendNormalized(room[:0], variant)) }
	key := TextKey(text)
	for _, subject := range []string{"", "user ", "the user ", "user's ", "the user's "} {
		hashes = append(hashes, hash(subject+key), hash(subject+key+"."))
	}
	return hashes
}
