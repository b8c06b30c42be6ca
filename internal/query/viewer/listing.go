package viewer

import (
	"time"

	"github.com/pam/pam/internal/conversation/thread"
	"github.com/pam/pam/internal/conversation/transcript"
	"github.com/pam/pam/internal/query/inspect"
	"github.com/pam/pam/schemas"
)

// PageSize is how many conversations the page asks for at a time.
const PageSize = 100

// A Listing is a conversation's line in the list.
type Listing struct {
	ID       string    `json:"id"`
	Title    string    `json:"title"`
	Platform string    `json:"platform"`
	Project  string    `json:"project,omitempty"`
	Started  time.Time `json:"started,omitzero"`
	// Messages counts those of every branch and role, as the bundle's index does.
	Messages int `json:"messages"`
}

// newListing describes a conversation that has been read.
func newListing(c *schemas.Conversation) Listing {
	return Listing{
		ID: c.ID, Title: c.Title, Platform: c.Provider.Name, Project: thread.Project(c), Started: transcript.Started(c),
		Messages: len(c.Messages),
	}
}

// ListingOf describes a conversation from the index, which does not know its project.
func ListingOf(view *inspect.View, entry schemas.IndexEntry) Listing {
	l := Listing{ID: entry.ID, Title: entry.Title, Platform: entry.Platform, Started: view.Started(entry)}
	if entry.MessageCount != nil {
		l.Messages = int(*entry.MessageCount)
	}
	return l
}
