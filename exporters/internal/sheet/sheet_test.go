package sheet

import (
	"bytes"
	"encoding/csv"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/pam/pam/exporters/internal/target"
	"github.com/pam/pam/internal/query/selection"
	"github.com/pam/pam/internal/testkit/bundletest"
)

func TestNoCellIsAFormulaWithAnySeparator(t *testing.T) {
	random := rand.New(rand.NewPCG(6, 2))
	pieces := []string{"=", "+", "-", "@", "＝", "＠", " ", "\u00a0", "\u200b", "\t", "\r", "\n", ";", ",", `"`, "A1"}
	text := func() (text string) {
		for range 1 + random.IntN(6) {
			text += pieces[random.IntN(len(pieces))]
		}
		return text
	}
	var contents bundletest.Contents
	for i := range 2000 {
		contents.Memories = append(contents.Memories, bundletest.Memory(text()+strconv.Itoa(i), text(), bundletest.Project(text())))
	}
	b := contents.Open(t).Bundle
	store, err := b.Store()
	bundletest.Must(t, err)
	selected, err := selection.Select(b, store, selection.Filter{}, time.Now(), true)
	bundletest.Must(t, err)
	var out bytes.Buffer
	bundletest.Must(t, write(t.Context(), &target.Job{Selection: selected, Out: &out}))

	rows, err := csv.NewReader(bytes.NewReader(out.Bytes())).ReadAll()
	bundletest.Must(t, err)
	if len(rows) != 2001 {
		t.Fatalf("%d rows", len(rows))
	}
	cells := strings.FieldsFunc(out.String(), func(r rune) bool { return strings.ContainsRune(";\t\r\n", r) })
	for _, row := range rows {
		cells = append(cells, row...)
	}
	for _, cell := range cells {
		if strings.IndexAny(strings.TrimLeft(cell, " \u00a0\u200b\t\r\n\""), "=+-@＝＠") == 0 {
			t.Fatalf("%q is a formula", cell)
		}
	}
}

func TestOrdinaryTextIsLeftAlone(t *testing.T) {
	const text = "Writes C++; mails a@example.org, -3 °C is fine"
	if got := withoutFormula(text); got != text {
		t.Errorf("got %q", got)
	}
}
