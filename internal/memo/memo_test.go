package memo

import (
	"strings"
	"testing"
)

func TestResultsAreKeptOnlyWhileHeld(t *testing.T) {
	calls := 0
	length := OfText(func(text string) int {
		calls++
		return len(text)
	})
	askTwice := func(when, text string, want int) {
		t.Helper()
		calls = 0
		if first, second := length(text), length(text); first != len(text) || second != first || calls != want {
			t.Errorf("%s: got %d and %d in %d calls, want %d in %d", when, first, second, calls, len(text), want)
		}
	}
	askTwice("before", "tea", 2)
	first, second := Hold(), Hold()
	askTwice("held", "tea", 1)
	askTwice("a long text", strings.Repeat("a", LongestText+1), 2)
	first()
	first()
	askTwice("with one holder left", "tea", 0)
	second()
	askTwice("after", "tea", 2)
}

func TestAFullTableKeepsWhatItHasAndThenStartsAfresh(t *testing.T) {
	defer Hold()()
	var table Table[int, int]
	for i := range mostEntries + refusalsPerEntry*mostEntries {
		table.Put(i, i)
	}
	if _, kept := table.Get(0); !kept || len(table.results) != mostEntries {
		t.Errorf("a full table has %d entries, and the first is kept: %t", len(table.results), kept)
	}
	table.Put(-1, 7)
	if got, _ := table.Get(-1); got != 7 || len(table.results) != 1 {
		t.Errorf("a fresh table has %d entries, and gives %d", len(table.results), got)
	}
}

func TestARoomyTableKeepsMore(t *testing.T) {
	defer Hold()()
	table := Table[int, int]{Roomy: true}
	for i := range mostEntries + 1 {
		table.Put(i, i)
	}
	if _, kept := table.Get(mostEntries); !kept {
		t.Errorf("it stopped at %d entries", len(table.results))
	}
}
