package importers_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"

	"github.com/pam/pam/importers"
	"github.com/pam/pam/internal/testkit/importtest"
	"github.com/pam/pam/internal/testkit/testenv"
)

// shapeOf returns the report as text and as JSON.
func shapeOf(t *testing.T, path string) (text, data string) {
	t.Helper()
	shape, err := importers.ShapeOf(t.Context(), path, nil)
	if err != nil {
		t.Fatal(err)
	}
	encoded, err := json.Marshal(shape)
	if err != nil {
		t.Fatal(err)
	}
	return strings.Join(shape.Lines(), "\n"), string(encoded)
}

// A planter writes exports that have something of the person's wherever a word can stand.
type planter struct{ *rand.Rand }

var planted = regexp.MustCompile(`(?i)zq|wilma|jones|diabetes|divorce|90817|1987|c0ffee|ü|秘`)

func (p planter) pick(choices ...string) string { return choices[p.IntN(len(choices))] }

func (p planter) secret() string {
	secret := p.pick("zq"+p.pick("a", "ort", "x"), "wilma", "Wilma", "JONES", "diabetes", "divorce", "90817", "1987-03-04",
		"c0ffee12-0000-4000-8000-00000000abcd", "wilma@jones.example", "Müller", "秘密")
	return fmt.Sprintf(p.pick("%s", "%s", "%s", "%s_id", "user_%s", "text%s", "%sType", "file-%s", "chat %s", "a.%s", "$%s"), secret)
}

func (p planter) key() string {
	return p.pick(p.secret(), p.secret(), "type", "content_type", "role", "author", "name", "status", "mapping", "id")
}

func (p planter) json(depth int) string {
	if depth == 0 || p.IntN(5) == 0 {
		return p.pick(`"`+p.secret()+`"`, `"`+p.secret()+`"`, "90817", `"text"`, "null")
	}
	isObject := p.IntN(3) > 0
	items := make([]string, 1+p.IntN(3))
	for i := range items {
		items[i] = p.json(depth - 1)
		if isObject {
			items[i] = `"` + p.key() + `":` + items[i]
		}
	}
	if isObject {
		return "{" + strings.Join(items, ",") + "}"
	}
	return "[" + strings.Join(items, ",") + "]"
}

// fill replaces each K with a key and each S with a secret.
func (p planter) fill(template string) string {
	return regexp.MustCompile(`[KS]`).ReplaceAllStringFunc(template, func(slot string) string {
		if slot == "K" {
			return p.key()
		}
		return p.secret()
	})
}

func TestShapeHoldsNothingOfThePersons(t *testing.T) {
	for seed := range testenv.Rounds[uint64](60) {
		p := planter{rand.New(rand.NewPCG(seed, 15))}
		whole := p.json(4)
		files := importtest.Files{
			p.fill("S/S.json"):             whole,
			p.fill("conversations-S.json"): whole[:p.IntN(len(whole))] + p.secret(),
			p.fill("S.jsonl"):              p.json(3) + "\n" + p.json(3),
			p.fill("data/S.js"):            "window.wilma.part0 = [" + p.json(3) + "]",
			p.fill("S.csv"):                p.fill("K,K,type,K\nS,S,S,\"S\"\nS,S,S,S\n\"S"),
			p.fill("S.tsv"):                p.fill("S\tS\nS\tS\n"),
			p.fill("S.html"):               p.fill(`<html><!--S--><title>S</title><S S="S"><div class="S cell S" id="S">S<script>S`),
			p.fill("user/S.S"):             p.secret(),
			p.fill("S.gz"):                 p.secret(),
		}
		files[p.fill("S.zip")] = importtest.Files{p.fill("S/S.json"): p.json(3)}.Zip(t)
		paths := []string{files.Write(t), importtest.File(t, p.fill("S.zip"), files.Zip(t)), importtest.File(t, p.secret(), whole)}
		for _, path := range paths {
			text, data := shapeOf(t, path)
			// Of the digits, only a count could be a planted number, and no count is so high.
			if leak := planted.FindString(text + data); leak != "" || !strings.Contains(text, " kB") {
				t.Fatalf("seed %d: %q is in\n%s", seed, leak, text)
			}
		}
	}
}

func TestShapeShowsTheStructure(t *testing.T) {
	text, _ := shapeOf(t, importtest.Files{
		"conversations-001.json": `[{"mapping":{"7f":{"content_type":"text"},"8e":{"content_type":"zorp_card","n":1}}}]`,
		"conversations-002.json": `[{"mapping":null},{"title":`,
		"Ann/list.csv":           "Time;Author;Mood\n2026-01-02 10:00;Human;3\n",
		"chat.html":              `<div class="outer-cell ann">Hello</div>`,
		"Ann/cat.png":            "pixels",
	}.Write(t))
	importtest.Equal(t, text, `The shape of an export. * stands for a name or a value that is withheld.
conversations-*.json: 2 files, JSON, 1 kB, 1 not readable to the end
  (top): array 2
    []: object 3
      mapping: null 1, object 1
        *: object 2
          *: number 1
          content_type: string 2 = *_card 1, text 1
      title: none
*/*.csv: 1 file, CSV, 1 kB
  (rows): row 1
    1 Time: time 1
    2 Author: text 1 = Human 1
    3 *: number 1
chat.html: 1 file, HTML, 1 kB
  div.outer-cell.*: element 1
*/*.png: 1 file, other, 1 kB`)
}

func TestShapeIsShort(t *testing.T) {
	wide := `1`
	for range 5 {
		wide = strings.ReplaceAll(`{"id":X,"text":X,"data":X,"item":X,"node":X,"part":X,"user":X,"type":"code"}`, "X", wide)
	}
	deep := strings.Repeat("[", 5000) + strings.Repeat("]", 5000)
	text, _ := shapeOf(t, importtest.Files{"user.json": wide, "data.json": deep}.Write(t))
	if lines := strings.Count(text, "\n"); lines > 220 || !strings.Contains(text, "more fields") {
		t.Errorf("the report has %d lines:\n%s", lines, text)
	}
}
