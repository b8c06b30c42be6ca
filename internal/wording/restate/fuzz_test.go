package restate

import "testing"

func FuzzFind(f *testing.F) {
	f.Add("Manages a team of four engineers, and doesn't drive.", "You manage 5 engineers")
	f.Add("Wohnt in Köln", "東京に住んでいる")
	f.Fuzz(func(t *testing.T, statement, line string) {
		if matches, _ := Find([]string{statement}, []string{line, statement}); matches[0].Verdict != Found {
			t.Errorf("a list that has the very words gives %+v", matches[0])
		}
	})
}
