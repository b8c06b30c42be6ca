package extract

import (
	"cmp"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/pam/pam/internal/platform/model"
	"github.com/pam/pam/schemas"
)

// ErrCutOff is the failure of a model that runs out of tokens even on a short text.
var ErrCutOff = errors.New("the reply was cut off at the server's token limit")

// An answer is what came of a chunk. It may have facts as well as an error.
type answer struct {
	entry   schemas.IndexEntry
	facts   []schemas.Memory
	dropped Dropped
	// read are the keys of the passages that need not be sent again.
	read []string
	err  error
}

// ask sends a chunk, in halves if it is too much for the model.
func (j *Job) ask(ctx context.Context, c chunk) answer {
	first, second, divisible := c.halves()
	if divisible && !fit(c.passages) {
		return j.askHalves(ctx, first, second)
	}
	claims, err := j.claims(ctx, c)
	if errors.Is(err, ErrCutOff) {
		if distinct, reached := c.withoutLoop(claims); reached > 0 {
			return j.goOn(ctx, c, distinct, reached)
		}
	}
	if divisible && (errors.Is(err, ErrCutOff) || errors.Is(err, model.ErrTooLong)) {
		return j.askHalves(ctx, first, second)
	}
	return j.answer(c, claims, err)
}

func (j *Job) answer(c chunk, claims []claim, err error) answer {
	a := answer{entry: c.entry, err: err}
	j.check(c, claims, &a)
	if err == nil {
		for _, p := range c.passages {
			a.read = append(a.read, p.key)
		}
	}
	return a
}

func (j *Job) askHalves(ctx context.Context, first, second chunk) answer {
	onePassage := first.passages[0].key == second.passages[0].key
	a := j.ask(ctx, first)
	if a.err != nil && (onePassage || model.Fatal(a.err) || model.Passing(a.err)) {
		return a
	}
	if onePassage {
		a.read = nil // It is read when its second half is.
	}
	a.add(j.ask(ctx, second))
	return a
}

func (a *answer) add(rest answer) {
	a.facts = append(a.facts, rest.facts...)
	a.read = append(a.read, rest.read...)
	a.err = cmp.Or(rest.err, a.err)
	a.dropped.add(rest.dropped)
}

// withoutLoop returns the distinct claims of a reply that ends by repeating itself, and the index
// of the furthest passage that they quote. For any other reply that is zero.
func (c chunk) withoutLoop(claims []claim) (distinct []claim, furthest int) {
	repeats := false
	for _, next := range claims {
		source, quoted := c.sourceOf(next)
		if quoted {
			furthest = max(furthest, slices.Index(c.passages, source))
		}
		seen := slices.ContainsFunc(distinct, func(past claim) bool { return past.Quote == next.Quote && past.Content == next.Content })
		if !seen {
			distinct = append(distinct, next)
		}
		repeats = seen && next.Content != ""
	}
	if !repeats {
		return nil, 0
	}
	return distinct, furthest
}

// goOn keeps the claims of a reply that went round in circles, and asks again from the passage that it had reached.
// Sending it all again in halves would cost twice as much, and a small model would fill the lists with small talk.
func (j *Job) goOn(ctx context.Context, c chunk, claims []claim, reached int) answer {
	a := j.answer(c, claims, nil)
	a.read = a.read[:reached]
	c.passages = c.passages[reached:]
	a.add(j.ask(ctx, c))
	return a
}

// claims gives a model that writes nonsense a second try.
func (j *Job) claims(ctx context.Context, c chunk) ([]claim, error) {
	claims, err := j.request(ctx, c, instructions)
	if errors.Is(err, model.ErrMalformed) {
		return j.request(ctx, c, instructions+"\n\nYour answer is read by a program. It must be valid JSON of exactly that form.")
	}
	return claims, err
}

func (j *Job) request(ctx context.Context, c chunk, instructions string) ([]claim, error) {
	reply, err := j.client.Complete(ctx, model.Prompt{Instructions: instructions, Input: c.input(), Schema: replySchema})
	if err != nil {
		return nil, err
	}
	switch claims, whole := claimsIn(reply.Text); {
	case reply.CutOff && (!whole || len(claims) == 0): // An empty list may be a draft in unmarked thinking.
		return claims, ErrCutOff
	case !whole:
		return claims, fmt.Errorf("%w: it holds no whole list of facts", model.ErrMalformed)
	default:
		return claims, nil
	}
}

