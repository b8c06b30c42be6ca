package importers

import (
	"cmp"
	"errors"
	"io/fs"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/pam/pam/bundle"
	"github.com/pam/pam/importers/internal/source"
	"github.com/pam/pam/internal/conversation/catalog"
	"github.com/pam/pam/internal/conversation/thread"
	"github.com/pam/pam/internal/identity"
	"github.com/pam/pam/internal/jsonedit"
	"github.com/pam/pam/internal/release"
	"github.com/pam/pam/internal/times"
	"github.com/pam/pam/schemas"
)

// A draft is a conversation whose attachments are not copied yet.
type draft struct {
	schemas.Conversation
	attachments [][]source.Attachment // by message
	repairs     Pieced
	formerIDs   map[string][]string // by message id
}

// conversationID keeps a conversation where an earlier importer put it, even if it was purged since.
func (s *sink) conversationID(c *source.Conversation) string {
	if c.FormerID != "" && s.Held(c.FormerID) {
		return identity.Conversation(s.source.Name, c.FormerID)
	}
	return identity.Conversation(s.source.Name, c.ID)
}

// arrange gives a source's conversation our ids, a sound tree and all its times.
func (s *sink) arrange(record source.Record) *draft {
	from := record.Conversation
	created, updated := span(from)
	d := &draft{formerIDs: map[string][]string{}, Conversation: schemas.Conversation{
		Schema:            schemas.ConversationSchema,
		SchemaVersion:     s.store.SchemaVersion,
		ID:                s.conversationID(from),
		Provider:          schemas.Provider{Name: s.source.Name, AccountID: record.Account},
		Title:             from.Title,
		Temporal:          schemas.Span{CreatedAt: schemas.NewTimestamp(created), UpdatedAt: schemas.NewTimestamp(updated)},
		Model:             from.Model,
		SystemInstruction: from.SystemInstruction,
		IsArchived:        from.Archived,
		Tags:              legalTags(from.Tags),
		ImportMetadata: schemas.ImportMetadata{
			Importer:        release.Agent,
			ImporterVersion: s.source.Name + "-importer/" + s.source.Version,
			ImportedAt:      schemas.NewTimestamp(s.started.Truncate(time.Second)),
		},
	}}
	if !from.InventedIDs {
		d.Provider.ConversationID = from.ID
	}
	if record.From != nil {
		d.ImportMetadata.SourceFile = record.From.Base() // The folders are nobody's business.
	}

	current := d.addMessages(from)
	raw, _ := jsonedit.Parse(from.Raw)
	if current != "" {
		raw.Set(thread.CurrentKey, jsonedit.String(current))
	}
	if from.Project != "" {
		raw.Set("project", jsonedit.String(s.projects.Present(from.Project)))
	}
	if from.DateUnknown || d.Temporal.CreatedAt == thread.UnknownTime {
		raw.Set("date_unknown", []byte("true"))
	}
	d.RawMetadata = legalRaw(raw.JSON())
	return d
}

// span returns a conversation's first and last time, from its messages where it must.
func span(c *source.Conversation) (created, updated time.Time) {
	var first time.Time
	updated = c.Updated
	for _, message := range c.Messages {
		if !message.Time.IsZero() && (first.IsZero() || message.Time.Before(first)) {
			first = message.Time
		}
		if message.Time.After(updated) {
			updated = message.Time
		}
	}
	created = times.First(c.Created, first, updated, time.Unix(0, 0))
	if updated.Before(created) {
		updated = created
	}
	return created, updated
}

