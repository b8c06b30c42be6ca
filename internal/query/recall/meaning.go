package recall

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"sync"

	"github.com/pam/pam/bundle"
	"github.com/pam/pam/internal/memory/lifecycle"
	"github.com/pam/pam/internal/privacy/outgoing"
	"github.com/pam/pam/internal/query/index"
	"github.com/pam/pam/internal/query/vectors"
	"github.com/pam/pam/internal/text/plain"
	"github.com/pam/pam/internal/wording/secrets"
	"github.com/pam/pam/schemas"
)

// The best match by words scores 1. To that, meaning adds a weight for each standard deviation by which a cosine is
// above the mean, since every model has its own range of cosines. docs/reference/recalling.md says how the weights were chosen.
const (
	// A memory is short and seldom has the words of a question. A passage has its neighbours' words too.
	memoryWeight, passageWeight = 0.5, 0.15
	// fusedByWords is how many of the best passages by words keep their score. The others have only that of their meaning.
	fusedByWords = 200
	// closeShare is the bar for inspiration: how far a cosine must be on the way from the mean to 1.
	closeShare = 0.45
)

// An Embedder makes the vector of a question.
type Embedder struct {
	// Model picks the bundle's vectors that may be compared with it.
	Model string
	Embed func(ctx context.Context, text string) ([]float64, error)
}

// A meaning is a question's vector, and its cosine with each memory and passage that has one of the same model.
type meaning struct {
	model              string
	vector             []float64
	memories, passages cosines
}

// meaningOf returns nil if the question is to be answered by words alone, and warns if that was not asked for.
func (r *request) meaningOf(ctx context.Context, state *State) *meaning {
	embedder := r.options.Embedder
	if embedder == nil {
		return nil
	}
	question := index.Pieces(secrets.Redact(outgoing.MaskNumbers(r.answer.Question)))[0]
	vector, err := embedder.Embed(ctx, question)
	if err == nil && !vectors.HasDirection(vector) {
		err = errors.New("the question's vector is empty, or is not made of numbers")
	}
	if err != nil {
		r.warnf("answering by words alone: %v", err)
		return nil
	}
	m := &meaning{model: vectors.ModelName(embedder.Model), vector: vector}
	usable, err := state.embedded.read(r.Bundle, r.Store)
	if err != nil {
		r.warnf("memories are found by words alone: %v", err)
	}
	of := map[index.Passage]float64{}
	for id := range r.memories {
		if v := usable[id]; v.Model == m.model && len(v.Values) == len(vector) {
			of[index.Passage{MemoryID: id}] = vectors.Cosine(vector, v.Values)
		}
	}
	for _, whole := range r.Trimmed {
		delete(of, index.Passage{MemoryID: whole.ID}) // Its vector has the meaning of the sentences that stay behind too.
	}
	m.memories = newCosines(of)
	return m
}

func (r *request) warnf(format string, args ...any) {
	r.answer.Warnings = append(r.answer.Warnings, fmt.Sprintf(format, args...))
}

// memoryVectors are the usable vectors of one state's memories.
type memoryVectors struct {
	once   sync.Once
	usable map[string]vectors.Vector
	err    error
}

func (v *memoryVectors) read(b *bundle.Bundle, store *schemas.Store) (map[string]vectors.Vector, error) {
	v.once.Do(func() {
		file, err := b.Embeddings()
		if err != nil {
			v.err = err
			return
		}
		v.usable = vectors.Usable(lifecycle.Pointers(store.Memories), file.Embeddings)
	})
	return v.usable, v.err
}

// comparePassages finds the cosines of the passages, once the index is in step.
func (r *request) comparePassages(ctx context.Context) error {
	m := r.meaning
	if m == nil {
		return nil
	}
	if !r.options.MemoriesOnly {
		matches, err := r.index.Similarities(ctx, m.model, m.vector)
		if err != nil {
			return err
		}
		of := make(map[index.Passage]float64, len(matches))
		for _, match := range matches {
			of[match.Passage] = match.Score
		}
		m.passages = newCosines(of)
	}
	if len(m.memories.of)+len(m.passages.of) == 0 {
		r.warnf("answering by words alone: nothing that may be recalled has a vector of %d dimensions by %s",
			len(m.vector), plain.Quote(r.options.Embedder.Model))
		r.meaning = nil
	}
	return nil
}

