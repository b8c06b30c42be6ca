// Package pgtest gives tests a real PostgreSQL: the server that the URL in
// PAM_TEST_POSTGRES names, or else a throwaway one from the installed binaries.
package pgtest

import (
	"context"
	"crypto/rand"
	"embed"
	"errors"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/pam/pam/internal/pgurl"
	"github.com/pam/pam/internal/testkit/testenv"
)

type server struct {
	url  string
	bin  string // the folder of its programs, if we started it
	stop func() error
}

var errNotInstalled = errors.New("PostgreSQL is not installed")

// running is set by the first test that asks for a database.
var running server

var start = sync.OnceValue(func() error {
	if given := os.Getenv("PAM_TEST_POSTGRES"); given != "" {
		running.url = given
		return nil
	}
	var failures []error
	for _, bin := range installations() {
		started, err := startServer(bin)
		if err == nil {
			running = started
			return nil
		}
		failures = append(failures, err)
	}
	if len(failures) == 0 {
		return errNotInstalled
	}
	return errors.Join(failures...)
})

// Main runs the tests and waits for the server to stop. If a test binary ends
// in any other way, the server stops a moment later.
func Main(m *testing.M) int {
	status := m.Run()
	if running.stop != nil {
		if err := running.stop(); err != nil {
			fmt.Fprintln(os.Stderr, "stopping PostgreSQL:", err)
			return 1
		}
	}
	return status
}

// Database returns the URL of an empty database that is the test's own. The test may change only its schema public.
func Database(t testing.TB) string {
	t.Helper()
	if err := start(); errors.Is(err, errNotInstalled) {
		testenv.Lacks(t, "PostgreSQL (install it, or put a server's URL in PAM_TEST_POSTGRES)")
	} else if err != nil {
		t.Fatalf("starting PostgreSQL: %v", err)
	}
	// A server of somebody else's must be left as it was found.
	if running.stop == nil || testenv.Exhaustive() {
		name := create(t)
		t.Cleanup(func() { Exec(t, running.url, "DROP DATABASE "+name+" WITH (FORCE)") })
		return urlOf(t, name)
	}
	var name string
	select {
	case name = <-used:
		Exec(t, urlOf(t, name), "DROP SCHEMA public CASCADE; CREATE SCHEMA public")
	default:
		name = create(t)
	}
	t.Cleanup(func() { used <- name })
	return urlOf(t, name)
}

// used has the databases whose tests are over. Emptying one is much quicker than creating one.
var used = make(chan string, 1000)

func create(t testing.TB) (name string) {
	t.Helper()
	name = "pam_test_" + strings.ToLower(rand.Text())
	Exec(t, running.url, "CREATE DATABASE "+name+" TEMPLATE template0 ENCODING 'UTF8'")
	return name
}

func urlOf(t testing.TB, name string) string {
	t.Helper()
	address := parseURL(t, running.url)
	address.Path = "/" + name
	query := address.Query()
	query.Del("dbname")
	return withQuery(address, query)
}

// Exec runs one or more statements.
func Exec(t testing.TB, url, sql string) {
	t.Helper()
	ctx := context.WithoutCancel(t.Context()) // Clean-ups call this too.
	conn, err := pgurl.Connect(ctx, url)
	if err != nil {
		t.Fatal(err)
	}
	_, err = conn.Exec(ctx, sql)
	if err := errors.Join(err, conn.Close(ctx)); err != nil {
		t.Fatalf("%v\nin: %.300s", err, sql)
	}
}

// HasVector reports whether the server has pgvector. Where no test may be
// skipped, its absence fails the test.
func HasVector(t testing.TB, url string) bool {
	t.Helper()
	conn, err := pgurl.Connect(t.Context(), url)
	if err != nil {
		t.Fatal(err)
	}
	var has bool
	err = conn.QueryRow(t.Context(), "SELECT EXISTS (SELECT FROM pg_available_extensions WHERE name = 'vector')").Scan(&has)
	if err := errors.Join(err, conn.Close(t.Context())); err != nil {
		t.Fatal(err)
	}
	if !has && !testenv.MaySkip() {
		testenv.Lacks(t, "pgvector")
	}
	return has
}

