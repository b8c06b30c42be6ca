package share

import (
	"bytes"
	"context"
	"encoding/json"
	"iter"
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode"

	jsonv2 "github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/uuid"

	"github.com/pam/pam/bundle"
	"github.com/pam/pam/internal/conversation/thread"
	"github.com/pam/pam/internal/cores"
	"github.com/pam/pam/internal/jsonedit"
	"github.com/pam/pam/internal/memo"
	"github.com/pam/pam/internal/text/textenc"
	"github.com/pam/pam/schemas"
)

// A stripper removes the fields that hold a platform's id, and puts an alias wherever else one turns up.
type stripper struct{ *knownIDs }

// rename replaces those of a bundle's own ids that are, or contain, a platform's.
func (s *stripper) rename(ids ...*string) {
	for _, id := range ids {
		if s.all[*id] || s.inLabel(*id) != *id {
			*id = s.alias(*id)
		}
	}
}

func (s *stripper) texts(texts ...*string) {
	for _, text := range texts {
		*text = s.inText(*text)
	}
}

func (s *stripper) tags(tags []string) []string {
	tags = slices.Clone(tags)
	for i := range tags {
		s.texts(&tags[i])
	}
	return tags
}

// store leaves the index alone, which is made from stripped conversations.
func (s *stripper) store(store *schemas.Store) {
	s.rename(&store.Owner.ID)
	if s.inText(store.Owner.DID) != store.Owner.DID {
		store.Owner.DID = ""
	}
	for i := range store.Memories {
		s.memory(&store.Memories[i])
	}
	for i := range store.Relations {
		r := &store.Relations[i]
		s.rename(&r.ID, &r.From, &r.To)
	}
}

func (s *stripper) memory(m *schemas.Memory) {
	m.Provenance.PlatformUserID = ""
	s.rename(&m.ID, &m.Temporal.SupersededBy, &m.EmbeddingRef, &m.Provenance.ConversationRef, &m.Provenance.MessageRef)
	s.texts(&m.Summary, &m.Metadata.Attribute, &m.Metadata.Value, &m.Metadata.Subject, &m.Metadata.Domain)
	m.Tags = s.tags(m.Tags)
	m.Metadata.Project = s.inLabel(m.Metadata.Project)
	if content := s.inText(m.Content); content != m.Content {
		m.Content = content
		m.ContentHash = schemas.ContentHash(content)
		m.Metadata.ImportedHash = ""
	}
	if m.Access != nil {
		access := *m.Access
		access.SharedWith = slices.Clone(access.SharedWith)
		m.Access = &access
		for i := range access.SharedWith {
			s.rename(&access.SharedWith[i].Entity)
		}
	}
	extra := map[string]json.RawMessage{}
	for key, value := range m.Metadata.Extra {
		if !namesID(key) {
			extra[s.inText(key)] = s.raw(value, true)
		}
	}
	// A memory that stays as it was read is written without being encoded.
	if !maps.EqualFunc(m.Metadata.Extra, extra, isCompactedTo) {
		m.Metadata.Extra = extra
	}
}

func isCompactedTo(value, compact json.RawMessage) bool {
	text := jsontext.Value(bytes.Clone(value))
	return text.Compact() == nil && bytes.Equal(text, compact)
}

func (s *stripper) conversation(c *schemas.Conversation) {
	thread.Amend(c, func() bool {
		s.envelope(c)
		for i := range c.Messages {
			s.message(&c.Messages[i])
		}
		return true
	})
}

// envelope strips all of a conversation but its messages.
func (s *stripper) envelope(c *schemas.Conversation) {
	c.Provider.ConversationID, c.Provider.AccountID = "", ""
	c.ImportMetadata.SourceFile, c.ImportMetadata.SourceChecksum = "", ""
	s.rename(&c.ID)
	s.texts(&c.Title, &c.SystemInstruction)
	c.Tags = s.tags(c.Tags)
	for i := range c.Participants {
		c.Participants[i].ProviderID = ""
		c.Participants[i].Name = s.inLabel(c.Participants[i].Name)
	}
	current, project := thread.Current(c), s.inLabel(thread.Project(c))
	s.rename(&current)
	c.RawMetadata = s.raw(c.RawMetadata, true)
	for _, ours := range [][2]string{{"project", project}, {thread.CurrentKey, current}} {
		if key, value := ours[0], ours[1]; value != "" {
			c.RawMetadata = jsonedit.Append(jsonedit.Without(c.RawMetadata, key), key, jsonedit.String(value))
		}
	}
}

