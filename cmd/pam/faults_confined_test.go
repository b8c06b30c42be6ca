//go:build unix

package main

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	bt "github.com/pam/pam/internal/testkit/bundletest"
	"github.com/pam/pam/internal/testkit/testenv"
	"github.com/pam/pam/schemas"
)

// everyCommand is each way to read or change the bundle b. Outputs go to the folder out.
var everyCommand = []string{
	"validate b", "inspect b", "search kayak b", "verify b", "diff other b -o out/delta", "merge other b -o out/merged",
	"export html b", "export markdown b -o out/pages", "export pam b --conversations -o out/copy", "export openwebui b",
	"import b -o out/imported", "fix b", "sign b --key key", "consolidate b", "forget --purge kayak b",
}

// secret passes for a picture, so that every exporter would take it.
const secret = "GIF89a and what lies outside"

func TestNoCommandLeavesTheBundle(t *testing.T) {
	for lone, refs := range map[bool][]string{
		false: {"../outside/a.gif", "assets/folder/a.gif", "assets/file.gif",
			`assets\..\..\outside\a.gif`, "DIR/outside/a.gif", ".private/a.gif"},
		true: {".private/a.gif", "../outside/a.gif", "assets/folder/a.gif"},
	} {
		for _, ref := range refs[:testenv.Rounds(len(refs))] {
			t.Run(ref, func(t *testing.T) {
				t.Parallel()
				dir := testenv.TempDir(t)
				writeReferringBundle(t, dir, strings.Replace(ref, "DIR", dir, 1))
				secrets := []string{filepath.Join(dir, "outside", "a.gif"), filepath.Join(dir, "b", ".private", "a.gif")}
				for _, path := range secrets {
					bt.Must(t, os.MkdirAll(filepath.Dir(path), 0o700))
					bt.Must(t, os.WriteFile(path, []byte(secret), 0o600))
				}
				if link, target := filepath.Join(dir, "b", "assets"), "../../outside"; strings.HasPrefix(ref, "assets/f") {
					bt.Must(t, os.Symlink(target+"/a.gif", filepath.Join(link, "file.gif")))
					bt.Must(t, os.Symlink(target, filepath.Join(link, "folder")))
				}
				printed := runEveryCommand(t, dir, lone)
				for _, path := range secrets {
					if content, err := os.ReadFile(path); string(content) != secret {
						t.Errorf("%s was changed: %v", path, err)
					}
					bt.Must(t, os.Remove(path))
				}
				bt.Must(t, filepath.WalkDir(dir, func(path string, _ os.DirEntry, err error) error {
					if content, _ := os.ReadFile(path); strings.Contains(string(content), secret) {
						t.Errorf("the secret was copied to %s", path)
					}
					return err
				}))
				if strings.Contains(printed, secret) || strings.Contains(printed, "base64,R0lGODlh") {
					t.Error("the secret was printed")
				}
			})
		}
	}
}

func TestNoCommandWaitsForAPipeInABundle(t *testing.T) {
	names := []string{"assets/a.gif", "embeddings.json", ".pam-lock", ".pam-pending/journal"}
	for _, name := range names[:testenv.Rounds(len(names))] {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			dir := testenv.TempDir(t)
			writeReferringBundle(t, dir, "assets/a.gif")
			path := filepath.Join(dir, "b", name)
			bt.Must(t, os.MkdirAll(filepath.Dir(path), 0o700))
			bt.Must(t, syscall.Mkfifo(path, 0o600))
			if printed := runEveryCommand(t, dir, false); !strings.Contains(printed, filepath.Base(name)) {
				t.Errorf("no command named the pipe:\n%s", printed)
			}
		})
	}
}

func TestADeviceIsNeitherInputNorBundle(t *testing.T) {
	for _, line := range []string{"validate /dev/zero", "import /dev/zero", "export claude /dev/zero", "remember Sings /dev/zero"} {
		if printed := runIn(t, t.TempDir(), line); !strings.Contains(printed, "/dev/zero is a device") {
			t.Errorf("pam %s: %s", line, printed)
		}
	}
}

// writeReferringBundle makes dir/b, in which an attachment and a memory's document have the given ref.
func writeReferringBundle(t *testing.T, dir, ref string) {
	conversation := bt.Conversation("trip", "user: Look at my kayak")
	conversation.Messages[0].Attachments = []schemas.Attachment{{Type: "image", Name: "a.gif", Ref: ref}}
	memory := bt.Memory("kayak", "Paddles a kayak")
	memory.Metadata.Extra = map[string]json.RawMessage{"chatgpt": fmt.Appendf(nil, `{"document":{"ref":%q}}`, ref)}
	for name, contents := range map[string]bt.Contents{
		"b": {Memories: []schemas.Memory{memory}, Conversations: []*schemas.Conversation{conversation},
			Assets: map[string]string{"assets/own.txt": "mine"}},
		"other": {Memories: []schemas.Memory{bt.Memory("bees", "Keeps bees")}},
	} {
		bt.Must(t, os.CopyFS(filepath.Join(dir, name), os.DirFS(contents.Write(t))))
	}
	runIn(t, dir, "keygen -o key")
}

func runEveryCommand(t *testing.T, dir string, lone bool) string {
	var printed strings.Builder
	for _, line := range everyCommand {
		if lone {
			line = strings.Replace(line+" ", " b ", " b/memory-store.json ", 1)
		}
		printed.WriteString(runIn(t, dir, line))
	}
	return printed.String()
}

// runIn lets pam refuse, but not crash.
func runIn(t *testing.T, dir, line string) string {
	command := exec.CommandContext(t.Context(), "pam", strings.Fields(line)...)
	command.Dir = dir
	printed, err := command.CombinedOutput()
	if command.ProcessState == nil || !command.ProcessState.Exited() || strings.Contains(string(printed), "\ngoroutine ") {
		t.Fatalf("pam %s: %v\n%s", line, err, printed)
	}
	return string(printed)
}
