// Package hiddencopy removes a memory's text from the parts of a conversation
// that the person never saw: tool calls, injected context, thinking and raw metadata.
package hiddencopy

import (
	"encoding/json"
	"slices"
	"strings"
	"sync"

	"github.com/pam/pam/internal/canon"
	"github.com/pam/pam/internal/conversation/thread"
	"github.com/pam/pam/internal/identity"
	"github.com/pam/pam/internal/jsonedit"
	"github.com/pam/pam/internal/wording/secrets"
	"github.com/pam/pam/schemas"
)

// Mark stands where a copy was.
const Mark = thread.Withheld

// A Set holds the memories to remove. Its zero value is empty.
type Set struct {
	count   int
	phrases phrases
	// hashes stand for wordings that were edited or erased, and are known in no other way.
	hashes identity.KeySet[bool]
	// redacted is whether a memory may have lost a secret that its copies still have.
	redacted bool
	// fields stand for attributes' values, which are copies only under a name of that attribute.
	fields identity.KeySet[bool]
}

// Add includes a memory: its text, its summary, its attribute's value and the
// text that it was imported with. A purged one is found by its hashes.
func (s *Set) Add(m *schemas.Memory) {
	s.count++
	record, purged := identity.TombstoneOf(m)
	s.redacted = s.redacted || purged || strings.Contains(m.Content, secrets.Mark)
	if !purged {
		record.Hashes, record.Fields = identity.FormerHashes(m), identity.FieldKeys(m)
		for _, text := range identity.Wordings(m) {
			s.phrases.add(text)
		}
	}
	for _, t := range record.All() {
		for _, phrase := range t.Phrases {
			s.phrases.addHashed(phrase, t.Salt)
		}
		for _, hash := range t.Hashes {
			s.hashes.Add(t.Salt, hash, true)
		}
		for _, key := range t.Fields {
			s.fields.Add(t.Salt, key, true)
		}
	}
}

// AddText includes a text that is a copy wherever it stands.
func (s *Set) AddText(text string) { s.phrases.add(text) }

// AddFormerText includes only the text that a memory was imported with, if the person has replaced it.
func (s *Set) AddFormerText(m *schemas.Memory) {
	if identity.FormerHashes(m) != nil {
		s.Add(&schemas.Memory{Metadata: schemas.Metadata{ImportedHash: m.Metadata.ImportedHash}})
	}
}

// Len returns how many memories were added.
func (s *Set) Len() int { return s.count }

// Scrub removes the hidden copies from a conversation, and returns how many there were.
func (s *Set) Scrub(c *schemas.Conversation) (removed int) {
	if s.count == 0 {
		return 0
	}
	thread.Amend(c, func() bool {
		removed = s.search(c, true)
		return removed > 0
	})
	return removed
}

// MayBeIn is false if [Set.Scrub] would find nothing. It changes nothing, and so spares renewing the conversation's seal.
func (s *Set) MayBeIn(c *schemas.Conversation) bool { return s.count > 0 && s.search(c, false) > 0 }

// search counts the hidden copies in a conversation, and removes them if asked to.
func (s *Set) search(c *schemas.Conversation, remove bool) (found int) {
	text := func(text *string) {
		if scrubbed := s.text(*text, &found); remove {
			*text = scrubbed
		}
	}
	// Most of a message's metadata is that of every other, and need be searched only once.
	clean := map[[2]string]bool{}
	field := func(key, value string) string {
		if clean[[2]string{key, value}] {
			return value
		}
		before := found
		scrubbed := s.field(key, value, &found)
		clean[[2]string{key, value}] = found == before
		return scrubbed
	}
	raw := func(value *json.RawMessage, change func(key, value string) string) {
		if scrubbed := jsonedit.MapStrings(*value, change); remove {
			*value = scrubbed
		}
	}
	text(&c.SystemInstruction)
	project, current := thread.Project(c), thread.Current(c)
	raw(&c.RawMetadata, func(key, value string) string {
		// A memory may be no more than its project's name, which must go on confining the conversation.
		if key == "project" && value == project || key == thread.CurrentKey && value == current {
			return value
		}
		return field(key, value)
	})
	for i := range c.Messages {
		m := &c.Messages[i]
		raw(&m.RawMetadata, field)
		for j := range m.ToolCalls {
			raw(&m.ToolCalls[j].Input, field)
			text(&m.ToolCalls[j].Output)
		}
		for j := range m.Citations {
			text(&m.Citations[j].Title)
			text(&m.Citations[j].Snippet)
		}
		if m.Content != nil && !m.Visible() {
			text(&m.Content.Text)
			for j := range m.Content.Parts {
				text(&m.Content.Parts[j].Text)
			}
		}
	}
	return found
}

// ScrubJSON removes the copies from every string in a JSON value.
func (s *Set) ScrubJSON(value []byte) []byte { return s.json(value, new(int)) }

