package vault_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/pam/pam/bundle"
	"github.com/pam/pam/exporters"
	"github.com/pam/pam/importers"
	"github.com/pam/pam/internal/conversation/thread"
	"github.com/pam/pam/internal/identity"
	"github.com/pam/pam/internal/jsonedit"
	bt "github.com/pam/pam/internal/testkit/bundletest"
	"github.com/pam/pam/internal/testkit/testenv"
	"github.com/pam/pam/schemas"
	"github.com/pam/pam/vault"
)

// A desk has one person's bundles, and a clock that moves with every reading.
type desk struct {
	t   *testing.T
	now time.Time
}

func newDesk(t *testing.T) *desk { return &desk{t, time.Date(2025, 1, 1, 0, 0, 0, 0, time.UTC)} }

func (d *desk) path() string { return filepath.Join(testenv.TempDir(d.t), "bundle") }

func (d *desk) update(path string, change func(*vault.Tx) error) vault.Outcome {
	d.t.Helper()
	d.now = d.now.Add(time.Minute)
	now := d.now
	return update(d.t, open(d.t, path, vault.Options{Create: true, Now: func() time.Time { return now }}), change)
}

const saved = "tool: Model set context updated."

// chat is a ChatGPT conversation on a day of 2025. A turn is "user: …", "assistant: …", "bio: …", "tool: …" or "context: …".
func chat(id, title string, day int, turns ...string) map[string]any {
	at, mapping, last := time.Date(2025, 1, day, 0, 0, 0, 0, time.UTC).Unix(), map[string]any{}, ""
	for i, turn := range turns {
		kind, text, _ := strings.Cut(turn, ": ")
		message := map[string]any{"id": fmt.Sprint(id, i), "create_time": at + int64(i), "author": map[string]any{"role": "assistant"},
			"content": map[string]any{"content_type": "text", "parts": []string{text}}}
		switch kind {
		case "user":
			message["author"] = map[string]any{"role": "user"}
		case "bio":
			message["recipient"] = "bio"
		case "tool":
			message["author"] = map[string]any{"role": "tool", "name": "bio"}
		case "context":
			message["content"] = map[string]any{"content_type": "model_editable_context", "model_set_context": text}
		}
		mapping[fmt.Sprint(id, i)] = map[string]any{"id": fmt.Sprint(id, i), "parent": last, "message": message}
		last = fmt.Sprint(id, i)
	}
	return map[string]any{"id": id, "title": title, "create_time": at, "update_time": at + int64(len(turns)-1), "current_node": last,
		"mapping": mapping}
}

func (d *desk) importChats(path string, chats ...map[string]any) vault.Outcome {
	file := filepath.Join(testenv.TempDir(d.t), "conversations.json")
	bt.Must(d.t, os.WriteFile(file, must(json.Marshal(chats)), 0o600))
	return d.update(path, func(tx *vault.Tx) error { return failed(tx.Import([]string{file}, importers.Options{})) })
}

func (d *desk) merge(into string, inputs ...string) vault.Outcome {
	var others []*vault.Vault
	for _, path := range inputs {
		others = append(others, open(d.t, path, vault.Options{}))
	}
	return d.update(into, func(tx *vault.Tx) error { return failed(tx.Merge("", others...)) })
}

func (d *desk) read(path string) *vault.Snapshot {
	return snapshot(d.t, open(d.t, path, vault.Options{}))
}

// throughIncrement merges old with the incremental export that leads to now, as between two devices of one person.
func (d *desk) throughIncrement(old, now string) string {
	increment, restored := d.path(), d.path()
	d.update(increment, func(tx *vault.Tx) error { return failed(tx.IncrementWithPrivate(d.read(old), d.read(now))) })
	d.merge(restored, old, increment)
	return restored
}

func (d *desk) backUp(path string) string {
	backup := d.path()
	bt.Must(d.t, os.CopyFS(backup, os.DirFS(path)))
	return backup
}

func (d *desk) store(path string) *schemas.Store { return must(d.read(path).Bundle().Store()) }

// editStore and editChat change a file as an editor would, and recompute nothing.
func (d *desk) editStore(path string, change func(*schemas.Store)) {
	store := d.store(path)
	change(store)
	bt.Must(d.t, os.WriteFile(filepath.Join(path, bundle.StoreFile), must(json.Marshal(store)), 0o600))
}