// addMessages returns the id of the current message.
func (d *draft) addMessages(from *source.Conversation) (current string) {
	position := make(map[string]int, len(from.Messages))
	for i := range from.Messages {
		// A repeated id must not cost a message.
		if _, taken := position[from.Messages[i].ID]; taken {
			d.repairs.RepeatedIDs++
		}
		for id, n := from.Messages[i].ID, 2; ; n = max(n, i) + 1 {
			if _, taken := position[id]; !taken && id != "" {
				from.Messages[i].ID, position[id] = id, i
				break
			}
			id = from.Messages[i].ID + "#" + strconv.Itoa(n)
		}
	}
	parents := make([]int, len(from.Messages))
	for i, message := range from.Messages {
		parent, ok := position[message.Parent]
		if !ok {
			parent = -1
		}
		parents[i] = parent
	}
	given := slices.Clone(parents)
	order := thread.Order(parents)
	d.repairs.count(from.Messages, given, parents)

	d.Messages = make([]schemas.Message, 0, len(from.Messages))
	kept := make([]int, len(from.Messages)) // each one's place in d.Messages, or its nearest ancestor's
	for _, i := range order {
		kept[i] = -1
		if parents[i] >= 0 {
			kept[i] = kept[parents[i]]
		}
		if from.Messages[i].Placeholder {
			continue
		}
		message, standIn := d.message(&from.Messages[i], from.InventedIDs || from.InventedMessageIDs), d.Temporal.CreatedAt
		if kept[i] >= 0 {
			parent := &d.Messages[kept[i]]
			message.ParentID, standIn = parent.ID, parent.CreatedAt
			parent.ChildrenIDs = append(parent.ChildrenIDs, message.ID)
		}
		if message.CreatedAt == "" {
			message.CreatedAt = standIn
		}
		if former := from.Messages[i].FormerIDs; former != nil {
			d.formerIDs[message.ID] = former
		}
		kept[i] = len(d.Messages)
		d.Messages = append(d.Messages, message)
		d.attachments = append(d.attachments, from.Messages[i].Attachments)
	}
	if i, ok := position[from.Current]; ok && kept[i] >= 0 {
		return d.Messages[kept[i]].ID
	}
	return thread.NewestLeaf(d.Messages)
}

func (d *draft) message(from *source.Message, inventedID bool) schemas.Message {
	message := schemas.Message{
		ID:          identity.Message(d.ID, from.ID),
		Role:        from.Role,
		IsThought:   from.Thought,
		CreatedAt:   schemas.NewTimestamp(from.Time),
		Model:       from.Model,
		Content:     content(from),
		ToolCalls:   legalCalls(from.ToolCalls),
		RawMetadata: legalRaw(from.Raw),
	}
	if !inventedID {
		message.ProviderMessageID = from.ID
	}
	if len(from.Citations) > 0 {
		message.Citations = legalCitations(from.Citations)
	}
	if tokens := schemas.Integer(from.Tokens); tokens > 0 {
		message.TokenCount = &tokens
	}
	return message
}

// content is plain text unless a part is something else.
func content(m *source.Message) *schemas.Content {
	switch {
	case len(m.Parts) == 0:
		return nil
	case slices.ContainsFunc(m.Parts, func(part schemas.Part) bool { return part.Type != "text" }):
		return &schemas.Content{Type: "multipart", Parts: m.Parts}
	}
	return &schemas.Content{Type: "text", Text: m.Text()}
}

// attach copies the draft's files into the bundle and lists them on their messages.
func (s *sink) attach(d *draft) error {
	if !slices.ContainsFunc(d.attachments, func(list []source.Attachment) bool { return len(list) > 0 }) {
		return nil
	}
	overruled := s.conversations.overruled(d.ID)
	for i, attachments := range d.attachments {
		if len(attachments) == 0 || overruled(&d.Messages[i]) {
			continue
		}
		for _, attachment := range attachments {
			stored, err := s.assets.keep(s.source.Name, attachment)
			if err != nil {
				return err
			}
			d.Messages[i].Attachments = append(d.Messages[i].Attachments, stored)
		}
	}
	return nil
}

// A conversationWriter writes conversations into the bundle, joining each with the version
// that is there. It keeps only their index entries in memory.
type conversationWriter struct {
	writer *bundle.Writer
	store  *schemas.Store
	// These are ids: of the purged conversations, and of the messages that memories point at.
	purged, cited map[string]bool
	// wasEmpty is whether the bundle had no file at all, so that none need be looked for.
	wasEmpty bool

	mu    sync.Mutex
	slots map[string]*slot
}

// A slot is one conversation's place. Its lock is held while the file is joined.
type slot struct {
	mu            sync.Mutex
	entry         schemas.IndexEntry
	position      int // in the store's index, or -1 if new
	met, changed  bool
	messagesAdded int
	mended        bool
	spared        int
	// arrivedIn and arrivedAt are its project and its last time, as the export has them.
	arrivedIn string
	arrivedAt schemas.Timestamp
}

