package forget

import (
	"context"
	"errors"
	"io/fs"
	"path"
	"slices"

	"github.com/pam/pam/bundle"
	"github.com/pam/pam/internal/conversation/outline"
	"github.com/pam/pam/internal/cores"
	"github.com/pam/pam/schemas"
)

// conversationNames lists the files that may be conversations, also those that the
// index does not list. Skip is told of each conversation that is kept elsewhere.
func (p *purger) conversationNames(skip func(place string)) ([]string, error) {
	storeName, err := p.StoreName()
	if err != nil {
		return nil, err
	}
	names := slices.DeleteFunc(slices.Clone(p.Names()), func(name string) bool {
		return path.Ext(name) != ".json" || name == storeName || name == bundle.EmbeddingsFile
	})
	for _, entry := range p.store.Conversations {
		if file := entry.File(); file != "" {
			names = append(names, path.Clean(file))
		} else if entry.Storage != nil {
			skip(entry.Storage.Ref)
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(names))), nil
}

// readConversation returns nil for a file that cannot be read as one.
func (p *purger) readConversation(name string) (*schemas.Conversation, error) {
	c, err := p.Conversation(schemas.IndexEntry{Storage: &schemas.Storage{Type: "file", Ref: name}})
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, bundle.ErrOutside) || errors.Is(err, bundle.ErrMalformed) ||
		err == nil && c.Schema != schemas.ConversationSchema {
		return nil, nil
	}
	return c, err
}

// eachOutline visits the bundle's conversations. Skip is told of each place that may hold one and cannot be read as one.
func (p *purger) eachOutline(ctx context.Context, visit func(name string, c *outline.Outline), skip func(place string)) error {
	names, err := p.conversationNames(skip)
	if err != nil {
		return err
	}
	unread := slices.DeleteFunc(slices.Clone(names), func(name string) bool {
		_, read := p.outlines[name]
		return read
	})
	for c, err := range cores.InOrder(slices.Values(unread), p.readOutline) {
		if err = errors.Join(err, ctx.Err()); err != nil {
			return err
		}
		p.outlines[unread[0]] = c
		unread = unread[1:]
	}
	for _, name := range names {
		if c := p.outlines[name]; c != nil {
			visit(name, c)
		} else {
			skip(name)
		}
	}
	return nil
}

// readOutline decodes the whole file, since a purge must report one that is damaged.
func (p *purger) readOutline(name string) (*outline.Outline, error) {
	c, err := p.readConversation(name)
	if c == nil {
		return nil, err
	}
	return outline.Of(c), nil
}
