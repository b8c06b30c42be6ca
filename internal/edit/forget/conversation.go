package forget

import (
	"context"
	"errors"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/pam/pam/internal/conversation/catalog"
	"github.com/pam/pam/internal/conversation/outline"
	"github.com/pam/pam/internal/identity"
	"github.com/pam/pam/internal/memory/lifecycle"
	"github.com/pam/pam/internal/text/plain"
	"github.com/pam/pam/schemas"
)

// ErrOnlyPurged is returned by [Retract] for the id of a conversation.
var ErrOnlyPurged = errors.New("is a conversation, which cannot be retracted, only purged")

// A Conversation is one that was named in a purge.
type Conversation struct {
	ID string `json:"id"`
	// Title is the one that it had. A report that is kept must not repeat it.
	Title string `json:"-"`
	// Memories came from it, and stay.
	Memories []Derived `json:"memories"`
	// Changed is false for one that was purged already.
	Changed bool `json:"changed"`
}

// A Derived is a memory that came from a purged conversation.
type Derived struct {
	ID      string `json:"id"`
	Content string `json:"content"`
}

// An AmbiguityError says that the start of an id fits a conversation and something else.
type AmbiguityError struct {
	Prefix        string
	Memories      []*schemas.Memory
	Conversations []schemas.IndexEntry
}

func (e *AmbiguityError) Error() string {
	fits := plain.Count(len(e.Conversations), "conversation")
	if len(e.Memories) > 0 {
		fits = plain.Count(len(e.Memories), "memory") + " and " + fits
	}
	return fmt.Sprintf("the ids of %s begin with %s", fits, plain.Quote(e.Prefix))
}

// find returns the one memory or conversation that a prefix picks out. A whole id outranks the start of a longer one.
func find(store *schemas.Store, prefix string) (*schemas.Memory, *schemas.IndexEntry, error) {
	m, err := lifecycle.FindByPrefix(store, prefix)
	if err == nil && m.ID == prefix {
		return m, nil, nil
	}
	several := &AmbiguityError{Prefix: prefix}
	var entry *schemas.IndexEntry
	for i, candidate := range store.Conversations {
		if candidate.ID == prefix {
			return nil, &store.Conversations[i], nil
		}
		if prefix != "" && strings.HasPrefix(candidate.ID, prefix) {
			entry = &store.Conversations[i]
			several.Conversations = append(several.Conversations, candidate)
		}
	}
	if entry == nil {
		return m, nil, err
	}
	several.Memories = []*schemas.Memory{m}
	if unclear, ok := errors.AsType[*lifecycle.PrefixError](err); ok {
		several.Memories = unclear.Matches
	}
	if len(several.Memories)+len(several.Conversations) > 1 {
		return nil, nil, several
	}
	return nil, entry, nil
}

// assetRef finds the attachments of a conversation that is no longer JSON.
var assetRef = regexp.MustCompile(`assets/[^"\\]+`)

// removeConversations removes every file of the conversations, and the attachments that nothing else refers to.
func (p *purger) removeConversations(ctx context.Context, entries []*schemas.IndexEntry) error {
	if len(entries) == 0 {
		return nil
	}
	named, files, attached := map[string]bool{}, map[string]bool{}, map[string]bool{}
	for _, entry := range entries {
		named[entry.ID] = true
		if file := entry.File(); file != "" && p.Has(file) {
			files[path.Clean(file)] = true
		}
	}
	// A copy that the index does not list, such as a sync conflict, goes too.
	err := p.eachOutline(ctx, func(name string, c *outline.Outline) {
		if !named[c.ID] {
			delete(files, name) // The index is wrong about this file.
			return
		}
		files[name] = true
		for _, ref := range c.Assets {
			attached[path.Clean(ref)] = true
		}
	}, func(place string) {
		if files[place] {
			p.Left.Damaged = append(p.Left.Damaged, place)
		}
	})
	if err != nil {
		return err
	}
	for _, name := range p.Left.Damaged {
		text, _ := p.ReadFile(name) // What cannot be read names nothing, and is reported.
		for _, ref := range assetRef.FindAll(text, -1) {
			attached[string(ref)] = true
		}
	}
	for name := range files {
		delete(p.outlines, name)
		if err := p.Remove(name); err != nil {
			return err
		}
	}
	for _, entry := range entries {
		if entry.File() == "" && entry.Storage != nil {
			p.leaveUnsearched(entry.Storage.Ref)
		}
		for _, m := range derivedFrom(p.store, entry) {
			catalog.DropTitle(m, entry.Title)
		}
		*entry = catalog.Tombstone(*entry)
	}
	return p.removeAttachments(ctx, attached)
}

// removeAttachments also removes the versions of a file that merges have set aside.
func (p *purger) removeAttachments(ctx context.Context, attached map[string]bool) error {
	if len(attached) == 0 {
		return nil
	}
	needed, err := p.neededAssets(ctx)
	if err != nil {
		return err
	}
	stem := func(name string) string { return path.Dir(name) + "/" + identity.DocumentName(name) + path.Ext(name) }
	stems := map[string]bool{}
	for name := range attached {
		stems[stem(name)] = true
	}
	for _, name := range slices.Clone(p.Names()) {
		switch {
		case !stems[stem(name)]:
		case needed[name] || !strings.HasPrefix(name, "assets/"):
			p.Left.Attachments = append(p.Left.Attachments, name)
		default:
			p.Erased.Attachments++
			if err := p.Remove(name); err != nil {
				return err
			}
		}
	}
	return nil
}

// derivedFrom returns the memories that came from a conversation and still have their text.
func derivedFrom(store *schemas.Store, entry *schemas.IndexEntry) (found []*schemas.Memory) {
	saidThere := func(origin lifecycle.Origin) bool { return origin.ConversationRef == entry.ID }
	for i := range store.Memories {
		m := &store.Memories[i]
		derived := m.Provenance.ConversationRef == entry.ID || slices.Contains(entry.DerivedMemories, m.ID)
		if (derived || slices.ContainsFunc(lifecycle.Origins(m), saidThere)) && !lifecycle.Purged(m) {
			found = append(found, m)
		}
	}
	return found
}
