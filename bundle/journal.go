package bundle

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/gofrs/flock"
	"golang.org/x/sync/errgroup"

	"github.com/pam/pam/internal/disk"
	"github.com/pam/pam/internal/disk/atomicfile"
	"github.com/pam/pam/internal/disk/limits"
)

// A folder cannot be replaced in one step, and other files live in it. So new
// content waits in pendingDir, under numbers rather than names. Renaming the
// journal into place is the commit; from then on, whoever opens the bundle next
// can carry the journal out.
const (
	lockFile    = workPrefix + "lock"
	pendingDir  = workPrefix + "pending"
	journalFile = pendingDir + "/journal"
	draftFile   = journalFile + ".draft"
	probeName   = workPrefix + "probe"
)

// A step moves a staged file to its name or, if Staged is empty, removes the name.
type step struct {
	Name   string `json:"name"`
	Staged string `json:"staged,omitzero"`
}

type folderTarget struct {
	claim   *claim
	root    *os.Root
	pending *os.Root
	count   atomic.Int64
}

func newFolderTarget(dir string) (target, error) {
	t, err := lockFolder(dir)
	if err != nil {
		return nil, err
	}
	if t.pending, err = beginPending(t.root); err != nil {
		return nil, errors.Join(fmt.Errorf("%s: %w", dir, err), t.unlock())
	}
	return t, nil
}

// lockFolder also finishes the commit of a writer that was interrupted.
func lockFolder(dir string) (*folderTarget, error) {
	claim, err := claimFolder(dir, lockFile)
	if err != nil {
		return nil, err
	}
	t := &folderTarget{claim: claim}
	if t.root, err = os.OpenRoot(dir); err != nil {
		return nil, errors.Join(err, claim.release())
	}
	if err := carryOut(t.root); err != nil {
		return nil, errors.Join(fmt.Errorf("%s: %w", dir, withoutPath(err)), t.unlock())
	}
	return t, nil
}

func (t *folderTarget) unlock() error { return errors.Join(t.root.Close(), t.claim.release()) }

// beginPending returns pendingDir with nothing in it. An earlier writer's
// files must not stay: they may hold text that this one is going to purge.
func beginPending(root *os.Root) (*os.Root, error) {
	steps, _ := readSteps(root, draftFile) // Without a whole draft there was no probe.
	for _, dir := range foldersOf(steps) {
		_ = remove(root, path.Join(dir, probeName)) // At most one is there.
	}
	if err := removePending(root); err != nil && !isEmptyFolder(root, pendingDir) {
		return nil, fmt.Errorf("%s is left from an earlier write, and must be deleted: %w", pendingDir, withoutPath(err))
	}
	if err := root.MkdirAll(pendingDir, 0o700); err != nil {
		return nil, withoutPath(err)
	}
	return root.OpenRoot(pendingDir)
}

// removePending is a variable so that a test can make it fail.
var removePending = func(root *os.Root) error {
	return atomicfile.Patiently(func() error { return removeAll(root, pendingDir) })
}

// isFolder is false for a link to one.
func isFolder(root *os.Root, name string) bool {
	info, err := root.Lstat(name)
	return err == nil && info.IsDir()
}

func isEmptyFolder(root *os.Root, name string) bool {
	if !isFolder(root, name) {
		return false
	}
	entries, err := fs.ReadDir(root.FS(), name)
	return err == nil && len(entries) == 0
}

func (t *folderTarget) stage(content io.Reader) (staged, error) {
	id := strconv.FormatInt(t.count.Add(1), 10)
	file, err := t.pending.OpenFile(id, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return staged{}, err
	}
	size, err := io.Copy(file, content)
	startFlush(file)
	if closeErr := file.Close(); err == nil {
		err = closeErr
	}
	return staged{id, func() (io.ReadCloser, error) {
		file, err := t.pending.Open(id)
		if err != nil {
			return nil, err
		}
		return sizedFile{file, size}, nil
	}}, err
}

