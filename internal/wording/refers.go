package wording

import (
	"slices"
	"strings"
	"unicode"

	"github.com/pam/pam/internal/text/lazy"
)

// A Reference is how a sentence depends on the one before it.
type Reference int

// The references. A sentence that begins with a pronoun may be about the owner, as in "She likes tea", and then it stands alone well.
const (
	NoReference Reference = iota
	ToPerson
	ToStatement
)

// The first words of a sentence that refers back, in English, German, Spanish, French, Italian, Portuguese and Dutch.
var (
	personOpeners = wordSet(`he she they his her their  er sie sein seine seinen ihr ihre ihren  él ella ellos ellas su sus
		elle ils elles son sa ses leur leurs  lui lei loro suo sua  ele ela eles elas seu` + //nolint:misspell // Portuguese.
		` hij zij ze zijn haar hun`)
	statementOpeners = wordSet(`it its this that these those both neither however instead otherwise therefore afterwards together
		dies diese dieser dieses beide letztere letzterer letzteres erstere ersterer ersteres dort dabei dafür damit davon deshalb
		esto eso este esta estos estas éste ésta ambos ambas allí  cela ça celui celle ceux celles ce cet cette ces
		questo questa questi queste quest ciò entrambi entrambe  isso isto esse essa esses essas lá  dit dat deze daar daarom`)
	// pickOne matches "the latter" and its like anywhere in a sentence. "The former mayor" names someone, so a verb has to follow.
	pickOne = lazy.Compile(`(?i)\bthe latter\b|\bthe former (?:is|was|has|had|are|were|will|would|\w+s|\w+ed|\w+[.,])(?:\s|$)|` +
		`^es (?:ist|war|hat|soll|wird|läuft)\b|^(?:das|der|die) (?:letztere|erstere)|` +
		`^(?:les deux|tous deux|el último|la última|o último|a última|het laatste|de laatste|das (?:ist|war|hat))\b|^c['’]`)
	// ofTime matches an opening such as "This year", which points at no sentence.
	ofTime = lazy.Compile(`(?i)^(?:\pL+[ '’](?:year|month|week|spring|summer|autumn|fall|winter|jahr|woche|monat|año|mes|semana|` +
		`année|semaine|mois|anno|mese|settimana|ano|mês|jaar|maand))\b`)
	// frenchHe is "il" before a verb. In Italian the word is an article.
	frenchHe   = lazy.Compile(`^Il (?:[sn]['’]|(?:est|était|a|avait|ne|se|vit|habite|travaille|aime|fait|va|joue|veut|dirige) )`)
	namedOther = lazy.Compile(`\b(?:with|for|by|named|called|mit|für|con|avec|com|met) \p{Lu}`)
)

func wordSet(words string) map[string]bool {
	set := map[string]bool{}
	for word := range strings.FieldsSeq(words) {
		set[word] = true
	}
	return set
}

// RefersBack guesses whether a sentence needs the one before it.
func RefersBack(sentence string) Reference {
	first := sentence
	if end := strings.IndexFunc(sentence, func(r rune) bool { return !unicode.IsLetter(r) }); end >= 0 {
		first = sentence[:end]
	}
	first = strings.ToLower(first)
	switch {
	case pickOne.MatchString(sentence):
		return ToStatement
	case ofTime.MatchString(sentence):
		return NoReference
	case statementOpeners[first], strings.HasPrefix(sentence, "それ"), strings.HasPrefix(sentence, "後者"):
		return ToStatement
	case personOpeners[first], frenchHe.MatchString(sentence), strings.HasPrefix(sentence, "彼"):
		return ToPerson
	}
	return NoReference
}

// NamesAnother guesses whether a text brings in someone other than the owner, whom a later "he" or "she" may mean.
func NamesAnother(text string) bool {
	words := lowerWords(text)
	isKin := func(c cue) bool { return c.role == roleKin && strings.Contains(text, c.words[0]) }
	return namedOther.MatchString(text) || within(words, 0, len(words), roleKin) || slices.ContainsFunc(cues().unspaced, isKin)
}
