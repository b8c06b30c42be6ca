package merge

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"maps"
	"path"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/go-json-experiment/json"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/pam/pam/bundle"
	"github.com/pam/pam/internal/conversation/catalog"
	"github.com/pam/pam/internal/conversation/thread"
	"github.com/pam/pam/internal/cores"
	"github.com/pam/pam/internal/edit/ledger"
	"github.com/pam/pam/internal/memory/lifecycle"
	"github.com/pam/pam/internal/privacy/hiddencopy"
	"github.com/pam/pam/schemas"
)

// An output is the bundle being written. It stages only what differs.
type output struct {
	*bundle.Writer
	own      *part // nil for a new bundle
	changed  atomic.Bool
	projects lifecycle.ProjectNames
	// aliases gives the joined id of each message that one of the parts has under another.
	aliases map[string]string
}

// joinFiles stages all but the store, and gives that its index.
func (o *output) joinFiles(ctx context.Context, store *schemas.Store, parts []*part) error {
	gone := purgedIn(store, parts)
	o.projects = lifecycle.ProjectNamesIn(store)
	o.aliases = map[string]string{}
	ids := conversationIDs(parts)
	copies := cores.Map(ids, func(id string) copied { return o.copyIfUnchanged(ctx, id, parts, gone) })
	for i, id := range ids {
		entry, err := copies[i].entry, copies[i].err
		if copies[i].done {
			gone.spare(copies[i].assets)
		} else {
			entry, err = o.joinConversation(id, parts, gone)
		}
		if err = errors.Join(err, ctx.Err()); err != nil {
			return err
		}
		store.Conversations = append(store.Conversations, entry)
	}
	for i := range store.Memories {
		from := &store.Memories[i].Provenance
		from.MessageRef = cmp.Or(o.aliases[from.MessageRef], from.MessageRef)
	}
	catalog.ListOrphans(store)
	slices.SortFunc(store.Conversations, func(a, b schemas.IndexEntry) int {
		return cmp.Or(a.Temporal.CreatedAt.Compare(b.Temporal.CreatedAt), cmp.Compare(a.ID, b.ID))
	})
	if err := o.joinEmbeddings(store, parts, gone); err != nil {
		return err
	}
	if err := o.joinLedgers(o.Bundle, parts...); err != nil {
		return err
	}
	return o.copyAssets(ctx, parts, gone.files)
}

// A version is one part's copy of a conversation.
type version struct {
	*schemas.Conversation
	from *part
	// altered is whether it may differ from its file.
	altered bool
	// messages and whole are its JSON, as read but for assets' names.
	messages, whole []byte
}

func encoded[T any](value T) []byte {
	data, _ := json.Marshal(value, jsontext.AllowInvalidUTF8(true)) // What was read can be written.
	return data
}

// fuller is a total order in which a join comes before what it was made from.
func fuller(a, b version) int {
	return cmp.Or(cmp.Compare(thread.Edits(b.Conversation), thread.Edits(a.Conversation)), cmp.Compare(len(b.Messages), len(a.Messages)),
		cmp.Compare(len(b.messages), len(a.messages)), bytes.Compare(a.messages, b.messages),
		b.Temporal.UpdatedAt.Compare(a.Temporal.UpdatedAt), cmp.Compare(len(b.whole), len(a.whole)), bytes.Compare(a.whole, b.whole))
}

// versionsOf reads the different copies of a conversation, the fullest first.
func (o *output) versionsOf(id string, parts []*part, gone *purged) (versions []version, err error) {
	for _, p := range parts {
		repeated := func(v version) bool { return !v.altered && !p.renames && v.from.hasSameFile(id, p) }
		if !p.holds(id) || slices.ContainsFunc(versions, repeated) {
			continue
		}
		conversation, err := p.conversation(id)
		if err != nil {
			return nil, err
		}
		scrubbed := gone.texts.Scrub(conversation) > 0
		moved := thread.RenameProject(conversation, func(name string) string {
			return o.projects.Present(p.moves.Present(conversation.Provider.Name, name))
		})
		versions = append(versions, version{Conversation: conversation, from: p, altered: scrubbed || moved || p.renames})
	}
	if len(versions) > 1 {
		for i, v := range versions {
			versions[i].messages, versions[i].whole = encoded(v.Messages), encoded(v.Conversation)
		}
		slices.SortFunc(versions, fuller)
	}
	return versions, nil
}

