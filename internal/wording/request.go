package wording

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/pam/pam/internal/text/lazy"
	"github.com/pam/pam/schemas"
)

// A Request is something that a person asked an assistant to keep.
type Request struct {
	Text string
	// Type is empty where the wording must decide.
	Type schemas.MemoryType
	// Name is set if the request is what to call them.
	Name string
}

// maxRequest is the longest message that is searched. A longer one is mostly
// pasted, and its "I" is someone else.
const maxRequest = 600

const lead = `(?i)^(?:(?:please|pls|also|and|oh|ok|okay|btw|by the way|hi|hey|just|now|thanks),? )*`

var (
	toRemember = lazy.Compile(lead + `(?:(?:can|could|will|would) you (?:please )?|I (?:want|need|'d like|` +
		`would like) you to )?(?:always )?` +
		`(?:remember(?: this)?|(?:don['’]?t|do not|never) forget|(?:save|add) (?:this )?to (?:your )?memory|for future reference)` +
		`(?: that|:|,)? ((?:I|I'm|I’m|I've|I’ve|my|we|our)\b.+)$`)
	fromNowOn = lazy.Compile(lead + `(?:from now on|going forward|in (?:all )?future (?:chats|conversations|answers|` +
		`responses)),? (.+)$`)
	callMe = lazy.Compile(`^(?i:(?:(?:please|just|and|hi|hey|always|from now on|you can|` +
		`you may),? )*call me) ["“]?(\p{Lu}[\pL.'’-]*(?: \p{Lu}[\pL'’-]*){0,2}?)["”]?` +
		`(?i:,? (?:please|from now on|instead))*[.!]?$`)

	// "Remember my trip?" asks to recall. What is to be kept is a statement, and has a verb.
	nounPhrase = lazy.Compile(`(?i)^(?:my|our)\b`)
	stating    = lazy.Compile(`(?i)\w['’]s\b|[:=]|\b(?:is|are|was|were|has|have|can|cannot|will|\w+n['’]t)\b|^\w+ \w+ \w{2,}s \w`)

	// An order about how to answer, rather than a plan of the person's own.
	order = lazy.Compile(`(?i)^(?:please |always |only |just |never |don't |don’t |do not |(?:I (?:want|need|'d like) you to|` +
		`you (?:should|must|will)) )*` +
		`(?:answer|respond|reply|address|call me|use|avoid|write|keep|be|explain|give|speak|talk|include|format|show|stop|start|end|` +
		`put|add|cite|skip|refer|say|suggest|ask|mention|apologi[sz]e|no)\b`)
	noOrder = lazy.Compile(`(?i)^(?:(?:use|end|start|format) of\b|no\b.* for (?:me|us)\b)`)
	passing = lazy.Compile(`(?i)\b(?:this (?:chat|conversation|session|thread|story|game|document|file|task)|act as|pretend|` +
		`role-?play|in character|you are (?:now )?(?:an?|my)\b|` +
		`translate|rewrite|(?:it|card|note) should (?:say|read)|we (?:need|have) to|proofread|I (?:said|asked|told you|mentioned|sent|` +
		`gave you|showed you)|we (?:discussed|talked|said)|(?:last|previous) (?:message|question|answer))`)
	noName = lazy.Compile(`(?i)^(?:Monday|Tuesday|Wednesday|Thursday|Friday|Saturday|Sunday|Tomorrow|Later|Back|Maybe|ASAP|` +
		`Crazy|Now|By\b.*)\.?$`)
	requestEnd = lazy.Compile(`([.!?])\s+|\n+`)
	shortened  = lazy.Compile(`\b(?:Dr|Mr|Mrs|Ms|Prof|St|approx|vs|e\.g|i\.e|\p{Lu})\.$`)
)

// Requests finds a person's explicit requests to be remembered, such as
// "remember that I…". It would rather miss one than invent one.
func Requests(message string) []Request {
	if len(message) > maxRequest || !mentionsRequest(strings.ToLower(message)) ||
		strings.Contains(message, "```") || passing.MatchString(message) {
		return nil
	}
	var requests []Request
	for _, sentence := range spokenSentences(message) {
		if request, ok := readRequest(sentence); ok {
			requests = append(requests, request)
		}
	}
	return requests
}

// spokenSentences returns the sentences of a message, up to where it begins to show a text rather than say it.
func spokenSentences(message string) (sentences []string) {
	start := 0
	for _, end := range append(requestEnd.FindAllStringIndex(message, -1), []int{len(message), len(message)}) {
		sentence := strings.TrimSpace(message[start:end[1]])
		if shortened.MatchString(sentence) && end[1] < len(message) {
			continue
		}
		before := message[:start]
		quoted := strings.Count(before, `"`)%2 == 1 || strings.Count(before, "“") > strings.Count(before, "”")
		if quoted || strings.Contains(before, ":\n") || strings.Contains(before, "```") {
			break
		}
		sentences = append(sentences, sentence)
		start = end[1]
	}
	return sentences
}

