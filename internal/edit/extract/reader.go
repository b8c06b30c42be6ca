package extract

import (
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"
	"unicode/utf8"

	"github.com/pam/pam/bundle"
	"github.com/pam/pam/internal/conversation/thread"
	"github.com/pam/pam/internal/edit/ledger"
	"github.com/pam/pam/internal/identity"
	"github.com/pam/pam/internal/memory/lifecycle"
	"github.com/pam/pam/internal/privacy/hiddencopy"
	"github.com/pam/pam/internal/privacy/outgoing"
	"github.com/pam/pam/internal/query/selection"
	"github.com/pam/pam/internal/text/plain"
	"github.com/pam/pam/internal/wording/secrets"
	"github.com/pam/pam/schemas"
)

// A reader decides what of a conversation is sent. No text reaches a request in another way.
type reader struct {
	modelName, apiKey string
	done              ledger.Ledger
	known             func() knownFacts
	// current is what might leave when the reader was made.
	current *selection.Selection
	// withheld are the memories that must not leave, and barred the messages that they came from.
	withheld hiddencopy.Set
	barred   map[string]bool
}

func newReader(b *bundle.Bundle, store *schemas.Store, modelName, apiKey string) (*reader, error) {
	current, err := selection.Select(b, store, selection.Filter{AllProjects: true}, time.Now(), false)
	if err != nil {
		return nil, err
	}
	current.HoldBackNumbers(func(*schemas.Memory) bool { return true })
	r := &reader{modelName: modelName, current: current, barred: map[string]bool{}}
	r.known = sync.OnceValue(func() knownFacts { return indexKnown(current.Memories) })
	if len(apiKey) >= 12 { // Local servers are given a plain word, such as their own name.
		r.apiKey = apiKey
	}
	r.withhold(current.Store)
	r.done, err = ledger.Read(b)
	return r, err
}

// withhold notes the memories that must not leave.
func (r *reader) withhold(store *schemas.Store) {
	for i := range store.Memories {
		if m := &store.Memories[i]; !m.Exportable() || m.Status == schemas.StatusRetracted {
			r.withheld.Add(m)
			for _, key := range lifecycle.SourceMessages(m) {
				r.barred[key] = true
			}
		}
	}
}

// A turn is a message of the person's, with the assistant's before it.
type turn struct {
	*schemas.Message
	before *schemas.Message // nil if there is none that may be sent
	barred bool
}

func (r *reader) turns(id string, c *schemas.Conversation) (turns []turn) {
	var before *schemas.Message
	branch := thread.Branch(c)
	for i := range branch {
		m := &branch[i]
		barred := r.barred[identity.MessageKey(id, m.ID)]
		switch last := len(turns) - 1; {
		case m.Visible() && m.Role == schemas.RoleUser:
			turns = append(turns, turn{m, before, barred})
			before = nil
		case last >= 0 && (barred || turns[last].barred):
			// A memory tool's call comes of the message before it, and the answer is apt to repeat both.
			turns[last].barred, before = true, nil
		case m.Visible() && !barred && m.Text() != "":
			before = m
		}
	}
	return slices.DeleteFunc(turns, func(t turn) bool { return strings.TrimSpace(t.Text()) == "" })
}

// chunks returns the requests that a conversation still needs, and adds its messages to the plan.
func (r *reader) chunks(entry schemas.IndexEntry, c *schemas.Conversation, plan *Plan) (chunks []chunk) {
	turns := r.turns(entry.ID, c)
	var passages []passage
	var mentioned []string // Secrets that one message labels, another may repeat bare.
	for _, t := range turns {
		key := identity.LedgerKey(r.modelName, entry.ID, t.ID, t.Text())
		if r.done[key] && len(t.Text()) <= passageSize/2 { // Even with marks in it, that is one piece.
			plan.AlreadyRead++
			continue
		} else if t.barred {
			plan.HeldBack++
			continue
		}
		if mentioned == nil {
			mentioned = r.secretsOf(turns)
		}
		if fresh := r.passages(t, key, mentioned, c); len(fresh) > 0 {
			passages = append(passages, fresh...)
			plan.Messages++
		} else {
			plan.AlreadyRead++
		}
	}
	project := thread.Project(c)
	for _, group := range pack(passages) {
		known := slices.DeleteFunc(r.known().near(group, project), r.withheld.In)
		chunks = append(chunks, chunk{entry, c.Provider.AccountID, project, group, known})
	}
	return chunks
}

func (r *reader) secretsOf(turns []turn) []string {
	values := []string{r.apiKey}
	for _, t := range turns {
		values = append(values, secrets.Values(t.Text())...)
		values = append(values, secrets.Numbers(t.Text())...)
	}
	slices.Sort(values)
	return slices.Compact(values)
}

// passages cleans a message before cutting it, since half a secret would not be noticed.
func (r *reader) passages(t turn, key string, mentioned []string, c *schemas.Conversation) (fresh []passage) {
	p := passage{key: key, message: t.ID}
	if t.before != nil {
		p.before = lastQuestion(r.ending(t.before.Text(), mentioned))
	}
	for _, at := range []schemas.Timestamp{c.Temporal.CreatedAt, t.CreatedAt} {
		if said, err := at.Time(); err == nil && at.Compare(thread.UnknownTime) > 0 {
			p.at = schemas.NewTimestamp(said)
		}
	}
	for i, text := range pieces(r.whole(t.Text(), mentioned)) {
		if i > 0 {
			p.key, p.before = identity.LedgerPieceKey(key, i), ""
		}
		p.text = text
		if !r.done[p.key] && strings.TrimSpace(text) != "" {
			fresh = append(fresh, p)
		}
	}
	return fresh
}

