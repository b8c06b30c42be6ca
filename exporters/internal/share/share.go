// Package share writes the target "pam": a filtered copy of a bundle.
package share

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"maps"
	"regexp"
	"strings"

	"github.com/pam/pam/bundle"
	"github.com/pam/pam/exporters/internal/target"
	"github.com/pam/pam/internal/conversation/catalog"
	"github.com/pam/pam/internal/cores"
	"github.com/pam/pam/internal/jsonedit"
	"github.com/pam/pam/internal/memory/lifecycle"
	"github.com/pam/pam/internal/privacy/hiddencopy"
	"github.com/pam/pam/internal/query/vectors"
	"github.com/pam/pam/internal/release"
	"github.com/pam/pam/internal/text/plain"
	"github.com/pam/pam/internal/wording/secrets"
	"github.com/pam/pam/schemas"
	"github.com/pam/pam/validate"
)

// Target writes a bundle that holds only what may leave.
var Target = &target.Target{
	Name:         "pam",
	Summary:      "A filtered copy of the bundle, to share",
	Next:         `the copy is not signed; "pam sign" signs it`,
	Options:      []target.Option{target.OptionConversations, target.OptionStripIDs},
	KeepsRecords: true,
	ForPerson:    true,
	Files:        true,
	Write:        write,
}

// A copier makes one copy.
type copier struct {
	*target.Job
	withheld *hiddencopy.Set
	assets   *assets
	// stripper is nil unless identifiers are to be removed.
	stripper *stripper
}

func write(ctx context.Context, job *target.Job) error {
	if err := checkDestination(job); err != nil {
		return err
	}
	version := job.Store.SchemaVersion
	if err := release.CheckMajor(job.Bundle.Path(""), version); err != nil {
		return err
	}
	job.Drop(func(m *schemas.Memory) string {
		if lifecycle.Purged(m) {
			return "purged" // Its hashes would let the reader test a guess.
		}
		return ""
	})
	c := &copier{Job: job, withheld: job.Withheld()}
	if job.StripIDs {
		known, err := survey(ctx, job.Bundle, job.Store)
		if err != nil {
			return err
		}
		c.stripper = &stripper{known}
	}
	c.assets = newAssets(ctx, c)

	store := schemas.NewStore(job.Store.Owner.ID)
	store.SchemaVersion, store.SpecURI, store.TypeRegistry = version, job.Store.SpecURI, job.Store.TypeRegistry
	store.Owner = job.Store.Owner
	store.Memories = c.memories()
	store.Relations = job.Relations()
	if release.LaterMinor(version) {
		for i := range store.Memories {
			if err := c.scrubNewFields(&store.Memories[i]); err != nil {
				return err
			}
		}
	}
	c.archiveRevived(store)
	if err := c.copyEmbeddings(store); err != nil {
		return err
	}
	if err := c.copyConversations(ctx, store); err != nil {
		return err
	}
	c.copyTombstones(store)
	if err := c.assets.finish(); err != nil {
		return err
	}
	if c.stripper != nil {
		c.stripper.store(store)
	}
	for _, m := range store.Memories { // Writing the store would give an edited memory a fresh hash.
		if m.ContentHash != schemas.ContentHash(m.Content) {
			return fmt.Errorf("%w: the memory %s does not match its content_hash", target.ErrInvalidCopy, plain.Quote(m.ID))
		}
	}
	catalog.Link(store)
	dest := job.Dest
	if !release.LaterMinor(version) {
		job.Finish = func() error { return writeCopy(ctx, dest, store) }
		return nil
	}
	if _, err := dest.WriteStore(store); err != nil {
		return err
	}
	if err := c.carryNewFields(store); err != nil {
		return err
	}
	return checkCopy(ctx, dest.Bundle)
}

func writeCopy(ctx context.Context, dest *bundle.Writer, store *schemas.Store) error {
	if _, err := dest.WriteStore(store); err != nil {
		return err
	}
	return checkCopy(ctx, dest.Bundle)
}

