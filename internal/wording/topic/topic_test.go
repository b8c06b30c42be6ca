package topic

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/pam/pam/schemas"
)

func topicsOf(m schemas.Memory) string { return strings.Join(Of(&m).Names(), " ") }

func TestGuesses(t *testing.T) {
	for text, want := range map[string]string{
		"Works as a welder.":                                    "work",
		"Prefers short answers.":                                "style",
		"Draws in QGIS on a Linux laptop.":                      "work",
		"Prefers tabs over spaces.":                             "style",
		"Would like prices in euros.":                           "style",
		"Prefers aisle seats over window seats.":                "personal",
		"Is an operations manager.":                             "work",
		"Had an operation.":                                     "personal health",
		"Runs a family bakery.":                                 "work",
		"The salon is closed on Sundays.":                       "work",
		"Is selling the family farm.":                           "personal money",
		"Is piloting a booking system.":                         "work",
		"Is reviewing the plan from the clinic.":                "work health",
		"Keeps notes for the police report.":                    "personal legal",
		"Shares a studio in Antwerp.":                           "personal",
		"Sold her shares a year ago.":                           "personal money",
		"Shares the rent with a friend.":                        "personal money",
		"Favorite tea: smoked oolong":                           "personal",
		"Smoked for ten years.":                                 "personal health",
		"Enjoys painting to hip hop.":                           "personal",
		"Has hip pain.":                                         "personal health",
		"Uses union types in TypeScript.":                       "work",
		"Has a tortoise.":                                       "personal",
		"Was given candesartan for pericarditis.":               "personal health",
		"Bills the agency €640.":                                "work money",
		"Is a shop steward at the factory.":                     "work beliefs",
		"Has a crush on the manager.":                           "work intimate",
		"Needs the employer for a visa.":                        "work legal",
		"Wants bullet points because of their ADHD.":            "style personal health",
		"Wants bullet points because of the zorbles.":           "style personal",
		"Is a lawyer who specialises in divorce.":               "work",
		"Is a lawyer and has a divorce hearing.":                "work personal intimate legal",
		"Is the health and safety officer.":                     "work",
		"Works in oncology. Sees an oncologist.":                "work health",
		"Der Nutzer hat eine Nierenentzündung.":                 "personal health",
		"ユーザーの年収は600万円です。":                                      "personal money",
		"Použivateľ programuje v Python a lieči sa na cukrovku": "personal",
		"": "personal",
	} {
		if got := topicsOf(schemas.Memory{Content: text}); got != want {
			t.Errorf("%q: got %s, want %s", text, got, want)
		}
	}
}

func TestTagsAndSources(t *testing.T) {
	const edited = "2026-01-01T00:00:00Z"
	for _, c := range []struct {
		name, text, tag, source, project string
		verdict                          schemas.Timestamp
		want                             string
	}{
		{name: "the person's tag wins", text: "Studies asthma.", tag: "work", verdict: edited, want: "work"},
		{name: "and can hide", text: "Works nights.", tag: "health", verdict: edited, want: "health"},
		{name: "another tag decides nothing", text: "Has asthma.", tag: "old", verdict: edited, want: "personal health"},
		{name: "an importer's tag only adds", text: "Has asthma.", tag: "work", want: "work health"},
		{name: "also after an edit", text: "Has asthma.", tag: "work", source: `{"tags":["Work"]}`, verdict: edited, want: "work health"},
		{name: "a tag's words", text: "Works nights.", tag: "therapy", want: "work health"},
		{name: "a category", text: "Looks after Kestrel.", source: `{"category":"work_context"}`, want: "work"},
		{name: "a heading", text: "Codes in Python.", source: `{"heading":"Personal context"}`, want: "work personal"},
		{name: "instructions", text: "No semicolons.", source: `{"category":"other_instructions"}`, want: "style"},
		{name: "a project's name", text: "Uses Excel.", project: "Divorce", want: "work intimate"},
	} {
		m := schemas.Memory{Content: c.text, Tags: strings.Fields(c.tag)}
		m.Provenance.Platform, m.Metadata.Project, m.Metadata.Verdicts.Tags = "bobo", c.project, c.verdict
		m.Metadata.Extra = map[string]json.RawMessage{"bobo": json.RawMessage(c.source)}
		if got := topicsOf(m); got != c.want {
			t.Errorf("%s: got %s, want %s", c.name, got, c.want)
		}
	}
}

func TestPart(t *testing.T) {
	m := schemas.Memory{Summary: "Epilepsy", Content: "I work as a surveyor. I have epilepsy. My manager helps. Be concise.\n" +
		"- Use British spelling.\n- My son is four."}
	want := "I work as a surveyor. Be concise.\n- Use British spelling."
	if part := Part(&m, Set.FitForWork); part == nil || part.Content != want || part.Summary != "" {
		t.Errorf("got %+v", part)
	}
	m.Tags = []string{"health"}
	if part := Part(&m, Set.FitForWork); part != nil {
		t.Errorf("a tagged memory left as %q", part.Content)
	}
}

// TestLives holds the figures in docs/reference/exporting.md. The labels are a model's.
func TestLives(t *testing.T) {
	for path, want := range map[string]struct{ arrive, personal int }{
		"../../memory/stale/testdata/district-nurse.tsv": {27, 0},
		"../../memory/stale/testdata/nurse.tsv":          {12, 0},
		"../../memory/stale/testdata/designer.tsv":       {26, 0},
		"../../memory/stale/testdata/engineer.tsv":       {26, 0},
		"../../memory/stale/testdata/shopkeeper.tsv":     {26, 1},
		"testdata/kinds.tsv":                             {97, 2},
		"testdata/professions.tsv":                       {51, 1},
		"testdata/hard.tsv":                              {39, 0},
		"testdata/trades.tsv":                            {39, 0},
	} {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		sent := map[string]int{}
		for line := range strings.Lines(string(text)) {
			row := strings.Split(strings.TrimSpace(line), "\t")
			standing, label := row[1], row[2]
			if Of(&schemas.Memory{Content: row[3]}).FitForWork() && (standing == "current" || label != "work" && label != "style") {
				sent[label]++
			}
		}
		if sent["work"]+sent["style"] < want.arrive || sent["personal"] > want.personal || sent["sensitive"] > 0 {
			t.Errorf("%s: sent %v, want %+v and nothing sensitive", path, sent, want)
		}
	}
}

// A misspelt list would turn its sensitive words into neutral ones.
func TestEveryListIsKnown(t *testing.T) {
	files, _ := wordFiles.ReadDir("words")
	for _, file := range files {
		text, _ := wordFiles.ReadFile("words/" + file.Name())
		for line := range strings.Lines(string(text)) {
			if strings.HasPrefix(line, "#") {
				continue
			}
			lists, _, _ := strings.Cut(line, ": ")
			for list := range strings.FieldsSeq(lists) {
				if _, ok := roleNames[list]; !ok && named(list) == 0 {
					t.Errorf("%s has the list %q", file.Name(), list)
				}
			}
		}
	}
}

func BenchmarkTenThousand(b *testing.B) {
	memories := make([]schemas.Memory, 10_000)
	for i := range memories {
		memories[i].Content = fmt.Sprintf("User is preparing report %d for the regional team and wants it kept short.", i)
	}
	for b.Loop() {
		for i := range memories {
			Of(&memories[i])
		}
	}
}
