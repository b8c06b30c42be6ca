package runetable_test

import (
	"testing"
	"unicode"

	"github.com/pam/pam/internal/text/runetable"
)

func TestATableSaysWhatItsFunctionDoes(t *testing.T) {
	table := runetable.New(unicode.ToUpper)
	for _, r := range []rune{0, 'a', 'ÿ', 'ā', 'я', 'ā', '𐐨', unicode.ReplacementChar, unicode.MaxRune} {
		if got, want := table.Of(r), unicode.ToUpper(r); got != want {
			t.Errorf("%U gives %U, want %U", r, got, want)
		}
	}
}
