package bundle

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
)

// folderFiles reads through os.Root, which no symbolic link can lead out of.
type folderFiles struct {
	root *os.Root
	list []string
	// listed has what each file was when the list was made.
	listed map[string]fs.FileInfo
}

// openFolder lists the files. With versions, it also notes what each one is, which costs a stat for each.
func openFolder(path string, versions bool) (storage, error) {
	root, err := os.OpenRoot(path)
	if err != nil {
		return nil, err
	}
	files := &folderFiles{root: root, listed: map[string]fs.FileInfo{}}
	tree := root.FS()
	if !versions {
		tree = os.DirFS(path) // A root stats all that it lists. The walk follows no link either way.
	}
	err = fs.WalkDir(tree, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case entry != nil && entry.IsDir() && name != "." && unlisted(name+"/"):
			return fs.SkipDir
		case err == nil && !entry.IsDir() && !unlisted(name):
			files.list = append(files.list, name)
			if versions {
				files.listed[name], _ = entry.Info() // A file that has gone counts as changed.
			}
		}
		return err
	})
	if err != nil {
		return nil, errors.Join(err, root.Close())
	}
	slices.Sort(files.list)
	return files, nil
}

func (f *folderFiles) names() []string { return f.list }
func (f *folderFiles) close() error    { return f.root.Close() }

func (f *folderFiles) open(name string) (io.ReadCloser, error) {
	info, err := f.root.Stat(name)
	switch {
	case err != nil && strings.HasSuffix(err.Error(), "path escapes from parent"): // os does not export it.
		return nil, ErrOutside
	case errors.Is(err, syscall.ENOTDIR):
		return nil, fs.ErrNotExist
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, errors.New("not a regular file") // Opening a pipe would hang.
	}
	file, err := f.root.Open(name)
	if err != nil {
		return nil, err
	}
	return sizedFile{file, info.Size()}, nil
}

// loneFiles is one file and, on request, what lies beside it.
type loneFiles struct {
	folderFiles
	path string
}

func openLoneFile(path string) (storage, error) {
	root, err := os.OpenRoot(filepath.Dir(path))
	if err != nil {
		return nil, err
	}
	return &loneFiles{folderFiles{root: root, list: []string{filepath.Base(path)}}, path}, nil
}

func (l *loneFiles) open(name string) (io.ReadCloser, error) {
	if name != l.list[0] {
		return l.folderFiles.open(name)
	}
	// The person named this file, so it may be a link to anywhere, or a pipe.
	info, err := os.Stat(l.path)
	if err != nil {
		return nil, err
	}
	file, err := os.Open(l.path)
	if err != nil {
		return nil, err
	}
	return sizedFile{file, info.Size()}, nil
}

// steadyFiles keeps a reader from mixing old files with new ones. A lock would
// not do: readers may have no right to write, and may pause for hours in a pager.
// But a commit has a journal from before its first step until after its last,
// and it replaces the store. So no journal, and then the same store, means no commit.
type steadyFiles struct {
	storage
	dir    string
	stores map[string]fs.FileInfo // by path; nil for one that is absent
}

func (k Keys) openSteady(path string, kind kind) (b *Bundle, err error) {
	for range 3 {
		steady := &steadyFiles{dir: kind.folder(path), stores: map[string]fs.FileInfo{}}
		if err := finishInterrupted(steady.dir); err != nil {
			return nil, err
		}
		for _, store := range possibleStores(path, kind) {
			steady.stores[store] = regularFile(store)
		}
		if b, err = k.open(path, kind, false); err != nil {
			return nil, err
		}
		steady.storage, b.files = b.files, steady
		err = steady.check()
		if err == nil {
			return b, nil
		}
		err = errors.Join(err, b.Close())
		if !errors.Is(err, ErrChanged) {
			break
		}
	}
	return nil, &fs.PathError{Op: "open", Path: path, Err: err}
}

// possibleStores goes by names alone, and keeps the list short: it is checked for each file read.
func possibleStores(path string, kind kind) []string {
	if kind == loneFile {
		return []string{path}
	}
	stores := []string{filepath.Join(path, StoreFile)}
	if regularFile(stores[0]) != nil {
		return stores
	}
	entries, _ := os.ReadDir(path) // Listing the bundle reports a bad folder.
	for _, entry := range entries {
		if filepath.Ext(entry.Name()) == ".json" && len(stores) < 8 {
			stores = append(stores, filepath.Join(path, entry.Name()))
		}
	}
	return stores
}

func regularFile(path string) fs.FileInfo {
	if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
		return info
	}
	return nil
}

func (s *steadyFiles) check() error {
	if err := finishInterrupted(s.dir); err != nil {
		return err
	}
	for path, then := range s.stores {
		if !sameVersion(then, regularFile(path)) {
			return ErrChanged
		}
	}
	return nil
}

func (s *steadyFiles) open(name string) (io.ReadCloser, error) {
	file, err := s.storage.open(name)
	changed := s.check()
	if changed == nil || errors.Is(changed, ErrChanged) && err == nil && s.untouched(name) {
		return file, err
	}
	if err == nil {
		_ = file.Close() // It was not even read.
	}
	return nil, changed
}

// untouched reports whether a file is still the one that was listed. Most commits replace few.
func (s *steadyFiles) untouched(name string) bool {
	listing, ok := s.storage.(*folderFiles)
	if !ok || listing.listed[name] == nil {
		return false
	}
	now, err := listing.root.Lstat(name)
	return err == nil && sameVersion(listing.listed[name], now)
}

// sameVersion takes nil for a file that is absent.
func sameVersion(then, now fs.FileInfo) bool {
	if then == nil || now == nil {
		return then == nil && now == nil
	}
	return os.SameFile(then, now) && then.ModTime().Equal(now.ModTime()) && then.Size() == now.Size()
}
