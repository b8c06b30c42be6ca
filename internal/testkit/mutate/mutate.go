// Package mutate damages documents, for fuzzing and for tests that compare two validators.
package mutate

import (
	"bytes"
	"encoding/json"
	"iter"
	"maps"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"

	"github.com/pam/pam/internal/testkit/testenv"
)

// awkward holds values on either side of the limits that the schemas set.
var awkward = []any{
	nil, true, false, -1.0, -0.001, 0.0, 0.5, 1.0, 1.001, 2.0, 1e21,
	"", " ", "a", "é", "ab", "Ab", "_a", "a-b_c", "a b", "ab\n", strings.Repeat("a", 32), strings.Repeat("a", 33),
	"1.0", "1.0-rc1", "1.0-dev", "1.0.0", "tool/1.2.3", "tool/1.2", "did:web:x", "did:web:", "did:Web:x",
	"en", "en-GB", "zh-Hant-TW", "en_GB", "english", "https://example.org/", "2025-01-01T00:00:00Z", "2025-01-01",
	"sha256:" + strings.Repeat("a", 64), "sha256:" + strings.Repeat("A", 64), "sha256:" + strings.Repeat("a", 63),
	[]any{}, []any{"a"}, []any{"a", "a"}, []any{"read", "read"}, []any{1.0}, []any{nil}, []any{map[string]any{}},
	map[string]any{}, map[string]any{"a": 1.0},
}

// removal stands for no value at all.
type removal struct{}

// Variants yields copies of a decoded document: one for each single change to
// each of its values, then random ones with several changes, always the same.
// The schemas supply the keys to add and the enum values to try. Unless tests are exhaustive, it yields a sample of both kinds.
func Variants(document any, random int, schemas ...any) iter.Seq[any] {
	keys, words := vocabulary(schemas)
	values := slices.Concat(awkward, words, []any{removal{}})
	return func(yield func(any) bool) {
		sampler := rand.New(rand.NewPCG(3, 4))
		for _, at := range places(document, nil) {
			for _, i := range sampler.Perm(len(values))[:testenv.Rounds(len(values))] {
				if !yield(with(document, at, values[i])) {
					return
				}
			}
		}
		dice := rand.New(rand.NewPCG(1, 2))
		for range testenv.Rounds(random) {
			variant := document
			for range 1 + dice.IntN(3) {
				all := places(variant, nil)
				at := all[dice.IntN(len(all))]
				if dice.IntN(3) == 0 {
					at[len(at)-1] = keys[dice.IntN(len(keys))]
				}
				variant = with(variant, at, values[dice.IntN(len(values))])
			}
			if !yield(variant) {
				return
			}
		}
	}
}

// places lists the path of every value, and of one new key in every object.
func places(value any, at []any) (all [][]any) {
	into := func(step any) []any { return append(slices.Clone(at), step) }
	switch value := value.(type) {
	case map[string]any:
		all = append(all, into("unheard_of"))
		for _, key := range slices.Sorted(maps.Keys(value)) {
			all = append(append(all, into(key)), places(value[key], into(key))...)
		}
	case []any:
		for i, element := range value {
			all = append(append(all, into(i)), places(element, into(i))...)
		}
	}
	return all
}

// with returns a copy of parent that has value at the path, sharing what it can.
func with(parent any, at []any, value any) any {
	if len(at) == 0 {
		return value
	}
	_, remove := value.(removal)
	remove = remove && len(at) == 1
	switch parent := parent.(type) {
	case map[string]any:
		key, changed := at[0].(string), maps.Clone(parent)
		changed[key] = with(parent[key], at[1:], value)
		if remove {
			delete(changed, key)
		}
		return changed
	case []any:
		i, ok := at[0].(int)
		if !ok {
			return parent
		}
		changed := slices.Clone(parent)
		changed[i] = with(parent[i], at[1:], value)
		if remove {
			return slices.Delete(changed, i, i+1)
		}
		return changed
	}
	return parent
}

