package main

import (
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/pam/pam/internal/edit/ledger"
	bt "github.com/pam/pam/internal/testkit/bundletest"
	"github.com/pam/pam/internal/testkit/chattest"
)

func petBundle(t *testing.T) string {
	var contents bt.Contents
	for i, pet := range []string{"bees", "ants", "hens"} {
		contents.Conversations = append(contents.Conversations, bt.Conversation(fmt.Sprint("c", i), "user: I keep "+pet))
	}
	return contents.Write(t)
}

func TestExtractScripts(t *testing.T) {
	server := chattest.Start(t, func(w http.ResponseWriter, r chattest.Request) {
		switch key := r.HTTP.Header.Get("Authorization"); {
		case r.Model == "unsent":
			t.Error("a dry run sent a request")
		case key != "Bearer right-key":
			chattest.Fail(w, http.StatusUnauthorized, "unknown: "+key)
		case r.Model == "absent":
			chattest.Fail(w, http.StatusNotFound, "no such model")
		case r.Model == "shaky" && strings.Contains(r.Body, "I keep ants"):
			chattest.Reply(w, "Ants!", "stop")
		default:
			chattest.Model(w, r)
		}
	})
	source := petBundle(t)
	runScripts(t, testscript.Params{
		Dir: filepath.Join("testdata", "extract"),
		Setup: func(env *testscript.Env) error {
			env.Setenv("URL", server.URL)
			return os.CopyFS(filepath.Join(env.WorkDir, "b"), os.DirFS(source))
		},
	})
}

func TestExtractResumesAfterASignal(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows cannot send an interrupt")
	}
	for signal, status := range map[os.Signal]int{os.Interrupt: exitDataFault, os.Kill: -1} {
		path := petBundle(t)
		stalling := chattest.Start(t, func(w http.ResponseWriter, r chattest.Request) {
			if r.Number > 1 {
				<-r.HTTP.Context().Done()
			}
			chattest.Model(w, r)
		})
		first := exec.CommandContext(t.Context(), "pam", "extract", path, "--endpoint", stalling.URL, "--model", "m")
		bt.Must(t, first.Start())
		for deadline := time.Now().Add(time.Minute); ; time.Sleep(5 * time.Millisecond) {
			if _, err := os.Stat(filepath.Join(path, ledger.File)); err == nil {
				break
			} else if time.Now().After(deadline) {
				t.Fatal("the first answer was never saved")
			}
		}
		bt.Must(t, first.Process.Signal(signal))
		if err := first.Wait(); first.ProcessState.ExitCode() != status {
			t.Errorf("%v: %v", signal, err)
		}

		server := chattest.Start(t, chattest.Model)
		out, err := exec.Command("pam", "extract", path, "--endpoint", server.URL, "--model", "m").CombinedOutput()
		if err != nil || len(server.Requests()) != 2 || !strings.Contains(server.Received(0), "Keeps bees") {
			t.Errorf("%v: %v after %d requests: %s", signal, err, len(server.Requests()), out)
		}
		bt.Must(t, exec.Command("pam", "validate", "--strict", path).Run())
	}
}
