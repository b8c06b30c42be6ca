// Package selection decides what may leave a bundle. Every export and every recall goes through it.
package selection

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/pam/pam/bundle"
	"github.com/pam/pam/internal/conversation/catalog"
	"github.com/pam/pam/internal/conversation/thread"
	"github.com/pam/pam/internal/cores"
	"github.com/pam/pam/internal/identity"
	"github.com/pam/pam/internal/memory/lifecycle"
	"github.com/pam/pam/internal/memory/stale"
	"github.com/pam/pam/internal/privacy/hiddencopy"
	"github.com/pam/pam/internal/privacy/outgoing"
	"github.com/pam/pam/internal/release"
	"github.com/pam/pam/internal/text/plain"
	"github.com/pam/pam/internal/wording/topic"
	"github.com/pam/pam/schemas"
)

// Reasons for an omission that other code tells apart.
const (
	InAProject = "confined to a project"
	OverLimit  = "over the limit"
)

// A Selection is the part of a bundle that may leave.
type Selection struct {
	Bundle *bundle.Bundle
	// Store is the whole store. Take only its owner and envelope from it.
	Store  *schemas.Store
	Filter Filter
	// Now is the time of the export.
	Now time.Time
	// Memories are those that may leave, the most trusted first.
	Memories []*schemas.Memory
	// Omitted are the others, and those that a target has left out since.
	Omitted []Omission
	// Masked are the originals of the memories that leave without their bank account or identity numbers.
	Masked []*schemas.Memory
	// Trimmed are the originals of the memories that leave with only the sentences that fit the audience.
	Trimmed []*schemas.Memory
	// Stale has, by id, the finding for each memory that HoldBackStale omitted.
	Stale map[string]stale.Finding
	// Counts says what Conversations has done.
	Counts Counts
	// EmbeddingsFault is why the embeddings file was passed over, if it was.
	EmbeddingsFault error
	// Tombstones are the entries of purged conversations, which Store does not list.
	Tombstones []schemas.IndexEntry

	// later has, by a memory's id, the sentences that [Selection.JoinSentences] has added to it.
	later map[string][]*schemas.Memory
}

// An Omission is a memory that stays behind. Its reason completes "2 memories …".
type Omission struct {
	Memory *schemas.Memory
	Reason string
}

// A Receiver is whoever gets a selection. The zero value is an assistant that is shown no dates.
type Receiver struct {
	// Platform is the name under which the receiver's own rows were imported.
	Platform string
	// KeepsRecords is for a receiver that gets history too, and IsPerson for the owner's own reading.
	KeepsRecords, IsPerson        bool
	OnlyConversations, ShowsDates bool
	// TakesOutdated lets through what only seems outdated, repeated or contradicted.
	TakesOutdated bool
}

// For applies every rule that holds for a receiver to a bundle's store, which it leaves as it is.
func For(b *bundle.Bundle, store *schemas.Store, filter Filter, now time.Time, to Receiver) (*Selection, error) {
	s, err := Select(b, store, filter, now, to.KeepsRecords)
	if err != nil {
		return nil, err
	}
	if !to.IsPerson && !to.OnlyConversations {
		s.HoldBackOneOffs()
	}
	if !to.KeepsRecords {
		s.AdmitFitParts()
	}
	if !to.KeepsRecords && !to.TakesOutdated {
		s.HoldBackStale()
	}
	if !to.IsPerson {
		s.HoldBackNumbers(func(m *schemas.Memory) bool { return to.KeepsRecords && m.Provenance.Platform == to.Platform })
	}
	if !to.KeepsRecords && !to.IsPerson && !to.OnlyConversations {
		s.JoinSentences()
	}
	if !to.KeepsRecords {
		s.NoteTimes(to.ShowsDates)
	}
	return s, nil
}

// Select applies the filter to a bundle's store, which it leaves as it is. Unless it is to keep
// records, only what is true now remains, once, and outside any project not asked for.
func Select(b *bundle.Bundle, store *schemas.Store, filter Filter, now time.Time, keepRecords bool) (*Selection, error) {
	purged := slices.DeleteFunc(slices.Clone(store.Conversations), func(entry schemas.IndexEntry) bool { return !catalog.Purged(entry) })
	store = catalog.WithoutPurged(Prepared(store, filter.Unguessed, now))
	filter, err := filter.Resolve(store)
	if err != nil {
		return nil, err
	}
	s := &Selection{Bundle: b, Store: store, Tombstones: purged, Filter: filter, Now: now, Memories: lifecycle.ByTrust(store.Memories)}
	// What is true is settled first, so that no filter brings an outdated value back.
	outdated := map[*schemas.Memory]string{}
	if !keepRecords {
		outdated = lifecycle.Outdated(store, now)
	}
	s.dropOnAllCores(outgoing.Barred(s.Memories))
	if err := s.checkProject(); err != nil {
		return nil, err
	}
	s.Drop(func(m *schemas.Memory) string { return outdated[m] })
	s.Drop(func(m *schemas.Memory) string {
		project := m.Metadata.Project
		if filter.OneProject && !s.Filter.InProject(project) {
			return outsideTheProject
		}
		if project == "" || filter.AllProjects || s.Filter.InProject(project) || keepRecords && filter.Project == "" {
			return filter.Rejects(m)
		}
		return InAProject
	})
	if !keepRecords {
		s.Drop(outgoing.Repeats(s.Memories))
	}
	return s, nil
}

