package main

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/pam/pam/bundle"
	"github.com/pam/pam/exporters"
	"github.com/pam/pam/internal/disk/limits"
	"github.com/pam/pam/internal/platform/model"
	"github.com/pam/pam/internal/query/compare"
	"github.com/pam/pam/internal/query/selection"
	"github.com/pam/pam/internal/serve/moving"
	"github.com/pam/pam/internal/text/plain"
	"github.com/pam/pam/internal/text/textenc"
	"github.com/pam/pam/internal/wording"
	"github.com/pam/pam/schemas"
	"github.com/pam/pam/vault"
)

func compareCommand(ui *console) *cli.Command {
	return &cli.Command{
		Name: "compare",
		Flags: slices.Concat([]cli.Flag{
			&cli.BoolFlag{Name: "missing", Usage: "print only what is missing or altered, ready to paste"},
			&cli.StringFlag{Name: "target", Value: moving.Names()[0], Usage: "the `TARGET` in whose form --missing prints"},
			formatFlag(),
		}, choiceFlags(
			"expect the memories of every project", "also expect what seems outdated, repeated or contradicted",
		), modelFlags("embeddings", time.Minute), inputFlags()),
		Action: func(c *cli.Context) error { return runCompare(c, ui) },
	}
}

func runCompare(c *cli.Context, ui *console) error {
	path, listPath, target := c.Args().Get(0), c.Args().Get(1), strings.ToLower(c.String("target"))
	assistant, known := moving.Find(target)
	switch {
	case c.NArg() != 2:
		return usageError(c, "compare takes a bundle and the assistant's list, or - for standard input")
	case path == "-" && listPath == "-":
		return usageError(c, "only one of the two can be standard input")
	case !known:
		return usageError(c, "--target takes one of: %s", strings.Join(moving.Names(), ", "))
	case c.Bool("missing") && wantsJSON(c):
		return usageError(c, "--missing prints text to paste, so it does not go with --format json")
	}
	options, err := exportOptions(c, exporters.Target{Name: target}, path)
	if err != nil {
		return err
	}
	client, err := optionalEmbeddingClient(c)
	if err != nil {
		return err
	}
	ctx, stop := interruptible(c)
	defer stop()
	listed, err := readList(ctx, c, ui, listPath)
	if err != nil {
		return err
	}
	reading := userOption(c)
	reading.NoAssets = true
	in, err := openInput(ctx, c, ui, path, reading)
	if err != nil {
		return err
	}
	defer in.Close()
	if in.imported == nil {
		ui.warnOfAll(in.Warnings(ctx))
	}

	var result *compare.Result
	options.Narrow = func(sent []*schemas.Memory) []*schemas.Memory {
		var failure error
		result, failure = compare.Lists(sent, listed, meaningOf(ctx, ui, client, in.Bundle()))
		if failure != nil && ctx.Err() == nil {
			ui.warn("compared by words alone, since the model gave no vectors: %s", describe(failure))
		}
		return result.Lacking
	}
	var paste strings.Builder
	options.Out = &paste
	options.All = assistant.Messages
	report, err := in.Export(ctx, target, options)
	if err != nil {
		return err
	}
	switch {
	case wantsJSON(c):
		err = ui.printJSON(result)
	case !c.Bool("missing"):
		printComparison(ui, result)
	case len(result.Lacking) > 0:
		err = ui.printDocument(func(out io.Writer) error {
			_, err := io.WriteString(out, paste.String())
			return err
		})
	}
	return cmp.Or(err, in.finish(ui), concludeComparison(c, ui, result, report))
}

// meaningOf returns nil without a client.
func meaningOf(ctx context.Context, ui *console, client *model.Client, b *bundle.Bundle) *compare.Meaning {
	if client == nil {
		return nil
	}
	embed := func(texts []string) ([][]float64, error) { return client.Embed(ctx, texts) }
	warnIfExposed(ui, client)
	return &compare.Meaning{Model: client.Model, Stored: usableEmbeddings(ui, b), Embed: embed}
}

// readList reads an assistant's answer as "import text" would. One that lists nothing is an answer too.
func readList(ctx context.Context, c *cli.Context, ui *console, path string) ([]schemas.Memory, error) {
	options := moving.ListOptions()
	text, err := peekList(ui, path)
	if err != nil {
		return nil, err
	}
	// An assistant may quote an export whole, with our remarks around the memories.
	if bare := wording.WithoutRemarks(text); bare != text || path == "-" {
		path, options.Stdin = "-", strings.NewReader(bare)
	}
	list, err := openInput(ctx, c, ui, path, options)
	if moving.ListsNothing(err) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	defer list.Close()
	if list.imported == nil {
		return nil, withHint(errors.New(path+" is a bundle, not an assistant's list"),
			`the bundle comes first; "pam diff" compares two bundles`)
	}
	if err := list.finish(ui); err != nil {
		return nil, err
	}
	return list.Memories(vault.Filter{})
}

// peekList returns the text of standard input or of a plain file. What else a path may be is left to the importer.
func peekList(ui *console, path string) (string, error) {
	if path == "-" {
		text, err := limits.Document.ReadAll(ui.in, 0)
		return string(textenc.Bytes(text)), err
	}
	const longestList = 64 << 20
	if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() && info.Size() <= longestList {
		text, err := os.ReadFile(path)
		return string(textenc.Bytes(text)), err
	}
	return "", nil
}

func printComparison(ui *console, r *compare.Result) {
	ui.print("%s", moving.Arrival(r))
	row := func(label, text string) { ui.print("  %-8s %s", label, plain.Collapse(text)) }
	for _, entry := range r.Altered {
		row("altered", plain.ShortID(entry.ID)+" "+entry.Content)
		row("", "listed as "+strings.Join(entry.Listed, " / ")+" ("+entry.Difference+")")
	}
	for _, entry := range r.Missing {
		row("missing", plain.ShortID(entry.ID)+" "+entry.Content)
	}
	for _, line := range r.Extra {
		row("extra", line)
	}
}

// concludeComparison gives the next step, and fails unless all arrived.
func concludeComparison(c *cli.Context, ui *console, result *compare.Result, report *exporters.Report) error {
	switch {
	case len(result.Arrived)+len(result.Lacking) == 0:
		ui.warn("an export with these options holds no memories, so there was nothing to look for")
		return nil
	case len(result.Lacking) == 0:
		if c.Bool("missing") {
			ui.note("all arrived, so there is nothing to paste")
		}
		return nil
	case c.Bool("missing"):
		ui.note("printed %s", plain.Count(report.Memories, "memory"))
		tooLong := func(o exporters.Omission) bool { return strings.HasPrefix(o.Reason, selection.OverLimit) }
		if slices.ContainsFunc(report.Omitted, tooLong) {
			ui.warn("not all that is missing fits this target; --target claude has no limit")
		}
		for line := range strings.Lines(report.Next) {
			ui.hint("%s", strings.TrimSpace(line))
		}
		ui.hint("this text lacks what has arrived, so add it to what the assistant has, and replace nothing")
	case !wantsJSON(c):
		ui.hint("--missing prints what is missing or altered, ready to paste; give compare the same filters as the export")
	}
	return errDataFault
}
