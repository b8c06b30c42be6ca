// Package inspect describes a bundle to its owner: as a whole, one memory with
// its history, or one conversation. It holds nothing back, so an export asks it
// only about the memories that were selected to leave.
package inspect

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/pam/pam/bundle"
	"github.com/pam/pam/internal/conversation/catalog"
	"github.com/pam/pam/internal/conversation/transcript"
	"github.com/pam/pam/internal/memory/lifecycle"
	"github.com/pam/pam/internal/query/selection"
	"github.com/pam/pam/internal/text/plain"
	"github.com/pam/pam/schemas"
)

// A View is a bundle with its store read. It is safe for concurrent use.
type View struct {
	Bundle *bundle.Bundle
	Store  *schemas.Store

	now      time.Time
	outdated map[*schemas.Memory]string
	memories map[string]*schemas.Memory
	short    transcript.ShortIDs
	// standIns are the times that undated memories were given. They also turn up
	// elsewhere, as the end of the memory that an undated one replaced.
	standIns map[time.Time]bool
}

// Open reads a bundle's store, and settles which memories hold at a time.
func Open(b *bundle.Bundle, now time.Time) (*View, error) {
	store, err := selection.StoreOf(b)
	if err != nil {
		return nil, err
	}
	return NewView(b, store, now), nil
}

// NewView is Open for a store that has been read.
func NewView(b *bundle.Bundle, store *schemas.Store, now time.Time) *View {
	store = catalog.WithoutPurged(store)
	v := &View{
		Bundle: b, Store: store, now: now, outdated: lifecycle.Outdated(store, now), short: transcript.ShortIDsOf(store),
		memories: make(map[string]*schemas.Memory, len(store.Memories)), standIns: map[time.Time]bool{},
	}
	for i := range store.Memories {
		m := &store.Memories[i]
		v.memories[m.ID] = m
		if m.Metadata.DateUnknown {
			v.standIns[transcript.Time(m.Temporal.CreatedAt)] = true
		}
	}
	return v
}

// Memory returns the one with this very id, or nil.
func (v *View) Memory(id string) *schemas.Memory { return v.memories[id] }

// A Brief is a memory for display: lists, pages and spreadsheets all take their wording from it.
// A time is zero where it is unknown or only a stand-in.
type Brief struct {
	ID      string `json:"id"`
	Address string `json:"-"`
	// Type is the custom type where there is one.
	Type     string         `json:"type"`
	Status   schemas.Status `json:"status"`
	Content  string         `json:"content"`
	Platform string         `json:"platform"`
	Project  string         `json:"project,omitzero"`
	Subject  string         `json:"subject,omitzero"`
	Learned  time.Time      `json:"learned,omitzero"`
	// Marks are what sets it apart from a current memory that may be exported.
	Marks []string `json:"marks"`

	// Outdated is why it does not hold now, and State that reason or else its status, in a word or three.
	Outdated, State string `json:"-"`
	// Author is set where the person wrote it, and Method says how it was learned.
	Author, Method                           string    `json:"-"`
	Confidence                               *float64  `json:"-"`
	Changed, ValidFrom, ValidUntil, LastSeen time.Time `json:"-"`
}

var howLearned = map[schemas.ExtractionMethod]string{
	schemas.MethodInference: "inferred by a model",
	schemas.MethodUserInput: "said by you",
	schemas.MethodAPIExport: "from its export",
	schemas.MethodBrowser:   "read from its web page",
	schemas.MethodManual:    "entered by hand",
}

