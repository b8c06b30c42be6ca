// Package forget retracts a bundle's memories and, on request, erases them or whole conversations from all its files.
package forget

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/pam/pam/bundle"
	"github.com/pam/pam/internal/conversation/catalog"
	"github.com/pam/pam/internal/memory/lifecycle"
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
