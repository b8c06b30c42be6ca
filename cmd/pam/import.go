package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/pam/pam/bundle"
	"github.com/pam/pam/importers"
	"github.com/pam/pam/internal/disk"
	"github.com/pam/pam/internal/identity"
	"github.com/pam/pam/internal/serve/moving"
	"github.com/pam/pam/internal/text/plain"
	"github.com/pam/pam/vault"
)

func importCommand(ui *console) *cli.Command {
	return &cli.Command{
		Name: "import",
		Flags: []cli.Flag{
			&cli.StringFlag{Name: "output", Aliases: []string{"o"}, Value: defaultBundle,
				Usage: "the `BUNDLE` to create or add to: a folder, a .zip, or an encrypted .age"},
			&cli.StringFlag{Name: "since", Usage: "only what was active on or after `DATE` (2026-01-31, or an RFC 3339 time)"},
			&cli.StringFlag{Name: "until", Usage: "only what began on or before `DATE`"},
			&cli.BoolFlag{Name: "no-assets", Usage: "do not copy attached files"},
			&cli.StringFlag{Name: "owner-id", Usage: "the `ID` of a new bundle's owner (default: derived from the account)"},
			&cli.StringSliceFlag{Name: "user", Usage: "import the account `ID`, where there is more than one"},
			&cli.BoolFlag{Name: "all-users", Usage: "write a bundle for each account, as BUNDLE/ID"},
			&cli.BoolFlag{Name: "prompt", Usage: "print a prompt that asks an assistant to list its memories, for the source text"},
			&cli.BoolFlag{Name: "no-extract", Usage: `do not make memories of your own requests, such as "remember that I…"`},
			&cli.StringFlag{Name: "platform", Usage: "the assistant, by `NAME`, that pasted text came from"},
			&cli.StringFlag{Name: "project", Usage: "the project, by `NAME`, that coding agents' files or pasted text belong to"},
			&cli.BoolFlag{Name: "complete", Usage: "the input is all that the platform remembers now, so retire what it lacks"},
			timezoneFlag(),
			dateOrderFlag(),
			&cli.DurationFlag{Name: "gap", Value: 30 * time.Minute,
				Usage: "the `PAUSE` that ends a conversation, where the export does not group messages"},
			dryRunFlag(),
			formatFlag(),
			identityFlag(),
			recipientFlag(),
		},
		Action: func(c *cli.Context) error { return runImport(c, ui) },
	}
}

func runImport(c *cli.Context, ui *console) error {
	if c.Bool("prompt") {
		_, err := io.WriteString(ui.out, moving.ListingPrompt)
		ui.hint(`paste this into the assistant, save its answer to a file, and run "pam import text FILE --platform NAME"`)
		return err
	}
	options, err := importOptions(c, ui)
	if err != nil {
		return err
	}
	var paths []string
	if options.Source, paths, err = sourceAndPaths(c); err != nil {
		return err
	}
	output := c.String("output")
	if slices.ContainsFunc(paths, func(path string) bool { return disk.SameFile(path, output) }) {
		return usageError(c, "%s is the export itself; choose another place for the bundle", output)
	}
	if c.Bool("all-users") {
		return explainImport(c, importEveryone(c, ui, output, paths, options))
	}
	return explainImport(c, importInto(c, ui, output, paths, options))
}

func sourceAndPaths(c *cli.Context) (name string, paths []string, err error) {
	paths = c.Args().Slice()
	if len(paths) > 0 {
		_, statErr := os.Stat(paths[0])
		// A folder may be called "chatgpt" too.
		if word := strings.ToLower(paths[0]); slices.Contains(importers.Sources(), word) && (len(paths) > 1 || statErr != nil) {
			name, paths = word, paths[1:]
		} else if errors.Is(statErr, fs.ErrNotExist) && len(paths) > 1 && !strings.ContainsAny(word, `./\:-`) {
			return "", nil, usageError(c, "%s is neither a path nor one of the sources: %s",
				plain.Quote(paths[0]), strings.Join(importers.Sources(), ", "))
		}
	}
	if len(paths) == 0 && name == "text" && !isTerminal(os.Stdin) {
		paths = []string{"-"}
	}
	if len(paths) == 0 {
		return "", nil, usageError(c, "import needs the path of an export, or - for standard input")
	}
	return name, paths, nil
}

