package extract

import (
	"sync"

	"github.com/pam/pam/bundle"
	"github.com/pam/pam/internal/query/selection"
	"github.com/pam/pam/internal/wording/secrets"
	"github.com/pam/pam/schemas"
)

// An Outbox gives other work the texts that an extraction would send, cleaned in the same way, and no others.
// It also holds back the messages that recall would not quote.
type Outbox struct {
	// Store is the bundle's, without its purged conversations.
	Store  *schemas.Store
	reader *reader
	screen func() *selection.Screen
}

// NewOutbox takes a bundle with its store. The key is removed from any text that repeats it.
func NewOutbox(b *bundle.Bundle, store *schemas.Store, apiKey string) (*Outbox, error) {
	r, err := newReader(b, store, "", apiKey)
	if err != nil {
		return nil, err
	}
	return &Outbox{r.current.Store, r, sync.OnceValue(r.current.Screen)}, nil
}

// Memories yields copies of those that may be sent, with the content that may be.
func (o *Outbox) Memories(yield func(schemas.Memory) bool) {
	for _, m := range o.reader.current.Memories {
		if o.reader.withheld.In(m.Content) {
			continue
		}
		sent := *m
		sent.Content = secrets.Redact(m.Content, o.reader.apiKey)
		if !yield(sent) {
			return
		}
	}
}

// A Sendable is a message of the person's, or the end of the assistant's before it.
type Sendable struct {
	// Original is the whole message as the bundle has it, and must not be sent.
	Original string
	// IsEnding is whether Text gives only the end.
	IsEnding bool
	// Text returns what may be sent, or "". It takes time, so it is left until it is needed.
	Text func() string
}

// Messages returns what may be sent of a conversation, and counts the person's messages that may not be.
func (o *Outbox) Messages(id string, c *schemas.Conversation) (messages []Sendable, heldBack int) {
	r := o.reader
	turns := r.turns(id, c)
	mentioned := sync.OnceValue(func() []string { return r.secretsOf(turns) })
	dialogue := sync.OnceValue(func() *selection.Dialogue { return o.screen().Dialogue(id, c) })
	add := func(m *schemas.Message, isEnding bool, prepare func(string, []string) string) {
		messages = append(messages, Sendable{m.Text(), isEnding, func() string {
			if dialogue() == nil {
				return ""
			}
			return prepare(dialogue().Message(m), mentioned())
		}})
	}
	for _, t := range turns {
		if t.barred {
			heldBack++
			continue
		}
		if t.before != nil {
			add(t.before, true, r.ending)
		}
		add(t.Message, false, r.whole)
	}
	return messages, heldBack
}
