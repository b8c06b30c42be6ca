package thread

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/pam/pam/internal/identity"
	"github.com/pam/pam/internal/jsonedit"
	"github.com/pam/pam/schemas"
)

// RecordKey is the key in a conversation's raw_metadata under which hand edits are noticed and recorded.
const RecordKey = "pam_edits"

// A record knows a conversation's pieces by key: a message by its [identity.MessageKey], and a field by its name.
type record struct {
	// Seal has "key:fingerprint" for each piece as pam last wrote it. Earlier releases wrote none.
	Seal string `json:"seal,omitzero"`
	// Late says that the conversation was once without a seal, and so may have edits that nobody noticed.
	Late bool `json:"late,omitzero"`
	// Edited has the times at which each piece was edited. A message that is listed here and is absent was deleted.
	Edited map[string][]schemas.Timestamp `json:"edited,omitempty"`
	// Cut says that messages up to this time were deleted, and that nobody knows which.
	Cut schemas.Timestamp `json:"cut,omitzero"`
	// Mended has the sum that each message had before a newer importer corrected or removed it.
	Mended map[string]string `json:"mended,omitempty"`
	// Aliases gives the stored id of each message to which a newer importer gives another.
	Aliases map[string]string `json:"aliases,omitempty"`
	// Behind says that some messages are still as an older importer made them, since no export has had them again.
	Behind bool `json:"behind,omitzero"`
}

const titleKey, instructionKey, rawKey = "title", "system_instruction", "raw_metadata"

// A version is a conversation with its record taken out, so that nothing that reads or joins raw metadata meets it.
type version struct {
	*schemas.Conversation
	record
	// intact is whether it is just as its seal says. A step that may alter it without reporting a change must clear this.
	intact bool
}

func open(c *schemas.Conversation) *version {
	v := &version{Conversation: c}
	if raw, _ := jsonedit.Parse(c.RawMetadata); raw.Get(RecordKey) != nil {
		_ = json.Unmarshal(raw.Get(RecordKey), &v.record) // What is left of a damaged record still counts.
		c.RawMetadata = jsonedit.Without(c.RawMetadata, RecordKey)
	}
	if v.Edited == nil {
		v.Edited = map[string][]schemas.Timestamp{}
	}
	return v
}

// close puts the record back. If there was a seal, it is renewed.
func (v *version) close() {
	if v.Seal != "" {
		v.seal()
	}
	v.store()
}

// closeUnchanged is close for a conversation to which nothing was done, so that a seal that was intact still holds.
func (v *version) closeUnchanged() {
	if v.intact {
		v.store()
	} else {
		v.close()
	}
}

func (v *version) store() {
	v.dropFormerSums()
	if v.Seal != "" || len(v.Edited) > 0 || v.Cut != "" {
		value, _ := json.Marshal(v.record, json.Deterministic(true)) // Strings always encode.
		raw, _ := jsonedit.Parse(v.RawMetadata)
		raw.Set(RecordKey, value)
		v.RawMetadata = raw.JSON()
	}
}

func (v *version) seal() { v.Seal = strings.Join(v.fingerprints(), " ") }

func (v *version) fingerprints() []string {
	var title, instruction, raw identity.Fingerprint
	title.Add(v.Title)
	instruction.Add(v.SystemInstruction)
	raw.AddJSON(jsonedit.Without(v.RawMetadata, CurrentKey))
	entry := func(key string, f identity.Fingerprint) string { return key + ":" + strconv.FormatUint(uint64(f), 36) }
	entries := append(make([]string, 0, len(v.Messages)+3), entry(titleKey, title), entry(instructionKey, instruction), entry(rawKey, raw))
	for i := range v.Messages {
		entries = append(entries, entry(v.key(v.Messages[i].ID), identity.MessageFingerprint(&v.Messages[i])))
	}
	return entries
}

func (v *version) key(messageID string) string { return identity.MessageKey(v.ID, messageID) }

// doubtful reports whether the conversation may have edits that are not recorded.
func (v *version) doubtful() bool { return v.Seal == "" || v.Late }

// mark records an edit, after the last one even if the clock says otherwise.
// Without a time it takes that of the import, so that noticing the edit again gives the same.
func (v *version) mark(key string, at time.Time) {
	for _, earlier := range append(slices.Clip(v.Edited[key]), cmp.Or(v.ImportMetadata.ImportedAt, UnknownTime)) {
		if last, err := earlier.Time(); err == nil && !at.Truncate(time.Microsecond).After(last) {
			at = last.Add(time.Microsecond)
		}
	}
	v.Edited[key] = append(slices.Clip(v.Edited[key]), schemas.NewTimestamp(at))
}

// notice marks the pieces that are not as a seal says, and returns their keys.
func (v *version) notice(seal string, at time.Time) (keys []string) {
	if seal == "" {
		return nil
	}
	entries := v.fingerprints()
	if seal == strings.Join(entries, " ") {
		v.intact = seal == v.Seal
		return nil
	}
	slices.Sort(entries)
	for entry := range strings.FieldsSeq(seal) {
		if _, intact := slices.BinarySearch(entries, entry); !intact {
			key, _, _ := strings.Cut(entry, ":")
			v.mark(key, at)
			keys = append(keys, key)
		}
	}
	if keys != nil {
		v.relink()
	}
	return keys
}

