package compare

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	bt "github.com/pam/pam/internal/testkit/bundletest"
	"github.com/pam/pam/internal/testkit/llamatest"
	"github.com/pam/pam/schemas"
)

func compareTexts(sent, lines []string, meaning *Meaning) (*Result, error) {
	var memories []*schemas.Memory
	for i, text := range sent {
		memories = append(memories, new(bt.Memory(fmt.Sprint("m", i), text)))
	}
	var listed []schemas.Memory
	for _, line := range lines {
		listed = append(listed, schemas.Memory{Content: line})
	}
	return Lists(memories, listed, meaning)
}

// sameVectors is a model that takes all texts to mean the same. It notes those that are not yardsticks.
func sameVectors(asked *[]string) *Meaning {
	return &Meaning{Model: "Test", Embed: func(texts []string) ([][]float64, error) {
		*asked = append(*asked, texts[len(yardsticks):]...)
		return slices.Repeat([][]float64{{1, 0}}, len(texts)), nil
	}}
}

func TestNoVectorMakesAMemoryArrive(t *testing.T) {
	var asked []string
	r, err := compareTexts([]string{"Likes tea", "Is afraid of flying", "Keeps bees"},
		[]string{"Does not like tea", "Adores planes", "Keeps bees"}, sameVectors(&asked))
	bt.Must(t, err)
	if len(r.Arrived) != 1 || len(r.Altered) != 2 || len(r.Lacking) != 2 || len(r.Extra) != 0 || r.Altered[1].Difference != closeInMeaning {
		t.Errorf("got %+v", r)
	}
	if diff := cmp.Diff([]string{"Adores planes", "Is afraid of flying"}, asked); diff != "" {
		t.Errorf("only what the words leave open is to be sent:\n%s", diff)
	}
}

func TestAStoredVectorServesOnlyItsModel(t *testing.T) {
	for model, want := range map[string][]string{"test": {"Adores planes"}, "other": {"Adores planes", "Keeps bees"}} {
		var asked []string
		meaning := sameVectors(&asked)
		meaning.Stored = []schemas.Embedding{{MemoryID: "m0", Model: model, Dimensions: 2, Vector: []float64{0, 1}}}
		r, err := compareTexts([]string{"Keeps bees"}, []string{"Adores planes"}, meaning)
		bt.Must(t, err)
		if !slices.Equal(asked, want) || (len(r.Missing) == 1) != (model == "test") {
			t.Errorf("%s: sent %q, and got %+v", model, asked, r)
		}
	}
}

func TestTheWordsAnswerWhenTheModelFails(t *testing.T) {
	down := errors.New("down")
	meaning := &Meaning{Embed: func([]string) ([][]float64, error) { return nil, down }}
	r, err := compareTexts([]string{"Keeps bees"}, []string{"Adores planes"}, meaning)
	if !errors.Is(err, down) || len(r.Missing) != 1 || len(r.Extra) != 1 {
		t.Errorf("got %+v, %v", r, err)
	}
}

// The figures are those in docs/reference/comparing.md.
func TestParaphrasesWithARealModel(t *testing.T) {
	embed := llamatest.Embedder(t)
	data, err := os.ReadFile("testdata/paraphrases.txt")
	bt.Must(t, err)
	var sent, lines []string
	partner := map[string]string{}
	for row := range strings.Lines(string(data)) {
		if strings.HasPrefix(row, "#") {
			continue
		}
		memory, line, _ := strings.Cut(row, "|")
		memory, line = strings.TrimSpace(memory), strings.TrimSpace(line)
		partner[memory] = line
		if memory != "" {
			sent = append(sent, memory)
		}
		if line != "" {
			lines = append(lines, line)
		}
	}
	r, err := compareTexts(sent, lines, &Meaning{Embed: func(texts []string) ([][]float64, error) { return embed(texts...), nil }})
	bt.Must(t, err)
	type counts struct{ Arrived, Right, Wrong int }
	got := counts{Arrived: len(r.Arrived)}
	for _, entry := range r.Altered {
		t.Logf("%s | %s (%s)", entry.Content, entry.Listed[0], entry.Difference)
		switch {
		case entry.Difference != closeInMeaning:
		case entry.Listed[0] == partner[entry.Content]:
			got.Right++
		default:
			got.Wrong++
		}
	}
	t.Logf("in all: %+v", got)
	if want := (counts{Right: 13}); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
}
