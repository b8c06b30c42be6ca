package pgdump

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/google/go-cmp/cmp"
)

func notOther(table string) bool { return table != "other" }

// describe gives a line for each thing that Rows yields.
func describe(r io.Reader) (lines []string) {
	for row, err := range Rows(r, notOther) {
		line := fmt.Sprintf("%d %s", row.Line, strings.TrimPrefix(row.Schema+"."+row.Table, "."))
		for i, value := range row.Values {
			line += " " + row.Columns[i]
			if value != nil {
				line += "=" + *value
			}
		}
		if bad, ok := errors.AsType[*RowError](err); ok {
			line = fmt.Sprintf("%d bad %s", bad.Line, bad.Table)
		} else if errors.Is(err, errTruncated) {
			line = "truncated"
		} else if err != nil {
			line = err.Error()
		}
		lines = append(lines, line)
	}
	return lines
}

var scripts = []struct{ name, sql, want string }{
	{"copy escapes", "COPY s.t (a, b, c) FROM stdin;\n\\101\\x42\\q\\v\\\\N\t\\N\tx\\\ty\\\nz\n\\.", "2 s.t a=ABq\v\\N b c=x\ty\nz"},
	{"string escapes", `insert into T (A, "B""") values (E'\'\u00e9\ud83d\ude00''\303\251', $x$ $$';$x$);`, `1 t a='é😀'é B"= $$';`},
	{"casts", `INSERT INTO t (a,b,c,d,e) VALUES ('[1]'::"x"."vector"(1), (-1.5e-3)::double precision,
		CAST(NULL AS text[]), timestamp with time zone 'epoch', TRUE);`, "1 t a=[1] b=-1.5e-3 c d=epoch e=t"},
	{"arrays", `INSERT INTO t (a,b,c) VALUES (ARRAY['a b', NULL, 'null', '"\'], ARRAY[]::uuid[], ARRAY[[1,2],[3,4]]);`,
		`1 t a={"a b",NULL,"null","\"\\"} b={} c={{1,2},{3,4}}`},
	{"columns from the table", `CREATE TABLE IF NOT EXISTS public.p (a numeric(3,1), CHECK (a > 0));
		CREATE TABLE t (exclude int[] DEFAULT ARRAY[1,2], "check" int, PRIMARY KEY (a)) INHERITS (p);
		INSERT INTO t VALUES (1, DEFAULT, 3),
		(4, '{}', 6) ON CONFLICT (a) DO UPDATE SET (a, "check") = (7, 8);`, "3 t a=1 check=3|4 t a=4 exclude={} check=6"},
	{"look-alikes", "/* /* */ INSERT INTO t (a) VALUES (1); */ -- it's\n\\restrict it's\n" +
		"COPY other (a) FROM stdin;\nINSERT INTO t (a) VALUES (2);\n\\.\nINSERT INTO t (a) VALUES (3);", "6 t a=3"},
	{"supabase", "SET session_replication_role = replica;\n-- PostgreSQL database dump\n-- \\restrict k\n" +
		"INSERT INTO \"auth\".\"t\" (\"a\") OVERRIDING SYSTEM VALUE VALUES\n\t('x\n-- y'),\n\t(NULL);\n" +
		"-- PostgreSQL database dump complete\nRESET ALL;\n", "5 auth.t a=x\n-- y|7 auth.t a"},
	{"psql's copy", "\\copy t (a) from stdin\nit's\n\\.\n", "2 t a=it's"},
	{"old strings", `SET standard_conforming_strings = off; INSERT INTO t (a) VALUES ('\'\\');`, `1 t a='\`},
	{"backslash as a second byte", "SET client_encoding = 'SJIS';\nCOPY t (a) FROM stdin;\n\x95\\n\n\\.\n", "3 t a=表n"},
	{"mark outranks encoding", "\uFEFFSET client_encoding = 'LATIN1';\nINSERT INTO t (a) VALUES ('é');", "2 t a=é"},
	{"unknown encoding", "SET client_encoding TO 'EUC_TW';",
		`line 1: cannot read the encoding "EUC_TW"; take the dump again with --encoding=UTF8`},
	{"bad copy rows", "COPY t (a) FROM stdin;\n1\t2\n\xff\n3\n\\.\n", "2 bad t|3 bad t|4 t a=3"},
	{"bad values", `INSERT INTO t (a) VALUES (now()), (1, 2), (E'\ud83d'), ('a' || 'b'), (5) (6);`,
		"1 bad t|1 bad t|1 bad t|1 bad t|1 t a=5|1 bad t"},
	{"unreadable statements", "INSERT INTO t VALUES (1);\nINSERT INTO t (a) SELECT 1;\nUPDATE t SET a = 1;\nDELETE FROM other;\n" +
		"INSERT INTO t (a) VALUES (1;\nCOPY t (a) FROM stdin CSV;\n1\n\\.\n", "1 bad t|2 bad t|3 bad t|5 bad t|6 bad t"},
	{"cut in a copy row", "COPY t (a) FROM stdin;\n1\n2", "2 t a=1|truncated"},
	{"cut between rows", "INSERT INTO t (a) VALUES (1)", "1 t a=1|truncated"},
	{"cut in a transaction", "BEGIN; INSERT INTO t (a) VALUES (1);", "1 t a=1|truncated"},
	{"cut in a comment", "/* a", "truncated"},
}

func TestRows(t *testing.T) {
	for _, script := range scripts {
		got := describe(iotest.OneByteReader(strings.NewReader(script.sql)))
		if diff := cmp.Diff(strings.Split(script.want, "|"), got); diff != "" {
			t.Errorf("%s:\n%s", script.name, diff)
		}
	}
}

func TestReadErrorIsNotTruncation(t *testing.T) {
	r := io.MultiReader(strings.NewReader("COPY t (a) FROM stdin;\n1\n"), iotest.ErrReader(errors.New("disk fault")))
	if diff := cmp.Diff([]string{"2 t a=1", "disk fault"}, describe(r)); diff != "" {
		t.Error(diff)
	}
}

func TestRowsComeBeforeTheStatementEnds(t *testing.T) {
	r := strings.NewReader("INSERT INTO t (a) VALUES " + strings.Repeat("(1),", 1<<20) + "(1);")
	for range Rows(r, notOther) {
		break
	}
	if read := r.Size() - int64(r.Len()); read == 0 || read > 1<<20 {
		t.Errorf("read %d bytes for the first row", read)
	}
}

func TestIs(t *testing.T) {
	for head, want := range map[string]bool{
		"--\r\n-- PostgreSQL database dump\r\n":        true,
		"\nSET session_replication_role = replica;":    true,
		`INSERT INTO "public"."t" ("a") VALUES`:        true,
		"id,content\n1,\"\nINSERT INTO t VALUES (1)\"": false,
		"Copy that (she said)":                         false,
		"-- a list\n-- of things":                      false,
	} {
		if Is(head) != want {
			t.Errorf("Is(%q) is not %v", head, want)
		}
	}
}

func FuzzRows(f *testing.F) {
	for _, script := range scripts {
		f.Add(script.sql)
	}
	f.Fuzz(func(t *testing.T, sql string) {
		var fatal error
		for row, err := range Rows(strings.NewReader(sql), notOther) {
			if fatal != nil {
				t.Fatalf("went on after %v", fatal)
			}
			if _, ok := errors.AsType[*RowError](err); !ok {
				fatal = err
			}
			if err == nil && (len(row.Columns) != len(row.Values) || !notOther(row.Table) || row.Line < 1) {
				t.Fatalf("got %+v", row)
			}
		}
	})
}
