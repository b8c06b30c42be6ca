package bundle

import (
	"path"
	"slices"
	"strings"

	"github.com/pam/pam/internal/release"
)

// ErrVersion is returned for a change to a document whose schema_version this release cannot safely write.
var ErrVersion = release.ErrVersion

// checkVersion refuses to write the named document in another major version.
func (b *Bundle) checkVersion(name, version string) error {
	return release.CheckMajor(b.Path(name), version)
}

// checkReplaced refuses a commit that would replace or remove a document of another major version.
func (w *Writer) checkReplaced() error {
	if w.changes.base == nil {
		return nil
	}
	before := &Bundle{path: w.path, lone: w.lone, files: w.changes.base}
	held := before.files.names()
	for _, name := range w.Staged() {
		_, existed := slices.BinarySearch(held, name)
		if !existed || name != w.lone && !strings.EqualFold(path.Ext(name), ".json") {
			continue
		}
		version, _ := before.rootText(name, "schema_version") // A damaged file may be replaced.
		if err := before.checkVersion(name, version); err != nil {
			return err
		}
	}
	return nil
}

// mayDropUnknown reports whether the named document is read without the keys that
// a later minor version has added. A writer would lose them, so it never does.
func (b *Bundle) mayDropUnknown(name string) bool {
	if b.editing {
		return false
	}
	version, _ := b.rootText(name, "schema_version") // Decoding says what is wrong with the file.
	return release.LaterMinor(version)
}
