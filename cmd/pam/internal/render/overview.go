package render

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/pam/pam/internal/conversation/transcript"
	"github.com/pam/pam/internal/query/inspect"
	"github.com/pam/pam/internal/text/plain"
)

// The overview leaves two rows of an 80x24 screen for a hint and the prompt.
const screenWidth, overviewRows = 80, 22

// An Overview is a bundle at a glance.
type Overview struct {
	Bundle string `json:"bundle"`
	// PreviewOf names the sources of an export that is not a bundle.
	PreviewOf []string          `json:"preview_of,omitempty"`
	Signature inspect.Signature `json:"signature"`
	*inspect.Overview
}

// Print fits the overview on one screen.
func (r Overview) Print(out *Sheet) {
	private := plain.Aside(r.Private, plain.Number(r.Private)+" private")
	holds := plain.Count(r.Memories, "memory") + private + ", " + plain.Count(r.Conversations, "conversation")
	if r.Messages > 0 {
		holds += ", " + plain.Count(r.Messages, "message")
	}
	if r.Incremental {
		holds = "only changes: " + holds
	}
	dates := plain.Join(" to ", slices.Compact([]string{transcript.Day(r.First), transcript.Day(r.Last)})...)
	dates = cmp.Or(dates, "unknown") + plain.Aside(r.Undated.Total(), plain.Number(r.Undated.Total())+" undated")
	field := func(label string, how style, value string) {
		out.line(faint.of(padded(label, labelWidth)), how.of(clipped(value, screenWidth-labelWidth)))
	}
	field("Owner", unstyled, r.Owner)
	how, state, detail := r.signatureLines()
	field("Signature", how, state)
	used := 4
	if detail != "" {
		field("", unstyled, detail)
		used++
	}
	field("Holds", unstyled, holds)
	if r.Total() == 0 {
		return
	}
	field("Dates", unstyled, dates)
	out.blank()
	used += 1 + r.printCounts(out)
	if len(r.Activity) > 0 {
		out.blank()
		printActivity(out, r.Activity, overviewRows-used-1)
	}
}

func (r Overview) signatureLines() (how style, state, detail string) {
	switch s := r.Signature; {
	case r.PreviewOf != nil:
		return unstyled, "unsigned: a preview of an export from " + plain.List(r.PreviewOf), ""
	case s.State == inspect.Broken:
		return alarming, `BROKEN ("pam verify" says more)`, s.Problems[0]
	case s.State == inspect.Unchecked:
		return alarming, `could not be checked ("pam verify" says more)`, s.Problems[0]
	case s.State == inspect.Valid && s.Files > 0:
		return unstyled, "valid for every file; anyone can sign, so check whose key this is:", s.Signer
	case s.State == inspect.Valid:
		return unstyled, "valid for the memories only; anyone can sign, so check the key:", s.Signer
	}
	return unstyled, "unsigned", ""
}

// printCounts sets three tables side by side, and returns how many rows they took.
func (r Overview) printCounts(out *Sheet) int {
	const mostRows = 10
	row := func(name string, nameWidth int, figures string) string {
		return padded(clipped(name, nameWidth), nameWidth) + figures
	}
	platforms := []string{row("PLATFORM", 10, " MEMORIES CONVERSATIONS")}
	for _, p := range withRest(r.Platforms, mostRows, func(sum, p inspect.Platform, name string) inspect.Platform {
		return inspect.Platform{Name: name, Tally: sum.Plus(p.Tally)}
	}) {
		platforms = append(platforms,
			row(cmp.Or(p.Name, "unknown"), 10, fmt.Sprintf("%9s%14s", plain.Number(p.Memories), plain.Number(p.Conversations))))
	}
	column := func(heading string, nameWidth int, counts []inspect.Count) (rows []string) {
		for _, c := range withRest(counts, mostRows, func(sum, c inspect.Count, name string) inspect.Count {
			return inspect.Count{Name: name, Memories: sum.Memories + c.Memories}
		}) {
			rows = append(rows, row(c.Name, nameWidth, fmt.Sprintf("%7s", plain.Number(c.Memories))))
		}
		if rows == nil {
			return nil
		}
		return append([]string{heading}, rows...)
	}
	types, statuses := column("TYPE", 14, r.Types), column("STATUS", 11, r.Statuses)
	rows := max(len(platforms), len(types), len(statuses))
	for i := range rows {
		cell := func(column []string, width int) string {
			if i >= len(column) {
				return padded("", width)
			}
			return padded(column[i], width)
		}
		how := unstyled
		if i == 0 {
			how = faint
		}
		out.line(how.of(cell(platforms, 37) + cell(types, 25) + cell(statuses, 0)))
	}
	return rows
}

