package assistant

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"sync"
	"time"

	"github.com/pam/pam/bundle"
	"github.com/pam/pam/internal/memory/lifecycle"
	"github.com/pam/pam/internal/privacy/outgoing"
	"github.com/pam/pam/internal/query/selection"
	"github.com/pam/pam/internal/wording/secrets"
	"github.com/pam/pam/schemas"
)

// ErrNotInView is the one answer for an id that does not exist and for one that the assistant may not see.
var ErrNotInView = errors.New("nothing has that id")

// A View is a store as one assistant may see and change it. It serves one change.
type View struct {
	store    *schemas.Store
	platform string
	filter   selection.Filter
	now      time.Time
	barred   func(*schemas.Memory) string
	replaced func(*schemas.Memory) bool
	// leaving has, by id, the text that an export would give. It reads every memory's words, so it is made only when needed.
	leaving func() (map[string]string, error)
}

// Open returns the view of the assistant with this name. The bundle is only read for conversations.
func Open(b *bundle.Bundle, store *schemas.Store, name string, filter selection.Filter, now time.Time) (*View, error) {
	resolved, err := filter.Resolve(store)
	if err != nil {
		return nil, err
	}
	var private []*schemas.Memory
	for i := range store.Memories {
		if m := &store.Memories[i]; !m.Exportable() {
			private = append(private, m)
		}
	}
	return &View{
		store: store, platform: platformOf(name), filter: resolved, now: now,
		barred: outgoing.Barred(private), replaced: lifecycle.Replaced(store),
		leaving: sync.OnceValues(func() (map[string]string, error) { return leavingTexts(b, store, filter, now) }),
	}, nil
}

func leavingTexts(b *bundle.Bundle, store *schemas.Store, filter selection.Filter, now time.Time) (map[string]string, error) {
	filter.Project, filter.AllProjects = "", true // The assistant's project may have no memory yet.
	selected, err := selection.For(b, store, filter, now, selection.Receiver{ShowsDates: true})
	if err != nil {
		return nil, err
	}
	texts := map[string]string{}
	for id, m := range selected.ByID() {
		texts[id] = m.Content
	}
	return texts, nil
}

var notInAName = regexp.MustCompile(`[^a-z0-9_]+`)

// platformOf spells a name as the format wants a platform. "manual" would say that the person wrote the memory.
func platformOf(name string) string {
	const longest = 32
	name = strings.Trim(notInAName.ReplaceAllString(strings.ToLower(secrets.Redact(name)), "-"), "-")
	if len(name) < 2 || name == "manual" {
		name = "assistant-" + name
	}
	return strings.TrimRight(name[:min(len(name), longest)], "-")
}

// inScope reports whether a memory holds, and is outside all projects or in one that the assistant may work in.
func (v *View) inScope(m *schemas.Memory) bool {
	project := m.Metadata.Project
	return lifecycle.Live(m) && !v.replaced(m) && (project == "" || v.filter.Project == "" || v.filter.InProject(project))
}

// permits reports whether nothing but a guess about its age or worth could keep any of a memory from the assistant.
func (v *View) permits(m *schemas.Memory) bool {
	return v.inScope(m) && v.barred(m) == "" && v.filter.Rejects(m) == "" && !outgoing.HasNumber(m)
}

// shown returns a memory's text as the assistant may see it, or "". No guess hides from it what it wrote itself.
func (v *View) shown(m *schemas.Memory) (string, error) {
	if !v.inScope(m) {
		return "", nil
	}
	if m.Provenance.Platform == v.platform && lifecycle.AssistedOf(m).Written && v.permits(m) {
		return m.Content, nil
	}
	texts, err := v.leaving()
	return texts[m.ID], err
}

// find returns the one memory in view that has this id, or start of an id, and its text as shown.
func (v *View) find(id string) (found *schemas.Memory, text string, err error) {
	id = strings.TrimSpace(id)
	matches := 0
	for i := range v.store.Memories {
		m := &v.store.Memories[i]
		if id == "" || !strings.HasPrefix(m.ID, id) {
			continue
		}
		switch shown, err := v.shown(m); {
		case err != nil:
			return nil, "", err
		case shown == "":
		case m.ID == id:
			return m, shown, nil
		default:
			found, text = m, shown
			matches++
		}
	}
	// A few characters would pick out a memory by chance.
	const shortest = 6
	switch {
	case matches == 0 || len(id) < shortest:
		return nil, "", ErrNotInView
	case matches > 1:
		return nil, "", fmt.Errorf("the ids of %d memories begin like that; give the whole id", matches)
	}
	return found, text, nil
}
