// Package timely reads from a statement's words how long it holds, which questions it answers, and what it says has ended.
// It knows English well, and the main signals in German, Spanish, French, Italian, Portuguese and Dutch.
package timely

import (
	"slices"
	"strings"
	"time"
)

// longest is the size in bytes above which a text is a document rather than a statement.
const longest = 600

// A Reading is what one statement says. The zero value says nothing.
type Reading struct {
	Subject Subject
	// Claims counts the clauses that could each stand alone.
	Claims int
	// Settled marks what time does not undo: a past event, an origin, a skill.
	Settled bool
	// Denied marks a negation, and Changed a word such as "now" or "new".
	Denied, Changed bool
	// Ongoing marks an undertaking, which can be finished. Local marks what belongs to where one lives.
	Ongoing, Local bool
	// DependsOnDate marks what would be misread without the day on which it was said.
	DependsOnDate bool

	// Until is the end of the time that the statement looks forward to, and Relative whether that counts from when it was said.
	Until    time.Time
	Relative bool
	// Year is the latest year that it names, or 0.
	Year int
	// Lifetime is how many days the state or activity usually takes at most, or 0 if it is not a passing one.
	Lifetime int

	Answers []Answer
	Endings []Ending
	// TiedTo is the question with whose answer it ends, as a stipend does with a [Degree], or "".
	TiedTo string
	// Keys are the stems that tell what it is about, in their order. Names are the proper names, and Roles the people and pets.
	Keys, Names, Roles []string
	// Wording is equal for statements that differ only in articles, adverbs and common synonyms.
	// Opening is that of the first of several clauses.
	Wording, Opening string
}

// A Subject is whom a statement is about. It is the owner where Role and Name are empty.
type Subject struct {
	// Role is such as "sister" or "dog", or [Anyone].
	Role, Name string
	// Explicit marks "the user" or "I", and Pronoun "he" or "she".
	Explicit, Pronoun bool
}

// Anyone is the role of someone of whom there may be many, such as a friend.
const Anyone = "other"

// A Reader reuses its memory from one statement to the next. The zero value is ready.
type Reader struct {
	words []word
	// body is the place of the first word after the subject.
	body int
	// all joins the classes of every word, and sorts their things.
	all     class
	sorts   thing
	english bool
	// inPast is whether the main verb is in a past tense.
	inPast bool
}

// Read reads a text that was said at a time, which is zero where it is not known.
func (r *Reader) Read(text string, said time.Time) Reading {
	if len(text) > longest {
		return Reading{}
	}
	words := split(text, r.words[:0])
	language := languageOf(words)
	r.english, r.sorts = language == 0, 0
	r.words, r.all = lookUp(words, language)
	for len(r.words) > 0 && r.words[len(r.words)-1].text == "." {
		r.words = r.words[:len(r.words)-1]
	}
	for i := range r.words {
		r.all |= r.words[i].class
		r.sorts |= r.words[i].thing
	}
	reading := Reading{Subject: r.subject(), Denied: r.has(not), Changed: r.has(change), Local: r.sorts&local != 0}
	r.inPast = r.isPast()
	reading.Settled = r.inPast || r.has(lasting)
	r.readWords(&reading, len(text))
	r.readTimes(&reading, said)
	reading.Ongoing = r.has(ongoing|plan|hedge|passing) || r.isProgressive()
	reading.Endings = r.endings(reading.Subject)
	reading.Answers = r.answers(reading.Subject)
	if a, ok := r.namedManager(reading.Subject); ok {
		reading.Subject, reading.Answers = Subject{Explicit: reading.Subject.Explicit}, []Answer{a}
	}
	if r.sorts&campus != 0 {
		reading.TiedTo = Degree
	} else if r.sorts&lodging != 0 {
		reading.TiedTo = Home
	}
	counted := slices.ContainsFunc(reading.Answers, func(a Answer) bool { return a.Question == Age || a.Question == school })
	reading.DependsOnDate = reading.DependsOnDate || counted || r.has(old) && r.has(number)
	return reading
}

func (r *Reader) has(c class) bool { return r.all&c != 0 }

// nothing stands before the first word and after the last. It is never changed.
var nothing = word{sense: sense{class: pause}, alone: pause, span: 1}

func (r *Reader) at(i int) *word {
	if i < 0 || i >= len(r.words) {
		return &nothing
	}
	return &r.words[i]
}

// skip returns the place of the first word from i on that has none of the classes.
func (r *Reader) skip(i int, c class) int {
	for i < len(r.words) && r.words[i].alone&c != 0 {
		i++
	}
	return i
}

