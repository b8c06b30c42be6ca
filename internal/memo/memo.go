// Package memo keeps the results of pure functions while a vault is open.
//
// One state of a store differs from the next in a few memories, so nearly all that is worked out
// for it has been worked out before. A key holds all that its result depends on, such as a text or
// its [Fingerprint]. So no result goes stale, whoever changes the bundle and whether or not an update fails.
package memo

import (
	"hash/maphash"
	"sync"
	"sync/atomic"
)

const (
	// mostEntries bounds a table. A full one keeps what it has, so that a larger store still gains in part.
	mostEntries = 1 << 15
	// mostRoomyEntries bounds a roomy one, and is about as many memories as a store can have.
	mostRoomyEntries = 1 << 20
	// refusalsPerEntry says how many results a full table turns away before it starts afresh.
	refusalsPerEntry = 8
	// LongestText is the size in bytes beyond which a text, or a copy of it, is not worth its room.
	LongestText = 4 << 10
)

var (
	holders atomic.Int32
	// used has each table that may have entries, as a key.
	used sync.Map
)

// Hold lets the tables keep results until release is called. They are emptied when the last holder has gone.
func Hold() (release func()) {
	holders.Add(1)
	return sync.OnceFunc(func() {
		if holders.Add(-1) > 0 {
			return
		}
		for table := range used.Range {
			table.(interface{ empty() }).empty()
		}
	})
}

// Held reports whether results are being kept. If not, a key is not worth working out.
func Held() bool { return holders.Load() > 0 }

// Overflow reports whether results are being kept, but so many would not fit a table.
func Overflow(results int) bool { return results > mostEntries && Held() }

// A Table has results by their keys. They are shared, and must not be changed. The zero value is ready for concurrent use.
type Table[K comparable, V any] struct {
	// Roomy is for results that are small beside the work that they save, and so are worth keeping for a store of any size.
	Roomy bool

	mu       sync.RWMutex
	results  map[K]V
	refusals int
}

// Get returns the result for a key, if it has been kept.
func (t *Table[K, V]) Get(key K) (V, bool) {
	t.mu.RLock()
	defer t.mu.RUnlock()
	result, ok := t.results[key]
	return result, ok
}

// Put offers a result for keeping.
func (t *Table[K, V]) Put(key K, result V) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if !Held() {
		return
	}
	room := mostEntries
	if t.Roomy {
		room = mostRoomyEntries
	}
	if t.results == nil || t.refusals >= refusalsPerEntry*room {
		t.results, t.refusals = map[K]V{}, 0
		used.Store(t, nil)
	}
	if len(t.results) < room {
		t.results[key] = result
	} else {
		t.refusals++
	}
}

// Do returns the result for a key, and calls work if none has been kept.
func (t *Table[K, V]) Do(key K, work func() V) V {
	result, ok := t.Get(key)
	if !ok {
		result = work()
		t.Put(key, result)
	}
	return result
}

func (t *Table[K, V]) empty() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.results = nil
}

// OfText returns a function that gives what work gives, and keeps its results for short texts.
func OfText[V any](work func(string) V) func(string) V {
	var table Table[string, V]
	return func(text string) V {
		if text == "" || len(text) > LongestText || !Held() {
			return work(text)
		}
		return table.Do(text, func() V { return work(text) })
	}
}

// A Fingerprint stands for a long text in a key. Its seeds never leave the process, so no file can be made to collide.
type Fingerprint [2]uint64

var seeds = [2]maphash.Seed{maphash.MakeSeed(), maphash.MakeSeed()}

// FingerprintOf is ten times as fast as SHA-256, which would take a seventh of an update's time.
func FingerprintOf(text []byte) Fingerprint {
	return Fingerprint{maphash.Bytes(seeds[0], text), maphash.Bytes(seeds[1], text)}
}
