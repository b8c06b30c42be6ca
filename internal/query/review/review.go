// Package review lists the memories that want the person's look: pam has guessed something about each, and nobody has settled it.
package review

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/pam/pam/internal/conversation/transcript"
	"github.com/pam/pam/internal/cores"
	"github.com/pam/pam/internal/identity"
	"github.com/pam/pam/internal/memory/lifecycle"
	"github.com/pam/pam/internal/memory/stale"
	"github.com/pam/pam/internal/privacy/outgoing"
	"github.com/pam/pam/internal/query/inspect"
	"github.com/pam/pam/internal/query/selection"
	"github.com/pam/pam/internal/text/plain"
	"github.com/pam/pam/internal/wording/topic"
	"github.com/pam/pam/schemas"
)

// A Kind is why a memory is listed.
type Kind string

// The kinds.
const (
	Outdated           = Kind(stale.Outdated)
	Duplicate          = Kind(stale.Duplicate)
	Contradiction      = Kind(stale.Contradiction)
	OneOff        Kind = "one_off"
	ForgetRequest Kind = "forget_request"
	Similar       Kind = "similar"
	Sensitive     Kind = "sensitive"
	ByAssistant   Kind = "assistant"
)

// kinds has them in the order of a list.
var kinds = []Kind{ByAssistant, Outdated, Duplicate, Contradiction, OneOff, ForgetRequest, Similar, Sensitive}

// asNouns fits the names of topics into a sentence.
var asNouns = strings.NewReplacer("intimate", "intimate life", "legal", "legal matters")

// An Item is one thing to settle.
type Item struct {
	Kind Kind `json:"kind"`
	inspect.Brief
	Reason string `json:"reason"`
	// Sensitive names the memory's sensitive topics.
	Sensitive []string `json:"sensitive,omitempty"`
	// By replaces, repeats, contradicts or resembles the memory.
	By *inspect.Brief `json:"by,omitzero"`
	// Successor is the address of the memory to put in its place, if any. It is
	// not outdated or a duplicate itself, so that settling the items in their order works.
	Successor string `json:"-"`
	// Acceptable is whether accepting the review retires the memory.
	Acceptable bool `json:"-"`
	// Assistant and Deed say who did what, in an item of the kind [ByAssistant].
	Assistant string         `json:"assistant,omitzero"`
	Deed      lifecycle.Deed `json:"deed,omitzero"`
}

// List returns the items by kind, and within each the oldest first, except that acts of assistants are
// by assistant, with the latest first and additions last. Only [Similar] ones come from the embeddings.
func List(v *inspect.View, embeddings []schemas.Embedding, now time.Time) []Item {
	findings, oneOffs := stale.Find(v.Store, now), selection.OneOffs(v.Bundle, v.Store)
	sensitive, barred := sensitiveTopics(v), outgoing.Barred(lifecycle.Pointers(v.Store.Memories))

	items, listed := []Item{}, map[*schemas.Memory]bool{}
	add := func(kind Kind, m *schemas.Memory, reason string) *Item {
		listed[m] = true
		items = append(items, Item{Kind: kind, Brief: v.Brief(m), Reason: reason, Sensitive: sensitive[m]})
		return &items[len(items)-1]
	}
	successor := successors(v, findings)
	for _, f := range findings {
		if f.LeavesAlone() || lifecycle.Unapproved(f.Memory) {
			continue
		}
		item := add(Kind(f.Kind), f.Memory, f.Reason)
		item.Acceptable = f.Kind != stale.Contradiction && !f.RestsOnAssistant()
		if f.By != nil {
			item.By = new(v.Brief(f.By))
		}
		if m := successor(f); m != nil {
			item.Successor = v.Brief(m).Address
		}
	}
	for _, doubt := range lifecycle.Doubts(v.Store) {
		day := transcript.Day(transcript.Time(doubt.At))
		add(ForgetRequest, doubt.Memory, "Your request"+plain.Labelled(" of ", day)+" may mean it: "+plain.Quote(doubt.Request))
	}
	open := func(m *schemas.Memory) bool {
		return !listed[m] && oneOffs[m] == "" && v.Current(m) && !stale.IsPast(m)
	}
	for _, pair := range closePairs(v.Store, embeddings, open) {
		item := add(Similar, pair.memory, "Another memory is close in meaning, so it may repeat, correct or contradict this one.")
		item.By = new(v.Brief(pair.by))
		item.Successor = item.By.Address
	}
	for _, m := range lifecycle.Pointers(v.Store.Memories) {
		switch {
		case listed[m] || oneOffs[m] == "" && sensitive[m] == nil || !v.Current(m) || barred(m) != "":
		case oneOffs[m] != "":
			add(OneOff, m, "It was "+oneOffs[m]+".")
		case !knownToLeave(m, sensitive[m]):
			add(Sensitive, m, "It touches on "+asNouns.Replace(plain.List(sensitive[m]))+".")
		}
	}
	slices.SortStableFunc(items, func(a, b Item) int {
		return cmp.Or(cmp.Compare(slices.Index(kinds, a.Kind), slices.Index(kinds, b.Kind)), a.Learned.Compare(b.Learned))
	})
	return append(actsOfAssistants(v, sensitive), items...)
}