func (t *folderTarget) commit(ctx context.Context, w *Writer) error {
	var steps []step
	var files []string
	for _, name := range slices.Sorted(maps.Keys(w.changes.staged)) {
		id := w.changes.staged[name].id
		steps = append(steps, step{name, id})
		if id != "" {
			files = append(files, id)
		}
	}
	// Top-level files go last: the store never points at a file yet to come.
	depth := func(s step) int { return min(strings.Count(s.Name, "/"), 1) }
	slices.SortStableFunc(steps, func(a, b step) int { return depth(b) - depth(a) })
	staying := slices.DeleteFunc(w.Names(), func(name string) bool { return w.changes.staged[name].open != nil })
	if err := t.nameRules().check(steps, staying); err != nil {
		return fmt.Errorf("writing %s: %w", w.path, err)
	}

	text, err := json.Marshal(steps)
	if err != nil {
		return err
	}
	// The draft comes first, since it tells the next writer where a probe may lie.
	if err = t.root.WriteFile(draftFile, text, 0o600); err == nil {
		err = t.prepareFolders(steps)
	}
	if err == nil {
		err = flushFiles(t.pending, append(files, path.Base(draftFile)))
	}
	if err == nil {
		err = ctx.Err()
	}
	if err == nil {
		err = atomicfile.Patiently(func() error { return t.root.Rename(draftFile, journalFile) })
	}
	if err != nil {
		return fmt.Errorf("writing %s: %w", w.path, withoutPath(err))
	}
	flushFolder(t.root, pendingDir)
	// Windows can neither replace nor remove what is open. What stays open fails its step.
	_, _ = w.changes.close(), t.pending.Close()
	if err := carryOut(t.root); err != nil {
		return fmt.Errorf("%s %w: %w", w.path, disk.ErrUnfinished, withoutPath(err))
	}
	return nil
}

func (t *folderTarget) nameRules() nameRules {
	_, err := t.root.Lstat(strings.ToUpper(pendingDir))
	return nameRules{windows: runtime.GOOS == "windows", ignoresCase: err == nil}
}

// prepareFolders finds out before the commit what could stop the steps after it.
func (t *folderTarget) prepareFolders(steps []step) error {
	folders := foldersOf(steps)
	if err := refuseLinks(t.root, folders); err != nil {
		return err
	}
	for _, step := range steps {
		if isFolder(t.root, step.Name) {
			return fmt.Errorf("%s is a folder", step.Name)
		}
	}
	for _, dir := range folders {
		probe := path.Join(dir, probeName)
		_ = remove(t.root, probe) // Whatever stays fails the next call.
		file, err := t.root.OpenFile(probe, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
		if err == nil {
			err = errors.Join(file.Close(), remove(t.root, probe))
		}
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return fmt.Errorf("%s: %w", dir, withoutPath(err))
		}
	}
	return nil
}

func (t *folderTarget) close() error {
	err := t.pending.Close()
	if _, uncommitted := t.root.Lstat(journalFile); uncommitted != nil {
		err = errors.Join(err, removePending(t.root))
	}
	return errors.Join(err, t.unlock())
}

// carryOut applies a committed journal, if there is one, and then tidies up as far as it can.
// It can be repeated after any interruption. The caller holds the lock.
func carryOut(root *os.Root) error {
	steps, err := readSteps(root, journalFile)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return fmt.Errorf("%s: %w", journalFile, err)
	}
	folders := foldersOf(steps)
	if err := refuseLinks(root, folders); err != nil {
		return err
	}
	for _, dir := range folders {
		if err := root.MkdirAll(dir, 0o700); err != nil {
			return err
		}
	}
	for _, step := range steps {
		err := atomicfile.Patiently(func() error {
			if step.Staged == "" {
				return remove(root, step.Name)
			}
			return root.Rename(path.Join(pendingDir, step.Staged), step.Name)
		})
		if err != nil && !errors.Is(err, fs.ErrNotExist) { // Absent means done already.
			return err
		}
	}
	for _, dir := range append(folders, ".") {
		flushFolder(root, dir)
	}
	if removePending(root) != nil {
		// The bundle is whole, and the next writer tidies up. As a draft, the journal is not carried out by every reader until then.
		_ = root.Rename(journalFile, draftFile)
	}
	return nil
}

// readSteps trusts nothing: the journal may have come with someone else's bundle.
func readSteps(root *os.Root, name string) ([]step, error) {
	file, err := (&folderFiles{root: root}).open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	text, err := limits.Document.ReadAll(file, file.(sizedFile).size)
	if err != nil {
		return nil, err
	}
	var steps []step
	if err := json.Unmarshal(text, &steps); err != nil {
		return nil, err
	}
	for _, step := range steps {
		if clean, err := writableName(step.Name); err != nil || clean != step.Name || strings.Trim(step.Staged, "0123456789") != "" {
			return nil, ErrOutside
		}
	}
	return steps, nil
}

