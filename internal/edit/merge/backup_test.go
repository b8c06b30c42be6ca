package merge_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/pam/pam/bundle"
	"github.com/pam/pam/internal/edit/forget"
	"github.com/pam/pam/internal/edit/ledger"
	"github.com/pam/pam/internal/edit/merge"
	bt "github.com/pam/pam/internal/testkit/bundletest"
	"github.com/pam/pam/schemas"
)

func fields(object string) func(*schemas.Memory) {
	return func(m *schemas.Memory) { m.Metadata.Extra = map[string]json.RawMessage{"claude": []byte(object)} }
}

// purgedThenMerged purges the memory "m", merges that with a backup, and returns the text of all files.
func purgedThenMerged(t *testing.T, contents bt.Contents) string {
	return bt.Text(t, merged(t, contents.Open(t).Bundle, purgedOf(t, contents)).Bundle)
}

// purgedOf returns a bundle from which the memory "m" is purged.
func purgedOf(t *testing.T, contents bt.Contents) *bundle.Bundle {
	w := contents.Open(t)
	store, err := w.Store()
	bt.Must(t, err)
	_, err = forget.Purge(t.Context(), w, store, []string{"m"})
	bt.Must(t, err)
	_, err = w.WriteStore(store)
	bt.Must(t, err)
	return w.Bundle
}

func increment(t *testing.T, old, now *bundle.Bundle) *bundle.Bundle {
	difference, err := merge.Diff(t.Context(), old, now)
	bt.Must(t, err)
	w := bt.Draft(t)
	bt.Must(t, difference.Write(t.Context(), w))
	return w.Bundle
}

func TestAnIncrementBringsNoWordsThatAnotherHasPurged(t *testing.T) {
	known := []schemas.Memory{bt.Memory("m", "Has gout."), bt.Memory("left", "Says he has gout.")}
	base := holding(t, known...)
	purge := increment(t, base, purgedOf(t, bt.Contents{Memories: known}))
	more := increment(t, base, holding(t, append(known, bt.Memory("wrap", "Limps, and has gout."), bt.Memory("twin", "Has gout!"))...))
	for _, bundles := range [][]*bundle.Bundle{{base, purge, more}, {base, more, purge}} {
		got := memoriesOf(t, merged(t, bundles...).Bundle)
		bt.Equal(t, []string{got["left"].Content, got["wrap"].Content, got["twin"].Content},
			[]string{"Says he has gout.", "Limps, and [withheld].", "[purged]"})
	}
}

func TestAnIncrementKeepsWhatWasSaidAfterThePurge(t *testing.T) {
	base := purgedOf(t, bt.Contents{Memories: []schemas.Memory{bt.Memory("m", "Has gout.")}})
	later := holding(t, *memoriesOf(t, base)["m"], bt.Memory("wrap", "Limps, and has gout."))
	got := memoriesOf(t, merged(t, base, increment(t, base, later)).Bundle)
	bt.Equal(t, got["wrap"].Content, "Limps, and has gout.")
}

func TestNoVersionOfAPurgedDocumentReturns(t *testing.T) {
	with := func(text string) bt.Contents {
		return bt.Contents{
			Memories: []schemas.Memory{bt.Memory("m", "Has a plan.", fields(`{"document":{"ref":"assets/plan.txt"}}`))},
			Assets:   map[string]string{"assets/plan.txt": text},
		}
	}
	purged, backup, revised := purgedOf(t, with("Plant quinces")), with("Plant quinces").Open(t).Bundle, with("Fell quinces").Open(t).Bundle
	both := merged(t, backup, revised).Bundle
	bt.Equal(t, strings.Count(bt.Text(t, both), "quinces"), 2)
	for name, bundles := range map[string][]*bundle.Bundle{
		"a backup":            {backup, purged},
		"two versions":        {purged, backup, revised},
		"a version set aside": {both, purged},
		"an increment":        {backup, increment(t, backup, revised), purged},
	} {
		if all := bt.Text(t, merged(t, bundles...).Bundle); strings.Contains(all, "quinces") {
			t.Errorf("%s: %s", name, all)
		}
	}
}

