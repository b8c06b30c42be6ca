package viewer

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/pam/pam/internal/conversation/transcript"
	"github.com/pam/pam/schemas"
)

// A Dialogue is a conversation with all its branches.
type Dialogue struct {
	Listing
	Model        string    `json:"model,omitempty"`
	Instructions string    `json:"instructions,omitempty"`
	Turns        []message `json:"turns"`
}

// A message has its body in HTML or in Text. Parent is an index, or -1.
type message struct {
	ID string `json:"id"`
	// Alias is the provider's id, by which some tools name a memory's source.
	Alias     string             `json:"alias,omitempty"`
	Parent    int                `json:"parent"`
	Seen      bool               `json:"seen,omitzero"`
	Role      schemas.Role       `json:"role"`
	Thought   bool               `json:"thought,omitzero"`
	At        time.Time          `json:"at,omitzero"`
	Model     string             `json:"model,omitempty"`
	HTML      string             `json:"html,omitempty"`
	Text      string             `json:"text,omitempty"`
	Calls     []call             `json:"calls,omitempty"`
	Files     []file             `json:"files,omitempty"`
	Citations []schemas.Citation `json:"citations,omitempty"`
}

type call struct {
	Name   string `json:"name"`
	Input  string `json:"input,omitempty"`
	Output string `json:"output,omitempty"`
}

type file struct {
	Name string `json:"name"`
	// Picture is what the page asks its source for, to show the image.
	Picture string `json:"picture,omitempty"`
	// Text is the content of pasted text or of a text file.
	Text string `json:"text,omitempty"`
	// Download is what the page asks its source for, to save the file.
	Download string `json:"download,omitempty"`
	attached schemas.Attachment
}

// NewDialogue sets out a conversation, with only the names of its files. It is safe for concurrent use.
func NewDialogue(c *schemas.Conversation) Dialogue {
	d := Dialogue{Listing: newListing(c), Model: c.Model, Instructions: c.SystemInstruction}
	clock, documents := transcript.ClockOf(c), newDocuments()
	for _, node := range transcript.Tree(c) {
		m := message{
			ID: node.ID, Alias: node.ProviderMessageID, Parent: node.Parent, Seen: node.Seen, Role: node.Role, Thought: node.IsThought,
			At: clock(node.Message), Model: node.Model, Citations: node.Citations,
		}
		m.HTML, m.Text = body(node.Message, documents.pieces(node.Message))
		for _, used := range node.ToolCalls {
			input, _ := transcript.ToolInput(used)
			m.Calls = append(m.Calls, call{used.Name, input, used.Output})
		}
		for _, attached := range transcript.Files(node.Message) {
			m.Files = append(m.Files, file{Name: cmp.Or(attached.Name, attached.Type, "file"), attached: attached})
		}
		d.Turns = append(d.Turns, m)
	}
	return d
}

// ShowFiles adds the attached files' content. Picture gives the name by which the page gets a file as an image, or "".
// Pasted gives the text of a file, or "".
func (d *Dialogue) ShowFiles(picture func(schemas.Attachment) (string, error), pasted func(schemas.Attachment) string) (err error) {
	for _, m := range d.Turns {
		for i := range m.Files {
			shown := &m.Files[i]
			if shown.Picture, err = picture(shown.attached); err != nil {
				return err
			}
			if shown.Picture == "" && shown.attached.Ref != "" {
				shown.Text = strings.TrimRight(pasted(shown.attached), " \t\r\n")
			}
			if shown.Text != "" && shown.attached.Name == "" {
				shown.Name = "Pasted text"
			}
		}
	}
	return nil
}

// OfferDownloads links to each attached file that the page's source can send.
func (d *Dialogue) OfferDownloads(canSend func(ref string) bool) {
	for _, m := range d.Turns {
		for i, shown := range m.Files {
			if canSend(shown.attached.Ref) {
				m.Files[i].Download = shown.attached.Ref
			}
		}
	}
}

// body renders what an assistant wrote. A prompt keeps its own layout, unless it has code.
func body(m *schemas.Message, pieces []piece) (html, text string) {
	hasCode := slices.ContainsFunc(pieces, func(p piece) bool { return p.Type == "code" || strings.Contains(p.Text, "```") })
	if m.Role != schemas.RoleAssistant && (m.Role != schemas.RoleUser || !hasCode) {
		return "", strings.TrimRight(m.Text(), " \t\r\n")
	}
	var out strings.Builder
	for _, p := range pieces {
		rendered := p.html()
		if rendered == "" {
			return "", m.Text()
		}
		out.WriteString(rendered)
	}
	return out.String(), ""
}
