package vault

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"time"

	"github.com/google/uuid"

	"github.com/pam/pam/bundle"
	"github.com/pam/pam/exporters"
	"github.com/pam/pam/importers"
	"github.com/pam/pam/internal/conversation/catalog"
	"github.com/pam/pam/internal/conversation/outline"
	"github.com/pam/pam/internal/conversation/thread"
	"github.com/pam/pam/internal/disk"
	"github.com/pam/pam/internal/edit/consolidate"
	"github.com/pam/pam/internal/edit/forget"
	"github.com/pam/pam/internal/edit/merge"
	"github.com/pam/pam/internal/edit/repair"
	"github.com/pam/pam/internal/memory/lifecycle"
	"github.com/pam/pam/schemas"
	"github.com/pam/pam/sign"
	"github.com/pam/pam/validate"
)

// ErrStale is returned by [Tx.Require] when the bundle is no longer as it was read.
var ErrStale = errors.New("the bundle has changed since it was read")

// The results of a transaction's steps.
type (
	// A ForgetResult lists the memories that were forgotten and, after a purge, what was erased and what was left.
	ForgetResult = forget.Result
	// A MergeResult counts what the merged bundle holds.
	MergeResult = merge.Result
	// A ConsolidateResult counts what was folded, closed and archived, and lists the open contradictions.
	ConsolidateResult = consolidate.Result
	// A FixResult lists the hand edits and the derived values that were stale, and says whether the bundle is valid now.
	FixResult = repair.Result
	// A Difference is what a newer bundle has that an older one does not.
	Difference = merge.Difference
)

// An IDError says that an id, or the start of one, picks out no memory or several. Matches has the latter.
type IDError = lifecycle.PrefixError

var (
	// ErrNotEmpty is returned by [Tx.Increment] and [Tx.Export], which overwrite nothing.
	ErrNotEmpty = errors.New("is not empty")
	// ErrTwoPeople is returned by [Tx.Merge] for bundles that plainly have different owners.
	ErrTwoPeople = merge.ErrTwoPeople
	// ErrNoBase is returned by [Tx.Merge] for an incremental export whose base is not among the bundles.
	ErrNoBase = merge.ErrNoBase
	// ErrNoExportID is returned by [Tx.Increment] for a base that an incremental export cannot name.
	ErrNoExportID = merge.ErrNoExportID
	// ErrIncremental is returned by [Tx.Consolidate] for a bundle that holds only the changes to another.
	ErrIncremental = consolidate.ErrIncremental
)

// Require fails with [ErrStale] unless the update began from the state that has
// this [Snapshot.Version]. It is for a change that rests on what was read earlier.
func (tx *Tx) Require(version string) error {
	if version != tx.found.version {
		return tx.abortOn(fmt.Errorf("%s: %w", tx.vault.path, ErrStale))
	}
	return nil
}

// Forget retracts the memories with these ids, or starts of ids, and all that say
// the same. They keep their text, and no import or merge brings them back.
func (tx *Tx) Forget(ids ...string) (*ForgetResult, error) {
	store, err := tx.edit()
	if err != nil {
		return nil, err
	}
	result, err := forget.Retract(store, ids, tx.writer.Now())
	if err == nil && result.Changed {
		tx.dirty = true
	}
	return result, err
}

// Purge is [Tx.Forget], and also erases the texts with their embeddings, documents
// and hidden copies. An id may be a conversation's, which goes with its title and attachments,
// while its memories stay. Purge reads every conversation, and cannot be undone.
func (tx *Tx) Purge(ids ...string) (*ForgetResult, error) {
	tx.purges = true
	return tx.erase(ids...)
}

