package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	bt "github.com/pam/pam/internal/testkit/bundletest"
	"github.com/pam/pam/internal/testkit/pgtest"
	"github.com/pam/pam/internal/testkit/testenv"
)

// TestGuides types the commands of each page's console blocks into one shell, as a reader would, and compares what they print.
// A command may fail only if the page goes on to show its status with "echo $?".
func TestGuides(t *testing.T) {
	guides, err := filepath.Glob("../../docs/guides/*.md")
	if err != nil || len(guides) == 0 {
		t.Fatalf("found no guides: %v", err)
	}
	for _, page := range append(guides, "../../README.md") {
		t.Run(filepath.Base(page), func(t *testing.T) {
			t.Parallel()
			steps := consoleSteps(t, page)
			results := runInShell(t, steps)
			for i, step := range steps {
				printed, status := results[2*i], results[2*i+1]
				if !matchesShown(step.shown, printed) {
					t.Errorf("$ %s\nprinted:\n%s\nbut the page shows:\n%s", step.command, printed, step.shown)
				}
				showsStatus := i+1 < len(steps) && steps[i+1].command == "echo $?"
				if status != "0" && !showsStatus {
					t.Errorf("$ %s\nexited with %s, which the page does not show", step.command, status)
				}
			}
		})
	}
}

// A consoleStep is a command and the output that a page shows for it.
type consoleStep struct{ command, shown string }

var consoleBlock = regexp.MustCompile("(?ms)^```console\n(.*?)^```$")

func consoleSteps(t *testing.T, page string) []consoleStep {
	text, err := os.ReadFile(page)
	bt.Must(t, err)
	var steps []consoleStep
	for _, block := range consoleBlock.FindAllStringSubmatch(string(text), -1) {
		if !strings.HasPrefix(block[1], "$ ") {
			t.Fatalf("a console block does not start with a command:\n%s", block[1])
		}
		for line := range strings.Lines(block[1]) {
			if command, ok := strings.CutPrefix(line, "$ "); ok {
				steps = append(steps, consoleStep{command: strings.TrimSpace(command)})
			} else {
				steps[len(steps)-1].shown += line
			}
		}
	}
	if len(steps) == 0 {
		t.Fatal("the page has no console block")
	}
	return steps
}

// runInShell returns the output and then the exit status of each step. The shell starts in a folder that holds only the examples,
// and has a home of its own, because a guide changes the settings of MCP clients.
func runInShell(t *testing.T, steps []consoleStep) []string {
	var script strings.Builder
	for _, step := range steps {
		// The subshell hands the status on to an "echo $?" that may follow.
		fmt.Fprintf(&script, "%s\nstatus=$?; printf '\\0%%d\\0' $status; (exit $status)\n", step.command)
	}
	shell := exec.CommandContext(t.Context(), testenv.Program(t, "sh"), "-c", script.String()+"true")
	shell.Dir = testenv.TempDir(t)
	shell.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + t.TempDir(), "TMPDIR=" + t.TempDir()}
	bt.Must(t, os.CopyFS(filepath.Join(shell.Dir, "examples"), os.DirFS("../../examples")))
	for _, program := range []string{"python3", "pg_dump"} {
		if strings.Contains(script.String(), program) {
			testenv.Program(t, program)
		}
	}
	if strings.Contains(script.String(), "$BOBO_URL") {
		shell.Env = append(shell.Env, "BOBO_URL="+exampleBobo(t))
	}
	output, err := shell.CombinedOutput()
	results := strings.Split(string(output), "\x00")
	if err != nil || len(results) != 2*len(steps)+1 {
		t.Fatalf("the shell did not run each command once (%v):\n%s", err, output)
	}
	return results
}

// exampleBobo returns the URL of a database that holds the example dump.
func exampleBobo(t *testing.T) string {
	dump, err := os.ReadFile("../../examples/bobo/bobo.sql")
	bt.Must(t, err)
	url := pgtest.Database(t)
	if printed, err := pgtest.Psql(t, url, string(dump)); err != nil {
		t.Fatalf("loading the dump: %v\n%s", err, printed)
	}
	return url
}

// matchesShown takes a line of "..." for any number of lines, and "..." within a line for any part of that line.
func matchesShown(shown, printed string) bool {
	var pattern strings.Builder
	for line := range strings.Lines(shown) {
		if line == "...\n" {
			pattern.WriteString(`(.*\n)*`)
		} else {
			pattern.WriteString(strings.ReplaceAll(regexp.QuoteMeta(line), `\.\.\.`, `.*`))
		}
	}
	return regexp.MustCompile("^" + pattern.String() + "$").MatchString(printed)
}

func TestOnlyAnEllipsisInAGuideStandsForOtherOutput(t *testing.T) {
	const printed = "one\ntwo (2)\nthree\n"
	for shown, want := range map[string]bool{
		printed:                  true,
		"one\n...\n":             true,
		"...\ntwo (...)\n...\n":  true,
		"":                       false,
		"one\ntwo (2)\n":         false,
		"two (2)\nthree\n":       false,
		"one...three\n":          false,
		"...\nthree\n...\none\n": false,
		"o.e\ntwo (2)\nthree\n":  false,
	} {
		if got := matchesShown(shown, printed); got != want {
			t.Errorf("matchesShown(%q) = %t", shown, got)
		}
	}
}
