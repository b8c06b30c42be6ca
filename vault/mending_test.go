package vault_test

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/pam/pam/exporters"
	"github.com/pam/pam/importers"
	"github.com/pam/pam/internal/conversation/thread"
	bt "github.com/pam/pam/internal/testkit/bundletest"
	"github.com/pam/pam/internal/testkit/testenv"
	"github.com/pam/pam/schemas"
	"github.com/pam/pam/vault"
)

// Release 0.1.0 made this bundle of these exports, and misread each conversation in them.
const misreadBundle, misreadExports = "testdata/misread-0.1.0/bundle", "testdata/misread-0.1.0/exports/"

func (d *desk) importAgain(path string, exports ...string) (report *importers.Report) {
	if exports == nil {
		exports = must(filepath.Glob(misreadExports + "*"))
	}
	d.update(path, func(tx *vault.Tx) (err error) {
		report, err = tx.Import(exports, importers.Options{OwnerID: "me"})
		return err
	})
	return report
}

// readings gives each conversation by its title, as it is read.
func (d *desk) readings(path string) map[string][]string {
	all := map[string][]string{}
	for _, entry := range d.store(path).Conversations {
		c := must(d.read(path).Conversation(entry.ID))
		all[c.Title] = []string{fmt.Sprint(len(c.Messages), " messages")}
		for _, m := range thread.Branch(c) {
			all[c.Title] = append(all[c.Title], fmt.Sprint(m.Role, m.IsThought, m.CreatedAt, m.Text(), m.Citations))
		}
	}
	return all
}

func (d *desk) editAll(path string, change func(*schemas.Conversation)) {
	for _, entry := range d.store(path).Conversations {
		c := must(d.read(path).Conversation(entry.ID))
		change(c)
		bt.Must(d.t, os.WriteFile(filepath.Join(path, entry.File()), must(json.Marshal(c)), 0o600))
	}
}

// misread returns a copy of the old bundle, if need be with the seals that an older importer of today would have written.
func (d *desk) misread(sealed bool) string {
	path := d.backUp(misreadBundle)
	if sealed {
		d.editAll(path, thread.Seal)
	}
	return path
}

func TestImportingAgainMendsWhatAnOlderImporterMisread(t *testing.T) {
	for _, sealed := range []bool{false, true} {
		d := newDesk(t)
		mine, old, fresh := d.misread(sealed), d.misread(sealed), d.path()
		d.importAgain(fresh)
		if report := d.importAgain(mine); report.Mended != 4 || report.Memories.Added != 0 {
			t.Errorf("mended %d conversations and added %d memories", report.Mended, report.Memories.Added)
		}
		if d.importAgain(mine).Changed {
			t.Error("the same exports changed the bundle again")
		}
		for i, inputs := range [][]string{{mine}, {mine, old}, {old, mine}, {mine, fresh}, {fresh, mine}} {
			out := d.path()
			d.merge(out, inputs...)
			if diff := cmp.Diff(d.readings(fresh), d.readings(out)); diff != "" {
				t.Errorf("sealed %v, merge %d: %s", sealed, i, diff)
			}
			from := d.store(out).Memories[0].Provenance
			c := must(d.read(out).Conversation(from.ConversationRef))
			if !slices.ContainsFunc(c.Messages, func(m schemas.Message) bool { return m.ID == from.MessageRef }) {
				t.Errorf("sealed %v, merge %d: the memory has lost its message", sealed, i)
			}
		}
		copied := d.path()
		d.update(copied, func(tx *vault.Tx) error {
			return failed(tx.Export(d.read(mine), "pam", exporters.Options{Conversations: true}))
		})
		if diff := cmp.Diff(d.readings(fresh), d.readings(copied)); diff != "" {
			t.Errorf("an exported copy: %s", diff)
		}
	}
}

func TestMendingUndoesNoEdit(t *testing.T) {
	replace := func(old, replacement string) func(*schemas.Conversation) {
		return func(c *schemas.Conversation) {
			text := strings.ReplaceAll(string(must(json.Marshal(c))), old, replacement)
			*c = schemas.Conversation{}
			bt.Must(t, json.Unmarshal([]byte(text), c))
		}
	}
	for name, c := range map[string]struct {
		edit       func(*schemas.Conversation)
		gone, kept string
	}{
		"in a prompt":           {replace("Quellin ", ""), "Quellin", "Birka Pull Saw for"},
		"in a misread answer":   {replace("Brontex ", ""), "Brontex", "for your bench"},
		"in what was set aside": {replace("Birka ", ""), "Birka", "Brontex"},
		"in a hidden report":    {replace(" in Ulvik water", ""), "Ulvik", "soaked for a week"},
		"under an invented id":  {replace("Zafrol ", ""), "Zafrol", "Is safe for bees?"},
		"a remark of one's own": {replace("Brontex bench.", "Brontex bench. Which suits."), "Take the Birka", "bench. Which suits."},
		"a message under that id": {func(c *schemas.Conversation) {
			c.Messages = slices.DeleteFunc(c.Messages, func(m schemas.Message) bool { return strings.Contains(m.Text(), "Zafrol") })
		}, "Zafrol", "Ask a keeper."},
	} {
		for _, sealed := range []bool{false, true} {
			t.Run(fmt.Sprint(name, ", sealed ", sealed), func(t *testing.T) {
				t.Parallel()
				d := newDesk(t)
				mine, mended := d.misread(sealed), d.misread(sealed)
				d.importAgain(mended)
				d.editAll(mine, c.edit)
				d.update(mine, fixing)
				merged := d.path()
				d.merge(merged, mended, mine)
				d.importAgain(mine)
				if d.importAgain(mine).Changed {
					t.Error("the same exports changed the bundle again")
				}
				for step, path := range map[string]string{"an import": mine, "a merge": merged} {
					d.lacks(path, step, c.gone)
					if !strings.Contains(textOf(t, path), c.kept) {
						t.Errorf("%s: %q is missing", step, c.kept)
					}
				}
			})
		}
	}
}

func TestAThinnerExportLeavesTheRestToBeMendedLater(t *testing.T) {
	d := newDesk(t)
	mine, thinner := d.misread(false), filepath.Join(testenv.TempDir(t), "conversations.json")
	saws := chat("saw", "Saws", 700, "user: Which saw suits my Quellin wrist?")
	bt.Must(t, os.WriteFile(thinner, must(json.Marshal([]any{saws})), 0o600))
	d.importAgain(mine, thinner)
	if got := d.readings(mine)["Saws"][0]; got != "3 messages" {
		t.Errorf("the conversation has %s", got)
	}
	d.importAgain(mine)
	if !strings.Contains(textOf(t, mine), "Take the Birka Pull Saw for") {
		t.Error("the full export did not mend the answer")
	}
}

func TestTheSourcesChecksumIsRecordedAndIsNoChange(t *testing.T) {
	d := newDesk(t)
	mine, resaved := d.path(), filepath.Join(testenv.TempDir(t), "conversations.json")
	export := must(os.ReadFile(misreadExports + "conversations.json"))
	d.importAgain(mine, misreadExports+"conversations.json")
	bt.Must(t, os.WriteFile(resaved, append(export, '\n'), 0o600))
	if d.importAgain(mine, resaved).Changed {
		t.Error("the same conversations in another file changed the bundle")
	}
	c := must(d.read(mine).Conversation(d.store(mine).Conversations[0].ID))
	if got, want := c.ImportMetadata.SourceChecksum, fmt.Sprintf("sha256:%x", sha256.Sum256(export)); got != want {
		t.Errorf("got %q, not %q", got, want)
	}
}