// RemoveConversation does to the conversation with this id what [Tx.Purge] does, but so that [Vault.Revert]
// can bring it back. The update needs [Tx.AllowRevert], and fails with [ErrIrreversible] if it would be final.
func (tx *Tx) RemoveConversation(id string) (*ForgetResult, error) {
	store, err := tx.edit()
	if err != nil {
		return nil, err
	}
	if !slices.ContainsFunc(store.Conversations, func(entry schemas.IndexEntry) bool { return entry.ID == id }) {
		return nil, fmt.Errorf("conversation %q: %w", id, fs.ErrNotExist)
	}
	if slices.ContainsFunc(store.Memories, func(m schemas.Memory) bool { return m.ID == id }) {
		return nil, fmt.Errorf("%q is also the id of a memory, which would be erased instead", id)
	}
	tx.removes = true
	return tx.erase(id)
}

func (tx *Tx) erase(ids ...string) (*ForgetResult, error) {
	store, err := tx.edit()
	if err != nil {
		return nil, err
	}
	tx.erases = true
	clear(tx.trusted) // It may write any of them again.
	result, err := forget.Purge(tx.ctx, tx.writer, store, ids)
	if err == nil && result.Changed {
		tx.dirty = true
	}
	return result, tx.abortOn(err)
}

// AddConversation adds a conversation, or joins it to the one of its id. It needs
// a provider's name, and a role for each message. Missing ids and times are filled
// into c, so that memories can refer to it afterwards.
func (tx *Tx) AddConversation(c *schemas.Conversation) error {
	store, err := tx.edit()
	if err != nil {
		return err
	}
	c.Schema, c.SchemaVersion = schemas.ConversationSchema, store.SchemaVersion
	c.ID = cmp.Or(c.ID, uuid.NewString())
	now := schemas.NewTimestamp(tx.writer.Now())
	for i := range c.Messages {
		m := &c.Messages[i]
		m.ID = cmp.Or(m.ID, uuid.NewString())
		m.CreatedAt = cmp.Or(m.CreatedAt, c.Temporal.CreatedAt, now)
	}
	if len(c.Messages) > 0 {
		now = c.Messages[0].CreatedAt
	}
	c.Temporal.CreatedAt = cmp.Or(c.Temporal.CreatedAt, now)
	lifecycle.ErasedIn(store).Copies.Scrub(c)
	thread.Seal(c)

	i := slices.IndexFunc(store.Conversations, func(entry schemas.IndexEntry) bool { return entry.ID == c.ID })
	if i < 0 {
		i = len(store.Conversations)
		store.Conversations = append(store.Conversations, schemas.IndexEntry{ID: c.ID})
	}
	entry := &store.Conversations[i]
	if catalog.Purged(*entry) {
		return fmt.Errorf("the conversation %s was purged from this bundle", c.ID)
	}
	switch stored, err := tx.writer.Conversation(*entry); {
	case errors.Is(err, fs.ErrNotExist):
		entry.Storage = catalog.StorageOf(c.ID)
	case err != nil:
		return err
	case !thread.Join(stored, c):
		return nil
	default:
		c = stored
	}
	catalog.Describe(entry, c)
	file := entry.File()
	catalog.ListOrphans(store)
	tx.dirty = true
	delete(tx.trusted, file)
	return tx.abortOn(tx.writer.WriteConversation(file, c))
}

// Import adds what the exports at paths hold, as [importers.Import] describes.
// It first repairs a hand edit as [Tx.Fix] does, and says so in the outcome's warnings.
func (tx *Tx) Import(paths []string, options importers.Options) (report *importers.Report, err error) {
	if tx.found.name == "" {
		options.OwnerID = cmp.Or(options.OwnerID, tx.vault.options.OwnerID)
	} else {
		repairs, err := tx.repair(func(r *FixResult) bool {
			return tx.refusal != nil || r.EditedConversations() || slices.ContainsFunc(r.Changes, repair.WasAFault)
		})
		if err != nil {
			return nil, err
		}
		tx.outcome.Warnings = append(tx.outcome.Warnings, repairs.Sentences(tx.vault.path)...)
	}
	held := tx.writer.Names()
	err = tx.stage(func(w *bundle.Writer) error {
		report, err = importers.Import(tx.ctx, w, paths, options)
		return err
	})
	// Validating these would double the time of an import. The importers' tests and fuzzing hold them valid.
	for _, name := range tx.writer.Staged() {
		if _, existed := slices.BinarySearch(held, name); !existed && !tx.writer.Lone() {
			tx.trusted[name] = true
		}
	}
	return report, err
}

