package merge

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/pam/pam/bundle"
	"github.com/pam/pam/internal/conversation/catalog"
	"github.com/pam/pam/internal/conversation/thread"
	"github.com/pam/pam/internal/edit/ledger"
	"github.com/pam/pam/internal/memory/lifecycle"
	"github.com/pam/pam/schemas"
)

// ErrNoExportID is returned for a base that an incremental export cannot name.
var ErrNoExportID = errors.New("it has no export_id for an incremental export to name")

// An increment is an incremental export that is being written.
type increment struct {
	*Difference
	out    *output
	store  *schemas.Store
	screen *screen
	// was and is have the memories of the two bundles, and sent the ids of those in the store.
	was, is map[string]*schemas.Memory
	sent    map[string]bool
	// referred has the files that something in it refers to.
	referred []string
}

// Write stages the incremental export that turns the older bundle's memories into the newer one's, with all that
// it refers to. A memory that the newer lacks becomes a retraction. What is not exportable stays behind, and is counted in d.Withheld.
func (d *Difference) Write(ctx context.Context, w *bundle.Writer) error {
	return d.write(ctx, w, newScreen(d))
}

// WriteWithPrivate is [Difference.Write] for the person's own devices, and withholds nothing.
func (d *Difference) WriteWithPrivate(ctx context.Context, w *bundle.Writer) error {
	return d.write(ctx, w, &screen{})
}

func (d *Difference) write(ctx context.Context, w *bundle.Writer, screen *screen) error {
	base := d.old.store
	if base.ExportID == "" {
		return fmt.Errorf("%s: %w", d.old.Path(""), ErrNoExportID)
	}
	d.Withheld = Withheld{}
	store := schemas.NewStore("")
	store.ExportType, store.BaseExportID, store.Since = schemas.ExportIncremental, base.ExportID, base.ExportDate
	store.Owner, store.SchemaVersion = d.now.store.Owner, d.now.store.SchemaVersion
	x := &increment{
		Difference: d, out: &output{Writer: w}, store: store, screen: screen,
		was: lifecycle.ByID(base.Memories), is: lifecycle.ByID(d.now.store.Memories), sent: map[string]bool{},
	}
	x.addChanges()
	x.addReferredMemories()
	if err := x.addConversations(ctx); err != nil {
		return err
	}
	if err := x.addEmbeddings(); err != nil {
		return err
	}
	if err := x.addFiles(ctx); err != nil {
		return err
	}
	if err := x.out.joinLedgers(d.old.Bundle, d.now); err != nil {
		return err
	}
	catalog.ListOrphans(store)
	catalog.Link(store)
	_, err := w.WriteStore(store)
	return err
}

// addChanges adds the memories that differ. Of a withheld one, the base needs to learn only a new status or access.
func (x *increment) addChanges() {
	now := schemas.NewTimestamp(x.out.Now().Truncate(time.Second))
	for _, change := range x.Memories {
		m := change.New
		if m == nil {
			m = new(lifecycle.Retraction(*change.Old, now))
		}
		if x.screen.memories[m.ID] {
			x.Withheld.Memories++
			if !stubChanges(change.Old, m) {
				continue
			}
		}
		x.add(*m)
	}
}

// stubChanges reports whether the stub of a withheld memory would change the base's version, which is nil if it has none.
func stubChanges(inBase, withheld *schemas.Memory) bool {
	if inBase == nil {
		return false
	}
	stub := lifecycle.Stub(withheld)
	updated := lifecycle.WithStub(*inBase, &stub)
	return !lifecycle.Same(inBase, &updated)
}

const stubNote = `a withheld memory is in the update as "[withheld]", which pam 0.1.0 and other tools would take for its new text`

// add adds as much of a memory as may leave.
func (x *increment) add(m schemas.Memory) *schemas.Memory {
	if x.screen.memories[m.ID] {
		m = lifecycle.Stub(&m)
		if !slices.Contains(x.Notes, stubNote) {
			x.Notes = append(x.Notes, stubNote)
		}
	}
	x.screen.scrub(&m)
	lifecycle.TakeUnchanged(&m, "")
	if slices.ContainsFunc(lifecycle.Follows(&m), x.unnameable) {
		kept := map[string]bool{}
		for _, id := range lifecycle.Follows(&m) {
			kept[id] = !x.unnameable(id)
		}
		lifecycle.KeepFollows(&m, kept)
	}
	successor := x.firstNameable(m.Temporal.SupersededBy)
	if successor == "" && m.Temporal.SupersededBy != "" && m.Status != schemas.StatusRetracted {
		m.Status = schemas.StatusArchived // It must not pass for true because what replaced it stays behind.
	}
	m.Temporal.SupersededBy = successor
	x.referred = append(x.referred, catalog.MemoryAssets(&m)...)
	x.sent[m.ID] = true
	x.store.Memories = append(x.store.Memories, m)
	return &x.store.Memories[len(x.store.Memories)-1]
}

// unnameable reports whether even a memory's id must stay behind. The base does not know it, and it may be derived from the text.
func (x *increment) unnameable(id string) bool { return x.screen.memories[id] && x.was[id] == nil }

// firstNameable follows a line of successors to the first that may be named, or returns "".
func (x *increment) firstNameable(id string) string {
	for range len(x.is) { // The line may be a circle.
		if !x.unnameable(id) {
			return id
		}
		id = x.is[id].Temporal.SupersededBy
	}
	return id
}

