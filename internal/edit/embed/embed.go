// Package embed has a model make vectors of a bundle's memories and passages.
//
// [Prepare] works out what would be sent, and [Job.Run] sends it. The vectors of memories
// go into embeddings.json, and those of passages into the cache. Each proves the text
// that it was made from, so they are themselves the record of what is done.
package embed

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"sync"

	"github.com/pam/pam/bundle"
	"github.com/pam/pam/internal/conversation/catalog"
	"github.com/pam/pam/internal/edit/extract"
	"github.com/pam/pam/internal/memory/lifecycle"
	"github.com/pam/pam/internal/query/index"
	"github.com/pam/pam/internal/query/vectors"
	"github.com/pam/pam/schemas"
)

// Options are those of an extraction, whose rules decide what is sent.
type Options struct {
	extract.Options
	// Replace gives up the embeddings of other models. The format allows one for each memory.
	Replace bool
	// MemoriesOnly sends nothing from conversations.
	MemoriesOnly bool
}

// A Plan says what a run will send, not counting second tries.
type Plan struct {
	Memories int `json:"memories"`
	Passages int `json:"passages"`
	// Bytes counts once a text that several of them have, as it is sent once.
	Bytes int `json:"bytes"`
	// AlreadyDone counts the memories and passages that have this model's vector.
	AlreadyDone int `json:"already_done"`
	// HeldBack counts the messages from which a retracted or private memory came, or that tell one.
	HeldBack int `json:"held_back"`
	// OtherModels counts, by model, the memories that have another's embedding or one kept outside the bundle's file.
	// They are sent only if those are to be replaced.
	OtherModels map[string]int `json:"other_models"`
	// NoCache is whether passages are left out because their vectors could not be kept.
	NoCache    bool              `json:"no_cache"`
	Unreadable []extract.Failure `json:"unreadable"`
}

// A use is where the vector of a text belongs.
type use struct {
	// memories are as the bundle had them when the text was taken.
	memories []*schemas.Memory
	passages []index.Digest
}

// A survey is what one state of a bundle lacks.
type survey struct {
	Plan Plan
	// queue has the keys of uses, in order.
	queue []string
	uses  map[string]*use
	// dimensions is the length of this model's vectors in the bundle, or 0 if it has none.
	dimensions int
	// permissions changes whenever the bundle's store may allow something else to be sent.
	permissions index.Digest
}

// A Job is a planned run. It keeps no bundle open.
type Job struct {
	*survey
	options Options
	model   string
}

// Prepare reads the bundle and makes the plan. It sends and writes nothing.
func Prepare(ctx context.Context, options Options, progress extract.Progress) (*Job, error) {
	reading, err := options.Bundle.Read()
	if err != nil {
		return nil, err
	}
	defer reading.Close()
	j := &Job{options: options, model: vectors.ModelName(options.Client.Model)}
	j.survey, err = j.look(ctx, reading.Bundle(), progress)
	return j, err
}

func (j *Job) look(ctx context.Context, b *bundle.Bundle, progress extract.Progress) (*survey, error) {
	store, err := b.Store()
	if err != nil {
		return nil, err
	}
	outbox, err := extract.NewOutbox(b, store, j.options.Client.Key)
	if err != nil {
		return nil, err
	}
	s := &survey{uses: map[string]*use{}, permissions: permissionsOf(store), Plan: Plan{OtherModels: map[string]int{}}}
	if err := j.lookAtMemories(s, b, store, outbox); err != nil {
		return nil, err
	}
	if j.options.MemoriesOnly || len(outbox.Store.Conversations) == 0 {
		return s, nil
	}
	if !index.HasCache(b) {
		s.Plan.NoCache = true
		return s, nil
	}
	return s, j.lookAtPassages(ctx, s, b, outbox, progress)
}