func (d *desk) editChat(path, id string, change func(*schemas.Conversation)) {
	id = identity.Conversation("chatgpt", id)
	c := must(d.read(path).Conversation(id))
	change(c)
	bt.Must(d.t, os.WriteFile(filepath.Join(path, "conversations", id+".json"), must(json.Marshal(c)), 0o600))
}

func (d *desk) lacks(path, step string, words ...string) {
	d.t.Helper()
	text := textOf(d.t, path)
	for _, word := range words {
		if strings.Contains(text, word) {
			d.t.Fatalf("%s: %q is back", step, word)
		}
	}
}

func TestWordsRemovedByHandStayRemoved(t *testing.T) {
	text := func(i int, text string) func(*schemas.Conversation) {
		return func(c *schemas.Conversation) { c.Messages[i].Content.Text = text }
	}
	turns := []string{"user: Hello", "assistant: Hi.", "user: I take Quellin daily", "assistant: Rest well. Avoid Brontex."}
	for name, c := range map[string]struct {
		gone string
		edit func(*schemas.Conversation)
	}{
		"shortened":    {"Quellin", text(2, "I take daily")},
		"made longer":  {"Quellin", text(2, "I take a pill that I will not name daily")},
		"answer's end": {"Brontex", text(3, "Rest well.")},
		"title":        {"Gout", func(c *schemas.Conversation) { c.Title = "Health" }},
		"deleted":      {"Quellin", func(c *schemas.Conversation) { c.Messages = slices.Delete(c.Messages, 2, 3) }},
		"deleted and relinked": {"Brontex", func(c *schemas.Conversation) {
			c.Messages = thread.Repair(c.Messages[:3])
		}},
	} {
		for _, sealed := range []bool{true, false} {
			t.Run(fmt.Sprint(name, ", sealed ", sealed), func(t *testing.T) {
				d, first := newDesk(t), chat("a", "Gout", 1, turns...)
				newer := chat("a", "Gout", 1, append(slices.Clip(turns), "user: Thanks")...)
				mine, fresh := d.path(), d.path()
				d.importChats(mine, first)
				d.importChats(fresh, newer)
				if !sealed {
					d.editChat(mine, "a", func(c *schemas.Conversation) {
						c.RawMetadata = jsonedit.Without(c.RawMetadata, thread.RecordKey)
					})
				}
				old := d.backUp(mine)
				d.editChat(mine, "a", c.edit)
				d.update(mine, fixing)
				d.lacks(d.throughIncrement(old, mine), "an incremental export", c.gone)
				for _, inputs := range [][]string{{mine, old}, {old, mine}, {fresh, mine}} {
					out := d.path()
					d.merge(out, inputs...)
					d.lacks(out, "a merge", c.gone)
					if d.merge(out, inputs...).Changed {
						t.Error("merging again changed the bundle")
					}
				}
				if d.importChats(mine, first).Changed {
					t.Error("the same export changed the bundle")
				}
				d.importChats(mine, newer)
				d.lacks(mine, "a newer export", c.gone)
				if !strings.Contains(textOf(t, mine), "Thanks") {
					t.Error("the new message did not arrive")
				}
			})
		}
	}
}

func TestTwoEditsOfOneMessageBothHold(t *testing.T) {
	d := newDesk(t)
	a, out := d.path(), d.path()
	d.importChats(a, chat("a", "Pills", 1, "user: I take Quellin and Brontex daily"))
	b := d.backUp(a)
	for path, text := range map[string]string{a: "I take [removed] and Brontex daily", b: "I take Quellin daily"} {
		d.editChat(path, "a", func(c *schemas.Conversation) { c.Messages[0].Content.Text = text })
	}
	d.merge(out, a, b) // Neither was fixed.
	if got := must(d.read(out).Conversation(identity.Conversation("chatgpt", "a"))).Messages[0].Text(); got != "I take [removed] daily" {
		t.Errorf("got %q", got)
	}
}

