package markdown

import (
	"bytes"
	"strings"
	"testing"

	"github.com/yuin/goldmark"
)

func FuzzProse(f *testing.F) {
	f.Add("# Title\n\n<script>x</script> ![a](b) `<i>`\n\n[a]: b\n\n| a |\n|---|\n| b |\n\n```go\nopen")
	f.Add("> - Text\n>   ===")
	f.Fuzz(func(t *testing.T, message string) {
		var page bytes.Buffer
		if err := goldmark.Convert([]byte(prose(message)+"\n\n## Next"), &page); err != nil {
			t.Fatal(err)
		}
		html, whole := strings.CutSuffix(page.String(), "<h2>Next</h2>\n")
		if !whole {
			t.Errorf("the message takes in what follows it: %q", html)
		}
		for _, hazard := range []string{"<h1>", "<h2>", "<img", "<!-- raw HTML"} {
			if strings.Contains(html, hazard) {
				t.Errorf("%q has %s", html, hazard)
			}
		}
	})
}