func vocabulary(schemas []any) (keys []string, words []any) {
	var collect func(value any)
	collect = func(value any) {
		schema, _ := value.(map[string]any)
		properties, _ := schema["properties"].(map[string]any)
		keys = append(keys, slices.Sorted(maps.Keys(properties))...)
		choices, _ := schema["enum"].([]any)
		for _, choice := range slices.Concat(choices, []any{schema["const"]}) {
			if word, ok := choice.(string); ok && !slices.Contains(words, choice) {
				words = append(words, word)
			}
		}
		for _, key := range slices.Sorted(maps.Keys(schema)) {
			collect(schema[key])
		}
	}
	for _, schema := range schemas {
		collect(schema)
	}
	return keys, words
}

// StepSize is how many bytes of choice make one change in [Steer].
const StepSize = 4

// troublesome holds what else exports have where a name, a time or a number belongs.
var troublesome = []any{
	removal{}, json.Number("1e999"), json.Number("9223372036854775808"), 253402300800.0, 1.0e-9,
	"0000-01-01T00:00:00Z", "0001-01-01T00:00:00+14:00", "9999-12-31T23:59:59-12:00", "1969-12-31T23:59:60Z", "2025-02-30",
	"\x00", "\u00a0", "\u001f\u0085", "\u200b", "İẞ", "\n\n", "../x", "%zz", "%E9", "\xe9", "#", "http://[", "NaN", "null", "{}", "[]",
	`{"a":1,"a":2}`,
	strings.Repeat("語", 300),
}

var oddValues = slices.Concat(troublesome, awkward)

// Steer changes the structure of a file as a fuzzer's bytes choose: the values
// of JSON, which changed bytes seldom leave well formed, or else the fields and lines of text.
func Steer(data, choices []byte) []byte {
	if len(choices) < StepSize {
		return data
	}
	// Scripts and pages have text before their JSON.
	start := max(bytes.IndexAny(data, "[{"), 0)
	var document any
	decoder := json.NewDecoder(bytes.NewReader(data[start:]))
	decoder.UseNumber()
	isJSON := json.Valid(data[start:]) && decoder.Decode(&document) == nil
	for ; len(choices) >= StepSize; choices = choices[StepSize:] {
		next := step{kind: int(choices[0] % 4), place: int(choices[1])<<4 | int(choices[0]>>4), other: int(choices[2])<<8 | int(choices[3])}
		if isJSON {
			document = next.inJSON(document)
		} else {
			data = next.inText(data)
		}
	}
	if !isJSON {
		return data
	}
	changed := bytes.NewBuffer(slices.Clone(data[:start]))
	encoder := json.NewEncoder(changed)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(document) // It holds only what was decoded, and oddValues.
	return changed.Bytes()
}

// A step is one change. Place and other wrap around whatever they pick from.
type step struct{ kind, place, other int }

func pick[T any](from []T, n int) T { return from[n%len(from)] }

func (s step) inJSON(document any) any {
	all := places(document, nil)
	if len(all) == 0 {
		return document
	}
	at, other := pick(all, s.place), pick(all, s.other)
	switch s.kind {
	case 0: // A value from elsewhere under the same key makes twins and cycles.
		all = slices.DeleteFunc(all, func(path []any) bool { return path[len(path)-1] != at[len(at)-1] })
		return with(document, at, valueAt(document, pick(all, s.other)))
	case 1:
		return with(document, at, valueAt(document, other))
	}
	return with(document, at, pick(oddValues, s.other))
}

func valueAt(value any, at []any) any {
	for _, next := range at {
		if key, ok := next.(string); ok {
			value = value.(map[string]any)[key]
		} else {
			value = value.([]any)[next.(int)]
		}
	}
	return value
}

var (
	field = regexp.MustCompile(`[^\t\r\n,;"'<>\[\]]+`)
	line  = regexp.MustCompile(`.*\n`)
)

func (s step) inText(data []byte) []byte {
	unit := field
	if s.kind == 0 {
		unit = line
	}
	all := unit.FindAllIndex(data, -1)
	if len(all) == 0 {
		return data
	}
	at, other := pick(all, s.place), pick(all, s.other)
	replacement := data[other[0]:other[1]]
	if s.kind > 1 {
		switch value := pick(oddValues, s.other).(type) {
		case removal:
			replacement = nil
		case string:
			replacement = []byte(value)
		default:
			replacement, _ = json.Marshal(value)
		}
	}
	return slices.Concat(data[:at[0]], replacement, data[at[1]:])
}