// Merge joins other bundles into this one, and applies incremental exports. This
// vault may be among them. OwnerID, if set, says that all are that one person's.
func (tx *Tx) Merge(ownerID string, others ...*Vault) (result *MergeResult, err error) {
	tx.erases = true
	var bundles []*bundle.Bundle
	for _, other := range others {
		if other == tx.vault || disk.SameFile(other.path, tx.vault.path) {
			bundles = append(bundles, tx.writer.Bundle)
			continue
		}
		snapshot, err := other.Snapshot()
		if err != nil {
			return nil, err
		}
		defer snapshot.Close()
		if err := snapshot.checkVersion(tx.ctx); err != nil {
			return nil, err
		}
		tx.outcome.Warnings = append(tx.outcome.Warnings, snapshot.Warnings(tx.ctx)...)
		tx.warnIfExposed(snapshot.bundle)
		bundles = append(bundles, snapshot.bundle)
	}
	err = tx.stage(func(w *bundle.Writer) error {
		ctx, needed := outline.Collect(tx.ctx), bundles
		if tx.found.name != "" && !slices.Contains(bundles, w.Bundle) {
			needed = append(slices.Clip(bundles), w.Bundle)
		}
		for _, b := range needed {
			if err := check(ctx, b, blocksAChange); err != nil {
				return err
			}
		}
		result, err = merge.Merge(ctx, w, bundles, ownerID)
		return err
	})
	return result, err
}

// Increment writes the incremental export that turns old into now. The vault must hold no bundle yet.
// The words of memories that are not exportable stay behind, and the result's Withheld counts what that cost.
func (tx *Tx) Increment(old, now *Snapshot) (*Difference, error) {
	return tx.increment(old, now, (*Difference).Write)
}

// IncrementWithPrivate is [Tx.Increment] for the person's own devices, and withholds nothing.
func (tx *Tx) IncrementWithPrivate(old, now *Snapshot) (*Difference, error) {
	return tx.increment(old, now, (*Difference).WriteWithPrivate)
}

func (tx *Tx) increment(old, now *Snapshot, write func(*Difference, context.Context, *bundle.Writer) error) (*Difference, error) {
	if tx.found.name != "" {
		return nil, fmt.Errorf("%s %w", tx.vault.path, ErrNotEmpty)
	}
	if err := cmp.Or(old.checkVersion(tx.ctx), now.checkVersion(tx.ctx)); err != nil {
		return nil, err
	}
	if err := check(tx.ctx, now.bundle, blocksAChange); err != nil {
		return nil, err
	}
	tx.warnIfExposed(old.bundle) // A memory that now lacks is copied from old, as a retraction.
	tx.warnIfExposed(now.bundle)
	difference, err := merge.Diff(tx.ctx, old.bundle, now.bundle)
	if err != nil {
		return nil, err
	}
	return difference, tx.stage(func(w *bundle.Writer) error {
		err := write(difference, tx.ctx, w)
		// The files beside a lone store may be those of another.
		for _, name := range w.Staged() {
			if disk.Exists(w.Path(name)) {
				return fmt.Errorf("%s %w: it has %s", filepath.Dir(w.Path(name)), ErrNotEmpty, path.Base(name))
			}
		}
		return err
	})
}

