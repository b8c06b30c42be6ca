package wording

import (
	"strings"

	"github.com/pam/pam/internal/identity"
	"github.com/pam/pam/internal/text/lazy"
	"github.com/pam/pam/schemas"
)

// formerRules are tried in order, on lower-case text without its leading subject.
var formerRules = []struct {
	kind    schemas.MemoryType
	pattern *lazy.Regexp
}{
	{schemas.TypeInstruction, lazy.Compile(`^(?:please |always |never |don't |do not )*(?:answer|respond|reply|address|call me|` +
		`use|avoid|write|keep|be|explain|give|speak|talk|include|format|show|stop)\b` +
		`|\b(?:wants|asked|would like|expects) (?:me|you|chatgpt|claude|the assistant|responses|answers|replies)\b|\b(?:from now on|` +
		`when (?:responding|answering))\b`)},
	{schemas.TypeIdentity, lazy.Compile(`^(?:(?:full |first |preferred )?name|birthday|pronouns|age|nationality|role|occupation)\b` +
		`|^(?:(?:is|am) (?:named|called|from|originally|based|\d+ years|an? [a-z -]+(?:\.|$| (?:at|in|who|by)\b))|was born|lives? in|` +
		`goes by|works? (?:as|at|for)|speaks)`)},
	{schemas.TypeRelationship, lazy.Compile(`^(?:(?:has|have) (?:\S+ ){0,3}?|is |am )?(?:married|wife|husband|partner|spouse|` +
		`girlfriend|boyfriend|fianc|sons?\b|daughters?|child|kids?\b|mother|father|mum|mom\b|dad\b|parents|sisters?|brothers?|` +
		`siblings?|friends?|colleagues?|manager|boss)`)},
	{schemas.TypePreference, lazy.Compile(`\b(?:prefers?|likes|dislikes?|loves|hates|enjoys|favou?rite|avoids|interested in|` +
		`fan of|(?:doesn't|does not|don't|do not) (?:like|eat|drink))\b|^(?:like|love|hate|enjoy|avoid)\b`)},
	{schemas.TypeProject, lazy.Compile(`^(?:(?:is|am|are|has been) )?(?:currently )?(?:working on|building|developing|` +
		`writing an?|designing|creating)\b`)},
	{schemas.TypeGoal, lazy.Compile(`\b(?:wants? to|plans? to|planning|aims? to|hopes? to|intends? to|goal|trying to|` +
		`training for|preparing for|(?:is|am) learning|saving (?:up )?for)\b`)},
	{schemas.TypeSkill, lazy.Compile(`\b(?:experienced?|proficient|skilled|expert(?:ise)?|fluent|knows how|background in|` +
		`degree in|certified)\b`)},
	{schemas.TypeEnvironment, lazy.Compile(`\b(?:uses|using|runs|running|owns|is on)\b.*\b(?:linux|ubuntu|debian|macos|` +
		`mac(?:book)?|windows|iphone|android|ipad|laptop|vs ?code|n?vim|emacs|docker|postgres(?:ql)?|server|editor)\b|\btime ?zone\b`)},
}

// FormerType is the type that earlier releases guessed. It tells their guesses from the types that people gave, so it must not change.
func FormerType(text string) schemas.MemoryType {
	const enough = 300
	statement := identity.TextKey(strings.ToValidUTF8(text[:min(len(text), enough)], ""))
	aboutPerson := false
	for _, subject := range []string{"i ", "my "} {
		if rest, ok := strings.CutPrefix(statement, subject); ok {
			statement, aboutPerson = rest, true
		}
	}
	if rest, ok := strings.CutPrefix(statement, "i'm "); ok {
		statement, aboutPerson = "am "+rest, true
	}
	for _, rule := range formerRules {
		// "I keep bees" is no order, although "keep it short" is.
		if (rule.kind != schemas.TypeInstruction || !aboutPerson) && rule.pattern.MatchString(statement) {
			return rule.kind
		}
	}
	return schemas.TypeFact
}
