package benchmark

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"
)

// A program is the path of one to run, such as a built pam.
type program string

func build(b *testing.B) program {
	path := filepath.Join(b.TempDir(), "pam")
	if output, err := exec.Command("go", "build", "-o", path, "../../../cmd/pam").CombinedOutput(); err != nil {
		b.Fatalf("%v\n%s", err, output)
	}
	return program(path)
}

type cost struct {
	wall, cpu time.Duration
	peakMB    float64
}

func (p program) command(dir, line string) *exec.Cmd {
	command := exec.Command(string(p), strings.Fields(line)...)
	command.Dir = dir
	return command
}

func (p program) run(b *testing.B, dir, line string) cost { return p.runExpecting(b, dir, line, 0) }

// runExpecting accepts an exit status beside 0.
func (p program) runExpecting(b *testing.B, dir, line string, status int) cost {
	var stderr strings.Builder
	command := p.command(dir, line)
	command.Stderr = &stderr
	start := time.Now()
	if err := command.Run(); err != nil && command.ProcessState.ExitCode() != status {
		b.Fatalf("%s %s: %v\n%s", p, line, err, &stderr)
	}
	return costOf(command.ProcessState, start)
}

// wantFiles keeps a run that did only part of its work from giving a figure.
func wantFiles(b *testing.B, dir string, want int) {
	b.Helper()
	if files, err := os.ReadDir(dir); err != nil || len(files) != want {
		b.Fatalf("%s has %d files, want %d: %v", dir, len(files), want, err)
	}
}

func costOf(state *os.ProcessState, start time.Time) cost {
	return cost{time.Since(start), state.UserTime() + state.SystemTime(), float64(state.SysUsage().(*syscall.Rusage).Maxrss) * 1024 / 1e6}
}

func (c cost) report(b *testing.B) {
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(c.wall.Seconds(), "s")
	b.ReportMetric(c.cpu.Seconds(), "cpu-s")
	b.ReportMetric(c.peakMB, "peak-MB")
}
