package vault_test

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"filippo.io/age"
	"golang.org/x/sync/errgroup"

	"github.com/pam/pam/bundle"
	"github.com/pam/pam/exporters"
	"github.com/pam/pam/importers"
	bt "github.com/pam/pam/internal/testkit/bundletest"
	"github.com/pam/pam/schemas"
	"github.com/pam/pam/sign"
	"github.com/pam/pam/vault"
)

const export = "../examples/chatgpt"

func open(t *testing.T, path string, options vault.Options) *vault.Vault {
	t.Helper()
	v, err := vault.Open(path, options)
	bt.Must(t, err)
	t.Cleanup(v.Close)
	return v
}

// sample has the memories "figs" and "bees", and the conversations "a" and "b".
func sample(t *testing.T) (*vault.Vault, string) {
	path := bt.Contents{
		Memories: []schemas.Memory{bt.Memory("figs", "Likes figs"), bt.Memory("bees", "Keeps bees")},
		Conversations: []*schemas.Conversation{bt.Conversation("a", "user: Which figs ripen first?"),
			bt.Conversation("b", "system: Keeps bees")},
	}.Write(t)
	return open(t, path, vault.Options{}), path
}

func snapshot(t *testing.T, v *vault.Vault) *vault.Snapshot {
	t.Helper()
	s, err := v.Snapshot()
	bt.Must(t, err)
	t.Cleanup(s.Close)
	return s
}

func update(t *testing.T, v *vault.Vault, change func(*vault.Tx) error) vault.Outcome {
	t.Helper()
	outcome, err := v.Update(t.Context(), change)
	bt.Must(t, err)
	return outcome
}

func failed[T any](_ T, err error) error { return err }

func remember(text string) func(*vault.Tx) error {
	return func(tx *vault.Tx) error { return failed(tx.Remember(vault.Statement{Text: text})) }
}

func signing(tx *vault.Tx) error { return failed(tx.Sign(must(sign.GenerateKey("Ed25519")))) }

func importing(tx *vault.Tx) error { return failed(tx.Import([]string{export}, importers.Options{})) }

func fixing(tx *vault.Tx) error { return failed(tx.Fix()) }

func byHand(t *testing.T, path, name, old, replacement string) {
	t.Helper()
	text := string(must(os.ReadFile(filepath.Join(path, name))))
	if !strings.Contains(text, old) {
		t.Fatalf("%s lacks %s", name, old)
	}
	bt.Must(t, os.WriteFile(filepath.Join(path, name), []byte(strings.Replace(text, old, replacement, 1)), 0o600))
}

func textOf(t *testing.T, path string) string {
	b := must(bundle.Open(path))
	defer b.Close()
	return bt.Text(t, b)
}

func writers(t *testing.T) map[string]func(*vault.Tx) error {
	other := open(t, bt.Contents{Memories: []schemas.Memory{bt.Memory("jam", "Makes jam"), bt.Memory("jam2", "Makes jam")}}.Write(t),
		vault.Options{})
	return map[string]func(*vault.Tx) error{
		"remember": remember("Rows"),
		"forget":   func(tx *vault.Tx) error { return failed(tx.Forget("bees")) },
		"purge":    func(tx *vault.Tx) error { return failed(tx.Purge("bees")) },
		"edit":     func(tx *vault.Tx) error { return tx.Edit("bees", func(m *schemas.Memory) { m.Content = "Kept bees" }) },
		"add":      func(tx *vault.Tx) error { return tx.AddConversation(bt.Conversation("c", "user: Hello.")) },
		"merge":    func(tx *vault.Tx) error { return failed(tx.Merge("", other)) },
		"import":   importing,
		"stage": func(tx *vault.Tx) error {
			return tx.Stage(func(w *bundle.Writer) error { return w.Write("assets/note.txt", strings.NewReader("A note.")) })
		},
	}
}

func TestEveryChangeDropsTheSignatureAndLeavesAValidBundle(t *testing.T) {
	for name, change := range writers(t) {
		v, _ := sample(t)
		if outcome := update(t, v, signing); outcome.SignatureDropped || !outcome.Changed {
			t.Errorf("signing: %+v", outcome)
		}
		if outcome := update(t, v, change); !outcome.SignatureDropped || outcome.Created || outcome.Warnings != nil {
			t.Errorf("%s: %+v", name, outcome)
		}
		bt.Valid(t, snapshot(t, v).Bundle())
	}
}

