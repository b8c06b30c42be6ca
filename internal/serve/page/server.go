// Package page serves the viewer to the person's own browser, with an API through which it reads and changes a bundle.
// It holds no rules: every change goes through vault.
package page

import (
	"context"
	"crypto/rand"
	"errors"
	"io"
	"io/fs"
	"log"
	"net"
	"net/http"
	"strconv"
	"sync"
	"time"

	"github.com/pam/pam/bundle"
	"github.com/pam/pam/importers"
	"github.com/pam/pam/vault"
)

// Options say what a server shows.
type Options struct {
	// Path is the bundle, which need not exist yet.
	Path  string
	Vault vault.Options
	// Export, if set, is imported into the bundle at once, with the settings of Import.
	Export string
	Import importers.Options
	// Port is a free one if it is zero.
	Port int
}

// A Server shows one bundle to whoever knows its address.
type Server struct {
	options  Options
	vault    *vault.Vault
	listener net.Listener
	token    string
	importer importer
	views    viewCache
	searches searches
}

// Listen opens the bundle, if there is one, and takes a port of the loopback interface. The caller must call Serve.
func Listen(ctx context.Context, options Options) (*Server, error) {
	options.Vault.Create = true
	if options.Vault.Now == nil {
		options.Vault.Now = time.Now
	}
	v, err := vault.Open(options.Path, options.Vault)
	if err != nil {
		return nil, err
	}
	s := &Server{options: options, vault: v, token: rand.Text()}
	s.searches.prepare(options.Vault.NoCache)
	if err = s.readStore(); err == nil {
		s.listener, err = new(net.ListenConfig).Listen(ctx, "tcp4", net.JoinHostPort("127.0.0.1", strconv.Itoa(options.Port)))
	}
	if err != nil {
		v.Close()
		return nil, err
	}
	return s, nil
}

// readStore has a passphrase asked for, and a damaged store reported, where the command was typed.
func (s *Server) readStore() error {
	snapshot, err := s.vault.Snapshot()
	if isAbsent(err) {
		return nil
	} else if err != nil {
		return err
	}
	defer snapshot.Close()
	// Both go through the whole store, and the first screen needs both.
	var digest sync.WaitGroup
	defer digest.Wait()
	digest.Go(func() { snapshot.Version() })
	_, err = s.view(snapshot)
	return err
}

// Address is that of the page. It holds the token, so whoever has it can read and change the bundle.
func (s *Server) Address() string {
	return "http://" + s.listener.Addr().String() + "/" + s.token + "/"
}

// Serve answers until ctx ends. A change that is under way is then finished or dropped whole.
func (s *Server) Serve(ctx context.Context) error {
	defer s.vault.Close()
	endImports := s.beginImports(ctx)
	defer endImports()
	defer s.searches.finder.Close()
	mux := http.NewServeMux()
	for pattern, handler := range s.routes() {
		mux.Handle(pattern, handler)
	}
	var running requests
	server := &http.Server{
		Handler:           running.count(s.guard(mux)),
		BaseContext:       func(net.Listener) context.Context { return ctx },
		ReadHeaderTimeout: 10 * time.Second,
		MaxHeaderBytes:    64 << 10,
		ErrorLog:          log.New(io.Discard, "", 0),
	}
	// Shutdown would wait for the connections that a browser opens in advance, and for an upload that has stalled.
	stop := context.AfterFunc(ctx, func() { _ = server.Close() })
	defer stop()
	err := server.Serve(s.listener)
	running.wait()
	if errors.Is(err, http.ErrServerClosed) {
		return nil
	}
	return err
}

// version is empty while there is no bundle.
func (s *Server) version() (string, error) {
	snapshot, err := s.vault.Snapshot()
	if isAbsent(err) {
		return "", nil
	} else if err != nil {
		return "", err
	}
	defer snapshot.Close()
	return snapshot.Version(), nil
}

func isAbsent(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, bundle.ErrNoStore)
}

func (s *Server) hasBundle() bool {
	version, err := s.version()
	return version != "" || err != nil
}

// requests lets the server wait for its handlers, so that none is cut off while it holds the bundle's lock.
type requests struct{ running sync.RWMutex }

func (q *requests) count(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if q.running.TryRLock() {
			defer q.running.RUnlock()
			next.ServeHTTP(w, r)
		}
	})
}

// wait returns when no handler runs, and lets none begin afterwards.
func (q *requests) wait() { q.running.Lock() }
