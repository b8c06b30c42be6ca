package page

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"net/url"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/pam/pam/bundle"
	"github.com/pam/pam/vault"
)

const (
	// versionHeader names the state of the bundle: in a reply the one that it tells of, in a request the one that it rests on.
	versionHeader = "Pam-Version"
	// warningsHeader holds the warnings of a change, as a list in JSON, escaped as in a URL.
	warningsHeader  = "Pam-Warnings"
	maxRequestBytes = 8 << 20
)

// none is the request or the reply of a call that has nothing to say.
type none struct{}

type versionKey struct{}

// baseVersion is that of the bundle as the page last saw it.
func baseVersion(ctx context.Context) string {
	version, _ := ctx.Value(versionKey{}).(string)
	return version
}

// answering makes a handler of a function that needs no bundle.
func answering[In, Out any](s *Server, f func(context.Context, In) (Out, error)) http.Handler {
	return handling(s, func(ctx context.Context, _ http.Header, in In) (Out, error) { return f(ctx, in) })
}

// reading makes a handler of a function that reads the bundle as it is now.
func reading[In, Out any](s *Server, f func(context.Context, *vault.Snapshot, In) (Out, error)) http.Handler {
	return handling(s, func(ctx context.Context, reply http.Header, in In) (out Out, err error) {
		snapshot, err := s.vault.Snapshot()
		if err != nil {
			return out, err
		}
		defer snapshot.Close()
		reply.Set(versionHeader, snapshot.Version())
		return f(ctx, snapshot, in)
	})
}

// changing makes a handler of a function that changes the bundle. It is refused unless the page has seen the latest state.
func changing[In, Out any](s *Server, f func(*vault.Tx, In) (Out, error)) http.Handler {
	return handling(s, func(ctx context.Context, reply http.Header, in In) (out Out, err error) {
		s.views.drop()
		outcome, err := s.vault.Update(ctx, func(tx *vault.Tx) (err error) {
			if err := tx.Require(baseVersion(ctx)); err != nil {
				return err
			}
			out, err = f(tx, in)
			return err
		})
		if err == nil {
			warn(reply, outcome)
		}
		return out, err
	})
}

func warningsOf(outcome vault.Outcome) []string {
	warnings := outcome.Warnings
	if outcome.SignatureDropped {
		warnings = append(warnings, "the bundle's signature no longer matched, and has been removed")
	}
	return warnings
}

func warn(reply http.Header, outcome vault.Outcome) {
	if warnings := warningsOf(outcome); len(warnings) > 0 {
		list, _ := json.Marshal(warnings, jsontext.AllowInvalidUTF8(true)) // Strings always encode.
		reply.Set(warningsHeader, url.PathEscape(string(list)))
	}
}

func handling[In, Out any](s *Server, f func(ctx context.Context, reply http.Header, in In) (Out, error)) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var in In
		if err := json.UnmarshalRead(http.MaxBytesReader(w, r.Body, maxRequestBytes), &in, json.RejectUnknownMembers(true)); err != nil {
			s.reply(w, nil, badRequest(err))
			return
		}
		out, err := f(context.WithValue(r.Context(), versionKey{}, r.Header.Get(versionHeader)), w.Header(), in)
		s.reply(w, out, err)
	})
}

func badRequest(err error) error {
	if _, ok := errors.AsType[*http.MaxBytesError](err); ok {
		return refusal(http.StatusRequestEntityTooLarge, fmt.Errorf("the page can send at most %d MB", maxRequestBytes>>20))
	}
	return refusal(http.StatusBadRequest, fmt.Errorf("the request cannot be read: %w", err))
}

// reply sends out as JSON, or else the error.
func (s *Server) reply(w http.ResponseWriter, out any, err error) {
	var body pieces
	if err == nil {
		err = json.MarshalWrite(&body, out, jsontext.AllowInvalidUTF8(true))
	}
	if w.Header().Get(versionHeader) == "" {
		if version, err := s.version(); err == nil {
			w.Header().Set(versionHeader, version)
		}
	}
	w.Header().Set("Content-Type", "application/json")
	if err != nil {
		w.WriteHeader(statusOf(err))
		body = nil
		_ = json.MarshalWrite(&body, failure{err.Error()}, jsontext.AllowInvalidUTF8(true)) // A string always encodes.
	}
	for _, piece := range body {
		_, _ = w.Write(piece) // A browser that has left needs no answer.
	}
}

// pieces hold a reply until it is known to be whole. One buffer would take three times the room as it grew.
type pieces [][]byte

func (p *pieces) Write(data []byte) (int, error) {
	*p = append(*p, bytes.Clone(data))
	return len(data), nil
}

type failure struct {
	Error string `json:"error"`
}

type statusError struct {
	error
	status int
}

func (e *statusError) Unwrap() error { return e.error }

// refusal gives an error the status that it is sent with.
func refusal(status int, err error) error { return &statusError{err, status} }

func statusOf(err error) int {
	chosen, ok := errors.AsType[*statusError](err)
	switch {
	case ok:
		return chosen.status
	case errors.Is(err, vault.ErrIrreversible):
		return http.StatusPreconditionRequired
	case errors.Is(err, vault.ErrStale), errors.Is(err, bundle.ErrChanged):
		return http.StatusConflict
	case errors.Is(err, fs.ErrNotExist), errors.Is(err, bundle.ErrNoStore):
		return http.StatusNotFound
	case errors.Is(err, bundle.ErrLocked):
		return http.StatusLocked
	}
	return http.StatusUnprocessableEntity
}
