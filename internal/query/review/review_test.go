package review

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/pam/pam/internal/query/inspect"
	bt "github.com/pam/pam/internal/testkit/bundletest"
	"github.com/pam/pam/internal/testkit/llamatest"
	"github.com/pam/pam/internal/testkit/testenv"
	"github.com/pam/pam/schemas"
)

var now = time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)

func TestWhatIsSettledIsNotListed(t *testing.T) {
	kept := func(m *schemas.Memory) { m.Metadata.Verdicts.Keep = "2025-06-01T00:00:00Z" }
	contents := bt.Contents{Memories: []schemas.Memory{
		bt.Memory("first", "Keeps bees", bt.On("2024-01-01")), bt.Memory("again", "Keeps bees", bt.On("2024-01-01")),
		bt.Memory("open", "Has diabetes"), bt.Memory("kept", "Has asthma", kept), bt.Memory("private", "Sees a therapist", bt.Private),
		bt.Memory("retired", "Has migraines", bt.Status(schemas.StatusArchived)),
	}}
	view, err := inspect.Open(contents.Open(t).Bundle, now)
	bt.Must(t, err)
	items := List(view, nil, now)
	if len(items) != 2 || items[0].Kind != Duplicate || items[0].Successor != items[0].By.ID ||
		items[1].Kind != Sensitive || items[1].ID != "open" {
		t.Errorf("got %+v", items)
	}
}

func TestCloseVectorsProposeAndRetireNothing(t *testing.T) {
	kept := func(m *schemas.Memory) { m.Metadata.Verdicts.Keep = "2025-06-01T00:00:00Z" }
	edited := func(m *schemas.Memory) {
		m.Metadata.ImportedHash, m.Metadata.Verdicts.Text = schemas.ContentHash("Drives to work"), "2025-06-01T00:00:00Z"
	}
	unchanged := func(*schemas.Memory) {}
	for name, c := range map[string]struct {
		older, newer func(*schemas.Memory)
		model        string
		want         []string
	}{
		"the newer stays":          {unchanged, unchanged, "m", []string{"older by newer"}},
		"the person's words stay":  {bt.Authoritative, unchanged, "m", []string{"newer by older"}},
		"kept":                     {kept, unchanged, "m", nil},
		"edited since":             {edited, unchanged, "m", nil},
		"another model":            {unchanged, unchanged, "other", nil},
		"another project":          {unchanged, bt.Project("p"), "m", nil},
		"only the older may leave": {unchanged, bt.Private, "m", nil},
		"retired":                  {unchanged, bt.Status(schemas.StatusArchived), "m", nil},
	} {
		contents := bt.Contents{Memories: []schemas.Memory{
			bt.Memory("older", "Commutes by bicycle", bt.On("2024-01-01"), c.older),
			bt.Memory("newer", "Cycles to the office", bt.On("2025-01-01"), c.newer),
		}}
		view, err := inspect.Open(contents.Open(t).Bundle, now)
		bt.Must(t, err)
		var got []string
		for _, item := range List(view, []schemas.Embedding{
			{MemoryID: "older", Model: "m", Dimensions: 2, Vector: []float64{1, 0}, CreatedAt: "2025-02-01T00:00:00Z"},
			{MemoryID: "newer", Model: c.model, Dimensions: 2, Vector: []float64{9, 1}, CreatedAt: "2025-02-01T00:00:00Z"},
		}, now) {
			if item.Kind != Similar {
				t.Fatalf("%s: got %+v", name, item)
			}
			got = append(got, item.ID+" by "+item.By.ID)
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

// The figures are those in docs/reference/editing.md.
func TestLabelledPairsWithARealModel(t *testing.T) {
	testenv.Slow(t)
	embed := llamatest.Embedder(t)
	data, err := os.ReadFile("../../edit/consolidate/testdata/pairs.tsv")
	bt.Must(t, err)
	var contents bt.Contents
	var embeddings []schemas.Embedding
	labels := map[string]string{}
	for line := range strings.Lines(string(data)) {
		if strings.HasPrefix(line, "#") {
			continue
		}
		fields, project := strings.Split(strings.TrimSpace(line), "\t"), fmt.Sprint("p", len(labels))
		labels[project] = fields[0]
		for i, vector := range embed(fields[1:]...) {
			m := bt.Memory(fmt.Sprint(project, "-", i), fields[1+i], bt.Project(project), bt.On(fmt.Sprintf("2025-1%d-01", i)))
			contents.Memories = append(contents.Memories, m)
			embeddings = append(embeddings,
				schemas.Embedding{MemoryID: m.ID, Model: llamatest.Model, Dimensions: schemas.Integer(len(vector)), Vector: vector})
		}
	}
	view, err := inspect.Open(contents.Open(t).Bundle, now)
	bt.Must(t, err)
	type listed struct{ ByWords, ByMeaning int }
	got := map[string]listed{}
	for _, item := range List(view, embeddings, now) {
		row := got[labels[item.Project]]
		if item.Kind == Similar {
			row.ByMeaning++
		} else if item.By != nil {
			row.ByWords++
		}
		got[labels[item.Project]] = row
	}
	t.Logf("in all: %+v", got)
	want := map[string]listed{"duplicate": {19, 8}, "contradictory": {23, 22}, "related": {1, 20}}
	maps.DeleteFunc(got, func(_ string, row listed) bool { return row == listed{} })
	if !maps.Equal(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestALogIsNotListedAsClose(t *testing.T) {
	var store schemas.Store
	var embeddings []schemas.Embedding
	for i := range logNeighbours + 1 {
		m := bt.Memory(fmt.Sprint("m", i), fmt.Sprintf("Ran %d km", i))
		store.Memories = append(store.Memories, m)
		embeddings = append(embeddings, schemas.Embedding{MemoryID: m.ID, Dimensions: 2, Vector: []float64{50, float64(i)}})
	}
	all := func(*schemas.Memory) bool { return true }
	if log, few := closePairs(&store, embeddings, all), closePairs(&store, embeddings[1:], all); len(log) != 0 || len(few) != 2 {
		t.Errorf("got %d pairs of a log and %d of four memories, want 0 and 2", len(log), len(few))
	}
}

func BenchmarkReviewOf10000(b *testing.B) {
	random := rand.New(rand.NewPCG(1, 14))
	pick := func(list string) string {
		options := strings.Split(list, "|")
		return options[random.IntN(len(options))]
	}
	var contents bt.Contents
	for i := range 10_000 {
		const syllables = "ba|ke|li|mo|nu|ra|se|ti|vo|zu"
		name := pick(syllables) + pick(syllables) + pick(syllables) + pick(syllables)
		text := fmt.Sprintf("User %s %s %s.", pick("likes|is reading|works with|has a friend called|is allergic to|is planning|owns"),
			name, pick("at the office|on Sundays|this week|since the spring|for the garden|and wants short answers about it"))
		day := now.AddDate(0, 0, -random.IntN(1000)).Format(time.DateOnly)
		contents.Memories = append(contents.Memories, bt.Memory(fmt.Sprint("m", i), text, bt.On(day)))
	}
	bundle := contents.Open(b).Bundle
	for b.Loop() {
		view, err := inspect.Open(bundle, now)
		bt.Must(b, err)
		if len(List(view, nil, now)) == 0 {
			b.Fatal("nothing is listed")
		}
	}
}
