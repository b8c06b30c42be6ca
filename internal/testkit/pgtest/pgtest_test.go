package pgtest

import (
	"os"
	"testing"

	"github.com/pam/pam/internal/pgurl"
)

func TestMain(m *testing.M) { os.Exit(Main(m)) }

func TestSchemasLoad(t *testing.T) {
	for schema, want := range map[string]string{"deployed": "27\n", "documented": "17\n"} {
		url := Database(t)
		Exec(t, url, DDL(schema, HasVector(t, url)))
		got, err := Psql(t, url, "SELECT count(*) FROM information_schema.columns WHERE table_name = 'memory_entries'")
		if err != nil || got != want {
			t.Errorf("%s has %q columns (%v), want %q", schema, got, err, want)
		}
	}
}

func TestCuttingProxy(t *testing.T) {
	url := CuttingProxy(t, Database(t), 10_000)
	conn, err := pgurl.Connect(t.Context(), url)
	if err != nil {
		t.Fatal(err)
	}
	if _, err := conn.Exec(t.Context(), "SELECT repeat('x', 1000)"); err != nil {
		t.Errorf("cut too soon: %v", err)
	}
	if _, err := conn.Exec(t.Context(), "SELECT repeat('x', 10000)"); err == nil {
		t.Error("the connection was not cut")
	}
}

func TestEachTestFindsItsDatabaseEmpty(t *testing.T) {
	for range 2 {
		t.Run("", func(t *testing.T) {
			for _, url := range []string{Database(t), Database(t)} {
				Exec(t, url, "CREATE TABLE notes ()")
			}
		})
	}
}
