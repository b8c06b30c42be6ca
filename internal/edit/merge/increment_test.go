package merge_test

import (
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/pam/pam/bundle"
	"github.com/pam/pam/internal/conversation/catalog"
	"github.com/pam/pam/internal/edit/merge"
	"github.com/pam/pam/internal/memory/lifecycle"
	bt "github.com/pam/pam/internal/testkit/bundletest"
	"github.com/pam/pam/schemas"
)

// A device is one copy of a bundle. Each of its memories has a word of its own, which
// stands in its text and in everything that is made of it, and so shows any leak.
type device struct {
	bt.Contents
	random *rand.Rand
	name   string
	clock  time.Time
}

func wordOf(id string) string { return "zq" + id + "x" }

func newDevice(random *rand.Rand) *device {
	d := &device{random: random, name: "base", clock: time.Date(2025, 6, 1, 0, 0, 0, 0, time.UTC)}
	d.Assets = map[string]string{}
	for range 4 {
		d.learn()
	}
	return d.fork("base")
}

// fork returns a copy to which a few things have happened.
func (d *device) fork(name string) *device {
	next := &device{random: d.random, name: name, clock: d.clock.Add(time.Duration(1+d.random.IntN(1e6)) * time.Second)}
	next.Contents = bt.Contents{
		Memories: slices.Clone(d.Memories), Relations: slices.Clone(d.Relations), Conversations: slices.Clone(d.Conversations),
		Embeddings: slices.Clone(d.Embeddings), Assets: maps.Clone(d.Assets),
	}
	for range 1 + d.random.IntN(5) {
		pick(d.random, next.learn, next.learn, next.edit, next.edit, next.supersede, next.relate, next.chat, next.reviseFile)()
	}
	return next
}

func (d *device) anyMemory() *schemas.Memory { return &d.Memories[d.random.IntN(len(d.Memories))] }

func (d *device) learn() {
	id := fmt.Sprint(d.name, len(d.Memories))
	m := bt.Memory(id, "Is fond of "+wordOf(id)+".")
	if d.random.IntN(4) == 0 {
		bt.Private(&m)
	}
	switch d.random.IntN(4) {
	case 0:
		c := bt.Conversation("from-"+id, "user: I do like "+wordOf(id))
		c.Title = "On " + wordOf(id)
		c.Messages[0].Attachments = []schemas.Attachment{{Type: "file", Ref: "assets/" + c.ID + ".txt"}}
		d.Assets["assets/"+c.ID+".txt"] = "A picture of " + wordOf(id)
		d.Conversations = append(d.Conversations, c)
		m.Provenance.ConversationRef, m.Provenance.MessageRef = c.ID, c.Messages[0].ID
	case 1:
		fields(`{"document":{"ref":"assets/` + id + `.txt"}}`)(&m)
		d.Assets["assets/"+id+".txt"] = "All about " + wordOf(id)
	case 2:
		if len(d.Memories) > 0 {
			m.Summary = "Unlike this: " + d.anyMemory().Content
			m.Provenance.ConversationRef = d.quote(id)
		}
	}
	if d.random.IntN(2) == 0 {
		m.EmbeddingRef = "e-" + id
		e := schemas.Embedding{ID: m.EmbeddingRef, MemoryID: id, Model: wordOf(id), Dimensions: 1, CreatedAt: m.Temporal.CreatedAt}
		e.Vector = []float64{1}
		if d.random.IntN(2) == 0 {
			e.Vector, e.Storage = nil, &schemas.Storage{Type: "file", Ref: "vectors/" + id + ".bin"}
			d.Assets[e.Storage.Ref] = "\x00" + wordOf(id)
		}
		d.Embeddings = append(d.Embeddings, e)
	}
	d.Memories = append(d.Memories, m)
}

// quote adds a conversation that repeats a memory's text in one of several places, and returns its id.
func (d *device) quote(name string) string {
	text := d.anyMemory().Content
	c := bt.Conversation("quoting-"+name, "system: Be kind", "user: Hello", "assistant: Good day")
	switch d.random.IntN(5) {
	case 0:
		c.Messages[0].Content.Text = "Known: " + text
	case 1:
		c.Messages[2].ToolCalls = []schemas.ToolCall{{Name: "bio", Output: text}}
	case 2:
		c.Messages[2].Content.Text = "I recall: " + text
	case 3:
		c.Title = text
	case 4:
		c.Messages[1].Attachments = []schemas.Attachment{{Type: "file", Ref: "assets/" + c.ID + ".txt"}}
		d.Assets["assets/"+c.ID+".txt"] = "My notes. " + text
	}
	d.Conversations = append(d.Conversations, c)
	return c.ID
}

