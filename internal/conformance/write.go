package conformance

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/pam/pam/schemas"
)

// ErrDiffers is returned by [Suite.Write] for a file that is in its way.
var ErrDiffers = errors.New("is there already, with other content")

// A fileSet holds the bytes of files by their paths in the suite.
type fileSet map[string][]byte

// Write puts the cases, index.json and a README into dir. It adds what is
// missing from an earlier copy, and writes nothing if any file would be replaced.
func (s *Suite) Write(dir string) error {
	files := fileSet{}
	for _, c := range s.Cases {
		if err := files.read(s.Files, c.Path); err != nil {
			return err
		}
	}
	if err := files.read(s.Files, "README.md"); err != nil {
		return err
	}
	index, err := json.Marshal(struct {
		Specification string `json:"specification"`
		Cases         []Case `json:"cases"`
	}{schemas.Version, s.Cases}, jsontext.WithIndent("  "))
	if err != nil {
		return err
	}
	files["index.json"] = append(index, '\n')

	for _, name := range slices.Sorted(maps.Keys(files)) {
		target := filepath.Join(dir, name)
		switch present, err := os.ReadFile(target); {
		case errors.Is(err, fs.ErrNotExist):
		case err != nil:
			return err
		case bytes.Equal(present, files[name]):
			delete(files, name)
		case bytes.HasPrefix(files[name], present): // A run that was killed left it unfinished, and finishing it loses nothing.
		default:
			return fmt.Errorf("%s %w", target, ErrDiffers)
		}
	}
	return files.write(dir)
}

// read adds a file, or all that a folder holds.
func (files fileSet) read(from fs.FS, root string) error {
	return fs.WalkDir(from, root, func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		files[name], err = fs.ReadFile(from, name)
		return err
	})
}

// write uses ordinary permissions, since the cases are invented and meant to be shared.
func (files fileSet) write(dir string) error {
	for _, name := range slices.Sorted(maps.Keys(files)) {
		target := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(target), 0o755); err != nil {
			return err
		}
		if err := os.WriteFile(target, files[name], 0o644); err != nil {
			_ = os.Remove(target) // Half a file could pass for a case.
			return err
		}
	}
	return nil
}
