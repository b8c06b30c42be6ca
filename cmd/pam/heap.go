package main

import (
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
	// slack is the percentage by which the heap may exceed the most that was ever live, once the data has outgrown the budget.
	slack uint64
}

const (
	// usualGrowth is the percentage by which the heap may grow between collections, within its budget.
	usualGrowth = 100
	// usualBudget is also the least for any heap whose live data has outgrown its plan.
	usualBudget = 345 << 20
	// leastRoom is how far a small heap may grow all the same. Collecting it sooner takes a fifth of some imports' time.
	leastRoom = 40 << 20
	// runtimeBytes is ample for stacks and the tables of spans.
	runtimeBytes = 16 << 20
)

func heapPlanFor(command string) heapPlan {
	plan := heapPlan{budget: usualBudget, mostLive: 200 << 20, slack: 15}
	switch command {
	case "import":
		plan.budget, plan.mostLive = 165<<20, 130<<20
	case "merge", "diff":
		// They hold less for each store than an edit does, and would spend much of their time collecting.
		plan.slack = 35
	case "validate", "verify":
		// Most of their heap is the store's text, which costs a collection nothing.
		plan.budget = 250 << 20
	case "mcp", "open":
		// A server has more of the program's own pages in memory, and each of its writes leaves a whole store as garbage.
		plan.budget, plan.mostLive = 150<<20, 130<<20
	}
	return plan
}

// keepHeapSmall has the collector work harder rather than let the heap double past a budget.
func keepHeapSmall(plan heapPlan) {
	if os.Getenv("GOMEMLIMIT") != "" || os.Getenv("GOGC") != "" {
		return
	}
	debug.SetMemoryLimit(plan.budget)
	plan.stayWithinBudget()
}

// stayWithinBudget runs again after each collection, so an idle server is never woken.
// It gives up a limit that the live data nearly fills, which would have the collector run without pause.
func (plan heapPlan) stayWithinBudget() {
	const leastHeap = 4 << 20 // The runtime counts growth from no less.
	live := max(liveBytes(), leastHeap)
	if live > plan.mostLive {
		plan.stayNearPeak(0)
		return
	}
	debug.SetGCPercent(int(max(usualGrowth, leastRoom*100/live)))
	runtime.AddCleanup(new(*byte), heapPlan.stayWithinBudget, plan)
}

// stayNearPeak lets the heap grow a little beyond the most that was ever live, since that room has been taken already.
// A decoded store alone takes three times its size, so doubling would be too much.
func (plan heapPlan) stayNearPeak(peak uint64) {
	live := max(liveBytes(), 1)
	peak = max(peak, live)
	goal := max(peak+peak*plan.slack/100, usualBudget)
	debug.SetGCPercent(int(min((goal-live)*100/live, 2*usualGrowth)))
	// The limit has free pages returned at once. It allows for what no collection can free, and so never presses on the live data.
	overhead := metric("/memory/classes/heap/unused:bytes") + metric("/memory/classes/metadata/other:bytes") + runtimeBytes
	debug.SetMemoryLimit(int64(goal + overhead))
	runtime.AddCleanup(new(*byte), plan.stayNearPeak, peak)
}

func liveBytes() uint64 { return metric("/gc/heap/live:bytes") }

func metric(name string) uint64 {
	sample := []metrics.Sample{{Name: name}}
	metrics.Read(sample)
	return sample[0].Value.Uint64()
}
