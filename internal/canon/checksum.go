package canon

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"io"
	"runtime"
	"slices"

	jsonv2 "github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/gowebpki/jcs"
	"golang.org/x/sync/errgroup"

	"github.com/pam/pam/internal/memo"
)

const digestPrefix = "sha256:"

// Digest returns the SHA-256 of data as PAM spells it.
func Digest(data []byte) string {
	sum := sha256.Sum256(data)
	var spelt [len(digestPrefix) + 2*sha256.Size]byte
	return string(hex.AppendEncode(append(spelt[:0], digestPrefix...), sum[:]))
}

// DigestFrom is [Digest] for all that a reader has.
func DigestFrom(r io.Reader) (string, error) {
	hash := sha256.New()
	_, err := io.Copy(hash, r)
	return digestPrefix + hex.EncodeToString(hash.Sum(nil)), err
}

// A Memory is a memory's JSON as it stands in the file, with its id.
type Memory struct {
	ID   string `json:"id"`
	Text []byte `json:"-"`
}

// SortByID returns memories in the order in which the checksum covers them.
func SortByID(memories []json.RawMessage) ([]Memory, error) {
	sorted := make([]Memory, len(memories))
	for i, text := range memories {
		id, err := idOf(text)
		if err != nil {
			return nil, fmt.Errorf("memory %d: %w", i, err)
		}
		sorted[i] = Memory{id, text}
	}
	// Go compares UTF-8 bytewise, which is the order of code points.
	slices.SortStableFunc(sorted, func(a, b Memory) int { return cmp.Compare(a.ID, b.ID) })
	return sorted, nil
}

var ids memo.Table[memo.Fingerprint, string]

func idOf(text []byte) (string, error) {
	key := memo.FingerprintOf(text)
	if id, ok := ids.Get(key); ok {
		return id, nil
	}
	var m Memory
	if err := jsonv2.Unmarshal(text, &m); err != nil {
		return "", err
	}
	ids.Put(key, m.ID)
	return m.ID, nil
}

// Array returns the bytes that [Checksum] hashes, all at once.
func Array(sorted []Memory) ([]byte, error) {
	elements, err := canonicalRun(0, len(sorted), func(i int) []byte { return sorted[i].Text }, canonicalForm)
	if err != nil {
		return nil, err
	}
	return slices.Concat([]byte{'['}, elements, []byte{']'}), nil
}

// Checksum returns the digest of the RFC 8785 form of an array of n values,
// each strict JSON. It calls memory from several goroutines, and holds only a
// few batches of canonical text at a time.
func Checksum(n int, memory func(i int) []byte) (string, error) {
	switch {
	case !memo.Held():
		return checksum(n, memory, jcs.Transform)
	case !memo.Overflow(n):
		return checksum(n, memory, canonicalForm)
	}
	// So many canonical forms are not worth their room, but an update needs the checksum of what it wrote again, to validate it.
	key := fingerprint(n, memory)
	if sum, ok := checksums.Get(key); ok {
		return sum, nil
	}
	sum, err := checksum(n, memory, unkeptForm)
	if err == nil {
		checksums.Put(key, sum)
	}
	return sum, err
}

var checksums memo.Table[memo.Fingerprint, string]

// fingerprint stands for an array of values, whatever their layout.
func fingerprint(n int, memory func(i int) []byte) memo.Fingerprint {
	all := make([]byte, 0, n*binary.Size(memo.Fingerprint{}))
	var text jsontext.Value
	for i := range n {
		text = append(text[:0], memory(i)...)
		_ = text.Compact() // What is not JSON stays as it is, and then has no checksum.
		for _, half := range memo.FingerprintOf(text) {
			all = binary.LittleEndian.AppendUint64(all, half)
		}
	}
	return memo.FingerprintOf(all)
}

func checksum(n int, memory func(i int) []byte, formOf func([]byte) ([]byte, error)) (string, error) {
	const batchSize = 512
	hash := sha256.New()
	hash.Write([]byte{'['})

	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0) + 1)
	turn := make(chan struct{})
	close(turn)
	for start := 0; start < n; start += batchSize {
		mine, next := turn, make(chan struct{})
		turn = next
		group.Go(func() error {
			text, err := canonicalRun(start, min(start+batchSize, n), memory, formOf)
			<-mine
			hash.Write(text)
			close(next)
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return "", err
	}
	hash.Write([]byte{']'})
	return digestPrefix + hex.EncodeToString(hash.Sum(nil)), nil
}

var canonicalForms memo.Table[memo.Fingerprint, []byte]

// canonicalForm returns the RFC 8785 form of a value. The caller must not change it.
func canonicalForm(text []byte) ([]byte, error) {
	key := memo.FingerprintOf(text)
	if form, ok := canonicalForms.Get(key); ok {
		return form, nil
	}
	form, err := jcs.Transform(text)
	if err == nil && len(text) <= memo.LongestText {
		canonicalForms.Put(key, form)
	}
	return form, err
}

// formPrints has, for each text, the fingerprint of the form that jcs gave it.
var formPrints = memo.Table[memo.Fingerprint, memo.Fingerprint]{Roomy: true}

// unkeptForm is [canonicalForm] for a store whose forms would take too much room. Only jcs says what a value's form
// is. Once it has, jsontext can make those bytes again in a sixth of the time, and their fingerprint shows that it did.
func unkeptForm(text []byte) ([]byte, error) {
	key := memo.FingerprintOf(text)
	if want, ok := formPrints.Get(key); ok {
		form := jsontext.Value(bytes.Clone(text))
		if form.Canonicalize() == nil && memo.FingerprintOf(form) == want {
			return form, nil
		}
	}
	form, err := jcs.Transform(text)
	if err == nil {
		formPrints.Put(key, memo.FingerprintOf(form))
	}
	return form, err
}

// canonicalRun returns the array's elements from start to end, each after its comma.
func canonicalRun(start, end int, memory func(i int) []byte, formOf func([]byte) ([]byte, error)) ([]byte, error) {
	parts := make([][]byte, 0, end-start+1)
	if start > 0 {
		parts = append(parts, nil)
	}
	for i := start; i < end; i++ {
		canonical, err := formOf(memory(i))
		if err != nil {
			return nil, fmt.Errorf("a memory has no RFC 8785 form: %w", err)
		}
		parts = append(parts, canonical)
	}
	return bytes.Join(parts, []byte{','}), nil
}
