package bundle_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pam/pam/bundle"
	bt "github.com/pam/pam/internal/testkit/bundletest"
)

// The memories of a large store share its text, and so are read in another way.
func TestALargeStoreKeepsWhatItsMemoriesDoNotKnow(t *testing.T) {
	const first, second = `{"id":"a","summary":null,"later":1.0,"tags":["tea"]}`, `{"id":"b", "tags":["tea"],"later":2}`
	path := filepath.Join(t.TempDir(), bundle.StoreFile)
	text := "\ufeff" + `{"schema":"portable-ai-memory","memories":[` + first + " ,\n" + second + "]" + strings.Repeat(" ", 25<<20) + "}"
	bt.Must(t, os.WriteFile(path, []byte(text), 0o600))
	b, err := bundle.Open(path)
	bt.Must(t, err)
	defer b.Close()
	bt.Must(t, b.KeepStore())

	for range 2 {
		store, err := b.Store()
		bt.Must(t, err)
		store.Memories[1].Tags[0] = "jam"
		for i, want := range []string{first, `{"id":"b","tags":["jam"],"later":2}`} {
			got, err := store.Memories[i].MarshalJSON()
			if err != nil || string(got) != want {
				t.Errorf("got %s, %v; want %s", got, err, want)
			}
			clear(got) // It is the caller's own, so the next reading is whole.
		}
	}
}

func TestALargeStoreSaysWhichMemoryIsMalformed(t *testing.T) {
	path := filepath.Join(t.TempDir(), bundle.StoreFile)
	text := `{"schema":"portable-ai-memory","memories":[{"id":"a"},{"tags":5}]` + strings.Repeat(" ", 25<<20) + "}"
	bt.Must(t, os.WriteFile(path, []byte(text), 0o600))
	b, err := bundle.Open(path)
	bt.Must(t, err)
	defer b.Close()
	if _, err := b.Store(); err == nil || !strings.Contains(err.Error(), "/memories/1/tags") {
		t.Errorf("the error is %v", err)
	}
}