// ScrubText removes the copies from a text.
func (s *Set) ScrubText(text string) string { return s.text(text, new(int)) }

// ScrubField is ScrubText for the value of a JSON member of that name.
func (s *Set) ScrubField(name, text string) string { return s.field(name, text, new(int)) }

// In reports whether a text holds a copy.
func (s *Set) In(text string) bool {
	return (s.count > 0 || s.phrases.next != nil) && s.ScrubText(text) != text
}

// InVerbatim is [Set.In] for memories of which it is known that none has lost a secret, and is much faster.
func (s *Set) InVerbatim(text string) bool { return s.literal(text, new(int)) != text }

// MayHaveLostSecret reports whether a memory may have had a secret removed that its copies still have.
func MayHaveLostSecret(m *schemas.Memory) bool {
	_, purged := identity.TombstoneOf(m)
	return purged || identity.FormerHashes(m) != nil || strings.Contains(m.Content+m.Summary+m.Metadata.Value, secrets.Mark)
}

// FormerText returns the text that an edited memory was imported with, if the message that it came from still has it.
func FormerText(m *schemas.Memory, from *schemas.Conversation) (former string) {
	look := func(_, text string) string {
		for _, statement := range identity.Pieces(text) {
			if schemas.ContentHash(statement) == m.Metadata.ImportedHash {
				former = statement
			}
		}
		return text
	}
	for i := range from.Messages {
		if source := &from.Messages[i]; source.ID == m.Provenance.MessageRef {
			look("", source.Text())
			jsonedit.MapStrings(source.RawMetadata, look)
			for _, call := range source.ToolCalls {
				jsonedit.MapStrings(call.Input, look)
				look("", call.Output)
			}
		}
	}
	return former
}

func (s *Set) json(value []byte, removed *int) []byte {
	return jsonedit.MapStrings(value, func(key, text string) string { return s.field(key, text, removed) })
}

func (s *Set) field(name, text string, removed *int) string {
	// In JSON, a bare "name" or "role" is far more often a tool's or a message's than the person's.
	if name != "name" && name != "role" && s.isValue(name, text) {
		*removed++
		return Mark
	}
	return s.text(text, removed)
}

// isValue reports whether a label names an attribute, and a text is the value to remove.
func (s *Set) isValue(label, text string) bool {
	const longestLabel, longestValue = 60, 200 // A longer value is found as a phrase.
	if s.fields.Empty() || label == "" || text == Mark || len(label) > longestLabel || len(text) > longestValue {
		return false
	}
	// ChatGPT's settings are "role_user_message" and the like.
	return s.fields.Has(identity.FieldKey(strings.TrimSuffix(label, "_user_message"), text))
}

// labelled removes the values from lines such as "- Birthday: 1990-01-31".
func (s *Set) labelled(text string, removed *int) string {
	if s.fields.Empty() || !strings.Contains(text, ":") {
		return text
	}
	lines := strings.SplitAfter(text, "\n")
	for i, line := range lines {
		label, rest, _ := strings.Cut(line, ":")
		if value := strings.Trim(rest, " \t\r\n*\"',"); value != "" && s.isValue(label, value) {
			lines[i] = label + ":" + strings.Replace(rest, value, Mark, 1)
			*removed++
		}
	}
	return strings.Join(lines, "")
}

func (s *Set) text(text string, removed *int) string {
	text = s.literal(text, removed)
	if !s.redacted {
		return text
	}
	if redacted := secrets.Redact(text); redacted != text {
		if scrubbed := s.literal(redacted, removed); scrubbed != redacted {
			return scrubbed
		}
	}
	return text
}

// literal removes the copies that have a memory's very words.
func (s *Set) literal(text string, removed *int) string {
	// Tools pass JSON inside strings, where escapes would hide the words.
	if strings.HasPrefix(text, "{") || strings.HasPrefix(text, "[") {
		text = string(s.json([]byte(text), removed))
	}
	return s.labelled(s.phrases.replace(s.hashed(text, removed), removed), removed)
}

// hashed removes the statements that are known only by their content hashes.
func (s *Set) hashed(text string, removed *int) string {
	if s.hashes.Empty() {
		return text
	}
	room := scratches.Get().(*scratch)
	defer scratches.Put(room)
	for _, statement := range identity.Pieces(text) {
		// This is [schemas.ContentHash] without its table, from which the messages would crowd out the memories.
		room.normal = canon.AppendNormalized(room.normal[:0], statement)
		if s.hashes.Has(canon.Digest(room.normal)) && strings.Contains(text, statement) {
			text = strings.ReplaceAll(text, statement, Mark)
			*removed++
		}
	}
	return text
}

// phrases finds any number of texts in one pass, as runs of words: whatever
// their case, and whatever spaces and punctuation stand between them.
type phrases struct {
	next map[step]int // a trie, whose root is node 0
	ends map[int]bool

	// hashed are the phrases that are known only by their hashes, the shortest first.
	hashed []sameLength
}

