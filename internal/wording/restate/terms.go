package restate

import (
	"cmp"
	"hash/maphash"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/width"

	"github.com/pam/pam/internal/canon"
	"github.com/pam/pam/internal/text/lazy"
	"github.com/pam/pam/internal/wording"
)

// A term is a word that carries meaning.
type term struct {
	// key is equal for the forms and synonyms of a word.
	key string
	// name is the word itself, if a capital within a sentence marks it as one.
	name string
	// role is the preposition before it.
	role           string
	number, denied bool
	// light marks a word that a short note leaves to be understood.
	light bool
}

// A clause is the terms between two commas, stops or conjunctions.
type clause []term

func (t term) is(other term) bool {
	return t.key == other.key && (t.name == "" || other.name == "" || t.name == other.name)
}

func (c clause) has(t term) bool {
	for i := range c {
		if c[i].is(t) {
			return true
		}
	}
	return false
}

var (
	// dateNote is a date that an export or an assistant has put beside a memory.
	dateNote = lazy.Compile(`(?i)[(\[](?:as of|noted|said|saved|learned|recorded)\b[^()\[\]]{0,60}[)\]]|` +
		`^\[(?:\d{4}-\d\d-\d\d|unknown)\]|\bas of (?:\d{4}(?:-\d\d){0,2}|\pL+ \d{4})`)
	token     = lazy.Compile(`\B-\d+(?:[.,:]\d+)*|\d+(?:[.,:/-]\d+)*(?:(?:st|nd|rd|th)\b)?|[\pL\pM]+[+#]*|[.!?](?:\s|$)|[^\s.!?]`)
	fence     = lazy.Compile("(?m)^[ \t]*```\\w*$")
	thousands = lazy.Compile(`^\d{1,3}(?:,\d{3})+$`)
)

// tokensOf returns words, numbers and signs. Each letter of an unspaced script is a word, but for Japanese endings.
func tokensOf(text string) (tokens []string) {
	text = phrases.Replace(strings.ReplaceAll(canon.NFC(width.Fold.String(text)), "’", "'"))
	if strings.ContainsAny(text, "([") || strings.Contains(strings.ToLower(text), " of ") { // The pattern is slow.
		text = dateNote.ReplaceAllString(text, " ")
	}
	text = strings.ReplaceAll(fence.ReplaceAllString(text, ""), "\n", "; ")
	all := token.FindAllString(text, -1)
	tokens = make([]string, 0, len(all))
	for _, found := range all {
		found = strings.TrimSpace(found)
		if !strings.ContainsFunc(found, wording.Unspaced) {
			tokens = append(tokens, found)
			continue
		}
		for _, part := range wording.Tokens(found, func(_ int, r rune) bool { return !wording.Unspaced(r) }) {
			if first, _ := utf8.DecodeRuneInString(part); !unicode.Is(unicode.Hiragana, first) || !strings.Contains(endings, part) {
				tokens = append(tokens, part)
			}
		}
	}
	return tokens
}

// verbatim is equal for texts that differ only in case, stops and layout, which a list may not keep.
func verbatim(tokens []string) string {
	words := slices.DeleteFunc(slices.Clone(tokens), func(word string) bool { return layout[word] })
	return canon.Lower(strings.Join(words, " "))
}

// endings are the Japanese particles and the letters of polite verb endings.
const endings = "はがをにでのとすまいるてんだ"

// A parser reads a text into clauses, a token at a time.
type parser struct {
	clauses []clause
	current clause
	// last is the token before, and role the preposition that awaits its term.
	last, role string
	// denied says that a negation holds, and wasDenied that one held at the end of the clause before.
	denied, wasDenied bool
	// opened says that the clause has a subject or an auxiliary, and prefers that it ranks two things.
	opened, prefers bool
	inSentence      bool
}

// A statement is a text as it has been read.
type statement struct {
	// terms are those of all the clauses.
	terms   clause
	clauses []clause
	// keys has a bit for each term, by the hash of its key, and solidKeys for each that is not light.
	keys, solidKeys uint64
}

var keySeed = maphash.MakeSeed()

