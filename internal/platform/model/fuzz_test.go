package model

import (
	"errors"
	"strings"
	"testing"
)

func FuzzDecodeCompletion(f *testing.F) {
	f.Add(`{"choices":[{"message":{"content":"Yes"},"finish_reason":"length"}],"usage":{"prompt_tokens":9}}`)
	f.Add(`{"choices":[{"message":{"content":[{"type":"text","text":"Yes"}],"refusal":null}}]}`)
	f.Add(`{"error":{"message":"no such model"}}`)
	f.Fuzz(func(t *testing.T, body string) {
		_, err := new(Client).decode([]byte(body))
		if err != nil && !errors.Is(err, ErrMalformed) && !errors.Is(err, ErrDeclined) && !errors.Is(err, ErrFailing) {
			t.Errorf("an error of no known kind: %v", err)
		}
	})
}

func FuzzParseEndpoint(f *testing.F) {
	f.Add(" https://models.example:8443/v1/chat/completions/?key=k")
	f.Add("http://me:k@models.example")
	f.Fuzz(func(t *testing.T, text string) {
		endpoint, err := ParseEndpoint(text)
		if err != nil {
			return
		}
		if shown := endpoint.String(); !strings.HasSuffix(shown, "/chat/completions") || strings.Contains(shown, "?") {
			t.Errorf("it is shown as %q", shown)
		}
	})
}
