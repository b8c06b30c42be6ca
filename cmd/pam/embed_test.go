package main

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	bt "github.com/pam/pam/internal/testkit/bundletest"
	"github.com/pam/pam/internal/testkit/chattest"
	"github.com/pam/pam/internal/testkit/llamatest"
	"github.com/pam/pam/schemas"
)

// runEmbedScript runs a transcript with the contents as the bundle b, and the endpoint as $URL.
func runEmbedScript(t *testing.T, name, endpoint string, contents bt.Contents) {
	source := contents.Write(t)
	runScripts(t, testscript.Params{
		Files: []string{filepath.Join("testdata", "embed", name+".txtar")},
		Setup: func(env *testscript.Env) error {
			env.Setenv("URL", endpoint)
			return os.CopyFS(filepath.Join(env.WorkDir, "b"), os.DirFS(source))
		},
	})
}

func TestEmbedScript(t *testing.T) {
	server := chattest.Start(t, func(w http.ResponseWriter, r chattest.Request) {
		switch {
		case r.Model == "unsent" || strings.Contains(r.Body, "Tr0ub4dor"):
			t.Errorf("sent %s", r.Body)
		case strings.HasPrefix(r.HTTP.URL.Path, "/down"):
			chattest.Fail(w, http.StatusServiceUnavailable, "loading")
		case strings.HasPrefix(r.HTTP.URL.Path, "/stalled"):
			<-r.HTTP.Context().Done()
		default:
			chattest.Vectors(w, r)
		}
	})
	runEmbedScript(t, "embed", server.URL, bt.Contents{
		Memories: []schemas.Memory{
			bt.Memory("apiary", "Keeps bees"), bt.Memory("boat", "Owns a kayak"), bt.Memory("diary", "Writes a diary", bt.Private),
			bt.Memory("strings", "The violin is rented", bt.Project("Quartet")), bt.Memory("rent", "Rent is due", bt.Project("Shop")),
		},
		Conversations: []*schemas.Conversation{
			bt.Conversation("baking", "user: How hot must the oven be?", "assistant: Very hot.", "user: Thank you"),
		},
	})
}

func TestEmbedAndRecallWithARealServer(t *testing.T) {
	runEmbedScript(t, "real", llamatest.Embeddings(t), bt.Contents{
		Memories: []schemas.Memory{
			bt.Memory("diet", "Is allergic to shellfish"), bt.Memory("editor", "Writes code in Neovim"),
			bt.Memory("pet", "Has a beagle called Moss"), bt.Memory("long", strings.Repeat("Gauge 7, valve 12; ", 250)),
		},
		Conversations: []*schemas.Conversation{
			bt.Conversation("car", "user: My sedan's engine rattles when it is cold", "assistant: Check the oil.", "user: Will do"),
			bt.Conversation("tax", "user: When is the tax return due?", "assistant: In April.", "user: Good to know"),
		},
	})
}
