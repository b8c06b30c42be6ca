package vault

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/google/uuid"

	"github.com/pam/pam/bundle"
	"github.com/pam/pam/internal/conversation/catalog"
	"github.com/pam/pam/internal/disk"
	"github.com/pam/pam/schemas"
	"github.com/pam/pam/validate"
)

// An Outcome is what an update did to the bundle as a whole or, in a dry run, would do.
type Outcome struct {
	// Created is whether it began the bundle, and Changed whether it wrote anything.
	Created, Changed bool
	// SignatureDropped is whether the change cost the bundle its signature.
	SignatureDropped bool
	// Warnings are about what the update found and went past, such as a signature that failed already.
	Warnings []string
	// Conflicts are as for [Snapshot.Conflicts].
	Conflicts []string
}

// A Tx is one update of a bundle. It is valid only within the function that it
// was given to, and is not for concurrent use.
type Tx struct {
	ctx     context.Context
	vault   *Vault
	writer  *bundle.Writer
	outcome Outcome
	// found is the bundle's state before the update.
	found storeState

	// store is read when it is first needed. It is dirty while it has changes that are not staged.
	store *schemas.Store
	dirty bool
	// lent is whether a step has had the store that may have given the caller a part of it.
	lent bool

	// refusal is why the store cannot be built upon. A repair may lift it.
	refusal error
	// failure is an error that left part of a change behind, so that nothing may be committed.
	failure error
	// tolerated are the faults that a repair found and could not mend.
	tolerated map[string]bool
	// affected are unchanged files of which the store says something new.
	affected []string
	// trusted are the files that need no validation, since an importer built them from nothing or an export has validated them.
	trusted map[string]bool
	// signed is whether signing was the last step.
	signed bool
	// erases is whether a step may have erased text, or have accepted a hand edit that did, without writing its file.
	erases bool

	// label is set if the update may be taken back, and reverts if it takes back another.
	label   string
	reverts bool
	// purges is whether nothing of the update may be kept, and removes whether it is refused unless it can be.
	purges, removes bool
}

// A spareStore saves the next update the decoding. That takes it from the vault, so a change that fails leaves no trace.
type spareStore struct {
	version string
	store   *schemas.Store
}

// mostSpareMemories is the size beyond which a spare store is not worth its room beside the one that readers have.
const mostSpareMemories = 50_000

// Update calls change, and commits what it did unless it returns an error.
//
// Every update does the same. It waits for other writers, and checks the store
// and its signature. After change it derives the hashes, the index's links and
// the integrity block, validates the files that changed, and drops a signature
// that has become stale. A store that was invalid before, and a change that is,
// give an [*InvalidError]. Files that the change does not need are not read.
// A version of the format that cannot be written safely gives [bundle.ErrVersion].
//
// Change must not call Update.
func (v *Vault) Update(ctx context.Context, change func(*Tx) error) (Outcome, error) {
	select {
	case v.turn <- struct{}{}:
		defer func() { <-v.turn }()
	case <-ctx.Done():
		return Outcome{}, ctx.Err()
	}
	v.keep(nil) // Windows cannot replace a zip that is open.
	return v.transact(ctx, true, change)
}

// DryRun is [Vault.Update], but nothing is stored and no lock is taken.
func (v *Vault) DryRun(ctx context.Context, change func(*Tx) error) (Outcome, error) {
	return v.transact(ctx, false, change)
}

func (v *Vault) transact(ctx context.Context, stored bool, change func(*Tx) error) (Outcome, error) {
	v.holdMemos()
	open := v.draft
	if stored {
		open = v.lock
	}
	w, err := open(ctx)
	if err != nil {
		return Outcome{}, err
	}
	defer w.Close()
	w.SetClock(v.options.Now)

	tx := &Tx{ctx: ctx, vault: v, writer: w, trusted: map[string]bool{}, tolerated: map[string]bool{}}
	defer func() { tx.failure = errors.New("the update has ended, and its Tx cannot be used any more") }()
	if err := tx.begin(); err != nil {
		return Outcome{}, err
	}
	if err := change(tx); err != nil {
		return Outcome{}, err
	}
	if err := tx.finish(); err != nil {
		return Outcome{}, err
	}
	if stored {
		err = tx.commitReversibly()
	} else {
		err = tx.commit(false)
	}
	return tx.outcome, err
}

