package timely

import (
	"slices"
	"strconv"
	"strings"
)

// Some of the questions. Others are named in the word files, or by the statement, as in "favourite whisky".
const (
	Home     = "home"
	Employer = "employer"
	Title    = "title"
	Manager  = "manager"
	Partner  = "partner"
	Age      = "age"
	Degree   = "degree"
	// Whether begins a question such as "whether drink coffee", which is answered with yes or no.
	Whether = "whether "

	school     = "school"
	car        = "car"
	preference = "preference"
)

// An Answer is what a statement says to a question that has one answer at a time.
type Answer struct {
	Question string
	// Value holds words in lower case. It is empty where the statement ends every answer, as "has retired" does.
	Value []string
	// Sought marks the search for an answer, such as a job hunt.
	Sought bool
	// Changed marks an answer that is said to be new, and Added one that stands beside others.
	Changed, Added bool
	// Loose marks an answer that may be true beside another, unless the later one is said to be new.
	Loose bool
	// Wide marks a country or a district, which may hold another place or lie in it.
	Wide bool
}

// Replaces reports whether an answer leaves no room for an earlier one to the same question.
func (a Answer) Replaces(earlier Answer) bool {
	switch {
	case a.Sought || a.Added || earlier.Added || len(earlier.Value) == 0 && !earlier.Sought:
		return false
	case earlier.Sought:
		return a.Changed || a.Question == Employer || a.Question == Partner
	case len(a.Value) == 0:
		return true
	case a.Question == Age:
		now, _ := strconv.Atoi(a.Value[0])
		then, _ := strconv.Atoi(earlier.Value[0])
		return now > then
	case a.Question == Home && (earlier.Wide && !a.Wide || a.Wide && !a.Changed):
		return false
	case !a.Changed && (a.Loose || earlier.Loose):
		return false
	case a.Question == Home || a.Question == Partner || a.Question == Manager:
		return !slices.Contains(earlier.Value, a.Value[0]) && !slices.Contains(a.Value, earlier.Value[0])
	case a.Question == Title && a.Changed:
		return !holds(earlier.Value, a.Value)
	}
	return !holds(a.Value, earlier.Value) && !holds(earlier.Value, a.Value)
}

func holds(all, some []string) bool {
	return !slices.ContainsFunc(some, func(s string) bool { return !slices.Contains(all, s) })
}

// answers reads each clause that is about the subject.
func (r *Reader) answers(s Subject) (answers []Answer) {
	add := func(a Answer) {
		a.Changed = a.Changed || r.has(change)
		a.Added = r.has(extra) && a.Question != Age && a.Question != school
		if !slices.ContainsFunc(answers, func(b Answer) bool { return a.Question == b.Question }) {
			answers = append(answers, a)
		}
	}
	r.attribute(s, add)
	if r.at(r.body).text == "s" || r.at(r.body-1).is(owned) && s.Role == "" {
		return answers // It is about something that the subject has.
	}
	opens := true
	for i := r.body; i < len(r.words); i++ {
		w := &r.words[i]
		if opens {
			r.clause(r.skip(i, self), add)
		}
		if w.is(person) && w.thing&job == 0 || w.text == "who" {
			break
		}
		opens = w.is(and | pause)
	}
	return answers
}

