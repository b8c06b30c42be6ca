package compare

import (
	"maps"
	"slices"

	"github.com/pam/pam/internal/memory/lifecycle"
	"github.com/pam/pam/internal/query/vectors"
	"github.com/pam/pam/internal/wording/restate"
	"github.com/pam/pam/internal/wording/similar"
	"github.com/pam/pam/schemas"
)

const (
	// closeOver is the closeness from which a line is shown beside a memory. See docs/reference/comparing.md.
	closeOver      = 0.45
	closeInMeaning = "other words, close in meaning"
	// textsPerRequest is small, since servers limit it.
	textsPerRequest = 32
)

// yardsticks have nothing to do with each other. They show a model's baseline, which a few lines cannot.
var yardsticks = []string{
	"Collects old maps", "Is afraid of wasps", "Works night shifts", "Prefers metric units",
	"Has a twin brother", "Plays the tuba", "Rents a flat in Lima", "Is learning Fortran",
}

// Meaning lets a model point out the line that a missing memory may have become.
type Meaning struct {
	Model string
	// Stored are the bundle's embeddings. A memory with a usable one of Model is not embedded again.
	Stored []schemas.Embedding
	// Embed returns a vector for each text.
	Embed func(texts []string) ([][]float64, error)
}

// pair makes a missing memory an altered one where an extra line is close to it, and returns the lines that stay
// extra. It never makes one arrive: to a model, "does not like tea" is as close to "likes tea" as a paraphrase is.
func (m *Meaning) pair(sent []*schemas.Memory, lines []string, matches []restate.Match, extra []int) ([]int, error) {
	var missing []int
	for i, match := range matches {
		if match.Verdict == restate.Missing {
			missing = append(missing, i)
		}
	}
	if len(missing) == 0 || len(extra) == 0 {
		return extra, nil
	}
	lost, unknown, err := m.statements(pick(sent, missing), pick(lines, extra))
	if err != nil {
		return extra, err
	}
	var left []int
	for j, n := range extra {
		i := closest(unknown[j], lost)
		if i < 0 || closest(lost[i], unknown) != j {
			left = append(left, n)
			continue
		}
		matches[missing[i]] = restate.Match{Verdict: restate.Altered, Lines: []int{n}, Difference: closeInMeaning}
	}
	return left, nil
}

// statements gives each memory and each line its vector.
func (m *Meaning) statements(memories []*schemas.Memory, lines []string) (ofMemories, ofLines []*similar.Statement, err error) {
	model, stored := vectors.ModelName(m.Model), vectors.Usable(memories, m.Stored)
	maps.DeleteFunc(stored, func(_ string, v vectors.Vector) bool { return v.Model != model })
	texts := slices.Concat(yardsticks, lines)
	for _, memory := range memories {
		if _, has := stored[memory.ID]; !has {
			texts = append(texts, lifecycle.Statement(memory))
		}
	}
	embedded := func(values []float64) *similar.Statement {
		s := similar.New("", "")
		s.Embed(model, values)
		return s
	}
	var all []*similar.Statement
	for batch := range slices.Chunk(texts, textsPerRequest) {
		fresh, err := m.Embed(batch)
		if err != nil {
			return nil, nil, err
		}
		for _, values := range fresh {
			all = append(all, embedded(values))
		}
	}
	ofLines, rest := all[len(yardsticks):][:len(lines)], all[len(yardsticks)+len(lines):]
	for _, memory := range memories {
		if v, has := stored[memory.ID]; has {
			ofMemories = append(ofMemories, embedded(v.Values))
			continue
		}
		ofMemories = append(ofMemories, rest[0])
		rest = rest[1:]
	}
	similar.Calibrate(slices.Concat(all[:len(yardsticks)], ofLines, ofMemories))
	return ofMemories, ofLines, nil
}

// closest returns the position of the candidate that is closest to a statement, or -1 if none is close.
func closest(to *similar.Statement, candidates []*similar.Statement) int {
	best, highest := -1, closeOver
	for i, candidate := range candidates {
		if closeness := similar.Closeness(to, candidate); closeness > highest {
			best, highest = i, closeness
		}
	}
	return best
}

func pick[T any](from []T, positions []int) []T {
	picked := make([]T, len(positions))
	for i, position := range positions {
		picked[i] = from[position]
	}
	return picked
}
