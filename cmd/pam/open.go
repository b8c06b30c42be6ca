package main

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/pkg/browser"
	"github.com/urfave/cli/v2"

	"github.com/pam/pam/bundle"
	"github.com/pam/pam/internal/disk"
	"github.com/pam/pam/internal/pgurl"
	"github.com/pam/pam/internal/serve/page"
)

func openCommand(ui *console) *cli.Command {
	return &cli.Command{
		Name: "open",
		Flags: append([]cli.Flag{
			&cli.StringFlag{Name: "output", Aliases: []string{"o"}, DefaultText: defaultBundle,
				Usage: "the `BUNDLE` that an export is imported into: a folder, a .zip, or an encrypted .age"},
			&cli.BoolFlag{Name: "no-browser", Usage: "only print the address"},
			&cli.IntFlag{Name: "port", Usage: "listen on port `N`", DefaultText: "a free one"},
			recipientFlag(),
		}, inputFlags()...),
		Action: func(c *cli.Context) error { return runOpen(c, ui) },
	}
}

func runOpen(c *cli.Context, ui *console) error {
	// Any page may be given an export.
	options, err := pageOptions(c, ui)
	if err != nil {
		return err
	}
	server, err := page.Listen(c.Context, options)
	if err != nil {
		return err
	}
	ctx, stop := interruptible(c)
	defer stop()
	address := server.Address()
	// An earlier import may have left the default bundle, which nobody has asked to see.
	unnamed := c.NArg() == 0 && !c.IsSet("output") && os.Getenv(bundleVariable) == ""
	if options.Export != "" || unnamed && disk.Exists(options.Path) {
		address += "#/start"
	}
	ui.print("%s", address)
	ui.note("%s is open at this address, on this computer only; Ctrl-C closes it", options.Path)
	if !c.Bool("no-browser") {
		// Some systems' launchers return only when the browser ends.
		go func() {
			browser.Stdout, browser.Stderr = nil, nil
			if browser.OpenURL(address) != nil {
				ui.hint("no browser could be started; paste the address into one")
			}
		}()
	}
	return server.Serve(ctx)
}

func pageOptions(c *cli.Context, ui *console) (options page.Options, err error) {
	options.Port = c.Int("port")
	if options.Port < 0 || options.Port > 65535 {
		return options, usageError(c, "--port takes a number from 1 to 65535")
	}
	if options.Path, options.Export, err = bundleAndExport(c); err != nil {
		return options, err
	}
	options.Import = userOption(c)
	options.Import.DateOrder = strings.ToLower(c.String("date-order"))
	if options.Import.Zone, err = zoneFlag(c); err != nil {
		return options, err
	}
	if options.Vault, err = vaultOptions(c, ui, options.Path, orCreate); err != nil {
		return options, err
	}
	if keys := options.Vault.Keys; !disk.Exists(options.Path) && len(keys.Recipients) > 0 && len(keys.Identities) == 0 {
		return options, usageError(c, "the page must read the bundle that it writes, so --recipient needs --identity")
	}
	// Later, the person would be looking at the page while the terminal waited for the passphrase.
	keys := &options.Vault.Keys
	if strings.EqualFold(filepath.Ext(options.Path), ".age") && !disk.Exists(options.Path) && len(keys.Recipients) == 0 {
		passphrase, err := keys.Passphrase(true)
		keys.Passphrase = func(bool) (string, error) { return passphrase, nil }
		return options, err
	}
	return options, nil
}

// bundleAndExport tells which bundle the page shows, and which export, if any, is to be imported into it.
func bundleAndExport(c *cli.Context) (path, export string, err error) {
	if err := refuseEmpty(c, "output"); err != nil {
		return "", "", err
	}
	output := cmp.Or(c.String("output"), os.Getenv(bundleVariable), defaultBundle)
	if c.NArg() == 0 {
		return output, "", nil
	}
	given := c.Args().First()
	if c.NArg() > 1 || given == "-" {
		return "", "", usageError(c, "open takes the path of one bundle or export")
	}
	if pgurl.Is(given) {
		return "", "", withHint(fmt.Errorf("%s is a database, not a file", pgurl.Redact(given)), `read it with "pam import bobo" first`)
	}
	found, err := isBundle(given)
	switch {
	case err != nil:
		return "", "", err
	case found && c.IsSet("output"):
		return "", "", usageError(c, "-o names the bundle for an export, and %s is a bundle already", given)
	case found:
		return given, "", nil
	case disk.SameFile(given, output):
		return "", "", usageError(c, "%s is the export itself; choose another place for the bundle", output)
	}
	return output, given, nil
}

// isBundle asks for no passphrase: whatever is encrypted is a bundle. So is a folder whose store is damaged.
func isBundle(path string) (bool, error) {
	if info, err := os.Stat(filepath.Join(path, bundle.StoreFile)); err == nil && !info.IsDir() {
		return true, nil
	}
	b, err := bundle.Keys{}.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return false, err
	} else if err != nil {
		return errors.Is(err, bundle.ErrNoIdentity) || strings.HasSuffix(path, ".age"), nil
	}
	defer b.Close()
	_, err = b.StoreName()
	return !errors.Is(err, bundle.ErrNoStore) && !errors.Is(err, bundle.ErrMalformed), nil
}
