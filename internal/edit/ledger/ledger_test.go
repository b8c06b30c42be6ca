package ledger_test

import (
	"errors"
	"maps"
	"path/filepath"
	"slices"
	"testing"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"

	"github.com/pam/pam/bundle"
	"github.com/pam/pam/internal/edit/ledger"
	"github.com/pam/pam/internal/testkit/bundletest"
)

func TestALoneStoreNamesItsLedgerBeforeItIsWritten(t *testing.T) {
	w, err := bundle.Edit(filepath.Join(t.TempDir(), "mine.json"))
	bundletest.Must(t, err)
	defer w.Close()
	if got := ledger.Name(w.Bundle); got != "mine.json.extracted.ledger" {
		t.Errorf("got %s", got)
	}
}

func TestALedgerThatAnEditorHasSavedReadsTheSame(t *testing.T) {
	for _, as := range []encoding.Encoding{unicode.UTF8BOM, unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)} {
		saved := as.NewEncoder()
		keys, errKeys := saved.String("a1\r\nb2\r\n")
		record, errRecord := saved.String(`{"bases": ["e-1"]}` + "\r\n")
		bundletest.Must(t, errors.Join(errKeys, errRecord))
		b := bundletest.Contents{Assets: map[string]string{ledger.File: keys, ledger.IncrementsFile: record}}.Open(t).Bundle

		if got, err := ledger.Read(b); !maps.Equal(got, ledger.Ledger{"a1": true, "b2": true}) {
			t.Errorf("%v: got %v, %v", as, got, err)
		}
		if got, err := ledger.ReadIncrements(b); err != nil || !slices.Equal(got.Bases, []string{"e-1"}) {
			t.Errorf("%v: got %v, %v", as, got, err)
		}
	}
}
