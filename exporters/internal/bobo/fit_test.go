package bobo_test

import (
	"encoding/hex"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/pam/pam/exporters"
	platform "github.com/pam/pam/internal/platform/bobo"
	"github.com/pam/pam/internal/testkit/bundletest"
	"github.com/pam/pam/internal/testkit/importtest"
	"github.com/pam/pam/internal/testkit/pgtest"
	"github.com/pam/pam/schemas"
)

func TestDeployedRowsFitTheDocumentedSchema(t *testing.T) {
	eachWay(t, "documented", func(t *testing.T, load loader) {
		from := newBobo(t, "deployed", commonRows+fmt.Sprintf(deployedRows, "text")+`UPDATE memory_entries
			SET source_type = 'manual', time_period = 'long_ago', subcategory = 'odd', is_active = false WHERE content LIKE 'Sells%'`)
		to := newBobo(t, "documented", "")
		wantSaid(t, load(importtest.Import(t, from), to), "user_confirmed", "cannot mark a row as deleted", "has no such column",
			"each text only once")
		importtest.Equal(t, query(t, to, `SELECT source_type, time_period, subcategory, relevance_score FROM memory_entries
			WHERE content ~ 'Sells|dogs' ORDER BY content`), "extracted|current||\nuser_confirmed|historical||0")
	})
}

func TestADatabaseIsFittedByItsOwnRules(t *testing.T) {
	const link = "ALTER TABLE memory_entries ADD successor uuid REFERENCES memory_entries;"
	from := newBobo(t, "documented",
		link+commonRows+`UPDATE memory_entries SET confidence = 0.1, source_type = 'inferred', time_period = 'earlier',
		successor = (SELECT id FROM memory_entries WHERE content LIKE '%Moving%')`)
	to := newBobo(t, "deployed",
		link+`ALTER TABLE memory_entries ADD CHECK (relevance_score <= 1), ADD CONSTRAINT short CHECK (length(content) > 15)`)
	_, said := export(t, importtest.Import(t, from), exporters.Options{Database: to})
	wantSaid(t, said, "confidence raised to 0.5", "relevance_score lowered to 1", "Has two dogs. left out, as the constraint")
	importtest.Equal(t,
		query(t, to, "SELECT confidence, source_type, time_period, relevance_score, successor IS NULL FROM memory_entries ORDER BY 4"),
		"0.5|extracted|past|0.1|f\n0.5|extracted|past|1|f")
}

func hives(t *testing.T, count int) *importtest.Bundle {
	t.Helper()
	var rows []string
	for i := range count {
		rows = append(rows,
			fmt.Sprintf(`{"id":"%d","category":"personal_context","content":"Owns hive %[1]d.","created_at":"2024-01-01T00:00:00Z"}`, i))
	}
	return importtest.Import(t, importtest.File(t, "memory_entries.json", "["+strings.Join(rows, ",")+"]"))
}

func TestMemoriesFromElsewhereKeepTheirProject(t *testing.T) {
	eachWay(t, "deployed", func(t *testing.T, load loader) {
		b := hives(t, 3)
		for text, kind := range map[string]schemas.MemoryType{"hive 0": schemas.TypeInstruction, "hive 1": schemas.TypeSkill} {
			b.Edit(text, func(m *schemas.Memory) {
				m.Type, m.Provenance.Platform, m.Metadata = kind, "claude", schemas.Metadata{Project: "Orchard"}
			})
		}
		url := newBobo(t, "deployed", "")
		load(b, url)
		load(b, url)
		importtest.Equal(t, query(t, url, "SELECT name, custom_instructions FROM projects; SELECT count(*) FROM memory_entries"),
			"Orchard|Owns hive 0.\n2")
		importtest.Equal(t, importtest.Import(t, url).Memory("hive 1").Metadata.Project, "Orchard")

		b.Edit("hive 0", func(m *schemas.Memory) { m.Status = schemas.StatusRetracted })
		b.Edit("hive 1", func(m *schemas.Memory) { m.Type = schemas.TypeInstruction })
		load(b, url)
		importtest.Equal(t, query(t, url, "SELECT custom_instructions FROM projects"), "Owns hive 1.")
	})
}

