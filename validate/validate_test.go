package validate_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/pam/pam/internal/memo"
	"github.com/pam/pam/internal/testkit/testenv"
	"github.com/pam/pam/schemas"
	"github.com/pam/pam/validate"
)

var defaults validate.Options

func TestSyntaxErrorsCannotBeIgnored(t *testing.T) {
	for text, want := range map[string]string{
		"":                           `1:1 the file is empty`,
		"\xff\xfe{\x00}\x00":         `1:1 the file is in UTF-16`,
		"{\n\"memories\": [{":        `2:15 the file ends in the middle of its JSON`,
		"{}\n {}":                    `2:2 more text follows`,
		"\ufeff{\"é\": 1, \"é\": 2}": `1:10 the key "é" appears twice`,
		`{"a": NaN}`:                 `1:7 this is not JSON: invalid character 'N'`,
		`{"a": "\ud83d"}`:            `1:8 a \u escape is half of a surrogate pair`,
		"{\"a\": \"\xe9\"}":          `1:8 this is not JSON: invalid UTF-8`,
		strings.Repeat("[", 20_000):  `1:10001 arrays and objects are nested more than 10,000 deep, which is the limit`,
		"[]":                         `1:1 the document is a JSON array, but must be an object`,
	} {
		report, err := validate.Document(t.Context(), store, []byte(text), validate.Options{Ignore: list("json", "schema-validation")})
		must(t, err)
		if report.Valid() || len(report.Findings) != 1 {
			t.Fatalf("%.20q: got %v", text, report.Findings)
		}
		if f := report.Findings[0]; !strings.HasPrefix(fmt.Sprintf("%d:%d %s", f.Line, f.Column, f.Message), want) {
			t.Errorf("%.20q: got %+v, want %s", text, f, want)
		}
	}
}

func TestFiles(t *testing.T) {
	for _, c := range []struct {
		name, open string
		prepare    func(fixture)
		want       []string
	}{
		{"a broken file is not missed again", "", func(f fixture) { f.write(vectors, "{") }, list(`error json embeddings.json#`)},
		{"a broken store", "", func(f fixture) { f.write(store, "{") }, list(`error json memory-store.json#`)},
		{"byte-order mark", "", func(f fixture) {
			f.write(talk, "\ufeff"+f.read(talk))
		}, list(`warning json conversations/move.json#: the file starts with a byte-order mark`)},
		{"other JSON", "", func(f fixture) {
			f.write("package.json", "{}")
		}, list(`warning json package.json#: the file was not checked, since it is not PAM`)},
		{"PAM by its name", "", func(f fixture) {
			f.edit(vectors, `/schema="x"`)
		}, list(`error schema-validation embeddings.json#/schema: schema is "x"`)},
		{"PAM by a reference", "", func(f fixture) {
			f.write("other.json", "7")
			f.edit(store, `/conversations_index/0/storage/ref="other.json"`)
		}, list(`error schema-validation other.json#: the document is a JSON number`)},
		{"a conversation meets its entry by id", "", func(f fixture) {
			f.edit(store, `/conversations_index/0/storage`, `/conversations_index/0/message_count=9`)
		}, list(`error conv-crossfile`)},
		{"not in the index", "", func(f fixture) {
			f.edit(store, `/conversations_index`)
		}, list(`warning conv-crossfile conversations/move.json#/id: …has no such entry`)},
		{"no store", "", func(f fixture) {
			f.remove(store)
		}, list(`warning conv-crossfile conversations/move.json#: there is no memory store to check 2 files against`)},
		{"no embeddings", "", func(f fixture) { f.remove(vectors) }, list(`error xref-embedding`)},
		{"lone store, no embeddings", store, func(f fixture) {
			f.remove(vectors)
		}, list(`warning xref-embedding …no embeddings.json beside the store`)},
		{"lone store, with what it refers to", store, func(f fixture) {
			f.write("unrelated.json", "{")
			f.edit(talk, `/messages/0/role=1`)
			f.edit(vectors, `/embeddings/0/dimensions=1`)
		}, list(`error schema-validation conversations/move.json`, `error embedding-dimensions`)},
		{"lone conversation", talk, func(fixture) {}, nil},
		{"two bundles", "", func(f fixture) {
			must(f, os.CopyFS(f.path("inner"), os.DirFS(everyField)))
			f.remove("inner/" + vectors)
			f.edit("inner/"+talk, `/title="Other"`)
		}, list(`error xref-embedding inner/memory-store.json`, `error conv-crossfile inner/memory-store.json`)},
		{"a link that leaves the bundle", "", func(f fixture) {
			outside := filepath.Join(f.TempDir(), "move.json")
			must(f, os.Rename(f.path(talk), outside))
			if err := os.Symlink(outside, f.path(talk)); err != nil {
				f.Skip(err)
			}
		}, list(`error json conversations/move.json#: the file is a link that leads outside the bundle`)},
	} {
		t.Run(c.name, func(t *testing.T) {
			f := newFixture(t)
			c.prepare(f)
			f.expect(c.open, defaults, c.want...)
		})
	}
}