func mentionsRequest(lower string) bool {
	for _, clue := range []string{"remember", "forget", "memory", "now on", "going forward", "future", "call me"} {
		if strings.Contains(lower, clue) {
			return true
		}
	}
	return false
}

func readRequest(sentence string) (Request, bool) {
	if match := callMe.FindStringSubmatch(sentence); match != nil && !noName.MatchString(match[1]) {
		name := strings.TrimSuffix(match[1], ".")
		return Request{Text: "Call me " + name + ".", Type: schemas.TypeInstruction, Name: name}, true
	}
	if strings.HasSuffix(sentence, ":") { // It is only the start of a request.
		return Request{}, false
	}
	// "Can you remember that I…?" may be a test of the assistant's memory.
	if strings.HasSuffix(sentence, "?") && !strings.Contains(strings.ToLower(sentence), "you please") {
		return Request{}, false
	}
	if match := toRemember.FindStringSubmatch(sentence); match != nil && isStatement(sentence, match[1]) {
		return Request{Text: asSentence(match[1])}, true
	}
	if match := fromNowOn.FindStringSubmatch(sentence); match != nil && order.MatchString(match[1]) && !noOrder.MatchString(match[1]) {
		return Request{Text: asSentence(match[1]), Type: schemas.TypeInstruction}, true
	}
	return Request{}, false
}

// isStatement judges the clause that ends a sentence such as "Remember that …".
func isStatement(sentence, clause string) bool {
	announced := !strings.HasSuffix(strings.ToLower(strings.TrimSuffix(sentence, clause)), "remember ")
	return len(strings.Fields(clause)) >= 2 && (announced || !nounPhrase.MatchString(clause) || stating.MatchString(clause))
}

func asSentence(text string) string {
	first, size := utf8.DecodeRuneInString(text)
	return string(unicode.ToUpper(first)) + strings.TrimRight(text[size:], ".!? ") + "."
}

var (
	// moment finds the words that tie a statement to the day on which it was made.
	moment = lazy.Compile(`(?i)\b(?:today|tonight|tomorrow|yesterday|right now|at the moment|for now|later|` +
		`(?:this|next|last) (?:morning|afternoon|evening|night|week(?:end)?|month|` + weekday + `)|` +
		`(?:on|by|until|till) ` + weekday + `|in (?:an?|\d+|two|three|a few|a couple of|half an) (?:minute|hour|day|week)s?|` +
		`in a (?:hurry|rush))\b`)
	appointment = lazy.Compile(`(?i)\b(?:have an?|is|am|I['’]m)\b.* (?:at|by) (?:\d{1,2}(?::\d\d| ?[ap]m)|noon|midnight)\b`)
	// lasting finds a habit, or a state that only began or was learned of on that day.
	lasting = lazy.Compile(`(?i)\b(?:every|each|always|never|usually|daily|weekly|since|as of|starting|from (?:today|tomorrow)|` +
		`(?:week|mon|tues|wednes|thurs|fri|satur|sun)days|weekends|allerg\w+|diagnosed)\b`)
	// errand finds what is to be done once, and wish an order that is worded as a statement.
	errand = lazy.Compile(`(?i)^(?:I|we) (?:still )?(?:need|have|have got) to (?:buy|call|pick|book|send|pay|finish|leave|email)\b`)
	wish   = lazy.Compile(`(?i)^(?:I|we)(?: want| need| would like|['’]d like| expect) you to\b`)
	person = lazy.Compile(`(?i)^(?:I|my|we|our)\b`)
)

const weekday = `(?:mon|tues|wednes|thurs|fri|satur|sun)day`

// IsRequest reports whether a text has the form that [Requests] gives.
func IsRequest(text string) bool {
	return strings.HasSuffix(text, ".") && (person.MatchString(text) || order.MatchString(text))
}

// IsOrder reports whether a request tells the assistant how to behave, rather than something about the person.
func IsOrder(text string) bool { return order.MatchString(text) || wish.MatchString(text) }

// ForTheMoment reports whether a request holds only around the day on which it was made.
func ForTheMoment(text string) bool {
	// In "I am vegan, so no cheese tonight" the day belongs to the occasion, not to the fact.
	fact := clauseEnd.Split(text, 2)[0]
	return (moment.MatchString(fact) || appointment.MatchString(fact) || errand.MatchString(fact)) && !lasting.MatchString(text)
}
