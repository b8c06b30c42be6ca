package times

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
	_ "time/tzdata" // Windows and small containers have no zone database.

	"github.com/pam/pam/internal/text/lazy"
)

// A DateOrder says how to read a date such as 03/04/2026.
type DateOrder string

// These are the two orders.
const (
	DayFirst   DateOrder = "dmy"
	MonthFirst DateOrder = "mdy"
)

// Spelled is a time as it was written, which may leave open its zone and which
// number is the day. The zero value is no time.
type Spelled struct {
	// The two readings of the wall clock, held as UTC. An impossible one is zero.
	dayFirst, monthFirst time.Time
	zone                 *time.Location
}

var (
	plainNumber = lazy.Compile(`^\d+(?:[.,]\d+)?$`)
	compactDate = lazy.Compile(`^((?:19|20)\d\d)(\d\d)(\d\d)(?:t?(\d\d)(\d\d)(\d\d)(z|[+-][\d:]+)?)?$`)
	clockAtEnd  = lazy.Compile(`^(.*?)(?:t|\b)(\d{1,2})[:.h](\d\d)(?:[:.](\d\d)([.,]\d+)?)? ?(?:([ap])\.? ?m\.?|uhr)? ?` +
		`(z|utc|gmt|(?:utc|gmt)? ?[+-]\d[\d:]*)?$`)
	dateWord = lazy.Compile(`\d+|[\pL\pM]+`)
	// yearAtEitherEnd is a date such as 26-03-02.
	yearAtEitherEnd = lazy.Compile(`^\d\d-\d\d-\d\d\b`)
)

// Spell reads a date, with or without a time of day: ISO 8601, numbers in any
// order, a month's name, a spreadsheet's serial number or a Unix time. What it
// does not wholly understand gives the zero value.
func Spell(text string) Spelled {
	if t, err := time.Parse("2006-01-02T15:04:05", text); err == nil && isPlausible(t.Year()) {
		return Spelled{t, t, nil}
	}
	// An apostrophe or ="…" is how a spreadsheet is told to leave a value alone.
	text = strings.Trim(strings.ToLower(normalise(text)), `'="`)
	if m := compactDate.FindStringSubmatch(text); m != nil {
		text = fmt.Sprintf("%s-%s-%s %s:%s:%s%s", m[1], m[2], m[3], cmp.Or(m[4], "0"), cmp.Or(m[5], "00"), cmp.Or(m[6], "00"), m[7])
	}
	if plainNumber.MatchString(text) {
		return fromNumber(text)
	}
	if s := fromDate(text, 0); !s.IsZero() {
		return s
	}
	if m := clockAtEnd.FindStringSubmatch(text); m != nil {
		return fromDateAndClock(m)
	}
	return Spelled{}
}

func fromNumber(text string) Spelled {
	const unixEpochSerial, lastSerial = 25569, 73050 // 1970 and 2099
	value, _ := strconv.ParseFloat(strings.Replace(text, ",", ".", 1), 64)
	switch {
	case value > unixEpochSerial && value <= lastSerial:
		t := time.Unix(int64(math.Round((value-unixEpochSerial)*86400)), 0).UTC()
		return Spelled{t, t, nil}
	case value >= 1e8:
		return Spelled{Unix(value), Unix(value), time.UTC}
	}
	return Spelled{}
}

// fromDateAndClock reads a match of clockAtEnd.
func fromDateAndClock(m []string) Spelled {
	hour, minute, second := Number(m[2]), Number(m[3]), Number(m[4])
	fraction, half, zone := m[5], m[6], strings.ReplaceAll(m[7], " ", "")
	clock, ok := timeOfDay(hour, minute, second, dayPeriods[half+"m"])
	if !ok {
		return Spelled{}
	}
	if fraction != "" {
		clock += time.Duration(Number((fraction + "00000000")[1:10]))
	}
	s := fromDate(m[1], clock)
	if strings.ContainsAny(zone, "+-") {
		var err error
		if s.zone, err = Zone(zone); err != nil {
			return Spelled{}
		}
	} else if zone != "" {
		s.zone = time.UTC
	}
	return s
}

func timeOfDay(hour, minute, second int, period dayPeriod) (time.Duration, bool) {
	if hour > 23 || minute > 59 || second > 59 || period == beforeNoon && hour > 12 {
		return 0, false
	}
	if period != 0 && hour <= 12 {
		// The hour is the first one from the period's start that a twelve-hour clock shows so.
		start := period.start()
		hour = (start + (hour+24-start)%12) % 24
	}
	return time.Duration(hour*3600+minute*60+second) * time.Second, true
}

