// Package forget retracts a bundle's memories and, on request, erases them or whole conversations from all its files.
package forget

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/pam/pam/bundle"
	"github.com/pam/pam/internal/conversation/catalog"
	"github.com/pam/pam/internal/conversation/outline"
	"github.com/pam/pam/internal/cores"
	"github.com/pam/pam/internal/identity"
	"github.com/pam/pam/internal/memory/lifecycle"
	"github.com/pam/pam/internal/privacy/hiddencopy"
	"github.com/pam/pam/internal/text/plain"
	"github.com/pam/pam/schemas"
)

// A Result is what was forgotten.
type Result struct {
	Memories []Forgotten `json:"memories"`
	// Conversations and Traces are set by [Purge].
	Conversations []Conversation `json:"conversations,omitempty"`
	Traces        *Traces        `json:"purge,omitzero"`
	Changed       bool           `json:"-"`
}

// A Forgotten is a memory that was named, or says the same as one that was.
type Forgotten struct {
	ID string `json:"id"`
	// Content is the text that it had. A report that is kept must not repeat it.
	Content   string `json:"-"`
	Duplicate bool   `json:"duplicate"`
	// Changed is false for one that was forgotten already.
	Changed bool `json:"changed"`
}

// Retract withdraws the memories whose ids begin with the prefixes, and their
// duplicates. A prefix that does not pick out one gives a [*lifecycle.PrefixError].
func Retract(store *schemas.Store, prefixes []string, now time.Time) (*Result, error) {
	memories, entries, result, err := choose(store, prefixes)
	if err != nil {
		return nil, err
	}
	if len(entries) > 0 {
		return nil, fmt.Errorf("%s %w", plain.Line(entries[0].ID), ErrOnlyPurged)
	}
	for i, m := range memories {
		result.record(i, lifecycle.Retract(m, timestamp(now)))
	}
	return result, nil
}

// Purge is Retract, and also erases the memories' texts, embeddings, documents and
// hidden copies. A prefix may name a conversation too. It changes the store in place, and stages the other files.
func Purge(ctx context.Context, w *bundle.Writer, store *schemas.Store, prefixes []string) (*Result, error) {
	memories, entries, result, err := choose(store, prefixes)
	if err != nil {
		return nil, err
	}
	for i, m := range memories {
		result.record(i, !lifecycle.Purged(m))
	}
	if result.Traces, err = purge(ctx, w, store, memories, entries, timestamp(w.Now())); err != nil {
		return nil, err
	}
	for i, entry := range entries {
		c := &result.Conversations[i]
		result.Changed = result.Changed || c.Changed
		for _, m := range derivedFrom(store, entry) {
			c.Memories = append(c.Memories, Derived{m.ID, m.Content})
		}
	}
	result.Changed = result.Changed || result.Traces.Erased != Erased{}
	return result, nil
}

// choose returns the memories and conversations to forget, in the order of the result's.
func choose(store *schemas.Store, prefixes []string) ([]*schemas.Memory, []*schemas.IndexEntry, *Result, error) {
	var memories []*schemas.Memory
	var entries []*schemas.IndexEntry
	named, result := map[*schemas.Memory]bool{}, &Result{}
	for _, prefix := range prefixes {
		switch m, entry, err := find(store, prefix); {
		case err != nil:
			return nil, nil, nil, err
		case m != nil:
			memories = append(memories, m)
			named[m] = true
		case !slices.Contains(entries, entry):
			entries = append(entries, entry)
			c := Conversation{ID: entry.ID, Title: entry.Title, Changed: !catalog.Purged(*entry)}
			result.Conversations = append(result.Conversations, c)
		}
	}
	memories = lifecycle.WithDuplicates(store, memories)
	for _, m := range memories {
		result.Memories = append(result.Memories, Forgotten{ID: m.ID, Content: m.Content, Duplicate: !named[m]})
	}
	return memories, entries, result, nil
}

func (r *Result) record(i int, changed bool) {
	r.Memories[i].Changed = changed
	r.Changed = r.Changed || changed
}

func timestamp(now time.Time) schemas.Timestamp {
	return schemas.NewTimestamp(now.Truncate(time.Microsecond))
}

// Traces is what a purge found beyond the memories themselves.
type Traces struct {
	Erased Erased `json:"erased"`
	Left   Left   `json:"left"`
}

// Erased counts what a purge removed.
type Erased struct {
	Embeddings int `json:"embeddings"`
	Documents  int `json:"documents"`
	// HiddenCopies were in conversations, and in what platforms saved with other memories.
	HiddenCopies int `json:"hidden_copies"`
	// Attachments were those of purged conversations.
	Attachments int `json:"attachments,omitzero"`
}

// Left is where a purged text still stands word for word, or may.
type Left struct {
	VisibleMessages int `json:"visible_messages"`
	Titles          int `json:"titles"`
	// Conversations are the files that have those messages and titles.
	Conversations []string `json:"conversations"`
	// Memories are the ids of others that say it, with more or in another scope.
	Memories []string `json:"memories"`
	// IDs stay with the purged memories, and were derived from their texts.
	IDs []string `json:"ids"`
	// Documents belong to something else too, or are not among the bundle's assets.
	Documents []string `json:"documents"`
	// Attachments are the same, of purged conversations.
	Attachments []string `json:"attachments,omitempty"`
	// Damaged are the files of purged conversations that could not be decoded. Some of their attachments may have been missed.
	Damaged []string `json:"damaged,omitempty"`
	// Unsearched are conversations and vectors that are kept elsewhere, and JSON files that are damaged or of other kinds.
	Unsearched []string `json:"unsearched"`
}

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