func (d *device) chat() { d.quote(fmt.Sprint(d.name, "-chat", len(d.Conversations))) }

func (d *device) edit() {
	m := d.anyMemory()
	if m.Status == schemas.StatusRetracted {
		return
	}
	old := *m
	pick(d.random, bt.Private, bt.Private,
		func(m *schemas.Memory) { m.Tags = []string{d.name} },
		func(m *schemas.Memory) { m.Content += " Said at " + d.name + "." },
		func(m *schemas.Memory) { m.Status, m.Temporal.SupersededBy = schemas.StatusRetracted, "" },
	)(m)
	d.clock = d.clock.Add(time.Second)
	lifecycle.RecordEdit(&old, m, d.clock)
}

// supersede changes a memory as an import may, with no verdict and no new date. Two devices never choose the same one.
func (d *device) supersede() {
	d.learn()
	old := &d.Memories[d.name[0]%4]
	if old.Active() {
		old.Status, old.Temporal.SupersededBy = schemas.StatusSuperseded, d.Memories[len(d.Memories)-1].ID
	}
}

func (d *device) relate() {
	from, to := d.anyMemory().ID, d.anyMemory().ID
	id := "r-" + from + "-" + to
	if from != to && !slices.ContainsFunc(d.Relations, func(r schemas.Relation) bool { return r.ID == id }) {
		relation := schemas.Relation{ID: id, From: from, To: to, Type: "related_to", CreatedAt: "2025-03-01T10:00:00Z"}
		d.Relations = append(d.Relations, relation)
	}
}

func (d *device) reviseFile() {
	if len(d.Assets) > 0 {
		d.Assets[pick(d.random, slices.Sorted(maps.Keys(d.Assets))...)] += " Revised at " + d.name
	}
}

// incrementAt returns an increment that is valid without a warning, as the specification's validator demands of references.
func incrementAt(t *testing.T, old, now *bundle.Bundle, at time.Time, withPrivate bool) *bundle.Bundle {
	t.Helper()
	difference, err := merge.Diff(t.Context(), old, now)
	bt.Must(t, err)
	w := bt.Draft(t)
	w.SetClock(func() time.Time { return at })
	if withPrivate {
		bt.Must(t, difference.WriteWithPrivate(t.Context(), w))
	} else {
		bt.Must(t, difference.Write(t.Context(), w))
	}
	bt.Valid(t, w.Bundle)
	return w.Bundle
}

func TestAnIncrementHoldsAllThatItRefersTo(t *testing.T) {
	forSeeds(t, func(t *testing.T, random *rand.Rand) {
		base := newDevice(random)
		now := base.fork("phone")
		delta := incrementAt(t, base.Open(t).Bundle, now.Open(t).Bundle, now.clock, true)
		store := storeOf(t, delta)
		var files []string
		held := map[string]bool{"": true}
		for _, entry := range store.Conversations {
			conversation, err := delta.Conversation(entry)
			bt.Must(t, err)
			files = append(files, catalog.ConversationAssets(conversation)...)
			held[entry.ID] = true
		}
		for _, m := range store.Memories {
			files = append(files, catalog.MemoryAssets(&m)...)
			if !held[m.Provenance.ConversationRef] {
				t.Fatalf("the conversation of %s is missing", m.ID)
			}
		}
		for _, name := range files {
			if !delta.Has(name) {
				t.Fatalf("%s is missing", name)
			}
		}
	})
}

