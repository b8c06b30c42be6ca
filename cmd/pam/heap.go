package main

import (
	"math"
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

// A heapPlan says how much garbage a command may leave uncollected.
type heapPlan struct {
	// budget is the bytes that the heap should stay within, for as long as no more than mostLive are in use.
	budget   int64
	mostLive uint64
	// growth is the percentage by which it may grow between collections below that.
	growth int
}

const (
	usualGrowth = 100
	// tightGrowth is for a heap whose live data has outgrown its budget. A decoded store alone takes three times its size.
	tightGrowth = 20
)

func heapPlanFor(command string) heapPlan {
	switch command {
	case "import":
		return heapPlan{budget: 165 << 20, mostLive: 130 << 20, growth: usualGrowth}
	case "mcp", "open":
		// A server has more of the program's own pages in memory, and each of its writes leaves a whole store as garbage.
		return heapPlan{budget: 150 << 20, mostLive: 130 << 20, growth: 400}
	}
	return heapPlan{budget: 300 << 20, mostLive: 230 << 20, growth: usualGrowth}
}

// keepHeapSmall has the collector work harder rather than let the heap double past a budget.
// Once the live data nearly fills that, a fixed limit would have it run without pause, so the heap may grow in small steps.
func keepHeapSmall(plan heapPlan) {
	if os.Getenv("GOMEMLIMIT") != "" || os.Getenv("GOGC") != "" {
		return
	}
	debug.SetMemoryLimit(plan.budget)
	debug.SetGCPercent(plan.growth)
	liftLimitWhenFull(plan)
}

// liftLimitWhenFull runs again after each collection, so an idle server is never woken.
func liftLimitWhenFull(plan heapPlan) {
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	if live[0].Value.Uint64() <= plan.mostLive {
		runtime.AddCleanup(new(*byte), liftLimitWhenFull, plan)
		return
	}
	debug.SetGCPercent(tightGrowth)
	debug.SetMemoryLimit(math.MaxInt64)
}