func parseURL(t testing.TB, text string) *url.URL {
	t.Helper()
	address, err := url.Parse(text)
	if err != nil {
		t.Fatalf("cannot parse %s", pgurl.Redact(text))
	}
	return address
}

func withQuery(address *url.URL, query url.Values) string {
	// PostgreSQL does not read a plus sign as a space.
	address.RawQuery = strings.ReplaceAll(query.Encode(), "+", "%20")
	return address.String()
}

// Where packages put a PostgreSQL that they leave off PATH.
var usualFolders = []string{
	"/usr/lib/postgresql/*/bin",
	"/usr/pgsql-*/bin",
	"/usr/libexec/postgresql*",
	"/usr/local/pgsql/bin",
	"/opt/homebrew/opt/postgresql*/bin",
	"/usr/local/opt/postgresql*/bin",
	"/home/linuxbrew/.linuxbrew/opt/postgresql*/bin",
	"/opt/local/lib/postgresql*/bin",
	"/Applications/Postgres.app/Contents/Versions/*/bin",
}

// folders lists where to look for programs: PATH first, then newer before older.
func folders() []string {
	list := filepath.SplitList(os.Getenv("PATH"))
	for _, pattern := range usualFolders {
		matches, _ := filepath.Glob(pattern) // The patterns are well formed.
		slices.Reverse(matches)
		list = append(list, matches...)
	}
	return list
}

// client finds a client program, beside the server if it can: pg_dump refuses
// a server newer than itself.
func client(t testing.TB, name string) string {
	t.Helper()
	for _, folder := range append([]string{running.bin}, folders()...) {
		if path, err := exec.LookPath(filepath.Join(folder, name)); err == nil && filepath.IsAbs(path) {
			return path
		}
	}
	testenv.Lacks(t, name)
	return ""
}

// Psql runs a script up to its first error, and returns all that psql printed.
// Rows are printed bare, with | between their values.
func Psql(t testing.TB, url, script string) (output string, err error) {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), client(t, "psql"), "--no-psqlrc", "--no-password", "--quiet",
		"--no-align", "--tuples-only", "--set=ON_ERROR_STOP=1", "--file=-", "--dbname="+url)
	cmd.Dir = t.TempDir()
	cmd.Env = append(cmd.Environ(), "PGCLIENTENCODING=UTF8")
	cmd.Stdin = strings.NewReader(script)
	printed, err := cmd.CombinedOutput()
	return string(printed), err
}

// Dump runs pg_dump with the given arguments and returns the path of its output.
func Dump(t testing.TB, url string, args ...string) (path string) {
	t.Helper()
	path = filepath.Join(t.TempDir(), "dump.sql")
	args = append([]string{"--no-password", "--no-sync", "--file=" + path, "--dbname=" + url}, args...)
	if printed, err := exec.CommandContext(t.Context(), client(t, "pg_dump"), args...).CombinedOutput(); err != nil {
		t.Fatalf("pg_dump: %v\n%s", err, printed)
	}
	return path
}

//go:embed bobo/*.sql
var scripts embed.FS

// DDL creates Bobo's tables in the "deployed" or the "documented" schema.
// Only the deployed one has memory_entries.embedding: a vector(1536), or text
// if vector is false.
func DDL(schema string, vector bool) string {
	common, _ := scripts.ReadFile("bobo/common.sql")
	changes, err := scripts.ReadFile("bobo/" + schema + ".sql")
	if err != nil {
		panic("pgtest: no schema is called " + schema)
	}
	if vector {
		return "CREATE EXTENSION IF NOT EXISTS vector;\n" + string(common) + string(changes)
	}
	return string(common) + strings.Replace(string(changes), "vector(1536)", "text", 1)
}
