package index

import (
	"context"
	"errors"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
)

// mostRemembered bounds the occurrences that are kept from one question to the next. Each takes four bytes.
const mostRemembered = 1 << 20

// A Match is a passage that bears on a question. A higher score is better.
type Match struct {
	Passage
	Score float64
}

// A Span is a conversation or a document. Passages are numbered from 0, span after span, and it has those from Start up to End.
type Span struct {
	// ID is that of the conversation, or of the document's memory.
	ID         string
	Start, End int
	source     *source
}

// Occurrences say where a term stands. They must not be changed.
type Occurrences struct {
	// Passages are in the order of their numbers.
	Passages []Occurrence
	// Titles are the spans whose title has the term.
	Titles []int
}

// An Occurrence is a passage that has a term, packed with how often it does.
type Occurrence uint32

// countBits is how many low bits of an occurrence hold the count. To count further would hardly change a score.
const countBits, mostCount = 3, 1<<3 - 1

// Passage returns the passage's number.
func (o Occurrence) Passage() int { return int(o >> countBits) }

// Count returns how often the passage has the term.
func (o Occurrence) Count() int { return int(o & mostCount) }

// A Choice is the number of a passage, with its score.
type Choice struct {
	Passage int
	Score   float64
}

// A view is what has been read of one state of the passages. Common terms are slow to read, and come up again and again.
type view struct {
	changes, dataVersion int64
	spans                []Span
	spanOf               map[int64]int
	terms                map[string]Occurrences
	remembered           int
}

// Choose gives choose the occurrences of each term, and returns the passages that it chose, in its order. Choose must not call the
// index. The scoring is left to it because FTS5's own knows no neighbours, and takes too long over a common word.
func (x *Index) Choose(ctx context.Context, terms []string, choose func([]Span, []Occurrences) []Choice) (matches []Match, err error) {
	x.mu.Lock()
	defer x.mu.Unlock()
	err = x.withPassages(ctx, func() (err error) {
		if err := x.renewView(ctx); err != nil {
			return err
		}
		all := make([]Occurrences, len(terms))
		for i, term := range terms {
			if all[i], err = x.occurrences(ctx, term); err != nil {
				return err
			}
		}
		matches, err = x.name(ctx, choose(x.view.spans, all))
		return err
	})
	return matches, err
}

// renewView starts a new view if this process or another has changed the passages.
func (x *Index) renewView(ctx context.Context) error {
	var changes int64
	if err := oneRow(ctx, x.db, `SELECT total_changes()`, nil, &changes); err != nil {
		return err
	}
	if x.view != nil && x.view.changes == changes && x.view.dataVersion == x.dataVersion {
		return nil
	}
	v := &view{changes: changes, dataVersion: x.dataVersion, spanOf: map[int64]int{}, terms: map[string]Occurrences{}}
	start := 0
	for i, id := range slices.Sorted(maps.Keys(x.sources)) {
		s := x.sources[id]
		v.spans = append(v.spans, Span{s.conversation + s.memory, start, start + s.passages, s})
		v.spanOf[id] = i
		start += s.passages
	}
	x.view = v
	return nil
}

func (x *Index) occurrences(ctx context.Context, term string) (Occurrences, error) {
	v := x.view
	found, ok := v.terms[term]
	if ok {
		return found, nil
	}
	passages, err := rowsWith(ctx, x.db, "passage_occurrences", term)
	if err != nil {
		return found, err
	}
	titles, err := rowsWith(ctx, x.db, "title_occurrences", term)
	if err != nil {
		return found, err
	}
	// A row that is in no span has just been added by another process.
	found.Passages = make([]Occurrence, 0, len(passages))
	for _, row := range passages {
		if span, known := v.spanOf[row.id>>ordinalBits]; known {
			if number := v.spans[span].Start + int(row.id&(1<<ordinalBits-1)); number < v.spans[span].End {
				found.Passages = append(found.Passages, Occurrence(number<<countBits|min(row.count, mostCount)))
			}
		}
	}
	for _, row := range titles {
		if span, known := v.spanOf[row.id]; known {
			found.Titles = append(found.Titles, span)
		}
	}
	if v.remembered > mostRemembered {
		clear(v.terms)
		v.remembered = 0
	}
	const entrySize = 16
	v.remembered += len(found.Passages) + len(found.Titles) + entrySize
	v.terms[term] = found
	return found, nil
}

// A rowCount is a row of a table of terms, and how often it has some term.
type rowCount struct {
	id    int64
	count int
}

// rowsWith reads an fts5vocab table of instances. The term is compared as a value, and so is never taken for FTS5's syntax.
func rowsWith(ctx context.Context, db querier, table, term string) ([]rowCount, error) {
	// One long row is much quicker to fetch than many.
	var ids string
	err := oneRow(ctx, db, `SELECT coalesce(group_concat(doc, ' '), '') FROM `+table+` WHERE term = ?`, []any{term}, &ids)
	rows := make([]rowCount, 0, strings.Count(ids, " ")+1)
	for field := range strings.FieldsSeq(ids) {
		id, _ := strconv.ParseInt(field, 10, 64) // SQLite has written it.
		if len(rows) == 0 || rows[len(rows)-1].id != id {
			rows = append(rows, rowCount{id: id})
		}
		rows[len(rows)-1].count++
	}
	return rows, err
}

// name looks up the passages that were chosen. It leaves out one that another process has just removed.
func (x *Index) name(ctx context.Context, choices []Choice) (matches []Match, err error) {
	spans := x.view.spans
	ids, sources := make([]string, len(choices)), make([]*source, len(choices))
	for i, choice := range choices {
		at, _ := slices.BinarySearchFunc(spans, choice.Passage+1, func(s Span, end int) int { return s.End - end })
		sources[i] = spans[at].source
		ids[i] = strconv.FormatInt(sources[i].id<<ordinalBits+int64(choice.Passage-spans[at].Start), 10)
	}
	const query = `SELECT key, message, position, file, piece FROM json_each(?) CROSS JOIN passages ON passages.id = value ORDER BY key`
	var i int
	var p Passage
	fields := []any{&i, &p.MessageID, &p.Position, &p.File, &p.Piece}
	err = eachRow(ctx, x.db, query, []any{"[" + strings.Join(ids, ",") + "]"}, fields, func() bool {
		p.ConversationID, p.MemoryID = sources[i].conversation, sources[i].memory
		matches = append(matches, Match{p, choices[i].Score})
		return true
	})
	return matches, err
}

// Rarity is BM25's weight for a term that some of all the texts have. Unlike FTS5's, it is above 0 even in a store of two memories.
func Rarity(some, all int) float64 { return math.Log(1 + (float64(all-some)+0.5)/(float64(some)+0.5)) }

// BM25 is the share of that weight for a text that has the term count times. Its length is relative to the usual one.
func BM25(count, length float64) float64 {
	const k1, b = 1.2, 0.75
	return count * (k1 + 1) / (count + k1*(1-b+b*length))
}

// Memories returns the BM25 score of each memory that holds any of the terms, by its id.
func (x *Index) Memories(ctx context.Context, terms []string) (map[string]float64, error) {
	x.mu.Lock()
	defer x.mu.Unlock()
	if x.store == nil {
		return nil, errors.New("the memories have not been indexed")
	}
	return x.memories.scores(x.store, terms), ctx.Err()
}
