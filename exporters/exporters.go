// Package exporters writes a bundle's memories in the form that an assistant,
// or another program, takes.
//
// One selection step serves every target. A memory that is not exportable, or
// that holds a secret, never leaves. Assistants get only what is true now,
// while targets that keep records get history and projects too.
package exporters

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/pam/pam/bundle"
	"github.com/pam/pam/exporters/internal/target"
	"github.com/pam/pam/internal/cores"
	"github.com/pam/pam/internal/memory/lifecycle"
	"github.com/pam/pam/internal/privacy/outgoing"
	"github.com/pam/pam/internal/query/selection"
	"github.com/pam/pam/internal/text/plain"
	"github.com/pam/pam/schemas"
)

var (
	// ErrNoUser is returned where a database needs [Options.User] to name one of its users.
	ErrNoUser = target.ErrNoUser
	// ErrTooLarge is returned for a page that a browser could not open. Narrower filters help.
	ErrTooLarge = target.ErrTooLarge
	// ErrInvalidCopy is returned where a fault of the bundle would be passed on in a copy.
	ErrInvalidCopy = target.ErrInvalidCopy
)

// An OptionError says that a target does not take an option, which it names as its field of [Options].
type OptionError struct{ Target, Option string }

func (e *OptionError) Error() string {
	return "the target " + e.Target + " does not take the option " + e.Option
}

// A Target describes one thing that [Export] can write.
type Target struct {
	Name, Summary string
	// Files is whether it writes to [Options.Dest] rather than to [Options.Out].
	Files bool
	// Edits is whether it adds to a file, whose content it takes in [Options.Existing].
	Edits bool
}

// Targets lists what [Export] can write.
func Targets() []Target {
	list := make([]Target, len(targets))
	for i, t := range targets {
		list[i] = Target{t.Name, t.Summary, t.Files, t.Edits}
	}
	return list
}

// Options say what to export and where to. One that the target lacks is an [OptionError].
type Options struct {
	// Out takes the output of a target that writes one text.
	Out io.Writer
	// Dest takes that of a target that writes files. The caller commits.
	Dest *bundle.Writer
	// Database is the URL of a Bobo database to write to instead.
	Database string
	// Existing is the present content of the output, for a target that edits it.
	Existing []byte
	// Now is the time at which memories are judged to be current. Zero means the present.
	Now time.Time

	// Types, Tags and Platforms keep what has any of those listed.
	Types, Tags, Platforms []string
	// Since keeps what was said or changed at or after it.
	Since time.Time
	// MinConfidence leaves out memories that have a lower score.
	MinConfidence float64
	// Audience is empty, or "work" for only what is about work or the style of answers and shows
	// no sign of anything else. No conversation passes it.
	Audience string
	// Without leaves out memories by topic: work, style, personal, health, money, beliefs, intimate,
	// legal, or sensitive for the last five. Topics are guessed, unless the person has tagged a memory with one.
	Without []string
	// Not leaves out the memories with these ids, or starts of ids, and all with the same text. Each must name one memory.
	Not []string
	// Visibility keeps memories that are private, shared or public. One that names none is private.
	Visibility []string
	// Project admits one project's memories, and AllProjects those of all.
	// OtherProjects adds the rest to a prompt for Project, as inspiration only.
	Project                    string
	AllProjects, OtherProjects bool
	// KeepOutdated sends an assistant what seems outdated, repeated or contradicted. Targets that keep records always get it.
	KeepOutdated bool

	// Narrow, if set, is shown the memories that would leave, and returns those to write.
	Narrow func(sent []*schemas.Memory) []*schemas.Memory

	// Limit replaces the target's own, in characters or, for a prompt, in tokens.
	Limit int
	// All adds what does not fit the limit as messages to paste.
	All bool
	// Form is "json" or "sql" for Bobo, "text" or "json" for Meggy, and "block", "cursor" or "openclaw" for agents.
	Form string
	// Schema is "deployed" or "documented": the Bobo that a file is written for.
	Schema string
	// User is the id of the Bobo or Mem0 user who gets the rows.
	User string
	// Variables writes Astra's buffer as the string map that its agent takes.
	Variables bool
	// Conversations adds them to a copy, and StripIDs removes the platforms' ids from it.
	Conversations, StripIDs bool
}

