// Package pgdump reads the rows of a plain-text PostgreSQL dump without running
// it. It holds one row in memory at a time.
package pgdump

import (
	"errors"
	"fmt"
	"io"
	"iter"
	"regexp"
	"strings"
)

// A Row is one row of a COPY block or an INSERT.
type Row struct {
	Schema  string // empty if the dump names none
	Table   string
	Columns []string  // shared between rows: do not change it
	Values  []*string // in PostgreSQL's text form; nil is NULL
	Line    int
}

// A RowError is a row, or a statement about rows, that could not be read.
// The rows after it can be.
type RowError struct {
	Line  int
	Table string
	Err   error
}

func (e *RowError) Error() string { return fmt.Sprintf("line %d: %s: %v", e.Line, e.Table, e.Err) }

func (e *RowError) Unwrap() error { return e.Err }

// errTruncated is wrapped by the error for a dump that ends too soon.
var errTruncated = errors.New("the dump is truncated")

// Rows yields the rows of the wanted tables, in whatever schema. Any error but
// a *RowError is the last thing it yields.
func Rows(r io.Reader, wanted func(table string) bool) iter.Seq2[Row, error] {
	return func(yield func(Row, error) bool) {
		p := &parser{lexer: lexer{input: newInput(r)}, wanted: wanted, yield: yield, columns: map[tableName][]string{}}
		if err := p.script(); err != nil && !errors.Is(err, errStopped) {
			yield(Row{}, err)
		}
	}
}

const anyName = `(?:"[^"]+"|\w+)(?:\.(?:"[^"]+"|\w+))?`

var (
	dumpLine = regexp.MustCompile(`(?im)^[ \t]*(?:-- PostgreSQL database (?:cluster )?dump|\\restrict \w` +
		`|SET (?:statement_timeout|client_encoding|session_replication_role|standard_conforming_strings) *(?:=|TO )` +
		`|COPY ` + anyName + `\s*(?:\([^)]*(?:$|\)\s*FROM )|FROM stdin)` +
		`|INSERT\s+INTO\s+` + anyName + `\s*(?:\(|VALUES)` +
		`|CREATE TABLE (?:IF NOT EXISTS )?` + anyName + `\s*\()`)
	// Other formats can quote SQL, but do not open as SQL does.
	sqlOpening = regexp.MustCompile(`(?i)^\s*(?:--|/\*|\\[a-z]|(?:SET|SELECT|COPY|INSERT|CREATE|DROP|ALTER|BEGIN|START|TRUNCATE)[\s;])`)
)

// Is reports whether a file that starts with head is a plain dump.
func Is(head string) bool {

	return sqlOpening.MatchString(head) && dumpLine.MatchString(head)
}

// IsBinaryArchive reports whether a file that starts with head is a dump in the
// custom or tar format, which pg_restore can turn into a plain one.
func IsBinaryArchive(head string) bool {
	return strings.HasPrefix(head, "PGDMP") || strings.HasPrefix(head, "toc.dat\x00")
}
