package secrets

import (
	"iter"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/pam/pam/internal/text/runetable"
	"github.com/pam/pam/internal/text/sieve"
)

// A label is a word such as "password". Its kind is the name of its list.
type label struct {
	text, kind string
	anyEnding  bool
}

// A labelIndex finds all of its labels in one pass over a text.
type labelIndex struct {
	starts *sieve.Sieve
	// byStart files them under their first two bytes, the longest first.
	byStart map[string][]label
}

// sieveWidth is the length of the shortest clues, and of nearly the shortest labels.
const sieveWidth = 3

func indexLabels(kinds ...string) *labelIndex {
	const expected = 1000 // A label of two bytes counts for 256.
	index := &labelIndex{starts: sieve.New(sieveWidth, expected), byStart: map[string][]label{}}
	for _, kind := range kinds {
		for _, entry := range lists[kind] {
			text, anyEnding := strings.CutSuffix(entry, "*")
			index.starts.Add(text)
			index.byStart[text[:2]] = append(index.byStart[text[:2]], label{text, kind, anyEnding})
		}
	}
	for _, labels := range index.byStart {
		slices.SortStableFunc(labels, func(a, b label) int { return len(b.text) - len(a.text) })
	}
	return index
}

// foldedBytes changes only ASCII. Looking each byte up is far quicker than telling letters from spaces.
var foldedBytes = func() (table [256]byte) {
	for c := range table {
		switch {
		case c == '-' || c == '_':
			table[c] = ' '
		case c >= 'A' && c <= 'Z':
			table[c] = byte(c) + 'a' - 'A'
		default:
			table[c] = byte(c)
		}
	}
	return table
}()

var foldedRunes = runetable.New(func(r rune) rune {
	if lower := unicode.ToLower(r); !eastAsian(r) && utf8.RuneLen(lower) == utf8.RuneLen(r) {
		return lower
	}
	return r
})

// fold makes a text comparable with labels, and leaves every character at its offset.
func fold(text string) string {
	const firstLead = 0xc0 // From here on, a byte begins a character of several.
	folded := []byte(text)
	for i, c := range folded {
		folded[i] = foldedBytes[c]
		if c < firstLead {
			continue
		}
		r, _ := utf8.DecodeRuneInString(text[i:])
		if lower := foldedRunes.Of(r); lower != r {
			utf8.EncodeRune(folded[i:], lower)
		}
	}
	return string(folded)
}

// in yields the labels of a folded text, with their places.
func (index *labelIndex) in(folded string) iter.Seq2[label, span] {
	return func(yield func(label, span) bool) {
		for i := index.starts.Next(folded, 0); i >= 0 && i+1 < len(folded); i = index.starts.Next(folded, i+1) {
			for _, l := range index.byStart[folded[i:i+2]] {
				if !strings.HasPrefix(folded[i:], l.text) {
					continue
				}
				if end, ok := l.endsWord(folded, i); ok {
					if !yield(l, span{i, end}) {
						return
					}
					i = end - 1
					break
				}
			}
		}
	}
}

// endsWord returns where a label that begins at start ends. A long one may end a compound, as in "Routerpasswort".
func (l label) endsWord(folded string, start int) (end int, ok bool) {
	const longLabel = 8
	end = start + len(l.text)
	if last, _ := utf8.DecodeLastRuneInString(l.text); eastAsian(last) {
		return end, true
	}
	rest := folded[end:min(end+32, len(folded))]
	ending := len(rest) - len(strings.TrimLeftFunc(rest, spacedLetter))
	before, _ := utf8.DecodeLastRuneInString(folded[:start])
	return end + ending, (ending == 0 || l.anyEnding) && (!spacedLetter(before) || utf8.RuneCountInString(l.text) >= longLabel)
}

// A place is where a label's value may begin.
type place struct {
	label
	// before is the text up to the label, name the label as it is written, and rest the text from this place on.
	before, name, rest string
	// between are the words since the label, without links and fillers.
	between []string
	// linked is whether "is" or the like comes just before, and assigned whether that is a colon or an equals sign.
	linked, assigned bool
	// link is the last word that was taken for a link.
	link string
}

// direct reports whether the label points at this place, rather than merely standing near it.
func (p place) direct() bool { return p.linked || len(p.between) == 0 }

// valueAfter walks through the words after a label, within their sentence, until read finds a value.
func valueAfter(text string, l label, at span, read func(place) span) (span, bool) {
	const farthest, window = 9, 400
	p := place{label: l, before: text[:at.start], name: text[at.start:at.end]}
	text = text[:min(len(text), at.end+window)]
	// A quotation mark closes a label that is a key in JSON or in code.
	next := len(text) - len(strings.TrimLeft(text[at.end:], `"']`))
	for steps := 0; steps < farthest && next < len(text); {
		p.rest = text[next:]
		r, size := utf8.DecodeRuneInString(p.rest)
		switch {
		case strings.ContainsRune(":=：", r):
			p.linked, p.assigned = true, true
		case strings.ContainsRune("—–→", r) || strings.HasPrefix(p.rest, "- ") || strings.HasPrefix(p.rest, "> "):
			p.linked = true
		case r == '\n' && !p.assigned, strings.ContainsRune("。;？}", r):
			return span{}, false
		case r == '\n':
			// A value may stand on the next line, but so may the next field or heading.
			p.linked, p.assigned = false, false
		case unicode.IsSpace(r) || strings.ContainsRune(",，、)№", r) || r == '#' && l.kind == "number":
		default:
			if found := read(p); found.end > found.start {
				return span{next + found.start, next + found.end}, true
			}
			word := firstWord(p.rest)
			size = max(size, len(word))
			if !p.pass(word) {
				return span{}, false
			}
			if listed("filler", word) && strings.HasPrefix(p.rest[size:], ".") {
				size++
			}
			steps++
		}
		next += size
	}
	return span{}, false
}

// pass steps over a word that is no value, and reports whether one can still follow.
func (p *place) pass(word string) bool {
	asian := startsEastAsian(word)
	switch {
	case word == "", listed("topic", word) && (len(p.between) == 0 || !listed("for", p.between[0]) || p.kind == "number"):
		return false
	case asian && endsInListed("link", word), !asian && listed("link", word):
		p.linked, p.assigned, p.link = true, false, word
	case listed("filler", word):
	default:
		if p.link != "" && len(p.between) == 0 {
			// What seemed a link began a phrase, as in "password to the safe".
			p.between = append(p.between, p.link)
		}
		p.between = append(p.between, word)
		p.linked, p.assigned = false, false
	}
	return true
}
