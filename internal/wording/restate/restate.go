// Package restate finds statements again in a list that words them differently, joins them or splits them.
// Where it is in doubt, it calls a statement altered rather than found.
package restate

import (
	"cmp"
	"slices"
)

// A Verdict says what became of a statement.
type Verdict int

// The verdicts.
const (
	Missing Verdict = iota
	Altered
	Found
)

// The ways in which a statement can be altered.
const (
	otherNumber   = "a number differs"
	otherName     = "a name differs"
	otherNegation = "a negation differs"
	otherWords    = "words differ"
	otherRoles    = "words have changed places"
	partMissing   = "a part is missing"
)

// A Match is what a list makes of one statement.
type Match struct {
	Verdict Verdict
	// Lines are the positions of the lines that say it, or that alter it.
	Lines []int
	// Difference says how it is altered.
	Difference string
}

// Find returns a match for each statement, and the positions of the lines that say something else.
func Find(statements, lines []string) (matches []Match, extra []int) {
	l := newList(lines)
	matches = make([]Match, len(statements))
	// A line can be judged only once it is known what all the statements explain of it. Reading one twice is cheaper than keeping all.
	for i, text := range statements {
		tokens := tokensOf(text)
		s := parse(tokens)
		if same := l.byText[verbatim(tokens)]; same != nil {
			matches[i] = Match{Verdict: Found, Lines: same}
			l.explain(s, same)
			l.take(same, s.terms)
		} else if l.mayHold(s) {
			l.explain(s, l.near(s.terms))
		}
	}
	for i, text := range statements {
		if matches[i].Verdict == Found {
			continue
		}
		s := parse(tokensOf(text))
		matches[i] = l.match(s, l.near(s.terms))
		if matches[i].Verdict == Found {
			l.take(matches[i].Lines, s.terms)
		}
	}
	altering := map[int]bool{}
	for i, match := range matches {
		if match.Verdict != Altered {
			continue
		}
		// A line that is all about other statements alters none: "Likes tea" is no version of "Likes tea cakes" if both were sent.
		if !slices.ContainsFunc(match.Lines, func(n int) bool { return !l.lines[n].spent() }) {
			matches[i] = Match{}
		}
		for _, n := range matches[i].Lines {
			altering[n] = true
		}
	}
	for n, line := range l.lines {
		if !altering[n] && line.saysMore() {
			extra = append(extra, n)
		}
	}
	return matches, extra
}

type line struct {
	statement
	// explained has the keys of the statements whose words are all in the line, and taken those of the ones found in it.
	explained, taken map[string]bool
}

func (l *line) spent() bool {
	return l.taken != nil && !slices.ContainsFunc(l.terms, func(t term) bool { return !t.light && !l.taken[t.key] })
}

// saysMore reports whether the line, or a whole clause of it, is none of the statements.
func (l *line) saysMore() bool {
	return l.taken == nil || slices.ContainsFunc(l.clauses, func(c clause) bool {
		return len(c) > 1 && !slices.ContainsFunc(c, func(t term) bool { return l.taken[t.key] })
	})
}

type list struct {
	lines         []*line
	byText, byKey map[string][]int
	// shared is where [list.near] adds up the weights of each line, which are zero between its calls. Sharing is its list of those lines.
	shared, sharing []int
}

func newList(texts []string) *list {
	l := &list{byText: map[string][]int{}, byKey: map[string][]int{}, shared: make([]int, len(texts))}
	for n, text := range texts {
		tokens := tokensOf(text)
		l.lines = append(l.lines, &line{statement: *parse(tokens), explained: map[string]bool{}})
		normal := verbatim(tokens)
		l.byText[normal] = append(l.byText[normal], n)
		for _, t := range l.lines[n].terms {
			if held := l.byKey[t.key]; len(held) == 0 || held[len(held)-1] != n {
				l.byKey[t.key] = append(held, n)
			}
		}
	}
	return l
}

// These bound the work for one statement, however long the list is.
const mostPerWord, mostLines = 200, 40