// subject also sets where the body starts.
func (r *Reader) subject() (s Subject) {
	start := 0
	if first := r.at(0); first.is(dateword|since|stop|recent) && !first.is(article) {
		// An opening such as "As of May," comes before the subject.
		start = 1 + slices.IndexFunc(r.words[:min(len(r.words), 8)], func(w word) bool { return w.text == "," })
		if start == 0 && first.is(recent) {
			start = first.span
		}
	}
	i := r.skip(start, self|owned|article)
	r.body = i
	for _, w := range r.words[start:i] {
		s.Pronoun = s.Pronoun || w.is(pronoun)
		s.Explicit = s.Explicit || w.is(self) && !w.is(pronoun)
	}
	if r.at(i - 1).is(self) {
		if r.at(i).text == "and" {
			r.body = r.skip(i+1, owned|person)
		}
		return s
	}
	for j := i; j < i+3 && !r.at(j).is(verb|pause|single|asks|light|article) && (i > start || j == i); j++ {
		if r.at(j).is(person) && !r.at(j+1).is(person) {
			s.Role, r.body = r.at(j).tag, j+1
			r.nameAfterRole(&s)
			return s
		}
	}
	first, next := r.at(i), r.at(i+1)
	inflected := strings.HasSuffix(first.text, "s") || strings.HasSuffix(first.text, "ed")
	beforeVerb := next.alone&verb != 0 || next.text == "s" || next.is(asks|ends|dies|past|closes) && !next.is(filler)
	likeVerb := strings.HasSuffix(next.text, "s") || strings.HasSuffix(next.text, "ed") || next.text == "and"
	if i == start && first.class == 0 && (beforeVerb || !inflected && likeVerb && !next.is(owned)) {
		s.Name, r.body = first.text, i+1
	}
	return s
}

// nameAfterRole reads the name in "sister Ana", "dog, Rex," or "mother-in-law".
func (r *Reader) nameAfterRole(s *Subject) {
	i := r.body
	if r.at(i+1).text == "law" {
		s.Role = Anyone
		i += 2
	}
	if r.at(i).is(filler) && r.at(r.skip(i, filler|article)).is(self|owned) { // As in "la hija del usuario".
		i = r.skip(i, filler|article|self|owned)
	}
	i = r.skip(i, pause)
	if r.at(i).isName() {
		s.Name = r.at(i).text
		for r.at(i).isName() || r.at(i).text == "," || r.at(i).text == ")" {
			i++
		}
	}
	r.body = i
}

// isPast looks at the main verb in English, and at every word elsewhere, as a participle may come last.
func (r *Reader) isPast() bool {
	if !r.english {
		return r.has(past)
	}
	i := r.body
	if text := r.at(i).text; text == "has" || text == "have" || text == "ve" {
		i++
	}
	if r.at(i).text == "been" && strings.HasSuffix(r.at(i+1).text, "ing") {
		return false
	}
	w := r.at(i)
	pastNote := len(r.words) > 3 && r.at(len(r.words)-4).is(past) && r.at(len(r.words)-1).text == ")"
	return pastNote || w.is(past) || w.text == "been" || strings.HasSuffix(w.text, "ed") && !w.is(present)
}

func (r *Reader) isProgressive() bool {
	return r.english && strings.HasSuffix(r.at(r.skip(r.body, verb)).text, "ing")
}

// opensClaim reports whether a clause with a verb of its own starts after the word at i.
func (r *Reader) opensClaim(i int) bool {
	w, next := r.at(i), r.at(i+1)
	switch {
	case i <= r.body || i+1 == len(r.words):
		return false
	case w.text == "." || w.text == "\n" || w.text == ";":
		return len(r.at(i-1).text) > 2 || r.at(i-1).is(number) // Not after "Dr." or an initial.
	case !w.is(and) && w.text != ",":
		return false
	}
	thirdPerson := r.english && strings.HasSuffix(next.text, "s") && !next.capital && r.at(i+2).alone&(article|owned|number) != 0
	return next.is(self|asks|liking|lasting) || next.alone&(verb|light) != 0 || thirdPerson || next.is(plan) && w.is(and)
}

// readWords takes the size of the text, which is about that of its wording.
func (r *Reader) readWords(reading *Reading, size int) {
	var wording strings.Builder
	wording.Grow(size)
	reading.Claims, reading.Keys = 1, make([]string, 0, len(r.words))
	for i := range r.words {
		w := &r.words[i]
		if r.opensClaim(i) {
			reading.Claims++
			if reading.Opening == "" && w.text == "and" {
				reading.Opening = wording.String()
			}
		}
		// A capital makes a name of an article, as in "vitamin A".
		if w.text != "," && (w.alone&article == 0 || w.capital || i+1 == len(r.words)) && (i >= r.body || w.alone&(self|owned) == 0) {
			wording.WriteString(w.form())
			wording.WriteByte(' ')
		}
		if w.isKey() {
			reading.Keys = append(reading.Keys, w.stem)
		}
		if w.isName() || w.text == reading.Subject.Name {
			reading.Names = append(reading.Names, w.text)
		}
		if w.is(person) {
			reading.Roles = append(reading.Roles, w.tag)
		}
	}
	reading.Wording = wording.String()
}

// form keeps the ending of all but a known synonym, since "a cat" and "cats" are not the same.
func (w *word) form() string {
	if w.alone&same != 0 {
		return w.stem
	}
	return w.text
}
