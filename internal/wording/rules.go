package wording

import (
	"slices"
	"strings"

	"github.com/pam/pam/internal/text/lazy"
)

var (
	forbids = lazy.Compile(`(?i)\b(?:never|not|no|don['’]?ts?|avoid\w*|forbidden|prohibited|banned|disallowed|off.limits|` +
		`anti.?patterns?|deprecated|bad|wrong|mistakes|dislikes?|nie|niemals|nicht|verboten|vermeiden|jamais|interdit|` +
		`nunca|evitar|prohibido)\b|éviter|[❌🚫⛔]|禁止|不要`)
	bothWays           = lazy.Compile(`(?i)\bdo['’]?s? ?(?:and|&|/) ?don`)
	beginsByForbidding = lazy.Compile(`(?i)^\W*(?:never|no|do not|don['’]t|avoid)\b`)
	setsCondition      = lazy.Compile(`(?i)^\W*(?:when|whenever|while|before|after|if|unless|during|for|on|in)\b|` +
		`\b(?:only|ask|approval)\b`)
	namesSteps = lazy.Compile(`(?i)\b(?:steps?|workflow|process|procedure|set ?up|install\w*|releas\w+|deploy\w*|how to)\b`)
	codeOnly   = lazy.Compile("^(?:```|~~~|    |`[^`]*`$)")
)

// WithHeadings returns a rule with those of its headings in front that it needs to make sense: one that forbids, one
// that sets a condition, and the nearest where the rule is only a few words or code. The outermost heading comes first.
func WithHeadings(headings []string, rule string) string {
	isFragment := codeOnly.MatchString(rule) ||
		len(strings.Fields(rule)) < 4 && !strings.ContainsAny(rule, ".!:。") && !strings.ContainsFunc(rule, Unspaced) && !IsOrder(rule)
	text := rule
	for i, heading := range slices.Backward(headings) {
		nearest := i == len(headings)-1
		opposes := forbids.MatchString(heading) && !beginsByForbidding.MatchString(rule)
		needed := nearest && (isFragment || NamesSteps(heading) && strings.HasPrefix(rule, "1") || Under(heading, rule) != rule)
		if heading != "" && !bothWays.MatchString(heading) && (opposes || needed || setsCondition.MatchString(heading)) {
			text = Prefixed(heading, text)
		}
	}
	return text
}

// NamesSteps reports whether a numbered list under a heading is one procedure, rather than several rules.
func NamesSteps(heading string) bool { return namesSteps.MatchString(heading) }

var beginsBlock = lazy.Compile("^(?:```|~~~|    |\\d+[.)] )")

// Prefixed puts a label before a text, on a line of its own where the text begins with code or a list.
func Prefixed(label, text string) string {
	if beginsBlock.MatchString(text) {
		return label + ":\n\n" + text
	}
	return label + ": " + text
}
