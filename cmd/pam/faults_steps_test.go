//go:build linux && (amd64 || arm64)

package main

import (
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/pam/pam/internal/testkit/bundletest"
	"github.com/pam/pam/internal/testkit/testenv"
)

// A step is a system call by which pam is about to change the disk. Seccomp
// holds the call until the test has had its turn, so the program needs no hook.
type step struct {
	number  int // from 0
	process *os.Process
	// allocates is whether a full disk could fail the call.
	allocates bool
}

// A turn returns the error that the step is to fail with, or 0.
type turn func(step) unix.Errno

// These mirror linux/seccomp.h.
type (
	notification struct {
		id        uint64
		thread, _ uint32
		call, _   uint32
		_         uint64
		arguments [6]uint64
	}
	response struct {
		id    uint64
		_     int64
		errno int32
		flags uint32
	}
)

// startHeld starts the command through testdata/stepwise, which was built beside it.
func startHeld(t *testing.T, command *exec.Cmd) (listener, exited int) {
	sockets, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	bundletest.Must(t, err)
	defer func() { _ = unix.Close(sockets[0]) }()
	command.ExtraFiles = []*os.File{os.NewFile(uintptr(sockets[1]), "socket")}
	command.Path = filepath.Join(filepath.Dir(command.Path), "stepwise")
	command.Args = append([]string{command.Path}, command.Args...)
	command.Env = append(command.Env, "GODEBUG=asyncpreemptoff=1") // A signal would repeat a step.
	command.SysProcAttr = &unix.SysProcAttr{PidFD: &exited}
	bundletest.Must(t, errors.Join(command.Start(), command.ExtraFiles[0].Close()))

	control := make([]byte, unix.CmsgSpace(4))
	_, size, _, _, err := unix.Recvmsg(sockets[0], make([]byte, 1), control, unix.MSG_CMSG_CLOEXEC)
	bundletest.Must(t, err)
	if size == 0 || exited < 0 {
		_, _ = command.Process.Kill(), command.Wait()
		if testenv.MaySkip() {
			t.Skip("this kernel cannot hold system calls:", command.Stderr)
		}
		t.Fatal("this kernel cannot hold system calls:", command.Stderr)
	}
	return int(binary.NativeEndian.Uint32(control[unix.CmsgLen(0):])), exited
}

// runStepwise runs a command that works in dir, and returns how many steps it took.
func runStepwise(t *testing.T, command *child, dir string, take turn) (steps int) {
	listener, exited := startHeld(t, command.Cmd)
	defer func() { _, _, _ = command.Process.Kill(), unix.Close(listener), unix.Close(exited) }()
	for {
		ready := []unix.PollFd{{Fd: int32(exited), Events: unix.POLLIN}, {Fd: int32(listener), Events: unix.POLLIN}}
		_, _ = unix.Poll(ready, -1)
		if ready[0].Revents != 0 {
			_ = command.Wait() // The caller looks at the status.
			return steps
		}
		var held notification
		if ready[1].Revents&unix.POLLIN == 0 || ioctl(listener, unix.SECCOMP_IOCTL_NOTIF_RECV, unsafe.Pointer(&held)) != 0 {
			continue
		}
		answer := response{id: held.id, flags: unix.SECCOMP_USER_NOTIF_FLAG_CONTINUE}
		if !command.settingUp.Load() && (held.call != unix.SYS_WRITE || held.writesIn(dir)) {
			if errno := take(step{steps, command.Process, held.call != unix.SYS_UNLINKAT}); errno != 0 {
				answer = response{id: held.id, errno: -int32(errno)}
			}
			steps++
		}
		_ = ioctl(listener, unix.SECCOMP_IOCTL_NOTIF_SEND, unsafe.Pointer(&answer)) // A killed process takes no answer.
	}
}

func (n notification) writesIn(dir string) bool {
	file, _ := os.Readlink(fmt.Sprintf("/proc/%d/fd/%d", n.thread, n.arguments[0]))
	return strings.HasPrefix(file, dir)
}

func ioctl(fd int, request uintptr, argument unsafe.Pointer) unix.Errno {
	_, _, errno := unix.Syscall(unix.SYS_IOCTL, uintptr(fd), request, uintptr(argument))
	return errno
}
