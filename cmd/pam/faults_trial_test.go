//go:build linux && (amd64 || arm64)

package main

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"filippo.io/age"

	"github.com/pam/pam/bundle"
	bt "github.com/pam/pam/internal/testkit/bundletest"
	"github.com/pam/pam/internal/testkit/testenv"
	"github.com/pam/pam/schemas"
	"github.com/pam/pam/sign"
)

// A lab has the inputs that all scenarios share.
type lab struct {
	server string
	dir    string
	keys   bundle.Keys
}

var buildStepwise = sync.OnceValue(func() error { return build("./testdata/stepwise") })

func newLab(t *testing.T) *lab {
	identity, err := age.GenerateX25519Identity()
	bt.Must(t, err)
	l := &lab{dir: publicTempDir(t), server: startModels(t),
		keys: bundle.Keys{Identities: []age.Identity{identity}, Recipients: []age.Recipient{identity.Recipient()}}}
	bt.Must(t, buildStepwise())
	key, err := sign.GenerateKey(sign.Algorithms()[0])
	bt.Must(t, err)
	pem, err := key.PEM()
	bt.Must(t, err)
	for name, content := range map[string]string{"key": string(pem),
		"identity": identity.String(), "recipient": identity.Recipient().String()} {
		bt.Must(t, os.WriteFile(filepath.Join(l.dir, name), []byte(content), 0o644))
	}
	bt.Must(t, os.CopyFS(filepath.Join(l.dir, "chatgpt"), os.DirFS(filepath.Join("..", "..", "examples", "chatgpt"))))
	for name, contents := range map[string]bt.Contents{
		"older":   {Memories: []schemas.Memory{bt.Memory("kayak", "Paddles a kayak")}},
		"project": {Memories: []schemas.Memory{bt.Memory("jars", "Sells honey in jars", bt.Project("Market"))}},
		"newer": {
			Memories:      []schemas.Memory{bt.Memory("kayak", "Paddles a kayak"), bt.Memory("bees", "Keeps bees")},
			Conversations: []*schemas.Conversation{bt.Conversation("hives", "user: When do bees swarm?", "assistant: In May.")},
		},
	} {
		bt.Must(t, os.CopyFS(filepath.Join(l.dir, name), os.DirFS(contents.Write(t))))
	}
	return l
}

// publicTempDir can be entered by another user. It is in memory, because the trials make thousands of files,
// and none of their faults can tell whether a sync has reached a disk.
func publicTempDir(t *testing.T) string {
	dir, err := filepath.EvalSymlinks(testenv.DirInMemory(t))
	bt.Must(t, errors.Join(err, os.Chmod(dir, 0o755)))
	return dir
}

func (l *lab) keysFor(path string) bundle.Keys {
	if filepath.Ext(path) == ".age" {
		return l.keys
	}
	return bundle.Keys{}
}

// A trial is one folder in which a scenario is played, with its own TMPDIR.
type trial struct {
	*scenario
	t   *testing.T
	dir string
}

func (s *scenario) newTrial(t *testing.T, from string) trial {
	dir, err := os.MkdirTemp(s.dir, "") //nolint:usetesting // It belongs in the scenario's folder, which may be in memory.
	bt.Must(t, err)
	bt.Must(t, errors.Join(os.Chmod(dir, 0o755), os.CopyFS(dir, os.DirFS(from))))
	return trial{s, t, dir}
}

func (tr trial) run(c *child) *child {
	if err := c.Run(); c.ProcessState == nil {
		tr.t.Fatal(err)
	}
	return c
}

// volatile matches what differs between two good runs: ids, times, hashes, signatures and keys.
var volatile = regexp.MustCompile(`[\w+/=-]{32,}|"salt": "\w+"|"sketch": \d+|\d{4}-\d\d-\d\d(T[\d:.]+Z)?`)

// state is what a reader finds at the output. A PAM bundle must be valid.
func (tr trial) state() string {
	tr.t.Helper()
	path := filepath.Join(tr.dir, tr.output)
	var text string
	if tr.isFile {
		content, err := os.ReadFile(path)
		if err != nil {
			return ""
		}
		text = "a file\n" + string(content)
	} else {
		b, err := tr.lab.keysFor(path).Open(path)
		if errors.Is(err, fs.ErrNotExist) {
			return ""
		}
		bt.Must(tr.t, err)
		defer b.Close()
		text = bt.Text(tr.t, b)
		if strings.Contains(text, `"content_hash"`) && !tr.checked[text] {
			bt.Valid(tr.t, b)
			tr.checked[text] = true
		}
	}
	lines := strings.Split(strings.ReplaceAll(volatile.ReplaceAllString(text, "*"), ",\n", "\n"), "\n")
	slices.Sort(lines) // A random id moves its memory.
	return strings.Join(lines, "\n")
}

// wantWhole reports whether the output is the new one.
func (tr trial) wantWhole(when string) bool {
	tr.t.Helper()
	state := tr.state()
	if state != tr.before && state != tr.after {
		tr.t.Fatalf("%s: the output is neither old nor new:\n%s", when, state)
	}
	return state == tr.after
}

// wantHonest checks the exit status against what is on disk.
func (tr trial) wantHonest(when string, c *child) {
	tr.t.Helper()
	said := c.said()
	admitsWriting := strings.Contains(said, "is committed") || strings.Contains(said, "the work is saved")
	admitsWriting = admitsWriting && !strings.Contains(said, "Nothing was saved")
	switch isNew := tr.wantWhole(when); {
	case c.status() == exitDone && isNew:
	case c.status() == exitCannotRun && isNew == admitsWriting && strings.Contains(said, "error: "):
	default:
		tr.t.Fatalf("%s: status %d, though new is %v:\n%s", when, c.status(), isNew, said)
	}
}

func (tr trial) wantNoLitter(when string) {
	tr.t.Helper()
	bt.Must(tr.t, filepath.WalkDir(tr.dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && (strings.Contains(entry.Name(), ".pam-") || filepath.Dir(path) == filepath.Join(tr.dir, "tmp")) {
			tr.t.Errorf("%s: %s was left behind", when, path)
		}
		return err
	}))
}

// wantRecovery runs the command again, which may find its work done and refuse.
func (tr trial) wantRecovery(when string) {
	tr.t.Helper()
	wasNew := tr.newTrial(tr.t, tr.dir).wantWhole(when) // Reading would tidy the original.
	c := tr.run(tr.child())
	tr.wantNoLitter(when)
	// What a prelude has made ready, such as the means to undo it, dies with the server.
	if !wasNew && tr.prelude == "" && (c.status() != exitDone || tr.state() != tr.after) {
		tr.t.Errorf("%s: the next run ended with status %d:\n%s", when, c.status(), c.said())
	}
}