// withRest returns at most limit rows, of which the last may sum up several.
func withRest[Row any](rows []Row, limit int, add func(sum, row Row, name string) Row) []Row {
	if len(rows) <= limit {
		return rows
	}
	var sum Row
	for _, row := range rows[limit-1:] {
		sum = add(sum, row, plain.Count(len(rows)-limit+1, "other"))
	}
	return append(rows[:limit-1:limit-1], sum)
}

// A chart has a bar for each step of months from first, which counts from January of the year 0.
type chart struct {
	first, step int
	bars        []int
}

// newChart takes the shortest step at which all months fit a width. Steps keep to the calendar.
func newChart(months []inspect.Month, width int) chart {
	number := func(m inspect.Month) int { return m.Year*12 + int(m.Month) - 1 }
	first, last := number(months[0]), number(months[len(months)-1])
	var c chart
	for _, c.step = range []int{1, 2, 3, 6, 12, 24, 60, 120, 600, 2400} {
		if last/c.step-first/c.step < width {
			break
		}
	}
	c.first = first - first%c.step
	c.bars = make([]int, (last-c.first)/c.step+1)
	for _, m := range months {
		c.bars[(number(m)-c.first)/c.step] += m.Total()
	}
	return c
}

// printActivity draws a chart in at most so many rows, its caption and axis included.
func printActivity(out *Sheet, months []inspect.Month, rows int) {
	const margin, tallest, widestBar = 8, 5, 4
	c := newChart(months, screenWidth-margin)
	height, barWidth, peak := min(rows-2, tallest), min((screenWidth-margin)/len(c.bars), widestBar), slices.Max(c.bars)
	out.line(faint.of("ACTIVITY    new conversations and memories per " + c.unit()))
	levels := []rune(" ▁▂▃▄▅▆▇█")
	for row := height - 1; row >= 0; row-- {
		scale := ""
		if row == height-1 {
			scale = plain.Number(peak)
		}
		var bars strings.Builder
		for _, n := range c.bars {
			eighths := (n*height*8 + peak - 1) / peak // Rounded up, so that a single one shows.
			bars.WriteString(padded(strings.Repeat(string(levels[min(max(eighths-8*row, 0), 8)]), max(barWidth-1, 1)), barWidth))
		}
		out.line(faint.of(fmt.Sprintf("%*s │", margin-2, scale)), unstyled.of(bars.String()))
	}
	out.line(faint.of(padded("", margin) + c.axis(barWidth, screenWidth-margin)))
}

func (c chart) unit() string {
	switch {
	case c.step == 1:
		return "month"
	case c.step == 12:
		return "year"
	case c.step < 12:
		return plain.Count(c.step, "month")
	}
	return plain.Count(c.step/12, "year")
}

// axis labels the bars that there is room for: by month within two years, and beyond that each January.
func (c chart) axis(barWidth, width int) (axis string) {
	byMonth := len(c.bars)*c.step <= 24
	for i := range c.bars {
		year, month := (c.first+i*c.step)/12, time.Month((c.first+i*c.step)%12+1)
		label := fmt.Sprint(year)
		if byMonth {
			label = month.String()[:3] + " " + label
		} else if month != time.January {
			continue
		}
		if at := i * barWidth; (axis == "" || at > len(axis)) && at+len(label) <= width {
			axis = padded(axis, at) + label
		}
	}
	return axis
}
