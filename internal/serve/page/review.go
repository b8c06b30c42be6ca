package page

import (
	"context"
	"errors"
	"fmt"

	"github.com/pam/pam/internal/query/review"
	"github.com/pam/pam/internal/text/plain"
	"github.com/pam/pam/schemas"
	"github.com/pam/pam/vault"
)

type reviewList struct {
	Groups []reviewGroup `json:"groups"`
	// Retirable counts the items that retireStale settles.
	Retirable int      `json:"retirable"`
	Warnings  []string `json:"warnings"`
}

type reviewGroup struct {
	Title   string       `json:"title"`
	Advice  string       `json:"advice"`
	Choices []choice     `json:"choices"`
	Items   []reviewItem `json:"items"`
}

type reviewItem struct {
	review.Item
	// ByLabel says what the other memory is to this one.
	ByLabel string   `json:"byLabel"`
	Choices []choice `json:"choices"`
}

// A choice is a button. The page sends its steps back as they are.
type choice struct {
	Label string        `json:"label"`
	Steps []review.Step `json:"steps"`
}

const (
	retiresIt       = "Accepting retires a memory, which stays as history."
	assistantAdvice = "Undo takes back what it did, and Approve lets it stand. A request about a memory of your own is approved singly."
)

// reviewWords are what the screen says of each kind of item.
var reviewWords = map[review.Kind]struct{ accept, keep, by, advice string }{
	review.ByAssistant:   {"Undo", "Approve", "In its place", assistantAdvice},
	review.Outdated:      {"Accept", "Keep", "Replaced by", retiresIt + " Keep one that is still true."},
	review.Duplicate:     {"Accept", "Keep", "The other wording", retiresIt + " Keep one that says more."},
	review.Contradiction: {"Accept", "Keep", "The newer", "Accepting retires the older. Keeping says that both are true."},
	review.OneOff:        {"Accept", "Keep", "", retiresIt + " Keep one that is meant to last."},
	review.ForgetRequest: {"Forget", "Keep", "", "A memory that you forget comes back with no import."},
	review.Similar:       {"Accept", "Keep", "Close to", "Accepting retires the first of a pair."},
	review.Sensitive:     {"Make private", "Keep", "", "A private memory goes to no assistant."},
}

func (s *Server) review(_ context.Context, snapshot *vault.Snapshot, _ none) (reviewList, error) {
	view, err := s.view(snapshot)
	if err != nil {
		return reviewList{}, err
	}
	var list reviewList
	var embeddings []schemas.Embedding
	if file, err := snapshot.Bundle().Embeddings(); err != nil {
		list.Warnings = append(list.Warnings, "going on without the bundle's embeddings: "+err.Error())
	} else {
		embeddings = file.Embeddings
	}
	for _, items := range review.Groups(review.List(view.View, embeddings, s.options.Vault.Now())) {
		first, words := items[0], reviewWords[items[0].Kind]
		group := reviewGroup{Title: first.Group(), Advice: plain.Join(" ", first.Meanwhile(), words.advice), Choices: groupChoices(items)}
		for _, item := range items {
			if item.Acceptable {
				list.Retirable++
			}
			group.Items = append(group.Items, reviewItem{item, words.by, []choice{
				{words.accept, []review.Step{item.Accepting()}}, {words.keep, []review.Step{item.Keeping()}},
			}})
		}
		list.Groups = append(list.Groups, group)
	}
	return list, nil
}

func groupChoices(group []review.Item) []choice {
	words := reviewWords[group[0].Kind]
	accept := words.accept + " all"
	if group[0].Kind == review.Sensitive {
		accept = "Make all private"
	}
	return []choice{
		{accept, review.AllAtOnce(group, review.Item.Accepting)}, {words.keep + " all", review.AllAtOnce(group, review.Item.Keeping)},
	}
}

type settleRequest struct {
	Steps []review.Step `json:"steps"`
}

// settle takes the steps of one choice.
func settle(tx *vault.Tx, in settleRequest) (change, error) {
	if len(in.Steps) == 0 {
		return change{}, errNothingNamed
	}
	var done change
	count := 0
	for _, step := range in.Steps {
		n, err := takeStep(tx, step, &done)
		if err != nil {
			return change{}, err
		}
		count += n
	}
	done.Summary = summaryOf(in.Steps[0].Action, count)
	return done, nil
}

// takeStep returns how many memories or acts it has settled.
func takeStep(tx *vault.Tx, step review.Step, done *change) (int, error) {
	if len(step.Memories) == 0 {
		return 0, errNothingNamed
	}
	correction, named := vault.Correction{}, step.Memories
	switch step.Action {
	case review.Approve:
		acts, err := tx.Approve(step.Memories[0])
		if err == nil && len(acts) == 0 {
			err = errors.New("only requests about your own memories are left, and each is approved singly")
		}
		return len(acts), err
	case review.Undo:
		acts, err := tx.Undo(step.Memories[0])
		return len(acts), err
	case review.Forget:
		_, err := tx.Forget(step.Memories...)
		return len(step.Memories), err
	case review.Replace:
		correction.Replaces = step.Memories
		named = []string{step.Successor}
	case review.Keep:
		correction.Keep = true
	case review.Retire:
		correction.Outdated = true
	case review.MakePrivate:
		correction.Private = true
	default:
		return 0, fmt.Errorf("%s is not a way to settle a review", plain.Quote(string(step.Action)))
	}
	result, err := tx.Correct(correction, named...)
	if err == nil {
		done.Notes = append(done.Notes, correctionNotes(result)...)
	}
	return len(step.Memories), err
}

func summaryOf(action review.Action, count int) string {
	memories := plain.Count(count, "memory")
	switch action {
	case review.Approve:
		return "Approved " + plain.Count(count, "change") + " by an assistant"
	case review.Undo:
		return "Took back " + plain.Count(count, "change") + " by an assistant"
	case review.Forget:
		return "Forgot " + memories
	case review.Keep:
		return "Kept " + memories
	case review.MakePrivate:
		return "Made " + memories + " private"
	default:
		return "Retired " + memories
	}
}

// retireStale does what "pam review --accept" does.
func retireStale(tx *vault.Tx, _ none) (change, error) {
	retired, err := tx.RetireStale()
	return change{Summary: summaryOf(review.Retire, len(retired))}, err
}
