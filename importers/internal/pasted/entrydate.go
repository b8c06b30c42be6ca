package pasted

import (
	"fmt"
	"strings"
	"time"
	"unicode"

	"github.com/pam/pam/importers/internal/source"
	"github.com/pam/pam/internal/text/lazy"
	"github.com/pam/pam/internal/times"
)

// A date is as precise as the list gave it. Its zero value is unknown.
type date struct {
	text             string
	year, month, day int
	// open marks 03/04/2026, read for now as day first.
	open bool
}

var (
	isoDate     = lazy.Compile(`^(\d{4})(?:[-/.年] ?(\d\d?|[Xx?]{2})(?:[-/.月] ?(\d\d?|[Xx?]{2}))?)?[日月]?(?:[T ]\d\d:\d\d.*)?$`)
	numericDate = lazy.Compile(`^(\d\d?)([./-])(\d\d?)[./-](\d{4})$`)
	unknownDate = lazy.Compile(`(?i)^(?:(?:date |datum )?(?:unknown|unbekannt|not (?:available|known|recorded|specified|` +
		`provided))(?: date)?|no date|undated|n/a|\?+|yyyy-mm-dd|desconocid[oa]|inconnue?)$`)
)

// parseDate reports whether text is a date, or says that the date is unknown.
func parseDate(text string) (date, bool) {
	text = strings.TrimSpace(text)

	d := date{text: text}
	if unknownDate.MatchString(text) {
		return date{}, true
	} else if match := isoDate.FindStringSubmatch(text); match != nil {
		d.year, d.month, d.day = times.Number(match[1]), times.Number(match[2]), times.Number(match[3])
	} else if match := numericDate.FindStringSubmatch(text); match != nil {
		d.day, d.month, d.year, d.open = times.Number(match[1]), times.Number(match[3]), times.Number(match[4]), match[2] != "."
	} else {
		for word := range strings.FieldsFuncSeq(text, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }) {
			digits := strings.TrimRight(word, "stndrh")
			switch month, named := times.MonthNumber(word); {
			case named && d.month == 0:
				d.month = int(month)
			case len(word) == 4 && times.Number(word) > 0 && d.year == 0:
				d.year = times.Number(word)
			case len(digits) <= 2 && times.Number(digits) > 0 && d.day == 0:
				d.day = times.Number(digits)
			case word != "de" && word != "of":
				return d, false
			}
		}
		if d.month == 0 {
			return d, false
		}
	}
	return d, d.year >= 1900 && d.year <= 2200
}

// time returns the start of the day, month or year; or zero if there is no such day.
func (d date) time(order string) time.Time {
	if d.open && d.day <= 12 && (order == "mdy" || d.month > 12) {
		d.day, d.month = d.month, d.day
	}
	t := time.Date(d.year, time.Month(max(d.month, 1)), max(d.day, 1), 0, 0, 0, 0, time.UTC)
	if d.year == 0 || d.month > 12 || t.Day() != max(d.day, 1) {
		return time.Time{}
	}
	return t
}

// dateOrder settles day and month from the whole list, unless the person has.
func (l *list) dateOrder(path, given string) (string, error) {
	var unclear *entry
	var dayFirst, monthFirst bool
	for _, e := range l.entries {
		switch d := e.date; {
		case given != "" || !d.open || d.day == d.month:
		case d.day > 12:
			dayFirst = true
		case d.month > 12:
			monthFirst = true
		case unclear == nil:
			unclear = e
		}
	}
	switch {
	case dayFirst && !monthFirst:
		return "dmy", nil
	case monthFirst && !dayFirst:
		return "mdy", nil
	case unclear != nil:
		return "", &source.AmbiguityError{
			Setting: source.DateOrderSetting,
			Cause:   fmt.Sprintf("%s:%d: the date %q may have its day or its month first", path, unclear.line, unclear.date.text),
		}
	}
	return given, nil
}
