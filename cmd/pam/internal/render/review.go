package render

import (
	"cmp"
	"slices"

	"github.com/pam/pam/internal/conversation/transcript"
	"github.com/pam/pam/internal/memory/lifecycle"
	"github.com/pam/pam/internal/query/inspect"
	"github.com/pam/pam/internal/query/review"
	"github.com/pam/pam/internal/text/plain"
)

// A ReviewItem has the commands that settle an item.
type ReviewItem struct {
	review.Item
	// Command acts on pam's guess, and KeepCommand overrules it. Of an assistant's act, the first undoes and the second approves.
	Command     string `json:"command"`
	KeepCommand string `json:"keep_command"`
}

// reviewAdvice says how to overrule each kind of item.
var reviewAdvice = map[review.Kind]string{
	review.ByAssistant:   "The first command undoes it, and the second approves it.",
	review.Outdated:      "If one is still true, run pam edit with its id and --keep.",
	review.Duplicate:     "If one says more, give it --keep.",
	review.Contradiction: "The second command says that both are true.",
	review.OneOff:        "If one is meant to last, run pam edit with its id and --keep.",
	review.ForgetRequest: "If one should stay, give it --keep.",
	review.Similar:       "The second command says that both should stay.",
	review.Sensitive:     "To allow one, run pam edit with its id and --keep.",
}

// additionsShown is how many of an assistant's additions are printed, unless all are asked for.
const additionsShown = 5

// Review prints a section for each assistant, and for each other kind of item.
func Review(out *Sheet, items []ReviewItem, all bool) {
	for rest := items; len(rest) > 0; {
		first := rest[0]
		end := slices.IndexFunc(rest, func(item ReviewItem) bool { return item.Group() != first.Group() })
		if end < 0 {
			end = len(rest)
		}
		if len(rest) < len(items) {
			out.blank()
		}
		printReviewSection(out, rest[:end], all)
		rest = rest[end:]
	}
}

func printReviewSection(out *Sheet, items []ReviewItem, all bool) {
	first := items[0]
	out.line(strong.of(first.Group() + " (" + plain.Number(len(items)) + ")"))
	out.line(faint.of(plain.Join(" ", first.Meanwhile(), reviewAdvice[first.Kind])))
	additions := 0
	for _, item := range items {
		if item.Deed == lifecycle.Added {
			additions++
		}
		if all || additions <= additionsShown {
			printReviewItem(out, item)
		}
	}
	if !all && additions > additionsShown {
		out.blank()
		out.line(faint.of("  and " + plain.Count(additions-additionsShown, "earlier addition") + ", which --all lists"))
	}
}

func printReviewItem(out *Sheet, item ReviewItem) {
	const margin, longestText = "    ", 300
	printMemory := func(lead string, m inspect.Brief) {
		m.Content = plain.Shorten(plain.Collapse(m.Content), longestText)
		day := cmp.Or(transcript.Day(m.Learned), "undated")
		printBrief(out, lead+m.Address+"  "+day+"  ", m, inspect.Scope("; ", m.Project, m.Subject))
	}
	out.blank()
	if item.Kind != review.Sensitive {
		item.Marks = slices.Concat(item.Marks, item.Sensitive)
	}
	printMemory("  ", item.Brief)
	out.hanging(len(margin), unstyled.of(margin+item.Reason))
	if item.By != nil {
		printMemory(margin+"see ", *item.By)
	}
	out.command(margin + item.Command)
	if item.Kind == review.Contradiction || item.Kind == review.Similar || item.Kind == review.ByAssistant {
		out.command(margin + item.KeepCommand)
	}
}
