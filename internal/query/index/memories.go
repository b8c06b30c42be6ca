package index

import (
	"slices"
	"weak"

	"github.com/pam/pam/internal/cores"
	"github.com/pam/pam/internal/memo"
	"github.com/pam/pam/internal/memory/lifecycle"
	"github.com/pam/pam/internal/wording/terms"
	"github.com/pam/pam/schemas"
)

// A memoryTable indexes the memories of a store. It is never on disk: the store is read
// whole anyway, and so no edit or purge of a memory has anything to erase from the cache.
// It knows memories by their places alone, so that nothing of a store need stay in memory while the next is read.
type memoryTable struct {
	store weak.Pointer[schemas.Store]
	// rows are in the order of the store's memories.
	rows []memoryRow
	// holders has the places of the memories that have each term. One that has the term several times stands there as often.
	holders map[string][]int32
	// count is how many memories are indexed, and length the sum of their lengths.
	count, length int
}

type memoryRow struct {
	// key stands for the memory's id and words.
	key memo.Fingerprint
	// length counts its terms, and is at least 1 unless the memory is left out.
	length int
}

// wordsOf returns the text by which a memory is found.
func wordsOf(m *schemas.Memory) string {
	return m.Content + "\n" + m.Summary + "\n" + m.Metadata.Subject
}

// follow reads the terms of only those memories that the last store did not have.
func (t *memoryTable) follow(store *schemas.Store) {
	if t.store.Value() == store {
		return
	}
	former, formerPlaces := t.rows, make(map[memo.Fingerprint]int, len(t.rows))
	for place, row := range former {
		formerPlaces[row.key] = place
	}
	t.store, t.rows, t.count, t.length = weak.Make(store), make([]memoryRow, len(store.Memories)), 0, 0
	moved, seen := slices.Repeat([]int{gone}, len(former)), make(map[string]bool, len(store.Memories))
	var added []int
	for place := range store.Memories {
		m := &store.Memories[place]
		if seen[m.ID] || lifecycle.Purged(m) {
			continue
		}
		seen[m.ID] = true
		t.rows[place].key = memo.FingerprintOf([]byte(m.ID + "\x00" + wordsOf(m)))
		if was, known := formerPlaces[t.rows[place].key]; known && moved[was] == gone {
			moved[was] = place
			t.setLength(place, former[was].length)
		} else {
			added = append(added, place)
		}
	}
	t.move(moved)
	t.add(store, added)
}

// gone is the new place of a memory that has been removed or reworded.
const gone = -1

// move gives each holder its new place.
func (t *memoryTable) move(moved []int) {
	for term, places := range t.holders {
		for i, was := range places {
			places[i] = int32(moved[was])
		}
		t.holders[term] = slices.DeleteFunc(places, func(place int32) bool { return place == gone })
		if len(t.holders[term]) == 0 {
			delete(t.holders, term)
		}
	}
}

func (t *memoryTable) add(store *schemas.Store, places []int) {
	if t.holders == nil {
		t.holders = map[string][]int32{}
	}
	termsOf := func(place int) []string { return terms.Of(wordsOf(&store.Memories[place])) }
	const batchSize = 4096 // The terms of all would take more room than the table.
	for batch := range slices.Chunk(places, batchSize) {
		for i, its := range cores.Map(batch, termsOf) {
			t.setLength(batch[i], max(len(its), 1))
			for _, term := range its {
				t.holders[term] = append(t.holders[term], int32(batch[i]))
			}
		}
	}
}

func (t *memoryTable) setLength(place, length int) {
	t.rows[place].length = length
	t.count++
	t.length += length
}

// scores returns the BM25 score of each of a store's memories that holds any of the terms, by its id.
func (t *memoryTable) scores(store *schemas.Store, terms []string) map[string]float64 {
	t.follow(store)
	scores := map[string]float64{}
	usualLength := float64(t.length) / float64(max(t.count, 1))
	for _, term := range terms {
		counts := make(map[int32]int, len(t.holders[term]))
		for _, place := range t.holders[term] {
			counts[place]++
		}
		weight := Rarity(len(counts), t.count)
		for place, count := range counts {
			scores[store.Memories[place].ID] += weight * BM25(float64(count), float64(t.rows[place].length)/usualLength)
		}
	}
	return scores
}
