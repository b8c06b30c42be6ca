package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/urfave/cli/v2"

	"github.com/pam/pam/internal/edit/extract"
	"github.com/pam/pam/internal/platform/model"
	"github.com/pam/pam/internal/text/plain"
	"github.com/pam/pam/vault"
)

func extractCommand(ui *console) *cli.Command {
	return &cli.Command{
		Name:   "extract",
		Flags:  sendingFlags("chat completions"),
		Action: func(c *cli.Context) error { return runSending(c, ui, runExtract) },
	}
}

func runExtract(ctx context.Context, c *cli.Context, ui *console, options extract.Options) error {
	bar := ui.newProgress("reading")
	job, err := extract.Prepare(ctx, options, bar.update)
	bar.clear()
	if err != nil {
		return err
	}
	defer job.Close()

	client := options.Client
	report := extractReport{Endpoint: client.Endpoint.String(), Model: client.Model, DryRun: c.Bool("dry-run"), Plan: job.Plan}
	announceExtract(c, ui, report)
	if job.Plan.Requests == 0 {
		return finishExtract(c, ui, report, nil)
	}
	if err := askToSend(ctx, c, ui, client); err != nil {
		return err
	}
	if report.DryRun {
		return finishExtract(c, ui, report, nil)
	}

	bar = ui.newProgress("extracting")
	report.Result, err = job.Run(ctx, bar.update)
	bar.clear()
	report.PromptTokens, report.ReplyTokens = client.Tokens()
	return finishExtract(c, ui, report, err)
}

type extractReport struct {
	Endpoint string       `json:"endpoint"`
	Model    string       `json:"model"`
	DryRun   bool         `json:"dry_run"`
	Plan     extract.Plan `json:"plan"`
	extract.Result
	PromptTokens int64 `json:"prompt_tokens"`
	ReplyTokens  int64 `json:"completion_tokens"`
	// Complete is whether nothing is left to send.
	Complete bool `json:"complete"`
}

func announceExtract(c *cli.Context, ui *console, report extractReport) {
	plan := report.Plan
	warnUnread(ui, plan.Unreadable)
	if plan.Filtered > 0 {
		ui.note("passing over %s outside --platform or --since", plain.Count(plan.Filtered, "conversation"))
	}
	if plan.Absent > 0 {
		ui.note("passing over %s that the bundle lists but does not hold", plain.Count(plan.Absent, "conversation"))
	}
	if plan.AlreadyRead > 0 {
		ui.note("passing over %s that this model has read", plain.Count(plan.AlreadyRead, "message"))
	}
	noteHeldBack(ui, plan.HeldBack)
	if plan.Requests == 0 {
		return
	}
	say, verb := announcer(c, ui)
	say("%s %s from %s to %s, for the model %s", verb, plain.Count(plan.Messages, "message"),
		plain.Count(plan.Conversations, "conversation"), report.Endpoint, report.Model)
	say("that is %s of your text; with instructions, roughly %s in %s", plain.Count(plan.Bytes-plan.InstructionBytes, "byte"),
		plain.Count(plan.Tokens, "token"), plain.Count(plan.Requests, "request"))
}

// finishExtract reports, and chooses the exit status. Stopped is what ended the run early, if anything did.
func finishExtract(c *cli.Context, ui *console, report extractReport, stopped error) error {
	left := report.Plan.Requests - report.Answered
	report.Complete = left == 0 && len(report.Plan.Unreadable) == 0
	ui.writes = report.Saved
	warnUnread(ui, report.Failures)
	if !wantsJSON(c) {
		printExtract(ui, c.Args().First(), report)
	} else if err := ui.printJSON(report); err != nil {
		return err
	}
	warnOfOutcome(c, ui, vault.Outcome{SignatureDropped: report.SignatureDropped})

	cause := stopped
	switch {
	case errors.Is(stopped, context.Canceled) && report.Saved:
		stopped = errors.New("interrupted")
	case stopped == nil && left > 0 && !report.DryRun:
		stopped = fmt.Errorf("%s of %s failed", plain.Number(left), plain.Count(report.Plan.Requests, "request"))
		if len(report.Failures) > 0 {
			cause = report.Failures[0].Err
		}
	case stopped == nil:
		return unreadableFault(c, report.Plan.Unreadable)
	}
	if !report.Saved {
		return withHint(stopped, extractHint(cause))
	}
	return dataFault(withHint(stopped, extractHint(cause)+savedHint))
}

func printExtract(ui *console, path string, report extractReport) {
	switch {
	case report.Plan.Requests == 0:
		ui.print("%s: nothing new to send", path)
	case report.DryRun:
		ui.print("%s: nothing was sent (dry run)", path)
	case report.Saved:
		ui.print("%s: added %s and reinforced %s; %s of %s answered", path, plain.Count(report.Added, "memory"),
			plain.Number(report.Reinforced), plain.Number(report.Answered), plain.Count(report.Plan.Requests, "request"))
	}
	for _, dropped := range []struct {
		count  int
		reason string
	}{
		{report.Known, "already recorded"},
		{report.Dropped.Unquoted, "the quote is not in your own message"},
		{report.Dropped.SmallTalk, "small talk"},
		{report.Dropped.Unsure, "confidence under 0.5"},
		{report.Dropped.Secret, "about withheld text"},
		{report.Dropped.Malformed, "empty, overlong or malformed"},
		{report.Dropped.Retracted, "retracted earlier"},
	} {
		if dropped.count > 0 {
			ui.print("  left out %s: %s", plain.Count(dropped.count, "fact"), dropped.reason)
		}
	}
	if report.PromptTokens+report.ReplyTokens > 0 {
		ui.print("  the server counted %s in and %s out", plain.Count(int(report.PromptTokens), "token"),
			plain.Number(int(report.ReplyTokens)))
	}
}

// extractHint returns a whole line, or "".
func extractHint(cause error) string {
	for _, known := range []struct {
		kind error
		hint string
	}{
		{model.ErrKey, "set " + apiKeyVariable + " to a key that may use this model on this server"},
		{model.ErrNotFound, "check --model, and that --endpoint is the server's base URL, which often ends in /v1"},
		{model.ErrQuota, "check the account's credit and limits, or try again later"},
		{model.ErrRedirect, "your text and key go only where you say; if you trust that address, give it as --endpoint"},
		{model.ErrUnreachable, "check --endpoint, and that the server is running"},
		{model.ErrBusy, "try again later, or with a lower --parallel"},
		{model.ErrTimeout, "try a longer --timeout, or a lower --parallel"},
		{model.ErrFailing, "try again later"},
		{model.ErrTooLong, "give the model a context of at least 4,096 tokens"},
		{extract.ErrCutOff, "raise the server's limit on context or output, or use a model that thinks less"},
		{model.ErrMalformed, "check that --endpoint speaks the chat-completions protocol, or try a more capable model"},
		{model.ErrRejected, "check --model and --endpoint"},
	} {
		if errors.Is(cause, known.kind) {
			return known.hint + "\n"
		}
	}
	if hint := hintFor(cause); hint != "" {
		return hint + "\n"
	}
	return ""
}
