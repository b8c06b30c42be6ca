package topic

import (
	"slices"
	"strings"
	"unicode"

	"github.com/pam/pam/internal/identity"
	"github.com/pam/pam/internal/text/lazy"
)

// inText guesses the topics of a text, which may be none. What excuses a word in one sentence does not reach the next.
func inText(text string) (set Set) {
	for line := range strings.Lines(text) {
		if !strings.Contains(line, ". ") {
			set |= inSentence(line) // Most memories are one sentence, and splitting takes longer than guessing.
			continue
		}
		for _, sentence := range identity.Sentences(line) {
			set |= inSentence(sentence)
		}
	}
	return set
}

func inSentence(text string) (set Set) {
	words := normalize(text)
	var room [32]match // This holds most sentences, and saves allocating for each.
	found, commonWords := lexicon().find(room[:0], words)
	var all role
	for _, m := range found {
		all |= m.roles
	}
	// A nurse's or a lawyer's work is told in sensitive words. They are excused only where nothing points at the person's own life.
	professional := all&trade != 0 && all&(own|reason) == 0
	for i, m := range found {
		if professional && excused(found, i, words) {
			m.topics &^= sensitive
		}
		if professional && namesTrade(found, i) {
			m.topics &^= Personal
		}
		set |= m.topics
	}
	if set&Work == 0 && addsUpToWork(text, found) {
		set |= Work
	}
	if all&wish != 0 && all&form != 0 {
		set |= Style
	}
	if hasAmount(text, found, words) {
		set |= Money
	}
	if unexplained(found) || set.Sensitive() == 0 && (befell(found, words) || aboutAnother(found, words)) {
		set |= Personal
	}
	if foreign(text, commonWords) {
		set = set&^(Work|Style) | Personal
	}
	return set
}

// addsUpToWork reports whether words that say little by themselves tell of work together.
func addsUpToWork(text string, found []match) bool {
	var all role
	signs, objects, practises := 0, 0, false
	for _, m := range found {
		all |= m.roles
		if m.roles&(hint|trade|duty) != 0 {
			signs++
		} else if m.roles&object != 0 {
			objects++
		}
		practises = practises || m.roles&duty != 0 || m.roles&hint != 0 && m.roles&trade != 0
	}
	if all&(hint|duty) != 0 && all&(trade|duty) != 0 && signs > 1 {
		return true
	}
	return signs > 0 && signs+objects > 2 || practises && (all&object != 0 || hasTechnicalName(text))
}

// excused reports whether a match names a line of work, by itself or through the words around it.
func excused(found []match, i int, words string) bool {
	joined := func(left int, by ...string) bool {
		return left >= 0 && left+1 < len(found) &&
			slices.Contains(by, strings.TrimSpace(words[min(found[left].end, found[left+1].start):found[left+1].start]))
	}
	// Sensitive words in a row stand or fall together, as in "divorce and custody cases".
	first, last := i, i
	for joined(first-1, "", "and") && found[first-1].topics.Sensitive() != 0 && found[first-1].roles&field == 0 {
		first--
	}
	for joined(last, "", "and") && found[last+1].topics.Sensitive() != 0 && found[last+1].roles&head == 0 {
		last++
	}
	if joined(first-1, "") && found[first-1].roles&possessive != 0 {
		return false
	}
	return found[i].roles&field != 0 || joined(first-1, "") && found[first-1].roles&lead != 0 ||
		joined(last, "") && found[last+1].roles&head != 0
}

// namesTrade reports whether a word of leisure only says which kind of work follows, as in "is a music teacher".
func namesTrade(found []match, i int) bool {
	m := found[i]
	owned := i > 0 && found[i-1].roles&possessive != 0 && found[i-1].end+1 == m.start
	return m.roles&field != 0 && !owned && i+1 < len(found) && found[i+1].start == m.end+1 && found[i+1].topics&Work != 0
}

// befell reports whether a text tells of something that the person has or underwent, and that no list knows: "has EDS".
func befell(found []match, words string) bool {
	for i, m := range found {
		if m.roles&befalls == 0 || workFollows(found, i, words) {
			continue
		}
		// "Has asked" tells what the person did, and "was asked" what was done to them.
		next, _, _ := strings.Cut(words[m.end+1:], " ")
		if m.roles&own != 0 || !strings.HasSuffix(next, "ed") && !strings.HasSuffix(next, "ly") {
			return true
		}
	}
	return false
}

// workFollows reports whether a number follows a match, or one of the next two words is about work.
func workFollows(found []match, i int, words string) bool {
	if strings.IndexFunc(words[found[i].end:], unicode.IsDigit) == 1 {
		return true
	}
	return slices.ContainsFunc(found[i+1:], func(m match) bool {
		between := words[min(found[i].end, m.start):m.start]
		near := strings.Count(between, " ") <= 2 && !strings.HasSuffix(between, " and ")
		return near && (m.topics&(Work|Style) != 0 || m.roles&(hint|object) != 0)
	})
}

