package index

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"filippo.io/age"

	"github.com/pam/pam/bundle"
	"github.com/pam/pam/internal/testkit/bundletest"
	"github.com/pam/pam/schemas"
)

// shed writes a small bundle, and returns its path.
func shed(t *testing.T) string {
	t.Helper()
	kites := bundletest.Conversation("kites", "user: The kite is in the loft.", "system: hiddenlamp", "tool: hiddenrope",
		"assistant: hiddenwish", "assistant: Mind the ladder.")
	kites.Messages[3].IsThought = true
	kites.Messages[0].Attachments = []schemas.Attachment{{Type: "file", Ref: "assets/pasted.txt"}, {Type: "file", Ref: bundle.StoreFile}}
	kites.Messages[2].Attachments = []schemas.Attachment{{Type: "file", Ref: "assets/tool.txt"}}
	plan := bundletest.Memory("plan", "Project document: plan", bundletest.Project("Shed"))
	bundletest.Must(t, plan.Metadata.UnmarshalJSON([]byte(`{"project":"Shed","claude":{"document":{"ref":"assets/plan.md"}}}`)))
	return bundletest.Contents{
		Memories:      []schemas.Memory{bundletest.Memory("otter", "Keeps an otter"), plan},
		Conversations: []*schemas.Conversation{kites, bundletest.Conversation("boats", "user: The canoe leaks.")},
		Assets: map[string]string{
			"assets/pasted.txt": "A bobbin.", "assets/plan.md": "A slate roof.", "assets/tool.txt": "hiddenmap",
		},
	}.Write(t)
}

// followed brings an index in step with the bundle as it is now, and returns how many sources that read.
func followed(t *testing.T, x *Index, keys bundle.Keys, path string) (read int64) {
	t.Helper()
	b, err := keys.Open(path)
	bundletest.Must(t, err)
	t.Cleanup(func() {
		x.Close()
		_ = b.Close()
	})
	store, err := b.Store()
	bundletest.Must(t, err)
	bundletest.Must(t, x.Follow(t.Context(), b, store, Options{Progress: func(done, _ int64) { read = done }}))
	return read
}

func opened(t *testing.T, path string) (x *Index, read int64) {
	t.Helper()
	x = new(Index)
	return x, followed(t, x, bundle.Keys{}, path)
}

// wantHolders checks which conversations and documents have a passage with a word.
func wantHolders(t *testing.T, x *Index, word string, want ...string) {
	t.Helper()
	var got []string
	bundletest.Must(t, x.withPassages(t.Context(), func() error {
		got = nil
		var id int64
		return eachRow(t.Context(), x.db, `SELECT rowid FROM passage_terms(?)`, []any{termsOf(word)}, []any{&id}, func() bool {
			s := x.sources[id>>ordinalBits]
			got = append(got, s.conversation+s.memory)
			return true
		})
	}))
	if !slices.Equal(got, want) {
		t.Errorf("%q is in %q, want %q", word, got, want)
	}
}

func boatsFile(t *testing.T, path string) string {
	t.Helper()
	for name, content := range filesIn(t, filepath.Join(path, "conversations")) {
		if bytes.Contains(content, []byte("About boats")) {
			return name
		}
	}
	t.Fatal("no file has the conversation about boats")
	return ""
}

func filesIn(t *testing.T, dir string) map[string][]byte {
	t.Helper()
	files := map[string][]byte{}
	bundletest.Must(t, filepath.WalkDir(dir, func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			files[name], err = os.ReadFile(name)
		}
		return err
	}))
	return files
}

func replaceIn(t *testing.T, file, old, replacement string) {
	t.Helper()
	text, err := os.ReadFile(file)
	bundletest.Must(t, err)
	bundletest.Must(t, os.WriteFile(file, bytes.ReplaceAll(text, []byte(old), []byte(replacement)), 0o600))
}

func TestOnlyWhatThePersonSawIsAPassage(t *testing.T) {
	x, _ := opened(t, shed(t))
	for _, word := range []string{"loft", "ladder", "bobbin"} {
		wantHolders(t, x, word, "kites")
	}
	wantHolders(t, x, "slate", "plan")
	for _, word := range []string{"hiddenlamp", "hiddenrope", "hiddenwish", "hiddenmap", "otter"} {
		wantHolders(t, x, word)
	}
}