// joinConversation stages one, and returns its entry.
func (o *output) joinConversation(id string, parts []*part, gone *purged) (schemas.IndexEntry, error) {
	if tombstone, found := tombstoneOf(id, parts); found {
		return tombstone, o.dropConversation(id, parts, gone)
	}
	entry := joinEntries(id, parts)
	versions, err := o.versionsOf(id, parts, gone)
	if len(versions) == 0 {
		return entry, err
	}
	joined := versions[0]
	before := &schemas.Conversation{}
	for _, v := range versions {
		before.Messages = append(before.Messages, v.Messages...)
	}
	for _, other := range versions[1:] {
		if !bytes.Equal(other.whole, joined.whole) {
			thread.Join(joined.Conversation, other.Conversation)
			joined.altered = true
		}
	}
	if len(versions) > 1 {
		maps.Copy(o.aliases, thread.Aliases(joined.Conversation))
		gone.dropFilesOf(before, thread.Overruled(joined.Conversation))
	}
	gone.spare(catalog.ConversationAssets(joined.Conversation))
	catalog.Describe(&entry, joined.Conversation)
	entry.Storage = catalog.StorageOf(id)
	// A file that already says it all is kept as it is, with its nulls and its layout.
	says := func(p *part) bool {
		if !joined.altered && joined.from.hasSameFile(id, p) {
			return true
		}
		conversation, err := p.Conversation(p.entries[id])
		return err == nil && bytes.Equal(encoded(conversation), encoded(joined.Conversation))
	}
	if o.own != nil && o.own.holds(id) {
		entry.Storage = o.own.entries[id].Storage
		if says(o.own) {
			return entry, nil
		}
	}
	if says(joined.from) {
		return entry, o.copyFile(joined.from.Bundle, joined.from.entries[id].File(), entry.File())
	}
	o.changed.Store(true)
	return entry, o.WriteConversation(entry.File(), joined.Conversation)
}

// sourceIfSame returns a part to copy a conversation from, if all that have it have
// the same bytes, and neither its files nor its project get another name. Otherwise it returns nil.
func (o *output) sourceIfSame(id string, parts []*part) (source *part) {
	for _, p := range parts {
		c := p.outlines()[id]
		if c == nil && !p.holds(id) {
			continue
		}
		if c == nil || p.renames || o.projects.Present(p.moves.Present(c.Platform, c.Project)) != c.Project {
			return nil
		}
		if source != nil && source.outlines()[id].Content != c.Content {
			return nil
		}
		if source == nil || p == o.own {
			source = p
		}
	}
	return source
}

// A copied is what came of trying to take over a conversation's file as it is.
type copied struct {
	done   bool
	entry  schemas.IndexEntry
	assets []string
	err    error
}

// copyIfUnchanged takes over a file without decoding it, if the merge would not change it. It is safe for concurrent use.
func (o *output) copyIfUnchanged(ctx context.Context, id string, parts []*part, gone *purged) copied {
	_, isPurged := tombstoneOf(id, parts)
	from := o.sourceIfSame(id, parts)
	if isPurged || from == nil || ctx.Err() != nil || gone.mayBeIn(id, from) {
		return copied{}
	}
	file, stored := from.outlines()[id], from.entries[id]
	c := copied{done: true, entry: joinEntries(id, parts), assets: file.Assets}
	file.Describe(&c.entry)
	c.entry.Storage = stored.Storage
	if from != o.own {
		c.entry.Storage = catalog.StorageOf(id)
		c.err = o.copyFile(from.Bundle, stored.File(), c.entry.File())
	}
	return c
}

// tombstoneOf returns what is left of a conversation, if any part has purged it.
func tombstoneOf(id string, parts []*part) (schemas.IndexEntry, bool) {
	for _, p := range parts {
		if entry := p.entries[id]; catalog.Purged(entry) {
			entry.DerivedMemories = nil
			return catalog.Tombstone(entry), true
		}
	}
	return schemas.IndexEntry{}, false
}

