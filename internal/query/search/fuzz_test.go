package search

import (
	"errors"
	"slices"
	"testing"
)

func FuzzParse(f *testing.F) {
	f.Add(`Where is the "night shift"?`)
	f.Add(`「東京」 «café» ?! "`)
	f.Fuzz(func(t *testing.T, text string) {
		q, err := Parse(text)
		if errors.Is(err, ErrEmptyQuery) {
			return
		}
		isEmpty := func(word term) bool { return len(word) == 0 } // It would be found everywhere.
		if err != nil || len(q.terms) == 0 || slices.ContainsFunc(slices.Concat(q.terms, q.phrases), isEmpty) {
			t.Errorf("got %q, %v", q, err)
		}
	})
}
