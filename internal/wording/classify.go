// Package wording reads the wording of a memory: its type, its meaningful
// words, and what it asks for. All of it is guessed, and is free to improve.
package wording

import (
	"embed"
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"github.com/pam/pam/internal/text/lazy"
	"github.com/pam/pam/schemas"
)

//go:embed types/*.txt
var cueFiles embed.FS

// The roles of cues. Any other role is a memory type, whose cue counts anywhere or, with "first", only as the first word that matters.
const (
	roleSkip   = "skip"   // does not matter at the start of a sentence
	roleCopula = "copula" // "is a", which at the start says who the person is
	roleOrder  = "order"  // begins an order
	roleWish   = "wish"   // makes an instruction if a word for the assistant's replies is near
	roleReply  = "reply"
	roleKin    = "kin"   // another person, or a pet
	roleUsing  = "using" // makes an environment if a tool follows
	roleTool   = "tool"
)

// A cue is a run of words that has a role.
type cue struct {
	words []string
	role  string
	first bool
}

// A lexicon has the cues of all languages, so that no text's language has to be known.
type lexicon struct {
	// spaced are by their first word, the longest first.
	spaced   map[string][]cue
	unspaced []cue
}

var cues = sync.OnceValue(func() lexicon {
	l := lexicon{spaced: map[string][]cue{}}
	files, _ := cueFiles.ReadDir("types") // Embedded files can always be read.
	for _, file := range files {
		data, _ := cueFiles.ReadFile("types/" + file.Name())
		for line := range strings.Lines(string(data)) {
			if role, list, _ := strings.Cut(line, ":"); !strings.HasPrefix(line, "#") {
				l.add(role, list)
			}
		}
	}
	for _, same := range l.spaced {
		slices.SortStableFunc(same, func(a, b cue) int { return len(b.words) - len(a.words) })
	}
	return l
})

func (l *lexicon) add(role, list string) {
	role, first := strings.CutPrefix(role, "first ")
	for phrase := range strings.SplitSeq(list, ",") {
		c := cue{strings.Fields(phrase), role, first}
		if strings.ContainsFunc(phrase, Unspaced) {
			l.unspaced = append(l.unspaced, c)
		} else if len(c.words) > 0 {
			l.spaced[c.words[0]] = append(l.spaced[c.words[0]], c)
		}
	}
}

// lowerWords returns the words of a text, with "#" for a number.
func lowerWords(text string) []string {
	words := strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	for i, word := range words {
		if strings.Trim(word, "0123456789") == "" {
			words[i] = "#"
		}
	}
	return words
}

func (c cue) begins(words []string) bool {
	return len(c.words) <= len(words) && slices.Equal(c.words, words[:len(c.words)])
}

// startsWith reports whether words begin with a cue of a role.
func startsWith(words []string, role string) bool {
	return slices.ContainsFunc(cues().spaced[words[0]], func(c cue) bool { return c.role == role && c.begins(words) })
}

// within reports whether a cue of a role begins among the words from one index up to another.
func within(words []string, from, to int, role string) bool {
	for i := max(from, 0); i < min(to, len(words)); i++ {
		if startsWith(words[i:], role) {
			return true
		}
	}
	return false
}

// Classify guesses a memory's type from its wording. The first cue decides, since that is
// the subject or the main verb: "Her sister likes jazz" is a relationship. When in doubt it is a fact.
func Classify(text string) schemas.MemoryType {
	const enough = 300
	text = text[:min(len(text), enough)]
	if kind, ok := classifyUnspaced(text); ok {
		return kind
	}
	words := lowerWords(text)
	start := 0
	for start < len(words) && startsWith(words[start:], roleSkip) {
		start++
	}
	fallback := schemas.TypeFact
	for i := range words {
		for _, c := range cues().spaced[words[i]] {
			if !c.begins(words[i:]) {
				continue
			}
			// "Is a" is weaker than what follows it: "is a big fan of", "is a beginner at".
			if c.role == roleCopula && i <= start {
				fallback = schemas.TypeIdentity
			}
			if kind := c.decides(words, i, start); kind != "" && (fallback == schemas.TypeFact || i <= start+1 && c.role != roleKin) {
				return kind
			}
		}
	}
	switch {
	case fallback != schemas.TypeFact:
	case start < len(words) && startsWith(words[start:], roleUsing) && usesProduct.MatchString(text):
		return schemas.TypeEnvironment
	case trade.MatchString(text):
		return schemas.TypeIdentity
	}
	return fallback
}

// decides returns the type that a cue at an index gives, or "". Start is the index of the first word that matters.
func (c cue) decides(words []string, at, start int) schemas.MemoryType {
	const near = 4
	switch c.role {
	case roleSkip, roleCopula, roleReply, roleTool:
	case roleOrder:
		// "I keep bees" is no order, although "keep it short" is. Nor is "Never drinks coffee", or "When the user was young".
		if at == 0 && !describes(words) {
			return schemas.TypeInstruction
		}
	case roleWish:
		if within(words, at-2, at+len(c.words)+near, roleReply) {
			return schemas.TypeInstruction
		}
	case roleKin:
		if at <= start+near {
			return schemas.TypeRelationship
		}
	case roleUsing:
		if within(words, at+1, at+2*near, roleTool) {
			return schemas.TypeEnvironment
		}
	default:
		wishesReply := c.role == string(schemas.TypeGoal) && startsWith(words[at:], roleWish) && within(words, at, at+near+1, roleReply)
		if (!c.first || at == start) && !wishesReply {
			return schemas.MemoryType(c.role)
		}
	}
	return ""
}

// describes reports whether an English sentence that begins like an order goes on as a statement.
func describes(words []string) bool {
	switch words[0] {
	case "always", "never":
		return len(words) > 1 && (strings.HasSuffix(words[1], "s") && !strings.HasSuffix(words[1], "ss") && words[1] != "focus" ||
			strings.HasSuffix(words[1], "ed") || words[1] == "been" || words[1] == "had")
	case "when":
		return slices.Contains(words, "was") || slices.Contains(words, "were")
	}
	return len(words) > 1 && (words[1] == "is" || words[1] == "was")
}

// usesProduct matches the use of something that has a name, in the languages that give only names a capital.
var usesProduct = lazy.Compile(`\b(?i:uses?|usa|utili[sz]z?[ae]|gebruikt) (?:\S+ ){0,2}\p{Lu}`)

// trade matches a text that says who the person is without an article, as in "Ist Lehrerin", "User is Irish" or "Es arquitecta".
var trade = lazy.Compile(`^(?:(?:D(?:er|ie) )?\pL*[Nn]utzer(?:in)? ist|Ist|Ich bin|(?:Er|Sie) ist|` +
	`(?:The u|U)ser is|Is|I am) \p{Lu}|` +
	`(?i:^(?:\S+ ){0,2}(?:es|est|è|é) \pL+(?:ist[ae]|or|ora|eur|euse|ero|era|` +
	`ière|ien|ienne|iere|eiro|eira|ante|tect[oae]|log[oa])(?:[ .,]|$))`)

// classifyUnspaced goes by the last cue in a Japanese text.
func classifyUnspaced(text string) (kind schemas.MemoryType, found bool) {
	if utf8.RuneCountInString(text) == len(text) || !strings.ContainsFunc(text, Unspaced) {
		return "", false
	}
	last := -1
	for _, c := range cues().unspaced {
		if at := strings.LastIndex(text, c.words[0]); at > last {
			last, kind = at, schemas.MemoryType(c.role)
		}
	}
	if kind == roleKin {
		kind = schemas.TypeRelationship
	}
	return kind, last >= 0
}
