package similar

import (
	"math"
	"math/bits"
	"slices"
)

const sketchBits = 512

// A sketch says on which side of each of many fixed, random planes a vector
// lies. The share of bits in which two differ estimates their angle.
type sketch [sketchBits / 64]uint64

type vector struct {
	// space is equal for vectors that can be compared.
	space  uint64
	values []float64
	length float64
	sketch sketch
	// baseline is the cosine of unrelated texts in its space.
	baseline float64
}

// Embed gives the statement an embedding, which it keeps and does not copy.
// One that has no direction is ignored.
func (s *Statement) Embed(model string, values []float64) {
	if length := math.Sqrt(Dot(values, values)); length > 0 && !math.IsInf(length, 0) {
		s.vector = &vector{space: hash(model) + uint64(len(values)), values: values, length: length, sketch: sketchOf(values)}
	}
}

// Closeness is the cosine of two statements' embeddings, on a scale from their model's baseline (0) to 1.
// It is 0 unless both have one from the same model. Opposites are as close as paraphrases, so it proves nothing.
func Closeness(a, b *Statement) float64 {
	if a.vector == nil || b.vector == nil || a.vector.space != b.vector.space {
		return 0
	}
	baseline := a.vector.baseline
	return max(a.vector.cosine(b.vector)-baseline, 0) / (1 - baseline)
}

const (
	// A baseline is taken from at least and at most so many embeddings.
	fewestSampled, mostSampled = 8, 64
	// highestBaseline leaves a scale to measure on where nearly all statements say the same.
	highestBaseline = 0.9
)

// Calibrate finds each model's baseline, the cosine that it gives to unrelated texts. That is near 0 for some models and 0.75 for
// others, so no fixed threshold suits both. Most pairs of statements are unrelated, so it is the lower quartile of a sample's cosines.
// The sample follows the statements' order. With too few embeddings the baseline stays 0.
func Calibrate(statements []*Statement) {
	spaces := map[uint64][]*vector{}
	for _, s := range statements {
		if s.vector != nil {
			spaces[s.vector.space] = append(spaces[s.vector.space], s.vector)
		}
	}
	for _, vectors := range spaces {
		if len(vectors) < fewestSampled {
			continue
		}
		var cosines []float64
		n := min(len(vectors), mostSampled)
		for i := range n {
			for j := range i {
				cosines = append(cosines, vectors[i*len(vectors)/n].cosine(vectors[j*len(vectors)/n]))
			}
		}
		slices.Sort(cosines)
		for _, v := range vectors {
			v.baseline = min(max(cosines[len(cosines)/4], 0), highestBaseline)
		}
	}
}

func (v *vector) cosine(other *vector) float64 {
	return min(Dot(v.values, other.values)/v.length/other.length, 1)
}

// Dot returns the dot product of two vectors of one length.
func Dot(a, b []float64) float64 {
	// Four sums let the processor work on several products at once.
	var s0, s1, s2, s3 float64
	for ; len(a) >= 4 && len(b) >= 4; a, b = a[4:], b[4:] {
		s0, s1, s2, s3 = s0+a[0]*b[0], s1+a[1]*b[1], s2+a[2]*b[2], s3+a[3]*b[3]
	}
	for i := range a {
		s0 += a[i] * b[i]
	}
	return s0 + s1 + s2 + s3
}

// signs are fixed coin tosses.
var signs = func() (signs [8 * sketchBits]float64) {
	for i := range signs {
		signs[i] = float64(mix(uint64(i))&2) - 1
	}
	return signs
}()

// sketchOf rotates by sign flips and Hadamard transforms, which takes some
// ten thousand steps where a matrix of planes would take a million.
func sketchOf(values []float64) (s sketch) {
	var rotated [sketchBits]float64
	for i, value := range values {
		rotated[i%sketchBits] += value * signs[i%len(signs)]
	}
	hadamard(&rotated)
	for i := range rotated {
		rotated[i] *= signs[len(signs)-1-i]
	}
	hadamard(&rotated)
	for i, value := range rotated {
		s[i/64] |= math.Float64bits(value) >> 63 << (i % 64)
	}
	return s
}

func hadamard(v *[sketchBits]float64) {
	for half := 1; half < sketchBits; half *= 2 {
		for start := 0; start < sketchBits; start += 2 * half {
			low, high := v[start:start+half], v[start+half:start+2*half]
			for i, x := range low {
				low[i], high[i] = x+high[i], x-high[i]
			}
		}
	}
}

// agreement is the share of planes that do not part two vectors.
func (s *sketch) agreement(other *sketch) float64 {
	differing := 0
	for i := range s {
		differing += bits.OnesCount64(s[i] ^ other[i])
	}
	return 1 - float64(differing)/sketchBits
}

// key returns 32 bits of the sketch. Each order leads with 16 of its own.
func (s *sketch) key(order int) uint32 {
	part := func(n int) uint32 { return uint32(uint16(s[n/4%len(s)] >> (n % 4 * 16))) }
	return part(order)<<16 | part(order+1)
}
