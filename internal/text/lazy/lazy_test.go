package lazy

import "testing"

func TestAFaultyExpressionFailsTheTestsEvenIfUnused(t *testing.T) {
	defer func() {
		if recover() == nil {
			t.Error("Compile accepted an unclosed group")
		}
	}()
	Compile(`(`)
}

func TestAnExpressionIsBuiltOnce(t *testing.T) {
	built := 0
	digits := Build(func() string {
		built++
		return `\d+`
	})
	if got := digits.FindString("room 12"); got != "12" || digits.MatchString("hall") || built != 1 {
		t.Errorf("found %q, and built it %d times", got, built)
	}
}