func TestARemovedAttachmentStaysRemoved(t *testing.T) {
	d, file := newDesk(t), filepath.Join(testenv.TempDir(t), "conversations.json")
	bt.Must(t, os.WriteFile(file, []byte(`[{"uuid": "c", "name": "Scan", "created_at": "2025-01-01T00:00:00Z", "chat_messages": [
		{"uuid": "m", "sender": "human", "text": "See this", "created_at": "2025-01-01T00:00:00Z",
		 "attachments": [{"file_name": "Quellin.txt", "extracted_content": "Quellin twice a day"}]}]}]`), 0o600))
	mine := d.path()
	importIt := func(tx *vault.Tx) error { return failed(tx.Import([]string{file}, importers.Options{})) }
	d.update(mine, importIt)
	old, entry := d.backUp(mine), d.store(mine).Conversations[0]
	c := must(d.read(mine).Conversation(entry.ID))
	bt.Must(t, os.Remove(filepath.Join(mine, c.Messages[0].Attachments[0].Ref)))
	c.Messages[0].Attachments = nil
	bt.Must(t, os.WriteFile(filepath.Join(mine, entry.File()), must(json.Marshal(c)), 0o600))
	d.update(mine, importIt)
	d.lacks(mine, "an import", "Quellin")
	d.lacks(d.throughIncrement(old, mine), "an incremental export", "Quellin")
	d.merge(old, mine, old)
	d.lacks(old, "a merge", "Quellin")
}

func TestAReplacedTextLeavesByNoRoute(t *testing.T) {
	for _, lastRelease := range []bool{false, true} {
		d := newDesk(t)
		mine, fresh, copied := d.path(), d.path(), d.path()
		d.importChats(mine, chat("a", "Walks", 1, "user: Hello", "bio: User has gout and likes hiking.", saved))
		d.editStore(mine, func(s *schemas.Store) { s.Memories[0].Summary = "Has gout" })
		d.update(mine, fixing)
		d.editStore(mine, func(s *schemas.Store) {
			m := &s.Memories[0]
			m.Content = "User likes hiking."
			if lastRelease {
				m.ContentHash, m.Metadata.Seal, m.Metadata.Verdicts = schemas.ContentHash(m.Content), "", schemas.Verdicts{}
			}
		})
		d.update(mine, fixing)
		d.update(copied, func(tx *vault.Tx) error {
			return failed(tx.Export(d.read(mine), "pam", exporters.Options{Conversations: true}))
		})
		d.lacks(copied, "a copy", "gout")
		d.update(copied, func(tx *vault.Tx) error {
			if result := must(tx.Fix()); len(result.Edits) > 0 {
				t.Errorf("a copy seems edited: %v", result.Edits)
			}
			return nil
		})
		d.importChats(fresh, chat("b", "Later", 90, "context: 1. [2025-03-01]. The user has gout and likes hiking", "user: Hello"))
		d.merge(mine, mine, fresh)
		for _, m := range d.store(mine).Memories {
			if m.Content != "User likes hiking." || m.Summary != "" {
				t.Errorf("got %q, %q", m.Content, m.Summary)
			}
		}
	}
}

var (
	facts     = []string{"User keeps bees in Tartu.", "User asked for metric units.", "User runs a dog-walking business.", "User has gout."}
	smallTalk = []string{"Forget I asked.", "Forget that I have a dog", "Forget it, the bees can wait", "From now on be a pirate"}
)

// A verdict is what a bundle must say of an aspect of a fact. The step orders it among others.
type verdict struct {
	step  int
	value string
}

// A subject is an aspect of a fact or, without a fact, a word that was removed from a message.
type subject struct{ fact, aspect string }

// A model is a bundle with the verdicts that it has met.
type model struct {
	path     string
	verdicts map[subject]verdict
}

func (m *model) learn(from *model) {
	for s, v := range from.verdicts {
		if v.step > m.verdicts[s].step {
			m.verdicts[s] = v
		}
	}
}

// aspectsOf spells a memory as the model does.
func aspectsOf(m *schemas.Memory) map[string]string {
	return map[string]string{
		"text": m.Content, "type": string(m.Type), "tags": strings.Join(m.Tags, " "), "project": m.Metadata.Project,
		"access": fmt.Sprint(m.Exportable()), "keep": fmt.Sprint(m.Metadata.Verdicts.Keep != ""),
		"standing": string(m.Status) + m.Temporal.SupersededBy,
	}
}

// history is an export that grows with the day, and ends by echoing every fact in its first wording.
func history(day int) (chats []map[string]any) {
	var echo []string
	for i, fact := range facts {
		chats = append(chats, chat(fmt.Sprint("fact", i), "Notes", 1, "user: Hello", "bio: "+fact, saved))
		echo = append(echo, fmt.Sprintf("%d. [2025-01-01]. %s", i+1, fact))
	}
	turns := []string{"user: I take Quellin and Brontex daily", "assistant: Noted.", "user: And Zafrol.", "assistant: Fine."}
	return append(chats, chat("pills", "Pills", 1, append(turns, slices.Repeat([]string{"user: More"}, day)...)...),
		chat(fmt.Sprint("day", day), "Talk", day+1, "context: "+strings.Join(echo, "\n\n"), "user: "+smallTalk[day%len(smallTalk)]))
}