func TestSeveralUsersNeedAChoice(t *testing.T) {
	url := newBobo(t, "deployed", "INSERT INTO users (id) VALUES ('"+user+"'), (gen_random_uuid())")
	b := hives(t, 1)
	_, _, err := try(t, b, exporters.Options{Database: url})
	wantSaid(t, fmt.Sprint(err), exporters.ErrNoUser.Error(), "nothing was written")
	export(t, b, exporters.Options{Database: url, User: user})
	importtest.Equal(t, query(t, url, "SELECT user_id FROM memory_entries"), user)
}

func TestTextStaysTextUnderPsql(t *testing.T) {
	const text = "it's \\' \\\\'); DELETE FROM users; --\n\\echo escaped\n\\q\n\\.\n:USER :'USER' $$ $1 %s `id` /* ソ\\ \x1b\r\u0085 end\\"
	b := hives(t, 1)
	b.Edit("hive", func(m *schemas.Memory) {
		m.Content, m.Summary, m.Metadata.Project = text, "a\x00b", text
		m.ContentHash, m.Metadata.Verdicts.Text = schemas.ContentHash(text), m.Temporal.CreatedAt
		m.Metadata.Extra["bobo"] = []byte(`{"category":"work_context","x\"'); --\n\\q $$":"1"}`)
	})
	script, said := export(t, b, exporters.Options{Form: "sql"})
	wantSaid(t, said, "NUL")
	for _, setting := range []string{"standard_conforming_strings = on", "standard_conforming_strings = off", "client_encoding = SJIS"} {
		url := newBobo(t, "deployed", "")
		wantSaid(t, query(t, url, "SET "+setting+";\n"+script), "written without")
		want := hex.EncodeToString([]byte(text))
		importtest.Equal(t, query(t, url,
			`SELECT encode(convert_to(content, 'UTF8'), 'hex'), summary, content = projects.name FROM memory_entries, projects, users`),
			want+"|a\ufffdb|t")
	}
}

func TestALostConnectionWritesNothing(t *testing.T) {
	url := newBobo(t, "deployed", "")
	b := hives(t, 1000)
	_, _, err := try(t, b, exporters.Options{Database: pgtest.CuttingProxy(t, url, 300_000)})
	wantSaid(t, fmt.Sprint(err), "writing memory_entries", "nothing was written")
	const counts = "SELECT count(*) FROM memory_entries; SELECT count(*) FROM users"
	importtest.Equal(t, query(t, url, counts), "0\n0")
	export(t, b, exporters.Options{Database: url})
	importtest.Equal(t, query(t, url, counts), "1000\n1")
}

func TestAVectorByBobosModelIsPreferredUnderAnySpelling(t *testing.T) {
	vector := slices.Repeat([]float64{0.125}, 1536)
	b := importtest.New(t)
	b.Path = bundletest.Contents{
		Memories: []schemas.Memory{bundletest.Memory("bees", "Keeps bees.")},
		Embeddings: []schemas.Embedding{
			{ID: "other", MemoryID: "bees", Model: "minilm", Dimensions: 2, Vector: vector[:2], CreatedAt: "2026-01-01T00:00:00Z"},
			{ID: "own", MemoryID: "bees", Model: "openai/" + platform.EmbeddingModel, Dimensions: 1536, Vector: vector,
				CreatedAt: "2026-01-01T00:00:00Z"},
		},
	}.Write(t)
	if rows, said := export(t, b, exporters.Options{User: user}); !strings.Contains(rows, "0.125") {
		t.Errorf("the vector is missing:\n%s", said)
	}
}
