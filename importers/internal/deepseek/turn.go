package deepseek

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/pam/pam/importers/internal/rawjson"
	"github.com/pam/pam/importers/internal/source"
	"github.com/pam/pam/internal/jsonedit"
	"github.com/pam/pam/internal/jsonstream"
	"github.com/pam/pam/schemas"
)

type fragment struct {
	Type    string         `json:"type"`
	Content jsontext.Value `json:"content"`
	Files   []upload       `json:"files"`
	Queries jsontext.Value `json:"queries"`
	Results []page         `json:"results"`
	// A page that was opened is in Result, or in the fragment itself.
	Result  page   `json:"result"`
	URL     string `json:"url"`
	Title   string `json:"title"`
	Snippet string `json:"snippet"`
}

type page struct {
	URL     string `json:"url"`
	Title   string `json:"title"`
	Snippet string `json:"snippet"`
}

// An upload has its id under one name in a message, and under another in a fragment.
type upload struct {
	ID     source.WireID `json:"id"`
	FileID source.WireID `json:"file_id"`
	Name   string        `json:"file_name"`
	Size   float64       `json:"file_size"`
}

// A turn is what one node holds. The export has no roles, so the fragments must show who speaks.
type turn struct {
	wire                     *message
	request, thought, answer source.Message
	asks, answers            bool
	// kept is what raw_metadata gets of the fragments.
	kept [][]byte
}

var citationMarker = regexp.MustCompile(` ?\[(?:citation|reference):\d+\]`)

func readTurn(wire *message, personIsNext bool, out source.Sink) *turn {
	t := &turn{wire: wire}
	fragments := make([]fragment, len(wire.Fragments))
	uploads := wire.Files
	for i, data := range wire.Fragments {
		jsonstream.DecodeOptional(data, &fragments[i])
		fragments[i].Type = strings.ToUpper(strings.TrimSpace(fragments[i].Type))
		uploads = append(uploads, fragments[i].Files...)
		switch fragments[i].Type {
		case "REQUEST":
			t.asks = true
		case "RESPONSE", "THINK", "SEARCH", "TOOL_SEARCH", "TOOL_OPEN":
			t.answers = true
		}
	}
	if !t.asks && !t.answers {
		t.asks = personIsNext || len(uploads) > 0
		t.answers = !t.asks
	}
	for i, f := range fragments {
		t.add(f, wire.Fragments[i], out)
	}
	// Without sources, what looks like a marker may be the answer's own words.
	if len(t.answer.Citations) > 0 {
		for i, part := range t.answer.Parts {
			t.answer.Parts[i].Text = citationMarker.ReplaceAllString(part.Text, "")
		}
	}
	if t.asks {
		attach(&t.request, uploads)
	} else {
		attach(&t.answer, uploads)
	}
	return t
}

func (t *turn) add(f fragment, data []byte, out source.Sink) {
	switch f.Type {
	case "REQUEST":
		data = addContent(&t.request, f, data)
	case "THINK":
		data = addContent(&t.thought, f, data)
	case "RESPONSE":
		data = addContent(&t.answer, f, data)
	case "SEARCH", "TOOL_SEARCH":
		t.call("search", rawjson.With(nil, "queries", f.Queries), f.Results...)
	case "TOOL_OPEN":
		opened := cmp.Or(f.Result, page{f.URL, f.Title, f.Snippet})
		t.call("open", rawjson.WithText(nil, "url", opened.URL), opened)
	case "FILE":
	default:
		out.Unknown("fragment type", cmp.Or(f.Type, "(none)"))
		if t.answers {
			t.answer.AddText(rawjson.Prose(data))
		} else {
			t.request.AddText(rawjson.Prose(data))
		}
	}
	t.kept = append(t.kept, data)
}

// addContent gives a fragment's words to m, and returns what else the fragment holds.
func addContent(m *source.Message, f fragment, data []byte) []byte {
	var text string
	if err := jsonstream.Decode(f.Content, &text); err != nil {
		m.AddText(rawjson.Prose(data))
		return data
	}
	m.AddText(text)
	if len(jsonstream.Keys(data)) == 2 { // Those are the type and the content.
		return nil
	}
	return jsonedit.Without(data, "content")
}

func (t *turn) call(name string, input []byte, pages ...page) {
	t.answer.ToolCalls = append(t.answer.ToolCalls, schemas.ToolCall{Name: name, Input: input})
	for _, p := range pages {
		if p != (page{}) {
			t.answer.Citations = append(t.answer.Citations, schemas.Citation{URL: p.URL, Title: p.Title, Snippet: p.Snippet})
		}
	}
}

// attach lists a file once, even if both the message and a fragment name it.
func attach(m *source.Message, uploads []upload) {
	for _, u := range uploads {
		a := source.Attachment{ID: string(cmp.Or(u.FileID, u.ID)), Name: u.Name, Size: int64(u.Size)}
		i := slices.IndexFunc(m.Attachments, func(b source.Attachment) bool {
			return a.ID != "" && a.ID == b.ID || (a.ID == "" || b.ID == "") && a.Name == b.Name
		})
		if i >= 0 {
			b := &m.Attachments[i]
			b.ID, b.Name, b.Size = cmp.Or(b.ID, a.ID), cmp.Or(b.Name, a.Name), cmp.Or(b.Size, a.Size)
		} else if a.ID != "" || a.Name != "" {
			m.Attachments = append(m.Attachments, a)
		}
	}
}

// messages returns the request, the thought and the answer, as far as the turn has them, without ids.
func (t *turn) messages() (messages []source.Message) {
	raw := rawjson.With(rawjson.With(t.wire.Rest, "fragments", rawjson.List(t.kept)), "inserted_at", t.wire.Time.Unread)
	if len(t.wire.Fragments) == 0 && len(t.wire.Files) == 0 && rawjson.Prose(raw) == "" {
		return nil
	}
	if t.asks {
		t.request.Role = schemas.RoleUser
		messages = append(messages, t.request)
	}
	if len(t.thought.Parts) > 0 {
		t.thought.Role, t.thought.Model, t.thought.Thought = schemas.RoleAssistant, t.wire.Model, true
		messages = append(messages, t.thought)
	}
	if t.answers {
		t.answer.Role, t.answer.Model = schemas.RoleAssistant, t.wire.Model
		messages = append(messages, t.answer)
	}
	for i := range messages {
		messages[i].Time = t.wire.Time.Time
	}
	messages[len(messages)-1].Raw = raw
	return messages
}
