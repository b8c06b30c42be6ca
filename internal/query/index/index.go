// Package index finds candidates for a question among a bundle's memories and passages. The passages are in SQLite's FTS5.
//
// It holds terms, ids and digests, and no text that could be shown: text and permission come from the
// bundle. The passages of a folder that can be written are cached in [Folder]. Those of any
// other bundle, and the memories of every bundle, are indexed in memory alone.
package index

import (
	"context"
	"database/sql"
	"errors"
	"sync"
	"time"
	"weak"

	"github.com/pam/pam/bundle"
	"github.com/pam/pam/schemas"
)

// Options adjust what an index follows.
type Options struct {
	// MemoriesOnly leaves conversations and documents unread, and the disk untouched.
	MemoriesOnly bool
	// Progress, if set, is told how many of the conversations and documents that need indexing are done.
	Progress func(done, total int64)
}

// An Index follows one bundle through its states. The zero value is empty. It is safe for concurrent use.
type Index struct {
	// NoCache keeps the passages in memory, even where they could be cached.
	NoCache bool

	// mu guards all the fields. The database has one connection, so queries would queue anyway.
	mu       sync.Mutex
	memories memoryTable

	// db has the passages. It is nil until they are asked for.
	db *sql.DB
	// cache is where db lies, or nil if it is in memory.
	cache *cache
	// inMemory is set once the disk has failed us.
	inMemory bool
	// sources are the rows of the table of that name, as they were at dataVersion.
	sources     map[int64]*source
	dataVersion int64
	view        *view

	// bundle and store are the state that is being followed, and are nil after [Index.Release].
	bundle   *bundle.Bundle
	store    *schemas.Store
	progress func(done, total int64)
	// The passages were last in step with this state, at this time.
	lastBundle weak.Pointer[bundle.Bundle]
	lastStore  weak.Pointer[schemas.Store]
	followed   time.Time
}

// handEditDelay is how long, for each source, a hand edit may go unnoticed while the store stays the same.
// That is a second for 4,000 conversations, and spares a run of questions their stats.
const handEditDelay = 250 * time.Microsecond

// Follow brings the index in step with a state of its bundle, at the cost of what has changed and a stat for each file.
// The store must not be changed afterwards, and the bundle must stay open while the index is queried.
func (x *Index) Follow(ctx context.Context, b *bundle.Bundle, store *schemas.Store, options Options) error {
	x.mu.Lock()
	defer x.mu.Unlock()
	x.bundle, x.store, x.progress = b, store, options.Progress
	if options.MemoriesOnly {
		return ctx.Err()
	}
	isOther := x.lastBundle.Value() != b
	if isOther || x.lastStore.Value() != store || time.Since(x.followed) >= time.Duration(len(x.sources))*handEditDelay {
		x.followed = time.Time{}
	}
	if isOther && !hasFiles(b) {
		for _, s := range x.sources {
			s.stamp = "" // Only reading them tells which members of a zip have changed.
		}
	}
	x.lastBundle, x.lastStore = weak.Make(b), weak.Make(store)
	return x.withPassages(ctx, func() error { return nil })
}

// Release ends the queries until the next [Index.Follow], so that a state need not stay in memory while a later one is read.
func (x *Index) Release() {
	x.mu.Lock()
	defer x.mu.Unlock()
	x.bundle, x.store, x.progress = nil, nil, nil
}

// mostAttempts allows for a cache that other processes change between our finding the damage and discarding it.
const mostAttempts = 4

// withPassages calls use once the passages are in step. If the cache fails, it is built
// anew, and if that fails too, in memory. So use may be called again. The caller holds x.mu.
func (x *Index) withPassages(ctx context.Context, use func() error) error {
	if x.bundle == nil {
		return errors.New("the passages have not been indexed")
	}
	for attempt := 1; ; attempt++ {
		err := x.catchUp(ctx)
		if err == nil {
			err = use()
		}
		failed := x.cache
		if failed == nil || !isCacheFault(err) || ctx.Err() != nil {
			return err
		}
		x.closePassages()
		x.inMemory = attempt >= mostAttempts || !isDamage(err) || failed.discard(ctx) != nil
	}
}

func (x *Index) catchUp(ctx context.Context) (err error) {
	if x.cache != nil && x.cache.replaced() {
		x.closePassages()
	}
	if x.db == nil {
		x.followed = time.Time{}
		if !x.inMemory && !x.NoCache {
			x.cache = cacheOf(x.bundle)
		}
		if x.cache != nil {
			x.db, err = x.cache.open(ctx)
		} else {
			x.db, err = openInMemory(ctx)
		}
		if err != nil {
			return err
		}
	}
	if !x.followed.IsZero() {
		return x.loadSources(ctx)
	}
	if err := x.followSources(ctx, false); err != nil {
		return err
	}
	x.followed = time.Now()
	return nil
}

// Close releases the index, which is then empty again.
func (x *Index) Close() {
	x.mu.Lock()
	defer x.mu.Unlock()
	x.closePassages()
	x.memories = memoryTable{}
	x.bundle, x.store = nil, nil
}

func (x *Index) closePassages() {
	if x.db != nil {
		_ = x.db.Close() // Every change has been committed or rolled back.
	}
	x.db, x.cache, x.sources, x.view = nil, nil, nil, nil
}
