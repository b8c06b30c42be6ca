package vault

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"sync"
	"sync/atomic"
	"time"

	"github.com/pam/pam/bundle"
	"github.com/pam/pam/exporters"
	"github.com/pam/pam/internal/memory/lifecycle"
	"github.com/pam/pam/internal/query/inspect"
	"github.com/pam/pam/internal/query/recall"
	"github.com/pam/pam/internal/query/search"
	"github.com/pam/pam/internal/query/selection"
	"github.com/pam/pam/internal/release"
	"github.com/pam/pam/internal/text/plain"
	"github.com/pam/pam/schemas"
)

// A Snapshot is one state of a bundle, and is safe for concurrent use. It never
// shows a later state: what it returns are copies, and reading a conversation
// that a later commit has replaced fails with [bundle.ErrChanged].
type Snapshot struct {
	*reading
	closed sync.Once
}

// A reading is an open bundle, which the snapshots of one state share.
type reading struct {
	bundle *bundle.Bundle
	owner  io.Closer
	users  atomic.Int32
	index  *sharedIndex
	now    func() time.Time
	// unshare lets go of the decoded store.
	unshare func()
	// selections are kept for the next recall.
	selections recall.State
	// These are worked out when they are first needed.
	view    func() (*inspect.View, error)
	state   func() (storeState, error)
	version func() (string, error)
}

func newSnapshot(b *bundle.Bundle, owner io.Closer, index *sharedIndex, now func() time.Time) *Snapshot {
	r := &reading{bundle: b, owner: owner, index: index.share(), now: now, unshare: selection.Share(b), selections: recall.State{Bundle: b}}
	r.view = sync.OnceValues(func() (*inspect.View, error) { return inspect.Open(b, now()) })
	r.state = sync.OnceValues(func() (storeState, error) { return readState(b) })
	r.version = sync.OnceValues(func() (string, error) { return readVersion(b) })
	return r.share()
}

func (r *reading) share() *Snapshot {
	r.users.Add(1)
	return &Snapshot{reading: r}
}

// Close releases the snapshot. It may be called twice.
func (s *Snapshot) Close() {
	s.closed.Do(func() {
		if s.users.Add(-1) == 0 {
			s.unshare()
			s.index.release()
			_ = s.owner.Close() // It was only read.
		}
	})
}

// Bundle returns the snapshot's files, as packages validate and sign take them. The caller must not close it.
func (s *Snapshot) Bundle() *bundle.Bundle { return s.bundle }

// Version names this state of the bundle, for [Tx.Require].
func (s *Snapshot) Version() string {
	version, _ := s.version() // The store is at hand, so reading it cannot fail.
	return version
}

// Warnings says what a reader should know before trusting the bundle, such as that its signature fails.
func (s *Snapshot) Warnings(ctx context.Context) []string {
	state, _ := s.state()
	warnings := state.signatureWarnings(ctx, s.bundle)
	if release.OtherMajor(state.schemaVersion) {
		warnings = append(warnings, fmt.Sprintf("%s has schema_version %s, and is read as %s, in which its fields may mean something else",
			s.bundle.Path(state.name), plain.Quote(state.schemaVersion), schemas.Version))
	}
	return warnings
}

// checkVersion is for a bundle whose content is about to be written into another.
func (s *Snapshot) checkVersion(ctx context.Context) error {
	state, _ := s.state()
	return state.checkVersion(ctx, s.bundle)
}

// Conflicts lists the paths of the copies that a sync tool has set aside. Their
// changes are not in the bundle until [Tx.Merge] has taken them in.
func (s *Snapshot) Conflicts() []string {
	state, _ := s.state()
	return conflictedCopies(s.bundle, state.name)
}

