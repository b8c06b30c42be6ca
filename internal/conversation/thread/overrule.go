package thread

import (
	"bytes"
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/pam/pam/internal/identity"
	"github.com/pam/pam/internal/jsonedit"
	"github.com/pam/pam/schemas"
)

// Withheld stands where pam itself has removed words, which is no edit of the person's.
const Withheld = "[withheld]"

// overrule makes two versions agree on all that the person has edited in either, so that joining
// them brings nothing back. A gets the record of both. It reports whether b had edits that a lacked.
func overrule(a, b *version) (learned bool) {
	if len(a.Edited)+len(b.Edited) == 0 && a.Cut == "" && b.Cut == "" {
		return false
	}
	deletedInA, deletedInB := a.deleted(), b.deleted()
	learned = a.remove(deletedInB)
	b.remove(deletedInA)

	inB := positions(b.Messages)
	for i := range a.Messages {
		m := &a.Messages[i]
		if j, found := inB[m.ID]; found {
			other := &b.Messages[j]
			if words, edited := choose(a, b, a.key(m.ID), *m, *other, commonMessage); edited {
				learned = learned || identity.MessageFingerprint(m) != identity.MessageFingerprint(&words)
				setWords(m, words)
				setWords(other, words)
			}
		}
	}
	fields := map[string][2]*string{titleKey: {&a.Title, &b.Title}, instructionKey: {&a.SystemInstruction, &b.SystemInstruction}}
	for key, texts := range fields {
		if text, edited := choose(a, b, key, *texts[0], *texts[1], commonText); edited {
			learned = learned || text != *texts[0]
			*texts[0], *texts[1] = text, text
		}
	}
	if raw, edited := choose(a, b, rawKey, []byte(a.RawMetadata), []byte(b.RawMetadata), commonMembers); edited {
		a.setRaw(raw, Current(a.Conversation))
		b.setRaw(raw, Current(b.Conversation))
	}

	for key, times := range b.Edited {
		all := slices.Compact(slices.Sorted(slices.Values(slices.Concat(a.Edited[key], times))))
		learned = learned || len(all) > len(a.Edited[key])
		a.Edited[key] = all
	}
	if b.Cut != "" && (a.Cut == "" || b.Cut.Compare(a.Cut) > 0) {
		a.Cut = b.Cut
		learned = true
	}
	return learned
}

// choose returns a piece as it is in the version that has seen all the other's edits and more.
// Where each may have removed other words, it returns what they have in common.
func choose[T any](a, b *version, key string, inA, inB T, common func(T, T) T) (_ T, edited bool) {
	hasMore := func(v, than *version) bool {
		return slices.ContainsFunc(v.Edited[key], func(at schemas.Timestamp) bool { return !slices.Contains(than.Edited[key], at) })
	}
	switch aHasMore, bHasMore := hasMore(a, b), hasMore(b, a); {
	case len(a.Edited[key])+len(b.Edited[key]) == 0:
		return inA, false
	case aHasMore == bHasMore:
		return common(inA, inB), true
	case aHasMore:
		return inA, true
	}
	return inB, true
}

func setWords(m *schemas.Message, from schemas.Message) {
	m.Content, m.Attachments, m.Citations = from.Content, slices.Clone(from.Attachments), from.Citations
	m.ToolCalls, m.RawMetadata = from.ToolCalls, from.RawMetadata
}

func (v *version) setRaw(raw []byte, current string) {
	members, _ := jsonedit.Parse(raw)
	members.Delete(CurrentKey)
	if current != "" {
		members.Set(CurrentKey, jsonedit.String(current))
	}
	v.RawMetadata = members.JSON()
	v.intact = false
}

// remove takes out some messages, gives their children to their parents, and reports whether there were any.
func (v *version) remove(gone func(*schemas.Message) bool) bool {
	parents := map[string]string{}
	v.Messages = slices.DeleteFunc(v.Messages, func(m schemas.Message) bool {
		if gone(&m) {
			parents[m.ID] = m.ParentID
		}
		return gone(&m)
	})
	if len(parents) == 0 {
		return false
	}
	for i := range v.Messages {
		m := &v.Messages[i]
		for range len(parents) { // Another tool's parents may form a circle.
			parent, removed := parents[m.ParentID]
			if !removed {
				break
			}
			m.ParentID = parent
		}
	}
	v.Messages = Repair(v.Messages)
	return true
}

// inferEdits marks what must have been edited in versions that cannot say so themselves.
// It rests on this: a platform does not reword a message under its id.
func inferEdits(a, b *version) {
	if !a.doubtful() && !b.doubtful() {
		return
	}
	// Any difference between two files of one import is an edit, though nobody knows in which of them.
	twins := sameImport(a, b)
	markDoubtful := func(key string) {
		if a.Edited[key] != nil || b.Edited[key] != nil {
			return
		}
		for _, v := range []*version{a, b} {
			if v.doubtful() {
				v.mark(key, time.Time{})
			}
		}
	}
	if twins && a.Title != b.Title {
		markDoubtful(titleKey)
	}
	inB := positions(b.Messages)
	for i := range a.Messages {
		m := &a.Messages[i]
		j, found := inB[m.ID]
		if !found {
			continue
		}
		other := &b.Messages[j]
		reworded := m.Text() != other.Text() && m.Text() != "" && other.Text() != "" &&
			!cutShort(a, m, b, other) && !cutShort(b, other, a, m)
		if (reworded || twins && identity.MessageFingerprint(m) != identity.MessageFingerprint(other)) && !changedByPam(m, other) {
			markDoubtful(a.key(m.ID))
		}
	}
	for _, pair := range [][2]*version{{a, b}, {b, a}} {
		for _, m := range onlyIn(pair[0], pair[1]) {
			if key := a.key(m.ID); twins && pair[1].Edited[key] == nil {
				pair[1].mark(key, time.Time{})
			}
		}
	}
}

