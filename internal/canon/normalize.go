// Package canon computes the canonical forms that PAM hashes: normalised text
// for a content hash, and RFC 8785 JSON for the integrity checksum.
package canon

import (
	"cmp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"github.com/pam/pam/internal/text/runetable"
)

// Normalize applies Appendix C of the specification. That appendix is Python,
// so each step gives Python's answer, also where Go's usual one differs.
func Normalize(text string) string {
	var room [256]byte
	return string(AppendNormalized(room[:0], text))
}

// AppendNormalized is [Normalize] for a caller that has room for the result.
// Composing neither makes nor takes white space, so it can come last, and most texts need none.
func AppendNormalized(out []byte, text string) []byte {
	if lowersSpecially(text) {
		text = Lower(text)
	}
	start, composed := len(out), true
	for text != "" {
		out, text = appendASCII(out, start, text)
		r, size := utf8.DecodeRuneInString(text)
		if size == 0 {
			break
		}
		text = text[size:]
		if normal := normalRunes.Of(r); normal.lower == ' ' {
			out, _ = appendASCII(out, start, " ")
		} else {
			out = utf8.AppendRune(out, normal.lower)
			composed = composed && normal.staysComposed
		}
	}
	if len(out) > start && out[len(out)-1] == ' ' {
		out = out[:len(out)-1]
	}
	if !composed {
		out = append(out[:start], NFC(string(out[start:]))...)
	}
	return out
}

// A normalRune is a character in lower case, or a space for white space.
type normalRune struct {
	lower         rune
	staysComposed bool
}

func normalOf(r rune) normalRune {
	if isSpace(r) {
		return normalRune{' ', true}
	}
	return normalRune{unicode.ToLower(r), StaysComposed(unicode.ToLower(r))}
}

var normalRunes = runetable.New(normalOf)

var normalASCII = func() (table [utf8.RuneSelf]byte) {
	for c := range rune(utf8.RuneSelf) {
		table[c] = byte(normalOf(c).lower)
	}
	return table
}()

// appendASCII normalises the ASCII that begins a text, and returns the rest. What is normalised so far is out[start:].
func appendASCII(out []byte, start int, text string) (_ []byte, rest string) {
	last, end, i := byte(' '), len(out), 0
	if end > start {
		last = out[end-1]
	}
	out = slices.Grow(out, len(text))[:end+len(text)]
	for ; i < len(text) && text[i] < utf8.RuneSelf; i++ {
		// One test for two spaces is seldom true, and so is far quicker than a test for each.
		if c := normalASCII[text[i]]; (c^' ')|(last^' ') != 0 {
			out[end], last = c, c
			end++
		}
	}
	return out[:end], text[i:]
}

// StaysComposed reports whether [NFC] leaves a character as it is, and joins it to none before it.
func StaysComposed(r rune) bool {
	character := string(r)
	return norm.NFC.PropertiesString(character).BoundaryBefore() && norm.NFC.IsNormalString(character)
}

// Trim is the first step of the specification, which [Normalize] gets by splitting into words.
func Trim(text string) string { return strings.TrimFunc(text, isSpace) }

// isSpace adds the four separators that Python counts as white space.
func isSpace(r rune) bool {
	return unicode.IsSpace(r) || r >= 0x1c && r <= 0x1f
}

// Lower is Unicode's full lower-casing. strings.ToLower lacks its two special
// cases, and x/text/cases loses the final sigma at the edges of its buffer.
func Lower(text string) string {
	if !lowersSpecially(text) {
		return strings.ToLower(text)
	}
	var out strings.Builder
	for i, r := range text {
		switch {
		case r == 'İ':
			out.WriteString("i\u0307")
		case r == 'Σ' && endsCased(text[:i]) && !startsCased(text[i+len("Σ"):]):
			out.WriteRune('ς')
		default:
			out.WriteRune(unicode.ToLower(r))
		}
	}
	return out.String()
}

func lowersSpecially(text string) bool {
	return strings.Contains(text, "Σ") || strings.Contains(text, "İ")
}

func endsCased(text string) bool {
	r, _ := utf8.DecodeLastRuneInString(strings.TrimRightFunc(text, isCaseIgnorable))
	return isCased(r)
}

func startsCased(text string) bool {
	r, _ := utf8.DecodeRuneInString(strings.TrimLeftFunc(text, isCaseIgnorable))
	return isCased(r)
}

func isCased(r rune) bool {
	return unicode.In(r, unicode.Lu, unicode.Ll, unicode.Lt, unicode.Other_Lowercase, unicode.Other_Uppercase)
}

// midWord holds the Word_Break classes MidLetter, MidNumLet and Single_Quote.
const midWord = "'.:\u00b7\u0387\u055f\u05f4\u2018\u2019\u2024\u2027\ufe13\ufe52\ufe55\uff07\uff0e\uff1a"

func isCaseIgnorable(r rune) bool {
	return unicode.In(r, unicode.Mn, unicode.Me, unicode.Cf, unicode.Lm, unicode.Sk) || strings.ContainsRune(midWord, r)
}

// NFC is Normalization Form C without x/text's stream-safe limit, which
// inserts U+034F after 30 non-starters. A row of Korean "ㅠ" is enough for that.
func NFC(text string) string {
	composed := norm.NFC.String(text)
	if !strings.Contains(composed, norm.GraphemeJoiner) {
		return composed
	}
	return compose(decompose(text))
}

type classedRune struct {
	r     rune
	class uint8
}

// decompose returns the canonical decomposition in canonical order.
func decompose(text string) []classedRune {
	var runes []classedRune
	for _, whole := range text {
		for _, r := range norm.NFD.String(string(whole)) {
			runes = append(runes, classedRune{r, norm.NFD.PropertiesString(string(r)).CCC()})
		}
	}
	for start := 0; start < len(runes); start++ {
		end := start
		for end < len(runes) && runes[end].class != 0 {
			end++
		}
		slices.SortStableFunc(runes[start:end], func(a, b classedRune) int { return cmp.Compare(a.class, b.class) })
		start = end
	}
	return runes
}

func compose(runes []classedRune) string {
	out := make([]rune, 0, len(runes))
	starter, lastClass := -1, uint8(0)
	for _, next := range runes {
		if starter >= 0 && (starter == len(out)-1 || lastClass < next.class) {
			if pair := []rune(norm.NFC.String(string([]rune{out[starter], next.r}))); len(pair) == 1 {
				out[starter] = pair[0]
				continue
			}
		}
		if next.class == 0 {
			starter = len(out)
		}
		out = append(out, next.r)
		lastClass = next.class
	}
	return string(out)
}
