package vault

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"

	"github.com/pam/pam/bundle"
	"github.com/pam/pam/internal/disk/spool"
)

// ErrIrreversible is returned by [Vault.Revert] when there is no change to take back,
// and by an update with [Tx.RemoveConversation] that could not keep what it would remove.
var ErrIrreversible = errors.New("the change cannot be undone")

// A reversal holds the files that one update replaced or removed.
type reversal struct {
	label string
	// version is that of the bundle after the update.
	version string
	files   []formerFile
	spool   spool.Spool
}

type formerFile struct {
	name string
	// content is nil for a file that the update added.
	content *io.SectionReader
	// left is the digest of what the update left under this name.
	left string
}

// AllowRevert lets [Vault.Revert] take this update back, and gives it a label for [Vault.Revertible].
// The files that it replaces are kept until the vault's next change, encrypted under a key that never
// leaves the process. If they cannot be kept, or the update purges, it is committed and is final.
func (tx *Tx) AllowRevert(label string) { tx.label = label }

// Revertible returns the label of the update that [Vault.Revert] would take back, or "" if there is none.
func (v *Vault) Revertible() string {
	last := v.lastReversal()
	if last == nil {
		return ""
	}
	now, err := v.Snapshot()
	if err != nil {
		return ""
	}
	defer now.Close()
	if last.version == now.Version() {
		return last.label
	}
	v.dropReversal(last) // Another program has changed the bundle, perhaps by a purge.
	return ""
}

// Revert puts back, byte for byte, the files that this vault's last change altered, if that called [Tx.AllowRevert].
// It fails with [ErrStale] unless the bundle has this [Snapshot.Version], and is as that change left it.
func (v *Vault) Revert(ctx context.Context, version string) (Outcome, error) {
	return v.Update(ctx, func(tx *Tx) error {
		if err := tx.Require(version); err != nil {
			return err
		}
		last := v.lastReversal()
		if last == nil {
			return ErrIrreversible
		}
		if err := tx.Require(last.version); err != nil {
			return err
		}
		tx.reverts = true
		for _, file := range last.files {
			if err := file.restore(tx.writer); err != nil {
				return err
			}
		}
		return nil
	})
}

func (f formerFile) restore(w *bundle.Writer) error {
	// The version covers only the store, so it does not tell of a hand edit elsewhere.
	switch found, err := digestOf(w.Bundle, f.name); {
	case err != nil:
		return err
	case found != f.left:
		return fmt.Errorf("%s: %w", w.Path(f.name), ErrStale)
	case f.content == nil:
		return w.Remove(f.name)
	}
	return w.Write(f.name, io.NewSectionReader(f.content, 0, f.content.Size()))
}

// digestOf returns "" for a file that is absent.
func digestOf(b *bundle.Bundle, name string) (string, error) {
	file, err := b.Open(name)
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	} else if err != nil {
		return "", err
	}
	defer file.Close()
	hash := sha256.New()
	_, err = io.Copy(hash, file)
	return string(hash.Sum(nil)), err
}

// commitReversibly commits the update, and makes it the one that can be taken back.
func (tx *Tx) commitReversibly() error {
	next, err := tx.reversal()
	if next == nil && tx.removes && !tx.purges && tx.outcome.Changed {
		return errors.Join(ErrIrreversible, err)
	}
	err = tx.commit(true)
	if !stands(err) {
		next.drop()
		return err
	}
	if tx.outcome.Changed || tx.purges {
		tx.vault.keepReversal(next)
	}
	return err
}

// reversal returns nil for an update that is final.
func (tx *Tx) reversal() (*reversal, error) {
	if tx.label == "" || tx.purges || !tx.outcome.Changed || tx.found.name == "" {
		return nil, nil
	}
	state, err := readState(tx.writer.Bundle)
	if err != nil {
		return nil, err
	}
	r := &reversal{label: tx.label, version: state.version}
	for _, name := range tx.writer.Staged() {
		if err := r.add(tx.writer, name); err != nil {
			r.drop()
			return nil, err
		}
	}
	return r, nil
}

func (r *reversal) add(w *bundle.Writer, name string) error {
	left, err := digestOf(w.Bundle, name)
	if err != nil {
		return err
	}
	file := formerFile{name: name, left: left}
	switch former, err := w.OpenCommitted(name); {
	case err == nil:
		defer former.Close()
		if file.content, err = r.spool.Add(former); err != nil {
			return err
		}
	case !errors.Is(err, fs.ErrNotExist):
		return err
	}
	r.files = append(r.files, file)
	return nil
}

func (r *reversal) drop() {
	if r != nil {
		_ = r.spool.Close() // Nothing in it is wanted any more.
	}
}

func (v *Vault) lastReversal() *reversal {
	v.mu.Lock()
	defer v.mu.Unlock()
	return v.reversal
}

// dropReversal leaves alone one that has taken the place of r meanwhile.
func (v *Vault) dropReversal(r *reversal) {
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.reversal == r {
		r.drop()
		v.reversal = nil
	}
}

// keepReversal drops what was kept of the change before.
func (v *Vault) keepReversal(next *reversal) {
	v.mu.Lock()
	defer v.mu.Unlock()
	v.reversal.drop()
	v.reversal = next
}
