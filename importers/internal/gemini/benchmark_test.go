package gemini_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/pam/pam/bundle"
	"github.com/pam/pam/importers"
	"github.com/pam/pam/internal/testkit/importtest"
)

func BenchmarkImport(b *testing.B) {
	const sentence = "The ferry leaves at nine, and the crossing takes about two hours in calm weather. "
	answer := strings.Repeat("<h3>By boat</h3>\n<p>"+sentence+sentence+"It&#39;s <strong>often</strong> full.</p>\n<ul>\n"+
		strings.Repeat("<li><p><strong>Tickets:</strong> "+sentence+"</p></li>\n", 3)+"</ul>\n", 4) +
		"<pre><code>fare = 2 * 14\n</code></pre>\n"
	var records, cards []string
	for i := range 1000 {
		clock, prompt, chat := fmt.Sprintf("10:%02d:%02d", i/60, i%60), fmt.Sprint("Prompted How do I get to island ", i),
			fmt.Sprint("c", i/5)
		records = append(records, record(clock, prompt, in(chat), says(answer)))
		cards = append(cards, card("Gemini Apps", prompt+"<br>4 May 2026, "+clock+" UTC<br>"+answer, chat))
	}
	for name, content := range map[string]string{"MyActivity.json": array(records...), "MyActivity.html": page(cards...)} {
		b.Run(name, func(b *testing.B) {
			path := importtest.File(b, name, content)
			b.SetBytes(int64(len(content)))
			b.ReportAllocs()
			for b.Loop() {
				w := bundle.Draft(nil)
				if _, err := importers.Import(b.Context(), w, []string{path}, importers.Options{}); err != nil {
					b.Fatal(err)
				}
				w.Close()
			}
		})
	}
}
