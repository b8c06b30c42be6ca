package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/pam/pam/internal/disk"
	"github.com/pam/pam/internal/disk/atomicfile"
	"github.com/pam/pam/internal/text/plain"
	"github.com/pam/pam/sign"
	"github.com/pam/pam/vault"
)

func signCommand(ui *console) *cli.Command {
	return &cli.Command{
		Name: "sign",
		Flags: []cli.Flag{
			&cli.StringFlag{Name: "key", Usage: "the private key's `FILE`"},
			&cli.StringFlag{Name: "key-id", Usage: "name the key as `ID` in the signature, such as did:web:example.org#key-1"},
			formatFlag(), identityFlag(), recipientFlag(),
		},
		Action: func(c *cli.Context) error { return runSign(c, ui) },
	}
}

func runSign(c *cli.Context, ui *console) error {
	if c.NArg() != 1 {
		return usageError(c, "sign takes one bundle")
	}
	path := c.Args().First()
	key, err := signingKey(c, ui)
	if err != nil {
		return err
	}
	if c.IsSet("key-id") {
		if key, err = key.Named(c.String("key-id")); err != nil {
			return usageError(c, "--key-id: %v", err)
		}
	}
	if disk.Within(c.String("key"), path) {
		return withHint(fmt.Errorf("%s lies inside the bundle, and would be shared with it", c.String("key")), "move the key elsewhere")
	}
	receipt, _, err := update(c, ui, path, existing, func(tx *vault.Tx) (*sign.Receipt, error) { return tx.Sign(key) })
	if err != nil {
		return err
	}
	ui.warnOfAll(receipt.Warnings)
	if receipt.ForeignKeyID && !c.IsSet("key-id") {
		ui.hint("name the key as the owner's DID document does, such as --key-id '#key-1'")
	}
	if wantsJSON(c) {
		return ui.printJSON(receipt)
	}
	ui.print("Signed %s as %s (%s)", path, receipt.Signer, receipt.Algorithm)
	printCoverage(ui, receipt.Memories, receipt.Files)
	if len(receipt.FilledIn) > 0 {
		ui.print("Filled in: %s", strings.Join(receipt.FilledIn, ", "))
	}
	return nil
}

func signingKey(c *cli.Context, ui *console) (key *sign.Key, err error) {
	name, data := signingKeyVariable, []byte(strings.ReplaceAll(os.Getenv(signingKeyVariable), `\n`, "\n"))
	if c.IsSet("key") {
		name = c.String("key")
		if data, err = readKeyFile("--key", name); err != nil {
			return nil, err
		}
	} else if len(data) == 0 {
		return nil, withHint(errors.New("no key: give --key FILE, or set "+signingKeyVariable), `"pam keygen -o FILE" makes one`)
	}
	return unlock(ui, name, data, sign.ParseKey)
}

func keygenCommand(ui *console) *cli.Command {
	return &cli.Command{
		Name: "keygen",
		Flags: []cli.Flag{
			&cli.StringFlag{Name: "output", Aliases: []string{"o"}, Usage: "the `FILE` to create"},
			&cli.StringFlag{Name: "algorithm", Value: sign.Algorithms()[0], Usage: "`NAME`: " + strings.Join(sign.Algorithms(), ", ")},
		},
		Action: func(c *cli.Context) error { return runKeygen(c, ui) },
	}
}

func runKeygen(c *cli.Context, ui *console) error {
	path, algorithm := c.String("output"), c.String("algorithm")
	if path == "" || path == "-" || c.NArg() > 0 {
		return usageError(c, "keygen takes -o FILE, and never prints a private key")
	}
	if disk.PromisesEncryption(path) {
		return usageError(c, "the key is not encrypted, so its name must not end in .age")
	}
	if i := slices.IndexFunc(sign.Algorithms(), func(name string) bool { return strings.EqualFold(name, algorithm) }); i >= 0 {
		algorithm = sign.Algorithms()[i]
	}
	key, err := sign.GenerateKey(algorithm)
	if err != nil {
		return err
	}
	text, err := key.PEM()
	if err != nil {
		return err
	}
	err = atomicfile.Create(path, text)
	if errors.Is(err, fs.ErrExist) {
		return withHint(fmt.Errorf("%s exists, and a key is never overwritten", path), "choose another name")
	} else if err != nil {
		return err
	}
	ui.writes = true
	ui.print("%s", key.DID())
	ui.hint("keep %s secret and outside your bundles; sign with: pam sign BUNDLE --key %s", path, plain.ShellWord(path))
	return nil
}
