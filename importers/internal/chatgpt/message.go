package chatgpt

import (
	"cmp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/pam/pam/importers/internal/rawjson"
	"github.com/pam/pam/internal/jsonedit"
	"github.com/pam/pam/internal/jsonstream"
	"github.com/pam/pam/schemas"
)

// reasoningTool is no tool: its text is the reasoning of the o1 models.
const reasoningTool = "a8km123"

// contentTypes are those whose fields are known.
var contentTypes = []string{
	"", "text", "multimodal_text", "code", "execution_output", "tether_quote", "tether_browsing_display", "sonic_webpage", "system_error",
	"thoughts", "reasoning_recap", "user_editable_context", "model_editable_context", "computer_output", "citable_code_output",
	"app_pairing_content",
}

func (e *export) mapMessage(t *turn, defaultModel string) {
	wire := t.wire
	if wire == nil {
		t.Placeholder = true
		return
	}
	jsonstream.DecodeOptional(wire.Metadata, &t.meta)
	unmappedContent := e.mapContent(t)
	e.mapFiles(t)
	mapRole(t)
	mapContext(t)

	recipientMapped := wire.Recipient == "" || wire.Recipient == "all"
	if wire.Author.Role == "assistant" && !recipientMapped {
		mapToolCall(t)
		recipientMapped = true
	}
	toolText := mapReport(t)
	var markup []byte
	if wire.Author.Role == "assistant" || t.report != "" {
		t.Model = cmp.Or(t.meta.Model, defaultModel)
		markup = e.cleanAnswer(t)
	}
	for _, cited := range t.meta.Citations {
		t.cite(cited.Source)
	}
	for _, ref := range t.meta.References {
		t.cite(ref)
	}
	if t.Role == schemas.RoleSystem && len(t.Parts)+len(t.Attachments)+len(unmappedContent) == 0 {
		t.Placeholder = true
		e.out.Skip(1, "system message", "empty")
		return
	}

	raw := wire.Rest
	if wire.ID != "" && wire.ID != t.ID {
		raw = jsonedit.Append(raw, "id", jsonedit.String(wire.ID))
	}
	if !recipientMapped {
		raw = jsonedit.Append(raw, "recipient", jsonedit.String(wire.Recipient))
	}
	raw = jsonedit.Append(raw, "author", unmappedAuthor(wire.Author, t.Role))
	raw = jsonedit.Append(raw, "create_time", wire.CreateTime.Unread)
	raw = jsonedit.Append(raw, "content", unmappedContent)
	raw = rawjson.WithText(raw, "tool_text", toolText)
	raw = rawjson.With(raw, "removed_markup", markup)
	t.Raw = jsonedit.Append(raw, "metadata", unlessEmpty(wire.Metadata))
}

func mapRole(t *turn) {
	wire := t.wire
	kind := wire.Content.Type
	t.Role = schemas.Role(strings.ToLower(strings.TrimSpace(wire.Author.Role)))
	toTool := wire.Recipient != "" && wire.Recipient != "all"
	switch {
	case kind == "thoughts", kind == "reasoning_recap", wire.Author.Name == reasoningTool,
		t.meta.Progress && t.Role == schemas.RoleAssistant && !toTool:
		t.Role, t.Thought = schemas.RoleAssistant, true
	case t.Role == schemas.RoleTool, t.Role == schemas.RoleAssistant && toTool:
	case t.meta.Hidden, kind == "user_editable_context", kind == "model_editable_context", kind == "app_pairing_content",
		t.Role != schemas.RoleUser && t.Role != schemas.RoleAssistant:
		t.Role = schemas.RoleSystem
	}
}