// missing returns the messages that links name and the conversation lacks, each with its parent if that is known.
func (v *version) missing() map[string]string {
	position, parents := positions(v.Messages), map[string]string{}
	note := func(id, parent string) {
		if _, held := position[id]; !held && id != "" {
			parents[id] = cmp.Or(parents[id], parent)
		}
	}
	for _, m := range v.Messages {
		note(m.ParentID, "")
		for _, child := range m.ChildrenIDs {
			note(child, m.ID)
		}
	}
	return parents
}

// relink closes the gaps that deleted messages have left.
func (v *version) relink() {
	parents := v.missing()
	if len(parents) == 0 {
		return
	}
	previous := ""
	for i, m := range v.Messages {
		if parent, gone := parents[m.ParentID]; gone {
			v.Messages[i].ParentID = cmp.Or(parent, previous)
		}
		previous = m.ID
	}
	v.Messages = Repair(v.Messages)
}

// Seal makes a conversation as it stands the one against which hand edits are noticed. It drops any earlier record.
func Seal(c *schemas.Conversation) {
	v := &version{Conversation: open(c).Conversation}
	v.seal()
	v.store()
}

// Amend is for pam's own changes to a conversation, which must neither pass for
// hand edits nor hide one. Change makes them, and reports whether there may have been any.
func Amend(c *schemas.Conversation, change func() bool) {
	v := open(c)
	v.notice(v.Seal, time.Time{})
	if change() {
		v.close()
	} else {
		v.closeUnchanged()
	}
}

// Notice records what was changed in a conversation by hand, mends the links around deleted messages, and names
// what it found. Where pam wrote no seal, it goes by broken links and by the index entry as it was last written.
func Notice(c *schemas.Conversation, entry schemas.IndexEntry, now time.Time) (found []string) {
	v := open(c)
	defer v.closeUnchanged()
	keys := v.notice(v.Seal, now)
	if v.Seal == "" && strings.HasPrefix(c.ImportMetadata.Importer, "pam/") {
		for _, id := range slices.Sorted(maps.Keys(v.missing())) {
			keys = append(keys, v.key(id))
		}
		if entry.MessageCount != nil && int(*entry.MessageCount) > len(c.Messages)+len(keys) {
			v.Cut = lastChange(c)
			found = append(found, "deleted messages")
		}
		if entry.Title != "" && entry.Title != c.Title {
			keys = append(keys, titleKey)
		}
		for _, key := range keys {
			v.mark(key, now)
		}
		v.relink()
	}
	if keys == nil {
		return found
	}
	names := map[string]string{titleKey: titleKey, instructionKey: instructionKey, rawKey: rawKey}
	for _, m := range c.Messages {
		names[v.key(m.ID)] = "messages"
	}
	for _, key := range keys {
		found = append(found, cmp.Or(names[key], "deleted messages"))
	}
	return slices.Compact(slices.Sorted(slices.Values(found)))
}

// NoticeSince records the edits of a conversation without a seal, given how it was before. It reports whether there were any.
func NoticeSince(c, before *schemas.Conversation, now time.Time) bool {
	v, was := open(c), open(shallowCopy(before))
	defer v.close()
	if !sameImport(v, was) {
		return false
	}
	was.seal()
	return v.notice(was.Seal, now) != nil
}

// Edits counts the edits that a conversation has recorded.
func Edits(c *schemas.Conversation) (count int) {
	for _, times := range open(shallowCopy(c)).Edited {
		count += len(times)
	}
	return count
}

// Overruled returns a test of whether the person has edited or deleted a message, so that nothing is added to it.
func Overruled(c *schemas.Conversation) func(*schemas.Message) bool {
	v := open(shallowCopy(c))
	deleted, position, last := v.deleted(), positions(v.Messages), lastChange(c)
	edited := v.hasDeletions() || slices.ContainsFunc(v.Messages, func(m schemas.Message) bool { return v.Edited[v.key(m.ID)] != nil })
	return func(given *schemas.Message) bool {
		m := *given
		m.ID = cmp.Or(v.Aliases[m.ID], m.ID)
		// An invented id may be a newer importer's for a message that was edited.
		_, held := position[m.ID]
		mayBeRenamed := !held && m.ProviderMessageID == "" && (last == UnknownTime || m.CreatedAt.Compare(last) <= 0)
		return v.Edited[v.key(m.ID)] != nil || deleted(&m) || edited && mayBeRenamed
	}
}

// deleted returns a test of whether the person has deleted a message that another version has.
func (v *version) deleted() func(*schemas.Message) bool {
	position := positions(v.Messages)
	return func(m *schemas.Message) bool {
		_, held := position[m.ID]
		return !held && (v.Edited[v.key(m.ID)] != nil || v.Cut != "" && m.CreatedAt.Compare(v.Cut) <= 0)
	}
}

// shallowCopy returns a conversation whose fields and messages can be replaced without changing the original.
func shallowCopy(c *schemas.Conversation) *schemas.Conversation {
	copied := *c
	copied.Messages = slices.Clone(c.Messages)
	return &copied
}