// whole returns a message of the person's as it may be sent.
func (r *reader) whole(text string, mentioned []string) string {
	return clean(r.withheld.ScrubText(text), mentioned)
}

// clean removes the secrets and the bank account and identity numbers.
func clean(text string, mentioned []string) string {
	return secrets.Redact(outgoing.MaskNumbers(text), mentioned...)
}

// ending returns the end of an assistant's message, cleaned. Searching all of
// each for secrets would be slow, so the rest is searched only if the end has one.
func (r *reader) ending(text string, mentioned []string) string {
	text = r.withheld.ScrubText(text)
	end := text[strings.LastIndexAny(text[:max(0, len(text)-2*contextSize)], " \n")+1:]
	if clean(end, mentioned) != end || strings.Contains(text, "PRIVATE KEY") {
		text = clean(text, mentioned)
	}
	if len(text) <= contextSize {
		return text
	}
	return "…" + text[runeStart(text, len(text)-contextSize):]
}

var question = regexp.MustCompile(`(?:[^.!?？؟。！\n]|\.\S)+[?？؟]`)

// lastQuestion is all that is sent of the assistant's words, since an answer such as "Yes, two" means nothing without it.
// Given its statements too, a small model notes those as facts about the person, and passes over the person's own.
func lastQuestion(text string) string {
	questions := question.FindAllString(text, -1)
	if questions == nil {
		return ""
	}
	return strings.TrimSpace(questions[len(questions)-1])
}

// Sizes are in bytes, and leave room for a reply in a context of 4,096 tokens.
const (
	passageSize      = 4000
	chunkSize        = 6000
	contextSize      = 600
	smallestHalf     = 250
	passagesPerChunk = 20
)

// chunkTokens bounds a request of text that has many tokens for its bytes, such as numbers.
// It has no say in the cutting of passages, since ledgers name those by their place.
const chunkTokens = 2200

// A passage is a message of the person's, or a piece of a long one, as it may be sent.
type passage struct {
	key     string // in the ledger
	message string
	at      schemas.Timestamp // empty if unknown
	text    string
	// before is what the assistant had last asked, if anything.
	before string
}

// A chunk is the part of a conversation that goes into one request.
type chunk struct {
	entry    schemas.IndexEntry
	account  string
	project  string
	passages []passage
	// known are the texts of memories that the passages may repeat.
	known []string
}

// pack groups passages into requests.
func pack(passages []passage) (groups [][]passage) {
	for len(passages) > 0 {
		n := 1
		for n < len(passages) && fit(passages[:n+1]) {
			n++
		}
		groups = append(groups, passages[:n])
		passages = passages[n:]
	}
	return groups
}

// fit reports whether passages may go into one request.
func fit(passages []passage) bool {
	size, tokens := 0, 0
	for _, p := range passages {
		size += len(p.text) + len(p.before)
		tokens += plain.Tokens(p.text) + plain.Tokens(p.before)
	}
	return len(passages) <= passagesPerChunk && size <= chunkSize && tokens <= chunkTokens
}

// halves splits a chunk that was too much for the model, if it can be split.
func (c chunk) halves() (first, second chunk, ok bool) {
	first, second = c, c
	if n := len(c.passages); n > 1 {
		first.passages, second.passages = c.passages[:n/2], c.passages[n/2:]
		return first, second, true
	}
	head, tail := c.passages[0], c.passages[0]
	if len(head.text) < 2*smallestHalf {
		return c, c, false
	}
	at := breakBefore(head.text, len(head.text)*2/3)
	head.text, tail.text, tail.before = head.text[:at], tail.text[at:], ""
	first.passages, second.passages = []passage{head}, []passage{tail}
	return first, second, true
}

// inputs returns what is sent for a chunk: one text, unless it is a single passage of too many tokens.
func (c chunk) inputs() []string {
	if first, second, ok := c.halves(); ok && !fit(c.passages) {
		return append(first.inputs(), second.inputs()...)
	}
	return []string{c.input()}
}

// pieces cuts a message into passages' texts.
func pieces(text string) (all []string) {
	for len(text) > passageSize {
		at := breakBefore(text, passageSize)
		all, text = append(all, text[:at]), text[at:]
	}
	return append(all, text)
}

// breakBefore returns the most natural place to cut in the second half of text[:limit].
func breakBefore(text string, limit int) int {
	for _, gap := range []string{"\n\n", "\n", ". ", "。", " "} {
		if i := strings.LastIndex(text[:limit], gap); i >= limit/2 {
			return i + len(gap)
		}
	}
	return runeStart(text, limit)
}

func runeStart(text string, at int) int {
	for back := 1; back < utf8.UTFMax && at > 0 && !utf8.RuneStart(text[at]); back++ {
		at--
	}
	return at
}