func newConversationWriter(w *bundle.Writer, store *schemas.Store) *conversationWriter {
	s := &conversationWriter{
		writer: w, store: store, slots: make(map[string]*slot, len(store.Conversations)),
		purged: map[string]bool{}, cited: map[string]bool{}, wasEmpty: !w.Lone() && len(w.Names()) == 0,
	}
	for i := range store.Memories {
		s.cited[store.Memories[i].Provenance.MessageRef] = true
	}
	for i, entry := range store.Conversations {
		s.slots[entry.ID] = &slot{entry: entry, position: i}
		if catalog.Purged(entry) {
			s.purged[entry.ID] = true
		}
	}
	return s
}

func (s *conversationWriter) slotFor(id string) *slot {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.slots[id] == nil {
		s.slots[id] = &slot{position: -1}
	}
	return s.slots[id]
}

// put returns the stored ids of the messages that the importer now calls otherwise.
func (s *conversationWriter) put(d *draft, record []byte) (aliases map[string]string, err error) {
	incoming := &d.Conversation
	thread.Seal(incoming)
	slot := s.slotFor(incoming.ID)
	slot.mu.Lock()
	defer slot.mu.Unlock()
	slot.met = true
	slot.arrivedIn, slot.arrivedAt = thread.Project(incoming), incoming.Temporal.UpdatedAt
	if slot.entry.File() == "" {
		slot.entry.ID, slot.entry.Storage = incoming.ID, catalog.NewEntry(incoming).Storage
	}

	stored, err := s.stored(slot)
	had := 0
	switch {
	case errors.Is(err, fs.ErrNotExist):
		stored = incoming
	case err != nil:
		return nil, err
	default:
		had = len(stored.Messages)
		outcome := thread.Update(stored, incoming, &thread.Origin{Record: record, Cited: s.cited, FormerIDs: d.formerIDs})
		aliases = outcome.Aliases
		slot.mended = slot.mended || outcome.Mended
		slot.spared += outcome.Spared
		// A file that the index does not list must be listed even if it is complete.
		if !outcome.Changed && slot.entry.Platform != "" {
			return aliases, nil
		}
	}
	slot.changed = true
	slot.messagesAdded += max(len(stored.Messages)-had, 0)
	catalog.Describe(&slot.entry, stored)
	return aliases, s.writer.WriteConversation(slot.entry.File(), stored)
}

// stored returns the bundle's version of a conversation. The caller holds the slot's lock.
func (s *conversationWriter) stored(slot *slot) (*schemas.Conversation, error) {
	if s.wasEmpty && !slot.changed {
		return nil, fs.ErrNotExist
	}
	return s.writer.Conversation(slot.entry)
}

// overruled returns a test of whether the person has edited or deleted a message of a stored conversation.
func (s *conversationWriter) overruled(id string) func(*schemas.Message) bool {
	slot := s.slotFor(id)
	slot.mu.Lock()
	defer slot.mu.Unlock()
	stored, err := s.stored(slot)
	if err != nil { // It is new, or put reports the error.
		stored = &schemas.Conversation{}
	}
	return thread.Overruled(stored)
}

func (s *conversationWriter) holds(id string) bool { return s.slots[id] != nil }

// mendings counts the conversations that were mended, and the messages that were not because they may be edited.
func (s *conversationWriter) mendings() (mended, spared int) {
	for _, slot := range s.slots {
		spared += slot.spared
		if slot.mended {
			mended++
		}
	}
	return mended, spared
}

// updateIndex puts the entries into the store: new ones at the end, oldest first.
func (s *conversationWriter) updateIndex() (tally Tally, messagesAdded int) {
	held := len(s.store.Conversations)
	s.store.Conversations = slices.Grow(s.store.Conversations, max(0, len(s.slots)-held))
	for _, slot := range s.slots {
		messagesAdded += slot.messagesAdded
		switch {
		case slot.position < 0:
			tally.Added++
			s.store.Conversations = append(s.store.Conversations, slot.entry)
		case slot.changed:
			tally.Updated++
			s.store.Conversations[slot.position] = slot.entry
		case slot.met:
			tally.Unchanged++
		}
	}
	slices.SortFunc(s.store.Conversations[held:], func(a, b schemas.IndexEntry) int {
		return cmp.Or(a.Temporal.CreatedAt.Compare(b.Temporal.CreatedAt), cmp.Compare(a.ID, b.ID))
	})
	return tally, messagesAdded
}
