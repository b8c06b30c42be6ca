package index

import (
	"slices"
	"weak"

	"github.com/pam/pam/internal/cores"
	"github.com/pam/pam/internal/memory/lifecycle"
	"github.com/pam/pam/internal/wording/terms"
	"github.com/pam/pam/schemas"
)

// A memoryTable indexes the memories of a store. It is never on disk: the store is read
// whole anyway, and so no edit or purge of a memory has anything to erase from the cache.
type memoryTable struct {
	// store is only recognised, and need not stay in memory while the next is read.
	store weak.Pointer[schemas.Store]
	// rows are by the memory's id.
	rows map[string]*memoryRow
	// holders has the rows of each term. One that has the term several times stands there as often.
	holders map[string][]*memoryRow
	// length is the sum of the rows' lengths.
	length int
}

type memoryRow struct {
	id   string
	text memoryText
	// length counts its terms, and is at least 1.
	length int
}

// A memoryText has the words by which a memory is found.
type memoryText struct{ content, summary, subject string }

func (r *memoryRow) terms() []string {
	return terms.Of(r.text.content + "\n" + r.text.summary + "\n" + r.text.subject)
}

func (t *memoryTable) follow(store *schemas.Store) {
	if t.store.Value() == store {
		return
	}
	rows := make(map[string]*memoryRow, len(store.Memories))
	var added []*memoryRow
	for i := range store.Memories {
		m := &store.Memories[i]
		if rows[m.ID] != nil || lifecycle.Purged(m) {
			continue
		}
		row, text := t.rows[m.ID], memoryText{m.Content, m.Summary, m.Metadata.Subject}
		if row == nil || row.text != text {
			row = new(memoryRow)
			added = append(added, row)
		}
		row.id, row.text = m.ID, text // Equal strings of the last store would keep their room.
		rows[m.ID] = row
	}
	t.keepOnly(rows)
	t.add(added)
	t.store, t.rows = weak.Make(store), rows
}

// keepOnly removes the rows that are not among these.
func (t *memoryTable) keepOnly(rows map[string]*memoryRow) {
	gone := func(row *memoryRow) bool { return rows[row.id] != row }
	touched := map[string]bool{}
	for _, row := range t.rows {
		if !gone(row) {
			continue
		}
		t.length -= row.length
		for _, term := range row.terms() {
			touched[term] = true
		}
	}
	for term := range touched {
		t.holders[term] = slices.DeleteFunc(t.holders[term], gone)
		if len(t.holders[term]) == 0 {
			delete(t.holders, term)
		}
	}
}

func (t *memoryTable) add(rows []*memoryRow) {
	if t.holders == nil {
		t.holders = map[string][]*memoryRow{}
	}
	const batchSize = 4096 // The terms of all would take more room than the table.
	for batch := range slices.Chunk(rows, batchSize) {
		for i, its := range cores.Map(batch, (*memoryRow).terms) {
			batch[i].length = max(len(its), 1)
			t.length += batch[i].length
			for _, term := range its {
				t.holders[term] = append(t.holders[term], batch[i])
			}
		}
	}
}

// scores returns the BM25 score of each memory that holds any of the terms, by its id.
func (t *memoryTable) scores(terms []string) map[string]float64 {
	scores := map[string]float64{}
	usualLength := float64(t.length) / float64(max(len(t.rows), 1))
	for _, term := range terms {
		counts := make(map[*memoryRow]int, len(t.holders[term]))
		for _, row := range t.holders[term] {
			counts[row]++
		}
		weight := Rarity(len(counts), len(t.rows))
		for row, count := range counts {
			scores[row.id] += weight * BM25(float64(count), float64(row.length)/usualLength)
		}
	}
	return scores
}
