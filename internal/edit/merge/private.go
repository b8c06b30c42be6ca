package merge

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"io"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/pam/pam/internal/conversation/catalog"
	"github.com/pam/pam/internal/identity"
	"github.com/pam/pam/internal/jsonedit"
	"github.com/pam/pam/internal/memory/lifecycle"
	"github.com/pam/pam/internal/privacy/hiddencopy"
	"github.com/pam/pam/internal/privacy/outgoing"
	"github.com/pam/pam/internal/wording/secrets"
	"github.com/pam/pam/schemas"
)

// Withheld counts what an incremental export has left out, because it is not exportable or would tell what is not.
type Withheld struct {
	Memories      int `json:"memories"`
	Conversations int `json:"conversations"`
	Files         int `json:"files"`
}

// A screen knows what must not leave in an incremental export. Its zero value lets everything pass.
type screen struct {
	// memories and sources have the ids of the withheld memories, and of the conversations that they came from.
	memories, sources map[string]bool
	// files are barred by [firstName].
	files    map[string]bool
	copies   hiddencopy.Set
	mentions outgoing.Private
}

func newScreen(d *Difference) *screen {
	s := &screen{memories: map[string]bool{}, sources: map[string]bool{}, files: map[string]bool{}}
	was, is := lifecycle.ByID(d.old.store.Memories), lifecycle.ByID(d.now.store.Memories)
	last := maps.Clone(was)
	maps.Copy(last, is)
	// A tombstone has no words, and must travel for the purge to do so.
	maps.DeleteFunc(last, func(_ string, m *schemas.Memory) bool { return lifecycle.Purged(m) })
	for id, m := range last {
		before := cmp.Or(was[id], m)
		if !m.Exportable() {
			s.addWords(m)
		}
		// The words that a private memory had are private too, unless they are among those that the person has released.
		if before.Content == m.Content || m.Exportable() && before.Exportable() {
			continue
		}
		if !m.Exportable() || !strings.Contains(identity.TextKey(m.Content), identity.TextKey(before.Content)) {
			s.addWords(before)
		}
	}
	if s.copies.Len() == 0 {
		return s
	}
	barred := outgoing.Barred(slices.Collect(maps.Values(last)))
	for id, m := range last {
		reason, about := barred(m), m.Metadata
		labels := append([]string{m.Content, m.CustomType, about.Attribute, about.Subject, about.Project, about.Domain}, m.Tags...)
		if outgoing.Confidential(reason) && reason != secrets.HeldBack || slices.ContainsFunc(labels, s.copies.In) {
			s.memories[id] = true
			s.sources[m.Provenance.ConversationRef] = true
			s.bar(catalog.MemoryAssets(m)...)
		}
	}
	for id := range s.sources {
		if conversation, err := d.now.conversation(id); err == nil { // What cannot be read refers to nothing.
			s.bar(catalog.ConversationAssets(conversation)...)
		}
	}
	for _, e := range d.vectors {
		if s.memories[e.MemoryID] && e.Storage != nil {
			s.bar(e.Storage.Ref)
		}
	}
	return s
}

func (s *screen) addWords(m *schemas.Memory) {
	outgoing.Withhold(&s.copies, m)
	s.mentions.Add(m)
}

func (s *screen) bar(refs ...string) {
	for _, ref := range refs {
		s.files[firstName(cleanName(ref))] = true
	}
}

// scrub takes the withheld words out of what is stored beside another memory's text.
func (s *screen) scrub(m *schemas.Memory) {
	if s.copies.Len() == 0 || lifecycle.Purged(m) {
		return
	}
	m.Summary, m.Metadata.Value = s.copies.ScrubText(m.Summary), s.copies.ScrubText(m.Metadata.Value)
	m.Metadata.Extra = maps.Clone(m.Metadata.Extra)
	for name, value := range m.Metadata.Extra {
		m.Metadata.Extra[name] = jsonedit.MapStrings(value, func(key, text string) string {
			return s.copies.ScrubField(cmp.Or(key, name), text)
		})
	}
}

// tells reports whether any string in a JSON value holds withheld words.
func (s *screen) tells(value []byte) bool {
	return s.copies.Len() > 0 && !bytes.Equal(s.copies.ScrubJSON(value), value)
}

// shows reports whether a conversation without its hidden copies still tells of a withheld memory. What the
// person can see is never edited, since the edited version could replace the whole one in a merge.
func (s *screen) shows(c *schemas.Conversation) bool {
	if s.copies.Len() == 0 {
		return false
	}
	mentions := func(m schemas.Message) bool { return m.Visible() && s.mentions.InMessage(m.Text()) }
	return s.mentions.InMessage(c.Title) || slices.ContainsFunc(c.Messages, mentions) || s.tells(encoded(c))
}

// barsFile reports whether a file belongs to something withheld, or is a text with withheld words.
func (s *screen) barsFile(p *part, name string) (bool, error) {
	if barred := s.files[firstName(name)]; barred || s.copies.Len() == 0 {
		return barred, nil
	}
	file, err := p.Open(name)
	if err != nil {
		return false, err
	}
	defer file.Close()
	content := bufio.NewReader(file)
	head, err := content.Peek(512)
	if err != nil && !errors.Is(err, io.EOF) {
		return false, err
	}
	if !strings.HasPrefix(http.DetectContentType(head), "text/") {
		return false, nil
	}
	text, err := io.ReadAll(content)
	return s.copies.In(string(text)), err
}
