package identity_test

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/pam/pam/internal/identity"
)

func TestSentences(t *testing.T) {
	for _, marked := range []string{
		"Ines tunes pianos.| She lives in Ghent!| Why?",
		"Sees Dr. Okafor in St. Gallen, e.g. Mondays.| Reads J. R. Hale.",
		"Has a Ph.D. From Leiden, with a grade of 8.5.| Uses Node.js and Go.",
		"Built a kiln. This took a year.| Owns a 27\" screen.| Rows.",
		`Says "Stop. Look." often (in May. Or June).| Rows.`,
		"1. Rows daily.",
		"東京に住む。|猫が好き。",
	} {
		want := strings.Split(strings.ReplaceAll(marked, "| ", "|"), "|")
		if got := identity.Sentences(strings.ReplaceAll(marked, "|", "")); !slices.Equal(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestFactsNeverChange(t *testing.T) {
	for note, want := range map[string][]string{
		"User rows. User's dog is Bo. Likes tea.":  {"User rows.", "User's dog is Bo. Likes tea."},
		"- Rows\n\n2) Has a kiln\nIt is old":       {"Rows", "Has a kiln\nIt is old"},
		"Grows:\n- Leeks\n- Kale\nThe user cycles": {"Grows:\n- Leeks\n- Kale", "The user cycles"},
	} {
		if got := identity.Facts(note); !slices.Equal(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestPiecesHoldEachEntryOfAMemoryTool(t *testing.T) {
	pieces := identity.Pieces("1. [2025-01-01]. User rows. User sings.\nAdded memory #2: Has a kiln\nSee ```Owns a loom```")
	for _, want := range []string{"User rows. User sings.", "User sings.", "Has a kiln", "Owns a loom"} {
		if !slices.Contains(pieces, want) {
			t.Errorf("%q is not among %q", want, pieces)
		}
	}
}

func TestPiecesOfEveryKindOfLineNeverChange(t *testing.T) {
	pieces := strings.Split("\n|\n|\n| |\t|1. |12) |[2025-01-01].|#3:|#|- |• |*|User |"+
		"The user's |Forget |It|Their|Theſe|these|é|Éa|x|:|. |```", "|")
	random, sum := rand.New(rand.NewPCG(1, 2)), sha256.New()
	for range 20_000 {
		var text strings.Builder
		for range random.IntN(14) {
			text.WriteString(pieces[random.IntN(len(pieces))])
		}
		found := slices.Compact(slices.Sorted(slices.Values(identity.Pieces(text.String()))))
		_, _ = fmt.Fprintf(sum, "%q%q", identity.Facts(text.String()), found) // A hash takes whatever it is given.
	}
	// Release 0.2.0 gives this sum.
	if got := hex.EncodeToString(sum.Sum(nil)[:8]); got != "9cdcfd81e2fe26c0" {
		t.Errorf("the pieces have the sum %s", got)
	}
}
