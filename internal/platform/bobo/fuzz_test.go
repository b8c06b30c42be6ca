package bobo

import (
	"strings"
	"testing"
)

func FuzzParseArray(f *testing.F) {
	f.Add(`{a, "b,\"c\"", NULL, ""}`)
	f.Add(`["a", null, 3]`)
	f.Fuzz(func(t *testing.T, text string) {
		if elements, ok := ParseArray(text); ok && len(elements) > 1+strings.Count(text, ",") {
			t.Errorf("%d elements came from fewer commas", len(elements))
		}
	})
}
