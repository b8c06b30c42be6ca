package pasted_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/pam/pam/importers"
	"github.com/pam/pam/importers/internal/source"
	"github.com/pam/pam/internal/memory/lifecycle"
	"github.com/pam/pam/internal/testkit/importtest"
)

func TestForms(t *testing.T) {
	for name, c := range map[string]struct {
		text string
		want []string
	}{
		"dated block with talk around it": {
			"Of course! My notes:\n```text\n[2026-02-03] - Owns a kayak.\n[unknown] – Sings\n  in a choir.\n" +
				"[2026-02-03] - Owns a kayak.\n```\nAnything else?",
			[]string{"2026-02-03 fact manual: Owns a kayak.", "unknown fact manual: Sings in a choir."},
		},
		"kinds of heading and date": {
			"## Instructions\n- 2025-06-07: No emoji\n**Identity**\n1. [March 2024] — Born in Cork\nCAREER\n* [3rd May 2023]: Pilot\n" +
				"Projects:\n• [2022] A boat\nPreferences\nNone stored.",
			[]string{"2022-01-01 project manual: A boat", "2023-05-03 context manual: Pilot", "2024-03-01 identity manual: Born in Cork",
				"2025-06-07 instruction manual: No emoji"},
		},
		"five sections with evidence, translated": {
			"1. Demografische Informationen\n* Der Nutzer ist Pilot. \ue200filecite\ue202turn0file1\ue201\n    * Beleg: " +
				"Sagte \"ich fliege\". Datum: [04.03.2026].\n---\n" +
				"4. Dated Events, Projects & Plans\n* The user plans to sail:\n    * in June\n    * Evidence: none given\n" +
				"Importiert aus: " +
				"ChatGPT",
			[]string{"2026-03-04 identity chatgpt: Der Nutzer ist Pilot.", "unknown goal chatgpt: The user plans to sail:\n- in June"},
		},
		"model set context": {
			"# Model Set Context\n\n1. [2025-01-02]. User prefers tea.\n\n# Assistant Response Preferences\n\n1. Short answers please.",
			[]string{"2025-01-02 preference manual: User prefers tea.", "unknown instruction manual: Short answers please."},
		},
		"paragraphs from the settings": {
			"Has two cats. Both are grey.\n\nWon a race in 2019 - twice.\nTheir password is tr0ub4dor",
			[]string{"unknown fact manual: Their password is [removed]", "unknown fact manual: Won a race in 2019 - twice.",
				"unknown relationship manual: Has two cats. Both are grey."},
		},
		"summary in prose": {
			"**Work context**\n\nThe user flies a mail plane. The user trains new pilots.",
			[]string{"unknown context manual: The user flies a mail plane.", "unknown context manual: The user trains new pilots."},
		},
		"code within the list": {
			"- Owns a kayak\n```\nrow daily\n```\n- Sings",
			[]string{"unknown fact manual: Owns a kayak", "unknown fact manual: Sings", "unknown fact manual: row daily"},
		},
		"only the closing fence": {"* Rows.\n* Sings.\n```\nAnything else?",
			[]string{"unknown fact manual: Rows.", "unknown fact manual: Sings."}},
		"an instruction that reads like an offer": {
			"```\nLet me know when I misspell.\n```\nLet me know if that helps.",
			[]string{"unknown fact manual: Let me know when I misspell."},
		},
		"line breaks of word processors": {"- Rows\u2028- Sings\v- Swims",
			[]string{"unknown fact manual: Rows", "unknown fact manual: Sings", "unknown fact manual: Swims"}},
		"closing remark": {"[2026-01-09]-Rows.\nThis list is complete.", []string{"2026-01-09 fact manual: Rows."}},
		"facts that look like headings": {
			"- **Vegan**\n- Rows\nINTJ\nSings",
			[]string{"unknown fact manual: **Vegan**", "unknown fact manual: INTJ", "unknown fact manual: Rows",
				"unknown fact manual: Sings"},
		},
		"headings that carry the meaning": {"Allergic to:\n- nuts\n## Wifi password\n- otter",
			[]string{"unknown fact manual: Allergic to: nuts", "unknown fact manual: Wifi password: [removed]"}},
		"our own export with its messages": {
			"How to respond:\n- Be brief.\n  Use no emoji.\n\n===== Message 1 of 1 =====\n" +
				"Please save each of these points to your memory.\n\nAbout me:\n- Rows.\n",
			[]string{"unknown identity manual: Rows.", "unknown instruction manual: Be brief.\nUse no emoji."},
		},
		"one of our messages alone": {"Please save each of these points to your memory.\n\nAbout me:\n- Rows.\n",
			[]string{"unknown identity manual: Rows."}},
		"all in lower case": {"rows\nsings", []string{"unknown fact manual: rows", "unknown fact manual: sings"}},
		"both orders": {"[25/03/2026] - One.\n[03/26/2026] - Two.",
			[]string{"2026-03-25 fact manual: One.", "2026-03-26 fact manual: Two."}},
		"day and month settled by another line": {
			"\x1b[32m[03/04/2026] - One.\x1b[0m\n[03/25/2026] - Two.",
			[]string{"2026-03-04 fact manual: One.", "2026-03-25 fact manual: Two."},
		},
	} {
		t.Run(name, func(t *testing.T) {
			for _, text := range []string{c.text, strings.ReplaceAll(c.text, "\n", "\r\n")} {
				var got []string
				for _, m := range importtest.New(t).Import(importers.Options{Source: "text"},
					importtest.File(t, "list", text)).Store.Memories {
					day := string(m.Temporal.CreatedAt[:10])
					if m.Metadata.DateUnknown {
						day = "unknown"
					}
					got = append(got, day+" "+string(m.Type)+" "+m.Provenance.Platform+": "+m.Content)
				}
				slices.Sort(got)
				importtest.Equal(t, got, c.want)
			}
		})
	}
}

