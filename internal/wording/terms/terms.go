// Package terms turns a text into the terms by which it is found: stems without accents, and no words of mere grammar.
//
// It knows the grammar words and stems of English, German, Spanish, French, Italian, Portuguese and Dutch, and the stems of
// Russian, Arabic and Tamil. Korean and the scripts without spaces are taken in pairs of characters.
package terms

import (
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"github.com/blevesearch/snowballstem"
	"github.com/blevesearch/snowballstem/arabic"
	"github.com/blevesearch/snowballstem/dutch"
	"github.com/blevesearch/snowballstem/english"
	"github.com/blevesearch/snowballstem/french"
	"github.com/blevesearch/snowballstem/german"
	"github.com/blevesearch/snowballstem/italian"
	"github.com/blevesearch/snowballstem/portuguese"
	"github.com/blevesearch/snowballstem/russian"
	"github.com/blevesearch/snowballstem/spanish"
	"github.com/blevesearch/snowballstem/tamil"
	"golang.org/x/text/unicode/norm"

	"github.com/pam/pam/internal/wording"
	"github.com/pam/pam/internal/wording/timely"
)

// Version changes whenever some text gets other terms, so that an index of the old ones is built again.
const Version = 1

const (
	// longestWord is in bytes. Only the start of anything longer, such as encoded data, is kept.
	longestWord = 64
	// mostKnown bounds the words that a reader remembers.
	mostKnown = 25_000
)

// Of returns the terms of a text, in order. They are made of letters, digits and marks.
func Of(text string) []string {
	r, _ := readers.Get().(*reader)
	defer readers.Put(r)

	r.split(text)
	language := r.language()
	terms := make([]string, 0, len(r.words))
	for _, w := range r.words {
		if w.grammar&(timely.English|1<<language) != 0 {
			continue
		}
		terms = append(terms, w.terms...)
		// A few words do not show their language. So the terms above, which do not depend on it, are always there.
		if language != 0 && w.latin {
			if own := w.stemIn(language); own != w.terms[0] {
				terms = append(terms, own)
			}
		}
	}
	return terms
}

// Certain returns those terms of a text that every text with the same words has too, whatever its language. Each is there once.
func Certain(text string) (terms []string) {
	r, _ := readers.Get().(*reader)
	defer readers.Put(r)

	r.split(text)
	for _, w := range r.words {
		if grammar, _ := timely.Usage(w.lower); grammar != 0 {
			continue
		}
		for _, term := range w.terms {
			// A lone paired character is a term only in some places.
			first, size := utf8.DecodeRuneInString(term)
			if !isPaired(first) || size < len(term) || mayBeWord(term, false) {
				terms = append(terms, term)
			}
		}
	}
	slices.Sort(terms)
	return slices.Compact(terms)
}

// A word is what is known of a run of letters, whatever surrounds it.
type word struct {
	lower   string
	terms   []string
	grammar timely.Languages
	latin   bool
	// own is its stem in the language that was last asked for.
	own         string
	ownLanguage int
}

// A reader remembers words from one text to the next, because stemming is most of the work.
type reader struct {
	known map[string]*word
	words []*word
}

var readers = sync.Pool{New: func() any { return &reader{known: map[string]*word{}} }}

func (r *reader) split(text string) {
	r.words = r.words[:0]
	if len(r.known) > mostKnown {
		clear(r.known)
	}
	for field := range strings.FieldsFuncSeq(norm.NFKC.String(text), isSeparator) {
		w := r.known[field]
		switch {
		case w != nil:
		case strings.ContainsFunc(field, isPaired):
			r.splitScripts(field)
			continue
		default:
			field = strings.Clone(field) // The map must not keep the whole text alive.
			w = wordOf(field)
			r.known[field] = w
		}
		r.words = append(r.words, w)
	}
}

func isSeparator(r rune) bool {
	if r < utf8.RuneSelf {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r)
	}
	return !wording.InWord(r) || unicode.Is(unicode.Variation_Selector, r)
}

// splitScripts adds a field in which words of other scripts may stand between paired characters, without spaces.
func (r *reader) splitScripts(field string) {
	for field != "" {
		first, _ := utf8.DecodeRuneInString(field)
		end := strings.IndexFunc(field, func(c rune) bool { return isPaired(c) != isPaired(first) })
		if end < 0 {
			end = len(field)
		}
		if isPaired(first) {
			r.words = append(r.words, &word{terms: pairs(field[:end])})
		} else {
			r.words = append(r.words, wordOf(field[:end]))
		}
		field = field[end:]
	}
}

// language returns the one in which most of the words are grammar.
func (r *reader) language() (best int) {
	var counts [8]int
	for _, w := range r.words {
		for i := 0; w.grammar>>i != 0; i++ {
			counts[i] += int(w.grammar >> i & 1)
		}
	}
	// One word is no evidence: "my son" is English, and so is "van hire".
	counts[0] = max(counts[0], 1)
	for i, count := range counts {
		if count > counts[best] {
			best = i
		}
	}
	return best
}

func wordOf(text string) *word {
	if len(text) > longestWord {
		text = strings.ToValidUTF8(text[:longestWord], "")
	}
	w := &word{lower: strings.ToLower(text)}
	grammar, base := timely.Usage(w.lower)
	// "IT", "US" and "WHO" are names.
	if text != strings.ToUpper(text) || utf8.RuneCountInString(text) == 1 {
		w.grammar = grammar
	}
	var term string
	switch first, _ := utf8.DecodeRuneInString(base); {
	case unicode.Is(unicode.Cyrillic, first):
		term = stem(russian.Stem, strings.ReplaceAll(base, "ё", "е"))
	case unicode.Is(unicode.Arabic, first):
		term = stem(arabic.Stem, base)
	case unicode.Is(unicode.Tamil, first):
		term = stem(tamil.Stem, base)
	default:
		term = stem(english.Stem, withoutAccents(base))
		w.latin = unicode.Is(unicode.Latin, first)
	}
	if term != "" {
		w.terms = []string{term}
	}
	return w
}

func (w *word) stemIn(language int) string {
	if w.ownLanguage != language {
		w.own = withoutAccents(stem(stemmerOf(timely.Language(language)), w.lower))
		w.ownLanguage = language
	}
	return w.own
}

type stemmer func(*snowballstem.Env) bool

func stemmerOf(language string) stemmer {
	switch language {
	case "de":
		return german.Stem
	case "es":
		return spanish.Stem
	case "fr":
		return french.Stem
	case "it":
		return italian.Stem
	case "pt":
		return portuguese.Stem
	case "nl":
		return dutch.Stem
	}
	return english.Stem
}

func stem(by stemmer, text string) string {
	env := snowballstem.NewEnv(text)
	by(env)
	return env.Current()
}

// plainLetters respells the letters whose accent Unicode does not take for a mark.
var plainLetters = sync.OnceValue(func() *strings.Replacer {
	return strings.NewReplacer("ß", "ss", "æ", "ae", "œ", "oe", "ø", "o", "ł", "l", "đ", "d", "ı", "i", "ς", "σ")
})

// withoutAccents drops the marks that people leave out when typing. The vowel signs of Indic scripts stay.
func withoutAccents(text string) string {
	return plainLetters().Replace(strings.Map(func(r rune) rune {
		if unicode.Is(unicode.Mn, r) && unicode.In(r, unicode.Inherited, unicode.Hebrew) {
			return -1
		}
		return r
	}, norm.NFD.String(text)))
}
