package ledger_test

import (
	"maps"
	"testing"

	"github.com/pam/pam/internal/edit/ledger"
	bt "github.com/pam/pam/internal/testkit/bundletest"
)

func FuzzLedger(f *testing.F) {
	f.Add("a1\nb2\n")
	f.Add("\xff\xfea\x001\x00")
	f.Fuzz(func(t *testing.T, text string) {
		w := bt.Contents{Assets: map[string]string{ledger.File: text}}.Open(t)
		bt.Must(t, ledger.Ledger{"c3": true}.AddTo(w))
		got, err := ledger.Read(w.Bundle)
		if !got["c3"] {
			t.Errorf("the new key is not among %v: %v", got, err)
		}
	})
}

func FuzzIncrements(f *testing.F) {
	f.Add(`{"bases":["e-2","e-1"],"memories":{"m":"2026-01-02T03:04:05Z"},"files":{"a":"soon"},"unchanged":["a"]}`)
	f.Add(`{"memories":null}`)
	f.Fuzz(func(t *testing.T, text string) {
		w := bt.Contents{Assets: map[string]string{ledger.IncrementsFile: text}}.Open(t)
		read, err := ledger.ReadIncrements(w.Bundle)
		if err != nil {
			return
		}
		bt.Must(t, read.Stage(w))
		again, err := ledger.ReadIncrements(w.Bundle)
		bt.Must(t, err)
		if !maps.Equal(again.Memories, read.Memories) || !maps.Equal(again.Files, read.Files) {
			t.Errorf("%+v was written, and %+v read", read, again)
		}
	})
}