func importOptions(c *cli.Context, ui *console) (options importers.Options, err error) {
	options = importers.Options{
		OwnerID:   c.String("owner-id"),
		Users:     c.StringSlice("user"),
		NoAssets:  c.Bool("no-assets"),
		NoExtract: c.Bool("no-extract"),
		Complete:  c.Bool("complete"),
		Platform:  strings.ToLower(c.String("platform")),
		Project:   plain.Collapse(c.String("project")),
		DateOrder: strings.ToLower(c.String("date-order")),
		Gap:       c.Duration("gap"),
		Stdin:     ui.in,
	}
	if c.IsSet("project") && options.Project == "" {
		return options, usageError(c, "--project takes a name")
	}
	if c.IsSet("gap") && options.Gap <= 0 {
		return options, usageError(c, "--gap takes a pause such as 45m or 2h")
	}
	if options.Zone, err = zoneFlag(c); err != nil {
		return options, err
	}
	if options.Since, err = dateFlag(c, "since"); err != nil {
		return options, err
	}
	if options.Until, err = dateFlag(c, "until"); err != nil || options.Until.IsZero() {
		return options, err
	}
	if len(c.String("until")) == len(time.DateOnly) {
		options.Until = options.Until.AddDate(0, 0, 1) // The day itself counts.
	} else {
		options.Until = options.Until.Add(time.Microsecond)
	}
	if !options.Since.Before(options.Until) {
		return options, usageError(c, "--since is later than --until")
	}
	return options, nil
}

func importInto(c *cli.Context, ui *console, output string, paths []string, options importers.Options) error {
	bar := ui.newProgress("Importing")
	options.Progress = bar.update
	result, done, err := update(c, ui, output, orCreate, func(tx *vault.Tx) (*importers.Report, error) {
		defer bar.clear()
		return tx.Import(paths, options)
	})
	if err != nil {
		return err
	}
	report := importReport{output, done.DryRun, result}
	report.Changed, report.SignatureDropped = done.Changed, done.SignatureDropped
	if !wantsJSON(c) {
		printImport(ui, report)
	} else if err := ui.printJSON(report); err != nil {
		return err
	}
	err = warnOfImport(ui, report.Report)
	if len(report.Unknown) > 0 {
		ui.hint("%s", shapeHint(paths[0]))
	}
	if len(report.Gone) > 0 {
		ui.hint("what has gone from Bobo is still in use here; if this is all of Bobo's memory, --complete retires it")
	}
	if len(report.Newer) > 0 {
		ui.hint("what is newer than the list stays in use; to retire it: pam edit ID %s --outdated", plain.ShellWord(output))
	}
	if !report.DryRun && !wantsJSON(c) {
		ui.hint("next, see what wants a look: pam review %s", plain.ShellWord(output))
	}
	return err
}

// explainImport adds the next step to an import's refusal.
func explainImport(c *cli.Context, err error) error {
	var hints []string
	if errors.Is(err, importers.ErrNotComplete) {
		return withHint(err, "--complete takes an assistant's whole list (pam import text FILE --platform NAME), or all of Bobo's rows\n"+
			"without it, the import only adds")
	}
	if errors.Is(err, importers.ErrNoProject) {
		return withHint(err, "import it without --project; it keeps the projects that it names itself")
	}
	if nothing, ok := errors.AsType[*importers.NothingFoundError](err); ok {
		if nothing.Resembles != "" {
			return withHint(err, fmt.Sprintf("it looks like an export of %s; name that source, or none", nothing.Resembles))
		}
		if len(nothing.LookedFor) == 1 {
			hints = append(hints, "looked for "+nothing.LookedFor[0])
		} else if len(nothing.LookedFor) > 1 {
			hints = append(hints, `pam knows no such export; give the download as it came, or a list of memories to "pam import text FILE"`)
		}
		if len(nothing.LookedFor) > 0 {
			hints = append(hints, shapeHint(nothing.Paths[0]))
		}
		hints = append(hints, nothing.Notes...)
	}
	if people, ok := errors.AsType[*importers.AccountError](err); ok && people.Held != "" {
		hints = append(hints, fmt.Sprintf("if both are yours, add --user %s; otherwise choose another bundle with -o",
			plain.ShellWord(people.Accounts[0].ID)))
	} else if ok {
		for _, account := range people.Accounts {
			hints = append(hints, fmt.Sprintf("--user %s imports %s", plain.ShellWord(plain.Line(account.ID)),
				moving.AccountContents(account)))
		}
		if c.Command.Name == "import" {
			hints = append(hints, "--all-users writes a bundle for each")
		}
	}
	if unclear, ok := errors.AsType[*importers.AmbiguityError](err); ok && unclear.Setting == "timezone" {
		hints = append(hints, "say which with --timezone, such as --timezone Asia/Kolkata or --timezone +05:30")
	} else if ok {
		hints = append(hints, "say which with --date-order dmy (day first) or --date-order mdy (month first)")
	}
	if hints == nil {
		return err
	}
	return withHint(err, strings.Join(hints, "\n"))
}

