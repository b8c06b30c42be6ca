package importers_test

import (
	"strings"
	"testing"

	"github.com/pam/pam/importers"
	"github.com/pam/pam/internal/testkit/importtest"
)

func FuzzShapeOf(f *testing.F) {
	f.Add(`[{"title":"Kilns","mapping":{"a1":{"parts":["x",1,null]}}}]`)
	f.Add("Time,Author\n2026-01-02,Human\n")
	f.Add(`<html><div class="outer-cell"><p>Prompted</p></div>`)
	f.Fuzz(func(t *testing.T, text string) {
		files := importtest.Files{"a.json": text, "a.csv": text, "a.html": text}
		shape, err := importers.ShapeOf(t.Context(), files.Write(t), nil)
		if err != nil {
			t.Fatalf("damage cost the whole description: %v", err)
		}
		if lines := strings.Join(shape.Lines(), " "); strings.ContainsAny(lines, "\x00\x1b\r") {
			t.Errorf("%q is not safe in a terminal", lines)
		}
	})
}
