package main

import (
	"errors"
	"os"
	"path/filepath"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/pam/pam/internal/disk"
	"github.com/pam/pam/internal/serve/mcp/install"
	"github.com/pam/pam/internal/text/plain"
)

// installFlags are those of "pam mcp" that are not passed on to the server.
func installFlags() []cli.Flag {
	return []cli.Flag{
		&cli.StringFlag{Name: "name", Value: "pam", Usage: "with install: the `NAME` of the entry in the client's settings"},
		&cli.BoolFlag{Name: "remove", Usage: "with install: take the entry out"},
		&cli.BoolFlag{Name: "dry-run", Usage: "with install: report what would change, and write and start nothing"},
	}
}

// An installation is one entry in one client's settings.
type installation struct {
	client              install.Client
	path, name, program string
}

func runInstall(c *cli.Context, ui *console) error {
	in, err := readInstallation(c)
	if err != nil {
		return err
	}
	if c.Bool("remove") {
		err = in.remove(c, ui)
	} else {
		err = in.set(c, ui)
	}
	if errors.Is(err, install.ErrForeign) {
		return withHint(err, "--name gives pam's entry another name")
	}
	return err
}

func readInstallation(c *cli.Context) (in installation, err error) {
	if c.NArg() < 2 || c.NArg() > 3 {
		return in, usageError(c, "mcp install takes a client and a bundle; the clients are %s", strings.Join(install.Names(), ", "))
	}
	if in.client, err = install.Find(c.Args().Get(1)); err != nil {
		return in, usageError(c, "%v", err)
	}
	in.name = c.String("name")
	if err := in.client.CheckName(in.name); err != nil {
		return in, usageError(c, "--name: %v", err)
	}
	system, err := install.ThisSystem()
	if err != nil {
		return in, err
	}
	in.path = in.client.Path(system)
	in.program, err = install.Program()
	return in, err
}

func (in installation) remove(c *cli.Context, ui *console) error {
	change, err := in.client.Remove(in.path, in.name, in.program)
	switch {
	case err != nil:
		return err
	case !change.Needed():
		ui.print("There is no entry %q in %s.", in.name, in.path)
	case c.Bool("dry-run"):
		ui.print("Would remove %q from %s.", in.name, in.path)
	default:
		if err := change.Save(); err != nil {
			return err
		}
		ui.writes = true
		ui.print("Removed %q from %s.", in.name, in.path)
		ui.print("Restart %s to stop the server. The bundle is as it was.", in.client.Title)
	}
	return nil
}

func (in installation) set(c *cli.Context, ui *console) error {
	bundle, err := installedBundle(c)
	if err != nil {
		return err
	}
	options, err := serverOptions(c, ui)
	if err != nil {
		return err
	}
	command := append(install.Command{in.program, "mcp", bundle}, options...)
	change, err := in.client.Set(in.path, in.name, command)
	if err != nil {
		return err
	}
	in.warn(c, ui, change, bundle)
	if c.Bool("dry-run") {
		in.report(ui, change, command, "Would add", "Would update")
		return nil
	}
	ctx, stop := interruptible(c)
	defer stop()
	tools, err := install.Try(ctx, command, change.Env)
	if err != nil && disk.PromisesEncryption(bundle) {
		return withHint(err, "an encrypted bundle needs --identity and --recipient, or "+bundlePassphraseVariable)
	} else if err != nil {
		return err
	}
	// A client that is running may have written its file meanwhile.
	if change, err = in.client.Set(in.path, in.name, command); err != nil {
		return err
	}
	if err := change.Save(); err != nil {
		return err
	}
	ui.writes = true
	ui.print("The server answers, with the tools %s.", strings.Join(tools, ", "))
	in.report(ui, change, command, "Added", "Updated")
	ui.print(`%s. Then ask "What do you know about me?"`, in.client.Next)
	return nil
}

func (in installation) report(ui *console, change install.Change, command install.Command, added, updated string) {
	switch {
	case !change.Needed():
		ui.print("%q is already in %s:", in.name, in.path)
	case change.Old == nil:
		ui.print("%s %q to %s:", added, in.name, in.path)
	default:
		ui.print("%s %q in %s:", updated, in.name, in.path)
		ui.print("  %s", "was: "+change.Old.String())
		ui.print("  %s", "now: "+command.String())
		return
	}
	ui.print("  %s", command.String())
}

func (in installation) warn(c *cli.Context, ui *console, change install.Change, bundle string) {
	if install.Temporary(in.program) {
		ui.warn("%s is in a temporary folder, and %s will lose the server when it is deleted", in.program, in.client.Title)
		ui.hint("move pam to a lasting place, such as a folder on your PATH, and run this again from there")
	}
	if !disk.Exists(bundle) {
		ui.note("there is no bundle at %s yet, so the memory begins empty", bundle)
	}
	if c.Bool("conversations") && c.String("audience") != "" {
		ui.warn("--audience lets no conversation through, so %s will find none in spite of --conversations", in.client.Title)
	}
	if change.Disabled {
		ui.warn("the entry %q is switched off in %s, and stays so", in.name, in.path)
	}
	if disk.PromisesEncryption(bundle) && c.IsSet("identity") && !c.IsSet("recipient") && !c.Bool("read-only") {
		ui.warn("without --recipient the server can read the encrypted bundle, but cannot save a memory in it")
	}
	for _, variable := range []string{bundlePassphraseVariable, keyPassphraseVariable} {
		if _, given := change.Env[variable]; !given && os.Getenv(variable) != "" && disk.PromisesEncryption(bundle) {
			ui.warn("%s is set here, but pam never writes a passphrase into settings, so %s may lack it", variable, in.client.Title)
			ui.hint("set it for the client too, or encrypt the bundle to a key without one and give --identity")
		}
	}
}

func installedBundle(c *cli.Context) (string, error) {
	path := c.Args().Get(2)
	if c.NArg() == 2 {
		path = os.Getenv(bundleVariable)
	}
	if path == "" || path == "-" {
		return "", usageError(c, "name the bundle to serve, as in: pam mcp install %s my-memory", plain.ShellWord(c.Args().Get(1)))
	}
	if c.Bool("read-only") && !disk.Exists(path) {
		return "", usageError(c, "there is no bundle %s, and a server with --read-only does not create one", plain.Quote(path))
	}
	return filepath.Abs(path)
}

// serverOptions repeats the options that are the server's. Paths become absolute, since a client starts it in any folder.
func serverOptions(c *cli.Context, ui *console) (options []string, _ error) {
	if _, err := readFilter(c); err != nil {
		return nil, err
	}
	// This also refuses a secret key that was given in place of its file, before it is printed.
	if _, err := ageKeys(c, ui); err != nil {
		return nil, err
	}
	for _, flag := range viewFlags() {
		name := flag.Names()[0]
		if !c.IsSet(name) {
			continue
		}
		values := []string{c.String(name)}
		switch flag.(type) {
		case *cli.BoolFlag:
			values = nil
			if c.Bool(name) {
				options = append(options, "--"+name)
			}
		case *cli.StringSliceFlag:
			values = c.StringSlice(name)
		}
		for _, value := range values {
			if name == "identity" || name == "recipient" && disk.Exists(value) {
				var err error
				if value, err = filepath.Abs(value); err != nil {
					return nil, err
				}
			}
			options = append(options, "--"+name, value)
		}
	}
	return options, nil
}
