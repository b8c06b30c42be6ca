package bobo

import (
	"cmp"
	"math"
	"time"
)

const (
	// PromptFloor is the relevance under which a row is kept out of Bobo's prompt, and deleted by its weekly job.
	PromptFloor = 0.2
	// PromptRows is how many rows of a category the prompt takes.
	PromptRows = 5
	// Week is the time between two runs of the job.
	Week = 7 * day

	// leastConfidence is the lowest that the deployed table takes. A goal that has it lasts 26 days.
	leastConfidence = 0.5
	day             = 24 * time.Hour
)

var decayRates = map[string]float64{"top_of_mind": 0.05, "personal_context": 0.005, "brief_history": 0.002}

// DecayRate is how often a day the weekly job halves the relevance of a category's rows.
func DecayRate(category string) float64 { return cmp.Or(decayRates[category], 0.01) }

// Doomed reports whether the next two runs of the weekly job may delete an entry.
func (r Row) Doomed(now time.Time) bool {
	confidence, known := r.Float("confidence")
	mentioned := r.Time("last_mentioned")
	if !known || mentioned.IsZero() {
		return false
	}
	days := float64(now.Add(Week).Sub(mentioned) / day)
	return confidence*math.Pow(0.5, days*DecayRate(r.Text("category"))) < PromptFloor
}

// renewalTime is the time of day, in UTC, that tells an export's last_mentioned from a real mention.
// It is whole milliseconds, so that it survives JavaScript. Databases hold it, so it may not change.
const renewalTime = 731 * time.Millisecond

// renewal returns the last_mentioned that keeps an exported entry from the weekly job.
func renewal(now time.Time) time.Time { return now.Add(-renewalTime).Truncate(day).Add(renewalTime) }

// Renew dates an entry's last mention to the day of the export, as the weekly job deletes
// what has gone unmentioned. It reports whether it did: a row that is as recent needs none.
func Renew(row *Row, now time.Time) bool {
	if confidence, known := row.Float("confidence"); known && confidence < leastConfidence {
		row.SetFloat("confidence", leastConfidence)
	}
	if row.Time("last_mentioned").After(renewal(now)) {
		return false
	}
	row.SetTime("last_mentioned", renewal(now))
	return true
}

// saidAt returns a time column, or the zero time if it holds only a renewal.
func (r Row) saidAt(column string) time.Time {
	t := r.Time(column)
	if column == "last_mentioned" && t.Equal(renewal(t)) {
		return time.Time{}
	}
	return t
}
