package grok

import (
	"bytes"
	"errors"
	"slices"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/uuid"
	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/pam/pam/importers/internal/rawjson"
	"github.com/pam/pam/importers/internal/source"
	"github.com/pam/pam/internal/jsonedit"
	"github.com/pam/pam/internal/times"
)

// The exports' own shapes. Any key may be missing. Each Rest gathers the keys
// that have no field, which go to raw_metadata.

type chat struct {
	Conversation *conversation `json:"conversation"`
	// Responses are decoded one by one, so that a bad one costs only itself.
	Responses []jsontext.Value `json:"responses"`
	Rest      jsontext.Value   `json:",embed"`
}

type conversation struct {
	ID         identifier     `json:"id"`
	UserID     identifier     `json:"user_id"`
	Title      string         `json:"title"`
	CreateTime instant        `json:"create_time"`
	ModifyTime instant        `json:"modify_time"`
	Leaf       identifier     `json:"leaf_response_id"`
	Rest       jsontext.Value `json:",embed"`
}

// conversationDetail is what we read from a conversation's Rest.
type conversationDetail struct {
	ID          identifier   `json:"_id"`
	LongID      identifier   `json:"conversation_id"`
	WorkspaceID identifier   `json:"workspace_id"`
	AssetIDs    []identifier `json:"asset_ids"`
}

type wrappedResponse struct {
	Response *response      `json:"response"`
	Rest     jsontext.Value `json:",embed"`
}

type response struct {
	ID            identifier     `json:"_id"`
	LongID        identifier     `json:"response_id"`
	Parent        identifier     `json:"parent_response_id"`
	Sender        string         `json:"sender"`
	Message       string         `json:"message"`
	Model         string         `json:"model"`
	CreateTime    instant        `json:"create_time"`
	ThinkingStart instant        `json:"thinking_start_time"`
	ThinkingEnd   instant        `json:"thinking_end_time"`
	Thinking      jsontext.Value `json:"thinking_trace"`
	AgentThinking jsontext.Value `json:"agent_thinking_traces"`
	Steps         jsontext.Value `json:"steps"`
	Images        jsontext.Value `json:"generated_image_urls"`
	EditedImage   jsontext.Value `json:"image_edit_uri"`
	Rest          jsontext.Value `json:",embed"`
}

// responseDetail is what we read from a response's Rest.
type responseDetail struct {
	Files    []identifier     `json:"file_attachments"`
	Cards    []jsontext.Value `json:"card_attachments_json"`
	Cited    []webPage        `json:"cited_web_search_results"`
	Results  []webPage        `json:"web_search_results"`
	Metadata struct {
		Request struct {
			Model string `json:"modelId"`
		} `json:"requestModelDetails"`
	} `json:"metadata"`
}

type webPage struct {
	URL     string `json:"url"`
	Title   string `json:"title"`
	Preview string `json:"preview"`
}

// A card is what a grok:render tag shows: a cited page, or an image found on one.
type card struct {
	URL   string `json:"url"`
	Link  string `json:"link"`
	Title string `json:"title"`
	Image struct {
		Link  string `json:"link"`
		Title string `json:"title"`
	} `json:"image"`
}

type project struct {
	ID           identifier     `json:"workspace_id"`
	UserID       identifier     `json:"user_id"`
	Name         string         `json:"name"`
	Instructions string         `json:"custom_personality"`
	CreateTime   instant        `json:"create_time"`
	LastUseTime  instant        `json:"last_use_time"`
	Rest         jsontext.Value `json:",embed"`
}

// A chatItem is one turn in an X archive.
type chatItem struct {
	ChatID    identifier `json:"chatId"`
	CreatedAt instant    `json:"createdAt"`
	Sender    struct {
		Name         string `json:"name"`
		OriginalName string `json:"originalName"`
	} `json:"sender"`
	Message     string `json:"message"`
	Attachments []struct {
		MediaID  identifier `json:"mediaId"`
		FileName string     `json:"fileName"`
		MIMEType string     `json:"mimeType"`
	} `json:"attachments"`
	Rest jsontext.Value `json:",embed"`
}

// extendedValue reads one value of MongoDB's Extended JSON, or returns the zero
// value. Given a whole record, bson would refuse all of it for one odd value.
func extendedValue(data []byte) bson.RawValue {
	var document bson.Raw
	if bson.UnmarshalExtJSON(slices.Concat([]byte(`{"v":`), data, []byte(`}`)), false, &document) != nil {
		return bson.RawValue{}
	}
	return document.Lookup("v")
}

// An instant is a time in Extended JSON, or in any form that times.Loose reads.
type instant struct{ times.Loose }

// UnmarshalJSON implements json.Unmarshaler.
func (t *instant) UnmarshalJSON(data []byte) error {
	if !jsonedit.IsObject(data) {
		return t.Loose.UnmarshalJSON(data)
	}
	*t = instant{}
	if at, ok := extendedValue(data).TimeOK(); !ok {
		// bson takes neither an unquoted $numberLong nor a date without a zone.
		t.Time = times.Parse(string(bytes.Trim(unwrap(unwrap(data, "$date"), "$numberLong"), `"`)))
	} else if at.Unix() > 0 && at.UTC().Year() <= 9999 {
		t.Time = at.UTC()
	}
	if t.IsZero() {
		t.Unread = bytes.Clone(data)
	}
	return nil
}

// unwrap returns the named member of an object, or else data as it is.
func unwrap(data []byte, name string) []byte {
	if value := rawjson.Member(data, name); value != nil {
		return value
	}
	return data
}

// An identifier is an id written as a string, a number or Extended JSON.
type identifier string

// UnmarshalJSON implements json.Unmarshaler.
func (id *identifier) UnmarshalJSON(data []byte) error {
	switch jsontext.Value(data).Kind() {
	case '"', '0', 'n':
		return (*source.WireID)(id).UnmarshalJSON(data)
	case '{':
		*id = identifier(extendedID(data))
	default:
		return errors.New("it is not an id")
	}
	return nil
}

func extendedID(data []byte) string {
	value := extendedValue(data)
	if object, ok := value.ObjectIDOK(); ok {
		return object.Hex()
	}
	if number, ok := value.AsInt64OK(); ok {
		return strconv.FormatInt(number, 10)
	}
	if _, binary, ok := value.BinaryOK(); ok {
		if id, err := uuid.FromBytes(binary); err == nil {
			return id.String()
		}
	}
	// A malformed id still tells its record from the others.
	text := jsontext.Value(bytes.Clone(unwrap(data, "$oid")))
	_ = text.Compact() // The decoder has accepted it.
	return string(bytes.Trim(text, `"`))
}
