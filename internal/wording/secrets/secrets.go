// Package secrets notices passwords, keys and card numbers in text, and the numbers
// of bank accounts and identity documents. It goes by the value: a label alone is never enough.
package secrets

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/pam/pam/internal/text/lazy"
	"github.com/pam/pam/internal/text/sieve"
)

// HeldBack is the reason that is given for leaving out a text that holds a secret.
const HeldBack = "held back, as the text seems to hold a password, key or card number"

// Mark stands where a secret was removed.
const Mark = "[removed]"

// A span is a part of a text, in bytes.
type span struct{ start, end int }

// A rule's pattern captures a value in its first group, which confirm checks.
type rule struct {
	pattern *lazy.Regexp
	confirm func(value string) bool
	// clues spare the slow pattern: each match holds one of them.
	clues []string
}

func (r rule) find(text string) (found []span) {
	if r.clues != nil && !slices.ContainsFunc(r.clues, func(clue string) bool { return strings.Contains(text, clue) }) {
		return nil
	}
	for _, match := range r.pattern.FindAllStringSubmatchIndex(text, -1) {
		if r.confirm == nil || r.confirm(text[match[2]:match[3]]) {
			found = append(found, span{match[2], match[3]})
		}
	}
	return found
}

// formats are the secrets that need no label. Each must have clues.
var formats = []rule{
	{pattern: lazy.Compile(`(?s)(-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----\s*(?:\\n)?[\w+/]+(?:[\w+/]{16}|\r?\n|$|-Type:|: ).*?` +
		`(?:-----END [A-Z ]+-----|$))`), clues: []string{"PRIVATE KEY"}},
	{pattern: lazy.Compile(`\b((?:sk|xai|gsk|glpat|hf|npm|pplx|pypi|whsec|shpat|dop)[-_][A-Za-z0-9_-]{16,})`), confirm: hasKeyBody,
		clues: strings.Fields("sk- sk_ xai- xai_ glpat hf- hf_ npm- npm_ pplx- pypi- whsec_ shpat_ dop_")},
	{pattern: lazy.Compile(`\b((?:[sr]k_(?:live|test)_|gh[pousr]_|github_pat_|xox[abprs]-|AIza|GOCSPX-|AGE-SECRET-KEY-)[\w-]{10,})`),
		clues: strings.Fields("k_live_ k_test_ ghp_ gho_ ghu_ ghs_ ghr_ github_pat_ xox AIza GOCSPX- AGE-SECRET-KEY-")},
	{pattern: lazy.Compile(`\b((?:AKIA|ASIA)[A-Z0-9]{16}|SG\.[\w-]{20,}\.[\w-]{20,}|\d{8,10}:AA[\w-]{30,})\b`),
		clues: []string{"AKIA", "ASIA", "SG.", ":AA"}},
	{pattern: lazy.Compile(`\b(eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]{8,})`), clues: []string{"eyJ"}},
	{pattern: lazy.Compile(`(?i)\b(?:bearer|authorization: basic) ([\w.+/=~-]{15,}[\w=])`), confirm: madeUp,
		clues: []string{"earer ", "EARER ", ": Basic ", ": basic "}},
	{pattern: lazy.Compile(`(?:hooks\.slack\.com/services|discord\.com/api/webhooks)/([\w/-]{20,})`), clues: []string{"hooks"}},
	{pattern: lazy.Compile(`://[^\s:/@]*:([^\s/]+)@`), clues: []string{"://"}, confirm: func(value string) bool {
		return !refersToSecret.MatchString(value) && !listed("remark", value)
	}},
}

// mayHaveClue spares most texts a search for each clue of each format.
func mayHaveClue(text string) bool {
	for i := clueSieve.Next(text, 0); i >= 0; i = clueSieve.Next(text, i+1) {
		if slices.ContainsFunc(allClues, func(clue string) bool { return clue[0] == text[i] && strings.HasPrefix(text[i:], clue) }) {
			return true
		}
	}
	return false
}

var allClues, clueSieve = gatherClues()

func gatherClues() (clues []string, starts *sieve.Sieve) {
	for _, format := range formats {
		clues = append(clues, format.clues...)
	}
	starts = sieve.New(sieveWidth, len(clues))
	for _, clue := range clues {
		starts.Add(clue)
	}
	return clues, starts
}

// hasKeyBody tells a key from a package's name, whose parts are words and versions.
func hasKeyBody(key string) bool {
	return random(key) || slices.ContainsFunc(strings.FieldsFunc(key, unicode.IsPunct), func(part string) bool {
		return len(part) >= 16 && (part != strings.ToLower(part) || strings.ContainsFunc(part, isDigit))
	})
}

var (
	secretLabels = indexLabels("password", "passphrase", "key", "token", "pin", "code", "seed")
	card         = rule{confirm: passesLuhn, pattern: lazy.Compile(`(?:^|[^\w+./=-]|\pL[.=])` +
		`((?:2[2-7]|35|[4-6]\d)\d\d(?:[ .-]?\d{4}){3}|` +
		`3[47]\d\d[ -]?\d{6}[ -]?\d{5}|3[068]\d\d[ -]?\d{6}[ -]?\d{4}|4\d{12}|[456]\d{18})\b`)}
	// valueFirst matches the start of "otter24 is my password".
	valueFirst = lazy.Compile(`([^\s"'“]{6,}?)["'”]? (?:is|as) (?:my|the|their|his|her|our) (?:\S+ ){0,2}$`)
)