func statementOf(clauses ...clause) *statement {
	s := &statement{clauses: clauses}
	if len(clauses) == 1 {
		s.terms = clauses[0]
	} else {
		s.terms = slices.Concat(clauses...)
	}
	for _, t := range s.terms {
		bit := uint64(1) << (maphash.String(keySeed, t.key) % 64)
		s.keys |= bit
		if !t.light {
			s.solidKeys |= bit
		}
	}
	return s
}

// holds is [clause.holds] for all the terms. The bits alone rule out nearly every line.
func (s *statement) holds(other *statement) bool {
	return other.solidKeys&^s.keys == 0 && s.terms.holds(other.terms)
}

func parse(tokens []string) *statement {
	p := parser{current: make(clause, 0, len(tokens))}
	for i, word := range tokens {
		next := ""
		if i+1 < len(tokens) {
			next = tokens[i+1]
		}
		p.read(word, next)
		p.last = word
	}
	p.endClause()
	return statementOf(p.clauses...)
}

func (p *parser) read(word, next string) {
	lower := canon.Lower(word)
	first, _ := utf8.DecodeRuneInString(word)
	// A capital makes a name even of a function word: "vitamin D", "in May".
	named := p.inSentence && unicode.IsUpper(first) && word != "I"
	value, spelled := numbers[lower]
	switch {
	case strings.ContainsRune(".!?;。", first):
		p.endClause()
		p.wasDenied, p.inSentence = false, false
		return
	case word == ":":
		p.inSentence = false
		return
	case word == "," || word == "、" || conjunction[lower] && !named:
		p.endClause()
	case lower == "free" && p.last == "-" && len(p.current) > 0:
		p.current[len(p.current)-1].denied = !p.denied
	case (lower == "am" || lower == "pm") && strings.ContainsAny(p.last, "0123456789"):
		p.add(term{key: lower, number: true})
	case spelled:
		p.add(term{key: strconv.Itoa(value), number: true})
	case strings.ContainsFunc(word, unicode.IsDigit):
		if thousands.MatchString(word) {
			word = strings.ReplaceAll(word, ",", "")
		}
		p.add(term{key: strings.TrimRightFunc(word, unicode.IsLetter), number: true})
	case unicode.Is(unicode.Sc, first) || strings.ContainsRune("%<>", first) || unicode.Is(unicode.So, first):
		p.add(term{key: word, name: word})
	case !wording.InWord(first):
		return
	case negations[lower], p.prefers && len(p.current) > 1 && (lower == "over" || lower == "to"):
		p.denied = true
	case fillers[lower] && (!named || word != strings.ToUpper(word) && lower != "will"):
		p.opened = p.opened || openers[lower]
		if prepositions[lower] {
			p.role = lower
		}
	default:
		p.readContent(lower, next, named)
	}
	p.inSentence = true
}

func (p *parser) readContent(word, next string, named bool) {
	auxiliary := word == "was" || word == "were" || word == "had"
	passive := auxiliary && events[next]
	if bygones[word] && !passive && !p.current.has(term{key: "past"}) {
		p.add(term{key: "past"})
	}
	if auxiliary {
		return
	}
	t := term{key: stem(word)}
	p.prefers = p.prefers || t.key == "prefer"
	if named {
		t.name = strings.TrimSuffix(word, "s")
	} else if opposite := opposites[t.key]; opposite != "" && word != "hats" {
		t.key, p.denied = opposite, !p.denied
	}
	t.key = cmp.Or(synonyms[t.key], t.key)
	p.add(t)
}

func (p *parser) add(t term) {
	t.role, t.denied, t.light = p.role, p.denied, light[t.key] && t.name == ""
	p.current = append(p.current, t)
	p.role = ""
}

func (p *parser) endClause() {
	if len(p.current) == 0 {
		return
	}
	// In "dislikes olives and capers", the negation reaches the next item.
	if len(p.current) == 1 && p.wasDenied && !p.opened {
		p.current[0].denied, p.denied = true, true
	}
	room := p.current[len(p.current):]
	*p = parser{clauses: append(p.clauses, slices.Clip(p.current)), current: room, wasDenied: p.denied, inSentence: p.inSentence}
}
