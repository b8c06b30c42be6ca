package pasted

import (
	"strings"

	"github.com/pam/pam/internal/text/lazy"
	"github.com/pam/pam/internal/wording"
	"github.com/pam/pam/schemas"
)

// A section is what a heading says about the entries under it.
type section struct {
	title string
	kind  schemas.MemoryType
	// broad marks a heading that mixes types.
	broad   bool
	project string
	// usage marks a section on how the app is used, and inArray one that is a JSON array.
	usage, inArray bool
}

var sectionKinds = []struct {
	words *lazy.Regexp
	kind  schemas.MemoryType
	broad bool
}{
	{lazy.Compile(`instru|anweisung|consigne|response preferences|rules`), schemas.TypeInstruction, false},
	{lazy.Compile(`d[eé]mogra|identi|about (?:me|you)|profile|personal (?:details|information)`), schemas.TypeIdentity, false},
	{lazy.Compile(`relation|relaci|laç[õã]|beziehung|family|people`), schemas.TypeRelationship, false},
	{lazy.Compile(`event|ereignis|événement`), schemas.TypeContext, true},
	{lazy.Compile(`pr[eéä]f[eé]r|interes|intérêt|vorlieben|hobbies`), schemas.TypePreference, false},
	{lazy.Compile(`pro[jy]e[ckt]`), schemas.TypeProject, false},
	{lazy.Compile(`goal|plans|ziele`), schemas.TypeGoal, false},
	{lazy.Compile(`skill|expertise`), schemas.TypeSkill, false},
	{lazy.Compile(`career|work|context|beruf`), schemas.TypeContext, false},
	{lazy.Compile(`tools|environment|setup`), schemas.TypeEnvironment, false},
	{lazy.Compile(`^(?:facts|history)$`), schemas.TypeFact, false},
}

const projectLabel = "Project: "

func sectionOf(title string) section {
	s := section{title: title}
	lower := strings.ToLower(title)
	if name, ok := strings.CutPrefix(title, projectLabel); ok {
		s.project = name
		return s
	}
	if strings.Contains(lower, "model set context") {
		return s
	}
	if kind, ok := wording.TypeOfHeading(title); ok {
		s.kind = kind
		return s
	}
	for _, known := range sectionKinds {
		if known.words.MatchString(lower) {
			s.kind, s.broad = known.kind, known.broad
			break
		}
	}
	return s
}

var (
	markedHeading = lazy.Compile(`^(?:#{1,6}\s+(.+?)[\s#]*|(?:\d+[.)]\s+|[-*•]\s+)?(?:\*\*([^*]+)\*\*|__([^_]+)__):?|` +
		`\*([^*\s][^*]*)\*|_([^_]+)_)$`)
	numbering = lazy.Compile(`^(?:\d+[.)]|[-*•])\s+`)
	// headingWords are all that a heading with no mark of its own may consist of.
	headingWords = lazy.Compile(`(?i)^(?:(?:demographics?|information|interests|preferences|relationships|dated|events|projects|` +
		`plans|instructions|identity|career|work|personal|context|goals|skills|other|top|of|mind|brief|history|recent|months|earlier|` +
		`long-term|background|assistant|response|model|set|purpose|current|state|key|learnings|tools|resources|and)[ ,&]*)+$`)
)

// heading returns the title if a line is one. IntroducesList says whether the
// line is numbered and bullets follow, which in any language makes it a heading.
func heading(text string, introducesList bool) (title string, ok bool) {
	if strings.HasPrefix(text, "## "+projectLabel) { // A name such as "C#" has no markup to tidy.
		return text[len("## "):], true
	}
	tidy := func(title string) string {
		return strings.Trim(numbering.ReplaceAllString(strings.Trim(title, "*_ "), ""), "*_: ")
	}
	if match := markedHeading.FindStringSubmatch(text); match != nil {
		title = tidy(strings.Join(match[1:], ""))
		return title, text[0] == '#' || !strings.HasSuffix(title, ".")
	}
	title = tidy(text)
	words := len(strings.Fields(title))
	if words == 0 || words > 7 || strings.HasPrefix(title, "[") || strings.HasSuffix(title, ".") {
		return "", false
	}
	bulleted := strings.ContainsAny(text[:1], "-*") || strings.HasPrefix(text, "•")
	upperCase := title == strings.ToUpper(title) && title != strings.ToLower(title) && !strings.ContainsAny(title, "0123456789:")
	return title, headingWords.MatchString(title) || !bulleted && (introducesList || upperCase || strings.HasSuffix(text, ":"))
}
