package viewer

import (
	"cmp"
	"slices"
	"time"

	"github.com/pam/pam/internal/memory/lifecycle"
	"github.com/pam/pam/internal/query/inspect"
	"github.com/pam/pam/internal/text/plain"
	"github.com/pam/pam/schemas"
)

// A Memory is one as the page shows it.
type Memory struct {
	ID string `json:"id"`
	// Handle names it to "pam forget", as a word of the shell.
	Handle     string    `json:"handle"`
	Text       string    `json:"text"`
	Type       string    `json:"type"`
	Status     string    `json:"status"`
	Platform   string    `json:"platform"`
	Project    string    `json:"project,omitempty"`
	Subject    string    `json:"subject,omitempty"`
	Tags       []string  `json:"tags,omitempty"`
	Confidence *float64  `json:"confidence,omitzero"`
	Own        bool      `json:"own,omitzero"`
	Learned    time.Time `json:"learned,omitzero"`
	// Recorded is the status in the store, by which the overview counts. Status also says if a memory is outdated.
	Recorded schemas.Status `json:"recorded"`
	Private  bool           `json:"private,omitzero"`
	Purged   bool           `json:"purged,omitzero"`
	// Holds is whether it is still in use, and Contradicted whether another that is says otherwise.
	Holds        bool   `json:"holds,omitzero"`
	Contradicted bool   `json:"contradicted,omitzero"`
	Source       Place  `json:"source,omitzero"`
	Links        []link `json:"links,omitempty"`
}

// A Place is a conversation and, if that is known, the id or alias of one of its messages.
type Place struct {
	Conversation string `json:"conversation"`
	Message      string `json:"message,omitempty"`
}

// A link leads to another memory, by its id.
type link struct {
	Label string `json:"label"`
	To    string `json:"to"`
}

// labels word each relation from its two ends.
var labels = map[schemas.RelationType][2]string{
	schemas.Supersedes:  {"Replaces", "Replaced by"},
	schemas.Contradicts: {"Contradicts", "Contradicts"},
	schemas.Supports:    {"Supports", "Supported by"},
	schemas.Extends:     {"Extends", "Extended by"},
	schemas.DerivedFrom: {"Derived from", "Source of"},
	schemas.RelatedTo:   {"Related to", "Related to"},
}

// AllMemories describes every memory of a bundle, for its owner.
func AllMemories(view *inspect.View) []Memory {
	return NewMemories(view, lifecycle.Pointers(view.Store.Memories), view.Store.Relations)
}

// NewMemories describes some of a view's memories, with the links among them.
func NewMemories(view *inspect.View, memories []*schemas.Memory, relations []schemas.Relation) []Memory {
	indexed := make(map[string]bool, len(view.Store.Conversations))
	for i := range view.Store.Conversations {
		indexed[view.Store.Conversations[i].ID] = true
	}
	described := make([]Memory, 0, len(memories))
	relations = slices.Clone(relations)
	for _, m := range memories {
		if lifecycle.IsRename(m) {
			continue
		}
		b := view.Brief(m)
		one := Memory{
			ID: m.ID, Handle: plain.ShellWord(b.Address), Text: b.Content, Type: b.Type, Status: b.State, Platform: b.Platform,
			Project: b.Project, Subject: b.Subject, Tags: m.Tags, Confidence: b.Confidence, Own: b.Author != "", Learned: b.Learned,
			Recorded: b.Status, Private: !m.Exportable(), Purged: lifecycle.Purged(m),
			Holds: b.State == string(schemas.StatusActive) || b.State == string(schemas.StatusDeprecated),
		}
		if indexed[m.Provenance.ConversationRef] {
			one.Source = Place{m.Provenance.ConversationRef, m.Provenance.MessageRef}
		}
		described = append(described, one)
		if successor := m.Temporal.SupersededBy; successor != "" {
			relations = append(relations, schemas.Relation{From: successor, To: m.ID, Type: schemas.Supersedes})
		}
	}
	addLinks(described, relations)
	return described
}

// addLinks shows each relation once at both of its ends, if both are among the memories.
func addLinks(memories []Memory, relations []schemas.Relation) {
	byID := make(map[string]*Memory, len(memories))
	for i := range memories {
		byID[memories[i].ID] = &memories[i]
	}
	done := map[[2]link]bool{}
	for _, r := range relations {
		from, to := byID[r.From], byID[r.To]
		label, known := labels[r.Type]
		out, back := link{label[0], r.To}, link{label[1], r.From}
		if from == nil || to == nil || !known || done[[2]link{out, back}] {
			continue
		}
		done[[2]link{out, back}], done[[2]link{back, out}] = true, true
		from.Links = append(from.Links, out)
		to.Links = append(to.Links, back)
		if r.Type == schemas.Contradicts && from.Holds && to.Holds {
			from.Contradicted, to.Contradicted = true, true
		}
	}
	for _, m := range memories {
		slices.SortStableFunc(m.Links, func(a, b link) int { return cmp.Compare(urgency(b), urgency(a)) })
	}
}

// urgency puts first the links that the person should act on.
func urgency(l link) int {
	return slices.Index([]string{"Replaces", "Replaced by", "Contradicts"}, l.Label)
}