func checkDestination(job *target.Job) error {
	switch dest := job.Dest; {
	case len(dest.Names()) > 0:
		return fmt.Errorf("%s is not empty", dest.Path(""))
	case dest.Lone() && job.WithConversations:
		return fmt.Errorf("%s would be one file, which cannot hold conversations; name a folder or a .zip", dest.Path(""))
	case dest.Lone() && (dest.Has(bundle.EmbeddingsFile) || dest.Has(bundle.ManifestFile)):
		return fmt.Errorf("%s would lie among another bundle's files, and be read with them; choose another folder", dest.Path(""))
	}
	return nil
}

// checkCopy keeps a fault of the source from being passed on under a fresh checksum.
func checkCopy(ctx context.Context, copied *bundle.Bundle) error {
	verdict, err := validate.Bundle(ctx, copied, validate.Options{Ignore: []string{"exportable"}}) // That only warns.
	if err != nil {
		return err
	}
	for _, finding := range verdict.Findings {
		if finding.Severity == validate.Error {
			return fmt.Errorf("%w: %s", target.ErrInvalidCopy, finding.Message)
		}
	}
	return nil
}

// memories returns copies of the selected memories, in the order of the store.
func (c *copier) memories() []schemas.Memory {
	selected := make(map[*schemas.Memory]bool, len(c.Memories))
	for _, m := range c.Memories {
		selected[m] = true
	}
	kept, successors := c.SelectedIDs(), map[string]string{}
	for _, omitted := range c.Omitted {
		successors[omitted.Memory.ID] = omitted.Memory.Temporal.SupersededBy
	}

	memories := make([]schemas.Memory, 0, len(c.Memories))
	repeating := 0
	for i, m := range c.Store.Memories {
		if !selected[&c.Store.Memories[i]] {
			continue
		}
		m.Temporal.SupersededBy = firstKept(m.Temporal.SupersededBy, kept, successors)
		if c.withheld.ScrubText(m.Content) != m.Content {
			repeating++
		}
		lifecycle.KeepFollows(&m, kept)
		c.scrub(&m)
		memories = append(memories, m)
	}
	c.NoteCount(repeating, "memory", "the words of a withheld memory also stand in the text of %s in the copy")
	return memories
}

// archiveRevived keeps a memory from passing for true because what replaced it
// stays behind: its successor, a relation, or a newer value of its attribute.
func (c *copier) archiveRevived(copied *schemas.Store) {
	now, archived := c.Now, 0
	wasOutdated, hadSuccessor := map[string]bool{}, map[string]bool{}
	for m := range lifecycle.Outdated(c.Store, now) {
		wasOutdated[m.ID] = true
		hadSuccessor[m.ID] = m.Temporal.SupersededBy != ""
	}
	// Archiving one value of an attribute may bring up the next.
	for before := -1; archived > before; {
		before = archived
		outdated := lifecycle.Outdated(copied, now)
		for i := range copied.Memories {
			m := &copied.Memories[i]
			orphaned := m.Status == schemas.StatusSuperseded && hadSuccessor[m.ID] && m.Temporal.SupersededBy == ""
			if orphaned || wasOutdated[m.ID] && outdated[m] == "" {
				m.Status = schemas.StatusArchived
				archived++
			}
		}
	}
	c.NoteCount(archived, "superseded memory", "marked %s as archived, since the newer version is not in the copy")
}

// firstKept follows a line of successors to the first that leaves, or returns "".
func firstKept(id string, kept map[string]bool, successors map[string]string) string {
	for range len(successors) + 1 { // The line may be a circle.
		if id == "" || kept[id] {
			return id
		}
		id = successors[id]
	}
	return ""
}

