package markdown

import (
	"bytes"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/renderer/html"

	"github.com/pam/pam/bundle"
	"github.com/pam/pam/exporters/internal/target"
	"github.com/pam/pam/internal/query/selection"
	"github.com/pam/pam/internal/testkit/bundletest"
	"github.com/pam/pam/internal/testkit/testenv"
	"github.com/pam/pam/schemas"
)

func export(t *testing.T, contents bundletest.Contents) *bundle.Bundle {
	t.Helper()
	b := contents.Open(t).Bundle
	store, err := b.Store()
	bundletest.Must(t, err)
	selected, err := selection.Select(b, store, selection.Filter{}, time.Now(), true)
	bundletest.Must(t, err)
	dest := bundletest.Draft(t)
	bundletest.Must(t, write(t.Context(), &target.Job{Selection: selected, Dest: dest}))
	return dest.Bundle
}

func TestProseKeepsFormattingAndCode(t *testing.T) {
	for text, want := range map[string]string{
		"**Sow** `<b>` if a < b, <https://example.org>": "**Sow** `<b>` if a < b, <https://example.org>",
		"- x\n  ```\n  # <b>\n  ```":                    "- x\n  ```\n  # <b>\n  ```",
		"| a |\n|---|\n| b |":                           "| a |\n|---|\n| b |",
		"# Plan\n<b>![x](http://example.org)":           "### Plan\n&lt;b>\\![x](http://example.org)",
		"Cut\n~~~~go\noff":                              "Cut\n~~~~go\noff\n~~~~",
		"`a\n</details>`":                               "`a\n&lt;/details>`",
		"[`a]: b`":                                      "```\n[`a]: b`\n```",
		"Text\n---":                                     "Text\n\n---",
		"[x](javascript:go)":                            "```\n[x](javascript:go)\n```",
	} {
		if got := prose(text); got != want {
			t.Errorf("%q gives %q, want %q", text, got, want)
		}
	}
}

func TestTangledTextIsShownAsCode(t *testing.T) {
	text := strings.Repeat("[a](", 40_000)
	if got := prose(text); got != "```\n"+text+"\n```" {
		t.Errorf("got %.40q", got)
	}
}

func TestNoTextChangesTheFraming(t *testing.T) {
	random := rand.New(rand.NewPCG(6, 3))
	pieces := []string{
		"\n", "\n", "\n\n", "\r", " ", "    ", "\t", "> ", "- ", "1. ", "`", "``", "```", "~~~", "# ", "## ", "===", "---", `\`, "|",
		"\n-|-\n", "x", "!", "[", "]", "(", ")",
		"<script>", "</details>", "<!--", "<", "![x](http://example.org/x)", "[x]: http://example.org", "[x]", "[x](javascript:x)",
		"<http://example.org>",
	}
	hostile := func() string {
		var text strings.Builder
		for range random.IntN(12) {
			text.WriteString(pieces[random.IntN(len(pieces))])
		}
		return text.String() + "x"
	}
	pages := func(text func() string) string {
		c := bundletest.Conversation("c", "user: "+text(), "assistant: "+text(), "tool: "+text(), "assistant: "+text(), "user: "+text())
		c.Title, c.Messages[1].IsThought = text(), true
		c.Messages[1].ToolCalls = []schemas.ToolCall{{Name: text(), Output: text()}}
		c.Messages[3].Citations = []schemas.Citation{{Title: text(), URL: "http://" + text(), Snippet: text()}}
		c.Messages[3].Content.Parts = []schemas.Part{{Type: "code", Text: text(), Language: text()}, {Type: "text", Text: text()}}
		l, m := newListing(c, fileNames{}), bundletest.Memory("m", text(), bundletest.Project(text()))
		page, err := conversationPage(c, l, indexFile, nil)
		bundletest.Must(t, err)
		job := &target.Job{Selection: &selection.Selection{Store: &schemas.Store{}, Memories: []*schemas.Memory{&m}}}
		return page + "\n" + memoriesPage(job, job.Memories, nil) + "\n" + indexPage(1, []listing{l})
	}
	landmark := regexp.MustCompile(`<(?:h[12]|/?details|script|img|!--)|href="javascript`)
	for _, extensions := range [][]goldmark.Extender{nil, {extension.GFM}} {
		viewer := goldmark.New(goldmark.WithExtensions(extensions...), goldmark.WithRendererOptions(html.WithUnsafe()))
		framing := func(source string) []string {
			var out bytes.Buffer
			bundletest.Must(t, viewer.Convert([]byte(source), &out))
			return landmark.FindAllString(out.String(), -1)
		}
		want := framing(pages(func() string { return "x" }))
		for range testenv.Rounds(1000) {
			if source := pages(hostile); !slices.Equal(framing(source), want) {
				t.Fatalf("got %q, want %q, from %q", framing(source), want, source)
			}
		}
	}
}

func TestFileNamesAreSafeAndDistinct(t *testing.T) {
	var contents bundletest.Contents
	for i, title := range []string{"../CON: a?", "con A", "Caf\u00e9", "CAFE\u0301", "", strings.Repeat("語", 200)} {
		c := bundletest.Conversation(string(rune('a'+i)), "user: Hello")
		c.Title, contents.Conversations = title, append(contents.Conversations, c)
	}
	var want []string
	for _, name := range []string{"café", "café_2", "con-a", "con-a_2", "untitled", strings.Repeat("語", 20)} {
		want = append(want, "conversations/2025-03-01-"+name+".md")
	}
	if got := export(t, contents).Names(); !slices.Equal(got, append(want, indexFile, memoriesFile)) {
		t.Errorf("got %q", got)
	}
}

func TestAttachmentsAreCopiedButNeverTheStore(t *testing.T) {
	c := bundletest.Conversation("c", "user: Look")
	for _, ref := range []string{"assets/a.png", "assets/a.png", "assets/../memory-store.json", "../a.png", "https://example.org/a.png"} {
		c.Messages[0].Attachments = append(c.Messages[0].Attachments, schemas.Attachment{Type: "image", Name: "NUL.png", Ref: ref})
	}
	text := bundletest.Text(t, export(t, bundletest.Contents{
		Memories:      []schemas.Memory{bundletest.Memory("m", "Owes the vet money.", bundletest.Private)},
		Conversations: []*schemas.Conversation{c},
		Assets:        map[string]string{"assets/a.png": "pixels"},
	}))
	for want, times := range map[string]int{
		"== attachments/": 1, "001-nul.png\npixels": 1, "![NUL.png](../attachments/001-nul.png)": 2, "not in the bundle": 3, "vet": 0,
	} {
		if strings.Count(text, want) != times {
			t.Errorf("want %q %d times in\n%s", want, times, text)
		}
	}
}
