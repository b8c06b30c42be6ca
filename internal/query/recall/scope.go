package recall

import (
	"fmt"
	"sync"
	"time"

	"github.com/pam/pam/bundle"
	"github.com/pam/pam/internal/conversation/catalog"
	"github.com/pam/pam/internal/query/selection"
	"github.com/pam/pam/schemas"
)

// A State is one state of a bundle, with the selections that have been made of it. It is safe for concurrent use.
type State struct {
	Bundle *bundle.Bundle

	mu sync.Mutex
	// store is the one that the index follows, and from which every scope is selected.
	store  *schemas.Store
	scopes map[string]*scope

	embedded memoryVectors
}

// A scope is what may leave under one filter. Nothing in it changes once it is made.
type scope struct {
	*selection.Selection
	// memories has the selected memories by id. That of a joined sentence gives the memory that it leaves in.
	memories map[string]*schemas.Memory
	// entries has the conversations that pass the filter, their projects aside, and documents the memories that name a file.
	entries   map[string]*schemas.IndexEntry
	documents map[string]*schemas.Memory
	screen    func() *selection.Screen
	until     time.Time
}

const (
	// mostScopes bounds the memory that is spent on filters which are no longer asked for.
	mostScopes = 3
	// scopeLife bounds how late a guess that depends on the date is made again.
	scopeLife = time.Hour
)

func isDocument(m *schemas.Memory) bool { return len(catalog.MemoryAssets(m)) > 0 }

func (s *State) scope(o Options) (*scope, error) {
	filter := o.Filter
	filter.AllProjects = filter.AllProjects || o.OtherProjects
	key := fmt.Sprintf("%#v %t", filter, o.KeepOutdated)

	s.mu.Lock()
	defer s.mu.Unlock()
	if kept := s.scopes[key]; kept != nil && !o.Now.Before(kept.Now) && o.Now.Before(kept.until) {
		return kept, nil
	}
	if s.store == nil {
		store, err := selection.StoreOf(s.Bundle)
		if err != nil {
			return nil, err
		}
		// The text of a document's memory is only the name of a file.
		s.store = catalog.WithoutPurged(selection.Prepared(store, isDocument, o.Now))
	}
	to := selection.Receiver{ShowsDates: true, TakesOutdated: o.KeepOutdated}
	selected, err := selection.For(s.Bundle, s.store, filter, o.Now, to)
	if err != nil {
		return nil, err
	}
	if s.scopes == nil || len(s.scopes) >= mostScopes {
		s.scopes = map[string]*scope{}
	}
	s.scopes[key] = newScope(selected)
	return s.scopes[key], nil
}

func newScope(selected *selection.Selection) *scope {
	s := &scope{
		Selection: selected, memories: selected.ByID(), screen: sync.OnceValue(selected.Screen), until: selected.Now.Add(scopeLife),
		entries: map[string]*schemas.IndexEntry{}, documents: map[string]*schemas.Memory{},
	}
	for _, m := range s.Memories {
		if isDocument(m) {
			s.documents[m.ID] = m
		}
	}
	admits := s.AdmitsEntries()
	for i := range s.Store.Conversations {
		if entry := &s.Store.Conversations[i]; admits(*entry) {
			s.entries[entry.ID] = entry
		}
	}
	for i := range s.Store.Memories {
		s.endAt(s.Store.Memories[i].Temporal.ValidFrom)
		s.endAt(s.Store.Memories[i].Temporal.ValidUntil)
	}
	return s
}

// endAt has the selection made again at a time when a memory starts or stops being true.
func (s *scope) endAt(stamp schemas.Timestamp) {
	if stamp == "" {
		return
	}
	if at, err := stamp.Time(); err == nil && at.After(s.Now) && at.Before(s.until) {
		s.until = at
	}
}