// conversationNames lists the files that may be conversations, also those that the
// index does not list. Skip is told of each conversation that is kept elsewhere.
func (p *purger) conversationNames(skip func(place string)) ([]string, error) {
	storeName, err := p.StoreName()
	if err != nil {
		return nil, err
	}
	names := slices.DeleteFunc(slices.Clone(p.Names()), func(name string) bool {
		return path.Ext(name) != ".json" || name == storeName || name == bundle.EmbeddingsFile
	})
	for _, entry := range p.store.Conversations {
		if file := entry.File(); file != "" {
			names = append(names, path.Clean(file))
		} else if entry.Storage != nil {
			skip(entry.Storage.Ref)
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(names))), nil
}

// readConversation returns nil for a file that cannot be read as one.
func (p *purger) readConversation(name string) (*schemas.Conversation, error) {
	c, err := p.Conversation(schemas.IndexEntry{Storage: &schemas.Storage{Type: "file", Ref: name}})
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, bundle.ErrOutside) || errors.Is(err, bundle.ErrMalformed) ||
		err == nil && c.Schema != schemas.ConversationSchema {
		return nil, nil
	}
	return c, err
}

// eachOutline visits the bundle's conversations. Skip is told of each place that may hold one and cannot be read as one.
func (p *purger) eachOutline(ctx context.Context, visit func(name string, c *outline.Outline), skip func(place string)) error {
	names, err := p.conversationNames(skip)
	if err != nil {
		return err
	}
	unread := slices.DeleteFunc(slices.Clone(names), func(name string) bool {
		_, read := p.outlines[name]
		return read
	})
	for c, err := range cores.InOrder(slices.Values(unread), p.readOutline) {
		if err = errors.Join(err, ctx.Err()); err != nil {
			return err
		}
		p.outlines[unread[0]] = c
		unread = unread[1:]
	}
	for _, name := range names {
		if c := p.outlines[name]; c != nil {
			visit(name, c)
		} else {
			skip(name)
		}
	}
	return nil
}

// readOutline decodes the whole file, since a purge must report one that is damaged.
func (p *purger) readOutline(name string) (*outline.Outline, error) {
	c, err := p.readConversation(name)
	if c == nil {
		return nil, err
	}
	return outline.Of(c), nil
}

// removeDocuments removes the assets that only the memories refer to, and every copy of
// them that nothing refers to. It returns, by memory, the keys that recognise them.
func (p *purger) removeDocuments(ctx context.Context, memories []*schemas.Memory) (map[string][]string, error) {
	if !slices.ContainsFunc(memories, func(m *schemas.Memory) bool { return len(catalog.MemoryAssets(m)) > 0 }) {
		return nil, nil
	}
	needed, err := p.neededAssets(ctx)
	if err != nil {
		return nil, err
	}
	contents, err := p.assetKeys(ctx)
	if err != nil {
		return nil, err
	}
	keys, copies := map[string][]string{}, map[string]bool{}
	for _, m := range memories {
		for _, ref := range catalog.MemoryAssets(m) {
			own := path.Clean(ref)
			if needed[own] || !strings.HasPrefix(own, "assets/") {
				p.Left.Documents = append(p.Left.Documents, ref)
				continue
			}
			found, name := []string{identity.DocumentName(own)}, identity.DocumentName(own)
			for other, key := range contents {
				if key == contents[own] || identity.DocumentName(other) == name && path.Dir(other) == path.Dir(own) {
					copies[other] = true
					found = append(found, key)
				}
			}
			keys[m.ID] = append(keys[m.ID], slices.Compact(slices.Sorted(slices.Values(found)))...)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(copies)) {
		if needed[name] {
			p.Left.Documents = append(p.Left.Documents, name)
			continue
		}
		p.Erased.Documents++
		if err := p.Remove(name); err != nil {
			return nil, err
		}
	}
	return keys, nil
}

// assetKeys returns the [identity.DocumentKey] of each file under assets/.
func (p *purger) assetKeys(ctx context.Context) (map[string]string, error) {
	keys := map[string]string{}
	for _, name := range p.Names() {
		if !strings.HasPrefix(name, "assets/") {
			continue
		}
		file, err := p.Open(name)
		if err != nil {
			return nil, err
		}
		keys[name], err = identity.DocumentKey(file)
		if err = errors.Join(err, file.Close(), ctx.Err()); err != nil {
			return nil, err
		}
	}
	return keys, nil
}

// neededAssets returns the files that conversations and the remaining memories refer to.
func (p *purger) neededAssets(ctx context.Context) (map[string]bool, error) {
	needed := map[string]bool{}
	need := func(refs []string) {
		for _, ref := range refs {
			needed[path.Clean(ref)] = true
		}
	}
	for i := range p.store.Memories {
		if m := &p.store.Memories[i]; !p.purged[m.ID] {
			need(catalog.MemoryAssets(m))
		}
	}
	return needed, p.eachOutline(ctx, func(_ string, c *outline.Outline) { need(c.Assets) }, func(string) {})
}
