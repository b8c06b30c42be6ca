package page

import (
	"context"
	"errors"
	"strings"
	"sync/atomic"

	"github.com/pam/pam/internal/query/index"
	"github.com/pam/pam/internal/query/inspect"
	"github.com/pam/pam/internal/query/search"
	"github.com/pam/pam/internal/query/viewer"
	"github.com/pam/pam/schemas"
)

// searches is what the server keeps from one search to the next.
type searches struct {
	finder   search.Finder
	progress atomic.Pointer[searchProgress]
}

type searchProgress struct {
	Stage search.Stage `json:"stage"`
	Done  int64        `json:"done"`
	Total int64        `json:"total"`
}

type searchResult struct {
	question listQuestion
	whole    listPage
}

func (s *searches) prepare(noCache bool) {
	s.finder.NoCache = noCache
	s.finder.Texts = searchedTexts
	s.finder.Progress = func(stage search.Stage, done, total int64) { s.progress.Store(&searchProgress{stage, done, total}) }
}

// emphasis is the Markdown that may stand within a phrase, and that the page does not show.
var emphasis = strings.NewReplacer("**", "", "`", "")

// searchedTexts returns what the page shows of a message that is not folded away as the assistant's own work.
func searchedTexts(view *inspect.View, m *schemas.Message) (texts []string) {
	if !m.Visible() {
		return nil
	}
	text := m.Text()
	if shown := emphasis.Replace(text); len(shown) < len(text) {
		texts = append(texts, shown)
	}
	texts = append(texts, text)
	for _, file := range m.Attachments {
		if file.Ref != "" && file.Type != "image" {
			texts = append(texts, index.FileText(view.Bundle, file.Ref))
		}
	}
	return texts
}

// A listQuestion picks conversations. A field that is empty picks all.
type listQuestion struct {
	Text     string `json:"text"`
	Platform string `json:"platform"`
	Project  string `json:"project"`
	Month    string `json:"month"`
}

type listRequest struct {
	listQuestion
	From uint32 `json:"from"`
}

type listPage struct {
	Total int        `json:"total"`
	Items []listItem `json:"items"`
	// Partial is whether there may be more than Total, and Damaged counts the conversations that could not be searched.
	Partial bool `json:"partial,omitzero"`
	Damaged int  `json:"damaged,omitzero"`
}

type listItem struct {
	*viewer.Listing
	Message string `json:"message,omitempty"`
	Excerpt string `json:"excerpt,omitempty"`
}

// conversations returns a page of the list: the newest first, or the best first where there is a text to search for.
func (s *Server) conversations(ctx context.Context, view *storeView, in listRequest) (listPage, error) {
	result := view.lastSearch.Load()
	if in.From == 0 || result == nil || result.question != in.listQuestion {
		whole, err := s.searches.list(ctx, view, in.listQuestion)
		if err != nil {
			return whole, err
		}
		result = &searchResult{in.listQuestion, whole}
		view.lastSearch.Store(result)
	}
	page := result.whole
	page.Total = len(page.Items)
	page.Items = page.Items[min(int64(in.From), int64(page.Total)):]
	page.Items = page.Items[:min(len(page.Items), viewer.PageSize)]
	return page, nil
}

func (s *searches) list(ctx context.Context, view *storeView, q listQuestion) (whole listPage, err error) {
	defer s.progress.Store(nil)
	var projects map[string]string
	if q.Project != "" {
		if projects, err = s.finder.Projects(ctx, view.View); err != nil {
			return whole, err
		}
	}
	for _, l := range view.listings() {
		inMonth := q.Month == "" || l.Started.Format("2006-01") == q.Month
		if inMonth && (q.Platform == "" || l.Platform == q.Platform) && projects[l.ID] == q.Project {
			whole.Items = append(whole.Items, listItem{Listing: l})
		}
	}
	if q.Text == "" {
		return whole, nil
	}
	return s.narrow(ctx, view, whole, q.Text)
}

// narrow keeps those of a list that hold a text.
func (s *searches) narrow(ctx context.Context, view *storeView, all listPage, text string) (listPage, error) {
	ids, byID := make([]string, len(all.Items)), make(map[string]*viewer.Listing, len(all.Items))
	for i, item := range all.Items {
		ids[i] = item.ID
		byID[item.ID] = item.Listing
	}
	findings, err := s.finder.Find(ctx, view.View, text, ids)
	if errors.Is(err, search.ErrEmptyQuery) {
		return all, nil
	} else if err != nil {
		return listPage{}, err
	}
	hits := listPage{Partial: findings.Partial, Damaged: findings.Damaged}
	for _, found := range findings.Found {
		hits.Items = append(hits.Items, listItem{byID[found.ID], found.Message, found.Excerpt})
	}
	return hits, nil
}

// searching says how far a search has come. It is nil when none is under way.
func (s *Server) searching(context.Context, none) (*searchProgress, error) {
	return s.searches.progress.Load(), nil
}
