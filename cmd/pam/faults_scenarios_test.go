//go:build linux && (amd64 || arm64)

package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/pam/pam/internal/memory/lifecycle"
	bt "github.com/pam/pam/internal/testkit/bundletest"
	"github.com/pam/pam/internal/testkit/testenv"
	"github.com/pam/pam/internal/text/plain"
	"github.com/pam/pam/schemas"
)

// A scenario is a writing command with one kind of output.
type scenario struct {
	// line has OUT for the output, LAB for the folder of inputs, and SERVER for a model's endpoint.
	line, output string
	// call is what a server is asked to do: the name of a tool or of one of the page's calls, and its arguments.
	// The page makes the call prelude before it, undisturbed.
	call, prelude string
	// exists is whether the output is there already, and isFile whether it is no bundle.
	exists, isFile bool

	lab *lab
	// dir holds the trials, and start is the folder that each begins as a copy of.
	dir, start string
	// before and after are the output's two whole states.
	before, after string
	// checked has the texts of the bundles that were found valid, and of the one invalid bundle that is there to be fixed.
	checked map[string]bool
	// steps is how many an undisturbed run takes.
	steps int
}

// scenarios has each command with all its outputs if tests are exhaustive. Otherwise the commands take the outputs in turn.
func scenarios() (all []*scenario) {
	add := func(s scenario, outputs ...string) {
		if !testenv.Exhaustive() {
			outputs = []string{outputs[len(all)%len(outputs)]}
		}
		for _, s.output = range outputs {
			all = append(all, new(s))
		}
	}
	for _, line := range []string{
		"import LAB/chatgpt -o OUT", "fix OUT", "sign OUT --key LAB/key", "merge LAB/older LAB/newer -o OUT",
		"remember Sings OUT", "forget --purge tea-1 OUT", "consolidate OUT",
	} {
		add(scenario{line: line, exists: true}, "b", "b.json", "b.zip", "b.age")
	}
	add(scenario{line: "edit tea-1 OUT --private --tag drink", exists: true}, "b")
	add(scenario{line: "embed OUT --memories-only --endpoint SERVER --model m", exists: true}, "b")
	add(scenario{line: "review OUT --accept", exists: true}, "b.zip")
	add(scenario{line: "review OUT --approve desk", exists: true}, "b")
	add(scenario{line: "review OUT --undo desk", exists: true}, "b.age")
	add(scenario{line: "import LAB/chatgpt -o OUT"}, "new/b", "b.age")
	add(scenario{line: "diff LAB/older LAB/newer -o OUT"}, "b", "b.json", "b.zip", "b.age")
	add(scenario{line: "export pam LAB/newer --conversations -o OUT"}, "b", "b.age")
	add(scenario{line: "export markdown LAB/newer -o OUT"}, "pages", "pages.zip")
	add(scenario{line: "export claude LAB/chatgpt -o OUT", isFile: true}, "claude.txt")
	add(scenario{line: "export agents LAB/newer -o OUT", exists: true, isFile: true}, "AGENTS.md")
	add(scenario{line: "keygen -o OUT", isFile: true}, "key.pem")
	add(scenario{line: "forget tea-1 OUT", exists: true}, "b.zip")
	add(scenario{line: "forget --purge pots OUT", exists: true}, "b")
	add(scenario{line: "extract OUT --endpoint SERVER --model m", exists: true}, "b")
	add(scenario{line: "export project LAB/project --project Market -o OUT"}, "market")
	add(scenario{line: "mcp install cursor LAB/newer --read-only", exists: true, isFile: true}, ".cursor/mcp.json")
	add(scenario{line: "mcp install gemini-cli --remove", exists: true, isFile: true}, ".gemini/settings.json")
	add(scenario{line: "mcp OUT", call: `remember {"text":"Sings"}`, exists: true}, "b", "b.age")
	add(scenario{line: "mcp OUT", call: `forget {"id":"tea-1"}`, exists: true}, "b")

	const open = "open OUT --no-browser"
	add(scenario{line: "open LAB/chatgpt -o OUT --no-browser"}, "b.zip")
	add(scenario{line: open, call: `edit {"ids":["tea-1"],"private":true}`, exists: true}, "b", "b.age")
	add(scenario{line: open, call: `purge {"ids":["tea-1"]}`, exists: true}, "b.zip")
	add(scenario{line: open, prelude: `remove {"id":"pots"}`, call: "undo {}", exists: true}, "b")
	return all
}