// addReferredMemories adds the new relations, and the unchanged memories that they, an embedding or another memory name.
func (x *increment) addReferredMemories() {
	refer := func(id string) {
		if m := x.is[id]; m != nil && !x.sent[id] {
			lifecycle.MarkUnchanged(x.add(*m), x.store.BaseExportID)
		}
	}
	absent := func(id string) bool { return x.screen.memories[id] && !x.sent[id] }
	for _, r := range x.Relations {
		if !absent(r.From) && !absent(r.To) {
			x.store.Relations = append(x.store.Relations, r)
			refer(r.From)
			refer(r.To)
		}
	}
	for _, e := range x.Embeddings {
		if !x.screen.memories[e.MemoryID] {
			refer(e.MemoryID)
		}
	}
	for i := 0; i < len(x.store.Memories); i++ { // The list grows.
		refer(x.store.Memories[i].Temporal.SupersededBy)
	}
}

// addConversations adds those that are new or changed, and those that a memory came from.
func (x *increment) addConversations(ctx context.Context) error {
	changed, cited := map[string]bool{}, map[string][]*schemas.Memory{}
	for _, id := range slices.Concat(x.ConversationsAdded, x.ConversationsChanged) {
		changed[id] = true
	}
	ids := slices.Collect(maps.Keys(changed))
	for i := range x.store.Memories {
		m := &x.store.Memories[i]
		cited[m.Provenance.ConversationRef] = append(cited[m.Provenance.ConversationRef], m)
		ids = append(ids, m.Provenance.ConversationRef)
	}
	slices.Sort(ids)
	for _, id := range slices.Compact(ids) {
		entry, listed := x.now.entries[id]
		if !listed {
			// Only the base has it, or its tombstone.
			if was, found := x.old.entries[id]; found {
				x.store.Conversations = append(x.store.Conversations, bare(was))
			}
			continue
		}
		leaves, err := x.addConversation(entry, changed[id])
		if err = errors.Join(err, ctx.Err()); err != nil {
			return err
		}
		if leaves {
			continue
		}
		if cited[id] != nil {
			x.store.Conversations = append(x.store.Conversations, bare(entry))
		}
		if changed[id] {
			x.Withheld.Conversations++
			for _, m := range cited[id] {
				catalog.DropTitle(m, entry.Title)
			}
		}
	}
	return nil
}

// bare returns an entry that a memory can name, and that says nothing of what the conversation was about.
func bare(entry schemas.IndexEntry) schemas.IndexEntry {
	if catalog.Purged(entry) {
		return entry
	}
	return schemas.IndexEntry{ID: entry.ID, Platform: entry.Platform, Temporal: entry.Temporal}
}

// addConversation adds one with its file, and reports whether it may leave.
func (x *increment) addConversation(entry schemas.IndexEntry, changed bool) (bool, error) {
	id, from := entry.ID, entry.File()
	switch {
	case catalog.Purged(entry):
	case x.screen.sources[id] || x.screen.tells(encoded(entry)), !changed && (x.out.Lone() || from != "" && !x.now.holds(id)):
		return false, nil
	case x.now.holds(id):
		c, err := x.now.conversation(id)
		if err != nil {
			return false, err
		}
		// Only here is it known which of two versions without a seal is the edited one.
		was, err := x.old.conversation(id)
		edited := changed && err == nil && thread.NoticeSince(c, was, x.out.Now())
		scrubbed := x.screen.copies.Scrub(c) > 0
		if scrubbed && !changed || x.screen.shows(c) {
			x.screen.bar(catalog.ConversationAssets(c)...)
			return false, nil
		}
		x.referred = append(x.referred, catalog.ConversationAssets(c)...)
		entry.Storage = catalog.StorageOf(id)
		if edited || scrubbed {
			err = x.out.WriteConversation(entry.File(), c)
		} else {
			err = x.out.copyFile(x.now.Bundle, from, entry.File())
		}
		if err != nil {
			return false, err
		}
	}
	x.store.Conversations = append(x.store.Conversations, entry)
	return true, nil
}

// addEmbeddings adds the vector of each memory that has its words here, and clears the references to any other.
func (x *increment) addEmbeddings() error {
	byMemory := map[string]schemas.Embedding{}
	for _, e := range x.vectors {
		byMemory[e.MemoryID] = e
	}
	var all []schemas.Embedding
	for i := range x.store.Memories {
		m := &x.store.Memories[i]
		e, found := byMemory[m.ID]
		switch {
		case x.screen.memories[m.ID], !found && x.is[m.ID] != nil:
		case !found, e.Storage != nil && x.screen.files[firstName(cleanName(e.Storage.Ref))]:
			m.EmbeddingRef = ""
		default:
			all = append(all, e)
			if e.Storage != nil {
				x.referred = append(x.referred, e.Storage.Ref)
			}
		}
	}
	if len(all) == 0 {
		return nil
	}
	return x.out.WriteEmbeddings(embeddingsFile(x.store, all))
}

// addFiles adds those that are new or changed, and those that are referred to. A lone store takes none that the base has.
func (x *increment) addFiles(ctx context.Context) error {
	changed := map[string]bool{}
	for _, ref := range x.referred {
		if name := cleanName(ref); x.now.assets[name] != "" && !x.out.Lone() {
			changed[name] = false
		}
	}
	for _, name := range x.Assets {
		changed[name] = true
	}
	var record ledger.Increments
	for _, name := range slices.Sorted(maps.Keys(changed)) {
		barred, err := x.screen.barsFile(x.now, name)
		if err = cmp.Or(err, ctx.Err()); err != nil {
			return err
		}
		if barred {
			x.Withheld.Files++
			continue
		}
		if err := x.out.copyFile(x.now.Bundle, name, name); err != nil {
			return err
		}
		if !changed[name] {
			record.Unchanged = append(record.Unchanged, name)
		}
	}
	return record.Stage(x.out.Writer)
}
