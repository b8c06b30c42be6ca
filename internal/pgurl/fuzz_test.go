package pgurl

import (
	"net/url"
	"strings"
	"testing"
)

// The password is escaped as a URL must have it. What stands around it is anything.
func FuzzRedact(f *testing.F) {
	f.Add("me", "p@ss/word", "db.example:5432/bobo?sslmode=require&user=me")
	f.Add("", "", "[::1],other/bobo?password=x@y")
	f.Fuzz(func(t *testing.T, user, password, rest string) {
		const secret = "hunter2"
		if strings.Contains(user+rest, secret) {
			return
		}
		text := "postgres://" + url.UserPassword(user, password+secret).String() + "@" + rest
		if shown := Redact(text); strings.Contains(shown, secret) {
			t.Errorf("%q is shown as %q", text, shown)
		}
	})
}
