// Package target is what an exporter implements and what it is given.
//
// An exporter words or maps the memories that it is handed. Which memories may
// leave, and where the output goes, are not its concern.
package target

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/pam/pam/bundle"
	"github.com/pam/pam/internal/query/inspect"
	"github.com/pam/pam/internal/query/selection"
	"github.com/pam/pam/internal/text/plain"
	"github.com/pam/pam/schemas"
)

// Package exporters offers and documents these errors.
var (
	ErrNoUser      = errors.New("name one of the database's users")
	ErrTooLarge    = errors.New("more than a browser opens with ease")
	ErrInvalidCopy = errors.New("the copy would not be valid")
)

// A Target writes what one assistant or program takes.
type Target struct {
	// Name is what the caller asks for, and Summary its line in the list.
	Name, Summary string
	// Next says where to put the output. Write may change it through Job.Next.
	Next string
	// Options names the settings that apply. Any other is refused.
	Options []Option
	// Forms are the values of OptionForm, the default first.
	Forms []string
	// KeepsRecords is whether history and projects travel too, rather than only
	// what is true now. RecordForms says the same of single forms.
	KeepsRecords bool
	RecordForms  []string
	// ForPerson marks the person's own records, which no assistant reads. Only they get bank account and identity numbers.
	ForPerson bool
	// ShowsDates marks a target that gives each memory's date beside its text.
	ShowsDates bool
	// OnlyConversations marks a target whose output holds no memories.
	OnlyConversations bool
	// OneProject marks a target that takes the project that is named, and nothing else.
	OneProject bool
	// Unguessed, if set, picks the memories that no guess from their wording holds back.
	Unguessed func(*schemas.Memory) bool
	// Files marks a target that writes to Job.Dest rather than to Job.Out.
	Files bool
	// Edits marks a target whose output includes what is in Settings.Existing.
	Edits bool

	Write func(context.Context, *Job) error
}

// An Option is a setting that only some targets have, named as its field of exporters.Options is.
type Option string

// The options.
const (
	OptionForm          Option = "Form"
	OptionSchema        Option = "Schema"
	OptionUser          Option = "User"
	OptionDatabase      Option = "Database"
	OptionVariables     Option = "Variables"
	OptionLimit         Option = "Limit"
	OptionAll           Option = "All"
	OptionOtherProjects Option = "OtherProjects"
	OptionConversations Option = "Conversations"
	OptionStripIDs      Option = "StripIDs"
)

// Settings are the values of the options. See exporters.Options for each.
type Settings struct {
	Form, Schema, User, Database string
	Variables                    bool
	Limit                        int
	All, OtherProjects           bool
	WithConversations, StripIDs  bool
	// Existing is the present content of the output file, for a target that edits it.
	Existing []byte
}

// A Job is one export. Its Form is never empty where the target has Forms.
type Job struct {
	*selection.Selection
	Settings
	Out  io.Writer
	Dest *bundle.Writer

	Next     string
	Notes    []string
	Warnings []string
	Parts    []Part

	// Finish, if Write sets it, is the rest of its work. It runs once the report is drawn up and the selection's room is free.
	Finish func() error
}

// A Part is a piece of the output that is pasted by itself.
type Part struct {
	Text string
	// Where says where to paste it.
	Where string
	// Size and Limit count Unit, which is "character" or "token". Limit is 0 where there is none.
	Size, Limit int
	Unit        string
}

// Note tells the person something, once however often it is said.
func (j *Job) Note(format string, args ...any) {
	if text := fmt.Sprintf(format, args...); !slices.Contains(j.Notes, text) {
		j.Notes = append(j.Notes, text)
	}
}

// Warn tells the person of a loss that they must not overlook.
func (j *Job) Warn(format string, args ...any) {
	j.Warnings = append(j.Warnings, fmt.Sprintf(format, args...))
}

// View describes memories for display. Ask it only about those that are selected.
func (j *Job) View() *inspect.View { return inspect.NewView(j.Bundle, j.Store, j.Now) }

// Print writes text to Out, which keeps its first error for the export to report.
func (j *Job) Print(text string) { _, _ = io.WriteString(j.Out, text) }

// NoteCount notes something of n things, unless there are none. Format takes them as in "2 memories".
func (j *Job) NoteCount(n int, noun, format string) {
	if n > 0 {
		j.Note(format, plain.Count(n, noun))
	}
}
