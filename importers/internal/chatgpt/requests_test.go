package chatgpt_test

import (
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/pam/pam/exporters"
	"github.com/pam/pam/importers"
	"github.com/pam/pam/internal/memory/lifecycle"
	bt "github.com/pam/pam/internal/testkit/bundletest"
	"github.com/pam/pam/internal/testkit/importtest"
	"github.com/pam/pam/internal/testkit/testenv"
	"github.com/pam/pam/schemas"
	"github.com/pam/pam/vault"
)

func open(t *testing.T, path string) *vault.Vault {
	v, err := vault.Open(path, vault.Options{Create: true})
	bt.Must(t, err)
	t.Cleanup(v.Close)
	return v
}

// sent is what Claude would get, which shows each memory's wording, date, type and place.
func sent(t *testing.T, path string) string {
	snapshot, err := open(t, path).Snapshot()
	bt.Must(t, err)
	defer snapshot.Close()
	var out strings.Builder
	_, err = snapshot.Export(t.Context(), "claude", exporters.Options{Out: &out})
	bt.Must(t, err)
	return out.String()
}

// merged merges bundles into a new one, one after the other.
func merged(t *testing.T, paths ...string) string {
	into := filepath.Join(t.TempDir(), "merged")
	for _, path := range paths {
		_, err := open(t, into).Update(t.Context(), func(tx *vault.Tx) error {
			_, err := tx.Merge("me", open(t, path))
			return err
		})
		bt.Must(t, err)
	}
	return into
}

func contents(matches []importers.ForgetMatch) (texts []string) {
	for _, match := range matches {
		texts = append(texts, match.Content)
	}
	slices.Sort(texts)
	return texts
}

func TestRequestsToForgetRetractLittleAndNameIt(t *testing.T) {
	all := []string{"User asked for short answers.", "User has a boat called Tern.", "User has a boat shop.", "User has a boat."}
	for name, c := range map[string]struct {
		request             []string
		retracted, doubtful []string
	}{
		"everyday talk":       {[]string{say("user", "Forget I asked.")}, nil, nil},
		"the person":          {[]string{say("user", "Forget that I have a boat.")}, all[3:], all[1:3]},
		"the tool":            {[]string{call("bio", "Forget that the user has a boat."), saved}, []string{all[1], all[3]}, all[2:3]},
		"the tool, in vain":   {[]string{call("bio", "Forget that the user has a boat.")}, all[3:], all[1:3]},
		"everything, by chat": {[]string{say("user", "Forget everything about me.")}, nil, all},
		"everything, by tool": {[]string{call("bio", "Forget everything about the user."), saved}, all, nil},
	} {
		t.Run(name, func(t *testing.T) {
			memories := export(t, chat("a", 1, call("bio", strings.Join(all, "\n")), saved))
			request := export(t, chat("b", 2, c.request...))
			for _, order := range [][]string{{memories, request}, {request, memories}} {
				b := importtest.Import(t, order[0]).Import(importers.Options{}, order[1])
				importtest.Equal(t, contents(b.Report.Retracted), c.retracted)
				importtest.Equal(t, contents(b.Report.Doubtful), c.doubtful)
				importtest.Equal(t, len(lifecycle.Doubts(b.Store)), len(c.doubtful))
				for _, text := range all {
					importtest.Equal(t, strings.Contains(sent(t, b.Path), text), !slices.Contains(c.retracted, text))
				}
				if c.retracted == nil && c.doubtful == nil {
					importtest.Equal(t, len(b.Store.Memories), len(all))
				}
				importtest.Equal(t, b.Import(importers.Options{}, request).Report.Changed, false)
				importtest.Equal(t, b.Import(importers.Options{}, memories).Report.Changed, false)
			}
		})
	}
}

