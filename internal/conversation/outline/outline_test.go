package outline_test

import (
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/pam/pam/internal/conversation/outline"
	"github.com/pam/pam/internal/memo"
	"github.com/pam/pam/schemas"
)

const file = `{"id": "c", "provider": {"name": "chatgpt", "account_id": "u"}, "title": "Kiln", "tags": ["clay"],
	"messages": [
		{"id": "1", "content": {"type": "text", "text": "No \"ref\" ] here"}},
		{"id": "2", "attachments": [{"type": "file", "ref": "assets/a.txt"}]},
		{"id": "3"},
		{"id": "4", "content": {"type": "multipart", "parts": [{"type": "image", "ref": "assets/b.png"}]}}
	],
	"raw_metadata": {"project": "Pottery"}}`

func TestSkimmingGivesWhatDecodingDoesHoweverNamesAreSpelt(t *testing.T) {
	var c schemas.Conversation
	if err := json.Unmarshal([]byte(file), &c); err != nil {
		t.Fatal(err)
	}
	want := outline.Of(&c)
	var entry schemas.IndexEntry
	want.Describe(&entry)
	if want.Project != "Pottery" || !slices.Equal(want.Assets, []string{"assets/a.txt", "assets/b.png"}) || *entry.MessageCount != 4 {
		t.Fatalf("the outline is %+v", want)
	}
	for _, spelling := range [][2]string{
		{"", ""}, {`"ref":`, `"\u0072ef":`}, {`"ref":`, `"re\u0066":`}, {`"messages"`, `"\u006Dessages"`},
		{`{"id": "c"`, "\ufeff" + `{"id":"c"`},
	} {
		if got := outline.Skim([]byte(strings.ReplaceAll(file, spelling[0], spelling[1]))); !reflect.DeepEqual(got, want) {
			t.Errorf("with %s the outline is %+v", spelling[1], got)
		}
	}
	if got := outline.Skim([]byte(file[:len(file)/2])); got != nil {
		t.Errorf("half a file has the outline %+v", got)
	}
}

func TestACollectionKnowsFilesByPlaceAndTellsWhichAreTheSame(t *testing.T) {
	if outline.CollectionIn(t.Context()) != nil {
		t.Error("a plain context has a collection")
	}
	ctx := outline.Collect(t.Context())
	for name, text := range map[string]string{"a": file, "twin": file, "other": strings.ReplaceAll(file, "Pottery", "Glaze"), "torn": "{"} {
		outline.CollectionIn(ctx).Add(outline.Place{Name: name}, []byte(text), memo.FingerprintOf([]byte(text)))
	}
	get := func(name string) *outline.File {
		return outline.CollectionIn(outline.Collect(ctx)).Get(outline.Place{Name: name})
	}
	if a := get("a"); a.Content != get("twin").Content || a.Content == get("other").Content {
		t.Error("the same files are not told from different ones")
	}
	if get("other").Project != "Glaze" || get("torn") != nil || get("absent") != nil {
		t.Errorf("got %+v, %+v and %+v", get("other"), get("torn"), get("absent"))
	}
}
