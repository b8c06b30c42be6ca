package wording

import "github.com/pam/pam/internal/text/lazy"

// speechAct matches an English verb for what one does in talking, at the head of a sentence about the person.
var speechAct = lazy.Compile(`(?i)^(?:(?:the )?user |i(?: am|['’]m)? )?(?:also )?` +
	`(?:acknowledg|agreed?|apologi[sz]|ask|compliment|confirm|discuss|express|greet|inquir|reiterat|repl[iy]|respond|thank)` +
	`(?:e|s|es|ed|ing)?\b`)

// Narrates guesses whether a text tells what someone did in a conversation, as "Thanks the other person" does.
func Narrates(text string) bool { return speechAct.MatchString(text) }
