package bundle

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/pam/pam/internal/disk"
	"github.com/pam/pam/internal/disk/limits"
)

// A Writer gathers changes to a bundle and applies them all at once. Until
// then only its own [Bundle] sees them. It is safe for concurrent use.
type Writer struct {
	// Bundle reads the bundle as it will be after Commit.
	*Bundle

	changes *changes
	target  target
	once    sync.Once
}

// A target is the place that a Writer writes to.
type target interface {
	// stage keeps a file's content until the commit.
	stage(content io.Reader) (staged, error)
	commit(ctx context.Context, w *Writer) error
	// close drops whatever was not committed and gives up the lock.
	close() error
}

// staged is content that waits for the commit. Its zero value is a removal.
type staged struct {
	id   string
	open func() (io.ReadCloser, error)
}

// Edit locks the bundle at path for writing. If nothing is there yet, Commit
// creates a zip for a path that ends in .zip, a lone store for .json, and
// otherwise a folder. The caller must call Close.
func Edit(path string) (*Writer, error) { return Keys{}.Edit(path) }

// Edit is the package's [Edit], with keys. A new path that ends in .age gives an encrypted zip.
func (k Keys) Edit(path string) (*Writer, error) {
	kind, err := kindOf(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	if kind != encrypted && disk.PromisesEncryption(path) {
		return nil, fmt.Errorf("%s would be a plain folder with a name that says it is encrypted; name a file, or drop the .age", path)
	}
	if kind != encrypted && len(k.Recipients) > 0 {
		return nil, fmt.Errorf("%s would not be encrypted: that takes a name that ends in .age", path)
	}
	if kind == loneFile && err == nil {
		if path, err = editableFile(path); err != nil {
			return nil, err
		}
	}
	var to target
	if kind == zipped || kind == encrypted {
		to, err = newZipTarget(path)
	} else {
		to, err = newFolderTarget(kind.folder(path))
	}
	if err != nil {
		return nil, err
	}
	base, err := k.openOrBegin(path, kind)
	if err != nil {
		return nil, errors.Join(err, to.close())
	}
	w := newWriter(base, to)
	w.editing = true
	if kind == encrypted {
		to.(*zipTarget).recipients, err = k.recipientsFor(base)
		if err != nil {
			return nil, errors.Join(err, w.Close())
		}
	}
	return w, nil
}

// editableFile follows a link, since replacing that would leave the old content where it was.
func editableFile(path string) (string, error) {
	if regularFile(path) == nil {
		return "", fmt.Errorf("%s is not a regular file, and cannot hold a bundle", path)
	}
	if info, err := os.Lstat(path); err != nil || info.Mode().IsRegular() {
		return path, err
	}
	return filepath.EvalSymlinks(path)
}

// openOrBegin looks at path again, now that no other writer can be at work.
func (k Keys) openOrBegin(path string, kind kind) (*Bundle, error) {
	if _, err := os.Stat(path); !errors.Is(err, fs.ErrNotExist) {
		return k.open(path, kind, true)
	}
	if kind != loneFile {
		return &Bundle{path: path, encrypted: kind == encrypted}, nil
	}
	beside, err := openLoneFile(path)
	return &Bundle{path: path, lone: filepath.Base(path), files: absentFile{beside}}, err
}

// Draft returns a Writer whose changes are never stored: Commit does nothing,
// and what is staged is encrypted under a throwaway key. It starts from base,
// which it takes over, or from nothing if base is nil.
func Draft(base *Bundle) *Writer {
	if base == nil {
		base = &Bundle{}
	}
	return newWriter(base, &draftTarget{})
}

func newWriter(base *Bundle, to target) *Writer {
	overlay := &changes{base: base.files, staged: map[string]staged{}, clock: time.Now}
	ahead := &Bundle{path: base.path, lone: base.lone, encrypted: base.encrypted, files: overlay}
	return &Writer{Bundle: ahead, changes: overlay, target: to}
}

// Now is the time for all that is written.
func (w *Writer) Now() time.Time { return w.changes.clock() }

// SetClock replaces [time.Now] as the source of [Writer.Now]. Call it before anything is staged.
func (w *Writer) SetClock(now func() time.Time) { w.changes.clock = now }

// Write stages a file. It replaces any file of that name.
func (w *Writer) Write(name string, content io.Reader) error {
	clean, err := writableName(name)
	if err != nil {
		return err
	}
	if strings.HasSuffix(clean, ".json") { // What is written must be readable.
		content = limited(content)
	}
	file, err := w.target.stage(content)
	if err != nil {
		return fmt.Errorf("writing %s: %w", w.Path(clean), withoutPath(err))
	}
	w.changes.put(clean, file)
	return nil
}

// limited leaves a buffer that fits as it is, to be written in one piece.
func limited(document io.Reader) io.Reader {
	if buffer, ok := document.(interface{ Len() int }); ok && limits.Document.Check(int64(buffer.Len())) == nil {
		return document
	}
	return limits.Document.Reader(document)
}

// Remove stages the removal of a file, if there is one.
func (w *Writer) Remove(name string) error {
	clean, err := writableName(name)
	if err == nil && w.Has(clean) {
		w.changes.put(clean, staged{})
	}
	return err
}

// OpenCommitted is [Bundle.Open] for a file as it is stored, whatever has been staged.
func (w *Writer) OpenCommitted(name string) (io.ReadCloser, error) {
	w.changes.mu.RLock()
	stored := &Bundle{path: w.path, lone: w.lone, files: &changes{base: w.changes.base}}
	w.changes.mu.RUnlock()
	return stored.Open(name)
}

// Staged lists, in order, the files that Commit would write or remove.
func (w *Writer) Staged() []string {
	w.changes.mu.RLock()
	defer w.changes.mu.RUnlock()
	return slices.Sorted(maps.Keys(w.changes.staged))
}

// Commit applies the changes, if there are any, and closes the Writer. It heeds
// ctx up to the moment at which the bundle becomes the new one. It fails with [ErrVersion]
// rather than replace or remove a document of another major version. A failure to tidy up afterwards is no error.
func (w *Writer) Commit(ctx context.Context) error {
	err := cmp.Or(ctx.Err(), w.checkReplaced())
	if err == nil && len(w.changes.staged) > 0 {
		err = w.target.commit(ctx, w)
	}
	if err != nil {
		return errors.Join(err, w.Close())
	}
	_ = w.Close() // The bundle is the new one, and the next writer removes what this leaves.
	return nil
}

// Close drops uncommitted changes and releases the lock. It may be called twice.
func (w *Writer) Close() (err error) {
	w.once.Do(func() { err = errors.Join(w.changes.close(), w.target.close()) })
	return err
}

// withoutPath hides the name of a temporary file.
func withoutPath(err error) error {
	if failed, ok := errors.AsType[*fs.PathError](err); ok && failed.Op != "read" {
		return failed.Err
	}
	if failed, ok := errors.AsType[*os.LinkError](err); ok {
		return failed.Err
	}
	return err
}

// changes lays staged files over a bundle's own.
type changes struct {
	mu     sync.RWMutex
	base   storage // nil for a new bundle
	staged map[string]staged
	clock  func() time.Time
}

func (c *changes) put(name string, file staged) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.staged[name] = file
}

func (c *changes) names() []string {
	c.mu.RLock()
	defer c.mu.RUnlock()
	names := slices.Collect(maps.Keys(c.staged))
	if c.base != nil {
		names = append(names, c.base.names()...)
	}
	slices.Sort(names)
	return slices.DeleteFunc(slices.Compact(names), func(name string) bool {
		file, changed := c.staged[name]
		return changed && file.open == nil
	})
}

func (c *changes) open(name string) (io.ReadCloser, error) {
	c.mu.RLock()
	file, changed := c.staged[name]
	base := c.base
	c.mu.RUnlock()
	switch {
	case file.open != nil:
		return file.open()
	case changed || base == nil:
		return nil, fs.ErrNotExist
	}
	return base.open(name)
}

func (c *changes) close() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	base := c.base
	c.base = nil
	if base == nil {
		return nil
	}
	return base.close()
}

// An absentFile is the place of a lone file that does not exist yet.
type absentFile struct{ storage }

func (absentFile) names() []string { return nil }
