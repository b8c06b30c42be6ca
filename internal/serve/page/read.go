package page

import (
	"context"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/pam/pam/bundle"
	"github.com/pam/pam/internal/query/index"
	"github.com/pam/pam/internal/query/inspect"
	"github.com/pam/pam/internal/query/search"
	"github.com/pam/pam/internal/query/viewer"
	"github.com/pam/pam/internal/serve/moving"
	"github.com/pam/pam/internal/text/plain"
	"github.com/pam/pam/schemas"
	"github.com/pam/pam/vault"
)

// servePage sends the front end, which holds none of the bundle.
func servePage() http.Handler {
	page := viewer.NewPage(viewer.Live)
	return http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Security-Policy", page.Policy+"; frame-ancestors 'none'")
		w.Header().Set("Content-Type", "text/html; charset=utf-8")
		_, _ = io.WriteString(w, page.Head+page.Tail) // A browser that has left needs no answer.
	})
}

// A viewCache keeps what has been worked out from the latest state of the bundle.
type viewCache struct {
	mu     sync.Mutex
	of     *bundle.Bundle
	latest *storeView
}

// drop makes room for the store that a change is about to read.
func (c *viewCache) drop() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.of, c.latest = nil, nil
}

// A storeView is a state of the bundle with its store read. It may be used while a snapshot of that state is open.
type storeView struct {
	*inspect.View
	// listings has every conversation, the newest first.
	listings func() []*viewer.Listing
	// lastSearch spares the later pages of a result another search.
	lastSearch atomic.Pointer[searchResult]
}

func (s *Server) view(snapshot *vault.Snapshot) (*storeView, error) {
	s.views.mu.Lock()
	defer s.views.mu.Unlock()
	if s.views.of == snapshot.Bundle() {
		return s.views.latest, nil
	}
	s.views.of, s.views.latest = nil, nil // Two stores need not be held at once.
	view, err := inspect.Open(snapshot.Bundle(), s.options.Vault.Now())
	if err != nil {
		return nil, err
	}
	s.views.of = snapshot.Bundle()
	s.views.latest = &storeView{View: view, listings: sync.OnceValue(func() []*viewer.Listing { return newestFirst(view) })}
	return s.views.latest, nil
}

// viewing is [reading] for a function that needs the store.
func viewing[In, Out any](s *Server, f func(context.Context, *storeView, In) (Out, error)) http.Handler {
	return reading(s, func(ctx context.Context, snapshot *vault.Snapshot, in In) (out Out, err error) {
		view, err := s.view(snapshot)
		if err != nil {
			return out, err
		}
		return f(ctx, view, in)
	})
}

func newestFirst(view *inspect.View) []*viewer.Listing {
	listings := make([]*viewer.Listing, len(view.Store.Conversations))
	for i, entry := range view.Store.Conversations {
		listings[i] = new(viewer.ListingOf(view, entry))
	}
	slices.SortStableFunc(listings, func(a, b *viewer.Listing) int { return b.Started.Compare(a.Started) })
	return listings
}

// nullWithoutBundle is for the page's first call, to which the lack of a bundle is an answer and no failure.
func (s *Server) nullWithoutBundle(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if s.hasBundle() {
			next.ServeHTTP(w, r)
		} else {
			s.reply(w, nil, nil)
		}
	})
}

// overview is made from the store alone, so that it shows at once however many conversations there are.
func (s *Server) overview(_ context.Context, view *storeView, _ none) (viewer.Overview, error) {
	overview := viewer.NewOverview(view.View, inspect.Part{})
	overview.Bundle = plain.ShellWord(s.options.Path)
	return overview, nil
}

// warnings is a call of its own, since checking a signature reads every file.
func (s *Server) warnings(ctx context.Context, snapshot *vault.Snapshot, _ none) ([]string, error) {
	warnings := snapshot.Warnings(ctx)
	for _, copied := range snapshot.Conflicts() {
		warnings = append(warnings, copied+moving.Conflicted+`; "pam merge" takes it in`)
	}
	return warnings, nil
}

func (s *Server) memories(_ context.Context, view *storeView, _ none) ([]viewer.Memory, error) {
	return viewer.AllMemories(view.View), nil
}

// projects names those by which conversations can be filtered. Only a conversation's own file says which it is in.
// So until a search has had a large bundle indexed, the projects of its memories stand in.
func (s *Server) projects(ctx context.Context, view *storeView, _ none) ([]string, error) {
	defer s.searches.progress.Store(nil)
	var names []string
	if len(view.Store.Conversations) <= search.FewConversations || s.searches.finder.Indexed() {
		projects, err := s.searches.finder.Projects(ctx, view.View)
		if err != nil {
			return nil, err
		}
		names = slices.Collect(maps.Values(projects))
	} else {
		for i := range view.Store.Memories {
			names = append(names, view.Store.Memories[i].Metadata.Project)
		}
	}
	slices.Sort(names)
	return slices.DeleteFunc(slices.Compact(names), func(name string) bool { return name == "" }), nil
}

type conversationRequest struct {
	ID string `json:"id"`
}

func (s *Server) conversation(_ context.Context, view *storeView, in conversationRequest) (viewer.Dialogue, error) {
	at := slices.IndexFunc(view.Store.Conversations, func(entry schemas.IndexEntry) bool { return entry.ID == in.ID })
	if at < 0 {
		return viewer.Dialogue{}, fmt.Errorf("conversation %s: %w", plain.Quote(in.ID), fs.ErrNotExist)
	}
	c, err := view.Bundle.Conversation(view.Store.Conversations[at])
	if err != nil {
		return viewer.Dialogue{}, err
	}
	picture := func(file schemas.Attachment) (string, error) { return pictureRef(view.Bundle, file), nil }
	pasted := func(file schemas.Attachment) string { return index.FileText(view.Bundle, file.Ref) }
	dialogue := viewer.NewDialogue(c)
	err = dialogue.ShowFiles(picture, pasted)
	dialogue.OfferDownloads(func(ref string) bool { return hasAsset(view.Bundle, ref) })
	return dialogue, err
}
