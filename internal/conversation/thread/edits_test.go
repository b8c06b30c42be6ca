package thread_test

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/pam/pam/internal/conversation/catalog"
	"github.com/pam/pam/internal/conversation/thread"
	"github.com/pam/pam/internal/jsonedit"
	bt "github.com/pam/pam/internal/testkit/bundletest"
	"github.com/pam/pam/schemas"
)

var editedAt = time.Date(2026, 5, 1, 12, 0, 0, 0, time.UTC)

type edit = func(*schemas.Conversation)

// kilnChat returns a conversation as an import made it, with some changes.
func kilnChat(edits ...edit) *schemas.Conversation {
	c := bt.Conversation("c", "user: Ida fires pots in Riga", "assistant: Which clay?", "user: Stoneware", "assistant: Good choice.")
	c.Title, c.SystemInstruction, c.RawMetadata = "Ida in Riga", "Be brief", []byte(`{"project":"Kiln","place":"Riga"}`)
	c.ImportMetadata = schemas.ImportMetadata{Importer: "pam/1.0.0", ImporterVersion: "chatgpt/1.9", ImportedAt: "2025-04-01T00:00:00Z"}
	for _, change := range edits {
		change(c)
	}
	return c
}

func says(i int, text string) edit {
	return func(c *schemas.Conversation) { c.Messages[i].Content.Text = text }
}

func titled(title string) edit { return func(c *schemas.Conversation) { c.Title = title } }

func without(i int) edit {
	return func(c *schemas.Conversation) { c.Messages = slices.Delete(c.Messages, i, i+1) }
}

func continued(c *schemas.Conversation) { c.Temporal.UpdatedAt = "2025-06-01T00:00:00Z" }

// editable has all of a conversation that the person can edit.
func editable(c *schemas.Conversation) []string {
	all := []string{c.Title, c.SystemInstruction, string(jsonedit.Without(c.RawMetadata, thread.RecordKey))}
	for _, m := range c.Messages {
		all = append(all, m.ID+" "+m.Text())
	}
	return all
}

func TestAHandEditIsNamedOnceAndOutlastsANewerExport(t *testing.T) {
	for name, change := range map[string]edit{
		"messages":           says(0, "Ida fires pots"),
		"deleted messages":   without(1),
		"title":              titled("Pots"),
		"system_instruction": func(c *schemas.Conversation) { c.SystemInstruction = "" },
		"raw_metadata":       func(c *schemas.Conversation) { c.RawMetadata = jsonedit.Without(c.RawMetadata, "place") },
	} {
		t.Run(name, func(t *testing.T) {
			c, want := kilnChat(thread.Seal, change), editable(kilnChat(change))
			bt.Equal(t, thread.Notice(c, schemas.IndexEntry{}, editedAt), []string{name})
			bt.Equal(t, thread.Notice(c, schemas.IndexEntry{}, editedAt), nil)
			bt.Equal(t, thread.Edits(c), 1)
			bt.Equal(t, len(thread.Branch(c)), len(c.Messages))
			export := kilnChat(continued, thread.Seal)
			bt.Equal(t, thread.Overruled(c)(&export.Messages[0]), name == "messages")
			bt.Equal(t, thread.Overruled(c)(&export.Messages[1]), name == "deleted messages")

			thread.Join(c, export)
			bt.Equal(t, editable(c), want)
			bt.Equal(t, thread.Join(export, c), true)
			bt.Equal(t, editable(export), want)
		})
	}
}

func TestEditsWithoutASealAreFoundByLinksAndTheIndex(t *testing.T) {
	unlinked := func(c *schemas.Conversation) { c.Messages = thread.Repair(c.Messages[:3]) }
	foreign := func(c *schemas.Conversation) { c.ImportMetadata.Importer = "other/1.0.0" }
	for name, c := range map[string]struct {
		edits []edit
		want  []string
	}{
		"untouched":      {nil, nil},
		"a broken link":  {[]edit{without(1)}, []string{"deleted messages"}},
		"a lower count":  {[]edit{unlinked}, []string{"deleted messages"}},
		"another title":  {[]edit{titled("Pots")}, []string{"title"}},
		"another tool's": {[]edit{titled("Pots"), foreign}, nil},
	} {
		t.Run(name, func(t *testing.T) {
			stored := kilnChat(c.edits...)
			bt.Equal(t, thread.Notice(stored, catalog.NewEntry(kilnChat()), editedAt), c.want)
			if c.want != nil {
				thread.Join(stored, kilnChat(continued, thread.Seal))
				bt.Equal(t, editable(stored), editable(kilnChat(c.edits...)))
			}
		})
	}
}