func TestNoVerdictIsUndoneAndNoGuessChangesAStatus(t *testing.T) {
	for seed := range testenv.Rounds[uint64](8) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			d, random := newDesk(t), rand.New(rand.NewPCG(seed, 13))
			var models []*model
			for day := range 3 {
				models = append(models, &model{d.path(), map[subject]verdict{}})
				d.importChats(models[day].path, history(day)...)
			}
			factOf := map[string]string{}
			for _, m := range d.store(models[0].path).Memories {
				if slices.Contains(facts, m.Content) {
					factOf[m.ID] = m.Content
				}
			}
			if len(factOf) != len(facts) {
				t.Fatalf("imported only %v", factOf)
			}
			for step := 1; step <= 30; step++ {
				m, other := models[random.IntN(3)], models[random.IntN(3)]
				did := d.randomStep(random, step, m, other, factOf)
				d.checkModel(fmt.Sprintf("step %d, %s", step, did), m, factOf)
			}
		})
	}
}

func (d *desk) randomStep(random *rand.Rand, step int, m, other *model, factOf map[string]string) string {
	id := slices.Sorted(maps.Keys(factOf))[random.IntN(len(factOf))]
	_, forgotten := m.verdicts[subject{factOf[id], "status"}]
	switch choice := random.IntN(16); {
	case choice < 2:
		d.importChats(m.path, history(random.IntN(8))...)
		return "import"
	case choice < 5:
		d.merge(m.path, m.path, other.path)
		m.learn(other)
		return "merge"
	case choice < 6:
		newer := d.backUp(m.path)
		d.merge(newer, other.path, newer)
		m.path = d.throughIncrement(m.path, newer)
		m.learn(other)
		return "diff"
	case choice < 8:
		word := []string{"Quellin", "Brontex", "Zafrol"}[random.IntN(3)]
		d.editChat(m.path, "pills", func(c *schemas.Conversation) {
			c.Messages[0].Content.Text = strings.ReplaceAll(c.Messages[0].Content.Text, word, "something")
			c.Messages = slices.DeleteFunc(c.Messages, func(m schemas.Message) bool { return strings.Contains(m.Text(), word) })
		})
		d.update(m.path, fixing)
		m.verdicts[subject{aspect: word}] = verdict{step: step}
		return "removing " + word
	case choice < 9 && random.IntN(2) == 0:
		d.update(m.path, func(tx *vault.Tx) error { return failed(tx.Purge(id)) })
		m.verdicts[subject{factOf[id], "status"}] = verdict{step: step}
		m.verdicts[subject{factOf[id], "purged"}] = verdict{step: step}
		return "purge"
	case choice < 10 && !forgotten:
		d.update(m.path, func(tx *vault.Tx) error { return failed(tx.Forget(id)) })
		m.verdicts[subject{factOf[id], "status"}] = verdict{step: step}
		return "forget"
	case forgotten && choice < 13 && m.verdicts[subject{factOf[id], "purged"}].step == 0:
		m.verdicts[subject{factOf[id], "restored"}] = verdict{step, d.correct(m.path, vault.Correction{Restore: true}, id).Memories[0].ID}
		return "restore"
	case forgotten:
		d.update(m.path, func(tx *vault.Tx) error { return failed(tx.Consolidate(time.Time{})) })
		return "consolidate"
	}
	before := must(d.read(m.path).Memory(id))
	if project := before.Metadata.Project; project != "" && random.IntN(2) == 0 {
		first, _, _ := strings.Cut(project, "/")
		name := fmt.Sprint(first, "/", step)
		d.correct(m.path, vault.Correction{Project: name}, project)
		m.verdicts[subject{first, "name"}] = verdict{step, name}
		return "rename"
	}
	did := "correction"
	if random.IntN(2) == 0 {
		d.randomCorrection(random, step, m.path, &before, slices.Max(slices.Collect(maps.Keys(factOf))))
	} else {
		did = d.randomEdit(random, step, m.path, id)
	}
	for aspect, value := range aspectsOf(new(must(d.read(m.path).Memory(id)))) {
		if value != aspectsOf(&before)[aspect] {
			m.verdicts[subject{factOf[id], aspect}] = verdict{step, value}
		}
	}
	return did
}

