package lifecycle

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"github.com/pam/pam/internal/identity"
	"github.com/pam/pam/internal/wording"
	"github.com/pam/pam/internal/wording/secrets"
	"github.com/pam/pam/schemas"
)

// ForgetRequestType is the custom type of a retracted memory that records a
// request to forget that has retracted nothing. An older export may bring its memory yet.
const ForgetRequestType = "forget_request"

// forgottenByKey is where a memory's metadata keeps the requests that retracted it, so that a purge takes them along.
const forgottenByKey = "forgotten_by"

// A Forgetting is a person's request that a platform drop what it knows of a
// topic in one project or, if ID is set, their deletion of that very memory.
type Forgetting struct {
	Topic             wording.Topic
	ID                string
	Platform, Project string
	At                schemas.Timestamp
	// ByTool is whether the platform's memory tool confirmed that it did so.
	ByTool bool
}

// A storedRequest is a [Forgetting] under [forgottenByKey].
type storedRequest struct {
	Request string            `json:"request"`
	At      schemas.Timestamp `json:"at"`
	ByTool  bool              `json:"by_tool,omitempty"`
}

// A Match is a memory and a request to forget that means it, or may.
type Match struct {
	Memory *schemas.Memory
	// Request is empty where the platform marked the memory itself as deleted.
	Request string
	At      schemas.Timestamp
}

// Forget takes a request, which applies to the batch and to the store alike.
func (b *Batch) Forget(f Forgetting) { b.forgettings = append(b.forgettings, f) }

// Forgotten returns the memories that requests to forget retracted when the store absorbed the batch.
func (b *Batch) Forgotten(store *schemas.Store) (matches []Match) {
	for i := range store.Memories {
		if f, found := b.forgotten[store.Memories[i].ID]; found {
			matches = append(matches, Match{&store.Memories[i], f.Topic.Request, f.At})
		}
	}
	return matches
}

// Doubts returns the memories in use that a request to forget may mean, each with the latest such request.
// The person settles one by retracting or keeping it. Until then it is treated like any other memory.
func Doubts(store *schemas.Store) (doubts []Match) {
	requests := storedRequests(store)
	if len(requests) == 0 {
		return nil
	}
	for i := range store.Memories {
		m := &store.Memories[i]
		if !Live(m) || !forgettable(m) {
			continue
		}
		written, statement := lastWritten(m), wording.StatementOf(m.Content)
		for _, f := range requests {
			if f.reaches(m) && f.Topic.MayMean(statement) && (written == "" || f.At.Compare(written) > 0) {
				doubts = append(doubts, Match{m, f.Topic.Request, f.At})
				break
			}
		}
	}
	return doubts
}

// forgettable reports whether a request can apply to a memory. The platform cannot
// change what the person wrote in its settings, and their own verdict outranks it.
func forgettable(m *schemas.Memory) bool {
	return !m.Metadata.Authoritative && !IsRecord(m) && !Purged(m) && !Kept(m)
}

// forget retracts what the batch's requests, and the stored ones, mean beyond doubt.
// It returns the request behind each retraction, by the memory's id. Existing is how many the store held at the start.
func (x *absorption) forget(forgettings []Forgetting, existing int) map[string]Forgetting {
	causes := x.deletedAtSource(existing)
	var requests []Forgetting
	for _, f := range latestFirst(forgettings) {
		if i, found := x.byID[f.ID]; f.ID != "" && found && !isRetracted(&x.store.Memories[i]) {
			m := &x.store.Memories[i]
			x.keepCopy(m)
			retract(m, f.At)
			causes[m.ID] = f
		} else if !f.Topic.Empty() && f.At != "" {
			requests = append(requests, f)
		}
	}
	all := latestFirst(slices.Concat(requests, storedRequests(x.store)))
	if len(all) == 0 {
		return causes
	}

	// A request is spent if a memory stands for it, so that it needs no record of its own.
	spent := map[requestKey]bool{}
	for i := range x.store.Memories {
		m := &x.store.Memories[i]
		if !forgettable(m) {
			continue
		}
		written, statement := x.lastWritten(m), wording.StatementOf(m.Content)
		for _, f := range all {
			if !f.reaches(m) || !f.Topic.MayMean(statement) {
				continue
			}
			if !f.settles(statement) {
				// An earlier release retracted such a memory, and kept no record.
				spent[f.key()] = spent[f.key()] || isRetracted(m) && m.Temporal.UpdatedAt == f.At
				continue
			}
			applies := f.At.Compare(written) > 0
			if applies && !isRetracted(m) {
				x.keepCopy(m)
				retract(m, f.At)
				causes[m.ID] = f
			}
			if _, caused := causes[m.ID]; caused && applies {
				noteRequest(m, f)
			}
			spent[f.key()] = spent[f.key()] || isRetracted(m) || f.Topic.Restates(statement)
		}
	}
	// A request about a refused memory is not recorded, since the record would repeat what a purge has erased.
	for _, m := range x.refused {
		statement := wording.StatementOf(m.Content)
		for _, f := range requests {
			spent[f.key()] = spent[f.key()] || f.reaches(m) && f.Topic.MayMean(statement)
		}
	}
	x.record(slices.DeleteFunc(requests, func(f Forgetting) bool { return spent[f.key()] }))
	return causes
}

// deletedAtSource has an empty request for each memory that the batch itself has retracted:
// a stored one that arrived as deleted, or a new one that a memory tool deleted in a conversation.
func (x *absorption) deletedAtSource(existing int) map[string]Forgetting {
	deleted := map[string]Forgetting{}
	for id := range x.madeAt {
		m := &x.store.Memories[x.byID[id]]
		was, isNew := x.before[id], x.byID[id] >= existing
		if isRetracted(m) && (!isNew && was != nil && !isRetracted(was) || isNew && m.Provenance.MessageRef != "") {
			deleted[id] = Forgetting{}
		}
	}
	return deleted
}