type step struct {
	node int
	word string
}

func (p *phrases) add(text string) {
	if p.next == nil {
		p.next, p.ends = map[step]int{}, map[int]bool{}
	}
	node := 0
	for _, w := range identity.Words(text) {
		to, known := p.next[step{node, w.Key}]
		if !known {
			to = len(p.next) + 1
			p.next[step{node, w.Key}] = to
		}
		node = to
	}
	p.ends[node] = true
}

// scratches keep a search from allocating, since a purge splits every message into words.
var scratches = sync.Pool{New: func() any { return new(scratch) }}

type scratch struct {
	words  []identity.Word
	sums   identity.Sketches
	normal []byte
}

// replace puts Mark in place of each phrase, and of each run of overlapping ones.
func (p *phrases) replace(text string, count *int) string {
	if len(p.next)+len(p.hashed) == 0 {
		return text
	}
	// This is the one letter that has another key once it is in lower case, as it is in a memory's wordings.
	if strings.Contains(text, "İ") {
		text = p.replaceRuns(text, appendLoweredWords, count)
	}
	return p.replaceRuns(text, identity.AppendWords, count)
}

// appendLoweredWords is [identity.AppendWords] with the keys that the words have in lower case.
func appendLoweredWords(words []identity.Word, text string) []identity.Word {
	for _, w := range identity.Words(text) {
		if written := text[w.Start:w.End]; strings.Contains(written, "İ") {
			w.Key = identity.Words(canon.Lower(written))[0].Key
		}
		words = append(words, w)
	}
	return words
}

// replaceRuns is replace for one way of splitting a text into words.
func (p *phrases) replaceRuns(text string, split func([]identity.Word, string) []identity.Word, count *int) string {
	var out strings.Builder
	room := scratches.Get().(*scratch)
	defer scratches.Put(room)
	room.words = split(room.words[:0], text)
	if len(p.hashed) > 0 {
		room.sums = room.sums.Of(room.words)
	}
	if p.next == nil && !p.hasSketch(room.sums, len(room.words)) {
		return text
	}
	done, all := 0, room.words
	for i := range all {
		end := max(p.longest(all[i:]), p.longestHashed(all, room.sums, i))
		if end <= done {
			continue
		}
		first := all[i]
		if isMark := end == first.End && first.Start > 0 && strings.HasPrefix(text[first.Start-1:], Mark); isMark {
			continue
		}
		if first.Start >= done {
			out.WriteString(text[done:first.Start] + Mark)
			*count++
		}
		done = end
	}
	if done == 0 {
		return text
	}
	return out.String() + text[done:]
}

// longest returns where the longest phrase that begins the words ends, or 0.
func (p *phrases) longest(words []identity.Word) (end int) {
	if p.next == nil {
		return 0
	}
	node := 0
	for _, w := range words {
		node = p.next[step{node, w.Key}]
		if node == 0 {
			break
		}
		if p.ends[node] {
			end = w.End
		}
	}
	return end
}

// A sameLength has the hashed phrases of so many words, which share the sum of each run that is tried.
type sameLength struct {
	words   int
	phrases []hashedPhrase
}

type hashedPhrase struct {
	sketcher identity.Sketcher
	sketch   uint16
	salt     identity.Salt
	hash     string
}

func (p *phrases) addHashed(phrase identity.Phrase, salt identity.Salt) {
	if phrase.Words <= 0 {
		return
	}
	i, known := slices.BinarySearchFunc(p.hashed, phrase.Words, func(group sameLength, words int) int { return group.words - words })
	if !known {
		p.hashed = slices.Insert(p.hashed, i, sameLength{words: phrase.Words})
	}
	p.hashed[i].phrases = append(p.hashed[i].phrases, hashedPhrase{salt.Sketcher(), phrase.Sketch, salt, phrase.Hash})
}

// hasSketch reports whether any run of so many words has the sketch of a hashed phrase. Nearly no text has.
func (p *phrases) hasSketch(sums identity.Sketches, words int) bool {
	for _, group := range p.hashed {
		for _, h := range group.phrases {
			for i := range words - group.words + 1 {
				if h.sketcher.Sketch(sums.Run(i, group.words)) == h.sketch {
					return true
				}
			}
		}
	}
	return false
}

// longestHashed returns where the longest hashed phrase that begins at all[i] ends, or 0.
func (p *phrases) longestHashed(all []identity.Word, sums identity.Sketches, i int) (end int) {
	for _, group := range p.hashed {
		if group.words > len(all)-i {
			break
		}
		run, sum := all[i:i+group.words], sums.Run(i, group.words)
		for j := range group.phrases {
			if h := &group.phrases[j]; h.sketcher.Sketch(sum) == h.sketch && h.salt.Hash(identity.PhraseHash(run)) == h.hash {
				end = run[len(run)-1].End
			}
		}
	}
	return end
}
