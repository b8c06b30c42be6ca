package profile

import (
	"testing"

	"github.com/pam/pam/schemas"
)

func TestSaid(t *testing.T) {
	for _, c := range []struct{ key, text, content, value string }{
		{"timeZone", "UTC", "Time zone: UTC", "UTC"},
		{"tz", "My time zone is UTC.", "My time zone is UTC.", "UTC"},
		{"tz", "UTC", "Timezone: UTC", "UTC"},
		{"DOB", "9 June", "Birth date: 9 June", "9 June"},
		{"car", "Saab", "Car: Saab", "Saab"},
		{"motto", "Less is more", "Motto: Less is more", "Less is more"},
	} {
		if content, value := Said(c.key, c.text); content != c.content || value != c.value {
			t.Errorf("%q: got %q and %q", c.text, content, value)
		}
	}
}

func TestText(t *testing.T) {
	for value, want := range map[string]string{``: "", `null`: "", ` "a\nb" `: "a\nb", `[1, 2.0]`: "[1,2.0]"} {
		if got := Text([]byte(value)); got != want {
			t.Errorf("%s: got %q, want %q", value, got, want)
		}
	}
}

func TestTypeOf(t *testing.T) {
	for attribute, want := range map[string]schemas.MemoryType{
		"city": schemas.TypeIdentity, "favorite_color": schemas.TypePreference, "shoe_size": schemas.TypeFact,
	} {
		if got := TypeOf(attribute); got != want {
			t.Errorf("%s: got %s, want %s", attribute, got, want)
		}
	}
}
