// Package thread keeps the messages of a conversation a sound tree, and joins two
// versions of one conversation without undoing what the person has edited by hand.
package thread

import (
	"bytes"
	"cmp"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/pam/pam/internal/jsonedit"
	"github.com/pam/pam/schemas"
)

// CurrentKey is the key in a conversation's raw_metadata that names the last
// message of the branch that the person saw.
const CurrentKey = "current_message_id"

// Order returns the indexes of a forest's nodes, each before its descendants,
// and siblings as they are listed. A root's parent is -1. Where the parents
// form a cycle, Order makes one of its nodes a root.
func Order(parents []int) []int {
	// Each list has the last child first, so that a stack gives back the first one first.
	children := make([][]int, len(parents))
	for i, parent := range slices.Backward(parents) {
		if parent >= 0 {
			children[parent] = append(children[parent], i)
		}
	}
	order, placed := make([]int, 0, len(parents)), make([]bool, len(parents))
	place := func(root int) {
		for stack := []int{root}; len(stack) > 0; {
			node := stack[len(stack)-1]
			stack = stack[:len(stack)-1]
			if !placed[node] {
				placed[node] = true
				order = append(order, node)
				stack = append(stack, children[node]...)
			}
		}
	}
	for i, parent := range parents {
		if parent < 0 {
			place(i)
		}
	}
	climbed := make([]bool, len(parents))
	for i := range parents {
		if placed[i] {
			continue
		}
		for !climbed[i] { // Climbing from here must end in the cycle.
			climbed[i] = true
			i = parents[i]
		}
		parents[i] = -1
		place(i)
	}
	return order
}

// Repair orders messages by their parents, drops links that lead nowhere or in
// a circle, and derives the lists of children.
func Repair(messages []schemas.Message) []schemas.Message {
	position := positions(messages)
	parents := make([]int, len(messages))
	for i, message := range messages {
		if parent, ok := position[message.ParentID]; ok {
			parents[i] = parent
		} else {
			parents[i] = -1
		}
		messages[i].ChildrenIDs = nil
	}
	order := Order(parents)
	for _, i := range order {
		if parent := parents[i]; parent >= 0 {
			messages[parent].ChildrenIDs = append(messages[parent].ChildrenIDs, messages[i].ID)
		} else {
			messages[i].ParentID = ""
		}
	}
	sorted := make([]schemas.Message, len(order))
	for to, from := range order {
		sorted[to] = messages[from]
	}
	return sorted
}

func positions(messages []schemas.Message) map[string]int {
	position := make(map[string]int, len(messages))
	for i, message := range messages {
		position[message.ID] = i
	}
	return position
}

// NewestLeaf returns the id of the latest message that has no child. Parents must come before their children.
// A branch in which the person never speaks, such as an answer whose question is lost, counts only if there is no other.
func NewestLeaf(messages []schemas.Message) string {
	var newest, newestAsked schemas.Message
	asked := map[string]bool{}
	for _, message := range messages {
		asked[message.ID] = message.Role == schemas.RoleUser || asked[message.ParentID]
		if len(message.ChildrenIDs) > 0 {
			continue
		}
		if message.CreatedAt.Compare(newest.CreatedAt) >= 0 {
			newest = message
		}
		if asked[message.ID] && message.CreatedAt.Compare(newestAsked.CreatedAt) >= 0 {
			newestAsked = message
		}
	}
	return cmp.Or(newestAsked.ID, newest.ID)
}

// Current returns the id recorded under CurrentKey, or "".
func Current(conversation *schemas.Conversation) string { return rawText(conversation, CurrentKey) }

// Project returns the project, Gem or workspace that a conversation belongs to, or "".
func Project(conversation *schemas.Conversation) string { return rawText(conversation, "project") }

// RenameProject gives a conversation the name that present has for its project, and reports whether that is another.
func RenameProject(conversation *schemas.Conversation, present func(string) string) bool {
	was := Project(conversation)
	name := present(was)
	if name == was {
		return false
	}
	Amend(conversation, func() bool {
		raw, _ := jsonedit.Parse(conversation.RawMetadata)
		raw.Set("project", jsonedit.String(name))
		conversation.RawMetadata = raw.JSON()
		return true
	})
	return true
}

func rawText(conversation *schemas.Conversation, key string) (text string) {
	if raw, err := jsonedit.Parse(conversation.RawMetadata); err == nil {
		_ = json.Unmarshal(raw.Get(key), &text) // Another tool's value means something else.
	}
	return text
}