// near returns the lines that share most terms with a statement, the closest first.
func (l *list) near(terms clause) []int {
	l.sharing = l.sharing[:0]
	for _, t := range terms {
		weight := 3
		if t.light {
			weight = 1
		}
		for _, n := range l.holders(t) {
			if l.shared[n] == 0 {
				l.sharing = append(l.sharing, n)
			}
			l.shared[n] += weight
		}
	}
	order := func(a, b int) int {
		return cmp.Or(l.shared[b]-l.shared[a], len(l.lines[a].terms)-len(l.lines[b].terms), a-b)
	}
	near := make([]int, 0, mostLines+1)
	for _, n := range l.sharing {
		if len(near) == mostLines && l.shared[n] < l.shared[near[mostLines-1]] {
			continue
		}
		at, _ := slices.BinarySearchFunc(near, n, order)
		near = slices.Insert(near, at, n)[:min(len(near)+1, mostLines)]
	}
	for _, n := range l.sharing {
		l.shared[n] = 0
	}
	return near
}

func (l *list) holders(t term) []int {
	all := l.byKey[t.key]
	return all[:min(len(all), mostPerWord)]
}

// mayHold is false if no line has all of a statement's terms, but for light ones. It need only try those with the rarest.
func (l *list) mayHold(s *statement) bool {
	if s.solidKeys == 0 {
		return true
	}
	var rarest []int
	for _, t := range s.terms {
		switch holders := l.byKey[t.key]; {
		case t.light:
		case holders == nil:
			return false
		case rarest == nil || len(holders) < len(rarest):
			rarest = holders
		}
	}
	return len(rarest) > mostPerWord || slices.ContainsFunc(rarest, func(n int) bool { return l.lines[n].holds(s) })
}

func (l *list) explain(s *statement, near []int) {
	for _, n := range near {
		if line := l.lines[n]; line.holds(s) {
			for _, t := range s.terms {
				line.explained[t.key] = true
			}
		}
	}
}

func (l *list) take(lines []int, terms clause) {
	for _, n := range lines {
		if l.lines[n].taken == nil {
			l.lines[n].taken = map[string]bool{}
		}
		for _, t := range terms {
			l.lines[n].taken[t.key] = true
		}
	}
}

// match looks for a statement in one line, and then in the lines into which it may have been split.
func (l *list) match(s *statement, near []int) Match {
	terms := s.terms
	if len(near) == 0 {
		return Match{}
	}
	var whole []int
	for _, n := range near {
		if l.lines[n].holds(s) && l.difference(s, []int{n}) == "" {
			whole = append(whole, n)
		}
	}
	if whole != nil {
		return Match{Verdict: Found, Lines: whole}
	}
	lines := l.parts(s, near)
	difference := l.difference(s, lines)
	if difference == "" {
		return Match{Verdict: Found, Lines: lines}
	}
	said := slices.Clip(l.lines[lines[0]].terms)
	for _, n := range lines[1:] {
		said = append(said, l.lines[n].terms...)
	}
	shared := slices.DeleteFunc(slices.Clone(terms), func(t term) bool { return !said.has(t) })
	// "Lives in Lisbon" alters "Lives in Porto", while "Likes tea" and "Likes jazz" have nothing to do with each other.
	telling := slices.ContainsFunc(shared, func(t term) bool { return !t.light || t.key == "liv" || t.key == "work" })
	if !telling || 2*len(shared) < len(terms) && 2*len(shared) <= len(said) {
		return Match{}
	}
	return Match{Altered, lines, difference}
}

// parts returns the closest line, and those others that add terms of the statement and say little else.
func (l *list) parts(s *statement, near []int) []int {
	var clauses []*statement
	for _, c := range s.clauses {
		if len(s.clauses) > 1 && len(c) > 1 {
			clauses = append(clauses, statementOf(c))
		}
	}
	lines, said := []int{near[0]}, slices.Clip(l.lines[near[0]].terms)
	for _, n := range near[1:] {
		line := l.lines[n]
		adds := func(t term) bool { return !t.light && line.terms.has(t) && !said.has(t) }
		if (s.holds(&line.statement) || slices.ContainsFunc(clauses, line.holds)) && slices.ContainsFunc(s.terms, adds) {
			lines = append(lines, n)
			said = append(said, line.terms...)
		}
	}
	slices.Sort(lines)
	return lines
}

// holds reports whether a clause has all of another's terms, but for light ones.
func (c clause) holds(other clause) bool {
	return !slices.ContainsFunc(other, func(t term) bool { return !t.light && !c.has(t) })
}

