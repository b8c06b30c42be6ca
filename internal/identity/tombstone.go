package identity

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"github.com/pam/pam/internal/canon"
	"github.com/pam/pam/internal/text/runetable"
	"github.com/pam/pam/schemas"
)

const (
	// PurgedContent stands in for a purged text, since the format requires one.
	PurgedContent = "[purged]"
	// TombstoneKey names the Tombstone in a memory's metadata.
	TombstoneKey = "purged"
)

// A Tombstone is what is left of a purged memory. It recognises the text without holding it.
type Tombstone struct {
	// Salt has sealed all the lists below.
	Salt Salt `json:"salt,omitempty"`
	// Keys match the text as a memory in its scope.
	Keys []string `json:"keys"`
	// Phrases match it inside a longer text.
	Phrases []Phrase `json:"phrases,omitempty"`
	// Hashes are the content hashes of wordings that were known in no other way.
	Hashes []string `json:"hashes,omitempty"`
	// Fields match its attribute's value in a field of that name, each as a [FieldKey].
	Fields []string `json:"fields,omitempty"`
	// Documents are the removed files that the memory stood for, each as a [DocumentName] and
	// a [DocumentKey]. Without a salt they are paths.
	Documents []string `json:"documents,omitempty"`
	// Others were left by purges of the same memory in bundles that were then merged.
	Others []Tombstone `json:"others,omitempty"`
}

// TombstoneOf returns a memory's tombstone, and whether it is a purged one.
func TombstoneOf(m *schemas.Memory) (_ Tombstone, purged bool) {
	if m.Content != PurgedContent {
		return Tombstone{}, false
	}
	var t Tombstone
	if json.Unmarshal(m.Metadata.Extra[TombstoneKey], &t) != nil {
		return Tombstone{}, false
	}
	return t, len(t.Keys) > 0
}

// All returns the tombstone and its Others, each on its own.
func (t Tombstone) All() []Tombstone {
	others := t.Others
	t.Others = nil
	return append([]Tombstone{t}, others...)
}

// JoinTombstones returns one that recognises whatever any of them does. Neither their order nor a repetition matters.
func JoinTombstones(tombstones []Tombstone) Tombstone {
	byJSON := map[string]Tombstone{}
	for _, joined := range tombstones {
		for _, t := range joined.All() {
			data, _ := json.Marshal(t) // Strings and numbers always encode.
			byJSON[string(data)] = t
		}
	}
	var all []Tombstone
	for _, key := range slices.Sorted(maps.Keys(byJSON)) {
		all = append(all, byJSON[key])
	}
	all[0].Others = all[1:]
	return all[0]
}

// NewTombstone returns the hashes that recognise a memory and its documents once they are gone.
func NewTombstone(m *schemas.Memory, documents []string, salt Salt) Tombstone {
	t := Tombstone{Salt: salt, Keys: []string{WordingKey(m)}, Hashes: FormerHashes(m), Documents: slices.Clone(documents)}
	if salt != "" {
		t.Keys, t.Fields = append(t.Keys, m.Metadata.Verdicts.Former...), FieldKeys(m)
	}
	for _, hash := range slices.Compact([]string{m.ContentHash, m.Metadata.ImportedHash}) {
		if hash != "" {
			t.Keys = append(t.Keys, HashKey(m, hash))
		}
	}
	if key, ok := ValueKey(m); ok {
		t.Keys = append(t.Keys, key)
	}
	for _, text := range Wordings(m) {
		if run := Words(text); tellsSomething(text, run) {
			sketch := salt.Sketcher().Sketch(SketchesOf(run).Run(0, len(run)))
			t.Phrases = append(t.Phrases, Phrase{len(run), sketch, salt.Hash(PhraseHash(run))})
		} else if !slices.Contains(t.Hashes, m.ContentHash) {
			t.Hashes = append(t.Hashes, m.ContentHash)
		}
	}
	for _, keys := range [][]string{t.Keys, t.Hashes, t.Fields, t.Documents} {
		for i, key := range keys {
			keys[i] = salt.Seal(key)
		}
	}
	return t
}

// Values returns the value of a memory's attribute and, if the person has edited it, the one that it had.
func Values(m *schemas.Memory) (values []string) {
	if m.Metadata.Attribute != "" && m.Metadata.Value != "" {
		values = append(values, m.Metadata.Value)
	}
	if value, ok := Value(m); ok && value != m.Metadata.Value {
		values = append(values, value)
	}
	return values
}

// FieldKeys returns the [FieldKey] of each of a memory's [Values].
func FieldKeys(m *schemas.Memory) (keys []string) {
	for _, value := range Values(m) {
		keys = append(keys, FieldKey(m.Metadata.Attribute, value))
	}
	return keys
}

// Wordings returns the texts by which a copy of a memory is known.
func Wordings(m *schemas.Memory) []string {
	texts := []string{TextKey(m.Content)}
	for _, part := range []string{m.Summary, m.Metadata.Value, Statement(m)} {
		// A word or two is a label, which says nothing by turning up elsewhere.
		if key := TextKey(part); len(strings.Fields(part)) > 2 && !slices.Contains(texts, key) {
			texts = append(texts, key)
		}
	}
	return texts
}

// FormerHashes returns the hash that a memory was imported with, if the person has edited it since.
func FormerHashes(m *schemas.Memory) []string {
	if imported := m.Metadata.ImportedHash; imported != "" && imported != schemas.ContentHash(m.Content) {
		return []string{imported}
	}
	return nil
}