// Brief describes one of the store's memories.
func (v *View) Brief(m *schemas.Memory) Brief {
	b := Brief{
		ID: m.ID, Address: v.short.Of(m.ID), Type: typeOf(m), Status: statusOf(m), Content: m.Content, Outdated: v.outdated[m],
		Platform: m.Provenance.Platform, Project: m.Metadata.Project, Subject: m.Metadata.Subject,
		Method: howLearned[m.Provenance.ExtractionMethod], Confidence: cmp.Or(m.Confidence.Current, m.Confidence.Initial),
		Learned: transcript.Learned(m), Changed: v.date(m.Temporal.UpdatedAt), LastSeen: v.date(m.Confidence.LastReinforced),
		ValidFrom: v.date(m.Temporal.ValidFrom), ValidUntil: v.date(m.Temporal.ValidUntil),
	}
	b.State, _, _ = strings.Cut(cmp.Or(b.Outdated, string(b.Status)), " by ")
	if lifecycle.Purged(m) {
		b.Marks = []string{"purged"}
	} else if !v.Current(m) {
		b.Marks = []string{b.State}
	}
	if !m.Exportable() {
		b.Marks = append(b.Marks, "private")
	}
	if m.Metadata.Authoritative {
		b.Author = "written by you"
	}
	return b
}

func (v *View) date(at schemas.Timestamp) time.Time {
	if t := transcript.Time(at); !v.standIns[t] {
		return t
	}
	return time.Time{}
}

// Scope words the project that a memory or conversation belongs to, and whom it is about.
func Scope(separator, project, subject string) string {
	return plain.Join(separator, plain.Labelled("project ", project), plain.Labelled("about ", subject))
}

// Current reports whether one of the store's memories is active and true now.
func (v *View) Current(m *schemas.Memory) bool { return m.Active() && v.outdated[m] == "" }

// Memories lists those that pass a filter: the current before the retired, and
// within each by type and the newest first. A project admits only its own.
func (v *View) Memories(filter selection.Filter) []Brief {
	var current, retired []Brief
	for i := range v.Store.Memories {
		switch m := &v.Store.Memories[i]; {
		case lifecycle.IsRename(m), filter.Rejects(m) != "" || filter.Project != "" && !filter.InProject(m.Metadata.Project):
		case v.Current(m):
			current = append(current, v.Brief(m))
		default:
			retired = append(retired, v.Brief(m))
		}
	}
	for _, list := range [][]Brief{current, retired} {
		slices.SortStableFunc(list, func(a, b Brief) int { return cmp.Or(cmp.Compare(a.Type, b.Type), b.Learned.Compare(a.Learned)) })
	}
	return append(current, retired...)
}

func typeOf(m *schemas.Memory) string           { return cmp.Or(m.CustomType, string(m.Type)) }
func statusOf(m *schemas.Memory) schemas.Status { return cmp.Or(m.Status, schemas.StatusActive) }

// mostReaders bounds how many conversations are in memory at once.
const mostReaders = 8

// Unread is what a scan had to pass over.
type Unread struct {
	// Absent counts the conversations that are in the index, but not kept in the bundle.
	Absent int `json:"absent"`
	// Damaged has the error of each that could not be read.
	Damaged []string `json:"damaged"`
}

// Scan reads the wanted conversations, and visits several at a time. One that
// cannot be read does not stop it: the only error is the context's.
func (v *View) Scan(ctx context.Context, wanted func(*schemas.IndexEntry) bool,
	visit func(*schemas.IndexEntry, *schemas.Conversation)) (Unread, error) {
	var (
		unread  Unread
		mu      sync.Mutex
		readers errgroup.Group
	)
	readers.SetLimit(min(runtime.GOMAXPROCS(0), mostReaders))
	for i := range v.Store.Conversations {
		entry := &v.Store.Conversations[i]
		if ctx.Err() != nil || !wanted(entry) {
			continue
		}
		readers.Go(func() error {
			c, err := v.Bundle.Conversation(*entry)
			if err == nil {
				visit(entry, c)
				return nil
			}
			mu.Lock()
			defer mu.Unlock()
			if errors.Is(err, fs.ErrNotExist) {
				unread.Absent++
			} else {
				unread.Damaged = append(unread.Damaged, err.Error())
			}
			return nil
		})
	}
	err := errors.Join(readers.Wait(), ctx.Err())
	slices.Sort(unread.Damaged)
	return unread, err
}