var deeds = map[lifecycle.Deed]string{
	lifecycle.Added:          "added it",
	lifecycle.Superseded:     "replaced it",
	lifecycle.Forgot:         "forgot it",
	lifecycle.AskedToReplace: "asked to replace it",
	lifecycle.AskedToForget:  "asked to forget it",
}

func actsOfAssistants(v *inspect.View, sensitive map[*schemas.Memory][]string) []Item {
	changes, additions := []Item{}, []Item{}
	for _, act := range lifecycle.PendingActs(v.Store) {
		item := Item{Kind: ByAssistant, Brief: v.Brief(act.Memory), Sensitive: sensitive[act.Memory], Assistant: act.By, Deed: act.Deed}
		item.Reason = plain.Line(act.By) + " " + deeds[act.Deed] + plain.Labelled(" on ", transcript.Day(transcript.Time(act.At))) + "."
		if act.Deed == lifecycle.AskedToReplace || act.Deed == lifecycle.AskedToForget {
			item.Reason += " It is your own, and holds until you approve."
		}
		if act.Heir != nil {
			item.By = new(v.Brief(act.Heir))
		}
		if act.Deed == lifecycle.Added {
			additions = append(additions, item)
		} else {
			changes = append(changes, item)
		}
	}
	changes = append(changes, additions...)
	slices.SortStableFunc(changes, func(a, b Item) int { return cmp.Compare(a.Assistant, b.Assistant) })
	return changes
}

func sensitiveTopics(v *inspect.View) map[*schemas.Memory][]string {
	live := slices.DeleteFunc(lifecycle.Pointers(v.Store.Memories), func(m *schemas.Memory) bool { return !lifecycle.Live(m) })
	names := map[*schemas.Memory][]string{}
	for i, topics := range cores.Map(live, topic.Of) {
		if its := topics.Sensitive().Names(); its != nil {
			names[live[i]] = its
		}
	}
	return names
}

// knownToLeave reports whether the person has kept a sensitive memory, made it public, or named its topic themselves.
func knownToLeave(m *schemas.Memory, topics []string) bool {
	tagged := m.Metadata.Verdicts.Tags != "" && slices.ContainsFunc(m.Tags, func(tag string) bool { return slices.Contains(topics, tag) })
	return lifecycle.Kept(m) || m.Metadata.Verdicts.Access != "" || tagged
}

// successors returns a function that follows a finding past the memories that are to retire as well.
// Words that were said again, and still hold, take the place of their older copy: retiring that would retire both.
func successors(v *inspect.View, findings []stale.Finding) func(stale.Finding) *schemas.Memory {
	next, found := map[*schemas.Memory]*schemas.Memory{}, map[*schemas.Memory]bool{}
	for _, f := range findings {
		found[f.Memory] = true
		if f.Kind != stale.Contradiction {
			next[f.Memory] = f.By
		}
	}
	words := func(m *schemas.Memory) string { return identity.Scope(m) + "\x00" + identity.TextKey(m.Content) }
	holding := map[string]*schemas.Memory{}
	for _, m := range lifecycle.Pointers(v.Store.Memories) {
		if !found[m] && v.Current(m) {
			holding[words(m)] = m
		}
	}
	return func(f stale.Finding) *schemas.Memory {
		if twin := holding[words(f.Memory)]; twin != nil {
			return twin
		}
		m := f.By
		for range len(next) + 1 {
			later, retires := next[m]
			if !retires && m != f.Memory {
				return m
			}
			m = later
		}
		return nil
	}
}
