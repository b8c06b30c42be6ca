package wording

import (
	"slices"
	"strings"

	"github.com/pam/pam/internal/canon"
	"github.com/pam/pam/internal/text/lazy"
)

var (
	// "User wants to forget her ex" and "Remove the memory leak" are things to remember, not commands.
	forgetCommand = lazy.Compile(`(?is)^(?:please,? )?(?:` +
		`(?:the )?user (?:(?:asked|asks|requested|has asked) (?:me |you |chatgpt )?to forget|` +
		`(?:wants|would like) (?:(?:me|you|chatgpt) to forget|to forget that))|forget|` +
		`(?:delete|remove|erase|clear) (?:the |all |any )?memor(?:y|ies)(?: (?:about|that|regarding|of|related to)|:|[.!]*$)|` +
		`(?:delete|remove|erase|clear (?:the|all|any)) (?:the |all |any )?(?:information|facts?|notes?) (?:about|that|regarding)|` +
		`olvida(?:r|te)?|esque[cç](?:a|e|er)|oublie[rz]?|vergiss|vergessen|dimentica(?:re)?|vergeet|забудь(?:те)?|забыть` +
		`)(?:[\s,:]+(?:que|dass|che|dat|что)\b)?(?:[\s,:]+(.*)|[.!]*)$`)
	forgetRequest = lazy.Compile(lead + `(?:(?:actually|so),? |(?:can|could) you (?:please )?)*forget ` +
		`(?:(that |the fact that |(?:what|everything) (?:I (?:said|told you)|you know) about )?((?:I|my)\b.*?)` +
		`|(everything(?: you know)? about me))[.!?]*$`)
	everything = lazy.Compile(`(?i)^(?:everything|all(?: (?:of )?(?:the |my |saved |stored |previous |user's )*(?:memories|` +
		`information))?)` +
		`(?: (?:you know |i know )?about (?:me|the user|user))?[.!]?$`)
	// aboutTheTalk finds the "I asked" or "my last question" that takes back a turn of the chat.
	aboutTheTalk = lazy.Compile(`(?i)^(?:that )?(?:I(?:['’]ve| have)? (?:(?:ever|even|just) )?` +
		`(?:asked|said|mentioned|told|wrote|typed|sent|spoke|brought|suggested|bothered)\b|` +
		`my (?:\pL+ ){0,2}(?:question|message|request|prompt|comment|remark|instruction|suggestion|idea|answer|point|typo|mistake|` +
		`attempt|draft|example)s?\b|my (?:last|previous|earlier|above)(?: one)?\s*(?:[,.!]|$))`)
	// supposing shows that something is only to be set aside for a while.
	supposing = lazy.Compile(`(?i)\b(?:for (?:now|today|tonight|once|this|(?:a|one|the) (?:moment|second|sec|minute|while|bit))|` +
		`just for|this (?:time|once)|pretend|imagine|suppose|assume|as if|hypothetical|role-?play|translate|proofread)`)
	// someoneElse finds whom a statement is about, in "User's sister is…" or "my dog is…".
	someoneElse = lazy.Compile(`(?i)^(?:that )?(?:(?:the )?user['’]s|my) (\pL+)`)
	clauseEnd   = lazy.Compile(`[,;]\s|\s[-–—]\s|—`)
)

// A Topic is what an assistant was told to forget.
type Topic struct {
	// Request is the request as a command, which [ForgetCommand] reads back.
	Request string
	// readings are the statement up to the end of each of its clauses.
	readings []Statement
	all      bool
}

// A Statement is a text reduced to what is compared.
type Statement struct {
	words, about []string
	// claim keeps the order, tense and negation that words lacks.
	claim []string
}

// StatementOf reduces a memory's text.
func StatementOf(text string) Statement {
	s := Statement{words: Words(text), claim: claimOf(text)}
	if match := someoneElse.FindStringSubmatch(text); match != nil {
		s.about = Words(match[1])
	}
	return s
}

// Claim is equal for texts that differ only in person, articles and punctuation, as "I have a dog" and "User has a dog." do.
func Claim(text string) string { return strings.Join(claimOf(text), " ") }

var (
	impersonal   = strings.Fields(`a an the that i me my user they them their he him his she her s do does please currently`)
	contractions = strings.NewReplacer("can't", "can not", "cannot", "can not", "won't", "will not", "n't", " not",
		"i'm", "i am", "'ve", " have")
	baseForms = map[string]string{"am": "be", "is": "be", "are": "be", "has": "have", "were": "was", "goes": "go"}
)

func claimOf(text string) (claim []string) {
	text = contractions.Replace(strings.ReplaceAll(canon.Lower(text), "’", "'"))
	// The signs tell C from C++ and C#.
	for _, word := range strings.FieldsFunc(text, func(r rune) bool { return !InWord(r) && r != '+' && r != '#' }) {
		if slices.Contains(impersonal, word) {
			continue
		}
		if base, irregular := baseForms[word]; irregular {
			word = base
		} else if root, ok := strings.CutSuffix(word, "ies"); ok && len(root) > 1 {
			word = root + "y"
		}
		claim = append(claim, withoutEnding(word, "es", "s", "e"))
	}
	return claim
}