// scrub removes secrets in its metadata and what a memory repeats of withheld ones, and brings its document along.
func (c *copier) scrub(m *schemas.Memory) {
	catalog.MoveMemoryAssets(m, c.assets.move)
	refs := catalog.MemoryAssets(m)
	m.Summary = c.withheld.ScrubText(m.Summary)
	m.Metadata.Value = c.withheld.ScrubText(m.Metadata.Value)
	mapMetadata(m, func(key, text string) string { return c.withoutSecret(key, c.withheld.ScrubField(key, text)) })
	// A path is no copy, even where a withheld memory is one of its words.
	catalog.MoveMemoryAssets(m, func(string) (ref string) {
		if len(refs) > 0 {
			ref, refs = refs[0], refs[1:]
		}
		return ref
	})
}

// withoutSecret reads a text together with its member's name, which may be all that gives it away.
func (c *copier) withoutSecret(key, text string) string {
	if !secrets.In(text) && !secrets.In(key+": "+text) {
		return text
	}
	c.Note("removed metadata that seems to hold a password, key or card number")
	return hiddencopy.Mark
}

// mapMetadata changes each string of the metadata that pam has no field for. Key is its member's name.
func mapMetadata(m *schemas.Memory, change func(key, text string) string) {
	for name, value := range m.Metadata.Extra {
		changed := jsonedit.MapStrings(value, func(key, text string) string { return change(cmp.Or(key, name), text) })
		if !bytes.Equal(changed, value) {
			m.Metadata.Extra = maps.Clone(m.Metadata.Extra) // The source has the same map.
			m.Metadata.Extra[name] = changed
		}
	}
}

// An origin is a conversation, or one of its messages, by the source's ids.
type origin struct{ conversation, message string }

// copyConversations writes those that leave, and clears the memories' references to all others.
func (c *copier) copyConversations(ctx context.Context, store *schemas.Store) error {
	leaves := map[origin]bool{}
	for _, m := range store.Memories {
		leaves[origin{m.Provenance.ConversationRef, m.Provenance.MessageRef}] = false
	}
	if c.WithConversations {
		if err := c.writeConversations(ctx, store, leaves); err != nil {
			return err
		}
	}
	titles := map[string]bool{}
	for _, entry := range c.Store.Conversations {
		titles[entry.Title] = true
	}
	for i := range store.Memories {
		from := &store.Memories[i].Provenance
		if !leaves[origin{from.ConversationRef, from.MessageRef}] {
			from.MessageRef = ""
		}
		if !leaves[origin{conversation: from.ConversationRef}] {
			from.ConversationRef = ""
			c.hideTitles(&store.Memories[i], titles)
		}
	}
	return nil
}

// copyTombstones keeps a purged conversation from returning when the copy is merged with an older backup.
func (c *copier) copyTombstones(store *schemas.Store) {
	for _, entry := range c.Tombstones {
		if c.StripIDs && !isDerived(entry.ID) {
			continue // Another tool's id may be the platform's, and an alias would match no backup.
		}
		entry.DerivedMemories = nil
		store.Conversations = append(store.Conversations, catalog.Tombstone(entry))
	}
}

var titleKey = regexp.MustCompile(`(?i)(chat|conversation|thread)_?(title|name)s?$`)

// hideTitles removes from a memory's metadata the title of the conversation that it came from.
func (c *copier) hideTitles(m *schemas.Memory, titles map[string]bool) {
	mapMetadata(m, func(key, text string) string {
		if text == "" || !titleKey.MatchString(key) && (key != "title" || !titles[text]) {
			return text
		}
		c.Note("removed from metadata the titles of conversations that are not in the copy")
		return hiddencopy.Mark
	})
}

// writeConversations marks in leaves each conversation written, and those of its messages that are listed there.
func (c *copier) writeConversations(ctx context.Context, store *schemas.Store, leaves map[origin]bool) error {
	tags := map[string][]string{}
	for _, entry := range c.Store.Conversations {
		tags[entry.ID] = entry.Tags
	}
	var readErr error
	leaving := func(yield func(*schemas.Conversation) bool) {
		for conversation, err := range c.Conversations(ctx) {
			if err != nil {
				readErr = err
				return
			}
			markLeaving(leaves, conversation)
			catalog.MoveConversationAssets(conversation, c.assets.move)
			if !yield(conversation) {
				return
			}
		}
	}
	write := func(conversation *schemas.Conversation) (schemas.IndexEntry, error) {
		return c.writeConversation(conversation, tags[conversation.ID])
	}
	for entry, err := range cores.InOrder(leaving, write) {
		if err != nil {
			return err
		}
		store.Conversations = append(store.Conversations, entry)
	}
	return readErr
}

