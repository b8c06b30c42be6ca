package validate

import (
	"context"
	"slices"

	"github.com/pam/pam/internal/conversation/outline"
	"github.com/pam/pam/internal/memo"
)

// soundConversations has the conversation files in which no check found anything, by their content.
// A merge or an export meets the same bytes in several bundles, and need examine them only once.
var soundConversations memo.Table[memo.Fingerprint, soundConversation]

// A soundConversation is what the checks across files need of one.
type soundConversation struct {
	version, exportedBy string
	conversation        *conversation
}

// examineOnce is examine, unless the document is known to be a sound conversation.
func (r *run) examineOnce(ctx context.Context, doc *document) error {
	if doc.expected != conversationKind || !r.checksWholeConversations() {
		return r.examine(ctx, doc)
	}
	content := memo.FingerprintOf(doc.data)
	if outlines := outline.CollectionIn(ctx); outlines != nil {
		outlines.Add(outline.Place{Bundle: r.bundle.Path(""), Name: doc.name}, doc.data, content)
	}
	if sound, known := soundConversations.Get(content); known {
		doc.kind, doc.version, doc.exportedBy, doc.conversation = conversationKind, sound.version, sound.exportedBy, sound.conversation
		return nil
	}
	err := r.examine(ctx, doc)
	if err == nil && doc.conversation != nil && !r.hasFindings(doc) {
		soundConversations.Put(content, soundConversation{doc.version, doc.exportedBy, doc.conversation})
	}
	return err
}

// checksWholeConversations reports whether the run has the built-in schemas, and every check of a conversation by itself.
func (r *run) checksWholeConversations() bool {
	return r.options.SchemaDir == "" && !slices.ContainsFunc(checks, func(c check) bool {
		return (c.part != nil || c.conversation != nil) && slices.Contains(r.options.Ignore, c.name)
	})
}

func (r *run) hasFindings(doc *document) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return len(r.findings[doc]) > 0
}
