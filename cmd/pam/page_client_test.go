//go:build unix

package main

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"

	bt "github.com/pam/pam/internal/testkit/bundletest"
)

// A pageClient calls the server of "pam open" as its page does.
type pageClient struct {
	// address is as it was printed, and version is that of the bundle in the last reply.
	address, version string
}

// A pageRefusal is the server's answer that it has not done as it was asked.
type pageRefusal string

func (r pageRefusal) Error() string { return string(r) }

// startPage runs "pam open" until stop is called, which wants it to end well.
func startPage(t *testing.T, args ...string) (client *pageClient, stop func()) {
	command := exec.CommandContext(t.Context(), "pam", append([]string{"open", "--no-browser"}, args...)...)
	stdout, err := command.StdoutPipe()
	bt.Must(t, err)
	bt.Must(t, command.Start())
	address, err := bufio.NewReader(stdout).ReadString('\n')
	bt.Must(t, err)
	return &pageClient{address: strings.TrimSuffix(address, "\n")}, func() {
		bt.Must(t, command.Process.Signal(os.Interrupt))
		bt.Must(t, command.Wait())
	}
}

// call takes the name of a call and its body, as in `forget {"ids":["tea"]}`.
func (p *pageClient) call(ctx context.Context, line string) ([]byte, error) {
	name, body, _ := strings.Cut(line, " ")
	root, _, _ := strings.Cut(p.address, "#")
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, root+"api/"+name, strings.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Pam-Version", p.version)
	reply, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, err
	}
	defer reply.Body.Close()
	p.version = reply.Header.Get("Pam-Version")
	answer, err := io.ReadAll(reply.Body)
	if err == nil && reply.StatusCode != http.StatusOK {
		return nil, pageRefusal(fmt.Sprintf("%s: %s", reply.Status, answer))
	}
	return answer, err
}

// awaitImport returns when no import is running. The client has then seen the bundle's latest state.
func (p *pageClient) awaitImport(ctx context.Context) error {
	for ; ; time.Sleep(10 * time.Millisecond) {
		answer, err := p.call(ctx, "import/status {}")
		if err != nil {
			return err
		}
		var status struct {
			Running   bool `json:"running"`
			Cancelled bool `json:"cancelled"`
			Refusal   *struct {
				Error string `json:"error"`
			} `json:"refusal"`
		}
		switch err := json.Unmarshal(answer, &status); {
		case err != nil:
			return err
		case status.Refusal != nil:
			return pageRefusal(status.Refusal.Error)
		case status.Cancelled:
			return pageRefusal("the import was cancelled")
		case !status.Running:
			return nil
		}
	}
}
