package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/pam/pam/exporters"
	"github.com/pam/pam/importers"
	"github.com/pam/pam/internal/disk"
	"github.com/pam/pam/internal/memory/lifecycle"
	"github.com/pam/pam/internal/pgurl"
	"github.com/pam/pam/internal/privacy/outgoing"
	"github.com/pam/pam/internal/query/selection"
	"github.com/pam/pam/internal/serve/moving"
	"github.com/pam/pam/internal/text/plain"
	"github.com/pam/pam/internal/wording/secrets"
	"github.com/pam/pam/vault"
)

func exportCommand(ui *console) *cli.Command {
	return &cli.Command{
		Name: "export",
		Flags: slices.Concat([]cli.Flag{
			&cli.StringFlag{Name: "output", Aliases: []string{"o"}, Usage: "write to `PATH`; for bobo it may be a database URL"},
			&cli.BoolFlag{Name: "list", Usage: "list the targets"},
			&cli.BoolFlag{Name: "explain", Usage: "list each memory that was left out"},
		}, choiceFlags(
			"add the memories of every project, under headings", "also send what seems outdated, repeated or contradicted",
		), []cli.Flag{
			&cli.BoolFlag{Name: "other-projects", Usage: "prompt: add those of other projects, as inspiration only"},
			&cli.IntFlag{Name: "limit", Usage: "fit `N` characters or, for prompt, N tokens", DefaultText: "the target's"},
			&cli.BoolFlag{Name: "all", Usage: "chatgpt, copilot, grok: add what does not fit as messages to paste"},
			&cli.BoolFlag{Name: "conversations", Usage: "pam: copy conversations too"},
			&cli.BoolFlag{Name: "strip-ids", Usage: "pam: remove the platforms' identifiers"},
			&cli.StringFlag{Name: "as",
				Usage: "the `FORM`: json or sql for bobo, text or json for meggy, block, cursor or openclaw for agents " +
					"(default: by the name of the output)"},
			&cli.StringFlag{Name: "schema", Usage: "bobo: write a file for the deployed or the documented `SCHEMA`"},
			&cli.BoolFlag{Name: "variables", Usage: "astra: write the string map that its agent takes"},
			recipientFlag(),
		}, inputFlags()),
		Action: func(c *cli.Context) error { return runExport(c, ui) },
	}
}

func runExport(c *cli.Context, ui *console) error {
	targets := exporters.Targets()
	if c.Bool("list") {
		for _, target := range targets {
			ui.print("%-10s %s", target.Name, target.Summary)
		}
		return nil
	}
	if c.NArg() != 2 {
		return usageError(c, "export takes a target and a bundle")
	}
	i := slices.IndexFunc(targets, func(t exporters.Target) bool { return strings.EqualFold(t.Name, c.Args().First()) })
	if i < 0 {
		return withHint(fmt.Errorf("unknown target %s", plain.Quote(shownPath(c.Args().First()))),
			`the target comes first; "pam export --list" shows them`)
	}
	target, path := targets[i], c.Args().Get(1)
	options, err := exportOptions(c, target, path)
	if err != nil {
		return err
	}
	ctx, stop := interruptible(c)
	defer stop()

	reading := userOption(c)
	if target.Name == "bobo" || target.Name == "mem0" {
		options.User, reading = c.String("user"), importers.Options{}
	}
	reading.NoAssets = !target.Files && target.Name != "html"
	in, err := openInput(ctx, c, ui, path, reading)
	if err != nil {
		return err
	}
	defer in.Close()
	switch {
	case in.imported == nil:
		ui.warnOfAll(in.Warnings(ctx))
	case target.Name == "bobo" && slices.Contains(in.imported.Sources, "bobo"):
		return withHint(fmt.Errorf("%s holds Bobo's own rows, not a bundle", shownPath(path)),
			"to move memory out of Bobo, run: pam import bobo "+plain.ShellWord(shownPath(path)))
	}
	report, err := exportTo(ctx, c, ui, in, target, options)
	if unnamed, ok := errors.AsType[*selection.NoProjectError](err); ok && len(unnamed.Names) > 0 {
		return listProjects(c, ui, unnamed)
	} else if err != nil {
		return err
	}
	err = in.finish(ui)
	reportExport(c, ui, report)
	return err
}

