// Package recall answers a question with what an assistant should be told of a bundle.
//
// The index only names candidates. Whether one may leave is decided by package selection, and its text is read from the bundle.
package recall

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/pam/pam/internal/query/index"
	"github.com/pam/pam/internal/query/selection"
	"github.com/pam/pam/internal/text/plain"
	"github.com/pam/pam/internal/wording/terms"
)

const (
	// DefaultBudget is in tokens.
	DefaultBudget = 8000
	// LeastBudget has room to say that nothing fits.
	LeastBudget = 50
	// DefaultLimit bounds each list of matches.
	DefaultLimit = 10

	// mostCandidates bounds the search for passages that may leave, where nearly all that match are withheld.
	mostCandidates = 2000
)

// Options say what may be recalled, and how much. Package vault describes them.
type Options struct {
	Filter                                    selection.Filter
	OtherProjects, KeepOutdated, MemoriesOnly bool
	Limit, Budget                             int
	Now                                       time.Time
	Progress                                  func(done, total int64)
	Embedder                                  *Embedder
}

func (o Options) check() error {
	switch {
	case o.Limit < 0:
		return errors.New("the limit must be above 0")
	case o.Budget != 0 && o.Budget < LeastBudget:
		return fmt.Errorf("the budget must be at least %d tokens", LeastBudget)
	}
	return o.Filter.CheckProjects(o.OtherProjects)
}

// A Finder answers questions about the states of one bundle, and keeps their index. The zero value is ready for concurrent use.
type Finder struct {
	// mu keeps the index at one state for the length of a question.
	mu    sync.Mutex
	Index index.Index
}

// A request is one question while it is being answered.
type request struct {
	*scope
	options Options
	index   *index.Index
	// terms are those of the question, each once.
	terms  []string
	answer *Answer
	// meaning is nil where words alone answer.
	meaning *meaning
	// projects is what the index says of each conversation's. It spares reading them, and permits nothing.
	projects map[string]string
	chats    map[string]*chat
	ahead    map[string]openedChat
	files    map[index.Passage]*pieces
	passages map[index.Passage][]index.Text
}

// Recall answers a question from a state of the bundle.
func (f *Finder) Recall(ctx context.Context, state *State, question string, options Options) (*Answer, error) {
	if err := options.check(); err != nil {
		return nil, err
	} else if strings.TrimSpace(question) == "" {
		return nil, errors.New("the question is empty")
	}
	scope, err := state.scope(options)
	if err != nil {
		return nil, err
	}
	r := &request{
		scope: scope, options: options, index: &f.Index, terms: termsOf(question),
		answer: &Answer{Question: question, Project: scope.Filter.Project},
		chats:  map[string]*chat{}, files: map[index.Passage]*pieces{}, passages: map[index.Passage][]index.Text{},
	}
	// A document goes to an audience no more than a conversation does.
	r.options.MemoriesOnly = options.MemoriesOnly || scope.Filter.Audience != ""
	r.meaning = r.meaningOf(ctx, state) // No other question waits for the server.

	f.mu.Lock()
	defer f.mu.Unlock()
	defer f.Index.Release()
	following := index.Options{MemoriesOnly: r.options.MemoriesOnly, Progress: options.Progress}
	if err := f.Index.Follow(ctx, state.Bundle, state.store, following); err != nil {
		return nil, err
	}
	if err := r.comparePassages(ctx); err != nil {
		return nil, err
	}
	found, err := r.find(ctx)
	if err != nil {
		return nil, err
	}
	if err := r.fit(ctx, found); err != nil {
		return nil, err
	}
	r.warn(options)
	return r.answer, nil
}

// standing returns how far to trust what belongs to a project, or to none. It is "" if that may not leave.
// As in an export, a memory of no project goes with every project, and a conversation of none does not.
func (r *request) standing(kind, project string) string {
	switch asked := r.Filter.Project; {
	case r.Filter.InProject(project):
		return authoritative
	case project == "" && (asked == "" || kind != kindMessage), r.options.Filter.AllProjects:
		return provisional
	case r.options.OtherProjects:
		return inspiration
	}
	return ""
}

// matches are the items that bear on the question, the best first.
type matches struct{ memories, documents, messages, inspiration []Item }

func (r *request) limit() int { return cmp.Or(r.options.Limit, DefaultLimit) }

func (r *request) find(ctx context.Context) (found matches, err error) {
	memories, err := r.findMemories(ctx)
	if err != nil {
		return found, err
	}
	for _, c := range memories {
		isInspiration := r.standing(kindMemory, c.memory.Metadata.Project) == inspiration
		list := &found.memories
		if isInspiration {
			list = &found.inspiration
		}
		if len(*list) == r.limit() {
			continue
		}
		if item := r.memoryItem(c.memory, c.score); !isInspiration || r.isClose(item.Text, item.at) {
			*list = append(*list, item)
		}
	}
	if r.options.MemoriesOnly {
		return found, nil
	}
	r.projects = r.index.Projects()
	own := func(standing string) bool { return standing != "" && standing != inspiration }
	if found.messages, err = r.findPassages(ctx, own, kindMessage); err != nil {
		return found, err
	}
	if found.documents, err = r.findPassages(ctx, own, kindDocument); err != nil || !r.options.OtherProjects {
		return found, err
	}
	others, err := r.findPassages(ctx, func(standing string) bool { return standing == inspiration }, kindMessage, kindDocument)
	found.inspiration = inTurn(found.inspiration, others)
	found.inspiration = found.inspiration[:min(len(found.inspiration), r.limit())]
	return found, err
}

