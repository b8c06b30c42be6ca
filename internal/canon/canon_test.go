package canon

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
)

func TestNormalizeGivesPythonsAnswer(t *testing.T) {
	tests := map[string]string{
		" A\u001c\u00a0\tb\u200bc ":                   "a b\u200bc",
		"İ":                                           "i\u0307",
		"ΟΔΟΣ Σ ΟΣ'Α ΟΣ. ʰΣ":                          "οδος σ οσ'α ος. ʰσ",
		"E\u0301 \u1100\u1161\u11a8":                  "é 각",
		strings.Repeat("ㅠ", 40):                       strings.Repeat("ㅠ", 40),
		"a" + strings.Repeat("\u0301", 40) + "\u0323": "\u1ea1" + strings.Repeat("\u0301", 40),
		"e\u034f\u0301 \u1100\u1161":                  "e\u034f\u0301 가",
	}
	for n := 100; n < 140; n++ {
		tests[strings.Repeat("x", n)+" ΛΟΓΟΣ"] = strings.Repeat("x", n) + " λογος"
	}
	for text, want := range tests {
		if got := Normalize(text); got != want {
			t.Errorf("Normalize(%+q) = %+q, want %+q", text, got, want)
		}
	}
}

func TestChecksumKeepsItsOrderAcrossBatches(t *testing.T) {
	for _, n := range []int{0, 1, 2000} {
		values := make([]string, n)
		for i := range values {
			values[i] = fmt.Sprintf("[%d]", i)
		}
		got, err := Checksum(n, func(i int) []byte { return fmt.Appendf(nil, "[ %d.0 ]", i) })
		if want := Digest([]byte("[" + strings.Join(values, ",") + "]")); got != want || err != nil {
			t.Errorf("%d values: got %s, %v", n, got, err)
		}
	}
}

func TestNormalizeGivesWhatItsStepsDo(t *testing.T) {
	check := func(text string) {
		want := strings.Join(strings.FieldsFunc(NFC(Lower(text)), isSpace), " ")
		if got := string(AppendNormalized([]byte("kept "), text)); got != "kept "+want {
			t.Fatalf("%+q is appended as %+q, want %+q", text, got, want)
		}
	}
	for r := range rune(0x30000) {
		check("e" + string(r))
	}
	pieces := strings.Split("a,E, , ,\n,\x1c,\u2000,\u00a0,\u0301,\u0323,Σ,İ,\u212b,ᄀ,ᅡ,ᆨ,가,ㅠ,港,🚲,\xff,\xe2\x80,',ୋ,େ,ା", ",")
	random := rand.New(rand.NewPCG(1, 2))
	for range 20_000 {
		var text strings.Builder
		for range random.IntN(8) {
			text.WriteString(pieces[random.IntN(len(pieces))])
		}
		check(text.String())
	}
}