// A Filter picks memories. Each list is met by any of its entries, in any letter
// case. The zero value picks all, retired and private ones too.
type Filter struct {
	// Types are memory types or custom types.
	Types, Tags, Platforms []string
	// Project picks the memories that are confined to it.
	Project string
	// Since picks what was said or changed at or after it.
	Since time.Time
	// MinConfidence does not apply to memories that have no score.
	MinConfidence float64
	// Audience is empty, or "work" for only what is about work or the style of answers and shows
	// no sign of anything else. No conversation passes it.
	Audience string
	// Without leaves out memories by topic: work, style, personal, health, money, beliefs, intimate,
	// legal, or sensitive for the last five. Topics are guessed, unless the person has tagged a memory with one.
	Without []string
	// Not leaves out the memories with these ids, or starts of ids, and all with the same text. Each must name one memory.
	Not []string
	// Visibility keeps memories that are private, shared or public. One that names none is private.
	Visibility []string
}

func (f Filter) selection() selection.Filter { return selection.Choices(f).Filter() }

// Memories returns those that pass the filter, the current before the retired.
func (s *Snapshot) Memories(filter Filter) (memories []schemas.Memory, err error) {
	view, err := s.view()
	if err != nil {
		return nil, err
	}
	resolved, err := filter.selection().Resolve(view.Store)
	if err != nil {
		return nil, err
	}
	for _, listed := range view.Memories(resolved) {
		memories = append(memories, clone(view.Memory(listed.ID)))
	}
	return memories, nil
}

// Memory returns the one with this id, or start of an id. The error may be an [*IDError].
func (s *Snapshot) Memory(id string) (schemas.Memory, error) {
	view, err := s.view()
	if err != nil {
		return schemas.Memory{}, err
	}
	m, err := lifecycle.FindByPrefix(view.Store, id)
	if err != nil {
		return schemas.Memory{}, detached(err)
	}
	return clone(m), nil
}

// ConversationIDs lists the conversations in the order of the index.
func (s *Snapshot) ConversationIDs() (ids []string, err error) {
	view, err := s.view()
	if err != nil {
		return nil, err
	}
	for _, entry := range view.Store.Conversations {
		ids = append(ids, entry.ID)
	}
	return ids, nil
}

// Conversation reads the one with this id. The error is [fs.ErrNotExist] if the bundle does not hold it.
func (s *Snapshot) Conversation(id string) (*schemas.Conversation, error) {
	view, err := s.view()
	if err != nil {
		return nil, err
	}
	for _, entry := range view.Store.Conversations {
		if entry.ID == id {
			return s.bundle.Conversation(entry)
		}
	}
	return nil, fmt.Errorf("conversation %q: %w", id, fs.ErrNotExist)
}

// A Hit is a memory, a message or a conversation's title that holds the words searched for.
type Hit struct {
	// ID is that of the memory, message or conversation. ConversationID is empty for a memory.
	ID, ConversationID string
	// Excerpt is the text around the words.
	Excerpt string
}

// Search returns the best hits for a query, at most limit of them. A hit holds every
// word, in any letter case and with or without accents, and words in double quotes
// stand together. If some conversations could not be read, there are hits and an error.
func (s *Snapshot) Search(ctx context.Context, query string, filter Filter, limit int) (hits []Hit, err error) {
	view, errView := s.view()
	parsed, errQuery := search.Parse(query)
	if err := cmp.Or(errView, errQuery); err != nil {
		return nil, err
	} else if limit <= 0 {
		return nil, errors.New("the limit must be above 0")
	}
	result, err := search.Run(ctx, view, parsed, search.Options{Filter: filter.selection(), Limit: limit})
	if err != nil {
		return nil, err
	}
	for _, hit := range result.Hits {
		hits = append(hits, Hit{ID: hit.ID, ConversationID: hit.ConversationID, Excerpt: hit.Text})
	}
	if damaged := result.Unread.Damaged; len(damaged) > 0 {
		err = fmt.Errorf("%s not searched, such as %s", plain.Count(len(damaged), "conversation"), damaged[0])
	}
	return hits, err
}

// Export writes what may leave in the form of a target, as [exporters.Export]
// describes. A target of several files is written with [Tx.Export].
func (s *Snapshot) Export(ctx context.Context, target string, options exporters.Options) (*exporters.Report, error) {
	if options.Now.IsZero() {
		options.Now = s.now()
	}
	return exporters.Export(ctx, s.bundle, target, options)
}
