package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/pam/pam/bundle"
	"github.com/pam/pam/importers"
	"github.com/pam/pam/internal/disk"
	"github.com/pam/pam/internal/serve/moving"
	"github.com/pam/pam/internal/text/plain"
	"github.com/pam/pam/vault"
)

// defaultBundle is where an import goes unless another place is named.
const defaultBundle = "pam-bundle"

// waitVariable says how long a writer waits for another.
const waitVariable = "PAM_LOCK_WAIT"

func dryRunFlag() cli.Flag {
	return &cli.BoolFlag{Name: "dry-run", Usage: "report what would change, and write nothing"}
}

// An opening says whether a command may begin a bundle.
type opening bool

const existing, orCreate opening = false, true

// openVault opens a bundle that is named on the command line.
func openVault(c *cli.Context, ui *console, path string, mode opening) (*vault.Vault, error) {
	options, err := vaultOptions(c, ui, path, mode)
	if err != nil {
		return nil, err
	}
	return vault.Open(path, options)
}

func vaultOptions(c *cli.Context, ui *console, path string, mode opening) (vault.Options, error) {
	keys, err := ageKeys(c, ui)
	if err != nil {
		return vault.Options{}, err
	}
	options := vault.Options{Create: bool(mode), Keys: keys}
	options.Waiting = func() { ui.note("waiting for another program to finish writing %s", path) }
	if wait := os.Getenv(waitVariable); wait != "" {
		if options.Wait, err = time.ParseDuration(wait); err != nil {
			return options, fmt.Errorf("%s takes a time such as 90s, not %s", waitVariable, plain.Quote(wait))
		}
		options.Wait = max(options.Wait, time.Nanosecond) // To vault, zero means the default.
	}
	return options, nil
}

// openBundle is for the commands that judge files, which need not make a bundle.
func openBundle(c *cli.Context, ui *console, path string) (*bundle.Bundle, error) {
	keys, err := ageKeys(c, ui)
	if err != nil {
		return nil, err
	}
	return keys.Open(path)
}

// written begins the JSON report of a command that changes a bundle.
type written struct {
	Bundle           string `json:"bundle"`
	DryRun           bool   `json:"dry_run"`
	Created          bool   `json:"created"`
	Changed          bool   `json:"changed"`
	SignatureDropped bool   `json:"signature_dropped"`
}

// update makes one change to the bundle at path, or tries it under --dry-run, and says what every writer has to say.
func update[T any](c *cli.Context, ui *console, path string, mode opening, step func(*vault.Tx) (T, error)) (result T, _ written, _ error) {
	v, err := openVault(c, ui, path, mode)
	if err != nil {
		return result, written{}, err
	}
	defer v.Close()
	ctx, stop := interruptible(c)
	defer stop()
	outcome, err := updater(c, v)(ctx, func(tx *vault.Tx) (err error) {
		result, err = step(tx)
		return err
	})
	if err != nil {
		return result, written{}, err
	}
	ui.writes = !c.Bool("dry-run")
	warnOfOutcome(c, ui, outcome)
	warnOfConflicts(ui, path, notGiven(c, outcome.Conflicts))
	return result, written{path, c.Bool("dry-run"), outcome.Created, outcome.Changed, outcome.SignatureDropped}, nil
}

func updater(c *cli.Context, v *vault.Vault) func(context.Context, func(*vault.Tx) error) (vault.Outcome, error) {
	if c.Bool("dry-run") {
		return v.DryRun
	}
	return v.Update
}

func warnOfOutcome(c *cli.Context, ui *console, outcome vault.Outcome) {
	ui.warnOfAll(outcome.Warnings)
	switch {
	case !outcome.SignatureDropped:
	case c.Bool("dry-run"):
		ui.warn("the bundle's signature would no longer match, and would be removed")
	default:
		ui.warn(`the bundle's signature no longer matched, and has been removed; "pam sign" signs it again`)
	}
}

// notGiven returns the paths that are not among the command's arguments.
func notGiven(c *cli.Context, paths []string) []string {
	return slices.DeleteFunc(paths, func(path string) bool {
		return slices.ContainsFunc(c.Args().Slice(), func(given string) bool { return disk.SameFile(given, path) })
	})
}

func warnOfConflicts(ui *console, path string, copies []string) {
	for _, copied := range copies {
		ui.warn("%s", copied+moving.Conflicted)
		ui.hint("take it in, and then delete it: pam merge %[1]s %s -o %[1]s", plain.ShellWord(path), plain.ShellWord(copied))
	}
}

// An input is a bundle to read, or an export that was imported for the occasion.
type input struct {
	*vault.Snapshot
	// imported is nil for a real bundle.
	imported *importers.Report
}

// inputFlags are those that openInput looks at.
func inputFlags() []cli.Flag {
	return []cli.Flag{
		&cli.StringFlag{Name: "user", Usage: "the account `ID` to read, where an export has several"},
		timezoneFlag(), dateOrderFlag(), identityFlag(),
	}
}

// userOption is the import's share of --user.
func userOption(c *cli.Context) (options importers.Options) {
	if c.IsSet("user") {
		options.Users = []string{c.String("user")}
	}
	return options
}

// openInput opens a bundle, or anything that "pam import" reads.
func openInput(ctx context.Context, c *cli.Context, ui *console, path string, options importers.Options) (*input, error) {
	keys, err := ageKeys(c, ui)
	if err != nil {
		return nil, err
	}
	if options.Zone, err = zoneFlag(c); err != nil {
		return nil, err
	}
	bar := ui.newProgress("Reading")
	defer bar.clear()
	options.DateOrder = cmp.Or(strings.ToLower(c.String("date-order")), options.DateOrder)
	options.Stdin, options.Progress = cmp.Or(options.Stdin, ui.in), bar.update
	snapshot, imported, err := vault.Preview(ctx, path, keys, options)
	if err != nil {
		return nil, explainImport(c, err)
	}
	if imported == nil && options.Users != nil {
		snapshot.Close()
		return nil, usageError(c, "--user picks an account in an export, and %s is a bundle", path)
	}
	warnOfConflicts(ui, path, snapshot.Conflicts())
	return &input{snapshot, imported}, nil
}

// finish tells what the import had to say, and fails if it lost anything.
func (in *input) finish(ui *console) error {
	if in.imported == nil {
		return nil
	}
	return warnOfImport(ui, in.imported)
}