// dropConversation gives up a purged conversation's attachments, and removes the output's own copy of it.
func (o *output) dropConversation(id string, parts []*part, gone *purged) error {
	for _, p := range parts {
		if !p.holds(id) {
			continue
		}
		conversation, err := p.conversation(id)
		if err != nil {
			return err
		}
		gone.dropFilesOf(conversation, func(*schemas.Message) bool { return true })
	}
	if o.own == nil || !o.own.holds(id) {
		return nil
	}
	o.changed.Store(true)
	return o.Remove(o.own.entries[id].File())
}

// dropPurgedTitles takes the titles of purged conversations out of the memories of the parts that still have them.
func dropPurgedTitles(parts []*part) {
	for _, p := range parts {
		for i := range p.current.Memories {
			m := &p.current.Memories[i]
			if _, purged := tombstoneOf(m.Provenance.ConversationRef, parts); purged {
				catalog.DropTitle(m, p.entries[m.Provenance.ConversationRef].Title)
			}
		}
	}
}

// joinEntries keeps the entry that tells most, with the tags of all.
func joinEntries(id string, parts []*part) (best schemas.IndexEntry) {
	var tags []string
	var bestJSON []byte
	for _, p := range parts {
		entry, found := p.entries[id]
		tags = append(tags, entry.Tags...)
		entry.Tags, entry.DerivedMemories = nil, nil
		if data := encoded(entry); found && cmp.Or(cmp.Compare(len(data), len(bestJSON)), bytes.Compare(data, bestJSON)) > 0 {
			best, bestJSON = entry, data
		}
	}
	best.Tags = slices.Compact(slices.Sorted(slices.Values(tags)))
	return best
}

// joinLedgers stages what the bundles' ledgers say together, if that is more than base's does.
// A message that was read for one of them need not be paid for again.
func (o *output) joinLedgers(base *bundle.Bundle, parts ...*part) error {
	had, err := ledger.Read(base)
	if err != nil {
		return err
	}
	bundles := []*bundle.Bundle{base}
	for _, p := range parts {
		bundles = append(bundles, p.Bundle)
	}
	all, err := ledger.Read(bundles...)
	if err != nil || len(all) == len(had) {
		return err
	}
	o.changed.Store(true)
	return all.AddTo(o.Writer)
}

// purged is what was erased in one part, and must not return from another.
type purged struct {
	texts hiddencopy.Set
	// files are true if they belonged to purged memories or edited messages, and nothing that stays is known to refer to them.
	files map[string]bool
}

func purgedIn(store *schemas.Store, parts []*part) *purged {
	gone, ids := &purged{files: map[string]bool{}}, map[string]bool{}
	for i := range store.Memories {
		if m := &store.Memories[i]; lifecycle.Purged(m) {
			ids[m.ID] = true
		}
	}
	for _, p := range parts {
		for _, version := range slices.Concat(lifecycle.Pointers(p.store.Memories), lifecycle.Pointers(p.current.Memories)) {
			m := *version
			if !ids[m.ID] || lifecycle.IsStub(&m) {
				continue
			}
			for _, ref := range catalog.MemoryAssets(&m) {
				if name := path.Clean(ref); strings.HasPrefix(name, "assets/") {
					gone.files[name] = true
				}
			}
			lifecycle.Erase(&m, nil, "") // So that this finds the very copies that a purge does.
			gone.texts.Add(&m)
		}
	}
	gone.addVersions(lifecycle.ErasedIn(store), parts)
	for i := range store.Memories {
		gone.spare(catalog.MemoryAssets(&store.Memories[i]))
	}
	return gone
}

// mayBeIn reports whether a part's conversation may have a hidden copy of a purged text.
func (p *purged) mayBeIn(id string, from *part) bool {
	if p.texts.Len() == 0 {
		return false
	}
	conversation, err := from.conversation(id)
	return err != nil || p.texts.MayBeIn(conversation)
}

// spare keeps files that something still refers to.
func (p *purged) spare(refs []string) {
	for _, ref := range refs {
		p.files[path.Clean(ref)] = false
	}
}

// dropFilesOf gives up the files of the messages that the person has edited or deleted, unless they are spared.
func (p *purged) dropFilesOf(c *schemas.Conversation, edited func(*schemas.Message) bool) {
	c.Messages = slices.DeleteFunc(c.Messages, func(m schemas.Message) bool { return !edited(&m) })
	for _, ref := range catalog.ConversationAssets(c) {
		if _, known := p.files[path.Clean(ref)]; !known {
			p.files[path.Clean(ref)] = true
		}
	}
}