// Prepared returns a store as a selection reads it, in which the unguessed memories count as kept. It is a copy if anything
// has to change, so a caller that selects from one store many times prepares that once.
func Prepared(store *schemas.Store, unguessed func(*schemas.Memory) bool, now time.Time) *schemas.Store {
	store = lifecycle.WithEditsCompleted(store)
	if unguessed == nil {
		return store
	}
	return lifecycle.WithChanged(store, unguessed, func(m *schemas.Memory) { lifecycle.Keep(m, now) })
}

// AdmitFitParts takes back, of the texts that the person wrote and that mix topics, the sentences that fit the audience.
// Custom instructions are one memory, and would otherwise be lost for a single sentence.
func (s *Selection) AdmitFitParts() {
	if s.Filter.Audience == "" {
		return
	}
	var parts []*schemas.Memory
	s.Omitted = slices.DeleteFunc(s.Omitted, func(o Omission) bool {
		if !o.Memory.Metadata.Authoritative || o.Reason != s.Filter.offTopic(o.Memory) {
			return false
		}
		part := topic.Part(o.Memory, func(topics topic.Set) bool { return s.Filter.rejectsTopics(topics) == "" })
		if part != nil {
			parts = append(parts, part)
			s.Trimmed = append(s.Trimmed, o.Memory)
		}
		return part != nil
	})
	s.Memories = append(parts, s.Memories...)
}

// HoldBackNumbers keeps bank account and identity numbers from an assistant. A longer text leaves
// without them, unless it must stay whole: a row that goes back to its platform would replace the original.
func (s *Selection) HoldBackNumbers(staysWhole func(*schemas.Memory) bool) {
	held := map[*schemas.Memory]string{}
	for i, m := range s.Memories {
		if !outgoing.HasNumber(m) {
			continue
		}
		if masked := outgoing.WithoutNumbers(m); masked != nil && !staysWhole(m) {
			s.Memories[i] = masked
			s.Masked = append(s.Masked, m)
		} else {
			held[m] = outgoing.HoldsNumber
		}
	}
	s.Drop(func(m *schemas.Memory) string { return held[m] })
}

// HoldBackOneOffs keeps from an assistant what was asked for in one chat only, and a name that another has outranked.
func (s *Selection) HoldBackOneOffs() {
	held := OneOffs(s.Bundle, s.Store)
	maps.Copy(held, lifecycle.OutrankedRequests(s.Store, s.Now))
	s.Drop(func(m *schemas.Memory) string { return held[m] })
}

// OneOffs returns the memories of a bundle's store that [lifecycle.OneOffs] holds back, each with the reason.
func OneOffs(b *bundle.Bundle, store *schemas.Store) map[*schemas.Memory]string {
	oneOffs := lifecycle.OneOffs(store)
	byConversation := map[string][]*schemas.Memory{}
	for m := range oneOffs {
		byConversation[m.Provenance.ConversationRef] = append(byConversation[m.Provenance.ConversationRef], m)
	}
	// In the store of an earlier release, what Claude's memory tool saved can look like a request. Its message tells them apart.
	for _, entry := range store.Conversations {
		if byConversation[entry.ID] == nil {
			continue
		}
		conversation, err := b.Conversation(entry)
		if err != nil {
			continue // The guess stands, and the person can overrule it.
		}
		for _, m := range byConversation[entry.ID] {
			savedIt := func(message schemas.Message) bool {
				return message.ID == m.Provenance.MessageRef && message.Role != schemas.RoleUser
			}
			if slices.ContainsFunc(conversation.Messages, savedIt) {
				delete(oneOffs, m)
			}
		}
	}
	return oneOffs
}

// Omit records that a target has left a memory out.
func (s *Selection) Omit(m *schemas.Memory, reason string) {
	s.Omitted = append(s.Omitted, Omission{m, reason})
	for _, sentence := range s.later[m.ID] {
		s.Omit(sentence, reason)
	}
}