func TestAnAmbiguousDateIsNotGuessed(t *testing.T) {
	path := importtest.File(t, "list.txt", "[03/04/2026] - Rows.\n[25/03/2026] - One.\n[03/26/2026] - Two.")
	if _, ok := errors.AsType[*source.AmbiguityError](importtest.New(t).Try(importers.Options{Source: "text"}, path)); !ok {
		t.Error("the date was guessed")
	}
	memory := importtest.New(t).Import(importers.Options{Source: "text", DateOrder: "dmy", Platform: "grok"}, path).Memory("Rows")
	importtest.Equal(t, string(memory.Temporal.CreatedAt)+" "+memory.Provenance.Platform, "2026-04-03T00:00:00Z grok")
}

func TestOnlyAPlainListIsDetected(t *testing.T) {
	importtest.Import(t, importtest.File(t, "a.txt", "[2026-01-02] - Rows.")).WantMemories("active fact: Rows.")
	if err := importtest.New(t).Try(importers.Options{}, importtest.File(t, "a.txt", "Dear all,\n\nsee you soon.")); err == nil {
		t.Error("a letter was taken for memories")
	}
}

func TestASecretInTheEvidenceIsRemoved(t *testing.T) {
	b := importtest.Import(t, importtest.File(t, "a.txt",
		"* Has a router.\n  * Evidence: said \"the password is otter24\".\nImported from: Grok"))
	b.WantMemories("active fact: Has a router.")
	importtest.Equal(t, b.Holds("otter24"), false)
}

func TestAListWithAProfileIsNotTakenForMeggys(t *testing.T) {
	b := importtest.New(t).Import(importers.Options{Source: "text"}, importtest.File(t, "a.md", "## Profile\n- Name: Oskar"))
	importtest.Equal(t, b.Report.Sources, []string{"text"})
}

func TestALongListArrivesWholeAndItsSummaryStaysInOrder(t *testing.T) {
	var text strings.Builder
	text.WriteString("## Identity\n")
	for i := range 250 {
		fmt.Fprintf(&text, "- Owns boat number %d.\n", i)
	}
	text.WriteString("\n## Work context\n\n")
	for i := range 20 {
		fmt.Fprintf(&text, "Built bridge number %d last spring. ", i)
	}
	text.WriteString("\n\n## Preferences\n- Likes green tea.\n")
	b := importtest.New(t).Import(importers.Options{Source: "text"}, importtest.File(t, "a.md", text.String()))
	following := 0
	for i := range b.Store.Memories {
		following += len(lifecycle.Follows(&b.Store.Memories[i]))
	}
	importtest.Equal(t, []int{len(b.Store.Memories), following}, []int{271, 19})
}
