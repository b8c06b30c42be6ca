package html

import (
	"fmt"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	bt "github.com/pam/pam/internal/testkit/bundletest"
	"github.com/pam/pam/internal/testkit/testenv"
	"github.com/pam/pam/schemas"
)

const (
	memoriesTab      = `nav [data-view="memories"]`
	conversationsTab = `nav [data-view="conversations"]`
	searchBox        = `[type="search"]`
	prompts          = `[data-role="user"] .text`
)

func TestSearchFilterAndForget(t *testing.T) {
	b := browse(t, pageOf(t, sample(t)))
	b.Await(`[...document.querySelectorAll(".column")].map(c => c.title)`, "Mar 2025: ChatGPT 1", "", "May 2025: Claude 1")
	b.Click(`.figure[href*="contradicted"]`)
	b.Expect(".memory label", "Cycles to the Café du Port.", "Never cycles.")
	b.Expect(".memory:first-child .link", "ContradictsNever cycles.", "ReplacesWalks.")
	b.Expect(".memory:first-child bdi", "Fact", "90% confidence", "1 Mar 2025")

	b.TypeInto(`[name="only"]`, kb.Home)
	b.TypeInto(`[name="status"]`, "Sup")
	b.Expect(".memory label", "Walks.")
	b.TypeInto(`[name="status"]`, kb.Home)
	b.Do(chromedp.KeyEvent("/" + kb.Backspace + "CAFE DU")) // Unlike a keyboard, chromedp types the shortcut too.
	b.Expect(".memory mark", "Café", "du")
	b.TypeInto(".memory input", " ")
	b.TypeInto(searchBox, strings.Repeat(kb.Backspace, 7)+"never")
	b.Expect(".memory label", "Never cycles.")
	b.Click(".memory label")
	b.Click("#purge")
	b.Expect("#command", `pam forget --purge cafe 'it'\''s' pam-bundle`)

	b.Click(conversationsTab)
	b.Expect(".conversations strong", "About soup", "About trip")
	b.TypeInto(searchBox, "東京")
	b.Expect(".conversations .excerpt", "東京に行きたい")
	b.Click(".conversations a")
	b.Expect(".target .text", "東京に行きたい")
}

func TestFollowAMemoryAndSwitchBranches(t *testing.T) {
	b := browse(t, pageOf(t, sample(t)))
	b.Click(memoriesTab)
	b.Click(".source")
	b.Expect(".target .text", "I cycle to the Café du Port")
	b.Expect(".switch span", "Branch 1 of 2")
	b.Expect(".prose td, .prose pre", "One", "40", "ride()")
	b.Await(`document.querySelector(".files img").naturalWidth`, "12")
	b.Expect(".file", "lost.pdf")

	b.TypeInto(`[aria-label="Next branch"]`, kb.Enter)
	b.Expect(prompts, "Plan a trip", "東京に行きたい")
	b.Await(`document.activeElement.ariaLabel`, "Next branch")
	b.Expect("details:not([open])", "Thinking", "Tool call: search")
	b.Expect(".citations a", "Timetable")
	b.Click("summary")
	b.Expect("details .prose", "Weighing trains.")
}

func TestPhoneWidthAndDarkness(t *testing.T) {
	contents := sample(t)
	contents.Conversations[1] = bt.Conversation("wide", "user: "+strings.Repeat("w", 300),
		"assistant: ```\n"+strings.Repeat("w", 300)+"\n```")
	b := browse(t, pageOf(t, contents))
	b.Do(chromedp.EmulateViewport(320, 700))
	steps := [][2]string{{"", "h1"}, {"memories", ".memory"}, {"conversations", ".conversations"}, {"conversations/wide", "pre"}}
	for _, step := range steps {
		b.Await(fmt.Sprintf(`(location.hash = "#/%s", document.querySelector(%q)?.checkVisibility())`, step[0], step[1]), "true")
		b.Await(`document.documentElement.scrollWidth <= innerWidth`, "true")
	}
	b.Click("#theme")
	b.Await(`getComputedStyle(document.body).backgroundColor`, "rgb(20, 22, 25)")
}

