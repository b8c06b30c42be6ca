package wording

import (
	"slices"
	"strings"

	"github.com/pam/pam/internal/identity"
	"github.com/pam/pam/internal/text/lazy"
)

var (
	// changeReport has as its groups the subject, the verb, the object and what follows "from".
	changeReport = lazy.Compile(`^(.*?)(?:\b(?:has|have|had|was|were|been|just|recently|now) )*\b(updated|changed|switched|` +
		`corrected|revised) (.*?)\bfrom (.+ to \S.*)`)
	// recordTalk speaks of the record of a fact, as nobody does of their life.
	recordTalk = lazy.Compile(`\b(?:replacing|superseding|overriding) (?:\S+ ){0,2}(?:previous|earlier|old|prior|` +
		`former) (?:preference|value|choice|answer|entry|favou?rite)\b` +
		`|^(?:(?:the )?user |i |they |he |she )?(?:has |have )?(?:updated|changed) (?:their|his|her|my) (?:favou?rite|preferred|` +
		`(?:\S+ )?preference) (?:\S+ ){0,3}to \S`)
	timeSpan  = lazy.Compile(`^(?:(?:mon|tues|wednes|thurs|fri|satur|sun)day|time to time|day to day|\d{1,2}(?::\d\d)? ?(?:am|pm))\b`)
	lifeEvent = lazy.Compile(`\b(?:in (?:\pL+ )?(?:19|20)\d\d|ago|after|when|while|during|because|at (?:the )?age)\b`)
	// noVerbEnding matches the words in -s that are no verbs.
	noVerbEnding = lazy.Compile(`(?:['’su]|hi|it)s$`)
	// clauseWords show that a phrase is more than the name of a thing.
	clauseWords = strings.Fields(`is are be being get keep want need like prefer have never not always if when whenever
		who that which and but should must can will would to please`)
)

// IsChangelog reports whether a text tells that a fact was changed, as "updated
// their colour from tan to blue" does, rather than the fact. It would rather
// miss one than take a life event or an instruction for one.
func IsChangelog(text string) bool {
	return slices.ContainsFunc(identity.Sentences(text), func(sentence string) bool {
		sentence = strings.ToLower(strings.Join(strings.Fields(sentence), " "))
		return recordTalk.MatchString(sentence) || reportsChange(sentence)
	})
}

func reportsChange(sentence string) bool {
	found := changeReport.FindStringSubmatch(sentence)
	if found == nil {
		return false
	}
	subject, verb, object, values := found[1], found[2], found[3], found[4]
	if verb != "updated" && lifeEvent.MatchString(sentence) || object == "" && timeSpan.MatchString(values) {
		return false
	}
	return isNounPhrase(subject) && isNounPhrase(object)
}

// isNounPhrase reports whether a phrase is empty or could name a person or an attribute.
func isNounPhrase(phrase string) bool {
	words := strings.Fields(phrase)
	for i, word := range words {
		// "Wants dates" has a verb in it, but "user's address" and "his name" have none.
		isVerb := i < len(words)-1 && strings.HasSuffix(word, "s") && !noVerbEnding.MatchString(word)
		if isVerb || slices.Contains(clauseWords, word) {
			return false
		}
	}
	return len(words) <= 5
}
