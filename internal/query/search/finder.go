package search

import (
	"bytes"
	"cmp"
	"context"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/pam/pam/internal/query/index"
	"github.com/pam/pam/internal/query/inspect"
	"github.com/pam/pam/internal/wording/terms"
	"github.com/pam/pam/schemas"
)

const (
	// FewConversations are read in a moment, and so need no index to pass over some.
	FewConversations = 500
	// enoughFound is more than anyone pages through.
	enoughFound = 500
	// batchSize is how many conversations are read between two looks at whether there are enough.
	batchSize = 100
)

// A closeness is how nearly a conversation has the query as it was typed.
type closeness int

const (
	spread closeness = iota
	inOneText
	asPhrase
)

// A Found is a conversation whose title and messages together hold every term of a query.
type Found struct {
	ID string
	// Message is the id of the best one, and Excerpt is from it. Both are empty where only the title matches.
	Message, Excerpt string
	closeness        closeness
}

// Findings are the conversations found: first those with the exact phrase, then those with all terms in one message.
type Findings struct {
	Found []Found
	// Partial is whether the search stopped because it had found enough.
	Partial bool
	// Damaged counts the conversations that could not be read.
	Damaged int
}

// A Stage is a part of a search that can take long.
type Stage string

// The stages.
const (
	Indexing Stage = "indexing"
	Reading  Stage = "reading"
)

// A Finder finds whole conversations. Its index only says which to read: every match and excerpt is from the bundle.
// It is safe for concurrent use, and must be closed.
type Finder struct {
	// NoCache keeps the index off the disk.
	NoCache bool
	// Texts returns what is searched of a message. Progress is told how far a stage has come.
	Texts    func(*inspect.View, *schemas.Message) []string
	Progress func(stage Stage, done, total int64)

	// mu keeps the index at one state for the length of a question.
	mu    sync.Mutex
	index index.Index
	// indexed is set once the index has been built.
	indexed atomic.Bool
}

// Indexed reports whether the index has been built, so that it now costs only what changes.
func (f *Finder) Indexed() bool { return f.indexed.Load() }

// Close releases the index.
func (f *Finder) Close() { f.index.Close() }

// follow brings the index in step with a view. The caller holds f.mu, and releases the index afterwards.
func (f *Finder) follow(ctx context.Context, view *inspect.View) error {
	f.index.NoCache = f.NoCache
	progress := func(done, total int64) { f.Progress(Indexing, done, total) }
	err := f.index.Follow(ctx, view.Bundle, view.Store, index.Options{Progress: progress})
	f.indexed.Store(err == nil)
	return err
}

// Projects returns the project of each conversation that is in one, by its id.
func (f *Finder) Projects(ctx context.Context, view *inspect.View) (map[string]string, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	defer f.index.Release()
	if err := f.follow(ctx, view); err != nil {
		return nil, err
	}
	return f.index.Projects(), nil
}

// Find searches the conversations with these ids. Those that are equally close stay in that order.
//
// The index knows neither words of mere grammar nor parts of words. So the
// conversations that it does not name are read too, if it leads to nothing or they are few.
func (f *Finder) Find(ctx context.Context, view *inspect.View, text string, ids []string) (*Findings, error) {
	query, err := Parse(text)
	if err != nil {
		return nil, err
	}
	likely, err := f.candidates(ctx, view, text)
	if err != nil {
		return nil, err
	}
	var together, apart, others []string
	for _, id := range ids {
		switch inOnePassage, named := likely[id]; {
		case inOnePassage:
			together = append(together, id)
		case named:
			apart = append(apart, id)
		default:
			others = append(others, id)
		}
	}
	h := &hunt{Finder: f, view: view, query: query, found: map[string]Found{}}
	h.read(ctx, together, asPhrase)
	h.read(ctx, apart, spread)
	if len(h.found) == 0 || len(others) <= FewConversations {
		h.read(ctx, others, asPhrase)
	}
	for _, id := range ids {
		if found, ok := h.found[id]; ok {
			h.Found = append(h.Found, found)
		}
	}
	slices.SortStableFunc(h.Found, func(a, b Found) int { return cmp.Compare(b.closeness, a.closeness) })
	return &h.Findings, ctx.Err()
}

