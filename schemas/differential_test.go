package schemas_test

import (
	"encoding/json"
	"io/fs"
	"os"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/pam/pam/internal/testkit/mutate"
	"github.com/pam/pam/internal/testkit/testenv"
	"github.com/pam/pam/schemas"
)

// officialSchemas is where the specification's own schemas may be put.
const officialSchemas = "../../shared/pam-1.0/schemas"

func TestSchemasAcceptWhatTheOfficialOnesAccept(t *testing.T) {
	if _, err := os.Stat(officialSchemas); err != nil {
		t.Skip("the official schemas are not at", officialSchemas)
	}
	for _, c := range []struct{ ours, official, seed string }{
		{"memory-store.schema.json", "portable-ai-memory.schema.json", "memory-store.json"},
		{"conversation.schema.json", "portable-ai-memory-conversation.schema.json", "conversations/move.json"},
		{"embeddings.schema.json", "portable-ai-memory-embeddings.schema.json", "embeddings.json"},
	} {
		t.Run(c.ours, func(t *testing.T) {
			t.Parallel()
			ourSource, officialSource := decodeFile(t, schemas.Files(), c.ours), decodeFile(t, os.DirFS(officialSchemas), c.official)
			ours, official := compileSchema(t, ourSource), compileSchema(t, officialSource)
			seed := decodeFile(t, os.DirFS("../testdata/every-field"), c.seed)

			verdicts := map[bool]int{}
			for document := range mutate.Variants(seed, 2000, ourSource, officialSource) {
				got, want := ours.Validate(document), official.Validate(document)
				if (got == nil) != (want == nil) {
					text, _ := json.Marshal(document)
					t.Fatalf("ours: %v\nofficial: %v\ndocument: %s", got, want, text)
				}
				verdicts[want == nil]++
			}
			t.Logf("agreed on %d valid and %d invalid documents", verdicts[true], verdicts[false])
			if min(verdicts[true], verdicts[false]) < testenv.Rounds(100) {
				t.Error("the mutations are too one-sided to prove anything")
			}
		})
	}
}

func decodeFile(t *testing.T, files fs.FS, name string) (value any) {
	t.Helper()
	data, err := fs.ReadFile(files, name)
	if err != nil {
		t.Fatal(err)
	}
	if err := json.Unmarshal(data, &value); err != nil {
		t.Fatal(err)
	}
	return value
}

func compileSchema(t *testing.T, source any) *jsonschema.Schema {
	t.Helper()
	compiler := jsonschema.NewCompiler()
	compiler.UseLoader(nil)
	compiler.AssertFormat()
	if err := compiler.AddResource("test:///schema", source); err != nil {
		t.Fatal(err)
	}
	schema, err := compiler.Compile("test:///schema")
	if err != nil {
		t.Fatal(err)
	}
	return schema
}
