//go:build linux && (amd64 || arm64)

package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"time"

	"github.com/go-json-experiment/json"
)

// A child is pam, ready to start. A server comes with a client, which makes the scenario's call and then ends it.
type child struct {
	*exec.Cmd
	stderr strings.Builder
	// answer is nil for a plain command. For a server it returns what the client was told.
	answer func() answer
	// settingUp is true until the scenario's prelude is over. No fault strikes meanwhile.
	settingUp atomic.Bool
}

// An answer is a server's word on a change.
type answer struct {
	given   bool
	refusal string
}

// unanswered is the status of a server that ended well, but before it had answered.
const unanswered = -2

func (tr trial) child() *child {
	c := &child{Cmd: exec.Command(filepath.Join(programs, "pam"), tr.arguments()...)}
	c.Dir, c.Env, c.Stderr = tr.dir, []string{"TMPDIR=" + filepath.Join(tr.dir, "tmp"), "HOME=" + tr.dir}, &c.stderr
	if tr.command() == "open" {
		tr.addPageClient(c)
	} else if tr.call != "" {
		tr.addMCPClient(c)
	}
	return c
}

// status is the exit status. A server outlives a change that fails, so its answer is put as a command would put it.
func (c *child) status() int {
	status := c.ProcessState.ExitCode()
	switch {
	case c.answer == nil, status != exitDone:
		return status
	case !c.answer().given:
		return unanswered
	case c.answer().refusal != "":
		return exitCannotRun
	}
	return exitDone
}

// said is all that the person or the client was told of a failure.
func (c *child) said() string {
	if c.answer == nil || c.answer().refusal == "" {
		return c.stderr.String()
	}
	return c.stderr.String() + "error: " + c.answer().refusal
}

const mcpSession = `{"jsonrpc":"2.0","id":1,"method":"initialize",` +
	`"params":{"protocolVersion":"2025-11-25","capabilities":{},"clientInfo":{"name":"desk","version":"1"}}}
{"jsonrpc":"2.0","method":"notifications/initialized"}
{"jsonrpc":"2.0","id":2,"method":"tools/call","params":{"name":%q,"arguments":%s}}
`

func (tr trial) addMCPClient(c *child) {
	tool, arguments, _ := strings.Cut(tr.call, " ")
	var stdout strings.Builder
	c.Stdin, c.Stdout = strings.NewReader(fmt.Sprintf(mcpSession, tool, arguments)), &stdout
	c.answer = func() answer {
		_, last, _ := strings.Cut(stdout.String(), "\n")
		var response struct {
			Result *struct {
				IsError bool `json:"isError"`
			} `json:"result"`
		}
		if json.Unmarshal([]byte(last), &response) != nil {
			return answer{}
		}
		if response.Result == nil || response.Result.IsError {
			return answer{given: true, refusal: last}
		}
		return answer{given: true}
	}
}

// A lineReader is given each line that a program prints, if that prints whole lines. The program is not waited for until it returns.
type lineReader func(line string)

func (read lineReader) Write(line []byte) (int, error) {
	read(strings.TrimSpace(string(line)))
	return len(line), nil
}

func (tr trial) addPageClient(c *child) {
	var told answer
	c.answer = func() answer { return told }
	c.settingUp.Store(tr.prelude != "")
	c.Stdout = lineReader(func(address string) {
		page := &pageClient{address: address}
		err := page.awaitImport(tr.t.Context())
		if err == nil && tr.prelude != "" {
			_, err = page.call(tr.t.Context(), tr.prelude)
		}
		c.settingUp.Store(false)
		if err == nil && tr.call != "" {
			_, err = page.call(tr.t.Context(), tr.call)
		}
		if refusal, refused := errors.AsType[pageRefusal](err); err == nil || refused {
			told = answer{given: true, refusal: string(refusal)}
			_ = c.Process.Signal(os.Interrupt) // A fault may have ended it.
			return
		}
		// A server that hangs up should be ending, and a second Ctrl-C would cut that short.
		time.AfterFunc(time.Minute, func() { _ = c.Process.Kill() })
	})
}