// clause reads the answers in the clause that starts at i.
func (r *Reader) clause(i int, add func(Answer)) {
	main := r.skip(i, verb|article|filler)
	end := r.clauseEnd(main)
	doubted := false
	for j := i; j < end; j++ {
		w := &r.words[j]
		switch {
		case w.is(seeks) && !doubted:
			add(Answer{Question: w.tag, Sought: true})
			if w.tag == Partner {
				add(Answer{Question: "marriage", Value: []string{"single"}})
			}
			return
		case w.is(closes) && !doubted:
			add(Answer{Question: w.tag, Changed: true})
			if w.text == "retired" || r.at(j+1).text == "retired" {
				add(Answer{Question: Title, Changed: true})
			}
			return
		}
		doubted = doubted || w.is(hedge|not)
	}
	first := r.at(main)
	r.habit(main, end, add)
	switch {
	case doubted || r.inPast && !r.has(change):
		return
	case first.is(ends):
		r.successor(main, add)
		return
	case r.has(moves):
		r.successor(i, add)
	}
	copula := main > i || i > 0 && r.at(i-1).text == "," || first.is(change)
	for j := i; j < end; j++ {
		switch w := &r.words[j]; {
		case w.is(asks) && (j <= main || first.is(change) && j <= main+3):
			r.asked(j, add)
		case w.is(states) && (j <= main+1 || first.is(change) && j <= main+2) && !r.at(j+w.span).isKeyBut(w.tag) && !first.is(liking):
			add(Answer{Question: w.tag, Value: r.stated(j)})
		case w.is(grade) && copula && j <= main+2 && (r.at(j-1).is(number) || r.at(j+1).is(number)) && !r.has(old):
			add(Answer{Question: school, Value: []string{strconv.Itoa(max(r.at(j-1).n, r.at(j+1).n))}})
		case w.is(number) && j == main && copula && w.n > 0 && w.n < 120 && r.isAge(j):
			add(Answer{Question: Age, Value: []string{strconv.Itoa(w.n)}})
		case w.is(brand) && r.ownsAt(i, main) && j <= main+4:
			add(Answer{Question: w.tag, Value: r.model(j), Loose: w.tag != "phone"})
		case w.thing&carMake != 0 && r.ownsAt(i, main) && j <= main+4:
			add(Answer{Question: car, Value: r.model(j), Loose: true})
		case w.thing&job != 0 && main > i && j <= main+3 && r.at(i).text != "has" && !r.isProgressive() && !r.at(j+1).isKey():
			add(Answer{Question: Title, Value: r.keys(main, j+1), Loose: true})
			r.post(j, add)
		}
	}
}

// namedManager reads "Ana is the user's new manager", which is about the owner and not about Ana.
func (r *Reader) namedManager(s Subject) (a Answer, ok bool) {
	end := len(r.words) - 1
	ok = s.Name != "" && s.Role == "" && r.at(r.body).text == "is" && r.at(end).tag == Manager &&
		r.skip(r.body+1, article|self|owned|change) == end && (r.at(end-1).is(owned) || r.at(end-2).is(owned))
	if !ok {
		return Answer{}, false
	}
	return Answer{Question: Manager, Value: []string{s.Name}, Changed: r.has(change)}, true
}

// habit reads "drinks coffee every day" and its flat denial, "does not drink coffee".
func (r *Reader) habit(i, end int, add func(Answer)) {
	answer := "yes"
	if r.at(i).is(not) {
		answer = "no"
		i++
	} else if r.at(i).is(change) {
		i++
	}
	action, object := r.at(i), r.skip(i+1, article|number)
	whole := object+1 == end && !r.at(end).is(stop) || answer == "yes" && (!r.at(object+1).isKey() || r.at(object+1).is(habit|change))
	if r.english && action.alone&light != 0 && !action.is(past) && r.at(object).isKey() && whole && !r.has(hedge) {
		add(Answer{Question: Whether + action.stem + " " + r.at(object).stem, Value: []string{answer}})
	}
}

// isKeyBut reports whether the word makes an adjective of an answer before it, as "restaurant" does of "vegan".
func (w *word) isKeyBut(question string) bool {
	return w.isKey() && w.text != question && !w.is(change|grade) && question != school
}

func (r *Reader) ownsAt(i, main int) bool { return r.at(i).is(owns) || r.at(main).is(owns) }

// isAge reports whether the number at i stands alone or counts years of age.
func (r *Reader) isAge(i int) bool {
	next := r.at(i + 1)
	return next.is(pause|and) && r.english || next.is(old) && !next.is(unit) && !r.at(i+1+next.span).is(person|filler)
}

// clauseEnd returns the place of the first word from i on that parts clauses.
func (r *Reader) clauseEnd(i int) int {
	for i < len(r.words) && (!r.words[i].is(pause|and|stop) || r.words[i].text == "." && len(r.at(i-1).text) <= 2 && r.at(i-1).capital) {
		i++
	}
	return i
}

// stated returns the last word of the phrase at i, or the first if that is an ordinal.
func (r *Reader) stated(i int) []string {
	w := r.at(i)
	if w.tag == school && !w.is(change) {
		return []string{w.text}
	}
	return []string{r.at(i + w.span - 1).text}
}