// hasTechnicalName looks for a capital inside a word, as in the name of a standard or a tool: WCAG, KiCad.
func hasTechnicalName(text string) bool {
	inWord := false
	for _, r := range text {
		if inWord && unicode.IsUpper(r) {
			return true
		}
		inWord = unicode.IsLetter(r)
	}
	return false
}

// aboutAnother reports whether a sentence opens with an unknown name and never mentions the person: "Tom is studying law".
func aboutAnother(found []match, words string) bool {
	first, rest, _ := strings.Cut(words[1:], " ")
	verb, _, _ := strings.Cut(rest, " ")
	return slices.Contains([]string{"is", "has", "works", "studies", "teaches", "started"}, verb) &&
		len(found) > 0 && found[0].start > 1 && !strings.Contains(words, " user ") &&
		!slices.Contains([]string{"he", "she", "it", "this", "that", "there", "who", "what", "now", "also", "still"}, first) &&
		!strings.HasSuffix(first, "ly")
}

// inLabel guesses the topics of a tag, or of the heading or category that a source filed a memory under.
func inLabel(label string) Set {
	if label == "" {
		return 0
	}
	set := inSentence(label)
	if strings.HasSuffix(normalize(label), " instructions ") {
		set |= Style
	}
	return set
}

// unexplained reports whether a text gives a reason that is not about work. It may name a condition that no list has.
func unexplained(found []match) bool {
	i := slices.IndexFunc(found, func(m match) bool { return m.roles&reason != 0 })
	return i >= 0 && !slices.ContainsFunc(found[i:], func(m match) bool { return m.topics&Work != 0 || m.roles&hint != 0 })
}

// bareSum is a round number in thousands that counts nothing: "6,000 from a builder", but not "6,000 rows".
var bareSum = lazy.Compile(`\d[,.]\d[05]0(?:[.,;]? *$| (?:from|a|per|on|in|for|to|at|each|and)\b)`)

// hasAmount looks for a currency's sign or name with a number, and for a number such as 85k.
func hasAmount(text string, found []match, words string) bool {
	if !strings.ContainsFunc(text, unicode.IsDigit) {
		return false
	}
	if strings.Contains(words, "0 ") && bareSum.MatchString(text) { // The first test is far quicker.
		return true
	}
	runes := []rune(text)
	for i, r := range runes {
		isSign := r == '$' || r > unicode.MaxASCII && unicode.Is(unicode.Sc, r)
		if isSign && slices.ContainsFunc(runes[max(0, i-2):min(len(runes), i+3)], unicode.IsDigit) {
			return true
		}
	}
	for word := range strings.FieldsSeq(words) {
		if number, ok := strings.CutSuffix(word, "k"); ok && len(number) >= 2 && strings.TrimFunc(number, unicode.IsDigit) == "" {
			return true
		}
	}
	return slices.ContainsFunc(found, func(m match) bool { return m.roles&currency != 0 })
}

// foreign reports whether a text seems to be in a language without word lists, where a sensitive word would go unseen.
func foreign(text string, commonWords int) bool {
	const terse = 6 // So few words may well lack the small ones that tell a language.
	switch commonWords {
	case 0:
		notASCII := func(r rune) bool { return r > unicode.MaxASCII && unicode.IsLetter(r) }
		return len(strings.Fields(text)) > terse || strings.ContainsFunc(text, notASCII)
	case 1:
		// Languages share small words, so one of them weighs less than a letter that none of ours has.
		return strings.ContainsFunc(strings.ToLower(text), func(r rune) bool {
			return r > unicode.MaxASCII && unicode.Is(unicode.Latin, r) && !strings.ContainsRune("àáâãäçèéêëìíîïñòóôõöùúûüßœ", r)
		})
	}
	return false
}

// fitSentences returns those sentences of a text whose own topics pass, on their lines. After a
// sensitive sentence the rest of its line may refer to it, so there only style passes.
func fitSentences(text string, passes func(Set) bool) string {
	var lines []string
	for line := range strings.Lines(text) {
		var kept []string
		tainted := false
		for _, sentence := range identity.Sentences(line) {
			set := inSentence(sentence)
			if passes(set) && (!tainted || set == Style) {
				kept = append(kept, sentence)
			}
			tainted = tainted || set.Sensitive() != 0
		}
		if kept != nil {
			indent := line[:len(line)-len(strings.TrimLeft(line, " \t"))]
			lines = append(lines, indent+strings.Join(kept, " "))
		}
	}
	return strings.Join(lines, "\n")
}