// Tree returns a copy of the messages as a sound tree. A plain list, in which
// none has a parent or a child, becomes a chain.
func Tree(conversation *schemas.Conversation) []schemas.Message {
	messages := slices.Clone(conversation.Messages)
	position, linked := positions(messages), false
	for _, message := range conversation.Messages {
		linked = linked || message.ParentID != "" || len(message.ChildrenIDs) > 0
		for _, child := range message.ChildrenIDs {
			if i, found := position[child]; found && messages[i].ParentID == "" {
				messages[i].ParentID = message.ID
			}
		}
	}
	// Two first messages are also what editing a first prompt leaves.
	if !linked && Current(conversation) == "" {
		for i := 1; i < len(messages); i++ {
			messages[i].ParentID = messages[i-1].ID
		}
	}
	return Repair(messages)
}

// Branch returns the messages that the person last saw, from the first to the last.
func Branch(conversation *schemas.Conversation) []schemas.Message {
	messages := Tree(conversation)
	position := positions(messages)
	i, found := position[Current(conversation)]
	if !found {
		i, found = position[NewestLeaf(messages)]
	}
	var branch []schemas.Message
	for ; found; i, found = position[messages[i].ParentID] {
		branch = append(branch, messages[i])
		if messages[i].ParentID == "" {
			break
		}
	}
	slices.Reverse(branch)
	return branch
}

// Join adds to a stored conversation what another version of it knows, and
// reports whether that changed anything. It takes away only what the person
// has removed from either by hand, since newer exports are often thinner than older ones.
// Where one is from a newer importer, it also mends the other.
func Join(stored, incoming *schemas.Conversation) bool { return Update(stored, incoming, nil).Changed }

// Update is [Join] for an import, which has the export at hand and so can mend more.
func Update(stored, incoming *schemas.Conversation, origin *Origin) Outcome {
	a, b := open(stored), open(shallowCopy(incoming))
	changed := a.notice(a.Seal, time.Time{}) != nil
	b.notice(b.Seal, time.Time{})
	outcome := reconcile(a, b, origin)
	inferEdits(a, b)
	changed = overrule(a, b) || changed
	changed = add(a.Conversation, b.Conversation) || changed
	outcome.Changed = outcome.Changed || changed
	if outcome.Changed {
		a.Late = a.doubtful() || b.doubtful()
		a.seal()
		a.store()
	} else {
		a.closeUnchanged()
	}
	return outcome
}

// add is [Join] for versions that agree on what was edited.
func add(stored, incoming *schemas.Conversation) bool {
	j := &joiner{newer: lastChange(incoming).Compare(lastChange(stored)) > 0}

	position := positions(stored.Messages)
	known := len(stored.Messages)
	for _, message := range incoming.Messages {
		if _, found := position[message.ID]; !found {
			position[message.ID] = len(stored.Messages)
			stored.Messages = append(stored.Messages, message)
		}
	}
	for i := range incoming.Messages {
		message := &incoming.Messages[i]
		at := position[message.ID]
		if at >= known {
			continue
		}
		j.message(&stored.Messages[at], message)
		// A fuller export has tool traffic between turns that were neighbours.
		if parent, found := position[message.ParentID]; found && parent >= known {
			stored.Messages[at].ParentID = message.ParentID
		}
	}
	if len(stored.Messages) > known {
		j.changed = true
		stored.Messages = Repair(stored.Messages)
	}

	j.latest(&stored.Title, incoming.Title)
	j.latest(&stored.Model, incoming.Model)
	j.latest(&stored.SystemInstruction, incoming.SystemInstruction)
	j.fill(&stored.Provider.AccountID, incoming.Provider.AccountID)
	stored.Tags = union(j, stored.Tags, incoming.Tags, func(tag string) string { return tag })
	role := func(p schemas.Participant) string { return string(p.Role) }
	stored.Participants = union(j, stored.Participants, incoming.Participants, role)
	stored.RawMetadata = j.raw(stored.RawMetadata, incoming.RawMetadata, j.newer)
	if j.newer {
		j.changed = true
		stored.IsArchived = incoming.IsArchived
		stored.Temporal.UpdatedAt = lastChange(incoming)
	}
	if start := incoming.Temporal.CreatedAt; start != UnknownTime &&
		(start.Compare(stored.Temporal.CreatedAt) < 0 || stored.Temporal.CreatedAt == UnknownTime) {
		stored.RawMetadata = jsonedit.Without(stored.RawMetadata, "date_unknown")
		stored.Temporal.CreatedAt = start
		j.changed = true
	}
	if j.changed {
		stored.ImportMetadata = incoming.ImportMetadata
	}
	return j.changed
}

