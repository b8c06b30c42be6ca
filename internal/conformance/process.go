package conformance

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"time"

	"github.com/pam/pam/internal/text/plain"
)

// An Outcome is how a command ended.
type Outcome string

// Only Accepted and Rejected are verdicts. The others are wrong for every case.
const (
	Accepted Outcome = "accepted"
	Rejected Outcome = "rejected"
	Crashed  Outcome = "crashed"
	TimedOut Outcome = "timed-out"
	NotRun   Outcome = "not-run"
)

// A reply is all that one run of a command gave.
type reply struct {
	outcome Outcome
	// detail words the outcome.
	detail         string
	stdout, stderr string
}

// cannotRun names the program once, with the innermost cause, since each error around that names it again.
func cannotRun(program string, err error) error {
	for errors.Unwrap(err) != nil {
		err = errors.Unwrap(err)
	}
	return fmt.Errorf("cannot run %s: %w", plain.Quote(program), err)
}

// execute runs a command with no input, and ends whatever that started.
func execute(ctx context.Context, line []string, timeout time.Duration) (reply, error) {
	limited, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	var stdout, stderr capture
	killed := false
	command := exec.CommandContext(limited, line[0], line[1:]...)
	command.Stdout = &stdout
	command.Stderr = &stderr
	command.WaitDelay = time.Second // A child that is left behind may hold the pipes open.
	command.Cancel = func() error {
		killed = true
		return killTree(command.Process)
	}
	err := runInGroup(command)
	r := reply{stdout: string(stdout), stderr: string(stderr)}
	switch {
	case ctx.Err() != nil:
		return r, ctx.Err()
	case killed || command.ProcessState == nil && limited.Err() != nil:
		r.outcome = TimedOut
		r.detail = "timed out after " + timeout.String()
	case command.ProcessState == nil:
		return r, cannotRun(line[0], err)
	default:
		r.outcome, r.detail = classify(command.ProcessState, r.stderr)
	}
	return r, nil
}

// crashReports are what runtimes print for an error that nothing caught. They
// then exit with 1, 2 or 101, which a rejection may use as well.
var crashReports = []struct {
	name    string
	pattern *regexp.Regexp
}{
	{"a Go panic", regexp.MustCompile(`(?ms)^(panic|fatal error): .*^goroutine \d+ `)},
	{"a Python traceback", regexp.MustCompile(`(?m)^\W*Traceback \(most recent call last\)`)},
	{"a Rust panic", regexp.MustCompile(`(?m)^thread '.*'.* panicked at `)},
	{"an uncaught Node.js exception", regexp.MustCompile(`(?m)^Node\.js v\d+\.`)},
	{"an uncaught Java exception", regexp.MustCompile(`(?m)^Exception in thread "`)},
}

func classify(state *os.ProcessState, stderr string) (Outcome, string) {
	switch status := state.ExitCode(); {
	case status == 0:
		return Accepted, state.String()
	case status == 126 || status == 127: // These are a shell's, for a program that it cannot find or start.
		return NotRun, fmt.Sprintf("a program is missing or cannot be started (%s)", state)
	case status < 0 || status >= 128: // A signal, a shell's report of one, or an exception on Windows.
		return Crashed, fmt.Sprintf("crashed (%s)", state)
	}
	for _, report := range crashReports {
		if report.pattern.MatchString(stderr) {
			return Crashed, fmt.Sprintf("crashed with %s (%s)", report.name, state)
		}
	}
	return Rejected, state.String()
}

// A capture keeps the beginning of a stream, so that a command that prints without end cannot fill the memory.
type capture []byte

const captureLimit = 1 << 20

func (c *capture) Write(data []byte) (int, error) {
	*c = append(*c, data[:min(len(data), captureLimit-len(*c))]...)
	return len(data), nil
}
