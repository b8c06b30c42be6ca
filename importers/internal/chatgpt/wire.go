package chatgpt

import (
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/pam/pam/internal/times"
)

// The export's own shapes. Any key may be missing. Each Rest gathers the keys
// that have no field, which go to raw_metadata.

type conversation struct {
	ID             string          `json:"id"`
	ConversationID string          `json:"conversation_id"`
	Title          string          `json:"title"`
	CreateTime     times.Loose     `json:"create_time"`
	UpdateTime     times.Loose     `json:"update_time"`
	Mapping        map[string]node `json:"mapping"`
	CurrentNode    string          `json:"current_node"`
	IsArchived     bool            `json:"is_archived"`
	Rest           jsontext.Value  `json:",embed"`
}

// settings is what we read from a conversation's Rest.
type settings struct {
	DefaultModel string `json:"default_model_slug"`
	GizmoID      string `json:"gizmo_id"`
	TemplateID   string `json:"conversation_template_id"`
	MemoryScope  string `json:"memory_scope"`
}

type node struct {
	ID       string         `json:"id"`
	Parent   string         `json:"parent"`
	Children []string       `json:"children"`
	Message  *message       `json:"message"`
	Rest     jsontext.Value `json:",embed"`
}

type message struct {
	ID         string         `json:"id"`
	Author     author         `json:"author"`
	CreateTime times.Loose    `json:"create_time"`
	Content    content        `json:"content"`
	Recipient  string         `json:"recipient"`
	Metadata   jsontext.Value `json:"metadata"`
	Rest       jsontext.Value `json:",embed"`
}

type author struct {
	Role     string         `json:"role"`
	Name     string         `json:"name"`
	Metadata jsontext.Value `json:"metadata"`
	Rest     jsontext.Value `json:",embed"`
}

type content struct {
	Type  string         `json:"content_type"`
	Parts parts          `json:"parts"`
	Rest  jsontext.Value `json:",embed"`
}

// UnmarshalJSONFrom also takes bare text, or a list, as the parts.
func (c *content) UnmarshalJSONFrom(decoder *jsontext.Decoder) error {
	if decoder.PeekKind() != '{' {
		return c.Parts.UnmarshalJSONFrom(decoder)
	}
	type fields content
	return json.UnmarshalDecode(decoder, (*fields)(c))
}

// A part is text or, if object is set, any other JSON value.
type part struct {
	text   string
	object jsontext.Value
}

type parts []part

// UnmarshalJSONFrom takes a list of parts, or a single one.
func (p *parts) UnmarshalJSONFrom(decoder *jsontext.Decoder) error {
	if decoder.PeekKind() != '[' {
		return p.readOne(decoder)
	}
	_, err := decoder.ReadToken()
	for err == nil && decoder.PeekKind() != ']' {
		err = p.readOne(decoder)
	}
	if err == nil {
		_, err = decoder.ReadToken()
	}
	return err
}

func (p *parts) readOne(decoder *jsontext.Decoder) error {
	var next part
	var err error
	switch decoder.PeekKind() {
	case 'n':
		return decoder.SkipValue()
	case '"':
		next.text, err = readText(decoder)
	default:
		err = json.UnmarshalDecode(decoder, &next.object)
	}
	*p = append(*p, next)
	return err
}

// readText spares most texts the buffer that json.UnmarshalDecode would make for each.
func readText(decoder *jsontext.Decoder) (string, error) {
	quoted, err := decoder.ReadValue()
	if err != nil {
		return "", err
	}
	var buffer [8 << 10]byte
	text, err := jsontext.AppendUnquote(buffer[:0], quoted)
	return string(text), err
}

// A mediaPart is a part that is an object: a transcript, or a pointer to a file.
type mediaPart struct {
	Type    string `json:"content_type"`
	Text    string `json:"text"`
	Pointer string `json:"asset_pointer"`
	Size    int64  `json:"size_bytes"`

	Audio  *mediaPart       `json:"audio_asset_pointer"`
	Video  jsontext.Value   `json:"video_container_asset_pointer"`
	Frames []jsontext.Value `json:"frames_asset_pointers"`
}

// metadata is what we read from a message's Metadata.
type metadata struct {
	Model       string       `json:"model_slug"`
	Hidden      bool         `json:"is_visually_hidden_from_conversation"`
	UserContext *userContext `json:"user_context_message_data"`
	Uploads     []upload     `json:"attachments"`
	References  []reference  `json:"content_references"`
	Citations   []struct {
		Source reference `json:"metadata"`
	} `json:"citations"`
	MemoryCitations []memoryCitation `json:"conversation_context_citation_metadata"`
	Canvas          struct {
		ID string `json:"textdoc_id"`
	} `json:"canvas"`
	Execution struct {
		Outputs []struct {
			Image string `json:"image_url"`
		} `json:"messages"`
	} `json:"aggregate_result"`
	Progress bool `json:"is_thinking_preamble_message"`
	Layout   *struct {
		Fallback string `json:"fallbackMarkdown"`
	} `json:"model_dil_v2"`
	App struct {
		State jsontext.Value `json:"widget_state"`
	} `json:"chatgpt_sdk"`
}

type userContext struct {
	AboutUser  string `json:"about_user_message"`
	AboutModel string `json:"about_model_message"`
}

type upload struct {
	ID          string `json:"id"`
	Name        string `json:"name"`
	Size        int64  `json:"size"`
	MIMEType    string `json:"mime_type"`
	OldMIMEType string `json:"mimeType"`
}

type reference struct {
	Type       string      `json:"type"`
	Title      string      `json:"title"`
	Name       string      `json:"name"`
	URL        string      `json:"url"`
	Snippet    string      `json:"snippet"`
	Marker     string      `json:"matched_text"`
	Alt        string      `json:"alt"`
	Items      []reference `json:"items"`
	Fallbacks  []reference `json:"fallback_items"`
	Sources    []reference `json:"sources"`
	Supporting []reference `json:"supporting_websites"`
}

type memoryCitation struct {
	Deleted  bool `json:"deleted"`
	Citation struct {
		Kind     string `json:"conversation_context_type"`
		MemoryID string `json:"memory_id"`
		Snippet  string `json:"snippet"`
		Deleted  bool   `json:"deleted"`
	} `json:"citation"`
}

// rawObject is any object, as valid JSON.
type rawObject struct {
	Members jsontext.Value `json:",embed"`
}
