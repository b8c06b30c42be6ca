package bundle

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"

	"golang.org/x/sys/windows"
)

// remove is [os.Root.Remove] for every drive. A root deletes by a call that came with Windows 10, and
// takes the older one where a drive answers "not supported". It gives up at "invalid function", which is Wine's answer.
func remove(root *os.Root, name string) error {
	err := root.Remove(name)
	if !errors.Is(err, windows.ERROR_INVALID_FUNCTION) {
		return err
	}
	// The root got as far as deleting, so the name does not lead out of it.
	return os.Remove(filepath.Join(root.Name(), name))
}

// removeAll is the same for [os.Root.RemoveAll].
func removeAll(root *os.Root, name string) error {
	err := root.RemoveAll(name)
	if !errors.Is(err, windows.ERROR_INVALID_FUNCTION) {
		return err
	}
	if isFolder(root, name) {
		entries, _ := fs.ReadDir(root.FS(), name) // Whatever stays fails the last call.
		for _, entry := range entries {
			if err := removeAll(root, path.Join(name, entry.Name())); err != nil {
				return err
			}
		}
	}
	return remove(root, name)
}
