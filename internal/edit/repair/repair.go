// Package repair records hand edits as verdicts, and recomputes what a store derives from its own content.
package repair

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/pam/pam/bundle"
	"github.com/pam/pam/internal/conversation/catalog"
	"github.com/pam/pam/internal/conversation/thread"
	"github.com/pam/pam/internal/identity"
	"github.com/pam/pam/internal/memory/lifecycle"
	"github.com/pam/pam/internal/text/plain"
	"github.com/pam/pam/schemas"
)

// A Change is one value of the store that was stale. An empty Old was absent.
type Change struct {
	Pointer string `json:"pointer"`
	Old     string `json:"old"`
	New     string `json:"new"`
}

// WasAFault reports whether the old value made the bundle invalid. One that was absent, or is only advice, did not.
func WasAFault(c Change) bool {
	return c.Old != "" && !slices.Contains([]string{"created_at", "updated_at", "tags", "derived_memories"}, path.Base(c.Pointer))
}

// An Edit is a memory or a conversation that was changed by hand. It holds none of the words.
type Edit struct {
	// Kind is "memory" or "conversation".
	Kind string `json:"kind"`
	ID   string `json:"id"`
	// Aspects names what was changed.
	Aspects []string `json:"aspects"`
}

const memoryKind, conversationKind = "memory", "conversation"

// A Result says what Fix did.
type Result struct {
	Changes []Change `json:"changes"`
	Edits   []Edit   `json:"edits"`
	// Damaged are the errors of the conversations that could not be read.
	Damaged []error `json:"-"`
	// Valid is for the caller to set, once it has validated the repaired bundle.
	Valid bool `json:"valid"`
}

// EditedConversations reports whether Fix has staged any conversation, with which the store must then agree.
func (r *Result) EditedConversations() bool {
	return slices.ContainsFunc(r.Edits, func(e Edit) bool { return e.Kind == conversationKind })
}

// Sentences tells what was found in a bundle, for a command whose purpose is another.
func (r *Result) Sentences(bundlePath string) (sentences []string) {
	if len(r.Changes) > 0 {
		// The last change is the checksum, wherever a memory was edited.
		sentences = append(sentences, fmt.Sprintf("%s was changed after it was last written, and %s had to be recomputed, such as %s",
			bundlePath, plain.Count(len(r.Changes), "stale value"), r.Changes[len(r.Changes)-1].Pointer))
	}
	if len(r.Edits) > 0 {
		sentences = append(sentences, fmt.Sprintf("recorded %s in %s, which no import or merge will undo, such as that of the %s %s",
			plain.Count(len(r.Edits), "hand edit"), bundlePath, r.Edits[0].Kind, plain.ShortID(r.Edits[0].ID)))
	}
	if len(r.Damaged) > 0 {
		sentences = append(sentences,
			fmt.Sprintf("%s could not be read, such as %v", plain.Count(len(r.Damaged), "conversation"), r.Damaged[0]))
	}
	return sentences
}

func (r *Result) compare(pointer, old, now string) {
	if old != now {
		r.Changes = append(r.Changes, Change{pointer, old, now})
	}
}

// Fix records the hand edits in a bundle, and gives its store fresh content hashes, index fields and links. It stages
// the conversations that were edited, but not the store. It reports a stale integrity block too, which writing the store renews.
func Fix(ctx context.Context, w *bundle.Writer, store *schemas.Store) (*Result, error) {
	result := &Result{}
	if err := result.fixIndex(ctx, w, store); err != nil {
		return nil, err
	}
	asFound, err := identity.Checksum(store.Memories)
	if err != nil {
		return nil, err
	}
	stored := cmp.Or(store.Integrity, &schemas.Integrity{})
	touched := asFound != stored.Checksum && !hashedOtherwise(store)
	changesBefore, editsBefore := len(result.Changes), len(result.Edits)
	// The embeddings of a lone store or an incremental export may well be elsewhere.
	lostEmbeddings := !w.Has(bundle.EmbeddingsFile) && !w.Lone() && store.ExportType != schemas.ExportIncremental
	for i := range store.Memories {
		m := &store.Memories[i]
		at, oldHash := fmt.Sprintf("/memories/%d/", i), m.ContentHash
		if aspects := lifecycle.NoticeEdit(m, touched, w.Now()); aspects != nil {
			result.Edits = append(result.Edits, Edit{memoryKind, m.ID, aspects})
		}
		result.compare(at+"content_hash", oldHash, m.ContentHash)
		if lostEmbeddings {
			result.compare(at+"embedding_ref", m.EmbeddingRef, "")
			m.EmbeddingRef = ""
		}
	}
	if len(result.Edits) > editsBefore {
		lifecycle.SpreadEdits(store)
	}
	repaired := asFound
	if len(result.Changes) > changesBefore || len(result.Edits) > editsBefore {
		if repaired, err = identity.Checksum(store.Memories); err != nil {
			return nil, err
		}
	}
	oldTotal := ""
	if store.Integrity != nil {
		oldTotal = countText(&stored.TotalMemories)
	}
	result.compare("/integrity/total_memories", oldTotal, strconv.Itoa(len(store.Memories)))
	// Recording an edit that an earlier release has sealed changes a checksum that was not stale.
	if asFound != stored.Checksum || len(result.Changes) > changesBefore {
		result.compare("/integrity/checksum", stored.Checksum, repaired)
	}
	return result, nil
}

