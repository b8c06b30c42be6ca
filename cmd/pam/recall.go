package main

import (
	"errors"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/pam/pam/internal/disk"
	"github.com/pam/pam/internal/pgurl"
	"github.com/pam/pam/internal/query/recall"
	"github.com/pam/pam/internal/text/plain"
	"github.com/pam/pam/vault"
)

func recallCommand(ui *console) *cli.Command {
	return &cli.Command{
		Name: "recall",
		Flags: slices.Concat([]cli.Flag{
			&cli.IntFlag{Name: "limit", Usage: "give at most `N` of each: memories, messages, documents and inspiration",
				DefaultText: "10, and all of a project"},
			&cli.IntFlag{Name: "budget", Value: recall.DefaultBudget, Usage: "fit the text into `N` tokens"},
			&cli.BoolFlag{Name: "memories-only", Usage: "leave conversations and documents unread"},
			formatFlag(),
		}, filterFlags(), []cli.Flag{
			&cli.BoolFlag{Name: "other-projects", Usage: "add close matches from outside --project, as inspiration only"},
			&cli.BoolFlag{Name: "all-projects", Usage: "look in every project, and name each result's"},
			&cli.BoolFlag{Name: "keep-outdated", Usage: "also give what seems outdated, repeated or contradicted"},
		}, modelFlags("embeddings", 5*time.Second), inputFlags()),
		Action: func(c *cli.Context) error { return runRecall(c, ui) },
	}
}

func recallOptions(c *cli.Context) (vault.RecallOptions, error) {
	choices, err := readChoices(c)
	options := vault.RecallOptions{
		Filter:        vault.Filter(choices),
		OtherProjects: c.Bool("other-projects"), AllProjects: c.Bool("all-projects"), KeepOutdated: c.Bool("keep-outdated"),
		MemoriesOnly: c.Bool("memories-only"), Limit: c.Int("limit"), Budget: c.Int("budget"),
	}
	switch question, path := c.Args().First(), c.Args().Get(1); {
	case c.NArg() != 2:
		err = usageError(c, "recall takes a question and a bundle; put the question in quotes")
	case !disk.Exists(path) && path != "-" && !pgurl.Is(path) && (disk.Exists(question) || pgurl.Is(question)):
		err = usageError(c, "there is no bundle %s; the question comes first", plain.Quote(path))
	case strings.TrimSpace(question) == "":
		err = usageError(c, "the question is empty")
	case c.IsSet("limit") && options.Limit <= 0:
		err = usageError(c, "--limit takes a number above 0")
	case options.Budget < recall.LeastBudget:
		err = usageError(c, "--budget takes a number of tokens from %d up", recall.LeastBudget)
	case options.OtherProjects && !c.IsSet("project"):
		err = usageError(c, "--other-projects needs --project; --all-projects looks in all alike")
	}
	return options, err
}

// readEmbedder returns nil if no model is named.
func readEmbedder(c *cli.Context, ui *console) (*vault.Embedder, error) {
	client, err := optionalEmbeddingClient(c)
	if err != nil || client == nil {
		return nil, err
	}
	warnIfExposed(ui, client)
	return &vault.Embedder{Model: client.Model, Embed: client.EmbedOnce}, nil
}

func runRecall(c *cli.Context, ui *console) error {
	options, err := recallOptions(c)
	if err != nil {
		return err
	}
	if options.Embedder, err = readEmbedder(c, ui); err != nil {
		return err
	}
	ctx, stop := interruptible(c)
	defer stop()
	reading := userOption(c)
	reading.NoAssets = options.MemoriesOnly
	in, err := openInput(ctx, c, ui, c.Args().Get(1), reading)
	if err != nil {
		return err
	}
	defer in.Close()
	ui.warnOfAll(in.Warnings(ctx))

	bar := ui.newProgress("Indexing")
	options.Progress = bar.update
	answer, err := in.Recall(ctx, c.Args().First(), options)
	bar.clear()
	if err != nil {
		return err
	}
	if wantsJSON(c) {
		err = ui.printJSON(answer)
	} else {
		err = ui.printDocument(func(out io.Writer) error {
			_, err := io.WriteString(out, answer.Text())
			return err
		})
	}
	ui.warnOfAll(answer.Warnings)
	if answer.OverBudget > 0 {
		ui.note("left out %s to fit %s; --budget makes room",
			plain.Count(answer.OverBudget, "result"), plain.Count(options.Budget, "token"))
	}
	return errors.Join(err, in.finish(ui))
}