func (tx *Tx) begin() (err error) {
	tx.found, err = readState(tx.writer.Bundle)
	switch {
	case errors.Is(err, bundle.ErrNoStore) && tx.vault.options.Create:
		tx.found.signed = hasManifest(tx.writer.Bundle)
		if slices.ContainsFunc(tx.writer.Names(), func(name string) bool { return strings.HasPrefix(name, "conversations/") }) {
			tx.outcome.Warnings = []string{tx.vault.path + " has conversations but no memory store, so a new store was begun beside them"}
		}
		return damagedStore(tx.writer.Bundle)
	case err != nil:
		return err
	}
	if err := tx.found.checkVersion(tx.ctx, tx.writer.Bundle); err != nil {
		return err
	}
	tx.outcome.Warnings = tx.found.signatureWarnings(tx.ctx, tx.writer.Bundle)
	tx.outcome.Conflicts = conflictedCopies(tx.writer.Bundle, tx.found.name)
	if valid, _ := validStores.Get(tx.found); !valid {
		tx.refusal = checkStore(tx.ctx, tx.writer.Bundle)
	}
	if spare := tx.vault.spare.Swap(nil); spare != nil && spare.version == tx.found.version {
		tx.store = spare.store
	}
	return nil
}

// warnIfExposed is for a bundle whose content is about to be written into this one.
func (tx *Tx) warnIfExposed(from *bundle.Bundle) {
	if from.Encrypted() && !tx.writer.Encrypted() && !disk.PromisesEncryption(tx.vault.path) {
		tx.outcome.Warnings = append(tx.outcome.Warnings, from.Path("")+" is encrypted, and "+tx.vault.path+" is not")
	}
}

// edit returns the store for a change in memory, which must then set tx.dirty.
func (tx *Tx) edit() (*schemas.Store, error) {
	tx.lent = true
	return tx.editUnshared()
}

// editUnshared is for a step whose result shares nothing with the store, so that the next update may go on with that.
func (tx *Tx) editUnshared() (*schemas.Store, error) {
	if err := cmp.Or(tx.failure, tx.refusal); err != nil {
		return nil, err
	}
	return tx.load()
}

func (tx *Tx) load() (_ *schemas.Store, err error) {
	if tx.store == nil {
		tx.store, err = tx.writer.Store()
	}
	if errors.Is(err, bundle.ErrNoStore) {
		tx.store, err = schemas.NewStore(cmp.Or(tx.vault.options.OwnerID, uuid.NewString())), nil
	}
	return tx.store, err
}

// flush stages the store if it has changed in memory.
func (tx *Tx) flush() error {
	if !tx.dirty {
		return nil
	}
	tx.dirty, tx.signed = false, false
	catalog.Link(tx.store)
	_, err := tx.writer.WriteStore(tx.store)
	return tx.abortOn(err)
}

// abortOn keeps the update from being committed, even if the caller ignores the error.
func (tx *Tx) abortOn(err error) error {
	tx.failure = cmp.Or(tx.failure, err)
	return err
}

// Stage lets a function that takes a [bundle.Writer] write in this update. What it
// stages is checked like any other change. It must neither commit nor close the writer.
func (tx *Tx) Stage(write func(*bundle.Writer) error) error {
	before, err := tx.edit()
	if err != nil {
		return err
	}
	said := claims(before) // That store need not stay in memory while the next is read.
	if err := tx.stage(write); err != nil || len(tx.writer.Staged()) == 0 {
		return err
	}
	after, err := tx.load()
	if err != nil {
		return tx.abortOn(err)
	}
	// A file that has not changed may no longer agree with what the store says of it.
	for file, claim := range claims(after) {
		if claim != said[file] && (file == bundle.EmbeddingsFile || tx.writer.Has(file)) {
			tx.affected = append(tx.affected, file)
		}
	}
	return nil
}

