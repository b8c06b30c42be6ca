package bundle

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pam/pam/internal/disk/limits"
)

func TestAReaderNeverMixesOldAndNew(t *testing.T) {
	for _, test := range []struct{ path, store string }{{"b", StoreFile}, {"b", "mine.json"}, {"mine.json", "mine.json"}} {
		path := filepath.Join(t.TempDir(), test.path)
		must(t, stage(t, path, test.store, "old", "sub/a", "old").Commit(t.Context()))
		b, err := Open(path)
		must(t, err)

		w := stage(t, path, test.store, "newer", "sub/a", "newer")
		if content, err := b.ReadFile("sub/a"); string(content) != "old" {
			t.Errorf("%v before the commit: %q, %v", test, content, err)
		}
		must(t, w.Commit(t.Context()))
		if content, err := b.ReadFile("sub/a"); !errors.Is(err, ErrChanged) {
			t.Errorf("%v after the commit: %q, %v", test, content, err)
		}
		must(t, b.Close())
	}
}

func TestAReaderNoticesACommitThatIsHalfDone(t *testing.T) {
	dir := t.TempDir()
	must(t, stage(t, dir, StoreFile, "old", "sub/a", "old").Commit(t.Context()))
	b, err := Open(dir)
	must(t, err)
	defer b.Close()
	must(t, os.Mkdir(filepath.Join(dir, pendingDir), 0o700))
	for name, content := range map[string]string{
		"sub/a": "newer", pendingDir + "/2": "newer",
		journalFile: `[{"name":"sub/a","staged":"1"},{"name":"memory-store.json","staged":"2"}]`,
	} {
		must(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600))
	}
	if content, err := b.ReadFile("sub/a"); !errors.Is(err, ErrChanged) {
		t.Errorf("got %q, %v", content, err)
	}
}

func TestAForeignJournalStaysInTheBundle(t *testing.T) {
	for _, step := range []string{
		`{"name":"../planted","staged":"1"}`, `{"name":".git/planted","staged":"1"}`, `{"name":"link/planted","staged":"1"}`,
		`{"name":"link/HEAD"}`, `{"name":"head","staged":"../.git/HEAD"}`,
	} {
		dir := filepath.Join(t.TempDir(), "b")
		for name, content := range map[string]string{".git/HEAD": "", pendingDir + "/1": "", journalFile: "[" + step + "]"} {
			must(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o700))
			must(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600))
		}
		if err := os.Symlink(".git", filepath.Join(dir, "link")); err != nil {
			t.Skip("no symbolic links here:", err)
		}
		if _, err := Open(dir); err == nil {
			t.Errorf("carried out %s", step)
		}
		wantFiles(t, filepath.Join(dir, ".git"), "HEAD", "")
	}
}

func TestALinkToALoneFileIsFollowed(t *testing.T) {
	file, link := filepath.Join(t.TempDir(), "a.json"), filepath.Join(t.TempDir(), "a.json")
	must(t, os.WriteFile(file, []byte("old"), 0o600))
	if err := os.Symlink(file, link); err != nil {
		t.Skip("no symbolic links here:", err)
	}
	must(t, stage(t, link, "a.json", "new").Commit(t.Context()))
	wantFiles(t, file, "a.json", "new")
}

func TestAStepThatCannotBeCarriedOutIsNeverCommitted(t *testing.T) {
	for _, files := range [][]string{{"new/" + strings.Repeat("x", 256), ""}, {"x", "", "x/y", ""}, {"a/b", ""}} {
		dir := t.TempDir()
		must(t, stage(t, dir, "a", "old").Commit(t.Context()))
		if err := stage(t, dir, files...).Commit(t.Context()); err == nil {
			t.Errorf("committed %q", files)
		}
		wantNoLitter(t, dir)
		wantFiles(t, dir, "a", "old")
	}
}

// failTidying lets removePending take out only the named files, until the returned function is called.
func failTidying(t *testing.T, removable ...string) (restore func()) {
	t.Helper()
	original := removePending
	removePending = func(root *os.Root) error {
		for _, name := range removable {
			_ = root.Remove(name) // It may have gone already.
		}
		return errors.ErrUnsupported
	}
	restore = func() { removePending = original }
	t.Cleanup(restore)
	return restore
}

func TestAFailureToTidyUpFailsNoCommit(t *testing.T) {
	dir := t.TempDir()
	must(t, stage(t, dir, "a", "old", "sub/b", "old").Commit(t.Context()))
	w := stage(t, dir, "a", "new")
	must(t, w.Remove("sub/b"))
	restore := failTidying(t)
	must(t, w.Commit(t.Context()))
	wantFiles(t, dir, "a", "new")

	// The journal that was left does not remove the file a second time.
	must(t, os.WriteFile(filepath.Join(dir, "sub", "b"), []byte("by hand"), 0o600))
	wantFiles(t, dir, "a", "new", "sub/b", "by hand")
	if _, err := Edit(dir); err == nil || !strings.Contains(err.Error(), pendingDir+" is left from an earlier write") {
		t.Errorf("a writer began among another's files: %v", err)
	}

	restore()
	must(t, stage(t, dir, "a", "newer").Commit(t.Context()))
	wantFiles(t, dir, "a", "newer", "sub/b", "by hand")
	wantNoLitter(t, dir)
}

func TestAnEmptyFolderThatCannotBeRemovedStopsNoWriter(t *testing.T) {
	dir := t.TempDir()
	w := stage(t, dir, "a", "old")
	failTidying(t, journalFile)
	must(t, w.Commit(t.Context()))
	must(t, stage(t, dir, "a", "new").Commit(t.Context()))
	wantFiles(t, dir, "a", "new")
}

func TestAReaderThatFinishesACommitNeedNotTidyUp(t *testing.T) {
	dir := t.TempDir()
	must(t, os.Mkdir(filepath.Join(dir, pendingDir), 0o700))
	for name, content := range map[string]string{pendingDir + "/1": "new", journalFile: `[{"name":"a","staged":"1"}]`} {
		must(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600))
	}
	failTidying(t)
	wantFiles(t, dir, "a", "new")
}

func TestNamesOnOtherFileSystems(t *testing.T) {
	strict := nameRules{windows: true, ignoresCase: true}
	for _, name := range []string{"assets/Photo.PNG", "assets/cafe\u0301", "assets/what?",
		"assets/a:b", "assets/dot.", "space /a", "ASSETS/photo.png/a"} {
		steps, staying := []step{{name, "1"}}, []string{"assets/photo.png", "assets/caf\u00e9"}
		if err := (nameRules{}).check(steps, staying); err != nil || strict.check(steps, staying) == nil {
			t.Errorf("%q should be refused only by the strict rules: %v", name, err)
		}
	}
}

func TestAnOversizedDocumentIsNotRead(t *testing.T) {
	dir := t.TempDir()
	must(t, stage(t, dir, StoreFile, "{").Commit(t.Context()))
	path := filepath.Join(dir, StoreFile)
	must(t, os.Truncate(path, int64(limits.Document)+1))
	must(t, os.Link(path, filepath.Join(dir, "lone.json")))
	for _, path := range []string{dir, filepath.Join(dir, "lone.json")} {
		b, err := Open(path)
		must(t, err)
		if _, err := b.Store(); err == nil || !strings.Contains(err.Error(), "larger than the limit of 1 GB") {
			t.Errorf("%s: %v", path, err)
		}
		must(t, b.Close())
	}
}
