//go:build unix

package main

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/pam/pam/internal/serve/moving"
	bt "github.com/pam/pam/internal/testkit/bundletest"
	"github.com/pam/pam/internal/testkit/testenv"
)

const exampleExport = "../../examples/chatgpt/conversations.json"

func TestOpenServesTheBundleOfTheEnvironmentUntilCtrlC(t *testing.T) {
	path := filepath.Join(t.TempDir(), "b")
	outputOf(t, "pam", "remember", "Keeps otters", path)
	t.Setenv(bundleVariable, path)
	page, stop := startPage(t)
	if !regexp.MustCompile(`^http://127\.0\.0\.1:\d+/\w{26}/$`).MatchString(page.address) {
		t.Fatalf("it printed %q", page.address)
	}
	memories, err := page.call(t.Context(), "memories {}")
	bt.Must(t, err)
	wantInReply(t, string(memories), "Keeps otters")
	stop()
	outputOf(t, "pam", "remember", "Sings", path)
}

func TestOpenImportsAnExportAndGivesTheTextThatExportPrints(t *testing.T) {
	t.Parallel()
	path := filepath.Join(t.TempDir(), "b")
	page, stop := startPage(t, exampleExport, "-o", path)
	if !strings.HasSuffix(page.address, "#/start") {
		t.Fatalf("it printed %q", page.address)
	}
	bt.Must(t, page.awaitImport(t.Context()))
	for _, name := range moving.Names() {
		answer, err := page.call(t.Context(), `move {"assistant":"`+name+`"}`)
		bt.Must(t, err)
		var got struct {
			Parts []struct {
				Text string `json:"text"`
			} `json:"parts"`
		}
		bt.Must(t, json.Unmarshal(answer, &got))
		if want := outputOf(t, "pam", "export", name, path); len(got.Parts) != 1 || got.Parts[0].Text != want {
			t.Errorf("for %s the page has %q, and the command prints %q", name, got.Parts, want)
		}
	}
	stop()
}

func TestOfficialSDKAcceptsWhatThePageWrites(t *testing.T) {
	t.Parallel()
	python := testenv.Python(t)
	path, kept := filepath.Join(t.TempDir(), "b"), []string{}
	keep := func() {
		dir := t.TempDir()
		bt.Must(t, os.CopyFS(dir, os.DirFS(path)))
		kept = append(kept, dir)
	}
	page, stop := startPage(t, exampleExport, "-o", path)
	bt.Must(t, page.awaitImport(t.Context()))
	keep()
	for _, change := range []string{
		`edit {"ids":["529f363e"],"text":"User lives in Bodø.","tag":["home"],"project":"Moving"}`,
		`edit {"ids":["32464caa"],"private":true}`, `forget {"ids":["8866a523"]}`, `undo {}`, `retire {}`,
		`purge {"ids":["7e3b2d98"]}`, `remove {"id":"cdd5d1a7-8d2a-5087-a62b-78a00151cc9d"}`,
	} {
		before := page.version
		if _, err := page.call(t.Context(), change); err != nil || page.version == before {
			t.Fatalf("%s changed nothing: %v", change, err)
		}
		keep()
	}
	stop()
	if warnings := outputOf(t, python, append([]string{"../../examples/conformance/sdk.py", "validate"}, kept...)...); warnings != "" {
		t.Errorf("the SDK warns:\n%s", warnings)
	}
}