func (d *desk) correct(path string, c vault.Correction, ids ...string) (result *vault.EditResult) {
	d.t.Helper()
	d.update(path, func(tx *vault.Tx) (err error) {
		result, err = tx.Correct(c, ids...)
		return err
	})
	return result
}

// randomCorrection lets only one fact replace others, so that no two bundles make a cycle together.
func (d *desk) randomCorrection(random *rand.Rand, step int, path string, m *schemas.Memory, successor string) {
	corrections := []vault.Correction{
		{Text: fmt.Sprintf("User owns sledge number %d.", step)},
		{Tag: []string{fmt.Sprint("tag", step)}, Untag: m.Tags},
		{Project: fmt.Sprint("Project ", step)},
		{Private: m.Exportable(), Public: !m.Exportable()},
		{Type: map[bool]schemas.MemoryType{true: schemas.TypeGoal, false: schemas.TypeSkill}[m.Type != schemas.TypeGoal]},
		{Outdated: true},
	}
	switch choice := random.IntN(len(corrections) + 3); {
	case choice < len(corrections):
		d.correct(path, corrections[choice], m.ID)
	case m.Active() && m.ID != successor && new(must(d.read(path).Memory(successor))).Active():
		d.correct(path, vault.Correction{Replaces: []string{m.ID}}, successor)
	default:
		d.correct(path, vault.Correction{Restore: !m.Active(), Outdated: m.Active()}, m.ID)
	}
}

func (d *desk) randomEdit(random *rand.Rand, step int, path, id string) string {
	changes := []func(*schemas.Memory){
		func(m *schemas.Memory) { m.Content = fmt.Sprintf("User owns kite number %d.", step) },
		bt.Type([]schemas.MemoryType{schemas.TypeGoal, schemas.TypeSkill, schemas.TypeContext}[step%3]),
		func(m *schemas.Memory) { m.Tags = []string{fmt.Sprint("tag", step)}[:step%2] },
		bt.Project(fmt.Sprint("Project ", step)),
		func(m *schemas.Memory) {
			m.Access = &schemas.Access{Visibility: "private", Exportable: !m.Exportable()}
		},
	}
	switch change := changes[random.IntN(len(changes))]; random.IntN(5) {
	case 0:
		d.update(path, func(tx *vault.Tx) error { return failed(tx.Keep(id)) })
		return "keep"
	case 1, 2:
		d.update(path, func(tx *vault.Tx) error { return tx.Edit(id, change) })
		return "edit"
	default:
		d.editStore(path, func(s *schemas.Store) {
			change(&s.Memories[slices.IndexFunc(s.Memories, func(m schemas.Memory) bool { return m.ID == id })])
		})
		d.update(path, fixing)
		return "hand edit"
	}
}

func (d *desk) checkModel(step string, want *model, factOf map[string]string) {
	for s := range want.verdicts {
		if s.fact == "" {
			d.lacks(want.path, step, s.aspect)
		}
	}
	met := 0
	for _, m := range d.store(want.path).Memories {
		fact, known := factOf[m.ID]
		if !known {
			if slices.Contains(facts, m.Content) && m.Provenance.Platform != "manual" {
				d.t.Fatalf("%s: %q has come again as %s", step, m.Content, m.ID)
			}
			continue
		}
		met++
		_, forgotten := want.verdicts[subject{fact, "status"}]
		_, purged := want.verdicts[subject{fact, "purged"}]
		_, judged := want.verdicts[subject{fact, "standing"}]
		if v, restored := want.verdicts[subject{fact, "restored"}]; restored && !purged {
			if again := must(d.read(want.path).Memory(v.value)); !again.Active() {
				d.t.Fatalf("%s: %q was restored in step %d, and is %s", step, fact, v.step, again.Status)
			}
		}
		if forgotten != (m.Status == schemas.StatusRetracted) || !forgotten && !judged && !m.Active() ||
			purged != (m.Content == identity.PurgedContent) {
			d.t.Fatalf("%s: %q is %s, as %q", step, fact, m.Status, m.Content)
		}
		for aspect, value := range aspectsOf(&m) {
			v, decided := want.verdicts[subject{fact, aspect}]
			if name, renamed := want.verdicts[subject{v.value, "name"}]; renamed {
				v = name
			}
			if decided && !purged && v.value != value && (aspect != "standing" || !forgotten) {
				d.t.Fatalf("%s: the %s of %q is %q, but step %d made it %q", step, aspect, fact, value, v.step, v.value)
			}
		}
	}
	if met != len(facts) {
		d.t.Fatalf("%s: only %d facts are left", step, met)
	}
}