func (s *stripper) message(m *schemas.Message) {
	m.ProviderMessageID = ""
	m.RawMetadata = s.raw(m.RawMetadata, true)
	s.rename(&m.ID, &m.ParentID)
	for i := range m.ChildrenIDs {
		s.rename(&m.ChildrenIDs[i])
	}
	if m.Content != nil {
		s.texts(&m.Content.Text)
		for i := range m.Content.Parts {
			s.texts(&m.Content.Parts[i].Text)
		}
	}
	for i := range m.Attachments {
		attachment := &m.Attachments[i]
		attachment.ProviderID = ""
		attachment.Name = s.inLabel(attachment.Name)
	}
	for i := range m.Citations {
		citation := &m.Citations[i]
		s.texts(&citation.Title, &citation.URL, &citation.Snippet)
	}
	for i := range m.ToolCalls {
		call := &m.ToolCalls[i]
		call.ID = ""
		call.Input = s.raw(call.Input, false)
		s.texts(&call.Name, &call.Output)
	}
}

// raw replaces the ids in a JSON value. With dropMembers, a member that is named as one goes altogether.
func (s *stripper) raw(value []byte, dropMembers bool) []byte {
	switch jsontext.Value(value).Kind() {
	case '{':
		members, _ := jsonedit.Parse(value)
		var kept jsonedit.Object
		for _, member := range members {
			if !dropMembers || !namesID(member.Name) {
				kept = append(kept, jsonedit.Member{Name: s.inText(member.Name), Value: s.raw(member.Value, dropMembers)})
			}
		}
		return kept.JSON()
	case '[':
		var kept [][]byte
		for _, element := range elements(value) {
			kept = append(kept, s.raw(element, dropMembers))
		}
		return slices.Concat([]byte("["), bytes.Join(kept, []byte(",")), []byte("]"))
	case '0':
		if number := string(value); s.all[number] && isDistinct(number) {
			return jsonedit.String(s.alias(number))
		}
	case '"':
		text, replace := jsonedit.Unquote(value), s.inLabel
		if hasSpace(text) {
			replace = s.inText
		}
		if replaced := replace(text); replaced != text {
			return jsonedit.String(replaced)
		}
	}
	return value
}

const (
	// codeLength is the least at which an id is looked for in names and addresses.
	codeLength = 2
	// distinctLength is the least at which an id is looked for in prose.
	distinctLength = 8
	// uniqueLength is the least at which it is looked for inside a longer word.
	uniqueLength = 16
	uuidLength   = 36
)

// knownIDs are the platforms' identifiers that a bundle holds.
type knownIDs struct {
	all map[string]bool
	// lengths has those of the ids that can be searched for, ascending, by their first two bytes.
	lengths [1 << 16][]int
	// salt is never written, so that no alias can be traced back.
	salt uuid.UUID
}

func newKnownIDs() *knownIDs { return &knownIDs{all: map[string]bool{}, salt: uuid.New()} }

func bucket(text string) int { return int(text[0])<<8 | int(text[1]) }

func (k *knownIDs) add(ids ...string) {
	for _, id := range ids {
		if id == "" || k.all[id] {
			continue
		}
		k.all[id] = true
		if len(id) < codeLength {
			continue
		}
		lengths := &k.lengths[bucket(id)]
		if i, found := slices.BinarySearch(*lengths, len(id)); !found {
			*lengths = slices.Insert(*lengths, i, len(id))
		}
		if _, bare, found := strings.Cut(id, "://"); found {
			k.add(bare)
		}
	}
}

// alias is what stands for an id throughout one copy.
func (k *knownIDs) alias(id string) string { return uuid.NewSHA1(k.salt, []byte(id)).String() }

// inText replaces the ids that cannot be mistaken for words.
func (k *knownIDs) inText(text string) string { return k.replace(text, distinctLength, isDistinct) }

// inLabel also replaces short ones such as "w1", for names and addresses.
func (k *knownIDs) inLabel(text string) string { return k.replace(text, codeLength, isCode) }