func markLeaving(leaves map[origin]bool, conversation *schemas.Conversation) {
	leaves[origin{conversation: conversation.ID}] = true
	for _, m := range conversation.Messages {
		if _, cited := leaves[origin{conversation.ID, m.ID}]; cited {
			leaves[origin{conversation.ID, m.ID}] = true
		}
	}
}

// writeConversation returns its entry in the copy's index. It is safe for concurrent use.
func (c *copier) writeConversation(conversation *schemas.Conversation, tags []string) (schemas.IndexEntry, error) {
	if c.stripper != nil {
		c.stripper.conversation(conversation)
		tags = c.stripper.tags(tags)
	}
	entry := schemas.IndexEntry{ID: conversation.ID, Tags: tags, Storage: catalog.StorageOf(conversation.ID)}
	catalog.Describe(&entry, conversation)
	return entry, c.Dest.WriteConversation(entry.File(), conversation)
}

// copyEmbeddings writes the vectors of the store's memories, and clears references to any other.
func (c *copier) copyEmbeddings(store *schemas.Store) error {
	all, err := c.AllEmbeddings()
	if err != nil {
		return err
	}
	kept, mixed := c.SelectedIDs(), map[string]bool{}
	for _, e := range all {
		if e.Storage != nil && !kept[e.MemoryID] {
			mixed[place(e.Storage)] = true
			c.assets.bar(place(e.Storage))
		}
	}

	copied := &schemas.Embeddings{Schema: schemas.EmbeddingsSchema, SchemaVersion: store.SchemaVersion}
	outdated := vectors.Outdated(c.Store, all) // A vector tells of the words that an edit has taken back.
	written, lost := map[string]bool{}, 0
	for _, e := range all {
		if !kept[e.MemoryID] || outdated[e.ID] {
			continue
		}
		external := e.Storage != nil && e.Vector == nil
		if e.Storage != nil {
			e.Storage = c.storage(*e.Storage, mixed)
		}
		if c.Dest.Lone() || external && e.Storage == nil {
			lost++
			continue
		}
		written[e.ID] = true
		if c.stripper != nil {
			c.stripper.rename(&e.ID, &e.MemoryID)
		}
		copied.Embeddings = append(copied.Embeddings, e)
	}
	for i := range store.Memories {
		if m := &store.Memories[i]; !written[m.EmbeddingRef] {
			m.EmbeddingRef = ""
		}
	}
	c.noteLeftOut(lost, "embedding", " whose external storage cannot be passed on")
	if len(copied.Embeddings) == 0 {
		return nil
	}
	return c.Dest.WriteEmbeddings(copied)
}

// storage returns where the copy has a vector that is not inline, or nil.
// Mixed are the places that also hold a withheld memory's.
func (c *copier) storage(from schemas.Storage, mixed map[string]bool) *schemas.Storage {
	switch {
	case mixed[place(&from)], from.Type != "file" && c.StripIDs:
		return nil
	case from.Type == "file":
		from.Ref = c.assets.move(from.Ref)
		if from.Ref == "" {
			return nil
		}
	}
	return &from
}

// place is a ref without the fragment that picks one vector of many.
func place(storage *schemas.Storage) string {
	ref, _, _ := strings.Cut(storage.Ref, "#")
	return ref
}

// noteLeftOut gives why as the reason, unless the copy is one file and so has no place for such things at all.
func (c *copier) noteLeftOut(n int, noun, why string) {
	if c.Dest.Lone() {
		why = ", which one file cannot hold; name a folder or a .zip"
	}
	c.NoteCount(n, noun, "left out %s"+why)
}