// difference says how some lines differ from a statement, or is empty if they say it.
func (l *list) difference(s *statement, lines []int) string {
	terms := s.terms
	var clauses []clause
	var gained clause
	for _, n := range lines {
		for _, c := range l.lines[n].clauses {
			if !slices.ContainsFunc(c, terms.has) {
				continue
			}
			clauses = append(clauses, c)
			gained = append(gained, slices.DeleteFunc(slices.Clone(c), func(t term) bool {
				return terms.has(t) || l.lines[n].explained[t.key]
			})...)
		}
	}
	said := slices.Concat(clauses...)
	lost := slices.DeleteFunc(slices.Clone(terms), said.has)
	isNumber := func(t term) bool { return t.number && t.key != "1" } // "One cat" is "a cat".
	isName := func(t term) bool { return t.name != "" }
	solid := func(t term) bool { return !t.light && t.key != "1" }
	switch {
	case slices.ContainsFunc(lost, solid) && len(gained) == 0:
		return partMissing
	case slices.ContainsFunc(lost, isNumber), slices.ContainsFunc(gained, isNumber):
		return otherNumber
	case slices.ContainsFunc(lost, isName):
		return otherName
	case slices.ContainsFunc(terms, func(t term) bool { return contradicts(said, t) }):
		return otherNegation
	case slices.ContainsFunc(lost, solid), len(lost) == len(terms), replaced(lost, gained), turned(terms, clauses):
		return otherWords
	case swapped(terms, said), slices.ContainsFunc(s.clauses, func(c clause) bool { return scattered(c, clauses) }):
		return otherRoles
	}
	return ""
}

// contradicts reports whether a term is only denied where the statement affirms it, or the other way round.
func contradicts(said clause, t term) bool {
	if t.light && t.key != "lik" { // "Use no emoji" is "Do not use emoji".
		return false
	}
	return said.has(t) && !slices.ContainsFunc(said, func(s term) bool { return s.is(t) && s.denied == t.denied })
}

// replaced reports whether another word stands where a light one was. Keeping a thing is owning it.
func replaced(lost, gained clause) bool {
	owns := func(t term) bool { return owning[t.key] }
	return len(lost) > 0 && slices.ContainsFunc(gained, func(t term) bool { return !owns(t) || !slices.ContainsFunc(lost, owns) })
}

// turned reports whether the statement is only said after a word such as "wants" or "sister", which it lacks.
func turned(terms clause, clauses []clause) bool {
	var plain, all clause
	for _, c := range clauses {
		end := slices.IndexFunc(c, func(t term) bool { return turning[t.key] && t.role != "with" && !terms.has(t) })
		if end < 0 {
			end = len(c)
		}
		if slices.ContainsFunc(c, func(t term) bool { return undoing[t.key] && !terms.has(t) }) {
			end = 0
		}
		plain = append(plain, c[:end]...)
		all = append(all, c...)
	}
	return slices.ContainsFunc(terms, func(t term) bool { return all.has(t) && !plain.has(t) })
}

// swapped reports whether two terms have exchanged their prepositions, or two names or numbers their places.
func swapped(terms, said clause) bool {
	var moved [][2]string
	for _, t := range terms {
		i := slices.IndexFunc(said, t.is)
		if i < 0 || t.role == "" || slices.ContainsFunc(said, func(s term) bool { return s.is(t) && s.role == t.role }) {
			continue
		}
		if slices.Contains(moved, [2]string{said[i].role, t.role}) {
			return true
		}
		moved = append(moved, [2]string{t.role, said[i].role})
	}
	if len(terms) != len(said) {
		return false
	}
	var places []int
	for i := range terms {
		if !terms[i].is(said[i]) {
			places = append(places, i)
		}
	}
	if len(places) != 2 || places[1]-places[0] < 2 {
		return false
	}
	a, b := terms[places[0]], terms[places[1]]
	return a.number && b.number || b.name != "" && (a.name != "" || places[0] == 0)
}

// scattered reports whether a clause's terms are only found apart, each beside other words: "two cats" in "three cats, two dogs".
func scattered(c clause, clauses []clause) bool {
	if slices.ContainsFunc(clauses, func(said clause) bool { return said.holds(c) }) {
		return false
	}
	return !slices.ContainsFunc(clauses, func(said clause) bool {
		return c.holds(said) && slices.ContainsFunc(said, func(t term) bool { return !t.light })
	})
}
