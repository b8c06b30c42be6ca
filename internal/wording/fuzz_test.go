package wording

import (
	"strings"
	"testing"
)

func FuzzSentences(f *testing.F) {
	f.Add("Please remember that I row on Sundays. Forget that I live in Bergen!")
	f.Add("Merke dir, dass ich rudere.\n```\n## Facts\n```\n[2026-01-02] - About Ida: 東京に住んでいる")
	f.Fuzz(func(t *testing.T, text string) {
		Requests(text)
		RefersBack(text)
		CutDateNote(text)
		for _, topic := range ForgetRequests(text) {
			topic.MayMean(StatementOf(text))
		}
		if Classify(text) == "" {
			t.Error("it has no type")
		}
		if _, rest := CutLabels(text); len(rest) > len(text) {
			t.Errorf("without its labels it is %q", rest)
		}
		if item := Unhang(Hang(text)); strings.Count(item, "\n") > strings.Count(text, "\n")+strings.Count(text, "\r") {
			t.Errorf("as an item it gained lines: %q", item)
		}
	})
}
