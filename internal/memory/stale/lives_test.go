package stale_test

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/pam/pam/internal/memory/stale"
	"github.com/pam/pam/schemas"
)

var now = time.Date(2026, 12, 25, 12, 0, 0, 0, time.UTC)

func memory(id int, day, text string) schemas.Memory {
	m := schemas.Memory{ID: strconv.Itoa(id), Type: schemas.TypeFact, Content: text}
	m.Temporal.CreatedAt = schemas.Timestamp(day + "T10:00:00Z")
	return m
}

// The lives are invented and model-labelled. The figures are those in docs/reference/outdated.md.
func TestLives(t *testing.T) {
	for life, want := range map[string]int{"nurse": 31, "district-nurse": 21, "designer": 23, "engineer": 28, "shopkeeper": 19} {
		path := filepath.Join("testdata", life+".tsv")
		data, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		var store schemas.Store
		standing, total, held := map[string]string{}, map[string]int{}, map[string]int{}
		for i, line := range strings.Split(strings.TrimSpace(string(data)), "\n")[1:] {
			row := strings.Split(line, "\t")
			store.Memories = append(store.Memories, memory(i, row[0], row[3]))
			standing[strconv.Itoa(i)] = row[1]
			total[row[1]]++
		}
		for _, f := range stale.Find(&store, now) {
			held[standing[f.Memory.ID]]++
			if standing[f.Memory.ID] == "current" {
				t.Errorf("%s: %q is held back: %s", path, f.Memory.Content, f.Reason)
			}
		}
		t.Logf("%s: %d of %d outdated memories stay behind", path, held["outdated"], total["outdated"])
		if held["outdated"] < want {
			t.Errorf("%s: want %d", path, want)
		}
	}
}
