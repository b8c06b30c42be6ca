package canon

import (
	"strconv"
	"testing"

	"github.com/gowebpki/jcs"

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
		if want, _ := checksum(n, value, jcs.Transform); err != nil || got != want {
			t.Errorf("with %s: got %s, %v; want %s", last, got, err, want)
		}
		return got
	}
	first := sumWith(`["a b"]`)
	if sumWith(`[ "a b" ]`) != first || sumWith(`["ab"]`) == first {
		t.Error("white space must count within a string, and only there")
	}
}

func TestAFormThatIsMadeAgainIsAlwaysThatOfJCS(t *testing.T) {
	defer memo.Hold()()
	for _, text := range []string{
		`{"b": 1.0, "a": ["\u00e9", -0, 9007199254740993]}`, `{"\ud83d\ude00":1,"\ufb33":2}`, `1e400`, `{"a":1,"a":1}`,
	} {
		want, wantErr := jcs.Transform([]byte(text))
		for range 2 {
			if got, err := unkeptForm([]byte(text)); string(got) != string(want) || (err == nil) != (wantErr == nil) {
				t.Errorf("%s: got %s, %v; want %s, %v", text, got, err, want, wantErr)
			}
		}
	}
}
