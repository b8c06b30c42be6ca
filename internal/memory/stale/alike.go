package stale

import (
	"hash/maphash"
	"slices"
	"strings"
	"time"

	"github.com/pam/pam/internal/wording/similar"
	"github.com/pam/pam/internal/wording/timely"
	"github.com/pam/pam/schemas"
)

// logLength is the number of variants from which they are taken for a log, and not for rival claims.
const logLength = 5

// findContradictions marks the older side of each contradiction that the store records or the words show.
func findContradictions(entries []*entry, relations []schemas.Relation) {
	relations = slices.DeleteFunc(slices.Clone(relations), func(r schemas.Relation) bool { return r.Type != schemas.Contradicts })
	byID := map[string]*entry{}
	groups, seed := map[uint64][]*entry{}, maphash.MakeSeed()
	for _, e := range entries {
		if len(relations) > 0 {
			byID[e.memory.ID] = e
		}
		// Two ages may be those of two children.
		if len(e.Keys) == 0 || e.Settled || e.Year != 0 || e.found() || e.Roles != nil && e.DependsOnDate {
			continue
		}
		// Only those with the same key words, in any order, are worth a close look.
		key := maphash.Comparable(seed, question{scope: e.scope, who: e.who})
		for _, word := range e.Keys {
			key += maphash.String(seed, word)
		}
		groups[key] = append(groups[key], e)
	}
	for _, r := range relations {
		if a, b := byID[r.From], byID[r.To]; a != nil && b != nil {
			contradict(a, b)
		}
	}
	for _, group := range groups {
		if len(group) < 2 || len(group) >= logLength {
			continue
		}
		statements := make([]*similar.Statement, len(group))
		for i, e := range group {
			statements[i] = similar.New("", e.memory.Content)
		}
		for _, pair := range similar.Conflicts(statements) {
			a, b := group[pair.A], group[pair.B]
			if a.Denied != b.Denied || a.said.Sub(b.said).Abs() > sitting {
				contradict(a, b)
			}
		}
	}
}

func contradict(a, b *entry) {
	if a.follows(b) {
		a, b = b, a
	}
	if b.follows(a) && (!b.found() || b.finding.Kind != Outdated) {
		a.mark(Contradiction, contradicted, b)
	}
}

// findDuplicates marks all but one wording of a fact: the person's own, or else the fuller or the newer.
func findDuplicates(entries []*entry) {
	best := make(map[term]*entry, len(entries))
	open := slices.DeleteFunc(slices.Clone(entries), func(e *entry) bool { return e.found() || e.Wording == "" })
	for _, e := range open {
		for _, wording := range []string{e.fact(), e.Opening} {
			key := term{e.scope, wording}
			if rival := best[key]; wording != "" && (rival == nil || !rival.outranks(e)) {
				best[key] = e
			}
		}
	}
	for _, e := range open {
		by := best[term{e.scope, e.fact()}]
		if fuller := best[term{e.scope, e.Wording}]; fuller != nil && fuller.Claims > e.Claims {
			by = fuller
		}
		if by != e {
			e.mark(Duplicate, "Another memory says the same.", by)
		}
	}
}

// Repeats reports whether a memory says nothing that another does not, whatever the status of each.
func Repeats(m, other *schemas.Memory) bool {
	var reader timely.Reader
	a := &entry{Reading: new(reader.Read(m.Content, time.Time{}))}
	b := &entry{Reading: new(reader.Read(other.Content, time.Time{}))}
	return a.Wording != "" && (a.fact() == b.fact() || a.Wording == b.Opening)
}

// fact is equal for entries that say the same.
func (e *entry) fact() string {
	if e.Subject.Pronoun && e.who != "" {
		return e.who
	}
	if len(e.Answers) == 1 && e.isPlaced() && !e.Changed && !e.Settled && len(e.Keys) == len(e.Answers[0].Value) {
		return e.Answers[0].Question + ": " + strings.Join(e.Keys, " ") // "Lives in" is "is based in".
	}
	return e.Wording
}

func (e *entry) outranks(newer *entry) bool {
	if own := e.memory.Metadata.Authoritative; own != newer.memory.Metadata.Authoritative {
		return own
	}
	return e.Claims > newer.Claims
}