// Export writes a target of several files, such as a filtered copy, into this
// vault. What is handed to others must not mix with anything, so it must be empty.
func (tx *Tx) Export(from *Snapshot, target string, options exporters.Options) (report *exporters.Report, err error) {
	if len(tx.writer.Names()) > 0 {
		return nil, fmt.Errorf("%s %w", tx.vault.path, ErrNotEmpty)
	}
	if source := from.bundle.Path(""); disk.Within(tx.vault.path, source) {
		return nil, fmt.Errorf("%s lies inside the bundle %s, and would become a part of it; choose another place", tx.vault.path, source)
	}
	tx.warnIfExposed(from.bundle)
	err = tx.stage(func(w *bundle.Writer) error {
		options.Dest = w
		report, err = from.Export(tx.ctx, target, options)
		if err == nil && slices.ContainsFunc(w.Names(), func(name string) bool { return path.Ext(name) == ".json" }) {
			err = checkStore(tx.ctx, from.bundle) // The copy has a fresh checksum.
		}
		return err
	})
	// The one target that writes documents has validated its whole copy, as it must for callers without a vault.
	for _, name := range tx.writer.Staged() {
		tx.trusted[name] = true
	}
	return report, err
}

// Consolidate folds duplicates, closes older values, lets confidence decay and
// archives what is stale. Ages count to asOf or, if that is zero, to each platform's newest time.
func (tx *Tx) Consolidate(asOf time.Time) (*ConsolidateResult, error) {
	store, err := tx.edit()
	if err != nil {
		return nil, err
	}
	embeddings, err := tx.writer.Embeddings()
	if err != nil {
		return nil, err
	}
	result, err := consolidate.Run(tx.ctx, store, embeddings.Embeddings, asOf, tx.writer.Now())
	if err == nil && result.Changed() {
		tx.dirty = true
	}
	return result, tx.abortOn(err)
}

// Fix records hand edits as verdicts, and recomputes what they have left stale: hashes,
// the integrity block and the index. The repairs are committed even where the bundle has other faults.
func (tx *Tx) Fix() (*FixResult, error) {
	// Only the faults that were there before the update may stay.
	if tx.dirty || len(tx.writer.Staged()) > 0 {
		if err := tx.validateChanges(); err != nil {
			return nil, tx.abortOn(err)
		}
	}
	result, err := tx.repair(func(r *FixResult) bool { return len(r.Changes)+len(r.Edits) > 0 })
	if err != nil {
		return nil, err
	}
	result.Valid = true
	return result, tx.abortOn(check(tx.ctx, tx.writer.Bundle, func(f validate.Finding) bool {
		result.Valid = false
		tx.tolerated[placeOf(f)] = true
		return false
	}))
}

// repair stages a repaired store if the repairs are worth it.
func (tx *Tx) repair(worthIt func(*FixResult) bool) (*FixResult, error) {
	if err := cmp.Or(tx.failure, tx.flush()); err != nil {
		return nil, err
	}
	tx.lent = true
	store, err := tx.load()
	if err != nil {
		return nil, err
	}
	tx.erases = true
	clear(tx.trusted) // It may write any of them again.
	result, err := repair.Fix(tx.ctx, tx.writer, store)
	if err != nil {
		return nil, tx.abortOn(err)
	}
	if !worthIt(result) {
		tx.store, result.Changes, result.Edits = nil, nil, nil
		return result, nil
	}
	tx.dirty = true
	if err := tx.flush(); err != nil {
		return nil, err
	}
	tx.refusal = checkStore(tx.ctx, tx.writer.Bundle)
	return result, nil
}

// Sign signs the bundle as it stands, which must be valid throughout. A later
// change drops the signature, so this is a transaction's last step.
func (tx *Tx) Sign(key *sign.Key) (receipt *sign.Receipt, err error) {
	err = tx.stage(func(w *bundle.Writer) error {
		receipt, err = sign.Sign(tx.ctx, w, key)
		return err
	})
	tx.signed = err == nil
	tx.found.signed = tx.found.signed || tx.signed // So that the outcome tells if a later step drops it.
	return receipt, err
}
