// Command pam imports, checks and moves Portable AI Memory bundles.
package main

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"unicode"

	"github.com/urfave/cli/v2"

	_ "github.com/pam/pam/cmd/pam/internal/startup" // It must act before the libraries are initialised.
	"github.com/pam/pam/importers"
	"github.com/pam/pam/internal/pgurl"
	"github.com/pam/pam/internal/release"
	"github.com/pam/pam/internal/text/plain"
	"github.com/pam/pam/schemas"
)

// A task is a group of commands in the help.
type task struct {
	title    string
	commands []*cli.Command
}

func tasks(ui *console) []task {
	return []task{
		{"Move to another assistant", []*cli.Command{
			openCommand(ui), importCommand(ui), reviewCommand(ui), exportCommand(ui), compareCommand(ui),
		}},
		{"Share among assistants", []*cli.Command{mcpCommand(ui)}},
		{"Look", []*cli.Command{inspectCommand(ui), searchCommand(ui), recallCommand(ui)}},
		{"Correct and add", []*cli.Command{editCommand(ui), rememberCommand(ui), forgetCommand(ui), extractCommand(ui)}},
		{"Keep bundles in order", []*cli.Command{mergeCommand(ui), diffCommand(ui), consolidateCommand(ui), embedCommand(ui)}},
		{"Check and sign", []*cli.Command{validateCommand(ui), fixCommand(ui), keygenCommand(ui), signCommand(ui), verifyCommand(ui)}},
		{"Implement the format", []*cli.Command{conformanceCommand(ui), hashCommand(ui), schemaCommand(ui)}},
		{"About pam", []*cli.Command{completionCommand(ui), versionCommand(ui)}},
	}
}

// helpTemplate lists the commands by task. urfave/cli's own categories would be in alphabetical order.
func helpTemplate(tasks []task) string {
	var list strings.Builder
	for _, t := range tasks {
		fmt.Fprintf(&list, "\n\n %s:", t.title)
		for _, command := range t.commands {
			fmt.Fprintf(&list, "\n   %-11s  %s", command.Name, command.Usage)
		}
	}
	return strings.Replace(cli.AppHelpTemplate, `{{template "visibleCommandCategoryTemplate" .}}`, list.String()[1:], 1)
}

func main() {
	// A closed pipe then fails the write, and does not kill a command that holds a lock.
	signal.Ignore(syscall.SIGPIPE)
	if len(os.Args) > 1 {
		keepHeapSmall(heapPlanFor(os.Args[1]))
	}
	os.Exit(run(newConsole(), os.Args))
}

// run carries out a command line, and returns the exit status.
func run(ui *console, args []string) int {
	app := newApp(ui)
	if len(args) > 2 && args[1] == completeWord {
		for _, choice := range complete(app, args[2:]) {
			ui.print("%s", choice)
		}
		return ui.exitStatus(nil)
	}
	return ui.exitStatus(app.Run(flagsFirst(app, args)))
}

// interruptible is for commands that write: the first Ctrl-C cancels the
// context so that they can tidy up, and a second ends the program at once.
func interruptible(c *cli.Context) (context.Context, context.CancelFunc) {
	ctx, stop := signal.NotifyContext(c.Context, os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop)
	return ctx, stop
}

func versionCommand(ui *console) *cli.Command {
	return &cli.Command{
		Name: "version",
		Action: func(*cli.Context) error {
			ui.print("pam %s (PAM format %s, Unicode %s, %s)", release.Version, schemas.Version, unicode.Version, runtime.Version())
			return nil
		},
	}
}

const overview = `Portable AI Memory (PAM) is an open format for what AI assistants know about you.
"pam help COMMAND" explains a command, with an example.
PAM_BUNDLE names the bundle for a command line that leaves out BUNDLE.

Exit status: 0 all done; 1 the data is at fault; 2 could not run.

Example:
   pam import chatgpt-export.zip -o my-memory
   pam validate my-memory`

// newApp assembles the commands and replaces the defaults of urfave/cli that
// would print errors to stdout, exit by themselves or split values at commas.
func newApp(ui *console) *cli.App {
	app := &cli.App{
		Name:                      "pam",
		Usage:                     "own and move what AI assistants know about you",
		UsageText:                 "pam COMMAND [ARGUMENTS] [OPTIONS]",
		Description:               overview,
		Version:                   release.Version,
		HideVersion:               true,
		Reader:                    ui.in,
		Writer:                    ui.out,
		ErrWriter:                 ui.err,
		DisableSliceFlagSeparator: true,
		ExitErrHandler:            func(*cli.Context, error) {},
		OnUsageError:              onUsageError,
		Action:                    noSuchCommand,
	}
	all := tasks(ui)
	for _, t := range all {
		app.Commands = append(app.Commands, t.commands...)
	}
	for _, command := range app.Commands {
		describeCommand(command)
		command.HideHelpCommand = true
		command.OnUsageError = onUsageError
		command.Before = refuseDatabase
		for _, flag := range command.Flags {
			if toggle, ok := flag.(*cli.BoolFlag); ok {
				toggle.DisableDefaultText = true
			}
		}
	}
	app.CustomAppHelpTemplate = helpTemplate(all)
	return app
}

//go:embed help
var helpTexts embed.FS

// describeCommand reads a command's help: a summary, the usage, a blank line and the description.
func describeCommand(command *cli.Command) {
	file, _ := helpTexts.ReadFile("help/" + command.Name + ".txt") // A test sees that each is there.
	text := strings.ReplaceAll(strings.TrimSpace(string(file)), "{sources}", strings.Join(importers.Sources(), ", "))
	head, description, _ := strings.Cut(strings.ReplaceAll(text, "\r\n", "\n"), "\n\n")
	command.Usage, command.UsageText, _ = strings.Cut(head, "\n")
	command.Description = description
}

// refuseDatabase keeps a URL from being taken for a path, and so from being
// printed with its password. The commands that read one all take --user.
func refuseDatabase(c *cli.Context) error {
	paths := []string{c.String("output")}
	if c.Command.Name == "export" {
		return nil
	} else if !takesValue(c.Command, "user") {
		paths = append(paths, c.Args().Slice()...)
	}
	if i := slices.IndexFunc(paths, pgurl.Is); i >= 0 {
		return withHint(fmt.Errorf("%s is a database, not a bundle", pgurl.Redact(paths[i])),
			`"pam import bobo" reads one, and "pam export bobo" writes to one`)
	}
	return nil
}

func onUsageError(c *cli.Context, err error, _ bool) error {
	return usageError(c, "%s", strings.Replace(err.Error(), "flag provided but not defined: -", "unknown option --", 1))
}

// usageError reports a command line that cannot be run, and points to the help.
func usageError(c *cli.Context, format string, args ...any) error {
	help := "pam help"
	if c.Command != nil && c.Command.Name != c.App.Name {
		help += " " + c.Command.Name
	}
	return withHint(fmt.Errorf(format, args...), fmt.Sprintf("%q shows the usage and an example", help))
}

func noSuchCommand(c *cli.Context) error {
	if !c.Args().Present() {
		c.App.Writer = c.App.ErrWriter
		return errors.Join(cli.ShowAppHelp(c), errors.New("no command given"))
	}
	return usageError(c, "unknown command %s", plain.Quote(c.Args().First()))
}