// changedByPam reports whether one of two messages is from a purged bundle or an exported copy.
func changedByPam(a, b *schemas.Message) bool {
	return a.ProviderMessageID != b.ProviderMessageID || countWithheld(a) != countWithheld(b)
}

func countWithheld(m *schemas.Message) int {
	text, _ := json.Marshal(m) // What was read can be written.
	return bytes.Count(text, []byte(Withheld))
}

// cutShort reports whether a message is an answer that was still being written, and went on in a newer version.
// Without a seal, one that ends with a sentence is taken to be finished, since the person may have removed the rest.
func cutShort(v *version, m *schemas.Message, newer *version, later *schemas.Message) bool {
	text := m.Text()
	return lastChange(newer.Conversation).Compare(lastChange(v.Conversation)) > 0 && m.Role == schemas.RoleAssistant &&
		len(m.ChildrenIDs) == 0 && strings.HasPrefix(later.Text(), text) &&
		(!v.doubtful() || strings.TrimRight(strings.TrimSpace(text), ".!?。！？") == strings.TrimSpace(text))
}

// sameImport reports whether two versions without a seal were once one file. A merge used to copy one
// input's import_metadata, so they must also lack nothing of each other that a thinner export would.
func sameImport(a, b *version) bool {
	lacksOnlyTurns := func(v, fuller *version) bool {
		lacking := onlyIn(fuller, v)
		if len(lacking) == 0 {
			return true
		}
		branch := positions(Branch(fuller.Conversation))
		return !slices.ContainsFunc(lacking, func(m schemas.Message) bool {
			_, seen := branch[m.ID]
			return !seen || !m.Visible()
		})
	}
	return a.Seal == "" && b.Seal == "" && a.ImportMetadata.ImportedAt != "" && a.ImportMetadata == b.ImportMetadata &&
		a.Temporal == b.Temporal && lacksOnlyTurns(a, b) && lacksOnlyTurns(b, a)
}

func onlyIn(v, other *version) []schemas.Message {
	position := positions(other.Messages)
	return slices.DeleteFunc(slices.Clone(v.Messages), func(m schemas.Message) bool {
		_, shared := position[m.ID]
		return shared
	})
}

// commonMessage returns a message with only what both versions of it have.
func commonMessage(a, b schemas.Message) schemas.Message {
	if compareTexts(b.Text(), a.Text()) < 0 {
		a, b = b, a
	}
	if a.Content != nil {
		content, words := *a.Content, wordsOf(b.Text())
		content.Text = words.keepIn(content.Text)
		var otherParts []schemas.Part
		if b.Content != nil {
			otherParts = b.Content.Parts
		}
		content.Parts = slices.DeleteFunc(slices.Clone(content.Parts), func(part schemas.Part) bool {
			return part.Text == "" && !slices.Contains(otherParts, part)
		})
		for i := range content.Parts {
			content.Parts[i].Text = words.keepIn(content.Parts[i].Text)
		}
		a.Content = &content
	}
	a.Attachments = inBoth(a.Attachments, b.Attachments, func(x schemas.Attachment) string { return x.Type + x.Name })
	a.Citations = inBoth(a.Citations, b.Citations, func(c schemas.Citation) schemas.Citation { return c })
	a.ToolCalls = inBoth(a.ToolCalls, b.ToolCalls, func(call schemas.ToolCall) identity.Fingerprint {
		return identity.MessageFingerprint(&schemas.Message{ToolCalls: []schemas.ToolCall{call}})
	})
	a.RawMetadata = commonMembers(a.RawMetadata, b.RawMetadata)
	return a
}

func inBoth[T any, K comparable](a, b []T, key func(T) K) []T {
	return slices.DeleteFunc(slices.Clone(a), func(x T) bool { return !slices.ContainsFunc(b, func(y T) bool { return key(x) == key(y) }) })
}

// commonMembers returns the members that have the same words in two JSON objects.
func commonMembers(a, b []byte) []byte {
	type words struct {
		name string
		sum  identity.Fingerprint
	}
	inA, _ := jsonedit.Parse(a)
	inB, _ := jsonedit.Parse(b)
	common := inBoth(inA, inB, func(member jsonedit.Member) words {
		w := words{name: member.Name}
		w.sum.AddJSON(member.Value)
		return w
	})
	if len(common) == 0 {
		return nil
	}
	return jsonedit.Object(common).JSON()
}

func commonText(a, b string) string {
	if compareTexts(b, a) < 0 {
		a, b = b, a
	}
	return wordsOf(b).keepIn(a)
}

// compareTexts puts first the text that loses less by keeping only the other's words.
func compareTexts(a, b string) int {
	return cmp.Or(cmp.Compare(len(identity.Words(a)), len(identity.Words(b))), cmp.Compare(a, b))
}

// A wordCount says how often a text has each word.
type wordCount map[string]int

func wordsOf(text string) wordCount {
	count := wordCount{}
	for _, word := range identity.Words(text) {
		count[word.Key]++
	}
	return count
}

// keepIn uses up the words on a text, and puts "[removed]" for each run of other words.
func (count wordCount) keepIn(text string) string {
	var out strings.Builder
	done, inRun := 0, false
	for _, word := range identity.Words(text) {
		switch gap := text[done:word.Start]; {
		case count[word.Key] > 0:
			count[word.Key]--
			out.WriteString(text[done:word.End])
			inRun = false
		case !inRun:
			out.WriteString(gap + "[removed]")
			inRun = true
		}
		done = word.End
	}
	return strings.ReplaceAll(out.String()+text[done:], "[[removed]]", "[removed]")
}
