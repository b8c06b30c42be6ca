//go:build unix

package pgtest

import (
	"errors"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"slices"
	"strconv"
	"syscall"
)

const settings = `
listen_addresses = ''
port = 5432
unix_socket_directories = '%s'
timezone = 'UTC'
fsync = off
synchronous_commit = off
full_page_writes = off
wal_level = minimal
max_wal_senders = 0
autovacuum = off
jit = off
`

// janitorScript waits for its input to close, which happens however the test
// binary ends, and then removes the server.
const janitorScript = `read -r _; "$1/pg_ctl" stop --silent --mode=immediate --pgdata="$2/data"; cd / && rm -rf "$2"`

// installations lists the folders that hold a server's programs.
func installations() []string {
	var bins []string
	for _, folder := range folders() {
		program, err := filepath.EvalSymlinks(filepath.Join(folder, "postgres"))
		if bin := filepath.Dir(program); err == nil && filepath.IsAbs(bin) && !slices.Contains(bins, bin) {
			if _, err := exec.LookPath(filepath.Join(bin, "initdb")); err == nil {
				bins = append(bins, bin)
			}
		}
	}
	return bins
}

// A cluster is a private folder for a server's data, log and socket.
type cluster struct {
	bin, dir string
	owner    *syscall.Credential // nil for the current user
}

func startServer(bin string) (server, error) {
	dir, err := socketFolder()
	if err != nil {
		return server{}, err
	}
	c := &cluster{bin: bin, dir: dir}
	if err := c.leaveRoot(); err != nil {
		return server{}, errors.Join(err, os.Remove(dir))
	}
	stop, err := c.startJanitor()
	if err != nil {
		return server{}, errors.Join(err, os.Remove(dir))
	}
	if err := c.start(); err != nil {
		return server{}, errors.Join(err, stop())
	}
	address := &url.URL{Scheme: "postgres", User: url.User("postgres"), Path: "/postgres"}
	query := url.Values{"host": {dir}, "port": {"5432"}, "sslmode": {"disable"}}
	return server{url: withQuery(address, query), bin: bin, stop: stop}, nil
}

// leaveRoot hands the cluster to an unprivileged user, as PostgreSQL demands.
func (c *cluster) leaveRoot() error {
	if os.Geteuid() != 0 {
		return nil
	}
	nobody, err := user.Lookup("nobody")
	if err != nil {
		return err
	}
	uid, uidErr := strconv.Atoi(nobody.Uid)
	gid, gidErr := strconv.Atoi(nobody.Gid)
	if err := errors.Join(uidErr, gidErr); err != nil {
		return err
	}
	c.owner = &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}
	return os.Chown(c.dir, uid, gid)
}

func (c *cluster) startJanitor() (stop func() error, err error) {
	janitor := c.command("/bin/sh", "-c", janitorScript, "sh", c.bin, c.dir)
	janitor.SysProcAttr.Setpgid = true // It must outlive a Ctrl-C.
	input, err := janitor.StdinPipe()
	if err != nil {
		return nil, err
	}
	return func() error { return errors.Join(input.Close(), janitor.Wait()) }, janitor.Start()
}

func (c *cluster) start() error {
	data, log := filepath.Join(c.dir, "data"), filepath.Join(c.dir, "log")
	err := c.run("initdb", "--pgdata="+data, "--username=postgres", "--auth=trust", "--encoding=UTF8", "--no-locale", "--no-sync")
	if err != nil {
		return err
	}
	// initdb made this file, so it keeps its owner.
	if err := os.WriteFile(filepath.Join(data, "postgresql.auto.conf"), fmt.Appendf(nil, settings, c.dir), 0o600); err != nil {
		return err
	}
	if err := c.run("pg_ctl", "start", "--wait", "--pgdata="+data, "--log="+log); err != nil {
		logged, _ := os.ReadFile(log) // There may be none.
		return fmt.Errorf("%w%s", err, logged)
	}
	return nil
}

func (c *cluster) run(program string, args ...string) error {
	cmd := c.command(filepath.Join(c.bin, program), args...)
	if printed, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", cmd.Path, err, printed)
	}
	return nil
}

func (c *cluster) command(path string, args ...string) *exec.Cmd {
	cmd := exec.Command(path, args...)
	cmd.Dir = c.dir
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "LC_ALL=C"}
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: c.owner}
	return cmd
}
