package main

import (
	"strings"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/pam/pam/internal/query/selection"
	"github.com/pam/pam/internal/text/plain"
	"github.com/pam/pam/internal/times"
	"github.com/pam/pam/schemas"
)

func filterFlags() []cli.Flag {
	return []cli.Flag{
		&cli.StringSliceFlag{Name: "type", Usage: "only memories of this `TYPE`, such as preference; repeat it for more"},
		&cli.StringSliceFlag{Name: "tag", Usage: "only what has this `TAG`"},
		&cli.StringSliceFlag{Name: "platform", Usage: "only what came from the assistant `NAME`"},
		&cli.StringFlag{Name: "project", Usage: "work within the project `NAME`"},
		&cli.StringFlag{Name: "since", Usage: "only what was said or changed on or after `DATE`"},
		&cli.Float64Flag{Name: "min-confidence", Usage: "leave out memories that score below `N`, from 0 to 1", DefaultText: "0"},
		&cli.StringFlag{Name: "audience", Usage: "only memories that are fit for the `AUDIENCE`, which is work"},
		&cli.StringSliceFlag{Name: "without",
			Usage: "leave out a `TOPIC`: health, money, beliefs, intimate, legal, sensitive (all five), personal, work or style"},
		&cli.StringSliceFlag{Name: "not", Usage: "leave out the memory with this `ID`"},
		&cli.StringSliceFlag{Name: "visibility", Usage: "only memories whose `VISIBILITY` is private, shared or public"},
	}
}

// choiceFlags choose the memories that an export sends, and so those that compare expects back. Each words the last two in its own way.
func choiceFlags(allProjects, keepOutdated string) []cli.Flag {
	return append(filterFlags(),
		&cli.BoolFlag{Name: "all-projects", Usage: allProjects}, &cli.BoolFlag{Name: "keep-outdated", Usage: keepOutdated})
}

// givenFilters repeats the options that chose an export's memories. Without them,
// compare would call missing what was held back on purpose, and offer it for pasting.
func givenFilters(c *cli.Context) string {
	var words strings.Builder
	for _, flag := range choiceFlags("", "") {
		name := flag.Names()[0]
		if !c.IsSet(name) {
			continue
		}
		switch flag.(type) {
		case *cli.BoolFlag:
			if c.Bool(name) {
				words.WriteString(" --" + name)
			}
		case *cli.StringSliceFlag:
			for _, value := range c.StringSlice(name) {
				words.WriteString(" --" + name + " " + plain.ShellWord(value))
			}
		default:
			words.WriteString(" --" + name + " " + plain.ShellWord(c.String(name)))
		}
	}
	return words.String()
}

func readFilter(c *cli.Context) (selection.Filter, error) {
	choices, err := readChoices(c)
	return choices.Filter(), err
}

func readChoices(c *cli.Context) (choices selection.Choices, err error) {
	list := func(name string) []string {
		return strings.FieldsFunc(strings.Join(c.StringSlice(name), ","), func(r rune) bool { return r == ',' || r == ' ' })
	}
	choices = selection.Choices{
		Types: list("type"), Tags: list("tag"), Platforms: list("platform"),
		Project: c.String("project"), MinConfidence: c.Float64("min-confidence"),
		Audience: c.String("audience"), Without: list("without"), Not: list("not"), Visibility: list("visibility"),
	}
	// An empty shell variable must not turn a filter off.
	for _, name := range []string{"type", "tag", "platform", "project", "without", "not", "visibility"} {
		if c.IsSet(name) && len(list(name)) == 0 && (name != "project" || choices.Project == "") {
			return choices, usageError(c, "--%s is empty", name)
		}
	}
	if err := refuseEmpty(c, "audience"); err != nil {
		return choices, err
	}
	if err := choices.Filter().Check(); err != nil {
		return choices, usageError(c, "%v", err)
	}
	if !(choices.MinConfidence >= 0 && choices.MinConfidence <= 1) {
		return choices, usageError(c, "--min-confidence takes a number from 0 to 1")
	}
	choices.Since, err = dateFlag(c, "since")
	return choices, err
}

// listFlag reads a flag that may be repeated or hold a list with commas.
func listFlag(c *cli.Context, name string) (items []string) {
	for _, list := range c.StringSlice(name) {
		items = append(items, strings.Split(list, ",")...)
	}
	return items
}

// refuseEmpty keeps an empty shell variable from turning an option off.
func refuseEmpty(c *cli.Context, names ...string) error {
	for _, name := range names {
		if c.IsSet(name) && strings.TrimSpace(c.String(name)) == "" {
			return usageError(c, "--%s is empty", name)
		}
	}
	return nil
}

func timezoneFlag() cli.Flag {
	return &cli.StringFlag{Name: "timezone", Usage: "the `ZONE` of an export's times that do not settle it: Europe/Oslo, or +05:30"}
}

func dateOrderFlag() cli.Flag {
	return &cli.StringFlag{Name: "date-order", Usage: "`ORDER` of an export's dates such as 03/04/2026: dmy or mdy"}
}

// zoneFlag returns nil where --timezone is not given.
func zoneFlag(c *cli.Context) (*time.Location, error) {
	if !c.IsSet("timezone") {
		return nil, nil
	}
	zone, err := times.Zone(c.String("timezone"))
	if err != nil {
		return nil, usageError(c, "--timezone takes a zone such as Europe/Oslo or +05:30, and %v", err)
	}
	return zone, nil
}

// dateFlag reads a date or a time, in UTC unless it names a zone.
func dateFlag(c *cli.Context, name string) (time.Time, error) {
	if !c.IsSet(name) {
		return time.Time{}, nil
	}
	t, err := schemas.Timestamp(c.String(name)).Time()
	if err != nil {
		return t, usageError(c, "--%s takes a date such as 2026-01-31, not %s", name, plain.Quote(c.String(name)))
	}
	return t, nil
}
