package assistant

import (
	"errors"
	"slices"
	"strings"

	"github.com/google/uuid"

	"github.com/pam/pam/bundle"
	"github.com/pam/pam/schemas"
)

// Begin writes an empty store, unless another program has just begun one. Conversations without
// a store are a damaged bundle, and only the person may begin a new store beside them.
func Begin(w *bundle.Writer) error {
	if _, err := w.StoreName(); !errors.Is(err, bundle.ErrNoStore) {
		return err
	}
	if slices.ContainsFunc(w.Names(), func(name string) bool { return strings.HasPrefix(name, "conversations/") }) {
		return bundle.ErrMalformed
	}
	_, err := w.WriteStore(schemas.NewStore(uuid.NewString()))
	return err
}
