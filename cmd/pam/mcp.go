package main

import (
	"github.com/urfave/cli/v2"

	"github.com/pam/pam/bundle"
	"github.com/pam/pam/internal/serve/mcp"
	"github.com/pam/pam/vault"
)

func mcpCommand(ui *console) *cli.Command {
	return &cli.Command{
		Name:   "mcp",
		Flags:  append(viewFlags(), installFlags()...),
		Action: func(c *cli.Context) error { return runMCP(c, ui) },
	}
}

// viewFlags say what a client may see and do, and with which keys.
func viewFlags() []cli.Flag {
	return []cli.Flag{
		&cli.StringFlag{Name: "audience", Usage: "show only memories that are fit for the `AUDIENCE`, which is work"},
		&cli.StringSliceFlag{Name: "without",
			Usage: "leave out a `TOPIC`: health, money, beliefs, intimate, legal, sensitive (all five), personal, work or style"},
		&cli.StringFlag{Name: "project", Usage: "keep the client to the project `NAME`, and what belongs to no project"},
		&cli.BoolFlag{Name: "conversations", Usage: "let the client search and read conversations and documents"},
		&cli.BoolFlag{Name: "read-only", Usage: "offer no tool that writes"},
		identityFlag(), recipientFlag(),
	}
}

func runMCP(c *cli.Context, ui *console) error {
	if c.Args().First() == "install" {
		return runInstall(c, ui)
	}
	for _, flag := range installFlags() {
		if name := flag.Names()[0]; c.IsSet(name) {
			return usageError(c, `--%s goes with "pam mcp install"`, name)
		}
	}
	if c.NArg() != 1 || c.Args().First() == "" || c.Args().First() == "-" {
		return usageError(c, "mcp takes the path of one bundle")
	}
	choices, err := readChoices(c)
	if err != nil {
		return err
	}
	// The terminal, if there is one, belongs to the client.
	ui.unattended = true
	path, readOnly := c.Args().First(), c.Bool("read-only")
	options, err := vaultOptions(c, ui, path, opening(!readOnly))
	if err != nil {
		return err
	}
	options.NoCache = readOnly
	ask := options.Keys.Passphrase
	options.Keys.Passphrase = func(fresh bool) (string, error) {
		passphrase, err := ask(fresh)
		switch {
		case err == nil:
			return passphrase, nil
		case fresh:
			return "", bundle.ErrNoRecipient
		}
		return "", bundle.ErrNoIdentity
	}
	ctx, stop := interruptible(c)
	defer stop()
	return mcp.Serve(ctx, ui.in, ui.out, mcp.Options{
		Filter:        vault.Filter(choices),
		Conversations: c.Bool("conversations"),
		ReadOnly:      readOnly,
		Open:          func() (*vault.Vault, error) { return vault.Open(path, options) },
		Log:           func(err error) { ui.warn("%s", describe(err)) },
	})
}