// replace looks for the wanted ids, which have no space and at least so many bytes.
func (k *knownIDs) replace(text string, least int, wanted func(id string) bool) string {
	var out strings.Builder
	done := 0
	for start, end := range longWords(text, least) {
		for i := start; i+least <= end; i++ {
			if id := text[i:min(i+uuidLength, end)]; isDerived(id) && !k.all[id] {
				i += uuidLength - 1 // A short id may happen to be a group of one of our own.
			} else if id := k.longestAt(text, i, end, wanted); id != "" {
				out.WriteString(text[done:i] + k.alias(id))
				done = i + len(id)
				i = done - 1
			}
		}
	}
	if done == 0 {
		return text
	}
	return out.String() + text[done:]
}

// longWords yields the start and end of each run of at least so many bytes between spaces. Most of prose is in none.
func longWords(text string, least int) iter.Seq2[int, int] {
	return func(yield func(start, end int) bool) {
		for start := 0; start+least <= len(text); {
			if space := strings.LastIndexByte(text[start:start+least], ' '); space >= 0 {
				start += space + 1
				continue
			}
			word, _, _ := strings.Cut(text[start:], " ")
			if !yield(start, start+len(word)) {
				return
			}
			start += len(word)
		}
	}
}

// longestAt returns the longest wanted id that begins at start and does not pass the end of the word, or "".
func (k *knownIDs) longestAt(text string, start, wordEnd int, wanted func(id string) bool) string {
	for _, length := range slices.Backward(k.lengths[bucket(text[start:])]) {
		end := start + length
		if end > wordEnd || length < uniqueLength && !standsAlone(text, start, end) {
			continue
		}
		if id := text[start:end]; k.all[id] && wanted(id) {
			return id
		}
	}
	return ""
}

func standsAlone(text string, start, end int) bool {
	inWord := func(i int) bool {
		return i >= 0 && i < len(text) && text[i] < unicode.MaxASCII && (unicode.IsLetter(rune(text[i])) || unicode.IsDigit(rune(text[i])))
	}
	afterEscape := start >= 3 && text[start-3] == '%'
	return (afterEscape || !inWord(start-1)) && !inWord(end)
}

func hasSpace(text string) bool { return strings.ContainsFunc(text, unicode.IsSpace) }

// isDistinct reports whether an id is unlike any word, date or everyday number.
func isDistinct(id string) bool {
	if len(id) < distinctLength || hasSpace(id) {
		return false
	}
	if _, err := schemas.Timestamp(id).Time(); err == nil {
		return false
	}
	return strings.ContainsFunc(id, unicode.IsDigit) || len(id) >= uniqueLength && id[1:] != strings.ToLower(id[1:]) ||
		uuid.Validate(id) == nil
}

// isCode reports whether an id is more than a plain word or a small number.
func isCode(id string) bool {
	return isDistinct(id) || !hasSpace(id) && strings.ContainsFunc(id, unicode.IsLetter) && strings.ContainsAny(id, "0123456789-_")
}

// isDerived reports whether an id is a name-based UUID, as pam's own are.
func isDerived(id string) bool {
	const versionAt = 14
	return len(id) == uuidLength && id[versionAt] == '5' && uuid.Validate(id) == nil && id == strings.ToLower(id)
}

var (
	idKey = regexp.MustCompile(`(?i:(^|[^a-z])(o?id|[ug]uid|pointer)s?|^(user|account|chat|message|conversation)ids?|` +
		`^source_?file(name)?)$|[a-z0-9](Id|ID|Uuid|UUID)s?$`)
	// idShape is a UUID, or an id of the kind that OpenAI and Anthropic give to files, people and calls.
	idShape = regexp.MustCompile(`[0-9a-fA-F]{8}(-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}|\b(file|user|org|msg|call|toolu)[-_][0-9A-Za-z]{20,}`)
	// platformURL tells a platform's own addresses from the pages that it cites.
	platformURL = regexp.MustCompile(`^https?://([^/]*\.)?(openai|chatgpt|oaiusercontent|claude|anthropic|grok|x|` +
		`google|googleusercontent|microsoft|deepseek|mistral|perplexity)\.(com|ai)/`)
)

// namesID reports whether a member of this name holds an identifier. A model's is public.
// Every message has the same few names, so the answers are kept.
var namesID = memo.OfText(func(key string) bool {
	return idKey.MatchString(key) && !strings.Contains(strings.ToLower(key), "model")
})

