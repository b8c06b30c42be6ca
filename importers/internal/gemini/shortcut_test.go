package gemini

import (
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"
)

var plainAnswers = []string{
	"Just words, 1 &lt; 2 &amp;&amp; a &lt;b&gt; tag",
	"<h2>Soup in <em>C#</em></h2>\n<p>It&#39;s <strong>very <em>hot</em> now</strong>:\nuse <code>a &lt;b&gt;</code>.</p>\n" +
		"<hr>\n<h3>a #</h3>",
	"<ol start=\"9\">\n<li>\n<p><b>One:</b> stir</p>\n<ul>\n<li>slowly</li>\n</ul>\n</li>\n<li>Two\n<ol><li>wait</li></ol></li>\n</ol>\n",
	"<ul><li><p>Run</p><pre><code class=\"language-go\">a := 1  \n\n\n\nb := &quot;x&quot;\n</code></pre></li></ul><hr/></div>\n",
}

// checkShortcut reports whether the shortcut was taken.
func checkShortcut(t *testing.T, markup string) bool {
	t.Helper()
	got, ok := renderByShortcut(markup)
	if !ok {
		return false
	}
	if want := renderByConverter(markup); !reflect.DeepEqual(got, want) {
		t.Fatalf("%q gives\n%#v\nbut the converter gives\n%#v", markup, got, want)
	}
	return true
}

func TestPlainAnswersTakeTheShortcut(t *testing.T) {
	for _, markup := range plainAnswers {
		if !checkShortcut(t, markup) {
			t.Errorf("the shortcut gave up on %q", markup)
		}
	}
}

func FuzzShortcut(f *testing.F) {
	for _, markup := range plainAnswers {
		f.Add(markup)
	}
	f.Fuzz(func(t *testing.T, markup string) { checkShortcut(t, markup) })
}

// Changing bytes at random seldom leaves tags nested, so this builds trees.
func TestTheShortcutWritesWhatTheConverterDoes(t *testing.T) {
	const answers = 5000
	random, taken := rand.New(rand.NewPCG(1, 2)), 0
	for range answers {
		if checkShortcut(t, randomMarkup(random, 3)) {
			taken++
		}
	}
	if taken < answers/10 {
		t.Errorf("only %d of %d answers took the shortcut", taken, answers)
	}
}

func randomMarkup(random *rand.Rand, depth int) string {
	texts := []string{
		"a", "b c", "d", "e", " f ", " ", "\n", "g  \n", "\t", "\r\n", "&#13;", "\f", "\u00a0", "\u2003h", "&#xf002;", "\a", "&#0;",
		"&amp;lt;", "&lt;", "&lt;i", "<", "`", "```", "*", "#", "\\", "|", "<hr>", "<br>", "<!-- i -->", "</p>", "</div>", "<li>",
	}
	frames := []string{
		"<p>_</p>", "<p>_</p>", "<h3>_</h3>", "<strong>_</strong>", "<b>_</b>", "<em>_</em>", "<code>_</code>", "<pre><code>_</code></pre>",
		"<pre><code class='language-c'>_</code></pre>", "<ul><li>_</li></ul>", "<ul>\n<li>x</li> <li>_</li>\n</ul>",
		"<ol start=9><li>_</li><li>y</li></ol>", "<ol><li><p>z</p>_</li></ol>",
	}
	var markup string
	for range 1 + random.IntN(3) {
		if depth == 0 || random.IntN(2) == 0 {
			markup += texts[random.IntN(1+random.IntN(len(texts)))]
		} else {
			markup += strings.Replace(frames[random.IntN(len(frames))], "_", randomMarkup(random, depth-1), 1)
		}
	}
	return markup
}
