package selection

import (
	"sync"

	"github.com/pam/pam/bundle"
	"github.com/pam/pam/schemas"
)

// sharedStores has the function that gives the store of each shared bundle. It is not a part of
// the bundle, since no caller outside this module may be handed a store that others are reading.
var sharedStores sync.Map

// Share has all readers of a bundle use one decoded store, until release is called. The bundle must not change meanwhile.
func Share(b *bundle.Bundle) (release func()) {
	sharedStores.Store(b, sync.OnceValues(b.Store))
	return func() { sharedStores.Delete(b) }
}

// StoreOf returns a bundle's store, which must not be changed: it is the same for all who ask, if the bundle is shared.
func StoreOf(b *bundle.Bundle) (*schemas.Store, error) {
	if shared, ok := sharedStores.Load(b); ok {
		return shared.(func() (*schemas.Store, error))()
	}
	return b.Store()
}