// listProjects fails only where files were asked for, since none are written.
func listProjects(c *cli.Context, ui *console, unnamed *selection.NoProjectError) error {
	const next = "--project NAME -o DIR exports one of them"
	if c.IsSet("output") {
		return withHint(unnamed, next)
	}
	for _, name := range unnamed.Names {
		ui.print("%s", name)
	}
	ui.hint(next)
	return nil
}

// shownPath hides the password of a database URL.
func shownPath(path string) string {
	if pgurl.Is(path) {
		return pgurl.Redact(path)
	}
	return path
}

func exportOptions(c *cli.Context, target exporters.Target, path string) (exporters.Options, error) {
	filter, err := readFilter(c)
	options := exporters.Options{
		Types: filter.Types, Tags: filter.Tags, Platforms: filter.Platforms, Since: filter.Since, MinConfidence: filter.MinConfidence,
		Audience: filter.Audience, Without: filter.Without, Not: filter.Not, Visibility: filter.Visibility,
		Project: filter.Project, AllProjects: c.Bool("all-projects"), OtherProjects: c.Bool("other-projects"),
		Limit: c.Int("limit"), All: c.Bool("all"), Conversations: c.Bool("conversations"), StripIDs: c.Bool("strip-ids"),
		Form: strings.ToLower(c.String("as")), Schema: c.String("schema"), Variables: c.Bool("variables"),
		KeepOutdated: c.Bool("keep-outdated"),
	}
	switch output := c.String("output"); {
	case err != nil:
	case c.IsSet("limit") && options.Limit <= 0:
		err = usageError(c, "--limit takes a number above 0")
	case c.IsSet("recipient") && !target.Files:
		err = usageError(c, "the target %s cannot be encrypted; pipe it through age", target.Name)
	case pgurl.Is(output):
		options.Database = output
	case target.Name == "project" && options.Project == "" && output == "": // The names are listed.
	case target.Files && (output == "" || output == "-"):
		err = usageError(c, "the target %s writes several files; name a new folder or .zip with -o", target.Name)
	case disk.SameFile(output, path):
		err = usageError(c, "%s is the input itself; choose another place for the output", output)
	case options.Form == "":
		options.Form = formByName(target.Name, output)
	}
	return options, err
}

// formByName returns the form that the name of the output calls for, or "" for the target's default.
func formByName(target, output string) string {
	switch name := strings.ToLower(filepath.Base(output)); {
	case target == "bobo" && strings.HasSuffix(name, ".sql"):
		return "sql"
	case target == "meggy" && strings.HasSuffix(name, ".json"):
		return "json"
	case target == "agents" && strings.HasSuffix(name, ".mdc"):
		return "cursor"
	case target == "agents" && name == "user.md":
		return "openclaw"
	}
	return ""
}

func exportTo(ctx context.Context, c *cli.Context, ui *console, in *input, target exporters.Target,
	options exporters.Options) (report *exporters.Report, err error) {
	switch output := c.String("output"); {
	case options.Database != "", output == "", output == "-":
		err = ui.printDocument(func(out io.Writer) error {
			options.Out = out
			report, err = in.Export(ctx, target.Name, options)
			return err
		})
	case target.Files:
		report, _, err = update(c, ui, output, orCreate, func(tx *vault.Tx) (*exporters.Report, error) {
			return tx.Export(in.Snapshot, target.Name, options)
		})
	default:
		report, err = in.ExportFile(ctx, target.Name, output, options)
	}
	return report, err
}