func permissionsOf(store *schemas.Store) index.Digest {
	var all strings.Builder
	for i := range store.Memories {
		m := &store.Memories[i]
		fmt.Fprintln(&all, m.ID, m.Content, m.Status, m.Exportable(), m.Metadata.Verdicts)
	}
	for _, entry := range store.Conversations {
		fmt.Fprintln(&all, entry.ID, entry.File(), catalog.Purged(entry))
	}
	return index.DigestOf(all.String())
}

func (j *Job) lookAtMemories(s *survey, b *bundle.Bundle, store *schemas.Store, outbox *extract.Outbox) error {
	byID := lifecycle.ByID(store.Memories)
	done, occupied := map[string]bool{}, map[string]string{}
	err := b.EachEmbedding(func(e schemas.Embedding) error {
		switch m := byID[e.MemoryID]; {
		case !j.mayOverwrite(e):
			occupied[e.MemoryID] = e.Model
		case m != nil && len(vectors.Usable([]*schemas.Memory{m}, []schemas.Embedding{e})) > 0:
			done[m.ID], s.dimensions = true, len(e.Vector)
		}
		return nil
	})
	for m := range outbox.Memories {
		if j.options.Filter.Rejects(&m) != "" || strings.TrimSpace(m.Content) == "" {
			continue
		}
		if done[m.ID] {
			s.Plan.AlreadyDone++
			continue
		}
		if other, taken := occupied[m.ID]; taken {
			s.Plan.OtherModels[other]++
			if !j.options.Replace {
				continue
			}
		}
		u := s.useOf(start(m.Content, longestMemory))
		u.memories = append(u.memories, byID[m.ID])
		s.Plan.Memories++
	}
	return err
}

// mayOverwrite reports whether an embedding is of the kind that this job makes.
func (j *Job) mayOverwrite(e schemas.Embedding) bool {
	return vectors.ModelName(e.Model) == j.model && e.Storage == nil
}

func (j *Job) lookAtPassages(ctx context.Context, s *survey, b *bundle.Bundle, outbox *extract.Outbox, progress extract.Progress) error {
	done, dimensions := index.Embedded(ctx, b, j.model)
	s.dimensions = cmp.Or(s.dimensions, dimensions)
	entries := outbox.Store.Conversations
	for i, entry := range entries {
		if err := ctx.Err(); err != nil {
			return err
		}
		progress(int64(i), int64(len(entries)))
		if entry.File() == "" || !j.options.Filter.AdmitsEntry(entry) {
			continue
		}
		conversation, err := b.Conversation(entry)
		if err != nil {
			s.Plan.Unreadable = append(s.Plan.Unreadable, extract.Failure{Conversation: entry.ID, Reason: err.Error(), Err: err})
			continue
		}
		messages, heldBack := outbox.Messages(entry.ID, conversation)
		s.Plan.HeldBack += heldBack
		for _, message := range messages {
			s.addMessage(message, done)
		}
	}
	return nil
}

// addMessage cleans a message before cutting it, since half a secret would not be noticed.
// The pieces of the clean text then stand for the index's pieces of the original, in order.
func (s *survey) addMessage(message extract.Sendable, done map[index.Digest]bool) {
	originals := index.Pieces(message.Original)
	if message.IsEnding && len(originals) > 1 {
		originals = originals[len(originals)-1:]
	}
	cleaned := sync.OnceValue(func() []string { return index.Pieces(message.Text()) })
	for i, original := range originals {
		digest := index.DigestOf(original)
		switch {
		case done[digest]:
			s.Plan.AlreadyDone++
		case i < len(cleaned()):
			u := s.useOf(cleaned()[i])
			u.passages = append(u.passages, digest)
			s.Plan.Passages++
		case i == 0:
			s.Plan.HeldBack++
		}
	}
}

func (s *survey) useOf(text string) *use {
	if s.uses[text] == nil {
		s.uses[text] = new(use)
		s.queue = append(s.queue, text)
		s.Plan.Bytes += len(text)
	}
	return s.uses[text]
}

// start returns at most the first bytes of a text, in whole characters.
func start(text string, bytes int) string {
	if len(text) <= bytes {
		return text
	}
	return strings.ToValidUTF8(text[:bytes], "")
}