func TestNoVerdict(t *testing.T) {
	f := fixture{t, t.TempDir()}
	if _, err := f.validate("", defaults); !errors.Is(err, validate.ErrNotPAM) {
		t.Errorf("empty folder: got %v", err)
	}
	f.write("package.json", "{}")
	if _, err := f.validate("", defaults); !errors.Is(err, validate.ErrNotPAM) {
		t.Errorf("other JSON only: got %v", err)
	}
	if _, err := f.validate("", validate.Options{Errors: list("xrefs")}); !errors.Is(err, validate.ErrUnknownCheck) {
		t.Errorf("unknown check: got %v", err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := validate.Document(ctx, store, largeStore(t, 3), defaults); !errors.Is(err, context.Canceled) {
		t.Errorf("cancelled: got %v", err)
	}
}

func TestSeverityOptions(t *testing.T) {
	f := unsealed(t)
	f.edit(store, `/memories/0/access/exportable=false`, `/relations/0/to="oslo"`)
	f.expect("", validate.Options{Strict: true}, "error exportable", "error xref")
	f.expect("", validate.Options{Errors: list("xref")}, "warning exportable", "error xref")
	f.expect("", validate.Options{Strict: true, Ignore: list("xref")}, "error exportable")
}

func TestAMemoryWithoutTypeDrawsOneFinding(t *testing.T) {
	for _, rest := range []string{``, `"custom_type":"hobby",`} {
		f := fixture{t, t.TempDir()}
		f.write(store, `{"schema":"portable-ai-memory","schema_version":"1.0","owner":{"id":"o"},"memories":[{`+rest+
			`"id":"a","content":"a","content_hash":`+hashOf("a")+`,"provenance":{"platform":"manual"},`+
			`"temporal":{"created_at":`+early+`}}]}`)
		f.expect("", defaults, `error schema-validation …lacks the required key "type"`)
	}
}

func TestChecksumVariants(t *testing.T) {
	const hashed = `"content":"a","content_hash":"sha256:ca978112ca1bbdcafac231b39a23dc4da786eff8147c4e72b9807785afee48bb",`
	memory := func(id, rest string) string {
		return `{` + hashed + `"id":"` + id + `",` + rest + `"provenance":{"platform":"manual"},"temporal":{"created_at":` +
			early + `},"type":"fact"}`
	}
	withNulls := `[` + memory("a", `"metadata":{"domain":null,"x":{"y":null}},`) + `]`
	unsorted := `[` + memory("b", "") + `,` + memory("a", "") + `]`
	one := func(metadata string) string { return `[` + memory("a", `"metadata":{`+metadata+`},`) + `]` }
	const numbers = `"n":[1.0,1e-07,1e+16,1.5e+300,0.0001,1e-05,-0.0,1000000000000000.0,7]`
	spaced := strings.NewReplacer(`,`, `, `, `":`, `": `).Replace
	sorted := `[` + memory("a", `"metadata":{"x":[1,[],{}]},`) + `,` + memory("b", "") + `]`
	for _, c := range []struct{ memories, hashedAs, want string }{
		{sorted, spaced(sorted), "a space follows each comma and colon"},
		{one(`"n":1.0,"x":"ø"`), spaced(one(`"n":1.0,"x":"\u00f8"`)), "numbers are spelled…, and non-ASCII…, and a space follows"},
		{one(`"n":[1.00,1e-7,1E16,15e299,1e-4,0.00001,-0.0,1e15,7]`), one(numbers), "numbers are spelled as by Python"},
		{one(`"é":"ø😀\u007f\n<"`), one(`"\u00e9":"\u00f8\ud83d\ude00\u007f\n<"`), "non-ASCII characters are escaped"},
		{one(`"😀":1,"ﬁ":2`), one(`"ﬁ":2,"😀":1`), "keys are sorted by code point"},
		{one(`"x":"ø",` + numbers), one(numbers + `,"x":"\u00f8"`), "numbers are spelled…, and non-ASCII"},
		{one(`"domain":null,"n":1.0,"x":"ø"`), one(`"n":1.0,"x":"\u00f8"`), "nulls are dropped…, and numbers…, and non-ASCII"},
		{withNulls, `[` + memory("a", `"metadata":{"x":{"y":null}},`) + `]`, "nulls are dropped"},
		{withNulls, `[` + memory("a", `"metadata":{"x":{}},`) + `]`, "nulls are dropped"},
		{unsorted, unsorted, "the memories are not sorted"},
	} {
		f := fixture{t, t.TempDir()}
		f.write(store,
			fmt.Sprintf(`{"schema":"portable-ai-memory","schema_version":"1.0","owner":{"id":"o"},`+
				`"memories":%s,"integrity":{"total_memories":%d,"checksum":%s}}`,
				c.memories, strings.Count(c.memories, hashed), hashOf(c.hashedAs)))
		f.expect("", defaults, "error integrity-checksum …the stated one is what results when "+c.want)
	}
}

func TestOtherSchemas(t *testing.T) {
	f, folder := newFixture(t), fixture{t, t.TempDir()}
	must(t, os.CopyFS(folder.dir, schemas.Files()))
	options := validate.Options{SchemaDir: folder.dir}
	f.expect("", options)

	// A schema is found by what it describes, and judges the whole document.
	folder.write("mine.json", folder.read("memory-store.schema.json"))
	folder.remove("memory-store.schema.json")
	folder.write("few.json", `{"maxItems": 2}`)
	folder.edit("mine.json", `/$id`, `/properties/memories/$ref="few.json"`)
	f.expect("", options, `error schema-validation memory-store.json#/memories: memories has 3 elements, but must have at most 2`)

	options.Ignore = list("schema-valid")
	folder.edit("mine.json", `/properties/memories/$ref="file:///absent/few.json"`)
	f.expect("", options,
		`error schema-valid …mine.json#: the schema refers to "file:///absent/few.json", which is not among the files beside it`)
	folder.edit("mine.json", `/properties/memories={"minItems":-1}`)
	f.expect("", options, `error schema-valid …mine.json#/properties/memories/minItems: minItems is -1, but must be at least 0`)

	folder.remove("mine.json")
	if _, err := f.validate("", options); err == nil || !strings.Contains(err.Error(), `no schema for "portable-ai-memory"`) {
		t.Errorf("a schema is missing: got %v", err)
	}
}

func TestLongChainOfMessages(t *testing.T) {
	testenv.Slow(t)
	const length = 200_000
	messages := make([]string, length)
	for i := range messages {
		messages[i] = fmt.Sprintf(`{"id":"m%d","parent_id":"m%d","role":"user","created_at":%s}`, i, (i+length-1)%length, early)
	}
	text := `{"schema":"portable-ai-memory-conversation","schema_version":"1.0","id":"c","provider":{"name":"manual"},
		"temporal":{"created_at":` + early + `},"messages":[` + strings.Join(messages, ",") + `]}`
	report, err := validate.Document(t.Context(), "long.json", []byte(text), defaults)
	must(t, err)
	if len(report.Findings) != 1 || !strings.Contains(report.Findings[0].Message, "after 200,000 steps") {
		t.Errorf("got %d findings: %.300s", len(report.Findings), fmt.Sprint(report.Findings))
	}
}

func TestEveryRecordOfALargeStoreIsChecked(t *testing.T) {
	const count = 1025
	text := strings.ReplaceAll(string(largeStore(t, count)), "Fact number", "Fiction number")
	report, err := validate.Document(t.Context(), store, []byte(text), validate.Options{Ignore: list("integrity-checksum")})
	must(t, err)
	if len(report.Findings) != count {
		t.Fatalf("got %d findings, want %d", len(report.Findings), count)
	}
	for i, f := range report.Findings {
		if want := fmt.Sprintf("/memories/%d/content_hash", i); f.Pointer != want {
			t.Fatalf("finding %d is at %s", i, f.Pointer)
		}
	}
}

func BenchmarkStore(b *testing.B) {
	data := largeStore(b, 10_000)
	b.SetBytes(int64(len(data)))
	for b.Loop() {
		if report, err := validate.Document(b.Context(), store, data, defaults); err != nil || len(report.Findings) > 0 {
			b.Fatal(report, err)
		}
	}
}

func largeStore(t testing.TB, count int) []byte {
	s := schemas.NewStore("kari")
	texts := make([]json.RawMessage, count)
	for i := range texts {
		content := fmt.Sprintf("Fact number %d: takes the tram to the café on rainy mornings.", i)
		m := schemas.Memory{
			ID: strconv.Itoa(i), Type: schemas.TypeFact, Content: content, ContentHash: schemas.ContentHash(content), Tags: list("travel"),
			Temporal: schemas.Temporal{CreatedAt: "2025-04-01T08:00:00Z"}, Provenance: schemas.Provenance{Platform: "manual"},
		}
		text, err := json.Marshal(m)
		must(t, err)
		s.Memories, texts[i] = append(s.Memories, m), text
	}
	checksum, err := schemas.Checksum(texts)
	must(t, err)
	s.Integrity = &schemas.Integrity{Checksum: checksum, TotalMemories: schemas.Integer(count)}
	data, err := json.MarshalIndent(s, "", "  ")
	must(t, err)
	return data
}

func TestVersions(t *testing.T) {
	inVersion := func(version string) fixture {
		f := unsealed(t)
		for _, name := range list(store, talk, vectors) {
			f.edit(name, `/schema_version="`+version+`"`)
		}
		return f
	}
	inVersion("1.1").expect("", validate.Options{Strict: true})
	const major = `warning schema-validation …#/schema_version: schema_version is "2.0", another major version`
	inVersion("2.0").expect("", validate.Options{}, major, major, major)

	f := inVersion("1.1")
	f.edit(talk, `/messages/0/role="narrator"`)
	f.edit(store, `/memories/0/mood="calm"`, `/memories/1/status=7`)
	f.expect("", validate.Options{Ignore: list("status-consistency")},
		`warning schema-validation conversations/move.json#/messages/0/role: …later version may have added it`,
		`warning schema-validation memory-store.json#/memories/0/mood: …later version may have added it`,
		`error schema-validation memory-store.json#/memories/1/status`)
}

func TestEmptyHashIsTheSchemasWhenNoOtherCheckReportsIt(t *testing.T) {
	f := unsealed(t)
	f.edit(store, `/memories/0/content_hash=""`)
	f.expect("", validate.Options{Ignore: list("content-hash")}, "error schema-validation")
}

func TestAConversationThatWasSoundHidesNoFinding(t *testing.T) {
	defer memo.Hold()()
	f := newFixture(t)
	f.expect("", defaults)
	sound := f.read(store)
	f.edit(store, `/conversations_index/0/message_count=9`)
	f.expect("", defaults, `error conv-crossfile`)

	f.write(store, sound)
	f.edit(talk, `/messages/0/parent_id="absent"`)
	f.expect("", validate.Options{Ignore: list("dag")})
	f.expect("", defaults, `error dag`)
	f.expect("", defaults, `error dag`)
}
