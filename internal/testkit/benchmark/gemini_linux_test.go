package benchmark

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	bt "github.com/pam/pam/internal/testkit/bundletest"
)

const geminiRecords, geminiRecordsInChat = 20_000, 5

// BenchmarkGemini imports the same activity from each of Takeout's formats.
func BenchmarkGemini(b *testing.B) {
	pam := build(b)
	for _, format := range []struct {
		name  string
		write func(generator)
	}{{"json", writeGeminiJSON}, {"html", writeGeminiHTML}} {
		b.Run(format.name, func(b *testing.B) {
			dir, name := b.TempDir(), "MyActivity."+format.name
			generate(b, filepath.Join(dir, name), format.write)
			input, err := os.Stat(filepath.Join(dir, name))
			bt.Must(b, err)
			for b.Loop() {
				bt.Must(b, os.RemoveAll(filepath.Join(dir, "out")))
				spent := pam.run(b, dir, "import "+name+" -o out")
				spent.report(b)
				b.ReportMetric(float64(input.Size())/1e6/spent.wall.Seconds(), "MB/s")
			}
			wantFiles(b, filepath.Join(dir, "out", "conversations"), geminiRecords/geminiRecordsInChat)
		})
	}
}

const ferry = "The ferry leaves at nine, and the crossing takes about two hours in calm weather. "

// geminiAnswer has the headings, lists and bold words that Gemini is fond of.
var geminiAnswer = strings.Repeat("<h3>By boat</h3>\n<p>"+ferry+ferry+"It&#39;s <strong>often</strong> full.</p>\n<ul>\n"+
	strings.Repeat("<li><p><strong>Tickets:</strong> "+ferry+"</p></li>\n", 3)+"</ul>\n", 4) + "<pre><code>fare = 2 * 14\n</code></pre>\n"

// geminiTime puts the newest record first, as Takeout does.
func geminiTime(record int) time.Time {
	return time.Date(2026, 5, 4, 10, 0, 0, 0, time.UTC).Add(-time.Duration(record) * time.Minute)
}

func writeGeminiJSON(g generator) {
	separator := "["
	for n := range geminiRecords {
		g.printf(`%s{"header":"Gemini Apps","title":"Prompted How do I get to island %d","time":%q,"products":["Gemini Apps"],`+
			`"details":[{"url":"https://gemini.google.com/app/c%d"}],"safeHtmlItem":[{"html":%q}]}`,
			separator, n, geminiTime(n).Format(time.RFC3339), n/geminiRecordsInChat, geminiAnswer)
		separator = ",\n"
	}
	g.printf("]")
}

func writeGeminiHTML(g generator) {
	g.printf("<html><body><div>")
	for n := range geminiRecords {
		g.printf(`<div class="outer-cell"><div><div class="header-cell"><p>Gemini Apps<br></p></div>`+
			`<div class="content-cell">Prompted How do I get to island %d<br>%s<br>%s</div>`+
			`<div class="content-cell mdl-typography--caption"><b>Products:</b><br>&emsp;Gemini Apps<br>`+
			`<b>Details:</b><br>&emsp;<a href="https://gemini.google.com/app/c%d">link</a></div></div></div>`,
			n, geminiTime(n).Format("2 Jan 2006, 15:04:05 MST"), geminiAnswer, n/geminiRecordsInChat)
	}
	g.printf("</div></body></html>")
}
