package vault

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"sync/atomic"

	"github.com/pam/pam/bundle"
	"github.com/pam/pam/internal/disk"
	"github.com/pam/pam/internal/query/index"
	"github.com/pam/pam/internal/query/recall"
)

// A sharedIndex serves all the states of a vault, so that each costs only what has changed. Its last user closes it.
type sharedIndex struct {
	recall.Finder
	users atomic.Int32
}

func (x *sharedIndex) share() *sharedIndex {
	x.users.Add(1)
	return x
}

func (x *sharedIndex) release() {
	if x.users.Add(-1) == 0 {
		x.Index.Close()
	}
}

// commit commits the update, and then takes out of the cache whatever text the bundle has lost by it or by a hand edit before it.
func (tx *Tx) commit(stored bool) error {
	// The cache has no memories, so a change to those alone cannot touch it.
	touchesCache := tx.erases || slices.ContainsFunc(tx.writer.Staged(), func(name string) bool {
		return name != tx.found.name && name != bundle.EmbeddingsFile && name != bundle.ManifestFile
	})
	folder := tx.writer.Path("")
	if tx.writer.Lone() {
		folder = filepath.Dir(folder)
	}
	err := tx.writer.Commit(tx.ctx)
	if !stands(err) || !stored || !touchesCache {
		return err
	}
	if err := index.Erase(context.WithoutCancel(tx.ctx), folder); err != nil {
		tx.outcome.Warnings = append(tx.outcome.Warnings,
			fmt.Sprintf("%s may still hold words that were erased, so delete it: %v", filepath.Join(folder, index.Folder), err))
	}
	return err
}

// stands reports whether a commit that ended so has changed the bundle.
func stands(err error) bool { return err == nil || errors.Is(err, disk.ErrUnfinished) }