func TestFollowingCostsOnlyTheChange(t *testing.T) {
	path := shed(t)
	first, read := opened(t, path)
	if _, again := opened(t, path); read != 3 || again != 0 {
		t.Errorf("read %d sources and then %d, want 3 and 0", read, again)
	}
	replaceIn(t, boatsFile(t, path), "canoe", "dinghy")
	replaceIn(t, filepath.Join(path, "assets", "plan.md"), "slate", "thatch")
	second, read := opened(t, path)
	if read != 2 {
		t.Errorf("read %d sources after two edits", read)
	}
	for _, x := range []*Index{first, second} {
		wantHolders(t, x, "canoe")
		wantHolders(t, x, "dinghy", "boats")
		wantHolders(t, x, "thatch", "plan")
	}

	// The store stays the same, so an open index has only the stats to go by.
	replaceIn(t, filepath.Join(path, "assets", "pasted.txt"), "bobbin", "thimble")
	bundletest.Must(t, os.Remove(boatsFile(t, path)))
	first.followed = time.Now().Add(-3 * handEditDelay)
	bundletest.Must(t, first.Follow(t.Context(), first.bundle, first.store, Options{}))
	wantHolders(t, first, "thimble", "kites")
	wantHolders(t, first, "dinghy")
}

func TestMemoriesAloneTouchNoDisk(t *testing.T) {
	path := shed(t)
	b, err := bundle.Open(path)
	bundletest.Must(t, err)
	defer b.Close()
	var x Index
	defer x.Close()
	for _, step := range []struct{ content, want string }{{"Keeps an otter", "m"}, {"Keeps a vole", ""}, {"An otter again", "m"}} {
		store := &schemas.Store{Memories: []schemas.Memory{bundletest.Memory("m", step.content)}}
		bundletest.Must(t, x.Follow(t.Context(), b, store, Options{MemoriesOnly: true}))
		scores, err := x.Memories(t.Context(), []string{termsOf("otter")})
		if got := strings.Join(slices.Collect(maps.Keys(scores)), " "); err != nil || got != step.want {
			t.Errorf("with %q, found %q, %v", step.content, got, err)
		}
	}
	if _, err := os.Lstat(filepath.Join(path, Folder)); err == nil {
		t.Error("a cache was made")
	}
}

func TestMemoriesScoreAlikeHoweverTheStoreCameAbout(t *testing.T) {
	random, words := rand.New(rand.NewPCG(2, 5)), strings.Fields("otter vole heron weir")
	var followed memoryTable
	for range 200 {
		store := new(schemas.Store)
		for range random.IntN(8) { // Ids and texts come again, also within a store.
			text := strings.Repeat(words[random.IntN(len(words))]+" ", 1+random.IntN(2)) + "weir"
			store.Memories = append(store.Memories, bundletest.Memory(words[random.IntN(len(words))], text))
		}
		question := []string{termsOf("otter"), termsOf("weir")}
		if got, want := followed.scores(store, question), new(memoryTable).scores(store, question); !maps.Equal(got, want) {
			t.Fatalf("got %v, but a new table gives %v", got, want)
		}
	}
}

func TestTheCacheIsPrivateAndNoPartOfTheBundle(t *testing.T) {
	path := shed(t)
	opened(t, path)
	x, _ := opened(t, path)
	if slices.ContainsFunc(x.bundle.Names(), func(name string) bool { return strings.Contains(name, Folder) }) {
		t.Errorf("the bundle lists %q", x.bundle.Names())
	}
	dir := filepath.Join(path, Folder)
	files := filesIn(t, dir)
	if string(files[filepath.Join(dir, ".gitignore")]) != "*\n" {
		t.Error("git is not told to ignore it")
	}
	for _, name := range append(slices.Collect(maps.Keys(files)), dir) {
		info, err := os.Stat(name)
		bundletest.Must(t, err)
		if filepath.Ext(name) == ".json" || runtime.GOOS != "windows" && info.Mode().Perm()&0o077 != 0 {
			t.Errorf("%s has mode %v", name, info.Mode())
		}
		if bytes.Contains(files[name], []byte("otter")) || bytes.Contains(files[name], []byte("in the loft")) {
			t.Errorf("%s has a memory or a message's text", name)
		}
	}
}