// claims has what a store says of each other file.
func claims(store *schemas.Store) map[string]string {
	byFile := map[string]string{}
	for _, entry := range store.Conversations {
		count := *cmp.Or(entry.MessageCount, new(schemas.Integer))
		byFile[path.Clean(entry.File())] = fmt.Sprint(entry.ID, entry.Platform, entry.Title, count)
	}
	var refs []string
	for _, m := range store.Memories {
		if m.EmbeddingRef != "" {
			refs = append(refs, m.ID, m.EmbeddingRef)
		}
	}
	if refs != nil {
		byFile[bundle.EmbeddingsFile] = strings.Join(refs, " ")
	}
	return byFile
}

// stage is for the steps that write files themselves, and keep the store in agreement with them.
func (tx *Tx) stage(write func(*bundle.Writer) error) error {
	if err := cmp.Or(tx.failure, tx.refusal, tx.flush()); err != nil {
		return err
	}
	tx.store, tx.signed = nil, false
	clear(tx.trusted)
	return tx.abortOn(write(tx.writer))
}

func (tx *Tx) finish() error {
	head := readHead
	if tx.dirty { // The store is about to be written unsigned, and need not be parsed to learn that.
		head = func(*bundle.Bundle) (storeHead, error) { return storeHead{SchemaVersion: tx.store.SchemaVersion}, nil }
	}
	if err := cmp.Or(tx.failure, tx.flush()); err != nil {
		return err
	}
	staged := tx.writer.Staged()
	if len(staged) == 0 {
		return nil
	}
	tx.outcome.Changed = true
	if tx.reverts {
		return nil // The files return as they were, with their signature and with any fault that they had.
	}
	state, err := readStateWith(tx.writer.Bundle, head)
	if errors.Is(err, bundle.ErrNoStore) && tx.found.name == "" {
		return nil // An export may be files of other kinds, which make no bundle.
	} else if err != nil {
		return err
	}
	tx.outcome.Created = tx.found.name == ""
	if tx.signed {
		return check(tx.ctx, tx.writer.Bundle, anyFault) // A signature vouches for every file.
	}
	// Writing the store again drops a stale signature, and is how readers notice a commit.
	if !slices.Contains(staged, state.name) || state.signatureWarnings(tx.ctx, tx.writer.Bundle) != nil {
		if _, err := tx.load(); err != nil {
			return err
		}
		tx.dirty, state.signed = true, false
	}
	tx.outcome.SignatureDropped = tx.found.signed && !state.signed
	isFinal := !tx.dirty // Otherwise the store is about to be written again.
	if isFinal && tx.store != nil && len(tx.store.Memories) > mostSpareMemories {
		tx.store = nil // The validator needs its room for the new text.
	}
	if err := tx.validateChanges(); err != nil {
		return err
	}
	if isFinal && len(tx.tolerated) == 0 {
		validStores.Put(state, true)
		if tx.store != nil && !tx.lent {
			tx.vault.spare.Store(&spareStore{state.version, tx.store})
		}
	}
	return nil
}

// validateChanges refuses any fault in the store, or in a document that the update has written or affected.
func (tx *Tx) validateChanges() error {
	if err := tx.flush(); err != nil {
		return err
	}
	store, err := tx.writer.StoreName()
	if err != nil {
		return err
	}
	files := slices.DeleteFunc(tx.writer.Staged(), func(name string) bool {
		return !strings.EqualFold(path.Ext(name), ".json") || tx.trusted[name] || !tx.writer.Has(name)
	})
	files = slices.Compact(slices.Sorted(slices.Values(slices.Concat(files, tx.affected, []string{store}))))
	err = check(tx.ctx, tx.writer.Bundle, func(f validate.Finding) bool { return !tx.tolerated[placeOf(f)] }, files...)
	if invalid, ok := errors.AsType[*InvalidError](err); ok {
		invalid.Result = true
	}
	return err
}

func placeOf(f validate.Finding) string { return f.Check + " " + f.File + "#" + f.Pointer }
