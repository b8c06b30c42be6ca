package jsontree

import (
	"slices"
	"strings"
	"testing"
)

func TestRecordsKnowTheirPath(t *testing.T) {
	document, fault := Parse([]byte(`{"list": [1, {"a/b": [true, "\u00e9"]}], "other": {"list": [2]}}`), "list")
	if fault != nil {
		t.Fatal(fault)
	}
	if split, nested := document.Root.Get("list").Len(), document.Root.Get("other").Get("list").Len(); split != 0 || nested != 1 {
		t.Errorf("the split array shows %d elements and the nested one %d, want 0 and 1", split, nested)
	}
	var parser RecordParser
	last := slices.Collect(parser.Parse(document, "list", 1).All())[3]
	if text, pointer := last.Text(), last.Path().Pointer(); text != "é" || pointer != "/list/1/a~1b/1" {
		t.Errorf("got %q at %s", text, pointer)
	}
}

func TestTooDeepAFileHasNoPath(t *testing.T) {
	if _, fault := Parse([]byte(strings.Repeat(`{"a":`, 10_001))); fault == nil || len(fault.Path) > 0 {
		t.Errorf("got %.80v", fault)
	}
}

func TestPositions(t *testing.T) {
	data := []byte("{\r\n \"é😀\": [ 1 , 2 ],\r\n \"\\u0062\" : {}\r\n}")
	paths := []Path{{"b"}, {"é😀", "1"}, nil, {"b", "absent"}, {"é😀", "7", "x"}}
	want := []Position{{3, 13}, {2, 14}, {1, 1}, {3, 13}, {2, 8}}
	if got := Positions(data, Offsets(data, paths)); !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func FuzzParse(f *testing.F) {
	for _, seed := range []string{`{"list":[{"a":[1,"\n"]},null]}`, `{"list":[}`, `{"list":[1,]}`, `{"a":1,"a":2}`, `[1]]`, `{1:2}`, ``} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		document, fault := Parse(data, "list")
		if _, whole := Parse(data); (fault == nil) != (whole == nil) {
			t.Fatalf("split: %v; whole: %v", fault, whole)
		}
		if fault != nil {
			Positions(data, append(Offsets(data, []Path{fault.Path}), fault.Offset))
			return
		}
		var parser RecordParser
		for i := range document.Records["list"] {
			for v := range parser.Parse(document, "list", i).All() {
				if offset := Offsets(data, []Path{v.Path()})[0]; &data[offset] != &v.Raw()[0] {
					t.Fatalf("%s is not at offset %d", v.Path().Pointer(), offset)
				}
			}
		}
	})
}
