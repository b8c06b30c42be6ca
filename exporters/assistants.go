package exporters

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/pam/pam/exporters/internal/target"
	"github.com/pam/pam/internal/platform/product"
	"github.com/pam/pam/internal/text/plain"
	"github.com/pam/pam/internal/wording"
	"github.com/pam/pam/schemas"
)

// These three have no import, only a field for custom instructions.
var (
	chatGPT = instructionsFor("chatgpt", "ChatGPT", "Personalization, Custom instructions", chatGPTLimit)
	copilot = instructionsFor("copilot", "Copilot", "Personalization, Custom instructions", copilotLimit)
	grok    = instructionsFor("grok", "Grok", "Customize", grokLimit)
)

func instructionsFor(name, label, menu string, limit int) *target.Target {
	return &target.Target{
		Name:    name,
		Summary: fmt.Sprintf("custom instructions for %s, within %s", label, plain.Count(limit, "character")),
		Next:    fmt.Sprintf("in %s, open Settings, %s, and paste the text", label, menu),
		Options: []target.Option{target.OptionLimit, target.OptionAll},
		Write: func(_ context.Context, job *target.Job) error {
			return writeInstructions(job, cmp.Or(job.Limit, limit))
		},
	}
}

var instructionsLayout = layout{
	section: func(m *schemas.Memory) section {
		s := section{projectGroup(m, "\nOnly for the project ", ":"), 1, "\nAbout me:\n"}
		if m.Metadata.Project != "" {
			s.heading = "\n"
		} else if isInstruction(m) {
			s.rank, s.heading = 0, "\nHow to respond:\n"
		}
		return s
	},
	line:    bullet,
	size:    characters,
	isField: true,
}

func writeInstructions(job *target.Job, limit int) error {
	first := instructionsLayout.newPage(limit)
	rest := first.fill(job.Memories)
	text := first.String()
	addPart(job, text, job.Next, limit)
	if job.All {
		first.account(job, nil, "")
		text += messages(job, append(first.remainders(), rest...))
	} else {
		first.account(job, rest, plain.Count(limit, "character"))
	}
	if len(rest)+len(first.remainders()) > 0 && !job.All {
		more := "--all adds the rest as messages to paste into a chat"
		if limit == chatGPTLimit && job.Limit == 0 {
			more += fmt.Sprintf("; paid plans take --limit %d", chatGPTPaidLimit)
		}
		job.Next += "\n" + more
	}
	job.Print(text)
	return nil
}

// messages asks for the memories to be saved, as many to a message as fit.
func messages(job *target.Job, memories []*schemas.Memory) string {
	l := instructionsLayout
	l.head = wording.SaveRequest + "\n"
	pages := []*page{l.newPage(messageLimit)}
	var tooLong []*schemas.Memory
	for len(memories) > 0 {
		m, next := memories[0], l.newPage(messageLimit)
		memories = memories[1:]
		switch {
		case pages[len(pages)-1].add(m):
		case next.add(m) || next.addStart(m):
			pages = append(pages, next)
			memories = append(next.remainders(), memories...)
		default:
			tooLong = append(tooLong, m)
		}
	}
	pages = slices.DeleteFunc(pages, func(p *page) bool { return len(p.entries) == 0 })
	var all page
	var text strings.Builder
	for i, p := range pages {
		all.entries = append(all.entries, p.entries...)
		fmt.Fprintf(&text, "\n===== Message %d of %d =====\n%s", i+1, len(pages), p)
		addPart(job, p.String(), "send it in a chat, with memory turned on", messageLimit)
	}
	all.account(job, tooLong, plain.Count(messageLimit, "character")+" for a message")
	if text.Len() > 0 {
		job.Next += " above the first message\nthen send each numbered message in a chat, with memory turned on"
	}
	return text.String()
}

var claude = &target.Target{
	Name:       "claude",
	Summary:    "dated lines under headings, for Claude's memory import",
	Next:       "in Claude, open Settings, Capabilities (or Your Claude), Memory, Start import, and paste the text",
	Options:    []target.Option{target.OptionLimit},
	ShowsDates: true,
	Write: func(_ context.Context, job *target.Job) error {
		return claudeLayout.write(job, cmp.Or(job.Limit, noLimit))
	},
}

var claudeLayout = layout{
	section: func(m *schemas.Memory) section { return topicSection(m, "##", projectGroup(m, "\n## Project: ", "\n")) },
	line: func(m *schemas.Memory, statement string) string {
		return "[" + cmp.Or(learnedOn(m), "unknown") + "] - " + statement + "\n"
	},
	size:        characters,
	oldestFirst: true,
}

var gemini = &target.Target{
	Name:       "gemini",
	Summary:    "the five sections that Gemini's memory import takes",
	Next:       "in Gemini, open Settings, Import memory to Gemini, and paste the text (not offered in the EEA, the UK or Switzerland)",
	Options:    []target.Option{target.OptionLimit},
	ShowsDates: true,
	Write: func(_ context.Context, job *target.Job) error {
		var platforms []string
		for _, m := range job.Memories {
			if name := platformName(m); !slices.Contains(platforms, name) {
				platforms = append(platforms, name)
			}
		}
		l := layout{
			section: geminiSection, line: geminiLine, size: characters, oldestFirst: true, foot: "\nImported from: several assistants\n",
		}
		if len(platforms) == 1 {
			l.foot = "\nImported from: " + platforms[0] + "\n"
		}
		for rank := range geminiTitles {
			l.fixed = append(l.fixed, geminiHeading(rank))
		}
		return l.write(job, cmp.Or(job.Limit, noLimit))
	},
}

var geminiTitles = []string{
	"Demographics Information", "Interests & Preferences", "Relationships", "Dated Events, Projects & Plans", "Instructions",
}

func geminiHeading(rank int) section {
	return section{rank: rank, heading: fmt.Sprintf("\n%d. %s\n", rank+1, geminiTitles[rank])}
}

func geminiSection(m *schemas.Memory) section {
	switch {
	case m.Metadata.Project != "":
		return section{group: projectGroup(m, "\n## Project: ", "\n")}
	case m.Type == schemas.TypeRelationship || m.Metadata.Subject != "":
		return geminiHeading(2)
	case m.Type == schemas.TypeIdentity || m.Type == schemas.TypeFact:
		return geminiHeading(0)
	case m.Type == schemas.TypePreference || m.Type == schemas.TypeSkill || m.Type == schemas.TypeEnvironment:
		return geminiHeading(1)
	case m.Type == schemas.TypeInstruction:
		return geminiHeading(4)
	}
	return geminiHeading(3)
}

// geminiLine gives as evidence only what is known. It quotes no conversation.
func geminiLine(m *schemas.Memory, statement string) string {
	evidence := "Remembered by " + platformName(m)
	if m.Metadata.Authoritative {
		evidence = "Written by the user"
	}
	return fmt.Sprintf("* %s\n    * Evidence: %s. Date: [%s].\n", wording.Escape(statement), evidence, cmp.Or(learnedOn(m), "unknown"))
}

func platformName(m *schemas.Memory) string {
	switch name := plain.OneLine(m.Provenance.Platform); name {
	case "", "manual":
		return "another assistant"
	default:
		return product.Label(name)
	}
}
