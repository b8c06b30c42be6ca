package moving

import (
	"cmp"
	"fmt"

	"github.com/pam/pam/importers"
	"github.com/pam/pam/internal/text/plain"
	"github.com/pam/pam/internal/wording/secrets"
)

// Heading says what an import did to a bundle.
func Heading(report *importers.Report, bundle string, dryRun bool) string {
	from := plain.List(report.Sources)
	switch {
	case !report.Changed:
		return fmt.Sprintf("Nothing new from %s: %s is unchanged", from, bundle)
	case dryRun:
		return fmt.Sprintf("Would import from %s into %s (dry run)", from, bundle)
	case len(report.Problems) > 0:
		return fmt.Sprintf("Imported in part from %s into %s", from, bundle)
	}
	return fmt.Sprintf("Imported from %s into %s", from, bundle)
}

// A Row is a line of an import's summary. One without a label belongs to the row above.
type Row struct {
	Label string `json:"label"`
	Text  string `json:"text"`
}

// Hints are a front end's own additions to a summary.
type Hints struct {
	// Settle, if set, says how to settle a doubtful memory.
	Settle func(id string) string
	// More follows the count of the doubtful memories that are not listed.
	More string
}

// Summary lists what an import added, changed and left out.
func Summary(report *importers.Report, hints Hints) (rows []Row) {
	row := func(label, text string) { rows = append(rows, Row{label, text}) }
	messages := plain.Aside(report.MessagesAdded, plain.Count(report.MessagesAdded, "new message"))
	row("conversations", tallyText(report.Conversations)+messages)
	if report.Mended > 0 {
		row("mended", plain.Count(report.Mended, "conversation")+" that an older importer had misread")
	}
	retired := plain.Aside(report.MemoriesRetired, plain.Number(report.MemoriesRetired)+" of the new no longer active")
	row("memories", tallyText(report.Memories)+retired)
	if report.Assets != (importers.Tally{}) {
		row("attached files", tallyText(report.Assets))
	}
	if report.Embeddings != (importers.Tally{}) {
		row("embeddings", tallyText(report.Embeddings))
	}
	for _, match := range report.Retracted {
		row("retracted", matchText(match))
	}
	name := func(label, why string, memories []importers.Mention) {
		if len(memories) > 0 {
			row(label, plain.Count(len(memories), "memory")+" "+why)
		}
		for _, m := range memories {
			row("", MemoryLine(m.ID, cmp.Or(m.Content, "(private)")))
		}
	}
	name("retired", "that an earlier release misread from this input, kept as history", report.Misread)
	name("retired", "that the list lacks, kept as history", report.Unlisted)
	name("restored", "that the list has again", report.Relisted)
	name("left alone", "that the list lacks, but newer than it", report.Newer)
	name("gone", "that Bobo no longer has", report.Gone)
	const mostDoubts = 20
	for _, match := range report.Doubtful[:min(len(report.Doubtful), mostDoubts)] {
		row("doubtful", matchText(match))
		if hints.Settle != nil {
			row("", hints.Settle(match.ID))
		}
	}
	if more := len(report.Doubtful) - mostDoubts; more > 0 {
		row("doubtful", "and "+plain.Number(more)+" more"+hints.More)
	}
	for _, unknown := range report.Unknown {
		row("unknown", unknown.String())
	}
	for _, pieced := range report.Pieced {
		row("pieced", pieced.String())
	}
	if more := report.PiecedCount - len(report.Pieced); more > 0 {
		row("pieced", "and "+plain.Count(more, "other conversation"))
	}
	for _, skip := range report.Skipped {
		row("skipped", skip.String())
	}
	if len(report.Problems) > 0 {
		row("lost", plain.Count(len(report.Problems), "damaged or missing part"))
	}
	return rows
}

func matchText(match importers.ForgetMatch) string {
	text := MemoryLine(match.ID, cmp.Or(match.Content, "(private)"))
	if match.Request != "" {
		text += " (asked: " + plain.Quote(match.Request) + ")"
	}
	return text
}

func tallyText(tally importers.Tally) string {
	text := plain.Number(tally.Added) + " added"
	if tally.Updated+tally.Unchanged > 0 {
		text += fmt.Sprintf(", %s updated, %s unchanged", plain.Number(tally.Updated), plain.Number(tally.Unchanged))
	}
	return text
}

// AccountContents says what an export holds of one person.
func AccountContents(account importers.Account) string {
	return plain.Count(account.Conversations, "conversation") + " and " + plain.Count(account.Memories, "stored memory")
}

// MemoryLine names a memory by the start of its id and of its text.
func MemoryLine(id, content string) string { return plain.ShortID(id) + "  " + Excerpt(content) }

// Excerpt quotes the start of a text, unless it seems to hold a secret.
func Excerpt(content string) string {
	if secrets.In(content) {
		return "(not shown, as it seems to hold a secret)"
	}
	return plain.Quote(content)
}
