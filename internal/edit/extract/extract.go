// Package extract finds memories in a bundle's conversations with a language model.
//
// [Prepare] works out what would be sent, and [Job.Run] sends it. Both stream
// the conversations. A ledger in the bundle says what has been read.
package extract

import (
	"context"
	"errors"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/pam/pam/bundle"
	"github.com/pam/pam/internal/conversation/catalog"
	"github.com/pam/pam/internal/platform/model"
	"github.com/pam/pam/internal/query/selection"
	"github.com/pam/pam/internal/text/plain"
	"github.com/pam/pam/schemas"
)

// A Bundle is what a job reads and saves to. It is not locked while the model works.
type Bundle interface {
	// Read returns its present state.
	Read() (Reading, error)
	// Save commits what write stages.
	Save(ctx context.Context, write func(*bundle.Writer) error) (signatureDropped bool, err error)
}

// A Reading is one state of a bundle.
type Reading interface {
	Bundle() *bundle.Bundle
	Close()
}

// Options say what to read and how.
type Options struct {
	Bundle Bundle
	Client *model.Client
	// Filter picks conversations by platform and date.
	Filter selection.Filter
	// Parallel is how many requests may be under way at once.
	Parallel int
}

// A Plan says what a run will send, not counting second tries. A request that is sent in halves counts once.
type Plan struct {
	Conversations int `json:"conversations"`
	Messages      int `json:"messages"`
	Requests      int `json:"requests"`
	// Bytes is all the text of the requests, of which InstructionBytes is not the person's.
	Bytes            int `json:"bytes"`
	InstructionBytes int `json:"instruction_bytes"`
	// Tokens is an estimate for all of that text.
	Tokens int `json:"tokens"`
	// AlreadyRead and HeldBack count messages that are not sent.
	AlreadyRead int `json:"already_read"`
	HeldBack    int `json:"held_back"`
	// Filtered and Absent count conversations. The latter are in the index, but not kept in the bundle.
	Filtered   int       `json:"filtered"`
	Absent     int       `json:"absent"`
	Unreadable []Failure `json:"unreadable"`
}

// A Failure is why some of a conversation was not read.
type Failure struct {
	Conversation string `json:"conversation"`
	Reason       string `json:"reason"`
	Err          error  `json:"-"`
}

// Progress is told how much of some work is done.
type Progress func(done, total int64)

// A Job is a planned extraction. The caller must close it.
type Job struct {
	Plan Plan

	bundle   Bundle
	client   *model.Client
	parallel int
	reading  Reading
	reader   *reader
	entries  []schemas.IndexEntry // those with something to send
}

// Prepare opens the bundle and makes the plan. It sends nothing.
func Prepare(ctx context.Context, options Options, progress Progress) (*Job, error) {
	reading, err := options.Bundle.Read()
	if err != nil {
		return nil, err
	}
	j := &Job{bundle: options.Bundle, client: options.Client, parallel: max(options.Parallel, 1), reading: reading}
	if err := j.plan(ctx, options.Filter, progress); err != nil {
		j.Close()
		return nil, err
	}
	return j, nil
}

// Close releases the bundle.
func (j *Job) Close() { j.reading.Close() }

func (j *Job) plan(ctx context.Context, filter selection.Filter, progress Progress) error {
	b := j.reading.Bundle()
	store, err := b.Store()
	if err != nil {
		return err
	}
	if j.reader, err = newReader(b, store, j.client.Model, j.client.Key); err != nil {
		return err
	}
	store = catalog.WithoutPurged(store)
	entries := slices.DeleteFunc(store.Conversations, func(e schemas.IndexEntry) bool { return !filter.AdmitsEntry(e) })
	j.Plan.Filtered = len(store.Conversations) - len(entries)
	slices.SortStableFunc(entries, func(a, b schemas.IndexEntry) int { return a.Temporal.CreatedAt.Compare(b.Temporal.CreatedAt) })
	// Searching for secrets takes the time, so several conversations are read at once.
	parts := make([]Plan, len(entries))
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i := 0; i < len(entries) && ctx.Err() == nil; i++ {
		progress(int64(i), int64(len(entries)))
		group.Go(func() error {
			parts[i] = j.planOf(entries[i])
			return nil
		})
	}
	if err := errors.Join(group.Wait(), ctx.Err()); err != nil {
		return err
	}
	for i, part := range parts {
		j.Plan.add(part)
		if part.Requests > 0 {
			j.entries = append(j.entries, entries[i])
		}
	}
	return nil
}

func (j *Job) planOf(entry schemas.IndexEntry) (plan Plan) {
	if entry.File() == "" {
		return Plan{Absent: 1}
	}
	conversation, err := j.reading.Bundle().Conversation(entry)
	if err != nil {
		return Plan{Unreadable: []Failure{{entry.ID, err.Error(), err}}}
	}
	for _, c := range j.reader.chunks(entry, conversation, &plan) {
		plan.Conversations = 1
		plan.Requests++
		for _, input := range c.inputs() {
			plan.Bytes += len(instructions) + len(input)
			plan.InstructionBytes += len(instructions) + len(reminder)
			plan.Tokens += plain.Tokens(instructions + input)
		}
	}
	return plan
}

func (p *Plan) add(part Plan) {
	p.Conversations += part.Conversations
	p.Messages += part.Messages
	p.Requests += part.Requests
	p.Bytes += part.Bytes
	p.InstructionBytes += part.InstructionBytes
	p.Tokens += part.Tokens
	p.AlreadyRead += part.AlreadyRead
	p.HeldBack += part.HeldBack
	p.Absent += part.Absent
	p.Unreadable = append(p.Unreadable, part.Unreadable...)
}
