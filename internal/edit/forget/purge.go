package forget

import (
	"context"
	"errors"
	"path"
	"slices"

	"github.com/pam/pam/bundle"
	"github.com/pam/pam/internal/conversation/outline"
	"github.com/pam/pam/internal/cores"
	"github.com/pam/pam/internal/identity"
	"github.com/pam/pam/internal/memory/lifecycle"
	"github.com/pam/pam/internal/privacy/hiddencopy"
	"github.com/pam/pam/schemas"
)

type purger struct {
	*bundle.Writer
	Traces
	store  *schemas.Store
	purged map[string]bool // by id
	texts  *lifecycle.Erased
	// outlines has, by name, the files that have been read. That of a file which is no conversation is nil.
	outlines map[string]*outline.Outline
}

// purge stages every file but the store, which it changes in place.
func purge(ctx context.Context, w *bundle.Writer, store *schemas.Store, memories []*schemas.Memory, entries []*schemas.IndexEntry,
	at schemas.Timestamp) (*Traces, error) {
	p := &purger{Writer: w, store: store, purged: map[string]bool{}, outlines: map[string]*outline.Outline{}}
	for _, m := range memories {
		p.purged[m.ID] = true
	}
	if err := p.removeConversations(ctx, entries); err != nil {
		return nil, err
	}
	documents, err := p.removeDocuments(ctx, memories)
	if err != nil {
		return nil, err
	}
	// The copies are found by their hashes, as an import will find them, so that it has nothing to add.
	var tombstones schemas.Store
	spelt := p.spellOut(memories)
	for _, m := range memories {
		if lifecycle.IDTellsText(m) {
			p.Left.IDs = append(p.Left.IDs, m.ID)
		}
		lifecycle.Erase(m, documents[m.ID], at)
		tombstones.Memories = append(tombstones.Memories, *m)
	}
	p.texts = lifecycle.ErasedIn(&tombstones)

	p.scrubMemories()
	switch {
	case len(memories) == 0:
		err = p.eachOutline(ctx, func(string, *outline.Outline) {}, p.leaveUnsearched)
	case spelt == nil:
		err = p.scrubConversations(ctx, p.texts.Copies.In)
	default:
		err = p.scrubConversations(ctx, func(text string) bool { return spelt.InVerbatim(text) && p.texts.Copies.InVerbatim(text) })
	}
	if err != nil {
		return nil, err
	}
	return &p.Traces, p.removeEmbeddings()
}

// spellOut returns a set that knows the memories by their words, former ones too. Searching the visible messages
// with it is much quicker than hashing each of their statements, with and without its secrets.
// It returns nil if a memory may have lost a secret, or if its former words are not at hand.
func (p *purger) spellOut(memories []*schemas.Memory) *hiddencopy.Set {
	var wordings []schemas.Memory
	for _, m := range memories {
		present := *m
		if former := p.formerText(m); former != "" {
			// An edit leaves the attribute's value as it was imported.
			field := schemas.Metadata{Attribute: m.Metadata.Attribute, Value: m.Metadata.Value}
			wordings = append(wordings, schemas.Memory{Content: former, ContentHash: m.Metadata.ImportedHash, Metadata: field})
			present.Metadata.Value, _ = identity.Value(m)
			present.Metadata.ImportedHash = ""
		}
		wordings = append(wordings, present)
	}
	spelt := new(hiddencopy.Set)
	for _, m := range wordings {
		if hiddencopy.MayHaveLostSecret(&m) {
			return nil
		}
		lifecycle.Erase(&m, nil, "") // So that this finds whatever the tombstones do.
		spelt.Add(&m)
	}
	return spelt
}

// formerText is "" for a memory that was not edited, or whose source cannot be read.
func (p *purger) formerText(m *schemas.Memory) string {
	if identity.FormerHashes(m) == nil {
		return ""
	}
	i := slices.IndexFunc(p.store.Conversations, func(entry schemas.IndexEntry) bool { return entry.ID == m.Provenance.ConversationRef })
	if i < 0 {
		return ""
	}
	source, err := p.Conversation(p.store.Conversations[i])
	if err != nil {
		return ""
	}
	return hiddencopy.FormerText(m, source)
}

func (p *purger) scrubMemories() {
	for i := range p.store.Memories {
		m := &p.store.Memories[i]
		if lifecycle.Purged(m) {
			continue
		}
		if p.texts.ScrubFields(m) {
			p.Erased.HiddenCopies++
		}
		if p.texts.QuotedIn(m) {
			p.Left.Memories = append(p.Left.Memories, m.ID)
		}
	}
}

func (p *purger) leaveUnsearched(place string) { p.Left.Unsearched = append(p.Left.Unsearched, place) }

// A search is what was found in one file.
type search struct {
	name           string
	isConversation bool
	// The copies in titles and visible messages stay, and the hidden ones are gone.
	titles, visible, hidden int
}

// scrubConversations removes the hidden copies, and counts the titles and visible messages in which hasCopy finds one.
func (p *purger) scrubConversations(ctx context.Context, hasCopy func(string) bool) error {
	names, err := p.conversationNames(p.leaveUnsearched)
	if err != nil {
		return err
	}
	scrub := func(name string) (search, error) { return p.scrubConversation(name, hasCopy) }
	for found, err := range cores.InOrder(slices.Values(names), scrub) {
		if err = errors.Join(err, ctx.Err()); err != nil {
			return err
		}
		if !found.isConversation {
			p.leaveUnsearched(found.name)
		}
		if found.titles+found.visible > 0 {
			p.Left.Conversations = append(p.Left.Conversations, found.name)
		}
		p.Left.Titles += found.titles
		p.Left.VisibleMessages += found.visible
		p.Erased.HiddenCopies += found.hidden
	}
	return nil
}

// scrubConversation is safe for concurrent use.
func (p *purger) scrubConversation(name string, hasCopy func(string) bool) (search, error) {
	c, err := p.readConversation(name)
	if c == nil {
		return search{name: name}, err
	}
	found := search{name: name, isConversation: true}
	if hasCopy(c.Title) {
		found.titles++
	}
	for i := range c.Messages {
		if m := &c.Messages[i]; m.Visible() && hasCopy(m.Text()) {
			found.visible++
		}
	}
	if p.texts.Copies.MayBeIn(c) {
		found.hidden = p.texts.Copies.Scrub(c)
	}
	if found.hidden == 0 {
		return found, nil
	}
	return found, p.WriteConversation(name, c)
}

func (p *purger) removeEmbeddings() error {
	file, err := p.Embeddings()
	if err != nil {
		return err
	}
	var stored []*schemas.Storage
	shared := map[string]bool{}
	file.Embeddings = slices.DeleteFunc(file.Embeddings, func(e schemas.Embedding) bool {
		if !p.purged[e.MemoryID] {
			if e.Storage != nil {
				shared[path.Clean(e.Storage.Ref)] = true
			}
			return false
		}
		p.Erased.Embeddings++
		if e.Storage != nil {
			stored = append(stored, e.Storage)
		}
		return true
	})
	names := p.Names()
	for _, storage := range stored {
		// A JSON file may be one of the bundle's documents.
		name := path.Clean(storage.Ref)
		if storage.Type != "file" || shared[name] || path.Ext(name) == ".json" || !slices.Contains(names, name) {
			p.leaveUnsearched(storage.Ref)
		} else if err := p.Remove(name); err != nil {
			return err
		}
	}
	switch {
	case p.Erased.Embeddings == 0:
		return nil
	case len(file.Embeddings) == 0:
		return p.Remove(bundle.EmbeddingsFile)
	}
	return p.WriteEmbeddings(file)
}