// find returns the places of the secrets in a text without Markdown.
func find(text string) (found []span) {
	if mayHaveClue(text) {
		for _, format := range formats {
			found = append(found, format.find(text)...)
		}
	}
	for l, at := range secretLabels.in(fold(text)) {
		if value, ok := valueAfter(text, l, at, place.secret); ok {
			found = append(found, value)
		} else if value, ok := valueBefore(text, l, at); ok {
			found = append(found, value)
		}
	}
	if hasDigitRun(text, 13) {
		found = append(found, cards(text)...)
	}
	return found
}

func valueBefore(text string, l label, at span) (span, bool) {
	after, from := text[at.end:], max(0, at.start-100)
	if l.kind != "password" && l.kind != "key" || !endsClause(after) && !strings.HasPrefix(after, " for ") {
		return span{}, false
	}
	match := valueFirst.FindStringSubmatchIndex(text[from:at.start])
	if match == nil {
		return span{}, false
	}
	value := text[from+match[2] : from+match[3]]
	return span{from + match[2], from + match[3]}, madeUp(value) && !technical.MatchString(value) && !refersToSecret.MatchString(value)
}

// cards leaves out the orders and bank accounts whose digits pass a card's checksum, as one in ten does.
func cards(text string) []span {
	found := card.find(text)
	if found == nil {
		return nil
	}
	accounts := numbers(text)
	return slices.DeleteFunc(found, func(at span) bool {
		return isSerial(text, at) || slices.ContainsFunc(accounts, func(n span) bool { return n.start < at.end && at.start < n.end })
	})
}

// hasDigitRun lets spaces, stops and hyphens stand between the digits.
func hasDigitRun(text string, digits int) bool {
	// Most prose has no digit at all, and looking for each is quicker than looking at each byte.
	if !slices.ContainsFunc([]byte("0123456789"), func(digit byte) bool { return strings.IndexByte(text, digit) >= 0 }) {
		return false
	}
	run := 0
	for _, c := range []byte(text) {
		if c >= '0' && c <= '9' {
			run++
			if run == digits {
				return true
			}
		} else if run > 0 && c != ' ' && c != '.' && c != '-' {
			run = 0
		}
	}
	return false
}

// passesLuhn checks the digit that ends every payment card number.
func passesLuhn(number string) bool {
	sum, double := 0, false
	for i := len(number) - 1; i >= 0; i-- {
		digit := int(number[i]) - '0'
		if digit < 0 || digit > 9 {
			continue
		}
		if double {
			digit = digit*2/10 + digit*2%10
		}
		sum += digit
		double = !double
	}
	return sum%10 == 0
}

// In reports whether text holds a secret.
func In(text string) bool { return text != "" && len(find(unstyle(text))) > 0 }

// Values returns the secrets in a text.
func Values(text string) (values []string) {
	text = unstyle(text)
	for _, at := range find(text) {
		// An exclamation mark may belong to the secret or to the sentence.
		values = append(values, text[at.start:at.end], strings.TrimRight(text[at.start:at.end], "!"))
	}
	slices.Sort(values)
	return slices.Compact(values)
}

// Redact puts Mark in place of each secret, also where the text repeats one that is no
// plain word. Known are further values, such as those of related texts. All else stays as it is.
func Redact(text string, known ...string) string {
	bare := unstyle(text)
	found := find(bare)
	repeated := map[string]bool{}
	for _, at := range found {
		if value := strings.TrimRight(bare[at.start:at.end], "!"); strings.TrimFunc(value, unicode.IsLetter) != "" {
			repeated[value] = true
		}
	}
	for _, value := range known {
		repeated[value] = true
	}
	for value := range repeated {
		found = append(found, occurrences(bare, value)...)
	}
	return replace(text, found, Mark)
}

// styles are the Markdown and the special spaces that may stand within a value or before it, each with its plain form.
// In this order, replacing one cannot form a later one.
var styles = []string{"\u00a0", " ", "\u202f", " ", "**", "", "`", ""}

func unstyle(text string) string {
	for pair := range slices.Chunk(styles, 2) {
		text = strings.ReplaceAll(text, pair[0], pair[1])
	}
	return text
}

// styleAt returns the style that begins a text, or else its first byte, and what unstyle makes of that.
func styleAt(text string) (styled, plain string) {
	for pair := range slices.Chunk(styles, 2) {
		if strings.HasPrefix(text, pair[0]) {
			return pair[0], pair[1]
		}
	}
	return text[:1], text[:1]
}

// replace puts a mark in place of spans, which are those of the text without its styles.
func replace(text string, spans []span, mark string) string {
	if len(spans) == 0 {
		return text
	}
	hidden := make([]bool, len(text)+1)
	for _, at := range spans {
		for i := at.start; i < at.end; i++ {
			hidden[i] = true
		}
	}
	var out strings.Builder
	for at := 0; text != ""; {
		styled, plain := styleAt(text)
		switch begins := at == 0 || !hidden[at-1]; {
		case !hidden[at], begins && plain == "":
			out.WriteString(styled)
		case begins:
			out.WriteString(mark)
		}
		text = text[len(styled):]
		at += len(plain)
	}
	return out.String()
}

// occurrences returns each place of a value. A short one within a longer word is there by chance.
func occurrences(text, value string) (found []span) {
	const beyondChance = 8
	for from := 0; value != ""; {
		offset := strings.Index(text[from:], value)
		if offset < 0 {
			break
		}
		start, end := from+offset, from+offset+len(value)
		if len(value) >= beyondChance || !withinWord(text, start) && !withinWord(text, end) {
			found = append(found, span{start, end})
		}
		from = start + 1
	}
	return found
}

func withinWord(text string, at int) bool {
	before, _ := utf8.DecodeLastRuneInString(text[:at])
	after, _ := utf8.DecodeRuneInString(text[at:])
	inWord := func(r rune) bool { return r < utf8.RuneSelf && (unicode.IsLetter(r) || unicode.IsDigit(r)) }
	return inWord(before) && inWord(after)
}