func TestOtherBundlesAreIndexedInMemory(t *testing.T) {
	identity, err := age.GenerateX25519Identity()
	bundletest.Must(t, err)
	packed := func(name string, keys bundle.Keys) func(*testing.T, string) string {
		return func(t *testing.T, folder string) string {
			path := filepath.Join(filepath.Dir(folder), name)
			w, err := keys.Edit(path)
			bundletest.Must(t, err)
			defer w.Close()
			for name, content := range filesIn(t, folder) {
				bundletest.Must(t, w.Write(filepath.ToSlash(name[len(folder)+1:]), bytes.NewReader(content)))
			}
			bundletest.Must(t, w.Commit(t.Context()))
			return path
		}
	}
	kinds := map[string]func(t *testing.T, folder string) string{
		"lone":      func(_ *testing.T, folder string) string { return filepath.Join(folder, bundle.StoreFile) },
		"zip":       packed("b.zip", bundle.Keys{}),
		"encrypted": packed("b.age", bundle.Keys{Recipients: []age.Recipient{identity.Recipient()}}),
		"read-only": func(t *testing.T, folder string) string {
			bundletest.Must(t, os.Chmod(folder, 0o500))
			t.Cleanup(func() { bundletest.Must(t, os.Chmod(folder, 0o700)) })
			return folder
		},
	}
	for kind, pathOf := range kinds {
		t.Run(kind, func(t *testing.T) {
			folder := shed(t)
			path := pathOf(t, folder)
			before := filesIn(t, filepath.Dir(folder))
			x := new(Index)
			followed(t, x, bundle.Keys{Identities: []age.Identity{identity}}, path)
			wantHolders(t, x, "canoe", "boats")
			if !maps.EqualFunc(before, filesIn(t, filepath.Dir(folder)), bytes.Equal) {
				t.Error("something reached the disk")
			}
			var tempStore int
			bundletest.Must(t, oneRow(t.Context(), x.db, `PRAGMA temp_store`, nil, &tempStore))
			if tempStore != 2 {
				t.Error("SQLite may write temporary files")
			}

			bundletest.Must(t, os.Chmod(folder, 0o700))
			replaceIn(t, boatsFile(t, folder), "canoe", "dinghy")
			if kind == "encrypted" || kind == "zip" {
				bundletest.Must(t, os.Remove(path))
			}
			followed(t, x, bundle.Keys{Identities: []age.Identity{identity}}, pathOf(t, folder))
			wantHolders(t, x, "dinghy", "boats")
		})
	}
	t.Run("draft", func(t *testing.T) {
		t.Chdir(t.TempDir())
		w := bundletest.Contents{Conversations: []*schemas.Conversation{bundletest.Conversation("boats", "user: A canoe.")}}.Open(t)
		store, err := w.Store()
		bundletest.Must(t, err)
		x := new(Index)
		defer x.Close()
		bundletest.Must(t, x.Follow(t.Context(), w.Bundle, store, Options{}))
		wantHolders(t, x, "canoe", "boats")
		if x.cache != nil || len(filesIn(t, ".")) > 0 {
			t.Error("something reached the disk")
		}
	})
}

func TestNoLinkIsFollowed(t *testing.T) {
	for _, name := range append([]string{"", ".gitignore", lockFile}, databaseFiles...) {
		path, outside := shed(t), t.TempDir()
		target := filepath.Join(outside, databaseFile)
		bundletest.Must(t, os.WriteFile(target, nil, 0o600))
		if name == "" {
			target = outside
		} else {
			bundletest.Must(t, os.Mkdir(filepath.Join(path, Folder), 0o700))
		}
		if err := os.Symlink(target, filepath.Join(path, Folder, name)); err != nil {
			t.Skip("no links here:", err)
		}
		x, _ := opened(t, path)
		wantHolders(t, x, "canoe", "boats")
		bundletest.Must(t, Erase(t.Context(), path))
		if !maps.EqualFunc(filesIn(t, outside), map[string][]byte{filepath.Join(outside, databaseFile): nil}, bytes.Equal) {
			t.Errorf("the link %q was written through", name)
		}
	}
}

