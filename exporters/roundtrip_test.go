package exporters_test

import (
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/pam/pam/exporters"
	"github.com/pam/pam/importers"
	bt "github.com/pam/pam/internal/testkit/bundletest"
	"github.com/pam/pam/internal/testkit/importtest"
	"github.com/pam/pam/internal/wording"
)

func TestOurOwnFileDoublesNothing(t *testing.T) {
	for _, target := range []string{"mcp", "mem0"} {
		t.Run(target, func(t *testing.T) {
			file, report := export(t, beekeeper, target, exporters.Options{AllProjects: true})
			path := importtest.File(t, "out.json", file)
			home := importtest.New(t)
			home.Path = beekeeper.Write(t)
			importtest.Equal(t, home.Import(importers.Options{}, path).Report.Changed, false)

			fresh := importtest.Import(t, path)
			importtest.Equal(t, len(fresh.Store.Memories), report.Memories)
			importtest.Equal(t, fresh.Memory("Never text before noon").Metadata.Subject, "Ruth")
			importtest.Equal(t, fresh.Memory("Jars hold").Metadata.Project, "Honey stall")
			importtest.Equal(t, fresh.Memory("orchard").Content, "Move the hives to the orchard?")
		})
	}
}

func TestAPromptIsReadWithoutItsFraming(t *testing.T) {
	text, report := export(t, beekeeper, "prompt", exporters.Options{Project: "Honey stall", OtherProjects: true})
	fresh := importtest.Import(t, importtest.File(t, "prompt.txt", text+"Imported from: Claude\n"))
	importtest.Equal(t, len(fresh.Store.Memories), report.Memories)
	rules := wording.PromptRules
	for _, m := range fresh.Store.Memories {
		if wording.FramesPrompt(m.Content) || strings.Contains(rules, m.Content) {
			t.Errorf("stored %q", m.Content)
		}
	}
}

func TestWhatMem0RewordsIsKnownUntilItChangesLater(t *testing.T) {
	var contents bt.Contents
	contents.Memories = append(contents.Memories, bt.Memory("a", "Teaches chemistry in Malmö."))
	file, _ := export(t, contents, "mem0", exporters.Options{User: "oskar"})
	for updated, added := range map[string]int{"2026-01-01T00:00:05Z": 0, "2026-03-01T00:00:00Z": 1} {
		row := `"Is a teacher", "id": "m", "created_at": "2026-01-01T00:00:00Z", "updated_at": "` + updated + `"`
		list := strings.Replace(file, `"Teaches chemistry in Malm\u00f6."`, row, 1)
		importtest.Equal(t, list != file, true)
		home := importtest.New(t)
		home.Path = contents.Write(t)
		importtest.Equal(t, len(home.Import(importers.Options{}, importtest.File(t, "list.json", list)).Store.Memories), 1+added)
	}
}

func TestUserFileStaysWithinItsLimitWithWhatItHolds(t *testing.T) {
	for _, newline := range []string{"\n", "\r\n"} {
		for size := 3500; size < 3820; size += 7 {
			own := "# USER 🐝" + newline + strings.Repeat("é", size)
			file, _ := export(t, beekeeper, "agents", exporters.Options{Form: "openclaw", Existing: []byte(own)})
			again, _ := export(t, beekeeper, "agents", exporters.Options{Form: "openclaw", Existing: []byte(file)})
			if n := len(utf16.Encode([]rune(file))); n > 4000 || n < 3850 || again != file || !strings.HasPrefix(file, own) {
				t.Fatalf("%d characters:\n%s\n%s", n, file[len(own):], again[len(own):])
			}
		}
	}
	full := exporters.Options{Out: &strings.Builder{}, Form: "openclaw", Existing: []byte(strings.Repeat("x", 3990))}
	if _, err := exporters.Export(t.Context(), beekeeper.Open(t).Bundle, "agents", full); err == nil {
		t.Error("a full file was added to")
	}
}

func TestACursorRuleIsTheBlockUnderFrontMatter(t *testing.T) {
	block, _ := export(t, beekeeper, "agents", exporters.Options{})
	rule, _ := export(t, beekeeper, "agents", exporters.Options{Form: "cursor"})
	importtest.Equal(t, rule, "---\ndescription: About the user\nglobs:\nalwaysApply: true\n---\n\n"+block)
	again, _ := export(t, beekeeper, "agents", exporters.Options{Form: "cursor", Existing: []byte(rule)})
	importtest.Equal(t, again, rule)
	own := "---\nglobs: *.ts\n---\n"
	kept, report := export(t, beekeeper, "agents", exporters.Options{Form: "cursor", Existing: []byte(own)})
	importtest.Equal(t, kept, own+"\n"+block)
	importtest.Equal(t, strings.Contains(strings.Join(report.Notes, ""), "alwaysApply"), true)
}
