// Package ledger keeps a bundle's records of the messages that a model has read, and of the incremental exports that it has taken in.
package ledger

import (
	"errors"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pam/pam/bundle"
	"github.com/pam/pam/internal/text/textenc"
)

// File is the ledger's name in a bundle.
const File = "extracted.ledger"

// A Ledger is a set of hashes, kept one to a line. A damaged line only means that a passage is read again.
type Ledger map[string]bool

// Name keeps apart the ledgers of lone stores that share a folder.
func Name(b *bundle.Bundle) string { return nameIn(b, File) }

func nameIn(b *bundle.Bundle, file string) string {
	if name := filepath.Base(b.Path("")); b.Lone() && name != bundle.StoreFile {
		return name + "." + file
	}
	return file
}

// Read returns what any of the bundles has recorded.
func Read(bundles ...*bundle.Bundle) (Ledger, error) {
	read := Ledger{}
	for _, b := range bundles {
		data, err := b.ReadFile(Name(b))
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		for key := range strings.FieldsSeq(string(textenc.Bytes(data))) {
			read[key] = true
		}
	}
	return read, nil
}

// AddTo stages the bundle's own ledger with these keys added, if any is new to it.
func (l Ledger) AddTo(w *bundle.Writer) error {
	all, err := Read(w.Bundle)
	if err != nil {
		return err
	}
	had := len(all)
	maps.Copy(all, l)
	if len(all) == had {
		return nil
	}
	return w.Write(Name(w.Bundle), strings.NewReader(strings.Join(slices.Sorted(maps.Keys(all)), "\n")+"\n"))
}