func TestNoPrivateWordLeavesInAnIncrementAndNoneIsLost(t *testing.T) {
	forSeeds(t, func(t *testing.T, random *rand.Rand) {
		base := newDevice(random)
		now, old := base.fork("phone"), base.Open(t).Bundle
		delta := incrementAt(t, old, now.Open(t).Bundle, now.clock, false)
		left, was, got := bt.Text(t, delta), memoriesOf(t, old), memoriesOf(t, merged(t, old, delta).Bundle)
		for _, m := range now.Memories {
			switch is := got[m.ID]; {
			case m.Exportable():
				if is == nil || is.Content != m.Content || is.Active() != m.Active() {
					t.Fatalf("%s did not arrive: %+v", m.ID, is)
				}
			case strings.Contains(left, wordOf(m.ID)):
				t.Fatalf("%s has left:\n%s", wordOf(m.ID), left)
			case was[m.ID] == nil:
				if strings.Contains(left, `"`+m.ID+`"`) {
					t.Fatalf("the id %s has left:\n%s", m.ID, left)
				}
			case is.Exportable() || is.Content != was[m.ID].Content || is.EmbeddingRef != was[m.ID].EmbeddingRef,
				is.Active() != m.Active():
				t.Fatalf("the base has %+v, and had %+v", is, was[m.ID])
			}
		}
	})
}

// outcome has what a person can see of a bundle.
func outcome(t *testing.T, b *bundle.Bundle) map[string]string {
	seen, store := map[string]string{}, storeOf(t, b)
	for _, m := range store.Memories {
		seen[m.ID] = fmt.Sprint(m.Content, m.Tags, m.Status, m.Temporal.SupersededBy, m.Exportable())
	}
	for _, r := range store.Relations {
		seen[r.ID] = r.From + r.To
	}
	for _, name := range b.Names() {
		if name != bundle.StoreFile && !strings.HasSuffix(name, ".ledger") {
			content, err := b.ReadFile(name)
			bt.Must(t, err)
			seen[name] = string(content)
		}
	}
	return seen
}

func TestIncrementsOfOneExportMergeInAnyOrder(t *testing.T) {
	forSeeds(t, func(t *testing.T, random *rand.Rand) {
		base, withPrivate := newDevice(random), random.IntN(2) == 0
		old := base.Open(t).Bundle
		var deltas []*bundle.Bundle
		var devices []*device
		for _, name := range []string{"phone", "mac", "slate"} {
			d := base.fork(name)
			devices = append(devices, d)
			deltas = append(deltas, incrementAt(t, old, d.Open(t).Bundle, d.clock, withPrivate))
		}
		atOnce := merged(t, append(deltas, old)...).Bundle
		result := old
		for _, i := range random.Perm(len(deltas)) {
			result = merged(t, result, deltas[i]).Bundle
		}
		bt.Equal(t, outcome(t, result), outcome(t, atOnce))

		got := memoriesOf(t, result)
		for _, d := range devices {
			for _, m := range d.Memories {
				is := got[m.ID]
				if is != nil && (is.Exportable() && !m.Exportable() || m.Status == schemas.StatusRetracted && is.Status != m.Status) {
					t.Fatalf("what %s did to %s was undone", d.name, m.ID)
				}
			}
		}
	})
}

func TestAnUnchangedMemoryUndoesNoOtherIncrement(t *testing.T) {
	rows, sails := bt.Memory("rows", "Rows."), bt.Memory("sails", "Sails.")
	base := holding(t, rows, sails)
	changed := increment(t, base, holding(t, bt.Memory("rows", "Rows a little."), sails))
	related := incrementAt(t, base, bt.Contents{
		Memories:  []schemas.Memory{rows, sails},
		Relations: []schemas.Relation{{ID: "r", From: "rows", To: "sails", Type: "related_to", CreatedAt: "2025-03-01T10:00:00Z"}},
	}.Open(t).Bundle, time.Now().Add(time.Hour), false)
	result := merged(t, merged(t, base, changed).Bundle, related).Bundle
	bt.Equal(t, memoriesOf(t, result)["rows"].Content, "Rows a little.")
	bt.Equal(t, strings.Contains(bt.Text(t, result), "pam_unchanged"), false)

	if _, err := merge.Merge(t.Context(), bt.Draft(t), []*bundle.Bundle{holding(t, rows), related}, ""); !errors.Is(err, merge.ErrNoBase) {
		t.Errorf("another bundle took it: %v", err)
	}
}

func TestALateIncrementBringsNoPurgedWords(t *testing.T) {
	known := []schemas.Memory{bt.Memory("m", "Has gout.")}
	base := holding(t, known...)
	purged := merged(t, base, increment(t, base, purgedOf(t, bt.Contents{Memories: known}))).Bundle
	more := increment(t, base, holding(t, known[0], bt.Memory("wrap", "Limps, and has gout.")))
	bt.Equal(t, memoriesOf(t, merged(t, purged, more).Bundle)["wrap"].Content, "Limps, and [withheld].")
}