// Export writes the part of b that may leave, in the form of the named target.
// After an error the output is incomplete, and must be dropped.
func Export(ctx context.Context, b *bundle.Bundle, name string, options Options) (*Report, error) {
	i := slices.IndexFunc(targets, func(t *target.Target) bool { return t.Name == name })
	if i < 0 {
		return nil, fmt.Errorf("unknown target %q", name)
	}
	t := targets[i]
	if err := options.check(t); err != nil {
		return nil, err
	}
	if len(t.Forms) > 0 {
		options.Form = cmp.Or(options.Form, t.Forms[0])
	}
	if options.Now.IsZero() {
		options.Now = time.Now()
	}
	keepsRecords := t.KeepsRecords || slices.Contains(t.RecordForms, options.Form)
	filter := options.filter()
	filter.OneProject, filter.Unguessed = t.OneProject, t.Unguessed
	read := selection.StoreOf
	if t.Files || options.Narrow != nil { // A copy is made of the memories themselves, and the caller may change those that it is shown.
		read = (*bundle.Bundle).Store
	}
	store, err := read(b)
	if err != nil {
		return nil, err
	}
	selected, err := selection.For(b, store, filter, options.Now, selection.Receiver{
		Platform: t.Name, KeepsRecords: keepsRecords, IsPerson: t.ForPerson, OnlyConversations: t.OnlyConversations,
		ShowsDates: t.ShowsDates, TakesOutdated: options.KeepOutdated,
	})
	if err != nil {
		return nil, err
	}
	if options.Narrow != nil {
		selected.KeepOnly(options.Narrow(slices.Clone(selected.Memories)))
	}
	out := bufio.NewWriterSize(options.Out, 64<<10)
	job := &target.Job{Selection: selected, Settings: options.settings(), Out: out, Dest: options.Dest, Next: t.Next}
	if err := t.Write(ctx, job); err != nil {
		return nil, err
	}
	if err := errors.Join(out.Flush(), ctx.Err()); err != nil && options.Database == "" {
		return nil, err
	}
	report := newReport(t, job)
	if job.Finish != nil {
		if err := job.Finish(); err != nil {
			return nil, err
		}
	}
	return report, nil
}

func (o Options) filter() selection.Filter {
	return selection.Filter{
		Types: o.Types, Tags: o.Tags, Platforms: o.Platforms, Since: o.Since, MinConfidence: o.MinConfidence,
		Project: o.Project, AllProjects: o.AllProjects || o.OtherProjects,
		Audience: o.Audience, Without: o.Without, Not: o.Not, Visibility: o.Visibility,
	}
}

func (o Options) settings() target.Settings {
	return target.Settings{
		Form: o.Form, Schema: o.Schema, User: o.User, Database: o.Database, Variables: o.Variables, Limit: o.Limit, All: o.All,
		OtherProjects: o.OtherProjects, WithConversations: o.Conversations, StripIDs: o.StripIDs, Existing: o.Existing,
	}
}

func (o Options) check(t *target.Target) error {
	for _, option := range []struct {
		name  target.Option
		given bool
	}{
		{target.OptionForm, o.Form != ""}, {target.OptionSchema, o.Schema != ""}, {target.OptionUser, o.User != ""},
		{target.OptionDatabase, o.Database != ""}, {target.OptionVariables, o.Variables}, {target.OptionLimit, o.Limit != 0},
		{target.OptionAll, o.All}, {target.OptionOtherProjects, o.OtherProjects},
		{target.OptionConversations, o.Conversations}, {target.OptionStripIDs, o.StripIDs},
	} {
		if option.given && !slices.Contains(t.Options, option.name) {
			return &OptionError{t.Name, string(option.name)}
		}
	}
	errProjects := selection.Filter{Project: o.Project, AllProjects: o.AllProjects}.CheckProjects(o.OtherProjects)
	switch {
	case o.Form != "" && !slices.Contains(t.Forms, o.Form):
		return fmt.Errorf("%s is written as %s, not as %q", t.Name, strings.Join(t.Forms, " or "), o.Form)
	case o.Audience != "" && (t.OnlyConversations || o.Conversations):
		return errors.New("conversations cannot be made fit for an audience, since only memories have topics")
	case o.Limit < 0:
		return errors.New("the limit must be above 0")
	case errProjects != nil:
		return errProjects
	case t.OneProject && o.AllProjects:
		return fmt.Errorf("the target %s takes one project at a time", t.Name)
	case t.OneProject && o.Project == "": // The selection fails, and lists the names.
	case t.Files && o.Dest == nil, !t.Files && o.Out == nil && o.Database == "":
		return fmt.Errorf("%s has nowhere to write to", t.Name)
	}
	return nil
}

