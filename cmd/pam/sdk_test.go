package main

import (
	"cmp"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/rogpeppe/go-internal/txtar"

	bt "github.com/pam/pam/internal/testkit/bundletest"
	"github.com/pam/pam/internal/testkit/chattest"
	"github.com/pam/pam/internal/testkit/testenv"
)

// TestOfficialSDK exchanges bundles with the specification's own Python SDK, in both directions.
func TestOfficialSDK(t *testing.T) {
	python := testenv.Python(t)
	root, err := filepath.Abs(filepath.Join("..", ".."))
	bt.Must(t, err)
	seeds := unpackSeeds(t, root)
	models := startModels(t)

	// "sdk-accepts GLOB" wants neither an error nor a warning. Python is slow to start, so one process judges all the bundles.
	accepts := func(ts *testscript.TestScript, _ bool, args []string) {
		bundles, err := filepath.Glob(ts.MkAbs(args[0]))
		ts.Check(err)
		ts.Check(ts.Exec(python, append([]string{filepath.Join(root, "examples", "conformance", "sdk.py"), "validate"}, bundles...)...))
		if warnings := ts.ReadFile("stdout"); warnings != "" {
			ts.Fatalf("the SDK warns:\n%s", warnings)
		}
	}
	runScripts(t, testscript.Params{
		Dir: filepath.Join("testdata", "sdk"),
		Setup: func(env *testscript.Env) error {
			env.Setenv("PYTHON", python)
			env.Setenv("PYTHONUTF8", "1")
			env.Setenv("SEEDS", seeds)
			env.Setenv("URL", models)
			return nil
		},
		Cmds: scriptCommands{
			"sdk-accepts":  accepts,
			"import-seeds": importSeedsCommand,
			"keep":         keepCommand,
		},
	})
}

// startModels returns the endpoint of a mock that both chats and embeds.
func startModels(t *testing.T) string {
	return chattest.Start(t, func(w http.ResponseWriter, r chattest.Request) {
		if strings.HasSuffix(r.HTTP.URL.Path, "/embeddings") {
			chattest.Vectors(w, r)
		} else {
			chattest.Model(w, r)
		}
	}).URL
}

// unpackSeeds writes each importer's sample exports to SOURCE/NAME in a new folder, so that a new importer is tried too.
func unpackSeeds(t *testing.T, root string) string {
	importers := filepath.Join(root, "importers", "internal")
	files, err := filepath.Glob(filepath.Join(importers, "*", "testdata", "seeds", "*.txtar"))
	bt.Must(t, err)
	seeds := t.TempDir()
	for _, file := range files {
		archive, err := txtar.ParseFile(file)
		bt.Must(t, err)
		folder := filepath.Base(filepath.Join(file, "..", "..", ".."))
		source := cmp.Or(map[string]string{"pasted": "text", "lechat": "le-chat"}[folder], folder)
		bt.Must(t, txtar.Write(archive, filepath.Join(seeds, source, strings.TrimSuffix(filepath.Base(file), ".txtar"))))
	}
	return seeds
}

// importSeedsCommand is "import-seeds DIR": each sample export becomes the bundle DIR/SOURCE-NAME.
func importSeedsCommand(ts *testscript.TestScript, _ bool, args []string) {
	exports, err := filepath.Glob(filepath.Join(ts.Getenv("SEEDS"), "*", "*"))
	ts.Check(err)
	for _, export := range exports {
		source := filepath.Base(filepath.Dir(export))
		pamCommand(ts, false, []string{"import", source, export, "-o", filepath.Join(args[0], source+"-"+filepath.Base(export))})
	}
}

// keepCommand is "keep BUNDLE NAME": it copies the bundle, as it is now, to kept/NAME.
func keepCommand(ts *testscript.TestScript, _ bool, args []string) {
	ts.Check(os.CopyFS(ts.MkAbs(filepath.Join("kept", args[1])), os.DirFS(ts.MkAbs(args[0]))))
}
