package vault_test

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pam/pam/bundle"
	"github.com/pam/pam/internal/disk"
	"github.com/pam/pam/internal/query/index"
	"github.com/pam/pam/internal/testkit/bundletest"
	"github.com/pam/pam/internal/testkit/testenv"
	"github.com/pam/pam/schemas"
	"github.com/pam/pam/sign"
	"github.com/pam/pam/vault"
)

// These are looked for in the cache. The bundle has each after a letter more, since FTS5 leaves out the start that two terms share.
const (
	inMessage  = "zqvxmessag7"
	inTitle    = "jwkqtitl7"
	inDocument = "xhqzdocum7"
	inMemory   = "vkzjmemor7"
)

// crowded writes a bundle whose index takes many pages.
func crowded(t *testing.T) string {
	t.Helper()
	secret := bundletest.Conversation("secret", "user: The code is q"+inMessage+".", "assistant: Noted.")
	secret.Title = "y" + inTitle
	plan := bundletest.Memory("plan", "Project document: plan")
	bundletest.Must(t, plan.Metadata.UnmarshalJSON([]byte(`{"claude":{"document":{"ref":"assets/plan.md"}}}`)))
	contents := bundletest.Contents{
		Memories:      []schemas.Memory{bundletest.Memory("pet", "Has a vole called "+inMemory), plan},
		Conversations: []*schemas.Conversation{secret},
		Assets:        map[string]string{"assets/plan.md": "The roof is k" + inDocument + "."},
	}
	for i := range 30 {
		var words strings.Builder
		for j := range 200 {
			fmt.Fprintf(&words, "filler%dx%d ", i, j)
		}
		contents.Conversations = append(contents.Conversations, bundletest.Conversation(fmt.Sprint("chat", i), "user: "+words.String()))
	}
	return contents.Write(t)
}

// TestIndexInAnotherProcess is no test, but the process that the others start. For each line
// of its input it follows the bundle, and prints how many conversations and documents it read.
func TestIndexInAnotherProcess(t *testing.T) {
	path := os.Getenv("PAM_TEST_INDEXED")
	if path == "" {
		return
	}
	var x index.Index
	defer x.Close()
	for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
		b := must(bundle.Open(path))
		var read int64
		bundletest.Must(t, x.Follow(t.Context(), b, must(b.Store()), index.Options{Progress: func(done, _ int64) { read = done }}))
		fmt.Println(read)
		bundletest.Must(t, b.Close())
	}
}

// An indexer is another process, which keeps a bundle's index open.
type indexer struct {
	t   *testing.T
	in  io.WriteCloser
	out *bufio.Reader
}

func startIndexer(t *testing.T, path string) *indexer {
	t.Helper()
	command := exec.Command(os.Args[0], "-test.run=^TestIndexInAnotherProcess$") //nolint:noctx // It ends with its input.
	command.Env = append(os.Environ(), "PAM_TEST_INDEXED="+path)
	p := &indexer{t, must(command.StdinPipe()), bufio.NewReader(must(command.StdoutPipe()))}
	bundletest.Must(t, command.Start())
	t.Cleanup(func() {
		_ = p.in.Close()
		if rest, _ := io.ReadAll(p.out); command.Wait() != nil {
			t.Errorf("the other process failed: %s", rest)
		}
	})
	return p
}

func (p *indexer) ask() *indexer {
	must(fmt.Fprintln(p.in))
	return p
}

func (p *indexer) answer() (read int) {
	p.t.Helper()
	line, _ := p.out.ReadString('\n')
	if _, err := fmt.Sscan(line, &read); err != nil {
		p.t.Fatalf("the other process said %q", line)
	}
	return read
}

func cacheHolds(path, word string) bool {
	for _, entry := range must(os.ReadDir(filepath.Join(path, index.Folder))) {
		if bytes.Contains(must(os.ReadFile(filepath.Join(path, index.Folder, entry.Name()))), []byte(word)) {
			return true
		}
	}
	return false
}

func TestProcessesBuildOneIndexTogether(t *testing.T) {
	path := crowded(t)
	all := []*indexer{startIndexer(t, path), startIndexer(t, path), startIndexer(t, path)}
	for _, step := range []string{"new", "damaged"} {
		for _, p := range all {
			p.ask()
		}
		read := 0
		for _, p := range all {
			read += p.answer()
		}
		if again := startIndexer(t, path).ask().answer(); read != 32 || again != 0 {
			t.Errorf("%s: they read %d sources and the next %d, want 32 and 0", step, read, again)
		}
		bundletest.Must(t, os.WriteFile(filepath.Join(path, index.Folder, "index.sqlite"), bytes.Repeat([]byte("noise"), 2000), 0o600))
	}
}

