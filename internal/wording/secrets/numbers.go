package secrets

import (
	"strconv"
	"strings"
	"unicode"

	"github.com/pam/pam/internal/text/lazy"
)

var numberLabels = indexLabels("number")

// numberShapes need no label.
var numberShapes = []rule{
	{pattern: lazy.Compile(`\b(\d{3}-\d{2}-\d{4}|\d{3}\.\d{3}\.\d{3}-\d{2}|\d{3}-\d{3}-\d{3} \d{2}|756\.\d{4}\.\d{4}\.\d{2}|` +
		`\d\d[01]\d[0-3]\d-[1-4]\d{6}|[A-Z]{6}\d\d[A-EHLMPRST]\d\d[A-Z]\d{3}[A-Z]|[A-CEGHJ-PR-TW-Z]{2}(?: \d\d){3} [A-D])(?:$|[^\w-])`)},
	{pattern: lazy.Compile(`\b([XYZ\d]\d{7}-?[A-Z])\b`), confirm: isSpanishID},
	{pattern: lazy.Compile(`\b([1-8]\d{5}(?:19|20)\d\d[01]\d[0-3]\d{4}[\dXx])\b`), confirm: isChineseID},
}

var (
	ibanShape = lazy.Compile(`(?i)\b[a-z]{2}\d\d(?:[ -]?[a-z\d]){11,30}`)
	// labelledNumber matches groups of digits, with the capitals that many documents put among them.
	labelledNumber = lazy.Compile(`^["'“«「]?((?:[A-Z]{1,3}[ -])?[A-Za-z]{0,9}\d[A-Za-z\d]*` +
		`(?:[ ./-][A-Z]{0,4}\d[A-Z\d]*)*(?:[ -][A-DXK]\b)?)`)
	dateOrSum = lazy.Compile(`^(?:\d{4}[./-]\d\d?(?:[./-]\d\d?)?|(?:\d\d?[./-]){1,2}(?:\d\d|\d{4})|\d{4}[-/]\d{4}|\d+\.\d\d)$`)
)

// numbers returns the places of the bank account and identity numbers in a text without Markdown.
func numbers(text string) (found []span) {
	if countDigits(text) < 3 {
		return nil
	}
	for l, at := range numberLabels.in(fold(text)) {
		found = append(found, numbersAfter(text, l, at)...)
	}
	if !hasDigitRun(text, 6) && !hasDigitAfterCapital(text) {
		return found
	}
	for _, at := range ibanShape.FindAllStringIndex(text, -1) {
		if length := ibanLength(text[at[0]:at[1]]); length > 0 {
			found = append(found, span{at[0], at[0] + length})
		}
	}
	for _, shape := range numberShapes {
		for _, value := range shape.find(text) {
			if !isSerial(text, value) {
				found = append(found, value)
			}
		}
	}
	return found
}

func hasDigitAfterCapital(text string) bool {
	for i := 1; i < len(text); i++ {
		if isDigit(rune(text[i])) && text[i-1] >= 'A' && text[i-1] <= 'Z' {
			return true
		}
	}
	return false
}

// isSerial reports whether a number is an order's or the like, or part of a longer id.
func isSerial(text string, at span) bool {
	return strings.HasSuffix(text[:at.start], "-") || anyListed("serial", lastWords(text[:at.start], 3))
}

// number returns the bank account or identity number that begins at a place, or an empty span.
func (p place) number() span {
	match := labelledNumber.FindStringSubmatchIndex(p.rest)
	if match == nil || !p.direct() && len(p.between) > 1 || anyListed("serial", p.between) {
		return span{}
	}
	value, after := p.rest[match[2]:match[3]], strings.TrimLeft(p.rest[match[3]:], " ")
	digits := countDigits(value)
	long := digits >= 6 || digits >= 3 && len(value) >= 8 && value == strings.ToUpper(value) && mixed(value)
	isDate := dateOrSum.MatchString(value) && p.text != "sort code"
	if !long || isDate || listed("unit", firstWord(after)) || !p.direct() && digits < 8 {
		return span{}
	}
	return span{match[2], match[3]}
}

// numbersAfter returns the numbers that one label introduces, as in "sort code 20-00-00, account 55779911".
func numbersAfter(text string, l label, at span) (found []span) {
	further := func(p place) span {
		p.linked = p.linked || len(p.between) == 1 && listed("and", p.between[0])
		return p.number()
	}
	value, ok := valueAfter(text, l, at, place.number)
	for ok {
		found = append(found, value)
		value, ok = valueAfter(text, l, value, further)
		ok = ok && card.find(text[value.start:value.end]) == nil // A card's number is a secret instead.
	}
	return found
}

// ibanLength returns how much of a text is an IBAN by its checksum, or 0. Words may follow the number.
func ibanLength(text string) int {
	remainder := func(sum int, part string) int {
		for _, r := range strings.ToUpper(part) {
			if isDigit(r) {
				sum = (sum*10 + int(r-'0')) % 97
			} else if unicode.IsLetter(r) {
				sum = (sum*100 + int(r-'A') + 10) % 97
			}
		}
		return sum
	}
	for end := len(text); end >= 15; end = strings.LastIndexByte(text[:end], ' ') {
		iban := text[:end]
		// One hash in 97 would pass the checksum.
		isHash := strings.Trim(iban, "0123456789abcdef-") == "" && countDigits(iban[4:]) < len(iban[4:])
		if countDigits(iban) >= 10 && !isHash && remainder(remainder(0, iban[4:]), iban[:4]) == 1 {
			return end
		}
	}
	return 0
}

func isSpanishID(id string) bool {
	number, err := strconv.Atoi(strings.NewReplacer("X", "0", "Y", "1", "Z", "2").Replace(id[:8]))
	return err == nil && "TRWAGMYFPDXBNJZSQVHLCKE"[number%23] == id[len(id)-1]
}

func isChineseID(id string) bool {
	sum := 0
	for _, digit := range id[:17] {
		sum = (sum + int(digit-'0')) * 2 % 11
	}
	return "10X98765432"[sum] == strings.ToUpper(id)[17]
}

// HasNumber reports whether a text holds a bank account number, or that of an identity document or a taxpayer.
func HasNumber(text string) bool { return len(numbers(unstyle(text))) > 0 }

// Numbers returns those numbers.
func Numbers(text string) (values []string) {
	text = unstyle(text)
	for _, at := range numbers(text) {
		values = append(values, text[at.start:at.end])
	}
	return values
}

// MaskNumbers puts a mark in place of each such number.
func MaskNumbers(text, mark string) string {
	bare := unstyle(text)
	found := numbers(bare)
	for _, at := range found {
		found = append(found, occurrences(bare, bare[at.start:at.end])...)
	}
	return replace(text, found, mark)
}
