// Package sieve finds, in one quick pass, the few places in a text where any of many strings may begin.
package sieve

import (
	"encoding/binary"
	"math/bits"
)

// Widest is the most bytes by which a sieve can know a string.
const Widest = 8

// A Sieve knows each string by a hash of its first bytes. It misses none, and seldom stops where none begins.
// Once it is filled, it is safe for concurrent use.
type Sieve struct {
	width int
	// scatter is shifted so that multiplying by it drops the bytes beyond the width.
	scatter uint64
	marks   []bool
}

// New returns a sieve for about count strings, which it knows by their first width bytes.
func New(width, count int) *Sieve {
	const leastMarks, marksEach, golden = 1 << 14, 32, 0x9e3779b97f4a7c15
	return &Sieve{width: width, scatter: golden << (8 * (Widest - width)), marks: make([]bool, max(leastMarks, count*marksEach))}
}

// Add includes a string. One that is shorter than the width is included with all that may follow it, so it should be nearly as long.
func (s *Sieve) Add(text string) {
	if len(text) < s.width {
		for next := range 256 {
			s.Add(text + string([]byte{byte(next)}))
		}
		return
	}
	s.marks[s.markOf(head(text))] = true
}

// Next returns the first place, from the given one on, at which one of the strings may begin. It returns -1 if there is none.
func (s *Sieve) Next(text string, from int) int {
	for ; from+Widest <= len(text); from++ {
		if s.marks[s.markOf(binary.LittleEndian.Uint64([]byte(text[from:from+Widest])))] {
			return from
		}
	}
	for rest := head(text[min(from, len(text)):]); from < len(text); from++ {
		if s.marks[s.markOf(rest)] {
			return from
		}
		rest >>= 8
	}
	return -1
}

func (s *Sieve) markOf(head uint64) uint64 {
	mark, _ := bits.Mul64(head*s.scatter, uint64(len(s.marks)))
	return mark
}

// head returns a text's first bytes as a number, with zeros for those that it lacks.
func head(text string) uint64 {
	var padded [Widest]byte
	copy(padded[:], text)
	return binary.LittleEndian.Uint64(padded[:])
}