func fromDate(text string, clock time.Duration) Spelled {
	if strings.Contains(text, ":") || yearAtEitherEnd.MatchString(text) {
		return Spelled{}
	}
	var numbers []string
	month, persian := 0, false
	for _, word := range dateWord.FindAllString(text, -1) {
		switch {
		case word[0] <= '9':
			numbers = append(numbers, commonEra(word, text))
		case slices.Contains(fillers, word):
		case month != 0:
			return Spelled{}
		case slices.Contains(persianMonths, word):
			month = slices.Index(persianMonths, word) + 1
			persian = true
		default:
			month = int(monthIn(word, text))
			if month == 0 {
				return Spelled{}
			}
		}
	}
	var t time.Time
	switch {
	case persian && len(numbers) == 2:
		t = fromPersian(Number(numbers[1]), month, Number(numbers[0]), clock)
	case month != 0 && len(numbers) == 2 && len(numbers[0]) == 4:
		t = wallClock(numbers[0], month, Number(numbers[1]), clock)
	case month != 0 && len(numbers) == 2:
		t = wallClock(numbers[1], month, Number(numbers[0]), clock)
	case month != 0 || len(numbers) != 3:
	case len(numbers[0]) == 4:
		t = wallClock(numbers[0], Number(numbers[1]), Number(numbers[2]), clock)
	case dayFirstSign.MatchString(text):
		t = wallClock(numbers[2], Number(numbers[1]), Number(numbers[0]), clock)
	default:
		first, second := Number(numbers[0]), Number(numbers[1])
		return Spelled{wallClock(numbers[2], second, first, clock), wallClock(numbers[2], first, second, clock), nil}
	}
	return Spelled{t, t, nil}
}

// wallClock returns the zero time for a day that the calendar lacks.
func wallClock(yearDigits string, month, day int, clock time.Duration) time.Time {
	year := Number(yearDigits)
	switch {
	case len(yearDigits) == 2 && year < 70:
		year += 2000
	case len(yearDigits) == 2:
		year += 1900
	}
	t := time.Date(year, time.Month(month), day, 0, 0, 0, 0, time.UTC)
	if !isPlausible(year) || int(t.Month()) != month || t.Day() != day {
		return time.Time{}
	}
	return t.Add(clock)
}

// isPlausible leaves room for any zone to move a time within four-digit years.
func isPlausible(year int) bool { return year >= 1900 && year <= 9998 }

// IsZero reports whether the text was no time.
func (s Spelled) IsZero() bool { return s.dayFirst.IsZero() && s.monthFirst.IsZero() }

// IsOpen reports whether the order of day and month makes a difference.
func (s Spelled) IsOpen() bool { return !s.In(DayFirst, nil).Equal(s.In(MonthFirst, nil)) }

// HasZone reports whether the text named its zone.
func (s Spelled) HasZone() bool { return s.zone != nil }

// In returns the instant. Order and zone apply only where the text leaves them
// open, and a nil zone is UTC.
func (s Spelled) In(order DateOrder, zone *time.Location) time.Time {
	t := First(s.monthFirst, s.dayFirst)
	if order == DayFirst {
		t = First(s.dayFirst, s.monthFirst)
	}
	if t.IsZero() {
		return t
	}
	zone = cmp.Or(s.zone, zone, time.UTC)
	return time.Date(t.Year(), t.Month(), t.Day(), t.Hour(), t.Minute(), t.Second(), t.Nanosecond(), zone).UTC()
}

// An OrderSurvey settles the order of day and month from all the dates of a
// file. The zero value is ready for use.
type OrderSurvey struct {
	// The first date of each kind, with its place.
	onlyDayFirst, onlyMonthFirst, open string
}

// Add takes account of s, which is text as read by [Spell].
func (o *OrderSurvey) Add(line int, text string, s Spelled) {
	const day = "2 January 2006"
	switch {
	case s.dayFirst.Equal(s.monthFirst):
	case s.monthFirst.IsZero():
		if o.onlyDayFirst == "" {
			o.onlyDayFirst = fmt.Sprintf("%q on line %d", text, line)
		}
	case s.dayFirst.IsZero():
		if o.onlyMonthFirst == "" {
			o.onlyMonthFirst = fmt.Sprintf("%q on line %d", text, line)
		}
	case o.open == "":
		o.open = fmt.Sprintf("%q on line %d may be %s or %s", text, line, s.dayFirst.Format(day), s.monthFirst.Format(day))
	}
}

// Order returns the order that the dates prove, or else fallback. If that is
// empty and the order matters, the error names a date and its two readings.
func (o *OrderSurvey) Order(fallback DateOrder) (DateOrder, error) {
	switch {
	case o.onlyDayFirst != "" && o.onlyMonthFirst == "":
		return DayFirst, nil
	case o.onlyMonthFirst != "" && o.onlyDayFirst == "":
		return MonthFirst, nil
	case fallback != "" || o.open == "":
		return fallback, nil
	case o.onlyDayFirst != "":
		return "", fmt.Errorf("%s, and the file has both orders: %s and %s", o.open, o.onlyDayFirst, o.onlyMonthFirst)
	}
	return "", fmt.Errorf("%s, and no other date in the file settles it", o.open)
}

var zoneOffset = lazy.Compile(`^(?i:UTC|GMT)?([+-])(\d{1,2})(?::?([0-5]\d))?$`)

// Zone reads the name of a place's zone, such as Europe/Oslo, or an offset, such as +05:30.
func Zone(name string) (*time.Location, error) {
	if match := zoneOffset.FindStringSubmatch(name); match != nil {
		hours, _ := strconv.Atoi(match[1] + match[2])
		minutes, _ := strconv.Atoi(match[1] + match[3])
		if hours >= -14 && hours <= 14 {
			return time.FixedZone(name, hours*3600+minutes*60), nil
		}
	}
	zone, err := time.LoadLocation(name)
	if err != nil || name == "" {
		return nil, fmt.Errorf("%q is no time zone", name)
	}
	return zone, nil
}
