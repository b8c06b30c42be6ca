package merge

import (
	"maps"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/pam/pam/internal/conversation/catalog"
	"github.com/pam/pam/internal/conversation/thread"
	"github.com/pam/pam/internal/cores"
	"github.com/pam/pam/internal/memo"
	"github.com/pam/pam/internal/text/textenc"
	"github.com/pam/pam/schemas"
)

// An outline is all that a merge needs to know of a conversation that it does not change.
type outline struct {
	// content is the same for files that have the same bytes.
	content memo.Fingerprint
	// described has the fields that an index entry repeats.
	described        schemas.IndexEntry
	account, project string
	assets           []string
}

// knownOutlines spares decoding a file again that another part has too.
var knownOutlines memo.Table[memo.Fingerprint, *outline]

// readOutlines returns those of the part's conversations by id. One that
// is absent or cannot be read has none, and joining it reports any error.
func (p *part) readOutlines() map[string]*outline {
	ids := slices.Collect(maps.Keys(p.entries))
	read := cores.Map(ids, func(id string) *outline {
		text, err := p.ReadFile(p.entries[id].File())
		if err != nil {
			return nil
		}
		content := memo.FingerprintOf(text)
		return knownOutlines.Do(content, func() *outline { return outlineOf(text, content) })
	})
	byID := make(map[string]*outline, len(ids))
	for i, id := range ids {
		byID[id] = read[i]
	}
	return byID
}

// outlineOf passes over the messages' words, which are most of the cost of decoding.
func outlineOf(text []byte, content memo.Fingerprint) *outline {
	var file struct {
		schemas.Conversation
		Messages []struct {
			Attachments []schemas.Attachment `json:"attachments"`
			Content     struct {
				Parts []schemas.Part `json:"parts"`
			} `json:"content"`
		} `json:"messages"`
	}
	// Looking for a repeated name is the validator's work.
	if json.Unmarshal(textenc.Unmarked(text), &file, jsontext.AllowDuplicateNames(true)) != nil {
		return nil
	}
	c := &file.Conversation
	c.Messages = make([]schemas.Message, len(file.Messages))
	for i, m := range file.Messages {
		c.Messages[i] = schemas.Message{Attachments: m.Attachments, Content: &schemas.Content{Parts: m.Content.Parts}}
	}
	o := &outline{content: content, account: c.Provider.AccountID, project: thread.Project(c), assets: catalog.ConversationAssets(c)}
	catalog.Describe(&o.described, c)
	return o
}

// describe is [catalog.Describe] for the conversation that was outlined.
func (o *outline) describe(entry *schemas.IndexEntry) {
	entry.Platform, entry.Title = o.described.Platform, o.described.Title
	entry.MessageCount, entry.Temporal = o.described.MessageCount, o.described.Temporal
	if len(o.described.Tags) > 0 {
		entry.Tags = o.described.Tags
	}
}