func TestOneOffsLeaveOnlyWhenRepeated(t *testing.T) {
	const order = "From now on answer in rhyme."
	first := export(t, chat("a", 1, say("user", order), say("user", order), say("user", "Remember that I have an exam tomorrow."),
		say("user", "Remember that I am deaf."), say("user", "Call me Kit.")), chat("n", 2, say("user", "Call me Kitty.")))
	once := importtest.Import(t, first)
	for text, want := range map[string]bool{"rhyme": false, "exam": false, "deaf": true, "Kit.": false, "Kitty.": true} {
		importtest.Equal(t, strings.Contains(sent(t, once.Path), text), want)
	}
	for _, again := range []string{chat("b", 3, say("user", order)), chat("c", 0, call("bio", "Answer in rhyme."), saved)} {
		second := export(t, again)
		for _, path := range []string{
			importtest.Import(t, first).Import(importers.Options{}, second).Path,
			importtest.Import(t, second).Import(importers.Options{}, first).Path,
			merged(t, once.Path, importtest.Import(t, second).Path),
		} {
			importtest.Equal(t, strings.Count(sent(t, path), "rhyme"), 1)
		}
	}
}

func TestARequestRanksBelowASavedMemory(t *testing.T) {
	b := importtest.Import(t, export(t,
		chat("a", 1, call("bio", "User has asthma."), saved), chat("b", 2, say("user", "Remember that I own a kite."))))
	importtest.Equal(t, lifecycle.ByTrust(b.Store.Memories)[0].Content, "User has asthma.")
}

func TestATypeChangedByHandSurvivesAnImport(t *testing.T) {
	list := importtest.File(t, "list.txt", "## Goals\n- Rows daily\n")
	b := importtest.New(t).Import(importers.Options{Source: "text"}, list)
	importtest.Equal(t, b.Memory("Rows").Type, schemas.TypeGoal)
	b.Edit("Rows", func(m *schemas.Memory) { m.Type = schemas.TypeFact })
	b.Import(importers.Options{Source: "text"}, list).WantMemories("active fact: Rows daily")
}

type input struct {
	options importers.Options
	path    string
}

// randomInput is an export or a pasted list, with a few of the same facts in varying forms.
func randomInput(t *testing.T, r *rand.Rand, id string) input {
	pick := func(from ...string) string { return from[r.IntN(len(from))] }
	fact := func() string {
		text := pick("likes figs", "keeps bees", "plays the oboe", "rows daily")
		return pick("User "+text, "The user "+text, strings.ToUpper(text[:1])+text[1:]) + pick(".", "")
	}
	if r.IntN(2) == 0 {
		order := pick("From now on answer in rhyme.", "Remember that I am deaf.", "Call me Kit.", "Call me Kitty.")
		note := call("bio", fact()+"\n"+fact())
		return input{path: export(t, chat(id, r.IntN(3), note, saved, say("user", order), cites("", fact(), false)))}
	}
	var list strings.Builder
	for range 3 {
		fmt.Fprintf(&list, "%s[%s] - %s\n", pick("", "## Goals\n", "## Preferences\n"), pick("unknown", "2026-01-02", "2025-06-01"), fact())
	}
	options := importers.Options{Source: "text", Platform: pick("chatgpt", "chatgpt", "claude")}
	return input{options, importtest.File(t, id+".txt", list.String())}
}

func TestTheOrderOfImportsAndMergesChangesNothingThatLeaves(t *testing.T) {
	for seed := range testenv.Rounds[uint64](12) {
		r := rand.New(rand.NewPCG(seed, 13))
		var inputs []input
		var alone []string
		for i := range 3 {
			in := randomInput(t, r, fmt.Sprint("c", i))
			inputs = append(inputs, in)
			alone = append(alone, importtest.New(t).Import(in.options, in.path).Path)
		}
		var byImport, byMerge []string
		for _, order := range [][]int{{0, 1, 2}, {2, 1, 0}, {1, 2, 0}, {1, 0, 2}} {
			b := importtest.New(t)
			for _, i := range order {
				b.Import(inputs[i].options, inputs[i].path)
			}
			byImport = append(byImport, sent(t, b.Path))
			byMerge = append(byMerge, sent(t, merged(t, alone[order[0]], alone[order[1]], alone[order[2]])))
			if again := inputs[order[0]]; b.Import(again.options, again.path).Report.Changed {
				t.Errorf("seed %d: importing again changed the bundle", seed)
			}
		}
		for way, texts := range map[string][]string{"imports": byImport, "merges": byMerge} {
			texts = slices.Compact(texts)
			if len(texts) > 1 {
				t.Errorf("seed %d: one order of %s gives\n%s\nand another\n%s", seed, way, texts[0], texts[1])
			}
		}
	}
}
