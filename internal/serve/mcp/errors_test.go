package mcp

import (
	"errors"
	"fmt"
	"strings"
	"syscall"
	"testing"

	"github.com/pam/pam/internal/disk"
)

func TestAFailureAfterTheCommitDoesNotDenyTheChange(t *testing.T) {
	var logged error
	s := &server{Options: Options{Log: func(err error) { logged = err }}}
	if advice := s.explain(syscall.ENOSPC); !strings.HasPrefix(advice, "Nothing was saved") {
		t.Errorf("before the commit: %s", advice)
	}
	if advice := s.explain(fmt.Errorf("b %w: %w", disk.ErrUnfinished, syscall.ENOSPC)); !strings.HasPrefix(advice, "The change is saved") {
		t.Errorf("after the commit: %s", advice)
	}
	if !errors.Is(logged, syscall.ENOSPC) {
		t.Errorf("the log has %v", logged)
	}
}
