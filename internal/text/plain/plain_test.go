package plain

import "testing"

func TestList(t *testing.T) {
	names := []string{"ChatGPT", "Claude", "Gemini"}
	for n, want := range []string{"", "ChatGPT", "ChatGPT and Claude", "ChatGPT, Claude and Gemini"} {
		if got := List(names[:n]); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