// model returns a brand with the names and numbers that follow it.
func (r *Reader) model(i int) (value []string) {
	for j := i; j == i || r.at(j).isName() || r.at(j).is(number); j++ {
		value = append(value, r.at(j).text)
	}
	return value
}

func (r *Reader) keys(from, to int) (keys []string) {
	for i := from; i < to; i++ {
		if r.at(i).isKey() {
			keys = append(keys, r.at(i).stem)
		}
	}
	return keys
}

// names returns the first run of proper names that starts within some words from i, and its place.
func (r *Reader) names(i, reach int) (names []string, place int) {
	end := r.clauseEnd(i)
	for place = i; place < min(end, i+reach) && !r.at(place).is(person|as) && r.at(place).text != "with"; place++ {
		for j := place; j < end && (r.at(j).isName() || r.at(j).text == "." && names != nil); j++ {
			if len(r.at(j).text) > 2 || !r.at(j+1).isName() && r.at(j+1).text != "." && r.at(j).text != "." {
				names = append(names, r.at(j).text)
			}
		}
		if names != nil {
			break
		}
	}
	return names, place
}

var plainNumber = strings.NewReplacer(",", "", "k", "000")

// amounts returns the numbers from i to the end of the clause.
func (r *Reader) amounts(i int) (amounts []string) {
	for end := r.clauseEnd(i); i < end; i++ {
		if w := r.at(i); w.is(number) && (!w.isYear() || !r.at(i-1).is(month|dateword)) {
			amounts = append(amounts, plainNumber.Replace(w.text))
		}
	}
	return amounts
}

// asked reads the answer that follows the phrase at i.
func (r *Reader) asked(i int, add func(Answer)) {
	cue := r.at(i)
	a, from := Answer{Question: cue.tag}, i+cue.span
	switch cue.tag {
	case Home:
		a = r.place(from)
	case Employer:
		if cue.is(change) && r.sorts&club != 0 {
			return
		}
		a.Value, _ = r.names(from, 2)
		if a.Value == nil && r.at(from).is(article) && cue.text != "joined" {
			a.Value, a.Loose = r.keys(from, r.phraseEnd(from+1)), true
		}
		r.post(from, add)
	case Title:
		from = r.skip(from, article)
		a.Value = r.keys(from, r.phraseEnd(from))
		a.Loose = true
		if cue.text == "became" && r.sorts&job == 0 {
			return
		}
		r.post(from, add)
	case car:
		a.Value, _ = r.names(from, 4)
		if !r.at(from).is(article|filler) || r.at(from).is(toward) {
			return
		}
	case Age:
		if r.at(from).is(number) {
			a.Value = []string{strconv.Itoa(r.at(from).n)}
		}
	case "salary", "weight":
		if cue.text != "makes" || strings.ContainsAny(r.at(r.skip(from, filler)).text, "$€£") {
			a.Value = r.amounts(from)
		}
	case "post": // "Teaches at" may be a job or a pastime.
		r.post(from, func(post Answer) {
			post.Loose = true
			add(post)
		})
	case preference:
		a = r.preferred(from)
	default:
		a.Value, _ = r.names(from, 7)
	}
	if len(a.Value) > 0 {
		add(a)
	}
}

// phraseEnd returns the end of the noun phrase at i.
func (r *Reader) phraseEnd(i int) int {
	end := r.clauseEnd(i)
	for i < end && (!r.at(i).is(filler) || r.at(i).text == "of") {
		i++
	}
	return i
}

// post reads the "at NAME" and "as TITLE" that follow a word about work.
func (r *Reader) post(i int, add func(Answer)) {
	for end := r.clauseEnd(i); i < end && r.sorts&club == 0; i++ {
		switch w := r.at(i); {
		case w.is(at) || w.text == "for" || w.text == "by":
			if names, _ := r.names(i+1, 2); names != nil {
				add(Answer{Question: Employer, Value: names})
			}
		case w.is(as) && !w.is(since):
			from := r.skip(i+1, article)
			if title := r.keys(from, r.phraseEnd(from)); title != nil {
				add(Answer{Question: Title, Value: title, Loose: true})
			}
		}
	}
}

