package page

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"

	"github.com/pam/pam/internal/edit/correct"
	"github.com/pam/pam/internal/query/review"
	"github.com/pam/pam/internal/text/plain"
	"github.com/pam/pam/schemas"
	"github.com/pam/pam/vault"
)

var errNothingNamed = refusal(http.StatusBadRequest, errors.New("the request names nothing to change"))

// A change is what the person is told of an update.
type change struct {
	Summary string   `json:"summary"`
	Notes   []string `json:"notes"`
}

// undoable is [changing] for an update that can be taken back, unless it purges.
func undoable[In any](s *Server, f func(*vault.Tx, In) (change, error)) http.Handler {
	return changing(s, func(tx *vault.Tx, in In) (change, error) {
		done, err := f(tx, in)
		tx.AllowRevert(done.Summary)
		return done, err
	})
}

type editingState struct {
	// Undo is the summary of the change that can be taken back, if any.
	Undo  string   `json:"undo"`
	Types []string `json:"types"`
}

func (s *Server) editing(context.Context, none) (editingState, error) {
	return editingState{s.vault.Revertible(), correct.Types}, nil
}

func (s *Server) undo(ctx context.Context, _ none) (change, error) {
	summary := s.vault.Revertible()
	outcome, err := s.vault.Revert(ctx, baseVersion(ctx))
	return change{"Undone: " + summary, warningsOf(outcome)}, err
}

type editRequest struct {
	IDs        []string           `json:"ids"`
	Text       *string            `json:"text"`
	Type       schemas.MemoryType `json:"type"`
	Tag        []string           `json:"tag"`
	Untag      []string           `json:"untag"`
	Project    string             `json:"project"`
	NoProject  bool               `json:"noProject"`
	Private    bool               `json:"private"`
	Exportable bool               `json:"exportable"`
	Restore    bool               `json:"restore"`
}

func editMemories(tx *vault.Tx, in editRequest) (change, error) {
	if len(in.IDs) == 0 {
		return change{}, errNothingNamed
	}
	correction := vault.Correction{
		Type: in.Type, Tag: in.Tag, Untag: in.Untag, Project: in.Project, NoProject: in.NoProject,
		Private: in.Private, Exportable: in.Exportable, Restore: in.Restore,
	}
	if in.Text != nil {
		// To a correction, an empty text would mean that it stays as it is.
		if err := correct.CheckText(*in.Text); err != nil {
			return change{}, err
		}
		correction.Text = *in.Text
	}
	result, err := tx.Correct(correction, in.IDs...)
	if err != nil {
		return change{}, err
	}
	changed := 0
	for _, m := range result.Memories {
		if m.Changed {
			changed++
		}
	}
	done := change{"Edited " + plain.Count(changed, "memory"), correctionNotes(result)}
	switch {
	case !result.Changed():
		done.Summary = "Nothing needed to change"
	case in.Restore:
		done.Summary = "Restored " + plain.Count(len(in.IDs), "memory")
	case in.Private:
		done.Summary = summaryOf(review.MakePrivate, changed)
	}
	return done, nil
}

func correctionNotes(result *vault.EditResult) (notes []string) {
	if result.Redacted {
		notes = append(notes, `the text held a password, key or card number, which was replaced by "[removed]"`)
	}
	for _, m := range result.Reworded {
		notes = append(notes, plain.Quote(m.Content)+" seems to say the same; assistants will not get it, but it is not private")
	}
	return notes
}

type idsRequest struct {
	IDs []string `json:"ids"`
}

func forgetMemories(tx *vault.Tx, in idsRequest) (change, error) {
	if len(in.IDs) == 0 {
		return change{}, errNothingNamed
	}
	result, err := tx.Forget(in.IDs...)
	if err != nil {
		return change{}, err
	}
	return change{summaryOf(review.Forget, len(result.Memories)), forgetNotes(result)}, nil
}

// purge erases memories or conversations. The page has asked first.
func purge(tx *vault.Tx, in idsRequest) (change, error) {
	if len(in.IDs) == 0 {
		return change{}, errNothingNamed
	}
	result, err := tx.Purge(in.IDs...)
	if err != nil {
		return change{}, err
	}
	erased := plain.Count(len(result.Memories), "memory")
	if len(result.Memories) == 0 {
		erased = plain.Count(len(result.Conversations), "conversation")
	}
	return change{"Erased " + erased + " for good", forgetNotes(result)}, nil
}

type removeRequest struct {
	ID string `json:"id"`
}

func removeConversation(tx *vault.Tx, in removeRequest) (change, error) {
	result, err := tx.RemoveConversation(in.ID)
	if err != nil {
		return change{}, err
	}
	return change{"Removed 1 conversation", forgetNotes(result)}, nil
}

// forgetNotes tell what went beside that which was named, and what stayed.
func forgetNotes(result *vault.ForgetResult) (notes []string) {
	note := func(count int, noun, format string) {
		if count > 0 {
			notes = append(notes, fmt.Sprintf(format, plain.Count(count, noun)))
		}
	}
	twins := 0
	for _, m := range result.Memories {
		if m.Duplicate {
			twins++
		}
	}
	note(twins, "memory", "that includes %s with the same words")
	for _, c := range result.Conversations {
		note(len(c.Memories), "memory", "you still have %s from that conversation")
	}
	if result.Traces == nil {
		return notes
	}
	left := result.Traces.Left
	note(len(left.Conversations), "conversation", "the text is still in plain view in %s")
	note(len(left.Memories), "other memory", "the text is also in %s")
	note(len(slices.Concat(left.Attachments, left.Documents)), "file", "kept %s that something else needs")
	note(len(left.Damaged), "damaged conversation", "attachments of %s may be left in the bundle")
	note(len(left.Unsearched), "file", "%s could not be searched for copies")
	note(len(left.IDs), "id", "%s came from the text, and can still confirm a guess at it")
	return notes
}
