// Package runetable looks up in one step what would take several searches of Unicode's tables for each character.
package runetable

import (
	"sync/atomic"
	"unicode"
)

const blockSize = 256

// A Table works out a block of characters when one of them is first asked for. It is safe for concurrent use.
type Table[T any] struct {
	describe func(rune) T
	blocks   [unicode.MaxRune/blockSize + 1]atomic.Pointer[[blockSize]T]
}

// New returns the table of what describe says of each character.
func New[T any](describe func(rune) T) *Table[T] { return &Table[T]{describe: describe} }

// Of takes a character that was decoded from a text.
func (t *Table[T]) Of(r rune) T {
	block := t.blocks[r/blockSize].Load()
	if block == nil {
		block = new([blockSize]T)
		for i := range rune(blockSize) {
			block[i] = t.describe(r - r%blockSize + i)
		}
		t.blocks[r/blockSize].Store(block)
	}
	return block[r%blockSize]
}
