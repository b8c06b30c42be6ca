package secrets

import "testing"

func TestEveryFormatGetsPastTheSieve(t *testing.T) {
	for i, format := range formats {
		if len(format.clues) == 0 {
			t.Errorf("format %d has no clue, and would never be tried", i)
		}
		for _, clue := range format.clues {
			if !mayHaveClue(clue) || !mayHaveClue("see "+clue+" and other words") {
				t.Errorf("the clue %q is passed over", clue)
			}
		}
	}
}
