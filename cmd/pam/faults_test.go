//go:build linux && (amd64 || arm64)

package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	bt "github.com/pam/pam/internal/testkit/bundletest"
	"github.com/pam/pam/internal/testkit/testenv"
)

// TestFaults stops every writing command at each of its steps. The other faults cost a process each, so the commands take them in turn,
// and each strikes at one step. An exhaustive run puts every command through all of them, and strikes at every twelfth step.
// With PAM_TEST_EVERY_STEP it strikes at all.
func TestFaults(t *testing.T) {
	l, stride := newLab(t), 12
	if os.Getenv("PAM_TEST_EVERY_STEP") != "" {
		stride = 1
	}
	for i, s := range scenarios() {
		t.Run(s.name(), func(t *testing.T) {
			t.Parallel()
			s.prepare(t, l)
			s.stopAtEveryStep(t)
			if !testenv.Exhaustive() && stride > 1 {
				faults := s.faults([]int{5 * i % s.steps})
				faults[i%len(faults)](t)
				return
			}
			for _, fault := range s.faults(everyNth(stride, (i+i/stride)%stride, s.steps)) {
				fault(t)
			}
		})
	}
}

// faults lists what can befall the command. Those that strike at a step do so at each of the given ones.
func (s *scenario) faults(steps []int) []func(*testing.T) {
	atSteps := func(fault func(*testing.T, int)) func(*testing.T) {
		return func(t *testing.T) {
			for _, n := range steps {
				fault(t, n)
			}
		}
	}
	return []func(*testing.T){
		s.limitFileSize, s.makeReadOnly, s.breakOutput, atSteps(s.kill), atSteps(s.interrupt), atSteps(s.fillDisk),
		func(t *testing.T) { s.runTwoAtOnce(t, steps) },
	}
}

// The suite is many files that are not written as one, so its promise is another: a failure is reported, and the next run makes it whole.
func TestTheSuiteIsWholeAfterAFaultAndAnotherRun(t *testing.T) {
	t.Parallel()
	s := &scenario{line: "conformance write OUT", output: "suite", lab: newLab(t), dir: publicTempDir(t), start: t.TempDir()}
	written := func(tr trial) map[string]string {
		if c := tr.run(tr.child()); c.status() != exitDone {
			t.Fatalf("an undisturbed run ended with status %d:\n%s", c.status(), c.said())
		}
		files, root := map[string]string{}, os.DirFS(tr.dir)
		bt.Must(t, fs.WalkDir(root, ".", func(name string, _ fs.DirEntry, err error) error {
			content, _ := fs.ReadFile(root, name) // A folder has none.
			files[name] = string(content)
			return err
		}))
		return files
	}
	want := written(s.newTrial(t, s.start))
	// The first steps make the folder, create a file and fill it. All the others are like them.
	for n := range 3 {
		killed, _ := s.strike(t, n, func(at step) unix.Errno {
			bt.Must(t, at.process.Kill())
			return unix.EINTR
		})
		bt.Equal(t, written(killed), want)
		full, c := s.strike(t, n, func(step) unix.Errno { return unix.ENOSPC })
		if c.status() != exitCannotRun || !diskFull.MatchString(c.said()) {
			t.Errorf("disk full at step %d: status %d:\n%s", n, c.status(), c.said())
		}
		bt.Equal(t, written(full), want)
	}
}

func everyNth(stride, first, end int) (numbers []int) {
	for n := first; n < end; n += stride {
		numbers = append(numbers, n)
	}
	return numbers
}

// Each cause of a failure has the words of the system, and those that the MCP server has for a model.
var (
	diskFull     = regexp.MustCompile("no space left|the disk is full")
	notPermitted = regexp.MustCompile("permission denied|is not permitted to use")
	otherWriter  = regexp.MustCompile("[Aa]nother program is writing")
)

// strike runs the command and takes a turn at its nth step.
func (s *scenario) strike(t *testing.T, n int, take turn) (trial, *child) {
	tr := s.newTrial(t, s.start)
	c := tr.child()
	runStepwise(t, c, tr.dir, func(at step) unix.Errno {
		if at.number != n {
			return 0
		}
		return take(at)
	})
	return tr, c
}

// stopAtEveryStep looks at a copy of the disk, which is what a kill would leave.
func (s *scenario) stopAtEveryStep(t *testing.T) {
	tr, wasNew := s.newTrial(t, s.start), false
	c := tr.child()
	s.steps = runStepwise(t, c, tr.dir, func(at step) unix.Errno {
		when, left := fmt.Sprint("stopped at step ", at.number), s.newTrial(t, tr.dir)
		isNew := left.wantWhole(when)
		if wasNew && !isNew {
			t.Fatalf("%s: the output is old again", when)
		}
		if path := filepath.Join(left.dir, s.output); !s.isFile {
			w, err := s.lab.keysFor(path).Edit(path)
			bt.Must(t, err)
			bt.Must(t, w.Close())
			left.wantNoLitter(when)
		}
		wasNew = isNew
		return 0
	})
	tr.wantHonest("stepwise", c)
	if s.steps < 4 || !wasNew {
		t.Fatalf("only %d steps were seen, or none after the commit", s.steps)
	}
}

