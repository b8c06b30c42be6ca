package schemas

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"
)

// A Timestamp is a date and time as it is spelled in a document. It stays text
// so that writing it back never changes a checksum. Empty means absent.
type Timestamp string

// NewTimestamp spells t in UTC with no decimals or exactly six: the two forms
// that other implementations write back unchanged. The zero time is absent.
func NewTimestamp(t time.Time) Timestamp {
	t = t.UTC()
	switch {
	case t.IsZero():
		return ""
	case t.Nanosecond() < int(time.Microsecond):
		return Timestamp(t.Format(time.RFC3339))
	}
	return Timestamp(t.Format("2006-01-02T15:04:05.000000Z"))
}

var errAbsentTime = errors.New(`"" is not a date and time`)

// Time returns the instant. Besides RFC 3339 it reads the common ISO 8601
// forms, and takes a time without a zone as UTC.
func (s Timestamp) Time() (time.Time, error) {
	if s == "" { // Most of a memory's are absent, and each layout that fails makes an error.
		return time.Time{}, errAbsentTime
	}
	if t, err := time.Parse(time.RFC3339, string(s)); err == nil {
		return t, nil
	}
	text := strings.Replace(strings.ToUpper(string(s)), " ", "T", 1)
	var leap time.Duration
	if len(text) >= 19 && text[16:19] == ":60" {
		text, leap = text[:17]+"59"+text[19:], time.Second
	}
	for _, layout := range []string{
		time.RFC3339, "2006-01-02T15:04:05Z0700", "2006-01-02T15:04:05Z07", "2006-01-02T15:04:05",
		"2006-01-02T15:04Z07:00", "2006-01-02T15:04", time.DateOnly,
	} {
		if t, err := time.Parse(layout, text); err == nil {
			return t.Add(leap), nil
		}
	}
	return time.Time{}, fmt.Errorf("%q is not a date and time", string(s))
}

// Compare orders two timestamps by instant, as time.Time.Compare does. An
// absent or unreadable one comes first.
func (s Timestamp) Compare(other Timestamp) int {
	if s == other {
		return 0
	}
	return s.orZero().Compare(other.orZero())
}

func (s Timestamp) orZero() time.Time {
	t, _ := s.Time()
	return t
}

// An Integer is a whole number, which JSON may also spell 5.0 or 5e0.
type Integer int64

// UnmarshalJSON implements json.Unmarshaler.
func (n *Integer) UnmarshalJSON(data []byte) error {
	if string(data) == "null" {
		return nil
	}
	value, err := strconv.ParseFloat(string(data), 64)
	if err != nil || value != math.Trunc(value) || math.Abs(value) > 1<<53 {
		return fmt.Errorf("%.40s is not a whole number within 2^53", data)
	}
	*n = Integer(value)
	return nil
}
