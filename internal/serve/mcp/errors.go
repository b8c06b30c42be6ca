package mcp

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"syscall"

	"github.com/pam/pam/bundle"
	"github.com/pam/pam/internal/disk"
	"github.com/pam/pam/vault"
)

// An adviceError is worded for the model, and holds nothing from the bundle.
type adviceError string

func (e adviceError) Error() string { return string(e) }

func advise(format string, args ...any) error { return adviceError(fmt.Sprintf(format, args...)) }

// explain says what to do about an error. No other error's own words are passed on, since they may quote what the client must not see.
func (s *server) explain(err error) string {
	if advice, ok := errors.AsType[adviceError](err); ok {
		return advice.Error()
	}
	if errors.Is(err, disk.ErrUnfinished) {
		s.Log(err)
		return "The change is saved, but the memory bundle's files could not all be put in place, which the next call will finish. " +
			"Do not make the change again. Tell the user: the server's log has the cause."
	}
	if advice := explainBundle(err); advice != "" {
		return advice
	}
	s.Log(err)
	return "The memory bundle could not be read or written, and may be damaged. Try once more. " +
		`If that fails, tell the user: the server's log has the cause, and "pam validate" checks the bundle.`
}

// explainBundle returns "" unless the error is a known state of the bundle as a whole.
func explainBundle(err error) string {
	invalid, isInvalid := errors.AsType[*vault.InvalidError](err)
	switch {
	case isInvalid && invalid.Result:
		return "Nothing was saved, since that would have made the memory bundle invalid. Try again with plainer arguments."
	case isInvalid, errors.Is(err, bundle.ErrMalformed):
		return `The memory bundle is damaged, and nothing was changed. Ask the user to run "pam validate" on it, and "pam fix" ` +
			"if they have edited it by hand. Go on without it until then; the server needs no restart."
	case errors.Is(err, bundle.ErrLocked), errors.Is(err, bundle.ErrChanged), errors.Is(err, context.Canceled):
		return "Another program is writing the memory bundle, and nothing was changed. Make the same call again in a moment."
	case errors.Is(err, bundle.ErrNoIdentity):
		return "The memory bundle is encrypted, and the server has no key that opens it. " +
			"Ask the user to start the server with the bundle's identity file or passphrase."
	case errors.Is(err, bundle.ErrNoRecipient):
		return "Nothing was saved, since the server was not told whom to encrypt the memory bundle to. " +
			"Ask the user to start the server with the bundle's recipients or passphrase."
	case errors.Is(err, bundle.ErrVersion):
		return "Nothing was saved, since the memory bundle is of a version that this pam cannot write. Ask the user to update pam."
	case errors.Is(err, fs.ErrPermission), errors.Is(err, syscall.EROFS):
		return "The server is not permitted to use the memory bundle's files, and nothing was changed. Ask the user to check them."
	case errors.Is(err, syscall.ENOSPC):
		return "Nothing was saved, since the disk is full. Tell the user."
	case isMissing(err):
		return "There is no memory bundle at the server's path. Ask the user to check the path in this server's settings."
	}
	return ""
}

func isMissing(err error) bool {
	return errors.Is(err, bundle.ErrNoStore) || errors.Is(err, fs.ErrNotExist)
}
