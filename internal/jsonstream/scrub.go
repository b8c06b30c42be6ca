package jsonstream

import (
	"bytes"
	"iter"
	"strconv"
)

// Scrub makes valid JSON fit to keep in a bundle. The value of every member
// for which private returns true becomes null, and a number that no double can
// hold becomes a string. Data that needs neither is returned as it is.
func Scrub(data []byte, private func(key []byte) bool) []byte {
	return rewrite(data, private, overflows)
}

// QuoteRounded makes a string of each integer that a checksum would round, such as a 64-bit id.
func QuoteRounded(data []byte) []byte {
	return rewrite(data, func([]byte) bool { return false }, rounds)
}

// Strings yields the strings of valid JSON that are not keys, with their quotes.
func Strings(data []byte) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		for i := 0; i < len(data); {
			if data[i] != '"' {
				i++
				continue
			}
			end := stringEnd(data, i+1)
			if end < 0 {
				return
			}
			if _, isKey := afterColon(data, end); !isKey && !yield(data[i:end]) {
				return
			}
			i = end
		}
	}
}

// afterColon returns the offset after a colon, if that is the next thing from offset i on.
func afterColon(data []byte, i int) (int, bool) {
	for i < len(data) && data[i] <= ' ' {
		i++
	}
	return i + 1, i < len(data) && data[i] == ':'
}

func overflows(number []byte) bool {
	if len(number) <= 300 && !bytes.ContainsAny(number, "eE") {
		return false
	}
	_, err := strconv.ParseFloat(string(number), 64)
	return err != nil
}

func rounds(number []byte) bool {
	const safeDigits = 15
	if len(number) <= safeDigits || bytes.ContainsAny(number, ".eE") {
		return false
	}
	value, _ := strconv.ParseFloat(string(number), 64) // One that overflows differs too.
	return strconv.FormatFloat(value, 'f', -1, 64) != string(number)
}

// rewrite nulls the values of private keys and quotes the chosen numbers. It runs on every
// message of an import, and scans the bytes itself because jsontext takes over twice as long.
func rewrite(data []byte, private, quoted func([]byte) bool) []byte {
	var out []byte
	copied := 0
	replace := func(from, to int, with string) {
		out = append(append(out, data[copied:from]...), with...)
		copied = to
	}
	for i := 0; i < len(data); {
		start := i
		switch {
		case data[i] == '"':
			i = stringEnd(data, i+1)
			if i < 0 {
				return data
			}
			if from, isKey := afterColon(data, i); isKey && private(data[start+1:i-1]) {
				if n, err := measure(data[from:]); err == nil {
					i = from + n
					replace(from, i, "null")
				}
			}
		case data[i] == '-' || data[i] >= '0' && data[i] <= '9':
			for i < len(data) && isLiteral(data[i]) {
				i++
			}
			if number := data[start:i]; quoted(number) {
				replace(start, i, `"`+string(number)+`"`)
			}
		default:
			i++
		}
	}
	if out == nil {
		return data
	}
	return append(out, data[copied:]...)
}