// isClose is the bar for inspiration: a text must have two thirds of the question's terms, or be near it in meaning.
func (r *request) isClose(text string, at index.Passage) bool {
	return r.meaning.isClose(at) || 3*r.shared(text) >= 2*max(len(r.terms), 1)
}

// shared counts the terms of the question that a text has.
func (r *request) shared(text string) (count int) {
	has := terms.Of(text)
	for _, term := range r.terms {
		if slices.Contains(has, term) {
			count++
		}
	}
	return count
}

// findPassages returns the best passages of some kinds that may leave with a standing that is wanted.
func (r *request) findPassages(ctx context.Context, wanted func(standing string) bool, kinds ...string) (items []Item, err error) {
	inChats := len(r.entries) > 0 && slices.Contains(kinds, kindMessage)
	inDocuments := len(r.documents) > 0 && slices.Contains(kinds, kindDocument)
	admit := func(id string) bool {
		if m := r.documents[id]; m != nil && inDocuments {
			return wanted(r.standing(kindDocument, m.Metadata.Project))
		}
		return inChats && r.entries[id] != nil && wanted(r.standing(kindMessage, r.projects[id]))
	}
	tried, taken := map[index.Passage]bool{}, map[index.Passage]bool{}
	for n := 2 * min(r.limit(), 1<<20); inChats || inDocuments; n *= 8 {
		candidates, err := r.bestPassages(ctx, admit, n)
		if err != nil {
			return nil, err
		}
		r.openAhead(candidates)
		for _, c := range candidates {
			if tried[c.Passage] {
				continue
			}
			tried[c.Passage] = true
			item, ok := r.passage(c.Passage)
			if !ok || taken[item.at] || !wanted(item.Standing) || item.Standing == inspiration && !r.isClose(item.Text, c.Passage) {
				continue
			}
			item.Score, taken[item.at] = c.Score, true
			items = append(items, item)
			if len(items) == r.limit() {
				return items, nil
			}
		}
		if len(candidates) < n || n >= mostCandidates {
			break
		}
	}
	return items, nil
}

// fit fills the answer within the budget. A project's facts come first, and inspiration last.
func (r *request) fit(ctx context.Context, found matches) error {
	p := newPurse(r.answer, cmp.Or(r.options.Budget, DefaultBudget))
	best := inTurn(found.memories, found.documents, found.messages)
	if r.Filter.Project != "" && r.options.Limit == 0 {
		facts, whole := r.projectFacts(ctx, p.room)
		scores := map[index.Passage]float64{}
		for _, item := range best {
			scores[item.at] = item.Score
		}
		for i := range facts {
			facts[i].Score = scores[facts[i].at]
		}
		if whole && p.fits(facts) {
			best = append(facts, best...)
		} else {
			r.answer.PartOfProject = true
			best = append(best, slices.DeleteFunc(facts, func(item Item) bool { return item.Kind != kindMemory })...)
		}
	}
	p.take(append(best, found.inspiration...))
	for _, list := range [][]Item{r.answer.Memories, r.answer.Documents, r.answer.Messages} {
		slices.SortStableFunc(list, func(a, b Item) int { return cmp.Compare(b.Score, a.Score) })
	}
	return ctx.Err()
}

// inTurn returns the first of each list, then the second, so that no list uses up the room of the others.
func inTurn(lists ...[]Item) (all []Item) {
	for rank, before := 0, -1; len(all) > before; rank++ {
		before = len(all)
		for _, list := range lists {
			if rank < len(list) {
				all = append(all, list[rank])
			}
		}
	}
	return all
}

func (r *request) warn(asked Options) {
	a := r.answer
	switch {
	case r.Filter.Audience != "" && !asked.MemoriesOnly && len(r.Store.Conversations)+len(r.documents) > 0:
		a.Warnings = append(a.Warnings, "no conversation or document goes to an audience, since only memories have topics")
	case r.Filter.Withholds() && len(a.Messages)+len(a.Documents)+len(a.Inspiration) > 0 && !r.options.MemoriesOnly:
		a.Warnings = append(a.Warnings, "a passage may tell in other words what a filter by topic, id or visibility left out")
	}
	if damaged := r.index.Damaged(); len(damaged) > 0 && !r.options.MemoriesOnly {
		a.Warnings = append(a.Warnings, fmt.Sprintf("%s not searched, such as %s", plain.Count(len(damaged), "conversation"), damaged[0]))
	}
}
