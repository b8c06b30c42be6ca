// Package vault is the way to read and change a PAM bundle.
//
// [Open] returns a [Vault]. A [Snapshot] of it reads one state of the bundle, and
// [Vault.Update] changes it through a [Tx]: all of a change is committed or
// none, and never one that makes the bundle invalid. The command pam is a front
// end to this package.
package vault

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"time"

	"github.com/pam/pam/bundle"
	"github.com/pam/pam/internal/disk"
	"github.com/pam/pam/internal/memo"
)

// Options adjust a vault. The zero value opens a plain bundle that exists.
type Options struct {
	// Create lets the first change begin a bundle wherever there is no memory
	// store. Other files in a folder are no obstacle, and are left alone.
	Create bool
	// OwnerID is the owner.id of a bundle that the vault begins. It defaults to a
	// random one or, where an import begins the bundle, to one derived from the account.
	OwnerID string
	// Keys open and write an encrypted bundle. A passphrase that works is asked for once.
	Keys bundle.Keys
	// NoCache keeps the index of conversations in memory, so that reading writes nothing into the bundle's folder.
	NoCache bool
	// Now is the clock. It defaults to [time.Now].
	Now func() time.Time
	// Wait is how long an update waits for another program's, before it fails
	// with [bundle.ErrLocked]. It defaults to 20 seconds.
	Wait time.Duration
	// Waiting, if set, is called once an update has waited for a second.
	Waiting func()
}

// A Vault is a bundle at a path. It is safe for concurrent use, and beside
// other programs that use the same bundle. It holds no lock between updates.
type Vault struct {
	path    string
	options Options
	// turn is held during an update, so that this program's own writers queue without a time limit.
	turn  chan struct{}
	spare atomic.Pointer[spareStore]

	// opening is held while a snapshot is looked for, so that callers who come together share one and do not each read the store.
	opening sync.Mutex

	mu         sync.Mutex
	latest     *Snapshot
	index      *sharedIndex
	passphrase string
	// reversal takes back the last change, and is nil if that is final.
	reversal *reversal
	// releaseMemos lets go of what has been worked out from the memories. It is nil while nothing is kept.
	releaseMemos func()
}

// Open returns the vault for a folder, a lone .json store, a .zip or an encrypted
// .age. Nothing is read or written until it is used.
func Open(path string, options Options) (*Vault, error) {
	if !options.Create && !disk.Exists(path) {
		// A writer may have been killed before the store was in its place. Opening finishes its work.
		b, err := options.Keys.Open(path)
		if err != nil {
			return nil, err
		}
		_ = b.Close() // It was not even read.
	}
	if options.Now == nil {
		options.Now = time.Now
	}
	options.Wait = cmp.Or(options.Wait, 20*time.Second)
	return &Vault{path: path, options: options, turn: make(chan struct{}, 1)}, nil
}

// Snapshot returns the bundle as it is now, whoever committed last. The caller
// must close it. The store is read again only if it has changed.
func (v *Vault) Snapshot() (*Snapshot, error) {
	v.opening.Lock()
	defer v.opening.Unlock()
	v.mu.Lock()
	if v.latest != nil && !v.latest.bundle.Stale() {
		defer v.mu.Unlock()
		return v.latest.share(), nil
	}
	changed := v.latest != nil
	v.mu.Unlock()
	if changed {
		v.keep(nil) // Its store need not stay in memory while the next is read.
		v.holdMemos()
	}

	b, err := withKeys(v, bundle.Keys.Open)
	if err != nil {
		return nil, err
	}
	if err := b.KeepStore(); err != nil {
		return nil, errors.Join(err, b.Close())
	}
	v.mu.Lock()
	if v.index == nil {
		v.index = new(sharedIndex).share()
		v.index.Index.NoCache = v.options.NoCache
	}
	fresh := newSnapshot(b, b, v.index, v.options.Now)
	v.mu.Unlock()
	v.keep(fresh.share())
	return fresh, nil
}

// holdMemos is called once the bundle changes. A vault that reads a single state has no use for what would spare it work on the next.
func (v *Vault) holdMemos() {
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.releaseMemos == nil {
		v.releaseMemos = memo.Hold()
	}
}

// keep replaces the snapshot that the next caller gets.
func (v *Vault) keep(latest *Snapshot) {
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.latest != nil {
		v.latest.Close()
	}
	v.latest = latest
}

// Close releases the vault's files. Snapshots stay open until each is closed.
func (v *Vault) Close() {
	v.keep(nil)
	v.keepReversal(nil)
	v.spare.Store(nil)
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.index != nil {
		v.index.release()
	}
	if v.releaseMemos != nil {
		v.releaseMemos()
	}
	v.index, v.releaseMemos = nil, nil
}

// withKeys opens the bundle in some way, and remembers a passphrase that has worked.
func withKeys[T any](v *Vault, open func(bundle.Keys, string) (T, error)) (T, error) {
	v.mu.Lock()
	passphrase := v.passphrase
	v.mu.Unlock()

	keys := v.options.Keys
	if ask := keys.Passphrase; ask != nil {
		keys.Passphrase = func(fresh bool) (_ string, err error) {
			if passphrase == "" {
				passphrase, err = ask(fresh)
			}
			return passphrase, err
		}
	}
	opened, err := open(keys, v.path)

	v.mu.Lock()
	defer v.mu.Unlock()
	if err == nil {
		v.passphrase = passphrase
	} else if errors.Is(err, bundle.ErrNoIdentity) {
		v.passphrase = ""
	}
	return opened, err
}

// draft returns a writer that stores nothing, and takes no lock.
func (v *Vault) draft(context.Context) (*bundle.Writer, error) {
	base, err := withKeys(v, bundle.Keys.Open)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	return bundle.Draft(base), nil
}

// lock returns a writer as soon as no other program has one.
func (v *Vault) lock(ctx context.Context) (*bundle.Writer, error) {
	began := time.Now()
	waiting := v.options.Waiting
	for {
		w, err := withKeys(v, bundle.Keys.Edit)
		waited := time.Since(began)
		if !errors.Is(err, bundle.ErrLocked) || waited >= v.options.Wait {
			return w, err
		}
		if waiting != nil && waited >= time.Second {
			waiting()
			waiting = nil
		}
		// Uneven pauses keep several waiting programs from trying in step.
		select {
		case <-time.After(time.Millisecond + rand.N(10*time.Millisecond)):
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}
