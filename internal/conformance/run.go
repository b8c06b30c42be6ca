package conformance

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/pam/pam/internal/text/plain"
)

// Options say how to run an implementation.
type Options struct {
	// Command is a program and its arguments. Each {} in these becomes the path of a case; without any, the path is added.
	Command []string
	// Level is the lowest whose cases can fail: Required or Recommended.
	Level Level
	// Timeout is for each case, and Jobs is how many run at once. Both are above zero.
	Timeout time.Duration
	Jobs    int
	// Progress, if set, is told how many cases are done. Its calls do not overlap.
	Progress func(done int)
}

// A Status says what a case means for the run.
type Status string

// The statuses. A case that goes wrong is Noted if its level does not count.
const (
	Passed Status = "passed"
	Failed Status = "failed"
	Noted  Status = "noted"
)

// A Result is what an implementation made of a case.
type Result struct {
	Case
	Status  Status  `json:"status"`
	Outcome Outcome `json:"outcome"`
	// Reason and Output are empty for a case that passed. Output is an excerpt, and may hold control characters.
	Reason string `json:"reason,omitempty"`
	Output string `json:"output,omitempty"`
}

// Run returns a result for each case, in the order given. A command that cannot be started at all is an error.
func (s *Suite) Run(ctx context.Context, cases []Case, options Options) ([]Result, error) {
	if _, err := exec.LookPath(options.Command[0]); err != nil {
		return nil, cannotRun(options.Command[0], err)
	}
	results := make([]Result, len(cases))
	var progress sync.Mutex
	done := 0
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(options.Jobs)
	for i, c := range cases {
		group.Go(func() error {
			reply, err := s.ask(ctx, c, options)
			results[i] = judge(c, reply, options.Level)
			progress.Lock()
			defer progress.Unlock()
			done++
			if options.Progress != nil {
				options.Progress(done)
			}
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	return results, nil
}

// ask runs the command on a copy of the case that no other run sees.
func (s *Suite) ask(ctx context.Context, c Case, options Options) (reply, error) {
	if err := ctx.Err(); err != nil {
		return reply{}, err
	}
	dir, err := os.MkdirTemp("", "pam-conformance-")
	if err != nil {
		return reply{}, err
	}
	defer func() { _ = os.RemoveAll(dir) }() // What the command has made undeletable changes no result.
	files := fileSet{}
	if err := files.read(s.Files, c.Path); err != nil {
		return reply{}, err
	}
	if err := files.write(dir); err != nil {
		return reply{}, err
	}
	r, err := execute(ctx, withPath(options.Command, filepath.Join(dir, c.Path)), options.Timeout)
	// Without the folder's random name, two runs give the same report.
	hide := strings.NewReplacer(dir+string(filepath.Separator), "", filepath.Base(dir), "pam-conformance")
	r.stdout = hide.Replace(r.stdout)
	r.stderr = hide.Replace(r.stderr)
	return r, err
}

func withPath(command []string, path string) []string {
	line := slices.Clone(command)
	for i, argument := range command[1:] {
		line[i+1] = strings.ReplaceAll(argument, "{}", path)
	}
	if slices.Equal(line, command) {
		return append(line, path)
	}
	return line
}

func judge(c Case, r reply, lowest Level) Result {
	result := Result{Case: c, Status: Passed, Outcome: r.outcome, Reason: fault(c, r)}
	if result.Reason == "" {
		return result
	}
	result.Output = plain.Join("\n", excerpt(r.stdout), excerpt(r.stderr))
	result.Status = Noted
	if c.Level == Required || c.Level == Recommended && lowest == Recommended {
		result.Status = Failed
	}
	return result
}

// fault says what is wrong with a reply, or returns "".
func fault(c Case, r reply) string {
	printed := strings.TrimSpace(r.stdout)
	switch {
	case r.outcome == Rejected && c.Expect == Invalid:
		return ""
	case r.outcome == Rejected:
		return "rejected a valid case (" + r.detail + ")"
	case r.outcome != Accepted:
		return r.detail
	case c.Expect == Invalid:
		return "accepted an invalid case"
	case c.Expect == Valid || printed == c.Expect:
		return ""
	case printed == "":
		return "printed nothing, not " + c.Expect
	}
	return "printed something other than " + c.Expect
}

// excerpt keeps both ends of a long text: a list of findings begins with the cause, and a traceback ends with it.
func excerpt(text string) string {
	const linesAtEachEnd, width = 4, 400
	lines := strings.Split(strings.TrimSpace(strings.ToValidUTF8(text, "\uFFFD")), "\n")
	if len(lines) > 2*linesAtEachEnd+1 {
		lines = slices.Replace(lines, linesAtEachEnd, len(lines)-linesAtEachEnd, "…")
	}
	for i, line := range lines {
		lines[i] = plain.Shorten(strings.TrimSuffix(line, "\r"), width)
	}
	return strings.Join(lines, "\n")
}
