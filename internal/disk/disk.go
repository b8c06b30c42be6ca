// Package disk answers small questions about paths, and names an error that writers and front ends share.
// The packages below it read and write files.
package disk

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
)

// ErrUnfinished marks a failure that came after the commit, so that the change stands. Its text follows the name of the bundle.
var ErrUnfinished = errors.New("is committed, and the next command to open it will finish writing it")

// Exists reports whether there is anything at a path.
func Exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// SameFile reports whether two paths lead to one file or folder.
func SameFile(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(infoA, infoB)
}

// Within reports whether a file lies in a folder, at any depth, or would once it is made.
func Within(file, folder string) bool {
	if file == "" {
		return false
	}
	path, err := filepath.EvalSymlinks(file)
	if err != nil {
		parent := filepath.Dir(file)
		return parent != file && (SameFile(parent, folder) || Within(parent, folder))
	}
	for path, _ = filepath.Abs(path); path != filepath.Dir(path); path = filepath.Dir(path) {
		if SameFile(filepath.Dir(path), folder) {
			return true
		}
	}
	return false
}

// PromisesEncryption reports whether a path ends in .age, or would make a folder that does.
func PromisesEncryption(path string) bool {
	isAge := func(path string) bool { return strings.EqualFold(filepath.Ext(strings.TrimRight(path, ". ")), ".age") }
	path = filepath.Clean(path)
	for !isAge(path) {
		parent := filepath.Dir(path)
		if parent == path || Exists(parent) {
			return false
		}
		path = parent
	}
	return true
}
