package exporters_test

import (
	"fmt"
	"io"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/pam/pam/exporters"
	"github.com/pam/pam/internal/query/selection"
	bt "github.com/pam/pam/internal/testkit/bundletest"
	"github.com/pam/pam/internal/testkit/testenv"
	"github.com/pam/pam/schemas"
)

// How far a random memory may travel.
const (
	anywhere = iota
	itsProject
	recordsOnly
	nowhere
)

// randomBundle marks each memory with its id. A conversation has hidden copies of all.
func randomBundle(random *rand.Rand) (contents bt.Contents, reach map[string]int) {
	pieces := append([]string{"bees ", "naïve ", "蜂蜜", "🐝", "\n", "and a rather longer run of words "}, impostors...)
	types := []schemas.MemoryType{"fact", "preference", "skill", "context", "goal", "instruction", "identity"}
	fates := []struct {
		change func(*schemas.Memory)
		reach  int
	}{
		{bt.Authoritative, anywhere}, {bt.Confidence(0.4), anywhere}, {custom("question"), anywhere},
		{func(m *schemas.Memory) { m.Summary = "In short " + m.ID }, anywhere},
		{bt.Status(schemas.StatusRetracted), recordsOnly}, {bt.Status(schemas.StatusArchived), recordsOnly},
		{bt.Project("Client"), itsProject}, {bt.Project("Rival"), recordsOnly},
		{func(m *schemas.Memory) { m.Temporal.ValidUntil = "2025-06-01T00:00:00Z" }, recordsOnly},
		{bt.Private, nowhere}, {func(m *schemas.Memory) { m.Content += " The password is otter24." }, nowhere},
		{func(m *schemas.Memory) { m.Provenance.Platform = "grok" }, nowhere},
	}
	reach = map[string]int{}
	turns := []string{"user: Hello", "assistant: Hello"}
	for i := range 1 + random.IntN(60) {
		id := fmt.Sprintf("mark%dz", i)
		words := []string{id + " "}
		for range random.IntN(12) {
			words = append(words, pieces[random.IntN(len(pieces))])
		}
		fate := fates[random.IntN(len(fates))]
		m := bt.Memory(id, strings.Join(words, ""), bt.Type(types[random.IntN(len(types))]), fate.change)
		if fate.reach >= recordsOnly && m.Metadata.Project == "" && random.IntN(2) == 0 {
			m.Metadata.Project = "Client"
		}
		contents.Memories, reach[id], turns = append(contents.Memories, m), fate.reach, append(turns, "system: "+m.Content)
	}
	chat := bt.Conversation("chat", turns...)
	chat.RawMetadata = []byte(`{"project":"Client"}`)
	contents.Conversations = []*schemas.Conversation{chat}
	return contents, reach
}

func TestNoOutputPassesItsLimitOrHoldsAnExcludedMemory(t *testing.T) {
	characters := func(text string) int { return len(utf16.Encode([]rune(text))) }
	limited := map[string]func(string) int{
		"chatgpt": characters, "claude": characters, "gemini": characters, "copilot": characters, "grok": characters, "agents": characters,
		"prompt": func(text string) int { return len(text) / 4 },
	}
	keepsRecords := []string{"bobo", "csv", "markdown", "pam", "html"}
	random := rand.New(rand.NewPCG(6, 1))
	for range testenv.Rounds(25) {
		contents, reach := randomBundle(random)
		b := contents.Open(t).Bundle
		for _, target := range exporters.Targets() {
			var out strings.Builder
			options := exporters.Options{Out: &out, Dest: bt.Draft(t), Platforms: []string{"chatgpt"}, Conversations: target.Name == "pam"}
			if target.Name == "project" {
				options.Project = "Client"
			}
			size := limited[target.Name]
			if size != nil {
				options.Limit = 200 + random.IntN(1500)
			}
			report, err := exporters.Export(t.Context(), b, target.Name, options)
			bt.Must(t, err)
			text := out.String() + bt.Text(t, options.Dest.Bundle)
			if size != nil && size(text) > options.Limit {
				t.Fatalf("%s wrote %d within a limit of %d:\n%s", target.Name, size(text), options.Limit, text)
			}
			for id, far := range reach {
				omitted := slices.ContainsFunc(report.Omitted, func(o exporters.Omission) bool { return o.ID == id })
				mayLeave := far == anywhere || far != nowhere && slices.Contains(keepsRecords, target.Name)
				if options.Project != "" {
					mayLeave = far == itsProject
				}
				switch holds := strings.Contains(text, id); {
				case holds && !mayLeave:
					t.Fatalf("%s let %s out:\n%s", target.Name, id, text)
				case holds == omitted && target.Name != "openwebui":
					t.Fatalf("%s: %s is in the output: %t, and reported as left out: %t", target.Name, id, holds, omitted)
				}
			}
		}
	}
}

func TestNoTargetChangesAStoreThatOthersRead(t *testing.T) {
	contents, _ := randomBundle(rand.New(rand.NewPCG(6, 2)))
	b := contents.Open(t).Bundle
	defer selection.Share(b)()
	shared, err := selection.StoreOf(b)
	bt.Must(t, err)
	original, err := b.Store()
	bt.Must(t, err)
	scribble := func(sent []*schemas.Memory) []*schemas.Memory {
		sent[0].Summary = "A caller's own change"
		return sent
	}
	for _, target := range exporters.Targets() {
		for _, options := range []exporters.Options{{}, {Narrow: scribble}} {
			options.Out, options.Dest, options.Project = io.Discard, bt.Draft(t), "Client"
			_, err := exporters.Export(t.Context(), b, target.Name, options)
			bt.Must(t, err)
			if !reflect.DeepEqual(shared, original) {
				t.Fatalf("%s has changed the store", target.Name)
			}
		}
	}
}