// safeFolderName is an account id that can name a folder on every system.
var safeFolderName = regexp.MustCompile(`^[a-z0-9][a-z0-9_-]{4,63}$`)

// importEveryone writes a bundle for each account, in the folder output.
func importEveryone(c *cli.Context, ui *console, output string, paths []string, options importers.Options) error {
	if len(options.Users) > 0 || options.OwnerID != "" || slices.Contains(paths, "-") {
		return usageError(c, "--all-users goes with neither --user, --owner-id nor standard input")
	}
	// No account has this id, so the refusal lists them all and little is staged.
	census := options
	census.Users = []string{"\x00"}
	draft := bundle.Draft(nil)
	_, err := importers.Import(c.Context, draft, paths, census)
	draft.Close()
	people, listed := errors.AsType[*importers.AccountError](err)
	if !listed {
		return cmp.Or(err, usageError(c, "the export names no account, so --all-users has nothing to go by"))
	}

	var fault error
	for i, account := range people.Accounts {
		folder := account.ID
		if !safeFolderName.MatchString(folder) {
			folder = identity.Owner(people.Platform, account.ID)
		}
		options.Users = []string{account.ID}
		err := importInto(c, ui, filepath.Join(output, folder), paths, options)
		switch _, empty := errors.AsType[*importers.NothingFoundError](err); {
		case empty:
			ui.note("the account %s has nothing to import", account.ID)
		case errors.Is(err, errDataFault):
			fault = err
		case i > 0 && errors.Is(err, context.Canceled):
			return errors.New("interrupted; the bundles reported above are written, and the others are not")
		case err != nil:
			return err
		}
	}
	return fault
}

type importReport struct {
	Bundle string `json:"bundle"`
	DryRun bool   `json:"dry_run"`
	*importers.Report
}

// warnOfImport fails if anything was lost.
func warnOfImport(ui *console, report *importers.Report) error {
	for _, note := range report.Notes {
		ui.note("%s", note)
	}
	for _, setting := range report.Assumed {
		ui.hint("%s", assumptionHints[setting])
	}
	sayOfEach(ui.fail, "%s", report.Problems, 20)
	if len(report.Problems) > 0 {
		return errDataFault
	}
	return nil
}

// assumptionHints are keyed by the names in importers.Report.Assumed.
var assumptionHints = map[string]string{
	"timezone": "use --timezone if the times that name no zone are local times",
	"gap":      "--gap sets the pause that ends a conversation",
	"project":  "--project names the project that the rules belong to",
	"platform": "--platform names the assistant that the text is from",
	"user":     "--user names the entity that is you",
}

func printImport(ui *console, report importReport) {
	hints := moving.Hints{More: "; --format json lists them all"}
	if !report.DryRun {
		hints.Settle = func(id string) string {
			return fmt.Sprintf("settle it with: pam forget %[1]s %[2]s, or: pam edit %[1]s %[2]s --keep",
				plain.ShellWord(plain.ShortID(id)), plain.ShellWord(report.Bundle))
		}
	}
	ui.print("%s", moving.Heading(report.Report, report.Bundle, report.DryRun))
	for _, row := range moving.Summary(report.Report, hints) {
		ui.print("  %-14s %s", row.Label, row.Text)
	}
}
