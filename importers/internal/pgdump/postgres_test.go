package pgdump

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"

	"github.com/pam/pam/internal/testkit/pgtest"
)

func TestMain(m *testing.M) { os.Exit(pgtest.Main(m)) }

const hostileSchema = `
CREATE TABLE notes (id int GENERATED ALWAYS AS IDENTITY, "Odd ""name"", (;" text,
	flag bool DEFAULT true, score float8 DEFAULT -1e-7, tags text[] DEFAULT ARRAY['a,b', 'c'], absent text, CHECK (id > 0));
CREATE TABLE other (a text);
INSERT INTO other VALUES ('INSERT INTO notes VALUES (1);');
COMMENT ON TABLE notes IS E'x;\nCOPY public.notes (id) FROM stdin;\n1\n\\.\n';
CREATE FUNCTION quoted() RETURNS void LANGUAGE plpgsql AS $f$ BEGIN PERFORM $$'$$;
INSERT INTO notes (flag) VALUES (false); END $f$;
CREATE FUNCTION bare() RETURNS void LANGUAGE sql BEGIN ATOMIC
	SELECT CASE WHEN true THEN 1 END AS "end"; INSERT INTO notes (flag) VALUES (false); END;
CREATE RULE echo AS ON DELETE TO other DO ALSO (SELECT 1; INSERT INTO notes (flag) VALUES (false));`

// hostileDatabase returns a database and the rows of its table of notes.
func hostileDatabase(t *testing.T, count int) (url string, rows [][]*string) {
	pieces := []string{"'", `"`, `\`, `\N`, "\n\\.\n", "\n", "\r", "\r\n", "\t", "\b\f\v\x01", "$$", "/*", "--", ");", "é", "NULL",
		"\n\\restrict x\n", "\n-- PostgreSQL database dump complete\n", "\nINSERT INTO notes VALUES (1);\n"}
	random := rand.New(rand.NewPCG(1, 2))
	var inserts strings.Builder
	for i := range count {
		note := ""
		for range i % 9 {
			note += pieces[random.IntN(len(pieces))]
		}
		fmt.Fprintf(&inserts, "INSERT INTO notes VALUES (DEFAULT, convert_from('\\x%x', 'UTF8'));", note)
		rows = append(rows, []*string{new(fmt.Sprint(i + 1)), &note, new("t"), new("-1e-07"), new(`{"a,b",c}`), nil})
	}
	url = pgtest.Database(t)
	pgtest.Exec(t, url, hostileSchema+inserts.String())
	return url, rows
}

func dump(t *testing.T, url string, args ...string) string {
	t.Helper()
	data, err := os.ReadFile(pgtest.Dump(t, url, args...))
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func TestRealDumps(t *testing.T) {
	url, want := hostileDatabase(t, 300)
	check := func(name, sql string) {
		var got [][]*string
		for row, err := range Rows(strings.NewReader(sql), notOther) {
			if err != nil || row.Schema != "public" || row.Columns[1] != `Odd "name", (;` {
				t.Fatalf("%s: %+v, %v", name, row, err)
			}
			got = append(got, row.Values)
		}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("%s:\n%s", name, diff)
		}
	}
	for _, args := range []string{"", "--inserts", "--clean --create --encoding=LATIN1", "--inserts --encoding=WIN1252",
		"--data-only --column-inserts --quote-all-identifiers --rows-per-insert=70 --on-conflict-do-nothing"} {
		sql := dump(t, url, strings.Fields(args)...)
		if !Is(sql[:100]) || IsBinaryArchive(sql) {
			t.Errorf("%s: not known for a plain dump", args)
		}
		check(args, sql)
		check(args+" with CRLF", strings.ReplaceAll(sql, "\n", "\r\n"))
	}
	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(dump(t, url))
	if err != nil {
		t.Fatal(err)
	}
	check("UTF-16", wide)
	for _, format := range []string{"custom", "tar"} {
		if archive := dump(t, url, "--format="+format); !IsBinaryArchive(archive) || Is(archive) {
			t.Errorf("%s: not known for an archive", format)
		}
	}
}

func TestEveryCutIsNoticed(t *testing.T) {
	url, want := hostileDatabase(t, 9)
	for _, args := range [][]string{nil, {"--rows-per-insert=4"}} {
		sql := dump(t, url, args...)
		for cut := strings.Index(sql, "dump") + len("dump"); cut < strings.LastIndex(sql, "complete"); cut++ {
			var last error
			count := 0
			for row, err := range Rows(strings.NewReader(sql[:cut]), notOther) {
				if last != nil || err == nil && !cmp.Equal(row.Values, want[count]) {
					t.Fatalf("cut at %d: %+v after %v", cut, row, last)
				}
				last, count = err, count+1
			}
			if !errors.Is(last, errTruncated) {
				t.Fatalf("cut at %d: %v", cut, last)
			}
		}
	}
}