func TestADamagedOrForeignCacheIsRebuilt(t *testing.T) {
	rewrite := func(change func([]byte) []byte) func(*testing.T, string) {
		return func(t *testing.T, file string) {
			data, err := os.ReadFile(file)
			bundletest.Must(t, err)
			bundletest.Must(t, os.WriteFile(file, change(data), 0o600))
		}
	}
	run := func(statement string) func(*testing.T, string) {
		return func(t *testing.T, file string) {
			db, err := connect(file)
			bundletest.Must(t, err)
			defer func() { _ = db.Close() }()
			_, err = db.ExecContext(t.Context(), statement)
			bundletest.Must(t, err)
		}
	}
	harms := map[string]func(*testing.T, string){
		"noise":         rewrite(func(data []byte) []byte { return bytes.Repeat([]byte("noise"), len(data)) }),
		"empty":         rewrite(func([]byte) []byte { return nil }),
		"cut off":       rewrite(func(data []byte) []byte { return data[:len(data)/2] }),
		"zeroed":        rewrite(func(data []byte) []byte { return append(data[:8192:8192], make([]byte, len(data)-8192)...) }),
		"other version": run(`DELETE FROM passage_terms; PRAGMA user_version = 2`),
		"other journal": run(`PRAGMA journal_mode = wal`),
		"lost table":    run(`DROP TABLE passage_terms`),
		"wrong types":   run(`UPDATE sources SET stamp = NULL`),
	}
	for name, harm := range harms {
		t.Run(name, func(t *testing.T) {
			path := shed(t)
			x, _ := opened(t, path)
			x.Close()
			harm(t, filepath.Join(path, Folder, databaseFile))
			x, _ = opened(t, path)
			wantHolders(t, x, "canoe", "boats")
			if x, read := opened(t, path); read != 0 || x.cache == nil {
				t.Error("the cache was not rebuilt")
			}
		})
	}
	t.Run("deleted while open", func(t *testing.T) {
		path := shed(t)
		x, _ := opened(t, path)
		if err := os.RemoveAll(filepath.Join(path, Folder)); err != nil {
			t.Skip("an open file cannot be removed here:", err)
		}
		if read := followed(t, x, bundle.Keys{}, path); read != 3 || x.cache == nil {
			t.Error("the cache was not rebuilt")
		}
	})
	t.Run("of another bundle", func(t *testing.T) {
		other := bundletest.Contents{Conversations: []*schemas.Conversation{bundletest.Conversation("boats", "user: A raft.")}}.Write(t)
		opened(t, other)
		path := shed(t)
		bundletest.Must(t, os.CopyFS(filepath.Join(path, Folder), os.DirFS(filepath.Join(other, Folder))))
		x, _ := opened(t, path)
		wantHolders(t, x, "raft")
		wantHolders(t, x, "canoe", "boats")
	})
}

func TestADamagedConversationCostsOnlyItself(t *testing.T) {
	path := shed(t)
	file := boatsFile(t, path)
	replaceIn(t, file, `"messages":`, `"messages";`)
	opened(t, path)
	x, read := opened(t, path)
	wantHolders(t, x, "loft", "kites")
	if faults := x.Damaged(); read != 0 || len(faults) != 1 || !strings.Contains(faults[0], filepath.Base(file)) {
		t.Errorf("read %d again, and got %q", read, faults)
	}
	replaceIn(t, file, `"messages";`, `"messages": `)
	followed(t, x, bundle.Keys{}, path)
	wantHolders(t, x, "canoe", "boats")
	if faults := x.Damaged(); faults != nil {
		t.Errorf("got %q", faults)
	}
}

func TestAnInterruptedBuildResumes(t *testing.T) {
	path := shed(t)
	b, err := bundle.Open(path)
	bundletest.Must(t, err)
	defer b.Close()
	store, err := b.Store()
	bundletest.Must(t, err)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	x := new(Index)
	err = x.Follow(ctx, b, store, Options{Progress: func(_, _ int64) { cancel() }})
	x.Close()
	if !errors.Is(err, context.Canceled) {
		t.Fatalf("got %v", err)
	}
	if _, read := opened(t, path); read != 2 {
		t.Errorf("read %d sources, want the 2 that were left", read)
	}
}

func TestPiecesLoseNothing(t *testing.T) {
	for _, unit := range []string{"word ", "A sentence. ", "line\n", "語", "文です。", " "} {
		text := strings.Repeat(unit, 1000)
		pieces := Pieces(text)
		for _, piece := range pieces {
			if len(piece) > pieceSize || piece == "" || !utf8.ValidString(piece) {
				t.Errorf("%q gave the piece %q", unit, piece)
			}
		}
		bare := func(s string) string { return strings.Join(strings.Fields(s), "") }
		if bare(strings.Join(pieces, "")) != bare(text) {
			t.Errorf("%q was not kept whole", unit)
		}
	}
}
