// Package cores spreads the work on a long list over the processor's cores.
package cores

import (
	"iter"
	"runtime"
	"slices"
	"sync"
)

// Split calls work at once for ranges that together cover 0 up to n, and waits for them all.
func Split(n int, work func(start, end int)) {
	const leastShare = 256 // Less is not worth a goroutine.
	share := max(n/runtime.GOMAXPROCS(0)+1, leastShare)
	var others sync.WaitGroup
	for start := share; start < n; start += share {
		others.Go(func() { work(start, min(start+share, n)) })
	}
	work(0, min(share, n))
	others.Wait()
}

// Map returns what work makes of each item. Work must be safe for concurrent use.
func Map[T, R any](items []T, work func(T) R) []R {
	results := make([]R, len(items))
	Split(len(items), func(start, end int) {
		for i := start; i < end; i++ {
			results[i] = work(items[i])
		}
	})
	return results
}

// InOrder yields what work makes of each item, and works on the next few meanwhile. It is for results that are too
// large to hold all at once. Work must be safe for concurrent use, and none of it goes on once the loop has ended.
func InOrder[T, R any](items iter.Seq[T], work func(T) (R, error)) iter.Seq2[R, error] {
	type job struct {
		done   sync.WaitGroup
		result R
		err    error
	}
	return func(yield func(R, error) bool) {
		var begun []*job
		defer func() {
			for _, j := range begun {
				j.done.Wait()
			}
		}()
		yieldFirst := func() bool {
			j := begun[0]
			begun = slices.Delete(begun, 0, 1)
			j.done.Wait()
			return yield(j.result, j.err)
		}
		for item := range items {
			j := new(job)
			j.done.Go(func() { j.result, j.err = work(item) })
			begun = append(begun, j)
			if len(begun) > runtime.GOMAXPROCS(0) && !yieldFirst() {
				return
			}
		}
		for len(begun) > 0 {
			if !yieldFirst() {
				return
			}
		}
	}
}