var (
	// Without the example, a small model describes each message. If it copies the example instead, the quotes are not found.
	//go:embed instructions.txt
	instructions string
	// The reminder follows the conversation, since a small model heeds most what it read last.
	//go:embed reminder.txt
	reminder string
	//go:embed reply.schema.json
	replySchema []byte
)

// input is the conversation as data: in JSON, no text can pose as the end of it.
// The person's words stand together and last, so that they are not taken for the assistant's.
func (c chunk) input() string {
	input := struct {
		Date      string   `json:"date,omitzero"`
		Known     []string `json:"known,omitempty"`
		Assistant byNumber `json:"assistant,omitempty"`
		User      byNumber `json:"user"`
	}{Known: c.known}
	if said, err := c.passages[0].at.Time(); err == nil {
		input.Date = said.Format("2006-01-02")
	}
	for _, p := range c.passages {
		input.Assistant = append(input.Assistant, p.before)
		input.User = append(input.User, p.text)
	}
	data, _ := json.Marshal(input, jsontext.AllowInvalidUTF8(true)) // Strings always encode.
	return string(data) + "\n\n" + strings.TrimSpace(reminder)
}

// byNumber is written as an object of the texts that are not empty, in order, with their numbers from 1 as names.
type byNumber []string

func (texts byNumber) MarshalJSON() ([]byte, error) {
	var members []string
	for i, text := range texts {
		if text != "" {
			quoted, _ := jsontext.AppendQuote(nil, text) // Invalid UTF-8 is replaced.
			members = append(members, fmt.Sprintf(`"%d":%s`, i+1, quoted))
		}
	}
	return []byte("{" + strings.Join(members, ",") + "}"), nil
}

// A claim is a fact as the model gives it, not yet checked.
type claim struct {
	Content string `json:"content"`
	Type    string `json:"type"`
	// Category is a heading of Bobo's, which some models give for the type.
	Category   string `json:"category"`
	Basis      string `json:"basis"`
	Confidence number `json:"confidence"`
	Message    number `json:"message"`
	Quote      string `json:"quote"`
}

// A number may come in quotation marks. Anything else counts as not given.
type number struct {
	value float64
	given bool
}

func (n *number) UnmarshalJSON(data []byte) error {
	value, err := strconv.ParseFloat(strings.Trim(string(data), `"`), 64)
	*n = number{value, err == nil}
	return nil
}

var (
	lenient = json.JoinOptions(jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true), json.MatchCaseInsensitiveNames(true))

	thinkingStart = regexp.MustCompile(`(?i)^\s*<(?:think|thinking|reasoning)>`)
	thinkingEnd   = regexp.MustCompile(`(?i)</(?:think|thinking|reasoning)>`)
	factsStart    = regexp.MustCompile(`(?i)"facts"\s*:\s*`)
	bareList      = regexp.MustCompile("^\\s*(?:```\\w*\\s*)?\\[")
)

// claimsIn finds the list of facts in a reply, whatever prose, fence or thinking surrounds it.
// Whole is false if there is none or it breaks off; the claims are then those before the break.
func claimsIn(reply string) (claims []claim, whole bool) {
	// Some servers strip the opening tag. A reply that is all JSON can only be quoting one.
	if end := thinkingEnd.FindStringIndex(reply); end != nil && !jsontext.Value(reply).IsValid(lenient) {
		reply = reply[end[1]:]
	} else if thinkingStart.MatchString(reply) {
		return nil, false
	}
	if start := bareList.FindStringIndex(reply); start != nil {
		return readList(reply[start[1]-1:])
	}
	// A model that repeats the form before it answers gives its answer last.
	starts := factsStart.FindAllStringIndex(reply, -1)
	if starts == nil {
		return nil, false
	}
	return readList(reply[starts[len(starts)-1][1]:])
}

func readList(text string) (claims []claim, whole bool) {
	decoder := jsontext.NewDecoder(strings.NewReader(text), lenient)
	if token, err := decoder.ReadToken(); err != nil || token.Kind() != '[' {
		return nil, err == nil && token.Kind() == 'n'
	}
	for decoder.PeekKind() != ']' {
		value, err := decoder.ReadValue()
		if err != nil || value.Kind() != '{' {
			return claims, false
		}
		var c claim
		if json.Unmarshal(value, &c, lenient) != nil {
			c = claim{} // It is counted among those dropped.
		}
		claims = append(claims, c)
	}
	return claims, true
}