// record keeps requests in the store. One that was made again takes the later date.
func (x *absorption) record(requests []Forgetting) {
	erased, stored := ErasedIn(x.store), storedRequests(x.store)
	for _, f := range requests {
		// An earlier release kept a request only up to its first comma.
		known := slices.ContainsFunc(stored, func(s Forgetting) bool {
			return s.At == f.At && s.Platform == f.Platform && strings.HasPrefix(f.Topic.Request, s.Topic.Request)
		})
		if known || secrets.In(f.Topic.Request) || erased.Copies.In(f.Topic.Request) {
			continue
		}
		record := f.record()
		i, found := x.byID[record.ID]
		if !found {
			x.add(record)
		} else if m := &x.store.Memories[i]; m.CustomType == ForgetRequestType && f.At.Compare(m.Temporal.CreatedAt) > 0 {
			x.keepCopy(m)
			m.Temporal = record.Temporal
		}
	}
}

// lastWritten is the time after which a request to forget applies to a stored memory, or "" if that is unknown.
func lastWritten(m *schemas.Memory) schemas.Timestamp {
	// A retraction sets updated_at, so one that the person has undone is not repeated.
	if m.Metadata.DateUnknown {
		return m.Temporal.UpdatedAt
	}
	if m.Metadata.Mentions > 1 {
		return TouchedAt(m)
	}
	return latest(m.Temporal.CreatedAt, m.Temporal.UpdatedAt)
}

// lastWritten also knows how the memory appeared in the batch. One without a date may be newer than any request.
func (x *absorption) lastWritten(m *schemas.Memory) schemas.Timestamp {
	made, arrived := x.madeAt[m.ID]
	if arrived && made == "" {
		// The memory was only echoed, perhaps by the very answer to the request. So it counts as a little older.
		firstSeen, _ := m.Temporal.CreatedAt.Time()
		return latest(schemas.NewTimestamp(firstSeen.Add(-time.Minute)), m.Temporal.UpdatedAt)
	}
	return latest(m.Temporal.CreatedAt, made, lastWritten(m))
}

func (f Forgetting) reaches(m *schemas.Memory) bool {
	return f.Platform == m.Provenance.Platform && f.Project == m.Metadata.Project
}

// settles reports whether a request means a memory beyond doubt.
func (f Forgetting) settles(memory wording.Statement) bool {
	return f.Topic.Restates(memory) || f.ByTool && f.Topic.Names(memory)
}

type requestKey struct {
	storedRequest
	platform, project string
}

func (f Forgetting) key() requestKey {
	return requestKey{storedRequest{f.Topic.Request, f.At, f.ByTool}, f.Platform, f.Project}
}

func latestFirst(requests []Forgetting) []Forgetting {
	return slices.SortedFunc(slices.Values(requests), func(a, b Forgetting) int {
		return cmp.Or(b.At.Compare(a.At), cmp.Compare(a.Topic.Request, b.Topic.Request), falseFirst(b.ByTool, a.ByTool))
	})
}

func (f Forgetting) record() schemas.Memory {
	m := schemas.Memory{
		Type: schemas.TypeCustom, CustomType: ForgetRequestType, Status: schemas.StatusRetracted,
		Content: f.Topic.Request, ContentHash: schemas.ContentHash(f.Topic.Request),
		Temporal:   schemas.Temporal{CreatedAt: f.At},
		Provenance: schemas.Provenance{Platform: f.Platform, ExtractionMethod: schemas.MethodUserInput},
		Metadata:   schemas.Metadata{Project: f.Project},
	}
	scope := identity.Scope(&m)
	if f.ByTool { // The same words from the person have less force, so they get a record of their own.
		m.Provenance.ExtractionMethod = schemas.MethodInference
		scope += "\x00tool"
	}
	m.ID = identity.MemoryByContent(f.Platform, scope, m.ContentHash)
	return m
}

func forgottenBy(m *schemas.Memory) (requests []storedRequest) {
	if value := m.Metadata.Extra[forgottenByKey]; value == nil || json.Unmarshal(value, &requests) != nil {
		return nil
	}
	return requests
}

func noteRequest(m *schemas.Memory, f Forgetting) {
	request, noted := f.key().storedRequest, forgottenBy(m)
	if !slices.Contains(noted, request) && !secrets.In(request.Request) {
		value, _ := json.Marshal(append(noted, request)) // Strings always encode.
		setExtra(m, forgottenByKey, value)
	}
}

// storedRequests returns the requests that a store knows of, the latest first.
func storedRequests(store *schemas.Store) (requests []Forgetting) {
	seen := map[requestKey]bool{}
	for i := range store.Memories {
		m := &store.Memories[i]
		stored := forgottenBy(m)
		if m.CustomType == ForgetRequestType {
			stored = []storedRequest{{m.Content, m.Temporal.CreatedAt, m.Provenance.ExtractionMethod == schemas.MethodInference}}
		}
		for _, s := range stored {
			key := requestKey{s, m.Provenance.Platform, m.Metadata.Project}
			if seen[key] {
				continue
			}
			seen[key] = true
			if topic, ok := wording.ForgetCommand(s.Request); ok && !topic.Empty() {
				requests = append(requests, Forgetting{
					Topic: topic, Platform: key.platform, Project: key.project, At: s.At, ByTool: s.ByTool,
				})
			}
		}
	}
	return latestFirst(requests)
}
