// Package outline gives the little that must be known of a conversation in order to copy or remove its file.
package outline

import (
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/pam/pam/internal/conversation/catalog"
	"github.com/pam/pam/internal/conversation/thread"
	"github.com/pam/pam/internal/text/textenc"
	"github.com/pam/pam/schemas"
)

// An Outline is small enough to be kept for every conversation of a bundle.
type Outline struct {
	ID, Platform, Account, Project string
	// Assets are the files that it refers to.
	Assets []string
	// described has the fields that an index entry repeats.
	described schemas.IndexEntry
}

// Of returns the outline of a conversation that has been decoded.
func Of(c *schemas.Conversation) *Outline {
	o := &Outline{
		ID: c.ID, Platform: c.Provider.Name, Account: c.Provider.AccountID, Project: thread.Project(c),
		Assets: catalog.ConversationAssets(c),
	}
	catalog.Describe(&o.described, c)
	return o
}

// Skim returns the outline of a file, or nil if that cannot be made out. It passes over the
// messages' words, which are most of the cost of decoding, and leaves the finding of faults to the validator.
func Skim(text []byte) *Outline {
	var file struct {
		schemas.Conversation
		Messages []struct {
			Attachments []schemas.Attachment `json:"attachments"`
			Content     struct {
				Parts []schemas.Part `json:"parts"`
			} `json:"content"`
		} `json:"messages"`
	}
	if json.Unmarshal(textenc.Unmarked(text), &file, jsontext.AllowDuplicateNames(true)) != nil {
		return nil
	}
	c := &file.Conversation
	c.Messages = make([]schemas.Message, len(file.Messages))
	for i, m := range file.Messages {
		c.Messages[i].Attachments = m.Attachments
		if len(m.Content.Parts) > 0 {
			c.Messages[i].Content = &schemas.Content{Parts: m.Content.Parts}
		}
	}
	return Of(c)
}

// Describe is [catalog.Describe] for the conversation that was outlined.
func (o *Outline) Describe(entry *schemas.IndexEntry) {
	entry.Platform, entry.Title = o.described.Platform, o.described.Title
	entry.MessageCount, entry.Temporal = o.described.MessageCount, o.described.Temporal
	if len(o.described.Tags) > 0 {
		entry.Tags = o.described.Tags
	}
}
