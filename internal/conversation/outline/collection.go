package outline

import (
	"context"
	"sync"

	"github.com/pam/pam/internal/memo"
)

// A File is the outline of a file that has been read.
type File struct {
	*Outline
	// Content is the same for files that have the same bytes.
	Content memo.Fingerprint
}

// A Place is the path of a bundle, and the name of a file in it.
type Place struct{ Bundle, Name string }

// A Collection has the outlines of files by their places. It is safe for concurrent use.
//
// A merge validates each bundle first, and would then read every file a second time. So a
// collection travels in the context, and the validator adds each conversation that it reads.
type Collection struct {
	mu      sync.Mutex
	byPlace map[Place]*File
	// byContent spares skimming a file again that another bundle has too.
	byContent map[memo.Fingerprint]*File
}

type collectionKey struct{}

// Collect returns a context with a collection. The files must not change while that is in use.
func Collect(ctx context.Context) context.Context {
	if CollectionIn(ctx) != nil {
		return ctx
	}
	return context.WithValue(ctx, collectionKey{}, &Collection{byPlace: map[Place]*File{}, byContent: map[memo.Fingerprint]*File{}})
}

// CollectionIn returns that of a context, or nil.
func CollectionIn(ctx context.Context) *Collection {
	c, _ := ctx.Value(collectionKey{}).(*Collection)
	return c
}

// Add takes a file's text with the fingerprint of that. It returns nil if [Skim] does.
func (c *Collection) Add(place Place, text []byte, content memo.Fingerprint) *File {
	c.mu.Lock()
	file := c.byContent[content]
	c.mu.Unlock()
	if file == nil {
		file = &File{Skim(text), content}
	}
	if file.Outline == nil {
		return nil
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.byPlace[place], c.byContent[content] = file, file
	return file
}

// Get returns nil for a file that was not added.
func (c *Collection) Get(place Place) *File {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.byPlace[place]
}