// UnknownTime stands in for the time of a conversation that gives none at all.
const UnknownTime schemas.Timestamp = "1970-01-01T00:00:00Z"

func lastChange(c *schemas.Conversation) schemas.Timestamp {
	return cmp.Or(c.Temporal.UpdatedAt, c.Temporal.CreatedAt)
}

type joiner struct{ newer, changed bool }

func (j *joiner) message(stored, incoming *schemas.Message) {
	// An answer that was still being written goes on. Any other difference in
	// the text is the person's edit, or the platform's thinning.
	unfinished := j.newer && stored.Role == schemas.RoleAssistant && len(stored.ChildrenIDs) == 0
	was, is := stored.Text(), incoming.Text()
	if len(is) > len(was) && (unfinished && strings.HasPrefix(is, was) || stored.Content == nil) {
		stored.Content = incoming.Content
		j.changed = true
	}
	j.fill(&stored.Model, incoming.Model)
	if stored.CreatedAt == UnknownTime && incoming.CreatedAt != UnknownTime {
		stored.CreatedAt = incoming.CreatedAt
		j.changed = true
	}
	stored.Citations = union(j, stored.Citations, incoming.Citations, func(c schemas.Citation) string { return cmp.Or(c.URL, c.Title) })
	if len(stored.ToolCalls) == 0 && len(incoming.ToolCalls) > 0 {
		stored.ToolCalls = incoming.ToolCalls
		j.changed = true
	}
	stored.RawMetadata = j.raw(stored.RawMetadata, incoming.RawMetadata, false)

	key := func(a schemas.Attachment) string { return cmp.Or(a.ProviderID, a.Name, a.Ref) }
	stored.Attachments = union(j, stored.Attachments, incoming.Attachments, key)
	for _, attachment := range incoming.Attachments {
		same := func(a schemas.Attachment) bool { return key(a) == key(attachment) }
		if i := slices.IndexFunc(stored.Attachments, same); stored.Attachments[i].Ref == "" && attachment.Ref != "" {
			attachment.Name = cmp.Or(stored.Attachments[i].Name, attachment.Name)
			stored.Attachments[i] = attachment
			j.changed = true
		}
	}
}

// fill sets a value that is missing.
func (j *joiner) fill(stored *string, incoming string) {
	if *stored == "" && incoming != "" {
		*stored = incoming
		j.changed = true
	}
}

// latest also lets a newer version replace a value.
func (j *joiner) latest(stored *string, incoming string) {
	if j.newer && incoming != "" {
		*stored = incoming
	}
	j.fill(stored, incoming)
}

func union[T any](j *joiner, stored, incoming []T, key func(T) string) []T {
	if len(incoming) == 0 {
		return stored
	}
	have := make(map[string]bool, len(stored))
	for _, item := range stored {
		have[key(item)] = true
	}
	for _, item := range incoming {
		if !have[key(item)] {
			stored = append(stored, item)
			j.changed = true
		}
	}
	return stored
}

// raw adds the members that stored lacks, at any depth of objects. With
// overwrite, a value that is not empty also replaces a stored one.
func (j *joiner) raw(stored, incoming []byte, overwrite bool) []byte {
	members, errStored := jsonedit.Parse(stored)
	news, errIncoming := jsonedit.Parse(incoming)
	if errStored != nil || errIncoming != nil || len(news) == 0 {
		return stored
	}
	for _, member := range news {
		switch had := members.Get(member.Name); {
		case jsonedit.IsObject(had) && jsonedit.IsObject(member.Value):
			members.Set(member.Name, j.raw(had, member.Value, overwrite))
		case had == nil || !isEmpty(member.Value) && (overwrite || isEmpty(had)):
			members.Set(member.Name, member.Value)
			j.changed = true
		}
	}
	return members.JSON()
}

func isEmpty(value []byte) bool {
	if jsontext.Value(value).Kind() == '[' {
		return len(bytes.Trim(value, "[] \t\r\n")) == 0
	}
	return string(value) == "null" || string(value) == `""`
}