// fuseMemories adds meaning to the memories' scores by words, which are by id.
func (r *request) fuseMemories(byWords map[string]float64) map[string]float64 {
	if r.meaning == nil {
		return byWords
	}
	words := map[index.Passage]float64{}
	for id, score := range byWords {
		if r.memories[id] != nil {
			words[index.Passage{MemoryID: id}] = score
		}
	}
	fused := map[string]float64{}
	for at, score := range r.meaning.memories.fuse(words, memoryWeight) {
		fused[at.MemoryID] = score
	}
	return fused
}

// bestPassages is [rankPassages], with meaning added where there is one.
func (r *request) bestPassages(ctx context.Context, admit func(id string) bool, n int) ([]index.Match, error) {
	if r.meaning == nil {
		return rankPassages(ctx, r.index, r.Store, r.answer.Question, admit, n)
	}
	byWords, err := rankPassages(ctx, r.index, r.Store, r.answer.Question, admit, max(n, fusedByWords))
	words := map[index.Passage]float64{}
	for _, match := range byWords {
		words[match.Passage] = match.Score
	}
	var matches []index.Match
	for at, score := range r.meaning.passages.fuse(words, passageWeight) {
		if admit(at.ConversationID + at.MemoryID) {
			matches = append(matches, index.Match{Passage: at, Score: score})
		}
	}
	slices.SortFunc(matches, func(a, b index.Match) int {
		if a.Score != b.Score {
			return cmp.Compare(b.Score, a.Score)
		}
		return cmp.Or(cmp.Compare(a.ConversationID+a.MemoryID, b.ConversationID+b.MemoryID), a.Position-b.Position,
			cmp.Compare(a.File, b.File), a.Piece-b.Piece)
	})
	return matches[:min(n, len(matches))], err
}

// isClose reports whether a memory or a passage has a vector, and that is near the question's. It is false of a nil meaning.
func (m *meaning) isClose(at index.Passage) bool {
	return m != nil && (m.memories.isClose(at) || m.passages.isClose(at))
}

// cosines are those of one question with all the texts of a kind.
type cosines struct {
	of                    map[index.Passage]float64
	mean, deviation, best float64
}

func newCosines(of map[index.Passage]float64) cosines {
	c := cosines{of: of}
	if len(of) == 0 {
		return c
	}
	// Summing in one order gives the same question the same scores.
	sorted, count := slices.Sorted(maps.Values(of)), float64(len(of))
	for _, cosine := range sorted {
		c.mean += cosine / count
	}
	for _, cosine := range sorted {
		c.deviation += (cosine - c.mean) * (cosine - c.mean) / count
	}
	c.deviation, c.best = math.Sqrt(c.deviation), sorted[len(sorted)-1]
	return c
}

// lead is by how many standard deviations a cosine is above the mean. Texts that are all alike all lead by 1.
func (c cosines) lead(cosine float64) float64 {
	const noise = 1e-9
	if c.deviation < noise && cosine > 0 {
		return 1
	}
	return max(cosine-c.mean, 0) / max(c.deviation, noise)
}

// fuse scores each text that has a word of the question or a cosine above the mean. One without a vector is taken
// to rank by meaning as it does by words, so that what was added since the vectors were made is not buried.
func (c cosines) fuse(byWords map[index.Passage]float64, weight float64) map[index.Passage]float64 {
	best := math.SmallestNonzeroFloat64
	for _, score := range byWords {
		best = max(best, score)
	}
	fused := map[index.Passage]float64{}
	for at, score := range byWords {
		fused[at] = score / best
		if _, embedded := c.of[at]; !embedded {
			fused[at] *= 1 + weight*c.lead(c.best)
		}
	}
	for at, cosine := range c.of {
		if lead := c.lead(cosine); lead > 0 {
			fused[at] += weight * lead
		}
	}
	return fused
}

func (c cosines) isClose(at index.Passage) bool {
	cosine, embedded := c.of[at]
	return embedded && cosine-c.mean > closeShare*(1-c.mean)
}