func (s *scenario) kill(t *testing.T, n int) {
	tr, _ := s.strike(t, n, func(at step) unix.Errno {
		bt.Must(t, at.process.Kill())
		return unix.EINTR
	})
	tr.wantRecovery(fmt.Sprint("killed at step ", n))
}

func (s *scenario) interrupt(t *testing.T, n int) {
	tr, c := s.strike(t, n, func(at step) unix.Errno {
		bt.Must(t, at.process.Signal(os.Interrupt))
		return 0
	})
	when := fmt.Sprint("Ctrl-C at step ", n)
	if !c.ProcessState.Exited() { // While pam may ask for a passphrase, Ctrl-C ends it at once.
		tr.wantRecovery(when)
		return
	}
	tr.wantNoLitter(when)
	if c.status() == unanswered {
		tr.wantWhole(when)
		return
	}
	tr.wantHonest(when, c)
}

// fillDisk fails a single call, so that no later failure can cover for an error that was dropped.
func (s *scenario) fillDisk(t *testing.T, n int) {
	tr, c := s.strike(t, n, func(at step) unix.Errno {
		if !at.allocates {
			return 0
		}
		return unix.ENOSPC
	})
	when := fmt.Sprint("disk full at step ", n)
	tr.wantHonest(when, c)
	tr.wantNoLitter(when)
	if c.status() != exitDone && !diskFull.MatchString(c.said()) {
		t.Errorf("%s: the cause is not named:\n%s", when, c.said())
	}
}

// limitFileSize cuts a write off in its middle.
func (s *scenario) limitFileSize(t *testing.T) {
	tr, c := s.strike(t, 0, func(at step) unix.Errno {
		bt.Must(t, unix.Prlimit(at.process.Pid, unix.RLIMIT_FSIZE, &unix.Rlimit{Cur: 50, Max: 50}, nil))
		return 0
	})
	tr.wantNoLitter("files of 50 bytes")
	tr.wantHonest("files of 50 bytes", c)
	if c.status() == exitDone {
		t.Error("a write that was cut off ended with status 0")
	}
}

func (s *scenario) makeReadOnly(t *testing.T) {
	if s.prelude != "" { // It would fail before the change that is on trial.
		return
	}
	tr := s.newTrial(t, s.start)
	setMode := func(mode fs.FileMode) {
		chmod := func(path string, _ fs.DirEntry, err error) error { return errors.Join(err, os.Chmod(path, mode)) }
		bt.Must(t, filepath.WalkDir(tr.dir, chmod))
	}
	setMode(0o555)
	defer setMode(0o755)
	c := tr.child()
	if os.Getuid() == 0 { // Modes do not bind root.
		const nobody = 65534
		c.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
	}
	tr.wantHonest("read-only", tr.run(c))
	if !notPermitted.MatchString(c.said()) {
		t.Errorf("read-only: status %d:\n%s", c.status(), c.said())
	}
	tr.wantNoLitter("read-only")
}

// breakOutput gives the command a closed pipe and a full device as its stdout.
func (s *scenario) breakOutput(t *testing.T) {
	if s.isServer() { // It would never meet its client.
		return
	}
	reader, pipe, err := os.Pipe()
	bt.Must(t, errors.Join(err, reader.Close()))
	full, err := os.OpenFile("/dev/full", os.O_WRONLY, 0)
	bt.Must(t, err)
	for when, stdout := range map[string]*os.File{"closed pipe": pipe, "full stdout": full} {
		tr := s.newTrial(t, s.start)
		c := tr.child()
		c.Stdout = stdout
		tr.run(c)
		tr.wantNoLitter(when)
		// Export reports on stderr.
		tr.wantHonest(when, c)
		if c.status() == exitDone && s.command() != "export" {
			t.Errorf("%s: the report was lost, and the status is 0", when)
		}
		bt.Must(t, stdout.Close())
	}
}

// runTwoAtOnce runs the command from start to end while another run of it is held at a step.
func (s *scenario) runTwoAtOnce(t *testing.T, steps []int) {
	tr, succeeded := s.newTrial(t, s.start), false
	settle := func(c *child) {
		succeeded = succeeded || c.status() == exitDone
		if c.status() != exitDone && c.status() != exitCannotRun {
			t.Errorf("two at once: status %d:\n%s", c.status(), c.said())
		}
	}
	held := tr.child()
	runStepwise(t, held, tr.dir, func(at step) unix.Errno {
		// A rival that came before the lock would leave nothing to do.
		if slices.Contains(steps, at.number) && (s.isFile || isLocked(tr.dir)) {
			rival := tr.child()
			rival.Env = append(rival.Env, waitVariable+"=0")
			tr.run(rival)
			settle(rival)
			if !s.isFile && !otherWriter.MatchString(rival.said()) {
				t.Errorf("at step %d a second writer was not refused:\n%s", at.number, rival.said())
			}
		}
		return 0
	})
	settle(held)
	if !succeeded || !tr.wantWhole("two at once") {
		t.Errorf("two at once: neither did the work:\n%s", held.said())
	}
	tr.wantNoLitter("two at once")
}

func isLocked(dir string) (found bool) {
	_ = filepath.WalkDir(dir, func(_ string, entry fs.DirEntry, err error) error {
		found = found || err == nil && strings.HasPrefix(entry.Name(), ".pam-lock")
		return nil
	})
	return found
}
