package identity

import (
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// The patterns, run over a whole text, are the definition on which stored hashes rest.
func TestShortCutsSplitWhereThePatternsDo(t *testing.T) {
	labelOnAnyLine := regexp.MustCompile(`(?m)^[ \t]*(?:\d+\.[ \t]+(?:\[[^\]\n]*\]\.?)?|[^:\n]{0,40}#\d+:)[ \t]*`)
	pieces := strings.Split("\n|\n|\r\n| |\t|1. |12.|[2025-01-02]|. |! |#7:|#|:|Memory|rows é|User |The user’s |the user |Forget ", "|")
	isEmpty := func(text string) bool { return text == "" }
	random := rand.New(rand.NewPCG(2, 1))
	for range 10_000 {
		var built strings.Builder
		for range random.IntN(12) {
			built.WriteString(pieces[random.IntN(len(pieces))])
		}
		text := built.String()
		got, want := slices.DeleteFunc(entries(text), isEmpty), slices.DeleteFunc(labelOnAnyLine.Split(text, -1), isEmpty)
		if !slices.Equal(got, want) {
			t.Fatalf("%q: got %q, want %q", text, got, want)
		}
		if len(factStarts(text)) != len(factStart.FindAllString(text, -1)) {
			t.Fatalf("%q: the start of a fact was missed", text)
		}
	}
}