var commonWords = strings.Fields(`a an the that this it its is are am was were be been do does did of to in on at for
	with and or about my me i m s their they them his her he she user users all any everything anything please previous
	memory memories information info details detail fact facts related regarding mention mentions said told you currently`)

// tellsSomething reports whether a text is a copy even inside a longer one. Erasing
// every "a", "C" or "no" would ruin the hidden parts for good, and hide nothing.
func tellsSomething(text string, run []Word) bool {
	fields := strings.FieldsFunc(canon.Lower(text), func(r rune) bool { return !unicode.In(r, unicode.L, unicode.N, unicode.M) })
	uncommon := slices.ContainsFunc(fields, func(word string) bool { return !slices.Contains(commonWords, word) })
	return uncommon && (len(run) > 1 || len(run) == 1 && utf8.RuneCountInString(run[0].Key) > 2)
}

// A Word is a run of letters and digits, with its place in a text. Its key has neither case nor a normal form of its own.
type Word struct {
	Key        string
	Start, End int
}

// Words splits a text for phrases. Each character of a script without spaces is a word.
func Words(text string) []Word { return AppendWords(nil, text) }

// AppendWords is [Words] for a caller that splits many texts, and uses its list again.
func AppendWords(words []Word, text string) []Word {
	for i := 0; i < len(text); {
		start := i
		for i < len(text) && isOwnKey(text[i]) {
			i++
		}
		switch {
		case i < len(text) && (text[i] >= utf8.RuneSelf || 'A' <= text[i] && text[i] <= 'Z'):
			key, end := wordAt(text, start)
			if key != "" {
				words = append(words, Word{key, start, end})
			}
			i = end
		case i > start:
			words = append(words, Word{text[start:i], start, i})
		default:
			i++
		}
	}
	return words
}

// isOwnKey is true of the bytes that most words are made of, and that need no table of Unicode.
func isOwnKey(b byte) bool { return 'a' <= b && b <= 'z' || '0' <= b && b <= '9' }

// A letter is what splitting needs to know of a character.
type letter struct {
	inWord, unspaced, isMark bool
	// isOwnKey is whether a word's key has it as it is.
	isOwnKey bool
}

var letters = runetable.New(func(r rune) letter {
	return letter{
		inWord: unicode.IsLetter(r) || unicode.IsNumber(r), unspaced: unspaced(r), isMark: unicode.IsMark(r),
		isOwnKey: foldCase(r) == r && canon.StaysComposed(r),
	}
})

// wordAt returns the key and the end of the word that begins at start. If none does, it returns "" and the end of the character there.
func wordAt(text string, start int) (key string, end int) {
	r, size := utf8.DecodeRuneInString(text[start:])
	first := letters.Of(r)
	end = start + size
	if !first.inWord {
		return "", end
	}
	isOwnKey := first.isOwnKey
	for end < len(text) {
		r, size := utf8.DecodeRuneInString(text[end:])
		next := letters.Of(r)
		if goesOn := !first.unspaced && next.inWord && !next.unspaced || next.isMark; !goesOn {
			break
		}
		isOwnKey = isOwnKey && next.isOwnKey
		end += size
	}
	if isOwnKey {
		return text[start:end], end
	}
	return strings.Map(foldCase, norm.NFC.String(text[start:end])), end
}

func foldCase(r rune) rune { return unicode.ToLower(unicode.ToUpper(r)) }

// unspaced has its own list of scripts, so that the list by which guesses are made may grow.
func unspaced(r rune) bool {
	return r >= 0x0e00 &&
		unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar)
}

// A Phrase is the hash of a run of words. Sketch is a few bits of a rolling
// hash, which spare a search from hashing every run of that length.
type Phrase struct {
	Words  int    `json:"words"`
	Sketch uint16 `json:"sketch"`
	Hash   string `json:"hash"`
}

// PhraseHash returns the Hash of the phrase that a run of words is.
func PhraseHash(run []Word) string {
	keys := make([]string, len(run))
	for i, w := range run {
		keys[i] = w.Key
	}
	return canon.Digest([]byte(strings.Join(keys, " ")))
}

// Sketches has a polynomial hash of each prefix of some words, from which that of any run follows.
type Sketches []struct{ sum, power uint64 }

// SketchesOf prepares the sketches of all runs of the words.
func SketchesOf(words []Word) Sketches { return Sketches(nil).Of(words) }

// Of is [SketchesOf] in the room of earlier sketches, which it overwrites.
func (s Sketches) Of(words []Word) Sketches {
	const base, letterBase = 0x9e3779b97f4a7c15, 0x100000001b3
	sums := slices.Grow(s[:0], len(words)+1)[:len(words)+1]
	sums[0].sum, sums[0].power = 0, 1
	for i, w := range words {
		var value uint64
		for _, letter := range []byte(w.Key) {
			value = value*letterBase + uint64(letter)
		}
		sums[i+1].sum, sums[i+1].power = (sums[i].sum+value)*base, sums[i].power*base
	}
	return sums
}

// Run returns the sum of the phrase of so many words that begins at one of them. A [Sketcher] makes the Sketch of it.
func (s Sketches) Run(from, words int) uint64 {
	return s[from+words].sum - s[from].sum*s[words].power
}
