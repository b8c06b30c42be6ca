package inspect

import (
	"errors"
	"io/fs"
	"slices"
	"time"

	"github.com/pam/pam/internal/conversation/transcript"
	"github.com/pam/pam/internal/memory/lifecycle"
	"github.com/pam/pam/internal/query/selection"
	"github.com/pam/pam/internal/text/plain"
	"github.com/pam/pam/schemas"
)

// A Story is a memory with its history and its source.
type Story struct {
	// Memory is the record as the store has it.
	Memory *schemas.Memory `json:"memory"`
	Brief  Brief           `json:"-"`
	Marks  []string        `json:"marks"`
	Topics []string        `json:"topics"`
	// Verdicts are the aspects that the person has decided.
	Verdicts []Verdict `json:"verdicts"`
	// HeldBack is why an ordinary export to an assistant leaves it out, if one does.
	HeldBack string `json:"held_back,omitzero"`
	// ReplacedBy and Replaces follow their chains to the end, the nearest first.
	ReplacedBy  []Brief `json:"replaced_by"`
	Replaces    []Brief `json:"replaces"`
	Contradicts []Brief `json:"contradicts"`
	Related     []Link  `json:"related"`
	// Origins are where it was said, if duplicates were folded into it.
	Origins []lifecycle.Origin `json:"origins"`
	Source  *Source            `json:"source,omitzero"`
}

// A Verdict is when the person last decided an aspect of a memory.
type Verdict struct {
	Aspect string    `json:"aspect"`
	At     time.Time `json:"at"`
}

// A Link is another relation of a memory. How reads "this memory How that one".
type Link struct {
	How string `json:"relation"`
	Brief
}

// A Source is where in a conversation a memory came from.
type Source struct {
	ConversationID string `json:"conversation_id"`
	Address        string `json:"-"`
	Title          string `json:"title,omitzero"`
	Message        *Turn  `json:"message,omitzero"`
	// Prompt is what the person had last said, if Message is not their own.
	Prompt *Turn `json:"prompt,omitzero"`
	// Missing says why a conversation or message that is named cannot be shown.
	Missing string `json:"missing,omitzero"`
	// Damaged is whether that is because its file cannot be read.
	Damaged bool `json:"damaged,omitzero"`
}

// inverses word a relation from its far end.
var inverses = map[schemas.RelationType]string{
	schemas.Supports: "supported_by", schemas.Extends: "extended_by", schemas.DerivedFrom: "source_of", schemas.RelatedTo: "related_to",
}

// Story tells of one of the store's memories. It opens one conversation at most.
func (v *View) Story(m *schemas.Memory) *Story {
	newer, older := map[string][]string{}, map[string][]string{}
	supersede := func(from, to string) {
		newer[to] = append(newer[to], from)
		older[from] = append(older[from], to)
	}
	for i := range v.Store.Memories {
		if other := &v.Store.Memories[i]; other.Temporal.SupersededBy != "" {
			supersede(other.Temporal.SupersededBy, other.ID)
		}
	}
	// A filtered copy or an update may name a memory that it does not hold.
	brief := func(id string) Brief {
		if other := v.memories[id]; other != nil {
			return v.Brief(other)
		}
		return Brief{ID: id, Address: v.short.Of(id), Marks: []string{"not in this bundle"}}
	}

	story := &Story{Memory: m, Brief: v.Brief(m), Origins: lifecycle.Origins(m), Source: v.source(m.Provenance)}
	story.Marks, story.Topics, story.HeldBack = story.Brief.Marks, topicsOf(m), v.heldBack(m)
	for aspect, at := range lifecycle.Verdicts(m) {
		story.Verdicts = append(story.Verdicts, Verdict{aspect, transcript.Time(at)})
	}
	for _, r := range v.Store.Relations {
		other, how := r.To, string(r.Type)
		if r.To == m.ID {
			other, how = r.From, inverses[r.Type]
		}
		switch {
		case r.Type == schemas.Supersedes:
			supersede(r.From, r.To)
		case r.From != m.ID && r.To != m.ID:
		case r.Type != schemas.Contradicts:
			story.Related = append(story.Related, Link{how, brief(other)})
		case !slices.ContainsFunc(story.Contradicts, func(b Brief) bool { return b.ID == other }):
			story.Contradicts = append(story.Contradicts, brief(other))
		}
	}
	for _, id := range reachable(m.ID, newer) {
		story.ReplacedBy = append(story.ReplacedBy, brief(id))
	}
	for _, id := range reachable(m.ID, older) {
		story.Replaces = append(story.Replaces, brief(id))
	}
	return story
}

// heldBack takes the steps of an export to an assistant, but for the target's own limits.
func (v *View) heldBack(m *schemas.Memory) string {
	s, err := selection.Select(v.Bundle, v.Store, selection.Filter{Project: m.Metadata.Project}, v.now, false)
	if err != nil {
		return "unknown: " + err.Error()
	}
	s.HoldBackOneOffs()
	s.HoldBackStale()
	s.HoldBackNumbers(func(*schemas.Memory) bool { return false })
	if i := slices.IndexFunc(s.Omitted, func(o selection.Omission) bool { return o.Memory.ID == m.ID }); i >= 0 {
		return plain.Join(". ", s.Omitted[i].Reason, s.Stale[m.ID].Reason)
	}
	if m.Metadata.Project != "" {
		return selection.InAProject
	}
	return ""
}

// reachable returns the ids that edges lead to from start, each once and the nearest first.
func reachable(start string, edges map[string][]string) []string {
	ids, seen := []string{start}, map[string]bool{start: true}
	for i := 0; i < len(ids); i++ {
		for _, next := range edges[ids[i]] {
			if !seen[next] {
				ids = append(ids, next)
				seen[next] = true
			}
		}
	}
	return ids[1:]
}

func (v *View) source(from schemas.Provenance) *Source {
	if from.ConversationRef == "" {
		return nil
	}
	source := &Source{ConversationID: from.ConversationRef, Address: v.ConversationAddress(from.ConversationRef)}
	var entry schemas.IndexEntry
	if i := slices.IndexFunc(v.Store.Conversations, func(e schemas.IndexEntry) bool { return e.ID == from.ConversationRef }); i >= 0 {
		entry = v.Store.Conversations[i]
		source.Title = entry.Title
	}
	switch c, err := v.Bundle.Conversation(entry); {
	case errors.Is(err, fs.ErrNotExist):
		source.Missing = "the conversation is not in this bundle"
	case err != nil:
		source.Missing, source.Damaged = err.Error(), true
	case from.MessageRef != "":
		source.Message, source.Prompt = v.newTree(&entry, c).messageAndPrompt(from.MessageRef)
		if source.Message == nil {
			source.Missing = "the message is not in the conversation"
		}
	}
	return source
}

func (t tree) messageAndPrompt(ref string) (message, prompt *Turn) {
	i := transcript.NamesOf(t.nodes).Find(ref)
	if i == transcript.None {
		return nil, nil
	}
	for j := i; j != transcript.None; j = t.nodes[j].Parent {
		if t.nodes[j].Role == schemas.RoleUser {
			if j != i {
				prompt = new(t.turn(j))
			}
			break
		}
	}
	return new(t.turn(i)), prompt
}
