// Package bundle reads and writes PAM bundles on disk: a folder, a lone JSON
// file, a zip, or a zip encrypted with age.
//
// [Open] reads one. [Edit] returns a [Writer], whose changes all take effect
// together or not at all. [Keys] has both for encrypted bundles.
//
// A Writer commits whatever it is given. To change a bundle, use package vault,
// which also waits for other writers and refuses a result that is not valid.
package bundle

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/pam/pam/internal/disk/archive"
	"github.com/pam/pam/internal/disk/limits"
)

// The usual names of a bundle's files.
const (
	StoreFile      = "memory-store.json"
	EmbeddingsFile = "embeddings.json"
	ManifestFile   = "manifest.jws"
)

var (
	// ErrOutside is returned for a name or symbolic link that leads out of the bundle.
	ErrOutside = errors.New("the path leads outside the bundle")
	// ErrNoStore is returned where a bundle holds no memory store.
	ErrNoStore = errors.New("no PAM memory store found")
	// ErrMalformed is returned for a document that does not fit its Go type.
	ErrMalformed = errors.New("not a well-formed PAM document")
	// ErrLocked is returned while another writer has the bundle.
	ErrLocked = errors.New("another program is writing this bundle")
	// ErrChanged is returned for a file that another program has replaced since the bundle was opened.
	ErrChanged = errors.New("another program changed the bundle while it was being read; try again")
)

// A Bundle is a set of files, named by slash paths. It is safe for concurrent use.
type Bundle struct {
	path      string
	editing   bool   // What is read may be written back.
	lone      string // The file's name, if the bundle is a lone file.
	files     storage
	encrypted bool
	kept      atomic.Pointer[keptFile]
}

// A keptFile is read from memory.
type keptFile struct {
	name    string
	content []byte
}

// storage is where a bundle's files are. Names are clean and local.
type storage interface {
	names() []string
	open(name string) (io.ReadCloser, error)
	close() error
}

// Open opens the folder, JSON file or zip at path. If a writer was killed after
// it had committed, Open first finishes that writer's work. If a writer commits
// later, reading gives the old content or [ErrChanged], never the new.
func Open(path string) (*Bundle, error) { return Keys{}.Open(path) }

// open is told whether the caller holds the lock, and so need not watch for other writers.
func (k Keys) open(path string, kind kind, locked bool) (*Bundle, error) {
	b := &Bundle{path: path, encrypted: kind == encrypted}
	var err error
	switch kind {
	case zipped, encrypted:
		b.files, err = k.openZip(path, kind)
	case loneFile:
		b.lone = filepath.Base(path)
		b.files, err = openLoneFile(path)
	default:
		b.files, err = openFolder(path, !locked)
	}
	if err != nil {
		return nil, err
	}
	return b, nil
}

type kind int

const (
	folder kind = iota
	loneFile
	zipped
	encrypted
)

// kindOf goes by what is at path. Where nothing is, it returns the kind that
// the name asks for, along with the error.
func kindOf(path string) (kind, error) {
	named := folder
	switch strings.ToLower(filepath.Ext(path)) {
	case ".zip":
		named = zipped
	case ".age":
		named = encrypted
	case ".json":
		named = loneFile
	}
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return named, err
	case info.IsDir():
		return folder, nil
	case !info.Mode().IsRegular():
		return loneFile, limits.RefuseDevice(path, info) // A pipe can be read only once.
	}
	file, err := os.Open(path)
	if err != nil {
		return named, err
	}
	head := make([]byte, 64)
	n, _ := io.ReadFull(file, head)
	if named == encrypted || archive.IsAge(head[:n]) {
		return encrypted, file.Close()
	}
	if named == zipped || archive.IsZip(head[:n]) {
		return zipped, file.Close()
	}
	return loneFile, file.Close()
}

// folder returns the folder that holds the bundle's files.
func (k kind) folder(path string) string {
	if k == folder {
		return path
	}
	return filepath.Dir(path)
}

// Close releases the bundle.
func (b *Bundle) Close() error { return b.files.close() }

// Names lists the bundle's files in order. It leaves out hidden folders such as
// .git and litter such as .DS_Store. A lone file lists only itself.
func (b *Bundle) Names() []string { return slices.Clone(b.files.names()) }

// Lone reports whether the bundle is a single JSON file. [Bundle.Open] can
// still reach the files beside it, to which it may refer.
func (b *Bundle) Lone() bool { return b.lone != "" }

// Encrypted reports whether the bundle is an age file.
func (b *Bundle) Encrypted() bool { return b.encrypted }

// Path returns the path by which a person would know the named file. An empty
// name stands for the bundle itself.
func (b *Bundle) Path(name string) string {
	switch {
	case name == "" || name == b.lone:
		return b.path
	case b.Lone():
		return filepath.Join(filepath.Dir(b.path), filepath.FromSlash(name))
	}
	return filepath.Join(b.path, filepath.FromSlash(name))
}

// Open opens one of the bundle's files. The error is [fs.ErrNotExist] if it is
// absent and [ErrOutside] if the name leads out of the bundle, or into a hidden folder.
func (b *Bundle) Open(name string) (io.ReadCloser, error) {
	clean, err := localName(name)
	if err != nil || inHiddenFolder(clean) {
		return nil, &fs.PathError{Op: "open", Path: name, Err: ErrOutside}
	}
	if kept := b.kept.Load(); kept != nil && kept.name == clean {
		return sizedFile{io.NopCloser(bytes.NewReader(kept.content)), int64(len(kept.content))}, nil
	}
	file, err := b.files.open(clean)
	if err != nil {
		if failed, ok := errors.AsType[*fs.PathError](err); ok {
			err = failed.Err
		}
		return nil, &fs.PathError{Op: "open", Path: b.Path(clean), Err: err}
	}
	return file, nil
}

// ReadFile returns the content of one of the bundle's files, of at most 1 GB.
func (b *Bundle) ReadFile(name string) ([]byte, error) {
	file, err := b.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	sized, _ := file.(sizedFile)
	if sized.size > largeStore {
		// It is read in one piece, before the collector would find the room that an earlier reading has left.
		runtime.GC()
	}
	data, err := limits.Document.ReadAll(file, sized.size)
	if err != nil {
		return nil, fmt.Errorf("reading %s: %w", b.Path(name), err)
	}
	return data, nil
}

// Has reports whether the named file can be opened.
func (b *Bundle) Has(name string) bool {
	file, err := b.Open(name)
	return err == nil && file.Close() == nil
}

// KeepStore reads the store into memory, so that it stays readable after a
// writer has replaced it. It is for a bundle that came from [Open].
func (b *Bundle) KeepStore() error {
	name, err := b.StoreName()
	if err != nil {
		return err
	}
	content, err := b.ReadFile(name)
	if err == nil {
		b.kept.Store(&keptFile{name, content})
	}
	return err
}

// Stale reports whether a writer has committed since the bundle was opened.
func (b *Bundle) Stale() bool {
	watched, ok := b.files.(interface{ check() error })
	return ok && watched.check() != nil
}

// A sizedFile lets ReadFile allocate once.
type sizedFile struct {
	io.ReadCloser
	size int64
}

func (f sizedFile) Size() int64 { return f.size }
