// Package moving holds what the command and the page both say and do in a move: the assistants, the summary of an
// import, and the reading of an assistant's list.
package moving

import (
	_ "embed"
	"errors"
	"slices"

	"github.com/pam/pam/importers"
	"github.com/pam/pam/internal/privacy/hiddencopy"
	"github.com/pam/pam/internal/query/compare"
	"github.com/pam/pam/internal/text/plain"
)

// ListingPrompt asks an assistant for its memories, in a form that the source "text" reads.
//
//go:embed listingprompt.txt
var ListingPrompt string

// These follow a count of memories that leave, but not whole.
const (
	Masked  = "left with " + hiddencopy.Mark + " in place of what seems a bank account or identity number"
	Trimmed = "of mixed topics left in part, with only the sentences on work and style"
)

// Conflicted follows the path of a copy that a sync tool has set aside.
const Conflicted = " seems to be a sync tool's conflicted copy; what was changed or forgotten there may be missing here"

// An Assistant is somewhere to move from or to.
type Assistant struct {
	// Name is that of its source, its platform and its target.
	Name  string `json:"name"`
	Label string `json:"label"`
	// Export says how to get its export. It is empty if there is none.
	Export string `json:"export"`
	// Messages is whether what does not fit its instructions can follow as messages.
	Messages bool `json:"messages"`
}

// Assistants are those whose text is pasted, the default first.
var Assistants = []Assistant{
	{
		Name: "claude", Label: "Claude",
		Export: "Open Settings, Privacy, Export data. A link comes by e-mail. If it leads to several zips, " +
			"download them all within 24 hours, and import them together with their manifest.",
	},
	{
		Name: "chatgpt", Label: "ChatGPT", Messages: true,
		Export: "Open Settings, Data controls, Export data. A link to a zip comes by e-mail.",
	},
	{
		Name: "gemini", Label: "Gemini",
		Export: `At takeout.google.com, deselect everything and choose My Activity. Under "All activity data included", ` +
			`tick only Gemini Apps, and under "Multiple formats" prefer JSON. Add the product Gemini for your Gems.`,
	},
	{
		Name: "copilot", Label: "Copilot", Messages: true,
		Export: "With a personal account, open account.microsoft.com/privacy, go to Copilot and export your activity history. " +
			"You get CSV files.",
	},
	{
		Name: "grok", Label: "Grok", Messages: true,
		Export: "For grok.com and its apps, ask at accounts.x.ai/data. For Grok inside X, ask for your data's archive in X's settings.",
	},
	{Name: "prompt", Label: "Any model"},
}

// onlyFrom are those that have an export, but take no pasted text.
var onlyFrom = []Assistant{
	{Name: "deepseek", Label: "DeepSeek", Export: "In a browser, open the settings and export your chats under Data. You get a zip."},
	{Name: "le-chat", Label: "Le Chat", Export: "Ask for the export of your data in the settings of your Mistral account. You get a zip."},
	{Name: "perplexity", Label: "Perplexity", Export: "Ask for the export of your data in your account's settings. You get a zip."},
	{Name: "mem0", Label: "Mem0", Export: `Save every page of get_all, or of "mem0 list", as JSON.`},
	{Name: "mcp", Label: "MCP memory server", Export: "Take the file at its MEMORY_FILE_PATH, or memory.jsonl beside its script."},
	{
		Name: "agents", Label: "Coding agents",
		Export: `There is nothing to ask for. Choose a file such as CLAUDE.md or AGENTS.md, or run "pam import ~/.claude" for a folder.`,
	},
}

// Origins returns every assistant that has an export.
func Origins() []Assistant {
	return slices.DeleteFunc(slices.Concat(Assistants, onlyFrom), func(a Assistant) bool { return a.Export == "" })
}

// Names lists the names of the [Assistants].
func Names() (names []string) {
	for _, a := range Assistants {
		names = append(names, a.Name)
	}
	return names
}

// Find returns the assistant of a name.
func Find(name string) (Assistant, bool) {
	i := slices.Index(Names(), name)
	if i < 0 {
		return Assistant{}, false
	}
	return Assistants[i], true
}

// ListOptions read an assistant's answer for a comparison. The dates are not compared, so either order will do.
func ListOptions() importers.Options {
	return importers.Options{Source: "text", Platform: "listed", DateOrder: "dmy"}
}

// ListsNothing reports whether an import failed only because the assistant says that it remembers nothing. That is an answer too.
func ListsNothing(err error) bool {
	nothing, ok := errors.AsType[*importers.NothingFoundError](err)
	return ok && len(nothing.Skipped) > 0 && len(nothing.Problems) == 0
}

// Arrival sums up a comparison in one line.
func Arrival(r *compare.Result) string {
	return plain.Number(len(r.Arrived)) + " of " + plain.Count(len(r.Arrived)+len(r.Lacking), "memory") + " arrived: " +
		plain.Number(len(r.Altered)) + " altered, " + plain.Number(len(r.Missing)) + " missing, " + plain.Number(len(r.Extra)) + " extra"
}