func reportExport(c *cli.Context, ui *console, report *exporters.Report) {
	var written []string
	if report.Memories > 0 || report.Conversations == 0 {
		written = append(written, plain.Count(report.Memories, "memory"))
	}
	if report.Conversations > 0 {
		written = append(written, plain.Count(report.Conversations, "conversation"))
	}
	where := ""
	if output := c.String("output"); output != "" && output != "-" {
		where = " to " + shownPath(output)
	}
	ui.note("exported %s%s", strings.Join(written, " and "), where)

	var reasons []string
	byReason := map[string][]exporters.Omission{}
	for _, omitted := range report.Omitted {
		if byReason[omitted.Reason] == nil {
			reasons = append(reasons, omitted.Reason)
		}
		byReason[omitted.Reason] = append(byReason[omitted.Reason], omitted)
	}
	for _, reason := range reasons {
		reportOmissions(c, ui, reason, byReason[reason])
	}
	if len(report.Masked) > 0 {
		ui.warn("%s %s", plain.Count(len(report.Masked), "memory"), moving.Masked)
		explainOmissions(c, ui, report.Masked)
	}
	if len(report.Masked) > 0 || byReason[outgoing.HoldsNumber] != nil {
		ui.hint("to let such a number go to assistants: pam edit ID BUNDLE --keep")
	}
	for _, warning := range report.Warnings {
		ui.warn("%s", warning)
	}
	reportTopics(c, ui, report)
	for _, note := range report.Notes {
		ui.note("%s", note)
	}
	if byReason[lifecycle.OneOffOrder] != nil || byReason[lifecycle.ForTheMoment] != nil {
		ui.hint("to send what was said in one chat only, confirm it: pam edit ID BUNDLE --keep")
	}
	if byReason[selection.ProbablyOutdated] != nil || byReason[selection.Reworded] != nil || byReason[selection.Contradicted] != nil {
		ui.hint("what is outdated, repeated or contradicted is a guess: pam review BUNDLE settles it, and --keep-outdated sends it")
	}
	if len(reasons)+len(report.Masked) > 0 && !c.Bool("explain") {
		ui.hint("--explain lists what was left out")
	}
	for line := range strings.Lines(report.Next) {
		if report.Memories+report.Conversations > 0 {
			ui.hint("%s", strings.TrimSpace(line))
		}
	}
	switch target := strings.ToLower(c.Args().First()); {
	case report.Memories+report.Conversations+len(report.Omitted) == 0:
		ui.hint(`there are no memories to export; "pam import text --prompt" asks your assistant for its list, ` +
			`"pam extract" finds some in conversations, and "pam remember" adds your own`)
	case report.Memories > 0 && target != "prompt" && slices.Contains(moving.Names(), target):
		ui.hint(`then ask what it remembers ("pam import text --prompt"), and check its answer: pam compare %s ANSWER%s`,
			plain.ShellWord(shownPath(c.Args().Get(1))), givenFilters(c))
	}
}

// reportTopics says what is leaving that is sensitive, and how to overrule a guess.
func reportTopics(c *cli.Context, ui *console, report *exporters.Report) {
	if len(report.Trimmed) > 0 {
		ui.warn("%s %s", plain.Count(len(report.Trimmed), "memory"), moving.Trimmed)
		explainOmissions(c, ui, report.Trimmed)
	}
	if slices.ContainsFunc(report.Omitted, func(o exporters.Omission) bool { return selection.ForItsTopic(o.Reason) }) {
		ui.hint("topics are guessed, so read the result; to set one yourself: pam edit ID BUNDLE --tag work")
	}
	var counts []string
	for _, name := range slices.Sorted(maps.Keys(report.Sensitive)) {
		counts = append(counts, fmt.Sprintf("%s (%s)", name, plain.Number(report.Sensitive[name])))
	}
	if counts != nil {
		ui.note("memories that seem sensitive are leaving: %s", strings.Join(counts, ", "))
		ui.hint("to keep them back: --without sensitive, --without TOPIC, --not ID or --audience work")
	}
}

func reportOmissions(c *cli.Context, ui *console, reason string, omitted []exporters.Omission) {
	count := plain.Count(len(omitted), "memory")
	switch reason {
	case secrets.HeldBack, outgoing.HoldsNumber:
		ui.warn("%s %s", count, reason)
	case selection.InAProject:
		var projects []string
		for _, o := range omitted {
			projects = append(projects, plain.Quote(o.Project))
		}
		projects = slices.Compact(slices.Sorted(slices.Values(projects)))
		ui.note("left out %s: %s (%s); see --project and --all-projects", count, reason, plain.Shorten(strings.Join(projects, ", "), 200))
	default:
		ui.note("left out %s: %s", count, reason)
	}
	explainOmissions(c, ui, omitted)
}

func explainOmissions(c *cli.Context, ui *console, omitted []exporters.Omission) {
	if !c.Bool("explain") {
		return
	}
	for _, o := range omitted {
		writeLine(ui.err, "  ", "%s  %s", []any{o.ID, plain.Shorten(plain.Collapse(o.Content), 100)})
		if o.Detail != "" {
			writeLine(ui.err, "      ", "%s", []any{o.Detail})
		}
		if o.ByID != "" {
			text := cmp.Or(plain.Shorten(plain.Collapse(o.ByContent), 100), "(withheld)")
			writeLine(ui.err, "      ", "see %s  %s", []any{o.ByID, text})
		}
	}
}
