package sieve_test

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/pam/pam/internal/text/sieve"
)

func TestStopsWhereverAStringBeginsAndSeldomElsewhere(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	letters := func(n int) string {
		text := make([]byte, n)
		for i := range text {
			text[i] = byte('a' + random.IntN(26))
		}
		return string(text)
	}
	for _, width := range []int{3, sieve.Widest} {
		wanted := []string{letters(width - 1), letters(width), letters(width + 9), "港船港"}
		s := sieve.New(width, len(wanted))
		for _, text := range wanted {
			s.Add(text)
		}
		places, needless := 0, 0
		for round := range 400 {
			text := letters(random.IntN(20)) + wanted[round%len(wanted)] + letters(random.IntN(12))
			places += len(text)
			for i := range len(text) {
				begins := slices.ContainsFunc(wanted, func(w string) bool { return strings.HasPrefix(text[i:], w) })
				switch stops := s.Next(text, i) == i; {
				case begins && !stops:
					t.Fatalf("a sieve of width %d passes over %q in %q", width, text[i:], text)
				case stops && !begins:
					needless++
				}
			}
			if got := s.Next(text, len(text)+1); got != -1 {
				t.Fatalf("beyond the end of %q, the next place is %d", text, got)
			}
		}
		if needless*20 > places {
			t.Errorf("a sieve of width %d stops needlessly at %d of %d places", width, needless, places)
		}
	}
}