// A Report says what an export held and what stayed behind.
type Report struct {
	// Memories and Conversations count what was written.
	Memories, Conversations int
	Omitted                 []Omission
	// Masked are the memories that left without their bank account or identity numbers.
	Masked []Omission
	// Warnings name the person's own texts that were cut or left out to fit a limit, and what a filter could not reach.
	Warnings []string
	// Trimmed are the memories that left with only the sentences that fit [Options.Audience].
	Trimmed []Omission
	// Sensitive counts the memories that left by their sensitive topics, such as "health". One may count under several.
	Sensitive map[string]int
	// Notes is what else the person should know, and Next where to put the output.
	Notes []string
	Next  string
	// Parts are the output of an assistant's target, or of a prompt, in the pieces in which it is pasted.
	Parts []Part
}

// A Part has a Text, and says Where to paste it. Its Size and Limit count its Unit, which is "character" or "token".
// Limit is 0 where there is none.
type Part = target.Part

// An Omission is a memory that was left out. Content and Project are empty where it is secret or private.
type Omission struct {
	ID, Content, Project string
	Reason               string
	// Detail is a sentence on why it seems outdated, repeated or contradicted. ByID names the memory
	// that takes its place, if one does, and ByContent is that one's text unless it is secret or private.
	Detail, ByID, ByContent string
}

func newReport(t *target.Target, job *target.Job) *Report {
	if job.Store.ExportType == schemas.ExportIncremental {
		job.Note("the bundle is an incremental export, so what only its base export holds is missing")
	}
	if job.EmbeddingsFault != nil {
		job.Note("left out all embeddings: %v", job.EmbeddingsFault)
	}
	counts := job.Counts
	job.NoteCount(counts.Filtered, "conversation", "left out %s that the filters do not match")
	job.NoteCount(counts.Absent, "conversation", "left out %s that the bundle lists but does not hold")
	if counts.Sent > 0 && counts.Withheld > 0 {
		note := "visible messages may still mention withheld memories"
		if counts.CopiesRemoved > 0 {
			note = "removed " + plain.Count(counts.CopiesRemoved, "hidden copy") +
				" of withheld memories from the conversations; visible messages may still mention them"
		}
		job.Note("%s", note)
	}
	if job.Filter.Audience != "" && counts.Filtered > 0 {
		job.Note("no conversation goes to an audience, since only memories have topics")
	}
	if counts.Sent > 0 && job.Filter.Withholds() {
		job.Warnings = append(job.Warnings,
			"filters by topic, id and visibility do not reach titles and visible messages, which may tell what was left out")
	}
	report := &Report{Conversations: counts.Sent, Warnings: job.Warnings, Notes: job.Notes, Next: job.Next, Parts: job.Parts}
	if t.OnlyConversations {
		return report
	}
	report.Memories = len(job.Store.Memories) - len(job.Omitted)
	omitted := map[string]string{}
	for _, o := range job.Omitted {
		omitted[o.Memory.ID] = o.Reason
	}
	for _, o := range job.Omitted {
		if lifecycle.IsRename(o.Memory) {
			continue
		}
		omission, finding := newOmission(o.Memory, o.Reason), job.Stale[o.Memory.ID]
		omission.Detail = finding.Reason
		if by := finding.By; by != nil {
			omission.ByID, omission.ByContent = by.ID, newOmission(by, omitted[by.ID]).Content
		}
		report.Omitted = append(report.Omitted, omission)
	}
	for _, m := range job.Masked {
		if omitted[m.ID] == "" {
			report.Masked = append(report.Masked, newOmission(m, outgoing.HoldsNumber))
		}
	}
	for _, m := range job.Trimmed {
		if omitted[m.ID] == "" {
			report.Trimmed = append(report.Trimmed, newOmission(m, selection.NotForWork))
		}
	}
	report.Sensitive = map[string]int{}
	left := slices.DeleteFunc(slices.Clone(job.Memories), func(m *schemas.Memory) bool { return omitted[m.ID] != "" })
	for _, topics := range cores.Map(left, job.Topics) {
		for _, name := range topics.Sensitive().Names() {
			report.Sensitive[name]++
		}
	}
	return report
}

// newOmission quotes no bank account or identity number, whatever the reason is.
func newOmission(m *schemas.Memory, reason string) Omission {
	if outgoing.Confidential(reason) {
		return Omission{ID: m.ID, Reason: reason}
	}
	return Omission{ID: m.ID, Content: outgoing.Quotable(m), Project: outgoing.MaskNumbers(m.Metadata.Project), Reason: reason}
}