func TestOnlyImportAndFixGoPastATamperedStoreAndBothSaySo(t *testing.T) {
	changes := writers(t)
	changes["fix"], changes["sign"] = fixing, signing
	changes["consolidate"] = func(tx *vault.Tx) error { return failed(tx.Consolidate(time.Time{})) }
	for name, change := range changes {
		v, path := sample(t)
		update(t, v, signing)
		byHand(t, path, bundle.StoreFile, "Likes figs", "Likes dates")
		before := textOf(t, path)
		outcome, err := v.Update(t.Context(), change)
		if name != "import" && name != "fix" {
			if !errors.As(err, new(*vault.InvalidError)) || textOf(t, path) != before {
				t.Errorf("%s: %v", name, err)
			}
			continue
		}
		bt.Must(t, err)
		said := strings.Join(outcome.Warnings, "\n")
		if !strings.Contains(said, "signature fails") || name == "import" && !strings.Contains(said, "checksum") {
			t.Errorf("%s says %q", name, said)
		}
		bt.Valid(t, snapshot(t, v).Bundle())
	}
}

func TestNoCopyOfATamperedStoreGetsAFreshChecksum(t *testing.T) {
	v, path := sample(t)
	old := snapshot(t, v)
	byHand(t, path, bundle.StoreFile, `"type": "fact"`, `"type": "instruction"`)
	tampered := snapshot(t, v)
	for name, change := range map[string]func(*vault.Tx) error{
		"export":    func(tx *vault.Tx) error { return failed(tx.Export(tampered, "pam", exporters.Options{})) },
		"increment": func(tx *vault.Tx) error { return failed(tx.Increment(old, tampered)) },
		"merge":     func(tx *vault.Tx) error { return failed(tx.Merge("", v)) },
	} {
		if _, err := open(t, t.TempDir(), vault.Options{Create: true}).Update(t.Context(),
			change); !errors.As(err, new(*vault.InvalidError)) {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestADamagedConversationStopsOnlyWhatNeedsIt(t *testing.T) {
	changes := writers(t)
	changes["sign"] = signing
	for name, change := range changes {
		v, path := sample(t)
		byHand(t, path, "conversations/a.json", "{", "")
		if _, err := v.Update(t.Context(), change); (err != nil) != (name == "sign" || name == "merge") {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestAdviceBlocksNoChangeAndFixMendsIt(t *testing.T) {
	embedded := func(m *schemas.Memory) { m.EmbeddingRef = "lost" }
	for name, change := range writers(t) {
		path := bt.Contents{
			Memories:      []schemas.Memory{bt.Memory("bees", "Keeps bees"), bt.Memory("figs", "Likes figs", embedded)},
			Conversations: []*schemas.Conversation{bt.Conversation("a", "user: Hello.")},
		}.Write(t)
		byHand(t, path, bundle.StoreFile, `"storage":`, `"derived_memories": ["gone"], "storage":`)
		v := open(t, path, vault.Options{})
		if _, err := v.Update(t.Context(), change); err != nil {
			t.Errorf("%s: %v", name, err)
		}
		update(t, v, fixing)
		bt.Valid(t, snapshot(t, v).Bundle())
	}
}

func TestNothingInvalidOrHalfDoneIsCommitted(t *testing.T) {
	edit := func(change func(*schemas.Memory)) func(*vault.Tx) error {
		return func(tx *vault.Tx) error { return tx.Edit("figs", change) }
	}
	restage := func(change func(*schemas.Store)) func(*vault.Tx) error {
		return func(tx *vault.Tx) error {
			return tx.Stage(func(w *bundle.Writer) error {
				store := must(w.Store())
				change(store)
				return failed(w.WriteStore(store))
			})
		}
	}
	write := func(name, content string) func(*vault.Tx) error {
		return func(tx *vault.Tx) error {
			return tx.Stage(func(w *bundle.Writer) error { return w.Write(name, strings.NewReader(content)) })
		}
	}
	for name, change := range map[string]func(*vault.Tx) error{
		"unknown type":        edit(func(m *schemas.Memory) { m.Type = "hunch" }),
		"no text":             edit(func(m *schemas.Memory) { m.Content = "" }),
		"not UTF-8":           edit(func(m *schemas.Memory) { m.Content = "\xff" }),
		"dangling source":     edit(func(m *schemas.Memory) { m.Provenance.ConversationRef = "nowhere" }),
		"new id":              edit(func(m *schemas.Memory) { m.ID = "dates" }),
		"shared by a literal": edit(func(m *schemas.Memory) { m.Access = &schemas.Access{Visibility: "shared"} }),
		"unknown role":        func(tx *vault.Tx) error { return tx.AddConversation(bt.Conversation("c", "oracle: Hello.")) },
		"a fault before Fix": func(tx *vault.Tx) error {
			return errors.Join(edit(func(m *schemas.Memory) { m.Type = "hunch" })(tx), fixing(tx))
		},
		"wrong entry":         restage(func(s *schemas.Store) { s.Conversations[0].Title = "Another" }),
		"no such vector":      restage(func(s *schemas.Store) { s.Memories[0].EmbeddingRef = "none" }),
		"broken store":        write(bundle.StoreFile, "{"),
		"broken conversation": write("conversations/a.json", "{"),
		"no store": func(tx *vault.Tx) error {
			return tx.Stage(func(w *bundle.Writer) error { return w.Remove(bundle.StoreFile) })
		},
		"caller's error": func(tx *vault.Tx) error { return errors.Join(remember("Rows")(tx), errors.New("no")) },
		"ignored error": func(tx *vault.Tx) error {
			err := remember("Rows")(tx)
			_, _ = tx.Import([]string{"no-such-export"}, importers.Options{})
			return err
		},
	} {
		v, path := sample(t)
		before := textOf(t, path)
		if _, err := v.Update(t.Context(), change); err == nil || textOf(t, path) != before {
			t.Errorf("%s was committed: %v", name, err)
		}
	}
}

func TestASnapshotStaysAndTheNextIsRenewed(t *testing.T) {
	for _, name := range []string{"b", "b.zip"} {
		source, _ := sample(t)
		path := filepath.Join(t.TempDir(), name)
		v, rival := open(t, path, vault.Options{Create: true}), open(t, path, vault.Options{Create: true})
		update(t, v, func(tx *vault.Tx) error { return failed(tx.Merge("", source)) })
		old := snapshot(t, v)
		update(t, rival, func(tx *vault.Tx) error { return failed(tx.Purge("bees")) })

		bees := must(old.Memory("be"))
		bees.Content = "A caller's own change"
		var text strings.Builder
		must(old.Export(t.Context(), "claude", exporters.Options{Out: &text}))
		if must(old.Memory("bees")).Content != "Keeps bees" || !strings.Contains(text.String(), "Keeps bees") {
			t.Errorf("%s: the snapshot changed:\n%s", name, &text)
		}
		if a := must(old.Conversation("a")); a.Messages[0].Text() != "Which figs ripen first?" {
			t.Errorf("%s: %+v", name, a)
		}
		if b, err := old.Conversation("b"); !errors.Is(err, bundle.ErrChanged) && b.Messages[0].Text() != "Keeps bees" {
			t.Errorf("%s: the snapshot shows a later conversation", name)
		}
		fresh := snapshot(t, v)
		if must(fresh.Memory("bees")).Status != schemas.StatusRetracted {
			t.Errorf("%s: the next snapshot is not renewed", name)
		}
		_, err := v.Update(t.Context(), func(tx *vault.Tx) error { return tx.Require(old.Version()) })
		if !errors.Is(err, vault.ErrStale) {
			t.Errorf("%s: an edit on an older state: %v", name, err)
		}
		update(t, v, func(tx *vault.Tx) error { return tx.Require(fresh.Version()) })
	}
}

func TestCallersWhoComeTogetherShareOneReading(t *testing.T) {
	v, _ := sample(t)
	snapshots := make([]*vault.Snapshot, 8)
	var callers sync.WaitGroup
	for i := range snapshots {
		callers.Go(func() { snapshots[i] = must(v.Snapshot()) })
	}
	callers.Wait()
	for _, s := range snapshots {
		if s.Bundle() != snapshots[0].Bundle() {
			t.Error("the bundle was opened twice")
		}
		s.Close()
	}
}

func TestASnapshotListsFiltersAndSearches(t *testing.T) {
	v, _ := sample(t)
	update(t, v, func(tx *vault.Tx) error {
		return failed(tx.Remember(vault.Statement{Text: "Rows", Tags: []string{"Sport"}}))
	})
	s := snapshot(t, v)
	if got := must(s.Memories(vault.Filter{Tags: []string{"sport"}})); len(got) != 1 || got[0].Content != "Rows" {
		t.Errorf("tagged: %+v", got)
	}
	if got := must(s.ConversationIDs()); !slices.Equal(got, []string{"a", "b"}) {
		t.Errorf("conversations: %v", got)
	}
	want := []vault.Hit{{ID: "figs", Excerpt: "Likes figs"}, {ID: "a-0", ConversationID: "a", Excerpt: "Which figs ripen first?"}}
	if got := must(s.Search(t.Context(), "FIGS", vault.Filter{}, 5)); !slices.Equal(got, want) {
		t.Errorf("hits: %+v", got)
	}
	if _, err := s.Memory("none"); !errors.As(err, new(*vault.IDError)) {
		t.Errorf("an unknown id: %v", err)
	}
}

func TestNoWriteIsLostAmongSeveralWriters(t *testing.T) {
	path := filepath.Join(t.TempDir(), "b")
	var group errgroup.Group
	for writer := range 3 {
		v := open(t, path, vault.Options{Create: true})
		for n := range 6 {
			group.Go(func() error {
				if _, err := v.Update(t.Context(), remember(fmt.Sprint("Owns kite ", writer, n))); err != nil {
					return err
				}
				s, err := v.Snapshot()
				if err != nil {
					return err
				}
				defer s.Close()
				return failed(s.Memories(vault.Filter{}))
			})
		}
	}
	bt.Must(t, group.Wait())
	if got := must(snapshot(t, open(t, path, vault.Options{})).Memories(vault.Filter{})); len(got) != 18 {
		t.Errorf("%d of 18 memories are there", len(got))
	}
}

func TestAStepAfterSigningOrAfterTheUpdateIsNotSilent(t *testing.T) {
	v, _ := sample(t)
	var kept *vault.Tx
	outcome := update(t, v, func(tx *vault.Tx) error {
		kept = tx
		return errors.Join(signing(tx), remember("Rows")(tx))
	})
	if !outcome.SignatureDropped || remember("Sings")(kept) == nil {
		t.Errorf("got %+v, or the old Tx still works", outcome)
	}
}

func TestAnEditedTextGivesAnAttributeItsValue(t *testing.T) {
	v, _ := sample(t)
	var id string
	update(t, v, func(tx *vault.Tx) error {
		id = must(tx.Remember(vault.Statement{Text: "Europe/Oslo", Attribute: "timezone"})).Memory.ID
		return tx.Edit(id, func(m *schemas.Memory) { m.Content = "Timezone: Asia/Tokyo" })
	})
	if got := must(snapshot(t, v).Memory(id)).Metadata.Value; got != "Asia/Tokyo" {
		t.Errorf("got %q", got)
	}
}

func TestALoneIncrementOverwritesNothingBesideIt(t *testing.T) {
	base, _ := sample(t)
	path := t.TempDir()
	v, other := open(t, path, vault.Options{Create: true}), open(t, t.TempDir(), vault.Options{Create: true})
	update(t, v, importing)
	update(t, other, importing)
	byHand(t, path, "conversations/"+must(snapshot(t, v).ConversationIDs())[0]+".json", "{", "{ ")
	before, old, now := textOf(t, path), snapshot(t, base), snapshot(t, other)
	beside := open(t, filepath.Join(path, "update.json"), vault.Options{Create: true})
	_, err := beside.Update(t.Context(), func(tx *vault.Tx) error { return failed(tx.Increment(old, now)) })
	if !errors.Is(err, vault.ErrNotEmpty) || textOf(t, path) != before {
		t.Errorf("got %v", err)
	}
}

func TestImportingAgainMendsNothingThatIsMerelyAbsent(t *testing.T) {
	path := t.TempDir()
	v := open(t, path, vault.Options{Create: true})
	update(t, v, importing)
	update(t, v, func(tx *vault.Tx) error {
		return tx.Stage(func(w *bundle.Writer) error {
			store := must(w.Store())
			store.Conversations[0].DerivedMemories = nil
			return errors.Join(failed(w.WriteStore(store)), failed(sign.Sign(t.Context(), w, must(sign.GenerateKey("Ed25519")))))
		})
	})
	if outcome := update(t, v, importing); outcome.Changed || outcome.Warnings != nil {
		t.Errorf("got %+v", outcome)
	}
}

func TestAWriterWaitsOnlySoLong(t *testing.T) {
	_, path := sample(t)
	held := must(bundle.Edit(path))
	defer held.Close()
	if _, err := open(t, path, vault.Options{Wait: time.Millisecond}).Update(t.Context(),
		remember("Rows")); !errors.Is(err, bundle.ErrLocked) {
		t.Errorf("got %v", err)
	}
}

func TestABundleBeginsWhereThereIsNoStore(t *testing.T) {
	dir := t.TempDir()
	bt.Must(t, os.WriteFile(filepath.Join(dir, "README.md"), []byte("Mine."), 0o600))
	if _, err := vault.Open(filepath.Join(dir, "absent"), vault.Options{}); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("an absent path: %v", err)
	}
	if _, err := open(t, dir, vault.Options{}).Update(t.Context(), remember("Rows")); !errors.Is(err, bundle.ErrNoStore) {
		t.Errorf("a folder without a store: %v", err)
	}
	v := open(t, dir, vault.Options{Create: true})
	if !update(t, v, remember("Rows")).Created {
		t.Error("no bundle was begun")
	}
	s := snapshot(t, v)
	if _, err := v.Update(t.Context(), func(tx *vault.Tx) error { return failed(tx.Increment(s, s)) }); !errors.Is(err, vault.ErrNotEmpty) {
		t.Errorf("an increment over a bundle: %v", err)
	}
}

func TestTheClockGivesEveryTime(t *testing.T) {
	path := filepath.Join(t.TempDir(), "b")
	clock := func() time.Time { return time.Date(2041, 1, 2, 0, 0, 0, 0, time.UTC) }
	v := open(t, path, vault.Options{Create: true, OwnerID: "me", Now: clock})
	update(t, v, func(tx *vault.Tx) error { return errors.Join(importing(tx), remember("Rows")(tx), signing(tx)) })
	store := must(snapshot(t, v).Bundle().Store())
	last := store.Memories[len(store.Memories)-1]
	for _, at := range []schemas.Timestamp{store.ExportDate, store.Signature.SignedAt, last.Temporal.CreatedAt} {
		if at != "2041-01-02T00:00:00Z" || store.Owner.ID != "me" {
			t.Errorf("got %s, for the owner %s", at, store.Owner.ID)
		}
	}
}

func TestAnEncryptedBundleStaysEncrypted(t *testing.T) {
	path, key := filepath.Join(t.TempDir(), "b.age"), must(age.GenerateX25519Identity())
	update(t, open(t, path, vault.Options{Create: true, Keys: bundle.Keys{Recipients: []age.Recipient{key.Recipient()}}}), remember("Rows"))
	v := open(t, path, vault.Options{Keys: bundle.Keys{Identities: []age.Identity{key}}})
	update(t, v, remember("Sings"))
	if _, err := bundle.Open(path); !errors.Is(err, bundle.ErrNoIdentity) || len(must(snapshot(t, v).Memories(vault.Filter{}))) != 2 {
		t.Errorf("without the key: %v", err)
	}
}

func TestAnEditSurvivesImportingAgain(t *testing.T) {
	v := open(t, filepath.Join(t.TempDir(), "b"), vault.Options{Create: true})
	update(t, v, importing)
	id := must(snapshot(t, v).Memories(vault.Filter{}))[0].ID
	update(t, v, func(tx *vault.Tx) error {
		return tx.Edit(id, func(m *schemas.Memory) { m.Content, m.Access = "Reworded", schemas.NewAccess("shared") })
	})
	if update(t, v, importing).Changed {
		t.Error("the same export changed the bundle")
	}
	if m := must(snapshot(t, v).Memory(id)); m.Content != "Reworded" || !m.Exportable() {
		t.Errorf("got %+v", m)
	}
}
