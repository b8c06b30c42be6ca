// Package stale guesses which memories are no longer worth sending: those that are
// probably outdated, repeated or contradicted. Nothing is stored, and no status changes.
package stale

import (
	"cmp"
	"encoding/json"
	"slices"
	"time"
	"unique"

	"github.com/pam/pam/internal/cores"
	"github.com/pam/pam/internal/jsonedit"
	"github.com/pam/pam/internal/memo"
	"github.com/pam/pam/internal/memory/lifecycle"
	"github.com/pam/pam/internal/wording/timely"
	"github.com/pam/pam/schemas"
)

// A Kind is what is wrong with a memory.
type Kind string

// The kinds.
const (
	Outdated      Kind = "outdated"
	Duplicate     Kind = "duplicate"
	Contradiction Kind = "contradiction"
)

// A Finding is a guess about one memory.
type Finding struct {
	Memory *schemas.Memory
	Kind   Kind
	// Reason is one sentence. It quotes no other memory.
	Reason string
	// By replaces, repeats or contradicts the memory, or is nil. It may be private.
	By *schemas.Memory
}

// An entry is a current memory with what its words say.
type entry struct {
	*timely.Reading
	memory *schemas.Memory
	place  int // In the store.
	// said is when it was last stated, and zero where that is not known. Vouched includes the person's rewording.
	said, vouched time.Time
	scope         scope
	// who is the name or else the role of whom it is about, and "" for the owner.
	who     string
	finding *Finding
}

// A scope holds the memories that can bear on each other: those of one project and subject.
type scope = unique.Handle[[2]string]

// Find returns at most one finding for each current memory, in the order of the store.
func Find(store *schemas.Store, now time.Time) []Finding {
	entries := read(store, now)
	byDate := slices.Clone(entries)
	slices.SortFunc(byDate, func(a, b *entry) int { return cmp.Or(a.said.Compare(b.said), a.place-b.place) })
	findReplaced(byDate)
	findExpired(byDate, now)
	findContradictions(byDate, store.Relations)
	findDuplicates(byDate)
	var findings []Finding
	for _, e := range entries {
		if e.found() {
			findings = append(findings, *e.finding)
		}
	}
	return findings
}

// A saying is a text with the time at which it was said.
type saying struct {
	text string
	at   time.Time
}

var readings memo.Table[saying, *timely.Reading]

func read(store *schemas.Store, now time.Time) []*entry {
	untrue, oneOffs := lifecycle.Outdated(store, now), lifecycle.OneOffs(store)
	all, entries := make([]entry, len(store.Memories)), make([]*entry, 0, len(store.Memories))
	for i := range store.Memories {
		m, e := &store.Memories[i], &all[i]
		if untrue[m] != "" || oneOffs[m] != "" || m.CustomType == lifecycle.ForgetRequestType || IsPast(m) {
			continue
		}
		e.memory, e.said, e.scope = m, lifecycle.SaidAt(m), unique.Make([2]string{m.Metadata.Project, m.Metadata.Subject})
		e.place, e.vouched = i, e.said
		if edited, err := m.Metadata.Verdicts.Text.Time(); err == nil && edited.After(e.said) {
			e.vouched = edited
		}
		entries = append(entries, e)
	}
	cores.Split(len(entries), func(start, end int) {
		var reader timely.Reader
		for _, e := range entries[start:end] {
			text := e.memory.Content
			read := func() *timely.Reading { return new(reader.Read(text, e.vouched)) }
			if memo.Overflow(len(entries)) { // A reading is as large as its memory, so a part of them is not worth the room.
				e.Reading = read()
			} else {
				e.Reading = readings.Do(saying{text, e.vouched}, read)
			}
		}
	})
	identify(entries)
	return entries
}

// identify tells whom each entry is about. "Her son" is Tom where no other son has been named.
func identify(entries []*entry) {
	names, explicit := map[string]string{}, false
	for _, e := range entries {
		s := e.Subject
		explicit = explicit || s.Explicit
		if known, ok := names[s.Role]; s.Name != "" && ok && known != s.Name {
			names[s.Role] = ""
		} else if s.Name != "" {
			names[s.Role] = s.Name
		}
	}
	for _, e := range entries {
		switch s := e.Subject; {
		case s.Name != "":
			e.who = s.Name
		case s.Role == timely.Anyone || s.Pronoun && explicit:
			e.who = "someone in " + e.memory.ID
		case s.Role == "" || slices.ContainsFunc(e.Answers, func(a timely.Answer) bool { return a.Question == s.Role }):
			// "Her manager is Ana" is about the owner.
		case names[s.Role] != "":
			e.who = names[s.Role]
		default:
			e.who = s.Role
		}
	}
}

func (e *entry) found() bool { return e.finding != nil }

// follows reports whether the entry is known to be later than another.
func (e *entry) follows(other *entry) bool {
	return !other.said.IsZero() && e.said.After(other.vouched)
}

// mark records the first finding. The person's verdict outranks it, and what they wrote yields only to their own words.
func (e *entry) mark(kind Kind, reason string, by *entry) {
	overruled := e.memory.Metadata.Authoritative && (by == nil || !by.memory.Metadata.Authoritative)
	if e.found() || overruled || lifecycle.Upheld(e.memory) {
		return
	}
	e.finding = &Finding{Memory: e.memory, Kind: kind, Reason: reason}
	if by != nil {
		e.finding.By = by.memory
	}
}

// IsPast reports whether a memory's source files it under the past, as Bobo can, and the person has not said otherwise.
func IsPast(m *schemas.Memory) bool {
	row := m.Metadata.Extra["bobo"]
	if row == nil || lifecycle.Kept(m) || m.Metadata.Verdicts.Text != "" {
		return false
	}
	columns, _ := jsonedit.Parse(row) // Another tool's value is no row.
	var period string
	_ = json.Unmarshal(columns.Get("time_period"), &period) // Without one, the row is current.
	return slices.Contains([]string{"past", "long_ago", "earlier", "historical"}, period)
}

// LeavesAlone reports whether a duplicate repeats a private memory and may itself leave, so that retiring it would lose the fact.
func (f Finding) LeavesAlone() bool {
	return f.Kind == Duplicate && f.Memory.Exportable() && !f.By.Exportable()
}

// RestsOnAssistant reports whether either memory is an assistant's that the person has not approved.
func (f Finding) RestsOnAssistant() bool {
	return lifecycle.Unapproved(f.Memory) || f.By != nil && lifecycle.Unapproved(f.By)
}

// Rewordings returns a test for the memories that the findings take to say the same as one of those given.
func Rewordings(findings []Finding, of []*schemas.Memory) func(*schemas.Memory) bool {
	best := map[string]string{}
	for _, f := range findings {
		if f.Kind == Duplicate {
			best[f.Memory.ID] = f.By.ID
		}
	}
	facts := map[string]bool{}
	for _, m := range of {
		facts[cmp.Or(best[m.ID], m.ID)] = true
	}
	return func(m *schemas.Memory) bool { return facts[cmp.Or(best[m.ID], m.ID)] }
}
