package times

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/pam/pam/internal/text/lazy"
)

var (
	// A clock has units, colons or full stops. One with stops follows the date, which may have them too.
	clockForms = []*lazy.Regexp{
		lazy.Compile(`\b(\d{1,2}):(\d\d)(?::(\d\d))?\b`),
		lazy.Compile(`\b(\d{1,2}) ?(?:h|시|時|时|นาฬิกา|ໂມງ) ?(\d{1,2})(?: ?(?:min|분|分|นาที|ນາທີ))?` +
			`(?: ?(\d{1,2}) ?(?:s|초|秒|วินาที|ວິນາທີ))?`),
		lazy.Compile(`\d{4}.*[^\d.](\d{1,2})\.(\d\d)(?:\.(\d\d))?\b`),
	}
	// Greenwich is translated, and Persian puts it after the offset.
	labelledOffset = lazy.Compile(`(?:GMT|UTC|Гринуич|غرينتش|ጂ ኤም ቲ|ម៉ោងសកល|ജിഎംടി|ග්රිමවේ|گرینویچ)\]?` +
		`(?: ?([+-]\d{1,2}(?:[:.]?\d\d)?)\b)?|([+-]\d{1,2}(?::\d\d)?) گرینویچ|(?: |\pL{3})([+-]\d\d(?::?\d\d)?|\+\d)$`)
)

// Stamp reads a date with a time of day, as a program writes it for any locale. It returns
// the zone apart, as a label such as CEST or an offset such as +05:30, or "" if there is none.
// What it does not wholly understand gives the zero value.
func Stamp(text string) (s Spelled, zone string) {
	const longest = 250
	if len(text) > longest {
		return Spelled{}, ""
	}
	text, zone = cutOffset(normalise(text))
	for _, form := range clockForms {
		at := form.FindStringSubmatchIndex(text)
		if at == nil {
			continue
		}
		second := 0
		if at[6] >= 0 {
			second = Number(text[at[6]:at[7]])
		}
		date, period, label := cutClockWords(text[:at[2]] + " " + text[at[1]:])
		clock, ok := timeOfDay(Number(text[at[2]:at[3]]), Number(text[at[4]:at[5]]), second, period)
		if !ok || label != "" && zone != "" || !fullYear.MatchString(date) {
			break
		}
		return fromDate(date, clock), zone + label
	}
	return Spelled{}, ""
}

var fullYear = lazy.Compile(`\d{4}`)

func cutOffset(text string) (rest, offset string) {
	found := labelledOffset.FindStringSubmatch(text)
	if found == nil {
		return text, ""
	}
	offset = strings.Replace(found[1]+found[2]+found[3], ".", ":", 1)
	if offset == "" {
		offset = "UTC"
	}
	return strings.Replace(text, found[0], " ", 1), offset
}

// cutClockWords takes the period of the day and the zone's label out of a date, and returns the rest in lower case.
func cutClockWords(text string) (date string, period dayPeriod, label string) {
	// Chinese and Japanese need no space after the day.
	text = strings.ReplaceAll(text, "日", "日 ")
	date = dateWord.ReplaceAllStringFunc(text, func(word string) string {
		lower := strings.ToLower(word)
		switch {
		case dayPeriods[lower] != 0 && period == 0:
			period = dayPeriods[lower]
		case label == "" && !slices.Contains(fillers, lower) && isLabel(word, text):
			label = word
		default:
			return lower
		}
		// An Arabic word for the period may be all that shows the language.
		if dayFirstSign.MatchString(word) {
			return "،"
		}
		return ""
	})
	return date, period, label
}

// isLabel reports whether a word of a text may name a zone: it is short, does not come first, and comes last or is in capitals.
func isLabel(word, text string) bool {
	first, _ := utf8.DecodeRuneInString(word)
	if !unicode.IsLetter(first) || utf8.RuneCountInString(word) > 6 || strings.HasPrefix(text, word) {
		return false
	}
	isLast := strings.HasSuffix(strings.TrimRight(text, " )]"), word)
	inCapitals := unicode.IsUpper(first) && word == strings.ToUpper(word)
	if _, isMonth := MonthNumber(word); isMonth {
		return isLast && inCapitals
	}
	return isLast || inCapitals
}