func TestNoticeSinceComparesOnlyFilesOfOneImport(t *testing.T) {
	bt.Equal(t, thread.NoticeSince(kilnChat(), kilnChat(), editedAt), false)
	bt.Equal(t, thread.NoticeSince(kilnChat(without(1), continued), kilnChat(), editedAt), false)
	c := kilnChat(without(1))
	bt.Equal(t, thread.NoticeSince(c, kilnChat(), editedAt), true)
	thread.Join(c, kilnChat(continued, thread.Seal))
	bt.Equal(t, links(c.Messages), "c-0 c-2<c-0 c-3<c-2")
}

func TestRenamingAProjectIsNoHandEditAndHidesNone(t *testing.T) {
	for edits, c := range []*schemas.Conversation{kilnChat(thread.Seal), kilnChat(thread.Seal, titled("Pots"))} {
		bt.Equal(t, thread.RenameProject(c, strings.ToUpper), true)
		bt.Equal(t, thread.RenameProject(c, strings.ToUpper), false)
		bt.Equal(t, thread.Project(c), "KILN")
		bt.Equal(t, thread.Notice(c, schemas.IndexEntry{}, editedAt), nil)
		bt.Equal(t, thread.Edits(c), edits)
	}
}

func TestTwoEditedCopiesKeepOnlyWhatBothHave(t *testing.T) {
	attached := func(names ...string) edit {
		return func(c *schemas.Conversation) {
			for _, name := range names {
				c.Messages[0].Attachments = append(c.Messages[0].Attachments, schemas.Attachment{Name: name})
			}
		}
	}
	for name, seal := range map[string]edit{"sealed": thread.Seal, "from an earlier release": func(*schemas.Conversation) {}} {
		for _, first := range []int{0, 1} {
			copies := []*schemas.Conversation{
				kilnChat(seal, says(0, "Ida fires pots"), titled("Ida in"), attached("a", "b")),
				kilnChat(seal, says(0, "fires pots in Riga"), titled("in Riga"), attached("b", "c")),
			}
			c := copies[first]
			thread.Join(c, copies[1-first])
			if c.Messages[0].Text() != "[removed] fires pots" || c.Title != "[removed] in" {
				t.Errorf("%s: got %q", name, editable(c))
			}
			bt.Equal(t, c.Messages[0].Attachments, []schemas.Attachment{{Name: "b"}})
		}
	}
}

func TestNoOrderOfJoinsBringsBackADeletedMessage(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 4))
	for range 100 {
		copies, want := []*schemas.Conversation{kilnChat(continued, thread.Seal)}, []string{"c-0", "c-1", "c-2", "c-3"}
		for range 2 {
			i := r.IntN(4)
			gone := kilnChat().Messages[i].ID
			copies = append(copies, kilnChat(thread.Seal, without(i)))
			want = slices.DeleteFunc(want, func(id string) bool { return id == gone })
		}
		r.Shuffle(len(copies), func(i, j int) { copies[i], copies[j] = copies[j], copies[i] })
		for _, other := range copies[1:] {
			thread.Join(copies[0], other)
		}
		var got []string
		for _, m := range thread.Branch(copies[0]) {
			got = append(got, m.ID)
		}
		bt.Equal(t, got, want)
		bt.Equal(t, len(copies[0].Messages), len(want))
	}
}

func TestAJoinThatOnlyTakesAwayRenewsTheSeal(t *testing.T) {
	edited := func() *schemas.Conversation {
		c := kilnChat(thread.Seal, func(c *schemas.Conversation) { c.RawMetadata = jsonedit.Without(c.RawMetadata, "place") })
		thread.Notice(c, schemas.IndexEntry{}, editedAt)
		return c
	}
	fuller := edited()
	thread.Amend(fuller, func() bool {
		fuller.RawMetadata = jsonedit.Append(fuller.RawMetadata, "pinned", []byte(`"yes"`))
		return true
	})
	thread.Join(fuller, edited())
	bt.Equal(t, thread.Notice(fuller, schemas.IndexEntry{}, editedAt), nil)
}