func TestABackupBringsNoCopyBackInAnotherMemory(t *testing.T) {
	all := purgedThenMerged(t, bt.Contents{Memories: []schemas.Memory{
		bt.Memory("m", "Sees a lawyer."), bt.Memory("other", "Rows.", fields(`{"context":"sees a lawyer, and rows"}`)),
	}})
	if strings.Contains(all, "lawyer") {
		t.Error(all)
	}
}

func TestABackupTakesNoFileThatThePurgeKept(t *testing.T) {
	conversation := bt.Conversation("c", "user: Look")
	conversation.Messages[0].Attachments = []schemas.Attachment{{Type: "file", Ref: "assets/plan.txt"}}
	all := purgedThenMerged(t, bt.Contents{
		Memories:      []schemas.Memory{bt.Memory("m", "Has a plan.", fields(`{"document":{"ref":"assets/plan.txt"}}`))},
		Conversations: []*schemas.Conversation{conversation},
		Assets:        map[string]string{"assets/plan.txt": "Plant quinces"},
	})
	if !strings.Contains(all, "quinces") {
		t.Error(all)
	}
}

func TestAPurgedVectorFileGoesAndStaysAway(t *testing.T) {
	in := func(memory, ref string) schemas.Embedding {
		return schemas.Embedding{ID: "e" + memory, MemoryID: memory, Model: "tiny", Dimensions: 1,
			CreatedAt: "2025-03-01T10:00:00Z", Storage: &schemas.Storage{Type: "file", Ref: ref}}
	}
	all := purgedThenMerged(t, bt.Contents{
		Memories:   []schemas.Memory{bt.Memory("m", "Sees a lawyer."), bt.Memory("other", "Rows.")},
		Embeddings: []schemas.Embedding{in("m", "vectors/1.bin"), in("other", "vectors/2.bin")},
		Assets:     map[string]string{"vectors/1.bin": "first vector", "vectors/2.bin": "second vector"},
	})
	if strings.Contains(all, "first vector") || !strings.Contains(all, "second vector") {
		t.Error(all)
	}
}

func TestPurgingATinyTextSparesLongerOnes(t *testing.T) {
	all := purgedThenMerged(t, bt.Contents{
		Memories:      []schemas.Memory{bt.Memory("m", "Go")},
		Conversations: []*schemas.Conversation{bt.Conversation("c", "system: Go", "system: Let it go, and go on", "user: Hello")},
	})
	if strings.Contains(all, `"Go"`) || !strings.Contains(all, "Let it go, and go on") {
		t.Error(all)
	}
}

func TestLedgersBecomeOne(t *testing.T) {
	having := func(keys string) *bundle.Bundle {
		return bt.Contents{Assets: map[string]string{ledger.File: keys}}.Open(t).Bundle
	}
	result := merged(t, having("aa\nbb\n"), having("bb\ncc\n"))
	data, err := result.ReadFile(ledger.File)
	bt.Must(t, err)
	bt.Equal(t, string(data), "aa\nbb\ncc\n")
	bt.Equal(t, result.Names(), []string{ledger.File, bundle.StoreFile})
}

func TestTwoMemoriesOfOneIDAreNoted(t *testing.T) {
	bundles := []*bundle.Bundle{holding(t, bt.Memory("mem-1", "Rows.", bt.On("2024-01-01"))), holding(t, bt.Memory("mem-1", "Sails."))}
	result, err := merge.Merge(t.Context(), bt.Draft(t), bundles, "")
	bt.Must(t, err)
	if len(result.Notes) != 1 || !strings.Contains(result.Notes[0], `1 memory, such as "mem-1"`) {
		t.Errorf("notes: %q", result.Notes)
	}
}