func (s *scenario) command() string {
	command, _, _ := strings.Cut(s.line, " ")
	return command
}

func (s *scenario) isServer() bool { return s.call != "" || s.command() == "open" }

func (s *scenario) name() string {
	call, _, _ := strings.Cut(s.call, " ")
	return plain.Join(" ", s.command(), call, strings.ReplaceAll(s.output, "/", " "))
}

func (s *scenario) arguments() []string {
	line := s.line
	if filepath.Ext(s.output) == ".age" {
		line += " --identity LAB/identity --recipient LAB/recipient"
	}
	arguments := strings.Fields(line)
	for i := range arguments {
		arguments[i] = strings.NewReplacer("LAB", s.lab.dir, "OUT", s.output, "SERVER", s.lab.server).Replace(arguments[i])
	}
	return arguments
}

// prepare makes the old output, and learns the new one from an undisturbed run.
func (s *scenario) prepare(t *testing.T, l *lab) {
	s.lab, s.dir, s.checked = l, publicTempDir(t), map[string]bool{}
	s.start = filepath.Join(s.dir, "start")
	bt.Must(t, os.MkdirAll(filepath.Join(s.start, "tmp"), 0o700))
	if path := filepath.Join(s.start, s.output); s.exists && s.isFile {
		s.writeOldFile(t, path)
	} else if s.exists {
		s.writeOldBundle(t, path)
	}
	s.before = s.stateBefore(t)
	tr := s.newTrial(t, s.start)
	c := tr.run(tr.child())
	s.after = tr.state()
	if c.status() != exitDone || s.after == s.before {
		t.Fatalf("an undisturbed run ended with status %d, or changed nothing:\n%s", c.status(), c.said())
	}
	tr.wantNoLitter("undisturbed")
}

func (s *scenario) stateBefore(t *testing.T) string {
	if s.prelude == "" {
		return s.newTrial(t, s.start).state()
	}
	onlyPrelude := *s
	onlyPrelude.call = ""
	tr := onlyPrelude.newTrial(t, s.start)
	tr.run(tr.child())
	return tr.state()
}

func (s *scenario) writeOldFile(t *testing.T, path string) {
	content := "# My own notes\n"
	if s.command() == "mcp" {
		content = `{"editor": "A setting of my own, long enough for a write to be cut off",
"mcpServers": {"pam": {"command": "pam", "args": ["mcp", "elsewhere"]}}}`
	}
	bt.Must(t, os.MkdirAll(filepath.Dir(path), 0o700))
	bt.Must(t, os.WriteFile(path, []byte(content), 0o600))
}

func (s *scenario) writeOldBundle(t *testing.T, path string) {
	memories := []schemas.Memory{
		bt.Memory("tea-1", "Drinks smoked tea at dawn"), bt.Memory("tea-2", "Likes rain"), bt.Memory("tea-3", "Likes rain"),
	}
	if strings.HasSuffix(s.line, " desk") {
		added := bt.Memory("oboe", "Plays the oboe")
		added.Provenance.Platform = "desk"
		lifecycle.Assisted{Written: true, Unseen: true}.Store(&added, time.Date(2025, 1, 1, 0, 0, 0, 0, time.UTC))
		memories = append(memories, added)
	}
	from := bt.Contents{
		Memories:      memories,
		Conversations: []*schemas.Conversation{bt.Conversation("pots", "system: Drinks smoked tea at dawn", "user: I keep teapots")},
	}.Open(t)
	w, err := s.lab.keysFor(path).Edit(path)
	bt.Must(t, err)
	for _, name := range from.Names() {
		content, err := from.ReadFile(name)
		bt.Must(t, err)
		text := string(content)
		if s.command() == "fix" {
			text = strings.Replace(text, `"message_count": 2`, `"message_count": 7`, 1)
		}
		if w.Lone() && !strings.Contains(name, "/") {
			name = s.output
		}
		bt.Must(t, w.Write(name, strings.NewReader(text)))
	}
	bt.Must(t, w.Commit(t.Context()))
	if s.command() == "fix" {
		b, err := s.lab.keysFor(path).Open(path)
		bt.Must(t, err)
		defer b.Close()
		s.checked[bt.Text(t, b)] = true
	}
}
