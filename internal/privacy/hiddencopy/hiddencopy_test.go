package hiddencopy_test

import (
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"

	"github.com/pam/pam/internal/memory/lifecycle"
	"github.com/pam/pam/internal/privacy/hiddencopy"
	bt "github.com/pam/pam/internal/testkit/bundletest"
	"github.com/pam/pam/schemas"
)

// sets returns a set of the memories, and one of what is left of them after a purge.
func sets(memories ...schemas.Memory) (kept, purged *hiddencopy.Set) {
	kept, purged = &hiddencopy.Set{}, &hiddencopy.Set{}
	for _, m := range memories {
		kept.Add(&m)
		lifecycle.Erase(&m, nil, "")
		purged.Add(&m)
	}
	return kept, purged
}

func TestCopiesAreFoundBeforeAndAfterAPurge(t *testing.T) {
	edited := bt.Memory("c", "Rows.", func(m *schemas.Memory) { m.Metadata.ImportedHash = schemas.ContentHash("User has gout.") })
	kept, purged := sets(bt.Memory("a", "User keeps bees."), bt.Memory("b", "猫が好き"), edited, bt.Memory("d", "Bees sting often"))
	for text, want := range map[string]string{
		"She KEEPS,  bees!":                "She [withheld]!",
		"keeps beeswax":                    "keeps beeswax",
		"keeps bees sting often.":          "[withheld].",
		"私は猫が好きです":                         "私は[withheld]です",
		`{"note":"keeps\nbees"}`:           `{"note":"[withheld]"}`,
		"1. [2025-01-01]. User has gout.":  "1. [2025-01-01]. [withheld]",
		"User likes tea. User has gout.\n": "User likes tea. [withheld]\n",
	} {
		for _, set := range []*hiddencopy.Set{kept, purged} {
			bt.Equal(t, set.ScrubText(text), want)
			bt.Equal(t, set.In(text), text != want)
		}
	}
	bt.Equal(t, purged.Len(), 4)
}

func TestAPurgedCommonWordIsRemovedOnlyWhereItStandsAlone(t *testing.T) {
	_, purged := sets(bt.Memory("a", "no"))
	bt.Equal(t, string(purged.ScrubJSON([]byte(`["no","no way"]`))), `["[withheld]","no way"]`)
}

func TestScrubLeavesWhatThePersonSaw(t *testing.T) {
	build := func(text string) *schemas.Conversation {
		c := bt.Conversation("c", "user: bee keeping", "tool: "+text)
		c.SystemInstruction, c.RawMetadata = text, []byte(`{"project":"Bee keeping","note":"`+text+`"}`)
		c.Messages[1].Content.Parts = []schemas.Part{{Text: text}}
		m := &c.Messages[0]
		m.RawMetadata = []byte(`["` + text + `"]`)
		m.ToolCalls = []schemas.ToolCall{{Input: m.RawMetadata, Output: text}}
		m.Citations = []schemas.Citation{{Title: text, Snippet: text}}
		return c
	}
	c := build("bee keeping")
	bt.Equal(t, new(hiddencopy.Set).Scrub(c), 0)
	set, _ := sets(bt.Memory("a", "Bee keeping"))
	bt.Equal(t, set.Scrub(c), 9)
	bt.Equal(t, c, build(hiddencopy.Mark))
}

func TestHashesFindWhatTheTextsFindAndLeaveNoCopy(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	phrase := func(length int) string {
		words := make([]string, length)
		for i := range words {
			words[i] = []string{"oak", "elm", "größe", "木"}[r.IntN(4)]
		}
		return strings.Join(words, " ")
	}
	for range 300 {
		a, b, text := phrase(2), phrase(3), phrase(20)
		kept, purged := sets(bt.Memory("a", a), bt.Memory("b", b))
		got := purged.ScrubText(text)
		if got != kept.ScrubText(text) || strings.Contains(got, a) || strings.Contains(got, b) || purged.In(got) {
			t.Fatalf("%q and %q in %q: got %q", a, b, text, got)
		}
	}
}

func TestAShortValueIsRemovedOnlyUnderItsAttribute(t *testing.T) {
	kept, purged := sets(bt.Memory("a", "Role: Nurse", func(m *schemas.Memory) {
		m.Metadata.Attribute, m.Metadata.Value = "occupation", "Nurse"
	}))
	for text, want := range map[string]string{
		`{"role_user_message":"Nurse","query":"Nurse"}`: `{"role_user_message":"[withheld]","query":"Nurse"}`,
		`{"facts":{"jobTitle":" nurse"}}`:               `{"facts":{"jobTitle":"[withheld]"}}`,
		"**Profession:** Nurse\nCalled: Nurse":          "**Profession:** [withheld]\nCalled: Nurse",
	} {
		bt.Equal(t, kept.ScrubText(text), want)
		bt.Equal(t, purged.ScrubText(text), want)
	}
	const unrelated = `{"role":"nurse","job":"Nurse manager"}`
	bt.Equal(t, string(purged.ScrubJSON([]byte(unrelated))), unrelated)
}

func BenchmarkScrubPurged(b *testing.B) {
	text := strings.Repeat("The tool returned a page about the tides, and the model read all of it before it answered.\n", 100)
	for _, count := range []int{1, 100, 500} {
		var memories []schemas.Memory
		for i := range count {
			memories = append(memories, bt.Memory(strconv.Itoa(i), "Keeps hive "+strconv.Itoa(i)+strings.Repeat(" here", i%20)))
		}
		_, purged := sets(memories...)
		b.Run(strconv.Itoa(count), func(b *testing.B) {
			b.SetBytes(int64(len(text)))
			for b.Loop() {
				purged.ScrubText(text)
			}
		})
	}
}
