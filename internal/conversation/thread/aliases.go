package thread

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/pam/pam/internal/identity"
	"github.com/pam/pam/internal/jsonedit"
	"github.com/pam/pam/internal/text/plain"
	"github.com/pam/pam/schemas"
)

// rename gives messages the ids that they were first stored under, which memories and edits go by.
func (v *version) rename(aliases map[string]string) {
	if len(aliases) == 0 {
		return
	}
	v.Aliases = maps.Clone(aliases)
	stored := func(id string) string { return cmp.Or(aliases[id], id) }
	for id, alias := range aliases {
		if times := v.Edited[v.key(id)]; times != nil {
			v.Edited[v.key(alias)] = slices.Concat(v.Edited[v.key(alias)], times)
			delete(v.Edited, v.key(id))
		}
	}
	held, renamed := positions(v.Messages), false
	for i := range v.Messages {
		m := &v.Messages[i]
		if _, taken := held[stored(m.ID)]; !taken {
			m.ID = stored(m.ID)
			renamed = true
		}
		m.ParentID = stored(m.ParentID)
	}
	if renamed {
		v.intact = false
		v.Messages = Repair(v.Messages)
		v.setCurrent(stored(Current(v.Conversation)))
	}
}

func (v *version) setCurrent(id string) {
	if id != "" && id != Current(v.Conversation) {
		raw, _ := jsonedit.Parse(v.RawMetadata)
		raw.Set(CurrentKey, jsonedit.String(id))
		v.RawMetadata = raw.JSON()
	}
}

// pair finds the messages whose ids the older importer invented among those that seem new, and reports whether there were any.
func (m *mending) pair() bool {
	invented := slices.DeleteFunc(onlyIn(m.old, m.fresh), func(old schemas.Message) bool {
		return old.ProviderMessageID != "" && !strings.HasPrefix(old.ProviderMessageID, "#")
	})
	if len(invented) == 0 {
		return false
	}
	aliases, unpaired, taken := map[string]string{}, onlyIn(m.fresh, m.old), map[string]bool{}
	inOld := positions(invented)
	for _, message := range unpaired {
		for _, former := range m.formerIDs[message.ID] {
			id := identity.Message(m.old.ID, former)
			if _, held := inOld[id]; held && !taken[id] && aliases[message.ID] == "" {
				aliases[message.ID] = id
				taken[id] = true
			}
		}
	}
	// Each way gives a message a likeness, and the surest way comes first.
	byTime := func(x *schemas.Message) string { return string(x.CreatedAt) }
	byText := func(x *schemas.Message) string { return plain.Collapse(x.Text()) }
	byBoth := func(x *schemas.Message) string { return byTime(x) + byText(x) }
	byParent := func(x *schemas.Message) string { return "after " + cmp.Or(aliases[x.ParentID], x.ParentID) }
	always := func(_, _ *schemas.Message) bool { return true }
	undated := func(old, _ *schemas.Message) bool { return old.CreatedAt == UnknownTime }
	for _, way := range []struct {
		likeness func(*schemas.Message) string
		applies  func(old, fresh *schemas.Message) bool
	}{
		{byBoth, always},
		{byText, func(old, fresh *schemas.Message) bool {
			return undated(old, fresh) || fresh.CreatedAt.Compare(lastChange(m.old.Conversation)) <= 0 && !m.isOutdated()
		}},
		{byTime, always},
		{byParent, func(old, fresh *schemas.Message) bool {
			return undated(old, fresh) && len(m.fresh.Messages) >= len(m.old.Messages)
		}},
	} {
		key := func(x *schemas.Message) string {
			return string(x.Role) + strconv.FormatBool(x.IsThought) + way.likeness(x)
		}
		waiting := map[string][]*schemas.Message{}
		for i := range invented {
			if old := &invented[i]; !taken[old.ID] {
				waiting[key(old)] = append(waiting[key(old)], old)
			}
		}
		for i := range unpaired {
			message := &unpaired[i]
			like := key(message)
			if queue := waiting[like]; aliases[message.ID] == "" && len(queue) > 0 && way.applies(queue[0], message) {
				aliases[message.ID] = queue[0].ID
				taken[queue[0].ID] = true
				waiting[like] = queue[1:]
			}
		}
	}
	if len(aliases) == 0 {
		return false
	}
	maps.Copy(aliases, m.old.Aliases)
	m.old.Aliases = aliases
	m.fresh.rename(aliases)
	m.changed = true
	return true
}

// Aliases gives the stored id of each message to which a newer importer gives another.
func Aliases(c *schemas.Conversation) map[string]string { return open(shallowCopy(c)).Aliases }
