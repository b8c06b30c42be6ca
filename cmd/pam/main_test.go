package main

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"filippo.io/age"
	"github.com/rogpeppe/go-internal/testscript"

	"github.com/pam/pam/internal/testkit/pgtest"
	"github.com/pam/pam/internal/testkit/testenv"
)

func TestMain(m *testing.M) {
	testscript.Main(withPostgres{m}, map[string]func(){"pam": main})
}

// withPostgres stops the PostgreSQL server that a test may have started.
type withPostgres struct{ *testing.M }

func (m withPostgres) Run() int { return pgtest.Main(m.M) }

func TestScripts(t *testing.T) {
	examples, err := filepath.Abs(filepath.Join("..", "..", "examples"))
	if err != nil {
		t.Fatal(err)
	}
	testscript.Run(t, testscript.Params{
		Dir:           filepath.Join("testdata", "script"),
		UpdateScripts: os.Getenv("UPDATE_SCRIPTS") != "",
		Setup: func(env *testscript.Env) error {
			env.Setenv("EXAMPLES", examples)
			return offerAgeKey(env)
		},
		Condition: scriptCondition,
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"status":  statusCommand,
			"replace": replaceCommand,
		},
	})
}

// offerAgeKey sets $IDENTITY and $RECIPIENT. A script that is not about passphrases uses these, since each use of one takes a second.
func offerAgeKey(env *testscript.Env) error {
	identity, err := age.GenerateX25519Identity()
	if err != nil {
		return err
	}
	path := filepath.Join(env.WorkDir, ".identity")
	env.Setenv("IDENTITY", path)
	env.Setenv("RECIPIENT", identity.Recipient().String())
	return os.WriteFile(path, []byte(identity.String()), 0o600)
}

// scriptCondition adds [exhaustive], and [has:PROGRAM], which is [exec:PROGRAM] but fails where nothing may be skipped.
func scriptCondition(condition string) (bool, error) {
	if condition == "exhaustive" {
		return testenv.Exhaustive(), nil
	}
	program, ok := strings.CutPrefix(condition, "has:")
	if !ok {
		return false, errors.New("unknown condition")
	}
	_, err := exec.LookPath(program)
	if testenv.MaySkip() {
		return err == nil, nil
	}
	return err == nil, err
}

// statusCommand is "status N PROGRAM ARGS...": exec that expects an exit status.
func statusCommand(ts *testscript.TestScript, negated bool, args []string) {
	if negated || len(args) < 2 {
		ts.Fatalf("usage: status N PROGRAM ARGS...")
	}
	status := 0
	err := ts.Exec(args[1], args[2:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		status = exit.ExitCode()
	} else {
		ts.Check(err)
	}
	if strconv.Itoa(status) != args[0] {
		ts.Fatalf("exit status %d, want %s", status, args[0])
	}
}

// replaceCommand is "replace FILE OLD NEW": a hand edit of every OLD in FILE.
func replaceCommand(ts *testscript.TestScript, negated bool, args []string) {
	if negated || len(args) != 3 {
		ts.Fatalf("usage: replace FILE OLD NEW")
	}
	text := ts.ReadFile(args[0])
	if !strings.Contains(text, args[1]) {
		ts.Fatalf("%s does not hold %q", args[0], args[1])
	}
	ts.Check(os.WriteFile(ts.MkAbs(args[0]), []byte(strings.ReplaceAll(text, args[1], args[2])), 0o600))
}

func TestEveryCommandHasAWorkedExample(t *testing.T) {
	for _, command := range newApp(newConsole()).Commands {
		if _, example, _ := strings.Cut(command.Description, "Example:"); !strings.Contains(example, "pam "+command.Name) {
			t.Errorf("the help of %s has no example", command.Name)
		}
	}
}
