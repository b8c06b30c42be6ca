package main

import (
	"errors"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"

	"filippo.io/age"
	"github.com/rogpeppe/go-internal/testscript"

	bt "github.com/pam/pam/internal/testkit/bundletest"
	"github.com/pam/pam/internal/testkit/testenv"
)

func TestScripts(t *testing.T) {
	runScripts(t, testscript.Params{Dir: filepath.Join("testdata", "script")})
}

type scriptCommands = map[string]func(ts *testscript.TestScript, negated bool, args []string)

// runScripts runs transcripts, with the commands, conditions and variables that all of them have beside those of params.
func runScripts(t *testing.T, params testscript.Params) {
	examples, err := filepath.Abs(filepath.Join("..", "..", "examples"))
	bt.Must(t, err)
	commands, setup := scriptCommands{"pam": pamCommand, "status": statusCommand, "replace": replaceCommand}, params.Setup
	maps.Copy(commands, params.Cmds)
	params.Cmds, params.Condition, params.UpdateScripts = commands, scriptCondition, os.Getenv("UPDATE_SCRIPTS") != ""
	params.WorkdirRoot = testenv.TempDir(t)
	params.Setup = func(env *testscript.Env) error {
		env.Setenv("EXAMPLES", examples)
		env.Setenv("PROGRAMS", programs)
		if setup == nil {
			return offerAgeKey(env)
		}
		return errors.Join(offerAgeKey(env), setup(env))
	}
	testscript.RunT(scriptT{t}, params)
}

// A scriptT lets scripts run side by side only where each command has a process of its own.
type scriptT struct{ *testing.T }

func (t scriptT) Parallel() {
	if testenv.Exhaustive() {
		t.T.Parallel()
	}
}

func (t scriptT) Run(name string, script func(testscript.T)) {
	t.T.Run(name, func(t *testing.T) { script(scriptT{t}) })
}

func (scriptT) Verbose() bool { return testing.Verbose() }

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

// pamCommand is "pam ARGS...". Unlike "exec pam", it need not start a process.
func pamCommand(ts *testscript.TestScript, negated bool, args []string) {
	if status := statusOf(ts, append([]string{"pam"}, args...)); negated == (status == exitDone) {
		ts.Fatalf("unexpected exit status %d", status)
	}
}

// statusCommand is "status N PROGRAM ARGS...": a command that expects an exit status.
func statusCommand(ts *testscript.TestScript, negated bool, args []string) {
	if negated || len(args) < 2 {
		ts.Fatalf("usage: status N PROGRAM ARGS...")
	}
	if status := statusOf(ts, args[1:]); strconv.Itoa(status) != args[0] {
		ts.Fatalf("exit status %d, want %s", status, args[0])
	}
}

// statusOf runs a command line. Starting pam takes longer than most of its commands, so only an exhaustive run does that for each.
func statusOf(ts *testscript.TestScript, line []string) int {
	// testscript does not show a command its input, nor list its environment.
	state := reflect.ValueOf(ts).Elem()
	// "pam mcp install" starts its own program, which must not be the test binary.
	needsProcess := line[0] != "pam" || slices.Contains(line, "install") || state.FieldByName("stdin").Len() > 0
	if !needsProcess && !testenv.Exhaustive() {
		var environment []string
		for _, variable := range state.FieldByName("env").Seq2() {
			environment = append(environment, variable.String())
		}
		return runHere(ts, line, environment)
	}
	err := ts.Exec(line[0], line[1:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return exit.ExitCode()
	}
	ts.Check(err)
	return exitDone
}

// runHere runs pam in the test's own process, which meanwhile has the script's folder and environment. So no other test may be running.
func runHere(ts *testscript.TestScript, line, environment []string) int {
	folder, err := os.Getwd()
	ts.Check(err)
	defer enter(ts, folder, os.Environ())
	enter(ts, ts.MkAbs("."), environment)
	return run(&console{in: strings.NewReader(""), out: &checkedWriter{to: ts.Stdout()}, err: ts.Stderr()}, line)
}

func enter(ts *testscript.TestScript, folder string, environment []string) {
	ts.Check(os.Chdir(folder))
	os.Clearenv()
	for _, variable := range environment {
		if name, value, _ := strings.Cut(variable, "="); name != "" { // Windows has some without a name.
			ts.Check(os.Setenv(name, value))
		}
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