func TestErasedWordsLeaveTheCache(t *testing.T) {
	purging := func(id string) func(*vault.Tx) error {
		return func(tx *vault.Tx) error { return failed(tx.Purge(id)) }
	}
	purge := func(id string) func(*testing.T, string) {
		return func(t *testing.T, path string) { update(t, open(t, path, vault.Options{}), purging(id)) }
	}
	merge := func(id string) func(*testing.T, string) {
		return func(t *testing.T, path string) {
			copied := filepath.Join(testenv.TempDir(t), "copy")
			bundletest.Must(t, os.CopyFS(copied, os.DirFS(path)))
			other, v := open(t, copied, vault.Options{}), open(t, path, vault.Options{})
			update(t, other, purging(id))
			update(t, v, func(tx *vault.Tx) error { return failed(tx.Merge("", v, other)) })
		}
	}
	editThen := func(change func(*vault.Tx) error) func(*testing.T, string) {
		return func(t *testing.T, path string) {
			v := open(t, path, vault.Options{})
			byHand(t, path, must(snapshot(t, v).Bundle().Store()).Conversations[0].File(), inMessage, "")
			update(t, v, change)
		}
	}
	cases := map[string]struct {
		erase func(*testing.T, string)
		words []string
	}{
		"conversation":         {purge("secret"), []string{inMessage, inTitle}},
		"document":             {purge("plan"), []string{inDocument}},
		"merged conversation":  {merge("secret"), []string{inMessage, inTitle}},
		"merged document":      {merge("plan"), []string{inDocument}},
		"hand edit and fix":    {editThen(fixing), []string{inMessage}},
		"hand edit and import": {editThen(importing), []string{inMessage}},
		"through the lone store": {
			func(t *testing.T, path string) { purge("secret")(t, filepath.Join(path, bundle.StoreFile)) }, []string{inMessage, inTitle},
		},
	}
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			path := crowded(t)
			other := startIndexer(t, path)
			other.ask().answer()
			for _, word := range c.words {
				if !cacheHolds(path, word) {
					t.Fatalf("%q was never in the cache", word)
				}
			}
			c.erase(t, path)
			for _, word := range append(c.words, inMemory) {
				if cacheHolds(path, word) {
					t.Errorf("%q is in the cache", word)
				}
			}
			if read := other.ask().answer(); read >= 30 || cacheHolds(path, c.words[0]) {
				t.Errorf("the other process read %d sources again, or brought the words back", read)
			}
		})
	}
}

func TestAnEarlierSnapshotBringsNoPurgedWordsBack(t *testing.T) {
	path := crowded(t)
	v := open(t, path, vault.Options{})
	earlier := snapshot(t, v).Bundle()
	update(t, v, func(tx *vault.Tx) error { return failed(tx.Purge("secret", "plan")) })
	x := new(index.Index)
	if err := x.Follow(t.Context(), earlier, must(earlier.Store()), index.Options{}); err != nil {
		t.Fatal(err)
	}
	x.Close()
	if cacheHolds(path, inMessage) || cacheHolds(path, inDocument) || !cacheHolds(path, "filler") {
		t.Error("the cache does not hold just what the bundle does")
	}
}

func TestAPurgeRemovesACacheThatItCannotRead(t *testing.T) {
	path := crowded(t)
	update(t, open(t, path, vault.Options{}), func(tx *vault.Tx) error { return failed(tx.Purge("plan")) })
	if _, err := os.Lstat(filepath.Join(path, index.Folder)); err == nil {
		t.Fatal("a purge made a cache")
	}
	bundletest.Must(t, os.Mkdir(filepath.Join(path, index.Folder), 0o700))
	for _, name := range []string{"index.sqlite", "index.sqlite-wal"} {
		bundletest.Must(t, os.WriteFile(filepath.Join(path, index.Folder, name), bytes.Repeat([]byte(inMessage), 500), 0o600))
	}
	update(t, open(t, path, vault.Options{}), func(tx *vault.Tx) error { return failed(tx.Purge("secret")) })
	if cacheHolds(path, inMessage) {
		t.Error("the words are in the cache")
	}
}

// A lastMoment is a context that acts when it is asked just before a commit, once all that could stop it has been checked.
type lastMoment struct {
	context.Context //nolint:containedctx // It is one.
	path            string
	act             func()
}

func (c lastMoment) Err() error {
	if disk.Exists(filepath.Join(c.path, ".pam-pending", "journal.draft")) {
		c.act()
	}
	return c.Context.Err()
}

func TestAPurgeThatIsCommittedButUnfinishedLeavesTheCacheToo(t *testing.T) {
	path := crowded(t)
	startIndexer(t, path).ask().answer()
	v := open(t, path, vault.Options{})
	file := filepath.Join(path, must(snapshot(t, v).Bundle().Store()).Conversations[0].File())
	if !cacheHolds(path, inMessage) {
		t.Fatal("the words were never in the cache")
	}
	// A folder that is not empty cannot be removed in the file's place.
	obstruct := func() {
		bundletest.Must(t, errors.Join(os.RemoveAll(file), os.MkdirAll(filepath.Join(file, "inner"), 0o700)))
	}
	_, err := v.Update(lastMoment{t.Context(), path, obstruct}, func(tx *vault.Tx) error { return failed(tx.Purge("secret")) })
	if !errors.Is(err, disk.ErrUnfinished) {
		t.Fatalf("the purge ended with %v", err)
	}
	if cacheHolds(path, inMessage) || cacheHolds(path, inTitle) {
		t.Error("the words are in the cache")
	}
}

func TestTheCacheDisturbsNoSignatureOrMerge(t *testing.T) {
	path := crowded(t)
	v := open(t, path, vault.Options{})
	update(t, v, signing)
	startIndexer(t, path).ask().answer()
	s := snapshot(t, v)
	if verdict := must(sign.Verify(t.Context(), s.Bundle(), sign.Policy{})); !verdict.Valid || s.Conflicts() != nil {
		t.Errorf("got %q and conflicts %q", verdict.Problems, s.Conflicts())
	}
	bundletest.Valid(t, s.Bundle())
	merged := filepath.Join(testenv.TempDir(t), "merged")
	update(t, open(t, merged, vault.Options{Create: true}), func(tx *vault.Tx) error { return failed(tx.Merge("", v)) })
	if _, err := os.Lstat(filepath.Join(merged, index.Folder)); err == nil {
		t.Error("a merge copied the cache")
	}
}
