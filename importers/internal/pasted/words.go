package pasted

import (
	_ "embed"
	"strings"

	"github.com/pam/pam/internal/text/lazy"
	"github.com/pam/pam/schemas"
)

//go:embed words.txt
var wordList string

// words returns a pattern for any word of these groups of words.txt.
func words(groups ...string) string {
	var patterns []string
	for _, group := range groups {
		for line := range strings.Lines(wordList) {
			if rest, ok := strings.CutPrefix(line, group+" "); ok {
				patterns = append(patterns, strings.Fields(rest)...)
			}
		}
	}
	return "(?:" + strings.ReplaceAll(strings.Join(patterns, "|"), "_", " ") + ")"
}

// pattern takes an expression in which {group} stands for that group's words.
func pattern(expression string) *lazy.Regexp {
	return lazy.Build(func() string {
		return groupName.ReplaceAllStringFunc(expression, func(name string) string {
			return words(strings.Split(name[1:len(name)-1], ",")...)
		})
	})
}

var groupName = lazy.Compile(`\{[a-z,]{4,}\}`)

const headingGroups = "instruction,identity,relationship,event,preference,project,goal,skill,context,untyped"

var (
	onlyHeadingWords = pattern(`(?i)^(?:{` + headingGroups + `,joining}[ ,，&/、・_-]*)+$`)
	onlyJoiningWords = pattern(`(?i)^(?:{joining}[ ,&]*)+$`)
	usageHeading     = pattern(`(?i)^{usage}$`)
	// translation matches the brackets of "身份 (Identity)".
	translation = lazy.Compile(`\s*[(（][^()（）]*[)）]$`)
)

var translatedKinds = []struct {
	words *lazy.Regexp
	kind  schemas.MemoryType
	broad bool
}{
	{pattern(`{instruction}`), schemas.TypeInstruction, false},
	{pattern(`{identity}`), schemas.TypeIdentity, false},
	{pattern(`{relationship}`), schemas.TypeRelationship, false},
	{pattern(`{event}`), schemas.TypeContext, true},
	{pattern(`{preference}`), schemas.TypePreference, false},
	{pattern(`{project}`), schemas.TypeProject, false},
	{pattern(`{goal}`), schemas.TypeGoal, false},
	{pattern(`{skill}`), schemas.TypeSkill, false},
	{pattern(`{context}`), schemas.TypeContext, false},
}

// isKnownHeading reports whether a title consists of nothing but the words of headings.
func isKnownHeading(title string) bool {
	title = translation.ReplaceAllString(title, "")
	return len(title) < 120 && (headingWords.MatchString(title) || usageHeading.MatchString(title) ||
		onlyHeadingWords.MatchString(title) && !onlyJoiningWords.MatchString(title))
}

// translatedSection is sectionOf in all the languages of words.txt.
func translatedSection(title string) section {
	s := sectionOf(title)
	s.usage = usageHeading.MatchString(title)
	// A stem within a longer word or title may mean anything, unless the script has no spaces to show that.
	if s.kind != "" || s.project != "" || !isKnownHeading(title) && !unspaced.MatchString(title) || headingWords.MatchString(title) {
		return s
	}
	for _, known := range translatedKinds {
		if known.words.MatchString(strings.ToLower(title)) {
			s.kind, s.broad = known.kind, known.broad
			break
		}
	}
	return s
}

var unspaced = lazy.Compile(`[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]`)

// length counts a text's words, with two characters to a word in a script without spaces.
func length(text string) int {
	return max(len(strings.Fields(text)), len(unspaced.FindAllStringIndex(text, 64))/2)
}
