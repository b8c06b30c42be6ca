package wording

import "testing"

func TestNarrates(t *testing.T) {
	for text, want := range map[string]bool{
		"Thanks the other person": true, "The user also agrees.": true, "I'm asking about your work": true, "Replied at once": true,
		"Thanksgiving is at theirs": false, "Has a son who asks a lot": false, "Rows boats": false, "": false,
	} {
		if got := Narrates(text); got != want {
			t.Errorf("%q gives %v", text, got)
		}
	}
}