// Drop omits and removes the memories for which there is a reason.
func (s *Selection) Drop(reason func(*schemas.Memory) string) {
	s.Memories = slices.DeleteFunc(s.Memories, func(m *schemas.Memory) bool {
		why := reason(m)
		if why != "" {
			s.Omit(m, why)
		}
		return why != ""
	})
}

// dropOnAllCores is Drop for a reason that is slow, and safe for concurrent use.
func (s *Selection) dropOnAllCores(reason func(*schemas.Memory) string) {
	reasons := map[*schemas.Memory]string{}
	for i, why := range cores.Map(s.Memories, reason) {
		if why != "" {
			reasons[s.Memories[i]] = why
		}
	}
	s.Drop(func(m *schemas.Memory) string { return reasons[m] })
}

// KeepOnly omits all but some of the selected memories.
func (s *Selection) KeepOnly(memories []*schemas.Memory) {
	kept := make(map[*schemas.Memory]bool, len(memories))
	for _, m := range memories {
		kept[m] = true
	}
	s.Drop(func(m *schemas.Memory) string {
		if kept[m] {
			return ""
		}
		return "not asked for"
	})
}

// SelectedIDs returns the ids of the memories that leave.
func (s *Selection) SelectedIDs() map[string]bool {
	ids := make(map[string]bool, len(s.Memories))
	for _, m := range s.Memories {
		ids[m.ID] = true
	}
	return ids
}

// Relations returns those that join two selected memories.
func (s *Selection) Relations() []schemas.Relation {
	selected := s.SelectedIDs()
	return slices.DeleteFunc(slices.Clone(s.Store.Relations), func(r schemas.Relation) bool { return !selected[r.From] || !selected[r.To] })
}

// Embeddings returns those of the selected memories.
func (s *Selection) Embeddings() ([]schemas.Embedding, error) {
	all, err := s.AllEmbeddings()
	selected := s.SelectedIDs()
	return slices.DeleteFunc(all, func(e schemas.Embedding) bool { return !selected[e.MemoryID] }), err
}

