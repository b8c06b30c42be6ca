package viewer

import (
	"regexp"
	"testing"

	"github.com/google/go-cmp/cmp"

	bt "github.com/pam/pam/internal/testkit/bundletest"
	"github.com/pam/pam/schemas"
)

func TestDocumentsHaveTheirTitles(t *testing.T) {
	c := bt.Conversation("c")
	add := func(tool, input, notes string, parts ...schemas.Part) {
		m := schemas.Message{ID: string(rune('a' + len(c.Messages))), Role: schemas.RoleAssistant, RawMetadata: []byte(notes)}
		m.Content = &schemas.Content{Type: "multipart", Parts: parts}
		if len(c.Messages) > 0 {
			m.ParentID = c.Messages[len(c.Messages)-1].ID
		}
		if tool != "" {
			m.ToolCalls = []schemas.ToolCall{{Name: tool, Input: []byte(input)}}
		}
		c.Messages = append(c.Messages, m)
	}
	prose := func(text string) schemas.Part { return schemas.Part{Type: "text", Text: text} }
	code := func(language string) schemas.Part { return schemas.Part{Type: "code", Language: language, Text: "# x"} }

	add("artifacts", `{"id":"p","title":"Plan"}`, "")
	add("create_file", `{"path":"/out/failed.py","file_text":"x"}`, "")
	add("create_file", `{"path":"/out/sum.py"}`, "")
	add("", "", "", prose("Here."), code("markdown"), code("py"))
	add("artifacts", `{"id":"p","old_str":"a"}`, "")
	add("artifacts", `{"id":"p","old_str":"b"}`, "")
	add("", "", "", code("markdown"))
	add("", "", `{"blocks":[{"type":"text"},{"artifact":{"title":"Chart"}}]}`, code("jsx"))
	add("canmore.create_textdoc", `{"name":"Letter"}`, "", prose("Dear"))
	add("canmore.update_textdoc", `"{}"`, "", prose("Hello"))
	add("", "", `{"canvas_title":"Birds"}`, prose("Wren"))
	add("", "", `{"removed_markup":["<xaiArtifact title=\"a.md\">","<xaiArtifact title=\"b.go\">"]}`,
		prose("Two."), prose("**a.md**"), prose("One"), prose("**b.go**"), code("go"))
	add("", "", `{"removed_markup":["<xaiArtifact title=\"c.md\">"]}`, prose("Here.\n\n**c.md**\n\nTwo"))
	add("", "", "", code("sh"))

	d := NewDialogue(c)
	var got []string
	caption := regexp.MustCompile(`data-kind="(.*?)">(.*?)</figcaption>\n<div><(\w+)`)
	for _, turn := range d.Turns {
		for _, match := range caption.FindAllStringSubmatch(turn.HTML, -1) {
			got = append(got, match[2]+", "+match[1]+" in "+match[3])
		}
	}
	want := []string{
		"Plan, Document in h3", "sum.py, py in pre", "Plan, Document in h3", "Chart, jsx in pre", "Letter, Document in p",
		"Letter, Document in p", "Birds, Document in p", "a.md, Document in p", "b.go, go in pre", "c.md, Document in p",
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}
