package cores

import (
	"errors"
	"slices"
	"sync/atomic"
	"testing"
)

func TestSplitCoversEachPlaceOnce(t *testing.T) {
	for _, n := range []int{0, 1, 256, 257, 1000, 4099} {
		visits := make([]int, n)
		Split(n, func(start, end int) {
			for i := start; i < end; i++ {
				visits[i]++
			}
		})
		if got := Map(visits, func(count int) bool { return count == 1 }); len(got) != n || slices.Contains(got, false) {
			t.Errorf("%d places were visited %v times", n, visits)
		}
	}
}

func TestInOrderKeepsTheOrderAndLeavesNoWorkBehind(t *testing.T) {
	items, errOdd := []int{0, 1, 2, 3, 4, 5, 6, 7, 8, 9}, errors.New("odd")
	for stop := range len(items) + 1 {
		var begun, ended atomic.Int32
		counted := func(yield func(int) bool) {
			for _, n := range items {
				begun.Add(1)
				if !yield(n) {
					return
				}
			}
		}
		work := func(n int) (int, error) {
			defer ended.Add(1)
			return n, []error{nil, errOdd}[n%2]
		}
		var got []int
		for n, err := range InOrder(counted, work) {
			if n == stop {
				break
			}
			if errors.Is(err, errOdd) != (n%2 == 1) {
				t.Errorf("%d came with the error %v", n, err)
			}
			got = append(got, n)
		}
		if !slices.Equal(got, items[:stop]) || begun.Load() != ended.Load() {
			t.Errorf("stopping at %d gave %v, with %d of %d jobs ended", stop, got, ended.Load(), begun.Load())
		}
	}
}