// AllEmbeddings includes those that must not leave. Vectors can be made again,
// so a file that is damaged, or in a version of its own, counts as none, and sets EmbeddingsFault.
func (s *Selection) AllEmbeddings() ([]schemas.Embedding, error) {
	file, err := s.Bundle.Embeddings()
	if errors.Is(err, bundle.ErrMalformed) {
		s.EmbeddingsFault = err
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	if version := file.SchemaVersion; version != s.Store.SchemaVersion && (release.OtherMajor(version) || release.LaterMinor(version)) {
		s.EmbeddingsFault = fmt.Errorf("%s has schema_version %.40q, unlike the store", s.Bundle.Path(bundle.EmbeddingsFile), version)
		return nil, nil
	}
	return file.Embeddings, nil
}

// Counts are the conversations by what became of them.
type Counts struct {
	Sent, Filtered int
	// Absent ones are in the index, but not kept in the bundle.
	Absent int
	// Withheld is how many memories were looked for in those sent, and
	// CopiesRemoved how often one was found.
	Withheld, CopiesRemoved int
}

// AdmitsEntries returns a test for the conversations that pass the filter, their projects aside.
// One that a selected memory came from need not have the tag.
func (s *Selection) AdmitsEntries() func(schemas.IndexEntry) bool {
	isSource := map[string]bool{}
	for _, m := range s.Memories {
		isSource[m.Provenance.ConversationRef] = true
	}
	return func(entry schemas.IndexEntry) bool {
		return s.Filter.AdmitsEntry(entry) && (s.Filter.AdmitsTags(entry.Tags) || isSource[entry.ID])
	}
}

// Conversations reads those that pass the filter, a few at a time, and yields them in
// the order of the index. It removes the hidden copies of omitted memories from each.
func (s *Selection) Conversations(ctx context.Context) iter.Seq2[*schemas.Conversation, error] {
	return MapConversations(ctx, s, func(c *schemas.Conversation) *schemas.Conversation { return c })
}

// MapConversations yields what work makes of each of [Selection.Conversations]. Work must be safe for concurrent use.
func MapConversations[R any](ctx context.Context, s *Selection, work func(*schemas.Conversation) R) iter.Seq2[R, error] {
	type job struct {
		scrubbed
		result R
	}
	return func(yield func(R, error) bool) {
		withheld, admits := s.Withheld(), s.AdmitsEntries()
		entries := slices.DeleteFunc(slices.Clone(s.Store.Conversations), func(entry schemas.IndexEntry) bool { return !admits(entry) })
		s.Counts = Counts{Withheld: withheld.Len(), Filtered: len(s.Store.Conversations) - len(entries)}
		read := func(entry schemas.IndexEntry) (j job, err error) {
			j.scrubbed, err = s.readScrubbed(entry, withheld)
			if j.conversation != nil {
				j.result = work(j.conversation)
			}
			return j, err
		}
		for c, err := range cores.InOrder(slices.Values(entries), read) {
			if errors.Is(err, fs.ErrNotExist) || errors.Is(err, bundle.ErrOutside) {
				s.Counts.Absent++
				continue
			}
			if err = errors.Join(err, ctx.Err()); err != nil {
				yield(c.result, err)
				return
			}
			if c.conversation == nil {
				s.Counts.Filtered++
				continue
			}
			s.Counts.Sent++
			s.Counts.Withheld += c.secrets
			s.Counts.CopiesRemoved += c.copies
			if !yield(c.result, nil) {
				return
			}
		}
	}
}

// A scrubbed is a conversation as it may leave, with how many secrets it had, and how many copies of those and of memories.
type scrubbed struct {
	conversation    *schemas.Conversation
	secrets, copies int
}

// readScrubbed gives no conversation for one that is outside the project.
func (s *Selection) readScrubbed(entry schemas.IndexEntry, withheld *hiddencopy.Set) (scrubbed, error) {
	conversation, err := s.Bundle.Conversation(entry)
	if err != nil || s.Filter.Project != "" && !s.Filter.InProject(thread.Project(conversation)) {
		return scrubbed{}, err
	}
	copies := withheld.Scrub(conversation)
	secret := outgoing.SecretCopies(conversation)
	copies += secret.Scrub(conversation)
	return scrubbed{conversation, secret.Len(), copies}, nil
}

// Withheld returns the texts that were omitted and that no selected memory has, and those that an edit has replaced.
func (s *Selection) Withheld() *hiddencopy.Set { return s.withheld(s.leavingTexts()) }

func (s *Selection) withheld(leaves map[string]bool) *hiddencopy.Set {
	withheld := &hiddencopy.Set{}
	for _, omitted := range s.Omitted {
		if !leaves[identity.TextKey(omitted.Memory.Content)] && !lifecycle.IsRename(omitted.Memory) {
			outgoing.Withhold(withheld, omitted.Memory)
		}
	}
	for _, m := range slices.Concat(s.Masked, s.Trimmed) {
		withheld.Add(m)
	}
	for _, m := range s.Memories {
		withheld.AddFormerText(m)
	}
	return withheld
}

// leavingTexts returns the text keys of the selected memories, if there is any other memory to compare with them.
func (s *Selection) leavingTexts() map[string]bool {
	if len(s.Omitted) == 0 {
		return nil
	}
	leaves := make(map[string]bool, len(s.Memories))
	for _, m := range s.Memories {
		leaves[identity.TextKey(m.Content)] = true
	}
	return leaves
}

// checkProject refuses a misspelt name, which would give an export without the project.
// It names no project that only private memories have.
func (s *Selection) checkProject() error {
	if s.Filter.OneProject {
		return s.chooseProject()
	}
	inProject := func(m schemas.Memory) bool { return s.Filter.InProject(m.Metadata.Project) }
	if s.Filter.Project == "" || s.Filter.NewProject || slices.ContainsFunc(s.Store.Memories, inProject) {
		return nil
	}
	names := map[string]bool{}
	for _, m := range s.Memories {
		names[m.Metadata.Project] = true
	}
	for _, entry := range s.Store.Conversations {
		conversation, err := s.Bundle.Conversation(entry)
		if err != nil {
			continue // Conversations reports it, if the target needs them.
		}
		name := thread.Project(conversation)
		if s.Filter.InProject(name) {
			return nil
		}
		names[name] = true
	}
	return s.Filter.NoSuchProject(names, "any other that may be exported")
}

// ErrNoProject is in each error of [Filter.NoSuchProject].
var ErrNoProject = errors.New("there is no project")

// NoSuchProject is the error for a project that is not among names. Others completes "nor …" where there is none.
func (f Filter) NoSuchProject(names map[string]bool, others string) error {
	var quoted []string
	for _, name := range slices.Sorted(maps.Keys(names)) {
		if name != "" {
			quoted = append(quoted, plain.Quote(name))
		}
	}
	if len(quoted) == 0 {
		return fmt.Errorf("%w %s, nor %s", ErrNoProject, plain.Quote(f.Project), others)
	}
	return fmt.Errorf("%w %s, only %s", ErrNoProject, plain.Quote(f.Project), strings.Join(quoted, ", "))
}