// place reads a home from i on. It has no value where the name is that of a product.
func (r *Reader) place(i int) Answer {
	names, where := r.names(i, 7)
	first := r.at(where)
	movedToAThing := where > i+1 && r.sorts&local == 0 && r.has(change)
	if first.is(brand) || first.thing&product != 0 || movedToAThing || r.at(where+len(names)).is(person) {
		return Answer{}
	}
	wide := first.thing&region != 0
	end := r.clauseEnd(where)
	if r.at(end).text == "," && r.at(end+1).isName() {
		end = r.clauseEnd(end + 1)
	}
	for j := where + len(names); names != nil && j < end && r.at(j).text != "from" && !r.at(j).is(toward); j++ {
		wide = wide || r.at(j).thing&local != 0 && j == where+len(names)
		if r.at(j).isName() {
			names = append(names, r.at(j).text)
		}
	}
	return Answer{Question: Home, Value: names, Wide: wide}
}

// preferred makes a question of the pair in "prefers A over B".
func (r *Reader) preferred(i int) Answer {
	for j, end := i, r.clauseEnd(i); j < end; j++ {
		if w := r.at(j); w.is(over) && j > i {
			first, second := strings.Join(r.keys(i, j), " "), strings.Join(r.keys(j+w.span, end), " ")
			return Answer{Question: preference + " of " + min(first, second) + " or " + max(first, second), Value: []string{first}}
		}
	}
	return Answer{}
}

// successor reads what took the place of something, as in "moved from Bonn to Graz" or "left Acme to join Initech".
func (r *Reader) successor(i int, add func(Answer)) {
	cue := r.at(i)
	for j, end := i+1, r.clauseEnd(i); j < end; j++ {
		if !r.at(j).is(toward) {
			continue
		}
		next := r.skip(j+1, article|filler)
		switch w := r.at(next); {
		case w.is(brand):
			add(Answer{Question: w.tag, Value: r.model(next), Changed: true})
		case w.thing&carMake != 0:
			add(Answer{Question: car, Value: r.model(next), Changed: true})
		case cue.text == "moved" || r.has(moves):
			if home := r.place(j + 1); home.Value != nil {
				add(home)
			}
		}
		return
	}
}

// attribute reads a statement such as "Her favourite tea is Assam" or "His manager is Ana".
func (r *Reader) attribute(s Subject, add func(Answer)) {
	from := r.skip(r.body, owned)
	if s.Name == "" && r.at(r.body-1).is(noun) {
		from = r.body - 1
	}
	const mostWords = 6
	question := make([]string, 0, mostWords)
	var named, oneAnswer bool
	is := from
	for ; is < from+mostWords && r.at(is).alone&(verb|pause) == 0 && (is == from || !r.at(is).is(change) || r.at(is).is(filler)); is++ {
		w := r.at(is)
		oneAnswer = oneAnswer || w.is(single)
		switch {
		case w.is(noun) && !r.at(is+1).isKey():
			named = len(question) == 0
			question = append(question, w.tag)
		case w.isKey():
			question = append(question, w.stem)
		}
	}
	possessed := r.at(from-1).is(owned) || r.at(from).is(noun|single) || r.at(from-1).is(change) || !r.english && (named || oneAnswer)
	stated := r.at(is).alone&verb != 0 && !r.at(is).is(past) && r.at(is).text != "has" || r.at(is).is(change)
	if !possessed || !stated || len(question) == 0 || r.has(not|hedge) {
		return
	}
	a := Answer{Question: strings.Join(question, " "), Loose: !named && !oneAnswer}
	switch next := r.skip(is+1, filler|article|verb); {
	case a.Question == Manager || a.Question == Partner:
		if r.at(next).isName() && (next == is+1 || r.at(next-1).stem == "named" || !r.english) {
			a.Value, _ = r.names(next, 1)
		}
	case a.Question == Employer || a.Question == car:
		a.Value, _ = r.names(next, 2)
	case r.amounts(is) != nil:
		a.Value = r.amounts(is)
	case oneAnswer && (r.at(next).capital || len(strings.Fields(a.Question)) > 1):
		a.Value = r.keys(is+1, r.clauseEnd(is))
	}
	if len(a.Value) > 0 {
		add(a)
	}
}