// candidates returns the conversations that have every indexed term of a text, and for each whether one passage or the title has all.
func (f *Finder) candidates(ctx context.Context, view *inspect.View, text string) (likely map[string]bool, err error) {
	wanted := terms.Certain(text)
	if len(wanted) == 0 {
		return nil, nil
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	defer f.index.Release()
	if err := f.follow(ctx, view); err != nil {
		return nil, err
	}
	_, err = f.index.Choose(ctx, wanted, func(spans []index.Span, all []index.Occurrences) []index.Choice {
		likely = withAllTerms(spans, all)
		return nil
	})
	return likely, err
}

func withAllTerms(spans []index.Span, all []index.Occurrences) map[string]bool {
	inSpan, inTitle, inPassage := make([]int, len(spans)), make([]int, len(spans)), map[int]int{}
	together := make([]bool, len(spans))
	for i, term := range all {
		// A count rises only where every earlier term has raised it.
		raise := func(count int) int {
			if count == i {
				return i + 1
			}
			return count
		}
		span := 0
		for _, occurrence := range term.Passages {
			passage := occurrence.Passage()
			for spans[span].End <= passage {
				span++
			}
			inSpan[span] = raise(inSpan[span])
			if inPassage[passage] == i {
				inPassage[passage]++
				together[span] = together[span] || i+1 == len(all)
			}
		}
		for _, span := range term.Titles {
			inSpan[span] = raise(inSpan[span])
			inTitle[span]++
		}
	}
	likely := map[string]bool{}
	for i, span := range spans {
		if inSpan[i] == len(all) {
			likely[span.ID] = together[i] || inTitle[i] == len(all)
		}
	}
	return likely
}

// A hunt is one search while it reads conversations.
type hunt struct {
	*Finder
	Findings
	view  *inspect.View
	query *Query
	found map[string]Found
}

// read goes through conversations in their order, until enough have been found that are at least this close.
func (h *hunt) read(ctx context.Context, ids []string, least closeness) {
	done := 0
	for batch := range slices.Chunk(ids, batchSize) {
		if h.count(least) >= enoughFound || ctx.Err() != nil {
			h.Partial = true
			return
		}
		h.Progress(Reading, int64(done), int64(len(ids)))
		h.readBatch(ctx, batch)
		done += len(batch)
	}
}

func (h *hunt) count(least closeness) (n int) {
	for _, found := range h.found {
		if found.closeness >= least {
			n++
		}
	}
	return n
}

func (h *hunt) readBatch(ctx context.Context, ids []string) {
	wanted := make(map[string]bool, len(ids))
	for _, id := range ids {
		wanted[id] = true
	}
	var mu sync.Mutex
	// The only error is the context's, which Find returns.
	unread, _ := h.view.Scan(ctx, func(entry *schemas.IndexEntry) bool { return wanted[entry.ID] },
		func(entry *schemas.IndexEntry, c *schemas.Conversation) {
			if found, ok := h.match(c); ok {
				found.ID = entry.ID
				mu.Lock()
				defer mu.Unlock()
				h.found[entry.ID] = found
			}
		})
	h.Damaged += len(unread.Damaged)
}

// match picks the closest message, then the one with most terms, then the first.
func (h *hunt) match(c *schemas.Conversation) (found Found, ok bool) {
	held := make([]bool, len(h.query.terms))
	folded := fold(nil, c.Title)
	ofTitle, _ := h.query.weigh(folded, held)
	var bestText string
	most := 0
	for i := range c.Messages {
		m := &c.Messages[i]
		for _, text := range h.Texts(h.view, m) {
			folded = fold(folded[:0], text)
			how, count := h.query.weigh(folded, held)
			if cmp.Or(cmp.Compare(how, found.closeness), cmp.Compare(count, most)) > 0 {
				found = Found{Message: m.ID, closeness: how}
				bestText, most = text, count
			}
		}
	}
	if slices.Contains(held, false) {
		return found, false
	}
	if most > 0 {
		folded = fold(folded[:0], bestText)
		found.Excerpt = h.query.within(folded).excerpt(bestText, folded).Text
	}
	found.closeness = max(found.closeness, ofTitle)
	return found, true
}

// weigh counts the terms that a folded text has, and notes each in held.
func (q *Query) weigh(folded []byte, held []bool) (how closeness, count int) {
	var last fit
	for i, t := range q.terms {
		_, last, _ = t.best(folded)
		if last > 0 {
			held[i] = true
			count++
		}
	}
	if count < len(q.terms) {
		return spread, count
	}
	if _, ok := q.findPhrase(folded); ok || len(q.phrases) == 0 && last >= wordStart {
		return asPhrase, count
	}
	return inOneText, count
}

// within returns the query without the terms that a folded text lacks.
func (q *Query) within(folded []byte) *Query {
	present := slices.DeleteFunc(slices.Clone(q.terms), func(t term) bool { return !bytes.Contains(folded, t) })
	return &Query{terms: present, phrases: q.phrases}
}