func TestUsersTextStaysText(t *testing.T) {
	const hostile = `</script><!--<script>window.ran=1</script><img src="https://a.example/x" onerror="window.ran=1">{{script}}`
	c := bt.Conversation("c", "user: "+hostile, "tool: "+hostile,
		"assistant: "+hostile+"\n\n![x](https://a.example/y) [z](javascript:window.ran=1) <iframe src=https://a.example>")
	c.Title, c.Model = hostile, hostile
	c.Messages[2].Citations = []schemas.Citation{{Title: hostile, URL: "javascript:window.ran=1"}}
	c.Messages[2].Attachments = []schemas.Attachment{{Type: "image", Name: hostile, Ref: "assets/x.png"}}
	b := browse(t, pageOf(t, bt.Contents{
		Memories: []schemas.Memory{bt.Memory("m", hostile, bt.Project(hostile))}, Conversations: []*schemas.Conversation{c},
		Assets: map[string]string{"assets/x.png": `<svg xmlns="http://www.w3.org/2000/svg" onload="window.ran=1"/>`},
	}))
	b.Click(memoriesTab)
	b.Expect(".memory label", hostile)
	b.Click(conversationsTab)
	b.Click(".conversations a")
	b.Click("summary")
	b.Expect("article h2, article .text, .prose p:first-child, .file", hostile, hostile, hostile, hostile, hostile)
	b.Await(`[...document.querySelectorAll("article a, main :is(img, script, iframe)")].map(e => e.getAttribute("href"))`,
		"#/conversations", "https://a.example/y")
	b.Await(`window.ran`, "undefined")
	if faults := b.TakeFaults(); len(faults) > 0 {
		t.Fatalf("the page did this: %q", faults)
	}

	// Were markup to get through, the policy would stop it.
	b.Await(`(window.stopped = new Set(), addEventListener("securitypolicyviolation", e => stopped.add(e.effectiveDirective)),
		document.body.insertAdjacentHTML("beforeend", '<img src="https://a.example/x" onerror="window.ran=1">'), "done")`, "done")
	b.Await(`[...stopped].sort(), window.ran`, "img-src", "script-src-attr", "undefined")
	b.TakeFaults()
}

// crowd has short conversations, of which the last alone mentions a heron.
func crowd(conversations, messages int) (contents bt.Contents) {
	for i := range conversations {
		var turns []string
		for range messages / 2 {
			turns = append(turns, "user: What next for the allotment?",
				"assistant: "+strings.Repeat("Sow **beans** along the fence, and water early. ", 20))
		}
		if i == conversations-1 {
			turns = append(turns, "user: A heron!")
		}
		c := bt.Conversation(fmt.Sprint(i), turns...)
		c.Temporal.CreatedAt = schemas.Timestamp(fmt.Sprintf("%d-%02d-01T10:00:00Z", 2023+i%3, 1+i%12))
		contents.Conversations = append(contents.Conversations, c)
		contents.Memories = append(contents.Memories, bt.Memory(fmt.Sprint("m", i), fmt.Sprintf("Has plot %d.", i)))
	}
	return contents
}

func TestLongListsAreDrawnInParts(t *testing.T) {
	testenv.Slow(t)
	contents := crowd(5000, 2)
	contents.Conversations[0] = crowd(1, 1000).Conversations[0]
	b := browse(t, pageOf(t, contents))
	b.Click(conversationsTab)
	b.Expect(".found", "5,000 of 5,000 conversations")
	b.Await(`document.querySelectorAll(".conversations li").length`, "100")
	b.Click(".side .more")
	b.Await(`document.querySelectorAll(".conversations li").length`, "200")
	b.TypeInto(searchBox, "heron")
	b.Expect(".found", "2 of 5,000 conversations")
	b.Click(`[data-id="0"]`)
	b.Expect(".target .text, .turns > .more", "Show earlier (900)", "A heron!")
}

// BenchmarkViewer times the page of 5,000 conversations of 20 messages.
func BenchmarkViewer(b *testing.B) {
	page := pageOf(b, crowd(5000, 20))
	tab := browse(b, page)
	b.Run("open", func(b *testing.B) {
		for b.Loop() {
			tab.Do(chromedp.Reload())
			tab.Expect("h1", "What your assistants know about you")
		}
		b.ReportMetric(float64(len(page))/1e6, "MB")
	})
	visit := func(hash, selector, want string) {
		tab.Await(fmt.Sprintf(`(location.hash = %q, document.querySelector(%q)?.textContent)`, hash, selector), want)
	}
	b.Run("read", func(b *testing.B) {
		for i := 0; b.Loop(); i = (i + 1) % 5000 {
			visit(fmt.Sprint("#/conversations/", i), "article h2", fmt.Sprint("About ", i))
		}
	})
	b.Run("search", func(b *testing.B) {
		for b.Loop() {
			visit("#/conversations?q=heron", ".found", "1 of 5,000 conversations")
			visit("#/conversations?", ".found", "5,000 of 5,000 conversations")
		}
	})
}