func (r *Result) fixIndex(ctx context.Context, w *bundle.Writer, store *schemas.Store) error {
	before := slices.Clone(store.Conversations)
	catalog.Link(store)
	failures, edited, now := make([]error, len(before)), make([][]string, len(before)), w.Now()
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i := 0; i < len(before) && ctx.Err() == nil; i++ {
		group.Go(func() error {
			conversation, err := w.Conversation(before[i])
			failures[i] = err
			if err == nil && conversation.ID == before[i].ID {
				edited[i] = thread.Notice(conversation, before[i], now)
				catalog.Describe(&store.Conversations[i], conversation)
				if edited[i] != nil {
					return w.WriteConversation(before[i].File(), conversation)
				}
				restoreEqualFields(&store.Conversations[i], before[i])
			}
			return nil
		})
	}
	if err := cmp.Or(group.Wait(), ctx.Err()); err != nil {
		return err
	}
	for i, old := range before {
		switch err := failures[i]; {
		case errors.Is(err, bundle.ErrMalformed):
			r.Damaged = append(r.Damaged, err)
		case err != nil && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, bundle.ErrOutside):
			return err
		}
		if edited[i] != nil {
			r.Edits = append(r.Edits, Edit{conversationKind, old.ID, edited[i]})
		}
		entry := &store.Conversations[i]
		at := fmt.Sprintf("/conversations_index/%d/", i)
		r.compare(at+"platform", old.Platform, entry.Platform)
		r.compare(at+"title", old.Title, entry.Title)
		r.compare(at+"message_count", countText(old.MessageCount), countText(entry.MessageCount))
		r.compare(at+"temporal/created_at", string(old.Temporal.CreatedAt), string(entry.Temporal.CreatedAt))
		r.compare(at+"temporal/updated_at", string(old.Temporal.UpdatedAt), string(entry.Temporal.UpdatedAt))
		r.compare(at+"tags", strings.Join(old.Tags, ", "), strings.Join(entry.Tags, ", "))
		r.compare(at+"derived_memories", strings.Join(old.DerivedMemories, ", "), strings.Join(entry.DerivedMemories, ", "))
	}
	return nil
}

// restoreEqualFields undoes what Describe did to fields that were not wrong: an
// optional one that either side leaves out, or the same instant in other words.
func restoreEqualFields(entry *schemas.IndexEntry, old schemas.IndexEntry) {
	if old.Title == "" || entry.Title == "" {
		entry.Title = old.Title
	}
	if old.MessageCount == nil {
		entry.MessageCount = nil
	}
	if len(old.Tags) == 0 {
		entry.Tags = nil
	}
	if entry.Temporal.CreatedAt.Compare(old.Temporal.CreatedAt) == 0 {
		entry.Temporal.CreatedAt = old.Temporal.CreatedAt
	}
	if was, is := old.Temporal.UpdatedAt, entry.Temporal.UpdatedAt; was == "" || is == "" || is.Compare(was) == 0 {
		entry.Temporal.UpdatedAt = was
	}
}

func countText(count *schemas.Integer) string {
	if count == nil {
		return ""
	}
	return strconv.FormatInt(int64(*count), 10)
}

// hashedOtherwise reports whether so many content hashes are wrong that a tool must have written them so, and nobody edited the texts.
func hashedOtherwise(store *schemas.Store) bool {
	wrong := 0
	for _, m := range store.Memories {
		if m.ContentHash != schemas.ContentHash(m.Content) {
			wrong++
		}
	}
	return wrong > max(2, len(store.Memories)/2)
}