// survey gathers the ids of the whole bundle, since what leaves may mention what does not.
func survey(ctx context.Context, b *bundle.Bundle, store *schemas.Store) (*knownIDs, error) {
	k := newKnownIDs()
	for i := range store.Memories {
		k.add(idsOfMemory(&store.Memories[i])...)
	}
	read := func(entry schemas.IndexEntry) (idList, error) { return idsOfConversation(b, entry), ctx.Err() }
	for ids, err := range cores.InOrder(slices.Values(store.Conversations), read) {
		if err != nil {
			return nil, err
		}
		k.add(ids...)
	}
	return k, nil
}

// An idList has the ids that were found in one memory or conversation.
type idList []string

func (l *idList) add(ids ...string) { *l = append(*l, ids...) }

func idsOfMemory(m *schemas.Memory) (found idList) {
	found.add(m.Provenance.PlatformUserID)
	found.addForeign(m.Provenance.ConversationRef, m.Provenance.MessageRef)
	found.addShaped(m.Metadata.Project)
	for key, value := range m.Metadata.Extra {
		found.addFrom(value, namesID(key))
	}
	return found
}

// A surveyed is a conversation without its messages' content, which is most of the cost of decoding.
type surveyed struct {
	schemas.Conversation
	Messages []struct {
		ID                string               `json:"id"`
		ProviderMessageID string               `json:"provider_message_id"`
		Attachments       []schemas.Attachment `json:"attachments"`
		ToolCalls         []schemas.ToolCall   `json:"tool_calls"`
		RawMetadata       json.RawMessage      `json:"raw_metadata"`
	} `json:"messages"`
}

// idsOfConversation finds none in one that cannot be read. That is reported later, if it was to leave.
func idsOfConversation(b *bundle.Bundle, entry schemas.IndexEntry) (found idList) {
	var c surveyed
	text, err := b.ReadFile(entry.File())
	if err != nil || jsonv2.Unmarshal(textenc.Unmarked(text), &c) != nil {
		return nil
	}
	found.add(c.Provider.ConversationID, c.Provider.AccountID)
	found.addForeign(c.ID)
	found.addFrom(jsonedit.Without(c.RawMetadata, thread.CurrentKey), false)
	for _, participant := range c.Participants {
		found.add(participant.ProviderID)
	}
	for _, m := range c.Messages {
		found.add(m.ProviderMessageID)
		found.addForeign(m.ID)
		found.addFrom(m.RawMetadata, false)
		for _, attachment := range m.Attachments {
			found.add(attachment.ProviderID)
		}
		for _, call := range m.ToolCalls {
			found.add(call.ID)
			found.addFrom(call.Input, false)
			found.addFrom(jsonedit.String(call.Output), false)
		}
	}
	return found
}

// addForeign takes ids that another tool may have copied from the platform without saying so.
func (l *idList) addForeign(ids ...string) {
	for _, id := range ids {
		if len(id) >= uniqueLength && !isDerived(id) && isDistinct(id) {
			l.add(id)
		}
	}
}

// addFrom takes the ids in a JSON value. IsID says that the name of its member makes it one.
func (l *idList) addFrom(value []byte, isID bool) {
	switch jsontext.Value(value).Kind() {
	case '{':
		members, _ := jsonedit.Parse(value)
		for _, member := range members {
			l.addShaped(member.Name)
			l.addFrom(member.Value, namesID(member.Name))
		}
	case '[':
		for _, element := range elements(value) {
			l.addFrom(element, isID)
		}
	case '0':
		if isID && len(value) >= distinctLength {
			l.add(string(value))
		}
	case '"':
		text := jsonedit.Unquote(value)
		if nested := jsontext.Value(text); (nested.Kind() == '{' || nested.Kind() == '[') && nested.IsValid() {
			l.addFrom(nested, isID)
		} else if isID {
			l.add(text)
		} else if !hasSpace(text) {
			l.addShaped(text)
		}
	}
}

// addShaped takes what is an id by its look.
func (l *idList) addShaped(text string) {
	if len(text) < uniqueLength || !strings.ContainsAny(text, "-_") || strings.HasPrefix(text, "http") && !platformURL.MatchString(text) {
		return
	}
	for _, id := range idShape.FindAllString(text, -1) {
		if !isDerived(id) {
			l.add(id)
		}
	}
}

// elements splits an array of a document that has been decoded, and so is well-formed.
func elements(array []byte) (list []json.RawMessage) {
	_ = json.Unmarshal(array, &list)
	return list
}
