package merge

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/pam/pam/bundle"
	"github.com/pam/pam/internal/conversation/catalog"
	"github.com/pam/pam/internal/jsonedit"
	"github.com/pam/pam/internal/memory/lifecycle"
	"github.com/pam/pam/schemas"
)

// A Difference is what a newer bundle has that an older one does not.
type Difference struct {
	Memories                                 []Change
	Relations                                []schemas.Relation
	ConversationsAdded, ConversationsChanged []string
	Embeddings                               []schemas.Embedding
	Assets                                   []string
	// Notes name the files that are no part of the newer bundle.
	Notes []string
	// Withheld counts what the incremental export lacks, once that is written.
	Withheld Withheld

	old, now *part
	// vectors are all of the newer bundle's embeddings.
	vectors []schemas.Embedding
}

// Diff compares two full bundles.
func Diff(ctx context.Context, old, now *bundle.Bundle) (d *Difference, err error) {
	d = &Difference{}
	if d.old, err = readFull(ctx, old); err != nil {
		return nil, err
	}
	if d.now, err = readFull(ctx, now); err != nil {
		return nil, err
	}
	d.Memories, d.Relations = compare(d.old.store, d.now.store), newRelations(d.old.store, d.now.store)
	for _, id := range conversationIDs([]*part{d.now}) {
		switch was, known := d.old.entries[id]; {
		case catalog.Purged(was):
		case catalog.Purged(d.now.entries[id]):
			d.ConversationsChanged = append(d.ConversationsChanged, id)
		case !known:
			d.ConversationsAdded = append(d.ConversationsAdded, id)
		case d.now.holds(id) && !d.sameConversation(id):
			d.ConversationsChanged = append(d.ConversationsChanged, id)
		}
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
	}
	for id, entry := range d.old.entries {
		if catalog.Purged(entry) {
			delete(d.now.entries, id) // Its attachments are then strays, and stay behind too.
		}
	}
	d.Notes = leaveStrays([]*part{d.now}, nil)
	d.Assets = slices.DeleteFunc(slices.Sorted(maps.Keys(d.now.assets)), func(name string) bool {
		return ctx.Err() != nil || sameFile(now, name, old, name)
	})
	was, errWas := old.Embeddings()
	is, errIs := now.Embeddings()
	if err := errors.Join(errWas, errIs, ctx.Err()); err != nil {
		return nil, err
	}
	// A changed memory takes its embedding along, which says that it still fits the text.
	changed := map[string]bool{}
	for _, change := range d.Memories {
		changed[cmp.Or(change.New, change.Old).ID] = true
	}
	had := slices.DeleteFunc(was.Embeddings, func(e schemas.Embedding) bool { return changed[e.MemoryID] })
	d.vectors = is.Embeddings
	d.Embeddings = lacking(had, is.Embeddings, encoded)
	return d, nil
}

func readFull(ctx context.Context, b *bundle.Bundle) (*part, error) {
	p, err := readPart(ctx, b)
	if err == nil && p.isDelta() {
		err = fmt.Errorf("%s is an incremental export; merge it with its base first", b.Path(""))
	}
	return p, err
}

// sameConversation ignores layout, and when each was imported.
func (d *Difference) sameConversation(id string) bool {
	if d.now.hasSameFile(id, d.old) {
		return true
	}
	was, errWas := d.old.conversation(id)
	is, errIs := d.now.conversation(id)
	if errWas != nil || errIs != nil {
		return false
	}
	is.ImportMetadata = was.ImportMetadata
	return slices.Equal(encoded(was), encoded(is))
}

// A Change is a memory that differs between two stores. Old is nil if it was
// added, and New if it is missing.
type Change struct{ Old, New *schemas.Memory }

// Retired reports whether the memory is missing, or has just ceased to hold.
func (c Change) Retired() bool {
	return c.Old != nil && (c.New == nil || !lifecycle.Live(c.New) && c.New.Status != c.Old.Status)
}

// Fields names the top-level fields that differ.
func (c Change) Fields() (names []string) {
	if c.Old == nil || c.New == nil {
		return nil
	}
	was, is := members(c.Old), members(c.New)
	for _, member := range slices.Concat(was, is) {
		if !bytes.Equal(was.Get(member.Name), is.Get(member.Name)) &&
			member.Name != "content_hash" && !slices.Contains(names, member.Name) {
			names = append(names, member.Name)
		}
	}
	return names
}

func members(m *schemas.Memory) jsonedit.Object {
	value := jsontext.Value(encoded(m))
	_ = value.Canonicalize() // It was just encoded.
	object, _ := jsonedit.Parse(value)
	return object
}

// compare does not count a retracted memory as missing, since nothing more can happen to it.
func compare(old, now *schemas.Store) (changes []Change) {
	was, is := lifecycle.ByID(old.Memories), lifecycle.ByID(now.Memories)
	for i := range now.Memories {
		if m := &now.Memories[i]; was[m.ID] == nil || !lifecycle.Same(was[m.ID], m) {
			changes = append(changes, Change{was[m.ID], m})
		}
	}
	for i := range old.Memories {
		if m := &old.Memories[i]; is[m.ID] == nil && m.Status != schemas.StatusRetracted {
			changes = append(changes, Change{Old: m})
		}
	}
	return changes
}

func newRelations(old, now *schemas.Store) []schemas.Relation {
	return lacking(old.Relations, now.Relations, encoded)
}

// newEntries ignores the order of an entry's lists.
func newEntries(old, now *schemas.Store) []schemas.IndexEntry {
	return lacking(old.Conversations, now.Conversations, func(entry schemas.IndexEntry) []byte {
		entry.Tags, entry.DerivedMemories = slices.SortedFunc(slices.Values(entry.Tags), cmp.Compare), nil
		return encoded(entry)
	})
}

// lacking returns the items of now that old does not have.
func lacking[T any](old, now []T, key func(T) []byte) []T {
	had := make(map[string]bool, len(old))
	for _, item := range old {
		had[string(key(item))] = true
	}
	return slices.DeleteFunc(slices.Clone(now), func(item T) bool { return had[string(key(item))] })
}
