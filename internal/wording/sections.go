package wording

import (
	"slices"
	"strings"
	"unicode"

	"github.com/pam/pam/internal/identity"
	"github.com/pam/pam/internal/text/lazy"
	"github.com/pam/pam/internal/wording/secrets"
	"github.com/pam/pam/schemas"
)

var headingTypes = map[string]schemas.MemoryType{
	// The summary of an account.
	"work context":         schemas.TypeContext,
	"personal context":     schemas.TypeIdentity,
	"top of mind":          schemas.TypeGoal,
	"brief history":        schemas.TypeFact,
	"recent months":        schemas.TypeFact,
	"earlier context":      schemas.TypeFact,
	"long term background": schemas.TypeSkill,
	"other instructions":   schemas.TypeInstruction,
	// The summary of a project.
	"purpose":                  schemas.TypeProject,
	"purpose context":          schemas.TypeProject,
	"current state":            schemas.TypeProject,
	"on the horizon":           schemas.TypeGoal,
	"key learnings":            schemas.TypeFact,
	"key learnings principles": schemas.TypeFact,
	"approach patterns":        schemas.TypePreference,
	"tools":                    schemas.TypeEnvironment,
	"tools resources":          schemas.TypeEnvironment,
}

// TypeOfHeading returns the type of the memories under a heading of Claude's
// summaries. Letter case, Markdown and punctuation do not matter.
func TypeOfHeading(heading string) (schemas.MemoryType, bool) {
	words := strings.FieldsFunc(strings.ToLower(heading), func(r rune) bool { return !unicode.IsLetter(r) })
	words = slices.DeleteFunc(words, func(word string) bool { return word == "and" })
	kind, ok := headingTypes[strings.Join(words, " ")]
	return kind, ok
}

var turnsMeaning = lazy.Compile(`(?i)\b(?:never|not|don['’]?ts?|avoids?|dislikes?|hates?|allerg\w+)\b`)

// Under returns an item with its heading in front where it would mislead alone:
// "use emoji" under "Never", or a bare value under "Wifi password".
func Under(heading, item string) string {
	whole := heading + ": " + item
	opposed := turnsMeaning.MatchString(heading) && !turnsMeaning.MatchString(item)
	if heading != "" && !identity.StandsAlone(item) && (opposed || secrets.In(whole)) {
		return whole
	}
	return item
}
