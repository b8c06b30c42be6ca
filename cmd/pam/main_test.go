package main

import (
	"errors"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pam/pam/internal/testkit/pgtest"
)

// programs is the folder, first on the PATH, that holds pam as it is released. The test binary would take longer to start.
var programs string

func TestMain(m *testing.M) {
	status, err := runWithProgram(m)
	if err != nil {
		log.Fatal(err)
	}
	os.Exit(status)
}

func runWithProgram(m *testing.M) (status int, err error) {
	if programs, err = os.MkdirTemp("", "pam-test-"); err != nil {
		return 0, err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(programs)) }()
	path := programs + string(filepath.ListSeparator) + os.Getenv("PATH")
	// One of the faults runs pam as another user.
	if err := errors.Join(build("."), os.Chmod(programs, 0o755), os.Setenv("PATH", path)); err != nil {
		return 0, err
	}
	return pgtest.Main(m), nil
}

// build adds the main package in a folder to the programs.
func build(folder string) error {
	output, err := exec.Command("go", "build", "-buildvcs=false", "-ldflags=-s -w", "-o", programs, folder).CombinedOutput()
	if err != nil {
		return fmt.Errorf("building %s: %w\n%s", folder, err, output)
	}
	return nil
}

func TestEveryCommandHasAWorkedExample(t *testing.T) {
	for _, command := range newApp(newConsole()).Commands {
		if _, example, _ := strings.Cut(command.Description, "Example:"); !strings.Contains(example, "pam "+command.Name) {
			t.Errorf("the help of %s has no example", command.Name)
		}
	}
}