// mapContext keeps the custom instructions once, as the message's text. Until
// mid-2024 the metadata is their only copy.
func mapContext(t *turn) {
	if t.meta.UserContext == nil {
		return
	}
	t.context.AboutUser = cmp.Or(t.meta.UserContext.AboutUser, t.context.AboutUser)
	t.context.AboutModel = cmp.Or(t.meta.UserContext.AboutModel, t.context.AboutModel)
	if t.Role != schemas.RoleSystem {
		return
	}
	text := t.Text()
	for _, about := range []string{t.context.AboutUser, t.context.AboutModel} {
		if !strings.Contains(text, strings.TrimSpace(about)) {
			t.AddText(about)
		}
	}
	const key = "user_context_message_data"
	others := jsonedit.Without(rawjson.Member(t.wire.Metadata, key), "about_user_message", "about_model_message")
	t.wire.Metadata = jsonedit.Append(jsonedit.Without(t.wire.Metadata, key), key, others)
}

// mapToolCall turns the text of a message to a tool into the call's input.
func mapToolCall(t *turn) {
	call := schemas.ToolCall{Name: t.wire.Recipient}
	if text := t.Text(); text != "" {
		call.Input = jsonedit.String(text)
	}
	t.ToolCalls, t.Parts = []schemas.ToolCall{call}, nil
}

// callText returns what an assistant's message sent to the named tool.
func (t *turn) callText(tool string) (string, bool) {
	if len(t.ToolCalls) == 0 || t.ToolCalls[0].Name != tool {
		return "", false
	}
	var text string
	jsonstream.DecodeOptional(t.ToolCalls[0].Input, &text)
	return text, true
}

func unmappedAuthor(a author, role schemas.Role) []byte {
	raw := jsonedit.Append(a.Rest, "metadata", unlessEmpty(a.Metadata))
	if a.Role != string(role) {
		raw = jsonedit.Append(raw, "role", jsonedit.String(a.Role))
	}
	if a.Name != "" {
		raw = jsonedit.Append(raw, "name", jsonedit.String(a.Name))
	}
	return raw
}

func unlessEmpty(value []byte) []byte {
	if string(value) == "{}" || string(value) == "null" {
		return nil
	}
	return value
}

// fields are a content's keys other than its parts. Taking one's text removes
// it, so that what is left is exactly what was not mapped.
type fields struct{ jsonedit.Object }

func (f *fields) peek(name string) (text string) {
	jsonstream.DecodeOptional(f.Get(name), &text)
	return text
}

func (f *fields) take(name string) string {
	text := f.peek(name)
	if text != "" || string(f.Get(name)) == `""` {
		f.Delete(name)
	}
	return text
}

// takeEach takes text from each object in a list.
func (f *fields) takeEach(name string, take func(item *fields)) {
	var items []jsontext.Value
	jsonstream.DecodeOptional(f.Get(name), &items)
	for i, item := range items {
		if members, err := jsonedit.Parse(item); err == nil {
			inner := fields{members}
			take(&inner)
			items[i] = inner.JSON()
		}
	}
	if len(items) > 0 {
		f.Set(name, rawjson.List(items))
	}
}

// mapContent gives the turn its text and the files that its parts point at.
// It returns what is left of the content, or nil if that is nothing.
func (e *export) mapContent(t *turn) []byte {
	c := t.wire.Content
	members, _ := jsonedit.Parse(c.Rest)
	rest := &fields{members}
	objects := e.mapParts(t, c.Parts)
	if len(members) > 0 {
		e.mapFields(t, c.Type, rest)
	}
	if !slices.Contains(contentTypes, c.Type) {
		e.out.Unknown("content type", c.Type)
		rest.takeWords(t)
	}
	if len(objects) > 0 {
		rest.Set("parts", rawjson.List(objects))
	}
	if c.Type != "text" && c.Type != "" {
		rest.Set("content_type", jsonedit.String(c.Type))
	}
	if len(rest.Object) == 0 {
		return nil
	}
	return rest.JSON()
}

