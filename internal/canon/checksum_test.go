package canon

import (
	"strconv"
	"testing"

	"github.com/pam/pam/internal/memo"
)

func TestALongArrayIsKnownAgainOnlyIfItsValuesAreTheSame(t *testing.T) {
	defer memo.Hold()()
	const n = 40_000
	sumWith := func(last string) string {
		value := func(i int) []byte {
			if i == n-1 {
				return []byte(last)
			}
			return []byte(strconv.Itoa(i))
		}
		got, err := Checksum(n, value)
		if want, _ := checksum(n, value); err != nil || got != want {
			t.Errorf("with %s: got %s, %v; want %s", last, got, err, want)
		}
		return got
	}
	first := sumWith(`["a b"]`)
	if sumWith(`[ "a b" ]`) != first || sumWith(`["ab"]`) == first {
		t.Error("white space must count within a string, and only there")
	}
}