// ForgetCommand reads a write to an assistant's memory that deletes rather
// than adds, such as "Forget that the user lives in Oslo".
func ForgetCommand(text string) (Topic, bool) {
	text = strings.TrimSpace(text)
	match := forgetCommand.FindStringSubmatch(text)
	if match == nil {
		return Topic{}, false
	}
	subject := match[1]
	topic := Topic{Request: text, all: everything.MatchString(subject)}
	if aboutTheTalk.MatchString(subject) {
		return topic, true
	}
	const mostClauses = 8
	for _, end := range clauseEnd.FindAllStringIndex(subject, mostClauses) {
		topic.readings = append(topic.readings, StatementOf(subject[:end[0]]))
	}
	topic.readings = append(topic.readings, StatementOf(subject))
	return topic, true
}

// ForgetRequests finds a person's own "forget that I…" near the start of a message. The many
// other uses of the word, such as "forget it", "forget I asked" and "forget that for now", are none.
func ForgetRequests(message string) (topics []Topic) {
	head := strings.ToValidUTF8(message[:min(len(message), maxRequest)], "")
	if !strings.Contains(head, "orget") && !strings.Contains(head, "ORGET") || supposing.MatchString(head) {
		return nil
	}
	sentences := spokenSentences(head)
	if len(message) > maxRequest && len(sentences) > 0 { // The last may be cut short, and then says something else.
		sentences = sentences[:len(sentences)-1]
	}
	for _, sentence := range sentences {
		match := forgetRequest.FindStringSubmatch(sentence)
		if match == nil || strings.HasSuffix(sentence, "?") && !strings.Contains(strings.ToLower(sentence), "you ") {
			continue
		}
		announced, subject, command := match[1] != "", match[2], "Forget that "+match[2]
		// "Forget my diet, let's have pizza" only changes the subject.
		if !announced && nounPhrase.MatchString(subject) && clauseEnd.MatchString(subject) {
			continue
		}
		if match[3] != "" {
			command = "Forget everything about me"
		}
		if topic, ok := ForgetCommand(command); ok && !topic.Empty() {
			topics = append(topics, topic)
		}
	}
	return topics
}

// Empty reports whether the topic can mean no memory at all.
func (t Topic) Empty() bool {
	return !t.all && !slices.ContainsFunc(t.readings, func(s Statement) bool { return len(s.words) > 0 })
}

// Restates reports whether the topic says all that a memory says, and nothing else.
func (t Topic) Restates(memory Statement) bool {
	return len(memory.words) > 0 && slices.ContainsFunc(t.readings, func(s Statement) bool { return slices.Equal(s.claim, memory.claim) })
}

// details are the words that begin a further detail of the same fact, as [claimOf] leaves them.
var details = claimOf("named called as since")

// Names reports whether a memory tool's command plainly means a memory. It does if it is for everything,
// restates the memory alone or before an "and", or lacks only a detail: "has a cat" names "has a cat called Pim".
func (t Topic) Names(memory Statement) bool {
	return t.all || t.Restates(memory) || slices.ContainsFunc(t.readings, func(s Statement) bool {
		if rest := after(s.claim, memory.claim); rest != nil {
			return rest[0] == "and"
		}
		rest := after(memory.claim, s.claim)
		return rest != nil && slices.Contains(details, rest[0]) && len(rest) <= 4 && !slices.Contains(rest, "and")
	})
}

// after returns what follows a start of two words or more, or nil.
func after(words, start []string) []string {
	if len(start) < 2 || len(words) <= len(start) || !slices.Equal(words[:len(start)], start) {
		return nil
	}
	return words[len(start):]
}

// MayMean reports whether a memory has all of the topic's words, or nearly all of a long one's, and is about the same
// person. "Lives in Oslo" means neither "Lives in Bergen" nor "User's aunt lives in Oslo". It is too loose to retract by.
func (t Topic) MayMean(memory Statement) bool {
	return t.Names(memory) || slices.ContainsFunc(t.readings, func(s Statement) bool {
		if shared(memory.about, s.words) < len(memory.about) || shared(s.about, memory.words) < len(s.about) {
			return false
		}
		common := shared(s.words, memory.words)
		return common > 0 && common == len(s.words) || common >= 2 && common == len(memory.words) ||
			common >= 5 && common*5 >= len(s.words)*4
	})
}

// shared counts the words of one sorted list that are in another.
func shared(words, in []string) (count int) {
	for _, word := range words {
		if _, found := slices.BinarySearch(in, word); found {
			count++
		}
	}
	return count
}