func (e *export) mapFields(t *turn, kind string, rest *fields) {
	switch kind {
	case "code":
		language := rest.peek("language")
		if language == "unknown" {
			language = ""
		}
		t.AddCode(rest.take("text"), language)
	case "thoughts":
		rest.takeEach("thoughts", func(thought *fields) {
			if summary := thought.take("summary"); summary != "" {
				t.AddText("**" + summary + "**")
			}
			t.AddText(thought.take("content"))
		})
	case "user_editable_context":
		profile, instructions := rest.take("user_profile"), rest.take("user_instructions")
		t.AddText(profile)
		t.AddText(instructions)
		t.context = userContext{withinFence(profile), withinFence(instructions)}
	case "model_editable_context":
		t.snapshot = rest.take("model_set_context")
		t.AddText(t.snapshot)
	case "app_pairing_content":
		rest.takeEach("context_parts", func(part *fields) { t.AddText(part.take("text")) })
	case "tether_quote", "sonic_webpage":
		t.mapPage(rest)
	default:
		for _, name := range []string{"text", "result", "summary", "content", "output_str"} {
			t.AddText(rest.take(name))
		}
		e.attachPointer(t, rest.Get("screenshot"), "image")
		var images []jsontext.Value
		jsonstream.DecodeOptional(rest.Get("assets"), &images)
		for _, image := range images {
			e.attachPointer(t, image, "image")
		}
	}
}

// withinFence returns the person's own words from inside OpenAI's preamble.
func withinFence(text string) string {
	const fence = "```"
	start, end := strings.Index(text, fence), strings.LastIndex(text, fence)
	if start < 0 || end < start+len(fence) {
		return text
	}
	return text[start+len(fence) : end]
}

// mapParts returns the parts that are objects, less their text.
func (e *export) mapParts(t *turn, list parts) (objects [][]byte) {
	for _, p := range list {
		if p.object == nil {
			t.AddText(p.text)
			continue
		}
		var media mediaPart
		jsonstream.DecodeOptional(p.object, &media)
		e.attachPointer(t, p.object, "")
		if media.Audio != nil {
			e.attach(t, upload{ID: fileID(media.Audio.Pointer), Size: media.Audio.Size}, "audio")
		}
		e.attachPointer(t, media.Video, "video")
		for _, frame := range media.Frames {
			e.attachPointer(t, frame, "image")
		}
		left := e.mapPartText(t, p.object, media)
		if left != nil {
			objects = append(objects, left)
		}
	}
	return objects
}

// mapPartText takes the words of a part that is no string, and returns the rest.
func (e *export) mapPartText(t *turn, value []byte, media mediaPart) []byte {
	members, err := jsonedit.Parse(value)
	if err != nil {
		for _, text := range literals(string(value)) {
			t.AddText(text)
		}
		return value
	}
	rest := &fields{members}
	switch kind := cmp.Or(media.Type, rest.peek("type")); {
	case kind == "tether_quote", kind == "sonic_webpage":
		t.mapPage(rest)
	case kind == "text", kind == "audio_transcription", strings.HasSuffix(kind, "asset_pointer"), media.Pointer != "",
		kind == "" && rest.Get("text") != nil:
		t.AddText(rest.take("text"))
	default:
		e.out.Unknown("content type", kind)
		rest.takeWords(t)
	}
	if len(rest.Object) == 0 {
		return nil
	}
	return rest.JSON()
}

// attachPointer takes a pointer that is a bare string or an object around one.
func (e *export) attachPointer(t *turn, value []byte, kind string) {
	var media struct {
		mediaPart
		URL string `json:"url"`
	}
	if jsonedit.IsObject(value) {
		jsonstream.DecodeOptional(value, &media)
	} else {
		jsonstream.DecodeOptional(value, &media.Pointer)
	}
	if family, ok := strings.CutSuffix(media.Type, "_asset_pointer"); ok && (family == "image" || family == "audio") {
		kind = family
	}
	e.attach(t, upload{ID: fileID(cmp.Or(media.Pointer, media.URL)), Size: media.Size}, kind)
}
