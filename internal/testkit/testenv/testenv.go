// Package testenv finds what tests need from the machine, and tells them how much work to do.
package testenv

import (
	"os"
	"os/exec"
	"testing"
)

// MaySkip reports whether a test may skip for lack of a program. CI forbids it.
func MaySkip() bool { return os.Getenv("PAM_TEST_NO_SKIP") == "" }

// Exhaustive reports whether tests are to try all their variants, as in CI, and not a sample.
func Exhaustive() bool { return os.Getenv("PAM_TEST_EXHAUSTIVE") != "" }

// Rounds returns how often a test is to repeat itself: all times if tests are exhaustive, and otherwise a tenth as often.
func Rounds[N int | uint64](all N) N {
	if Exhaustive() {
		return all
	}
	return (all + 9) / 10
}

// Slow skips a test unless tests are exhaustive. It is for one that tries at length what another tries in brief.
func Slow(t testing.TB) {
	t.Helper()
	if !Exhaustive() {
		t.Skip("this test is slow, and needs PAM_TEST_EXHAUSTIVE")
	}
}

// TempDir is t.TempDir, but in memory if the machine has such a place, where a sync costs nothing.
// Benchmarks and exhaustive tests get a real disk.
func TempDir(t testing.TB) string {
	t.Helper()
	if _, isBenchmark := t.(*testing.B); isBenchmark || Exhaustive() {
		return t.TempDir()
	}
	return DirInMemory(t)
}

// DirInMemory is [TempDir] for a test that never needs a real disk.
func DirInMemory(t testing.TB) string {
	t.Helper()
	dir, err := os.MkdirTemp("/dev/shm", "pam-test-") //nolint:usetesting // TempDir cannot be given a place.
	if err != nil {
		dir, err = os.MkdirTemp("", "pam-test-") //nolint:usetesting // Another user could not enter the parent that TempDir makes.
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := os.RemoveAll(dir); err != nil {
			t.Error(err)
		}
	})
	return dir
}

// Lacks skips the test, or fails it where nothing may be skipped.
func Lacks(t testing.TB, what string) {
	t.Helper()
	if MaySkip() {
		t.Skipf("this test needs %s", what)
	}
	t.Fatalf("this test needs %s, and PAM_TEST_NO_SKIP is set", what)
}

// Program returns the path of the first of the named programs that is installed.
func Program(t testing.TB, names ...string) string {
	t.Helper()
	for _, name := range names {
		if path, err := exec.LookPath(name); err == nil {
			return path
		}
	}
	Lacks(t, names[0])
	return ""
}

// Python returns the interpreter that has the packages of .ci/requirements.txt.
// Its folder is kept off the PATH, because the official SDK's command is also called pam.
func Python(t testing.TB) string {
	t.Helper()
	path := os.Getenv("PAM_TEST_PYTHON")
	if path == "" {
		Lacks(t, "PAM_TEST_PYTHON to name a Python with the packages of .ci/requirements.txt")
	}
	return path
}
