package extract

import (
	"strings"
	"testing"
)

func FuzzClaimsIn(f *testing.F) {
	f.Add(`<think>{"facts":[]}</think>{"facts":[{"content":"Rows","confidence":"0.9","quote":"I row"},{"content":5}]}`)
	f.Add("```json\n[{\"content\":\"Rows\"},{\"content\":\"Sw")
	f.Fuzz(func(t *testing.T, reply string) {
		if claims, _ := claimsIn(reply); len(claims) > strings.Count(reply, "{") {
			t.Errorf("%d claims came from fewer objects", len(claims))
		}
	})
}