// foldersOf lists the folders below the top that the steps lead through, parents first.
func foldersOf(steps []step) []string {
	folders := map[string]bool{}
	for _, step := range steps {
		for dir := path.Dir(step.Name); dir != "." && !folders[dir]; dir = path.Dir(dir) {
			folders[dir] = true
		}
	}
	return slices.Sorted(maps.Keys(folders))
}

// refuseLinks also refuses those that stay within the root: they could lead into .git.
func refuseLinks(root *os.Root, folders []string) error {
	for _, dir := range folders {
		if info, err := root.Lstat(dir); err == nil && info.Mode()&fs.ModeSymlink != 0 {
			return fmt.Errorf("%s is a symbolic link, and nothing is written through one", dir)
		}
	}
	return nil
}

// finishInterrupted makes sure that no commit is half carried out in dir. It
// gives a living writer a few seconds to get there by itself.
func finishInterrupted(dir string) error {
	for deadline := time.Now().Add(10 * time.Second); ; time.Sleep(20 * time.Millisecond) {
		if info, _ := os.Lstat(filepath.Join(dir, filepath.FromSlash(journalFile))); info == nil {
			return nil
		}
		t, err := lockFolder(dir)
		if err == nil {
			return t.unlock()
		}
		if !errors.Is(err, ErrLocked) || time.Now().After(deadline) {
			return fmt.Errorf("finishing an interrupted write: %w", err)
		}
	}
}

// flushFiles returns once the named files are safe from a power cut.
func flushFiles(root *os.Root, names []string) error {
	const many = 64
	if len(names) > many {
		if err := flushFileSystem(root); !errors.Is(err, errors.ErrUnsupported) {
			return err
		}
	}
	var group errgroup.Group
	group.SetLimit(16)
	for _, name := range names {
		group.Go(func() error {
			file, err := root.OpenFile(name, os.O_WRONLY, 0)
			if err != nil {
				return err
			}
			return errors.Join(file.Sync(), file.Close())
		})
	}
	return group.Wait()
}

// flushFolder makes renames in a folder durable, on the systems that can.
func flushFolder(root *os.Root, name string) {
	if dir, err := root.Open(name); err == nil {
		_, _ = dir.Sync(), dir.Close()
	}
}

// workPrefix begins the name of every file that a writer makes for its own use.
const workPrefix = ".pam-"

// A claim is a writer's lock, with the folders that were made to hold it.
type claim struct {
	lock *flock.Flock
	made []string // deepest first
}

// claimFolder creates dir if need be and locks the named file in it. The lock
// belongs to the process, so a killed writer leaves nothing locked.
func claimFolder(dir, lockName string) (*claim, error) {
	c := &claim{lock: flock.New(filepath.Join(dir, lockName))}
	for missing := filepath.Clean(dir); !slices.Contains(c.made, missing); missing = filepath.Dir(missing) {
		if _, err := os.Lstat(missing); !errors.Is(err, fs.ErrNotExist) {
			break
		}
		c.made = append(c.made, missing)
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		c.removeMade()
		return nil, err
	}
	if info, err := os.Lstat(c.lock.Path()); err == nil && !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s: %w", c.lock.Path(), ErrOutside)
	}
	locked, err := c.lock.TryLock()
	if errors.Is(err, fs.ErrNotExist) { // The last writer has just removed the folder that it made.
		return nil, fmt.Errorf("%s: %w", dir, ErrLocked)
	} else if err != nil {
		c.removeMade()
		return nil, fmt.Errorf("cannot write to %s: %w", dir, withoutPath(err))
	}
	if !locked || !c.holdsCurrentFile() {
		return nil, errors.Join(fmt.Errorf("%s: %w", dir, ErrLocked), c.lock.Close())
	}
	return c, nil
}

// holdsCurrentFile is false if the last writer removed the lock file between
// our opening and our locking it.
func (c *claim) holdsCurrentFile() bool {
	held, errHeld := c.lock.Stat()
	current, errCurrent := os.Stat(c.lock.Path())
	return errHeld == nil && errCurrent == nil && os.SameFile(held, current)
}

func (c *claim) release() error {
	// Unix must remove the file while it is locked; Windows can only afterwards.
	stillThere := os.Remove(c.lock.Path()) != nil
	err := c.lock.Close()
	if stillThere {
		_ = os.Remove(c.lock.Path()) // If this fails, the next writer has it open.
	}
	c.removeMade()
	return err
}

// removeMade removes the folders that we made, if they have stayed empty.
func (c *claim) removeMade() {
	for _, dir := range c.made {
		if err := os.Remove(dir); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return
		}
	}
}
